//! A JVM that stays running, and takes cases in batches through `Driver.java`.
//!
//! A crash or a hang costs one case and a restart.

use std::sync::Arc;
use std::time::Duration;

use super::session::Session;
use super::{Engine, FreshEngine};
use crate::{Case, Outcome, Result};

/// A JVM is replaced after so many cases or bytes of classes. Then one that never unloads classes stays small, and so
/// does the record of what it has run.
const CASES_PER_PROCESS: usize = 20_000;
const BYTES_PER_PROCESS: usize = 64 << 20;

pub struct DriverEngine<'a> {
    /// Also the way to run a JVM that cannot host the driver.
    fresh: FreshEngine<'a>,
    hosting: Hosting,
    session: Option<Session>,
    stays_running: bool,
    history: Vec<Arc<Case>>,
    history_bytes: usize,
}

/// What a JVM did when it was first asked to run the driver.
#[derive(Clone)]
pub enum Hosting {
    Hosts { class_version: u16 },
    Fails(Outcome),
}

impl<'a> DriverEngine<'a> {
    pub fn start(fresh: FreshEngine<'a>) -> Result<DriverEngine<'a>> {
        let (hosting, session, stays_running) = match Session::start(fresh, &[])? {
            Ok(session) => (Hosting::Hosts { class_version: session.class_version }, Some(session), true),
            // A crash must become some case's outcome, so the first case tries again.
            Err(outcome) => (Hosting::Fails(outcome.clone()), None, outcome.crashed()),
        };
        Ok(DriverEngine { fresh, hosting, session, stays_running, history: Vec::new(), history_bytes: 0 })
    }

    /// From now on, each case gets a process of its own.
    pub fn dismiss_driver(&mut self) {
        (self.session, self.stays_running) = (None, false);
    }

    /// An engine for another job, with a process of its own once it runs a case.
    pub fn sibling(&self) -> DriverEngine<'a> {
        DriverEngine { hosting: self.hosting.clone(), session: None, history: Vec::new(), history_bytes: 0, ..*self }
    }

    pub fn hosting(&self) -> &Hosting {
        &self.hosting
    }

    /// All that the process which gave the last outcome has run, up to that case. It is empty if there was no driver.
    pub fn history(&self) -> &[Arc<Case>] {
        &self.history
    }

    fn remember(&mut self, cases: &[&Case]) {
        for &case in cases {
            self.history_bytes += case.size();
            self.history.push(Arc::new(Case { source: None, ..case.clone() }));
        }
    }
}

impl Engine for DriverEngine<'_> {
    fn timeout(&mut self) -> &mut Duration {
        &mut self.fresh.timeout
    }

    fn run_some(&mut self, cases: &[Case]) -> Result<Vec<Outcome>> {
        let Some(transform) = self.fresh.transform else { return self.run_as_they_are(cases) };
        let products = transform.front(cases, self.fresh.support)?;
        if let Err(failure) = &products[0] {
            return Ok(vec![failure.clone()]);
        }
        let made = cases.iter().zip(products).map_while(|(case, product)| Some(case.with_classes(product.ok()?)));
        self.run_as_they_are(&made.collect::<Vec<_>>())
    }
}

impl DriverEngine<'_> {
    fn run_as_they_are(&mut self, cases: &[Case]) -> Result<Vec<Outcome>> {
        let mut fresh = self.fresh;
        fresh.transform = None;
        let flags = self.fresh.flags(&cases[0]);
        let is_worn = self.history.len() >= CASES_PER_PROCESS || self.history_bytes >= BYTES_PER_PROCESS;
        let running = self.session.take().filter(|session| session.flags == flags && !is_worn);
        if running.is_none() {
            (self.history, self.history_bytes) = (Vec::new(), 0);
        }
        if !self.stays_running || self.fresh.sits_out(&cases[0]) {
            return fresh.run_some(cases);
        }
        let session = match running.map_or_else(|| Session::start(self.fresh, &flags), |session| Ok(Ok(session)))? {
            Ok(session) => session,
            Err(outcome) => {
                self.stays_running = matches!(self.hosting, Hosting::Hosts { .. });
                if !outcome.crashed() {
                    return fresh.run_some(cases);
                }
                self.remember(&[&cases[0]]);
                return Ok(vec![outcome]);
            }
        };
        let batch: Vec<_> = cases.iter().take_while(|case| self.fresh.flags(case) == flags).collect();
        let (outcomes, session) = session.run(&batch, self.fresh.timeout)?;
        self.session = session;
        self.remember(&batch[..outcomes.len()]);
        Ok(outcomes)
    }
}
