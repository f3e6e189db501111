//! Compares the memory figures of one unchanged program on two JVMs.
//!
//! `Observer.java` takes the figures, `figures` reads them, and `rows` says how close each must be.

mod chart;
mod figures;
mod rows;

use std::ffi::OsString;
use std::fs;

use serde::Serialize;

pub use self::figures::{Figures, Series};
pub use self::rows::{Row, Rule};
use crate::case::CLASSES;
use crate::error::At;
use crate::oracle::{Comparison, Difference, Excuse, Verdict, explain, judge};
use crate::{Invocation, Jvm, Outcome, Pair, Result, Support};

/// One program's run on both JVMs.
#[derive(Debug, Serialize)]
pub struct MemoryDiff {
    pub commands: Pair<String>,
    pub result: Verdict,
    pub outcomes: Pair<Outcome>,
    pub rows: Vec<Row>,
    /// Why a JVM gave no figures.
    pub failures: Pair<Option<String>>,
    /// Each pool over the run.
    pub pools: Pair<Vec<Series>>,
}

impl MemoryDiff {
    /// Runs the program on the reference and then on the subject. A JVM interprets, unless its
    /// command or the program's arguments choose a mode, because compiled code allocates less.
    pub fn run(jvms: &Pair<Jvm>, invocations: &Pair<Invocation>) -> Result<MemoryDiff> {
        let support = Support::new()?;
        let mut all_interpret = true;
        let runs = jvms.zip(invocations).try_map(|&(jvm, invocation)| {
            let whole = jvm.clone().with(&invocation.arguments);
            all_interpret &= !whole.chooses_mode() || whole.interprets();
            // Sizes that adapt to the time that collections take would differ from run to run.
            let steady = ["-XX:-UseAdaptiveSizePolicy"].into_iter().chain((!whole.chooses_mode()).then_some("-Xint"));
            observe(&jvm.clone().with(steady), invocation, &support)
        })?;
        let outcomes = runs.map(|(outcome, _)| outcome.clone());
        let figures = runs.map(|(_, figures)| figures);
        let failures = figures.map(|figures| figures.failure.clone());
        let has_figures = failures.subject.is_none() && failures.reference.is_none();
        let rows = if has_figures { rows::compare(&figures, all_interpret) } else { Vec::new() };
        let result = match judge(&outcomes, Comparison::Everything) {
            Verdict::Agree if failures.reference.is_some() => Verdict::NotCompared(Excuse::NoFigures),
            Verdict::Agree if !has_figures || rows.iter().any(|row| !row.agrees) => Verdict::Differ(Difference::Memory),
            verdict => verdict,
        };
        let (commands, pools) = (jvms.map(ToString::to_string), figures.map(|figures| figures.pools.clone()));
        Ok(MemoryDiff { commands, result, outcomes, rows, failures, pools })
    }

    /// One self-contained page, with a drawing of each pool and the table of figures.
    pub fn to_html(&self, program: &str) -> String {
        let rows: Vec<_> = self.rows.iter().map(|row| (row.group, row.agrees, row.cells())).collect();
        let page = serde_json::json!({
            "program": program,
            "commands": self.commands.named(),
            "failures": self.failures.named(),
            "result": self.result.to_string(),
            "agree": self.result == Verdict::Agree,
            "diff": explain(&self.outcomes),
            "charts": chart::charts(&self.pools),
            "rows": rows,
        });
        crate::pages::render("memory.html", &page)
    }
}

fn observe(jvm: &Jvm, invocation: &Invocation, support: &Support) -> Result<(Outcome, Figures)> {
    let file = tempfile::NamedTempFile::new_in(support.folder()).at(support.folder())?;
    let flag = |name: &str, path: &std::path::Path| [name.as_ref(), path.as_os_str()].into_iter().collect::<OsString>();
    let watched = jvm.clone().with([
        flag("-Xbootclasspath/a:", &support.folder().join(CLASSES)),
        flag("-Dcupping.figures=", file.path()),
        "-Djava.system.class.loader=cupping.driver.Observer".into(),
        // HotSpot's archive saves some allocation, and warns of another system class loader.
        "-Xshare:off".into(),
    ]);
    let outcome = watched.run(invocation)?;
    Ok((outcome, Figures::parse(&String::from_utf8_lossy(&fs::read(file.path()).at(file.path())?))))
}
