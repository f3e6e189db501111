//! One job: draws batches of cases, runs them, and looks into those that differ.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use proptest::strategy::{BoxedStrategy, Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::shrink::shrink;
use super::{Budget, Campaign, Excused, Report, Saved};
use crate::engines::{DriverEngine, Engine, FreshEngine};
use crate::finding::{Finding, Origin};
use crate::generators::{Generator, Kind, Setting};
use crate::oracle::{Difference, Excuse, Verdict, explain, judge};
use crate::reduction::Reduction;
use crate::symptom::symptom;
use crate::{Case, Outcome, Pair, Result, link_order};

/// Cases sent to a JVM at once. A generator learns between batches.
const BATCH_SIZE: u64 = 64;

/// One case in so many runs again, to count its instructions. A prime spreads them over the shards.
const CENSUS_INTERVAL: u64 = 251;

/// How long one finding may be shrunk for: by its generator, and then as assembly text.
const SHRINK_TIME: Duration = Duration::from_secs(10);
const REDUCE_TIME: Duration = Duration::from_secs(5);

type Tree = Box<dyn ValueTree<Value = Case>>;

pub struct Shared<'a> {
    pub campaign: &'a Campaign,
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
    fn should_stop(&self) -> bool {
        let out_of_time = matches!(self.campaign.budget, Budget::Time(time) if self.started.elapsed() >= time);
        out_of_time || self.stop.load(Relaxed) || self.finished.load(Relaxed)
    }

    /// Says whether there is still some of this time left.
    fn time_for(&self, time: Duration) -> impl Fn() -> bool {
        let deadline = Instant::now() + time.min(self.campaign.timeout * 2);
        move || Instant::now() < deadline && !self.stop.load(Relaxed)
    }

    fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().expect("no job panicked")
    }

    fn known(&self, outcomes: &Pair<Outcome>, case: &Case) -> Option<&'a str> {
        self.campaign.known.reason(Some(self.campaign.generator), outcomes, case.comparison)
    }

    /// Takes one of the places for findings, if any is left.
    fn claim_finding(&self) -> bool {
        let confirmed = self.confirmed.fetch_add(1, Relaxed) + 1;
        if confirmed >= self.campaign.max_findings && !self.campaign.keep_going {
            self.finished.store(true, Relaxed);
        }
        confirmed <= self.campaign.max_findings
    }
}

