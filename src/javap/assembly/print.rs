//! Disassembles a class, its members and their attributes.

use std::collections::HashMap;
use std::fmt::{Display, Write};

use cupping_classfile::builder::PoolBuilder;
use cupping_classfile::wire::Reader;
use cupping_classfile::{Attribute, Attributes, ClassFile, Code, Constant, FormatError, Member, Result, Tag, Wire};

use super::MAX_NESTING;
use super::print_code::Place;
use super::print_constant::quoted;
use super::schema::{self, Item};
use crate::MAX_LISTING_SIZE;
use crate::flag_names::{self, FlagNames};

/// Text that assembles to exactly `bytes`, whether or not they are a valid class. A class whose text would be
/// longer than [`MAX_LISTING_SIZE`] is given as bytes.
pub fn disassemble(bytes: &[u8]) -> String {
    try_disassemble(bytes, false).unwrap_or_else(|error| as_bytes(bytes, &error))
}

/// Text without what the assembler can work out: limits, frames, and the numbering of constants.
pub fn disassemble_minimal(bytes: &[u8]) -> String {
    try_disassemble(bytes, true).unwrap_or_else(|error| as_bytes(bytes, &error))
}

/// Either of those, or an error if the text would be too long.
pub fn try_disassemble(bytes: &[u8], minimal: bool) -> Result<String> {
    let (class, rest) = match ClassFile::parse_prefix(bytes) {
        Ok(parsed) => parsed,
        Err(error) => return Ok(as_bytes(bytes, &error)),
    };
    let (pool, (places, spellings, text)) = (PoolBuilder::from(&class.pool), Default::default());
    let mut printer = Printer { class: &class, pool, minimal, needs_pool: !minimal, places, spellings, text };
    printer.class();
    let mut text = printer.text;
    if !rest.is_empty() {
        text.line(".bytes");
        text.hex(rest);
    }
    if text.is_full() {
        return Err(FormatError::new(format!(
            "the text would be larger than the limit of {} MB",
            MAX_LISTING_SIZE >> 20
        )));
    }
    Ok(text.finish())
}

fn as_bytes(bytes: &[u8], error: &FormatError) -> String {
    let lines: String = bytes.chunks(BYTES_IN_A_LINE).map(|chunk| format!("\n    {}", hex::encode(chunk))).collect();
    let body = if bytes.len() <= BYTES_IN_A_LINE { format!(" {} ", hex::encode(bytes)) } else { lines + "\n" };
    format!("// This cannot be read as a class: {error}\n.bytes {{{body}}}\n")
}

const BYTES_IN_A_LINE: usize = 32;

/// Words, laid out in indented lines. A line's break is written when the next line starts.
#[derive(Default)]
pub(super) struct Text {
    pub out: String,
    pub depth: usize,
    /// Counts what was taken back too, so that it measures the work done.
    written: usize,
}

impl Text {
    fn finish(mut self) -> String {
        self.out.drain(..self.out.len() - self.out.trim_start().len());
        self.out + "\n"
    }

    /// Once it is full it ignores further text.
    pub fn is_full(&self) -> bool {
        self.written > MAX_LISTING_SIZE
    }

    fn append(&mut self, text: std::fmt::Arguments<'_>) {
        if !self.is_full() {
            let before = self.out.len();
            let _ = self.out.write_fmt(text);
            self.written += self.out.len() - before;
        }
    }

    pub fn word(&mut self, word: impl Display) {
        let space = if self.out.ends_with([' ', '\n']) { "" } else { " " };
        self.append(format_args!("{space}{word}"));
    }

    pub fn line(&mut self, start: impl Display) {
        let width = 4 * self.depth;
        self.append(format_args!("\n{:width$}{start}", ""));
    }

    pub fn blank_line(&mut self) {
        self.out.push('\n');
    }

    pub fn open(&mut self) {
        self.word('{');
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        if self.out.ends_with('{') { self.word('}') } else { self.line('}') }
    }

    pub fn hex(&mut self, bytes: &[u8]) {
        if bytes.len() <= BYTES_IN_A_LINE {
            return ["{", &hex::encode(bytes), "}"].into_iter().for_each(|word| self.word(word));
        }
        self.open();
        bytes.chunks(BYTES_IN_A_LINE).for_each(|chunk| self.line(hex::encode(chunk)));
        self.close();
    }
}

pub(super) struct Printer<'c> {
    pub class: &'c ClassFile<'c>,
    pub pool: PoolBuilder,
    pub minimal: bool,
    /// Whether the text depends on the numbering of the constants.
    pub needs_pool: bool,
    /// For the code being printed, what is at each offset.
    pub places: Vec<Place>,
    /// The spelling of each constant where some kind is expected. Most are printed many times.
    pub spellings: HashMap<(u16, Option<Tag>), Option<String>>,
    pub text: Text,
}

