//! The real programs of `jdk-fixtures/real`, for the tests and the benchmark.
//!
//! A program is a folder whose `args` is its command line, as an argument file of `java`. Comments there can say:
//!
//! - `# packages: ...`: the Debian packages that it needs;
//! - `# status: N`: its exit status, if that is not 0;
//! - `# varies: TEXT`: lines of output with this text differ from run to run.
//!
//! It runs in a copy of its folder, where `classes` holds its own Java files compiled, `sources` holds Java code to
//! work on and `sources.txt` lists that. What it writes to `out` is compared, and what it writes to `scratch` is not.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use cupping_classpath::Jdk;
use cupping_conformance::oracle::explain;
use cupping_conformance::{End, Invocation, Jvm, Outcome, Pair, javac};
use walkdir::WalkDir;

pub const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/jdk-fixtures/real");
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/jdk-fixtures/programs");

pub struct Program {
    pub name: String,
    /// Where `java @args` runs it.
    pub folder: PathBuf,
    args: String,
}

/// All that a run leaves behind.
pub struct Work {
    pub outcome: Outcome,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Program {
    /// Sets the program up in `parent`, below cargo's folder for such files, where it stays for runs by hand.
    pub fn prepare(name: &str, parent: &str) -> anyhow::Result<Program> {
        let (original, folder) =
            (Path::new(PROGRAMS).join(name), Path::new(env!("CARGO_TARGET_TMPDIR")).join(parent).join(name));
        make_empty(&folder)?;
        write_files(&folder, files_under(&original)?)?;
        let sources = files_under(Path::new(SOURCES))?;
        let list: String = sources.keys().map(|path| format!("sources/{}\n", path.display())).collect();
        fs::write(folder.join("sources.txt"), list)?;
        write_files(&folder.join("sources"), sources)?;

        let program = Program { name: name.to_owned(), args: fs::read_to_string(folder.join("args"))?, folder };
        let class_path = program.args.split_whitespace().skip_while(|&word| word != "-cp").nth(1).unwrap_or(".");
        for jar in class_path.split(':').filter(|entry| entry.starts_with('/')) {
            let packages = program.header("packages").next().unwrap_or_default();
            ensure!(Path::new(jar.trim_end_matches('*')).exists(), "{jar} is missing: install {packages}");
        }
        let drivers = javac::sources_under(&original)?;
        if !drivers.is_empty() {
            let javac = Jvm::new(Jdk::find()?.tool("javac")).with([
                "-Xlint:all,-path,-classfile",
                "-Werror",
                "-d",
                "classes",
                "-cp",
                class_path,
            ]);
            let outcome =
                javac.run(&Invocation { folder: Some(program.folder.clone()), ..Invocation::new(drivers) })?;
            ensure!(outcome.succeeded(), "{name} does not compile:\n{}", outcome.transcript());
        }
        Ok(program)
    }

    fn header(&self, key: &str) -> impl Iterator<Item = &str> {
        self.args.lines().filter_map(move |line| line.strip_prefix("# ")?.strip_prefix(key)?.strip_prefix(": "))
    }

    /// `launch` gives the invocation to a JVM.
    pub fn run(&self, launch: impl FnOnce(Invocation) -> anyhow::Result<Outcome>) -> anyhow::Result<Work> {
        ["out", "scratch"].iter().try_for_each(|name| make_empty(&self.folder.join(name)))?;
        let mut outcome = launch(Invocation { folder: Some(self.folder.clone()), ..Invocation::new(["@args"]) })?;
        for stream in [&mut outcome.stdout, &mut outcome.stderr] {
            let varies = |line: &[u8]| self.header("varies").any(|text| String::from_utf8_lossy(line).contains(text));
            *stream =
                stream.split_inclusive(|&byte| byte == b'\n').filter(|it| !varies(it)).flatten().copied().collect();
        }
        Ok(Work { outcome, files: files_under(&self.folder.join("out"))? })
    }

    /// Fails unless the reference did its work, and the subject did the same.
    pub fn check(&self, Pair { subject, reference }: &Pair<Work>) -> anyhow::Result<()> {
        let name = &self.name;
        let status = self.header("status").next().map_or(Ok(0), str::parse)?;
        let did_work = !reference.outcome.stdout.is_empty() || !reference.files.is_empty();
        let transcript = reference.outcome.transcript();
        ensure!(did_work && reference.outcome.end == End::Exit(status), "{name} fails on the JDK:\n{transcript}");
        let outcomes = Pair { subject: subject.outcome.clone(), reference: reference.outcome.clone() };
        ensure!(outcomes.subject == outcomes.reference, "{name} differs:\n{}", explain(&outcomes));
        let mut paths = subject.files.keys().chain(reference.files.keys());
        let different = paths.find(|&path| subject.files.get(path) != reference.files.get(path));
        different.map_or(Ok(()), |path| anyhow::bail!("{name} writes a different out/{}", path.display()))
    }
}

fn make_empty(folder: &Path) -> anyhow::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}

/// By their paths from the folder.
fn files_under(folder: &Path) -> anyhow::Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(folder) {
        let path = entry?.into_path();
        if path.is_file() {
            files.insert(path.strip_prefix(folder)?.to_owned(), fs::read(&path)?);
        }
    }
    Ok(files)
}

fn write_files(folder: &Path, files: BTreeMap<PathBuf, Vec<u8>>) -> anyhow::Result<()> {
    files.into_iter().try_for_each(|(path, bytes)| {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        Ok(fs::write(path, bytes)?)
    })
}
