//! The ladder, the scorecard and the options for a JVM that is not finished.

use std::fs;
use std::path::Path;

use cupping_conformance::finding::Finding;
use cupping_conformance::{End, Invocation, Jvm, Known, Outcome, Pair, quoted};
use rstest::rstest;
use serde_json::Value;
use tempfile::TempDir;

use crate::folder;
use crate::support::{cupping, expect, fuzz, hotspot, ours};

/// A JVM that takes no option but `-cp classes`, and refuses classes whose assembly text has some line.
fn young(refused: &str) -> String {
    let (cupping, java) = (quoted(env!("CARGO_BIN_EXE_cupping")), hotspot("-Xint"));
    let script = format!(
        r#"[ "$1 $2" = "-cp classes" ] || exit 64
        for class in $(find classes -name '*.class'); do
            {cupping} disasm --minimal "$class" | grep -E '^ *({refused})( |$)' >&2 && exit 65
        done
        exec {java} "$@""#
    );
    format!("sh -c {} sh", quoted(script))
}

#[track_caller]
fn document(folder: &Path, subject: &str, options: &str, status: i32) -> Value {
    let outcome = cupping(folder, subject, &format!("fuzz --json --seed 1 {options}"));
    expect(&outcome, status, "");
    serde_json::from_slice(&outcome.stdout).unwrap()
}

fn opcodes<'a>(document: &'a Value, status: &str) -> Vec<&'a str> {
    let opcodes = document["scorecard"]["opcodes"].as_array().unwrap().iter();
    opcodes.filter(|item| item["status"] == status).map(|item| item["name"].as_str().unwrap()).collect()
}

#[rstest]
fn our_vm_passes_every_rung(folder: TempDir) {
    let document = document(folder.path(), &ours(), "--generator ladder", 0);
    assert_eq!(opcodes(&document, "passed").len(), 202);
    assert_eq!(document["reports"][0]["results"]["ran to the end"], document["reports"][0]["cases"]);
}

#[rstest]
fn a_jvms_own_log_fails_no_rung(folder: TempDir) {
    assert_eq!(opcodes(&document(folder.path(), &hotspot("-Xlog:gc"), "--generator ladder", 0), "passed").len(), 202);
}

#[rstest]
fn the_scorecard_names_the_missing_opcodes_and_no_other(folder: TempDir) {
    let (folder, subject) = (folder.path(), young("frem|dup2_x1|lookupswitch"));
    let document = document(folder, &subject, "--cases 5", 1);
    assert_eq!(opcodes(&document, "failed"), ["dup2_x1", "frem", "lookupswitch"]);
    assert_eq!(opcodes(&document, "not_reached"), [""; 0]);
    // The later cases do without them.
    assert_eq!((&document["reports"][1]["generator"], &document["reports"][1]["agreed"]), (&"code".into(), &5.into()));

    let arguments = Invocation::new(["report", "cupping-findings", "--html", "page.html"]);
    let report =
        Jvm::new(env!("CARGO_BIN_EXE_cupping")).run(&Invocation { folder: Some(folder.to_owned()), ..arguments });
    expect(&report.unwrap(), 1, "failed: frem (2.11.3 Arithmetic): cupping-findings/ladder-1-");
    let page = fs::read_to_string(folder.join("page.html")).unwrap();
    assert!(page.contains(r#"<td>frem</td><td><span class="bad">failed"#), "{page}");
}

#[rstest]
fn old_cases_need_no_option_and_no_newer_class(folder: TempDir) {
    let options = "--generator code --cases 8 --class-version 49 --ignore-messages";
    assert_eq!(fuzz(folder.path(), &young(r"\.version [5-9]."), options, 0)["agreed"], 8);
}

#[rstest]
fn opcodes_and_features_can_be_left_out(folder: TempDir) {
    let report = fuzz(folder.path(), &hotspot(""), "--generator code --cases 100 --without float,iadd,subroutines", 0);
    let used = report["features"].as_object().unwrap();
    assert!(used.len() > 100, "{report:#}");
    assert!(!used.keys().any(|name| name.starts_with('f') || ["iadd", "i2f", "jsr"].contains(&&**name)), "{report:#}");
}

#[rstest]
#[case("fuzz --without tea", "it is no opcode")]
#[case("fuzz --generator code --without return --timeout 1s", "they need return")]
#[case("fuzz --generator jit --class-version 49", "only for the generators ladder and code")]
fn impossible_wishes_are_refused(folder: TempDir, #[case] line: &str, #[case] text: &str) {
    expect(&cupping(folder.path(), "java", line), 2, text);
}

#[rstest]
fn the_shipped_list_knows_every_saved_difference_between_releases(#[values("jdk8", "jdk25")] release: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("jdk-fixtures/differences").join(release);
    let known = Known::between_releases();
    for folder in Finding::search(&root).unwrap() {
        let finding = Finding::load(&folder).unwrap();
        let outcome = |role| {
            let stream = |name| fs::read(folder.join(format!("{role}.{name}")));
            Outcome::new(stream("stdout").unwrap(), stream("stderr").unwrap_or_default(), End::Exit(0))
        };
        let outcomes = Pair { subject: outcome("subject"), reference: outcome("reference") };
        let reason = known.reason(finding.origin.map(|origin| origin.generator), &outcomes, finding.case.comparison);
        assert!(reason.is_some(), "{}", folder.display());
    }
}
