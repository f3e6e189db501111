//! `cupping diff --memory` and the `memory` generator.

use std::fs;
use std::path::Path;
use std::time::Duration;

use cupping_conformance::engines::{DriverEngine, FreshEngine};
use cupping_conformance::generators::memory::layouts;
use cupping_conformance::oracle::explain;
use cupping_conformance::{Case, Jvm, Pair, Support, javac};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use rstest::{fixture, rstest};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{cupping, expect, first_finding, fuzz, hotspot, ours};

const PROGRAM: &str = r#"
    package shop;
    public class Shop {
        static final java.util.List<Object> kept = new java.util.ArrayList<>();
        static Object garbage;
        Object next;
        int count;
        public static void main(String[] args) {
            for (int i = Integer.getInteger("leak", 0); i >= -99; i--) kept.add(new Shop());
            for (int i = 0; i < 30_000; i++) garbage = new byte[1000];
            kept.add(new byte[Integer.getInteger("ballast", 0)]);
            kept.add(java.nio.ByteBuffer.allocateDirect(1234));
            if (Boolean.getBoolean("halt")) Runtime.getRuntime().halt(0);
            if (Boolean.getBoolean("exit")) System.exit(3);
        }
    }"#;

#[fixture]
fn folder() -> TempDir {
    let folder = tempfile::Builder::new().prefix("with space 杯").tempdir().unwrap();
    let classes = javac::compile(&[("Shop.java", PROGRAM), ("module-info.java", "module shop {}")], &[]).unwrap();
    classes.iter().for_each(|class| class.write_under(folder.path()).unwrap());
    folder
}

/// The rows of `diff --memory`.
#[track_caller]
fn rows(folder: &Path, subject: &str, arguments: &str, status: i32) -> Vec<Value> {
    let outcome = cupping(folder, subject, &format!("diff --memory --json -- -Xmx32m {arguments}"));
    expect(&outcome, status, "");
    serde_json::from_value(serde_json::from_slice::<Value>(&outcome.stdout).unwrap()["rows"].take()).unwrap()
}

#[track_caller]
fn row<'a>(rows: &'a [Value], group: &str, name: &str) -> &'a Value {
    rows.iter().find(|row| row["group"] == group && row["name"] == name).unwrap()
}

#[rstest]
#[case::class("-cp . shop.Shop", "within")]
#[case::exit("-Dexit=true -cp . shop.Shop", "within")]
#[case::compiled("-Xmixed -cp . shop.Shop", "information")]
#[case::module("-p . -m shop/shop.Shop", "information")]
fn our_figures_are_hotspots(folder: TempDir, #[case] arguments: &str, #[case] rule: &str) {
    let rows = rows(folder.path(), &ours(), arguments, 0);
    assert_eq!(row(&rows, "Live instances at exit", "shop.Shop")["subject"], 100);
    // The library keeps a buffer of 8 KiB for each live thread that has read a file.
    assert_eq!(row(&rows, "Direct memory at exit", "bytes")["subject"].as_u64().unwrap() % 8192, 1234);
    assert_eq!(row(&rows, "Collections", "Copy")["rule"], rule);
}

#[rstest]
#[case::wide_references("-XX:-UseCompressedOops", "Bytes in an object", "Object[5]")]
#[case::wide_alignment("-XX:ObjectAlignmentInBytes=16", "Bytes in an object", "shop.Shop")]
#[case::leak("-Dleak=1", "Live instances at exit", "shop.Shop")]
#[case::ballast("-Dballast=600000", "Live bytes at exit", "heap, added by the program")]
#[case::small_eden("-Xmn2m", "Collections", "Copy")]
fn other_figures_fail(folder: TempDir, #[case] flags: &str, #[case] group: &str, #[case] name: &str) {
    assert_eq!(row(&rows(folder.path(), &hotspot(flags), "-cp . shop.Shop", 1), group, name)["agrees"], false);
}

#[rstest]
fn missing_figures_are_no_agreement(folder: TempDir) {
    let line = "diff --memory -- -Dhalt=true -cp . shop.Shop";
    expect(&cupping(folder.path(), &hotspot(""), line), 2, "the reference gave no memory figures");
    let line = "diff --memory -- -cp . shop.Shop";
    expect(&cupping(folder.path(), &hotspot("-Dhalt=true"), line), 1, "the subject gave no figures");
}

#[rstest]
fn the_page_draws_both_jvms_and_keeps_text_as_text(folder: TempDir) {
    let outcome = cupping(folder.path(), &hotspot(""), "diff --memory --html page.html -- -cp . shop.Shop <script>");
    expect(&outcome, 0, "Live instances at exit");
    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(page.contains("Eden Space over the run") && page.contains(r#"<g class="subject"><polyline"#), "{page}");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("http"), "{page}");
}

#[rstest]
fn generated_workloads_agree(folder: TempDir) {
    let report = fuzz(folder.path(), &ours(), "--generator memory --cases 40 --timeout 60s", 0);
    assert_eq!((&report["agreed"], &report["results"]["ran to the end"]), (&40.into(), &40.into()), "{report:#}");
}

#[rstest]
fn another_collector_gets_the_steps_that_any_must_get_right(folder: TempDir) {
    let report = fuzz(folder.path(), "java -XX:+UseG1GC", "--generator memory --cases 6 --timeout 60s", 0);
    assert_eq!((&report["agreed"], &report["results"]["ran to the end"]), (&6.into(), &6.into()), "{report:#}");
    assert!(report["features"]["storm"].is_u64() && report["features"]["layout"].is_null(), "{report:#}");
}

#[rstest]
fn another_layout_is_found_and_shrunk(folder: TempDir) {
    let subject = hotspot("-XX:-UseCompressedOops");
    let report = fuzz(folder.path(), &subject, "--generator memory --cases 9 --max-findings 1 --timeout 60s", 1);
    let output = fs::read_to_string(first_finding(folder.path(), &report).join("subject.stdout")).unwrap();
    assert!(output.lines().count() <= 3, "{output}");
    expect(&cupping(folder.path(), &subject, "replay --timeout 60s cupping-findings"), 1, "1 differed");
}

#[test]
fn ten_thousand_hierarchies_have_hotspots_layout() {
    let reference = Jvm::default_reference().unwrap().with(["-Xint"]);
    let (jvms, support) = (Pair { subject: ours().parse().unwrap(), reference }, Support::new().unwrap());
    let fresh = FreshEngine::pair(&jvms, &support, Duration::from_secs(60));
    let mut engines = fresh.try_map(|&fresh| DriverEngine::start(fresh)).unwrap();
    let (mut runner, strategy) = (TestRunner::deterministic(), layouts());
    for _ in 0..100 {
        let cases: Vec<Case> = (0..100).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect();
        let outcomes = engines.run_some(&cases).unwrap();
        for outcomes in &outcomes {
            assert!(outcomes.reference.stdout_text().contains("generated.C1="), "{outcomes:?}");
            assert!(outcomes.subject == outcomes.reference, "{}", explain(outcomes));
        }
        assert_eq!(outcomes.len(), cases.len());
    }
}
