//! Resolving references to classes, fields and methods (JVMS 5.4.3).

use cupping_classfile::descriptor::FieldType;
use cupping_classfile::{InvokeKind, MemberRef, flags, mutf8};
use cupping_verifier::linking::{self, SpecialSearch};

use super::access::Linked;
use super::defaults::{Signature, Target};
use super::define::throw_format_error;
use crate::metadata::pool::{Entry, Failure};
use crate::metadata::selector::{Route, Selector};
use crate::{Class, Dispatch, Field, JResult, Method, MethodName, Thread, Thrown, known, vm};

/// A member named through a class, by a constant pool entry or by a method handle.
#[derive(Clone, Copy)]
pub struct MemberQuery<'a> {
    /// Whose access and loading constraints are checked; `None` checks neither.
    pub caller: Option<&'static Class>,
    pub class: &'static Class,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// What a call site calls.
#[derive(Clone, Copy)]
pub struct CallTarget {
    pub method: &'static Method,
    pub dispatch: Dispatch,
}

impl Class {
    pub(crate) fn entry(&'static self, index: u16) -> &'static Entry {
        &self.entries[usize::from(index)]
    }

    /// Resolves a `Class` entry of the constant pool.
    pub fn resolve_class(&'static self, t: &Thread, index: u16) -> JResult<&'static Class> {
        let name = self.pool().class_name(index).map_err(|error| throw_format_error(t, &error))?;
        self.resolve_entry(t, index, Failure::Remembered, || {
            let class = self.loader.load(t, name)?;
            self.check_class_access(t, class).map(|()| class)
        })?
        .loaded(t)
    }

    pub(crate) fn resolve_field(&'static self, t: &Thread, index: u16) -> JResult<&'static Field> {
        let query = self.query(t, index)?.0;
        self.resolve_entry(t, index, Failure::Retried, || query.field(t))
    }

    /// Resolves a method reference, and binds it as an instruction of that kind does.
    pub(crate) fn resolve_call(&'static self, t: &Thread, index: u16, kind: InvokeKind) -> JResult<CallTarget> {
        let (query, reference) = self.query(t, index)?;
        query.check_class_kind(t, kind)?;
        if !linking::suits_constant(Linked(query.class), reference.tag) {
            let expected = if query.class.is_interface() { "InterfaceMethodref" } else { "Methodref" };
            return Err(incompatible(t, format!("Method '{}' must be {expected} constant", query.method_name())));
        }
        let method = self.resolve_entry(t, index, Failure::Retried, || query.method(t))?;
        query.bind(t, method, kind)
    }

    pub(crate) fn query(&'static self, t: &Thread, index: u16) -> JResult<(MemberQuery<'static>, MemberRef<'static>)> {
        let reference = self.pool().member_ref(index).map_err(|error| throw_format_error(t, &error))?;
        let class = self.resolve_class(t, reference.class_index)?;
        Ok((
            MemberQuery { caller: Some(self), class, name: reference.name, descriptor: reference.descriptor },
            reference,
        ))
    }

    fn resolve_entry<T>(
        &'static self,
        t: &Thread,
        index: u16,
        failure: Failure,
        resolve: impl FnOnce() -> JResult<&'static T>,
    ) -> JResult<&'static T> {
        let entry = self.entry(index);
        entry.settle(t, self.holder, failure, || Ok((Some(resolve()?), None)))?;
        // SAFETY: an entry's tag decides which of the functions above resolves it, so `T` is always the same.
        Ok(unsafe { entry.metadata() }.expect("the entry was just settled"))
    }
}

fn incompatible(t: &Thread, message: String) -> Thrown {
    t.throw(&known::INCOMPATIBLE_CLASS_CHANGE_ERROR, message)
}

impl MemberQuery<'_> {
    fn field(&self, t: &Thread) -> JResult<&'static Field> {
        self.field_if(t, |field| {
            let owner = field.class();
            self.check_access(t, owner, field.access_flags, || format!("field {owner}.{}", mutf8::lossy(self.name)))
        })
    }

