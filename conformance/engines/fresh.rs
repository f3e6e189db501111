//! A new process for each case, exactly as a user would run it.

use std::time::Duration;

use super::Engine;
use crate::error::At;
use crate::{Case, Invocation, Jvm, Outcome, Pair, Result, Support};

#[derive(Clone, Copy)]
pub struct FreshEngine<'a> {
    pub jvm: &'a Jvm,
    pub support: &'a Support,
    pub timeout: Duration,
    is_subject: bool,
}

impl<'a> FreshEngine<'a> {
    pub fn pair(jvms: &'a Pair<Jvm>, support: &'a Support, timeout: Duration) -> Pair<FreshEngine<'a>> {
        let engine = |jvm, is_subject| FreshEngine { jvm, support, timeout, is_subject };
        Pair { subject: engine(&jvms.subject, true), reference: engine(&jvms.reference, false) }
    }

    /// The flags that this JVM gets for a case.
    pub(crate) fn flags(&self, case: &Case) -> Vec<String> {
        let mode = if self.is_subject { &case.modes.subject } else { &case.modes.reference };
        mode.iter().filter(|_| !self.jvm.chooses_mode()).chain(&case.flags).cloned().collect()
    }

    /// All the arguments that this JVM gets for a case.
    pub(crate) fn arguments(&self, case: &Case) -> Vec<String> {
        self.flags(case).into_iter().chain(case.java_arguments().into_iter().map(str::to_owned)).collect()
    }
}

impl Engine for FreshEngine<'_> {
    fn timeout(&mut self) -> &mut Duration {
        &mut self.timeout
    }

    fn run_some(&mut self, cases: &[Case]) -> Result<Vec<Outcome>> {
        let case = &cases[0];
        let scratch = tempfile::tempdir_in(self.support.folder()).at(self.support.folder())?;
        self.support.write(case, scratch.path())?;
        let folder = Some(scratch.path().to_owned());
        Ok(vec![self.jvm.run(&Invocation {
            folder,
            timeout: self.timeout,
            ..Invocation::new(self.arguments(case))
        })?])
    }
}
