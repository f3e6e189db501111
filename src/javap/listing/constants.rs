//! The constant pool's table, and constants as they appear in comments.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use cupping_classfile::{Constant, ConstantPool, Result, Tag, is_java_identifier, mutf8};

use super::decimal::{double_text, float_text};
use super::page::{decoded, escaped};
use super::{Dialect, Keep, Lister, MAX_LISTING_SIZE};

const UNKNOWN: &str = "???";

/// The text of each constant, made when it is first needed. Most are shown many times.
pub(super) struct Values {
    text: String,
    ranges: Vec<Option<Range<usize>>>,
    /// Escapes what javap loses of a string: a space at the end, and unpaired surrogates.
    exact_strings: bool,
    keep: Keep,
    dialect: Dialect,
}

impl Values {
    pub fn new(pool: &ConstantPool<'_>, dump: Option<Keep>, dialect: Dialect) -> Self {
        Self {
            text: String::with_capacity(pool.bytes().len() * 2),
            ranges: vec![None; pool.count().into()],
            exact_strings: dump.is_some(),
            keep: dump.unwrap_or(Keep::ALL),
            dialect,
        }
    }

    fn get(&mut self, pool: &ConstantPool<'_>, index: u16) -> Result<&str> {
        let range = self.range(pool, index)?;
        Ok(&self.text[range])
    }

    fn range(&mut self, pool: &ConstantPool<'_>, index: u16) -> Result<Range<usize>> {
        if let Some(Some(range)) = self.ranges.get(usize::from(index)) {
            return Ok(range.clone());
        }
        let constant = pool.get(index)?;
        // Each reference leads to a simpler kind of constant, so the recursion ends.
        let mut part = |index, tag| pool.expect(index, tag).and_then(|()| self.range(pool, index));
        let (first, second) = match constant {
            Constant::String(text) => return part(text, Tag::Utf8),
            Constant::FieldRef { class, name_and_type }
            | Constant::MethodRef { class, name_and_type }
            | Constant::InterfaceMethodRef { class, name_and_type } => {
                (part(class, Tag::Class)?, part(name_and_type, Tag::NameAndType)?)
            }
            Constant::Dynamic { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => {
                (0..0, part(name_and_type, Tag::NameAndType)?)
            }
            Constant::MethodHandle { reference, .. } => (0..0, part(reference, pool.member_ref(reference)?.tag)?),
            _ => (0..0, 0..0),
        };
        let (start, text) = (self.text.len(), &mut self.text);
        if start > MAX_LISTING_SIZE {
            return Ok(0..0);
        }
        text.extend_from_within(first);
        let is_exact = !self.keep.follows_javap();
        let name_text = if is_exact { escaped } else { decoded };
        match constant {
            Constant::Float(bits) if is_exact && f32::from_bits(bits).is_nan() => *text += &format!("NaN({bits:#x})f"),
            Constant::Double(bits) if is_exact && f64::from_bits(bits).is_nan() => *text += &format!("NaN({bits:#x})d"),
            Constant::Utf8(bytes) if self.exact_strings => push_exactly(text, bytes),
            Constant::Utf8(bytes) => push_escaped(text, &decoded(bytes)),
            Constant::Integer(value) => *text += itoa::Buffer::new().format(value),
            Constant::Long(value) => text.extend([itoa::Buffer::new().format(value), "l"]),
            Constant::Float(bits) => text.extend([&float_text(bits, self.dialect.shortest_digits), "f"]),
            Constant::Double(bits) => text.extend([&double_text(bits, self.dialect.shortest_digits), "d"]),
            Constant::Class(name) | Constant::Module(name) | Constant::Package(name) => {
                push_name(text, &name_text(pool.utf8(name)?))
            }
            Constant::MethodType(descriptor) => *text += &name_text(pool.utf8(descriptor)?),
            Constant::NameAndType { .. } => {
                let (name, descriptor) = pool.name_and_type(index)?;
                push_name(text, &name_text(name));
                text.extend([":", &name_text(descriptor)]);
            }
            Constant::Dynamic { .. } | Constant::InvokeDynamic { .. } if !self.keep.offsets => {}
            Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. } => {
                text.extend(["#", itoa::Buffer::new().format(bootstrap), ":"]);
            }
            Constant::MethodHandle { reference, .. } => {
                text.extend([pool.method_handle(index)?.0.name(), " "]);
                if is_exact && pool.tag(reference) == Some(Tag::InterfaceMethodRef) {
                    *text += "interface ";
                }
            }
            _ => text.push('.'),
        }
        text.extend_from_within(second);
        self.ranges[usize::from(index)] = Some(start..text.len());
        Ok(start..text.len())
    }
}

