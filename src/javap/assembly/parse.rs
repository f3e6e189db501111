//! Assembles a class, its members and their attributes.

use std::collections::HashMap;

use cupping_classfile::builder::{ClassBuilder, OwnedAttribute, OwnedMember};
use cupping_classfile::{Constant, Tag, Wire, mutf8};
use cupping_verifier::{Hierarchy, VerifyError, Wanted, compute_selected};

use super::lexer::{Result, Token, Tokens};
use super::schema::{self, Item};
use super::{AssemblyError, MAX_NESTING};
use crate::flag_names::{self, FlagNames};

/// The class file for `text`. `hierarchy` is asked where computed frames must merge two classes.
pub fn assemble(text: &str, hierarchy: &mut dyn Hierarchy) -> std::result::Result<Vec<u8>, AssemblyError> {
    let mut parser = Parser {
        tokens: Tokens::new(text)?,
        class: ClassBuilder { major_version: 61, ..ClassBuilder::default() },
        labels: HashMap::new(),
        bodies: HashMap::new(),
        depth: 0,
    };
    let start = parser.tokens.peek();
    let mut bytes = Vec::new();
    if start.text != ".bytes" {
        parser.class()?;
        let Parser { class, bodies, .. } = &mut parser;
        let nothing = Wanted { max_stack: false, max_locals: false, frames: false };
        let wanted = |method| bodies.get(&method).map_or(nothing, |body| body.wanted);
        compute_selected(class, hierarchy, &wanted).map_err(|error| parser.explain(&error, start))?;
        bytes = parser.class.to_bytes().map_err(|error| start.error(error))?;
    }
    if parser.tokens.accept(".bytes") {
        bytes.extend(parser.tokens.hex()?);
    }
    parser.tokens.expect_end()?;
    Ok(bytes)
}

pub(super) struct Parser<'t> {
    pub tokens: Tokens<'t>,
    pub class: ClassBuilder,
    /// The offsets of the labels of the latest code.
    pub labels: HashMap<&'t str, usize>,
    /// The code of each method that has some, by the method's position.
    pub bodies: HashMap<usize, Body<'t>>,
    depth: usize,
}

/// What is left to compute for a method's code, and where to point if that fails.
pub(super) struct Body<'t> {
    pub wanted: Wanted,
    pub start: Token<'t>,
    pub instructions: Vec<(usize, Token<'t>)>,
}

impl<'t> Parser<'t> {
    fn class(&mut self) -> Result<()> {
        // The pool is written last, out of the reader's way, but everything else refers to it.
        let pool_start = self.tokens.find(".pool");
        if let Some(start) = pool_start {
            self.tokens.position = start + 1;
            self.pool_section()?;
        }
        let pool_end = std::mem::take(&mut self.tokens.position);
        if self.tokens.accept(".version") {
            self.class.major_version = self.tokens.number()?;
            if self.tokens.peek().integer().is_some() {
                self.class.minor_version = self.tokens.number()?;
            }
        }
        self.tokens.expect(".class")?;
        self.class.access_flags = self.flags(flag_names::CLASS)?;
        self.class.this_class = self.index(Tag::Class)?;
        let has_super = self.tokens.accept(".super");
        self.class.super_class =
            if has_super { self.index(Tag::Class)? } else { self.class.pool.class("java/lang/Object") };
        loop {
            if Some(self.tokens.position) == pool_start {
                self.tokens.position = pool_end;
            } else if self.tokens.accept(".implements") {
                let interface = self.index(Tag::Class)?;
                self.class.interfaces.push(interface);
            } else if self.tokens.accept(".field") {
                let field = self.member(flag_names::FIELD, None)?;
                self.class.fields.push(field);
            } else if self.tokens.accept(".method") {
                let method = self.member(flag_names::METHOD, Some(self.class.methods.len()))?;
                self.class.methods.push(method);
            } else if matches!(self.tokens.peek().text, "" | ".bytes") {
                return Ok(());
            } else {
                let attribute = self.attribute(None)?;
                self.class.attributes.push(attribute);
            }
        }
    }

    fn explain(&self, error: &VerifyError, fallback: Token<'t>) -> AssemblyError {
        let text = |index| match self.class.pool.get(index) {
            Some(Constant::Utf8(text)) => mutf8::lossy(text),
            _ => "?".into(),
        };
        let is_culprit =
            |method: &OwnedMember| error.method() == Some(&(text(method.name_index) + text(method.descriptor_index)));
        let body = self.class.methods.iter().position(is_culprit).and_then(|method| self.bodies.get(&method));
        let place = body.map_or(fallback, |body| {
            body.instructions.iter().find(|found| Some(found.0) == error.offset()).map_or(body.start, |found| found.1)
        });
        let hint = "for code that is meant to be invalid, give `stack` and `locals`, and frames or `.noframes`";
        place.error(format_args!("cannot compute frames and limits: {} ({hint})", error.rule()))
    }

    fn flags(&mut self, set: FlagNames) -> Result<u16> {
        let mut access = 0;
        loop {
            let word = self.tokens.peek().text;
            access |= match set.iter().find(|(_, name)| name.to_lowercase() == word) {
                Some((bit, _)) => {
                    self.tokens.next();
                    *bit
                }
                None if word.starts_with("0x") => self.tokens.number()?,
                None => return Ok(access),
            };
        }
    }

