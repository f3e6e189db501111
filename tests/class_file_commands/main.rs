//! `cupping javap`, `verify`, `snapshot`, `asm` and `disasm`, as a user runs them.

mod bundles;
mod link;
mod mutations;
mod snapshot;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use cupping_classpath::Jdk;
use cupping_conformance::javac;
use rstest::rstest;
use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

/// A scratch folder to run commands in.
struct Project(TempDir);

/// The exit status, standard output and standard error.
type Ran = (i32, String, String);

impl Project {
    fn new() -> Self {
        Self(TempDir::with_prefix("tea 茶 ").unwrap())
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
    }

    fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    fn run(&self, program: PathBuf, arguments: &str) -> Ran {
        let mut command = Command::new(program);
        command
            .current_dir(&self.0)
            .args(arguments.split_whitespace())
            .env("LC_ALL", "C.UTF-8")
            .env_remove("CLASSPATH");
        let Output { status, stdout, stderr } = command.output().unwrap();
        (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
    }

    fn cupping(&self, arguments: &str) -> Ran {
        self.run(env!("CARGO_BIN_EXE_cupping").into(), arguments)
    }

    fn jdk(&self, tool: &str, arguments: &str) -> Ran {
        self.run(Jdk::find().unwrap().tool(tool), arguments)
    }

    fn json(&self, arguments: &str) -> (i32, Value) {
        let (status, output, _) = self.cupping(&format!("{arguments} --json"));
        (status, serde_json::from_str(&output).unwrap())
    }

    fn assemble(&self, output: &str, text: &str) {
        self.write("source.jasm", text);
        assert_eq!(self.cupping(&format!("asm source.jasm -o {output}")), (0, String::new(), String::new()));
    }

    /// Compiles one source file into `out`, in place of what was there.
    fn compile(&self, name: &str, source: &str) {
        let _ = fs::remove_dir_all(self.path("out"));
        for class in javac::compile(&[(name, source)], &["-g"]).unwrap() {
            class.write_under(&self.path("out")).unwrap();
        }
    }

    /// Copies a folder of `jdk-fixtures` here.
    fn copy(&self, fixture: &str) {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("jdk-fixtures").join(fixture);
        for file in WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            self.write(file.path().strip_prefix(&root).unwrap().to_str().unwrap(), fs::read(file.path()).unwrap());
        }
    }

    /// Makes `out/shop/Cart.class`, whose one method returns `greeting`.
    fn build_cart(&self, greeting: &str) {
        let method = format!(".method static greet ()Ljava/lang/String; {{ .Code {{ ldc \"{greeting}\" areturn }} }}");
        self.assemble("out/shop/Cart.class", &format!(".class public shop/Cart {method} .field last I"));
    }
}

#[rstest]
#[case("-v out/../out/shop/Cart.class")]
#[case("-v -J-Dfile.encoding=US-ASCII -cp out shop.Cart")]
#[case("-sysinfo -cp shop.jar shop.Cart shop.Cart.Line")]
#[case("-sysinfo jar:file:shop.jar!/shop/Cart.class jrt:/java.base/java/lang/Void.class")]
#[case("-sysinfo --class-path=* shop/Cart java.util.Map.Entry")]
#[case("-v --module java.sql module-info")]
#[case("--module-path shop.jar -m shop shop.Cart")]
#[case("-cp out/shop Cart")]
#[case("-m java.sql java.lang.Object")]
#[case("-m absent Cart")]
#[case("Absent")]
#[case("short.class")]
#[case("-version")]
#[case("-public -private Cart")]
#[case("-nonsense")]
#[case("-cp")]
#[case("-v")]
fn javap_does_what_the_jdks_does(#[case] arguments: &str) {
    let project = Project::new();
    project.build_cart("你好");
    project.assemble("out/shop/Cart$Line.class", ".class shop/Cart$Line");
    project.write("short.class", b"\xca\xfe\xba\xbe\0\0\0\x3d\0\x09");
    assert_eq!(project.jdk("jar", "cf shop.jar -C out .").0, 0);
    assert_eq!(project.cupping(&format!("javap {arguments}")), project.jdk("javap", arguments));
}

