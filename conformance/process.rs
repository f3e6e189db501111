//! Child processes that never outlive the harness.
//!
//! On Unix each child joins the process group of a small shell that waits for the end of a pipe and
//! then kills the group. The pipe ends when the child's handle is dropped, and also when the harness
//! dies of SIGKILL, which no handler could catch. The group covers a JVM behind a wrapper script.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::{End, Outcome};

/// The most that a program may print on one stream.
pub(crate) const OUTPUT_LIMIT: u64 = 64 << 20;

/// Runs a command to its end, or to a limit.
pub(crate) fn run(command: &mut Command, stdin: Stdio, timeout: Duration) -> io::Result<Outcome> {
    let (stdout, stderr) = (Capture::new()?, Capture::new()?);
    let mut process = Process::spawn(command.stdin(stdin).stdout(stdout.sink()?).stderr(stderr.sink()?))?;
    let end = process.wait(timeout, &[&stdout, &stderr])?;
    drop(process);
    Ok(Outcome::new(stdout.take()?, stderr.take()?, end))
}

pub(crate) struct Process {
    pub child: Child,
    _watchdog: Option<Watchdog>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Process> {
        let watchdog = Watchdog::over(command)?;
        Ok(Process { child: command.spawn()?, _watchdog: watchdog })
    }

    pub fn wait(&mut self, timeout: Duration, outputs: &[&Capture]) -> io::Result<End> {
        let start = Instant::now();
        loop {
            let status = self.child.try_wait()?;
            for output in outputs {
                if output.0.metadata()?.len() > OUTPUT_LIMIT {
                    return Ok(End::Flood);
                }
            }
            match status {
                Some(status) => return Ok(status.into()),
                None if start.elapsed() >= timeout => return Ok(End::Timeout),
                // Pauses grow with the run, so they add under 1% to a long one.
                None => std::thread::sleep((start.elapsed() / 128).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)),
            }
        }
    }
}

const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only for a process that has already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

struct Watchdog(Child);

impl Watchdog {
    #[cfg(unix)]
    fn over(command: &mut Command) -> io::Result<Option<Watchdog>> {
        use std::os::unix::process::CommandExt;
        let shell = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(shell.id().cast_signed());
        Ok(Some(Watchdog(shell)))
    }

    #[cfg(not(unix))]
    fn over(_: &mut Command) -> io::Result<Option<Watchdog>> {
        Ok(None)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes the shell's standard input first, which sets it off.
        let _ = self.0.wait();
    }
}

/// An output stream kept in an unnamed file: unlike a pipe, it needs no thread to drain it.
pub(crate) struct Capture(File);

impl Capture {
    pub fn new() -> io::Result<Capture> {
        tempfile::tempfile().map(Capture)
    }

    pub fn sink(&self) -> io::Result<Stdio> {
        self.0.try_clone().map(Stdio::from)
    }

    /// What was written. The writer must have ended, as it shares the file position.
    pub fn take(mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.rewind()?;
        self.0.take(OUTPUT_LIMIT).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
