//! Runs real programs on the JDK and on our VM, and compares what they print and write.
//!
//! `scripts/test-programs` installs them all, and also runs the tests that are ignored here.

mod growth;
mod programs;

use std::path::PathBuf;

use cupping_conformance::{Invocation, Jvm, Pair};
use programs::Program;
use rstest::rstest;

fn ours() -> Jvm {
    Jvm::cupping(env!("CARGO_BIN_EXE_cupping"))
}

fn compare(name: &str, parent: &str) -> anyhow::Result<()> {
    let program = Program::prepare(name, parent)?;
    let run = |jvm: Jvm| program.run(|invocation| Ok(jvm.run(&invocation)?));
    program.check(&Pair { reference: run(Jvm::default_reference()?)?, subject: run(ours())? })
}

#[rstest]
fn quick(#[values("jar", "jshell", "rhino", "junit4", "tomcat")] name: &str) -> anyhow::Result<()> {
    compare(name, "real-quick")
}

#[rstest]
#[ignore = "needs the packages that scripts/test-programs installs"]
fn every(
    #[base_dir = "jdk-fixtures/real"]
    #[files("*/args")]
    args: PathBuf,
) -> anyhow::Result<()> {
    compare(&args.parent().unwrap().file_name().unwrap().to_string_lossy(), "real")
}

#[test]
#[ignore = "takes a minute; scripts/test-programs runs it"]
fn tomcat_serves_100_000_requests_in_steady_memory() -> anyhow::Result<()> {
    let tomcat = Program::prepare("tomcat", "real-long")?;
    let work =
        tomcat.run(|it| Ok(ours().run(&Invocation { arguments: vec!["@args".into(), "100000".into()], ..it })?))?;
    let text = work.outcome.stdout_text();
    println!("{text}");
    assert!(work.outcome.succeeded() && text.ends_with("100000 of 100000 answers were right\n"), "{:?}", work.outcome);
    growth::assert_steady(&text);
    Ok(())
}
