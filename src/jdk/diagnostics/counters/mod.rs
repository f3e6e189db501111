//! The performance counters, through which `jps` finds the process and `jstat` watches it.
//!
//! The VM keeps no counters for this: a native thread reads its state and rewrites the file. The thread waits a moment
//! before it begins, so a short program pays only for starting it.

mod file;
mod format;
mod readings;

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use self::format::{Counters, FILE_SIZE};
pub use self::format::{Kind, Meaning};
use crate::launch;

/// Less than a tool takes to start.
const FIRST_DELAY: Duration = Duration::from_millis(20);
const INTERVAL: Duration = Duration::from_millis(50);
const STACK_SIZE: usize = 128 << 10;

/// A counter of the class library's, which Java code writes through a direct buffer.
struct LibraryCounter {
    name: String,
    meaning: Meaning,
    length: usize,
    words: &'static [AtomicU64],
}

static LIBRARY: Mutex<Vec<LibraryCounter>> = Mutex::new(Vec::new());

static FILE: LazyLock<Option<File>> = LazyLock::new(|| is_shared().then(|| file::create(&whole_file()).ok())?);

fn is_shared() -> bool {
    let flags = &launch().options.flags;
    flags.use_perf_data && !flags.perf_disable_shared_mem
}

/// A process that watches itself cannot wait for the thread to make the file.
pub fn open(process: i32) -> std::io::Result<File> {
    if process as u32 == std::process::id() {
        LazyLock::force(&FILE);
    }
    file::open(process)
}

pub fn start() {
    if is_shared() {
        // As on HotSpot, a VM that cannot be watched runs all the same.
        let _ = std::thread::Builder::new().name("Counters".into()).stack_size(STACK_SIZE).spawn(publish);
    }
}

fn publish() -> std::io::Result<()> {
    std::thread::sleep(FIRST_DELAY);
    let Some(file) = &*FILE else { return Ok(()) };
    loop {
        std::thread::sleep(INTERVAL);
        // Readers map the file, and so see this. We do not, since a full disk would then be a signal.
        file.write_all_at(&sample(), 0)?;
    }
}

/// What the file would hold now.
pub fn whole_file() -> Vec<u8> {
    let mut bytes = sample();
    bytes.resize(FILE_SIZE, 0);
    bytes
}

fn sample() -> Vec<u8> {
    let mut counters = Counters::default();
    readings::add_all(&mut counters);
    for LibraryCounter { name, meaning, length, words } in LIBRARY.lock().iter() {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.load(Relaxed).to_ne_bytes()).take(*length).collect();
        counters.add(name, *meaning, &bytes);
    }
    counters.finish()
}

/// Gives the address of the counter's value, which lasts as long as the process.
pub fn add_library_counter(name: String, meaning: Meaning, value: &[u8]) -> usize {
    let word = |bytes: &[u8]| u64::from_ne_bytes(std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)));
    let words: &[AtomicU64] = Vec::from_iter(value.chunks(8).map(word).map(AtomicU64::new)).leak();
    LIBRARY.lock().push(LibraryCounter { name, meaning, length: value.len(), words });
    words.as_ptr() as usize
}
