//! JNI's arrays and direct buffers.

use std::ops::Range;

use cupping_vm::{
    Class, Handle, JResult, Object, Primitive, Thread, known, known_classes, known_fields, known_methods, vm,
};

use super::{JniType, malloc_copy};
use crate::abi::{Ref, buffer, object_of};

/// The modes of `Release<Type>ArrayElements`.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

known_classes! {
    BUFFER = "java/nio/Buffer";
    DIRECT_BUFFER = "sun/nio/ch/DirectBuffer";
    DIRECT_BYTE_BUFFER = "java/nio/DirectByteBuffer";
}

known_fields! {
    BUFFER_ADDRESS = BUFFER, "address";
    BUFFER_CAPACITY = BUFFER, "capacity";
}

known_methods! {
    NEW_DIRECT_BYTE_BUFFER = DIRECT_BYTE_BUFFER, "<init>", "(JI)V";
}

pub trait Element: JniType + Primitive {}

impl<T: JniType + Primitive> Element for T {}

/// Where the constructor takes an `int`, the capacity is cut to one, as on HotSpot. Elsewhere it refuses a larger one.
pub fn new_direct_buffer(t: &Thread, address: usize, capacity: i64) -> JResult<Handle> {
    let takes_int = NEW_DIRECT_BYTE_BUFFER.get(t)?.argument_types().last() == Some(b'I');
    let capacity = if takes_int { (capacity as i32).into() } else { capacity.into() };
    NEW_DIRECT_BYTE_BUFFER.construct(t, &[(address as i64).into(), capacity])
}

pub fn direct_buffer_address(buffer: Object) -> Option<u64> {
    DIRECT_BUFFER.is_instance(buffer).then(|| buffer.get(&BUFFER_ADDRESS))
}

fn index_in(t: &Thread, array: Handle, index: i32) -> JResult<usize> {
    usize::try_from(index).ok().filter(|&index| index < array.length()).ok_or_else(|| {
        let message = format!("Index {index} out of bounds for length {}", array.length());
        t.throw(&known::ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, message)
    })
}

fn region(t: &Thread, array: Handle, start: i32, length: i32) -> JResult<Range<usize>> {
    let end = i64::from(start) + i64::from(length);
    let message = match () {
        _ if length < 0 => format!("Length {length} is negative"),
        _ if start < 0 || end > array.length() as i64 => {
            format!("Array region {start}..{end} out of bounds for length {}", array.length())
        }
        _ => return Ok(start as usize..end as usize),
    };
    Err(t.throw(&known::ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, message))
}

c_functions! {
    fn GetArrayLength(_t, array: Handle) -> i32 {
        Ok(array.length() as i32)
    }

    fn NewObjectArray(t, length: i32, component: &'static Class, initial: Ref) -> Handle {
        let array = t.new_array_of(component, t.array_length(length)?)?;
        if initial.is_some() {
            (0..array.length()).for_each(|index| array.set_element(index, initial));
        }
        Ok(array)
    }

    fn GetObjectArrayElement(t, array: Handle, index: i32) -> Ref {
        Ok(array.element(t, index_in(t, array, index)?))
    }

    fn SetObjectArrayElement(t, array: Handle, index: i32, value: Ref) -> () {
        let index = index_in(t, array, index)?;
        let component = array.class().component().expect("the object is an array");
        if let Some(class) = value.map(Handle::class).filter(|class| !class.is_subtype_of(component)) {
            let message = format!("type mismatch: can not store {class} to {}[{index}]", component.base());
            return Err(t.throw(&known::ARRAY_STORE_EXCEPTION, message));
        }
        array.set_element(index, value);
        Ok(())
    }

    fn NewArray<T: Element>(t, length: i32) -> Handle {
        t.new_array(vm().primitive_array(T::DESCRIPTOR), t.array_length(length)?)
    }

    fn GetArrayElements<T: Element>(_t, array: Handle, is_copy: *mut u8) -> *mut T {
        Ok(malloc_copy(array.object().elements::<T>(), is_copy))
    }

    fn ReleaseArrayElements<T: Element>(_t, array: Handle, copy: *mut T, mode: i32) -> () {
        // SAFETY: the copy came from `GetArrayElements` for this array.
        unsafe {
            if mode != ABORT {
                array.object().elements().copy_from_slice(buffer(copy, array.length()));
            }
            if mode != COMMIT {
                libc::free(copy.cast());
            }
        }
        Ok(())
    }

    fn GetArrayRegion<T: Element>(t, array: Handle, start: i32, length: i32, out: *mut T) -> () {
        let region = region(t, array, start, length)?;
        // SAFETY: the caller has room for the region.
        unsafe { buffer(out, region.len()) }.copy_from_slice(&array.object().elements()[region]);
        Ok(())
    }

    fn SetArrayRegion<T: Element>(t, array: Handle, start: i32, length: i32, source: *mut T) -> () {
        let region = region(t, array, start, length)?;
        // SAFETY: the caller passes this many elements.
        array.object().elements()[region.clone()].copy_from_slice(unsafe { buffer(source, region.len()) });
        Ok(())
    }

    fn GetPrimitiveArrayCritical(t, array: Handle, is_copy: *mut u8) -> *mut u8 {
        // SAFETY: it is null or the caller's `jboolean`.
        unsafe { is_copy.as_mut() }.into_iter().for_each(|is_copy| *is_copy = 0);
        t.critical_regions.set(t.critical_regions.get() + 1);
        Ok(array.object().data())
    }

    fn ReleasePrimitiveArrayCritical(t) -> () {
        t.critical_regions.set(t.critical_regions.get().saturating_sub(1));
        Ok(())
    }

    fn NewDirectByteBuffer(t, address: usize, capacity: i64) -> Handle {
        new_direct_buffer(t, address, capacity)
    }

    fn GetDirectBufferAddress(_t, buffer: Ref) -> u64 {
        Ok(object_of(buffer).and_then(direct_buffer_address).unwrap_or(0))
    }

    fn GetDirectBufferCapacity(_t, buffer: Ref) -> i64 {
        Ok(object_of(buffer).filter(|&it| DIRECT_BUFFER.is_instance(it)).map_or(-1, |it| it.get::<i32>(&BUFFER_CAPACITY)).into())
    }
}
