//! The VM under abuse: exhausted resources, a long mixed load, and faults.

#[path = "real/growth.rs"]
mod growth;

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use cupping_classpath::Jdk;
use cupping_conformance::oracle::explain;
use cupping_conformance::{End, Invocation, Jvm, Outcome, Pair, javac};
use rstest::rstest;
use tempfile::TempDir;

const CUPPING: &str = env!("CARGO_BIN_EXE_cupping");
const SOON: &str = "-Xbatch -XX:CompileThreshold=200";
const TIGHT: &str = "-Xmx24m -XX:ReservedCodeCacheSize=3m -XX:MaxMetaspaceSize=16m";

fn workplace() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("jdk-fixtures/survival");
    let classes = javac::compile_folder(&sources, &["-XDignore.symbol.file"]).unwrap();
    classes.iter().for_each(|class| class.write_under(folder.path()).unwrap());
    folder
}

fn run(jvm: Jvm, folder: &TempDir, line: &str) -> Outcome {
    let (folder, timeout) = (Some(folder.path().to_owned()), Duration::from_secs(1500));
    jvm.run(&Invocation { folder, timeout, ..Invocation::new(line.split_whitespace()) }).unwrap()
}

#[test]
fn each_resource_runs_out_as_on_the_jdk() {
    let folder = workplace();
    // Root may always start another thread, so then the program is run by nobody, who must be able to reach it all.
    let is_root = fs::metadata(&folder).unwrap().uid() == 0;
    let launcher = if is_root { "setpriv --reuid=65534 --regid=65534 --clear-groups" } else { "env" };
    fs::set_permissions(&folder, Permissions::from_mode(if is_root { 0o777 } else { 0o700 })).unwrap();
    assert!(run(Jvm::new("cp").with([CUPPING]), &folder, "cupping").succeeded());
    let exhaust = |java: Jvm, mode: &str| {
        let _ = fs::remove_file(folder.path().join("growing"));
        run(
            java,
            &folder,
            &format!("{mode} -Xmx32m -XX:MaxMetaspaceSize=12m -XX:MaxDirectMemorySize=4m -Xlog:disable Exhaust"),
        )
    };
    let launcher: Jvm = launcher.parse().unwrap();

    let reference = exhaust(launcher.clone().with([Jdk::find().unwrap().tool("java")]), "-XX:+UseSerialGC");
    assert!(reference.succeeded() && reference.stdout_text().ends_with("goes on\n"), "{}", reference.transcript());
    for mode in ["-Xint", "-Xmixed", SOON] {
        let subject = exhaust(launcher.clone().with(["./cupping", "java"]), mode);
        let outcomes = Pair { subject, reference: reference.clone() };
        assert!(outcomes.subject == outcomes.reference, "{mode}\n{}", explain(&outcomes));
    }
}

#[test]
fn defaults_fit_a_limit_on_address_space() {
    let (folder, limited) = (workplace(), Jvm::new("prlimit").with(["--as=4000000000", CUPPING, "java"]));
    let outcome = run(limited, &folder, "Soak 0.01");
    assert!(outcome.succeeded() && outcome.stdout_text().ends_with("unloaded\n"), "{}", outcome.transcript());
}

#[rstest]
#[case::interpreted("-Xint Crash 0", "in the interpreter")]
#[case::compiled(&format!("{SOON} Crash 100000"), "in compiled Java code")]
fn a_fault_is_reported_with_the_java_stack(#[case] line: &str, #[case] place: &str) {
    let outcome = run(Jvm::cupping(CUPPING), &workplace(), line);
    let report = outcome.stderr_text();
    assert!(
        ["SIGSEGV at address 0x8\n", place, "\tat Crash.main("].iter().all(|part| report.contains(part)),
        "{report}"
    );
    assert_eq!(outcome.end, End::Signal(libc::SIGSEGV));
}

fn soak(seconds_each_period: f64) -> String {
    let outcome = run(Jvm::cupping(CUPPING), &workplace(), &format!("{TIGHT} Soak {seconds_each_period}"));
    let text = outcome.stdout_text().into_owned();
    assert!(
        outcome.succeeded() && text.ends_with("unloaded\n") && !text.contains(" 0 classes"),
        "{}",
        outcome.transcript()
    );
    text
}

#[test]
fn a_short_soak_gives_right_answers() {
    soak(0.2);
}

#[test]
#[ignore = "takes 20 minutes"]
fn a_long_soak_does_not_grow() {
    let output = soak(120.0);
    println!("{output}");
    growth::assert_steady(&output);
}

#[rstest]
#[case::by_default("", "hs_err_pid")]
#[case::as_named("-XX:ErrorFile=100%%_crash_%p.log", "100%_crash_")]
#[case::where_it_cannot_be("-XX:ErrorFile=absent/crash.log", "hs_err_pid")]
fn a_crash_report_is_saved_with_the_lines_of_compiled_frames(#[case] flag: &str, #[case] prefix: &str) {
    let folder = workplace();
    let report = run(Jvm::cupping(CUPPING), &folder, &format!("{flag} {SOON} Crash 100000")).stderr_text().into_owned();
    assert!(report.contains("\tat Crash.read(Crash.java:7)\n\tat Crash.main(Crash.java:17)\n"), "{report}");
    let process = report.split_once("process ").unwrap().1.split_once(':').unwrap().0;
    assert_eq!(fs::read_to_string(folder.path().join(format!("{prefix}{process}.log"))).unwrap(), report);
}
