//! Favours the forms that have made the subject's compiler do something new.
//!
//! A method is *novel* if its compilations show an event, or a pair of events, that no earlier method's did. Each family
//! of forms is then weighed by how often its methods were novel, against how often all were. Forms that a finding
//! needs are shunned instead, since one fault would otherwise hide the next.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Method;

/// A family starts as if it had been in so many average methods, so that one lucky method decides nothing.
const PRIOR_METHODS: f32 = 20.0;

/// The least and the most that a weight is multiplied by. No form may die out or take over.
const FAVOUR: (f32, f32) = (0.5, 4.0);

/// What a weight is multiplied by, each time that its form meets a fault that has been found.
const SHUNNED: f32 = 0.6;
const MOST_SHUNNED: f32 = 0.02;

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    methods: f32,
    novel: f32,
}

#[derive(Debug)]
pub struct Steering {
    /// A number for each event.
    events: HashMap<String, usize>,
    pairs: HashSet<(usize, usize)>,
    all: Tally,
    families: Vec<Tally>,
    shunned: Vec<f32>,
}

impl Steering {
    pub(super) fn new(families: usize) -> Steering {
        let (events, pairs, all) = (HashMap::new(), HashSet::new(), Tally::default());
        Steering { events, pairs, all, families: vec![all; families], shunned: vec![1.0; families] }
    }

    /// Forgets all but what to shun.
    pub fn restart(&mut self) {
        *self = Steering { shunned: std::mem::take(&mut self.shunned), ..Steering::new(self.families.len()) };
    }

    /// Says whether the method was novel.
    pub fn learn(&mut self, method: &Method, events: &BTreeSet<String>) -> bool {
        self.record(method.families(), events)
    }

    fn record(&mut self, families: BTreeSet<usize>, events: &BTreeSet<String>) -> bool {
        let mut numbers = Vec::new();
        for event in events {
            let next = self.events.len();
            numbers.push(*self.events.entry(event.clone()).or_insert(next));
        }
        let known = self.pairs.len();
        for (position, &first) in numbers.iter().enumerate() {
            self.pairs.extend(numbers[position..].iter().map(|&second| (first, second)));
        }
        let is_novel = self.pairs.len() > known;
        let count = |tally: &mut Tally| {
            tally.methods += 1.0;
            tally.novel += f32::from(is_novel);
        };
        count(&mut self.all);
        families.into_iter().for_each(|family| count(&mut self.families[family]));
        is_novel
    }

    /// Shuns the rarest form of a method that has been shrunk to a fault.
    pub fn shun(&mut self, method: &Method) {
        if let Some(family) = method.rarest_family() {
            self.shunned[family] = (self.shunned[family] * SHUNNED).max(MOST_SHUNNED);
        }
    }

    /// A factor for the weight of each family.
    pub(super) fn favour(&self) -> Vec<f32> {
        let average = (self.all.novel + 1.0) / (self.all.methods + 1.0);
        let mut factors = Vec::new();
        for (tally, shunned) in self.families.iter().zip(&self.shunned) {
            let rate = (tally.novel + average * PRIOR_METHODS) / (tally.methods + PRIOR_METHODS);
            factors.push((rate / average).clamp(FAVOUR.0, FAVOUR.1) * shunned);
        }
        factors
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_that_brings_news_is_favoured() {
        let mut steering = Steering::new(3);
        assert_eq!(steering.favour(), [1.0; 3]);
        for round in 0..50 {
            assert_eq!(steering.record([0].into(), &["old".to_owned()].into()), round == 0);
            assert!(steering.record([1].into(), &["old".to_owned(), format!("new {round}")].into()));
        }
        let favour = steering.favour();
        assert!(favour[0] < 0.6 && favour[1] > 1.5 && favour[2] == 1.0, "{favour:?}");
    }
}
