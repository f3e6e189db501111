//! JNI's classes, members and fields. A member's id is its address.

use std::ffi::c_char;
use std::sync::atomic::Ordering;

use cupping_classfile::mutf8;
use cupping_vm::{
    Class, Definition, Field, Handle, JResult, Loader, Method, MethodName, Thread, known, known_classes, known_methods,
};

use super::{ERROR, JniType, OK};
use crate::abi::{Param, Ref, buffer, object_of};
use crate::reflect;

known_classes! {
    NATIVE_LIBRARIES = "jdk/internal/loader/NativeLibraries";
}

known_methods! {
    LOADING_CLASS = NATIVE_LIBRARIES, "getFromClass", "()Ljava/lang/Class;";
    SYSTEM_CLASS_LOADER = known::CLASS_LOADER, "getSystemClassLoader", "()Ljava/lang/ClassLoader;";
}

#[repr(C)]
pub struct NativeMethod {
    name: *const c_char,
    descriptor: *const c_char,
    function: usize,
}

/// The loader of the native method that is running, or of the class that is loading a library.
fn context_loader(t: &Thread) -> JResult<&'static Loader> {
    let Some(class) = t.frames().next().map(|frame| frame.method.class()) else {
        return Ok(Loader::of(object_of(SYSTEM_CLASS_LOADER.call(t, &[])?.reference())));
    };
    if Some(class) != NATIVE_LIBRARIES.if_loaded() {
        return Ok(class.loader);
    }
    Ok(object_of(LOADING_CLASS.call(t, &[])?.reference()).map_or(class, Class::of_mirror).loader)
}

fn method_id(
    t: &Thread,
    class: &'static Class,
    name: &[u8],
    descriptor: &[u8],
    is_static: bool,
) -> JResult<&'static Method> {
    class.initialize(t)?;
    let found = if name.starts_with(b"<") {
        class.declared_method(name, descriptor)
    } else {
        class.find_method(name, descriptor)
    };
    found.filter(|method| method.is_static() == is_static).ok_or_else(|| {
        let parts =
            [if is_static { b"static " } else { &b""[..] }, &class.descriptor(), b".", name, descriptor].concat();
        t.throw(&known::NO_SUCH_METHOD_ERROR, mutf8::lossy(&parts))
    })
}

fn field_id(
    t: &Thread,
    class: &'static Class,
    name: &[u8],
    descriptor: &[u8],
    is_static: bool,
) -> JResult<&'static Field> {
    class.initialize(t)?;
    class.find_field(name, descriptor).filter(|field| field.is_static() == is_static).ok_or_else(|| {
        let (name, descriptor) = (mutf8::lossy(name), mutf8::lossy(descriptor));
        let message = if is_static { name.into_owned() } else { format!("{class}.{name} {descriptor}") };
        t.throw(&known::NO_SUCH_FIELD_ERROR, message)
    })
}

c_functions! {
    fn DefineClass(t, name: Option<&[u8]>, loader: Ref, bytes: *mut u8, length: i32) -> Handle {
        // SAFETY: the caller passes this many bytes.
        let bytes = unsafe { buffer(bytes, length.max(0) as usize) };
        Ok(Definition { name, ..Definition::new(Loader::of(object_of(loader))) }.define(t, bytes)?.mirror())
    }

    fn FindClass(t, name: &[u8]) -> Handle {
        // JDK code looks up an exception's class while another is pending.
        let earlier = t.take_exception();
        let name = name.strip_prefix(b"L").and_then(|name| name.strip_suffix(b";")).unwrap_or(name);
        let class = context_loader(t)?.load(t, name)?;
        class.initialize(t)?;
        earlier.map(|earlier| t.throw_object(earlier.object()));
        Ok(class.mirror())
    }

    fn FromReflectedMethod(t, executable: Handle) -> Option<&'static Method> {
        let method = reflect::method_of(executable.object());
        method.class().initialize(t).map(|()| Some(method))
    }

    fn FromReflectedField(t, field: Handle) -> Option<&'static Field> {
        let field = reflect::field_of(field.object());
        field.class().initialize(t).map(|()| Some(field))
    }

    fn ToReflectedMethod(t, _class: Ref, method: &'static Method) -> Handle {
        reflect::new_executable(t, method)
    }

    fn ToReflectedField(t, _class: Ref, field: &'static Field) -> Handle {
        reflect::new_field(t, field)
    }

    fn GetSuperclass(_t, class: &'static Class) -> Ref {
        Ok(class.superclass().filter(|_| !class.is_interface()).map(Class::mirror))
    }

    fn IsAssignableFrom(_t, class: &'static Class, other: &'static Class) -> bool {
        Ok(class.is_subtype_of(other))
    }

    fn GetObjectClass(_t, object: Handle) -> Handle {
        Ok(object.class().mirror())
    }

    fn IsInstanceOf(_t, object: Ref, class: &'static Class) -> bool {
        Ok(object.is_none_or(|object| object.class().is_subtype_of(class)))
    }

    fn GetModule(_t, class: &'static Class) -> Ref {
        Ok(class.module().object())
    }

    fn GetMethodID(t, class: &'static Class, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        method_id(t, class, name, descriptor, false).map(Some)
    }

    fn GetStaticMethodID(t, class: &'static Class, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        method_id(t, class, name, descriptor, true).map(Some)
    }

    fn GetFieldID(t, class: &'static Class, name: &[u8], descriptor: &[u8]) -> Option<&'static Field> {
        field_id(t, class, name, descriptor, false).map(Some)
    }

    fn GetStaticFieldID(t, class: &'static Class, name: &[u8], descriptor: &[u8]) -> Option<&'static Field> {
        field_id(t, class, name, descriptor, true).map(Some)
    }

    fn GetField<T: JniType>(t, object: Handle, field: &'static Field) -> T {
        Ok(T::from_value(object.object().read_field(t, field)))
    }

    fn SetField<T: JniType>(_t, object: Handle, field: &'static Field, value: T) -> () {
        object.object().write(field.descriptor[0], field.offset, value.into_value());
        Ok(())
    }

    fn GetStaticField<T: JniType>(t, _class: Ref, field: &'static Field) -> T {
        Ok(T::from_value(field.class().mirror().object().read_field(t, field)))
    }

    fn SetStaticField<T: JniType>(_t, _class: Ref, field: &'static Field, value: T) -> () {
        field.class().mirror().object().write(field.descriptor[0], field.offset, value.into_value());
        Ok(())
    }

    fn RegisterNatives(t, class: &'static Class, methods: *mut NativeMethod, count: i32) -> i32 {
        // SAFETY: the caller passes this many entries.
        for entry in unsafe { buffer(methods, count.max(0) as usize) } {
            // SAFETY: both are C strings.
            let (name, descriptor) = unsafe { (Param::from_c(t, entry.name)?, Param::from_c(t, entry.descriptor)?) };
            let problem = match class.find_method(name, descriptor) {
                Some(method) if method.is_native() => {
                    method.jni_function.store(entry.function, Ordering::Release);
                    continue;
                }
                Some(_) => "is not declared as native",
                None => "name or signature does not match",
            };
            let name = MethodName { class: Some(class), name, descriptor };
            t.throw(&known::NO_SUCH_METHOD_ERROR, format_args!("Method '{name}' {problem}"));
            return Ok(ERROR);
        }
        Ok(OK)
    }

    fn UnregisterNatives(_t, class: &'static Class) -> i32 {
        class.methods.iter().for_each(|method| method.jni_function.store(0, Ordering::Release));
        Ok(OK)
    }
}
