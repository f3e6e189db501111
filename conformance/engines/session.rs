//! One process that runs `Driver.java`.

use std::io::{BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::{FreshEngine, protocol};
use crate::case::CLASSES;
use crate::process::{Capture, Process};
use crate::support::DRIVER;
use crate::{Case, End, Invocation, Outcome, Result};

/// Even when cases have less, a JVM on a busy machine gets this long to start.
const LEAST_START_TIMEOUT: Duration = Duration::from_secs(5);

/// How long to wait for the rest of a dead JVM's output. A child of its own could hold the pipe open.
const LAST_WORDS_TIMEOUT: Duration = Duration::from_secs(1);

/// A thread serves each of its pipes, so a JVM that stops reading or writing blocks nobody.
pub(super) struct Session {
    process: Process,
    /// Its own, so that a crash report there is its own too.
    folder: TempDir,
    stderr: Capture,
    requests: Sender<Vec<u8>>,
    replies: Receiver<Outcome>,
    /// What it printed after its last reply.
    last_words: Receiver<Vec<u8>>,
    pub flags: Vec<String>,
    pub class_version: u16,
}

impl Session {
    /// The inner error is what a JVM did instead of greeting us.
    pub fn start(engine: FreshEngine, flags: &[String]) -> Result<Result<Session, Outcome>> {
        let (stderr, folder) = (Capture::new()?, engine.support.new_folder()?);
        let mut invocation = Invocation { folder: Some(folder.path().to_owned()), ..Invocation::new(flags) };
        invocation.arguments.extend(["-cp".into(), Path::new("..").join(CLASSES).into(), DRIVER.into()]);
        let mut command = engine.jvm.command(&invocation);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.sink()?);
        let mut process = Process::spawn(&mut command).map_err(|source| engine.jvm.cannot_start(source))?;

        let mut input = process.child.stdin.take().expect("piped above");
        let (requests, queued) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || queued.iter().try_for_each(|request| input.write_all(&request)));
        let mut output = BufReader::new(process.child.stdout.take().expect("piped above"));
        let ((received, replies), (said, last_words)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || {
            let mut noise = Vec::new();
            while protocol::read_reply(&mut output, &mut noise).is_ok_and(|reply| received.send(reply).is_ok()) {
                noise.clear();
            }
            said.send(noise)
        });

        let flags = flags.to_vec();
        let session = Session { process, folder, stderr, requests, replies, last_words, flags, class_version: 0 };
        let timeout = engine.timeout.max(LEAST_START_TIMEOUT);
        let start = Instant::now();
        // The greeting is a reply that holds the `java.class.version` property, such as "61.0".
        Ok(match session.replies.recv_timeout(timeout) {
            Ok(greeting) => match greeting.stdout_text().split('.').next().and_then(|major| major.parse().ok()) {
                Some(class_version) => Ok(Session { class_version, ..session }),
                None => Err(greeting),
            },
            Err(error) => Err(session.fail(error, timeout.saturating_sub(start.elapsed()))?),
        })
    }

    /// Runs cases up to the first that ends the process. The session comes back if none did.
    pub fn run(self, cases: &[&Case], timeout: Duration) -> Result<(Vec<Outcome>, Option<Session>)> {
        // If the JVM has gone, the missing reply will tell.
        let _ = self.requests.send(protocol::requests(cases));
        let mut outcomes = Vec::with_capacity(cases.len());
        for _ in cases {
            match self.replies.recv_timeout(timeout) {
                Ok(outcome) => outcomes.push(outcome),
                Err(error) => {
                    outcomes.push(self.fail(error, timeout)?);
                    return Ok((outcomes, None));
                }
            }
        }
        Ok((outcomes, Some(self)))
    }

    /// Ends the process, and gives the outcome of the case that it did not answer.
    fn fail(mut self, error: RecvTimeoutError, timeout: Duration) -> Result<Outcome> {
        let end = match error {
            RecvTimeoutError::Timeout => End::Timeout,
            RecvTimeoutError::Disconnected => self.process.wait(timeout, &[&self.stderr])?,
        };
        drop(self.process);
        let stdout = self.last_words.recv_timeout(LAST_WORDS_TIMEOUT).unwrap_or_default();
        Ok(Outcome::new(stdout, self.stderr.take()?, end).with_crash_files(self.folder.path()))
    }
}
