//! Version 2.0 of the counter file: a header, then entries that each name and describe a value.
//!
//! Readers remember where a value lies, so every sample must add the same entries in the same order, and new ones last.

use std::time::Duration;

pub const FILE_SIZE: usize = 64 << 10;
const HEADER_SIZE: usize = 32;
const ENTRY_HEADER_SIZE: usize = 20;
/// Big-endian, unlike all that follows. Then: little-endian, version 2.0, ready to be read.
const SIGNATURE: [u8; 8] = [0xca, 0xfe, 0xc0, 0xc0, 1, 2, 0, 1];
const LONGEST_TEXT: usize = 1024;
const CHANGING_TEXT: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Long,
    Bytes,
}

/// The units and the variability have the codes of `jdk.internal.perf.Perf`.
#[derive(Clone, Copy)]
pub struct Meaning {
    pub kind: Kind,
    pub units: u8,
    pub variability: u8,
}

const NO_UNIT: u8 = 1;
const BYTES: u8 = 2;
const TICKS: u8 = 3;
const TEXT: u8 = 5;
const CONSTANT: u8 = 1;
const VARIABLE: u8 = 3;

#[derive(Default)]
pub struct Counters {
    entries: Vec<u8>,
    count: usize,
    /// The bytes that did not fit.
    overflow: usize,
}

impl Counters {
    pub fn add(&mut self, name: &str, meaning: Meaning, value: &[u8]) {
        let value_offset = (ENTRY_HEADER_SIZE + name.len() + 1).next_multiple_of(8);
        let (start, size) = (self.entries.len(), (value_offset + value.len()).next_multiple_of(8));
        if HEADER_SIZE + start + size > FILE_SIZE {
            self.overflow += size;
            return;
        }
        let (tag, vector_length) = if meaning.kind == Kind::Long { (b'J', 0) } else { (b'B', value.len()) };
        let is_supported = name.starts_with("java.") || name.starts_with("com.sun.");
        self.entries.extend([size, ENTRY_HEADER_SIZE, vector_length].into_iter().flat_map(int));
        self.entries.extend([tag, is_supported.into(), meaning.units, meaning.variability]);
        self.entries.extend(int(value_offset));
        self.entries.extend(name.as_bytes());
        self.entries.resize(start + value_offset, 0);
        self.entries.extend(value);
        self.entries.resize(start + size, 0);
        self.count += 1;
    }

    fn long(&mut self, name: &str, units: u8, value: u64) {
        self.add(name, Meaning { kind: Kind::Long, units, variability: VARIABLE }, &value.to_le_bytes());
    }

    pub fn number(&mut self, name: &str, value: u64) {
        self.long(name, NO_UNIT, value);
    }

    pub fn size(&mut self, name: &str, bytes: usize) {
        self.long(name, BYTES, bytes as u64);
    }

    /// A tick is a nanosecond.
    pub fn time(&mut self, name: &str, time: Duration) {
        self.long(name, TICKS, time.as_nanos() as u64);
    }

    pub fn fixed_text(&mut self, name: &str, text: &str) {
        self.text(name, CONSTANT, text, text.len().min(LONGEST_TEXT));
    }

    pub fn changing_text(&mut self, name: &str, text: &str) {
        self.text(name, VARIABLE, text, CHANGING_TEXT);
    }

    fn text(&mut self, name: &str, variability: u8, text: &str, room: usize) {
        let mut bytes = text.as_bytes()[..text.floor_char_boundary(room)].to_vec();
        bytes.resize(room + 1, 0);
        self.add(name, Meaning { kind: Kind::Bytes, units: TEXT, variability }, &bytes);
    }

    /// The part of the file that is in use.
    pub fn finish(self) -> Vec<u8> {
        let used = int(HEADER_SIZE + self.entries.len());
        // Readers look for new entries when this stamp has changed.
        let stamp = (self.count as u64).to_le_bytes();
        [&SIGNATURE[..], &used, &int(self.overflow), &stamp, &int(HEADER_SIZE), &int(self.count), &self.entries]
            .concat()
    }
}

fn int(value: usize) -> [u8; 4] {
    (value as u32).to_le_bytes()
}
