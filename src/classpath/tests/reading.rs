use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use cupping_classpath::{ClassPath, Image, Jar, Jdk, classes_in, expand_wildcards};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use tempfile::tempdir;
use zip::write::SimpleFileOptions;

fn jar_bytes(entries: &[(&str, &str)], zip64: bool) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        writer.start_file(*name, SimpleFileOptions::default().large_file(zip64)).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

#[rstest]
#[case("JAVA_VERSION=\"1.8.0_472\"\n", "jre/bin", 8)]
#[case("\u{feff}JAVA_VERSION=\"17.0.15\"\r\nIMPLEMENTOR=\"X\"\r\n", "bin", 17)]
#[case("JAVA_VERSION=\"25-ea\"", "bin", 25)]
fn finds_a_jdk_behind_a_shim(#[case] release: &str, #[case] bin: &str, #[case] feature: u32) {
    let root = tempdir().unwrap();
    let java = format!("java{}", env::consts::EXE_SUFFIX);
    write(root.path(), "我的 jdk/release", release);
    let real = write(root.path(), &format!("我的 jdk/{bin}/{java}"), "");
    let shim = write(root.path(), &format!("shims/{java}"), "");
    let path = env::join_paths([shim.parent().unwrap(), real.parent().unwrap()]).unwrap();
    let jdk = Jdk::find_with(None, Some(&path)).unwrap();
    assert_eq!(jdk.feature(), feature);
    assert!(jdk.home().ends_with("我的 jdk"));
}

#[test]
fn a_missing_jdk_comes_with_advice() {
    for home in [None, Some("/no/such/jdk".as_ref())] {
        assert!(Jdk::find_with(home, None).unwrap_err().to_string().contains("Install JDK 17"));
    }
}

#[test]
fn the_image_has_what_jimage_lists() {
    let jdk = Jdk::find().unwrap();
    let image = Image::open(jdk.image_path()).unwrap();
    let listing = Command::new(jdk.tool("jimage")).arg("list").arg(image.path()).output().unwrap().stdout;
    let listing = String::from_utf8(listing).unwrap();
    let mut expected: Vec<&str> = listing.lines().filter_map(|line| line.strip_prefix("    ")).collect();
    let mut paths: Vec<String> = image.entries().map(|entry| entry.path()).collect();
    expected.sort_unstable();
    paths.sort_unstable();
    assert!(paths.len() > 1000 && paths == expected);
    for entry in image.entries().filter(|entry| entry.is_class()) {
        let bytes = image.find(entry.module().as_bytes(), entry.path().as_bytes()).unwrap();
        assert_eq!(bytes[..4], [0xca, 0xfe, 0xba, 0xbe]);
    }
    assert_eq!(image.module_of_package(b"java/lang"), Some("java.base"));
    assert_eq!(image.module_of_package(b"java"), None);
    assert_eq!(image.find_class(b"java/sql/Date").unwrap().0, "java.sql");
    assert!(image.find(b"java.sql", b"java/lang/Object.class").is_none());
}

/// An image whose one entry, `/m/a.class`, is compressed by the named method.
fn compressed_image(method: &str, contents: &[u8]) -> Vec<u8> {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<u8>>();
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(contents).unwrap();
    let stored = [words(&[0xcafe_fafa, 0, 0, 0, 0, 11, 0]), vec![1], encoder.finish().unwrap()].concat();
    let strings = format!("\0m\0a\0class\0{method}\0").into_bytes();
    let location = vec![1 << 3, 1, 3 << 3, 3, 4 << 3, 5, 6 << 3, stored.len() as u8, 7 << 3, contents.len() as u8, 0];
    let index = words(&[0xcafe_dada, 1 << 16, 0, 1, 1, location.len() as u32, strings.len() as u32, !0, 0]);
    [index, location, strings, stored].concat()
}

#[test]
fn reads_zip_compression_and_names_any_other() {
    let root = tempdir().unwrap();
    let zipped = Image::open(write(root.path(), "zipped", compressed_image("zip", b"contents"))).unwrap();
    assert_eq!(&*zipped.find(b"m", b"a.class").unwrap(), b"contents");
    let other = Image::open(write(root.path(), "other", compressed_image("compact-cp", b"contents"))).unwrap();
    assert!(other.entry(b"m", b"a.class").unwrap().read().unwrap_err().to_string().contains("compact-cp"));
}