/// A JVM loads each of these classes.
#[rstest]
#[case(r#".class A .field f "LAb}<c;" .method native m "(LAb}<c;[LA<I>;)LAb}<c;" .Record { x "LAb}<c;" }"#)]
#[case(r#".class A .RuntimeVisibleAnnotations { "LAb}<c;" { } }"#)]
#[case(".version 49 .class A .attribute NestHost { ff } .attribute Record { 00 } .attribute BootstrapMethods { 0001 }")]
#[case(".version 49 .class A .attribute NestHost { 00ff } .attribute PermittedSubclasses { 0000 9999 }")]
#[case(".version 49 .class A .method static m ()V { .Code { return .attribute StackMapTable { 0005 ff } } }")]
#[case(".version 48 .class A .attribute RuntimeVisibleAnnotations { 0001 } .attribute Module { 00 }")]
fn odd_classes_are_listed_and_dumped(#[case] text: &str) {
    let project = Project::new();
    project.assemble("A.class", text);
    assert_eq!(project.cupping("javap -v -p A.class"), project.jdk("javap", "-v -p A.class"));
    assert_eq!(project.cupping("verify A.class").0, 0);
    assert_eq!(project.cupping("snapshot A.class --dir saved --update").0, 0);
}

#[test]
fn javap_prints_many_classes_in_order() {
    let project = Project::new();
    let names = "java.lang.String java.lang.Void java.util.List ".repeat(30);
    assert_eq!(project.cupping(&format!("javap {names}")), project.jdk("javap", &names));
}

#[test]
fn an_edited_disassembly_runs() {
    let project = Project::new();
    project.write(
        "Hello.java",
        "class Hello { public static void main(String[] a) { if (a.length == 0) System.out.print(\"old\"); } }",
    );
    assert_eq!(project.jdk("javac", "Hello.java").0, 0);
    for options in ["", "--minimal"] {
        let (_, text, _) = project.cupping(&format!("disasm Hello.class {options}"));
        project.write("Hello.jasm", text.replace("ldc \"old\"", "nop ldc \"new\""));
        assert_eq!(project.cupping("asm Hello.jasm -d edited").0, 0);
        assert_eq!(project.jdk("java", "-cp edited Hello").1, "new");
    }
}

#[test]
fn asm_names_the_place_of_an_error_and_writes_nothing() {
    let project = Project::new();
    project.write("A.jasm", ".class A\n.method m ()V { .Code {\n    retrun } }");
    assert_eq!(
        project.cupping("asm A.jasm"),
        (1, String::new(), "A.jasm:3:5: expected an instruction, found `retrun`\n".into())
    );
    assert!(!project.path("A.class").exists());
    project.write("A.jasm", ".class \"../A\"");
    assert_eq!(project.cupping("asm A.jasm -d out").0, 2);
    assert_eq!(project.cupping("disasm A.jasm").0, 2);
}

#[test]
fn verify_names_the_class_method_offset_and_rule() {
    let project = Project::new();
    project.build_cart("hello");
    assert_eq!(project.cupping("verify out").1, "1 verified, 0 rejected, 0 undecided, 0 skipped\n");
    let method = |name| format!(".method static {name} ()I {{ .Code stack 1 locals 0 {{ fconst_0 ireturn }} }}");
    project.assemble("out/Bad.class", &format!(".class Bad {} {}", method("one"), method("two")));
    let (status, report) = project.json("verify out");
    assert_eq!((status, &report["verified"], &report["rejected"]), (1, &json!(1), &json!(1)));
    let expected = json!({
        "file": "out/Bad.class", "class": "Bad", "method": "two()I", "offset": 1,
        "error": "java.lang.VerifyError", "rule": "expected an int on the stack, found a float",
    });
    assert_eq!(report["faults"][1], expected);

    let (status, listing, _) = project.cupping("javap -verify out/Bad.class");
    let last = "\nclass Bad, method two()I, offset 1: expected an int on the stack, found a float\n";
    assert!(status == 1 && listing.ends_with(last), "{listing}");
    assert_eq!(project.cupping("javap -verify -cp out shop.Cart"), project.jdk("javap", "-cp out shop.Cart"));
}

