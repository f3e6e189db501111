//! Makes a case smaller, while it shows the same kind of difference.

use proptest::strategy::ValueTree;

use crate::engines::Engine;
use crate::oracle::{Comparison, judge};
use crate::reduction::halves;
use crate::{Case, Outcome, Pair, Result};

/// `outcomes` are those of the tree's current case.
pub fn shrink(
    tree: &mut dyn ValueTree<Value = Case>,
    outcomes: &Pair<Outcome>,
    engines: &mut Pair<impl Engine>,
    is_known: impl Fn(&Pair<Outcome>) -> bool,
    may_go_on: impl Fn() -> bool,
) -> Result<Case> {
    let mut best = tree.current();
    let comparison = best.comparison;
    // Two other verdicts would be another finding.
    let symptom = |outcomes: &Pair<Outcome>| {
        let verdicts = (comparison == Comparison::Verdict).then(|| outcomes.map(|outcome| outcome.stdout.clone()));
        (judge(outcomes, comparison), verdicts, is_known(outcomes))
    };
    let wanted = symptom(outcomes);
    let mut has_candidate = tree.simplify();
    while has_candidate && may_go_on() {
        let candidate = tree.current();
        has_candidate = if candidate == best || symptom(&engines.run(&candidate)?) == wanted {
            best = candidate;
            tree.simplify()
        } else {
            tree.complicate()
        };
    }
    Ok(best)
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
