//! Fields, arrays, allocation and type tests.

use cupping_classfile::flags;
use cupping_vm::compiler::{ClassProfile, Entry, ExitKind, Fault, IntegerOp, Storage};
use cupping_vm::{Class, Field, Object, vm};

use super::edges::Remembered;
use super::{Builder, Built};
use crate::ir::{Check, Kind, Location, Place, Test, Type, Value};
use crate::simplify::Shape;

/// How many loads and stores a path remembers.
const MAX_REMEMBERED: usize = 40;

/// Whether a `final` field keeps its first value. Reflection can change those of ordinary classes.
fn is_trusted_final(field: &Field) -> bool {
    const PACKAGES: [&[u8]; 4] =
        [b"java/lang/invoke/", b"sun/invoke/", b"jdk/internal/foreign/", b"java/util/concurrent/atomic/Atomic"];
    const CLASSES: [&[u8]; 9] =
        [b"String", b"Integer", b"Long", b"Double", b"Float", b"Short", b"Byte", b"Character", b"Boolean"];
    let class = field.class();
    let is_core = || {
        PACKAGES.iter().any(|package| class.name.starts_with(package))
            || class.name.strip_prefix(b"java/lang/").is_some_and(|name| CLASSES.contains(&name))
    };
    field.has_flag(flags::FINAL)
        && if field.is_static() {
            // `System.setOut` and its kin write final fields.
            class.is_initialized() && class.name != b"java/lang/System"
        } else {
            class.is_hidden
                || class.superclass().is_some_and(|it| it.name == b"java/lang/Record")
                || (class.loader.is_boot() && is_core())
        }
}

