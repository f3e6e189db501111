//! The files of a folder or a jar, for the commands that turn each class of one into text and back.

use std::collections::HashSet;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cupping_classpath::{Jar, MAX_TOTAL_SIZE, is_plain_path, read_file};
use tempfile::NamedTempFile;
use walkdir::WalkDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::verdict::printable;

pub struct Entry {
    /// Its path within the folder or jar, with slashes.
    pub name: String,
    /// Where it is, for messages.
    pub origin: String,
    pub bytes: Vec<u8>,
}

/// Whether a file is taken for a jar.
pub fn is_jar(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["jar", "zip", "war"].iter().any(|known| extension.eq_ignore_ascii_case(known)) && !path.is_dir()
}

/// The files at `path` whose names end in `suffix`, and the others too if `path` or `output` is a jar.
pub fn read(path: &Path, suffix: &str, output: Option<&Path>) -> Result<Vec<Entry>> {
    let makes_jar = output.is_some_and(is_jar);
    let earlier_output = output.and_then(|output| output.canonicalize().ok());
    let (mut entries, mut total) = (Vec::new(), 0);
    let mut add = |name: String, origin: String, bytes: Vec<u8>| {
        total += bytes.len();
        entries.push(Entry { name, origin, bytes });
        ensure!(
            total <= MAX_TOTAL_SIZE,
            "{} is larger than the limit of {} GB in all",
            path.display(),
            MAX_TOTAL_SIZE >> 30
        );
        Ok(())
    };
    if path.is_dir() {
        for file in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let file = file?;
            let parts: Vec<_> = file.path().strip_prefix(path)?.iter().map(|part| part.to_string_lossy()).collect();
            let name = parts.join("/");
            let goes_along = || makes_jar && file.path().canonicalize().ok() != earlier_output;
            if file.file_type().is_file() && (name.ends_with(suffix) || goes_along()) {
                add(name, file.path().display().to_string(), read_file(file.path())?)?;
            }
        }
    } else {
        let jar = Jar::open(path)?;
        for name in jar.files() {
            add(name.to_owned(), format!("{}!/{name}", path.display()), jar.read(name)?.unwrap_or_default())?;
        }
    }
    ensure!(
        entries.iter().any(|entry| entry.name.ends_with(suffix)),
        "there are no {suffix} files in {}",
        path.display()
    );
    Ok(entries)
}

/// A folder or a jar that is being written.
pub struct Bundle {
    path: PathBuf,
    /// A jar takes its place only when it is whole.
    jar: Option<ZipWriter<BufWriter<NamedTempFile>>>,
    names: HashSet<String>,
}

impl Bundle {
    pub fn folder(path: &Path) -> Self {
        Self { path: path.to_owned(), jar: None, names: HashSet::new() }
    }

    /// A jar if the name is that of one, and otherwise a folder.
    pub fn by_name(path: &Path) -> Result<Self> {
        if !is_jar(path) {
            return Ok(Self::folder(path));
        }
        let folder = path.with_file_name(".");
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let file =
            fs::create_dir_all(folder.components().as_path()).and_then(|()| builder.prefix(".").tempfile_in(&folder));
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { jar: Some(ZipWriter::new(BufWriter::new(file))), ..Self::folder(path) })
    }

    /// Adds a file that is neither a class nor its text. Several jars can have one name, and then the first counts.
    pub fn carry_over(&mut self, entry: &Entry) -> Result<()> {
        if self.names.contains(&entry.name) {
            eprintln!("warning: {} is left out, since an earlier input has that name", printable(&entry.origin));
            return Ok(());
        }
        self.write(&entry.name, &entry.bytes).map(drop)
    }

    /// Returns where the file is.
    pub fn write(&mut self, name: &str, bytes: &[u8]) -> Result<String> {
        ensure!(self.names.insert(name.to_owned()), "two files would both be {name} in {}", self.path.display());
        if let Some(jar) = &mut self.jar {
            let written = jar.start_file(name, SimpleFileOptions::default()).and_then(|()| Ok(jar.write_all(bytes)?));
            written.with_context(|| format!("cannot write {}", self.path.display()))?;
            return Ok(format!("{}!/{name}", self.path.display()));
        }
        ensure!(is_plain_path(name), "{name:?} cannot be a file's name in {}", self.path.display());
        let path = self.path.join(name);
        write_file(&path, bytes).map(|()| path.display().to_string())
    }

    pub fn finish(self) -> Result<()> {
        let Some(jar) = self.jar else { return Ok(()) };
        let finish = || anyhow::Ok(jar.finish()?.into_inner()?.persist(&self.path)?);
        finish().map(drop).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Writes a file, and makes the folders above it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Refuses to write over an input.
pub fn check_apart(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Some(real) = output.canonicalize().ok().filter(|real| real.is_file()) else { return Ok(()) };
    let is_input = inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real));
    ensure!(!is_input, "{} would replace its own input", output.display());
    Ok(())
}