#[test]
fn verify_reports_a_missing_class_as_neither_a_pass_nor_a_fault() {
    let project = Project::new();
    project.assemble("library/Base.class", ".class public Base");
    project.assemble("out/Derived.class", ".class Derived .super Base");
    let (status, report) = project.json("verify out");
    assert_eq!((status, &report["faults"], &report["missing"]), (2, &json!([]), &json!({ "Base": ["Derived"] })));
    assert_eq!(project.cupping("verify out -cp library").0, 0);
    assert_eq!(project.cupping("verify absent").0, 2);
}

#[test]
fn verify_resolves_a_name_in_the_jar_or_folder_that_uses_it() {
    let project = Project::new();
    let user = ".class User .method static m (LItem;)Ljava/lang/Thread; { .Code { aload_0 areturn } }";
    project.assemble("one/Item.class", ".class Item");
    project.assemble("two/Item.class", ".class Item .super java/lang/Thread");
    project.assemble("two/User.class", user);
    assert_eq!(project.cupping("verify one two").0, 0);
    assert_eq!(project.cupping("verify one two/User.class").0, 1);
}

#[rstest]
#[case("verify huge.class")]
#[case("disasm huge.class")]
#[case("asm huge.class")]
#[case("snapshot huge.class --dir saved")]
#[case("reduce huge.class")]
#[case("fuzz --known huge.class")]
#[case("asm /dev/zero")]
fn a_huge_input_is_refused(#[case] arguments: &str) {
    let project = Project::new();
    fs::File::create(project.path("huge.class")).unwrap().set_len(1 << 40).unwrap();
    let (status, _, error) = project.cupping(arguments);
    assert!(status == 2 && error.contains("larger than the limit of 256 MB"), "{error}");
}

#[test]
fn too_many_large_classes_are_refused() {
    let project = Project::new();
    for number in 0..100 {
        fs::File::create(project.path(&format!("{number}.class"))).unwrap().set_len(200 << 20).unwrap();
    }
    let (status, _, error) = project.cupping("verify .");
    assert!(status == 2 && error.contains("limit of 1 GB in all"), "{error}");
}

#[test]
fn only_older_releases_look_past_an_empty_stack_map() {
    let project = Project::new();
    let code = ".Code stack 0 locals 0 { return .attribute StackMapTable { 0000 99 } }";
    project.assemble("Padded.class", &format!(".class Padded .method static run ()V {{ {code} }}"));
    assert_eq!([17, 21, 25].map(|it| project.cupping(&format!("verify Padded.class --release {it}")).0), [1, 1, 0]);
}

/// The answers are those of the releases' own JVMs, as `jdk-fixtures/differences` has them.
#[rstest]
#[case("jdk25/special_call_of_an_interface", [0, 0, 1])]
#[case("jdk25/special_call_of_a_class", [1, 1, 0])]
fn verify_follows_the_release(#[case] fixture: &str, #[case] statuses: [i32; 3]) {
    let project = Project::new();
    project.copy(&format!("differences/{fixture}/classes/generated"));
    assert_eq!([17, 21, 25].map(|release| project.cupping(&format!("verify . --release {release}")).0), statuses);
}

#[test]
fn disasm_refuses_a_small_class_whose_text_would_be_gigabytes() {
    let project = Project::new();
    let methods = (0..4)
        .map(|number| format!(".method static m{number} ()V {{ .Code {{ {} return }} }}", "ldc #2 pop ".repeat(9999)));
    let pool = format!(".pool {{ #1 Utf8 \"{}\" #2 String #1 }}", "x".repeat(60_000));
    project.assemble("Long.class", &format!(".class Long {} {pool}", methods.collect::<String>()));
    let (status, _, error) = project.cupping("disasm Long.class");
    assert!(status == 2 && error.contains("limit of 256 MB"), "{error}");
    let bytes = fs::read(project.path("Long.class")).unwrap();
    project.assemble("Again.class", &cupping_javap::disassemble(&bytes));
    assert!(fs::read(project.path("Again.class")).unwrap() == bytes);
}