impl Worker<'_> {
    pub fn run(mut self) -> Result<()> {
        self.run_blocks().inspect_err(|_| self.shared.finished.store(true, Relaxed))
    }

    fn run_blocks(&mut self) -> Result<()> {
        let Campaign { budget, shard, .. } = *self.shared.campaign;
        let limit = if let Budget::Cases(cases) = budget { shard.share_of(cases) } else { u64::MAX };
        let block_size = self.shared.generator.block_size();
        loop {
            let start = self.shared.next_block.fetch_add(1, Relaxed) * block_size;
            let end = limit.min(start + block_size);
            let mut generator = self.shared.generator.fork();
            for first in (start..end).step_by(BATCH_SIZE as usize) {
                if self.shared.should_stop() {
                    return Ok(());
                }
                let positions = first..end.min(first + BATCH_SIZE);
                self.run_batch(&mut *generator, positions.map(|position| shard.case_number(position)).collect())?;
            }
            if end == limit {
                return Ok(());
            }
        }
    }

    fn run_batch(&mut self, generator: &mut dyn Generator, numbers: Vec<u64>) -> Result<()> {
        let strategy = generator.strategy();
        let Campaign { seed, ignore_messages, .. } = *self.shared.campaign;
        let draw_one = |&number: &u64| {
            let mut setting = generator.setting(seed, number);
            setting.flags.extend(ignore_messages.then(|| "-Dcupping.ignoreMessages=true".to_owned()));
            draw(&strategy, setting, seed, number)
        };
        let mut trees: Vec<Tree> = numbers.iter().map(draw_one).collect();
        let cases: Vec<Case> = trees.iter().map(|tree| tree.current()).collect();
        let mut done = 0;
        while done < cases.len() && !self.shared.should_stop() {
            for outcomes in self.engines.run_some(&cases[done..])? {
                let case = &cases[done];
                let known = self.shared.known(&outcomes, case);
                let verdict = match judge(&outcomes, case.comparison) {
                    verdict if known.is_some() => verdict,
                    Verdict::Differ(_) if self.shared.should_stop() && self.shared.report().differed > 0 => {
                        return Ok(());
                    }
                    Verdict::Differ(_) => self.investigate(numbers[done], &mut trees[done], &outcomes)?,
                    verdict => verdict,
                };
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
                let results = generator.results(&outcomes.reference);
                self.shared.report().record(case, &outcomes.reference, verdict, known, results);
                done += 1;
            }
            (self.shared.progress)(&self.shared.report());
        }
        Ok(())
    }

    /// Confirms a difference in fresh processes, shrinks it and saves it. Gives the final verdict.
    fn investigate(&mut self, number: u64, tree: &mut Tree, first_seen: &Pair<Outcome>) -> Result<Verdict> {
        let (shared, campaign) = (self.shared, self.shared.campaign);
        let original = tree.current();
        if link_order::explains(&original, first_seen, &mut self.engines)? {
            return Ok(Verdict::NotCompared(Excuse::LinkOrder));
        }
        if shared.confirmed.load(Relaxed) >= campaign.max_findings && campaign.keep_going {
            return Ok(judge(first_seen, original.comparison));
        }
        let Some(confirmed) = self.confirm(&original)? else {
            return Ok(Verdict::NotCompared(Excuse::Unconfirmed));
        };
        let verdict = Verdict::Differ(confirmed.difference);
        if !shared.claim_finding() {
            return Ok(verdict);
        }

        let found_after = shared.started.elapsed().as_secs_f64();

        // Every try at a hang costs the whole timeout, and fresh processes confirm the result anyway.
        if confirmed.difference == Difference::Hang {
            *self.engines.subject.timeout() = campaign.timeout / 10;
        }
        let is_known = |outcomes: &Pair<Outcome>| shared.known(outcomes, &original).is_some();
        let shrunk = shrink(tree, first_seen, &mut self.engines, is_known, shared.time_for(SHRINK_TIME))?;
        let mut smallest = self.smaller_of(confirmed, shrunk)?;
        let cause =
            format!("{}\n{}", smallest.case.features.join(", "), symptom(&smallest.outcomes, original.comparison));
        // A user's own program could do anything with lines missing.
        if campaign.generator != Kind::Mutate && shared.report().alike(&cause).is_none() {
            let has_time = shared.time_for(REDUCE_TIME);
            let reduced = Reduction::run(smallest.case.clone(), &mut self.engines, &|_| has_time())?.map(|it| it.case);
            if let Ok(reduced) = reduced {
                smallest = self.smaller_of(smallest, reduced)?;
            }
        }
        (*self.engines.subject.timeout(), *self.engines.reference.timeout()) = (campaign.timeout, campaign.timeout);

        let Confirmed { case, difference, outcomes } = smallest;
        let origin = Origin { generator: campaign.generator, seed: campaign.seed, case: number };
        let finding = Finding::new(Some(origin), case, difference, &shared.fresh)?;
        // The lock is held while saving, so that two jobs never save one cause.
        let mut report = shared.report();
        if let Some(cases) = report.alike(&cause) {
            cases.push(number);
            return Ok(verdict);
        }
        let folder = finding.save(&outcomes, shared.fresh.subject.support, &campaign.out)?;
        let explanation = explain(&outcomes);
        report.findings.push(Saved {
            case: number,
            found_after,
            difference,
            folder,
            cause,
            alike: Vec::new(),
            explanation,
        });
        Ok(verdict)
    }

    fn confirm(&self, case: &Case) -> Result<Option<Confirmed>> {
        let outcomes = self.shared.fresh.clone().run(case)?;
        Ok(match judge(&outcomes, case.comparison) {
            Verdict::Differ(difference) => Some(Confirmed { case: case.clone(), difference, outcomes }),
            _ => None,
        })
    }

    /// Takes the shrunk case only if it is still a new difference in fresh processes.
    fn smaller_of(&self, confirmed: Confirmed, shrunk: Case) -> Result<Confirmed> {
        let again = if shrunk == confirmed.case { None } else { self.confirm(&shrunk)? };
        Ok(again.filter(|it| self.shared.known(&it.outcomes, &it.case).is_none()).unwrap_or(confirmed))
    }
}

/// A case that differs in fresh processes.
struct Confirmed {
    case: Case,
    difference: Difference,
    outcomes: Pair<Outcome>,
}

fn draw(strategy: &BoxedStrategy<Case>, setting: Setting, seed: u64, number: u64) -> Tree {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..16].copy_from_slice(&number.to_le_bytes());
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &key);
    let mut runner = TestRunner::new_with_rng(Config { failure_persistence: None, ..Config::default() }, random);
    let set = move |case| Case { flags: setting.flags.clone(), modes: setting.modes.clone(), ..case };
    Box::new(strategy.clone().prop_map(set).new_tree(&mut runner).expect("no strategy rejects values"))
}