impl Printer<'_> {
    fn class(&mut self) {
        let class = self.class;
        self.text.line(format_args!(".version {} {}", class.major_version, class.minor_version));
        self.text.line(".class");
        self.flags(flag_names::CLASS, class.access_flags);
        self.reference(class.this_class, Some(Tag::Class));
        let interfaces = class.interfaces.iter().map(|&index| (".implements", index));
        for (directive, index) in [(".super", class.super_class)].into_iter().chain(interfaces) {
            self.text.line(directive);
            self.reference(index, Some(Tag::Class));
        }
        if !class.fields.is_empty() {
            self.text.blank_line();
        }
        class.fields.iter().for_each(|field| self.member(".field", flag_names::FIELD, field));
        for method in &class.methods {
            self.text.blank_line();
            self.member(".method", flag_names::METHOD, method);
        }
        if !class.attributes.is_empty() {
            self.text.blank_line();
        }
        class.attributes.iter().for_each(|attribute| self.attribute(attribute));
        if self.needs_pool {
            self.pool_section();
        }
    }

    fn flags(&mut self, set: FlagNames, access: u16) {
        flag_names::named(set, access).for_each(|name| self.text.word(name.to_lowercase()));
        if let unnamed @ 1.. = flag_names::unnamed(set, access) {
            self.text.word(format_args!("{unnamed:#06x}"));
        }
    }

    fn member(&mut self, directive: &str, set: FlagNames, member: &Member<'_>) {
        self.text.line(directive);
        self.flags(set, member.access_flags);
        self.reference(member.name_index, Some(Tag::Utf8));
        self.reference(member.descriptor_index, Some(Tag::Utf8));
        self.optional_attributes(member.attributes);
    }

    fn optional_attributes(&mut self, attributes: Attributes<'_>) {
        if !attributes.is_empty() {
            self.text.open();
            attributes.iter().for_each(|attribute| self.attribute(attribute));
            self.text.close();
        }
    }

    /// The attribute's name, if the assembler would give it the same index.
    pub(super) fn attribute_name(&self, attribute: Attribute<'_>) -> Option<&str> {
        let Constant::Utf8(name) = self.canonical(attribute.name_index)? else { return None };
        str::from_utf8(name).ok()
    }

    /// Prints the attribute's parts if it is known and well formed, and otherwise its bytes.
    pub(super) fn attribute(&mut self, attribute: Attribute<'_>) {
        if self.text.is_full() {
            return;
        }
        let (length, depth) = (self.text.out.len(), self.text.depth);
        let name = self.attribute_name(attribute).unwrap_or_default().to_owned();
        self.text.line(format_args!(".{name}"));
        if self.attribute_body(&name, attribute.data).is_err() {
            self.text.out.truncate(length);
            (self.text.depth, self.needs_pool) = (depth, true);
            self.text.line(".attribute");
            self.reference(attribute.name_index, Some(Tag::Utf8));
            self.text.hex(attribute.data);
        }
    }

    fn attribute_body(&mut self, name: &str, body: &[u8]) -> Result<()> {
        self.check_nesting()?;
        match name {
            // Only a member's own code is spelled out, so no code is printed inside other code.
            "Code" if self.text.depth == 1 => self.code(&Code::decode(body)?),
            "StackMapTable" => self.frames(&Vec::decode(body)?),
            _ => {
                let mut reader = Reader::new(body);
                self.items(schema::attribute(name).ok_or_else(|| FormatError::new("unknown attribute"))?, &mut reader)?;
                reader.finish()
            }
        }
    }

    fn check_nesting(&self) -> Result<()> {
        if self.text.depth + 2 < MAX_NESTING { Ok(()) } else { Err(FormatError::new("nested too deeply")) }
    }

    pub(super) fn items(&mut self, items: &[Item], reader: &mut Reader<'_>) -> Result<()> {
        items.iter().try_for_each(|&item| self.item(item, reader))
    }

    fn item(&mut self, item: Item, reader: &mut Reader<'_>) -> Result<()> {
        match item {
            Item::Keyword(word) => self.text.word(word),
            Item::U8 => self.text.word(reader.u8()?),
            Item::U16 => self.text.word(reader.u16()?),
            Item::U32 => self.text.word(reader.u32()?),
            Item::Index(usual) => self.reference(reader.u16()?, Some(usual)),
            Item::Loadable => self.reference(reader.u16()?, None),
            Item::Flags(set) => self.flags(set, reader.u16()?),
            Item::Offset => self.offset(reader.u16()?.into()),
            Item::Range => {
                let start = usize::from(reader.u16()?);
                self.offset(start);
                self.offset(start + usize::from(reader.u16()?));
            }
            Item::List(entry) => self.list(reader.u16()?, entry, reader)?,
            Item::ShortList(entry) => self.list(reader.u8()?.into(), entry, reader)?,
            Item::Choice(cases) => {
                let byte = reader.u8()?;
                let (_, word, items) =
                    cases.iter().find(|case| case.0 == byte).ok_or_else(|| FormatError::new("unknown tag"))?;
                self.text.word(word);
                self.items(items, reader)?;
            }
            Item::Group(items) => self.items(items, reader)?,
            Item::Attributes => self.optional_attributes(reader.read()?),
            Item::Hash => self.text.hex(&reader.read::<Vec<u8>>()?),
            Item::Text => self.text.word(quoted(reader.bytes(reader.rest().len())?)),
        }
        Ok(())
    }

    fn list(&mut self, count: u16, entry: &[Item], reader: &mut Reader<'_>) -> Result<()> {
        self.check_nesting()?;
        self.text.open();
        for _ in 0..count {
            self.text.line("");
            self.items(entry, reader)?;
        }
        self.text.close();
        Ok(())
    }
}
