//! The zip format, read as the JDK reads it.
//!
//! Obfuscators damage whatever the JDK does not look at, so that other readers give up. The libraries for the format
//! check those parts, and so cannot be used. What counts is this. The record at the end gives the size of the central
//! directory, which lies just before it, and where it claims to be, which shows how much has been put in front of the
//! archive. The directory gives each entry's name, method, sizes and place. Of an entry's own header only the length
//! matters. Checksums, disk numbers and counts of entries are ignored.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use crate::read_bounded;

const LOCAL_HEADER: Record = Record { signature: b"PK\x03\x04", size: 30 };
const CENTRAL_HEADER: Record = Record { signature: b"PK\x01\x02", size: 46 };
const END: Record = Record { signature: b"PK\x05\x06", size: 22 };
const END_64: Record = Record { signature: b"PK\x06\x06", size: 56 };
const END_64_LOCATOR: Record = Record { signature: b"PK\x06\x07", size: 20 };

/// In a field of 32 bits, this says that the value is in a zip64 record.
const SEE_ZIP64: u64 = u32::MAX as u64;

const ZIP64_FIELD: u64 = 0x0001;
const TIMESTAMP_FIELD: u64 = 0x5455;

/// The fixed part of a structure.
struct Record {
    signature: &'static [u8; 4],
    size: usize,
}

impl Record {
    fn starts(&self, bytes: &[u8]) -> bool {
        bytes.len() >= self.size && bytes.starts_with(self.signature)
    }

    fn read_at(&self, file: &mut File, position: u64) -> Option<Vec<u8>> {
        read_at(file, position, self.size as u64).ok().filter(|bytes| self.starts(bytes))
    }
}

pub(crate) struct Entry {
    pub name: String,
    pub size: u64,
    pub modified: Modified,
    stored_size: u64,
    position: u64,
    method: u64,
    is_encrypted: bool,
}

/// When an entry was last changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modified {
    /// Seconds since 1970.
    At(i64),
    /// In whatever time zone the archive was made.
    On { year: i32, month: u32, day: u32 },
}

/// The entries, in the archive's order.
pub(crate) fn read_directory(file: &mut File) -> io::Result<Vec<Entry>> {
    let Directory { end, size, claimed_start } = Directory::find(file)?;
    let start = end.checked_sub(size).ok_or_else(|| damaged("the central directory has the wrong size"))?;
    let prefix = start.checked_sub(claimed_start).ok_or_else(|| damaged("the central directory is misplaced"))?;
    file.seek(SeekFrom::Start(start))?;
    let directory = read_bounded(file.take(size), size)?;
    let (mut entries, mut rest) = (Vec::new(), &directory[..]);
    while !rest.is_empty() {
        let (entry, length) = Entry::parse(rest, prefix).ok_or_else(|| damaged("the central directory is damaged"))?;
        entries.push(entry);
        rest = &rest[length..];
    }
    Ok(entries)
}

struct Directory {
    end: u64,
    size: u64,
    claimed_start: u64,
}

impl Directory {
    fn find(file: &mut File) -> io::Result<Self> {
        // The last record is followed by a comment of up to 64 KB.
        let length = file.metadata()?.len();
        let tail_start = length.saturating_sub(END.size as u64 + u64::from(u16::MAX));
        let tail = read_at(file, tail_start, length - tail_start)?;
        for offset in (0..tail.len()).rev().filter(|&offset| END.starts(&tail[offset..])) {
            let (record, end) = (&tail[offset..], tail_start + offset as u64);
            let short = Directory { end, size: number(record, 12, 4), claimed_start: number(record, 16, 4) };
            let directory = short.in_zip64(file).unwrap_or(short);
            // Where other bytes follow, the signature may be part of them.
            let ends_the_file = END.size + number(record, 20, 2) as usize == record.len();
            let start = directory.end.checked_sub(directory.size);
            if ends_the_file || start.is_some_and(|start| CENTRAL_HEADER.read_at(file, start).is_some()) {
                return Ok(directory);
            }
        }
        Err(damaged("it is not a jar or a zip archive"))
    }

