//! The rules of resolution (JVMS 5.4.3) and access (JVMS 5.4.4), for any model of loaded classes.
//!
//! A VM applies them to its metadata when an instruction first runs, and
//! [`check_links`](crate::ClassFileHierarchy::check_links) to class files. Each words its own errors.

use cupping_classfile::{InvokeKind, Tag, flags};
use hashbrown::HashSet;

/// A loaded class or interface.
pub trait Class: Copy + PartialEq {
    /// A number that no other class has.
    fn id(self) -> usize;

    fn access_flags(self) -> u16;

    fn is_array(self) -> bool;

    fn superclass(self) -> Option<Self>;

    /// The direct superinterfaces, in order.
    fn interfaces(self) -> impl DoubleEndedIterator<Item = Self>;

    /// Every interface that this is a subtype of, in any order.
    fn all_interfaces(self) -> impl Iterator<Item = Self>;

    fn is_subtype_of(self, other: Self) -> bool;

    /// Whether both are in one run-time package.
    fn is_same_package(self, other: Self) -> bool;

    /// Whether its module reads that of `other`.
    fn reads(self, other: Self) -> bool;

    fn is_exported_to(self, user: Self) -> bool;

    /// Whether it may use anything, as the classes that reflection generates may.
    fn has_full_access(self) -> bool;

    fn is_interface(self) -> bool {
        self.access_flags() & flags::INTERFACE != 0
    }
}

/// Field lookup (JVMS 5.4.3.2). `ancestry` is the class and its superclasses, less any that do not declare the field.
pub fn find_field<C: Class, F>(
    class: C,
    mut ancestry: impl Iterator<Item = C>,
    declared_in: impl Fn(C) -> Option<F>,
) -> Option<F> {
    if let Some(field) = declared_in(class) {
        return Some(field);
    }
    if class.all_interfaces().all(|interface| declared_in(interface).is_none()) {
        return ancestry.find_map(declared_in);
    }
    let (mut pending, mut seen) = (vec![class], HashSet::new());
    while let Some(next) = pending.pop() {
        if !seen.insert(next.id()) {
            continue;
        }
        if let Some(field) = declared_in(next) {
            return Some(field);
        }
        pending.extend(next.superclass().filter(|_| !next.is_interface()));
        pending.extend(next.interfaces().rev());
    }
    None
}

/// Method lookup (JVMS 5.4.3.3 and 5.4.3.4). `declared_in` gives a method with its flags, and `in_interfaces` chooses
/// among the superinterfaces' methods.
pub fn find_method<C: Class, M>(
    class: C,
    ancestry: impl Iterator<Item = C>,
    declared_in: impl Fn(C) -> Option<(M, u16)>,
    in_interfaces: impl FnOnce() -> Option<M>,
) -> Option<M> {
    for ancestor in ancestry {
        if let Some((method, access)) = declared_in(ancestor)
            && may_inherit(class, ancestor, access)
        {
            return Some(method);
        }
    }
    in_interfaces()
}

/// An interface has only the public instance methods of `Object`.
pub fn may_inherit<C: Class>(class: C, owner: C, access: u16) -> bool {
    !class.is_interface() || owner == class || access & (flags::PUBLIC | flags::STATIC) == flags::PUBLIC
}

/// The flags of a method as it is seen through `class`: an array's `clone` is public.
pub fn method_flags(class: impl Class, name: &[u8], access: u16) -> u16 {
    if class.is_array() && name == b"clone" { flags::PUBLIC } else { access }
}

/// Whether an instruction of this kind can name a method of `class`.
pub fn suits_instruction(class: impl Class, kind: InvokeKind) -> bool {
    match kind {
        InvokeKind::Virtual => !class.is_interface(),
        InvokeKind::Interface => class.is_interface(),
        InvokeKind::Static | InvokeKind::Special => true,
    }
}

/// Whether a constant with this tag can name a method of `class`.
pub fn suits_constant(class: impl Class, tag: Tag) -> bool {
    class.is_interface() == (tag == Tag::InterfaceMethodRef)
}

/// Whether an instruction of this kind can call a method with these flags.
pub fn suits_method(access: u16, kind: InvokeKind) -> bool {
    (access & flags::STATIC != 0) == (kind == InvokeKind::Static)
}

