//! The reader and the format checks never panic, and writing what was read gives the same bytes.

#![no_main]

use cupping_classfile::builder::ClassBuilder;
use cupping_classfile::{ClassFile, FormatOptions, parse_checked};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = parse_checked(bytes, FormatOptions::default());
    if let Ok(class) = ClassFile::parse(bytes) {
        assert_eq!(ClassBuilder::from(&class).to_bytes().unwrap(), bytes);
    }
});
