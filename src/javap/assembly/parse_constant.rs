//! Reads references to constants, and the `.pool` section.

use cupping_classfile::{Constant, ReferenceKind, Tag};

use super::lexer::Result;
use super::parse::Parser;

/// The kind of member that a method handle usually refers to.
pub(super) fn usual_member(kind: ReferenceKind) -> Tag {
    match kind {
        ReferenceKind::InvokeInterface => Tag::InterfaceMethodRef,
        _ if kind <= ReferenceKind::PutStatic => Tag::FieldRef,
        _ => Tag::MethodRef,
    }
}

pub(super) fn is_member(tag: Tag) -> bool {
    matches!(tag, Tag::FieldRef | Tag::MethodRef | Tag::InterfaceMethodRef)
}

impl Parser<'_> {
    /// `#12`, or `none` for index 0.
    fn explicit_index(&mut self) -> Result<Option<u16>> {
        let token = self.tokens.peek();
        let Some(digits) = token.text.strip_prefix('#').or((token.text == "none").then_some("0")) else {
            return Ok(None);
        };
        self.tokens.next();
        digits.parse().map(Some).map_err(|_| token.unexpected("a pool index"))
    }

    /// A constant of the kind that is usual at this place. A member may name another kind of member.
    pub(super) fn index(&mut self, usual: Tag) -> Result<u16> {
        if let Some(index) = self.explicit_index()? {
            return Ok(index);
        }
        let named = Tag::from_name(self.tokens.peek().text).filter(|&tag| is_member(tag) && is_member(usual));
        self.tokens.position += usize::from(named.is_some());
        self.constant(named.unwrap_or(usual), false)
    }

    /// A literal, or a constant that starts with its kind.
    pub(super) fn loadable(&mut self) -> Result<u16> {
        if let Some(index) = self.explicit_index()? {
            return Ok(index);
        }
        let token = self.tokens.peek();
        let named = Tag::from_name(token.text);
        self.tokens.position += usize::from(named.is_some());
        let tag = match named {
            Some(tag) => tag,
            None if token.is_string() => Tag::String,
            None if token.integer().is_some() => Tag::Integer,
            None if !token.text.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit()) => {
                return Err(token.unexpected("a number, a string, or a kind of constant such as `Class`"));
            }
            None if token.text.ends_with('L') => Tag::Long,
            None if token.text.ends_with('f') => Tag::Float,
            None => Tag::Double,
        };
        self.constant(tag, false)
    }

    /// The parts of a constant. In the `.pool` section it is `pinned`: added even if an equal one exists.
    fn constant(&mut self, tag: Tag, pinned: bool) -> Result<u16> {
        let text;
        let part = |parser: &mut Self, tag| match pinned {
            true => parser.explicit_index()?.ok_or_else(|| parser.tokens.peek().unexpected("a pool index")),
            false => parser.index(tag),
        };
        let constant = match tag {
            Tag::Utf8 => {
                let token = self.tokens.peek();
                text = self.tokens.name()?;
                if text.len() > usize::from(u16::MAX) {
                    return Err(
                        token.error(format_args!("the text takes {} bytes, and the limit is 65535", text.len()))
                    );
                }
                Constant::Utf8(&text)
            }
            Tag::Integer => Constant::Integer(self.tokens.number()?),
            Tag::Long => Constant::Long(self.suffixed('L', "a long")?),
            Tag::Float if self.tokens.peek().text.starts_with("0x") => Constant::Float(self.tokens.number()?),
            Tag::Float => Constant::Float(self.suffixed::<f32>('f', "a float")?.to_bits()),
            Tag::Double if self.tokens.peek().text.starts_with("0x") => Constant::Double(self.tokens.number()?),
            Tag::Double => Constant::Double(self.suffixed::<f64>('d', "a double")?.to_bits()),
            Tag::Class => Constant::Class(part(self, Tag::Utf8)?),
            Tag::String => Constant::String(part(self, Tag::Utf8)?),
            Tag::MethodType => Constant::MethodType(part(self, Tag::Utf8)?),
            Tag::Module => Constant::Module(part(self, Tag::Utf8)?),
            Tag::Package => Constant::Package(part(self, Tag::Utf8)?),
            Tag::NameAndType => {
                Constant::NameAndType { name: part(self, Tag::Utf8)?, descriptor: part(self, Tag::Utf8)? }
            }
            Tag::FieldRef | Tag::MethodRef | Tag::InterfaceMethodRef => {
                let (class, name_and_type) = (part(self, Tag::Class)?, part(self, Tag::NameAndType)?);
                match tag {
                    Tag::FieldRef => Constant::FieldRef { class, name_and_type },
                    Tag::MethodRef => Constant::MethodRef { class, name_and_type },
                    _ => Constant::InterfaceMethodRef { class, name_and_type },
                }
            }
            Tag::MethodHandle if pinned => {
                Constant::MethodHandle { kind: self.tokens.number()?, reference: part(self, tag)? }
            }
            Tag::MethodHandle => {
                let token = self.tokens.next();
                let kind = ReferenceKind::from_name(token.text)
                    .ok_or_else(|| token.unexpected("a kind such as `REF_invokeStatic`"))?;
                Constant::MethodHandle { kind: kind as u8, reference: part(self, usual_member(kind))? }
            }
            Tag::Dynamic | Tag::InvokeDynamic => {
                let (bootstrap, name_and_type) = (self.tokens.number()?, part(self, Tag::NameAndType)?);
                match tag {
                    Tag::Dynamic => Constant::Dynamic { bootstrap, name_and_type },
                    _ => Constant::InvokeDynamic { bootstrap, name_and_type },
                }
            }
        };
        let pool = &mut self.class.pool;
        let index = if pinned { pool.push(constant) } else { pool.add(constant) };
        if pool.count() > usize::from(u16::MAX) {
            return Err(self.tokens.peek().error("the constant pool is full: the limit is 65535 slots"));
        }
        Ok(index)
    }

    fn suffixed<T: std::str::FromStr>(&mut self, suffix: char, expected: &str) -> Result<T> {
        let token = self.tokens.next();
        token.text.strip_suffix(suffix).unwrap_or(token.text).parse().map_err(|_| token.unexpected(expected))
    }

    pub(super) fn pool_section(&mut self) -> Result<()> {
        self.tokens.expect("{")?;
        while !self.tokens.accept("}") {
            self.tokens.expect(&format!("#{}", self.class.pool.count()))?;
            let token = self.tokens.next();
            self.constant(Tag::from_name(token.text).ok_or_else(|| token.unexpected("a kind of constant"))?, true)?;
        }
        Ok(())
    }
}
