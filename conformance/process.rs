//! Child processes that never outlive the harness.
//!
//! On Unix each child joins the process group of a small shell that waits for the end of a pipe and
//! then kills the group. The pipe ends when the child's handle is dropped, and also when the harness
//! dies of SIGKILL, which no handler could catch. The group covers a JVM behind a wrapper script.
//!
//! On Windows each child joins a job that the system ends when its last handle is closed, to the same effect.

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
    #[cfg_attr(unix, expect(dead_code, reason = "it acts when it is dropped"))]
    watchdog: Watchdog,
}

impl Process {
    #[cfg(unix)]
    pub fn spawn(command: &mut Command) -> io::Result<Process> {
        let watchdog = Watchdog::over(command)?;
        Ok(Process { child: command.spawn()?, watchdog })
    }

    #[cfg(windows)]
    pub fn spawn(command: &mut Command) -> io::Result<Process> {
        use std::os::windows::io::AsRawHandle;
        use std::os::windows::process::CommandExt;
        /// It keeps Ctrl-C, which the harness handles, from looking like the child's own end.
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        let job = Watchdog::create_with_limit_info(win32job::ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let mut process = Process { child: command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?, watchdog: job };
        // One that has already ended cannot join, and need not.
        match process.watchdog.assign_process(process.child.as_raw_handle() as isize) {
            Err(error) if process.child.try_wait()?.is_none() => Err(error.into()),
            _ => Ok(process),
        }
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

#[cfg(windows)]
type Watchdog = win32job::Job;

#[cfg(unix)]
struct Watchdog(Child);

#[cfg(unix)]
impl Watchdog {
    fn over(command: &mut Command) -> io::Result<Watchdog> {
        use std::os::unix::process::CommandExt;
        let shell = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(shell.id().cast_signed());
        Ok(Watchdog(shell))
    }
}

#[cfg(unix)]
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
