//! Times every command and the libraries, as `rows.txt` lists them.
//!
//! `cargo bench --bench breadth -- [NAME]...` prints two tables: each row beside its peer, on small and large inputs, and
//! each row on the large inputs beside itself on the small ones, which are a tenth the size.

#[path = "../common/mod.rs"]
#[allow(dead_code, reason = "it runs other programs than the two JVMs")]
mod common;
mod inputs;
mod library;

use std::path::Path;

use anyhow::{Context, ensure};
use common::{Cost, Java};
use cupping_classpath::Jdk;
use cupping_conformance::{Invocation, Pair};

const SCALES: [usize; 2] = [1, 10];

/// A command line and its scale.
type Run = (&'static str, usize);

fn main() -> anyhow::Result<()> {
    if let [_, flag, job] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--library"
    {
        return library::run(job);
    }
    let (jdk, root) = (Jdk::find()?, tempfile::tempdir()?);
    let ours = Path::new(env!("CARGO_BIN_EXE_cupping")).parent().context("cupping is in a folder")?;
    let path = format!("{}:{}:{}", ours.display(), jdk.home().join("bin").display(), std::env::var("PATH")?);
    // SAFETY: no other thread has been started.
    unsafe { std::env::set_var("PATH", path) };
    SCALES.into_iter().try_for_each(|scale| inputs::write(&jdk, &root.path().join(scale.to_string()), scale))?;

    let (mut against_peers, mut growth) = (Vec::new(), Vec::new());
    for line in include_str!("rows.txt").lines().filter(|line| !line.starts_with('#')) {
        let [name, ours, peer] = Vec::from_iter(line.split('|').map(str::trim))[..] else {
            anyhow::bail!("bad row: {line}")
        };
        if name.rsplit(' ').next().and_then(|word| word.parse().ok()).is_some_and(|needed: u32| jdk.feature() < needed)
        {
            println!("{name}: needs a newer JDK");
        } else if let Some(name) = name.strip_prefix('*') {
            against_peers.push((name.to_owned(), [(ours, 1), (peer, 1)]));
        } else {
            let scales = SCALES.into_iter().filter(|_| !peer.is_empty());
            against_peers.extend(scales.map(|scale| (format!("{name} ×{scale}"), [(ours, scale), (peer, scale)])));
            growth.push((name.to_owned(), [(ours, SCALES[1]), (ours, SCALES[0])]));
        }
    }
    tabulate(["cupping", "peer"], &against_peers, root.path())?;
    println!();
    tabulate(["×10", "×1"], &growth, root.path())
}

fn tabulate(headings: [&str; 2], rows: &[(String, [Run; 2])], root: &Path) -> anyhow::Result<()> {
    common::tabulate_under(headings, rows.iter().map(|row| row.0.clone()).collect(), |name| {
        let runs = rows.iter().find(|row| row.0 == name).context("the name is a row's")?.1;
        Ok(move |_: &Pair<Java>| Ok(Pair { reference: measure(runs[1], root)?, subject: measure(runs[0], root)? }))
    })
}

fn measure((line, scale): Run, root: &Path) -> anyhow::Result<Cost> {
    let mut words = shlex::split(&line.replace("SCALE", &scale.to_string())).context("a quote is open")?;
    let program = if words[0] == "BENCH" { std::env::current_exe()? } else { words[0].clone().into() };
    let invocation = Invocation { folder: Some(root.join(scale.to_string())), ..Invocation::new(words.split_off(1)) };
    let mut cost = Cost::default();
    let outcome = Java(vec![program.into()]).measure(&invocation, &mut cost)?;
    ensure!(outcome.succeeded(), "{line} fails:\n{}", outcome.transcript());
    Ok(cost)
}
