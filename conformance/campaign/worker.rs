//! One job: draws batches of cases, runs them, and looks into those that differ.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use proptest::strategy::{BoxedStrategy, Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::investigation::Sighting;
use super::ladder::Climb;
use super::source::Job;
use super::{Budget, Campaign, Excused, Report};
use crate::engines::{DriverEngine, Engine, FreshEngine};
use crate::generators::{Generator, Kind, Setting};
use crate::oracle::{Comparison, Verdict, explain, judge};
use crate::{Case, Error, Outcome, Pair, Result};

/// Cases sent to a JVM at once. A generator learns between batches.
const BATCH_SIZE: u64 = 64;

/// A transform gets so many batches at once, since its start costs as much as hundreds of cases.
const BATCHES_PER_TRANSFORM: u64 = 16;

/// One case in so many runs again, to count its instructions. A prime spreads them over the shards.
const CENSUS_INTERVAL: u64 = 251;

pub type Tree = Box<dyn ValueTree<Value = Case>>;

pub struct Shared<'a> {
    pub campaign: &'a Campaign,
    pub class_version: u16,
    pub generator: &'a dyn Generator,
    pub fresh: Pair<FreshEngine<'a>>,
    pub stop: &'a AtomicBool,
    pub progress: &'a (dyn Fn(&Report) + Sync),
    pub started: Instant,
    /// Set when enough has been found, or a job has failed.
    pub finished: AtomicBool,
    pub next_block: AtomicU64,
    pub confirmed: AtomicUsize,
    pub report: Mutex<Report>,
}

pub struct Worker<'a> {
    pub shared: &'a Shared<'a>,
    pub engines: Pair<DriverEngine<'a>>,
}

impl<'a> Shared<'a> {
    pub fn is_interrupted(&self) -> bool {
        self.stop.load(Relaxed)
    }

    pub fn should_stop(&self) -> bool {
        let out_of_time = matches!(self.campaign.budget, Budget::Time(time) if self.started.elapsed() >= time);
        out_of_time || self.stop.load(Relaxed) || self.finished.load(Relaxed)
    }

    /// Says whether there is still some of this time left.
    pub fn time_for(&self, time: Duration) -> impl Fn() -> bool {
        let deadline = Instant::now() + time.min(self.campaign.timeout * 2);
        move || Instant::now() < deadline && !self.stop.load(Relaxed)
    }

    pub fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().expect("no job panicked")
    }

    pub fn known(&self, outcomes: &Pair<Outcome>, comparison: Comparison) -> Option<&'a str> {
        self.campaign.known.reason(Some(self.campaign.generator), outcomes, comparison)
    }

    /// Takes one of the places for findings, if any is left.
    pub fn claim_finding(&self) -> bool {
        let confirmed = self.confirmed.fetch_add(1, Relaxed) + 1;
        if confirmed >= self.campaign.max_findings && !self.campaign.keep_going {
            self.finished.store(true, Relaxed);
        }
        confirmed <= self.campaign.max_findings
    }
}

