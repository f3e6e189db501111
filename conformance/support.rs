//! The harness's own Java classes: the driver, and what generated cases call.
//!
//! Their sources are embedded in the executable. The JDK's `javac` compiles them once, into the
//! user's cache folder.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use cupping_classpath::Jdk;
use tempfile::TempDir;

use crate::case::CLASSES;
use crate::error::At;
use crate::{Case, Class, Error, Invocation, Jvm, Result};

/// A file's name and text.
pub(crate) type Source = (&'static str, &'static str);

const SOURCES: [Source; 4] = [
    ("CaseLoader.java", include_str!("java/cupping/driver/CaseLoader.java")),
    ("Driver.java", include_str!("java/cupping/driver/Driver.java")),
    ("Probe.java", include_str!("java/cupping/driver/Probe.java")),
    ("Trace.java", include_str!("java/cupping/driver/Trace.java")),
];

/// A scratch folder for JVMs to run in, with the compiled support classes.
pub struct Support {
    scratch: TempDir,
    classes: Vec<Class>,
}

impl Support {
    pub fn new() -> Result<Support> {
        let scratch = tempfile::Builder::new().prefix("cupping-").tempdir().at(&std::env::temp_dir())?;
        let classes = compile(&SOURCES, &["--release", "8"])?;
        classes.iter().try_for_each(|class| class.write_under(&scratch.path().join(CLASSES)))?;
        Ok(Support { scratch, classes })
    }

    /// The scratch folder. The support classes are in its `classes`.
    pub(crate) fn folder(&self) -> &Path {
        self.scratch.path()
    }

    /// Writes all that a case needs, so that [`Case::java_arguments`] run it from `folder`.
    pub fn write(&self, case: &Case, folder: &Path) -> Result<()> {
        let used = self.classes.iter().filter(|class| case.support.contains(&class.name.as_str()));
        used.chain(&case.classes).try_for_each(|class| class.write_under(&folder.join(CLASSES)))
    }
}

/// The classes that the JDK's `javac` makes of some sources, from the cache if it has them.
pub(crate) fn compile(sources: &[Source], options: &[&str]) -> Result<Vec<Class>> {
    let jdk = Jdk::find()?;
    let cache = cache_folder((sources, options, jdk.runtime_version()));
    let cached = cache.as_deref().and_then(|folder| Class::read_under(folder).ok());
    if let Some(classes) = cached.filter(|classes| classes.len() >= sources.len()) {
        return Ok(classes);
    }
    let work = tempfile::tempdir().at(&std::env::temp_dir())?;
    for (name, text) in sources {
        fs::write(work.path().join(name), text).at(work.path())?;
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
