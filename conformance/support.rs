//! The harness's own Java classes: the driver, and what generated cases call.

use std::path::Path;

use tempfile::TempDir;

use crate::case::{CLASSES, outer};
use crate::error::At;
use crate::javac::{Source, compile, scratch_folder};
use crate::{Case, Class, Result};

pub(crate) const DRIVER: &str = "cupping.driver.Driver";
pub(crate) const PROBE: &str = "cupping.driver.Probe";
pub(crate) const TRACE: Source = ("Trace.java", include_str!("java/cupping/driver/Trace.java"));

const SOURCES: [Source; 12] = [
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
        let used =
            self.classes.iter().filter(|class| case.earlier.is_some() || case.support.contains(&outer(&class.name)));
        used.chain(&case.classes).try_for_each(|class| class.write_under(&folder.join(CLASSES)))
    }
}
