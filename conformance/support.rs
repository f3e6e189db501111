//! The harness's own Java classes: the driver, and what generated cases call.

use std::ops::Range;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::case::{CLASSES, outer};
use crate::error::At;
use crate::javac::{Source, compile, scratch_folder};
use crate::{Case, Class, Result};

pub(crate) const DRIVER: &str = "cupping.driver.Driver";
pub(crate) const PROBE: &str = "cupping.driver.Probe";
pub(crate) const TRACE: Source = ("Trace.java", include_str!("java/cupping/driver/Trace.java"));

const AGELESS: [&str; 2] = ["cupping.driver.Trace", "cupping.driver.Bootstraps"];

/// Where a class file has its minor and then its major version.
const VERSION: Range<usize> = 4..8;

const SOURCES: [Source; 13] = [
    ("Bootstraps.java", include_str!("java/cupping/driver/Bootstraps.java")),
    ("CaseLoader.java", include_str!("java/cupping/driver/CaseLoader.java")),
    ("Census.java", include_str!("java/cupping/driver/Census.java")),
    ("Driver.java", include_str!("java/cupping/driver/Driver.java")),
    ("Graph.java", include_str!("java/cupping/driver/Graph.java")),
    ("Meter.java", include_str!("java/cupping/driver/Meter.java")),
    ("Mortal.java", include_str!("java/cupping/driver/Mortal.java")),
    ("Observer.java", include_str!("java/cupping/driver/Observer.java")),
    ("Workload.java", include_str!("java/cupping/driver/Workload.java")),
    ("Probe.java", include_str!("java/cupping/driver/Probe.java")),
    ("Scene.java", include_str!("java/cupping/driver/Scene.java")),
    ("Storm.java", include_str!("java/cupping/driver/Storm.java")),
    TRACE,
];

/// A scratch folder for JVMs to run in, with the compiled support classes.
pub struct Support {
    scratch: TempDir,
    classes: Vec<Class>,
}

impl Support {
    pub fn new() -> Result<Support> {
        let scratch = scratch_folder()?;
        let classes = compile(&SOURCES, &["--release", "8"])?;
        classes.iter().try_for_each(|class| class.write_under(&scratch.path().join(CLASSES)))?;
        Ok(Support { scratch, classes })
    }

    /// The scratch folder. The support classes are in its `classes`.
    pub(crate) fn folder(&self) -> &Path {
        self.scratch.path()
    }

    /// An empty folder in the scratch folder, for one process.
    pub(crate) fn new_folder(&self) -> Result<TempDir> {
        tempfile::tempdir_in(self.folder()).at(self.folder())
    }

    /// Writes all that a case needs, so that [`Case::java_arguments`] run it from `folder`.
    pub fn write(&self, case: &Case, folder: &Path) -> Result<()> {
        let mut used: Vec<Class> = self.used_by(case).cloned().collect();
        // These are written so that they are valid in any version, and need be no newer than the program.
        let version = case.classes.first().and_then(|main| main.bytes.get(VERSION));
        for class in used.iter_mut().filter(|class| AGELESS.contains(&&*class.name)) {
            if let Some(version) = version.filter(|version| version[2..] < class.bytes[VERSION][2..]) {
                class.bytes[VERSION].copy_from_slice(version);
            }
        }
        used.iter().chain(&case.classes).try_for_each(|class| class.write_under(&folder.join(CLASSES)))
    }

    fn used_by(&self, case: &Case) -> impl Iterator<Item = &Class> {
        self.classes.iter().filter(|class| case.earlier.is_some() || case.support.contains(&outer(&class.name)))
    }

    /// The class through which `code` cases print.
    pub(crate) fn printer(&self) -> impl Iterator<Item = &Class> {
        self.classes.iter().filter(|class| class.name == AGELESS[0])
    }

    /// The folder with all the support classes.
    pub(crate) fn class_path(&self) -> PathBuf {
        self.folder().join(CLASSES)
    }
}
