//! Shrinks a method as source.
//!
//! Starting a JVM costs more than running a method, so many edits are tried at once, as the methods of one program. The
//! first that still fails is taken, and the next batch starts at that edit. Methods of one program share the library's
//! profile, so the result is not sure to fail alone: every step is kept, for the caller to go back along.

use std::collections::HashSet;
use std::time::Duration;

use super::Job;
use super::bench::{Bench, Failure};
use crate::Result;
use crate::generators::Setting;
use crate::generators::source::{Ending, Method, Program};
use crate::oracle::Difference;

/// How long one method may be shrunk for.
const SHRINK_TIME: Duration = Duration::from_secs(40);

/// The edits in a batch after one was taken, when the next is likely to be taken too, and the most in any.
const FIRST_BATCH: usize = 8;
const LARGEST_BATCH: usize = 64;

/// Every try at a hang costs the whole time limit, so it gets one part in so many.
const HANG_SHARE: u32 = 5;

impl Job<'_, '_> {
    /// Ever simpler methods that failed, starting with the given one.
    pub(super) fn shrink(&mut self, method: &Method, setting: &Setting, failure: &Failure) -> Result<Vec<Method>> {
        let (mut steps, mut tried) = (vec![method.clone()], HashSet::from([method.to_java(&Ending::Ignore)]));
        let started = std::time::Instant::now();
        let (mut edit, mut size, mut progressed) = (0, FIRST_BATCH, false);
        while started.elapsed() < SHRINK_TIME.min(self.shared.campaign.timeout * 4) && !self.shared.is_interrupted() {
            let (best, mut batch) = (&steps[steps.len() - 1], Vec::new());
            while batch.len() < size
                && let Some(candidate) = best.edited(edit)
            {
                if tried.insert(candidate.to_java(&Ending::Ignore)) {
                    batch.push((edit, candidate));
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
            let program = Program { methods: batch.iter().map(|(_, candidate)| candidate.clone()).collect() };
            match self.first_failing(&program, setting, failure)? {
                Some(position) => {
                    for (_, untaken) in &batch[position + 1..] {
                        tried.remove(&untaken.to_java(&Ending::Ignore));
                    }
                    let (taken, candidate) = batch.swap_remove(position);
                    steps.push(candidate);
                    (edit, size, progressed) = (taken, FIRST_BATCH, true);
                }
                None => size = LARGEST_BATCH.min(size * 2),
            }
        }
        Ok(steps)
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
