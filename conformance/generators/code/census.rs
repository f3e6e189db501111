//! Makes a program count the instructions that it executes. `Census.java` runs it, and prints the counts.

use cupping_classfile::Opcode;
use cupping_javap::{assemble, disassemble_minimal};

use super::KnownClasses;
use crate::{Case, Class};

const CENSUS: &str = "cupping.driver.Census";

/// `None` if a method becomes too long.
pub fn counting(case: &Case) -> Option<Case> {
    let count = |line: &str| match line.split_whitespace().next() {
        Some(first) if Opcode::ALL.iter().any(|opcode| opcode.name() == first) => {
            format!("ldc \"{first}\" invokestatic cupping/driver/Census count (Ljava/lang/String;)V {line}\n")
        }
        _ => format!("{line}\n"),
    };
    let text: String = disassemble_minimal(&case.classes[0].bytes).lines().map(count).collect();
    Some(Case {
        flags: case.flags.clone(),
        main: CENSUS.to_owned(),
        arguments: vec![case.main.clone()],
        classes: vec![Class { name: case.main.clone(), bytes: assemble(&text, &mut KnownClasses).ok()? }],
        support: &[CENSUS, "cupping.driver.Trace", "cupping.driver.Bootstraps"],
        ..Case::default()
    })
}
