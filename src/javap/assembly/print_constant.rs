//! Spells references to constants, and the `.pool` section.

use std::fmt::Write;

use cupping_classfile::{Constant, ReferenceKind, Tag, mutf8};

use super::lexer::ends_word;
use super::parse_constant::{is_member, usual_member};
use super::print::Printer;
use crate::flag_names;

/// Text as a string literal. Bytes that are not modified UTF-8 are escaped one by one.
pub(super) fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    if !mutf8::is_valid(bytes, false) {
        let _ = bytes.iter().try_for_each(|byte| write!(text, "\\x{byte:02x}"));
        return text + "\"";
    }
    for decoded in char::decode_utf16(mutf8::units(bytes)) {
        let _ = match decoded {
            Ok(character @ ('"' | '\\' | '\n' | '\r' | '\t')) => write!(text, "{}", character.escape_default()),
            Ok(character) if is_visible(character) || character == ' ' => text.write_char(character),
            Ok(character) => {
                character.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(text, "\\u{unit:04x}"))
            }
            Err(error) => write!(text, "\\u{:04x}", error.unpaired_surrogate()),
        };
    }
    text + "\""
}

fn is_visible(character: char) -> bool {
    character.is_ascii_graphic() || character.is_alphanumeric()
}

/// Text as a bare word, unless it could then be read as something else.
fn name(bytes: &[u8]) -> String {
    use flag_names::{CLASS, FIELD, METHOD, MODULE, PARAMETER, REQUIRES};
    let is_keyword = |word: &str| {
        let mut flags = [CLASS, FIELD, METHOD, MODULE, PARAMETER, REQUIRES].into_iter().flatten();
        matches!(word, "" | "none" | "any")
            || Tag::from_name(word).is_some_and(is_member)
            || flags.any(|(_, flag)| flag.eq_ignore_ascii_case(word))
    };
    let is_word = |word: &&str| {
        word.chars().all(|character| is_visible(character) && !ends_word(character) && character.len_utf8() < 4)
            && !word.starts_with(['.', '#', '/', '0'])
            && !is_keyword(word)
    };
    str::from_utf8(bytes).ok().filter(is_word).map_or_else(|| quoted(bytes), str::to_owned)
}

fn number(constant: Constant<'_>) -> Option<String> {
    Some(match constant {
        Constant::Integer(value) => value.to_string(),
        Constant::Long(value) => format!("{value}L"),
        Constant::Float(bits) if f32::from_bits(bits).is_finite() => format!("{:?}f", f32::from_bits(bits)),
        Constant::Double(bits) if f64::from_bits(bits).is_finite() => format!("{:?}d", f64::from_bits(bits)),
        Constant::Float(bits) => format!("{bits:#x}"),
        Constant::Double(bits) => format!("{bits:#x}"),
        _ => return None,
    })
}

impl Printer<'_> {
    /// The constant at `index`, where a `usual` one is expected, or any loadable one for `None`.
    pub(super) fn reference(&mut self, index: u16, usual: Option<Tag>) {
        if self.text.is_full() {
            return;
        }
        if !self.spellings.contains_key(&(index, usual)) {
            let spelling = match usual {
                Some(usual) => self.spell(index, usual),
                None => self.spell_loadable(index),
            };
            self.spellings.insert((index, usual), spelling);
        }
        match &self.spellings[&(index, usual)] {
            Some(spelling) => self.text.word(spelling),
            None if index == 0 => self.text.word("none"),
            None => {
                self.needs_pool = true;
                self.text.word(format_args!("#{index}"));
            }
        }
    }

    /// The constant at `index`, if the assembler would choose that index for it.
    pub(super) fn canonical(&self, index: u16) -> Option<Constant<'_>> {
        self.pool.get(index).filter(|&constant| self.minimal || self.pool.find(constant) == Some(index))
    }

    fn spell_loadable(&self, index: u16) -> Option<String> {
        let tag = self.canonical(index)?.tag();
        let parts = self.spell(index, tag)?;
        let is_literal = matches!(tag, Tag::String | Tag::Integer | Tag::Long | Tag::Float | Tag::Double)
            && !parts.starts_with("0x");
        Some(if is_literal { parts } else { format!("{} {parts}", tag.name()) })
    }

    fn spell(&self, index: u16, usual: Tag) -> Option<String> {
        let constant = self.canonical(index)?;
        let tag = constant.tag();
        if tag != usual {
            return (is_member(tag) && is_member(usual)).then(|| self.spell_loadable(index))?;
        }
        Some(match constant {
            Constant::Utf8(text) => name(text),
            Constant::String(text) => match self.canonical(text)? {
                Constant::Utf8(text) => quoted(text),
                _ => return None,
            },
            Constant::Class(text) | Constant::MethodType(text) | Constant::Module(text) | Constant::Package(text) => {
                self.spell(text, Tag::Utf8)?
            }
            Constant::NameAndType { name, descriptor } => {
                format!("{} {}", self.spell(name, Tag::Utf8)?, self.spell(descriptor, Tag::Utf8)?)
            }
            Constant::FieldRef { class, name_and_type }
            | Constant::MethodRef { class, name_and_type }
            | Constant::InterfaceMethodRef { class, name_and_type } => {
                format!("{} {}", self.spell(class, Tag::Class)?, self.spell(name_and_type, Tag::NameAndType)?)
            }
            Constant::MethodHandle { kind, reference } => {
                let kind = ReferenceKind::from_byte(kind)?;
                format!("{} {}", kind.name(), self.spell(reference, usual_member(kind))?)
            }
            Constant::Dynamic { bootstrap, name_and_type } | Constant::InvokeDynamic { bootstrap, name_and_type } => {
                format!("{bootstrap} {}", self.spell(name_and_type, Tag::NameAndType)?)
            }
            _ => number(constant)?,
        })
    }

    pub(super) fn pool_section(&mut self) {
        self.text.blank_line();
        self.text.line("// This keeps the constants' numbers. New constants go after it.");
        self.text.line(".pool");
        self.text.open();
        for (index, constant) in self.class.pool.iter() {
            let parts = match constant {
                Constant::Utf8(text) => quoted(text),
                Constant::Class(text)
                | Constant::String(text)
                | Constant::MethodType(text)
                | Constant::Module(text)
                | Constant::Package(text) => format!("#{text}"),
                Constant::NameAndType { name: first, descriptor: second }
                | Constant::FieldRef { class: first, name_and_type: second }
                | Constant::MethodRef { class: first, name_and_type: second }
                | Constant::InterfaceMethodRef { class: first, name_and_type: second } => format!("#{first} #{second}"),
                Constant::MethodHandle { kind, reference } => format!("{kind} #{reference}"),
                Constant::Dynamic { bootstrap, name_and_type }
                | Constant::InvokeDynamic { bootstrap, name_and_type } => {
                    format!("{bootstrap} #{name_and_type}")
                }
                _ => number(constant).unwrap_or_default(),
            };
            self.text.line(format_args!("#{index} {} {parts}", constant.tag().name()));
        }
        self.text.close();
    }
}
