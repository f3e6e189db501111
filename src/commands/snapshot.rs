//! `cupping snapshot`: checks the dumps of classes against saved ones.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cupping_classpath::ClassFile;
use cupping_javap::Keep;
use cupping_javap::snapshot::{self, Change, Dump, Report};
use serde_json::json;

use super::classes;

/// Check javap-style dumps of classes against the ones saved in a folder
#[derive(clap::Args)]
#[command(after_help = "Without a --keep option, dumps are made as the saved ones were.

Examples:
  cupping snapshot build/classes --dir bytecode --update
  cupping snapshot build/classes --dir bytecode --markdown changes.md")]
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
    /// Keep offsets, and the numbers of bootstrap methods, lambdas and anonymous classes
    #[arg(long)]
    keep_offsets: bool,
    /// Keep stack map frames
    #[arg(long)]
    keep_frames: bool,
    /// Keep line numbers, the names of locals, and the metadata of Kotlin and Scala
    #[arg(long)]
    keep_debug: bool,
    /// Keep all of those, and the constant pool and its numbering
    #[arg(long)]
    keep_pool: bool,
    /// Keep none of those, though the saved dumps do
    #[arg(long, conflicts_with_all = ["keep_offsets", "keep_frames", "keep_debug", "keep_pool"])]
    keep_nothing: bool,
    /// Also write the changes as a web page; - is standard output
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write the changes as Markdown, for a pull request; - is standard output
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Snapshot {
    pub fn run(self) -> Result<bool> {
        let printed_pages = [&self.html, &self.markdown].into_iter().flatten().filter(|path| is_output(path)).count();
        ensure!(printed_pages + usize::from(self.json) <= 1, "only one form of report can go to standard output");
        let inputs = classes::read_all(&self.paths)?;
        let saved = snapshot::Snapshot::read(&self.dir)?;
        let keep = self.keep().or(saved.keep()).unwrap_or_default();
        let dump = |class: &ClassFile| {
            Dump::new(&class.bytes, class.release(), keep).map_err(|error| format!("{}: {error}", class.origin))
        };
        let mut invalid = Vec::new();
        let current: snapshot::Snapshot = classes::in_parallel(
            &inputs,
            || dump,
            |dumps| dumps.filter_map(|dump| dump.map_err(|error| invalid.push(error)).ok()).collect(),
        );
        // The dump of a class that cannot be read would look missing, and an update would delete it.
        let changes = if invalid.is_empty() { current.changes_from(&saved) } else { Vec::new() };
        let (classes, updated) = (current.class_count(), self.update && invalid.is_empty());
        let report = Report::new(&changes, classes);
        for (path, render) in [(&self.html, Report::html as fn(_) -> _), (&self.markdown, Report::markdown)] {
            if let Some(path) = path.as_ref().filter(|_| invalid.is_empty()) {
                write_page(path, &render(&report))?;
            }
        }
        if updated {
            snapshot::apply(&changes, &self.dir)?;
        }
        if self.json {
            classes::print_json(
                &json!({ "version": 1, "classes": classes, "updated": updated, "changes": changes, "invalid": invalid }),
            )?;
        } else if !invalid.is_empty() {
            eprintln!(
                "{}\nNothing was compared or updated, because not every class could be read.",
                invalid.join("\n")
            );
        } else if printed_pages == 0 {
            self.print(&changes, &report)?;
        }
        Ok(invalid.is_empty() && (self.update || changes.is_empty()))
    }

    /// What the options ask for, if any does.
    fn keep(&self) -> Option<Keep> {
        let keep =
            Keep { offsets: self.keep_offsets, frames: self.keep_frames, debug: self.keep_debug, pool: self.keep_pool };
        (self.keep_nothing || keep != Keep::default()).then_some(keep)
    }

    fn print(&self, changes: &[Change<'_>], report: &Report<'_>) -> Result<()> {
        classes::print(&report.summary())?;
        let advice = match self.update {
            _ if changes.is_empty() => "",
            true => " The saved dumps now match.",
            false => {
                for change in changes {
                    classes::print(&format!("\n{}", change.diff))?;
                }
                classes::print("\n")?;
                " Run with --update to accept this."
            }
        };
        Ok(classes::print(&format!("{}{advice}\n", report.counts()))?)
    }
}

fn is_output(path: &Path) -> bool {
    path == Path::new("-")
}

fn write_page(path: &Path, page: &str) -> Result<()> {
    let written = if is_output(path) { classes::print(page) } else { fs::write(path, page) };
    written.with_context(|| format!("cannot write {}", path.display()))
}
