//! Tests of the class file crates together. Assembly text makes the cases, and the JDK judges them.

mod assembly;
mod damage;
mod flow;
mod links;
mod listing;
mod properties;
mod verdicts;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use cupping_classfile::{ClassFile, mutf8};
use cupping_classpath::{Image, Jdk, classes_in};
use cupping_verifier::ClassFileHierarchy;

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find().unwrap());
static IMAGE: LazyLock<Image> = LazyLock::new(|| Image::open(JDK.image_path()).unwrap());

/// The classes of `jdk-fixtures/javap`, compiled or assembled.
static LISTED: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let out = tempfile::tempdir().unwrap();
    let options = ["-g", "-parameters", "-encoding", "UTF-8", "--release", "17", "-Xlint:all", "-Werror", "-d"];
    run(Command::new(JDK.tool("javac")).args(options).arg(out.path()).args(fixtures("javap", "java")));
    let compiled = classes_in(out.path()).map(|class| class.unwrap().bytes);
    compiled.chain(fixtures("javap", "jasm").iter().map(|path| assembled_file(path))).collect()
});

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn fixtures(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(repository().join("jdk-fixtures").join(folder)).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

fn jdk_class(name: &[u8]) -> Option<Vec<u8>> {
    IMAGE.find_class(name).map(|(_, bytes)| bytes.into_owned())
}

/// Every `step`th class of the JDK, in the order of their names.
fn jdk_classes(step: usize) -> Vec<Vec<u8>> {
    let mut entries: Vec<_> =
        IMAGE.entries().filter(|entry| entry.is_class() && entry.path() != "module-info.class").collect();
    entries.sort_by_cached_key(|entry| entry.path());
    entries.iter().step_by(step).map(|entry| entry.read().unwrap().into_owned()).collect()
}

fn assemble(text: &str) -> Result<Vec<u8>, cupping_javap::AssemblyError> {
    cupping_javap::assemble(text, &mut ClassFileHierarchy::new(jdk_class))
}

fn assembled_file(path: &Path) -> Vec<u8> {
    assemble(&fs::read_to_string(path).unwrap()).unwrap_or_else(|error| panic!("{}:{error}", path.display()))
}

fn name_of(class: &[u8]) -> String {
    mutf8::lossy(ClassFile::parse_prefix(class).unwrap().0.name().unwrap()).into_owned()
}

/// Runs a tool that must succeed, and returns its output.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
