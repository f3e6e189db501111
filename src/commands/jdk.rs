//! `cupping jdk`: a folder that build tools can take for a JDK.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cupping_classpath::Jdk;
use serde_json::json;

use super::{classes, vm};

/// Make a JDK-shaped folder whose java, javac and other launchers run on this VM
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cupping jdk ~/cupping-jdk && JAVA_HOME=~/cupping-jdk ant")]
pub struct MakeJdk {
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl MakeJdk {
    pub fn run(self) -> Result<bool> {
        vm::require()?;
        let real = Jdk::find()?;
        let cannot_make = || format!("cannot make {}", self.folder.display());
        let home =
            fs::create_dir_all(&self.folder).and_then(|()| self.folder.canonicalize()).with_context(cannot_make)?;
        let is_empty = fs::read_dir(&home).with_context(cannot_make)?.next().is_none();
        ensure!(is_empty, "{} is not empty; remove it, or choose another folder", self.folder.display());
        // Half a JDK would only stand in the way of the next attempt.
        let made = vm::make_jdk(&home, &real).inspect_err(|_| drop(fs::remove_dir_all(&home)));
        let launchers = made.with_context(cannot_make)?;
        let (home, library) = (home.display().to_string(), real.home().display().to_string());
        if self.json {
            classes::print_json(&json!({ "version": 1, "home": home, "library": library, "launchers": launchers }))?;
        } else {
            classes::print(&format!("{home}: {} launchers, on the class library of {library}\n", launchers.len()))?;
        }
        Ok(true)
    }
}
