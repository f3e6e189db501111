//! `jdk.internal.perf.Perf`: the class library's counters. They are private to the process.

use cupping_vm::{Handle, JResult, Thread};

use crate::abi::Ref;
use crate::jni::new_direct_buffer;

/// Counters last as long as the process.
fn counter(t: &Thread, bytes: &[u8], capacity: usize) -> JResult<Handle> {
    let mut memory = bytes.to_vec();
    memory.resize(capacity, 0);
    new_direct_buffer(t, memory.leak().as_mut_ptr() as usize, capacity as i32)
}

natives! { NATIVES;
    fn createLong(t, _perf: Ref, _name: Handle, _variability: i32, _units: i32, value: i64) -> Handle {
        counter(t, &value.to_ne_bytes(), size_of::<i64>())
    }

    fn createByteArray(t, _perf: Ref, _name: Handle, _variability: i32, _units: i32, value: Handle, capacity: i32) -> Handle {
        counter(t, value.object().elements(), t.array_length(capacity)?)
    }

    fn highResCounter(_t) -> i64 {
        Ok(crate::launch().started.elapsed().as_nanos() as i64)
    }

    fn highResFrequency(_t) -> i64 {
        Ok(1_000_000_000)
    }
}
