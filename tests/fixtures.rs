//! Runs each program of `jdk-fixtures/programs` on the JDK and in each mode of our VM, and compares all that it does.
//!
//! Comments at the top of a program can say:
//!
//! - `// flags: ...`: flags for both JVMs;
//! - `// status: N`: its exit status, if that is not 0;
//! - `// stress: ...`: flags for further runs on our VM, which make it collect very often.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cupping_conformance::oracle::explain;
use cupping_conformance::{Class, End, Invocation, Jvm, Outcome, Pair, javac};
use rstest::rstest;
use walkdir::WalkDir;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/jdk-fixtures/programs");

/// Some programs use `sun.misc`, and some write bytecode with the JDK's copy of ASM.
const JAVAC_OPTIONS: &[&str] =
    &["-Werror", "-XDignore.symbol.file", "--add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED"];

/// Compiles with a profile, as mixed mode does, but so early that short programs run compiled code.
const SOON: &str = "-Xbatch -XX:CompileThreshold=200";

static CLASSES: LazyLock<Vec<Class>> =
    LazyLock::new(|| javac::compile_folder(Path::new(PROGRAMS), JAVAC_OPTIONS).unwrap());
static JDK: LazyLock<Jvm> = LazyLock::new(|| Jvm::default_reference().unwrap());

fn ours() -> Jvm {
    Jvm::cupping(env!("CARGO_BIN_EXE_cupping"))
}

fn header<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().map_while(|line| line.strip_prefix("// ")).find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
}

/// Runs a program in a folder of its own.
fn run(jvm: Jvm, flags: &str, main: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    CLASSES.iter().for_each(|class| class.write_under(&folder.path().join("classes")).unwrap());
    let arguments = flags.split_whitespace().chain(["-cp", "classes", main]);
    jvm.run(&Invocation { folder: Some(folder.path().to_owned()), ..Invocation::new(arguments) }).unwrap()
}

#[rstest]
fn runs_as_on_the_jdk(
    #[base_dir = "jdk-fixtures/programs"]
    #[files("*/*.java")]
    #[exclude("^support/")]
    source: PathBuf,
) {
    let text = fs::read_to_string(&source).unwrap();
    let [area, name] = [source.parent().unwrap(), &source].map(|path| path.file_stem().unwrap().display());
    let (main, flags) = (format!("{area}.{name}"), header(&text, "flags").unwrap_or(""));

    let reference = run(JDK.clone(), flags, &main);
    // A program that dies half way would agree with itself, and test only that half.
    let status = header(&text, "status").map_or(0, |status| status.parse().unwrap());
    assert_eq!(reference.end, End::Exit(status), "on the JDK:\n{}", reference.transcript());

    let stressed =
        header(&text, "stress").into_iter().flat_map(|stress| ["-Xint", SOON].map(|mode| format!("{mode} {stress}")));
    for own_flags in ["-Xint", "-Xmixed", "-Xshare:off", SOON, "-Xcomp"].map(String::from).into_iter().chain(stressed) {
        let subject = run(ours().with(own_flags.split_whitespace()), flags, &main);
        let outcomes = Pair { subject, reference: reference.clone() };
        assert!(outcomes.subject == outcomes.reference, "{main} {flags} {own_flags}\n{}", explain(&outcomes));
    }
}

/// The list above is fixed when this file is compiled, and looks only one folder deep.
#[test]
fn every_file_is_a_program_in_an_area() {
    for entry in WalkDir::new(PROGRAMS).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let is_java = entry.path().extension().is_some_and(|extension| extension == "java");
        assert!(is_java && entry.depth() == 2, "{} would not be run", entry.path().display());
    }
}

#[test]
fn javac_on_our_vm_writes_the_same_classes() {
    let out = tempfile::tempdir().unwrap();
    let compiler = ours().with(["-m", "jdk.compiler/com.sun.tools.javac.Main"]).with(JAVAC_OPTIONS).with(["-d"]);
    let sources = javac::sources_under(Path::new(PROGRAMS)).unwrap();
    let outcome = compiler.with([out.path()]).run(&Invocation::new(sources)).unwrap();
    assert!(outcome.succeeded(), "{}", outcome.transcript());

    let written = Class::read_under(out.path()).unwrap();
    let different: Vec<_> = CLASSES.iter().filter(|class| !written.contains(class)).map(|class| &class.name).collect();
    assert!(different.is_empty() && written.len() == CLASSES.len(), "{different:?} of {}", written.len());
}

#[rstest]
fn generated_cases_agree(#[values("code", "loader", "classes")] generator: &str) {
    let out = tempfile::tempdir().unwrap();
    let fuzz = Jvm::new(env!("CARGO_BIN_EXE_cupping")).with(["fuzz", "--generator", generator, "--seed", "1", "--out"]);
    let outcome = fuzz.with([out.path()]).run(&Invocation::new(["--cases", "2000"])).unwrap();
    let transcript = outcome.transcript();
    assert!(
        outcome.succeeded() && transcript.contains("2000 agreed") && !transcript.contains("driver"),
        "{transcript}"
    );
}
