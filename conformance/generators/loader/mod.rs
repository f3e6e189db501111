//! The `loader` generator: damages a valid class, and asks each JVM for its verdict.
//!
//! A verdict is the stage at which the class is refused (defining, linking, initialising or use)
//! and the error's class; `Probe.java` prints it. The victims are `javac`'s output for the samples,
//! and small programs of the `code` generator, which add old versions and subroutines.

mod attributes;
mod bytecode;
mod mutations;
mod pool;
mod puzzle;
mod rarity;

use std::sync::Arc;

use cupping_classfile::builder::ClassBuilder;
use cupping_classfile::{ClassFile, Constant, Instruction, decode, flags};
use proptest::collection::vec;
use proptest::prelude::*;

use self::mutations::{Damage, MUTATIONS};
use self::rarity::Rarity;
use super::choice::{Choice, choice};
use super::dice::Dice;
use super::reduce::{Editor, Reduce, Reducing};
use super::{Generator, code};
use crate::case::outer;
use crate::javac::{Source, compile};
use crate::oracle::Comparison;
use crate::support::PROBE;
use crate::{Case, Class, Outcome, Result};

const CLASSIC: Source = ("Classic.java", include_str!("../../java/samples/Classic.java"));
const MODERN: Source = ("Modern.java", include_str!("../../java/samples/Modern.java"));

#[derive(Clone)]
pub struct LoaderGenerator {
    class_version: u16,
    samples: Arc<[Class]>,
    rarity: Rarity,
}

impl LoaderGenerator {
    /// Compiles the samples for JVMs that take classes up to this version.
    pub fn new(class_version: u16) -> Result<LoaderGenerator> {
        let options = |release| ["--release", release, "-g", "-parameters"];
        let mut samples = compile(&[CLASSIC], &options("8"))?;
        if class_version >= 61 {
            samples.extend(compile(&[MODERN], &options("17"))?);
        }
        Ok(LoaderGenerator { class_version, samples: samples.into(), rarity: Rarity::default() })
    }
}

impl Generator for LoaderGenerator {
    fn strategy(&self) -> BoxedStrategy<Case> {
        let victim = choice![
            2 => (0..self.samples.len()).prop_map(Victim::Sample),
            1 => code::programs(self.class_version, 8).prop_map(Victim::Program),
        ];
        let kinds: Choice<usize> =
            self.rarity.weights().zip(0..).map(|(weight, kind)| (weight, Just(kind).boxed())).collect();
        let mutation = (kinds, any::<u64>()).prop_map(|(kind, seed)| Mutation { kind, seed }).boxed();
        // The first fault hides the rest, so most cases have only one.
        let mutations = choice![3 => vec(mutation.clone(), 1), 1 => vec(mutation, 2..=3)];
        let samples = self.samples.clone();
        let class_version = self.class_version;
        let puzzle =
            move |seed| Plan { victim: Victim::Puzzle(puzzle::draw(seed, class_version)), mutations: Vec::new() };
        Reducing(choice![
            3 => (victim, mutations).prop_map(|(victim, mutations)| Plan { victim, mutations }),
            2 => any::<u64>().prop_map(puzzle),
        ])
        .prop_map(move |plan| plan.to_case(&samples))
        .boxed()
    }

    fn results(&self, reference: &Outcome) -> Vec<String> {
        reference.stdout_text().lines().take(1).map(str::to_owned).collect()
    }

    fn learn(&mut self, case: &Case, reference: &Outcome) {
        self.rarity.record(&case.features, reference);
    }

    fn block_size(&self) -> u64 {
        2048
    }

    fn fork(&self) -> Box<dyn Generator> {
        Box::new(self.clone())
    }
}

#[derive(Clone, Debug)]
struct Plan {
    victim: Victim,
    mutations: Vec<Mutation>,
}

#[derive(Clone, Debug)]
enum Victim {
    Sample(usize),
    Program(code::Program),
    /// It needs no damage.
    Puzzle(ClassBuilder),
}

