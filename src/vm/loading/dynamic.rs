//! Loadable constants and dynamically linked call sites (JVMS 5.4.3.5 and 5.4.3.6), through the JDK's machinery.

use cupping_classfile::attribute::BootstrapMethods;
use cupping_classfile::descriptor::{FieldType, MethodDescriptor};
use cupping_classfile::{Constant, InvokeKind, ReferenceKind, Tag};

use super::define::throw_format_error;
use super::polymorphic::polymorphic_declaration;
use crate::metadata::pool::{Entry, Failure};
use crate::{Class, Handle, JResult, Low, MemberQuery, Method, Object, Thread, Value, known, vm};

impl Method {
    /// The method that a resolved `MemberName` stands for.
    pub fn of_member_name(member: Object) -> Option<&'static Method> {
        Method::of_resolved_name(member.get_ref(&known::MEMBER_NAME_METHOD)?)
    }

    pub fn of_resolved_name(resolved: Object) -> Option<&'static Method> {
        // SAFETY: the VM sets this field, next to one that keeps the method's class loaded.
        unsafe { Low::from_address(resolved.get(&known::RESOLVED_METHOD_TARGET)) }.map(Low::get)
    }
}

/// A method handle's field or method is resolved before the classes in its type are loaded (JVMS 5.4.3.5).
fn resolve_referent(t: &Thread, query: MemberQuery, kind: u8) -> JResult<()> {
    if query.name == b"<clinit>" || polymorphic_declaration(query.class, query.name).is_some() {
        return Ok(());
    }
    query.class.link(t)?;
    let kind = match ReferenceKind::from_byte(kind) {
        Some(ReferenceKind::InvokeVirtual) => InvokeKind::Virtual,
        Some(ReferenceKind::InvokeStatic) => InvokeKind::Static,
        Some(ReferenceKind::InvokeInterface) => InvokeKind::Interface,
        Some(ReferenceKind::InvokeSpecial | ReferenceKind::NewInvokeSpecial) => InvokeKind::Special,
        _ => return query.field_for_handle(t).map(drop),
    };
    query.call(t, kind).map(drop)
}

impl Class {
    /// Resolves a loadable constant. Numbers come boxed.
    pub fn resolve_constant(&'static self, t: &Thread, index: u16) -> JResult<Option<Handle>> {
        let pool = self.pool();
        let malformed = |error| throw_format_error(t, &error);
        let constant = pool.get(index).map_err(malformed)?;
        let number = match constant {
            Constant::Class(_) => return Ok(Some(self.resolve_class(t, index)?.mirror())),
            Constant::Integer(value) => Some((b'I', Value::Int(value))),
            Constant::Long(value) => Some((b'J', Value::Long(value))),
            Constant::Float(bits) => Some((b'F', Value::Float(f32::from_bits(bits)))),
            Constant::Double(bits) => Some((b'D', Value::Double(f64::from_bits(bits)))),
            _ => None,
        };
        if let Some((descriptor, value)) = number {
            return t.boxed(descriptor, value);
        }
        let entry = self.entry(index);
        entry.settle::<Class>(t, self.holder, Failure::Remembered, || {
            // A dynamic constant may depend on itself.
            t.check_native_stack()?;
            let object = match constant {
                Constant::String(text) => Some(t.intern_mutf8(pool.utf8(text).map_err(malformed)?)?),
                Constant::MethodType(descriptor) => {
                    Some(self.method_type(t, pool.utf8(descriptor).map_err(malformed)?)?)
                }
                Constant::MethodHandle { kind, reference } => self.method_handle(t, kind, reference)?,
                Constant::Dynamic { .. } => self.dynamic_constant(t, index)?,
                _ => return Err(malformed(pool.unexpected(index, "a loadable constant"))),
            };
            Ok((None, object))
        })?;
        Ok(entry.object.handle())
    }

    /// The `MethodType` of a descriptor, as this class sees it.
    pub fn method_type(&'static self, t: &Thread, descriptor: &[u8]) -> JResult<Handle> {
        let signature = MethodDescriptor::parse(descriptor).map_err(|error| throw_format_error(t, &error))?;
        let parameters = t.new_array_of(known::CLASS.loaded(), signature.parameters().count())?;
        for (index, parameter) in signature.parameters().enumerate() {
            parameters.set_element(index, self.accessible_type(t, Some(parameter))?);
        }
        let result = self.accessible_type(t, signature.result())?;
        let method_type = known::FIND_METHOD_HANDLE_TYPE.call(t, &[result.into(), parameters.into()])?;
        Ok(method_type.reference().expect("the JDK returns a method type"))
    }

    fn accessible_type(&'static self, t: &Thread, descriptor: Option<FieldType>) -> JResult<Handle> {
        let class = self.loader.load_type(t, descriptor)?;
        self.check_class_access(t, class).map(|()| class.mirror())
    }

    /// The `Class` of a field descriptor, or the `MethodType` of a method descriptor.
    fn type_object(&'static self, t: &Thread, descriptor: &[u8]) -> JResult<Handle> {
        match FieldType::split_first(descriptor) {
            Some((field_type, _)) => self.accessible_type(t, Some(field_type)),
            None => self.method_type(t, descriptor),
        }
    }

