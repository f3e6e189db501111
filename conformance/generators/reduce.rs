//! Shrinking by delta debugging, behind proptest's interface.
//!
//! proptest's own shrinker makes one pass, and tries to drop each item of a list once. Programs
//! need more: dropping runs of steps, and going round again, since one edit often frees another.

use std::fmt::Debug;

use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::TestRunner;

/// A value that lists its own simplifications.
pub(super) trait Reduce: Clone + Debug {
    /// Offers every edit, the boldest first. Each must make the value simpler, so that shrinking ends.
    fn offer_edits(&mut self, editor: &mut Editor);
}

/// Takes up exactly one of the edits that it is offered.
pub(super) struct Editor {
    wanted: usize,
    offered: usize,
}

impl Editor {
    /// Whether the caller should make the edit that it is offering.
    pub fn accepts(&mut self) -> bool {
        self.offered += 1;
        self.offered == self.wanted + 1
    }

    pub fn reset<T: PartialEq>(&mut self, value: &mut T, simplest: T) {
        if *value != simplest && self.accepts() {
            *value = simplest;
        }
    }

    /// Offers to drop each item, unless it is the only one.
    pub fn thin_to_one<T>(&mut self, items: &mut Vec<T>) {
        for index in 0..items.len() {
            if items.len() > 1 && self.accepts() {
                items.remove(index);
            }
        }
    }

    /// Offers to drop all the items, then each half, and so on down to each one.
    pub fn thin<T>(&mut self, items: &mut Vec<T>) {
        let length = items.len();
        let halve = |&size: &usize| (size > 1).then(|| size.div_ceil(2));
        for size in std::iter::successors(Some(length.max(1)), halve) {
            for start in (0..length).step_by(size) {
                if self.accepts() {
                    items.drain(start..length.min(start + size));
                }
            }
        }
    }
}

/// A value after one of its edits, if it has so many.
pub(super) fn edited<T: Reduce>(value: &T, edit: usize) -> Option<T> {
    let (mut candidate, mut editor) = (value.clone(), Editor { wanted: edit, offered: 0 });
    candidate.offer_edits(&mut editor);
    if editor.offered > edit { Some(candidate) } else { None }
}

/// Draws values from the inner strategy, and shrinks them by their own edits.
#[derive(Clone, Debug)]
pub(super) struct Reducing<S>(pub S);

impl<S: Strategy<Value: Reduce>> Strategy for Reducing<S> {
    type Tree = Reduction<S::Value>;
    type Value = S::Value;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        Ok(Reduction { best: self.0.new_tree(runner)?.current(), candidate: None, edit: 0, progressed: false })
    }
}

pub(super) struct Reduction<T> {
    /// The simplest value known to fail.
    best: T,
    candidate: Option<T>,
    edit: usize,
    /// Whether any edit of this round was kept.
    progressed: bool,
}

impl<T: Reduce> Reduction<T> {
    fn propose(&mut self) -> bool {
        loop {
            self.candidate = edited(&self.best, self.edit);
            if self.candidate.is_some() {
                return true;
            }
            if !std::mem::take(&mut self.progressed) {
                return false;
            }
            self.edit = 0;
        }
    }
}

impl<T: Reduce> ValueTree for Reduction<T> {
    type Value = T;

    fn current(&self) -> T {
        self.candidate.as_ref().unwrap_or(&self.best).clone()
    }

    fn simplify(&mut self) -> bool {
        if let Some(failed) = self.candidate.take() {
            (self.best, self.progressed) = (failed, true);
        }
        self.propose()
    }

    fn complicate(&mut self) -> bool {
        self.candidate.take().is_some() && {
            self.edit += 1;
            self.propose()
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::TestError;

    use super::*;

    impl Reduce for Vec<u8> {
        fn offer_edits(&mut self, editor: &mut Editor) {
            editor.thin(self);
            self.iter_mut().for_each(|item| editor.reset(item, 0));
        }
    }

    #[test]
    fn proptest_shrinks_to_a_minimum() {
        let result = TestRunner::deterministic().run(&Reducing(prop::collection::vec(0..4u8, 100)), |items| {
            prop_assert!(items.len() < 2 || items[items.len() - 1] != 3);
            Ok(())
        });
        assert!(matches!(result, Err(TestError::Fail(_, items)) if items == [0, 3]));
    }
}
