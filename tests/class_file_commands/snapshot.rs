//! `cupping snapshot`: what its diffs show and leave out, and its folder.

use std::fs;

use rstest::rstest;
use serde_json::{Value, json};

use crate::Project;

pub const CART: &str = include_str!("../../jdk-fixtures/snapshot/Cart.java");

/// A project whose saved dumps are those of `Cart`, and whose classes have `edit` at a marked place.
fn edited(place: &str, edit: &str, options: &str) -> Project {
    let project = Project::new();
    project.compile("Cart.java", CART);
    assert_eq!(project.cupping(&format!("snapshot out --dir saved --update {options}")).0, 0);
    project.compile("Cart.java", &CART.replace(&format!("/* {place} */"), edit));
    project
}

/// The lines that the report adds and removes.
fn edits(report: &Value) -> Vec<&str> {
    let diffs = report["changes"].as_array().unwrap().iter().map(|change| change["diff"].as_str().unwrap());
    diffs.flat_map(|diff| diff.lines().skip(2)).filter(|line| line.starts_with(['+', '-'])).collect()
}

const OTHER_CLASS: &str = "steps.add(new Runnable() { @Override public void run() { count = 9; } });";

#[rstest]
#[case::comment("FIRST", "// One line,\n// and another.\n", 0)]
#[case::sum("FIRST", "sum = sum * sum;", 6)]
#[case::branch("FIRST", "if (sum > 0) sum++;", 6)]
#[case::early_return("FIRST", "if (prices == null) return 0;", 7)]
#[case::leaving_a_loop("IN_LOOP", "if (sum < 0) break;", 6)]
#[case::small_loop("IN_LOOP", "while (sum < 0) sum++;", 8)]
#[case::in_a_lambda("IN_LAMBDA", "System.out.println(count);", 6)]
#[case::in_an_anonymous_class("IN_CLASS", "count = 3;", 6)]
#[case::first_lambda("BEFORE_OTHERS", "steps.add(() -> {});", 18)]
#[case::middle_lambda("BETWEEN_OTHERS", "steps.add(() -> {});", 18)]
#[case::nested_lambda("IN_LAMBDA", "steps.add(() -> {});", 18)]
#[case::first_class("BEFORE_OTHERS", OTHER_CLASS, 53)]
#[case::middle_class("BETWEEN_OTHERS", OTHER_CLASS, 53)]
fn an_edit_shows_only_itself(#[case] place: &str, #[case] edit: &str, #[case] lines: usize) {
    let (status, report) = edited(place, edit, "").json("snapshot out --dir saved");
    let edits = edits(&report);
    assert_eq!((status, edits.len()), (i32::from(lines > 0), lines), "{edits:#?}");
    assert!(edits.iter().all(|line| line.starts_with('+') || line.contains("size=")), "{edits:#?}");
}

#[test]
fn the_summary_comes_first_and_hunks_name_their_method() {
    let project = edited("BEFORE_OTHERS", &format!("steps.add(() -> {{}}); {OTHER_CLASS}"), "");
    let (_, text, _) = project.cupping("snapshot out --dir saved");
    let summary = "changed: shop/Cart  [363 to 397 bytes, +34]
  changed: java.lang.String plan(java.lang.String)  [102 to 135 bytes, +33]
  added: void lambda$plan$*()  [1 byte]
new: shop/Cart$plan$*  [20 bytes]
The code is 54 bytes larger.
";
    assert!(text.starts_with(summary), "{text}");
    assert!(text.contains(" @@ shop/Cart: java.lang.String plan(java.lang.String)\n"), "{text}");
    assert!(text.ends_with("6 unchanged, 1 changed, 1 new, 0 missing. Run with --update to accept this.\n"), "{text}");

    // The diff is one that `git apply` takes.
    project.write("changes.diff", project.json("snapshot out --dir saved").1["changes"][0]["diff"].as_str().unwrap());
    assert_eq!(project.run("git".into(), "apply --directory saved changes.diff").0, 0);
    assert_eq!(project.cupping("snapshot out --dir saved").0, 0);
}

#[test]
fn members_are_removed_and_moved() {
    let project = Project::new();
    project.assemble("out/A.class", ".class A .field a I .field b I .field c I .field d I .method native m ()V");
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 0);
    project.assemble("out/A.class", ".class A .field b I .field c I .field volatile d I .field a I");
    let summary = "changed: A\n  changed: int d\n  removed: void m()\n  moved: int a\n";
    let (_, text, _) = project.cupping("snapshot out --dir saved");
    let sorted = |text: &str| std::collections::BTreeSet::from_iter(text.lines().take(4).map(str::to_owned));
    assert_eq!(sorted(&text), sorted(summary));
}

#[rstest]
#[case("--keep-offsets", "offsets, no frames, no debug tables", "lambda$plan$0", 0)]
#[case("--keep-frames", "labels, frames, no debug tables", "StackMapTable", 0)]
#[case("--keep-debug", "labels, no frames, debug tables", "LocalVariableTable", 1)]
#[case("--keep-pool", "offsets, frames, debug tables, constant pool", "Constant pool:", 1)]
fn options_keep_more_and_are_remembered(
    #[case] option: &str,
    #[case] first_line: &str,
    #[case] kept: &str,
    #[case] status_for_a_comment: i32,
) {
    let project = edited("FIRST", "// A comment.\n", option);
    let dump = project.read("saved/shop/Cart.javap");
    assert!(
        dump.starts_with(&format!("// cupping snapshot, format 2: {first_line}\n")) && dump.contains(kept),
        "{dump}"
    );
    assert_eq!(project.cupping("snapshot out --dir saved").0, status_for_a_comment);
    assert_eq!(project.cupping("snapshot out --dir saved --keep-nothing --update").0, 0);
    assert!(!project.read("saved/shop/Cart.javap").contains(kept));
}

