//! Between `java.lang.String` and Rust's text.

use cupping_classfile::mutf8;

use crate::{Handle, JResult, Object, Thread, known};

const UTF16: u8 = 1;

/// A string's characters as the JDK stores them: Latin-1 if they all fit, or else UTF-16.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Text<'a> {
    pub bytes: &'a [u8],
    pub coder: u8,
}

impl Text<'_> {
    pub(crate) fn with_units<R>(units: impl Iterator<Item = u16> + Clone, work: impl FnOnce(Text) -> R) -> R {
        let coder = if units.clone().all(|unit| unit < 256) { 0 } else { UTF16 };
        let bytes: Vec<u8> = match coder {
            UTF16 => units.flat_map(u16::to_ne_bytes).collect(),
            _ => units.map(|unit| unit as u8).collect(),
        };
        work(Text { bytes: &bytes, coder })
    }

    pub(crate) fn with_mutf8<R>(bytes: &[u8], work: impl FnOnce(Text) -> R) -> R {
        if bytes.is_ascii() { work(Text { bytes, coder: 0 }) } else { Text::with_units(mutf8::units(bytes), work) }
    }
}

/// For objects that are strings.
impl Object {
    /// The characters, until the next safepoint.
    pub(crate) fn text<'a>(self) -> Text<'a> {
        let bytes = self.get_ref(&known::STRING_VALUE).map_or(&[][..], |value| value.elements());
        Text { bytes, coder: self.get(&known::STRING_CODER) }
    }

    /// The UTF-16 code units, until the next safepoint.
    pub fn units<'a>(self) -> impl ExactSizeIterator<Item = u16> + Clone + 'a {
        let Text { bytes, coder } = self.text();
        bytes.chunks_exact(1 << coder).map(|unit| u16::from_le_bytes([unit[0], unit.get(1).copied().unwrap_or(0)]))
    }

    /// Unpaired surrogates become U+FFFD.
    pub fn to_text(self) -> String {
        char::decode_utf16(self.units()).map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }

    pub fn to_mutf8(self) -> Vec<u8> {
        mutf8::from_utf16(self.units())
    }
}

impl Thread {
    pub fn new_string(&self, text: &str) -> JResult<Handle> {
        self.new_string_mutf8(&mutf8::from_str(text))
    }

    pub fn new_string_mutf8(&self, bytes: &[u8]) -> JResult<Handle> {
        Text::with_mutf8(bytes, |text| self.new_string_of(text))
    }

    pub fn new_string_utf16(&self, units: &[u16]) -> JResult<Handle> {
        Text::with_units(units.iter().copied(), |text| self.new_string_of(text))
    }

    /// `text` lies outside the heap.
    pub(crate) fn new_string_of(&self, text: Text) -> JResult<Handle> {
        let string = self.new_object(known::STRING.loaded())?;
        self.scope(|| {
            self.new_primitive_array(b'B', text.bytes).map(|value| string.set_ref(&known::STRING_VALUE, value))
        })?;
        string.set(&known::STRING_CODER, text.coder);
        Ok(string)
    }
}
