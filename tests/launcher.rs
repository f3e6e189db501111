//! `cupping java` takes `java`'s command lines, and answers with its output and its exit status.

use std::fs;
use std::io::Write;
use std::path::Path;

use cupping_conformance::oracle::explain;
use cupping_conformance::{Class, End, Invocation, Jvm, Outcome, Pair, javac};
use rstest::rstest;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const MAIN: &str = include_str!("launcher/Main.java");

const MORTAL: &str = r#"@SuppressWarnings({"deprecation", "removal"}) class Mortal {
    public static void main(String[] a) { new Mortal(); System.gc(); System.runFinalization(); }
    protected void finalize() { System.out.println("finalized"); }
}"#;

const FILES: &[(&str, &str)] = &[
    ("app/Main.java", MAIN),
    ("First.java", "class First { public static void main(String[] a) { System.out.println(new Second().text); } }"),
    ("Second.java", "class Second { String text = \"from another file\"; }"),
    ("Bare.java", "void main() { System.out.println(\"bare\"); }"),
    ("Mortal.java", MORTAL),
    ("Broken.java", "class Broken { int }"),
    ("script", "#!/usr/bin/java --source 17\nclass Script { public static void main(String[] a) { System.exit(4); } }"),
    ("options", "# a comment\r\n-cp classes\r\n\"-Da=two words\" '-Db=x\\ty'\r\napp.Main \"joined \\\n   line\""),
    ("broken.jar", "not a zip file"),
    ("junk/Junk.class", "not a class file"),
];

fn write_jar(path: &Path, manifest: &str, classes: &[Class]) {
    let mut jar = ZipWriter::new(fs::File::create(path).unwrap());
    let manifest = ("META-INF/MANIFEST.MF".to_owned(), format!("Manifest-Version: 1.0\r\n{manifest}\r\n").into_bytes());
    let classes = classes.iter().map(|class| (class.name.replace('.', "/") + ".class", class.bytes.clone()));
    for (name, bytes) in [manifest].into_iter().chain(classes) {
        jar.start_file(name, SimpleFileOptions::default()).unwrap();
        jar.write_all(&bytes).unwrap();
    }
    jar.finish().unwrap();
}

fn lay_out(root: &Path) {
    let classes = javac::compile(&[("Main.java", MAIN)], &[]).unwrap();
    let module = javac::compile(&[("Main.java", MAIN), ("module-info.java", "module app {}")], &[]).unwrap();
    for (folder, classes) in [("classes", &classes), (".", &classes), ("with space", &classes), ("mods/app", &module)] {
        classes.iter().for_each(|class| class.write_under(&root.join(folder)).unwrap());
    }
    ["lib", "junk"].iter().for_each(|folder| fs::create_dir(root.join(folder)).unwrap());
    FILES.iter().for_each(|(name, text)| fs::write(root.join(name), text).unwrap());
    write_jar(&root.join("lib/app.jar"), "Main-Class: app.Main\r\n", &classes);
    let thin = "Main-Class: app.Main\r\nClass-Path: lib/app.jar\r\nAdd-Opens: java.base/java.lang\r\n";
    write_jar(&root.join("thin.jar"), thin, &[]);
    write_jar(&root.join("headless.jar"), "", &classes);
    write_jar(&root.join("empty.jar"), "Main-Class: app.Main\r\n", &[]);
}

/// The line is split as a shell would, and may start with `NAME=value` for the environment.
fn launch(line: &str) -> Pair<Outcome> {
    let folder = tempfile::tempdir().unwrap();
    lay_out(folder.path());
    let words = shlex::split(line).unwrap();
    let variables = words.iter().map_while(|word| word.split_once('=').filter(|_| !word.starts_with('-')));
    let environment: Vec<_> = variables.map(|(name, value)| (name.into(), value.into())).collect();
    let arguments = Invocation::new(&words[environment.len()..]);
    let invocation = Invocation { environment, folder: Some(folder.path().to_owned()), ..arguments };
    let java = Jvm::new(cupping_classpath::Jdk::find().unwrap().tool("java"));
    let jvms = Pair { subject: Jvm::cupping(env!("CARGO_BIN_EXE_cupping")), reference: java };
    jvms.try_map(|jvm| jvm.run(&invocation)).unwrap()
}

