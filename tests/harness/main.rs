//! `cupping diff`, `fuzz` and `replay`, with HotSpot as the subject: as it is, and made faulty by its own flags.

mod depth;
mod differences;
mod evidence;
mod memory;
mod source;
mod support;
mod threads;
mod transform;
mod young;

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use cupping_conformance::{Invocation, Jvm, javac, quoted};
use rstest::{fixture, rstest};
use tempfile::TempDir;

use self::support::{cupping, expect, first_finding, fuzz, hotspot};

const NO_NULL_MESSAGES: &str = "-XX:-ShowCodeDetailsInExceptionMessages";
const ABORT_ON_DIVISION: &str = "-XX:+UnlockDiagnosticVMOptions -XX:AbortVMOnException=java.lang.ArithmeticException \
    -XX:-CreateCoredumpOnCrash";

const PROGRAM: &str = r#"
    public class Program {
        public static void main(String[] args) throws Exception {
            System.out.println("read " + System.in.readAllBytes().length + System.getProperty("out", ""));
            System.err.println("warned" + System.getProperty("err", ""));
            Thread.sleep(Long.getLong("sleep", 0));
            System.exit(Integer.getInteger("status", 0));
        }
    }"#;

#[fixture]
fn folder() -> TempDir {
    let folder = tempfile::Builder::new().prefix("with space 杯").tempdir().unwrap();
    javac::compile(&[("Program.java", PROGRAM)], &[]).unwrap()[0].write_under(folder.path()).unwrap();
    folder
}

#[rstest]
#[case::agreement("-Xint", 0, "the JVMs agree")]
#[case::stdout("-Dout=!", 1, "-read 0\n+read 0!\n")]
#[case::stderr("-Derr=!", 1, "-warned\n+warned!\n")]
#[case::status("-Dstatus=3", 1, "subject:   exit status 3")]
#[case::hang("-Dsleep=1000000", 1, "the subject hangs")]
fn diff_shows_what_differs(folder: TempDir, #[case] flags: &str, #[case] status: i32, #[case] text: &str) {
    expect(&cupping(folder.path(), &hotspot(flags), "diff --timeout 5s -- -cp . Program"), status, text);
}

