//! A log file, which is set aside as `NAME.0`, `NAME.1` and so on when it is full, and when a new run begins.

use std::fs::{self, File};
use std::io::{Result, Write};
use std::path::{Path, PathBuf};

use cupping_options::LogOutput;

pub struct LogFile {
    path: PathBuf,
    file: File,
    written: u64,
    /// 0 if the file is never rotated.
    size_limit: u64,
    archives: u64,
}

impl LogFile {
    pub fn open(name: &Path, output: &LogOutput) -> Result<LogFile> {
        let started = chrono::Local::now().format("%F_%H-%M-%S").to_string();
        let name =
            name.to_string_lossy().replacen("%p", &std::process::id().to_string(), 1).replacen("%t", &started, 1);
        let path = PathBuf::from(name);
        // A device or a pipe, such as /dev/stdout, is neither renamed nor cut short.
        let is_special = fs::symlink_metadata(&path).is_ok_and(|existing| !existing.is_file());
        let archives = if is_special { 0 } else { output.file_count };
        if archives != 0 && path.exists() {
            archive(&path, archives)?;
        }
        let file = File::options().create(true).write(true).append(is_special).truncate(!is_special).open(&path)?;
        Ok(LogFile { path, file, written: 0, size_limit: if archives == 0 { 0 } else { output.file_size }, archives })
    }

    pub fn write(&mut self, text: &str) -> Result<()> {
        self.file.write_all(text.as_bytes())?;
        self.written += text.len() as u64;
        if self.size_limit != 0 && self.written >= self.size_limit {
            archive(&self.path, self.archives)?;
            (self.file, self.written) = (File::create(&self.path)?, 0);
        }
        Ok(())
    }
}

/// Moves the file to the first free number, or else over the oldest archive.
fn archive(path: &Path, count: u64) -> Result<()> {
    let digits = (count - 1).to_string().len();
    let mut oldest = None;
    for name in (0..count).map(|number| path.with_added_extension(format!("{number:0digits$}"))) {
        let Ok(modified) = fs::metadata(&name).and_then(|existing| existing.modified()) else {
            return fs::rename(path, name);
        };
        oldest = oldest.into_iter().chain([(modified, name)]).min();
    }
    oldest.map_or(Ok(()), |(_, name)| fs::rename(path, name))
}
