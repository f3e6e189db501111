//! Where counter files lie: `/tmp/hsperfdata_USER/PID`, which all JVMs of the machine share.

use std::ffi::{CStr, OsStr};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::own_files::{self, TEMPORARY_FOLDER, owner};

const FOLDER_PREFIX: &str = "hsperfdata_";

/// Makes this process's file, which stays locked so that no JVM takes it for a stale one.
pub fn create(contents: &[u8]) -> io::Result<File> {
    let folder = own_folder()?;
    // Only its owner can replace a folder in `/tmp`, so what is checked here stays true.
    match DirBuilder::new().mode(0o755).create(&folder) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
        _ if safe_folder_owner(&folder) != Some(owner().0) => return Err(io::ErrorKind::PermissionDenied.into()),
        _ => {}
    }
    remove_stale_files(&folder)?;
    let path = folder.join(std::process::id().to_string());
    let mut file = own_files::create(&path, || File::options().write(true).create_new(true).mode(0o600).open(&path))?;
    file.lock()?;
    file.write_all(contents).map(|()| file)
}

/// Another JVM's file, whoever runs it.
pub fn open(process: i32) -> io::Result<File> {
    let folders = fs::read_dir(TEMPORARY_FOLDER)?.flatten();
    let folders = folders.filter(|entry| entry.file_name().as_bytes().starts_with(FOLDER_PREFIX.as_bytes()));
    let files = folders.map(|entry| entry.path()).filter(|folder| safe_folder_owner(folder).is_some());
    let files = files.filter_map(|folder| open_plain(&folder.join(process.to_string())).ok());
    // An earlier process with the same id may have left one.
    let newest = files.max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok());
    newest.filter(|_| is_alive(process)).ok_or(io::ErrorKind::NotFound.into())
}

/// Neither follows a link nor waits at a pipe.
fn open_plain(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}

/// `None` unless it is a real folder, to which only its owner can write.
fn safe_folder_owner(folder: &Path) -> Option<u32> {
    fs::symlink_metadata(folder).ok().filter(|it| it.is_dir() && it.mode() & 0o022 == 0).map(|it| it.uid())
}

/// A JVM that is killed leaves its file. One that holds its lock may be alive in another container.
fn remove_stale_files(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        let Some(process) = entry.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
        if (process == std::process::id().cast_signed() || !is_alive(process))
            && open_plain(&entry.path()).ok().is_none_or(|file| file.try_lock().is_ok())
        {
            // Another JVM may be doing the same.
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

fn is_alive(process: i32) -> bool {
    // SAFETY: signal 0 only asks.
    process > 0
        && (unsafe { libc::kill(process, 0) } == 0 || io::Error::last_os_error().raw_os_error() == Some(libc::EPERM))
}

fn own_folder() -> io::Result<PathBuf> {
    let mut strings = vec![0; 16 << 10];
    // SAFETY: the entry is plain data. If it is found, its name is a C string in `strings`.
    let name = unsafe {
        let (mut entry, mut found) = (std::mem::zeroed(), std::ptr::null_mut());
        libc::getpwuid_r(owner().0, &mut entry, strings.as_mut_ptr(), strings.len(), &mut found);
        CStr::from_ptr(found.as_ref().ok_or(io::ErrorKind::NotFound)?.pw_name)
    };
    Ok(Path::new(TEMPORARY_FOLDER).join(OsStr::from_bytes(&[FOLDER_PREFIX.as_bytes(), name.to_bytes()].concat())))
}
