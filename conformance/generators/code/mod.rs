//! The `code` generator: valid, terminating methods that use every instruction, in shapes that
//! `javac` never emits.
//!
//! A [`Program`] is a list of loose wishes: add two ints, jump two labels back, catch for six steps.
//! The emitter tracks the types on the stack and in the locals, and adds whatever makes each wish
//! valid. So any list of steps is a valid program, and shrinking only has to drop steps.
//!
//! Programs end because every backward jump burns fuel, and calls only go to later methods.

mod census;
mod class;
mod control;
mod emitter;
mod library;
mod operands;
mod operations;
mod program;
mod strategy;
mod types;
mod values;

use std::collections::BTreeSet;

use cupping_classfile::builder::ClassBuilder;
use proptest::prelude::*;

pub(super) use self::class::{KnownClasses, mnemonics};
pub use self::program::Program;
use super::Generator;
use super::choice::choice;
use super::reduce::Reducing;
use crate::{Case, Class, Outcome};

/// The name of the class that a program becomes.
pub const CLASS_NAME: &str = "generated.Case";

/// Programs of about this many steps, for JVMs that take classes up to `class_version`.
pub fn programs(class_version: u16, steps: usize) -> impl Strategy<Value = Program> {
    Reducing(strategy::program(class_version, steps))
}

/// Programs whose first method is called some hundred times, with changing arguments.
pub(super) fn hot_programs(class_version: u16) -> impl Strategy<Value = Program> {
    Reducing(strategy::program(class_version, 40).prop_map(Program::heat))
}

/// Cases of mixed sizes.
pub fn cases(class_version: u16) -> impl Strategy<Value = Case> {
    mixed_programs(class_version).prop_map(|program| program.to_case())
}

/// Most faults show in a short program, which costs a fraction of a long one.
fn mixed_programs(class_version: u16) -> impl Strategy<Value = Program> {
    let sized = |steps| programs(class_version, steps);
    choice![80 => sized(9), 17 => sized(24), 3 => sized(80)]
}

impl Program {
    /// The same program, which prints only the classes of exceptions if it is told to.
    pub fn ignoring_messages(self, ignore_messages: bool) -> Program {
        Program { ignore_messages, ..self }
    }

    pub fn to_class(&self) -> ClassBuilder {
        class::build(self)
    }

    pub fn to_case(&self) -> Case {
        let bytes = self.to_class().to_bytes().expect("programs are far below the format's limits");
        let support = &["cupping.driver.Trace", "cupping.driver.Bootstraps"];
        let bootstraps = memchr::memmem::find(&bytes, class::BOOTSTRAPS.as_bytes()).is_some();
        Case {
            main: CLASS_NAME.to_owned(),
            features: class::mnemonics(&bytes).expect("the class was just written"),
            classes: vec![Class { name: CLASS_NAME.to_owned(), bytes }],
            support: if bootstraps { support } else { &support[..1] },
            ..Case::default()
        }
    }
}

#[derive(Clone)]
pub(super) struct CodeGenerator {
    pub class_version: u16,
    pub ignore_messages: bool,
}

impl Generator for CodeGenerator {
    fn strategy(&self) -> BoxedStrategy<Case> {
        let CodeGenerator { class_version, ignore_messages } = *self;
        mixed_programs(class_version)
            .prop_map(move |program| program.ignoring_messages(ignore_messages).to_case())
            .boxed()
    }

    fn results(&self, reference: &Outcome) -> Vec<String> {
        caught(reference)
    }

    fn counting(&self, case: &Case) -> Option<Case> {
        census::counting(case)
    }

    fn block_size(&self) -> u64 {
        64
    }

    fn fork(&self) -> Box<dyn Generator> {
        Box::new(self.clone())
    }
}

/// The classes of the exceptions that a program caught, and how it ended.
pub(super) fn caught(reference: &Outcome) -> Vec<String> {
    let text = reference.stdout_text();
    let classes = text.lines().filter_map(|line| line.strip_prefix("caught ")?.split(' ').next());
    let mut results: BTreeSet<&str> = classes.collect();
    results.insert(super::ending(reference));
    results.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use cupping_classfile::Opcode;
    use proptest::strategy::ValueTree;
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn every_instruction_is_generated() {
        let (mut runner, strategy) = (TestRunner::deterministic(), cases(61));
        let seen: BTreeSet<_> =
            (0..6000).flat_map(|_| strategy.new_tree(&mut runner).unwrap().current().features).collect();
        let missing: Vec<_> =
            Opcode::ALL.iter().map(|opcode| opcode.name()).filter(|name| !seen.contains(name)).collect();
        assert_eq!(missing, [""; 0]);
    }

    #[test]
    fn classes_fit_the_version_asked_for() {
        let (mut runner, strategy) = (TestRunner::deterministic(), programs(52, 5));
        let versions = (0..100).map(|_| strategy.new_tree(&mut runner).unwrap().current().to_class().major_version);
        assert_eq!(versions.max(), Some(52));
    }
}
