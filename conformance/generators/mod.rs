//! Generators make cases. Each is a proptest strategy, so another project can use it in `proptest!`.

mod choice;
pub mod classes;
pub mod code;
mod dice;
pub mod jit;
pub(crate) mod ladder;
pub mod loader;
pub mod memory;
pub mod mutate;
mod reduce;
pub mod source;
mod threads;
mod without;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use proptest::strategy::BoxedStrategy;
use serde::{Deserialize, Serialize};

pub use self::without::Without;
use crate::engines::FreshEngine;
use crate::{Case, Class, Outcome, Pair, Result};

/// The newest class file version that generators know.
pub const NEWEST_CLASS_VERSION: u16 = 69;

/// What a generator may fit its cases to.
pub struct Context<'a> {
    /// The newest class version that both JVMs take.
    pub class_version: u16,
    /// Whether programs print only the classes of exceptions.
    pub ignore_messages: bool,
    /// The programs that `mutate` starts from.
    pub corpus: &'a [PathBuf],
    pub engines: Pair<FreshEngine<'a>>,
}

pub trait Generator: Send + Sync {
    /// The strategy for the next batch of cases.
    fn strategy(&self) -> BoxedStrategy<Case>;

    /// The JVM flags for a campaign's case. Neighbours should share them, since a change costs a restart.
    fn setting(&self, _seed: u64, _case: u64) -> Setting {
        Setting::default()
    }

    /// What the reference did with a case, as entries for the report's table of results. If a case needs no
    /// reference, it gets the subject's outcome.
    fn results(&self, reference: &Outcome) -> Vec<String>;

    /// What the user should know about the cases, such as programs that were left out.
    fn remarks(&self) -> Vec<String> {
        Vec::new()
    }

    /// The case, changed to print each mnemonic and how often it ran on standard error, a line for each.
    fn counting(&self, _case: &Case) -> Option<Case> {
        None
    }

    /// The case, changed to print its values, if it prints only digests of them.
    fn with_values(&self, _case: &Case) -> Option<Case> {
        None
    }

    /// The case, changed to try for longer, if it fails only by chance. It is confirmed and saved in this form.
    fn insistent(&self, case: &Case) -> Case {
        case.clone()
    }

    /// Takes note of what the reference did, which may change later strategies.
    fn learn(&mut self, _case: &Case, _reference: &Outcome) {}

    /// A campaign judges each method of a `source` case apart, and so runs those in a way of their own.
    fn as_source(&self) -> Option<&source::SourceGenerator> {
        None
    }

    /// How many consecutive cases learn from each other. Each such block starts from a
    /// [`fork`](Self::fork), so that the cases do not depend on how blocks are dealt out to jobs.
    fn block_size(&self) -> u64;

    fn fork(&self) -> Box<dyn Generator>;
}

impl Class {
    /// The class of a generator's assembly text.
    fn assembled(name: &str, text: &str) -> Class {
        let bytes = cupping_javap::assemble(text, &mut code::KnownClasses);
        Class { name: name.to_owned(), bytes: bytes.unwrap_or_else(|error| panic!("{error}, in:\n{text}")) }
    }
}

/// How a valid program ended, as an entry for the table of results.
fn ending(reference: &Outcome) -> &'static str {
    if reference.succeeded() { "ran to the end" } else { "refused by the reference" }
}

/// A case's [`flags`](Case::flags) and [`modes`](Case::modes).
#[derive(Clone, Debug, Default)]
pub struct Setting {
    pub flags: Vec<String>,
    pub modes: Pair<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Ladder,
    Code,
    Classes,
    Loader,
    Memory,
    Jit,
    Source,
    Threads,
    Mutate,
}

impl Kind {
    pub const ALL: [Kind; 9] = [
        Kind::Ladder,
        Kind::Code,
        Kind::Classes,
        Kind::Loader,
        Kind::Memory,
        Kind::Jit,
        Kind::Source,
        Kind::Threads,
        Kind::Mutate,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Ladder => "ladder",
            Kind::Code => "code",
            Kind::Classes => "classes",
            Kind::Loader => "loader",
            Kind::Memory => "memory",
            Kind::Jit => "jit",
            Kind::Source => "source",
            Kind::Threads => "threads",
            Kind::Mutate => "mutate",
        }
    }

    /// What its cases' [`features`](Case::features) are.
    pub fn feature_name(self) -> &'static str {
        match self {
            Kind::Ladder => "opcodes and features",
            Kind::Code => "opcodes",
            Kind::Classes => "instructions and class features",
            Kind::Loader => "kinds of damage",
            Kind::Memory => "kinds of step",
            Kind::Jit => "opcodes and forms",
            Kind::Source => "forms",
            Kind::Threads => "kinds of access and classes",
            Kind::Mutate => "kinds of change",
        }
    }

    /// How many jobs a campaign has, if it may keep so many cores busy.
    pub(crate) fn jobs(self, cores: usize) -> usize {
        match self {
            Kind::Ladder => 1,
            Kind::Threads => (cores / 2).max(1),
            _ => cores,
        }
    }

    pub fn generator(self, context: &Context) -> Result<Box<dyn Generator>> {
        let class_version = context.class_version.min(NEWEST_CLASS_VERSION);
        Ok(match self {
            Kind::Ladder => Box::new(ladder::LadderGenerator { class_version }),
            Kind::Code => Box::new(code::CodeGenerator { class_version, ignore_messages: context.ignore_messages }),
            Kind::Classes => Box::new(classes::ClassesGenerator { class_version }),
            Kind::Threads => Box::new(threads::ThreadsGenerator::new(class_version)?),
            Kind::Mutate => Box::new(mutate::MutateGenerator::new(context.corpus, context.engines.reference)?),
            Kind::Loader => Box::new(loader::LoaderGenerator::new(class_version)?),
            Kind::Memory => Box::new(memory::MemoryGenerator::new(&context.engines)?),
            Kind::Jit => Box::new(jit::JitGenerator::new(class_version, context.ignore_messages)?),
            Kind::Source => Box::new(source::SourceGenerator::new(context)?),
        })
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Kind, String> {
        let found = Kind::ALL.into_iter().find(|kind| kind.name() == name);
        found.ok_or_else(|| format!("the generators are: {}", Kind::ALL.map(Kind::name).join(", ")))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
