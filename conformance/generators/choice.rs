//! A weighted choice between strategies.
//!
//! `prop_oneof!` forks the random generator for every alternative that it might later shrink to,
//! which costs more than running the case. Shrinking is [`reduce`](super::reduce)'s job here.

use std::fmt::Debug;

use proptest::prelude::*;
use proptest::strategy::{NewTree, ValueTree};
use proptest::test_runner::TestRunner;

#[derive(Clone, Debug)]
pub(super) struct Choice<T: Debug> {
    /// Each alternative, with the sum of the weights up to and including its own.
    alternatives: Vec<(u32, BoxedStrategy<T>)>,
    total: u32,
}

impl<T: Debug> FromIterator<(u32, BoxedStrategy<T>)> for Choice<T> {
    fn from_iter<I: IntoIterator<Item = (u32, BoxedStrategy<T>)>>(weighted: I) -> Self {
        let mut total = 0;
        let accumulate = |(weight, strategy)| {
            total += weight;
            (total, strategy)
        };
        Choice { alternatives: weighted.into_iter().map(accumulate).collect(), total }
    }
}

impl<T: Debug> Strategy for Choice<T> {
    type Tree = Box<dyn ValueTree<Value = T>>;
    type Value = T;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let roll = (0..self.total).new_tree(runner)?.current();
        self.alternatives[self.alternatives.partition_point(|&(sum, _)| sum <= roll)].1.new_tree(runner)
    }
}

macro_rules! choice {
    ($($weight:expr => $strategy:expr),+ $(,)?) => {
        $crate::generators::choice::Choice::from_iter([$(($weight, proptest::strategy::Strategy::boxed($strategy))),+])
    };
}
pub(super) use choice;

/// True this many times in a hundred.
pub(super) fn percent(times: u8) -> impl Strategy<Value = bool> + Clone {
    (0..100u8).prop_map(move |roll| roll < times)
}

/// The item that an arbitrary number stands for.
pub(super) fn nth<T: Copy>(items: &[T], number: usize) -> T {
    items[number % items.len()]
}
