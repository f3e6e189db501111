//! Times the Java programs of `benches/kernels` on our interpreter and on HotSpot's.
//!
//! `cargo bench --bench kernels [NAME]...` runs those whose names contain a `NAME`, or all. A time
//! is the best of a few whole runs, start-up included.

use std::path::Path;
use std::time::Instant;

use anyhow::ensure;
use cupping_conformance::oracle::explain;
use cupping_conformance::{Invocation, Jvm, Pair, javac};

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/kernels");
const ROUNDS: usize = 3;

fn main() -> anyhow::Result<()> {
    let filters: Vec<_> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).map(|word| word.to_lowercase()).collect();
    let sources = javac::sources_under(Path::new(KERNELS))?;
    let mut names: Vec<_> = sources.iter().filter_map(|path| path.file_stem()?.to_str()).collect();
    names.retain(|name| filters.is_empty() || filters.iter().any(|filter| name.to_lowercase().contains(filter)));
    ensure!(!names.is_empty(), "no kernel in {KERNELS} matches {filters:?}");

    let classes = tempfile::tempdir()?;
    for class in javac::compile_folder(Path::new(KERNELS), &["-Werror"])? {
        class.write_under(classes.path())?;
    }
    let jvms = Pair { subject: Jvm::cupping(env!("CARGO_BIN_EXE_cupping")), reference: Jvm::default_reference()? };
    let jvms = jvms.map(|jvm| jvm.clone().with(["-Xint", "-cp"]).with([classes.path()]));

    println!("{:<20}{:>10}{:>10}{:>8}", "kernel (-Xint)", "cupping", "java", "ratio");
    let mut log_sum = 0.0;
    for name in &names {
        let Pair { subject, reference } = best_times(&jvms, name)?;
        println!("{name:<20}{subject:>8.3} s{reference:>8.3} s{:>8.2}", subject / reference);
        log_sum += (subject / reference).ln();
    }
    println!("{:<40}{:>8.2}", "geometric mean", (log_sum / names.len() as f64).exp());
    Ok(())
}

/// The JVMs take turns, so that a busy spell slows both.
fn best_times(jvms: &Pair<Jvm>, name: &str) -> anyhow::Result<Pair<f64>> {
    let mut best = Pair { subject: f64::INFINITY, reference: f64::INFINITY };
    for _ in 0..ROUNDS {
        let runs = jvms.try_map(|jvm| {
            let start = Instant::now();
            Ok((jvm.run(&Invocation::new([name]))?, start.elapsed().as_secs_f64()))
        })?;
        let outcomes = runs.map(|(outcome, _)| outcome.clone());
        ensure!(outcomes.reference.succeeded(), "{name} fails on the JDK:\n{}", outcomes.reference.transcript());
        ensure!(outcomes.subject == outcomes.reference, "{name} differs:\n{}", explain(&outcomes));
        best = Pair { subject: best.subject.min(runs.subject.1), reference: best.reference.min(runs.reference.1) };
    }
    Ok(best)
}
