//! Faults that a fresh process does not show, and what a finding holds.

use std::fs;
use std::path::Path;
use std::time::Duration;

use cupping_conformance::campaign::Summary;
use cupping_conformance::engines::{DriverEngine, Engine, FreshEngine};
use cupping_conformance::finding::{Finding, Recurrence};
use cupping_conformance::{Case, Invocation, Jvm, Pair, Support, javac, quoted};
use rstest::rstest;
use tempfile::TempDir;

use crate::support::{cupping, expect, first_finding, fuzz, hotspot};
use crate::{NO_NULL_MESSAGES, folder};

/// Crashes its JVM when that loads its third generated class with a code source.
const AGENT: &str = r#"
    import java.lang.instrument.*;
    import java.security.ProtectionDomain;
    public class Agent implements ClassFileTransformer {
        int seen;
        public static void premain(String options, Instrumentation jvm) { jvm.addTransformer(new Agent()); }
        public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
            if (name.startsWith("generated/") && domain.getCodeSource().getLocation() != null && ++seen == 3) {
                try {
                    java.lang.reflect.Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
                    field.setAccessible(true);
                    field.getType().getMethod("putInt", long.class, int.class).invoke(field.get(null), 0L, 0);
                } catch (ReflectiveOperationException e) {
                    throw new AssertionError(e);
                }
            }
            return null;
        }
    }"#;

fn with_agent(folder: &Path) -> String {
    javac::compile(&[("Agent.java", AGENT)], &[]).unwrap()[0].write_under(folder).unwrap();
    fs::write(folder.join("manifest"), "Premain-Class: Agent\n").unwrap();
    let jar = Jvm::new(cupping_classpath::Jdk::find().unwrap().tool("jar"));
    let pack = Invocation::new(["cfm", "agent.jar", "manifest", "Agent.class"]);
    expect(&jar.run(&Invocation { folder: Some(folder.to_owned()), ..pack }).unwrap(), 0, "");
    let agent = quoted(format!("-javaagent:{}", folder.join("agent.jar").display()));
    hotspot(&format!("-XX:-CreateCoredumpOnCrash {agent}"))
}

#[test]
fn a_crash_that_needs_earlier_cases_is_saved_with_those() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, subject) = (folder.path(), with_agent(folder.path()));
    let report = fuzz(folder, &subject, "--generator code --cases 10 --max-findings 1 --jobs 1", 1);
    let saved = first_finding(folder, &report);
    let finding = Finding::load(&saved).unwrap();
    assert_eq!((finding.recurrence, finding.case.earlier.unwrap().len()), (Recurrence::InDriver, 2));
    let readme = fs::read_to_string(saved.join("README.txt")).unwrap();
    assert!(readme.contains("The subject wrote hs_err_pid") && readme.contains("Driver < cases.bin"), "{readme}");
    assert!(saved.join("earlier/2/listing.txt").is_file());

    expect(&cupping(folder, &subject, "replay cupping-findings"), 1, "the subject crashes");
    expect(&cupping(folder, &hotspot(""), "replay cupping-findings"), 0, "0 differed");
    let arguments = Invocation::new(["-cp", "classes", "cupping.driver.Driver"]);
    let by_hand = Invocation { stdin: Some(saved.join("cases.bin")), folder: Some(saved), ..arguments };
    expect(&subject.parse::<Jvm>().unwrap().run(&by_hand).unwrap(), 1, "SIGSEGV");
}

#[rstest]
fn a_crash_of_the_driver_itself_is_a_finding(folder: TempDir) {
    let script = format!(r#"case "$*" in *Driver) kill -s KILL $$;; esac; exec {} "$@""#, hotspot(""));
    let report = fuzz(folder.path(), &format!("sh -c {} sh", quoted(script)), "--generator code --cases 3 --jobs 1", 1);
    assert_eq!((&report["agreed"], &report["findings"][0]["difference"]), (&2.into(), &"crash".into()), "{report:#}");
}

#[rstest]
fn a_difference_that_does_not_recur_is_saved_and_fails(folder: TempDir) {
    let mark = quoted(folder.path().join("mark"));
    let script =
        format!(r#"case "$*" in *Case) mkdir {mark} 2>/dev/null && echo once;; esac; exec {} "$@""#, hotspot(""));
    let report = fuzz(folder.path(), &format!("sh -c {} sh", quoted(script)), "--generator code --cases 1 --fresh", 1);
    let finding = Finding::load(&first_finding(folder.path(), &report)).unwrap();
    assert_eq!(finding.recurrence, Recurrence::Never);
    assert_eq!(finding.first_difference.unwrap().values.subject.unwrap(), "once");
}

#[test]
fn classes_in_the_driver_come_from_the_class_path() {
    let source = "public class Origin { public static void main(String[] args) {
        System.out.print(Origin.class.getProtectionDomain().getCodeSource().getLocation()); } }";
    let classes = javac::compile(&[("Origin.java", source)], &[]).unwrap();
    let (jvm, support) = (Jvm::default_reference().unwrap(), Support::new().unwrap());
    let jvms = Pair { subject: jvm.clone(), reference: jvm };
    let mut engine = DriverEngine::start(FreshEngine::pair(&jvms, &support, Duration::from_secs(60)).subject).unwrap();
    expect(&engine.run(&Case { main: "Origin".to_owned(), classes, ..Case::default() }).unwrap(), 0, "/classes/");
}

#[rstest]
fn a_shrunk_hierarchy_keeps_the_classes_that_it_needs(folder: TempDir) {
    let subject = hotspot("-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-CreateCoredumpOnCrash");
    let report = fuzz(folder.path(), &subject, "--generator classes --cases 500 --max-findings 1", 1);
    let saved = first_finding(folder.path(), &report);
    let case = Finding::load(&saved).unwrap().case;
    for name in case.arguments.iter().flat_map(|words| words.split([',', ':'])).filter(|word| word.contains('.')) {
        assert!(case.classes.iter().any(|class| class.name == name), "{name} is missing");
    }
    let errors = fs::read_to_string(saved.join("reference.stderr")).unwrap();
    assert!(!errors.contains("ClassNotFoundException") && !errors.contains("NoSuchMethodException"), "{errors}");
}

#[test]
fn files_of_the_first_release_open() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("jdk-fixtures/stored/format1");
    let subject = hotspot(NO_NULL_MESSAGES);
    expect(&cupping(&stored, &subject, "replay ."), 1, "1 replayed, 1 differed");
    expect(&cupping(&stored, &subject, "replay --known known.json ."), 0, "known: No helpful messages");
    let report = &Summary::gather(std::slice::from_ref(&stored)).unwrap()[0].report;
    assert_eq!((report.agreed, report.differed, &report.findings[0].folder), (12, 1, &stored.join("code-1-8")));
}
