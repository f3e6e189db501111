//! Makes a case smaller, while it shows the same kind of difference.

use super::worker::{Tree, Worker};
use crate::oracle::{Comparison, judge};
use crate::reduction::halves;
use crate::{Case, Outcome, Pair, Result};

/// How many candidates a transform gets at once. All but the first are wanted only if those before them are refused.
const LOOK_AHEAD: usize = 48;

impl Worker<'_> {
    /// `draw` gives the case's tree anew, and `outcomes` are that case's.
    pub(super) fn shrink(
        &mut self,
        draw: &dyn Fn() -> Result<Tree>,
        outcomes: &Pair<Outcome>,
        may_go_on: impl Fn() -> bool,
    ) -> Result<Case> {
        let (shared, mut tree) = (self.shared, draw()?);
        let mut best = tree.current();
        let comparison = best.comparison;
        // Two other verdicts would be another finding.
        let symptom = |outcomes: &Pair<Outcome>| {
            let verdicts = (comparison == Comparison::Verdict).then(|| outcomes.map(|outcome| outcome.stdout.clone()));
            (judge(outcomes, comparison), verdicts, shared.known(outcomes, comparison).is_some())
        };
        let (wanted, mut decisions) = (symptom(outcomes), vec![true]);
        while step(&mut tree, decisions[decisions.len() - 1]) && may_go_on() {
            let candidate = tree.current();
            let mut is_kept = candidate == best;
            if !is_kept && shared.campaign.without.used_by(&candidate.classes).is_empty() {
                self.look_ahead(&candidate, draw, &decisions)?;
                is_kept = symptom(&self.engines.run(&candidate)?) == wanted;
            }
            if is_kept {
                best = candidate;
            }
            decisions.push(is_kept);
        }
        Ok(best)
    }

    /// Has a transform make the next candidates in one start. A tree cannot be copied, so another retraces its steps.
    fn look_ahead(&self, candidate: &Case, draw: &dyn Fn() -> Result<Tree>, decisions: &[bool]) -> Result<()> {
        let subject = self.shared.fresh.subject;
        let Some(transform) = subject.transform.filter(|transform| transform.recall(candidate).is_none()) else {
            return Ok(());
        };
        let (mut scout, mut candidates) = (draw()?, vec![candidate.clone()]);
        for &is_kept in decisions {
            step(&mut scout, is_kept);
        }
        while candidates.len() < LOOK_AHEAD && step(&mut scout, false) {
            candidates.push(scout.current());
        }
        transform.front(&candidates, subject.support).map(drop)
    }
}

/// Moves on to the next candidate, if there is one.
fn step(tree: &mut Tree, last_was_kept: bool) -> bool {
    if last_was_kept { tree.simplify() } else { tree.complicate() }
}

/// Drops ever shorter runs of items, as long as `still_fails` says so of the rest.
pub fn shorten<T: Clone>(
    mut items: Vec<T>,
    may_go_on: impl Fn() -> bool,
    mut still_fails: impl FnMut(&[T]) -> Result<bool>,
) -> Result<()> {
    let mut ranges = halves(items.len());
    while let Some(range) = ranges.next().filter(|_| may_go_on()) {
        if range.start >= items.len() {
            continue;
        }
        let mut fewer = items.clone();
        fewer.drain(range.start..range.end.min(items.len()));
        if still_fails(&fewer)? {
            items = fewer;
        }
    }
    Ok(())
}
