//! The files through which tools find this process, which go when it ends.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

/// The tools look here, whatever `java.io.tmpdir` says.
pub const TEMPORARY_FOLDER: &str = "/tmp";

/// `None` once the process has begun to end.
static FILES: Mutex<Option<Vec<PathBuf>>> = Mutex::new(Some(Vec::new()));

/// The process that the files belong to.
static CREATOR: AtomicU32 = AtomicU32::new(0);

/// Must come before the first file.
pub fn claim() {
    CREATOR.store(std::process::id(), Relaxed);
    // SAFETY: the function may run at any time. This covers native code that calls `exit`.
    unsafe { libc::atexit(remove_all) };
}

/// Lets `make` create a file, unless it is too late for that to be removed.
pub fn create<R>(path: &Path, make: impl FnOnce() -> io::Result<R>) -> io::Result<R> {
    let mut files = FILES.lock();
    let files = files.as_mut().ok_or(io::ErrorKind::Interrupted)?;
    let made = make()?;
    files.push(path.to_owned());
    Ok(made)
}

pub extern "C" fn remove_all() {
    // Native code may have forked.
    if CREATOR.load(Relaxed) != std::process::id() {
        return;
    }
    // A thread that has faulted may hold the lock.
    for path in FILES.try_lock_for(Duration::from_secs(1)).and_then(|mut files| files.take()).into_iter().flatten() {
        // Someone may have cleaned the folder.
        let _ = std::fs::remove_file(path);
    }
}

/// The effective user and group.
pub fn owner() -> (u32, u32) {
    // SAFETY: neither call has preconditions.
    unsafe { (libc::geteuid(), libc::getegid()) }
}