impl Builder<'_> {
    fn place_of(&mut self, field: &'static Field) -> Place {
        let (class, is_final) = (self.graph.depend_on(field.class()), is_trusted_final(field));
        let location = Location::Field { class, offset: field.offset, is_final };
        // The collector may clear a referent at any safepoint.
        let volatile =
            field.has_flag(flags::VOLATILE) || std::ptr::eq(field, cupping_vm::known::REFERENCE_REFERENT.get());
        Place { location, storage: Storage::of(field.descriptor[0]), volatile }
    }

    /// What lies at an offset in a known object. With `is_stable`, a default value may still change.
    fn read_now(
        &mut self,
        object: Object,
        descriptor: u8,
        offset: usize,
        is_stable: bool,
        dimensions: usize,
    ) -> Option<Value> {
        let value = object.read(self.t, descriptor, offset);
        if is_stable && value.to_word() == 0 {
            return None;
        }
        Some(match Type::of(Storage::of(descriptor)) {
            Type::Reference => {
                let constant = self.object(value.reference());
                if let Kind::Object(index) = self.graph[constant].kind {
                    self.graph.objects[index].stable_dimensions =
                        self.graph.objects[index].stable_dimensions.max(dimensions);
                }
                constant
            }
            ty => self.graph.constant(ty, value.to_word()),
        })
    }

    pub(super) fn load_field(&mut self, object: Value, field: &'static Field) -> Value {
        let place = self.place_of(field);
        let is_final = matches!(place.location, Location::Field { is_final: true, .. });
        // On a path that can never be taken, the object may be of another class.
        let known =
            self.graph.as_object(object).filter(|known| field.is_static() || known.class.is_subtype_of(field.class()));
        let known = known.map(|known| known.handle.object());
        let is_stable = known.is_some() && field.is_stable();
        let dimensions = if is_stable { field.descriptor.iter().take_while(|&&byte| byte == b'[').count() } else { 0 };
        let folded = known.filter(|_| is_final || is_stable);
        let folded =
            folded.and_then(|it| self.read_now(it, field.descriptor[0], field.offset as usize, !is_final, dimensions));
        folded.unwrap_or_else(|| {
            let value = self.load(place, &[object]);
            self.note_declared_type(value, field.class(), field.descriptor);
            value
        })
    }

    /// The verifier vouches for declared classes, though not for interfaces.
    pub(super) fn note_declared_type(&mut self, value: Value, context: &Class, descriptor: &[u8]) {
        let name = descriptor.strip_prefix(b"L").and_then(|name| name.strip_suffix(b";"));
        let class = match (name, descriptor) {
            (Some(name), _) => context.loader.find_loaded(name).filter(|class| !class.is_interface()),
            (None, &[b'[', element]) => Some(vm().primitive_array(element)),
            _ => None,
        };
        if let Some(class) = class {
            self.knowledge.learn_shape(self.here.block, value, Shape::below(class));
        }
    }

    pub(super) fn load(&mut self, place: Place, address: &[Value]) -> Value {
        let known = self.here.memory.iter().find(|known| known.place == place && *known.address == *address);
        known.map(|known| known.value).unwrap_or_else(|| {
            let value = self.append(Kind::Load(place), Type::of(place.storage), address);
            self.remember(place, address, value);
            value
        })
    }

    fn remember(&mut self, place: Place, address: &[Value], value: Value) {
        if !place.volatile && place.location != Location::Raw {
            if self.here.memory.len() == MAX_REMEMBERED {
                self.here.memory.remove(0);
            }
            self.here.memory.push(Remembered { place, address: address.into(), value });
        }
    }

    pub(super) fn store_field(&mut self, object: Value, field: &'static Field, value: Value) {
        let place = self.place_of(field);
        self.store(place, &[object], value);
    }

    pub(super) fn store(&mut self, place: Place, address: &[Value], value: Value) {
        let (value, object) = (self.narrow(place.storage, value), address[0]);
        let is_allocation = |value: Value| matches!(self.graph[value].kind, Kind::New(_) | Kind::NewArray(_));
        // An object made since the checkpoint would be made anew from there, so writing to it is no effect.
        let is_private = is_allocation(object) && self.here.checkpoint.is_some_and(|it| object >= it.first_node);
        // Nothing that existed before an allocation is that object.
        let is_other = |known: &&Remembered| {
            let other = known.address[0];
            known.place == place
                && other != object
                && (is_allocation(object)
                    && (other < object && self.graph[other].kind != Kind::Phi || is_allocation(other)))
        };
        let kept: Vec<_> = self.here.memory.iter().filter(is_other).cloned().collect();
        let arguments = [address, &[value]].concat();
        if is_private {
            self.append(Kind::Store(place), Type::Void, &arguments);
        } else {
            self.effect(Kind::Store(place), Type::Void, &arguments);
        }
        self.here.memory.extend(kept);
        self.remember(place, address, value);
    }

    pub(super) fn array_length(&mut self, array: Value) -> Built<Value> {
        self.not_null(array)?;
        Ok(self.pure(Kind::ArrayLength, Type::Int, &[array]))
    }

    fn element(&mut self, storage: Storage, array: Value, index: Value) -> Built<Place> {
        let length = self.array_length(array)?;
        self.require(Test::new(Check::Below, &[index, length]), Fault::IndexOutOfBounds, [Some(array), Some(index)])?;
        Ok(Place { location: Location::Element, storage, volatile: false })
    }

    pub(super) fn array_load(&mut self, storage: Storage, array: Value, index: Value) -> Built<Value> {
        let place = self.element(storage, array, index)?;
        let stable = self.graph.as_object(array).filter(|known| known.stable_dimensions > 0);
        if let Some((known, index)) = stable.zip(self.graph.integer(index))
            && known.length.is_some_and(|length| (0..length as i64).contains(&index))
            && known.class.shape.element_shift == storage.shift()
        {
            let offset = vm().layout.array_base(storage.shift()) as usize + ((index as usize) << storage.shift());
            let (object, descriptor, dimensions) =
                (known.handle.object(), known.class.name[1], known.stable_dimensions - 1);
            if let Some(value) = self.read_now(object, descriptor, offset, true, dimensions) {
                return Ok(value);
            }
        }
        let value = self.load(place, &[array, index]);
        let component = self.shape(array).class.and_then(Class::component);
        if let Some(component) = component.filter(|it| storage == Storage::Reference && !it.base().is_interface()) {
            self.knowledge.learn_shape(self.here.block, value, Shape::below(component));
        }
        Ok(value)
    }

    pub(super) fn array_store(&mut self, storage: Storage, array: Value, index: Value, mut value: Value) -> Built {
        let place = self.element(storage, array, index)?;
        if storage == Storage::Reference {
            let class = self.class_of(array);
            self.require(Test::new(Check::Storable, &[value, class]), Fault::ArrayStore, [Some(value), None])?;
        } else if storage == Storage::Byte && !matches!(crate::fold::range(&self.graph, value), (0.., ..=1)) {
            let class = self.class_of(array);
            let mask = self.pure(Kind::ByteMask, Type::Int, &[class]);
            value = self.integer(IntegerOp::And, value, mask)?;
        }
        self.store(place, &[array, index], value);
        Ok(())
    }

    pub(super) fn class_of(&mut self, object: Value) -> Value {
        self.pure(Kind::ClassOf, Type::Int, &[object])
    }

    /// If the heap is exhausted, the interpreter tries again and throws.
    fn allocate(&mut self, kind: Kind, arguments: &[Value]) -> Value {
        let exit = self.checkpoint(ExitKind::Service);
        let object = self.append(kind, Type::Reference, arguments);
        self.graph[object].exit = Some(exit);
        self.locate(object)
    }

    pub(super) fn new_instance(&mut self, class: &'static Class) -> Value {
        let class = self.graph.depend_on(class);
        self.allocate(Kind::New(class), &[])
    }

    /// `None` until the class has its cache of small values.
    pub(super) fn boxed(&mut self, class: &'static Class, value: Value) -> Option<Value> {
        let simple_name = class.name.rsplit(|&byte| byte == b'/').next()?;
        let holder = class.loader.find_loaded(&[class.name, b"$", simple_name, b"Cache"].concat())?;
        let cache = holder.fields().iter().find(|field| field.name == b"cache").filter(|_| holder.is_initialized())?;
        let field = class.fields().iter().find(|field| !field.is_static())?;
        let (cache, place) = (self.object(holder.mirror().get_ref(self.t, cache)), self.place_of(field));
        let kind = Kind::Box(self.graph.depend_on(class), field.offset);
        let boxed = self.allocate(kind, &[value, cache]);
        self.remember(place, &[boxed], value);
        Some(boxed)
    }

    pub(super) fn new_array(&mut self, class: &'static Class, length: Value) -> Built<Value> {
        let is_negative = Test::new(Check::Less, &[length, self.graph.int(0)]);
        self.require(is_negative.negated(), Fault::NegativeLength, [None, Some(length)])?;
        let class = self.graph.depend_on(class);
        Ok(self.allocate(Kind::NewArray(class), &[length]))
    }

    pub(super) fn new_multi_array(&mut self, class: &'static Class, lengths: &[Value]) -> Built<Value> {
        let arguments = [&[self.graph.class_constant(class)], lengths].concat();
        let array = self.throwing(Kind::Runtime(Entry::NewMultiArray), Type::Reference, &arguments)?;
        self.knowledge.learn_shape(self.here.block, array, Shape::exactly(class));
        Ok(array)
    }

    /// The test whether an object is an instance of `class`; `null` is the answer for null.
    pub(super) fn type_test(
        &mut self,
        object: Value,
        class: &'static Class,
        null: bool,
        profile: &ClassProfile,
    ) -> Built<Test> {
        let may_be_null = !self.shape(object).is_not_null;
        let test =
            Test::new(Check::Type { class: self.graph.depend_on(class), null: may_be_null.then_some(null) }, &[object]);
        // Where only one class has been seen, making sure of that is quicker than a search, and tells more.
        if let ([(seen, _)], 0, true) = (&profile.classes[..], profile.others, self.task.trusts_profile)
            && cupping_vm::compiler::layout::display_offset(class).is_none()
            && !class.base().is_final()
            && self.decide(&test).is_none()
        {
            let check = Check::Exactly { class: self.graph.depend_on(seen), null: may_be_null.then_some(true) };
            self.guard(Test::new(check, &[object]))?;
            // What is left of the test is whether the object is null.
            if may_be_null && seen.is_subtype_of(class) != null {
                return Ok(Test { holds: null, ..self.is_null(object) });
            }
        }
        Ok(test)
    }
}
