//! `cupping verify --link`, and the inputs of `verify`. The suite of `cupping-javap` holds the rules to HotSpot's.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use rstest::rstest;
use serde_json::json;

use crate::Project;

fn main_class(code: &str) -> String {
    format!(".class public Main .method public static main ([Ljava/lang/String;)V {{ .Code {{ {code} return }} }}")
}

#[test]
fn a_removed_method_and_a_removed_class_are_reported() {
    let project = Project::new();
    project.assemble("app/Main.class", &main_class("nop invokestatic lib/Tool help ()V ldc Class [Llib/Gone;"));
    project.assemble("old/lib/Tool.class", ".class public lib/Tool .method public static native help ()V");
    project.assemble("old/lib/Gone.class", ".class public lib/Gone");
    project.assemble("new/lib/Tool.class", ".class public lib/Tool .method public static native help (I)V");
    assert_eq!(project.cupping("verify --link app -cp old").0, 0);
    assert_eq!(project.cupping("verify app -cp new").0, 0);
    let expected = "app/Main.class: java.lang.NoSuchMethodError
  class Main, method main([Ljava/lang/String;)V, offset 1
  the method lib/Tool.help()V does not exist
not found: lib/Gone, needed by Main
0 verified, 1 rejected, 0 undecided, 0 skipped
";
    assert_eq!(project.cupping("verify --link app -cp new"), (1, expected.to_owned(), String::new()));
}

#[test]
fn a_folder_of_jars_is_verified_with_what_their_manifests_name() {
    let project = Project::new();
    project.assemble("app/Main.class", &main_class("ldc Class Far"));
    project.assemble("far/Far.class", ".class public Far");
    project.write("manifest", "Class-Path: ../../far/\n");
    fs::create_dir_all(project.path("lib/deeper")).unwrap();
    assert_eq!(project.jdk("jar", "cfm lib/deeper/app.jar manifest -C app .").0, 0);
    assert_eq!(project.jdk("java", "-cp lib/deeper/app.jar Main").0, 0);
    assert_eq!(project.cupping("verify --link lib").1, "1 verified, 0 rejected, 0 undecided, 0 skipped\n");
    assert_eq!(project.cupping("javap -cp lib/deeper/app.jar Far"), project.jdk("javap", "-cp lib/deeper/app.jar Far"));
}

#[test]
fn class_path_entries_that_cannot_be_used_are_named() {
    let project = Project::new();
    project.build_cart("hello");
    project.write("broken.jar", "no zip");
    let (status, _, warnings) = project.cupping("verify out -cp typo.jar:out/*:absent/*:broken.jar");
    let expected = "warning: on the class path, typo.jar: it does not exist
warning: on the class path, absent/*: it does not exist
warning: on the class path, broken.jar: it is not a jar or a zip archive
";
    assert_eq!((status, &*warnings), (0, expected));
    assert_eq!(
        project.json("verify out -cp typo.jar").1["warnings"],
        json!(["on the class path, typo.jar: it does not exist"])
    );
}

#[rstest]
#[case("ldc Class sun/security/x509/X500Name", "", false)]
#[case("ldc Class sun/security/x509/X500Name", "--add-exports java.base/sun.security.x509=ALL-UNNAMED", true)]
#[case("ldc Class sun/misc/Unsafe", "", true)]
#[case("ldc Class java/lang/AbstractStringBuilder", "", false)]
#[case("iconst_0 newarray int invokevirtual [I clone ()Ljava/lang/Object;", "", true)]
#[case(
    "ldc MethodHandle REF_invokeStatic java/lang/Thread yield ()V invokevirtual java/lang/invoke/MethodHandle invokeExact ()V",
    "",
    true
)]
#[case("ldc MethodType (Ljava/lang/AbstractStringBuilder;)V", "", false)]
fn the_jdks_classes_are_seen_as_java_sees_them(#[case] code: &str, #[case] options: &str, #[case] links: bool) {
    let project = Project::new();
    project.assemble("out/Main.class", &main_class(code));
    assert_eq!(project.jdk("java", &format!("{options} -cp out Main")).0 == 0, links);
    assert_eq!(project.cupping(&format!("verify --link out {options}")).0, i32::from(!links));
}

/// JDK 8 let classes from before Java 5 use anything in their own jar or folder.
#[rstest]
#[case("getstatic lib/Other secret I", "public")]
#[case("iconst_0 anewarray lib/Other", "")]
fn old_classes_have_no_special_access(#[case] code: &str, #[case] access: &str) {
    let project = Project::new();
    project.assemble("app/Main.class", &format!(".version 48 {}", main_class(code)));
    project.assemble(
        "app/lib/Other.class",
        &format!(".version 48 .class {access} lib/Other .field private static secret I"),
    );
    assert!(project.jdk("java", "-cp app Main").2.contains("IllegalAccessError"));
    assert_eq!(project.json("verify --link app").1["faults"][0]["error"], "java.lang.IllegalAccessError");
    #[cfg(has_vm)]
    assert_eq!(project.cupping("java -cp app Main"), project.jdk("java", "-cp app Main"));
}

#[test]
fn a_bootstrap_methods_arguments_are_resolved() {
    let project = Project::new();
    let source = "public class Main { static class Tool { static void help() {} } Runnable task = Tool::help; }";
    project.compile("Main.java", source);
    assert_eq!(project.cupping("verify --link out").0, 0);
    project.assemble("out/Main$Tool.class", ".class Main$Tool");
    let (_, report) = project.json("verify --link out");
    assert_eq!(report["faults"][0]["rule"], "the method Main$Tool.help()V does not exist");
}

/// The rules that `verify --link` finds broken in the jars of a real program.
fn faults_of(args: &str) -> BTreeSet<String> {
    let words = args.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
    let class_path = words.skip_while(|&word| word != "-cp").nth(1).unwrap_or("/usr/share/java/asm.jar");
    let jars: Vec<_> =
        class_path.split(':').filter(|it| it.starts_with('/')).map(|it| it.trim_end_matches('*')).collect();
    let (_, report) = Project::new().json(&format!("verify --link {}", jars.join(" ")));
    assert!(report["verified"].as_u64() > Some(30), "{report:#}");
    report["faults"].as_array().unwrap().iter().map(|fault| fault["rule"].as_str().unwrap().to_owned()).collect()
}

#[rstest]
fn real_programs_link(#[values("ant", "junit4", "rhino", "tomcat")] name: &str) {
    let args = fs::read_to_string(format!("{}/jdk-fixtures/real/{name}/args", env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert_eq!(faults_of(&args), BTreeSet::new());
}

/// Debian's JLine 2 was built for an older Jansi, and Jython generates `getfield` for static fields.
#[rstest]
#[ignore = "needs the packages that scripts/test-programs installs"]
fn every_real_program_links_but_for_true_faults(
    #[base_dir = "jdk-fixtures/real"]
    #[files("*/args")]
    args: PathBuf,
) {
    let mut faults = faults_of(&fs::read_to_string(args).unwrap());
    faults.retain(|rule| !rule.starts_with("the method org/fusesource/jansi/AnsiConsole.wrapOutputStream("));
    faults.retain(|rule| !(rule.starts_with("the field org/python/") && rule.ends_with(" is static")));
    assert_eq!(faults, BTreeSet::new());
}
