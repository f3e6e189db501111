//! Building a `Class` structure: its supertype lists, methods and vtable.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU8, AtomicU32};

use cupping_classfile::{Attributes, ClassFile, flags};
use cupping_heap::{Shape, ShapeKind};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::define::{Definition, Supertypes};
use crate::metadata::arena::Reserved;
use crate::metadata::class::{DISPLAY_DEPTH, State, primitive_name};
use crate::metadata::holder::Holder;
use crate::metadata::member::NO_VTABLE_INDEX;
use crate::metadata::pool::Entry;
use crate::{AtomicLow, Class, ClassKind, Loader, Low, Method, Module, Package, Slot, package_of, vm};

/// The access flags that HotSpot keeps from a class file.
const CLASS_FLAGS: u16 = 0x7631;
const METHOD_FLAGS: u16 = 0x1dff;

/// A checked class file, with everything that it depends on.
pub(super) struct Blueprint<'a> {
    pub file: ClassFile<'static>,
    pub name: &'static [u8],
    pub supertypes: Supertypes,
    pub holder: &'static Holder,
    /// The module of the class's package, if that is new.
    pub module: &'static Module,
    pub definition: &'a Definition<'a>,
}

/// What every kind of class needs to be placed in the hierarchy.
pub(super) struct Outline<'a> {
    pub kind: ClassKind,
    pub name: &'static [u8],
    pub access_flags: u16,
    pub loader: &'static Loader,
    pub holder: &'static Holder,
    pub package: &'static Package,
    pub supertypes: &'a Supertypes,
}

pub(super) fn build(blueprint: Blueprint) -> &'static Class {
    let Blueprint { file, mut name, supertypes, holder, module, definition } = blueprint;
    let loader = definition.loader;
    let package = loader.package(package_of(name), module);
    let inherited = supertypes.superclass.map_or(&[][..], Class::vtable);
    // Methods need their class's address before the vtable's length is known, so room is left for all of them.
    let may_be_virtual =
        |method: &&cupping_classfile::Member| method.access_flags & (flags::STATIC | flags::PRIVATE) == 0;
    let own = if file.is_interface() { 0 } else { file.methods.iter().filter(may_be_virtual).count() };
    let place = holder.class_space.reserve::<Class>((inherited.len() + own) * size_of::<Low<Method>>());
    let this = place.link();
    if definition.hidden.is_some() {
        name = holder.arena.copy(&[name, format!("+{:#018x}", this.address()).as_bytes()].concat());
    }
    let mut access_flags = file.access_flags & CLASS_FLAGS;
    if file.is_interface() {
        access_flags |= flags::ABSTRACT;
    }
    let kind = ClassKind::Instance;
    let mut class = Outline { kind, name, access_flags, loader, holder, package, supertypes: &supertypes }.class(this);

    let methods = holder.arena.collect(file.methods.iter().enumerate().map(|(index, member)| {
        let text = |index| file.pool.utf8(index).unwrap_or_default();
        let name = text(member.name_index);
        let access_flags = if name == b"<clinit>" { flags::STATIC } else { member.access_flags & METHOD_FLAGS };
        let method = Method::new(this, access_flags, name, text(member.descriptor_index));
        Method { index: index as u16, attributes: member.attributes, ..method }
    }));
    let order = holder.arena.collect((0..methods.len()).map(|index| index as u16));
    order.sort_unstable_by_key(|&index| methods[usize::from(index)].hash);
    let vtable = if file.is_interface() { Vec::new() } else { assign_vtable(&class, methods) };
    let methods: &'static [Method] = methods;

    (class.methods, class.method_order) = (methods, order);
    (class.major_version, class.minor_version) = (file.major_version, file.minor_version);
    (class.bytes, class.attributes) = (file.pool.bytes(), file.attributes);
    class.pool_offsets = holder.arena.copy(file.pool.offsets());
    class.entries = holder.arena.collect((0..file.pool.count()).map(|_| Entry::default()));
    class.entries[usize::from(file.this_class)].preset(this);
    class.is_hidden = definition.hidden.is_some();
    class.has_finalizer = match class.declared_method(b"finalize", b"()V") {
        Some(finalize) => finalize.attributes.find(&file.pool, "Code").is_none_or(|code| !is_only_return(code)),
        None => supertypes.superclass.is_some_and(|superclass| superclass.has_finalizer),
    };
    super::layout::lay_out_fields(&mut class, this, &file);

    let mut entries = inherited.to_vec();
    for (slot, method) in vtable {
        let method = Low::new(&methods[method]);
        match entries.get_mut(slot) {
            Some(entry) => *entry = method,
            None => entries.push(method),
        }
    }
    finish(place, class, &entries)
}

fn is_only_return(code: &[u8]) -> bool {
    use cupping_classfile::{Code, Opcode, Wire};
    Code::decode(code).is_ok_and(|code| code.code == [Opcode::Return as u8])
}

