//! Method lookup (JVMS 5.4.3.3) and selection (JVMS 5.4.6).

use cupping_classfile::{flags, mutf8};

use crate::metadata::member::signature_hash;
use crate::metadata::selector::{Route, Selector};
use crate::{Class, Field, JResult, Low, Method, MethodName, Thread, Thrown, known};

impl Class {
    /// Field lookup (JVMS 5.4.3.2).
    pub fn find_field(&'static self, name: &[u8], descriptor: &[u8]) -> Option<&'static Field> {
        fn in_interfaces(class: &Class, name: &[u8], descriptor: &[u8]) -> Option<&'static Field> {
            // The test on the flat list keeps a web of interfaces from being walked in vain.
            let has_it = |it: &&Class| it.all_interfaces().any(|it| it.declared_field(name, descriptor).is_some());
            let interface = class.interfaces().find(has_it)?;
            interface.declared_field(name, descriptor).or_else(|| in_interfaces(interface, name, descriptor))
        }
        self.ancestry()
            .find_map(|it| it.declared_field(name, descriptor).or_else(|| in_interfaces(it, name, descriptor)))
    }

    /// Method lookup in a class or an interface.
    pub fn find_method(&'static self, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        let hash = signature_hash(name, descriptor);
        let declared = self.ancestry().find_map(|class| {
            let method = class.method_by_hash(hash, name, descriptor)?;
            let hidden =
                self.is_interface() && class != self && (method.is_static() || !method.has_flag(flags::PUBLIC));
            (!hidden).then_some(method)
        });
        declared.or_else(|| {
            let candidates = self.maximally_specific(hash, name, descriptor);
            candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied()
        })
    }

