//! A JVM that stays running, and takes cases in batches through `Driver.java`.
//!
//! A crash or a hang costs one case and a restart.

use std::io::{BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::{Engine, FreshEngine, protocol};

use crate::case::CLASSES;
use crate::process::{Capture, Process};
use crate::{Case, End, Invocation, Outcome, Result};

/// A JVM is replaced after this many cases, so that one that never unloads classes stays small.
const CASES_PER_PROCESS: usize = 20_000;

/// Even when cases have less, a JVM on a busy machine gets this long to start.
const LEAST_START_TIMEOUT: Duration = Duration::from_secs(5);

pub struct DriverEngine<'a> {
    /// Also the way to run a JVM that cannot host the driver.
    fresh: FreshEngine<'a>,
    hosting: Hosting,
    session: Option<Session>,
    stays_running: bool,
}

/// What a JVM did when it was first asked to run the driver.
#[derive(Clone)]
pub enum Hosting {
    Hosts { class_version: u16 },
    Fails(Outcome),
}

impl<'a> DriverEngine<'a> {
    pub fn start(fresh: FreshEngine<'a>) -> Result<DriverEngine<'a>> {
        let (hosting, session) = match Session::start(fresh, &[])? {
            Ok(session) => (Hosting::Hosts { class_version: session.class_version }, Some(session)),
            Err(outcome) => (Hosting::Fails(outcome), None),
        };
        let stays_running = session.is_some();
        Ok(DriverEngine { fresh, hosting, session, stays_running })
    }

    /// From now on, each case gets a process of its own.
    pub fn dismiss_driver(&mut self) {
        (self.session, self.stays_running) = (None, false);
    }

    /// An engine for another job, with a process of its own once it runs a case.
    pub fn sibling(&self) -> DriverEngine<'a> {
        DriverEngine { hosting: self.hosting.clone(), session: None, ..*self }
    }

    pub fn hosting(&self) -> &Hosting {
        &self.hosting
    }
}

impl Engine for DriverEngine<'_> {
    fn timeout(&mut self) -> &mut Duration {
        &mut self.fresh.timeout
    }

    fn run_some(&mut self, cases: &[Case]) -> Result<Vec<Outcome>> {
        if !self.stays_running {
            return self.fresh.run_some(cases);
        }
        let flags = &self.fresh.flags(&cases[0]);
        let running =
            self.session.take().filter(|session| session.flags == *flags && session.cases < CASES_PER_PROCESS);
        let mut session = match running.map_or_else(|| Session::start(self.fresh, flags), |session| Ok(Ok(session)))? {
            Ok(session) => session,
            Err(_) => return self.fresh.run_some(cases),
        };
        let batch = &cases[..cases.iter().take_while(|case| self.fresh.flags(case) == *flags).count()];
        session.send(batch);
        let mut outcomes = Vec::with_capacity(batch.len());
        for _ in batch {
            match session.replies.recv_timeout(self.fresh.timeout) {
                Ok(outcome) => outcomes.push(outcome),
                Err(error) => {
                    outcomes.push(session.fail(error, self.fresh.timeout)?);
                    return Ok(outcomes);
                }
            }
        }
        self.session = Some(session);
        Ok(outcomes)
    }
}

/// One process. A thread serves each of its pipes, so a JVM that stops reading or writing blocks nobody.
struct Session {
    process: Process,
    stderr: Capture,
    requests: Sender<Vec<u8>>,
    replies: Receiver<Outcome>,
    flags: Vec<String>,
    class_version: u16,
    cases: usize,
}

impl Session {
    /// The inner error is what a JVM did instead of greeting us.
    fn start(engine: FreshEngine, flags: &[String]) -> Result<Result<Session, Outcome>> {
        let stderr = Capture::new()?;
        let arguments = flags.iter().map(String::as_str).chain(["-cp", CLASSES, "cupping.driver.Driver"]);
        let folder = Some(engine.support.folder().to_owned());
        let mut command = engine.jvm.command(&Invocation { folder, ..Invocation::new(arguments) });
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.sink()?);
        let mut process = Process::spawn(&mut command).map_err(|source| engine.jvm.cannot_start(source))?;

        let mut input = process.child.stdin.take().expect("piped above");
        let (requests, queued) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || queued.iter().try_for_each(|request| input.write_all(&request)));
        let mut output = BufReader::new(process.child.stdout.take().expect("piped above"));
        let (received, replies) = mpsc::channel();
        thread::spawn(move || {
            std::iter::from_fn(|| protocol::read_reply(&mut output).ok()).try_for_each(|reply| received.send(reply))
        });

        let session = Session { process, stderr, requests, replies, flags: flags.to_vec(), class_version: 0, cases: 0 };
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

    fn send(&mut self, cases: &[Case]) {
        let mut request = Vec::new();
        cases.iter().for_each(|case| protocol::write_request(&mut request, case));
        self.cases += cases.len();
        // If the JVM has gone, the missing reply will tell.
        let _ = self.requests.send(request);
    }

    /// Ends the process, and gives the outcome of the case that it did not answer.
    fn fail(mut self, error: RecvTimeoutError, timeout: Duration) -> Result<Outcome> {
        let end = match error {
            RecvTimeoutError::Timeout => End::Timeout,
            RecvTimeoutError::Disconnected => self.process.wait(timeout, &[&self.stderr])?,
        };
        drop(self.process);
        Ok(Outcome { stdout: Vec::new(), stderr: self.stderr.take()?, end })
    }
}
