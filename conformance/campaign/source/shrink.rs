//! Shrinks a method as source.
//!
//! Starting a JVM costs more than running a method, so many edits are tried at once, as the methods of one program. The
//! shortest that still fails is taken, and the next batch starts at that edit. Methods of one program share the library's
//! profile, so the result is not sure to fail alone: every step is kept, for the caller to go back along.

use std::collections::HashSet;
use std::time::Instant;

use super::Job;
use super::bench::{Bench, Failure};
use crate::Result;
use crate::campaign::investigation::Sighting;
use crate::generators::Setting;
use crate::generators::source::{Ending, Method, Program};
use crate::oracle::Difference;

/// A method is shrunk for at most so many times the time limit.
const SHRINK_TIMEOUTS: u32 = 6;

/// The edits in a batch after one was taken, when the next is likely to be taken too, and the most in any.
const FIRST_BATCH: usize = 16;
const LARGEST_BATCH: usize = 64;

/// Every try at a hang costs the whole time limit, so it gets one part in so many.
const HANG_SHARE: u32 = 5;

impl<'a> Job<'a, '_> {
    /// Ever simpler methods that failed, starting with the given one.
    pub(super) fn shrink(&mut self, method: &Method, setting: &Setting, failure: &Failure) -> Result<Vec<Method>> {
        let (mut steps, mut tried) = (vec![method.clone()], HashSet::from([method.to_java(&Ending::Ignore)]));
        let has_time = self.shrink_timer();
        let (mut edit, mut size, mut progressed) = (0, FIRST_BATCH, false);
        while has_time() {
            let (best, mut batch) = (&steps[steps.len() - 1], Vec::new());
            while batch.len() < size
                && let Some(candidate) = best.edited(edit)
            {
                let text = candidate.to_java(&Ending::Ignore);
                if tried.insert(text.clone()) {
                    batch.push((edit, candidate, text));
                }
                edit += 1;
            }
            if batch.is_empty() {
                if !std::mem::take(&mut progressed) {
                    break;
                }
                edit = 0;
                continue;
            }
            batch.sort_by_key(|(.., text)| text.len());
            let program = Program { methods: batch.iter().map(|(_, candidate, _)| candidate.clone()).collect() };
            match self.first_failing(&program, setting, failure)? {
                Some(position) => {
                    for (.., untaken) in &batch[position + 1..] {
                        tried.remove(untaken);
                    }
                    let (taken, candidate, _) = batch.swap_remove(position);
                    steps.push(candidate);
                    (edit, size, progressed) = (taken, FIRST_BATCH, true);
                }
                None => size = LARGEST_BATCH.min(size * 2),
            }
        }
        Ok(steps)
    }

    /// Shrinks methods that fail only together, an edit at a time.
    pub(super) fn shrink_together(
        &mut self,
        mut program: Program,
        mut best: Sighting,
        setting: &Setting,
        failure: &Failure,
    ) -> Result<Sighting> {
        let (has_time, mut edit) = (self.shrink_timer(), 0);
        while has_time()
            && let Some(candidate) = program.edited(edit)
        {
            let text = candidate.to_java();
            let found = if text == program.to_java() { None } else { self.attempt(text, setting, failure, 1)? };
            match found {
                Some(sighting) => (program, best) = (candidate, sighting),
                None => edit += 1,
            }
        }
        Ok(best)
    }

    /// Says whether there is still time to shrink.
    fn shrink_timer(&self) -> impl Fn() -> bool + use<'a> {
        let (shared, deadline) = (self.shared, Instant::now() + self.shared.campaign.timeout * SHRINK_TIMEOUTS);
        move || Instant::now() < deadline && !shared.is_interrupted()
    }

    fn first_failing(&mut self, program: &Program, setting: &Setting, failure: &Failure) -> Result<Option<usize>> {
        let (mut subject, count) = (self.shared.fresh.subject, program.methods.len());
        if failure.difference == Difference::Hang {
            subject.timeout /= HANG_SHARE;
        }
        let bench = Bench::new(program, setting, &mut self.javac, subject.support)?;
        let is_wrong_value = failure.difference == Difference::Stdout;
        let expected = if is_wrong_value { bench.answers(self.shared.fresh.reference, count)? } else { Vec::new() };
        let mut next = 0;
        while next < count && !self.shared.is_interrupted() {
            let run = bench.run(subject, &(next..count).collect::<Vec<_>>())?;
            for digest in &run.digests {
                if is_wrong_value && expected[next].as_ref().is_some_and(|expected| expected != digest) {
                    return Ok(Some(next));
                }
                next += 1;
            }
            match run.failure() {
                Some(found) if next < count && found == *failure => return Ok(Some(next)),
                Some(_) => next += 1,
                None => {}
            }
        }
        Ok(None)
    }
}
