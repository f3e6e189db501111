//! What a type has for an interface's method that none of its classes implements.
//!
//! JVMS settles this at each call. HotSpot settles it once for each type, when the type is defined, and builds on
//! what it settled for the superclass. That shows in which error a call throws, in which loaders are bound, and in
//! whether a private or static method gets in the way. [`Class::heritage`] gives its answers, and stores nothing.

use cupping_verifier::linking;
use smallvec::SmallVec;

use super::access::Linked;
use crate::metadata::member::signature_hash;
use crate::{Class, Method};

/// A method's name and descriptor.
#[derive(Clone, Copy)]
pub(super) struct Signature<'a> {
    hash: u32,
    name: &'a [u8],
    descriptor: &'a [u8],
}

/// What a call can arrive at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Method(&'static Method),
    /// This type has no single default, and acts as if it declared a public method that throws.
    Throwing(&'static Class),
}

#[derive(Default)]
pub(super) struct Heritage {
    /// What was settled for the type itself: a default, or that calls throw.
    pub settled: Option<Target>,
    /// What `invokevirtual` arrives at, if some superclass has the method only from an interface.
    pub virtual_target: Option<Target>,
}

impl<'a> Signature<'a> {
    pub fn new(name: &'a [u8], descriptor: &'a [u8]) -> Self {
        Signature { hash: signature_hash(name, descriptor), name, descriptor }
    }

    pub fn of(method: &'a Method) -> Self {
        Signature { hash: method.hash, name: method.name, descriptor: method.descriptor }
    }

    pub fn declared_in(self, class: &Class) -> Option<&'static Method> {
        class.method_by_hash(self.hash, self.name, self.descriptor)
    }

    pub fn virtual_in(self, class: &Class) -> Option<&'static Method> {
        self.declared_in(class).filter(|method| method.is_virtual())
    }

    /// The methods of an interface and of its superinterfaces.
    fn virtual_at_or_above(self, interface: &Class) -> impl Iterator<Item = &'static Method> {
        interface.all_interfaces().filter_map(move |it| self.virtual_in(it))
    }

    /// The maximally specific superinterface methods (JVMS 5.4.3.3).
    pub fn candidates(self, class: &Class) -> Vec<&'static Method> {
        let all: Vec<_> = self.virtual_at_or_above(class).collect();
        let is_hidden =
            |method: &Method| all.iter().any(|&it| it != method && it.class().is_subtype_of(method.class()));
        all.iter().copied().filter(|method| !is_hidden(method)).collect()
    }

    /// Which of several abstract methods a reference resolves to: the superclass's come first, and an interface's
    /// superinterfaces before any direct interface.
    pub fn first_abstract(self, class: &'static Class) -> Option<&'static Method> {
        let has_it_above = |it: &&Class| self.virtual_at_or_above(it).any(|method| method.class() != *it);
        let above = |it: &&'static Class| it.superclass().into_iter().chain(it.interfaces()).find(has_it_above);
        std::iter::successors(Some(class), above).last()?.interfaces().find_map(|it| self.virtual_in(it))
    }
}

impl Target {
    pub fn class(self) -> &'static Class {
        match self {
            Target::Method(method) => method.class(),
            Target::Throwing(class) => class,
        }
    }

    pub fn method(self) -> Option<&'static Method> {
        match self {
            Target::Method(method) => Some(method),
            Target::Throwing(_) => None,
        }
    }
}

impl Class {
    /// Goes down from `Object`, since each class builds on its superclass.
    pub(super) fn heritage(&'static self, signature: Signature) -> Heritage {
        let mut heritage = Heritage::default();
        let (mut is_implemented, mut is_masked, mut is_reopened, mut has_thrown) = (false, false, false, false);
        for class in SmallVec::<[_; 8]>::from_iter(self.ancestry()).into_iter().rev() {
            let declared = signature
                .declared_in(class)
                .filter(|method| linking::may_inherit(Linked(self), Linked(method.class()), method.access_flags));
            heritage.settled = None;
            if let Some(method) = declared.filter(|method| method.is_virtual()) {
                is_implemented = true;
                heritage.virtual_target = heritage.virtual_target.and(Some(Target::Method(method)));
            }
            if is_implemented {
                continue;
            }
            is_masked = declared.map_or(is_masked, |method| !method.is_static());
            let brought_in = class.interfaces().find_map(|it| signature.virtual_at_or_above(it).next());
            // A class takes the question up for its own interfaces, unless a superclass has given up on it. It takes
            // up a superclass's answer or static method too, unless a private method is nearer.
            if brought_in.is_some() && !has_thrown || is_reopened && !is_masked {
                heritage.settled = class.settle(signature);
            }
            heritage.virtual_target = heritage.settled.or(heritage.virtual_target).or(brought_in.map(Target::Method));
            has_thrown |= matches!(heritage.settled, Some(Target::Throwing(_)));
            is_reopened |= heritage.settled.is_some() || declared.is_some_and(Method::is_static);
        }
        heritage
    }

    fn settle(&'static self, signature: Signature) -> Option<Target> {
        let candidates = signature.candidates(self);
        let mut defaults = candidates.iter().filter(|method| !method.is_abstract());
        let has_body = |it: &Class| it.methods.iter().any(|method| !method.is_static() && !method.is_abstract());
        match (defaults.next(), defaults.next()) {
            (Some(only), None) => Some(Target::Method(only)),
            // Among interfaces without any instance code, abstract methods stay as they are.
            _ => (!candidates.is_empty() && self.all_interfaces().any(has_body)).then_some(Target::Throwing(self)),
        }
    }

    pub(super) fn throws_for(&'static self, signature: Signature) -> bool {
        matches!(self.heritage(signature).settled, Some(Target::Throwing(_)))
    }
}
