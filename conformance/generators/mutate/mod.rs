//! The `mutate` generator: the user's own programs, with changes to the bytecode that really runs.
//!
//! Each program first runs on the reference with a mark before every instruction. Only marked
//! instructions are changed, and a changed class must still verify.

mod changes;
mod corpus;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;

use self::corpus::{Corpus, Program};
use super::Generator;
use super::choice::nth;
use super::dice::Dice;
use super::reduce::{Editor, Reduce, Reducing};
use crate::engines::FreshEngine;
use crate::{Case, Outcome, Result};

#[derive(Clone)]
pub struct MutateGenerator(Arc<Corpus>);

impl MutateGenerator {
    /// Every class with a `main` method, in these class files, folders and jars, is a program.
    pub fn new(paths: &[PathBuf], reference: FreshEngine) -> Result<MutateGenerator> {
        Ok(MutateGenerator(Arc::new(Corpus::study(paths, reference)?)))
    }
}

impl Generator for MutateGenerator {
    fn strategy(&self) -> BoxedStrategy<Case> {
        let corpus = self.0.clone();
        let plan = (0..corpus.programs.len(), vec(any::<u64>(), 1..=4));
        Reducing(plan.prop_map(|(program, seeds)| Plan { program, seeds }))
            .prop_map(move |plan| plan.to_case(&corpus))
            .boxed()
    }

    fn results(&self, reference: &Outcome) -> Vec<String> {
        let unchanged = self.0.programs.iter().any(|program| program.outcome == *reference);
        let result = if unchanged { "printed what the original prints" } else { "printed something else" };
        vec![result.to_owned()]
    }

    fn remarks(&self) -> Vec<String> {
        self.0.left_out.clone()
    }

    fn block_size(&self) -> u64 {
        8
    }

    fn fork(&self) -> Box<dyn Generator> {
        Box::new(self.clone())
    }
}

#[derive(Clone, Debug)]
struct Plan {
    program: usize,
    /// One for each change.
    seeds: Vec<u64>,
}

/// How many places a change is tried at. Some instructions have none, and some changes do not verify.
const TRIES: usize = 30;

impl Plan {
    fn to_case(&self, corpus: &Corpus) -> Case {
        let Program { case, ran, .. } = &corpus.programs[self.program];
        let (mut case, mut texts) = (case.clone(), BTreeMap::new());
        for &seed in &self.seeds {
            let dice = &mut Dice::new(seed);
            let feature = (0..TRIES).find_map(|_| {
                let (index, line) = nth(ran, dice.roll() as usize);
                let mut text = texts.get(&index).or(corpus.texts.get(&case.classes[index].name))?.clone();
                let (feature, changed) = changes::change(&text, line, dice)?;
                text[line] = changed;
                case.classes[index].bytes = corpus.build(&text)?;
                texts.insert(index, text);
                Some(feature)
            });
            case.features.extend(feature.filter(|feature| !case.features.contains(feature)));
        }
        case
    }
}

impl Reduce for Plan {
    fn offer_edits(&mut self, editor: &mut Editor) {
        editor.thin(&mut self.seeds);
    }
}
