//! Times the Java programs of `benches/kernels` on our VM and on HotSpot.
//!
//! `cargo bench --bench kernels -- [--hot] [NAME]...` runs those whose names contain a `NAME`, or all. Without `--hot`
//! both JVMs only interpret. With it both compile, HotSpot has its default collector, and each process repeats its
//! kernel. Time and peak resident memory are the least of a few whole runs, start-up included.

mod common;

use std::path::Path;

use anyhow::ensure;
use common::{Java, on_both};
use cupping_conformance::oracle::explain;
use cupping_conformance::{Invocation, Pair, javac};

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/kernels");
const HOT_REPEATS: &str = "20";

fn main() -> anyhow::Result<()> {
    let is_hot = std::env::args().any(|word| word == "--hot");
    let sources = javac::sources_under(Path::new(KERNELS))?;
    let kernels = sources.iter().filter(|path| path.parent() == Some(Path::new(KERNELS)));
    let names = kernels.filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())).collect();

    let classes = tempfile::tempdir()?;
    for class in javac::compile_folder(Path::new(KERNELS), &["-Werror"])? {
        class.write_under(classes.path())?;
    }
    common::tabulate(names, |name| {
        let words = if is_hot { vec!["-Xmixed", "support.Repeat", &name, HOT_REPEATS] } else { vec!["-Xint", &name] };
        let invocation = Invocation {
            folder: Some(classes.path().to_owned()),
            ..Invocation::new(["-cp", "."].into_iter().chain(words))
        };
        Ok(move |jvms: &Pair<Java>| {
            let (outcomes, costs) = on_both(jvms, |java, cost| java.measure(&invocation, cost))?;
            ensure!(outcomes.reference.succeeded(), "{name} fails on the JDK:\n{}", outcomes.reference.transcript());
            ensure!(outcomes.subject == outcomes.reference, "{name} differs:\n{}", explain(&outcomes));
            Ok(costs)
        })
    })
}
