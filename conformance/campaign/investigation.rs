//! From a difference that was seen once to a saved finding.
//!
//! Most differences recur in fresh processes, and the case is then shrunk. One that does not is the subject's fault
//! all the same, unless the reference does not repeat its own answer. It is run again after the cases that the same
//! process had run before, and that sequence is shrunk. If even this shows nothing, all of it is saved as it was seen.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Saved;
use super::shrink::shorten;
use super::worker::{Tree, Worker};
use crate::engines::Engine;
use crate::finding::{Finding, Origin, Recurrence};
use crate::generators::Kind;
use crate::oracle::{Difference, Excuse, Verdict, explain, judge};
use crate::reduction::Reduction;
use crate::symptom::symptom;
use crate::{Case, End, Outcome, Pair, Result, link_order};

/// How long one finding may be shrunk for: by its generator, and then as assembly text.
const SHRINK_TIME: Duration = Duration::from_secs(10);
const REDUCE_TIME: Duration = Duration::from_secs(5);

/// With a transform, each step that is kept costs a start of the tool. There is then no time for assembly text.
const TRANSFORM_SHRINK_TIME: Duration = Duration::from_secs(45);

/// How long a sequence of cases may be shrunk for. Each try starts two JVMs.
const SHORTEN_TIME: Duration = Duration::from_secs(20);

/// A case that takes over one part in so many of the timeout is slow, and may overrun it on a busy machine.
const SLOW_SHARE: u32 = 4;

/// A case, and how it differed.
pub(super) struct Sighting {
    pub case: Case,
    pub difference: Difference,
    pub outcomes: Pair<Outcome>,
}

impl<'a> Worker<'a> {
    /// Gives the final verdict. `history` is all that the subject's process had run, up to this case.
    pub(super) fn investigate(
        &mut self,
        number: u64,
        draw: &dyn Fn() -> Result<Tree>,
        first: Sighting,
        history: &[Arc<Case>],
    ) -> Result<Verdict> {
        let (shared, campaign) = (self.shared, self.shared.campaign);
        if link_order::explains(&first.case, &first.outcomes, &mut self.engines)? {
            return Ok(Verdict::NotCompared(Excuse::LinkOrder));
        }
        if shared.confirmed.load(Relaxed) >= campaign.max_findings && campaign.keep_going {
            return Ok(Verdict::Differ(first.difference));
        }
        let started = Instant::now();
        let insistent = shared.generator.insistent(&first.case);
        let outcomes = shared.fresh.clone().run(&insistent)?;
        let (verdict, is_slow) =
            (judge(&outcomes, first.case.comparison), started.elapsed() > campaign.timeout / SLOW_SHARE);
        let found_after = shared.started.elapsed();

        if let Verdict::Differ(difference) = verdict {
            if shared.claim_finding() {
                let confirmed = Sighting { case: insistent, difference, outcomes };
                self.shrink_and_save(number, found_after, draw, confirmed, &first.outcomes)?;
            }
            return Ok(verdict);
        }
        // A subject without the driver may differ from a reference with it, since messages name class loaders.
        let comparison = first.case.comparison;
        let agree = |one: &Outcome, other: &Outcome| {
            judge(&Pair { subject: one.clone(), reference: other.clone() }, comparison) == Verdict::Agree
        };
        if agree(&first.outcomes.subject, &outcomes.reference) {
            return Ok(Verdict::Agree);
        }
        if first.difference != Difference::Crash && !agree(&first.outcomes.reference, &outcomes.reference) {
            let in_new_driver = Case { earlier: Some(Vec::new()), ..first.case.clone() };
            if !agree(&first.outcomes.reference, &shared.fresh.reference.clone().run(&in_new_driver)?) {
                return Ok(Verdict::NotCompared(Excuse::Unconfirmed));
            }
        }
        if first.outcomes.subject.end == End::Timeout && is_slow {
            return Ok(verdict);
        }
        let verdict = Verdict::Differ(first.difference);
        if shared.claim_finding() {
            let (sighting, recurrence) = self.after_earlier_cases(first, history)?;
            let cause = format!("{recurrence}\n{}", symptom(&sighting.outcomes, sighting.case.comparison));
            self.save(number, found_after, sighting, recurrence, cause)?;
        }
        Ok(verdict)
    }

