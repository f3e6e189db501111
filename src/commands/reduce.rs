//! `cupping reduce`: a smaller program with the same difference.

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use cupping_conformance::engines::FreshEngine;
use cupping_conformance::finding::{Finding, Recurrence};
use cupping_conformance::oracle::{Verdict, explain};
use cupping_conformance::reduction::{Reduction, program};
use cupping_conformance::{Case, Support};
use indicatif::ProgressBar;
use serde_json::json;

use super::jvms::{JSON_FORMAT, JvmOptions, duration, stop_on_signals};

/// Shrink a finding, or a program of your own, while two JVMs still differ on it in the same way
#[derive(clap::Args)]
#[command(after_help = "Example:
  cupping reduce build/classes --main app.Main --subject /path/to/java")]
pub struct Reduce {
    /// A finding, a class file, a folder of classes or a jar. It is left as it is
    #[arg(value_name = "PATH")]
    path: PathBuf,
    /// The class to run, if several have a main method
    #[arg(long, value_name = "CLASS")]
    main: Option<String>,
    #[command(flatten)]
    jvms: JvmOptions,
    /// Where to save the result, as a finding
    #[arg(long, value_name = "DIR", default_value = "cupping-findings")]
    out: PathBuf,
    /// Save the smallest program so far after this long
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = duration)]
    time: Duration,
    /// How long a JVM may take over one run
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = duration)]
    timeout: Duration,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// The arguments of the program
    #[arg(last = true, value_name = "ARGUMENTS")]
    arguments: Vec<String>,
}

impl Reduce {
    pub fn run(self) -> anyhow::Result<bool> {
        let (origin, case) = if Finding::is_at(&self.path) {
            anyhow::ensure!(
                self.main.is_none() && self.arguments.is_empty(),
                "a finding has its own main class and arguments"
            );
            let Finding { origin, case, transform, .. } = Finding::load(&self.path)?;
            anyhow::ensure!(transform.is_none() || self.jvms.transforms(), "this finding needs --transform");
            (origin, Case { transformed: None, ..case })
        } else {
            (None, program(&self.path, self.main, self.arguments)?)
        };
        let ((jvms, transform), support, stop) = (self.jvms.resolve()?, Support::new()?, stop_on_signals()?);
        let (mut engines, bar, before) =
            (FreshEngine::pair(&jvms, &support, self.timeout), ProgressBar::new_spinner(), case.size());
        engines.subject.transform = transform.as_ref();
        let may_go_on = |smallest: &Case| {
            bar.set_message(format!("{} of {before} bytes", smallest.size()));
            bar.elapsed() < self.time && !stop.load(Ordering::Relaxed)
        };
        let mut impatient = engines.clone();
        let reduction = Reduction::run(case, &mut impatient, &may_go_on)?;
        bar.finish_and_clear();
        let out = &mut std::io::stdout().lock();
        let Reduction { case, outcomes, difference, .. } = match reduction {
            Ok(reduction) => reduction,
            Err(Verdict::NotCompared(excuse)) => anyhow::bail!("{excuse}"),
            Err(verdict) if self.json => {
                writeln!(out, "{:#}", json!({"format": JSON_FORMAT, "result": verdict}))?;
                return Ok(true);
            }
            Err(verdict) => {
                writeln!(out, "{verdict}, so there is nothing to reduce")?;
                return Ok(true);
            }
        };
        let after = case.size();
        let recurrence = if case.earlier.is_some() { Recurrence::InDriver } else { Recurrence::Alone };
        let finding = Finding::new(origin, case, difference, recurrence, &outcomes, &engines)?;
        let folder = finding.save(&outcomes, &support, &self.out)?;
        if self.json {
            let (result, folder) = (Verdict::Differ(difference), folder.to_string_lossy());
            let bytes = json!({"before": before, "after": after});
            writeln!(out, "{:#}", json!({"format": JSON_FORMAT, "result": result, "folder": folder, "bytes": bytes}))?;
        } else {
            writeln!(out, "{}{}{difference}", finding.notes(), explain(&outcomes))?;
            writeln!(out, "reduced from {before} to {after} bytes, and saved in {}", folder.display())?;
        }
        Ok(false)
    }
}