    fn maximally_specific(&self, hash: u32, name: &[u8], descriptor: &[u8]) -> Vec<&'static Method> {
        let declared = self.all_interfaces().filter_map(|interface| interface.method_by_hash(hash, name, descriptor));
        let all: Vec<_> = declared.filter(|method| method.is_virtual()).collect();
        let is_hidden =
            |method: &Method| all.iter().any(|&it| it != method && it.class().is_subtype_of(method.class()));
        all.iter().copied().filter(|method| !is_hidden(method)).collect()
    }

    /// The method of this class or a superclass that implements an interface's.
    pub(super) fn find_implementation(&'static self, declared: &Method) -> Option<&'static Method> {
        let found =
            self.ancestry().filter_map(|it| it.method_by_hash(declared.hash, declared.name, declared.descriptor));
        found.into_iter().find(|method| method.is_virtual())
    }

    fn default_methods(&self, resolved: &Method) -> Vec<&'static Method> {
        let mut defaults = self.maximally_specific(resolved.hash, resolved.name, resolved.descriptor);
        defaults.retain(|method| !method.is_abstract());
        defaults
    }

    pub(super) fn only_default(&self, resolved: &Method) -> Option<&'static Method> {
        <[_; 1]>::try_from(self.default_methods(resolved)).ok().map(|[only]| only)
    }

    fn throw_no_default(&self, t: &Thread, resolved: &Method) -> Thrown {
        let defaults = self.default_methods(resolved);
        if defaults.is_empty() {
            let name = [self.name, b".", resolved.name, resolved.descriptor].concat();
            return t.throw(&known::ABSTRACT_METHOD_ERROR, format_args!("Method {} is abstract", mutf8::lossy(&name)));
        }
        let name = |it: &&Method| format!(" {}.{}", mutf8::lossy(it.class().name), mutf8::lossy(it.name));
        let message = format!("Conflicting default methods:{}", String::from_iter(defaults.iter().map(name)));
        t.throw(&known::INCOMPATIBLE_CLASS_CHANGE_ERROR, message)
    }

    /// HotSpot gives such a type a method that throws for each interface method that it lacks one default for.
    fn has_defaults(&'static self) -> bool {
        let declares = |it: &Class| it.methods.iter().any(|method| !method.is_static() && !method.is_abstract());
        self.is_interface() && declares(self) || self.all_interfaces().any(declares)
    }

    /// The interface method that this class has in place of an implementation, unless it has one that throws.
    pub(super) fn interface_method_for(&'static self, declared: &Method) -> Option<&'static Method> {
        if self.find_implementation(declared).is_some() {
            return None;
        }
        let any = || self.maximally_specific(declared.hash, declared.name, declared.descriptor).first().copied();
        if self.has_defaults() { self.only_default(declared) } else { any() }
    }

    /// Whether this type inherits `declared` from an interface, and has a method that throws in its place.
    pub(super) fn throws_for(&'static self, declared: &Method) -> bool {
        let found = self.find_method(declared.name, declared.descriptor);
        found.is_some_and(|it| it.class().is_interface() && it.class() != self)
            && self.interface_method_for(declared).is_none()
    }

    /// What `invokespecial` runs for an inherited interface method: the one default, or a stand-in whose call throws.
    pub(super) fn default_or_stand_in(&'static self, resolved: &Method) -> Option<&'static Method> {
        let stand_in = || {
            let access_flags = flags::PUBLIC | flags::ABSTRACT | flags::SYNTHETIC;
            self.holder.arena.place(Method::new(Low::new(self), access_flags, resolved.name, resolved.descriptor))
        };
        self.only_default(resolved).or_else(|| self.has_defaults().then(stand_in))
    }

    /// In HotSpot, though not in JVMS, a private method hides a default that only a superclass brings in.
    fn hides_default(&'static self, resolved: &Method) -> bool {
        let declared = |it: &'static Class| it.method_by_hash(resolved.hash, resolved.name, resolved.descriptor);
        let mut own_interfaces = self.interfaces().flat_map(|it| it.all_interfaces().chain([it]));
        self.ancestry().find_map(declared).is_some_and(|method| method.is_private() && !method.is_static())
            && (!own_interfaces.any(|it| declared(it).is_some_and(Method::is_virtual))
                || self.superclass().is_some_and(|parent| parent.throws_for(resolved)))
    }
}

pub(crate) fn select_through_interface(
    t: &Thread,
    selector: &Selector,
    receiver: &'static Class,
) -> JResult<&'static Method> {
    let (interface, resolved) = (selector.interface.get(), selector.method.get());
    if !receiver.is_subtype_of(interface) {
        return Err(if selector.route == Route::Special {
            let message =
                format!("Receiver class {receiver} must be the current class or a subtype of interface {interface}");
            t.throw(&known::ILLEGAL_ACCESS_ERROR, message)
        } else {
            let message = format!("Class {receiver} does not implement the requested interface {interface}");
            t.throw(&known::INCOMPATIBLE_CLASS_CHANGE_ERROR, message)
        });
    }
    if selector.route == Route::Special || resolved.is_private() {
        return Ok(resolved);
    }
    let selected = match receiver.find_implementation(resolved) {
        Some(method) if selector.route == Route::Interface && !method.has_flag(flags::PUBLIC) => {
            let name = MethodName { class: Some(receiver), name: method.name, descriptor: method.descriptor };
            return Err(t.throw(&known::ILLEGAL_ACCESS_ERROR, format_args!("'{name}'")));
        }
        Some(method) => Some(method),
        None if selector.route == Route::Class && receiver.has_defaults() => {
            return receiver.only_default(resolved).ok_or_else(|| receiver.throw_no_default(t, resolved));
        }
        None if receiver.hides_default(resolved) => None,
        None => receiver.only_default(resolved),
    };
    selected.filter(|method| !method.is_abstract()).ok_or_else(|| throw_abstract(t, receiver, resolved, selected))
}

/// For a call that has arrived at an abstract method.
pub(crate) fn throw_no_body(t: &Thread, receiver: &'static Class, method: &'static Method) -> Thrown {
    let is_stand_in = method.class().method_by_hash(method.hash, method.name, method.descriptor) != Some(method);
    if is_stand_in { method.class().throw_no_default(t, method) } else { throw_abstract(t, receiver, method, None) }
}

fn throw_abstract(t: &Thread, receiver: &'static Class, resolved: &Method, selected: Option<&Method>) -> Thrown {
    let modifier = |method: &Method| if method.is_abstract() { "abstract " } else { "" };
    let (owner, name) =
        (resolved.class(), MethodName { class: None, name: resolved.name, descriptor: resolved.descriptor });
    let selected =
        selected.filter(|&it| it != resolved).map(|it| format!(" Selected method is '{}{it}'.", modifier(it)));
    let complaint = if receiver == owner {
        "Missing implementation of".to_owned()
    } else {
        format!("Receiver class {receiver} does not define or inherit an implementation of the")
    };
    let message = format!(
        "{complaint} resolved method '{}{name}' of {} {owner}.{}",
        modifier(resolved),
        owner.noun(),
        selected.unwrap_or_default()
    );
    t.throw(&known::ABSTRACT_METHOD_ERROR, message)
}
