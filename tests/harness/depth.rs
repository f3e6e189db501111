//! The `classes` and `mutate` generators, known differences, `cupping report` and `cupping reduce`.

use std::fs;
use std::path::Path;
use std::process::Command;

use cupping_conformance::{javac, quoted};
use rstest::{fixture, rstest};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::NO_NULL_MESSAGES;
use crate::support::{cupping, expect, first_finding, fuzz, hotspot};

const PROGRAMS: [javac::Source; 2] = [
    (
        "Sums.java",
        r#"public class Sums {
            static class Helper { static long twice(long value) { return value * 2; } }
            static int[] table = new int[5];
            static int neverCalled(int value) { return value * 7 + 3; }
            public static void main(String[] args) {
                System.out.println(System.getProperty("tea"));
                long sum = 0;
                for (int i = 0; i < table.length; i++) sum += Helper.twice(table[i] = i * i);
                System.out.println(sum);
                try {
                    System.out.println((args.length > 0 ? null : table).length);
                } catch (NullPointerException e) {
                    System.out.println(e.getMessage());
                }
                System.exit(0);
            }
        }"#,
    ),
    (
        "Clock.java",
        "public class Clock { public static void main(String[] args) { System.out.println(System.nanoTime()); } }",
    ),
];

#[fixture]
fn folder() -> TempDir {
    let folder = tempfile::Builder::new().prefix("with space 杯").tempdir().unwrap();
    let classes = javac::compile(&PROGRAMS, &[]).unwrap();
    classes.iter().for_each(|class| class.write_under(&folder.path().join("corpus")).unwrap());
    folder
}

#[track_caller]
fn document(folder: &Path, subject: &str, line: &str, status: i32) -> Value {
    let outcome = cupping(folder, subject, line);
    expect(&outcome, status, "");
    serde_json::from_slice(&outcome.stdout).unwrap()
}

#[rstest]
fn hierarchies_reach_every_linkage_error(folder: TempDir) {
    let report = fuzz(folder.path(), &hotspot("-Xint"), "--generator classes --cases 500", 0);
    assert_eq!((&report["agreed"], &report["results"]["ran to the end"]), (&500.into(), &500.into()), "{report:#}");
    assert!(report["results"]["a probe linked and ran"].as_u64() > Some(400), "{report:#}");
    let errors = "AbstractMethod BootstrapMethod ClassCircularity ExceptionInInitializer IllegalAccess \
        IncompatibleClassChange Instantiation Linkage NoClassDefFound NoSuchField NoSuchMethod Verify";
    for error in errors.split(' ') {
        assert!(report["results"][format!("java.lang.{error}Error")].is_u64(), "{error} is not in {report:#}");
    }
}

#[rstest]
fn mutants_change_what_runs_and_find_a_fault_that_the_original_hides(folder: TempDir) {
    let report = fuzz(folder.path(), &hotspot("-Xint"), "--generator mutate --corpus corpus --cases 100", 0);
    assert_eq!(report["remarks"], json!(["Clock was left out: it does not print the same on every run"]));
    assert!(report["results"]["printed what the original prints"].as_u64() < Some(40), "{report:#}");

    let options = "--generator mutate --corpus corpus --cases 300 --max-findings 1";
    let report = fuzz(folder.path(), &hotspot(NO_NULL_MESSAGES), options, 1);
    let listing = fs::read_to_string(first_finding(folder.path(), &report).join("listing.txt")).unwrap();
    assert!(listing.contains("bipush 7\n        imul\n        iconst_3\n        iadd\n"), "{listing}");
}

#[rstest]
#[case::no_corpus("fuzz --generator mutate", "--corpus")]
#[case::no_usable_program("fuzz --generator mutate --corpus corpus/Clock.class", "Clock was left out")]
#[case::no_known_file("fuzz --known absent.json", "absent.json")]
#[case::two_mains("reduce corpus", "2 of its classes have a main method")]
#[case::no_such_main("reduce corpus --main Tea", "no class Tea")]
fn bad_set_up_is_status_2(folder: TempDir, #[case] line: &str, #[case] text: &str) {
    expect(&cupping(folder.path(), "java", line), 2, text);
}

#[rstest]
fn known_differences_pass_and_others_do_not(folder: TempDir) {
    let (folder, wrong) = (folder.path(), hotspot(NO_NULL_MESSAGES));
    let know = |pattern| {
        let file = json!({"format": 1, "known": [{"reason": "no helpful messages", "pattern": pattern}]});
        fs::write(folder.join("known.json"), file.to_string()).unwrap();
    };
    let options = "--generator code --cases 60 --max-findings 1 --known known.json";
    know("ArithmeticException");
    fuzz(folder, &wrong, options, 1);
    expect(&cupping(folder, &wrong, "replay --known known.json cupping-findings"), 1, "1 differed");
    know("java.lang.NullPointerException");
    let report = fuzz(folder, &wrong, options, 0);
    assert!(report["known"]["no helpful messages"].as_u64() > Some(0), "{report:#}");
    expect(&cupping(folder, &wrong, "replay --known known.json cupping-findings"), 0, "known: no helpful messages");
}

