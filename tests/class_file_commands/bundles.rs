//! Jars and folders as the input and the output of the tools.

use std::fs;
use std::io::{Cursor, Write};

use rstest::rstest;
use zip::write::SimpleFileOptions;

use crate::Project;

const HELLO: &str = r#".class public Hello .method public static main ([Ljava/lang/String;)V { .Code {
    getstatic java/lang/System out Ljava/io/PrintStream; ldc "ran"
    invokevirtual java/io/PrintStream print (Ljava/lang/String;)V return } }"#;

fn jar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Overwrites part of the last record that has this signature.
fn patched(mut jar: Vec<u8>, signature: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    let start = jar.windows(4).rposition(|window| window == signature).unwrap() + offset;
    jar[start..start + bytes.len()].copy_from_slice(bytes);
    jar
}

#[rstest]
fn a_jar_that_the_jdk_runs_is_read(
    #[values(
        "slash",
        "checksum",
        "prefix",
        "suffix",
        "local sizes",
        "stored size",
        "size",
        "disks",
        "local name",
        "twice"
    )]
    disguise: &str,
) {
    let project = Project::new();
    project.assemble("plain/Hello.class", HELLO);
    let class = fs::read(project.path("plain/Hello.class")).unwrap();
    let plain = jar(&[("Hello.class", &class)]);
    let disguised = match disguise {
        "slash" => jar(&[("Hello.class/", &class)]),
        "checksum" => patched(plain, b"PK\x01\x02", 16, &[7; 4]),
        "prefix" => [b"#!/bin/sh\nPK\x03\x04 filler\n", &plain[..]].concat(),
        "suffix" => [&plain[..], b"PK\x05\x06", &[1; 40]].concat(),
        "local sizes" => patched(plain, b"PK\x03\x04", 18, &[0x40; 8]),
        "stored size" => patched(plain, b"PK\x01\x02", 20, &[0xff, 0xff, 0xff, 0x7f]),
        "size" => {
            let padded = jar(&[("Hello.class", &[&class[..], b"padding"].concat())]);
            patched(padded, b"PK\x01\x02", 24, &(class.len() as u32).to_le_bytes())
        }
        "disks" => patched(plain, b"PK\x05\x06", 4, &[77, 0, 78, 0, 0, 0, 0, 0]),
        "local name" => patched(plain, b"PK\x03\x04", 30, b"Other"),
        _ => patched(jar(&[("Hello.class", b"decoy"), ("Other.class", &class)]), b"PK\x01\x02", 46, b"Hello"),
    };
    project.write("app.jar", disguised);
    assert_eq!(project.jdk("java", "-XX:TieredStopAtLevel=1 -cp app.jar Hello").1, "ran");

    assert_eq!(project.cupping("javap -c -cp app.jar Hello"), project.cupping("javap -c -cp plain Hello"));
    assert_eq!(project.cupping("verify --link app.jar").1, "1 verified, 0 rejected, 0 undecided, 0 skipped\n");
    assert_eq!(project.cupping("snapshot plain --dir saved --update").0, 0);
    assert_eq!(project.cupping("snapshot app.jar --dir saved").0, 0);
    assert_eq!(project.cupping("disasm app.jar -d text").0, 0);
    assert_eq!(project.read("text/Hello.jasm"), project.cupping("disasm plain/Hello.class").1);
}

