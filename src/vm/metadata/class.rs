//! A loaded class, interface, array class or primitive type.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};

use cupping_classfile::attribute::{InnerClass, InnerClasses};
use cupping_classfile::{Attributes, ConstantPool, ElementType, Wire, flags, mutf8};
use cupping_heap::Shape;

use super::holder::Holder;
use super::member::signature_hash;
use super::pool::Entry;
use super::selector::Selector;
use crate::{AtomicLow, Field, Handle, Loader, Low, Method, Module, Object, Package, Slot, known};

/// How many levels of superclasses a subtype test finds in one step.
pub(crate) const DISPLAY_DEPTH: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ClassKind {
    Instance,
    Array,
    /// With its descriptor character, `V` for `void`.
    Primitive(u8),
}

#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum State {
    /// In the archive, and not yet asked for.
    Archived,
    Loaded,
    Linked,
    Initializing,
    Failed,
    Initialized,
}

/// An object's header holds this structure's address, and the vtable follows it in memory.
#[repr(C)]
pub struct Class {
    pub shape: Shape,
    /// The class and its superclasses by depth, then one entry that is always empty.
    pub(crate) display: [Option<Low<Class>>; DISPLAY_DEPTH + 1],
    /// Where in a subclass's structure this class is listed; the empty entry if it is not.
    pub(crate) display_offset: u32,
    /// Every interface and every class too deep for the display, this one included, then `None`.
    pub(crate) other_supers: *const Option<Low<Class>>,
    /// The address of the table that interface calls probe; see `selector`.
    pub(crate) selector_table: AtomicU32,
    /// The newest of the selectors that name this interface.
    pub(crate) selectors: AtomicLow<Selector>,
    pub(crate) mirror: Slot,
    pub(crate) component: Option<Low<Class>>,
    pub(crate) superclass: Option<Low<Class>>,
    pub(crate) array_class: AtomicLow<Class>,
    pub(crate) nest_host: AtomicLow<Class>,
    /// Why the host that the class names is not its host.
    pub(crate) nest_problem: AtomicLow<&'static [u8]>,
    /// The lock id of the thread that is running the initializer.
    pub(crate) initializer: AtomicU32,
    /// The cause to give for every later use, once initialization has failed.
    pub(crate) failure: Slot,
    pub(crate) vtable_length: u32,
    pub(crate) depth: u32,
    pub(crate) state: AtomicU8,
    pub has_finalizer: bool,
    pub is_hidden: bool,
    /// This class or a superclass has `@Contended` padding.
    pub(crate) is_contended: bool,
    pub kind: ClassKind,
    pub access_flags: u16,
    /// What `Class.getModifiers` gives, once it has been asked.
    pub(crate) modifiers: OnceLock<u16>,
    pub(crate) reassigns_finals: OnceLock<bool>,
    pub major_version: u16,
    pub minor_version: u16,
    /// The internal name, such as `java/lang/String` or `[I`.
    pub name: &'static [u8],
    pub loader: &'static Loader,
    pub(crate) holder: &'static Holder,
    pub package: &'static Package,
    pub(crate) interfaces: &'static [Low<Class>],
    /// In the class file's order, then those that the VM adds.
    pub(crate) fields: &'static [Field],
    /// In the class file's order.
    pub methods: &'static [Method],
    /// Indices into `methods`, sorted by signature hash.
    pub(crate) method_order: &'static [u16],
    /// The class file, which is empty for arrays and primitive types.
    pub bytes: &'static [u8],
    pub(crate) pool_offsets: &'static [u32],
    pub(crate) entries: &'static [Entry],
    pub attributes: Attributes<'static>,
}

// SAFETY: `other_supers` points to immutable data, and all that changes is atomic.
unsafe impl Sync for Class {}

impl PartialEq for Class {
    fn eq(&self, other: &Class) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Class {
    /// The class that a `java.lang.Class` object stands for.
    #[inline]
    pub fn of_mirror(mirror: Object) -> &'static Class {
        // SAFETY: the VM sets this field when it makes a mirror, and a mirror keeps its class loaded.
        unsafe { Low::from_address(mirror.get(&known::CLASS_METADATA)) }.expect("a mirror has a class").get()
    }

    /// The `java.lang.Class` object. The handle does not by itself keep the class loaded.
    pub fn mirror(&self) -> Handle {
        self.mirror.handle().expect("a published class has a mirror")
    }

    pub fn is_interface(&self) -> bool {
        self.access_flags & flags::INTERFACE != 0
    }

