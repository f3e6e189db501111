//! Engines run cases on one JVM, and know nothing of where cases come from or how they are judged.

mod driver;
mod fresh;
pub(crate) mod protocol;
mod session;

pub use driver::{DriverEngine, Hosting};
pub use fresh::FreshEngine;

use std::time::Duration;

use crate::{Case, Outcome, Pair, Result};

pub trait Engine {
    /// Runs cases from the front of a batch, at least one, and gives their outcomes. It returns
    /// early after a case that was slow to fail, so that its caller can react.
    fn run_some(&mut self, cases: &[Case]) -> Result<Vec<Outcome>>;

    /// How long the JVM may take over one case.
    fn timeout(&mut self) -> &mut Duration;

    fn run(&mut self, case: &Case) -> Result<Outcome> {
        Ok(self.run_some(std::slice::from_ref(case))?.remove(0))
    }
}

impl<E: Engine> Pair<E> {
    pub fn run(&mut self, case: &Case) -> Result<Pair<Outcome>> {
        Ok(Pair { reference: self.reference.run(case)?, subject: self.subject.run(case)? })
    }

    /// Runs on both JVMs as many cases as the subject takes at once.
    pub fn run_some(&mut self, cases: &[Case]) -> Result<Vec<Pair<Outcome>>> {
        let subject = self.subject.run_some(cases)?;
        let mut reference = Vec::with_capacity(subject.len());
        while reference.len() < subject.len() {
            reference.extend(self.reference.run_some(&cases[reference.len()..subject.len()])?);
        }
        Ok(subject.into_iter().zip(reference).map(|(subject, reference)| Pair { subject, reference }).collect())
    }
}
