//! One start of the user's tool, on a jar or a folder.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::error::At;
use crate::{End, Invocation, Jvm, Outcome, Result};

/// For a whole batch, which an optimizer takes seconds for.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Files, each with its path in a jar.
pub type Entries = Vec<(String, Vec<u8>)>;

/// Gives the jar or folder in `scratch` that the tool wrote, or how it failed. It runs in the user's own folder, where
/// it may have files of settings.
pub fn run(command: &Jvm, entries: &Entries, library: &OsStr, scratch: &Path) -> Result<Result<PathBuf, Outcome>> {
    let [jar_in, jar_out, folder_in, folder_out] = ["in.jar", "out.jar", "in", "out"].map(|name| scratch.join(name));
    let mentions = |name| command.words().any(|word| word.to_string_lossy().contains(name));
    let mut tool = command.clone();
    if mentions("{in-dir}") {
        for (name, bytes) in entries {
            let path = folder_in.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&folder_in)).and_then(|()| fs::write(&path, bytes)).at(&path)?;
        }
    } else {
        write_jar(entries, &jar_in)?;
        if !mentions("{in}") {
            tool = tool.with(["{in}"]);
        }
    }
    if mentions("{out-dir}") {
        fs::create_dir(&folder_out).at(&folder_out)?;
    } else if !mentions("{out}") {
        tool = tool.with(["{out}"]);
    }

    let places = [
        ("{in}", jar_in.as_os_str()),
        ("{out}", jar_out.as_os_str()),
        ("{in-dir}", folder_in.as_os_str()),
        ("{out-dir}", folder_out.as_os_str()),
        ("{lib}", library),
    ];
    let tool = tool.map_words(|word| fill(word, &places));
    let mut outcome = tool.run(&Invocation { timeout: TIMEOUT, ..Invocation::new([""; 0]) })?;
    let written = if mentions("{out-dir}") { folder_out } else { jar_out };
    if !outcome.succeeded() {
        outcome.stderr.splice(..0, FAILED.bytes());
        return Ok(Err(outcome));
    }
    Ok(if written.exists() { Ok(written) } else { Err(failure(&format!("it wrote no jar\n{}", outcome.transcript()))) })
}

const FAILED: &str = "the transform failed\n";

/// The outcome of a case that the tool has made nothing usable of.
pub fn failure(reason: &str) -> Outcome {
    Outcome::new("", format!("{FAILED}{reason}\n"), End::Exit(1))
}

fn fill(word: &OsStr, places: &[(&str, &OsStr)]) -> OsString {
    let text = word.to_string_lossy();
    for &(name, place) in places {
        if let Some((before, after)) = text.split_once(name) {
            return OsString::from_iter([&fill(before.as_ref(), places), place, &fill(after.as_ref(), places)]);
        }
    }
    word.to_owned()
}

pub fn write_jar(entries: &Entries, path: &Path) -> Result<()> {
    let mut jar = ZipWriter::new(BufWriter::new(File::create(path).at(path)?));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, bytes) in entries {
        jar.start_file(name, options).at(path)?;
        jar.write_all(bytes).at(path)?;
    }
    jar.finish().at(path)?.flush().at(path)
}

/// Every file of a jar or a folder.
pub fn read_entries(path: &Path) -> Result<Entries> {
    let mut entries = Entries::new();
    if path.is_dir() {
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let file = entry.at(path)?.into_path();
            if file.is_file() {
                let name =
                    file.strip_prefix(path).unwrap_or(&file).to_string_lossy().replace(std::path::is_separator, "/");
                entries.push((name, cupping_classpath::read_file(&file)?));
            }
        }
        return Ok(entries);
    }
    let mut jar = ZipArchive::new(File::open(path).at(path)?).at(path)?;
    for index in 0..jar.len() {
        let (mut file, mut bytes) = (jar.by_index(index).at(path)?, Vec::new());
        // An entry whose path leads out of the jar is no resource, and must not be written to a folder.
        if let Some(name) = file.enclosed_name().filter(|_| file.is_file()) {
            file.read_to_end(&mut bytes).at(path)?;
            entries.push((name.to_string_lossy().replace(std::path::is_separator, "/"), bytes));
        }
    }
    Ok(entries)
}
