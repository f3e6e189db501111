//! A folder of saved dumps.
//!
//! Each file starts with a line that marks it as ours. Files without it are never changed or deleted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::change::{Change, Status};
use super::text::{MARK, SavedText};
use crate::Keep;

pub(super) const EXTENSION: &str = "javap";

#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", path.display())]
pub struct SnapshotError {
    pub path: PathBuf,
    pub reason: String,
}

fn at<E: ToString>(path: &Path) -> impl FnOnce(E) -> SnapshotError {
    move |reason| SnapshotError { path: path.to_owned(), reason: reason.to_string() }
}

/// Where a class's dump belongs, without the extension.
pub(super) fn stem_of(class: &str, release: Option<u32>, keep: Keep) -> String {
    // Very deep packages would make a path too long, so their last parts share a file name.
    let mut parts: Vec<_> = class.splitn(24, '/').map(file_name).collect();
    // Dumps with javap's layout stay where format 1 put them.
    if !keep.follows_javap() {
        for part in parts.iter_mut().filter(|part| is_device_on_windows(part)) {
            part.replace_range(..1, percent_encoding::percent_encode_byte(part.as_bytes()[0]));
        }
    }
    release.map_or(String::new(), |release| format!("META-INF/versions/{release}/")) + &parts.join("/")
}

fn is_device_on_windows(name: &str) -> bool {
    matches!(
        name.to_ascii_lowercase().as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
    )
}

/// A part of a class's name as a file name that is harmless on any system.
fn file_name(part: &str) -> String {
    const LONGEST: usize = 160;
    let mut name = String::new();
    for character in part.chars() {
        if character.is_alphanumeric() || "$_-".contains(character) {
            name.push(character);
        } else {
            name.extend(character.encode_utf8(&mut [0; 4]).bytes().map(percent_encoding::percent_encode_byte));
        }
    }
    if name.is_empty() || name.len() > LONGEST {
        name.truncate(name.floor_char_boundary(LONGEST - 17));
        name = format!("{name}+{}", hex::encode(&Sha256::digest(part)[..8]));
    }
    name
}

/// The dumps in `folder`, which need not exist. Links inside it are not followed.
pub(super) fn read(folder: &Path) -> Result<BTreeMap<String, SavedText>, SnapshotError> {
    let mut files = BTreeMap::new();
    if !folder.exists() {
        return Ok(files);
    }
    for entry in WalkDir::new(folder.join("")) {
        let entry = entry.map_err(at(folder))?;
        let path = entry.path();
        if !entry.file_type().is_file() || path.extension().is_none_or(|extension| extension != EXTENSION) {
            continue;
        }
        let bytes = fs::read(path).map_err(at(path))?;
        if let Some(text) = SavedText::parse(&String::from_utf8_lossy(&bytes)).map_err(at(path))? {
            let parts = path.strip_prefix(folder).map_err(at(path))?.iter().map(|part| part.to_string_lossy());
            files.insert(parts.collect::<Vec<_>>().join("/"), text);
        }
    }
    Ok(files)
}

/// Makes `folder` match. If something that is not ours is in the way, nothing is changed.
pub fn apply(changes: &[Change<'_>], folder: &Path) -> Result<(), SnapshotError> {
    // Where case does not count, a class whose name changes case finds its own old dump in its place.
    let is_leaving = |path: &str| {
        changes.iter().any(|old| old.status == Status::Missing && old.path.to_lowercase() == path.to_lowercase())
    };
    for change in changes.iter().filter(|change| change.status == Status::New) {
        for relative in Path::new(change.path).ancestors().filter(|relative| !relative.as_os_str().is_empty()) {
            let (path, is_dump) = (folder.join(relative), relative == Path::new(change.path));
            let is_free = |found: fs::Metadata| {
                if is_dump { found.is_file() && is_marked(&path) && is_leaving(change.path) } else { found.is_dir() }
            };
            if !path.symlink_metadata().map_or(true, is_free) {
                return Err(at(&path)("it is in the way of a dump, and cupping did not write it"));
            }
        }
    }
    for change in changes.iter().filter(|change| change.status == Status::Missing) {
        let path = folder.join(change.path);
        fs::remove_file(&path).map_err(at(&path))?;
    }
    for (path, text) in changes.iter().filter_map(|change| Some((folder.join(change.path), change.current?))) {
        let write = || -> io::Result<()> {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(&path, text)
        };
        write().map_err(at(&path))?;
    }
    Ok(())
}

fn is_marked(path: &Path) -> bool {
    fs::read_to_string(path).is_ok_and(|text| text.trim_start_matches('\u{feff}').starts_with(MARK))
}
