//! Text in lines, with javap's indentation and comment column.

use std::borrow::Cow;
use std::fmt::{self, Write};

use cupping_classfile::mutf8;

use super::MAX_LISTING_SIZE;

const COMMENT_COLUMN: usize = 40;

/// Lines are indented when they get their first text, and lose their trailing spaces.
pub(super) struct Page {
    text: String,
    line_start: usize,
    /// In steps of two spaces.
    pub indent: usize,
    /// Counts dropped spaces too, so that it measures the work done.
    written: usize,
}

/// Modified UTF-8 as javap prints it: with a question mark for each unpaired surrogate.
pub(super) fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    let slowly = |_| char::decode_utf16(mutf8::units(bytes)).map(|unit| unit.unwrap_or('?')).collect();
    str::from_utf8(bytes).map_or_else(slowly, Cow::Borrowed)
}

/// A name with escapes for all that `decoded`, a line break or an editor's trimming would lose.
pub(super) fn escaped(bytes: &[u8]) -> Cow<'_, str> {
    if bytes.iter().all(|&byte| byte.is_ascii_graphic() && byte != b'\\') {
        return decoded(bytes);
    }
    let mut text = String::new();
    let mut units = char::decode_utf16(mutf8::units(bytes)).peekable();
    while let Some(unit) = units.next() {
        let _ = match unit {
            Ok(space) if space.is_whitespace() && units.peek().is_none() => write!(text, "\\u{:04x}", u32::from(space)),
            Ok(odd) if odd.is_control() || odd == '\\' => write!(text, "\\u{:04x}", u32::from(odd)),
            Ok(character) => text.write_char(character),
            Err(error) => write!(text, "\\u{:04x}", error.unpaired_surrogate()),
        };
    }
    Cow::Owned(text)
}

/// A place on a page.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    length: usize,
    line_start: usize,
    indent: usize,
}

impl Page {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { text: String::with_capacity(capacity), line_start: 0, indent: 0, written: 0 }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn mark(&self) -> Mark {
        Mark { length: self.text.len(), line_start: self.line_start, indent: self.indent }
    }

    /// Removes what was written after `mark`, and returns it.
    pub fn take_since(&mut self, mark: Mark) -> String {
        (self.line_start, self.indent) = (mark.line_start, mark.indent);
        self.text.split_off(self.text.floor_char_boundary(mark.length))
    }

    /// Puts back whole lines that were taken.
    pub fn put_back(&mut self, lines: &str) {
        self.text.push_str(lines);
        self.line_start = self.text.len();
    }

    /// Once a page is full it ignores further text, and its users skip their work.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.written > MAX_LISTING_SIZE
    }

    /// Appends text that has no line break.
    #[inline]
    pub fn put(&mut self, text: &str) -> &mut Self {
        if self.text.len() == self.line_start {
            self.pad(2 * self.indent);
        }
        if !self.is_full() {
            self.written += text.len();
            self.text.push_str(text);
        }
        self
    }

    /// Appends text from the class file, which may have line breaks.
    #[inline]
    pub fn put_lines(&mut self, text: &str) -> &mut Self {
        if !text.as_bytes().contains(&b'\n') {
            return self.put(text);
        }
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.end();
            }
            self.put(line);
        }
        self
    }

    pub fn format(&mut self, text: fmt::Arguments<'_>) -> &mut Self {
        let _ = self.write_fmt(text);
        self
    }

    #[inline]
    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    /// A number, aligned to the right of `width` columns.
    #[inline]
    pub fn number_in(&mut self, width: usize, number: impl itoa::Integer) -> &mut Self {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(number);
        self.spaces(width.saturating_sub(digits.len())).put(digits)
    }

    /// ASCII text, aligned to the left of `width` columns.
    #[inline]
    pub fn put_in(&mut self, width: usize, text: &str) -> &mut Self {
        self.put(text).spaces(width.saturating_sub(text.len()))
    }

    #[inline]
    pub fn spaces(&mut self, count: usize) -> &mut Self {
        self.put("").pad(count);
        self
    }

    #[inline]
    fn pad(&mut self, mut count: usize) {
        const SPACES: &str = "                                                                ";
        self.written += count;
        while count > 0 && !self.is_full() {
            let step = count.min(SPACES.len());
            self.text.push_str(&SPACES[..step]);
            count -= step;
        }
    }

    /// Moves to the comment column, and starts a comment.
    #[inline]
    pub fn comment(&mut self) -> &mut Self {
        let line = self.text[self.line_start..].trim_end_matches(' ');
        let width = if line.is_ascii() { line.len() } else { line.encode_utf16().count() };
        self.spaces((2 * self.indent + COMMENT_COLUMN).saturating_sub(width).max(1)).put("// ")
    }

    /// Ends the line.
    #[inline]
    pub fn end(&mut self) -> &mut Self {
        if !self.is_full() {
            self.text.truncate(self.text.trim_end_matches(' ').len());
            self.text.push('\n');
            self.line_start = self.text.len();
        }
        self
    }

    /// Ends the line with `text`, and indents what follows.
    pub fn open(&mut self, text: &str) -> &mut Self {
        self.put(text).end().indent += 1;
        self
    }

    pub fn close(&mut self) -> &mut Self {
        self.indent -= 1;
        self
    }
}

impl Write for Page {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.put_lines(text);
        Ok(())
    }
}
