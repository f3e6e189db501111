//! JNI's calls into Java. Each comes in three forms: variadic, with a `va_list`, and with an array of `jvalue`.

use cupping_vm::{Class, Handle, JResult, Method, Thread, Value};
use smallvec::SmallVec;

use super::JniType;
use crate::abi::{Ref, object_of};
use crate::reflect::allocate_instance;
use crate::variadic::VaList;

enum Arguments {
    List(*mut VaList),
    Array(*mut u64),
}

/// Calls `method`, keeping an exception that the native code left pending unless the call throws another.
fn call(t: &Thread, method: &'static Method, receiver: Ref, arguments: Arguments, dispatches: bool) -> JResult<Value> {
    let mut values: SmallVec<[Value; 8]> = receiver.map(Value::from).into_iter().collect();
    for (index, parameter) in method.signature().parameters().enumerate() {
        let descriptor = parameter.as_bytes()[0];
        // SAFETY: the C caller passes an argument for each parameter, and a variadic `float` as a `double`.
        let word = unsafe {
            match arguments {
                Arguments::Array(array) => array.add(index).read(),
                Arguments::List(list) if descriptor == b'F' => {
                    (f64::from_bits((*list).next(true)) as f32).to_bits().into()
                }
                Arguments::List(list) => (*list).next(descriptor == b'D'),
            }
        };
        values.push(match descriptor {
            // SAFETY: the word is a `jobject`.
            b'L' | b'[' => object_of(unsafe { std::mem::transmute::<u64, Ref>(word) }).map(|it| t.local(it)).into(),
            _ => Value::from_word(t, descriptor, word),
        });
    }
    let earlier = t.take_exception();
    let result = if dispatches { t.call_virtual(method, &values) } else { t.call(method, &values) }?;
    earlier.map(|earlier| t.throw_object(earlier.object()));
    Ok(result)
}

fn construct(t: &Thread, class: &'static Class, constructor: &'static Method, arguments: Arguments) -> JResult<Handle> {
    let object = allocate_instance(t, class)?;
    call(t, constructor, Some(object), arguments, false).map(|_| object)
}

variadic!(fn NewObject(3, "rcx") => NewObjectV);
variadic!(fn CallMethod<T: JniType>(3, "rcx") => CallMethodV::<T>);
variadic!(fn CallNonvirtualMethod<T: JniType>(4, "r8") => CallNonvirtualMethodV::<T>);
variadic!(fn CallStaticMethod<T: JniType>(3, "rcx") => CallStaticMethodV::<T>);

c_functions! {
    fn AllocObject(t, class: &'static Class) -> Handle {
        allocate_instance(t, class)
    }

    fn NewObjectV(t, class: &'static Class, constructor: &'static Method, list: *mut VaList) -> Handle {
        construct(t, class, constructor, Arguments::List(list))
    }

    fn NewObjectA(t, class: &'static Class, constructor: &'static Method, array: *mut u64) -> Handle {
        construct(t, class, constructor, Arguments::Array(array))
    }

    fn CallMethodV<T: JniType>(t, receiver: Handle, method: &'static Method, list: *mut VaList) -> T {
        call(t, method, Some(receiver), Arguments::List(list), true).map(T::from_value)
    }

    fn CallMethodA<T: JniType>(t, receiver: Handle, method: &'static Method, array: *mut u64) -> T {
        call(t, method, Some(receiver), Arguments::Array(array), true).map(T::from_value)
    }

    fn CallNonvirtualMethodV<T: JniType>(t, receiver: Handle, _class: Ref, method: &'static Method, list: *mut VaList) -> T {
        call(t, method, Some(receiver), Arguments::List(list), false).map(T::from_value)
    }

    fn CallNonvirtualMethodA<T: JniType>(t, receiver: Handle, _class: Ref, method: &'static Method, array: *mut u64) -> T {
        call(t, method, Some(receiver), Arguments::Array(array), false).map(T::from_value)
    }

    fn CallStaticMethodV<T: JniType>(t, _class: Ref, method: &'static Method, list: *mut VaList) -> T {
        call(t, method, None, Arguments::List(list), false).map(T::from_value)
    }

    fn CallStaticMethodA<T: JniType>(t, _class: Ref, method: &'static Method, array: *mut u64) -> T {
        call(t, method, None, Arguments::Array(array), false).map(T::from_value)
    }
}
