//! Runs the harness's commands.

use std::path::{Path, PathBuf};

use cupping_conformance::{Invocation, Jvm, Outcome};
use serde_json::Value;

pub fn ours() -> String {
    Jvm::cupping(env!("CARGO_BIN_EXE_cupping")).to_string()
}

pub fn hotspot(flags: &str) -> String {
    format!("{} {flags}", Jvm::default_reference().unwrap())
}

/// Runs a command line of words, with a subject.
pub fn cupping(folder: &Path, subject: &str, line: &str) -> Outcome {
    let mut words: Vec<&str> = line.split(' ').collect();
    words.splice(1..1, ["--subject", subject]);
    let invocation = Invocation { folder: Some(folder.to_owned()), ..Invocation::new(words) };
    Jvm::new(env!("CARGO_BIN_EXE_cupping")).run(&invocation).unwrap()
}

#[track_caller]
pub fn expect(outcome: &Outcome, status: i32, text: &str) {
    let transcript = outcome.transcript();
    assert!(transcript.ends_with(&format!("(exit status {status})")) && transcript.contains(text), "{transcript}");
}

/// The report of a run of one generator.
#[track_caller]
pub fn fuzz(folder: &Path, subject: &str, options: &str, status: i32) -> Value {
    let outcome = cupping(folder, subject, &format!("fuzz --json --seed 1 {options}"));
    expect(&outcome, status, "");
    serde_json::from_slice::<Value>(&outcome.stdout).unwrap()["reports"][0].take()
}

pub fn first_finding(folder: &Path, report: &Value) -> PathBuf {
    folder.join(report["findings"][0]["folder"].as_str().unwrap())
}
