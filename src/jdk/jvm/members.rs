//! Reflection on a class's members.

use cupping_classfile::attribute::{MethodParameters, Record};
use cupping_classfile::{Wire, flags};
use cupping_vm::{Class, Handle, JResult, KnownClass, Method, Thread, known_classes, known_fields, known_methods};

use crate::abi::Ref;
use crate::reflect::{
    self, array_from, attribute_bytes, generic_signature, illegal_argument, new_executable, type_mirror,
};

const TYPE_ANNOTATIONS: &str = "RuntimeVisibleTypeAnnotations";

known_classes! {
    PARAMETER = "java/lang/reflect/Parameter";
    COMPONENT = "java/lang/reflect/RecordComponent";
}

known_fields! {
    COMPONENT_CLASS = COMPONENT, "clazz";
    COMPONENT_NAME = COMPONENT, "name";
    COMPONENT_TYPE = COMPONENT, "type";
    COMPONENT_ACCESSOR = COMPONENT, "accessor";
    COMPONENT_SIGNATURE = COMPONENT, "signature";
    COMPONENT_ANNOTATIONS = COMPONENT, "annotations";
    COMPONENT_TYPE_ANNOTATIONS = COMPONENT, "typeAnnotations";
}

known_methods! {
    NEW_PARAMETER = PARAMETER, "<init>", "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V";
}

fn executables(
    t: &Thread,
    class: &'static Class,
    public_only: bool,
    kind: &KnownClass,
    select: fn(&Method) -> bool,
) -> JResult<Handle> {
    class.link(t)?;
    let methods =
        class.methods.iter().filter(|method| select(method) && (!public_only || method.has_flag(flags::PUBLIC)));
    array_from(t, kind.load(t)?, methods, |method| new_executable(t, method))
}

jvm_functions! {
    fn JVM_GetClassDeclaredFields(t, class: &'static Class, public_only: bool) -> Handle {
        class.link(t)?;
        let fields = class.fields().iter().filter(|field| !public_only || field.has_flag(flags::PUBLIC));
        array_from(t, reflect::FIELD.load(t)?, fields, |field| reflect::new_field(t, field))
    }

    fn JVM_GetClassDeclaredMethods(t, class: &'static Class, public_only: bool) -> Handle {
        executables(t, class, public_only, &reflect::METHOD, |method| !method.name.starts_with(b"<"))
    }

    fn JVM_GetClassDeclaredConstructors(t, class: &'static Class, public_only: bool) -> Handle {
        executables(t, class, public_only, &reflect::CONSTRUCTOR, Method::is_constructor)
    }

    fn JVM_GetRecordComponents(t, class: &'static Class) -> Ref {
        let Some(components) = class.decoded_attribute::<Record>("Record") else { return Ok(None) };
        let array = array_from(t, COMPONENT.initialized(t)?, components, |component| {
            let [name, descriptor] = [component.name_index, component.descriptor_index].map(|it| class.pool().utf8(it).unwrap_or_default());
            let accessor = class.find_method(name, &[b"()", descriptor].concat());
            let object = t.new_object(COMPONENT.loaded())?;
            object.set_ref(&COMPONENT_CLASS, class.mirror());
            object.set_ref(&COMPONENT_NAME, t.intern_mutf8(name)?);
            object.set_ref(&COMPONENT_TYPE, type_mirror(t, class, descriptor)?);
            object.set_ref(&COMPONENT_ACCESSOR, accessor.map(|accessor| new_executable(t, accessor)).transpose()?);
            let signature = generic_signature(t, class, component.attributes)?;
            object.set_ref(&COMPONENT_SIGNATURE, signature.map(|signature| t.intern(signature)).transpose()?);
            object.set_ref(&COMPONENT_ANNOTATIONS, attribute_bytes(t, class, component.attributes, "RuntimeVisibleAnnotations")?);
            object.set_ref(&COMPONENT_TYPE_ANNOTATIONS, attribute_bytes(t, class, component.attributes, TYPE_ANNOTATIONS)?);
            Ok(object)
        });
        array.map(Some)
    }

    fn JVM_GetFieldTypeAnnotations(t, field: Handle) -> Ref {
        let field = reflect::field_of(field.object());
        attribute_bytes(t, field.class(), field.attributes, TYPE_ANNOTATIONS)
    }

    fn JVM_GetMethodTypeAnnotations(t, executable: Handle) -> Ref {
        let method = reflect::method_of(executable.object());
        attribute_bytes(t, method.class(), method.attributes, TYPE_ANNOTATIONS)
    }

    fn JVM_GetMethodParameters(t, executable: Handle) -> Ref {
        let method = reflect::method_of(executable.object());
        let Some(Ok(parameters)) = method.attribute("MethodParameters").map(MethodParameters::decode) else { return Ok(None) };
        let array = array_from(t, PARAMETER.load(t)?, (0..).zip(parameters.0), |(index, parameter): (i32, _)| {
            let name = match method.class().pool().utf8(parameter.name_index) {
                _ if parameter.name_index == 0 => None,
                Ok(name) => Some(t.new_string_mutf8(name)?),
                Err(_) => return Err(illegal_argument(t, "Wrong type at constant pool index")),
            };
            NEW_PARAMETER.construct(t, &[name.into(), i32::from(parameter.access_flags).into(), executable.into(), index.into()])
        });
        array.map(Some)
    }

    fn JVM_InvokeMethod(t, executable: Handle, receiver: Ref, arguments: Ref) -> Ref {
        let method = reflect::method_of(executable.object());
        method.class().initialize(t)?;
        match receiver {
            _ if method.is_static() => reflect::invoke(t, executable, None, arguments),
            None => Err(t.throw_null_pointer()),
            Some(object) if object.class().is_subtype_of(method.class()) => reflect::invoke(t, executable, receiver, arguments),
            Some(_) => Err(illegal_argument(t, "object is not an instance of declaring class")),
        }
    }

    fn JVM_NewInstanceFromConstructor(t, constructor: Handle, arguments: Ref) -> Handle {
        let object = reflect::allocate_instance(t, reflect::method_of(constructor.object()).class())?;
        reflect::invoke(t, constructor, Some(object), arguments).map(|_| object)
    }
}
