//! What the benchmarks share: choosing by name, measuring a whole process, and the table of ratios.

use std::ffi::OsString;
use std::io::{Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::ensure;
use cupping_classpath::Jdk;
use cupping_conformance::{Invocation, Outcome, Pair};

const ROUNDS: usize = 3;
const ROUNDS_IF_SHORT: usize = 15;
/// In seconds.
const SHORT: f64 = 0.2;

/// The words that start a JVM.
pub struct Java(pub Vec<OsString>);

#[derive(Clone, Copy, Default)]
pub struct Cost {
    seconds: f64,
    peak_megabytes: f64,
}

/// Measures those of `names` that the command line asks for, and prints a row for each. `prepare` gives a function
/// that runs the work once on each JVM, so that they take turns and a busy spell slows both.
pub fn tabulate<Round: FnMut(&Pair<Java>) -> anyhow::Result<Pair<Cost>>>(
    names: Vec<String>,
    prepare: impl FnMut(String) -> anyhow::Result<Round>,
) -> anyhow::Result<()> {
    tabulate_under(["cupping", "java"], names, prepare)
}

pub fn tabulate_under<Round: FnMut(&Pair<Java>) -> anyhow::Result<Pair<Cost>>>(
    headings: [&str; 2],
    mut names: Vec<String>,
    mut prepare: impl FnMut(String) -> anyhow::Result<Round>,
) -> anyhow::Result<()> {
    let filters: Vec<_> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).map(|word| word.to_lowercase()).collect();
    names.retain(|name| filters.is_empty() || filters.iter().any(|filter| name.to_lowercase().contains(filter)));
    if names.is_empty() {
        println!("nothing matches {filters:?}");
        return Ok(());
    }
    let subject = Java(vec![env!("CARGO_BIN_EXE_cupping").into(), "java".into()]);
    let jvms = Pair { subject, reference: Java(vec![Jdk::find()?.tool("java").into()]) };

    println!("{:<20}{}", "", format!("{:>10}{:>10}{:>8}", headings[0], headings[1], "ratio").repeat(2));
    let (mut time_logs, mut memory_logs) = (0.0, 0.0);
    for name in &names {
        let mut round = prepare(name.clone())?;
        let mut best = round(&jvms)?;
        for _ in 1..if best.reference.seconds < SHORT { ROUNDS_IF_SHORT } else { ROUNDS } {
            let Pair { subject, reference } = round(&jvms)?;
            best = Pair { subject: best.subject.least(subject), reference: best.reference.least(reference) };
        }
        let Pair { subject: ours, reference: theirs } = best;
        let (time, memory) = (ours.seconds / theirs.seconds, ours.peak_megabytes / theirs.peak_megabytes);
        print!("{name:<20}{:>8.3} s{:>8.3} s{time:>8.2}", ours.seconds, theirs.seconds);
        println!("{:>7.0} MB{:>7.0} MB{memory:>8.2}", ours.peak_megabytes, theirs.peak_megabytes);
        time_logs += time.ln();
        memory_logs += memory.ln();
    }
    let [time, memory] = [time_logs, memory_logs].map(|sum: f64| (sum / names.len() as f64).exp());
    println!("{:<40}{time:>8.2}{memory:>28.2}", "geometric mean");
    Ok(())
}

impl Cost {
    fn least(self, other: Cost) -> Cost {
        Cost { seconds: self.seconds.min(other.seconds), peak_megabytes: self.peak_megabytes.min(other.peak_megabytes) }
    }
}

impl Java {
    /// Gives what the program did, and sets `cost`.
    pub fn measure(&self, invocation: &Invocation, cost: &mut Cost) -> anyhow::Result<Outcome> {
        let streams = [tempfile::tempfile()?, tempfile::tempfile()?];
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]).args(&invocation.arguments);
        command.current_dir(invocation.folder.as_deref().unwrap_or(".".as_ref()));
        command.stdin(Stdio::null()).stdout(streams[0].try_clone()?).stderr(streams[1].try_clone()?);
        // A child starts with its parent's peak, unless that is reset.
        std::fs::write("/proc/self/clear_refs", "5")?;
        let start = Instant::now();
        let child = command.spawn()?.id().cast_signed();
        // SAFETY: the usage is plain data, and both pointers are to locals.
        let (status, usage) = unsafe {
            let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
            ensure!(libc::wait4(child, &mut status, 0, &mut usage) == child, std::io::Error::last_os_error());
            (status, usage)
        };
        *cost = Cost { seconds: start.elapsed().as_secs_f64(), peak_megabytes: usage.ru_maxrss as f64 / 1024.0 };
        let [stdout, stderr] = streams.map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
        });
        Ok(Outcome::new(stdout?, stderr?, ExitStatus::from_raw(status).into()))
    }
}

/// Does some work on each JVM, the reference first, and gives the results and the costs.
pub fn on_both<T>(
    jvms: &Pair<Java>,
    work: impl Fn(&Java, &mut Cost) -> anyhow::Result<T>,
) -> anyhow::Result<(Pair<T>, Pair<Cost>)> {
    let mut costs = Pair::<Cost>::default();
    let reference = work(&jvms.reference, &mut costs.reference)?;
    Ok((Pair { subject: work(&jvms.subject, &mut costs.subject)?, reference }, costs))
}