#[rstest]
#[case("--dir dumps")]
#[case("--dir dumps --keep-offsets --keep-frames --keep-debug")]
#[case("--dir dumps-with-pool")]
#[case("--dir dumps-with-pool --keep-pool")]
fn dumps_of_format_1_go_on_matching(#[case] options: &str) {
    let project = Project::new();
    project.copy("stored/class-files1");
    let command = format!("snapshot classes {options}");
    assert_eq!(project.cupping(&command).1, "2 unchanged, 0 changed, 0 new, 0 missing.\n");

    let text = project.read("text/Old.jasm").replacen("aconst_null", "nop aconst_null", 1);
    project.assemble("classes/old/Old.class", &text);
    let (_, report) = project.json(&command);
    assert_eq!(report["changes"][0]["classes"][0]["members"][0]["code_size"], json!({ "saved": 28, "current": 29 }));
}

#[test]
fn trimmed_and_added_blank_space_changes_nothing() {
    let project = Project::new();
    let odd =
        r#".Record { x I } .SourceDebugExtension "tab\t" .field static s "Ljava/lang/String;" { .ConstantValue "a " }"#;
    project.assemble("out/A.class", &format!(".class A {odd}"));
    for (folder, options) in [("plain", ""), ("all", "--keep-pool")] {
        assert_eq!(project.cupping(&format!("snapshot out --dir {folder} --update {options}")).0, 0);
        let (path, command) = (format!("{folder}/A.javap"), format!("snapshot out --dir {folder}"));
        let dump = project.read(&path);
        for changed in [dump.trim_end().to_owned(), dump.replace('\n', " \t\r\n") + "\n\n"] {
            project.write(&path, changed);
            assert_eq!(project.cupping(&command).0, 0);
        }
    }
}

#[test]
fn a_dump_is_never_named_as_a_device_of_windows() {
    let project = Project::new();
    project.assemble("out/A.class", ".class con/Aux");
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 0);
    assert!(project.path("saved/%63on/%41ux.javap").exists());
}

#[test]
fn a_later_format_is_refused_by_name() {
    let project = Project::new();
    project.build_cart("hello");
    project.write("saved/shop/Cart.javap", "// cupping snapshot, format 3\n");
    let (status, _, error) = project.cupping("snapshot out --dir saved --update");
    assert!(status == 2 && error.contains("it has format 3"), "{error}");
}

#[test]
fn metadata_is_one_line_and_its_line_numbers_none() {
    let project = Project::new();
    let build = |declarations: &str, line: u32| {
        let metadata = format!("d2 array {{ {} }}", format!("string \"{declarations}\" ").repeat(50));
        let annotations = format!(
            r#""Lkotlin/Metadata;" {{ {metadata} }} "Lscala/reflect/ScalaSignature;" {{ bytes string "{declarations}" }}
            "Lkotlin/coroutines/jvm/internal/DebugMetadata;" {{ l array {{ int {line} }} }}"#
        );
        let others = format!(r#".SourceDebugExtension "SMAP {line}" .attribute ScalaInlineInfo {{ 00{line} }}"#);
        project.assemble("out/A.class", &format!(".class A .RuntimeVisibleAnnotations {{ {annotations} }} {others}"));
    };
    build("first", 10);
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 0);
    build("first", 11);
    assert_eq!(project.cupping("snapshot out --dir saved").0, 0);
    build("second", 11);
    let (_, report) = project.json("snapshot out --dir saved");
    assert!(edits(&report).len() == 4 && edits(&report).iter().all(|line| line.len() < 80), "{report:#}");
}

#[test]
fn names_stay_text_in_a_page_and_in_markdown() {
    let project = Project::new();
    project.assemble("out/A.class", ".class A");
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 0);
    let code = r#".Code { ldc "```` </pre><script>" areturn }"#;
    project.assemble("out/A.class", &format!(r#".class A .method static "`<img>" ()Ljava/lang/Object; {{ {code} }}"#));
    let (status, markdown, _) = project.cupping("snapshot out --dir saved --html page.html --markdown -");
    assert!(status == 1 && markdown.starts_with("**Bytecode:** 0 unchanged, 1 changed"), "{markdown}");
    assert!(markdown.contains("- added `` java.lang.Object `<img>() ``") && markdown.contains("\n`````diff\n"));
    let page = project.read("page.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<img"), "{page}");
}

#[test]
fn markdown_fits_in_a_comment() {
    let project = Project::new();
    let fields: String = (0..3000).map(|number| format!(".field field{number} I ")).collect();
    project.assemble("out/A.class", ".class A");
    assert_eq!(project.cupping("snapshot out --dir saved --update").0, 0);
    project.assemble("out/A.class", &format!(".class A {fields}"));
    let (_, markdown, _) = project.cupping("snapshot out --dir saved --markdown -");
    assert!(markdown.len() < 65_536 && markdown.ends_with(" more\n\nDiffs that were too long to include: 1.\n"));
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
    assert_eq!(edits, ["-        ldc           String hello", "+        ldc           String goodbye"]);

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
