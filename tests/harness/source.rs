//! The `source` generator: on our VM, on HotSpot, and on a HotSpot with a fault planted.

use std::fs;
use std::path::Path;

use cupping_classfile::{ClassFile, Member};
use cupping_classpath::{Image, Jdk};
use cupping_conformance::generators::source::Grammar;
use cupping_conformance::{Class, Invocation, Jvm, quoted};
use rstest::rstest;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::support::{cupping, expect, first_finding, fuzz, hotspot, ours};
use crate::{ABORT_ON_DIVISION, folder};

/// A finding's file has no more lines than this, with its header.
const SHORT: usize = 25;

#[rstest]
#[case::ours(ours(), 2)]
#[case::hotspot(hotspot(""), 2)]
fn compiled_methods_agree_with_the_interpreter(folder: TempDir, #[case] subject: String, #[case] cases: u64) {
    let report = fuzz(folder.path(), &subject, &format!("--generator source --timeout 1m --cases {cases}"), 0);
    let count = |name: &str| report["methods"][name].as_u64().unwrap();
    assert!(report["agreed"] == cases && report["excused"][0].is_null(), "{report:#}");
    assert!(count("compared") >= 20 && count("compiled") > count("compared") / 2 && count("novel") > 0, "{report:#}");
}

#[rstest]
fn an_interpreter_is_said_to_compile_nothing(folder: TempDir) {
    let outcome = cupping(folder.path(), &hotspot("-Xint"), "fuzz --generator source --seed 1 --cases 1");
    expect(&outcome, 0, "20 methods compared; the top tier compiled 0,");
}

/// A subject whose `Math.min` and `Math.max` of doubles have changed places.
fn with_swapped_extremes(folder: &Path) -> String {
    let image = Image::open(Jdk::find().unwrap().image_path()).unwrap();
    let (_, bytes) = image.find_class(b"java/lang/Math").unwrap();
    let math = ClassFile::parse(&bytes).unwrap();
    // A method starts with its flags, its name and its descriptor, two bytes each.
    let [min, max] = [b"min", b"max"].map(|name| {
        let is_wanted = |it: &&Member| it.name(&math.pool) == Ok(name) && it.descriptor(&math.pool) == Ok(b"(DD)D");
        let method = math.methods.iter().find(is_wanted).unwrap();
        let head = [method.access_flags, method.name_index, method.descriptor_index].map(u16::to_be_bytes).concat();
        bytes.windows(head.len()).rposition(|window| window == head).unwrap() + 2
    });
    let mut bytes = bytes.to_vec();
    bytes.swap(min, max);
    bytes.swap(min + 1, max + 1);
    Class { name: "java.lang.Math".to_owned(), bytes }.write_under(&folder.join("patch")).unwrap();
    hotspot(&format!("-Xint {}", quoted(format!("--patch-module=java.base={}", folder.join("patch").display()))))
}

#[rstest]
fn a_wrong_value_becomes_a_short_test_that_stands_alone(folder: TempDir) {
    let (folder, options) = (folder.path(), "--generator source --cases 5 --max-findings 1 --jobs 1 --timeout 1m");
    let subject = with_swapped_extremes(folder);
    let finding = first_finding(folder, &fuzz(folder, &subject, options, 1));
    let test = fs::read_to_string(finding.join("Test.java")).unwrap();
    assert!(test.starts_with("/* @test") && test.contains("Math.m") && test.lines().count() <= SHORT, "{test}");
    assert!(!test.contains("-Xmx"), "{test}");
    let readme = fs::read_to_string(finding.join("README.txt")).unwrap();
    assert!(
        readme.contains("The first difference is on line 1") && readme.contains("also fails under -Xint"),
        "{readme}"
    );

    // jtreg's line passes on a sound JVM and fails on the subject, from the source alone.
    let expected = test.lines().find(|line| line.contains("@run")).unwrap().rsplit(' ').next().unwrap();
    let run = |jvm: String| {
        let invocation = Invocation { folder: Some(finding.clone()), ..Invocation::new(["Test.java", expected]) };
        jvm.parse::<Jvm>().unwrap().run(&invocation).unwrap()
    };
    expect(&run(hotspot("")), 0, expected);
    expect(&run(subject.clone()), 1, "AssertionError");

    expect(&cupping(folder, &subject, "replay cupping-findings"), 1, "1 replayed, 1 differed");
    fs::write(folder.join("known.json"), r#"{"format": 1, "known": [{"reason": "planted", "pattern": " = "}]}"#)
        .unwrap();
    expect(&cupping(folder, &subject, "replay cupping-findings --known known.json"), 0, "known: planted");
}

#[rstest]
fn a_crash_is_narrowed_to_its_method_and_keeps_its_report(folder: TempDir) {
    let subject = hotspot(&format!("-Xint {ABORT_ON_DIVISION}"));
    let report =
        fuzz(folder.path(), &subject, "--generator source --cases 5 --max-findings 1 --jobs 1 --timeout 1m", 1);
    let finding = first_finding(folder.path(), &report);
    let test = fs::read_to_string(finding.join("Test.java")).unwrap();
    assert!(report["findings"][0]["difference"] == "crash" && test.lines().count() <= SHORT, "{test}");
    assert!(
        fs::read_dir(finding).unwrap().any(|file| file.unwrap().file_name().to_string_lossy().starts_with("hs_err"))
    );
}

/// The harness cannot ask the VM, so this reads the table's source: a line `"java/lang/Class" {`, then one for each method.
#[test]
fn every_method_that_our_vm_replaces_has_a_form() {
    let (grammar, mut replaced) = (Grammar::new(u32::MAX), Vec::new());
    for file in WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/jdk/leaves")).min_depth(1) {
        let (text, mut class) = (fs::read_to_string(file.unwrap().path()).unwrap(), "");
        for line in text.lines() {
            match line.trim().split('"').collect::<Vec<_>>()[..] {
                ["", path, " {"] => class = path.rsplit('/').next().unwrap(),
                ["", method, " ", descriptor, ..] if descriptor.starts_with('(') => {
                    replaced.push(format!("{class}.{method}"))
                }
                _ => {}
            }
        }
    }
    assert!(replaced.contains(&"System.arraycopy".to_owned()), "{replaced:?}");
    replaced.retain(|method| !grammar.accounts_for(method));
    assert_eq!(replaced, [""; 0]);
}
