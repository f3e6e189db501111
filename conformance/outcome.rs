//! What a JVM did with a program.

use std::borrow::Cow;
use std::fmt;
use std::process::ExitStatus;

use serde::{Deserialize, Serialize, Serializer};

use crate::CrashFile;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Outcome {
    #[serde(serialize_with = "as_text")]
    pub stdout: Vec<u8>,
    #[serde(serialize_with = "as_text")]
    pub stderr: Vec<u8>,
    pub end: End,
    #[serde(skip)]
    pub crash_files: Vec<CrashFile>,
}

impl Outcome {
    pub fn new(stdout: impl Into<Vec<u8>>, stderr: impl Into<Vec<u8>>, end: End) -> Outcome {
        Outcome { stdout: stdout.into(), stderr: stderr.into(), end, crash_files: Vec::new() }
    }

    /// Whether the JVM died of a signal, or left a crash report. HotSpot may do the second and exit with 1.
    pub fn crashed(&self) -> bool {
        match self.end {
            End::Signal(_) => true,
            End::Exit(_) => !self.crash_files.is_empty(),
            End::Timeout | End::Flood => false,
        }
    }

    pub fn stdout_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stdout)
    }

    pub fn stderr_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stderr)
    }

    pub fn succeeded(&self) -> bool {
        self.end == End::Exit(0)
    }

    /// Everything, for an error message.
    pub fn transcript(&self) -> String {
        format!("{}{}({})", self.stdout_text(), self.stderr_text(), self.end)
    }
}

fn as_text<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(bytes))
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Exit(i32),
    Signal(i32),
    /// The harness stopped it at the time limit.
    Timeout,
    /// The harness stopped it at the output limit.
    Flood,
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> End {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return End::Signal(signal);
        }
        End::Exit(status.code().unwrap_or(-1))
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            End::Exit(status) => write!(f, "exit status {status}"),
            End::Signal(signal) => write!(f, "killed by signal {signal}"),
            End::Timeout => f.write_str("timed out"),
            End::Flood => write!(f, "printed more than {} MiB", crate::process::OUTPUT_LIMIT >> 20),
        }
    }
}