    fn member(&mut self, set: FlagNames, method: Option<usize>) -> Result<OwnedMember> {
        Ok(OwnedMember {
            access_flags: self.flags(set)?,
            name_index: self.index(Tag::Utf8)?,
            descriptor_index: self.index(Tag::Utf8)?,
            attributes: self.optional_attributes(method)?,
        })
    }

    fn optional_attributes(&mut self, method: Option<usize>) -> Result<Vec<OwnedAttribute>> {
        if self.tokens.peek().text != "{" {
            return Ok(Vec::new());
        }
        self.list(u16::MAX.into(), |parser| parser.attribute(method))
    }

    /// At most `limit` entries between braces.
    pub(super) fn list<T>(&mut self, limit: usize, mut entry: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.open_brace()?;
        let mut entries = Vec::new();
        while !self.accept_closing_brace() {
            if entries.len() == limit {
                return Err(self.tokens.peek().error(format_args!("this list can have at most {limit} entries")));
            }
            entries.push(entry(self)?);
        }
        Ok(entries)
    }

    pub(super) fn open_brace(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.tokens.peek().error(format_args!("braces nest more than {MAX_NESTING} deep")));
        }
        self.tokens.expect("{")
    }

    pub(super) fn accept_closing_brace(&mut self) -> bool {
        let found = self.tokens.accept("}");
        self.depth -= usize::from(found);
        found
    }

    /// An attribute, which belongs to the `method` at that position if there is one.
    pub(super) fn attribute(&mut self, method: Option<usize>) -> Result<OwnedAttribute> {
        let token = self.tokens.next();
        let name = token.text.strip_prefix('.').unwrap_or_default();
        let data = match name {
            "attribute" => return Ok(OwnedAttribute { name_index: self.index(Tag::Utf8)?, data: self.tokens.hex()? }),
            "Code" => self.code(token, method)?.encode(),
            "StackMapTable" => self.frames()?.encode(),
            _ => self.items(
                schema::attribute(name).ok_or_else(|| token.unexpected("a directive, such as `.method` or `.Code`"))?,
            )?,
        };
        Ok(OwnedAttribute { name_index: self.class.pool.utf8(name), data })
    }

    pub(super) fn items(&mut self, items: &[Item]) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        items.iter().try_for_each(|&item| self.item(item, &mut out))?;
        Ok(out)
    }

    fn item(&mut self, item: Item, out: &mut Vec<u8>) -> Result<()> {
        let token = self.tokens.peek();
        match item {
            Item::Keyword(word) => self.tokens.expect(word)?,
            Item::U8 => out.push(self.tokens.number()?),
            Item::U16 => self.tokens.number::<u16>()?.write(out),
            Item::U32 => self.tokens.number::<u32>()?.write(out),
            Item::Index(usual) => self.index(usual)?.write(out),
            Item::Loadable => self.loadable()?.write(out),
            Item::Flags(set) => self.flags(set)?.write(out),
            Item::Offset => self.offset::<u16>()?.write(out),
            Item::Range => {
                let (start, end) = (self.offset::<u16>()?, self.offset::<i64>()?);
                let length = u16::try_from(end - i64::from(start))
                    .map_err(|_| token.error("the range ends before it starts"))?;
                (start, length).write(out);
            }
            Item::List(entry) => {
                let entries = self.list(u16::MAX.into(), |parser| parser.items(entry))?;
                (entries.len() as u16).write(out);
                out.extend(entries.concat());
            }
            Item::ShortList(entry) => {
                let entries = self.list(u8::MAX.into(), |parser| parser.items(entry))?;
                out.push(entries.len() as u8);
                out.extend(entries.concat());
            }
            Item::Choice(cases) => {
                let names = || cases.iter().map(|case| case.1).collect::<Vec<_>>().join(", ");
                let case = cases.iter().find(|case| self.tokens.accept(case.1));
                let &(byte, _, items) = case.ok_or_else(|| token.unexpected(&format!("one of {}", names())))?;
                out.push(byte);
                out.extend(self.items(items)?);
            }
            Item::Group(items) => out.extend(self.items(items)?),
            Item::Attributes => self.optional_attributes(None)?.write(out),
            Item::Hash => {
                let hash = Some(self.tokens.hex()?).filter(|hash| hash.len() <= u16::MAX.into());
                hash.ok_or_else(|| token.error("a hash can have at most 65535 bytes"))?.write(out);
            }
            Item::Text => out.extend(self.tokens.name()?),
        }
        Ok(())
    }

    /// A label of the code that has just been laid out, or a number.
    pub(super) fn offset<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let token = self.tokens.peek();
        if token.integer().is_some() {
            return self.tokens.number();
        }
        let offset =
            *self.labels.get(self.tokens.next().text).ok_or_else(|| token.unexpected("a label of this code"))?;
        (offset as i128)
            .try_into()
            .map_err(|_| token.error(format_args!("offset {offset} is above the limit of 65535")))
    }
}
