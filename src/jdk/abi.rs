//! The boundary with C and with generated code, and the macros that make entry points read as ordinary functions.
//!
//! A body takes the thread and converted parameters, and returns a `JResult`. A `Handle` or `&Class` parameter
//! throws `NullPointerException` for null; a [`Ref`] takes it. Local handles made in the body end with it.

use std::ffi::{CStr, c_char};

use cupping_vm::{Class, Field, Handle, JResult, Method, NativeFunction, Object, Slot, Thread, Value};

/// A reference that may be null: a `jobject`.
pub type Ref = Option<Handle>;

pub trait Param: Sized {
    type C: Copy;

    /// # Safety
    /// The C caller has kept to the function's contract.
    unsafe fn from_c(t: &Thread, value: Self::C) -> JResult<Self>;
}

/// A C value that a Java argument can become.
pub trait Argument {
    /// # Safety
    /// `word` is an argument of this type, in a frame that outlives the result.
    unsafe fn read(word: *mut u64) -> Self;
}

pub trait Outcome: Sized {
    /// Its default is what C gets when an exception is pending.
    type C;

    /// Also ends the local handles since `mark`.
    fn into_c(result: Option<Self>, t: &Thread, mark: usize) -> Self::C;
}

/// A result that a Java method can have.
pub trait Returned {
    fn into_value(self) -> Value;
}

macro_rules! plain {
    ($($type:ty),*) => { $(
        impl Param for $type {
            type C = $type;

            unsafe fn from_c(_: &Thread, value: $type) -> JResult<$type> {
                Ok(value)
            }
        }

        impl Outcome for $type {
            type C = $type;

            fn into_c(result: Option<$type>, t: &Thread, mark: usize) -> $type {
                t.handles.release(mark);
                result.unwrap_or_default()
            }
        }
    )* };
}
plain!((), u8, i8, u16, i16, i32, i64, u64, usize, f32, f64, Option<&'static Method>, Option<&'static Field>);

macro_rules! java_primitive {
    ($($type:ty => $wide:ty),*) => { $(
        impl Argument for $type {
            unsafe fn read(word: *mut u64) -> $type {
                // SAFETY: the caller's promise; the value is in the word's low bytes.
                unsafe { word.cast::<$type>().read() }
            }
        }

        impl Returned for $type {
            fn into_value(self) -> Value {
                <$wide>::from(self).into()
            }
        }
    )* };
}
java_primitive!(u8 => i32, i8 => i32, u16 => i32, i16 => i32, i32 => i32, i64 => i64, f32 => f32, f64 => f64);

impl<T> Param for *mut T {
    type C = *mut T;

    unsafe fn from_c(_: &Thread, value: *mut T) -> JResult<*mut T> {
        Ok(value)
    }
}

impl<T> Outcome for *mut T {
    type C = *mut T;

    fn into_c(result: Option<*mut T>, t: &Thread, mark: usize) -> *mut T {
        t.handles.release(mark);
        result.unwrap_or_default()
    }
}

impl Param for bool {
    type C = u8;

    unsafe fn from_c(_: &Thread, value: u8) -> JResult<bool> {
        Ok(value != 0)
    }
}

impl Outcome for bool {
    type C = u8;

    fn into_c(result: Option<bool>, t: &Thread, mark: usize) -> u8 {
        u8::into_c(result.map(u8::from), t, mark)
    }
}

impl Param for Ref {
    type C = Ref;

    /// Copies the reference, since a weak one could be cleared while it is in use.
    unsafe fn from_c(t: &Thread, value: Ref) -> JResult<Ref> {
        Ok(object_of(value).map(|object| t.local(object)))
    }
}

pub fn object_of(reference: Ref) -> Option<Object> {
    reference?.slot().get()
}

impl Argument for Ref {
    unsafe fn read(word: *mut u64) -> Ref {
        // SAFETY: the caller's promise; the collector keeps a native frame's arguments up to date.
        unsafe { &*word.cast::<Slot>() }.handle()
    }
}

impl Outcome for Ref {
    type C = Ref;

    fn into_c(result: Option<Ref>, t: &Thread, mark: usize) -> Ref {
        let object = object_of(result.flatten());
        t.handles.release(mark);
        object.map(|object| t.handles.push_reusing(object, t.handle_floor.get()))
    }
}

impl Outcome for Handle {
    type C = Ref;

    fn into_c(result: Option<Handle>, t: &Thread, mark: usize) -> Ref {
        Ref::into_c(Some(result), t, mark)
    }
}

impl Param for Handle {
    type C = Ref;

    unsafe fn from_c(t: &Thread, value: Ref) -> JResult<Handle> {
        object_of(value).map(|object| t.local(object)).ok_or_else(|| t.throw_null_pointer())
    }
}

