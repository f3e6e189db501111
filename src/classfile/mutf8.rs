//! Modified UTF-8 (JVMS 4.4.7): UTF-16 code units in one to three bytes each, NUL in two.

use std::borrow::Cow;

/// The UTF-16 code units of `bytes`. A byte that starts no sequence gives U+FFFD.
pub fn units(mut bytes: &[u8]) -> impl Iterator<Item = u16> + Clone + '_ {
    std::iter::from_fn(move || {
        let (unit, length) = first_unit(bytes).or(bytes.first().map(|_| (0xfffd, 1)))?;
        bytes = &bytes[length..];
        Some(unit)
    })
}

/// The first code unit and its length in bytes, if `bytes` starts with a whole sequence.
#[inline]
pub(crate) fn first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let low = |byte: u8| u16::from(byte & 0x3f);
    match *bytes {
        [a @ ..=0x7f, ..] => Some((a.into(), 1)),
        [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => Some((low(a) << 6 | low(b), 2)),
        [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => Some((u16::from(a) << 12 | low(b) << 6 | low(c), 3)),
        _ => None,
    }
}

pub fn to_utf16(bytes: &[u8]) -> Vec<u16> {
    units(bytes).collect()
}

pub fn from_utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut out = Vec::with_capacity(units.size_hint().0);
    let tail = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    for unit in units {
        match encoded_length(unit) {
            1 => out.push(unit as u8),
            2 => out.extend([0xc0 | (unit >> 6) as u8, tail(unit)]),
            _ => out.extend([0xe0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
        }
    }
    out
}

/// How many bytes a code unit takes.
#[inline]
pub fn encoded_length(unit: u16) -> usize {
    match unit {
        1..=0x7f => 1,
        0 | 0x80..=0x7ff => 2,
        _ => 3,
    }
}

pub fn from_str(text: &str) -> Cow<'_, [u8]> {
    // Without an early exit, the loop is vectorized.
    if text.bytes().fold(true, |alike, byte| alike & (1..0xf0).contains(&byte)) {
        Cow::Borrowed(text.as_bytes())
    } else {
        Cow::Owned(from_utf16(text.encode_utf16()))
    }
}

/// The text, with U+FFFD for each unpaired surrogate or malformed byte.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => Cow::Owned(String::from_utf16_lossy(&to_utf16(bytes))),
    }
}

/// Whether `bytes` is well formed. Class files before version 48 may use longer forms than needed.
pub fn is_valid(mut bytes: &[u8], allow_overlong: bool) -> bool {
    if bytes.is_ascii() {
        return !bytes.contains(&0);
    }
    while let Some((unit, length)) = first_unit(bytes) {
        if bytes[0] == 0 || (!allow_overlong && length != encoded_length(unit)) {
            return false;
        }
        bytes = &bytes[length..];
    }
    bytes.is_empty()
}