const SHAPES: &str = "package shapes;
    public class Main {
        static class Shape { String name() { return \"old\"; } }
        static class Round extends Shape {}
        static class Square extends Shape {}
        public static void main(String[] arguments) {
            System.out.print((arguments.length == 0 ? new Round() : new Square()).name());
        }
    }";

#[rstest]
fn a_jar_is_taken_apart_edited_and_put_together(#[values("", "--minimal")] options: &str) {
    let project = Project::new();
    project.compile("Main.java", SHAPES);
    project.write("out/notes 茶.txt", "kept");
    assert_eq!(project.jdk("jar", "cfe app.jar shapes.Main -C out .").0, 0);
    assert_eq!(project.cupping(&format!("disasm app.jar -d text {options}")).0, 0);
    let path = "text/shapes/Main$Shape.jasm";
    project.write(path, project.read(path).replace("ldc \"old\"", "ldc \"new\""));
    assert_eq!(project.cupping("asm text -o made/edited.jar"), (0, String::new(), String::new()));
    assert_eq!(project.jdk("java", "-jar made/edited.jar").1, "new");
    assert_eq!(project.cupping("disasm made/edited.jar -o again").0, 0);
    assert_eq!(project.read("again/notes 茶.txt"), "kept");
}

#[test]
fn folders_and_jars_of_text_give_the_same_bytes_back() {
    let project = Project::new();
    let paths = ["a/B.class", "a/b.class", "META-INF/versions/11/a/B.class"];
    for (path, name) in paths.iter().zip(["a/B", "a/b", "a/B .field newer I"]) {
        project.assemble(&format!("in/{path}"), &format!(".class {name}"));
    }
    for text in ["text", "text.zip"] {
        assert_eq!(project.cupping(&format!("disasm in -o {text}")).0, 0);
        let (status, report) = project.json(&format!("asm {text} -d from-{text}"));
        assert_eq!((status, report["classes"].as_array().unwrap().len()), (0, 3));
        for path in paths {
            let read = |folder: &str| fs::read(project.path(&format!("{folder}/{path}"))).unwrap();
            assert_eq!(read(&format!("from-{text}")), read("in"));
        }
    }
    assert_eq!(project.cupping("disasm in").1.matches("\n.class ").count(), 3);
}

#[test]
fn jars_with_the_same_files_go_into_one_folder_and_a_jar_never_into_itself() {
    let project = Project::new();
    project.assemble("Hello.class", HELLO);
    let class = fs::read(project.path("Hello.class")).unwrap();
    project.write("a.jar", jar(&[("notes", b"first"), ("Hello.class", &class)]));
    project.write("b.jar", jar(&[("notes", b"second"), ("Hello.class", &class)]));
    let (status, _, warning) = project.cupping("disasm a.jar b.jar -d text");
    assert!(status == 0 && warning.starts_with("warning: b.jar!/notes is left out"), "{warning}");
    assert_eq!(project.read("text/notes"), "first");
    fs::remove_file(project.path("text/Hello~2.jasm")).unwrap();
    for _ in 0..2 {
        assert_eq!(project.cupping("asm text -o text/app.jar").0, 0);
    }
    assert_eq!(project.jdk("jar", "tf text/app.jar").1, "notes\nHello.class\n");
}

#[test]
fn one_faulty_text_stops_all_output() {
    let project = Project::new();
    project.write("text/A.jasm", ".class A");
    project.write("text/B.jasm", ".class B .feld");
    let (status, _, error) = project.cupping("asm text -o app.jar");
    assert!(status == 1 && error.starts_with("text/B.jasm:1:10: ") && !project.path("app.jar").exists(), "{error}");
}

#[test]
fn an_entry_cannot_lead_out_of_the_folder_nor_an_output_replace_its_input() {
    let project = Project::new();
    project.assemble("Hello.class", HELLO);
    let bytes = jar(&[("../Hello.class", &fs::read(project.path("Hello.class")).unwrap())]);
    project.write("app.jar", &bytes);
    assert_eq!(project.cupping("disasm app.jar -d text").0, 2);
    assert_eq!(project.cupping("disasm app.jar -o app.jar").0, 2);
    assert!(!project.path("Hello.jasm").exists() && fs::read(project.path("app.jar")).unwrap() == bytes);
}

#[test]
fn text_that_the_first_release_wrote_assembles() {
    let project = Project::new();
    project.copy("stored/class-files1");
    assert_eq!(project.cupping("asm text -d exact").0, 0);
    for class in ["old/Old.class", "old/Old$1.class"] {
        let read = |folder: &str| fs::read(project.path(&format!("{folder}/{class}"))).unwrap();
        assert_eq!(read("exact"), read("classes"));
    }
    assert_eq!(project.cupping("asm minimal -d computed").0, 0);
    assert_eq!(project.cupping("verify --link computed").0, 0);
    assert_eq!(project.cupping("snapshot classes --dir saved --update").0, 0);
    assert_eq!(project.cupping("snapshot computed --dir saved").0, 0);
}