#[rstest]
fn reads_multi_release_jars(#[values(false, true)] zip64: bool, #[values("", "#!/bin/sh\nexit\n")] script: &str) {
    let entries = [
        ("META-INF/MANIFEST.MF", "Multi-Release: true\r\nMain-Class: a.Ma\r\n in\r\n\r\nMain-Class: no\r\n"),
        ("a/类.class", "base"),
        ("META-INF/versions/11/a/类.class", "11"),
        ("META-INF/versions/21/a/类.class", "21"),
    ];
    let root = tempdir().unwrap();
    let jar = write(root.path(), "a.jar", [script.as_bytes(), &jar_bytes(&entries, zip64)].concat());
    for (release, expected) in [(8, "base"), (17, "11"), (25, "21")] {
        assert_eq!(ClassPath::new([jar.clone()], release).find("a/类").unwrap().bytes, expected.as_bytes());
    }
    assert_eq!(Jar::open(&jar).unwrap().main_attribute("main-class"), Some("a.Main"));
    assert_eq!(classes_in(&jar).flatten().count(), 3);
}

#[test]
fn reads_more_entries_than_the_short_count_holds() {
    let names: Vec<_> = (0..70_000).map(|number| format!("{number}.class")).collect();
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in &names {
        writer
            .start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
            .unwrap();
        writer.write_all(name.as_bytes()).unwrap();
    }
    let (bytes, root) = (writer.finish().unwrap().into_inner(), tempdir().unwrap());
    for script in ["", "#!/bin/sh\nexit\n"] {
        let jar = Jar::open(write(root.path(), "a.jar", [script.as_bytes(), &bytes].concat())).unwrap();
        assert!(jar.names() == names);
        assert_eq!(jar.read("69999.class").unwrap().unwrap(), b"69999.class");
    }
}

#[test]
fn follows_manifests_once_each_and_in_order() {
    let root = tempdir().unwrap();
    let jar = |name, class_path: &str| {
        let manifest = format!("Class-Path: {class_path}\r\n");
        write(root.path(), name, jar_bytes(&[("META-INF/MANIFEST.MF", &manifest)], false))
    };
    let given = [jar("a.jar", "my%20lib/b.jar"), jar("d.jar", "a.jar")];
    jar("my lib/b.jar", "../a.jar c.jar");
    let class_path = ClassPath::new(given, 17).following_manifests();
    let names: Vec<_> = class_path.elements().map(|path| path.file_name().unwrap()).collect();
    assert_eq!(names, ["a.jar", "b.jar", "c.jar", "d.jar"]);
}

#[test]
fn searches_in_order_and_stays_inside_folders() {
    let root = tempdir().unwrap();
    let broken = write(root.path(), "broken.jar", "no zip");
    write(root.path(), "Outside.class", "");
    write(root.path(), "classes/p/A.class", "folder");
    let jar = write(root.path(), "lib/a.jar", jar_bytes(&[("p/A.class", "jar"), ("p/B.class", "jar")], false));
    write(root.path(), "lib/notes.txt", "");
    let given = env::join_paths([broken, root.path().join("classes"), root.path().join("lib/*")]).unwrap();
    let class_path = ClassPath::parse(given, 17);
    assert_eq!(class_path.elements().count(), 3);
    assert_eq!(class_path.find("p/A").unwrap().bytes, b"folder");
    assert_eq!(class_path.try_find("p/B").unwrap().unwrap().origin.container(), jar);
    assert!(class_path.find("../Outside").is_none());
    assert!(class_path.try_find("p/C").unwrap_err().to_string().contains("broken.jar"));
    assert_eq!(expand_wildcards("no/such/*"), "no/such/*");
    assert_eq!(classes_in(root.path()).flatten().count(), 2);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_never_gives_more_than_was_there(at: prop::sample::Index, byte: u8, cut: bool) {
        let root = tempdir().unwrap();
        let damaged = |name: &str, mut bytes: Vec<u8>| {
            let at = at.index(bytes.len());
            if cut { bytes.truncate(at) } else { bytes[at] = byte }
            write(root.path(), name, bytes)
        };
        for class in classes_in(damaged("a.jar", jar_bytes(&[("A.class", "contents")], true))).flatten() {
            prop_assert!(class.bytes.len() < 256);
        }
        if let Ok(image) = Image::open(damaged("modules", compressed_image("zip", b"contents"))) {
            prop_assert!(image.entries().filter_map(|entry| entry.read().ok()).all(|bytes| bytes.len() < 256));
        }
    }
}
