//! The options that the harness's commands share.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use cupping_conformance::{Jvm, Known, Pair, Transform};
use signal_hook::consts::{SIGINT, SIGTERM};

#[derive(clap::Args)]
pub struct JvmOptions {
    /// The JVM under test, as one string of shell words [default: cupping java]
    #[arg(long, value_name = "CMD")]
    subject: Option<Jvm>,
    /// The JVM to hold it to [default: the JDK's java -XX:+UseSerialGC -XX:-OmitStackTraceInFastThrow]
    #[arg(long, value_name = "CMD")]
    reference: Option<Jvm>,
    /// A tool that rewrites the jar {in} as {out}. The subject runs its output, and is by default the reference
    #[arg(long, value_name = "CMD")]
    transform: Option<Jvm>,
}

impl JvmOptions {
    pub fn transforms(&self) -> bool {
        self.transform.is_some()
    }

    pub fn resolve(self) -> anyhow::Result<(Pair<Jvm>, Option<Transform>)> {
        let reference = || self.reference.clone().map_or_else(Jvm::default_reference, Ok);
        let subject = match self.subject {
            Some(jvm) => jvm,
            None if self.transform.is_some() => reference()?,
            None => super::vm::as_subject()?,
        };
        Ok((Pair { subject, reference: reference()? }, self.transform.map(Transform::new)))
    }
}

#[derive(clap::Args)]
pub struct KnownOption {
    /// A JSON file of differences to count as known, each with its reason; or jdk-releases, for those between OpenJDK's
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
}

impl KnownOption {
    pub fn load(&self) -> anyhow::Result<Known> {
        Ok(self.known.as_deref().map(Known::load).transpose()?.unwrap_or_default())
    }
}

/// The first signal ends the work in good order, and the second ends it at once.
pub fn stop_on_signals() -> io::Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, stop.clone())?;
        signal_hook::flag::register(signal, stop.clone())?;
    }
    Ok(stop)
}

/// Reads `90s`, `10m` or `1h 30m`. A bare number is seconds.
pub fn duration(text: &str) -> anyhow::Result<Duration> {
    let duration = match text.parse::<u32>() {
        Ok(seconds) => Duration::from_secs(seconds.into()),
        Err(_) => humantime::parse_duration(text)?,
    };
    anyhow::ensure!(
        !duration.is_zero() && duration.as_secs() <= u32::MAX.into(),
        "it must be above zero, and below a century"
    );
    Ok(duration)
}

/// The version of the documents that `--json` prints.
pub const JSON_FORMAT: u32 = 1;
