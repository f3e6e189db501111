//! `cupping fuzz`: generated cases on two JVMs.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cupping_conformance::Support;
use cupping_conformance::campaign::{Budget, Campaign, DRIVER_VERSION, Report, Scorecard, Shard, Summary};
use cupping_conformance::generators::{Kind, Without};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::jvms::{JSON_FORMAT, JvmOptions, KnownOption, duration, stop_on_signals};
use super::report::summarise;

/// Shared between the generators, when neither `--cases` nor `--time` is given.
const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// Run generated cases on two JVMs; confirm, shrink and save what differs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cupping fuzz --subject /path/to/java --ignore-messages --time 10m
  cupping fuzz --generator mutate --corpus build/classes")]
pub struct Fuzz {
    /// What to generate: ladder, code, classes, loader, memory, jit, source, threads or mutate. May be repeated [default: all that fit the other options]
    #[arg(long = "generator", value_name = "NAME", value_delimiter = ',')]
    generators: Vec<Kind>,
    /// Programs for mutate: class files, folders or jars. May be repeated
    #[arg(long, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    #[command(flatten)]
    known: KnownOption,
    /// Compare only the classes of exceptions in generated programs, since each JVM may word their messages
    #[arg(long)]
    ignore_messages: bool,
    /// Leave out an opcode, or long, float, double, arrays, switches, subroutines, monitors or handles. May be repeated
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    without: Vec<Without>,
    /// The same seed gives the same cases [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run this many cases of each generator, over all shards
    #[arg(long, value_name = "N", conflicts_with = "time")]
    cases: Option<NonZeroU64>,
    /// Run for this long, shared between the generators [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,
    #[command(flatten)]
    jvms: JvmOptions,
    /// How many pairs of JVMs to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Start both JVMs anew for each case, which is far slower
    #[arg(long)]
    fresh: bool,
    /// The newest class file version to generate; below 52, only for ladder and code [default: the newest that both JVMs take]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(45..))]
    class_version: Option<u16>,
    /// Run only part I of N; give all parts the same seed
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Where to save findings and reports [default: cupping-findings]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How long a JVM may take over one case
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = duration)]
    timeout: Duration,
    /// Stop a generator after this many confirmed differences
    #[arg(long, value_name = "N", default_value = "3")]
    max_findings: NonZeroUsize,
    /// Go on after that, and count further differences without confirming or saving them
    #[arg(long)]
    keep_going: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Fuzz {
    /// Those that were asked for, or else all that fit the other options, in their order.
    fn generators(&self) -> anyhow::Result<Vec<Kind>> {
        let is_basic = |kind| matches!(kind, Kind::Ladder | Kind::Code);
        let is_old = self.class_version.is_some_and(|version| version < DRIVER_VERSION);
        let mut generators = Kind::ALL.to_vec();
        generators.retain(|&kind| match self.generators[..] {
            [] if kind == Kind::Mutate => !self.corpus.is_empty(),
            [] if self.jvms.transforms() => kind == Kind::Code,
            [] => is_basic(kind) || !is_old && self.without.is_empty(),
            _ => self.generators.contains(&kind),
        });
        let mutates = generators.contains(&Kind::Mutate);
        anyhow::ensure!(mutates != self.corpus.is_empty(), "the mutate generator and --corpus go together");
        let fits_version = !is_old || generators.iter().all(|&kind| is_basic(kind));
        anyhow::ensure!(fits_version, "a --class-version below 52 is only for the generators ladder and code");
        let fits_without = self.without.is_empty() || !generators.contains(&Kind::Source);
        anyhow::ensure!(fits_without, "the source generator does not take --without");
        Ok(generators)
    }

    pub fn run(self) -> anyhow::Result<bool> {
        let generators = self.generators()?;
        // A clean run leaves nothing behind, unless its report may be wanted.
        let keeps_reports = self.out.is_some() || self.shard != Shard::WHOLE;
        // The ladder takes as long as it needs.
        let sharing = generators.iter().filter(|&&kind| kind != Kind::Ladder).count().max(1);
        let time = Budget::Time(self.time.unwrap_or(DEFAULT_TIME) / sharing as u32);
        let ((jvms, transform), mut without) = (self.jvms.resolve()?, Without::default());
        self.without.iter().for_each(|more| without.extend(more));
        let mut campaign = Campaign {
            jvms,
            // A tool may move locals and lines, which messages name.
            ignore_messages: self.ignore_messages || transform.is_some(),
            transform,
            without,
            generator: generators[0],
            corpus: self.corpus,
            known: self.known.load()?,
            // Short enough to type.
            seed: self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32),
            budget: self.cases.map_or(time, |cases| Budget::Cases(cases.get())),
            shard: self.shard,
            jobs: self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from),
            fresh: self.fresh,
            class_version: self.class_version,
            timeout: self.timeout,
            max_findings: self.max_findings.get(),
            keep_going: self.keep_going,
            out: self.out.unwrap_or_else(|| "cupping-findings".into()),
        };
        let stop = stop_on_signals()?;
        let (out, mut reports) = (&mut io::stdout(), Vec::<Report>::new());
        let mut skipped = Vec::new();
        for generator in generators.into_iter().take_while(|_| !stop.load(Ordering::Relaxed)) {
            if is_beyond(&mut campaign, generator, &reports)? {
                skipped.push(generator.name());
                continue;
            }
            campaign.generator = generator;
            let report = run_with_progress(&campaign, &stop)?;
            let summary = Summary::new(&campaign, report, stop.load(Ordering::Relaxed));
            if keeps_reports || summary.report.differed > 0 {
                summary.save(&campaign.out)?;
            }
            if !self.json {
                summarise(out, &summary)?;
            }
            reports.push(summary.report);
        }
        let interrupted = stop.load(Ordering::Relaxed);
        let scorecard = Scorecard::of(&Vec::from_iter(&reports));
        if self.json {
            let commands = campaign.jvms.map(ToString::to_string);
            let document = json!({"format": JSON_FORMAT, "commands": commands, "interrupted": interrupted, "reports": reports, "skipped": skipped, "scorecard": scorecard});
            writeln!(out, "{document:#}")?;
        } else {
            if !skipped.is_empty() {
                writeln!(out, "\nskipped, since their cases need what failed on the ladder: {}", skipped.join(", "))?;
            }
            super::scorecard::print(out, &scorecard)?;
        }
        if reports.iter().any(|report| report.differed > 0) {
            return Ok(false);
        }
        anyhow::ensure!(!interrupted, "interrupted");
        anyhow::ensure!(!reports.iter().any(Report::compared_nothing), "no case could be compared");
        Ok(true)
    }
}

