//! The `jit` generator: programs that get hot, and then break what a compiler may have assumed.
//!
//! A program calls one method for hundreds or thousands of rounds. Most are drawn from the forms in
//! `grammar.txt`, whose rare conditions first hold after the warm-up. The rest are programs of the
//! `code` generator, called with changing arguments. The subject compiles, and the reference interprets.

mod grammar;
mod writer;

use std::sync::Arc;

use proptest::prelude::*;

use self::grammar::Node;
use self::writer::Writer;
use super::choice::{choice, nth};
use super::code::{self, CLASS_NAME};
use super::dice::Dice;
use super::reduce::{Editor, Reduce, Reducing};
use super::{Generator, Setting};
use crate::javac::{Source, compile};
use crate::{Case, Class, Outcome, Pair, Result};

const WORLD: Source = ("World.java", include_str!("../../java/generated/World.java"));

/// The subject's modes, in turn. `CompileThreshold` means nothing to HotSpot's tiered policy.
const MODES: &[&str] = &[
    "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=50",
    "-Xbatch -XX:CompileThresholdScaling=0.02",
    "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=10",
    "-XX:-TieredCompilation -XX:CompileThreshold=100",
    "-Xbatch",
    "-Xcomp",
];

/// About how many forms a case runs.
const WORK: usize = 1_000_000;

#[derive(Clone)]
pub struct JitGenerator {
    class_version: u16,
    ignore_messages: bool,
    world: Arc<[Class]>,
}

impl JitGenerator {
    pub fn new(class_version: u16, ignore_messages: bool) -> Result<JitGenerator> {
        let mut world = compile(&[WORLD, crate::support::TRACE], &["--release", "8"])?;
        world.retain(|class| class.name.starts_with("generated."));
        Ok(JitGenerator { class_version, ignore_messages, world: world.into() })
    }
}

impl Generator for JitGenerator {
    fn strategy(&self) -> BoxedStrategy<Case> {
        let JitGenerator { class_version, ignore_messages, world } = self.clone();
        choice![
            2 => Reducing(any::<u64>().prop_map(Plan::draw)).prop_map(move |plan| plan.to_case(class_version, ignore_messages, &world)),
            1 => code::hot_programs(class_version).prop_map(move |program| program.ignoring_messages(ignore_messages).to_case()),
        ]
        .boxed()
    }

    fn setting(&self, _: u64, case: u64) -> Setting {
        let mode = nth(MODES, (case / 64) as usize).split(' ');
        // JDK 8 lacks one of the flags, and other JVMs lack more.
        let subject = mode
            .chain(["-XX:-OmitStackTraceInFastThrow", "-XX:+IgnoreUnrecognizedVMOptions"])
            .map(str::to_owned)
            .collect();
        Setting {
            // A small young generation puts collections in the middle of compiled code.
            flags: vec!["-Xmn4m".to_owned()],
            modes: Pair { subject, reference: vec!["-Xint".to_owned()] },
        }
    }

    fn results(&self, reference: &Outcome) -> Vec<String> {
        code::caught(reference)
    }

    fn with_values(&self, case: &Case) -> Option<Case> {
        let mut case = case.clone();
        case.flags.push("-Dcupping.values=true".to_owned());
        Some(case)
    }

    fn block_size(&self) -> u64 {
        4
    }

    fn fork(&self) -> Box<dyn Generator> {
        Box::new(self.clone())
    }
}

#[derive(Clone, Debug)]
struct Plan {
    methods: Vec<Vec<Node>>,
    /// Fixed when it is drawn, so that shrinking does not move the rare events.
    rounds: usize,
}

impl Plan {
    fn draw(seed: u64) -> Plan {
        let dice = &mut Dice::new(seed);
        let method = |dice: &mut Dice| (0..2 + dice.below(9)).map(|_| Node::draw("do", 3, dice)).collect();
        let methods: Vec<_> = (0..=dice.below(3)).map(|_| method(dice)).collect();
        let cost = Writer::write(&methods, 0, 0).costs.pop().expect("there is a first method");
        Plan { methods, rounds: (WORK / cost).clamp(200, dice.pick(&[400, 400, 1000, 12_000])) }
    }

    fn to_case(&self, class_version: u16, ignore_messages: bool, world: &[Class]) -> Case {
        let Writer { text, features, .. } = Writer::write(&self.methods, self.rounds, class_version);
        let prologue = if ignore_messages { "invokestatic cupping/driver/Trace ignoreMessages ()V" } else { "" };
        let text = text.replace("PROLOGUE", prologue);
        Case {
            main: CLASS_NAME.to_owned(),
            classes: [Class::assembled(CLASS_NAME, &text)].into_iter().chain(world.to_vec()).collect(),
            support: &["cupping.driver.Trace"],
            features: features.into_iter().collect(),
            ..Case::default()
        }
    }
}

impl Reduce for Plan {
    fn offer_edits(&mut self, editor: &mut Editor) {
        editor.thin_to_one(&mut self.methods);
        self.methods.iter_mut().for_each(|statements| statements.offer_edits(editor));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_form_is_generated_and_assembles() {
        let seen: BTreeSet<_> = (0..400).flat_map(|seed| Plan::draw(seed).to_case(61, false, &[]).features).collect();
        let missing: Vec<_> = grammar::FORMS.iter().map(|form| form.name).filter(|name| !seen.contains(name)).collect();
        assert_eq!(missing, [""; 0]);
    }
}
