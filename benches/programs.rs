//! Measures the real programs of `jdk-fixtures/real` on our VM and on HotSpot, each with its defaults.
//!
//! `cargo bench --bench programs -- [NAME]...` runs those whose names contain a `NAME`, or all, which need the packages
//! that `scripts/test-programs` installs. Time and peak resident memory are the least of a few whole runs.

mod common;
#[path = "../tests/real/programs.rs"]
mod programs;

use common::{Java, on_both};
use cupping_conformance::Pair;
use programs::{PROGRAMS, Program};

fn main() -> anyhow::Result<()> {
    let names = std::fs::read_dir(PROGRAMS)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<anyhow::Result<Vec<_>>>()?;
    names.sort();
    common::tabulate(names, |name| {
        let program = Program::prepare(&name, "real-bench")?;
        Ok(move |jvms: &Pair<Java>| {
            let (work, costs) = on_both(jvms, |java, cost| program.run(|invocation| java.measure(&invocation, cost)))?;
            program.check(&work).map(|()| costs)
        })
    })
}
