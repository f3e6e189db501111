//! What the compiler does that a program's output does not show. `fixtures.rs` checks results in every mode.

use std::path::Path;

use cupping_conformance::{Invocation, Jvm, javac};
use rstest::rstest;

/// What `tests/jit/Temporaries.java` prints.
fn run(flags: &[&str]) -> String {
    let classes = tempfile::tempdir().unwrap();
    for class in javac::compile_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/jit"), &["-Werror"]).unwrap()
    {
        class.write_under(classes.path()).unwrap();
    }
    let jvm = Jvm::cupping(env!("CARGO_BIN_EXE_cupping")).with(flags).with(["-Xbatch", "-cp"]).with([classes.path()]);
    let outcome = jvm.run(&Invocation::new(["Temporaries"])).unwrap();
    assert!(outcome.succeeded(), "{}", outcome.transcript());
    String::from_utf8(outcome.stdout).unwrap()
}

/// Each iteration makes three points, an array and an iterator.
const ALL_BYTES: &str = "1280000";

#[rstest]
#[case::compiled(&[], "0")]
#[case::without_escape_analysis(&["-XX:-DoEscapeAnalysis"], ALL_BYTES)]
#[case::interpreted(&["-Xint"], ALL_BYTES)]
fn objects_that_do_not_escape_are_not_allocated(#[case] flags: &[&str], #[case] bytes: &str) {
    assert_eq!(run(flags), bytes);
}

#[test]
fn compilations_are_printed() {
    let output = run(&["-XX:+PrintCompilation"]);
    let lines: Vec<_> = output.lines().filter(|line| line.contains("Temporaries::round")).collect();
    assert!(lines.iter().any(|line| line.contains('%') && line.contains(" @ ")), "no loop was entered:\n{output}");
    assert!(lines.iter().any(|line| !line.contains('%') && line.ends_with("bytes)")), "{output}");
    assert!(!run(&["-XX:+PrintCompilation", "-Xint"]).contains("::"));
}

#[test]
fn a_full_code_cache_only_slows_the_program() {
    let output = run(&["-Xcomp", "-XX:ReservedCodeCacheSize=64k", "-XX:+PrintCompilation"]);
    // The program checks its sums. What it allocates depends on whether freed code has made room for its loop.
    assert!(output.contains("the code cache is full"), "{output}");
}
