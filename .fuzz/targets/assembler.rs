//! No text makes the assembler panic, and any bytes survive disassembly and assembly.

#![no_main]

use cupping_javap::{assemble, disassemble, disassemble_minimal};
use cupping_verifier::ClassFileHierarchy;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let hierarchy = &mut ClassFileHierarchy::new(|_: &[u8]| None);
    let assembled = str::from_utf8(input).ok().and_then(|text| assemble(text, hierarchy).ok());
    let bytes = assembled.as_deref().unwrap_or(input);
    assert_eq!(assemble(&disassemble(bytes), hierarchy).unwrap(), bytes);
    disassemble_minimal(bytes);
});