    pub fn is_abstract(&self) -> bool {
        self.access_flags & (flags::ABSTRACT | flags::INTERFACE) != 0
    }

    pub fn is_public(&self) -> bool {
        self.access_flags & flags::PUBLIC != 0
    }

    pub fn is_final(&self) -> bool {
        self.access_flags & flags::FINAL != 0
    }

    pub fn is_array(&self) -> bool {
        self.kind == ClassKind::Array
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self.kind, ClassKind::Primitive(_))
    }

    /// The first character of the type's descriptor.
    pub fn descriptor_char(&self) -> u8 {
        match self.kind {
            ClassKind::Instance => b'L',
            ClassKind::Array => b'[',
            ClassKind::Primitive(character) => character,
        }
    }

    pub fn descriptor(&self) -> Vec<u8> {
        match self.kind {
            ClassKind::Instance => [b"L", self.name, b";"].concat(),
            ClassKind::Array => self.name.to_vec(),
            ClassKind::Primitive(character) => vec![character],
        }
    }

    /// `Object` for interfaces and arrays too.
    pub fn superclass(&self) -> Option<&'static Class> {
        self.superclass.map(Low::get)
    }

    /// This class, then its superclasses.
    pub fn ancestry(&'static self) -> impl Iterator<Item = &'static Class> + Clone {
        std::iter::successors(Some(self), |class| class.superclass())
    }

    /// The direct superinterfaces.
    pub fn interfaces(&self) -> impl ExactSizeIterator<Item = &'static Class> + DoubleEndedIterator + use<> {
        self.interfaces.iter().map(|interface| interface.get())
    }

    pub(crate) fn other_supers(&self) -> impl Iterator<Item = &'static Class> + use<> {
        let list = self.other_supers;
        // SAFETY: the list ends with `None`, where the iteration stops.
        (0..).map_while(move |index| unsafe { *list.add(index) }).map(Low::get)
    }

    /// Every interface that the class is a subtype of, itself included.
    pub fn all_interfaces(&self) -> impl Iterator<Item = &'static Class> + use<> {
        self.other_supers().filter(|class| class.is_interface())
    }

    /// An array class's element type.
    pub fn component(&self) -> Option<&'static Class> {
        self.component.map(Low::get)
    }

    /// The class without its array dimensions.
    pub fn base(&'static self) -> &'static Class {
        self.component().map_or(self, Class::base)
    }

    pub fn module(&self) -> &'static Module {
        self.package.module
    }

    pub fn is_same_package(&self, other: &Class) -> bool {
        std::ptr::eq(self.package, other.package)
    }

    /// Whether a value of this type can be assigned to `other` (JVMS 6.5, `checkcast`).
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        if self == other {
            return true;
        }
        match other.component() {
            Some(theirs) => self.component().is_some_and(|ours| ours.is_subtype_of(theirs)),
            None if other.is_in_display() => self.display[other.depth as usize].is_some_and(|at| at.get() == other),
            None => self.other_supers().any(|class| class == other),
        }
    }

    pub(crate) fn is_in_display(&self) -> bool {
        self.kind == ClassKind::Instance && !self.is_interface() && (self.depth as usize) < DISPLAY_DEPTH
    }

    pub(crate) fn vtable(&self) -> &'static [Low<Method>] {
        let start = std::ptr::with_exposed_provenance(std::ptr::from_ref(self) as usize + size_of::<Class>());
        // SAFETY: a class is allocated with this many entries after it, filled before it is published.
        unsafe { std::slice::from_raw_parts(start, self.vtable_length as usize) }
    }

    /// The fields that the class file declares.
    pub fn fields(&self) -> &'static [Field] {
        &self.fields[..self.fields.partition_point(|field| !field.is_injected)]
    }

    pub fn declared_field(&self, name: &[u8], descriptor: &[u8]) -> Option<&'static Field> {
        self.fields().iter().find(|field| field.name == name && field.descriptor == descriptor)
    }

    pub fn declared_method(&self, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        self.method_by_hash(signature_hash(name, descriptor), name, descriptor)
    }

    pub(crate) fn method_by_hash(&self, hash: u32, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        let methods = self.methods;
        let first = self.method_order.partition_point(|&index| methods[usize::from(index)].hash < hash);
        let candidates = self.method_order[first..].iter().map(|&index| &methods[usize::from(index)]);
        candidates.take_while(|it| it.hash == hash).find(|it| it.name == name && it.descriptor == descriptor)
    }

    pub fn pool(&self) -> ConstantPool<'static> {
        ConstantPool::from_parts(self.bytes, self.pool_offsets)
    }

    /// The body of one of the class's attributes.
    pub fn attribute(&self, name: &str) -> Option<&'static [u8]> {
        self.find_attribute(self.attributes, name)
    }

    pub fn decoded_attribute<T: Wire<'static>>(&self, name: &str) -> Option<T> {
        T::decode(self.attribute(name)?).ok()
    }

    /// Looks among the attributes of the class or of a part of it. Those too new for the file's version do not count.
    pub fn find_attribute(&self, attributes: Attributes<'static>, name: &str) -> Option<&'static [u8]> {
        let since = match name {
            "Signature" | "EnclosingMethod" | "AnnotationDefault" | "MethodParameters" => 49,
            _ if name.starts_with("Runtime") => 49,
            "BootstrapMethods" => 51,
            "NestHost" | "NestMembers" => 55,
            "Record" => 60,
            "PermittedSubclasses" => 61,
            _ => 0,
        };
        attributes.find(&self.pool(), name).filter(|_| self.major_version >= since)
    }

    pub fn inner_classes(&self) -> InnerClasses {
        self.decoded_attribute("InnerClasses").unwrap_or_default()
    }

    /// Whether the pool entry has the name of `other`.
    pub fn names(&self, index: u16, other: &Class) -> bool {
        self.pool().class_name(index) == Ok(other.name)
    }

    /// The class's own entry in its `InnerClasses` attribute.
    pub fn own_inner_entry(&self) -> Option<InnerClass> {
        let suffix = self.name.iter().rposition(|&byte| byte == b'+').filter(|_| self.is_hidden);
        let own_name = &self.name[..suffix.unwrap_or(self.name.len())];
        self.inner_classes().into_iter().find(|entry| self.pool().class_name(entry.inner_class) == Ok(own_name))
    }

    pub fn modifiers(&self) -> u16 {
        const ACCESS: u16 = flags::PUBLIC | flags::PRIVATE | flags::PROTECTED;
        *self.modifiers.get_or_init(|| match self.component() {
            Some(component) => component.modifiers() & ACCESS | flags::ABSTRACT | flags::FINAL,
            None => {
                let declared = self.own_inner_entry().map_or(self.access_flags, |entry| entry.access_flags & 0x761f);
                (declared | if declared & flags::INTERFACE != 0 { flags::ABSTRACT } else { 0 }) & !flags::SUPER
            }
        })
    }

    /// `Class.isInterface`, unless `InnerClasses` says otherwise than the flags: releases differ in which they believe.
    pub fn is_plainly_interface(&self) -> Option<bool> {
        Some(self.is_interface()).filter(|&is| is == (self.modifiers() & flags::INTERFACE != 0))
    }

    pub fn source_file(&self) -> Option<&'static [u8]> {
        self.pool().utf8(self.decoded_attribute("SourceFile")?).ok()
    }

    pub(crate) fn state(&self) -> State {
        const STATES: [State; 6] =
            [State::Archived, State::Loaded, State::Linked, State::Initializing, State::Failed, State::Initialized];
        STATES[usize::from(self.state.load(Ordering::Acquire))]
    }

    pub(crate) fn set_state(&self, state: State) {
        self.state.store(state as u8, Ordering::Release);
    }

    /// `false` if another thread has moved the class on.
    pub(crate) fn advance(&self, from: State, to: State) -> bool {
        self.state.compare_exchange(from as u8, to as u8, Ordering::AcqRel, Ordering::Acquire).is_ok()
    }

    pub fn is_initialized(&self) -> bool {
        self.state() == State::Initialized
    }

    /// `class`, `abstract class` or `interface`, for messages.
    pub(crate) fn noun(&self) -> &'static str {
        match (self.is_interface(), self.is_abstract()) {
            (true, _) => "interface",
            (false, true) => "abstract class",
            (false, false) => "class",
        }
    }

    /// The name that `Class.getName` gives, in modified UTF-8.
    pub fn external_name(&'static self) -> Vec<u8> {
        let mut name: Vec<u8> = self.name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        if self.base().is_hidden
            && let Some(plus) = name.iter().rposition(|&byte| byte == b'+')
        {
            name[plus] = b'/';
        }
        name
    }
}

impl fmt::Display for &'static Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&mutf8::lossy(&self.external_name()))
    }
}

/// The keyword of the primitive type with this descriptor character.
pub(crate) fn primitive_name(character: u8) -> &'static str {
    ElementType::from_descriptor(character).map_or("void", ElementType::name)
}
