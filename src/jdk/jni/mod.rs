//! The Java Native Interface: the table of functions, in the order of `jni.h`.

mod arrays;
mod calls;
mod classes;
mod invocation;
mod references;
mod strings;

use std::ffi::c_void;
use std::sync::LazyLock;

use cupping_vm::{Thread, Value};

pub use self::invocation::attach;
use self::{arrays::*, calls::*, classes::*, invocation::*, references::*, strings::*};
use crate::abi::{Outcome, Param, Ref, Returned};

const OK: i32 = 0;
const ERROR: i32 = -1;

pub fn is_supported_version(version: i32) -> bool {
    const VERSIONS: [i32; 11] =
        [0x10001, 0x10002, 0x10004, 0x10006, 0x10008, 0x9_0000, 0xa_0000, 0x13_0000, 0x14_0000, 0x15_0000, 0x18_0000];
    VERSIONS.contains(&version) && version <= cupping_vm::release().jni_version
}

/// A type that a family of functions is instantiated for.
pub trait JniType: Param + Outcome + Returned + Copy {
    const DESCRIPTOR: u8;

    fn from_value(value: Value) -> Self;
}

macro_rules! jni_types {
    ($($type:ty, $descriptor:literal, |$value:ident| $convert:expr;)*) => { $(impl JniType for $type {
        const DESCRIPTOR: u8 = $descriptor;

        fn from_value($value: Value) -> $type {
            $convert
        }
    })* };
}
jni_types! {
    Ref, b'L', |value| value.reference();
    u8, b'Z', |value| value.to_word() as u8;
    i8, b'B', |value| value.to_word() as i8;
    u16, b'C', |value| value.to_word() as u16;
    i16, b'S', |value| value.to_word() as i16;
    i32, b'I', |value| value.to_word() as i32;
    i64, b'J', |value| value.to_word() as i64;
    f32, b'F', |value| f32::from_bits(value.to_word() as u32);
    f64, b'D', |value| f64::from_bits(value.to_word());
    (), b'V', |_value| ();
}

extern "C" fn GetVersion(_: &Thread) -> i32 {
    cupping_vm::release().jni_version
}

pub fn functions() -> *const c_void {
    static TABLE: LazyLock<Vec<usize>> = LazyLock::new(table);
    TABLE.as_ptr().cast()
}

#[rustfmt::skip]
fn table() -> Vec<usize> {
    let mut table = vec![0; 4];
    macro_rules! add { ($($function:expr),*) => { table.extend([$($function as *const () as usize),*]) } }
    macro_rules! each { ([$($type:ty),*] $functions:tt) => { $(each!($type, $functions);)* };
        ($type:ty, [$($function:ident),*]) => { add!($($function::<$type>),*) } }
    macro_rules! primitives { ($($function:ident),*) => { each!([u8, i8, u16, i16, i32, i64, f32, f64] [$($function),*]) } }
    macro_rules! values { ($($function:ident),*) => { each!([Ref] [$($function),*]); primitives!($($function),*) } }
    macro_rules! results { ($($function:ident),*) => { values!($($function),*); each!([()] [$($function),*]) } }
    add!(GetVersion, DefineClass, FindClass, FromReflectedMethod, FromReflectedField, ToReflectedMethod);
    add!(GetSuperclass, IsAssignableFrom, ToReflectedField);
    add!(Throw, ThrowNew, ExceptionOccurred, ExceptionDescribe, ExceptionClear, FatalError);
    add!(PushLocalFrame, PopLocalFrame, NewGlobalRef, DeleteGlobalRef, DeleteLocalRef, IsSameObject, NewLocalRef);
    add!(EnsureLocalCapacity, AllocObject, NewObject, NewObjectV, NewObjectA, GetObjectClass, IsInstanceOf, GetMethodID);
    results!(CallMethod, CallMethodV, CallMethodA);
    results!(CallNonvirtualMethod, CallNonvirtualMethodV, CallNonvirtualMethodA);
    add!(GetFieldID);
    values!(GetField);
    values!(SetField);
    add!(GetStaticMethodID);
    results!(CallStaticMethod, CallStaticMethodV, CallStaticMethodA);
    add!(GetStaticFieldID);
    values!(GetStaticField);
    values!(SetStaticField);
    add!(NewString, GetStringLength, GetStringChars, ReleaseChars, NewStringUTF, GetStringUTFLength, GetStringUTFChars);
    add!(ReleaseChars, GetArrayLength, NewObjectArray, GetObjectArrayElement, SetObjectArrayElement);
    primitives!(NewArray);
    primitives!(GetArrayElements);
    primitives!(ReleaseArrayElements);
    primitives!(GetArrayRegion);
    primitives!(SetArrayRegion);
    add!(RegisterNatives, UnregisterNatives, MonitorEnter, MonitorExit, GetJavaVM, GetStringRegion, GetStringUTFRegion);
    add!(GetPrimitiveArrayCritical, ReleasePrimitiveArrayCritical, GetStringChars, ReleaseChars);
    add!(NewWeakGlobalRef, DeleteWeakGlobalRef, ExceptionCheck);
    add!(NewDirectByteBuffer, GetDirectBufferAddress, GetDirectBufferCapacity, GetObjectRefType, GetModule);
    add!(IsVirtualThread, GetStringUTFLengthAsLong);
    assert_eq!(table.len(), 236);
    table
}

/// A copy that C code gives back to `free`, ended by a zero item.
fn malloc_copy<T: Copy>(items: &[T], is_copy: *mut u8) -> *mut T {
    // SAFETY: the block has room for the items and the end mark. `is_copy` is null or the caller's `jboolean`.
    unsafe {
        let copy = libc::calloc(items.len() + 1, size_of::<T>()).cast::<T>();
        if !copy.is_null() {
            copy.copy_from_nonoverlapping(items.as_ptr(), items.len());
        }
        is_copy.as_mut().into_iter().for_each(|is_copy| *is_copy = 1);
        copy
    }
}

pub use arrays::{direct_buffer_address, new_direct_buffer};
