//! What the commands need of the VM, which only some builds have.

#[cfg(not(has_vm))]
pub use absent::{java, make_jdk};
use anyhow::{Context, Result, ensure};
use cupping_conformance::Jvm;
#[cfg(has_vm)]
pub use cupping_jdk::{java, make_jdk};

const WHY_ABSENT: &str = if cfg!(feature = "vm") {
    "this build of cupping has no VM, because the VM runs only on Linux x86-64"
} else {
    "this build of cupping has no VM, because it was made without the feature `vm`"
};

pub fn require() -> Result<()> {
    ensure!(cfg!(has_vm), WHY_ABSENT);
    Ok(())
}

/// The JVM that the harness tests unless it is given another.
pub fn as_subject() -> Result<Jvm> {
    ensure!(cfg!(has_vm), "{WHY_ABSENT}. Name a JVM to test with --subject, or a bytecode tool with --transform");
    Ok(Jvm::cupping(std::env::current_exe().context("cannot find cupping's own executable")?))
}

#[cfg(not(has_vm))]
mod absent {
    use std::ffi::OsString;
    use std::io;
    use std::path::Path;
    use std::process::ExitCode;

    use cupping_classpath::Jdk;

    use super::WHY_ABSENT;

    pub fn java(_: Vec<OsString>) -> ExitCode {
        eprintln!("Error: {WHY_ABSENT}. The class file tools and the harness work without it.");
        ExitCode::from(2)
    }

    pub fn make_jdk(_: &Path, _: &Jdk) -> io::Result<Vec<String>> {
        Err(io::Error::other(WHY_ABSENT))
    }
}
