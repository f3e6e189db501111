//! `cupping javap`, `verify`, `snapshot`, `asm` and `disasm`, as a user runs them.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use cupping_classpath::Jdk;
use rstest::rstest;
use serde_json::{Value, json};
use tempfile::TempDir;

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

#[test]
fn snapshot_shows_new_changed_and_missing_classes() {
    let project = Project::new();
    project.build_cart("hello");
    project.assemble("out/Old.class", ".class Old");
    assert_eq!(project.cupping("snapshot out --dir saved").0, 1);
    assert!(!project.path("saved").exists());
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 0);
    project.write(
        "saved/shop/Cart.javap",
        format!("\u{feff}{}", project.read("saved/shop/Cart.javap").replace('\n', "\r\n")),
    );
    assert_eq!(project.cupping("snapshot out --dir saved").1, "2 unchanged, 0 changed, 0 new, 0 missing.\n");

    project.build_cart("goodbye");
    project.assemble("out/Old.class", ".class New");
    let (status, report) = project.json("snapshot out --dir saved");
    let changes = report["changes"].as_array().unwrap();
    assert_eq!(
        (status, changes.iter().map(|change| &change["status"]).collect::<Vec<_>>()),
        (1, vec![&json!("new"), &json!("missing"), &json!("changed")])
    );
    let edits: Vec<_> =
        changes[2]["diff"].as_str().unwrap().lines().skip(2).filter(|line| line.starts_with(['+', '-'])).collect();
    assert_eq!(edits, ["-         0: ldc           String hello", "+         0: ldc           String goodbye"]);

    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 0);
    assert!(!project.path("saved/Old.javap").exists());
    assert_eq!(project.cupping("snapshot out --dir saved").0, 0);
}

#[test]
fn snapshot_leaves_other_peoples_files_alone() {
    let project = Project::new();
    project.build_cart("hello");
    project.write("saved/notes.javap", "mine");
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 0);
    project.assemble("out/notes.class", ".class notes");
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 2);
    assert_eq!(project.read("saved/notes.javap"), "mine");
}

#[test]
fn snapshot_keeps_the_dump_of_a_class_that_it_cannot_read() {
    let project = Project::new();
    project.build_cart("hello");
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 0);
    project.write("out/shop/Cart.class", "broken");
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 1);
    assert!(project.read("saved/shop/Cart.javap").contains("hello"));
}

#[test]
fn a_class_name_cannot_lead_snapshot_out_of_its_folder() {
    let project = Project::new();
    let absolute = project.path("absolute").display().to_string();
    for (number, name) in
        ["../escaped", "a/../../escaped", &absolute, "..\\\\escaped", &"long".repeat(999), "A", "a"].iter().enumerate()
    {
        project.assemble(&format!("out/{number}.class"), &format!(".class \"{name}\""));
    }
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 0);
    assert_eq!(project.cupping("snapshot out --dir saved").1, "7 unchanged, 0 changed, 0 new, 0 missing.\n");
    assert_eq!(fs::read_dir(&project.0).unwrap().count(), ["out", "saved", "source.jasm"].len());
}

#[cfg(unix)]
#[test]
fn snapshot_does_not_write_through_a_link() {
    let project = Project::new();
    project.build_cart("hello");
    project.write("saved/README", "");
    project.write("elsewhere/README", "");
    std::os::unix::fs::symlink(project.path("elsewhere"), project.path("saved/shop")).unwrap();
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 2);
    assert!(!project.path("elsewhere/Cart.javap").exists());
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
    let classes = format!("{}/jdk-fixtures/differences/{fixture}/classes/generated", env!("CARGO_MANIFEST_DIR"));
    std::os::unix::fs::symlink(classes, project.path("classes")).unwrap();
    assert_eq!([17, 21, 25].map(|release| project.cupping(&format!("verify classes --release {release}")).0), statuses);
}