    fn in_zip64(&self, file: &mut File) -> Option<Self> {
        let locator_start = self.end.checked_sub(END_64_LOCATOR.size as u64)?;
        let locator = END_64_LOCATOR.read_at(file, locator_start)?;
        // A script in front of the archive puts the locator out.
        let places = [number(&locator, 8, 8), locator_start.checked_sub(END_64.size as u64)?];
        let (end, record) = places.into_iter().find_map(|place| Some((place, END_64.read_at(file, place)?)))?;
        let long = Directory { end, size: number(&record, 40, 8), claimed_start: number(&record, 48, 8) };
        let agrees = |short, long| short == SEE_ZIP64 || short == long;
        (agrees(self.size, long.size) && agrees(self.claimed_start, long.claimed_start)).then_some(long)
    }
}

impl Entry {
    /// The entry whose central header `bytes` starts with, and the length of that.
    fn parse(bytes: &[u8], prefix: u64) -> Option<(Self, usize)> {
        if !CENTRAL_HEADER.starts(bytes) {
            return None;
        }
        let [name_length, extra_length, comment_length] = [28, 30, 32].map(|offset| number(bytes, offset, 2) as usize);
        let whole = bytes.get(..CENTRAL_HEADER.size + name_length + extra_length + comment_length)?;
        let (name, rest) = whole[CENTRAL_HEADER.size..].split_at(name_length);
        let extra = &rest[..extra_length];

        let mut long_values = extra_field(extra, ZIP64_FIELD).unwrap_or_default().chunks_exact(8);
        let [size, stored_size, position] = [24, 20, 42].map(|offset| match number(bytes, offset, 4) {
            SEE_ZIP64 => long_values.next().map_or(SEE_ZIP64, |value| number(value, 0, 8)),
            value => value,
        });
        let date = number(bytes, 14, 2) as u32;
        let modified = match extra_field(extra, TIMESTAMP_FIELD) {
            Some(field @ [flags, _, _, _, _, ..]) if flags & 1 != 0 => Modified::At(number(field, 1, 4) as i64),
            _ => Modified::On { year: 1980 + (date >> 9) as i32, month: date >> 5 & 15, day: date & 31 },
        };
        let entry = Entry {
            name: String::from_utf8_lossy(name).into_owned(),
            size,
            modified,
            stored_size,
            position: position.saturating_add(prefix),
            method: number(bytes, 10, 2),
            is_encrypted: number(bytes, 8, 2) & 1 != 0,
        };
        Some((entry, whole.len()))
    }

    pub fn read(&self, file: &mut File) -> io::Result<Vec<u8>> {
        /// Most classes are read in one call, and a small one costs little more.
        const BUFFER_SIZE: u64 = 32 << 10;
        let header = LOCAL_HEADER.read_at(file, self.position).ok_or_else(|| damaged("its header is damaged"))?;
        file.seek(SeekFrom::Current((number(&header, 26, 2) + number(&header, 28, 2)) as i64))?;
        let stored =
            BufReader::with_capacity(self.stored_size.clamp(1, BUFFER_SIZE) as usize, file.take(self.stored_size));
        // A class loader stops at the size that the directory gives, and so may the stream.
        let guess = self.size.min(self.stored_size.saturating_mul(8)).min(BUFFER_SIZE << 4);
        match self.method {
            _ if self.is_encrypted => Err(damaged("it is encrypted")),
            0 => read_bounded(stored.take(self.size), guess),
            8 => read_bounded(flate2::bufread::DeflateDecoder::new(stored).take(self.size), guess),
            method => Err(damaged(&format!("it has compression method {method}, which a JDK cannot read either"))),
        }
    }
}

fn extra_field(mut extra: &[u8], wanted: u64) -> Option<&[u8]> {
    loop {
        let (header, rest) = extra.split_at_checked(4)?;
        let (field, rest) = rest.split_at_checked(number(header, 2, 2) as usize)?;
        if number(header, 0, 2) == wanted {
            return Some(field);
        }
        extra = rest;
    }
}

/// The little-endian number at a place that is known to be within `bytes`.
fn number(bytes: &[u8], offset: usize, length: usize) -> u64 {
    bytes[offset..offset + length].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

fn read_at(file: &mut File, position: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(position))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

fn damaged(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason)
}