fn push_escaped(out: &mut String, text: &str) {
    let is_plain = |byte: u8| byte >= b' ' && !matches!(byte, b'"' | b'\'' | b'\\' | 0x7f | 0xc2);
    if text.bytes().fold(true, |plain, byte| plain & is_plain(byte)) {
        return out.push_str(text);
    }
    for character in text.chars() {
        let _ = match short_escape(character) {
            Some(letter) => write!(out, "\\{letter}"),
            None if character.is_control() => write!(out, "\\u{:04x}", u32::from(character)),
            None => out.write_char(character),
        };
    }
}

fn push_exactly(out: &mut String, bytes: &[u8]) {
    let (text, end) = bytes.strip_suffix(b" ").map_or((bytes, ""), |text| (text, "\\u0020"));
    match str::from_utf8(text) {
        Ok(text) => push_escaped(out, text),
        Err(_) => char::decode_utf16(mutf8::units(text)).for_each(|decoded| match decoded {
            Ok(character) => push_escaped(out, character.encode_utf8(&mut [0; 4])),
            Err(error) => *out += &format!("\\u{:04x}", error.unpaired_surrogate()),
        }),
    }
    *out += end;
}

fn short_escape(character: char) -> Option<char> {
    Some(match character {
        '\t' => 't',
        '\n' => 'n',
        '\r' => 'r',
        '\x08' => 'b',
        '\x0c' => 'f',
        '"' | '\'' | '\\' => character,
        _ => return None,
    })
}

/// A name, in quotes unless it is Java identifiers with slashes between them.
fn push_name(out: &mut String, name: &str) {
    let mut starts_part = true;
    let is_plain = name.chars().all(|character| {
        let is_first = std::mem::replace(&mut starts_part, character == '/');
        character.is_ascii_alphabetic() || (character == '/' && !is_first) || is_java_identifier(character, is_first)
    });
    if is_plain && !name.is_empty() {
        return out.push_str(name);
    }
    out.push('"');
    for character in name.chars() {
        match short_escape(character) {
            Some(letter @ ('\\' | '"' | 'n' | 't')) => out.extend(['\\', letter]),
            _ => out.push(character),
        }
    }
    out.push('"');
}

/// UTF-16 code units as a Java literal between `quote`s.
pub(super) fn literal(units: impl Iterator<Item = u16>, quote: char) -> String {
    let mut text = String::from(quote);
    for unit in units {
        let character = char::from_u32(unit.into()).unwrap_or_default();
        let _ = match short_escape(character) {
            Some(other @ ('"' | '\'')) if other != quote => text.write_char(other),
            Some(letter) => write!(text, "\\{letter}"),
            None if (' '..='~').contains(&character) => text.write_char(character),
            None => write!(text, "\\u{unit:04x}"),
        };
    }
    text.push(quote);
    text
}

impl<'a> Lister<'a> {
    pub(super) fn text_or_unknown(&mut self, text: Result<&'a [u8]>) -> Cow<'a, str> {
        let name_text = if self.keep.follows_javap() { decoded } else { escaped };
        self.noted(text).filter(|_| !self.page.is_full()).map_or(UNKNOWN.into(), name_text)
    }

    /// The text of a `Utf8` entry, without escapes.
    pub(super) fn utf8(&mut self, index: u16) -> Cow<'a, str> {
        self.text_or_unknown(self.pool.utf8(index))
    }

    pub(super) fn put_utf8(&mut self, index: u16) -> &mut super::Page {
        let text = self.utf8(index);
        self.page.put_lines(&text)
    }

    /// The name of a class, a module or a package, with dots.
    pub(super) fn put_java_name(&mut self, index: u16, tag: Tag) -> &mut super::Page {
        let name = self.text_or_unknown(self.pool.text_of(index, tag));
        self.page.put_lines(&name.replace('/', "."))
    }

