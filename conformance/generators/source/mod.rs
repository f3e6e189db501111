//! The `source` generator: typed, deterministic Java programs that terminate, and get hot.
//!
//! A [`Method`] is a tree of the forms in `forms/`, and a [`Program`] is a file of many methods, each in a class of its
//! own. A campaign runs a program in one process of each JVM and compares a digest for each method
//! (`campaign/source`). Both shrink as source.

mod compile_log;
mod grammar;
mod intrinsics;
mod method;
mod modes;
mod program;
mod steering;
mod template;
mod tree;
mod writer;

#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex};

use cupping_classpath::Jdk;
use proptest::prelude::*;

pub(crate) use self::compile_log::{CompileLog, Logging};
pub use self::grammar::Grammar;
pub use self::method::{Ending, Method};
pub(crate) use self::modes::{Mode, Modes};
pub use self::program::Program;
pub(crate) use self::steering::Steering;
use super::dice::Dice;
use super::reduce::Reducing;
use super::{Context, Generator, Setting};
use crate::javac::Javac;
use crate::oracle::Comparison;
use crate::{Case, JavaSource, Outcome, Result};

/// A class file's version, less the number of its release of Java.
const VERSION_OFFSET: u16 = 44;

/// The methods in a campaign's case. With fewer, starting the JVMs would take much of the time.
const METHODS: usize = 400;

/// The methods in the first cases of a block, so that a short campaign ends in time.
const FIRST_METHODS: [usize; 2] = [20, 80];

/// The cases that are steered by each other.
const BLOCK_SIZE: u64 = 16;

/// A case whose methods need a longer warm-up than this has so many fewer.
const USUAL_WARM_UP: usize = 100;

/// Programs of so many methods, for a JVM that compiles a method after `warm_up` calls.
pub fn programs(grammar: Arc<Grammar>, methods: usize, warm_up: usize) -> impl Strategy<Value = Program> {
    let favour = vec![1.0; grammar.families.len()];
    Reducing(
        any::<u64>().prop_map(move |seed| Program::draw(&grammar, &favour, methods, warm_up, &mut Dice::new(seed))),
    )
}

/// The case that runs a generated file.
pub fn compiled(text: String, javac: &mut Javac) -> Result<Case> {
    let source = JavaSource { name: program::CLASS.to_owned(), text };
    let (main, classes) = (source.name.clone(), javac.compile(&source)?);
    let flags = vec![modes::HEAP_LIMIT.to_owned()];
    // JDK 25 warns on standard error of the use of Unsafe.
    Ok(Case { main, classes, flags, source: Some(source), comparison: Comparison::Output, ..Case::default() })
}

#[derive(Clone)]
pub struct SourceGenerator {
    grammar: Arc<Grammar>,
    release: u32,
    pub(crate) modes: Modes,
    remarks: Vec<String>,
    /// A compiler that no job has taken yet.
    idle: Arc<Mutex<Option<Javac>>>,
}

impl SourceGenerator {
    pub fn new(context: &Context) -> Result<SourceGenerator> {
        let jdk = Jdk::find()?;
        let release = jdk.feature().min(context.class_version.saturating_sub(VERSION_OFFSET).into());
        let mut javac = Javac::start(release)?;
        let mut grammar = Grammar::new(release);
        let census = grammar.add_intrinsics(&jdk, release, &mut javac)?;
        let (modes, idle) = (Modes::of(&context.engines)?, Arc::new(Mutex::new(Some(javac))));
        let mut remarks = vec![census.to_string()];
        if !modes.limits_heap {
            grammar.remove("end of the heap");
            remarks
                .push("no method fills the heap, since a JVM's command chooses its size or its collector".to_owned());
        }
        Ok(SourceGenerator { grammar: Arc::new(grammar), release, modes, remarks, idle })
    }

    pub(crate) fn javac(&self) -> Result<Javac> {
        match self.idle.lock().expect("no job panicked").take() {
            Some(javac) => Ok(javac),
            None => Javac::start(self.release),
        }
    }

    pub(crate) fn steering(&self) -> Steering {
        Steering::new(self.grammar.families.len())
    }

    /// A campaign's case, and how to run it.
    pub(crate) fn draw(&self, seed: u64, number: u64, steering: &Steering) -> (Program, Mode) {
        let dice = &mut Dice::new(Dice::new(seed).roll() ^ number);
        let mode = self.modes.draw(dice);
        let methods = FIRST_METHODS.get((number % BLOCK_SIZE) as usize).unwrap_or(&METHODS) * USUAL_WARM_UP
            / mode.warm_up.max(USUAL_WARM_UP);
        (Program::draw(&self.grammar, &steering.favour(), methods.max(1), mode.warm_up, dice), mode)
    }
}

impl Generator for SourceGenerator {
    /// Panics if `javac` fails. [`programs`] leaves that to the caller.
    fn strategy(&self) -> BoxedStrategy<Case> {
        let javac = Mutex::new(self.javac().expect("javac has started before"));
        let compile = move |program: Program| {
            let case = compiled(program.to_java(), &mut javac.lock().expect("no compilation panicked"));
            case.unwrap_or_else(|error| panic!("{error}"))
        };
        programs(self.grammar.clone(), FIRST_METHODS[0], USUAL_WARM_UP).prop_map(compile).boxed()
    }

    fn setting(&self, seed: u64, case: u64) -> Setting {
        self.modes.draw(&mut Dice::new(seed ^ case)).setting
    }

    fn results(&self, reference: &Outcome) -> Vec<String> {
        vec![super::ending(reference).to_owned()]
    }

    fn remarks(&self) -> Vec<String> {
        self.remarks.clone()
    }

    fn as_source(&self) -> Option<&SourceGenerator> {
        Some(self)
    }

    fn block_size(&self) -> u64 {
        BLOCK_SIZE
    }

    fn fork(&self) -> Box<dyn Generator> {
        Box::new(self.clone())
    }
}