#[rstest]
#[case::current_folder("app.Main", 0)]
#[case::arguments("-cp classes app/Main '' 'two words' -version @options '*'", 0)]
#[case::class_path_forms("-classpath junk --class-path=absent:classes app.Main", 0)]
#[case::space_in_path("--class-path 'with space' app.Main", 0)]
#[case::wildcard("-cp 'junk:lib/*' app.Main", 0)]
#[case::class_path_variable("'CLASSPATH=lib/*' app.Main", 0)]
#[case::option_beats_variable("CLASSPATH=junk -cp classes app.Main", 0)]
#[case::jar("-cp ignored -jar lib/app.jar a b", 0)]
#[case::jar_manifest("-jar thin.jar", 0)]
#[case::module("-p mods -m app/app.Main a b", 0)]
#[case::module_long_forms(
    "--module-path=mods --add-modules java.sql --add-reads app=java.sql --module=app/app.Main",
    0
)]
#[case::opens("--add-opens java.base/java.lang=ALL-UNNAMED --add-exports=java.base/sun.nio.ch=ALL-UNNAMED app.Main", 0)]
#[case::opens_unknown("--add-opens absent/p=ALL-UNNAMED app.Main", 0)]
#[case::limit_modules("--limit-modules java.base app.Main", 0)]
#[case::list_modules("--list-modules", 0)]
#[case::describe_module("-p mods --describe-module app", 0)]
#[case::dry_run("--dry-run app.Main", 0)]
#[case::properties("-Da=1 -Da=x=y -Db app.Main", 0)]
#[case::read_only_property("-Djava.vm.specification.version=1 app.Main", 0)]
#[case::assertions("-ea app.Main one", 1)]
#[case::assertions_by_package("-ea:app... -esa app.Main", 0)]
#[case::assertions_by_class("-ea -da:app.Main app.Main one", 0)]
#[case::argument_file("@options more", 0)]
#[case::tool_options("'JAVA_TOOL_OPTIONS=-Da=tool -Db=tool' -Db=line app.Main", 0)]
#[case::launcher_options("'JDK_JAVA_OPTIONS=-Da=1 -ea' app.Main", 0)]
#[case::sizes("-Xmx64m -Xms8m -Xss2m -Xint app.Main", 0)]
#[case::tuning(
    "-XX:+UseSerialGC -XX:-OmitStackTraceInFastThrow -XX:TieredStopAtLevel=1 -Xshare:auto -server app.Main",
    0
)]
#[case::ignored_options("-XX:+IgnoreUnrecognizedVMOptions -XX:+Absent app.Main", 0)]
#[case::source_file("-Da=1 app/Main.java a b", 0)]
#[case::source_script("--source 17 script", 4)]
#[case::source_error("Broken.java", 1)]
#[case::inherited_main("app.Main$Inherited", 0)]
#[case::failing_initialiser("app.Main$BadInitialiser", 1)]
#[case::missing_class("app.Absent", 1)]
#[case::wrong_name("-cp app Main", 1)]
#[case::missing_main("app.Main$NoMain", 1)]
#[case::int_main("app.Main$IntMain", 1)]
#[case::missing_jar("-jar absent.jar", 1)]
#[case::broken_jar("-jar broken.jar", 1)]
#[case::jar_without_main("-jar headless.jar", 1)]
#[case::jar_without_class("-jar empty.jar", 1)]
#[case::missing_module("-m absent/app.Main", 1)]
#[case::module_without_main("-p mods -m app", 1)]
#[case::missing_argument_file("@absent", 1)]
#[case::unknown_option("--tea app.Main", 1)]
#[case::unknown_x_option("-Xtea app.Main", 1)]
#[case::unknown_vm_option("-XX:+Tea app.Main", 1)]
#[case::bad_size("-Xmxlots app.Main", 1)]
#[case::sizes_at_odds("-Xms64m -Xmx32m app.Main", 1)]
fn answers_as_java_does(#[case] line: &str, #[case] status: i32) {
    let outcomes = launch(line);
    assert_eq!(outcomes.reference.end, End::Exit(status), "on the JDK:\n{}", outcomes.reference.transcript());
    assert!(outcomes.subject == outcomes.reference, "{}", explain(&outcomes));
}