    pub(super) fn value(&mut self, index: u16) -> String {
        let value =
            self.values.get(self.pool, index).map(|value| if self.page.is_full() { "" } else { value }.to_owned());
        self.noted(value).unwrap_or_else(|| UNKNOWN.to_owned())
    }

    pub(super) fn put_value(&mut self, index: u16) -> &mut super::Page {
        match self.values.get(self.pool, index) {
            _ if self.page.is_full() => &mut self.page,
            Ok(value) => self.page.put_lines(value),
            Err(fault) => {
                self.noted::<()>(Err(fault));
                self.page.put(UNKNOWN)
            }
        }
    }

    /// A constant's kind and value. A member of the listed class goes without the class's name.
    pub(super) fn put_constant(&mut self, index: u16) -> &mut super::Page {
        let Some(constant) = (index != 0).then(|| self.noted(self.pool.get(index))).flatten() else {
            return self.page.put("#").number(index);
        };
        let (kind, shown) = match constant {
            Constant::FieldRef { class, name_and_type } => ("Field", Some((class, name_and_type))),
            Constant::MethodRef { class, name_and_type } => ("Method", Some((class, name_and_type))),
            Constant::InterfaceMethodRef { class, name_and_type } => ("InterfaceMethod", Some((class, name_and_type))),
            Constant::Integer(_) => ("int", None),
            Constant::Float(_) => ("float", None),
            Constant::Long(_) => ("long", None),
            Constant::Double(_) => ("double", None),
            Constant::Class(_) => ("class", None),
            _ => (constant.tag().name(), None),
        };
        self.page.put(kind).put(" ");
        self.put_value(shown.filter(|member| member.0 == self.class.this_class).map_or(index, |member| member.1))
    }

    /// Starts a line's comment after `#index`. Without the pool, the comment is all there is.
    pub(super) fn put_index(&mut self, index: u16) -> &mut Self {
        if !self.options.without_pool {
            self.page.put("#").number(index).comment();
        }
        self
    }

    /// A field's constant value, as `-constants` shows it.
    pub(super) fn put_initializer(&mut self, descriptor: &str, index: u16) {
        match (self.pool.get(index), descriptor) {
            (Ok(Constant::Integer(value)), "C") => self.page.put(&literal([value as u16].into_iter(), '\'')),
            (Ok(Constant::Integer(value)), "Z") => self.page.format(format_args!("{}", value == 1)),
            (Ok(Constant::String(_)), _) if !self.page.is_full() => {
                let text = self.noted(self.pool.string(index)).unwrap_or_default();
                self.page.put(&literal(mutf8::units(text), '"'))
            }
            _ => self.put_value(index),
        };
    }

    pub(super) fn constant_pool(&mut self) {
        self.page.open("Constant pool:");
        let width = self.pool.count().ilog10();
        for (index, constant) in self.pool.iter() {
            let is_modular = matches!(constant.tag(), Tag::Module | Tag::Package);
            let tag = if is_modular && self.options.dialect.omits_rarities { "Unknown" } else { constant.tag().name() };
            let page = self.page.spaces((width - index.ilog10()) as usize);
            page.put("#").number(index).put(" = ").put_in(19, tag);
            match constant {
                Constant::Class(text) | Constant::String(text) | Constant::Module(text) | Constant::Package(text) => {
                    page.put("#").number(text).comment()
                }
                Constant::MethodType(descriptor) => page.put("#").number(descriptor).comment().put(" "),
                Constant::FieldRef { class, name_and_type }
                | Constant::MethodRef { class, name_and_type }
                | Constant::InterfaceMethodRef { class, name_and_type } => {
                    page.put("#").number(class).put(".#").number(name_and_type).comment()
                }
                Constant::NameAndType { name: first, descriptor: second }
                | Constant::Dynamic { bootstrap: first, name_and_type: second }
                | Constant::InvokeDynamic { bootstrap: first, name_and_type: second } => {
                    page.put("#").number(first).put(":#").number(second).comment()
                }
                Constant::MethodHandle { kind, reference } => page.number(kind).put(":#").number(reference).comment(),
                _ => page,
            };
            self.put_value(index).end();
        }
        self.page.close();
    }
}
