//! JNI's strings. Native code always gets a copy.

use std::ffi::c_void;

use cupping_classfile::mutf8;
use cupping_vm::{Handle, JResult, Thread, known_classes};

use super::malloc_copy;
use crate::abi::{Ref, buffer};

known_classes! {
    STRING_INDEX_OUT_OF_BOUNDS = "java/lang/StringIndexOutOfBoundsException";
}

fn region(t: &Thread, string: Handle, start: i32, length: i32) -> JResult<Vec<u16>> {
    let units = string.object().units();
    if start < 0 || length < 0 || start as usize + length as usize > units.len() {
        return Err(t.throw_bare(&STRING_INDEX_OUT_OF_BOUNDS));
    }
    Ok(units.skip(start as usize).take(length as usize).collect())
}

pub unsafe extern "C" fn ReleaseChars(_: &Thread, _string: Ref, copy: *mut c_void) {
    // SAFETY: the copy came from `malloc_copy`.
    unsafe { libc::free(copy) }
}

fn utf_length(string: Handle) -> usize {
    string.object().units().map(mutf8::encoded_length).sum()
}

c_functions! {
    fn NewString(t, units: *mut u16, length: i32) -> Handle {
        // SAFETY: the caller passes this many units.
        t.new_string_utf16(unsafe { buffer(units, length.max(0) as usize) })
    }

    fn NewStringUTF(t, text: Option<&[u8]>) -> Ref {
        text.map(|text| t.new_string_mutf8(text)).transpose()
    }

    fn GetStringLength(_t, string: Handle) -> i32 {
        Ok(string.object().units().len() as i32)
    }

    fn GetStringUTFLength(_t, string: Handle) -> i32 {
        Ok(utf_length(string) as i32)
    }

    fn GetStringUTFLengthAsLong(_t, string: Handle) -> i64 {
        Ok(utf_length(string) as i64)
    }

    fn GetStringChars(_t, string: Handle, is_copy: *mut u8) -> *mut u16 {
        Ok(malloc_copy(&Vec::from_iter(string.object().units()), is_copy))
    }

    fn GetStringUTFChars(_t, string: Handle, is_copy: *mut u8) -> *mut u8 {
        Ok(malloc_copy(&string.object().to_mutf8(), is_copy))
    }

    fn GetStringRegion(t, string: Handle, start: i32, length: i32, out: *mut u16) -> () {
        let units = region(t, string, start, length)?;
        // SAFETY: the caller has room for the region.
        unsafe { buffer(out, units.len()) }.copy_from_slice(&units);
        Ok(())
    }

    fn GetStringUTFRegion(t, string: Handle, start: i32, length: i32, out: *mut u8) -> () {
        let mut bytes = mutf8::from_utf16(region(t, string, start, length)?);
        bytes.extend((!out.is_null()).then_some(0));
        // SAFETY: the caller has room for the region and its end mark.
        unsafe { buffer(out, bytes.len()) }.copy_from_slice(&bytes);
        Ok(())
    }
}