impl Param for &'static Class {
    type C = Ref;

    unsafe fn from_c(t: &Thread, value: Ref) -> JResult<Self> {
        object_of(value).map(Class::of_mirror).ok_or_else(|| t.throw_null_pointer())
    }
}

macro_rules! member_id {
    ($($type:ty),*) => { $(impl Param for &'static $type {
        type C = Option<Self>;

        unsafe fn from_c(t: &Thread, value: Option<Self>) -> JResult<Self> {
            value.ok_or_else(|| t.throw_null_pointer())
        }
    })* };
}
member_id!(Method, Field);

/// A C string that lasts for the call.
impl Param for Option<&[u8]> {
    type C = *const c_char;

    unsafe fn from_c(_: &Thread, value: *const c_char) -> JResult<Self> {
        // SAFETY: the caller's promise.
        Ok((!value.is_null()).then(|| unsafe { CStr::from_ptr(value) }.to_bytes()))
    }
}

impl Param for &[u8] {
    type C = *const c_char;

    unsafe fn from_c(t: &Thread, value: *const c_char) -> JResult<Self> {
        // SAFETY: the caller's promise.
        unsafe { Option::<&[u8]>::from_c(t, value) }?.ok_or_else(|| t.throw_null_pointer())
    }
}

macro_rules! returned {
    ($($type:ty),*) => { $(impl Returned for $type {
        fn into_value(self) -> Value {
            self.into()
        }
    })* };
}
returned!(bool, Handle, Ref, Value);

impl Returned for () {
    fn into_value(self) -> Value {
        Value::Void
    }
}

/// Runs VM code for a caller that is native code.
#[inline]
pub fn in_vm<R>(t: &Thread, work: impl FnOnce() -> R) -> R {
    // Inside a critical region the thread has stayed running.
    if t.critical_regions.get() == 0 {
        t.become_running();
    }
    let result = work();
    if t.critical_regions.get() == 0 {
        t.become_safe();
    }
    result
}

#[inline]
pub fn enter<R: Outcome>(t: &Thread, body: impl FnOnce() -> JResult<R>) -> R::C {
    in_vm(t, || {
        let mark = t.handles.mark();
        R::into_c(body().ok(), t, mark)
    })
}

/// Native methods by name.
pub type Table = &'static [(&'static str, NativeFunction)];

/// Runs the body of a native method that does not leave the VM.
#[inline]
pub fn run_native<R: Returned>(t: &Thread, body: impl FnOnce() -> JResult<R>) -> u64 {
    t.poll();
    t.scope(|| body().map_or(0, |result| result.into_value().to_word()))
}

/// C functions whose first parameter is a `JNIEnv*`.
macro_rules! c_functions {
    ($($(#[$attribute:meta])* fn $name:ident $(<$generic:ident: $bound:ident>)?
        ($t:ident $(, $parameter:ident: $type:ty)*) -> $result:ty $body:block)*) => { $(
        $(#[$attribute])*
        pub unsafe extern "C" fn $name $(<$generic: $bound>)? (
            $t: &'static cupping_vm::Thread $(, $parameter: <$type as $crate::abi::Param>::C)*
        ) -> <$result as $crate::abi::Outcome>::C {
            $crate::abi::enter::<$result>($t, || {
                // SAFETY: the C caller keeps to the function's contract.
                $(let $parameter = unsafe { <$type as $crate::abi::Param>::from_c($t, $parameter) }?;)*
                $body
            })
        }
    )* };
}

/// The same, exported for the JDK's libraries.
macro_rules! jvm_functions {
    ($($(#[$attribute:meta])* fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {
        c_functions! { $($(#[$attribute])* #[unsafe(no_mangle)] fn $name $parameters -> $result $body)* }
    };
}

/// A table of native methods that run without leaving the VM. A receiver is the first parameter.
macro_rules! natives {
    ($table:ident; $($(#[$attribute:meta])* fn $name:ident($t:ident $(, $parameter:ident: $type:ty)*) -> $result:ty $body:block)*) => {
        pub static $table: $crate::abi::Table = &[$((stringify!($name), {
            $(#[$attribute])*
            unsafe extern "C" fn $name($t: &cupping_vm::Thread, _words: *mut u64, _: &'static cupping_vm::Method) -> u64 {
                $crate::abi::run_native::<$result>($t, || {
                    let mut _index = 0..;
                    // SAFETY: the parameters match the Java declaration, so each has its word.
                    $(let $parameter = unsafe {
                        let word = _words.add(_index.next().unwrap_or_default());
                        <$type as $crate::abi::Param>::from_c($t, $crate::abi::Argument::read(word))
                    }?;)*
                    $body
                })
            }
            $name
        }),)*];
    };
}

/// A C caller's buffer.
///
/// # Safety
/// `start` points to `length` items that last for the call, or `length` is 0.
pub unsafe fn buffer<'a, T>(start: *mut T, length: usize) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    if length == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(start, length) } }
}
