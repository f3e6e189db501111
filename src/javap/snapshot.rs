//! A folder of saved dumps, one file for each class.
//!
//! Each file starts with a line that marks it as ours. Files without it are never changed or deleted.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use cupping_classfile::{ClassFile, FormatError, mutf8};
use sha2::{Digest, Sha256};
use similar::TextDiff;
use walkdir::WalkDir;

const MARK: &str = "// cupping snapshot, format ";
const FORMAT: u32 = 1;
const EXTENSION: &str = "javap";

#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", path.display())]
pub struct SnapshotError {
    pub path: PathBuf,
    pub reason: String,
}

fn at<E: ToString>(path: &Path) -> impl FnOnce(E) -> SnapshotError {
    move |reason| SnapshotError { path: path.to_owned(), reason: reason.to_string() }
}

/// One class's dump, and where it belongs.
pub struct Dump {
    stem: String,
    text: String,
}

impl Dump {
    /// `release` is that of the `META-INF/versions` folder that the class came from, if any.
    pub fn new(bytes: &[u8], release: Option<u32>, keep_pool: bool) -> Result<Self, FormatError> {
        let name = mutf8::lossy(ClassFile::parse(bytes)?.name()?);
        // Very deep packages would make a path too long, so their last parts share a file name.
        let path = name.splitn(24, '/').map(file_name).collect::<Vec<_>>().join("/");
        let stem = release.map_or(String::new(), |release| format!("META-INF/versions/{release}/")) + &path;
        Ok(Self { stem, text: format!("{MARK}{FORMAT}\n{}", crate::dump_with(bytes, keep_pool)?) })
    }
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

/// Dumps, by their path in a folder. Paths use `/` on every system.
#[derive(Default)]
pub struct Snapshot(BTreeMap<String, String>);

/// A class whose dump is not what was saved.
pub struct Change<'s> {
    pub path: &'s str,
    /// `None` for a new class.
    pub saved: Option<&'s str>,
    /// `None` for a missing class.
    pub current: Option<&'s str>,
}

/// Different classes whose names are equal, or differ only in case, are numbered in their order.
impl FromIterator<Dump> for Snapshot {
    fn from_iter<I: IntoIterator<Item = Dump>>(dumps: I) -> Self {
        let mut files: BTreeMap<String, String> = BTreeMap::new();
        let mut namesakes: HashMap<String, Vec<String>> = HashMap::new();
        for Dump { stem, text } in dumps {
            let earlier = namesakes.entry(stem.to_lowercase()).or_default();
            if !earlier.iter().any(|path| files[path] == text) {
                let number = if earlier.is_empty() { String::new() } else { format!("~{}", earlier.len() + 1) };
                files.insert(earlier.push_mut(format!("{stem}{number}.{EXTENSION}")).clone(), text);
            }
        }
        Self(files)
    }
}

impl Snapshot {
    /// The dumps saved in `folder`, which need not exist. Links inside it are not followed.
    pub fn read(folder: &Path) -> Result<Self, SnapshotError> {
        let mut files = BTreeMap::new();
        if !folder.exists() {
            return Ok(Self(files));
        }
        for entry in WalkDir::new(folder.join("")) {
            let entry = entry.map_err(at(folder))?;
            let path = entry.path();
            if !entry.file_type().is_file() || path.extension().is_none_or(|extension| extension != EXTENSION) {
                continue;
            }
            let text = String::from_utf8_lossy(&fs::read(path).map_err(at(path))?).replace("\r\n", "\n");
            let text = text.trim_start_matches('\u{feff}');
            let Some(format) = text.strip_prefix(MARK).and_then(|rest| rest.lines().next()) else { continue };
            if format != FORMAT.to_string() {
                return Err(at(path)(format!(
                    "it has format {format}, and this version of cupping knows format {FORMAT}"
                )));
            }
            let parts = path.strip_prefix(folder).map_err(at(path))?.iter().map(|part| part.to_string_lossy());
            files.insert(parts.collect::<Vec<_>>().join("/"), text.to_owned());
        }
        Ok(Self(files))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How this snapshot differs from the `saved` one, in the order of the paths.
    pub fn changes_from<'s>(&'s self, saved: &'s Self) -> Vec<Change<'s>> {
        let paths = self.0.keys().chain(saved.0.keys().filter(|path| !self.0.contains_key(*path)));
        let text = |snapshot: &'s Self, path: &str| snapshot.0.get(path).map(String::as_str);
        let mut changes: Vec<_> =
            paths.map(|path| Change { path, saved: text(saved, path), current: text(self, path) }).collect();
        changes.retain(|change| change.saved != change.current);
        changes.sort_by_key(|change| change.path);
        changes
    }
}

impl Change<'_> {
    /// `new`, `changed` or `missing`.
    pub fn status(&self) -> &'static str {
        match (self.saved, self.current) {
            (None, _) => "new",
            (_, None) => "missing",
            _ => "changed",
        }
    }

    /// A unified diff from the saved dump to the current one.
    pub fn diff(&self) -> String {
        let [saved, current] = [self.saved, self.current].map(Option::unwrap_or_default);
        let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(saved, current);
        diff.unified_diff().header(&format!("saved/{}", self.path), &format!("current/{}", self.path)).to_string()
    }
}

/// Makes `folder` match. If something that is not ours is in the way, nothing is changed.
pub fn apply(changes: &[Change<'_>], folder: &Path) -> Result<(), SnapshotError> {
    // Where case does not count, a class whose name changes case finds its own old dump in its place.
    let is_leaving =
        |path: &str| changes.iter().any(|old| old.current.is_none() && old.path.to_lowercase() == path.to_lowercase());
    for change in changes.iter().filter(|change| change.saved.is_none()) {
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
    for change in changes.iter().filter(|change| change.current.is_none()) {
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
