//! The `threads` generator: small concurrent tests that run hot, and know which outcomes are allowed.
//!
//! A test is a litmus test for the memory model, or some calls of `java.util.concurrent` that must be linearizable.
//! Either becomes a Java program that judges itself, so the reference is not needed.

mod aim;
mod litmus;
mod litmus_text;
mod model;
mod objects;
mod race;
mod relation;

use std::sync::{Arc, Mutex};

use proptest::prelude::*;

use self::litmus::Litmus;
use self::objects::Calls;
use self::race::Race;
use super::choice::nth;
use super::dice::Dice;
use super::reduce::{Editor, Reduce, Reducing};
use super::{Generator, Setting};
use crate::javac::Javac;
use crate::oracle::Comparison;
use crate::{Case, Outcome, Pair, Result};

/// The class versions of the first releases with `VarHandle` and with virtual threads.
const WITH_MODES: u16 = 53;
const WITH_VIRTUAL_THREADS: u16 = 65;

/// How often a test runs in a campaign. It is compiled after about a tenth of that.
const RUNS: u32 = 150_000;

/// The subject's modes, in turn. `-Xbatch` makes sure that a test is compiled on a busy machine too.
const MODES: &[&str] = &[
    "-Xbatch",
    "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=2000",
    "-Xbatch -XX:TieredStopAtLevel=1",
    "-Xbatch -XX:-TieredCompilation -XX:+UnlockDiagnosticVMOptions -XX:+StressGCM -XX:+StressLCM",
    "-Xmixed",
];

/// Each change of mode costs a restart, after which the library must be compiled again.
const CASES_PER_MODE: u64 = 64;

#[derive(Clone)]
pub(super) struct ThreadsGenerator {
    class_version: u16,
    javac: Arc<Mutex<Javac>>,
}

impl ThreadsGenerator {
    pub fn new(class_version: u16) -> Result<ThreadsGenerator> {
        let javac = Javac::start(if class_version >= WITH_MODES { 9 } else { 8 })?;
        Ok(ThreadsGenerator { class_version, javac: Arc::new(Mutex::new(javac)) })
    }
}

impl Generator for ThreadsGenerator {
    fn strategy(&self) -> BoxedStrategy<Case> {
        let ThreadsGenerator { class_version, javac } = self.clone();
        let tests = Reducing(any::<u64>().prop_map(move |seed| Test::draw(seed, class_version)));
        tests.prop_map(move |test| test.to_case(&javac)).boxed()
    }

    fn setting(&self, _: u64, case: u64) -> Setting {
        let mode = nth(MODES, (case / CASES_PER_MODE) as usize).split(' ');
        let subject = mode.chain(["-XX:+IgnoreUnrecognizedVMOptions"]).map(str::to_owned).collect();
        Setting { flags: Vec::new(), modes: Pair { subject, reference: Vec::new() } }
    }

    /// A test that gives one outcome all the time has not run its threads together.
    fn results(&self, subject: &Outcome) -> Vec<String> {
        let result = match subject.stdout_text().matches("]=").count() {
            0 => "did not run to the end",
            1 => "gave one outcome",
            2 => "gave two outcomes",
            _ => "gave three outcomes or more",
        };
        vec![result.to_owned()]
    }

    /// Without a number of runs, a test goes on for seconds.
    fn insistent(&self, case: &Case) -> Case {
        Case { arguments: Vec::new(), ..case.clone() }
    }

    fn block_size(&self) -> u64 {
        2
    }

    fn fork(&self) -> Box<dyn Generator> {
        Box::new(self.clone())
    }
}

#[derive(Clone, Debug)]
enum Test {
    Litmus(Litmus),
    Calls(Calls),
}

impl Test {
    fn draw(seed: u64, class_version: u16) -> Test {
        let dice = &mut Dice::new(seed);
        let is_virtual = dice.one_in(4) && class_version >= WITH_VIRTUAL_THREADS;
        if dice.one_in(3) {
            Test::Calls(Calls::draw(dice, is_virtual))
        } else {
            Test::Litmus(Litmus::draw(dice, class_version >= WITH_MODES, is_virtual))
        }
    }

    fn to_race(&self) -> Race {
        match self {
            Test::Litmus(litmus) => litmus_text::write(&litmus.settled()),
            Test::Calls(calls) => calls.to_race(),
        }
    }

    fn to_case(&self, javac: &Mutex<Javac>) -> Case {
        let race = self.to_race();
        let source = race.to_source();
        let classes = javac.lock().expect("no compilation panicked").compile(&source);
        Case {
            main: source.name.clone(),
            arguments: vec![RUNS.to_string()],
            comparison: Comparison::Allowed,
            classes: classes.unwrap_or_else(|error| panic!("{error}, in:\n{}", source.text)),
            features: race.features.into_iter().chain(race.is_virtual.then_some("virtual threads")).collect(),
            source: Some(source),
            ..Case::default()
        }
    }
}

impl Reduce for Test {
    fn offer_edits(&mut self, editor: &mut Editor) {
        match self {
            Test::Litmus(litmus) => litmus.offer_edits(editor),
            Test::Calls(calls) => calls.offer_edits(editor),
        }
    }
}

/// Every order in which actors with so many steps can take them, as lists of actors.
fn schedules(steps: &[usize]) -> Vec<Vec<usize>> {
    let mut all = Vec::new();
    for last in (0..steps.len()).filter(|&actor| steps[actor] > 0) {
        let mut before = steps.to_vec();
        before[last] -= 1;
        for mut schedule in schedules(&before) {
            schedule.push(last);
            all.push(schedule);
        }
    }
    if all.is_empty() { vec![Vec::new()] } else { all }
}
