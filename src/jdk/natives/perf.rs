//! `jdk.internal.perf.Perf`: the class library's own counters, and how tools read those of other JVMs.

use cupping_vm::{Handle, JResult, Thread};
use memmap2::Mmap;
use parking_lot::Mutex;

use crate::abi::Ref;
use crate::diagnostics::counters::{self, Kind, Meaning};
use crate::jni::{direct_buffer_address, new_direct_buffer};
use crate::reflect::illegal_argument;

/// What the buffers from `attach` show, until `detach`.
static ATTACHED: Mutex<Vec<Box<dyn AsRef<[u8]> + Send>>> = Mutex::new(Vec::new());

fn counter(t: &Thread, name: Handle, meaning: Meaning, value: &[u8]) -> JResult<Handle> {
    new_direct_buffer(t, counters::add_library_counter(name.object().to_text(), meaning, value), value.len() as i64)
}

/// Process 0 is this one, as it is now.
fn attach_to(t: &Thread, process: i32) -> JResult<Handle> {
    let memory = t.blocking(|| -> std::io::Result<Box<dyn AsRef<[u8]> + Send>> {
        Ok(match process {
            0 => Box::new(counters::whole_file()),
            // SAFETY: the file changes, but only Java code reads the mapping.
            _ => Box::new(unsafe { Mmap::map(&counters::open(process)?) }?),
        })
    });
    let memory = memory.map_err(|_| illegal_argument(t, "Process not found"))?;
    let bytes = (*memory).as_ref();
    new_direct_buffer(t, bytes.as_ptr() as usize, bytes.len() as i64).inspect(|_| ATTACHED.lock().push(memory))
}

natives! { NATIVES;
    fn createLong(t, _perf: Ref, name: Handle, variability: u8, units: u8, value: i64) -> Handle {
        counter(t, name, Meaning { kind: Kind::Long, units, variability }, &value.to_ne_bytes())
    }

    fn createByteArray(t, _perf: Ref, name: Handle, variability: u8, units: u8, value: Handle, capacity: i32) -> Handle {
        let mut bytes = value.object().elements().to_vec();
        bytes.resize(t.array_length(capacity)?, 0);
        counter(t, name, Meaning { kind: Kind::Bytes, units, variability }, &bytes)
    }

    fn attach(t, _perf: Ref, _user: Ref, process: i32) -> Handle {
        attach_to(t, process)
    }

    /// Later releases have this in place of `attach`.
    fn attach0(t, _perf: Ref, process: i32) -> Handle {
        attach_to(t, process)
    }

    fn detach(_t, _perf: Ref, buffer: Handle) -> () {
        let address = direct_buffer_address(buffer.object());
        ATTACHED.lock().retain(|memory| Some((**memory).as_ref().as_ptr() as u64) != address);
        Ok(())
    }

    fn highResCounter(_t) -> i64 {
        Ok(crate::launch().started.elapsed().as_nanos() as i64)
    }

    fn highResFrequency(_t) -> i64 {
        Ok(1_000_000_000)
    }
}
