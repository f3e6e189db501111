//! The `threads` generator.

use std::fs;

use cupping_conformance::{Invocation, Jvm};
use rstest::rstest;
use tempfile::TempDir;

use crate::support::{expect, first_finding, fuzz, hotspot, ours};
use crate::transform::{self, folder, tool};

#[rstest]
#[case::hotspot(hotspot(""), "")]
#[case::ours(ours(), "")]
#[case::java_8(hotspot(""), " --class-version 52")]
fn only_allowed_outcomes_are_seen(folder: TempDir, #[case] subject: String, #[case] options: &str) {
    let report = fuzz(folder.path(), &subject, &format!("--generator threads --cases 30 --timeout 60s{options}"), 0);
    assert_eq!(report["agreed"], 30, "{report:#}");
    assert!(report["results"]["did not run to the end"].is_null(), "{report:#}");
}

#[rstest]
fn a_forbidden_outcome_is_saved_as_a_short_test_with_its_frequency(folder: TempDir) {
    let report = transform::fuzz(folder.path(), &tool("count"), "--generator threads --cases 20 --timeout 60s", 1);
    assert_eq!(report["findings"][0]["difference"], "forbidden", "{report:#}");
    let finding = first_finding(folder.path(), &report);
    assert!(fs::read_to_string(finding.join("subject.stderr")).unwrap().contains(" runs: {["));
    let source = fs::read_to_string(finding.join("Race.java")).unwrap();
    assert!(source.starts_with("/* @test") && source.lines().count() <= 26, "{source}");

    let by_hand = Invocation { folder: Some(finding), ..Invocation::new(["Race.java", "5000"]) };
    expect(&Jvm::default_reference().unwrap().run(&by_hand).unwrap(), 0, "]=");
}
