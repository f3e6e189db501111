//! `MethodHandleNatives`: resolving `MemberName`s.

pub mod resolved_methods;

use cupping_classfile::{InvokeKind, ReferenceKind, flags};
use cupping_vm::{
    Class, Dispatch, Field, Handle, JResult, Mark, MemberQuery, Method, Object, Thread, known, known_classes,
    known_fields, polymorphic_declaration,
};

use crate::abi::{Ref, object_of};
use crate::reflect::{self, illegal_argument};

const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const IS_FIELD: i32 = 0x4_0000;
pub const CALLER_SENSITIVE: i32 = 0x10_0000;
const TRUSTED_FINAL: i32 = 0x20_0000;
const KIND_SHIFT: i32 = 24;

known_classes! {
    METHOD_TYPE = "java/lang/invoke/MethodType";
}

known_fields! {
    MEMBER_CLASS = known::MEMBER_NAME, "clazz";
    MEMBER_NAME = known::MEMBER_NAME, "name";
    MEMBER_TYPE = known::MEMBER_NAME, "type";
    MEMBER_FLAGS = known::MEMBER_NAME, "flags";
    RESULT_TYPE = METHOD_TYPE, "rtype";
    PARAMETER_TYPES = METHOD_TYPE, "ptypes";
}

/// Makes `member` stand for `method`, called virtually where it can be overridden.
pub fn fill_for_method(t: &Thread, member: Handle, method: &'static Method) -> JResult<()> {
    fill_for_call(t, member, method, method.class(), false)
}

fn fill_for_call(
    t: &Thread,
    member: Handle,
    method: &'static Method,
    through: &'static Class,
    is_special: bool,
) -> JResult<()> {
    let owner = method.class();
    let is_bound = is_special || method.has_flag(flags::PRIVATE | flags::FINAL) || owner.is_final();
    let (sort, kind, class) = match () {
        _ if method.is_static() => (IS_METHOD, ReferenceKind::InvokeStatic, owner),
        _ if method.is_constructor() => (IS_CONSTRUCTOR, ReferenceKind::InvokeSpecial, owner),
        _ if is_bound => (IS_METHOD, ReferenceKind::InvokeSpecial, owner),
        _ if !owner.is_interface() => (IS_METHOD, ReferenceKind::InvokeVirtual, owner),
        _ if through.is_interface() => (IS_METHOD, ReferenceKind::InvokeInterface, through.declarer_of(method)),
        _ => (IS_METHOD, ReferenceKind::InvokeVirtual, through),
    };
    let is_virtual = matches!(kind, ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface);
    let dispatch = if is_virtual { Dispatch::of(class, method) } else { Dispatch::Direct };
    let sensitive = if method.has_mark(Mark::CallerSensitive) { CALLER_SENSITIVE } else { 0 };
    member.set_ref(&known::MEMBER_NAME_METHOD, resolved_methods::name_of(t, method)?);
    member.set(&known::MEMBER_NAME_INDEX, dispatch.to_bits());
    member.set(&MEMBER_FLAGS, i32::from(method.access_flags) | sort | sensitive | (kind as i32) << KIND_SHIFT);
    member.set_ref(&MEMBER_CLASS, class.mirror());
    Ok(())
}

fn fill_for_field(member: Handle, field: &'static Field, is_setter: bool) {
    let kind = match (field.is_static(), is_setter) {
        (false, false) => ReferenceKind::GetField,
        (true, false) => ReferenceKind::GetStatic,
        (false, true) => ReferenceKind::PutField,
        (true, true) => ReferenceKind::PutStatic,
    };
    let trusted = if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    member.set(&MEMBER_FLAGS, i32::from(field.access_flags) | IS_FIELD | trusted | (kind as i32) << KIND_SHIFT);
    member.set(&known::MEMBER_NAME_INDEX, field.offset);
    member.set_ref(&MEMBER_CLASS, field.class().mirror());
}

/// Gives a member the name and type that it lacks. The JDK parses a type that is a string.
fn describe(t: &Thread, member: Handle, name: &[u8], descriptor: &[u8]) -> JResult<()> {
    for (field, text) in [(&MEMBER_NAME, name), (&MEMBER_TYPE, descriptor)] {
        if member.object().get_ref(field).is_none() {
            member.set_ref(field, t.intern_mutf8(text)?);
        }
    }
    Ok(())
}

/// The descriptor of a `Class`, a `MethodType` or a `String`.
fn descriptor_of(object: Object) -> Vec<u8> {
    if known::STRING.is_instance(object) {
        return object.to_mutf8();
    } else if !METHOD_TYPE.is_instance(object) {
        return Class::of_mirror(object).descriptor();
    }
    let parameters = object
        .get_ref(&PARAMETER_TYPES)
        .into_iter()
        .flat_map(|it| (0..it.length()).filter_map(move |index| it.element(index)));
    let mut descriptor = vec![b'('];
    descriptor.extend(parameters.flat_map(descriptor_of));
    descriptor.push(b')');
    descriptor.extend(object.get_ref(&RESULT_TYPE).into_iter().flat_map(descriptor_of));
    descriptor
}

