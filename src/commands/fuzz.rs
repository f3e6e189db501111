//! `cupping fuzz`: generated cases on two JVMs.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cupping_conformance::campaign::{Budget, Campaign, Report, Shard};
use cupping_conformance::generators::Kind;
use cupping_conformance::quoted;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::jvms::{JSON_FORMAT, JvmOptions, duration};

/// Shared between the generators, when neither `--cases` nor `--time` is given.
const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// The lines of a finding's diff in the summary. Its folder has them all.
const EXCERPT_LINES: usize = 16;

/// Run generated cases on two JVMs; confirm, shrink and save what differs
#[derive(clap::Args)]
pub struct Fuzz {
    /// What to generate: code, loader, memory or jit. May be repeated [default: all]
    #[arg(long = "generator", value_name = "NAME", value_delimiter = ',')]
    generators: Vec<Kind>,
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
    /// Run only part I of N; give all parts the same seed
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Where to save findings
    #[arg(long, value_name = "DIR", default_value = "cupping-findings")]
    out: PathBuf,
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
        generators.retain(|kind| self.generators.is_empty() || self.generators.contains(kind));
        let time = Budget::Time(self.time.unwrap_or(DEFAULT_TIME) / generators.len() as u32);
        let mut campaign = Campaign {
            jvms: self.jvms.resolve()?,
            generator: generators[0],
            // Short enough to type.
            seed: self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32),
            budget: self.cases.map_or(time, |cases| Budget::Cases(cases.get())),
            shard: self.shard,
            jobs: self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from),
            timeout: self.timeout,
            max_findings: self.max_findings.get(),
            keep_going: self.keep_going,
            out: self.out,
        };
        let stop = stop_on_signals()?;
        let (out, mut reports) = (&mut io::stdout(), Vec::new());
        for generator in generators.into_iter().take_while(|_| !stop.load(Ordering::Relaxed)) {
            campaign.generator = generator;
            let report = run_with_progress(&campaign, &stop)?;
            if !self.json {
                summarise(out, &report, &campaign)?;
            }
            reports.push(report);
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
        anyhow::ensure!(reports.iter().all(|report| report.agreed > 0), "no case could be compared");
        Ok(true)
    }
}

/// The first signal ends the campaign in good order, and the second ends it at once.
fn stop_on_signals() -> io::Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, stop.clone())?;
        signal_hook::flag::register(signal, stop.clone())?;
    }
    Ok(stop)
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

fn summarise(out: &mut impl Write, report: &Report, campaign: &Campaign) -> io::Result<()> {
    let Report { generator, seed, cases, seconds, agreed, differed, .. } = *report;
    let (rate, not_compared) = (cases as f64 / seconds, cases - agreed - differed);
    writeln!(out, "{generator}: {cases} cases in {seconds:.1} s ({rate:.0} a second), seed {seed}")?;
    writeln!(out, "  {agreed} agreed, {differed} differed, {not_compared} not compared")?;
    for (excuse, count) in &report.not_compared {
        writeln!(out, "  {count:>9}  {excuse}")?;
    }
    if let Some(failure) = &report.driver_failure {
        writeln!(out, "  the subject could not run the driver, so each case got a process of its own:")?;
        excerpt(out, failure)?;
    }
    let (features, values) = (report.features.len(), report.output_lines / cases.max(1));
    match generator {
        Kind::Code => {
            writeln!(out, "  {features} opcodes, {values} values compared in a case; cases with each result:")?
        }
        Kind::Memory => writeln!(out, "  {features} kinds of step; cases with each result:")?,
        Kind::Jit => writeln!(out, "  {features} opcodes and forms; cases with each result:")?,
        Kind::Loader => writeln!(out, "  {features} kinds of damage; cases with each verdict:")?,
    }
    let mut results: Vec<_> = report.results.iter().collect();
    results.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    for (result, count) in results {
        writeln!(out, "  {count:>9}  {result}")?;
    }
    for excused in &report.excused {
        writeln!(out, "\n  case {} was not compared: {}", excused.case, excused.excuse)?;
        excerpt(out, &excused.explanation)?;
    }
    for finding in &report.findings {
        writeln!(out, "\n  case {}: {}", finding.case, finding.difference)?;
        excerpt(out, &finding.explanation)?;
        let (folder, jvms) = (quoted(&finding.folder), campaign.jvms.map(|jvm| quoted(jvm.to_string())));
        writeln!(out, "  saved in {}", finding.folder.display())?;
        writeln!(out, "  cupping replay {folder} --subject {} --reference {}", jvms.subject, jvms.reference)?;
    }
    Ok(())
}

fn excerpt(out: &mut impl Write, text: &str) -> io::Result<()> {
    text.lines().take(EXCERPT_LINES).try_for_each(|line| writeln!(out, "    {line}"))
}
