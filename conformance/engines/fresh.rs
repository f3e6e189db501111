//! A new process for each case, exactly as a user would run it.

use std::time::Duration;

use super::Engine;
use crate::error::At;
use crate::{Case, Invocation, Jvm, Outcome, Result, Support};

#[derive(Clone, Copy)]
pub struct FreshEngine<'a> {
    pub jvm: &'a Jvm,
    pub support: &'a Support,
    pub timeout: Duration,
}

impl Engine for FreshEngine<'_> {
    fn run_some(&mut self, cases: &[Case]) -> Result<Vec<Outcome>> {
        let case = &cases[0];
        let scratch = tempfile::tempdir_in(self.support.folder()).at(self.support.folder())?;
        self.support.write(case, scratch.path())?;
        let folder = Some(scratch.path().to_owned());
        Ok(vec![self.jvm.run(&Invocation {
            folder,
            timeout: self.timeout,
            ..Invocation::new(case.java_arguments())
        })?])
    }
}
