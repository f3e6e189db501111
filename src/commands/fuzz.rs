//! `cupping fuzz`: generated cases on two JVMs.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cupping_conformance::campaign::{Budget, Campaign, Report, Shard, Summary};
use cupping_conformance::generators::Kind;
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
    /// What to generate: code, classes, loader, memory, jit, source or mutate. May be repeated [default: all; mutate only with --corpus]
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
    /// The newest class file version to generate; below 52, only for code [default: the newest that both JVMs take]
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
    pub fn run(self) -> anyhow::Result<bool> {
        let mut generators = Kind::ALL.to_vec();
        generators.retain(|&kind| match self.generators[..] {
            [] => kind != Kind::Mutate || !self.corpus.is_empty(),
            _ => self.generators.contains(&kind),
        });
        let mutates = generators.contains(&Kind::Mutate);
        anyhow::ensure!(mutates != self.corpus.is_empty(), "the mutate generator and --corpus go together");
        let fits_version = self.class_version.is_none_or(|version| version >= 52) || generators == [Kind::Code];
        anyhow::ensure!(fits_version, "a --class-version below 52 needs --generator code");
        // A clean run leaves nothing behind, unless its report may be wanted.
        let keeps_reports = self.out.is_some() || self.shard != Shard::WHOLE;
        let time = Budget::Time(self.time.unwrap_or(DEFAULT_TIME) / generators.len() as u32);
        let mut campaign = Campaign {
            jvms: self.jvms.resolve()?,
            generator: generators[0],
            corpus: self.corpus,
            known: self.known.load()?,
            // Short enough to type.
            seed: self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32),
            budget: self.cases.map_or(time, |cases| Budget::Cases(cases.get())),
            shard: self.shard,
            jobs: self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from),
            fresh: self.fresh,
            ignore_messages: self.ignore_messages,
            class_version: self.class_version,
            timeout: self.timeout,
            max_findings: self.max_findings.get(),
            keep_going: self.keep_going,
            out: self.out.unwrap_or_else(|| "cupping-findings".into()),
        };
        let stop = stop_on_signals()?;
        let (out, mut reports) = (&mut io::stdout(), Vec::new());
        for generator in generators.into_iter().take_while(|_| !stop.load(Ordering::Relaxed)) {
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
        if self.json {
            let commands = campaign.jvms.map(ToString::to_string);
            let document =
                json!({"format": JSON_FORMAT, "commands": commands, "interrupted": interrupted, "reports": reports});
            writeln!(out, "{document:#}")?;
        }
        if reports.iter().any(|report| report.differed > 0) {
            return Ok(false);
        }
        anyhow::ensure!(!interrupted, "interrupted");
        anyhow::ensure!(!reports.iter().any(Report::compared_nothing), "no case could be compared");
        Ok(true)
    }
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
