//! `cupping replay`: saved findings as a regression suite.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use cupping_conformance::Support;
use cupping_conformance::engines::FreshEngine;
use cupping_conformance::finding::Finding;
use cupping_conformance::oracle::{Verdict, explain, judge};
use serde_json::json;

use super::jvms::{JSON_FORMAT, JvmOptions, KnownOption, duration};

/// Run saved findings again, each in fresh processes
#[derive(clap::Args)]
#[command(after_help = "Example:
  cupping replay cupping-findings --subject /path/to/java")]
pub struct Replay {
    /// Findings, or folders that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    jvms: JvmOptions,
    #[command(flatten)]
    known: KnownOption,
    /// How long a JVM may take over one finding
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = duration)]
    timeout: Duration,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

impl Replay {
    pub fn run(self) -> anyhow::Result<bool> {
        let mut findings = Vec::new();
        for path in &self.paths {
            for folder in Finding::search(path)? {
                findings.push((Finding::load(&folder)?, folder));
            }
        }
        let (known, (jvms, transform), support) = (self.known.load()?, self.jvms.resolve()?, Support::new()?);
        let mut engines = FreshEngine::pair(&jvms, &support, self.timeout);
        if let Some(transform) = &transform {
            transform.check(&support)?;
            engines.subject.transform = Some(transform);
            findings.iter_mut().for_each(|(finding, _)| finding.case.transformed = None);
        }
        for (finding, folder) in findings.iter().filter(|_| transform.is_none()) {
            let can_run = finding.transform.is_none() || finding.case.transformed.is_some();
            anyhow::ensure!(can_run, "{} is a failure of a tool, which needs --transform", folder.display());
        }
        let out = &mut std::io::stdout().lock();
        let (mut entries, mut differed, mut not_compared) = (Vec::new(), 0, 0);
        for (Finding { case, origin, .. }, folder) in &findings {
            let outcomes = engines.run(case)?;
            let verdict = judge(&outcomes, case.comparison);
            let reason = known.reason(origin.map(|origin| origin.generator), &outcomes, case.comparison);
            differed += usize::from(matches!(verdict, Verdict::Differ(_)) && reason.is_none());
            not_compared += usize::from(matches!(verdict, Verdict::NotCompared(_)));
            if self.json {
                let folder = folder.to_string_lossy();
                entries.push(json!({"folder": folder, "result": verdict, "known": reason, "outcomes": outcomes}));
            } else if let Some(reason) = reason {
                writeln!(out, "{}: known: {reason}", folder.display())?;
            } else {
                let explanation = if verdict == Verdict::Agree { String::new() } else { explain(&outcomes) };
                write!(out, "{}: {verdict}\n{explanation}", folder.display())?;
            }
        }
        if self.json {
            writeln!(out, "{:#}", json!({"format": JSON_FORMAT, "findings": entries}))?;
        } else {
            writeln!(out, "{} replayed, {differed} differed, {not_compared} not compared", findings.len())?;
        }
        anyhow::ensure!(
            differed > 0 || not_compared == 0,
            "the reference gave no answer for {not_compared} of the findings"
        );
        Ok(differed == 0)
    }
}
