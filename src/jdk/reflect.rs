//! The objects of `java.lang.reflect`, and calls through them.

use std::sync::OnceLock;

use cupping_classfile::attribute::Exceptions;
use cupping_classfile::descriptor::FieldType;
use cupping_classfile::{Attributes, Wire};
use cupping_vm::{
    Class, ClassKind, Field, Handle, JResult, Method, Object, Thread, Thrown, Value, known, known_classes,
    known_fields, known_methods, vm,
};

use crate::abi::Ref;

known_classes! {
    FIELD = "java/lang/reflect/Field";
    METHOD = "java/lang/reflect/Method";
    CONSTRUCTOR = "java/lang/reflect/Constructor";
    INVOCATION_TARGET_EXCEPTION = "java/lang/reflect/InvocationTargetException";
}

known_fields! {
    CLASS_NAME = known::CLASS, "name";
    FIELD_CLASS = FIELD, "clazz";
    FIELD_SLOT = FIELD, "slot";
    METHOD_CLASS = METHOD, "clazz";
    METHOD_SLOT = METHOD, "slot";
    METHOD_PARAMETER_TYPES = METHOD, "parameterTypes";
    CONSTRUCTOR_CLASS = CONSTRUCTOR, "clazz";
    CONSTRUCTOR_SLOT = CONSTRUCTOR, "slot";
    CONSTRUCTOR_PARAMETER_TYPES = CONSTRUCTOR, "parameterTypes";
}

known_methods! {
    NEW_FIELD = FIELD, "<init>", "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/Class;IZILjava/lang/String;[B)V";
    NEW_METHOD = METHOD, "<init>",
        "(Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/Class;Ljava/lang/Class;[Ljava/lang/Class;IILjava/lang/String;[B[B[B)V";
    NEW_CONSTRUCTOR = CONSTRUCTOR, "<init>", "(Ljava/lang/Class;[Ljava/lang/Class;[Ljava/lang/Class;IILjava/lang/String;[B[B)V";
    NEW_INVOCATION_TARGET_EXCEPTION = INVOCATION_TARGET_EXCEPTION, "<init>", "(Ljava/lang/Throwable;)V";
}

fn class_in(object: Object, field: &'static cupping_vm::KnownField) -> &'static Class {
    Class::of_mirror(object.get_ref(field).expect("a reflected member has a class"))
}

/// The method behind a `Method` or `Constructor`.
pub fn method_of(executable: Object) -> &'static Method {
    let (class, slot) = if METHOD.is_instance(executable) {
        (&METHOD_CLASS, &METHOD_SLOT)
    } else {
        (&CONSTRUCTOR_CLASS, &CONSTRUCTOR_SLOT)
    };
    &class_in(executable, class).methods[executable.get::<i32>(slot) as usize]
}

pub fn field_of(field: Object) -> &'static Field {
    &class_in(field, &FIELD_CLASS).fields()[field.get::<i32>(&FIELD_SLOT) as usize]
}

/// An array of `component`, with an element made from each item.
pub fn array_from<T, R: Into<Ref>>(
    t: &Thread,
    component: &'static Class,
    items: impl IntoIterator<Item = T>,
    mut make: impl FnMut(T) -> JResult<R>,
) -> JResult<Handle> {
    let items: Vec<T> = items.into_iter().collect();
    let array = t.new_array_of(component, items.len())?;
    for (index, item) in items.into_iter().enumerate() {
        t.scope(|| make(item).map(|element| array.set_element(index, element)))?;
    }
    Ok(array)
}

pub fn class_array(t: &Thread, classes: impl IntoIterator<Item = &'static Class>) -> JResult<Handle> {
    array_from(t, known::CLASS.loaded(), classes, |class| Ok(class.mirror()))
}

pub fn string_array(t: &Thread, texts: impl IntoIterator<Item = impl AsRef<str>>) -> JResult<Handle> {
    array_from(t, known::STRING.loaded(), texts, |text| t.new_string(text.as_ref()))
}

/// The body of an attribute as a `byte[]`.
pub fn attribute_bytes(t: &Thread, class: &Class, attributes: Attributes<'static>, name: &str) -> JResult<Ref> {
    class.find_attribute(attributes, name).map(|body| t.new_primitive_array(b'B', body)).transpose()
}

pub fn generic_signature(t: &Thread, class: &Class, attributes: Attributes<'static>) -> JResult<Ref> {
    let index = class.find_attribute(attributes, "Signature").and_then(|body| u16::decode(body).ok());
    index.and_then(|index| class.pool().utf8(index).ok()).map(|text| t.new_string_mutf8(text)).transpose()
}

pub fn type_mirror(t: &Thread, class: &Class, descriptor: &[u8]) -> JResult<Handle> {
    Ok(class.loader.load_type(t, FieldType::parse(descriptor).ok())?.mirror())
}

pub fn new_field(t: &Thread, field: &'static Field) -> JResult<Handle> {
    let class = field.class();
    let arguments = [
        class.mirror().into(),
        t.intern_mutf8(field.name)?.into(),
        type_mirror(t, class, field.descriptor)?.into(),
        i32::from(field.access_flags).into(),
        field.is_trusted_final().into(),
        i32::from(field.index).into(),
        generic_signature(t, class, field.attributes)?.into(),
        attribute_bytes(t, class, field.attributes, "RuntimeVisibleAnnotations")?.into(),
    ];
    NEW_FIELD.construct(t, &arguments)
}

/// A `Class[]`. As on HotSpot, members share one empty array.
fn shared_if_empty<T>(t: &Thread, items: Vec<T>, make: impl FnMut(T) -> JResult<Handle>) -> JResult<Handle> {
    static EMPTY: OnceLock<Handle> = OnceLock::new();
    if let Some(&empty) = EMPTY.get().filter(|_| items.is_empty()) {
        return Ok(empty);
    }
    let array = array_from(t, known::CLASS.loaded(), items, make)?;
    Ok(if array.length() == 0 { *EMPTY.get_or_init(|| vm().global_handles.add(array.object())) } else { array })
}