    fn method_handle(&'static self, t: &Thread, kind: u8, reference: u16) -> JResult<Option<Handle>> {
        let (query @ MemberQuery { class, name, descriptor, .. }, member) = self.query(t, reference)?;
        if member.tag != Tag::FieldRef && class.is_interface() != (member.tag == Tag::InterfaceMethodRef) {
            let expected = if class.is_interface() { "InterfaceMethodRef" } else { "MethodRef" };
            let message =
                format!("Inconsistent constant pool data in classfile for class {class}: expected CONSTANT_{expected}");
            return Err(t.throw(&known::INCOMPATIBLE_CLASS_CHANGE_ERROR, message));
        }
        resolve_referent(t, query, kind)?;
        let (name, type_object) = (t.intern_mutf8(name)?, self.type_object(t, descriptor)?);
        let arguments =
            [self.mirror().into(), i32::from(kind).into(), class.mirror().into(), name.into(), type_object.into()];
        Ok(known::LINK_METHOD_HANDLE_CONSTANT.call(t, &arguments)?.reference())
    }

    /// The caller, bootstrap method, name, type and static arguments of a dynamic entry.
    fn bootstrap_arguments(&'static self, t: &Thread, index: u16) -> JResult<Vec<Value>> {
        let (bootstrap, name, descriptor) =
            self.pool().dynamic(index).map_err(|error| throw_format_error(t, &error))?;
        let methods = self.decoded_attribute::<BootstrapMethods>("BootstrapMethods").unwrap_or_default();
        let Some(specifier) = methods.get(usize::from(bootstrap)) else {
            return Err(t.throw(&known::CLASS_FORMAT_ERROR, "a bootstrap method is missing"));
        };
        let method = self.resolve_constant(t, specifier.method_handle)?;
        let (name, type_object) = (t.intern_mutf8(name)?, self.type_object(t, descriptor)?);
        let statics = t.new_array_of(known::OBJECT.loaded(), specifier.arguments.len())?;
        for (position, &argument) in specifier.arguments.iter().enumerate() {
            statics.set_element(position, self.resolve_constant(t, argument)?);
        }
        // The JDK has quick paths for no arguments, and for one that cannot be taken for the list.
        let statics = match statics.length() {
            0 => None,
            1 => statics.element(t, 0).filter(|only| !only.class().is_array()).or(Some(statics)),
            _ => Some(statics),
        };
        Ok(vec![self.mirror().into(), method.into(), name.into(), type_object.into(), statics.into()])
    }

    fn dynamic_constant(&'static self, t: &Thread, index: u16) -> JResult<Option<Handle>> {
        let mut arguments = self.bootstrap_arguments(t, index)?;
        arguments.push(i32::from(index).into());
        Ok(known::LINK_DYNAMIC_CONSTANT.call(t, &arguments)?.reference())
    }

    /// Links one `invokedynamic` instruction, whose own entry is `site`, and returns its adapter.
    pub(crate) fn link_call_site(
        &'static self,
        t: &Thread,
        index: u16,
        site: &'static Entry,
    ) -> JResult<&'static Method> {
        self.link_adapter(t, site, Failure::RememberedWithoutCause, |appendix| {
            let mut arguments = self.bootstrap_arguments(t, index)?;
            arguments.extend([Value::from(appendix), i32::from(index).into()]);
            known::LINK_CALL_SITE.call(t, &arguments)
        })
    }

    /// Links a call of `MethodHandle.invoke`, a `VarHandle` access or their like. The pool entry gets the appendix.
    pub(crate) fn link_polymorphic(
        &'static self,
        t: &Thread,
        index: u16,
        query: &MemberQuery,
    ) -> JResult<&'static Method> {
        self.link_adapter(t, self.entry(index), Failure::Retried, |appendix| {
            let (name, method_type) = (t.intern_mutf8(query.name)?, self.method_type(t, query.descriptor)?);
            let kind = ReferenceKind::InvokeVirtual as i32;
            let (caller, class) = (self.mirror().into(), query.class.mirror().into());
            known::LINK_METHOD.call(t, &[caller, kind.into(), class, name.into(), method_type.into(), appendix.into()])
        })
    }

    fn link_adapter(
        &'static self,
        t: &Thread,
        entry: &'static Entry,
        failure: Failure,
        link: impl FnOnce(Handle) -> JResult<Value>,
    ) -> JResult<&'static Method> {
        entry.settle(t, self.holder, failure, || {
            vm().initialize_method_handles(t)?;
            let appendix = t.new_array_of(known::OBJECT.loaded(), 1)?;
            let member = link(appendix)?.reference();
            let Some(adapter) = member.and_then(|member| Method::of_member_name(member.object())) else {
                return Err(t.throw(&known::LINKAGE_ERROR, "the JDK gave no adapter for a call site"));
            };
            self.holder.depend_on(adapter.class());
            Ok((Some(adapter), appendix.element(t, 0)))
        })?;
        // SAFETY: these entries only resolve to methods.
        Ok(unsafe { entry.metadata() }.expect("the entry was just settled"))
    }
}
