//! `cupping report`: the sum of campaigns' saved reports.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use cupping_conformance::campaign::{self, Methods, Summary, scorecards, to_html, to_junit};
use cupping_conformance::generators::Kind;
use cupping_conformance::quoted;
use serde_json::json;

use super::jvms::JSON_FORMAT;

/// The lines of a finding's diff in the summary. Its folder has them all.
const EXCERPT_LINES: usize = 16;

/// Merge the reports that `cupping fuzz` saved, such as those of several shards
#[derive(clap::Args)]
#[command(after_help = "Example:
  cupping report runs --html report.html --junit junit.xml")]
pub struct Report {
    /// Folders that were given to --out, or folders that hold them
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Write one self-contained page, with diffs and coverage
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print the merged reports as JSON
    #[arg(long)]
    json: bool,
}

impl Report {
    pub fn run(self) -> anyhow::Result<bool> {
        let campaigns = Summary::gather(&self.folders)?;
        for (path, render) in [(self.html, to_html as fn(_) -> _), (self.junit, to_junit)] {
            if let Some(path) = path {
                std::fs::write(&path, render(&campaigns)).with_context(|| path.display().to_string())?;
            }
        }
        let out = &mut io::stdout().lock();
        if self.json {
            writeln!(
                out,
                "{:#}",
                json!({"format": JSON_FORMAT, "campaigns": campaigns, "scorecards": BTreeMap::from_iter(scorecards(&campaigns))})
            )?;
        } else {
            campaigns.iter().try_for_each(|summary| summarise(out, summary))?;
            for (subject, scorecard) in scorecards(&campaigns) {
                write!(out, "\nsubject: {subject}")?;
                super::scorecard::print(out, &scorecard)?;
            }
        }
        if campaigns.iter().any(|summary| summary.report.differed > 0) {
            return Ok(false);
        }
        match campaigns.iter().find_map(|summary| Some((&summary.report, summary.gap()?))) {
            Some((report, gap)) => anyhow::bail!("{}, seed {}: {gap}", report.generator, report.seed),
            None => Ok(true),
        }
    }
}

pub fn summarise(out: &mut impl Write, Summary { report, commands, transform, .. }: &Summary) -> io::Result<()> {
    let campaign::Report { generator, seed, cases, seconds, agreed, differed, .. } = *report;
    let (rate, not_compared) = (cases as f64 / seconds, report.not_compared.values().sum::<u64>());
    writeln!(out, "{generator}: {cases} cases in {seconds:.1} s ({rate:.0} a second), seed {seed}")?;
    writeln!(out, "  {agreed} agreed, {differed} differed, {not_compared} not compared")?;
    for (excuse, count) in &report.not_compared {
        writeln!(out, "  {count:>9}  {excuse}")?;
    }
    for (reason, count) in &report.known {
        writeln!(out, "  {count:>9}  known: {reason}")?;
    }
    if let Some(failure) = &report.driver_failure {
        writeln!(out, "  the subject could not run the driver, so each case got a process of its own:")?;
        excerpt(out, failure)?;
    }
    report.remarks.iter().try_for_each(|remark| writeln!(out, "  {remark}"))?;
    if let Some(average) = report.executed.values().sum::<u64>().checked_div(report.counted) {
        let (counted, opcodes) = (report.counted, report.executed.len());
        writeln!(out, "  {average} instructions executed in a case, and {opcodes} opcodes, in a sample of {counted}")?;
    }
    match report.methods {
        Methods { compared: 0, .. } => {}
        Methods { compared, compiled: Some(compiled), novel } => writeln!(
            out,
            "  {compared} methods compared; the top tier compiled {compiled}, and {novel} made a compiler do something new"
        )?,
        Methods { compared, .. } => {
            writeln!(out, "  {compared} methods compared; the subject does not say what it compiles")?
        }
    }
    write!(out, "  {} {}", report.features.len(), generator.feature_name())?;
    if generator == Kind::Code {
        write!(out, ", {} values compared in a case", report.output_lines / cases.max(1))?;
    }
    writeln!(out, "; cases with each result:")?;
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
        if !finding.alike.is_empty() {
            writeln!(out, "  cases that shrank alike: {:?}", finding.alike)?;
        }
        let (folder, jvms) = (quoted(&finding.folder), commands.map(quoted));
        writeln!(out, "  saved in {}", finding.folder.display())?;
        let tool = transform.as_ref().map_or(String::new(), |tool| format!(" --transform {}", quoted(tool)));
        writeln!(out, "  cupping replay {folder} --subject {} --reference {}{tool}", jvms.subject, jvms.reference)?;
    }
    Ok(())
}

fn excerpt(out: &mut impl Write, text: &str) -> io::Result<()> {
    text.lines().take(EXCERPT_LINES).try_for_each(|line| writeln!(out, "    {line}"))
}