fn resolve_member(t: &Thread, member: Handle, caller: Option<&'static Class>) -> JResult<()> {
    let parts = [&MEMBER_CLASS, &MEMBER_NAME, &MEMBER_TYPE].map(|field| member.object().get_ref(field));
    let [Some(class), Some(name), Some(descriptor)] = parts else {
        return Err(illegal_argument(t, "nothing to resolve"));
    };
    let (class, name, descriptor) = (Class::of_mirror(class), name.to_mutf8(), descriptor_of(descriptor));
    let query = MemberQuery {
        caller,
        class: if class.is_array() { known::OBJECT.loaded() } else { class },
        name: &name,
        descriptor: &descriptor,
    };
    let member_flags = member.get::<i32>(&MEMBER_FLAGS);
    let kind = ReferenceKind::from_byte((member_flags >> KIND_SHIFT & 0xf) as u8);
    query.class.link(t)?;
    if member_flags & IS_FIELD != 0 {
        let is_setter = matches!(kind, Some(ReferenceKind::PutField | ReferenceKind::PutStatic));
        return query.field_for_handle(t).map(|field| fill_for_field(member, field, is_setter));
    }
    let kind = match kind {
        _ if name == b"<clinit>" => return Err(t.throw(&known::NO_SUCH_METHOD_ERROR, "method resolution failed")),
        Some(ReferenceKind::InvokeStatic) => InvokeKind::Static,
        Some(ReferenceKind::InvokeVirtual) => InvokeKind::Virtual,
        Some(ReferenceKind::InvokeInterface) => InvokeKind::Interface,
        _ => InvokeKind::Special,
    };
    let method = query.call(t, kind)?.method;
    if polymorphic_declaration(method.class(), method.name) == Some(method) {
        return Err(t.throw(&known::NO_SUCH_METHOD_ERROR, "method resolution failed"));
    }
    fill_for_call(t, member, method, query.class, kind == InvokeKind::Special)
}

fn field_offset(member: Handle) -> i64 {
    member.get::<u32>(&known::MEMBER_NAME_INDEX).into()
}

natives! { NATIVES;
    fn init(t, member: Handle, reflected: Handle) -> () {
        if reflect::FIELD.is_instance(reflected.object()) {
            fill_for_field(member, reflect::field_of(reflected.object()), false);
            return Ok(());
        }
        let method = reflect::method_of(reflected.object());
        // The JDK deals with these itself, when it finds the member left empty.
        if polymorphic_declaration(method.class(), method.name).is_some() { Ok(()) } else { fill_for_method(t, member, method) }
    }

    fn expand(t, member: Handle) -> () {
        if let Some(method) = Method::of_member_name(member.object()) {
            return describe(t, member, method.name, method.descriptor);
        }
        let is_static = member.get::<i32>(&MEMBER_FLAGS) & i32::from(flags::STATIC) != 0;
        let mut fields = member.object().get_ref(&MEMBER_CLASS).into_iter().flat_map(|class| Class::of_mirror(class).fields());
        match fields.find(|field| field.is_static() == is_static && i64::from(field.offset) == field_offset(member)) {
            Some(field) => describe(t, member, field.name, field.descriptor),
            None => Err(t.throw(&known::INTERNAL_ERROR, "nothing to expand")),
        }
    }

    fn resolve(t, member: Handle, caller: Ref, _lookup_mode: i32, speculative: bool) -> Ref {
        if Method::of_member_name(member.object()).is_some() {
            return Ok(Some(member));
        }
        match resolve_member(t, member, object_of(caller).map(Class::of_mirror)) {
            Err(_) if speculative && t.pending_is(&known::LINKAGE_ERROR) => Ok(t.take_exception().and(None)),
            result => result.map(|()| Some(member)),
        }
    }

    fn objectFieldOffset(_t, member: Handle) -> i64 {
        Ok(field_offset(member))
    }

    fn staticFieldOffset(_t, member: Handle) -> i64 {
        Ok(field_offset(member))
    }

    fn staticFieldBase(t, member: Handle) -> Ref {
        Ok(member.get_ref(t, &MEMBER_CLASS))
    }

    fn setCallSiteTargetNormal(t, site: Handle, target: Ref) -> () {
        t.set_call_site_target(site, target);
        Ok(())
    }

    fn setCallSiteTargetVolatile(t, site: Handle, target: Ref) -> () {
        t.set_call_site_target(site, target);
        Ok(())
    }

    /// The VM keeps nothing in a site's context.
    fn clearCallSiteContext(_t) -> () {
        Ok(())
    }

    /// With system assertions on, the JDK lists the VM's constants to check them. An unnamed one ends the list.
    fn getNamedCon(_t) -> i32 {
        Ok(0)
    }

    /// Used only by the JDK's assertions: an index that is negative for a direct call, and the target.
    fn getMemberVMInfo(t, member: Handle) -> Handle {
        let is_field = member.get::<i32>(&MEMBER_FLAGS) & IS_FIELD != 0;
        let index = Some(field_offset(member)).filter(|&index| is_field || index != 0).unwrap_or(-1);
        let target = if is_field { member.get_ref(t, &MEMBER_CLASS) } else { Some(member) };
        reflect::array_from(t, known::OBJECT.loaded(), [t.boxed(b'J', index.into())?, target], Ok)
    }
}
