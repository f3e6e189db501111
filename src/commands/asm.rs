//! `cupping asm`: turns assembly text into a class file.

use std::cell::LazyCell;
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cupping_classfile::{ClassFile, mutf8};
use cupping_classpath::{Jdk, read_file};
use cupping_javap::{AssemblyError, assemble};
use cupping_verifier::ClassFileHierarchy;
use serde_json::json;

use super::classes::{self, Surroundings};

/// Turn assembly text into a class file
#[derive(clap::Args)]
#[command(after_help = "Example:
  cupping asm Hello.jasm -d classes")]
pub struct Asm {
    /// Assembly text, as disasm writes it
    file: PathBuf,
    /// The class file to write [default: the class's simple name, beside the text]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the class file under this folder, in the folders of its package
    #[arg(short, long, value_name = "DIR", conflicts_with = "output")]
    dir: Option<PathBuf>,
    /// Classes that computed frames need to know about (also -cp)
    #[arg(long, value_name = "PATH")]
    class_path: Option<OsString>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Asm {
    pub fn run(self) -> Result<bool> {
        let text = String::from_utf8(read_file(&self.file)?);
        let text = text.with_context(|| format!("{} is not UTF-8 text", self.file.display()))?;
        // Most code needs no other class, and then no JDK either.
        let surroundings = LazyCell::new(|| {
            let jdk = Jdk::find()?;
            Surroundings::new(&jdk, &[], self.class_path.as_ref(), jdk.feature())
        });
        let assembled = assemble(
            &text,
            &mut ClassFileHierarchy::new(|name: &[u8]| surroundings.as_ref().ok()?.find(name, &self.file)),
        );
        match (assembled, LazyCell::get(&surroundings)) {
            (_, Some(Err(error))) => bail!("computing the frames needs a JDK: {error:#}"),
            (Ok(bytes), _) => {
                let path = self.write(&bytes)?;
                if self.json {
                    classes::print_json(&json!({ "version": 1, "output": path.display().to_string(), "error": null }))?;
                }
                Ok(true)
            }
            (Err(AssemblyError { line, column, message }), _) => {
                if self.json {
                    let error = json!({ "line": line, "column": column, "message": message });
                    classes::print_json(&json!({ "version": 1, "output": null, "error": error }))?;
                } else {
                    eprintln!("{}:{line}:{column}: {message}", self.file.display());
                }
                Ok(false)
            }
        }
    }

    fn write(&self, bytes: &[u8]) -> Result<PathBuf> {
        let path = match (&self.output, &self.dir) {
            (Some(output), _) => output.clone(),
            (None, Some(dir)) => dir.join(path_for(bytes)?),
            (None, None) => self.file.with_file_name(path_for(bytes)?.file_name().unwrap_or_default()),
        };
        ensure!(path.canonicalize().ok() != self.file.canonicalize().ok(), "the class file would replace its own text");
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, bytes));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

/// Where a class belongs, within a folder of classes.
fn path_for(bytes: &[u8]) -> Result<PathBuf> {
    let name = ClassFile::parse_prefix(bytes).and_then(|(class, _)| class.name()).map(mutf8::lossy);
    let stays_inside = |path: &String| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    let path = name.ok().map(|name| format!("{name}.class")).filter(stays_inside);
    path.map(PathBuf::from).context("the class's name cannot be a file's name; give one with --output")
}