/// A `Method` or a `Constructor`.
pub fn new_executable(t: &Thread, method: &'static Method) -> JResult<Handle> {
    let (class, signature) = (method.class(), method.signature());
    let mirror_of = |descriptor| class.loader.load_type(t, descriptor).map(Class::mirror);
    let bytes = |name| attribute_bytes(t, class, method.attributes, name).map(Value::from);
    let parameters = shared_if_empty(t, signature.parameters().map(Some).collect(), mirror_of)?.into();
    let result = mirror_of(signature.result())?.into();
    let thrown = method.attribute("Exceptions").and_then(|body| Exceptions::decode(body).ok()).unwrap_or_default();
    let shared = [
        shared_if_empty(t, thrown, |index| class.resolve_class(t, index).map(Class::mirror))?.into(),
        i32::from(method.access_flags).into(),
        i32::from(method.index).into(),
        generic_signature(t, class, method.attributes)?.into(),
        bytes("RuntimeVisibleAnnotations")?,
        bytes("RuntimeVisibleParameterAnnotations")?,
    ];
    if method.is_constructor() {
        return NEW_CONSTRUCTOR.construct(t, &[&[class.mirror().into(), parameters][..], &shared].concat());
    }
    let first = [class.mirror().into(), t.intern_mutf8(method.name)?.into(), parameters, result];
    NEW_METHOD.construct(t, &[&first[..], &shared, &[bytes("AnnotationDefault")?]].concat())
}

/// An instance on which no constructor has run.
pub fn allocate_instance(t: &Thread, class: &'static Class) -> JResult<Handle> {
    if class.is_primitive() {
        return Err(t.throw_bare(&known::INSTANTIATION_EXCEPTION));
    } else if class.is_abstract() || class.kind != ClassKind::Instance {
        return Err(t.throw(&known::INSTANTIATION_EXCEPTION, class));
    } else if class == known::CLASS.loaded() {
        return Err(t.throw_named("java/lang/IllegalAccessException", "java.lang.Class"));
    }
    class.initialize(t)?;
    t.new_object(class)
}

pub fn illegal_argument(t: &Thread, message: &str) -> Thrown {
    t.throw(&known::ILLEGAL_ARGUMENT_EXCEPTION, message)
}

/// A widening primitive conversion (JLS 5.1.2), between types given by their descriptor characters.
pub fn widen(t: &Thread, from: u8, value: Value, to: u8) -> JResult<Value> {
    let rank = |descriptor| b"BSIJFD".iter().position(|&it| it == descriptor);
    let from_rank = rank(if from == b'C' { b'S' } else { from });
    if from != to && from_rank.zip(rank(to)).is_none_or(|(from, to)| from >= to) {
        return Err(illegal_argument(t, "argument type mismatch"));
    }
    Ok(match (value, to) {
        (Value::Int(value), b'J') => Value::Long(value.into()),
        (Value::Int(value), b'F') => Value::Float(value as f32),
        (Value::Int(value), b'D') => Value::Double(value.into()),
        (Value::Long(value), b'F') => Value::Float(value as f32),
        (Value::Long(value), b'D') => Value::Double(value as f64),
        (Value::Float(value), b'D') => Value::Double(value.into()),
        _ => value,
    })
}

/// An object as a value of the type `class`, unboxed and widened if that is primitive.
pub fn convert(t: &Thread, object: Ref, class: &Class) -> JResult<Value> {
    match (object, class.kind) {
        (None, ClassKind::Primitive(_)) => Err(t.throw_bare(&known::ILLEGAL_ARGUMENT_EXCEPTION)),
        (Some(object), ClassKind::Primitive(to)) => {
            let (from, value) = t.unboxed(object.object()).unwrap_or((b'L', Value::Void));
            widen(t, from, value, to)
        }
        (Some(object), _) if !object.class().is_subtype_of(class) => Err(illegal_argument(t, "argument type mismatch")),
        _ => Ok(object.into()),
    }
}

/// Calls a `Method` or a `Constructor`, whose receiver has been checked.
pub fn invoke(t: &Thread, executable: Handle, receiver: Ref, arguments: Ref) -> JResult<Ref> {
    let method = method_of(executable.object());
    let types = if method.is_constructor() { &CONSTRUCTOR_PARAMETER_TYPES } else { &METHOD_PARAMETER_TYPES };
    let types = executable.get_ref(t, types).expect("an executable has parameter types");
    if types.length() != arguments.map_or(0, Handle::length) {
        return Err(illegal_argument(t, "wrong number of arguments"));
    }
    let mut values: Vec<Value> = receiver.map(Value::from).into_iter().collect();
    for index in 0..types.length() {
        let class = Class::of_mirror(types.object().element(index).expect("a parameter has a type"));
        values.push(convert(t, arguments.and_then(|arguments| arguments.element(t, index)), class)?);
    }
    match t.call_virtual(method, &values) {
        Ok(result) => t.boxed(method.result_type(), result),
        Err(_) => Err(t.throw_result(NEW_INVOCATION_TARGET_EXCEPTION.construct(t, &[t.take_exception().into()]))),
    }
}

/// `Class.getName`, which the mirror caches.
pub fn name_of(t: &Thread, class: &'static Class) -> JResult<Handle> {
    class.mirror().get_ref(t, &CLASS_NAME).map_or_else(
        || t.intern_mutf8(&class.external_name()).inspect(|&name| class.mirror().set_ref(&CLASS_NAME, name)),
        Ok,
    )
}
