//! Class files as text: the listing of `javap`, and assembly that can be edited and assembled again.

#![forbid(unsafe_code)]

mod assembly;
mod flag_names;

pub use assembly::{AssemblyError, assemble, disassemble, disassemble_minimal};
