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

#[test]
fn the_graph_is_printed_after_each_pass() {
    let output = run(&["-XX:PrintIR=Temporaries::round"]);
    let titles: Vec<_> = output.lines().filter(|line| line.starts_with('#')).collect();
    assert!(titles.iter().all(|title| title.starts_with("# Temporaries::round after ")), "{titles:?}");
    assert!(
        titles.iter().any(|title| title.ends_with("ScalarReplacement")) && output.contains(" = poll exit"),
        "{output}"
    );
}

/// One method is optimized, and the other is past the budget for that.
#[rstest]
fn long_methods_are_compiled(#[values(300, 4500)] count: usize) {
    let tests: String = (0..count).map(|index| format!("if (a[{}] > 0) sum += {};", index % 3, index % 100)).collect();
    let main = "int sum = 0; for (int i = 0; i < 300; i++) sum += run(new int[] {i & 1, i & 2, i & 4}); System.out.println(sum);";
    let source = format!(
        "class Wide {{ static int run(int[] a) {{ int sum = 0; {tests} return sum; }} public static void main(String[] none) {{ {main} }} }}"
    );
    let classes = tempfile::tempdir().unwrap();
    javac::compile(&[("Wide.java", &source)], &[]).unwrap()[0].write_under(classes.path()).unwrap();
    let flags = ["-Xbatch", "-XX:CompileThreshold=50", "-XX:+VerifyIR", "-XX:+PrintCompilation", "-cp"];
    let jvm = Jvm::cupping(env!("CARGO_BIN_EXE_cupping")).with(flags).with([classes.path()]);
    let outcome = jvm.run(&Invocation::new(["Wide"])).unwrap();

    let added =
        |round: usize| (0..count).filter(|index| round >> (index % 3) & 1 == 1).map(|index| index % 100).sum::<usize>();
    let (output, sum) = (outcome.stdout_text(), (0..300).map(added).sum::<usize>());
    assert!(output.lines().any(|line| line == sum.to_string()), "{}", outcome.transcript());
    assert!(output.contains("Wide::run") && !output.contains("SKIPPED"), "{output}");
}

#[test]
fn commands_choose_what_is_compiled_and_inlined() {
    let output = run(&["-XX:+PrintCompilation", "-XX:CompileCommand=compileonly,Temporaries::round"]);
    let compiled: Vec<_> = output.lines().filter(|line| line.contains("::")).collect();
    assert!(!compiled.is_empty() && compiled.iter().all(|line| line.contains("Temporaries::round")), "{output}");
    assert_eq!(run(&["-XX:CompileCommand=exclude,*::round", "-XX:CompileCommand=exclude,*::main"]), ALL_BYTES);
    // Whatever is passed to a constructor now escapes, so only the array of 24 bytes is still removed.
    assert_eq!(run(&["-XX:CompileCommand=dontinline,*::<init>"]), "1040000");
}
