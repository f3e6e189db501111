//! Assembly text: a class in a form that people edit. `docs/assembly.md` describes the language.
//!
//! Whatever has no symbolic spelling is written as a pool index or as bytes, so any sequence of
//! bytes, however invalid, comes back from [`disassemble`] and [`assemble`] unchanged.

mod lexer;
mod parse;
mod parse_code;
mod parse_constant;
mod print;
mod print_code;
mod print_constant;
mod schema;

use cupping_classfile::{Instruction, decode};

pub use parse::assemble;
pub use print::{disassemble, disassemble_minimal, try_disassemble};
pub(crate) use schema::target_name;

/// A fault in assembly text. Lines and columns count characters, from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct AssemblyError {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

/// How deep lists, annotation values and attributes may nest.
const MAX_NESTING: usize = 128;

/// Whether the assembler computes frames for this code when none are given.
fn needs_frames(major_version: u16, code: &[u8], has_handlers: bool) -> bool {
    let (mut offset, mut has_joins) = (0, has_handlers);
    while offset < code.len() {
        match decode(code, offset) {
            Ok((Instruction::Jsr(_) | Instruction::Ret(_), _)) | Err(_) => return false,
            Ok((instruction, next)) => {
                has_joins |=
                    instruction.targets().next().is_some() || (!instruction.falls_through() && next < code.len());
                offset = next;
            }
        }
    }
    has_joins && major_version >= 50
}