    fn shrink_and_save(
        &mut self,
        number: u64,
        found_after: Duration,
        draw: &dyn Fn() -> Result<Tree>,
        confirmed: Sighting,
        first_seen: &Pair<Outcome>,
    ) -> Result<()> {
        let (shared, campaign, comparison) = (self.shared, self.shared.campaign, confirmed.case.comparison);
        // Every try at a hang costs the whole timeout, and fresh processes confirm the result anyway.
        if confirmed.difference == Difference::Hang {
            *self.engines.subject.timeout() = campaign.timeout / 10;
        }
        let time =
            if campaign.transform.is_some() { TRANSFORM_SHRINK_TIME } else { SHRINK_TIME.min(campaign.timeout * 2) };
        let deadline = Instant::now() + time;
        let shrunk = self.shrink(draw, first_seen, || Instant::now() < deadline && !shared.is_interrupted())?;
        let mut smallest = self.smaller_of(confirmed, shrunk)?;
        let cause = format!("{}\n{}", smallest.case.features.join(", "), symptom(&smallest.outcomes, comparison));
        // A user's own program could do anything with lines missing, and classes must stay what their source says.
        let has_source = smallest.case.source.is_some();
        let may_be_cut = campaign.generator != Kind::Mutate && !has_source;
        if may_be_cut && campaign.transform.is_none() && shared.report().alike(&cause).is_none() {
            let has_time = shared.time_for(REDUCE_TIME);
            let reduced = Reduction::run(smallest.case.clone(), &mut self.engines, &|_| has_time())?.map(|it| it.case);
            if let Ok(reduced) = reduced {
                smallest = self.smaller_of(smallest, reduced)?;
            }
        }
        (*self.engines.subject.timeout(), *self.engines.reference.timeout()) = (campaign.timeout, campaign.timeout);
        // The flags of a Java file go into its header. The last go first, since they may need those before them.
        for flag in smallest.case.modes.subject.clone().iter().rev().filter(|_| has_source) {
            let mut case = smallest.case.clone();
            case.modes.subject.retain(|other| other != flag);
            if !shared.is_interrupted()
                && let Some(again) = self.confirm_as(&case, smallest.difference)?
            {
                smallest = again;
            }
        }
        let shown = self.with_values(&smallest)?.unwrap_or(smallest);
        self.save(number, found_after, shown, Recurrence::Alone, cause)
    }

    fn after_earlier_cases(&self, first: Sighting, history: &[Arc<Case>]) -> Result<(Sighting, Recurrence)> {
        let in_batch = self.shared.fresh.subject.transform.and_then(|tool| tool.recall_as(&first.case, false)?.ok());
        if in_batch.is_some()
            && let Some(again) =
                self.confirm_as(&Case { transformed: in_batch, ..first.case.clone() }, first.difference)?
        {
            return Ok((again, Recurrence::InBatch));
        }
        let Some((_, earlier)) = history.split_last() else { return Ok((first, Recurrence::Never)) };
        let first = Sighting { case: Case { earlier: Some(earlier.to_vec()), ..first.case }, ..first };
        let recurs = |case: &Case| self.confirm_as(case, first.difference);
        let Some(mut shortest) = recurs(&first.case)? else { return Ok((first, Recurrence::Never)) };
        shorten(earlier.to_vec(), self.shared.time_for(SHORTEN_TIME), |fewer| {
            let Some(again) = recurs(&Case { earlier: Some(fewer.to_vec()), ..first.case.clone() })? else {
                return Ok(false);
            };
            shortest = again;
            Ok(true)
        })?;
        Ok((shortest, Recurrence::InDriver))
    }

    pub(super) fn save(
        &self,
        number: u64,
        after: Duration,
        seen: Sighting,
        recurrence: Recurrence,
        cause: String,
    ) -> Result<()> {
        let (shared, campaign) = (self.shared, self.shared.campaign);
        let Sighting { case, difference, outcomes } = seen;
        let (features, size) = (case.features.iter().map(ToString::to_string).collect(), case.size());
        let origin = Origin { generator: campaign.generator, seed: campaign.seed, case: number };
        let finding = Finding::new(Some(origin), case, difference, recurrence, &outcomes, &shared.fresh)?;
        // The lock is held while saving, so that two jobs never save one cause.
        let mut report = shared.report();
        if let Some(cases) = report.alike(&cause) {
            cases.push(number);
            return Ok(());
        }
        report.findings.push(Saved {
            case: number,
            found_after: after.as_secs_f64(),
            difference,
            folder: finding.save(&outcomes, shared.fresh.subject.support, &campaign.out)?,
            cause,
            features,
            size,
            alike: Vec::new(),
            explanation: finding.notes() + &explain(&outcomes),
        });
        Ok(())
    }

    /// Runs a case in fresh processes.
    fn confirm(&self, case: &Case) -> Result<Option<Sighting>> {
        let case = self.shared.generator.insistent(case);
        let outcomes = self.shared.fresh.clone().run(&case)?;
        Ok(match judge(&outcomes, case.comparison) {
            Verdict::Differ(difference) => Some(Sighting { case, difference, outcomes }),
            _ => None,
        })
    }

    fn confirm_as(&self, case: &Case, difference: Difference) -> Result<Option<Sighting>> {
        Ok(self.confirm(case)?.filter(|again| again.difference == difference))
    }

    /// The same difference, with values in place of the digests that the case prints.
    fn with_values(&self, seen: &Sighting) -> Result<Option<Sighting>> {
        match self.shared.generator.with_values(&seen.case) {
            Some(case) if seen.difference.is_in_output() => self.confirm_as(&case, seen.difference),
            _ => Ok(None),
        }
    }

    /// The reason for a difference, if it is known by what the case printed or by the values behind that.
    pub(super) fn known(&self, seen: &Sighting) -> Result<Option<&'a str>> {
        let reason = self.shared.known(&seen.outcomes, seen.case.comparison);
        if reason.is_some() || self.shared.campaign.known.is_empty() {
            return Ok(reason);
        }
        Ok(self.with_values(seen)?.and_then(|shown| self.shared.known(&shown.outcomes, shown.case.comparison)))
    }

    /// Takes the shrunk case only if it is still a new difference in fresh processes.
    fn smaller_of(&self, confirmed: Sighting, shrunk: Case) -> Result<Sighting> {
        if shrunk != confirmed.case
            && let Some(again) = self.confirm(&shrunk)?
            && self.known(&again)?.is_none()
        {
            return Ok(again);
        }
        Ok(confirmed)
    }
}
