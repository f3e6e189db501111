//! The options that the harness's commands share.

use std::time::Duration;

use anyhow::Context;
use cupping_conformance::{Jvm, Pair};

#[derive(clap::Args)]
pub struct JvmOptions {
    /// The JVM under test, as one string of shell words [default: cupping java]
    #[arg(long, value_name = "CMD")]
    subject: Option<Jvm>,
    /// The JVM to hold it to [default: the JDK's java -XX:+UseSerialGC -XX:-OmitStackTraceInFastThrow]
    #[arg(long, value_name = "CMD")]
    reference: Option<Jvm>,
}

impl JvmOptions {
    pub fn resolve(self) -> anyhow::Result<Pair<Jvm>> {
        let subject = match self.subject {
            Some(jvm) => jvm,
            None => Jvm::cupping(std::env::current_exe().context("cannot find cupping's own executable")?),
        };
        Ok(Pair { subject, reference: self.reference.map_or_else(Jvm::default_reference, Ok)? })
    }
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