/// Where `invokespecial` looks for a method that is no constructor (JVMS 6.5).
pub enum SpecialSearch<C> {
    /// It takes the method that was resolved.
    Resolved,
    /// It looks again, from the caller's superclass.
    From(C),
    /// The interface is not a direct one of the caller.
    IndirectInterface,
}

pub fn special_search<C: Class>(caller: C, named: C) -> SpecialSearch<C> {
    if caller == named {
        return SpecialSearch::Resolved;
    }
    if named.is_interface() {
        let is_allowed = caller.interfaces().any(|direct| direct == named) || caller.has_full_access();
        return if is_allowed { SpecialSearch::Resolved } else { SpecialSearch::IndirectInterface };
    }
    caller
        .superclass()
        .filter(|parent| parent.is_subtype_of(named))
        .map_or(SpecialSearch::Resolved, SpecialSearch::From)
}

/// Why one class may not name another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    PackagePrivate,
    Unread,
    Unexported,
}

/// For an array, `other` is the class of its elements.
pub fn class_refusal<C: Class>(user: C, other: C) -> Option<Refusal> {
    let refusal = if user.is_same_package(other) {
        return None;
    } else if other.access_flags() & flags::PUBLIC == 0 {
        Refusal::PackagePrivate
    } else if !user.reads(other) {
        Refusal::Unread
    } else if !other.is_exported_to(user) {
        Refusal::Unexported
    } else {
        return None;
    };
    if user.has_full_access() { None } else { Some(refusal) }
}

/// Whether `user` may use a member with these flags, declared in `owner` and named through `through`.
/// Finding whether two classes are nestmates loads their hosts, and so can fail.
pub fn may_access<C: Class, E>(
    user: C,
    through: C,
    owner: C,
    access: u16,
    are_nestmates: impl FnOnce() -> Result<bool, E>,
) -> Result<bool, E> {
    let has = |flag| access & flag != 0;
    let as_subclass = || {
        !user.is_interface()
            && user.is_subtype_of(owner)
            && (has(flags::STATIC) || user.is_subtype_of(through) || through.is_subtype_of(user))
    };
    Ok(has(flags::PUBLIC)
        || user == owner
        || (!has(flags::PRIVATE) && user.is_same_package(owner))
        || (has(flags::PROTECTED) && as_subclass())
        || (has(flags::PRIVATE) && are_nestmates()?)
        || user.has_full_access())
}

/// Why the class that `member` names as its nest's host is not that.
pub fn nest_problem<C: Class>(member: C, host: C, is_listed: impl FnOnce() -> bool) -> Option<&'static str> {
    if !host.is_same_package(member) {
        Some("types are in different packages")
    } else if host.is_array() {
        Some("host is not an instance class")
    } else if !is_listed() {
        Some("current type is not listed as a nest member")
    } else {
        None
    }
}

/// From this class file version on, only an initializer may write a `final` field of its class.
pub const STRICT_FINALS_VERSION: u16 = 53;

/// Whether a method may write the `final` fields of its own class, the static ones or the others (JVMS 6.5, `putfield`).
pub fn may_write_finals(major_version: u16, method: &[u8], is_static: bool) -> bool {
    major_version < STRICT_FINALS_VERSION || method == initializer_name(is_static).as_bytes()
}

/// The method that gives a class's static fields their values, or the one that does so for the others.
pub fn initializer_name(is_static: bool) -> &'static str {
    if is_static { "<clinit>" } else { "<init>" }
}

/// Why a sealed type does not permit a subtype in its own module.
pub enum SealingRefusal {
    OtherPackage,
    NotListed,
}

/// JVMS 5.3.5. `is_listed` says whether the parent's `PermittedSubclasses` names the class.
pub fn sealing_refusal<C: Class>(class: C, parent: C, is_listed: bool) -> Option<SealingRefusal> {
    if class.access_flags() & flags::PUBLIC == 0 && !class.is_same_package(parent) {
        return Some(SealingRefusal::OtherPackage);
    }
    if is_listed { None } else { Some(SealingRefusal::NotListed) }
}