#[rstest]
fn diff_fails_for_a_crash(folder: TempDir) {
    let outcome = cupping(folder.path(), "sh -c 'kill -s KILL $$'", "diff --json -- -cp . Program");
    expect(&outcome, 1, r#""reason": "crash""#);
}

#[rstest]
fn diff_gives_both_jvms_the_same_input(folder: TempDir) {
    fs::write(folder.path().join("input"), "12345").unwrap();
    expect(&cupping(folder.path(), &hotspot("-Dout=!"), "diff --stdin input -- -cp . Program"), 1, "-read 5\n+read 5!");
}

#[rstest]
#[case::no_such_subject("./absent", "diff -- -version", "cannot start")]
#[case::open_quote("java 'x", "diff -- -version", "a quote is left open")]
#[case::both_hang("java", "diff --timeout 1s -- -Dsleep=1000000 -cp . Program", "the reference ran into")]
#[case::broken_reference("java", "fuzz --reference false", "does not run Java programs")]
#[case::unknown_generator("java", "fuzz --generator tea", "ladder, code, classes")]
#[case::bad_shard("java", "fuzz --shard 3/2", "from 1 to N")]
#[case::no_findings("java", "replay .", "holds no finding.json")]
fn bad_set_up_is_status_2(folder: TempDir, #[case] subject: &str, #[case] line: &str, #[case] text: &str) {
    expect(&cupping(folder.path(), subject, line), 2, text);
}

#[rstest]
fn generated_code_is_valid_and_repeatable(folder: TempDir) {
    // The log on standard output must not disturb the driver's replies.
    let report = fuzz(folder.path(), &hotspot("-Xint -Xlog:gc"), "--generator code --cases 600", 0);
    assert_eq!((&report["agreed"], &report["results"]["ran to the end"]), (&600.into(), &600.into()), "{report:#}");
    assert!(report["output_lines"].as_u64().unwrap() > 30 * 600, "{report:#}");
    // Cases 0, 251 and 502 are counted, and each has a main method that returns.
    assert!(report["counted"] == 3 && report["executed"]["return"].as_u64() >= Some(3), "{report:#}");
    assert!(!folder.path().join("cupping-findings").exists());
}

#[rstest]
fn hot_programs_are_valid_and_agree_with_the_interpreter(folder: TempDir) {
    let report = fuzz(folder.path(), &hotspot(""), "--generator jit --cases 24 --timeout 60s", 0);
    assert_eq!((&report["agreed"], &report["results"]["ran to the end"]), (&24.into(), &24.into()), "{report:#}");
}

#[rstest]
fn a_fault_of_compiled_code_alone_is_found(folder: TempDir) {
    // Compiled code throws exceptions without messages, which the interpreter never does.
    let subject = hotspot("-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=20 -XX:+OmitStackTraceInFastThrow");
    let report = fuzz(folder.path(), &subject, "--generator jit --cases 64 --max-findings 1", 1);
    let readme = fs::read_to_string(first_finding(folder.path(), &report).join("README.txt")).unwrap();
    assert!(readme.contains("-Xint -Xmn4m '-Dcupping.values=true' -cp classes generated.Case"), "{readme}");
    assert!(readme.contains("Exception null`, where the reference has `"), "{readme}");
    assert!(readme.contains("It does not fail under -Xint."), "{readme}");

    let known = r#"{"format": 1, "known": [{"reason": "fast throws", "pattern": "Exception|^.(method|I)"}]}"#;
    fs::write(folder.path().join("known.json"), known).unwrap();
    let cases = report["findings"][0]["case"].as_u64().unwrap() + 1;
    let options = format!("--generator jit --cases {cases} --known known.json --timeout 60s");
    assert!(fuzz(folder.path(), &subject, &options, 0)["known"]["fast throws"].is_u64());
}

#[rstest]
fn shards_add_up_to_the_whole(folder: TempDir) {
    let checksum = |options: &str| {
        let report = fuzz(folder.path(), &hotspot(""), &format!("--generator code --cases 150 {options}"), 0);
        u64::from_str_radix(report["checksum"].as_str().unwrap(), 16).unwrap()
    };
    assert_eq!(checksum("--jobs 3"), checksum("--jobs 1 --shard 1/2").wrapping_add(checksum("--jobs 1 --shard 2/2")));
}

#[rstest]
fn damage_reaches_many_verdicts_whatever_the_jobs(folder: TempDir) {
    let [one, two] = [1, 2]
        .map(|jobs| fuzz(folder.path(), &hotspot(""), &format!("--generator loader --cases 2500 --jobs {jobs}"), 0));
    assert_eq!((&one["checksum"], &one["results"]), (&two["checksum"], &two["results"]));
    for verdict in [
        "define: java.lang.ClassFormatError",
        "link: java.lang.VerifyError",
        "use: java.lang.NoSuchMethodError",
        "use: accepted",
    ] {
        assert!(one["results"][verdict].is_u64(), "{verdict} is not in {one:#}");
    }
}

#[rstest]
fn a_wrong_subject_leaves_a_small_finding_that_replays(folder: TempDir) {
    let (folder, wrong) = (folder.path(), hotspot(NO_NULL_MESSAGES));
    let finding = first_finding(folder, &fuzz(folder, &wrong, "--generator code --cases 100 --max-findings 1", 1));
    let listing = fs::read_to_string(finding.join("listing.txt")).unwrap();
    assert!(listing.lines().count() < 70, "{listing}");

    let by_hand = Invocation { folder: Some(finding.clone()), ..Invocation::new(["-cp", "classes", "generated.Case"]) };
    let outcome = Jvm::default_reference().unwrap().run(&by_hand).unwrap();
    assert_eq!(outcome.stdout, fs::read(finding.join("reference.stdout")).unwrap());
    expect(&outcome, 0, "NullPointerException Cannot");

    expect(&cupping(folder, &wrong, "replay cupping-findings"), 1, "1 replayed, 1 differed");
    expect(&cupping(folder, &hotspot(""), "replay cupping-findings"), 0, "1 replayed, 0 differed");
    fs::write(finding.join("finding.json"), r#"{"format": 2}"#).unwrap();
    expect(&cupping(folder, &wrong, "replay cupping-findings"), 2, "its format is 2");
}

#[rstest]
fn a_subject_that_does_not_verify_is_found(folder: TempDir) {
    let subject = hotspot("-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-CreateCoredumpOnCrash");
    let report = fuzz(folder.path(), &subject, "--generator loader --cases 200 --max-findings 1", 1);
    let verdict = fs::read_to_string(first_finding(folder.path(), &report).join("reference.stdout")).unwrap();
    assert!(verdict.contains("VerifyError") || verdict.contains("ClassFormatError"), "{verdict}");
}

#[rstest]
#[case::crashes("", "crash")]
#[case::hangs("'-XX:OnError=sleep 1000'", "hang")]
fn a_subject_that_fails_on_some_cases_is_found(folder: TempDir, #[case] flags: &str, #[case] difference: &str) {
    let subject = hotspot(&format!("{ABORT_ON_DIVISION} {flags}"));
    let report = fuzz(folder.path(), &subject, "--generator code --cases 600 --max-findings 1 --timeout 3s", 1);
    assert_eq!(report["findings"][0]["difference"], difference, "{report:#}");
    let files = fs::read_dir(first_finding(folder.path(), &report)).unwrap();
    assert!(files.flatten().any(|file| file.file_name().to_string_lossy().starts_with("hs_err_pid")));
}

#[rstest]
fn a_crash_costs_only_its_own_case(folder: TempDir) {
    let options = "--generator code --cases 100 --max-findings 1 --keep-going --timeout 2s";
    let report = fuzz(folder.path(), &hotspot(ABORT_ON_DIVISION), options, 1);
    assert_eq!(report["cases"], 100);
    assert!(report["agreed"].as_u64() > Some(80) && report["differed"].as_u64() > Some(0), "{report:#}");
}

#[rstest]
fn a_subject_that_cannot_host_the_driver_gets_a_process_for_each_case(folder: TempDir) {
    let script = format!(r#"case "$*" in *Driver) exit 9;; esac; exec {} "$@""#, hotspot(""));
    let report = fuzz(folder.path(), &format!("sh -c {} sh", quoted(script)), "--generator code --cases 3", 0);
    assert_eq!((&report["agreed"], &report["driver_failure"]), (&3.into(), &"(exit status 9)".into()));
}

#[rstest]
fn fresh_starts_the_jvms_for_each_case(folder: TempDir) {
    let starts = folder.path().join("starts");
    let script = format!(r#"echo "$*" >> {}; exec {} "$@""#, quoted(&starts), hotspot(""));
    let options = "--generator code --cases 3 --fresh --class-version 49";
    let report = fuzz(folder.path(), &format!("sh -c {} sh", quoted(script)), options, 0);
    assert_eq!(report["agreed"], 3);
    assert_eq!(fs::read_to_string(starts).unwrap().matches("generated.Case").count(), 3);
}

#[rstest]
fn messages_can_be_left_out(folder: TempDir) {
    let report = fuzz(folder.path(), &hotspot(NO_NULL_MESSAGES), "--generator code --cases 100 --ignore-messages", 0);
    assert!(report["results"]["java.lang.NullPointerException"].is_u64(), "{report:#}");
}

#[rstest]
fn any_path_will_do_under_the_c_locale(folder: TempDir) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cupping"));
    command.args(["fuzz", "--generator", "code", "--cases", "5", "--out", "出 力"]).current_dir(&folder);
    let output = command.env("LC_ALL", "C").env("TMPDIR", folder.path()).output().unwrap();
    assert!(output.status.success() && folder.path().join("出 力").is_dir(), "{output:?}");

    let mut command = Command::new(env!("CARGO_BIN_EXE_cupping"));
    command.args(["diff", "--", "-cp", ".", "Program"]).current_dir(&folder);
    let output = command.env("LC_ALL", "C").output().unwrap();
    assert!(output.stdout.starts_with(b"the JVMs agree: exit status 0"), "{output:?}");
}

/// Waits for a condition, for far longer than it should take.
#[track_caller]
fn eventually(mut condition: impl FnMut() -> bool) {
    let holds = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(holds);
}

/// Ends a campaign even if its test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[rstest]
fn no_process_outlives_the_harness(folder: TempDir, #[values("INT", "KILL")] signal: &str) {
    // The sleeper stands for a JVM that hangs behind a wrapper script.
    let pid_file = folder.path().join("pid");
    let script = format!(r#"sleep 1000 & echo $! > {}; exec {} "$@""#, quoted(&pid_file), hotspot(""));
    let mut command = Command::new(env!("CARGO_BIN_EXE_cupping"));
    command.args(["fuzz", "--time", "10m", "--jobs", "1", "--subject", &format!("sh -c {} sh", quoted(script))]);
    // A killed harness leaves its scratch folder.
    let scratch = tempfile::tempdir().unwrap();
    let command =
        command.current_dir(&folder).env("TMPDIR", scratch.path()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut harness = Running(command.spawn().unwrap());
    let pid = || fs::read_to_string(&pid_file).unwrap_or_default();
    eventually(|| pid().ends_with('\n'));

    let kill = format!("kill -s {signal} {}", harness.0.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    eventually(|| harness.0.try_wait().unwrap().is_some());
    // A process that has ended, reaped or not, has no command line.
    eventually(|| fs::read(format!("/proc/{}/cmdline", pid().trim())).unwrap_or_default().is_empty());
}