const JAR_FORMS: &str = r#"
    set -e
    for release in base 11; do
        mkdir $release
        echo "public class Form { public static void main(String[] a) {
            System.out.println(\"$release \" + (Form.class.getSigners() != null)); } }" >Form.java
        javac --release 11 -d $release Form.java
    done
    jar -cfe plain.jar Form -C base .
    jar -cfe releases.jar Form -C base . --release 11 -C 11 .
    { printf '#!/bin/sh\nexec java -jar "$0"\n'; cat plain.jar; } >script.jar
    keytool -genkeypair -keyalg EC -alias test -dname CN=test -keystore keys -storepass password
    jarsigner -keystore keys -storepass password -signedjar signed.jar plain.jar test
"#;

#[test]
fn jars_of_every_form_run() {
    let folder = tempfile::tempdir().unwrap();
    let run = |jvm: Jvm, arguments: [&str; 2]| {
        let outcome = jvm.run(&Invocation { folder: Some(folder.path().to_owned()), ..Invocation::new(arguments) });
        outcome.ok().filter(Outcome::succeeded).expect(arguments[1])
    };
    run(Jvm::new("sh"), ["-c", JAR_FORMS]);
    fs::copy(folder.path().join("plain.jar"), folder.path().join("zip64.jar")).unwrap();
    let large = fs::File::options().read(true).write(true).open(folder.path().join("zip64.jar")).unwrap();
    let mut large = ZipWriter::new_append(large).unwrap();
    (0..=u16::MAX).for_each(|number| large.add_directory(number.to_string(), SimpleFileOptions::default()).unwrap());
    large.finish().unwrap();
    for (jar, expected) in [
        ("releases.jar", "11 false\n"),
        ("script.jar", "base false\n"),
        ("signed.jar", "base true\n"),
        ("zip64.jar", "base false\n"),
    ] {
        assert_eq!(run(Jvm::cupping(env!("CARGO_BIN_EXE_cupping")), ["-jar", jar]).stdout_text(), expected, "{jar}");
    }
}

/// OpenJDK finds none of these.
#[rstest]
#[case::class_path(".", "-cp '中 文' app.Main")]
#[case::current_folder("中 文", "app.Main")]
#[case::jar(".", "-jar '中 文/lib/app.jar'")]
#[case::module(".", "-p '中 文/mods' -m app/app.Main")]
#[case::source_file(".", "'中 文/app/Main.java'")]
fn any_path_will_do_under_the_c_locale(#[case] current: &str, #[case] line: &str) {
    let [plain, chinese] = ["plain", "中 文"].map(|name| {
        let root = tempfile::tempdir().unwrap();
        lay_out(&root.path().join(name));
        let invocation = Invocation {
            environment: vec![("LC_ALL".into(), "C".into())],
            folder: Some(root.path().join(current.replace("中 文", name))),
            ..Invocation::new(shlex::split(&line.replace("中 文", name)).unwrap())
        };
        Jvm::cupping(env!("CARGO_BIN_EXE_cupping")).run(&invocation).unwrap()
    });
    assert!(plain.succeeded() && chinese.succeeded(), "{}", chinese.transcript());
    assert_eq!(chinese.stdout_text(), plain.stdout_text().replace("plain", "中 文"));
}

/// Older releases refuse these, and newer ones run them.
#[rstest]
#[case::instance_main("app.Main$InstanceMain")]
#[case::several_source_files("First.java")]
#[case::source_without_a_class("Bare.java")]
#[case::no_finalization("--finalization=disabled Mortal.java")]
#[case::native_access("--illegal-native-access=deny --sun-misc-unsafe-memory-access=deny app.Main")]
fn answers_as_this_release_does(#[case] line: &str) {
    let outcomes = launch(line);
    assert!(outcomes.subject == outcomes.reference, "{}", explain(&outcomes));
}

/// These also print the VM's name, its own wording or its usage, so only lines with the marker are compared.
#[rstest]
#[case::version("-version", "openjdk version")]
#[case::version_on_stdout("--version", "Runtime Environment")]
#[case::show_version("-showversion -Da=1 app.Main", "a=1")]
#[case::properties("-XshowSettings:properties -version", "java.specification.")]
#[case::settings("-XshowSettings:vm -Xss2m -Xmx64m -version", "Size: ")]
#[case::no_class_path("-cp", "Error:")]
#[case::no_arguments("", "Usage:")]
#[case::help("--help", "Usage:")]
#[case::junk_class("-cp junk Junk", "Error: LinkageError")]
fn shares_lines_with_java(#[case] line: &str, #[case] marker: &str) {
    let outcomes = launch(line);
    let marked = |text: &str| text.lines().filter(|line| line.contains(marker)).map(str::to_owned).collect::<Vec<_>>();
    let shared = outcomes.map(|outcome| (outcome.end, marked(&outcome.stdout_text()), marked(&outcome.stderr_text())));
    assert!(outcomes.reference.transcript().contains(marker), "on the JDK:\n{}", outcomes.reference.transcript());
    assert_eq!(shared.subject, shared.reference, "{}", explain(&outcomes));
}

#[test]
fn without_a_jdk_it_says_how_to_get_one() {
    let folder = tempfile::tempdir().unwrap();
    let environment = vec![("JAVA_HOME".into(), "".into()), ("PATH".into(), folder.path().into())];
    let invocation = Invocation { environment, ..Invocation::new(["-version"]) };
    let outcome = Jvm::cupping(env!("CARGO_BIN_EXE_cupping")).run(&invocation).unwrap();
    assert!(!outcome.succeeded() && outcome.stderr_text().contains("openjdk-17"), "{}", outcome.transcript());
}
