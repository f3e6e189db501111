//! Favours the mutations that have been reaching verdicts that were seldom seen.

use std::collections::HashMap;

use super::mutations::MUTATIONS;
use crate::Outcome;

#[derive(Clone)]
pub struct Rarity {
    /// How often each answer was given.
    answers: HashMap<String, u32>,
    /// For each mutation, the novelty of its answers so far, and how often it was used.
    earnings: [(u32, u32); MUTATIONS.len()],
}

/// What a new answer earns. The second of its kind earns half, and so on.
const NOVELTY: u32 = 1000;

/// No mutation is starved.
const LEAST_WEIGHT: u32 = 20;

impl Default for Rarity {
    fn default() -> Rarity {
        Rarity { answers: HashMap::new(), earnings: [(NOVELTY, 1); MUTATIONS.len()] }
    }
}

impl Rarity {
    /// Errors have few classes, so the first words of the message tell one check from another.
    pub fn record(&mut self, mutations: &[&str], reference: &Outcome) {
        let message = reference.stderr_text();
        let words = message.split_whitespace().filter(|word| word.chars().all(|c| c.is_ascii_alphabetic()));
        let seen = self.answers.entry(words.take(4).fold(reference.stdout_text().into_owned(), |key, word| key + word));
        let times = *seen.and_modify(|times| *times += 1).or_insert(1);
        for ((name, _), (novelty, uses)) in MUTATIONS.iter().zip(&mut self.earnings) {
            if mutations.contains(name) {
                *novelty += NOVELTY / times;
                *uses += 1;
            }
        }
    }

    pub fn weights(&self) -> impl Iterator<Item = u32> {
        self.earnings.iter().map(|(novelty, uses)| LEAST_WEIGHT + novelty / uses)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::End;

    #[test]
    fn a_mutation_that_finds_new_answers_gains_on_one_that_does_not() {
        let mut rarity = Rarity::default();
        let answer = |message: &str| Outcome::new("define", message, End::Exit(0));
        for round in 1..20 {
            rarity.record(&[MUTATIONS[0].0], &answer(&format!("Truncated at {round}")));
            rarity.record(&[MUTATIONS[1].0], &answer(&"x".repeat(round)));
        }
        let weights: Vec<_> = rarity.weights().collect();
        assert!(weights[1] > 3 * weights[0], "{weights:?}");
    }
}
