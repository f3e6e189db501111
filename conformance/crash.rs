//! What a JVM leaves behind when it crashes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::Outcome;

/// How the names of crash reports begin: HotSpot's, its compilers' and OpenJ9's.
const PREFIXES: [&str; 3] = ["hs_err_pid", "replay_pid", "javacore."];

/// A report that a JVM wrote as it died.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CrashFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Outcome {
    /// Takes the reports of a JVM that has ended, from the folder in which it ran alone and from where it says that
    /// `-XX:ErrorFile` sent them.
    pub(crate) fn with_crash_files(mut self, folder: &Path) -> Outcome {
        static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"# An error report file with more information is saved as:\s+# ([^\r\n]+)")
                .expect("it is valid")
        });
        if self.succeeded() {
            return self;
        }
        let mut paths: Vec<PathBuf> = Vec::new();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if PREFIXES.iter().any(|prefix| entry.file_name().to_string_lossy().starts_with(prefix)) {
                paths.push(entry.path());
            }
        }
        paths.sort();
        paths.extend(ANNOUNCEMENT.captures(&self.transcript()).map(|found| folder.join(&found[1])));
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if self.crash_files.iter().all(|file| file.name != name)
                && let Ok(bytes) = cupping_classpath::read_file(&path)
            {
                self.crash_files.push(CrashFile { name, bytes });
            }
        }
        self
    }

    /// Whether both crashed in one place. Two builds have a function at different offsets, so its name is enough.
    pub(crate) fn crashed_like(&self, other: &Outcome) -> bool {
        let place = |outcome: &Outcome| {
            let site = outcome.crash_site();
            let function = site.split_once("]  ").and_then(|(_, symbol)| symbol.split(['(', '+']).next());
            function.unwrap_or(&site).to_owned()
        };
        self.crashed() && other.crashed() && place(self) == place(other)
    }

    /// Where a JVM says that it crashed, or else how it ended.
    pub(crate) fn crash_site(&self) -> String {
        static SITE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(Internal Error \(\S+\))|Problematic frame:\s+# ([^\r\n]+)|(panicked at \S+)")
                .expect("it is valid")
        });
        match SITE.captures(&self.transcript()) {
            Some(found) => found.iter().skip(1).flatten().map(|part| part.as_str()).collect(),
            None => self.end.to_string(),
        }
    }
}
