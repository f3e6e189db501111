//! `--transform`, with a round trip through ASM as the tool: as it is, and made faulty.

use std::fs;
use std::path::Path;

use cupping_conformance::{Invocation, Jvm, Outcome, javac, quoted};
use rstest::{fixture, rstest};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{expect, first_finding, hotspot};

const ASM: &str = "/usr/share/java/asm.jar";

const PROGRAM: &str = r#"public class Difference { public static void main(String[] args) throws Exception {
    System.out.println(Difference.class.getResourceAsStream("data").read() - args.length); } }"#;

#[fixture]
pub fn folder() -> TempDir {
    let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    let tool = Path::new(env!("CARGO_MANIFEST_DIR")).join("jdk-fixtures/transform");
    for class in javac::compile_folder(&tool, &["-cp", ASM]).unwrap() {
        class.write_under(&folder.path().join("tool")).unwrap();
    }
    folder
}

/// Each start adds a line to the file `starts`.
pub fn tool(fault: &str) -> String {
    let script = format!(r#"echo >> starts; exec {} -Dfault={fault} -cp tool:{ASM} RoundTrip "$@""#, hotspot(""));
    format!("sh -c {} sh", quoted(script))
}

fn cupping(folder: &Path, tool: &str, line: &str) -> Outcome {
    let mut words: Vec<&str> = line.split(' ').collect();
    words.splice(1..1, ["--transform", tool]);
    let invocation = Invocation { folder: Some(folder.to_owned()), ..Invocation::new(words) };
    Jvm::new(env!("CARGO_BIN_EXE_cupping")).run(&invocation).unwrap()
}

#[track_caller]
pub fn fuzz(folder: &Path, tool: &str, options: &str, status: i32) -> Value {
    let outcome = cupping(folder, tool, &format!("fuzz --json --seed 1 --jobs 1 --max-findings 1 {options}"));
    expect(&outcome, status, "");
    serde_json::from_slice::<Value>(&outcome.stdout).unwrap()["reports"][0].take()
}

#[rstest]
fn a_round_trip_changes_nothing_and_starts_once_for_all(folder: TempDir, #[values("code", "classes")] generator: &str) {
    let report = fuzz(folder.path(), &tool(""), &format!("--generator {generator} --cases 300"), 0);
    assert_eq!((&report["agreed"], &report["results"]["ran to the end"]), (&300.into(), &300.into()), "{report:#}");
    // The other start shows that the command works.
    assert_eq!(fs::read_to_string(folder.path().join("starts")).unwrap().lines().count(), 2);
}

#[rstest]
fn a_wrong_tool_leaves_a_finding_with_what_it_made(folder: TempDir) {
    let folder = folder.path();
    let finding = first_finding(folder, &fuzz(folder, &tool("wrong"), "--cases 300", 1));
    let [before, after] =
        ["listing.txt", "transformed/listing.txt"].map(|name| fs::read_to_string(finding.join(name)).unwrap());
    assert!(before.contains("isub") && !after.contains("isub") && before.lines().count() < 60, "{before}{after}");

    expect(&cupping(folder, &tool("wrong"), "replay cupping-findings"), 1, "1 differed");
    expect(&cupping(folder, &tool(""), "replay cupping-findings"), 0, "0 differed");
    expect(&crate::support::cupping(folder, &hotspot(""), "replay cupping-findings"), 1, "1 differed");
    let reduce = format!("reduce --time 2s {}", finding.strip_prefix(folder).unwrap().display());
    expect(&cupping(folder, &tool("wrong"), &reduce), 1, "reduced from");
    expect(&crate::support::cupping(folder, &hotspot(""), &reduce), 2, "needs --transform");
}

#[rstest]
fn a_failure_of_the_tool_is_put_down_to_one_case(folder: TempDir) {
    let report = fuzz(folder.path(), &tool("throw"), "--cases 300", 1);
    let finding = first_finding(folder.path(), &report);
    assert!(fs::read_to_string(finding.join("listing.txt")).unwrap().contains("isub"));
    assert!(fs::read_to_string(finding.join("subject.stderr")).unwrap().contains("cannot subtract"));
    assert_eq!(report["agreed"], report["findings"][0]["case"]);
}

#[rstest]
fn diff_transforms_a_program_with_its_resources(folder: TempDir) {
    let (folder, line) = (folder.path(), "diff -- -cp app Difference one");
    javac::compile(&[("Difference.java", PROGRAM)], &[]).unwrap()[0].write_under(&folder.join("app")).unwrap();
    fs::write(folder.join("app/data"), [7]).unwrap();
    expect(&cupping(folder, &tool("wrong"), line), 1, "-6\n+8\n");
    expect(&cupping(folder, "cp -R {in-dir}/. {out-dir}", line), 0, "the JVMs agree: exit status 0");
}

#[rstest]
#[case::fails("false", "fuzz", "the transform `false` does not work")]
#[case::writes_nothing("true", "fuzz", "it wrote no jar")]
#[case::drops_all("true {in} {out-dir}", "fuzz", "its output has no class generated.Case")]
#[case::no_program("cp", "diff -- -version", "given by -cp or -jar")]
fn a_tool_that_cannot_work_is_status_2(folder: TempDir, #[case] tool: &str, #[case] line: &str, #[case] text: &str) {
    expect(&cupping(folder.path(), tool, line), 2, text);
}
