//! `cupping snapshot`: checks the dumps of classes against saved ones.

use std::path::PathBuf;

use anyhow::Result;
use cupping_classpath::ClassFile;
use cupping_javap::snapshot::{self, Change, Dump};
use serde_json::json;

use super::classes;

/// Check javap-style dumps of classes against the ones saved in a folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cupping snapshot build/classes --dir bytecode --update
  cupping snapshot build/classes --dir bytecode")]
pub struct Snapshot {
    /// Class files, jars and folders
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The folder of saved dumps
    #[arg(long)]
    dir: PathBuf,
    /// Rewrite the saved dumps to match
    #[arg(long)]
    update: bool,
    /// Keep the constant pool and its numbering in the dumps
    #[arg(long)]
    keep_pool: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Snapshot {
    pub fn run(self) -> Result<bool> {
        let inputs = classes::read_all(&self.paths)?;
        let dump = |class: &ClassFile| {
            let dump = Dump::new(&class.bytes, class.release(), self.keep_pool);
            dump.map_err(|error| format!("{}: {error}", class.origin))
        };
        let mut invalid = Vec::new();
        let current: snapshot::Snapshot = classes::in_parallel(
            &inputs,
            || dump,
            |dumps| dumps.filter_map(|dump| dump.map_err(|error| invalid.push(error)).ok()).collect(),
        );
        let saved = snapshot::Snapshot::read(&self.dir)?;
        // The dump of a class that cannot be read would look missing, and an update would delete it.
        let changes = if invalid.is_empty() { current.changes_from(&saved) } else { Vec::new() };
        if self.update {
            snapshot::apply(&changes, &self.dir)?;
        }
        if self.json {
            let describe =
                |change: &Change<'_>| json!({ "path": change.path, "status": change.status(), "diff": change.diff() });
            let (changes, updated) =
                (changes.iter().map(describe).collect::<Vec<_>>(), self.update && invalid.is_empty());
            classes::print_json(
                &json!({ "version": 1, "classes": current.len(), "updated": updated, "changes": changes, "invalid": invalid }),
            )?;
        } else if invalid.is_empty() {
            self.print(&changes, current.len())?;
        } else {
            eprintln!(
                "{}\nNothing was compared or updated, because not every class could be read.",
                invalid.join("\n")
            );
        }
        Ok(invalid.is_empty() && (self.update || changes.is_empty()))
    }

    fn print(&self, changes: &[Change<'_>], classes: usize) -> Result<()> {
        for change in changes {
            let diff = if self.update { String::new() } else { change.diff() + "\n" };
            classes::print(&format!("{}: {}\n{diff}", change.status(), change.path))?;
        }
        let [changed, new, missing] = ["changed", "new", "missing"]
            .map(|status| changes.iter().filter(|change| change.status() == status).count());
        let advice = match self.update {
            _ if changes.is_empty() => "",
            true => " The saved dumps now match.",
            false => " Run with --update to accept this.",
        };
        let same = classes - changed - new;
        Ok(classes::print(&format!("{same} unchanged, {changed} changed, {new} new, {missing} missing.{advice}\n"))?)
    }
}
