//! `cupping disasm`: turns class files into assembly text.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cupping_classfile::ClassFile;
use cupping_classpath::read_file;
use cupping_javap::try_disassemble;
use serde_json::json;

use super::bundle::{self, Bundle, Entry};
use super::classes;
use super::verdict::printable;

/// Turn class files into text that can be edited and assembled again
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cupping disasm Hello.class --minimal -o Hello.jasm
  cupping disasm app.jar -d text")]
pub struct Disasm {
    /// Class files, jars and folders
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Write the text to this file instead of standard output; for many classes, to this folder or jar
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a file for each class under this folder, with a jar's other files
    #[arg(short, long, value_name = "DIR", conflicts_with = "output")]
    dir: Option<PathBuf>,
    /// Leave out what the assembler can work out: limits, frames and the constant pool
    #[arg(long)]
    minimal: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Disasm {
    pub fn run(self) -> Result<bool> {
        if let Some(output) = &self.output {
            bundle::check_apart(output, &self.paths)?;
        }
        match &self.paths[..] {
            [path] if is_class_file(path) && self.dir.is_none() => self.one(path),
            _ => self.many(),
        }
    }

    fn one(&self, path: &Path) -> Result<bool> {
        let Entry { origin, bytes, .. } = read_class_file(path)?;
        let (text, fault) = self.disassemble(&origin, &bytes)?;
        if let Some(output) = &self.output {
            bundle::write_file(output, text.as_bytes())?;
        }
        if self.json {
            classes::print_json(&json!({ "version": 1, "text": text, "error": fault }))?;
        } else if self.output.is_none() {
            classes::print(&text)?;
        }
        Ok(fault.is_none())
    }

    fn many(&self) -> Result<bool> {
        let mut entries = Vec::new();
        for path in &self.paths {
            if is_class_file(path) {
                entries.push(read_class_file(path)?);
            } else {
                entries.extend(bundle::read(path, ".class", self.output.as_deref())?);
            }
        }
        let by_name = self.output.as_deref().map(Bundle::by_name).transpose()?;
        let mut output = self.dir.as_deref().map(Bundle::folder).or(by_name);
        let (mut results, mut is_sound, mut namesakes) = (Vec::new(), true, HashMap::new());
        for entry @ Entry { name, origin, bytes } in &entries {
            let Some(stem) = name.strip_suffix(".class") else {
                if let Some(output) = &mut output {
                    output.carry_over(entry)?;
                }
                continue;
            };
            let (text, error) = self.disassemble(origin, bytes)?;
            is_sound &= error.is_none();
            if let Some(output) = &mut output {
                // Obfuscators give classes names that differ only in case, which many file systems confuse.
                let count = namesakes.entry(stem.to_lowercase()).and_modify(|count| *count += 1).or_insert(1);
                let number = if *count == 1 { String::new() } else { format!("~{count}") };
                let written = output.write(&format!("{stem}{number}.jasm"), text.as_bytes())?;
                results.push(json!({ "file": origin, "output": written, "error": error }));
            } else if self.json {
                results.push(json!({ "file": origin, "text": text, "error": error }));
            } else {
                classes::print(&format!("// {}\n{text}\n", printable(origin)))?;
            }
        }
        output.map(Bundle::finish).transpose()?;
        if self.json {
            classes::print_json(&json!({ "version": 1, "classes": results }))?;
        }
        Ok(is_sound)
    }

    /// The text, and why the class could only be shown as bytes.
    fn disassemble(&self, origin: &str, bytes: &[u8]) -> Result<(String, Option<String>)> {
        let text = try_disassemble(bytes, self.minimal).with_context(|| printable(origin))?;
        let fault = ClassFile::parse_prefix(bytes).err().map(|error| error.to_string());
        if let Some(fault) = &fault {
            eprintln!("{}: {fault}; it is shown as bytes", printable(origin));
        }
        Ok((text, fault))
    }
}

fn is_class_file(path: &Path) -> bool {
    !path.is_dir() && !bundle::is_jar(path)
}

fn read_class_file(path: &Path) -> Result<Entry> {
    let (origin, bytes) = (path.display().to_string(), read_file(path)?);
    ClassFile::version_of(&bytes).with_context(|| origin.clone())?;
    Ok(Entry { name: format!("{}.class", path.file_stem().unwrap_or_default().display()), origin, bytes })
}
