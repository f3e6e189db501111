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
        let [mut stdout, mut stderr] = [stdout.into(), stderr.into()];
        // `println` gives CRLF there, which the harness's patterns and a JVM that prints LF do not expect.
        if cfg!(windows) {
            (stdout, stderr) = (without_crlf(&stdout), without_crlf(&stderr));
        }
        Outcome { stdout, stderr, end, crash_files: Vec::new() }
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

fn without_crlf(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        if byte == b'\n' && text.last() == Some(&b'\r') {
            text.pop();
        }
        text.push(byte);
    }
    text
}

fn as_text<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(bytes))
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Exit(i32),
    /// On Windows, the code of the exception that ended it.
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
        let code = status.code().unwrap_or(-1);
        if cfg!(windows) && is_windows_exception(code) { End::Signal(code) } else { End::Exit(code) }
    }
}

/// Whether an exit code is one of the system's errors, such as an access violation, or a breakpoint.
fn is_windows_exception(code: i32) -> bool {
    matches!(code.cast_unsigned(), 0xc000_0000..=0xc000_ffff | 0x8000_0003)
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            End::Exit(status) => write!(f, "exit status {status}"),
            End::Signal(code) if is_windows_exception(*code) => write!(f, "killed by exception {code:#x}"),
            End::Signal(signal) => write!(f, "killed by signal {signal}"),
            End::Timeout => f.write_str("timed out"),
            End::Flood => write!(f, "printed more than {} MiB", crate::process::OUTPUT_LIMIT >> 20),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_return_before_a_line_feed_is_dropped() {
        assert_eq!(without_crlf(b"a\r\n\rb\r\r\n\xff\n"), b"a\n\rb\r\n\xff\n");
    }

    #[test]
    fn an_access_violation_is_an_exception_and_a_negative_status_is_not() {
        assert_eq!(End::Signal(0xc000_0005_u32.cast_signed()).to_string(), "killed by exception 0xc0000005");
        assert!(!is_windows_exception(-1));
    }
}