#[derive(Clone, Debug)]
struct Mutation {
    /// An index into [`MUTATIONS`].
    kind: usize,
    seed: u64,
}

impl Plan {
    fn to_case(&self, samples: &[Class]) -> Case {
        let (name, valid, mut classes) = match &self.victim {
            Victim::Sample(index) => {
                let Class { name, bytes } = &samples[*index];
                let family = samples.iter().filter(|other| other.name != *name && outer(&other.name) == outer(name));
                let valid = ClassFile::parse(bytes).expect("javac writes valid classes");
                (name.as_str(), ClassBuilder::from(&valid), family.cloned().collect())
            }
            Victim::Program(program) => (code::CLASS_NAME, program.to_class(), Vec::new()),
            Victim::Puzzle(class) => (code::CLASS_NAME, class.clone(), Vec::new()),
        };
        let has_run = valid.methods.iter().any(|method| {
            valid.pool.get(method.name_index) == Some(Constant::Utf8(b"run"))
                && method.access_flags & flags::STATIC != 0
        });
        let user = if has_run { name } else { outer(name) };
        let bytes = self.damage(valid);
        let may_run = matches!(self.victim, Victim::Sample(_)) && ends_quickly(&bytes).unwrap_or(false);
        let puzzle = matches!(self.victim, Victim::Puzzle(_)).then_some("puzzle for the verifier");
        classes.insert(0, Class { name: name.to_owned(), bytes });
        Case {
            main: PROBE.to_owned(),
            arguments: [name].into_iter().chain(may_run.then_some(user)).map(str::to_owned).collect(),
            comparison: Comparison::Verdict,
            classes,
            support: &[PROBE],
            features: puzzle.into_iter().chain(self.mutations.iter().map(|it| MUTATIONS[it.kind].0)).collect(),
            ..Case::default()
        }
    }

    fn damage(&self, mut class: ClassBuilder) -> Vec<u8> {
        let damages = || self.mutations.iter().map(|mutation| (MUTATIONS[mutation.kind].1, Dice::new(mutation.seed)));
        for (damage, mut dice) in damages() {
            if let Damage::Structure(apply) = damage {
                // A class may lack the part that a mutation aims at, and then gets another try.
                (0..4).find_map(|_| apply(&mut class, &mut dice));
            }
        }
        let mut bytes = class.to_bytes().expect("damage stays far below the format's limits");
        for (damage, mut dice) in damages() {
            if let Damage::Bytes(apply) = damage {
                apply(&mut bytes, &mut dice);
            }
        }
        bytes
    }
}

impl Reduce for Plan {
    fn offer_edits(&mut self, editor: &mut Editor) {
        editor.thin(&mut self.mutations);
        if let Victim::Program(program) = &mut self.victim {
            program.offer_edits(editor);
        }
    }
}

/// Whether all jumps and handlers lead forward, as in the samples. Damage may have made a loop.
fn ends_quickly(bytes: &[u8]) -> cupping_classfile::Result<bool> {
    let class = ClassFile::parse(bytes)?;
    for method in &class.methods {
        let Some(code) = method.code(&class.pool)? else { continue };
        if code.exception_table.iter().any(|handler| handler.handler_pc < handler.end_pc) {
            return Ok(false);
        }
        let mut offset = 0;
        while offset < code.code.len() {
            let (instruction, next) = decode(code.code, offset)?;
            if matches!(instruction, Instruction::Ret(_)) || instruction.targets().any(|target| target <= offset) {
                return Ok(false);
            }
            offset = next;
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_undamaged_sample_is_run() {
        let samples = LoaderGenerator::new(61).unwrap().samples;
        for (index, sample) in samples.iter().enumerate() {
            let case = Plan { victim: Victim::Sample(index), mutations: Vec::new() }.to_case(&samples);
            assert_eq!(case.arguments.len(), 2, "{}", sample.name);
            assert_eq!(case.classes[0], *sample);
        }
    }
}
