//! What the VM asks of the operating system: clocks, processors and standard output.

use std::io::Write;
use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::launch;

pub fn nanos_since_epoch() -> i128 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or_else(|it| -(it.duration().as_nanos() as i128), |it| it.as_nanos() as i128)
}

#[unsafe(no_mangle)]
pub extern "C" fn JVM_CurrentTimeMillis() -> i64 {
    (nanos_since_epoch() / 1_000_000) as i64
}

/// The monotonic clock's own reading, which native code compares with its own.
#[unsafe(no_mangle)]
pub extern "C" fn JVM_NanoTime() -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// In milliseconds since the epoch.
pub fn start_time() -> i64 {
    static STARTED: std::sync::OnceLock<i64> = std::sync::OnceLock::new();
    *STARTED.get_or_init(|| JVM_CurrentTimeMillis() - uptime_millis())
}

pub fn uptime_millis() -> i64 {
    launch().started.elapsed().as_millis() as i64
}

#[unsafe(no_mangle)]
pub extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    match launch().options.flags.active_processor_count {
        count if count > 0 => count as i32,
        _ => {
            static LIMIT: LazyLock<Option<u64>> = LazyLock::new(|| launch().options.processor_limit());
            u64::from(allowed_processors()).min(LIMIT.unwrap_or(u64::MAX)) as i32
        }
    }
}

/// Those that the process may be scheduled on.
fn allowed_processors() -> u32 {
    let mut mask = [0u64; 128];
    // SAFETY: the call fills no more than the mask's size.
    unsafe { libc::sched_getaffinity(0, size_of_val(&mask), mask.as_mut_ptr().cast()) };
    mask.iter().map(|word| word.count_ones()).sum::<u32>().max(1)
}

/// Writes to standard output. A closed stream is no reason to stop the VM.
pub fn print(text: &str) {
    let mut stdout = std::io::stdout().lock();
    let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
}
