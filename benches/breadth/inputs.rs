//! The files that the rows work on. Most are javac's own classes, which nothing was tuned to.

use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use cupping_classpath::{Image, Jdk};
use cupping_conformance::javac;
use zip::write::SimpleFileOptions;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/breadth/java");

pub fn write(jdk: &Jdk, folder: &Path, scale: usize) -> anyhow::Result<()> {
    javac::compile_folder(Path::new(SOURCES), &["-Werror"])?.iter().try_for_each(|class| class.write_under(folder))?;
    fs::copy(Path::new(SOURCES).join("First.java"), folder.join("First.java"))?;
    write_compiler(jdk, folder, 130 * scale)?;
    write_jar(folder, 5000 * scale)?;
    fs::write(folder.join("Long.jasm"), long_class("Long", 500 * scale, "os.name"))?;
    fs::write(folder.join("Differs.jasm"), long_class("Differs", 10 * scale, "java.vm.name"))?;
    let script = format!(
        "cupping asm Long.jasm; cupping asm Differs.jasm; cupping snapshot classes --dir dumps --update
         cupping reduce Differs.class --out finding || true; mkdir findings
         for i in $(seq {scale}); do
             cp -r finding findings/$i; cupping fuzz --generator code --seed 1 --cases 200 --shard $i/{scale} --out shards/$i
         done"
    );
    let output = Command::new("sh").args(["-ec", &script]).current_dir(folder).output()?;
    ensure!(output.status.success(), "the inputs cannot be made: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// `all` has every class, and `classes` has `count` of them, which `files` and `names` list.
fn write_compiler(jdk: &Jdk, folder: &Path, count: usize) -> anyhow::Result<()> {
    let (image, mut files, mut names) = (Image::open(jdk.image_path())?, String::new(), String::new());
    let is_wanted = |path: &str| path.starts_with("com/sun/") && path.ends_with(".class");
    let entries = image.entries().filter(|entry| entry.module() == "jdk.compiler" && is_wanted(&entry.path()));
    for (index, entry) in entries.enumerate() {
        let path = entry.path();
        for parent in ["all", "classes"].into_iter().take(if index < count { 2 } else { 1 }) {
            let file = folder.join(parent).join(&path);
            file.parent().map(fs::create_dir_all).transpose()?;
            fs::write(file, entry.read()?)?;
        }
        if index < count {
            writeln!(files, "classes/{path}")?;
            writeln!(names, "{}", path.trim_end_matches(".class").replace('/', "."))?;
        }
    }
    fs::write(folder.join("files"), files)?;
    Ok(fs::write(folder.join("names"), names)?)
}

fn write_jar(folder: &Path, entries: usize) -> anyhow::Result<()> {
    let mut jar = zip::ZipWriter::new(fs::File::create(folder.join("many.jar"))?);
    (0..entries).try_for_each(|index| jar.start_file(format!("data/{index}.txt"), SimpleFileOptions::default()))?;
    jar.start_file("Hello.class", SimpleFileOptions::default())?;
    jar.write_all(&fs::read(folder.join("Hello.class"))?)?;
    Ok(jar.finish().map(drop)?)
}

/// One method with many branches, which ends by printing a property.
fn long_class(name: &str, blocks: usize, property: &str) -> String {
    let blocks =
        String::from_iter((0..blocks).map(|at| format!("iload_1 iconst_3 iand ifeq l{at} iinc 1 5 l{at}: iinc 1 1\n")));
    format!(
        ".class public super {name}
         .method public static main ([Ljava/lang/String;)V {{ .Code {{
             iconst_0 istore_1 {blocks}
             getstatic java/lang/System out Ljava/io/PrintStream; ldc \"{property}\"
             invokestatic java/lang/System getProperty (Ljava/lang/String;)Ljava/lang/String;
             invokevirtual java/io/PrintStream println (Ljava/lang/String;)V return
         }} }}"
    )
}
