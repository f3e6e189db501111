//! `cupping disasm`: turns a class file into assembly text.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use cupping_classfile::ClassFile;
use serde_json::json;

use super::classes;

/// Turn a class file into text that can be edited and assembled again
#[derive(clap::Args)]
#[command(after_help = "Example:
  cupping disasm Hello.class --minimal -o Hello.jasm")]
pub struct Disasm {
    /// A class file
    file: PathBuf,
    /// Write the text to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Leave out what the assembler can work out: limits, frames and the constant pool
    #[arg(long)]
    minimal: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Disasm {
    pub fn run(self) -> Result<bool> {
        let bytes = cupping_classpath::read_file(&self.file)?;
        ClassFile::version_of(&bytes).with_context(|| self.file.display().to_string())?;
        let text =
            if self.minimal { cupping_javap::disassemble_minimal(&bytes) } else { cupping_javap::disassemble(&bytes) };
        let fault = ClassFile::parse_prefix(&bytes).err().map(|error| error.to_string());
        if let Some(output) = &self.output {
            fs::write(output, &text).with_context(|| format!("cannot write {}", output.display()))?;
        }
        if self.json {
            classes::print_json(&json!({ "version": 1, "text": text, "error": fault }))?;
        } else if self.output.is_none() {
            classes::print(&text)?;
        }
        if let Some(fault) = &fault {
            eprintln!("{}: {fault}; it is shown as bytes", self.file.display());
        }
        Ok(fault.is_none())
    }
}