fn report(folder: &Path, line: &str) -> std::process::Output {
    Command::new(env!("CARGO_BIN_EXE_cupping"))
        .arg("report")
        .args(line.split(' '))
        .current_dir(folder)
        .output()
        .unwrap()
}

#[rstest]
fn a_report_of_shards_is_the_whole_campaigns(folder: TempDir) {
    let (folder, subject) = (folder.path(), hotspot(""));
    let whole = fuzz(folder, &subject, "--generator code --cases 51", 0);
    fuzz(folder, &subject, "--generator code --cases 51 --shard 2/2 --out parts/two", 0);
    let partial = report(folder, "parts");
    assert_eq!(partial.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&partial.stderr).contains("only 1 of 2 shards"));

    fuzz(folder, &subject, "--generator code --cases 51 --shard 1/2 --out parts/one", 0);
    let merged = report(folder, "--json parts parts/one");
    assert!(merged.status.success(), "{merged:?}");
    let merged = &serde_json::from_slice::<Value>(&merged.stdout).unwrap()["campaigns"][0]["report"];
    for field in ["cases", "agreed", "checksum", "features", "results"] {
        assert_eq!(merged[field], whole[field], "{field}");
    }
    fs::copy(folder.join("parts/one/code-1-1of2.report.json"), folder.join("parts/copy.report.json")).unwrap();
    assert!(String::from_utf8_lossy(&report(folder, "parts").stderr).contains("the same shard"));
}

#[rstest]
fn the_manuals_recipe_for_gnu_parallel_works(folder: TempDir) {
    let manual = include_str!("../../docs/harness.md");
    let recipe = manual.split_once("With GNU parallel:\n\n```sh\n").unwrap().1.split_once("```").unwrap().0;
    let programs = Path::new(env!("CARGO_BIN_EXE_cupping")).parent().unwrap();
    let script = format!("PATH={}:$PATH\n{}", quoted(programs), recipe.replace("--cases 100000", "--cases 100"));
    let mut shell = Command::new("sh");
    let output =
        shell.args(["-ec", &script]).current_dir(&folder).env("PARALLEL_HOME", folder.path()).output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("100 agreed"), "{output:?}");
    assert_eq!(fs::read_dir(folder.path().join("runs")).unwrap().count(), 4);
    assert!(folder.path().join("report.html").is_file() && folder.path().join("junit.xml").is_file());
}

#[rstest]
fn findings_with_one_cause_are_grouped_in_every_format(folder: TempDir) {
    let (folder, wrong) = (folder.path(), hotspot(&quoted("-Dtea=<&>")));
    for shard in 1..=2 {
        fuzz(
            folder,
            &wrong,
            &format!("--generator mutate --corpus corpus --cases 20 --max-findings 1 --shard {shard}/2"),
            1,
        );
    }
    fs::rename(folder.join("cupping-findings"), folder.join("moved")).unwrap();
    let merged = report(folder, "--json --html page.html --junit junit.xml moved");
    assert_eq!(merged.status.code(), Some(1));
    let merged = &serde_json::from_slice::<Value>(&merged.stdout).unwrap()["campaigns"][0]["report"];
    assert_eq!(merged["findings"][0]["alike"].as_array().unwrap().len(), 1, "{merged:#}");
    assert!(first_finding(folder, merged).join("finding.json").is_file());
    for (file, text) in [("page.html", "(also "), ("junit.xml", r#"<failure message="standard output differs">"#)] {
        let written = fs::read_to_string(folder.join(file)).unwrap();
        assert!(written.contains(text) && written.contains("-Dtea=&lt;&amp;&gt;"), "{written}");
    }
}

#[rstest]
fn reduce_shrinks_a_users_program(folder: TempDir) {
    let (folder, wrong) = (folder.path(), hotspot(NO_NULL_MESSAGES));
    expect(&cupping(folder, &wrong, "reduce corpus --main Sums"), 0, "nothing to reduce");
    let reduced = document(folder, &wrong, "reduce corpus --main Sums --json -- null", 1);
    let listing = fs::read_to_string(folder.join(reduced["folder"].as_str().unwrap()).join("listing.txt")).unwrap();
    assert!(
        listing.contains("getMessage") && !listing.contains("neverCalled") && !listing.contains("twice"),
        "{listing}"
    );
    assert!(
        reduced["bytes"]["after"].as_u64().unwrap() * 2 < reduced["bytes"]["before"].as_u64().unwrap(),
        "{reduced}"
    );
    expect(&cupping(folder, &wrong, "replay cupping-findings"), 1, "1 differed");
}