    /// For a method handle, whose access only the JDK checks, by rules of its own.
    pub fn field_for_handle(&self, t: &Thread) -> JResult<&'static Field> {
        self.field_if(t, |_| Ok(()))
    }

    fn field_if(&self, t: &Thread, check: impl FnOnce(&'static Field) -> JResult<()>) -> JResult<&'static Field> {
        let name = mutf8::lossy(self.name);
        let Some(field) = self.class.find_field(self.name, self.descriptor) else {
            let described =
                FieldType::parse(self.descriptor).ok().filter(|_| crate::release().describes_missing_fields);
            let described =
                described.map(|it| format!("Class {} does not have member field '{it} {name}'", self.class));
            return Err(t.throw(&known::NO_SUCH_FIELD_ERROR, described.as_deref().unwrap_or(&name)));
        };
        check(field)?;
        let owner = field.class();
        self.constrain(t, owner, |caller, clash| {
            format!(
                "field \"{name}\" of type {clash}, the class loader {} of the current class, {caller}, and the class \
                 loader {} for the field's defining {}, {owner}, have different Class objects for type {clash}",
                caller.loader.describe(),
                owner.loader.describe(),
                owner.noun()
            )
        })?;
        Ok(field)
    }

    /// Resolves the method and binds it as an instruction of that kind does.
    pub fn call(&self, t: &Thread, kind: InvokeKind) -> JResult<CallTarget> {
        self.check_class_kind(t, kind)?;
        self.bind(t, self.method(t)?, kind)
    }

    fn method(&self, t: &Thread) -> JResult<&'static Method> {
        let found = match self.class.find_method(self.name, self.descriptor) {
            None => super::polymorphic::intrinsic(t, self)?,
            found => found,
        };
        let Some(method) = found else {
            return Err(t.throw(&known::NO_SUCH_METHOD_ERROR, format_args!("'{}'", self.method_name())));
        };
        let owner = method.class();
        let access = linking::method_flags(Linked(self.class), self.name, method.access_flags);
        self.check_access(t, owner, access, || format!("method '{method}'"))?;
        self.constrain_method(t, self.class.declarer_of(method))?;
        Ok(method)
    }

    fn constrain_method(&self, t: &Thread, owner: &'static Class) -> JResult<()> {
        self.constrain(t, owner, |caller, clash| {
            format!(
                "{}method '{}' the class loader {} of the current class, {}, and the class loader {} for the method's \
                 defining class, {}, have different Class objects for the type {} used in the signature",
                if self.class.is_interface() { "interface " } else { "" },
                self.method_name(),
                caller.loader.describe(),
                mutf8::lossy(caller.name),
                owner.loader.describe(),
                mutf8::lossy(owner.name),
                clash.replace('.', "/"),
            )
        })
    }

    fn method_name(&self) -> MethodName<'_> {
        MethodName { class: Some(self.class), name: self.name, descriptor: self.descriptor }
    }

    fn check_class_kind(&self, t: &Thread, kind: InvokeKind) -> JResult<()> {
        let class = self.class;
        if linking::suits_instruction(Linked(class), kind) {
            return Ok(());
        }
        let (found, expected) = if class.is_interface() { ("interface", "class") } else { ("class", "interface") };
        Err(incompatible(t, format!("Found {found} {class}, but {expected} was expected")))
    }

    fn check_access(&self, t: &Thread, owner: &'static Class, access: u16, member: impl Fn() -> String) -> JResult<()> {
        let Some(caller) = self.caller else { return Ok(()) };
        if caller.may_access(t, self.class, owner, access)? {
            return Ok(());
        }
        let words = [(flags::ABSTRACT, "abstract "), (flags::PROTECTED, "protected "), (flags::PRIVATE, "private ")];
        let modifiers = String::from_iter(words.iter().filter(|(flag, _)| access & flag != 0).map(|(_, word)| *word));
        let mut message =
            format!("class {caller} tried to access {modifiers}{} ({})", member(), caller.whereabouts_with(owner));
        let problems = [caller, owner].into_iter().filter_map(|class| class.nest_problem.get());
        let problems: Vec<_> = problems.map(|problem| String::from_utf8_lossy(problem)).collect();
        if access & flags::PRIVATE != 0 && !problems.is_empty() {
            message += &format!(", ({})", problems.join(", "));
        }
        Err(t.throw(&known::ILLEGAL_ACCESS_ERROR, message))
    }

    fn constrain(
        &self,
        t: &Thread,
        owner: &'static Class,
        describe: impl Fn(&'static Class, &str) -> String,
    ) -> JResult<()> {
        let Some(caller) = self.caller else { return Ok(()) };
        vm().constraints.impose(self.descriptor, caller.loader, owner.loader).map_err(|clash| {
            let (what, ours, theirs) = (describe(caller, &clash), caller.whereabouts(true), owner.whereabouts(true));
            t.throw(
                &known::LINKAGE_ERROR,
                format_args!("loader constraint violation: when resolving {what} ({ours}; {theirs})"),
            )
        })
    }

    fn bind(&self, t: &Thread, method: &'static Method, kind: InvokeKind) -> JResult<CallTarget> {
        if !linking::suits_method(method.access_flags, kind) {
            let complaint = match kind {
                InvokeKind::Static => "Expected static method",
                InvokeKind::Virtual => "Expecting non-static method",
                _ => "Expected instance not static method",
            };
            let name = if kind == InvokeKind::Static { method.to_string() } else { self.method_name().to_string() };
            return Err(incompatible(t, format!("{complaint} '{name}'")));
        }
        match kind {
            InvokeKind::Static => Ok(CallTarget { method, dispatch: Dispatch::Direct }),
            InvokeKind::Special => self.bind_special(t, method),
            _ => Ok(CallTarget { method, dispatch: Dispatch::of(self.class, method) }),
        }
    }

    /// JVMS 6.5, `invokespecial`.
    fn bind_special(&self, t: &Thread, resolved: &'static Method) -> JResult<CallTarget> {
        if resolved.is_constructor() {
            if resolved.class() != self.class {
                let name = MethodName { class: None, ..self.method_name() };
                return Err(
                    t.throw(&known::NO_SUCH_METHOD_ERROR, format_args!("{}: method '{name}' not found", self.class))
                );
            }
            return Ok(CallTarget { method: resolved, dispatch: Dispatch::Direct });
        }
        let mut target = Some(self.class.resolved_target(resolved));
        if let Some(caller) = self.caller {
            match linking::special_search(Linked(caller), Linked(self.class)) {
                SpecialSearch::Resolved => {}
                SpecialSearch::From(Linked(parent)) => {
                    target = parent.super_target(Signature::of(resolved));
                    target.map_or(Ok(()), |target| self.constrain_method(t, target.class()))?;
                }
                SpecialSearch::IndirectInterface => {
                    let name = self.method_name();
                    let message =
                        format!("Interface method reference: '{name}', is in an indirect superinterface of {caller}");
                    return Err(incompatible(t, message));
                }
            }
        }
        let method = match target {
            Some(Target::Throwing(class)) => class.stand_in(resolved),
            Some(Target::Method(method)) if !method.is_abstract() => method,
            _ => return Err(t.throw(&known::ABSTRACT_METHOD_ERROR, format_args!("'{}'", self.method_name()))),
        };
        // The verifier does not check interface types, so the receiver is checked at the call.
        let dispatch = match self.caller.filter(|caller| caller.is_interface()) {
            Some(caller) => Dispatch::Interface(Selector::intern(caller, method, Route::Special)),
            None => Dispatch::Direct,
        };
        Ok(CallTarget { method, dispatch })
    }
}
