//! A jar file: a zip archive with a manifest, and perhaps classes for several releases.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;

use crate::ReadError;
use crate::zip::{self, Entry, Modified};

const MANIFEST: &str = "META-INF/MANIFEST.MF";
const VERSIONS: &str = "META-INF/versions/";

pub struct Jar {
    path: PathBuf,
    file: Mutex<File>,
    entries: Vec<Entry>,
    names: Vec<String>,
    /// Of several entries with one name, the JDK takes the last.
    by_name: HashMap<String, usize>,
    main_attributes: Vec<(String, String)>,
    /// The releases that a multi-release jar has entries for, newest first.
    releases: Vec<u32>,
}

impl Jar {
    pub fn open(path: impl AsRef<Path>) -> Result<Jar, ReadError> {
        let path = path.as_ref();
        let mut file = File::open(path).map_err(|error| ReadError::new(path, error))?;
        let entries = zip::read_directory(&mut file).map_err(|error| ReadError::new(path, error))?;
        let names: Vec<_> = entries.iter().map(|entry| entry.name.clone()).collect();
        let mut jar = Jar {
            path: path.to_owned(),
            file: Mutex::new(file),
            entries,
            by_name: names.iter().cloned().zip(0..).collect(),
            names,
            main_attributes: Vec::new(),
            releases: Vec::new(),
        };
        if let Some(index) = jar.names.iter().rposition(|name| name.eq_ignore_ascii_case(MANIFEST)) {
            jar.main_attributes = main_attributes(&jar.read_index(index)?);
        }
        if jar.main_attribute("Multi-Release").is_some_and(|value| value.trim().eq_ignore_ascii_case("true")) {
            let release_of = |name: &String| name.strip_prefix(VERSIONS)?.split_once('/')?.0.parse().ok();
            jar.releases = jar.names.iter().filter_map(release_of).filter(|&release| release >= 8).collect();
            jar.releases.sort_unstable_by(|a, b| b.cmp(a));
            jar.releases.dedup();
        }
        Ok(jar)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names of all entries, in the archive's order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A value from the main section of the manifest, such as that of `Main-Class`.
    pub fn main_attribute(&self, name: &str) -> Option<&str> {
        self.main_attributes.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// What the manifest's `Class-Path` adds to a class path. URLs of other machines are left out.
    pub fn class_path(&self) -> Vec<PathBuf> {
        let Some(urls) = self.main_attribute("Class-Path") else { return Vec::new() };
        let real_path = dunce::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let paths = urls.split_whitespace().filter_map(|url| match url.strip_prefix("file:") {
            Some(_) => local_path(url),
            None if url.contains("://") => None,
            None => Some(PathBuf::from(&*percent_decode_str(url).decode_utf8_lossy())),
        });
        paths.map(|path| real_path.parent().unwrap_or(&real_path).join(path)).collect()
    }

    /// The names under which the entries that are not folders can be read, each once and in the archive's order.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let names = self.entries.iter().enumerate().map(|(index, entry)| match entry.name.strip_suffix('/') {
            Some(name) if entry.size > 0 => (index, name),
            _ => (index, entry.name.as_str()),
        });
        names.filter(|&(index, name)| !name.ends_with('/') && self.index_of(name) == Some(index)).map(|(_, name)| name)
    }

    /// The JDK also finds an entry that is named as a folder is.
    fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).or_else(|| self.by_name.get(&format!("{name}/"))).copied()
    }

    pub fn modified(&self, name: &str) -> Option<Modified> {
        Some(self.entries[self.index_of(name)?].modified)
    }

    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ReadError> {
        self.index_of(name).map(|index| self.read_index(index)).transpose()
    }

    /// The real name and the contents of the entry that Java `release` sees under `name`.
    pub fn read_versioned(&self, name: &str, release: u32) -> Result<Option<(String, Vec<u8>)>, ReadError> {
        let visible = self.releases.iter().filter(|&&own| release > 8 && own <= release);
        for candidate in visible.map(|own| format!("{VERSIONS}{own}/{name}")).chain([name.to_owned()]) {
            if let Some(bytes) = self.read(&candidate)? {
                return Ok(Some((candidate, bytes)));
            }
        }
        Ok(None)
    }

    fn read_index(&self, index: usize) -> Result<Vec<u8>, ReadError> {
        let entry = &self.entries[index];
        entry
            .read(&mut self.file.lock())
            .map_err(|error| ReadError::new(&self.path, format!("{}: {error}", entry.name)))
    }
}

/// The file that a `file:` URL names.
pub fn local_path(url: &str) -> Option<PathBuf> {
    let rest = url.strip_prefix("file:")?;
    let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    // A URL has a slash before a drive's letter.
    let has_drive = cfg!(windows) && matches!(path.as_bytes(), [b'/', _, b':', ..]);
    Some(PathBuf::from(&*percent_decode_str(&path[usize::from(has_drive)..]).decode_utf8_lossy()))
}

fn main_attributes(manifest: &[u8]) -> Vec<(String, String)> {
    // Long lines are folded by bytes, even within a character, so they are joined before decoding.
    let mut lines: Vec<Vec<u8>> = Vec::new();
    for line in manifest.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line)) {
        match (line, lines.last_mut()) {
            ([], _) => break,
            ([b' ', rest @ ..], Some(last)) => last.extend_from_slice(rest),
            _ => lines.push(line.to_vec()),
        }
    }
    let attribute = |line: &Vec<u8>| {
        let line = String::from_utf8_lossy(line);
        line.trim_start_matches('\u{feff}').split_once(": ").map(|(key, value)| (key.to_owned(), value.to_owned()))
    };
    lines.iter().filter_map(attribute).collect()
}
