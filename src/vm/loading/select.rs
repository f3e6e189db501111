//! Method lookup (JVMS 5.4.3.3) and selection (JVMS 5.4.6).

use cupping_classfile::{InvokeKind, Opcode, flags, mutf8};
use cupping_verifier::linking;

use super::access::Linked;
use super::defaults::{Signature, Target};
use crate::metadata::selector::{Dispatch, Route, Selector};
use crate::{Class, Field, JResult, Low, Method, MethodName, Thread, Thrown, known};

impl Class {
    /// Field lookup (JVMS 5.4.3.2).
    pub fn find_field(&'static self, name: &[u8], descriptor: &[u8]) -> Option<&'static Field> {
        linking::find_field(Linked(self), self.ancestry().map(Linked), |it| it.0.declared_field(name, descriptor))
    }

    /// Method lookup in a class or an interface.
    pub fn find_method(&'static self, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        let signature = Signature::new(name, descriptor);
        let declared = |it: Linked| signature.declared_in(it.0).map(|method| (method, method.access_flags));
        linking::find_method(Linked(self), self.ancestry().map(Linked), declared, || {
            match self.heritage(signature).settled {
                Some(Target::Method(default)) => Some(default),
                Some(Target::Throwing(_)) => signature.candidates(self).into_iter().min_by_key(|it| it.is_abstract()),
                None => signature.first_abstract(self),
            }
        })
    }

    /// What stands for a method that lookup found through this type.
    pub(super) fn resolved_target(&'static self, method: &'static Method) -> Target {
        let is_inherited = method.class().is_interface() && method.class() != self;
        let throws = is_inherited && self.throws_for(Signature::of(method));
        if throws { Target::Throwing(self) } else { Target::Method(method) }
    }

    /// The type that counts as declaring a method that lookup found through this one.
    pub fn declarer_of(&'static self, method: &'static Method) -> &'static Class {
        self.resolved_target(method).class()
    }

    /// What `invokeinterface` arrives at in an instance of this class.
    pub(super) fn interface_target(&'static self, signature: Signature) -> Option<Target> {
        let implementation = self.ancestry().find_map(|it| signature.virtual_in(it));
        implementation.map(Target::Method).or_else(|| self.search(signature, |method| !method.is_private()))
    }

    /// What `invokespecial` arrives at, from a direct subclass of this class.
    pub(super) fn super_target(&'static self, signature: Signature) -> Option<Target> {
        self.search(signature, |_| true)
    }

    /// The nearest instance method that it `sees`, or else this class's default. A static one makes the search start
    /// again above it, and each start finds whether its class throws.
    fn search(&'static self, signature: Signature, sees: fn(&Method) -> bool) -> Option<Target> {
        let settled = self.heritage(signature).settled;
        for class in self.ancestry() {
            match (signature.declared_in(class).filter(|method| sees(method)), class.superclass()) {
                (Some(method), _) if !method.is_static() => return Some(Target::Method(method)),
                _ if settled == Some(Target::Throwing(class)) => break,
                (Some(_), Some(above)) if above.throws_for(signature) => {
                    return Some(Target::Throwing(above));
                }
                _ => {}
            }
        }
        settled
    }

    /// An abstract method whose call throws what this type throws for `like`.
    pub(super) fn stand_in(&'static self, like: &Method) -> &'static Method {
        let access_flags = flags::PUBLIC | flags::ABSTRACT | flags::SYNTHETIC;
        self.holder.arena.place(Method::new(Low::new(self), access_flags, like.name, like.descriptor))
    }

    fn throw_no_default(&self, t: &Thread, resolved: &Method) -> Thrown {
        let mut defaults = Signature::of(resolved).candidates(self);
        defaults.retain(|method| !method.is_abstract());
        if defaults.is_empty() {
            let name = [self.name, b".", resolved.name, resolved.descriptor].concat();
            return t.throw(&known::ABSTRACT_METHOD_ERROR, format_args!("Method {} is abstract", mutf8::lossy(&name)));
        }
        let name = |it: &&Method| format!(" {}.{}", mutf8::lossy(it.class().name), mutf8::lossy(it.name));
        let message = format!("Conflicting default methods:{}", String::from_iter(defaults.iter().map(name)));
        t.throw(&known::INCOMPATIBLE_CLASS_CHANGE_ERROR, message)
    }
}

fn select_through_interface(t: &Thread, selector: &Selector, receiver: &'static Class) -> JResult<&'static Method> {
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
    let selected = if selector.route == Route::Class {
        match receiver.heritage(Signature::of(resolved)).virtual_target {
            Some(Target::Throwing(class)) => return Err(class.throw_no_default(t, resolved)),
            target => target.and_then(Target::method),
        }
    } else {
        let selected = match receiver.interface_target(Signature::of(resolved)) {
            Some(Target::Throwing(class)) if crate::release().interface_calls_see_conflicts => {
                return Err(class.throw_no_default(t, resolved));
            }
            target => target.and_then(Target::method),
        };
        if let Some(method) = selected.filter(|method| !method.has_flag(flags::PUBLIC)) {
            let name = MethodName { class: Some(receiver), name: method.name, descriptor: method.descriptor };
            return Err(t.throw(&known::ILLEGAL_ACCESS_ERROR, format_args!("'{name}'")));
        }
        selected
    };
    selected.filter(|method| !method.is_abstract()).ok_or_else(|| throw_abstract(t, receiver, resolved, selected))
}

/// For a call that has arrived at an abstract method.
pub(crate) fn throw_no_body(t: &Thread, receiver: &'static Class, method: &'static Method) -> Thrown {
    let is_stand_in = Signature::of(method).declared_in(method.class()) != Some(method);
    if is_stand_in {
        return method.class().throw_no_default(t, method);
    }
    let resolved = named_by_caller(t).filter(|it| (it.name, it.descriptor) == (method.name, method.descriptor));
    throw_abstract(t, receiver, resolved.unwrap_or(method), Some(method))
}

/// The method that the newest frame's `invokevirtual` has resolved, which a call through the vtable does not carry.
fn named_by_caller(t: &Thread) -> Option<&'static Method> {
    let caller = t.frames().next()?;
    let &[opcode, high, low] = caller.method.code()?.code.get(caller.bci()?.into()..)?.first_chunk()?;
    let resolve = || caller.method.class().resolve_call(t, u16::from_be_bytes([high, low]), InvokeKind::Virtual);
    Some((opcode == Opcode::Invokevirtual as u8).then(resolve)?.ok()?.method)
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

impl Dispatch {
    /// The method that a call of `method` runs on an instance of `receiver`. It collects only to throw.
    pub fn select(self, t: &Thread, method: &'static Method, receiver: &'static Class) -> JResult<&'static Method> {
        match self {
            Dispatch::Direct => Ok(method),
            Dispatch::Virtual(offset) => Ok(receiver.vtable()[offset as usize / size_of::<Low<Method>>()].get()),
            Dispatch::Interface(selector) => selector.select(t, receiver),
        }
    }
}

impl Selector {
    pub(crate) fn select(&'static self, t: &Thread, receiver: &'static Class) -> JResult<&'static Method> {
        let select = || select_through_interface(t, self, receiver).inspect(|&method| self.remember(receiver, method));
        self.selected(receiver).map_or_else(select, Ok)
    }
}
