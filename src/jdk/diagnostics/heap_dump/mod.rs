//! Heap dumps: when they are taken, and the files that they go to.

mod hprof;
mod records;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use cupping_heap::FullCollection;
use cupping_vm::{Stopped, Thread};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::flags;
use crate::host::print;

pub struct Request<'a> {
    pub path: &'a Path,
    pub overwrite: bool,
    pub compression: Option<Compression>,
}

impl Request<'_> {
    /// Gives the file's size. Unless `with_dead`, a full collection comes first.
    pub fn write(&self, t: &Thread, with_dead: bool) -> io::Result<u64> {
        let file = create_private(self.path, self.overwrite)?;
        t.stop_the_world(|stopped| {
            if !with_dead {
                stopped.collect_fully("Heap Dump Initiated GC");
            }
            self.fill(file, stopped)
        })
    }

    /// The same, and says how it went.
    pub fn report(&self, t: &Thread, with_dead: bool) -> String {
        self.announcement() + &self.conclusion(|| self.write(t, with_dead))
    }

    fn fill(&self, file: File, stopped: &Stopped) -> io::Result<u64> {
        let mut out = BufWriter::new(&file);
        match self.compression {
            Some(level) => {
                let mut compressed = GzEncoder::new(&mut out, level);
                hprof::write(&mut compressed, stopped).and_then(|()| compressed.try_finish())?;
            }
            None => hprof::write(&mut out, stopped)?,
        }
        out.flush()?;
        Ok(file.metadata()?.len())
    }

    fn announcement(&self) -> String {
        format!("Dumping heap to {} ...\n", self.path.display())
    }

    fn conclusion(&self, write: impl FnOnce() -> io::Result<u64>) -> String {
        let started = Instant::now();
        match write() {
            Ok(size) => {
                format!("Heap dump file created [{size} bytes in {:.3} secs]\n", started.elapsed().as_secs_f64())
            }
            Err(error) => format!("Unable to create {}: {}\n", self.path.display(), describe(&error)),
        }
    }
}

/// The system's words, without the number that Rust adds.
pub fn describe(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_owned()
}

/// Always a new file, so that a link is never followed and no one else has it open.
pub fn create_private(path: &Path, overwrite: bool) -> io::Result<File> {
    if overwrite && fs::symlink_metadata(path).is_ok_and(|it| it.is_file() || it.is_symlink()) {
        fs::remove_file(path)?;
    }
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

pub fn compression_level(text: &str) -> Result<Compression, String> {
    let level = text.parse().ok().filter(|level| (1..=9).contains(level));
    level.map(Compression::new).ok_or_else(|| format!("Compression level out of range (1-9): {text}"))
}

/// Acts on `HeapDumpBeforeFullGC` or `HeapDumpAfterFullGC`.
pub fn around_full_collection(stopped: &Stopped, moment: FullCollection) {
    static TAKEN: AtomicU64 = AtomicU64::new(0);
    let (is_wanted, limit) = flags::read(|flags| match moment {
        FullCollection::Ended => (flags.heap_dump_after_full_gc, flags.full_gc_heap_dump_limit),
        _ => (flags.heap_dump_before_full_gc, flags.full_gc_heap_dump_limit),
    });
    if !is_wanted || (1..=TAKEN.load(Relaxed)).contains(&limit) {
        return;
    }
    if let FullCollection::FollowsFailedPromotion = moment {
        return print("No heap dump before this full collection: a failed promotion has left objects half moved\n");
    }
    TAKEN.fetch_add(1, Relaxed);
    write_for_flag(stopped);
}

/// A dump that a flag asks for, to `HeapDumpPath`. Those after the first get a number.
pub fn write_for_flag(stopped: &Stopped) {
    static TAKEN: AtomicU64 = AtomicU64::new(0);
    let (path, level) = flags::read(|flags| (flags.heap_dump_path.clone(), flags.heap_dump_gzip_level as u32));
    let process = std::process::id().to_string();
    let mut path = PathBuf::from(path.replace("%p", &process));
    if path.as_os_str().is_empty() || path.is_dir() {
        path.push(format!("java_pid{process}.hprof{}", if level == 0 { "" } else { ".gz" }));
    }
    if let number @ 1.. = TAKEN.fetch_add(1, Relaxed) {
        path.add_extension(number.to_string());
    }
    let request = Request { path: &path, overwrite: false, compression: (level != 0).then(|| Compression::new(level)) };
    print(&request.announcement());
    print(&request.conclusion(|| request.fill(create_private(&path, false)?, stopped)));
}
