//! Times the Java programs of `benches/kernels` on our VM and on HotSpot.
//!
//! `cargo bench --bench kernels -- [--hot] [NAME]...` runs those whose names contain a `NAME`, or all. Without `--hot`
//! both JVMs only interpret. With it both compile, HotSpot has its default collector, and each process repeats its
//! kernel. A time is the best of a few whole runs, start-up included.

use std::path::Path;
use std::time::Instant;

use anyhow::ensure;
use cupping_classpath::Jdk;
use cupping_conformance::oracle::explain;
use cupping_conformance::{Invocation, Jvm, Pair, javac};

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/kernels");
const ROUNDS: usize = 3;
const HOT_REPEATS: &str = "20";

fn main() -> anyhow::Result<()> {
    let filters: Vec<_> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).map(|word| word.to_lowercase()).collect();
    let sources = javac::sources_under(Path::new(KERNELS))?;
    let is_hot = std::env::args().any(|word| word == "--hot");
    let kernels = sources.iter().filter(|path| path.parent() == Some(Path::new(KERNELS)));
    let mut names: Vec<_> = kernels.filter_map(|path| path.file_stem()?.to_str()).collect();
    names.retain(|name| filters.is_empty() || filters.iter().any(|filter| name.to_lowercase().contains(filter)));
    ensure!(!names.is_empty(), "no kernel in {KERNELS} matches {filters:?}");

    let classes = tempfile::tempdir()?;
    for class in javac::compile_folder(Path::new(KERNELS), &["-Werror"])? {
        class.write_under(classes.path())?;
    }
    let subject = Jvm::cupping(env!("CARGO_BIN_EXE_cupping"));
    let jvms = Pair { subject, reference: Jvm::new(Jdk::find()?.tool("java")) };
    let mode = if is_hot { "-Xmixed" } else { "-Xint" };
    let jvms = jvms.map(|jvm| jvm.clone().with([mode, "-cp"]).with([classes.path()]));

    println!("{:<20}{:>10}{:>10}{:>8}", "kernel", "cupping", "java", "ratio");
    let mut log_sum = 0.0;
    for name in &names {
        let Pair { subject, reference } = best_times(&jvms, name, is_hot)?;
        println!("{name:<20}{subject:>8.3} s{reference:>8.3} s{:>8.2}", subject / reference);
        log_sum += (subject / reference).ln();
    }
    println!("{:<40}{:>8.2}", "geometric mean", (log_sum / names.len() as f64).exp());
    Ok(())
}

/// The JVMs take turns, so that a busy spell slows both.
fn best_times(jvms: &Pair<Jvm>, name: &str, is_hot: bool) -> anyhow::Result<Pair<f64>> {
    let mut best = Pair { subject: f64::INFINITY, reference: f64::INFINITY };
    let arguments = if is_hot { vec!["support.Repeat", name, HOT_REPEATS] } else { vec![name] };
    for _ in 0..ROUNDS {
        let runs = jvms.try_map(|jvm| {
            let start = Instant::now();
            Ok((jvm.run(&Invocation::new(&arguments))?, start.elapsed().as_secs_f64()))
        })?;
        let outcomes = runs.map(|(outcome, _)| outcome.clone());
        ensure!(outcomes.reference.succeeded(), "{name} fails on the JDK:\n{}", outcomes.reference.transcript());
        ensure!(outcomes.subject == outcomes.reference, "{name} differs:\n{}", explain(&outcomes));
        best = Pair { subject: best.subject.min(runs.subject.1), reference: best.reference.min(runs.reference.1) };
    }
    Ok(best)
}
