//! A new process for each case, exactly as a user would run it.

use std::borrow::Cow;
use std::time::Duration;

use super::Engine;
use super::session::Session;
use crate::oracle::Comparison;
use crate::{Case, End, Invocation, Jvm, Outcome, Pair, Result, Support, Transform};

#[derive(Clone, Copy)]
pub struct FreshEngine<'a> {
    pub jvm: &'a Jvm,
    pub support: &'a Support,
    pub timeout: Duration,
    /// The tool that cases go through first. Only a subject has one.
    pub transform: Option<&'a Transform>,
    is_subject: bool,
}

impl<'a> FreshEngine<'a> {
    pub fn pair(jvms: &'a Pair<Jvm>, support: &'a Support, timeout: Duration) -> Pair<FreshEngine<'a>> {
        let engine = |jvm, is_subject| FreshEngine { jvm, support, timeout, transform: None, is_subject };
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

    /// The case as this JVM gets it. The inner error is how the transform failed.
    pub(crate) fn transformed<'c>(&self, case: &'c Case) -> Result<Result<Cow<'c, Case>, Outcome>> {
        let classes = match (&case.transformed, self.transform) {
            (Some(classes), _) if self.is_subject => Ok(classes.clone()),
            (_, Some(transform)) => transform.alone(case, self.support)?,
            _ => return Ok(Ok(Cow::Borrowed(case))),
        };
        Ok(classes.map(|classes| Cow::Owned(case.with_classes(classes))))
    }

    /// Whether this is the reference, and the case needs none.
    pub(super) fn sits_out(&self, case: &Case) -> bool {
        !self.is_subject && case.comparison == Comparison::Allowed
    }

    /// Only the subject runs the earlier cases: the reference's answer must not depend on them.
    fn run_in_driver(&self, case: &Case) -> Result<Outcome> {
        let cases = if self.is_subject { case.sequence() } else { vec![case] };
        Ok(match Session::start(*self, &self.flags(case))? {
            Ok(session) => session.run(&cases, self.timeout)?.0.pop().expect("a sequence has a last case"),
            Err(outcome) => outcome,
        })
    }
}

impl Engine for FreshEngine<'_> {
    fn timeout(&mut self) -> &mut Duration {
        &mut self.timeout
    }

    fn run_some(&mut self, cases: &[Case]) -> Result<Vec<Outcome>> {
        let case = &match self.transformed(&cases[0])? {
            Ok(case) => case,
            Err(failure) => return Ok(vec![failure]),
        };
        if self.sits_out(case) {
            return Ok(vec![Outcome::new("", "", End::Exit(0))]);
        }
        if case.earlier.is_some() {
            return Ok(vec![self.run_in_driver(case)?]);
        }
        let scratch = self.support.new_folder()?;
        self.support.write(case, scratch.path())?;
        let folder = Some(scratch.path().to_owned());
        let invocation = Invocation { folder, timeout: self.timeout, ..Invocation::new(self.arguments(case)) };
        Ok(vec![self.jvm.run(&invocation)?.with_crash_files(scratch.path())])
    }
}
