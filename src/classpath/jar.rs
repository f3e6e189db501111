//! A jar file: a zip archive with a manifest, and perhaps classes for several releases.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use zip::ZipArchive;

use crate::{ReadError, read_bounded};

const MANIFEST: &str = "META-INF/MANIFEST.MF";
const VERSIONS: &str = "META-INF/versions/";

pub struct Jar {
    path: PathBuf,
    archive: Mutex<ZipArchive<BufReader<File>>>,
    names: Vec<String>,
    main_attributes: Vec<(String, String)>,
    /// The releases that a multi-release jar has entries for, newest first.
    releases: Vec<u32>,
}

impl Jar {
    pub fn open(path: impl AsRef<Path>) -> Result<Jar, ReadError> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|error| ReadError::new(path, error))?;
        let archive = ZipArchive::new(BufReader::new(file)).map_err(|error| ReadError::new(path, error))?;
        let names = archive.file_names().map(|name| name.map(String::from)).collect::<Result<Vec<_>, _>>();
        let mut jar = Jar {
            path: path.to_owned(),
            names: names.map_err(|error| ReadError::new(path, error))?,
            archive: Mutex::new(archive),
            main_attributes: Vec::new(),
            releases: Vec::new(),
        };
        if let Some(index) = jar.names.iter().position(|name| name.eq_ignore_ascii_case(MANIFEST)) {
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

    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ReadError> {
        let index = self.archive.lock().index_for_name(name);
        index.map(|index| self.read_index(index)).transpose()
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

    pub(crate) fn read_index(&self, index: usize) -> Result<Vec<u8>, ReadError> {
        let damaged = |reason: String| ReadError::new(&self.path, format!("{}: {reason}", self.names[index]));
        let mut archive = self.archive.lock();
        let entry = archive.by_index(index).map_err(|error| damaged(error.to_string()))?;
        let size = entry.size();
        read_bounded(entry, size).map_err(|error| damaged(error.to_string()))
    }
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
