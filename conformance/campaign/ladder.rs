//! Takes a subject up the ladder, in processes of its own, since a young JVM cannot run the driver.
//!
//! Most JVMs pass all rungs, which one process shows. Otherwise rungs are tried as soon as the opcodes that they need
//! have passed: some together, and one by one where that fails. Every rung that fails is saved.

use std::collections::BTreeSet;

use cupping_classfile::Opcode;

use super::investigation::Sighting;
use super::worker::Worker;
use crate::engines::Engine;
use crate::finding::Recurrence;
use crate::generators::ladder::{self, NEEDED_TOGETHER, rungs};
use crate::oracle::{Verdict, judge};
use crate::{Case, Outcome, Pair, Result};

/// About the square root of the number of rungs, which makes the fewest processes if a few fail.
const RUNGS_TOGETHER: usize = 16;

pub(super) struct Climb<'a, 'w> {
    worker: &'w mut Worker<'a>,
    class_version: u16,
    passed: BTreeSet<&'static str>,
    failed: BTreeSet<&'static str>,
    /// The numbers of the rungs that have not run.
    left: Vec<usize>,
    /// Whether the subject runs in the driver, which sets apart what the JVM prints of its own accord.
    is_talkative: bool,
    /// Rungs that failed together. That is a finding if none fails alone.
    failed_together: Option<Sighting>,
}

impl<'a, 'w> Climb<'a, 'w> {
    pub fn run(worker: &'w mut Worker<'a>) -> Result<()> {
        let (shared, without) = (worker.shared, &worker.shared.campaign.without);
        let left = (0..rungs().len()).filter(|&number| !without.contains(rungs()[number].name)).collect();
        let all = Opcode::ALL.iter().map(|opcode| opcode.name()).filter(|name| !without.contains(name)).collect();
        let mut climb = Climb {
            worker,
            class_version: shared.class_version,
            passed: all,
            failed: BTreeSet::new(),
            left,
            is_talkative: false,
            failed_together: None,
        };
        if let Some(silent) = ladder::case(0, &climb.passed, climb.class_version) {
            let outcome = climb.run_case(&silent)?.subject;
            climb.is_talkative = outcome.succeeded() && !outcome.stdout.is_empty();
        }
        let whole = climb.left.iter().filter_map(|&number| Some((number, climb.build(number)?)));
        if climb.pass_together(&whole.filter(|&(number, _)| !rungs()[number].is_fallback).collect::<Vec<_>>())? {
            return Ok(());
        }
        climb.passed.clear();
        while let group @ [_, ..] = &climb.next()[..] {
            if !climb.pass_together(group)? {
                for (number, case) in group {
                    if shared.is_interrupted() {
                        return Ok(());
                    }
                    // An earlier rung of the group may have shown that one of its opcodes is wrong.
                    if climb.build(*number).as_ref() == Some(case) {
                        climb.try_alone(*number, case)?;
                    }
                }
            }
            (shared.progress)(&shared.report());
        }
        if let Some(seen) = climb.failed_together.take().filter(|_| climb.failed.is_empty()) {
            let (number, known) = (rungs().len(), shared.known(&seen.outcomes, seen.case.comparison));
            shared.report().record(
                &seen.case,
                &seen.outcomes.reference,
                Verdict::Differ(seen.difference),
                known,
                Vec::new(),
            );
            if known.is_none() {
                let cause = "several rungs together".to_owned();
                climb.worker.save(number as u64, shared.started.elapsed(), seen, Recurrence::Alone, cause)?;
            }
        }
        Ok(())
    }

    fn build(&self, number: usize) -> Option<Case> {
        let rung = &rungs()[number];
        if self.failed.contains(rung.name) || rung.is_fallback && self.passed.contains(rung.name) {
            return None;
        }
        let without = &self.worker.shared.campaign.without;
        ladder::case(number, &self.passed, self.class_version).filter(|case| without.used_by(&case.classes).is_empty())
    }

    /// The first rungs that can be built. A fallback comes alone, and only if no earlier rung can.
    fn next(&self) -> Vec<(usize, Case)> {
        let ready = self.left.iter().filter_map(|&number| Some((number, self.build(number)?)));
        let mut group: Vec<_> = ready.take(RUNGS_TOGETHER).collect();
        if let Some(place) = group.iter().position(|&(number, _)| rungs()[number].is_fallback) {
            group.truncate(place.max(1));
        }
        group
    }

    fn run_case(&mut self, case: &Case) -> Result<Pair<Outcome>> {
        if self.is_talkative {
            return self.worker.engines.run(case);
        }
        let mut subject = self.worker.shared.fresh.subject;
        Ok(Pair { reference: self.worker.engines.reference.run(case)?, subject: subject.run(case)? })
    }

    fn pass_together(&mut self, group: &[(usize, Case)]) -> Result<bool> {
        if group.len() < 2 || !NEEDED_TOGETHER.iter().all(|name| self.passed.contains(name)) {
            return Ok(false);
        }
        let whole = ladder::together(&Vec::from_iter(group.iter().map(|(_, case)| case)), self.class_version);
        let outcomes = self.run_case(&whole)?;
        match judge(&outcomes, whole.comparison) {
            Verdict::Agree if outcomes.reference.succeeded() => {}
            Verdict::Differ(difference) => {
                self.failed_together = Some(Sighting { case: whole, difference, outcomes });
                return Ok(false);
            }
            _ => return Ok(false),
        }
        group.iter().for_each(|(number, case)| self.record(*number, case, &outcomes, Verdict::Agree, None));
        Ok(true)
    }

    fn try_alone(&mut self, number: usize, case: &Case) -> Result<()> {
        let (shared, outcomes) = (self.worker.shared, self.run_case(case)?);
        let (verdict, known) = (judge(&outcomes, case.comparison), shared.known(&outcomes, case.comparison));
        if let Verdict::Differ(difference) = verdict {
            self.failed.insert(case.features[0]);
            self.passed.remove(case.features[0]);
            if known.is_none() && shared.campaign.shard.has(number as u64) {
                let (cause, seen) = (
                    case.features[0].to_owned(),
                    Sighting { case: case.clone(), difference, outcomes: outcomes.clone() },
                );
                self.worker.save(number as u64, shared.started.elapsed(), seen, Recurrence::Alone, cause)?;
            }
        }
        self.record(number, case, &outcomes, verdict, known);
        Ok(())
    }

    /// Every shard climbs the whole ladder, and counts its own rungs.
    fn record(&mut self, number: usize, case: &Case, outcomes: &Pair<Outcome>, verdict: Verdict, known: Option<&str>) {
        self.left.retain(|&other| other != number);
        if verdict == Verdict::Agree {
            self.passed.insert(case.features[0]);
        }
        let mut report = self.worker.shared.report();
        report.lacking = self.failed.iter().map(ToString::to_string).collect();
        if self.worker.shared.campaign.shard.has(number as u64) {
            let results = self.worker.shared.generator.results(&outcomes.reference);
            report.record(case, &outcomes.reference, verdict, known, results);
        }
    }
}
