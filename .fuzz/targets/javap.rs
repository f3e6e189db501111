//! No input makes a listing panic.

#![no_main]

use cupping_javap::{ListingOptions, dump, list};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = list(bytes, ListingOptions { verbose: true, ..ListingOptions::default() }, None);
    let _ = list(bytes, ListingOptions { code: true, lines: true, constants: true, ..ListingOptions::default() }, None);
    let _ = dump(bytes);
});
