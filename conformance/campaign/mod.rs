//! A campaign runs one generator's cases on two JVMs, over several jobs.
//!
//! A case follows from the seed and its number, and from the reference's answers to the earlier
//! cases of its block. Jobs take whole blocks, so their number changes nothing.

mod investigation;
mod ladder;
mod report;
mod scorecard;
mod shrink;
mod source;
mod summary;
mod worker;

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

pub use self::report::{Excused, Methods, Report, Saved};
pub use self::scorecard::{Item, Scorecard, Section, Status};
pub use self::summary::{Summary, scorecards, to_html, to_junit};
use self::worker::{Shared, Worker};
use crate::engines::{DriverEngine, FreshEngine, Hosting};
use crate::generators::{Context, Kind, Without};
use crate::{Error, Jvm, Known, Pair, Result, Support, Transform};

/// What a subject is taken to support if it cannot run the driver, and so cannot say.
const YOUNG_CLASS_VERSION: u16 = 61;

/// The class version of the driver, and of all cases but those of `ladder` and `code`.
pub const DRIVER_VERSION: u16 = 52;

pub struct Campaign {
    pub jvms: Pair<Jvm>,
    /// The tool that cases go through before the subject runs them.
    pub transform: Option<Transform>,
    pub generator: Kind,
    /// The programs that `mutate` starts from.
    pub corpus: Vec<PathBuf>,
    pub known: Known,
    pub seed: u64,
    pub budget: Budget,
    pub shard: Shard,
    pub jobs: usize,
    /// Whether each case gets processes of its own, even if the JVMs could stay running.
    pub fresh: bool,
    /// The newest class version to generate, if that is below what both JVMs take.
    pub class_version: Option<u16>,
    /// What cases must not use.
    pub without: Without,
    /// Whether generated programs print only the classes of exceptions.
    pub ignore_messages: bool,
    /// How long a JVM may take over one case.
    pub timeout: Duration,
    /// How many differences to confirm, shrink and save.
    pub max_findings: usize,
    /// Whether to go on after that, only counting further differences.
    pub keep_going: bool,
    /// Where findings go.
    pub out: PathBuf,
}

#[derive(Clone, Copy, Debug)]
pub enum Budget {
    /// So many cases, over all shards.
    Cases(u64),
    Time(Duration),
}

/// One of several equal parts of a campaign, written `I/N` with `I` from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// How many of a campaign's cases are this shard's.
    pub fn share_of(self, cases: u64) -> u64 {
        cases.saturating_sub(self.index).div_ceil(self.count)
    }

    fn has(self, case: u64) -> bool {
        case % self.count == self.index
    }

    /// The number, in the whole campaign, of one of this shard's cases.
    fn case_number(self, position: u64) -> u64 {
        position.wrapping_mul(self.count).wrapping_add(self.index)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, &'static str> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index @ 1.., count)) if index <= count => Ok(Shard { index: index - 1, count }),
            _ => Err("a shard is I/N, with I from 1 to N"),
        }
    }
}

impl Campaign {
    /// Runs until the budget is spent or `stop` is set. `progress` hears of each batch.
    pub fn run(&self, stop: &AtomicBool, progress: &(dyn Fn(&Report) + Sync)) -> Result<Report> {
        let support = Support::new()?;
        let mut fresh = FreshEngine::pair(&self.jvms, &support, self.timeout);
        fresh.subject.transform = self.transform.as_ref();
        if let Some(transform) = &self.transform {
            transform.check(&support)?;
        }
        let mut engines = fresh.try_map(|&fresh| DriverEngine::start(fresh))?;
        if self.fresh {
            engines.subject.dismiss_driver();
            engines.reference.dismiss_driver();
        }
        // The driver uses much, so a JVM that is known to lack something may fail on it in any way.
        let is_young = !self.without.is_empty() || self.class_version.is_some_and(|version| version < DRIVER_VERSION);
        if is_young && matches!(engines.subject.hosting(), Hosting::Fails(_)) {
            engines.subject.dismiss_driver();
        }
        let (class_version, ignore_messages) = (self.class_version(&engines)?, self.ignore_messages);
        let context = Context { class_version, ignore_messages, corpus: &self.corpus, engines: fresh.clone() };
        let generator = self.generator.generator(&context)?;
        let mut report = Report { remarks: generator.remarks(), ..Report::new(self.generator, self.seed) };
        if let Hosting::Fails(outcome) = engines.subject.hosting()
            && self.generator != Kind::Ladder
        {
            report.driver_failure = Some(outcome.transcript());
        }
        if let needed @ [_, ..] = &self.without.needed_to_print(&support)[..]
            && self.generator == Kind::Code
        {
            report.remarks.push(format!("the class through which cases print still uses: {}", needed.join(", ")));
        }
        let shared = Shared {
            campaign: self,
            class_version,
            generator: &*generator,
            fresh,
            stop,
            progress,
            started: Instant::now(),
            finished: AtomicBool::new(false),
            next_block: AtomicU64::new(0),
            confirmed: AtomicUsize::new(0),
            report: Mutex::new(report),
        };
        let siblings: Vec<_> =
            (1..self.generator.jobs(self.jobs)).map(|_| engines.map(DriverEngine::sibling)).collect();
        std::thread::scope(|scope| {
            let shared = &shared;
            let start = |engines| scope.spawn(move || Worker { shared, engines }.run());
            let jobs: Vec<_> = [engines].into_iter().chain(siblings).map(start).collect();
            jobs.into_iter().try_for_each(|job| job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        let mut report = shared.report.into_inner().expect("no job panicked");
        report.finish(shared.started.elapsed());
        Ok(report)
    }

    /// The newest class version that both JVMs take.
    fn class_version(&self, engines: &Pair<DriverEngine>) -> Result<u16> {
        let newest = match engines.reference.hosting() {
            Hosting::Hosts { class_version } => *class_version,
            Hosting::Fails(outcome) => {
                return Err(Error::BrokenReference {
                    command: self.jvms.reference.to_string(),
                    output: outcome.transcript(),
                });
            }
        };
        Ok(newest.min(self.class_version.unwrap_or(u16::MAX)).min(match engines.subject.hosting() {
            Hosting::Hosts { class_version } => *class_version,
            Hosting::Fails(_) => YOUNG_CLASS_VERSION,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_divide_the_cases_between_them() {
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap());
        let numbers = shards.map(|shard| (0..shard.share_of(7)).map(|at| shard.case_number(at)).collect::<Vec<_>>());
        assert_eq!(numbers, [vec![0, 3, 6], vec![1, 4], vec![2, 5]]);
    }

    #[test]
    fn impossible_shards_are_refused() {
        for text in ["0/2", "3/2", "1/0", "1", "a/b"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
