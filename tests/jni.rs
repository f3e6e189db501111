//! A user's JNI library, which calls every function of the table, on the JDK and on our VM.

use std::fs;
use std::path::Path;
use std::process::Command;

use cupping_classpath::Jdk;
use cupping_conformance::oracle::explain;
use cupping_conformance::{End, Invocation, Jvm, Outcome, Pair, javac};
use tempfile::TempDir;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/jdk-fixtures/jni");

/// The members of `JNINativeInterface_`, in order.
fn function_table() -> Vec<String> {
    let header = fs::read_to_string(Jdk::find().unwrap().home().join("include/jni.h")).unwrap();
    let members = header.split_once("struct JNINativeInterface_ {").unwrap().1.split_once("};").unwrap().0;
    let name = |member: &str| {
        let (_, rest) = member.split_once("JNICALL *").or_else(|| member.split_once("void *"))?;
        Some(rest.chars().take_while(char::is_ascii_alphanumeric).collect())
    };
    members.split(';').filter_map(name).collect()
}

/// A folder with the library and the classes.
fn build() -> TempDir {
    let (folder, table) = (tempfile::tempdir().unwrap(), function_table());
    let constants: String =
        table.iter().enumerate().map(|(at, name)| format!("const {name}: usize = {at};\n")).collect();
    fs::write(folder.path().join("table.rs"), constants).unwrap();
    fs::write(folder.path().join("table.txt"), table.join("\n")).unwrap();
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--edition=2024", "--crate-type=cdylib", "-Dwarnings", "-O", "-o"])
        .arg(folder.path().join("libuser.so"));
    rustc.arg(Path::new(FIXTURES).join("library.rs")).env("JNI_TABLE", folder.path().join("table.rs"));
    assert!(rustc.status().unwrap().success());
    let classes = javac::compile_folder(Path::new(FIXTURES), &[]).unwrap();
    classes.iter().for_each(|class| class.write_under(folder.path()).unwrap());
    folder
}

fn ours() -> Jvm {
    Jvm::cupping(env!("CARGO_BIN_EXE_cupping"))
}

fn run(jvm: Jvm, folder: &TempDir, line: &str) -> Outcome {
    let arguments = ["-Djava.library.path=.", "--enable-native-access=ALL-UNNAMED"].into_iter().chain(line.split(' '));
    jvm.run(&Invocation { folder: Some(folder.path().to_owned()), ..Invocation::new(arguments) }).unwrap()
}

#[test]
fn every_function_answers_as_on_the_jdk() {
    let folder = build();
    let reference = run(Jvm::default_reference().unwrap(), &folder, "WholeTable");
    assert!(reference.succeeded(), "{}", reference.transcript());
    let (text, library) =
        (reference.stdout_text(), fs::read_to_string(Path::new(FIXTURES).join("library.rs")).unwrap());
    let left = text.split_once("not called from Java: [").unwrap().1.trim_end_matches("]\n").split(", ");
    let never_called: Vec<_> = left.filter(|name| !library.contains(&format!("env, {name}"))).collect();
    assert_eq!(never_called, ["FatalError"]);

    for mode in ["-Xint", "-Xmixed", "-Xcomp", "-XX:GCStressInterval=300"] {
        let outcomes = Pair { subject: run(ours().with([mode]), &folder, "WholeTable"), reference: reference.clone() };
        assert!(outcomes.subject == outcomes.reference, "{mode}\n{}", explain(&outcomes));
    }

    let fatal = run(ours(), &folder, "WholeTable fatal");
    assert!(fatal.stdout_text().starts_with("FATAL ERROR in native method: it is over\n\tat Jni.call("), "{fatal:?}");
    assert_eq!(fatal.end, End::Signal(libc::SIGABRT));

    let crash = run(ours(), &folder, "WholeTable crash");
    let parts =
        ["libuser.so+0x", "(Java_Jni_crash)", "\tat Jni.crash(Native Method)\n\tat WholeTable.main(WholeTable.java:"];
    assert!(parts.iter().all(|part| crash.stderr_text().contains(part)), "{}", crash.transcript());
    assert_eq!(crash.end, End::Signal(libc::SIGSEGV));
}

#[test]
fn limits_and_the_end_of_the_process_are_as_on_the_jdk() {
    let folder = build();
    for line in ["Edges", "Edges exit"] {
        let reference = run(Jvm::default_reference().unwrap(), &folder, line);
        assert!(reference.succeeded(), "{}", reference.transcript());
        let outcomes = Pair { subject: run(ours(), &folder, line), reference };
        assert!(outcomes.subject == outcomes.reference, "{line}\n{}", explain(&outcomes));
    }
    // Older updates of HotSpot let the library change their arithmetic.
    fs::write(folder.path().join("flush-to-zero"), "").unwrap();
    let outcome = run(ours(), &folder, "Edges");
    assert!(outcome.stdout_text().starts_with("2\n"), "{}", outcome.transcript());
}
