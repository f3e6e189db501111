//! A case is a whole program: class files, and the `java` arguments that run them.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::error::At;
use crate::oracle::Comparison;
use crate::{Pair, Result};

/// The folder of a written case that goes on the class path.
pub(crate) const CLASSES: &str = "classes";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// JVM flags that the case needs.
    pub flags: Vec<String>,
    /// Flags that tell each JVM if and when to compile. A JVM whose own command says so does not get them.
    #[serde(default)]
    pub modes: Pair<Vec<String>>,
    /// The main class, as `java` takes it.
    pub main: String,
    pub arguments: Vec<String>,
    pub comparison: Comparison,
    #[serde(skip)]
    pub classes: Vec<Class>,
    /// The [`Support`](crate::Support) classes that it uses.
    #[serde(skip)]
    pub support: &'static [&'static str],
    /// What went into it, such as instructions or mutations, for the coverage report.
    #[serde(skip)]
    pub features: Vec<&'static str>,
    /// What its classes were compiled from.
    #[serde(skip)]
    pub source: Option<JavaSource>,
    /// The argument with which its source checks its own result, as a test must.
    #[serde(skip)]
    pub expected: Option<String>,
    /// What a tool has made of its classes. The subject runs these in their place.
    #[serde(skip)]
    pub transformed: Option<Vec<Class>>,
    /// If it is there, the case runs in the driver, after these. Some faults need a JVM that has run for long.
    #[serde(skip)]
    pub earlier: Option<Vec<Arc<Case>>>,
}

/// One Java file that needs nothing of the harness's. A finding saves it under jtreg's header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JavaSource {
    /// Its public class, which has `main`.
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    /// The binary name, with dots.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Case {
    /// The bytes in its classes.
    pub fn size(&self) -> usize {
        self.classes.iter().map(|class| class.bytes.len()).sum()
    }

    /// A hash of its classes and arguments.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.classes.iter().for_each(|class| class.bytes.hash(&mut hasher));
        self.arguments.hash(&mut hasher);
        hasher.finish()
    }

    pub(crate) fn with_classes(&self, classes: Vec<Class>) -> Case {
        Case { classes, transformed: None, ..self.clone() }
    }

    /// Its earlier cases, and then itself.
    pub(crate) fn sequence(&self) -> Vec<&Case> {
        self.earlier.iter().flatten().map(Arc::as_ref).chain([self]).collect()
    }

    /// The arguments, after any flags, that run the case from a folder that it was written to.
    pub fn java_arguments(&self) -> Vec<&str> {
        ["-cp", CLASSES, &self.main].into_iter().chain(self.arguments.iter().map(String::as_str)).collect()
    }
}

impl Class {
    /// Whether it is one of the harness's own.
    pub(crate) fn is_support(&self) -> bool {
        self.name.starts_with("cupping.driver.")
    }

    /// Writes the class where a class path folder would have it.
    pub fn write_under(&self, root: &Path) -> Result<()> {
        let path = root.join(self.name.replace('.', "/") + ".class");
        fs::create_dir_all(path.parent().unwrap_or(root)).at(root)?;
        fs::write(&path, &self.bytes).at(&path)
    }

    /// Every class under a class path folder, in the order of their names.
    pub fn read_under(root: &Path) -> Result<Vec<Class>> {
        let mut classes = Vec::new();
        for entry in WalkDir::new(root).sort_by_file_name() {
            let path = entry.at(root)?.into_path();
            if path.extension().is_some_and(|extension| extension == "class") {
                let relative = path.strip_prefix(root).unwrap_or(&path).with_extension("");
                let name = relative.to_string_lossy().replace(std::path::is_separator, ".");
                classes.push(Class { name, bytes: cupping_classpath::read_file(&path)? });
            }
        }
        Ok(classes)
    }
}

/// The top-level class that a class is nested in.
pub(crate) fn outer(name: &str) -> &str {
    name.split_once('$').map_or(name, |(outer, _)| outer)
}
