//! Where archives are kept, and how a usable one is known.
//!
//! Beside each archive is a *seal*: a symbolic link whose text describes the archive's file, the executable and the
//! JDK's image as they were when it was written. The kernel changes a file's `ctime` at every write, so a damaged or
//! stale archive breaks its seal, and start-up need not read 30 MB to find that out.

use std::fs::{self, DirBuilder, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};

use cupping_classpath::Jdk;

/// The oldest archives beyond this many are deleted.
const KEPT: usize = 12;
const EXTENSION: &str = "archive";

pub struct Entry {
    folder: PathBuf,
    path: PathBuf,
    /// The stamps of what the archive is made from.
    sources: String,
}

/// It leaves out `ctime`, which a new hard link changes too, and Cargo makes one at each run.
fn stamp(file: &Metadata) -> String {
    format!("{:x}.{:x}.{:x}.{:x}", file.ino(), file.len(), file.mtime(), file.mtime_nsec())
}

fn seal_of(archive: &Path) -> PathBuf {
    archive.with_extension("seal")
}

impl Entry {
    pub fn new(jdk: &Jdk, flags: &[&str]) -> io::Result<Entry> {
        let folder = dirs::cache_dir().ok_or(io::ErrorKind::NotFound)?.join("cupping");
        let mut name = DefaultHasher::new();
        (crate::own_jdk::executable()?, jdk.home(), flags).hash(&mut name);
        let [executable, image] = [Path::new("/proc/self/exe"), &jdk.image_path()].map(fs::metadata);
        Ok(Entry {
            path: folder.join(format!("{:016x}.{EXTENSION}", name.finish())),
            folder,
            sources: format!("{}+{}", stamp(&executable?), stamp(&image?)),
        })
    }

    fn seal_text(&self, archive: &Metadata) -> PathBuf {
        format!("{}.{:x}.{:x}+{}", stamp(archive), archive.ctime(), archive.ctime_nsec(), self.sources).into()
    }

    pub fn open(&self) -> io::Result<File> {
        let (seal, named) = (fs::read_link(seal_of(&self.path))?, fs::symlink_metadata(&self.path)?);
        // SAFETY: `geteuid` has no preconditions.
        let user = unsafe { libc::geteuid() };
        // It holds machine code, so it must be the user's own.
        let is_sealed = |file: &Metadata| file.uid() == user && self.seal_text(file) == seal;
        let file = is_sealed(&named).then(|| File::open(&self.path)).ok_or(io::ErrorKind::InvalidData)??;
        if is_sealed(&file.metadata()?) { Ok(file) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    /// Fails at once if another process is writing an archive.
    pub fn create(&self, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<File> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let lock = File::open(&self.folder)?;
        lock.try_lock()?;
        self.tidy()?;
        let draft = tempfile::Builder::new().suffix(".draft").tempfile_in(&self.folder)?;
        write(draft.as_file())?;
        draft.as_file().sync_data()?;
        let file = draft.persist(&self.path)?;
        let _ = fs::remove_file(seal_of(&self.path));
        symlink(self.seal_text(&file.metadata()?), seal_of(&self.path))?;
        self.open()
    }

    /// Deletes the drafts of runs that were killed, and makes room for one archive.
    fn tidy(&self) -> io::Result<()> {
        let mut archives = Vec::new();
        for entry in fs::read_dir(&self.folder)?.flatten() {
            match entry.path().extension().and_then(|extension| extension.to_str()) {
                Some("draft") => fs::remove_file(entry.path())?,
                Some(EXTENSION) if entry.path() != self.path => {
                    archives.push((entry.metadata()?.atime(), entry.path()))
                }
                _ => {}
            }
        }
        archives.sort();
        for (_, archive) in archives.into_iter().rev().skip(KEPT - 1) {
            let _ = fs::remove_file(seal_of(&archive));
            fs::remove_file(archive)?;
        }
        Ok(())
    }
}
