//! Fields, arrays, allocation and type tests.

use cupping_classfile::flags;
use cupping_vm::compiler::{ClassProfile, Entry, ExitKind, Fault, IntegerOp, Order, Storage};
use cupping_vm::{Class, Field, Object, known, vm};

use super::edges::Remembered;
use super::{Builder, Built};
use crate::ir::{Check, Kind, Location, Place, Test, Type, Value};
use crate::knowledge::Shape;

/// How many loads and stores a path remembers.
const MAX_REMEMBERED: usize = 40;

/// Whether a `final` field keeps its first value. Reflection can change those of ordinary classes, but does not reach
/// into the JDK's.
fn keeps_first_value(field: &Field) -> bool {
    const PACKAGES: [&[u8]; 3] = [b"java/lang/invoke/", b"sun/invoke/", b"jdk/internal/foreign/"];
    const CLASSES: [&[u8]; 9] =
        [b"String", b"Integer", b"Long", b"Double", b"Float", b"Short", b"Byte", b"Character", b"Boolean"];
    let class = field.class();
    if !field.has_flag(flags::FINAL) {
        return false;
    } else if field.is_static() {
        // `System.setOut` and its kin write final fields.
        return class.is_initialized() && class.name != b"java/lang/System" && !class.reassigns_finals();
    } else if field.is_trusted_final() {
        return !class.reassigns_finals();
    }
    let is_core = PACKAGES.iter().any(|package| class.name.starts_with(package))
        || (class.name.starts_with(b"java/util/concurrent/atomic/") && class.name.ends_with(b"FieldUpdaterImpl"))
        || class.name.strip_prefix(b"java/lang/").is_some_and(|name| CLASSES.contains(&name));
    class.loader.is_boot() && is_core && !is_call_site_target(field)
}

/// It is declared `final`, and the VM writes it.
fn is_call_site_target(field: &Field) -> bool {
    field.name == b"target" && known::CALL_SITE.if_loaded() == Some(field.class())
}

/// The verifier vouches for declared classes, though not for interfaces.
pub(super) fn declared_shape(context: &Class, descriptor: &[u8]) -> Option<Shape> {
    let class = match descriptor {
        [b'L', name @ .., b';'] => context.loader.find_loaded(name).filter(|class| !class.is_interface())?,
        &[b'[', element] => vm().primitive_array(element),
        [b'[', component @ ..] => declared_shape(context, component)?.class?.existing_array_class()?,
        _ => return None,
    };
    Some(Shape::below(class))
}

impl Builder<'_> {
    fn place_of(&mut self, field: &'static Field) -> Place {
        let (class, is_final) = (self.graph.depend_on(field.class()), keeps_first_value(field));
        let location = Location::Field { class, offset: field.offset, is_static: field.is_static(), is_final };
        let order = if field.has_flag(flags::VOLATILE) {
            Order::Volatile
        } else if field == known::REFERENCE_REFERENT.get() || is_call_site_target(field) {
            // The collector may clear a referent at any safepoint, and `syncAll` makes all threads see a new target.
            Order::Opaque
        } else {
            Order::Plain
        };
        Place { location, storage: Storage::of(field.descriptor[0]), order }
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

    pub(super) fn load_field(&mut self, object: Value, field: &'static Field) -> Built<Value> {
        let site = self.graph.as_object(object).filter(|known| known.class.is_subtype_of(field.class()));
        if let Some(site) = site.filter(|_| self.task.trusts_call_sites && is_call_site_target(field))
            && let Some(target) = self.assumptions.target_of(self.t, site.handle)
        {
            self.rely_on_assumptions()?;
            return Ok(self.object(Some(target)));
        }
        Ok(self.load_unassumed(object, field))
    }

    /// A field's value, which is a constant only if the field can never change.
    pub(super) fn load_unassumed(&mut self, object: Value, field: &'static Field) -> Value {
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
        if let Some(value) = folded {
            return value;
        }
        let first_new = self.graph.nodes.len();
        let value = self.load(place, &[object]);
        if let Some(shape) = declared_shape(field.class(), field.descriptor) {
            self.note_loaded_shape(value, first_new, shape);
        }
        value
    }

    /// A load that was made before node `first_new`, or a value that was stored, has the shape only on this path.
    fn note_loaded_shape(&mut self, value: Value, first_new: usize, shape: Shape) {
        if value.0 as usize >= first_new {
            self.note_own_shape(value, shape)
        } else {
            self.note_shape_here(value, shape)
        }
    }

    pub(super) fn load(&mut self, place: Place, address: &[Value]) -> Value {
        let known = self.here.memory.iter().find(|known| known.place == place && *known.address == *address);
        if let Some(&Remembered { value, .. }) = known {
            // The array's type may have been narrowed since, and only a check has shown that what was stored fits it.
            if place.location == Location::Element {
                self.note_narrowed(&[value]);
            }
            return value;
        }
        let value = self.append(Kind::Load(place), Type::of(place.storage), address);
        self.locate_if_raw(place, value);
        self.remember(place, address, value);
        value
    }

    /// No other access can fault.
    fn locate_if_raw(&mut self, place: Place, access: Value) {
        if place.location == Location::Raw {
            self.locate(access);
        }
    }

    fn remember(&mut self, place: Place, address: &[Value], value: Value) {
        if place.order == Order::Plain && place.location != Location::Raw {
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
        let store = if is_private {
            self.append(Kind::Store(place), Type::Void, &arguments)
        } else {
            self.effect(Kind::Store(place), Type::Void, &arguments)
        };
        self.locate_if_raw(place, store);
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
        Ok(Place { location: Location::Element, storage, order: Order::Plain })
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
        let mut first_new = self.graph.nodes.len();
        let value = self.load(place, &[array, index]);
        if self.narrowed.contains(&array) {
            // The load may rise above the cast that says what the elements are.
            self.note_narrowed(&[value]);
            first_new = usize::MAX;
        }
        let component = self.shape(array).class.and_then(Class::component);
        if let Some(component) = component.filter(|it| storage == Storage::Reference && !it.base().is_interface()) {
            self.note_loaded_shape(value, first_new, Shape::below(component));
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
        let cache = self.t.local(class.box_cache()?);
        let field = class.fields().iter().find(|field| !field.is_static())?;
        let (cache, place) = (self.object(Some(cache)), self.place_of(field));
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
        self.note_own_shape(array, Shape::exactly(class));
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