/// Gives methods their vtable indices (JVMS 5.4.5), and returns which slot gets which method, new slots in order.
fn assign_vtable(class: &Class, methods: &mut [Method]) -> Vec<(usize, usize)> {
    let inherited = class.superclass().map_or(&[][..], Class::vtable);
    let mut by_hash: HashMap<u32, SmallVec<[usize; 1]>> = HashMap::with_capacity(methods.len());
    for (index, method) in methods.iter().enumerate().filter(|(_, method)| method.is_virtual()) {
        by_hash.entry(method.hash).or_default().push(index);
    }
    let mut assignments = Vec::new();
    for (slot, occupant) in inherited.iter().map(|entry| entry.get()).enumerate() {
        let mut candidates = by_hash.get(&occupant.hash).into_iter().flatten().copied();
        let Some(index) = candidates.find(|&index| methods[index].has_signature_of(occupant)) else { continue };
        // Overriding is transitive, so any method that has held the slot will do.
        let holders = class.superclass().into_iter().flat_map(Class::ancestry);
        if holders.map_while(|it| it.vtable().get(slot)).any(|earlier| earlier.get().is_overridable_in(class)) {
            assignments.push((slot, index));
            // A package-private method's own callers need a slot that only its package can take over.
            if methods[index].has_flag(flags::PUBLIC | flags::PROTECTED) {
                methods[index].vtable_index = slot as u32;
            }
        }
    }
    let needs_slot = |method: &Method| {
        method.is_virtual() && method.vtable_index == NO_VTABLE_INDEX && !method.has_flag(flags::FINAL)
    };
    if !class.is_final() {
        let unplaced = methods.iter_mut().enumerate().filter(|(_, method)| needs_slot(method));
        for (slot, (index, method)) in (inherited.len()..).zip(unplaced) {
            method.vtable_index = slot as u32;
            assignments.push((slot, index));
        }
    }
    assignments
}

impl Method {
    pub(super) fn is_overridable_in(&self, class: &Class) -> bool {
        self.is_virtual() && (self.has_flag(flags::PUBLIC | flags::PROTECTED) || self.class().is_same_package(class))
    }
}

pub(super) fn finish(place: Reserved<Class>, mut class: Class, vtable: &[Low<Method>]) -> &'static Class {
    class.vtable_length = vtable.len() as u32;
    let start = (place.link().address() as usize + size_of::<Class>()) as *mut Low<Method>;
    // SAFETY: callers reserve room for the vtable after the structure.
    unsafe { start.copy_from_nonoverlapping(vtable.as_ptr(), vtable.len()) };
    place.fill(class)
}

impl Outline<'_> {
    /// A class without members, which will lie at `this`.
    pub(super) fn class(&self, this: Low<Class>) -> Class {
        let Supertypes { superclass, interfaces } = self.supertypes;
        let arena = &self.holder.arena;
        let depth = superclass.map_or(0, |superclass| superclass.depth + 1);
        let is_class = self.kind == ClassKind::Instance && self.access_flags & flags::INTERFACE == 0;
        let position = if is_class { (depth as usize).min(DISPLAY_DEPTH) } else { DISPLAY_DEPTH };
        let mut display = superclass.map_or([None; DISPLAY_DEPTH + 1], |superclass| superclass.display);
        let mut others = Vec::new();
        if position < DISPLAY_DEPTH {
            display[position] = Some(this);
        } else if self.kind == ClassKind::Instance {
            others.push(Some(this));
        }
        let mut seen = HashSet::new();
        let inherited = interfaces.iter().chain(superclass).flat_map(|parent| parent.other_supers()).map(Low::new);
        others.extend(inherited.filter(|other| seen.insert(other.address())).map(Some).chain([None]));
        let (kind, group) = (ShapeKind::Instance, self.holder.group());
        Class {
            shape: Shape { kind, element_shift: 0, group_field: 0, instance_size: 0, group, reference_offsets: &[] },
            display,
            display_offset: (offset_of!(Class, display) + position * size_of::<Low<Class>>()) as u32,
            other_supers: arena.copy(&others).as_ptr(),
            selector_table: AtomicU32::new(vm().empty_selector_table()),
            selectors: AtomicLow::empty(),
            mirror: Slot::empty(),
            component: None,
            superclass: superclass.map(Low::new),
            array_class: AtomicLow::empty(),
            nest_host: AtomicLow::empty(),
            nest_problem: AtomicLow::empty(),
            initializer: AtomicU32::new(0),
            failure: Slot::empty(),
            vtable_length: 0,
            depth,
            state: AtomicU8::new(
                if self.kind == ClassKind::Instance { State::Loaded } else { State::Initialized } as u8
            ),
            has_finalizer: false,
            is_hidden: false,
            is_contended: false,
            kind: self.kind,
            access_flags: self.access_flags,
            modifiers: Default::default(),
            reassigns_finals: Default::default(),
            major_version: 0,
            minor_version: 0,
            name: self.name,
            loader: self.loader,
            holder: self.holder,
            package: self.package,
            interfaces: arena.collect(interfaces.iter().copied().map(Low::new)),
            fields: &[],
            methods: &[],
            method_order: &[],
            bytes: &[],
            pool_offsets: &[],
            entries: &[],
            attributes: Attributes::default(),
        }
    }
}

/// The eight primitive types and `void`, without mirrors yet.
pub(crate) fn primitive_classes() -> [&'static Class; 9] {
    let (loader, holder) = (vm().boot_loader(), vm().boot().shared);
    let package = loader.package(b"java/lang", vm().java_base());
    (*b"ZBCSIJFDV").map(|character| {
        let outline = Outline {
            kind: ClassKind::Primitive(character),
            name: holder.arena.copy(primitive_name(character).as_bytes()),
            access_flags: flags::PUBLIC | flags::FINAL | flags::ABSTRACT,
            loader,
            holder,
            package,
            supertypes: &Supertypes { superclass: None, interfaces: Vec::new() },
        };
        let place = holder.class_space.reserve(0);
        let class = outline.class(place.link());
        finish(place, class, &[])
    })
}
