//! `CRC32` and `Adler32` over an array. The JDK's own versions go through all of it in one JNI critical region, which
//! would keep a safepoint waiting.

use cupping_vm::{Handle, JResult, Thread, bulk_pieces};

/// The Java caller has checked the range.
fn update(
    t: &Thread,
    step: fn(u32, &[u8]) -> u32,
    checksum: i32,
    bytes: Handle,
    start: i32,
    length: i32,
) -> JResult<i32> {
    let mut checksum = checksum as u32;
    for piece in bulk_pieces(length as usize, 1) {
        t.poll();
        checksum = step(checksum, &bytes.object().elements()[start as usize..][piece]);
    }
    Ok(checksum as i32)
}

natives! { CRC32;
    fn updateBytes0(t, checksum: i32, bytes: Handle, start: i32, length: i32) -> i32 {
        update(t, zlib_rs::crc32::crc32, checksum, bytes, start, length)
    }
}

natives! { ADLER32;
    fn updateBytes(t, checksum: i32, bytes: Handle, start: i32, length: i32) -> i32 {
        update(t, zlib_rs::adler32::adler32, checksum, bytes, start, length)
    }
}