/// Leaves out of later cases the opcodes that failed on the ladder, and says if a generator cannot do without them.
fn is_beyond(campaign: &mut Campaign, generator: Kind, reports: &[Report]) -> anyhow::Result<bool> {
    let mut lacking = Without::default();
    for opcode in reports.iter().flat_map(|report| &report.lacking).filter_map(|name| name.parse().ok()) {
        lacking.extend(&opcode);
    }
    campaign.without.extend(&lacking);
    Ok(!lacking.is_empty() && (generator != Kind::Code || !lacking.needed_to_print(&Support::new()?).is_empty()))
}

fn run_with_progress(campaign: &Campaign, stop: &AtomicBool) -> anyhow::Result<Report> {
    let bar = ProgressBar::new(match campaign.budget {
        Budget::Cases(cases) => campaign.shard.share_of(cases),
        Budget::Time(time) => time.as_millis() as u64,
    });
    bar.set_style(ProgressStyle::with_template("{prefix} {bar:30} {percent:>3}% {msg}")?);
    bar.set_prefix(campaign.generator.name());
    let report = campaign.run(stop, &|report| {
        let by_cases = matches!(campaign.budget, Budget::Cases(_));
        bar.set_position(if by_cases { report.cases } else { bar.elapsed().as_millis() as u64 });
        bar.set_message(format!("{} cases, {} differ", report.cases, report.differed));
    });
    bar.finish_and_clear();
    Ok(report?)
}