impl Worker<'_> {
    pub fn run(mut self) -> Result<()> {
        let result = match self.shared.generator.as_source() {
            Some(generator) => Job::run(&self, generator),
            None if self.shared.campaign.generator == Kind::Ladder => Climb::run(&mut self),
            None => self.run_blocks(),
        };
        result.inspect_err(|_| self.shared.finished.store(true, Relaxed))
    }

    fn run_blocks(&mut self) -> Result<()> {
        let Campaign { budget, shard, .. } = *self.shared.campaign;
        let limit = if let Budget::Cases(cases) = budget { shard.share_of(cases) } else { u64::MAX };
        let scale = if self.shared.campaign.transform.is_some() { BATCHES_PER_TRANSFORM } else { 1 };
        let (block_size, batch_size) = (self.shared.generator.block_size() * scale, BATCH_SIZE * scale);
        loop {
            let start = self.shared.next_block.fetch_add(1, Relaxed) * block_size;
            let end = limit.min(start + block_size);
            let mut generator = self.shared.generator.fork();
            for first in (start..end).step_by(batch_size as usize) {
                if self.shared.should_stop() {
                    return Ok(());
                }
                let positions = first..end.min(first + batch_size);
                self.run_batch(&mut *generator, positions.map(|position| shard.case_number(position)).collect())?;
            }
            if end == limit {
                return Ok(());
            }
        }
    }

    fn run_batch(&mut self, generator: &mut dyn Generator, numbers: Vec<u64>) -> Result<()> {
        let strategy = generator.strategy();
        let campaign = self.shared.campaign;
        let settings: Vec<_> = numbers.iter().map(|&number| generator.setting(campaign.seed, number)).collect();
        let draw_one = |index: usize| draw(&strategy, &settings[index], campaign, numbers[index]);
        let cases = (0..numbers.len()).map(|index| Ok(draw_one(index)?.current())).collect::<Result<Vec<_>>>()?;
        let mut done = 0;
        // Drawing may take all of a short campaign's time, as when `javac` has to start. One batch is run all the same.
        let is_first = numbers[0] == campaign.shard.case_number(0) && !self.shared.is_interrupted();
        while done < cases.len() && (done == 0 && is_first || !self.shared.should_stop()) {
            let batch = self.engines.run_some(&cases[done..])?;
            // Looking into one difference runs more cases, so the record of this batch is taken first.
            let differs = batch.iter().any(|outcomes| outcomes.subject != outcomes.reference);
            let history = if differs { self.engines.subject.history().to_vec() } else { Vec::new() };
            let end = done + batch.len();
            for outcomes in batch {
                let case = &cases[done];
                let (mut verdict, mut known) = (judge(&outcomes, case.comparison), None);
                if let Verdict::Differ(difference) = verdict {
                    if self.shared.should_stop() && self.shared.report().differed > 0 {
                        return Ok(());
                    }
                    let first = Sighting { case: case.clone(), difference, outcomes: outcomes.clone() };
                    known = self.known(&first)?;
                    if known.is_none() {
                        let history = &history[..history.len().saturating_sub(end - done - 1)];
                        verdict = self.investigate(numbers[done], &|| draw_one(done), first, history)?;
                    }
                }
                if let Verdict::NotCompared(excuse) = verdict {
                    let excused = Excused { case: numbers[done], excuse, explanation: explain(&outcomes) };
                    self.shared.report().note_excused(excused);
                }
                if numbers[done].is_multiple_of(CENSUS_INTERVAL)
                    && let Some(counting) = generator.counting(case)
                {
                    let counts = self.engines.reference.run(&counting)?;
                    self.shared.report().record_census(&counts);
                }
                generator.learn(case, &outcomes.reference);
                let telling =
                    if case.comparison == Comparison::Allowed { &outcomes.subject } else { &outcomes.reference };
                let results = generator.results(telling);
                self.shared.report().record(case, &outcomes.reference, verdict, known, results);
                done += 1;
            }
            (self.shared.progress)(&self.shared.report());
        }
        Ok(())
    }
}

/// Draws until a case uses nothing that the subject lacks.
fn draw(strategy: &BoxedStrategy<Case>, setting: &Setting, campaign: &Campaign, number: u64) -> Result<Tree> {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&campaign.seed.to_le_bytes());
    key[8..16].copy_from_slice(&number.to_le_bytes());
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &key);
    let mut runner = TestRunner::new_with_rng(Config { failure_persistence: None, ..Config::default() }, random);
    let setting = setting.clone();
    let set = move |case| Case { flags: setting.flags.clone(), modes: setting.modes.clone(), ..case };
    let (strategy, started) = (strategy.clone().prop_map(set), Instant::now());
    loop {
        let tree = strategy.new_tree(&mut runner).expect("no strategy rejects values");
        if campaign.without.is_empty() {
            return Ok(Box::new(tree));
        }
        let needed = Vec::from_iter(campaign.without.used_by(&tree.current().classes));
        if needed.is_empty() {
            return Ok(Box::new(tree));
        }
        if started.elapsed() > campaign.timeout {
            return Err(Error::NothingLeft { generator: campaign.generator.name(), needed: needed.join(", ") });
        }
    }
}
