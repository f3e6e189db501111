//! Compiles Java sources with the JDK's `javac`. The harness's own are compiled once, and kept in the user's cache
//! folder. Generated ones go to a [`Javac`] that stays running.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Stdio};

use cupping_classpath::Jdk;
use walkdir::WalkDir;

use crate::case::CLASSES;
use crate::error::At;
use crate::process::{Capture, Process};
use crate::wire::{read_bytes, read_int, write_bytes};
use crate::{Class, Error, Invocation, JavaSource, Jvm, Result};

/// A file's name and text.
pub type Source<'a> = (&'a str, &'a str);

/// The Java files under a folder, in order.
pub fn sources_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| Ok(entry.at(folder)?.into_path()));
    let mut paths = paths.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "java"));
    Ok(paths)
}

/// Compiles all the Java files under a folder. Their names must differ.
pub fn compile_folder(folder: &Path, options: &[&str]) -> Result<Vec<Class>> {
    let paths = sources_under(folder)?;
    let texts = paths.iter().map(|path| fs::read_to_string(path).at(path)).collect::<Result<Vec<_>>>()?;
    let names: Vec<_> = paths.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy()).collect();
    compile(&names.iter().zip(&texts).map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>(), options)
}

/// The classes that the JDK's `javac` makes of some sources, from the cache if it has them.
pub fn compile(sources: &[Source<'_>], options: &[&str]) -> Result<Vec<Class>> {
    let jdk = Jdk::find()?;
    let cache = cache_folder((sources, options, jdk.runtime_version()));
    let cached = cache.as_deref().and_then(|folder| Class::read_under(folder).ok());
    if let Some(classes) = cached.filter(|classes| classes.len() >= sources.len()) {
        return Ok(classes);
    }
    let work = scratch_folder()?;
    for (name, text) in sources {
        let path = work.path().join(name);
        fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).at(&path)?;
    }
    let javac = Jvm::new(jdk.tool("javac")).with(options).with(["-Xlint:all,-options", "-d", CLASSES]);
    let files = Invocation::new(sources.iter().map(|(name, _)| name));
    let outcome = javac.run(&Invocation { folder: Some(work.path().to_owned()), ..files })?;
    if !outcome.succeeded() {
        return Err(Error::Compile { javac: javac.to_string(), output: outcome.transcript() });
    }
    let classes = Class::read_under(&work.path().join(CLASSES))?;
    // The cache only saves time, so a home that cannot be written is no error.
    let _ = cache.map(|folder| store(&classes, &folder));
    Ok(classes)
}

/// A `javac` that stays running, and so takes milliseconds for what a new one needs a second for.
pub struct Javac {
    process: Process,
    command: String,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    stderr: Option<Capture>,
    _folder: tempfile::TempDir,
}

impl Javac {
    /// It compiles for a release of Java, which the JDK's own must not be older than.
    pub fn start(release: u32) -> Result<Javac> {
        const SERVER: Source = ("Compiler.java", include_str!("java/cupping/driver/Compiler.java"));
        let (jdk, folder) = (Jdk::find()?, scratch_folder()?);
        compile(&[SERVER], &["--release", "8"])?.iter().try_for_each(|class| class.write_under(folder.path()))?;
        // The optimizing compiler would cost more than it gains in all but the longest campaigns.
        let flags =
            ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmn64m", "-Xss16m", "-XX:+DisplayVMOutputToStderr"];
        let mut java = Jvm::new(jdk.tool("java")).with(flags).with(["-cp", ".", "cupping.driver.Compiler"]);
        java = java.with(["-proc:none", "-Xlint:none", "-nowarn", "-Xmaxerrs", "1000"]);
        if release < jdk.feature() {
            java = java.with(["--release", &release.to_string()]);
        }
        let stderr = Capture::new()?;
        let mut command =
            java.command(&Invocation { folder: Some(folder.path().to_owned()), ..Invocation::new([""; 0]) });
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.sink()?);
        let mut process = Process::spawn(&mut command).map_err(|source| java.cannot_start(source))?;
        let requests = process.child.stdin.take().expect("piped above");
        let replies = BufReader::new(process.child.stdout.take().expect("piped above"));
        Ok(Javac { process, command: java.to_string(), requests, replies, stderr: Some(stderr), _folder: folder })
    }

    /// The classes of a source, its public one first.
    pub fn compile(&mut self, source: &JavaSource) -> Result<Vec<Class>> {
        let output = match self.exchange(source) {
            Ok((_, classes)) if !classes.is_empty() => return Ok(classes),
            Ok((messages, _)) => messages,
            Err(error) => {
                let _ = self.process.child.kill();
                let stderr = self.stderr.take().map(Capture::take).transpose()?.unwrap_or_default();
                format!("{}({error})", String::from_utf8_lossy(&stderr))
            }
        };
        Err(Error::Compile { javac: self.command.clone(), output })
    }

    /// `Compiler.java` describes the messages.
    fn exchange(&mut self, source: &JavaSource) -> io::Result<(String, Vec<Class>)> {
        let mut request = Vec::new();
        write_bytes(&mut request, source.name.as_bytes());
        write_bytes(&mut request, source.text.as_bytes());
        self.requests.write_all(&request)?;
        let messages = String::from_utf8_lossy(&read_bytes(&mut self.replies)?).into_owned();
        let mut classes = Vec::new();
        for _ in 0..read_int(&mut self.replies)? {
            let name = String::from_utf8_lossy(&read_bytes(&mut self.replies)?).into_owned();
            classes.push(Class { name, bytes: read_bytes(&mut self.replies)? });
        }
        Ok((messages, classes))
    }
}

fn cache_folder(key: impl Hash) -> Option<PathBuf> {
    let configured = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = configured.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    Some(base.join("cupping").join(format!("classes-{:016x}", hasher.finish())))
}

/// The folder appears whole or not at all, since other runs may be reading it.
fn store(classes: &[Class], folder: &Path) -> Result<()> {
    let parent = folder.parent().unwrap_or(folder);
    fs::create_dir_all(parent)?;
    let staging = tempfile::tempdir_in(parent)?;
    classes.iter().try_for_each(|class| class.write_under(staging.path()))?;
    Ok(fs::rename(staging.path(), folder)?)
}

pub(crate) fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::TempDir::with_prefix("cupping-").at(&std::env::temp_dir())
}
