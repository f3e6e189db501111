//! Assembles the `Code` attribute and its frames.

use std::collections::HashMap;

use cupping_classfile::builder::{CodeBuilder, Label, OwnedCode};
use cupping_classfile::descriptor::MethodDescriptor;
use cupping_classfile::stack_map::{FrameChange, StackMapFrame, StackMapTable, VerificationType};
use cupping_classfile::{Constant, ElementType, ExceptionHandler, Opcode, OperandLayout, Tag, Wire};
use cupping_verifier::Wanted;

use super::lexer::{Result, Token};
use super::needs_frames;
use super::parse::{Body, Parser};
use super::schema::VERIFICATION_TYPE;

/// The kind of constant that an opcode usually takes, or `None` if it takes any loadable one.
pub(super) fn usual_operand(opcode: Opcode) -> Option<Tag> {
    use Opcode::*;
    Some(match opcode {
        Ldc | LdcW | Ldc2W => return None,
        Getstatic | Putstatic | Getfield | Putfield => Tag::FieldRef,
        Invokevirtual | Invokespecial | Invokestatic => Tag::MethodRef,
        Invokeinterface => Tag::InterfaceMethodRef,
        Invokedynamic => Tag::InvokeDynamic,
        _ => Tag::Class,
    })
}

/// The count that `invokeinterface` should have for the method at `index`, if that can be told.
pub(super) fn usual_count<'p>(get: impl Fn(u16) -> Option<Constant<'p>>, index: u16) -> Option<u8> {
    let Constant::InterfaceMethodRef { name_and_type, .. } = get(index)? else { return None };
    let Constant::NameAndType { descriptor, .. } = get(name_and_type)? else { return None };
    let Constant::Utf8(descriptor) = get(descriptor)? else { return None };
    (MethodDescriptor::parse(descriptor).ok()?.parameter_slots() + 1).try_into().ok()
}

/// The instructions read so far.
#[derive(Default)]
struct Instructions<'t> {
    builder: CodeBuilder,
    /// Each label, where it was first named, and whether it has been defined.
    labels: HashMap<&'t str, (Label, Token<'t>, bool)>,
    sources: Vec<(Label, Token<'t>)>,
}

impl<'t> Instructions<'t> {
    fn entry(&mut self, name: &'t str, token: Token<'t>) -> &mut (Label, Token<'t>, bool) {
        self.labels.entry(name).or_insert_with(|| (self.builder.new_label(), token, false))
    }

    fn target(&mut self, token: Token<'t>) -> Label {
        self.entry(token.text, token).0
    }

    fn define(&mut self, name: &'t str, token: Token<'t>) -> Result<()> {
        let (label, _, is_defined) = self.entry(name, token);
        if std::mem::replace(is_defined, true) {
            return Err(token.error(format_args!("the label `{name}` is defined twice")));
        }
        let label = *label;
        self.builder.bind(label);
        Ok(())
    }
}

impl<'t> Parser<'t> {
    pub(super) fn code(&mut self, start: Token<'t>, method: Option<usize>) -> Result<OwnedCode> {
        let max_stack = self.tokens.accept("stack").then(|| self.tokens.number()).transpose()?;
        let max_locals = self.tokens.accept("locals").then(|| self.tokens.number()).transpose()?;
        self.open_brace()?;
        let Instructions { builder, labels, sources } = self.instructions()?;
        let undefined =
            labels.values().filter(|label| !label.2).map(|label| label.1.unexpected("a label of this code"));
        if let Some(error) = undefined.min_by_key(|error| (error.line, error.column)) {
            return Err(error);
        }
        let (mut code, layout) =
            builder.finish_with_layout(&mut self.class.pool).map_err(|error| start.error(error))?;
        let offset = |label| layout.offset(label).unwrap_or_default();
        let outer_labels = std::mem::replace(
            &mut self.labels,
            labels.into_iter().map(|(name, label)| (name, offset(label.0))).collect(),
        );

        let mut may_compute_frames = true;
        while !self.accept_closing_brace() {
            let token = self.tokens.peek();
            if self.tokens.accept(".noframes") {
                may_compute_frames = false;
            } else if self.tokens.accept(".catch") {
                let catch_type = if self.tokens.accept("any") { 0 } else { self.index(Tag::Class)? };
                let mut after = |word| self.tokens.expect(word).and_then(|()| self.offset());
                let (start_pc, end_pc, handler_pc) = (after("from")?, after("to")?, after("using")?);
                code.exception_table.push(ExceptionHandler { start_pc, end_pc, handler_pc, catch_type });
            } else if token.text.starts_with('.') {
                code.attributes.push(self.attribute(None)?);
            } else {
                return Err(token.unexpected("`}`, or a directive (instructions come before `.catch` and attributes)"));
            }
            if code.exception_table.len().max(code.attributes.len()) > u16::MAX.into() {
                return Err(token.error("code can have at most 65535 handlers, and as many attributes"));
            }
        }
        self.labels = outer_labels;

        (code.max_stack, code.max_locals) = (max_stack.unwrap_or(0), max_locals.unwrap_or(0));
        let frames = may_compute_frames
            && !code.attributes.iter().any(|attribute| self.class.pool.is_named(attribute, "StackMapTable"))
            && needs_frames(self.class.major_version, &code.code, !code.exception_table.is_empty());
        let wanted = Wanted { max_stack: max_stack.is_none(), max_locals: max_locals.is_none(), frames };
        if let Some(method) = method {
            let instructions = sources.into_iter().map(|(label, token)| (offset(label), token)).collect();
            self.bodies.entry(method).or_insert(Body { wanted, start, instructions });
        }
        Ok(code)
    }

    fn instructions(&mut self) -> Result<Instructions<'t>> {
        let mut code = Instructions::default();
        loop {
            let token = self.tokens.peek();
            if self.tokens.accept(".line") {
                code.builder.line(self.tokens.number()?);
            } else if self.tokens.accept(".bytes") {
                code.builder.raw(&self.tokens.hex()?);
            } else if token.text == "}" || token.text.starts_with('.') {
                return Ok(code);
            } else if let Some(name) = token.text.strip_suffix(':') {
                code.define(name, self.tokens.next())?;
            } else {
                code.sources.push((code.builder.here(), token));
                self.instruction(&mut code)?;
            }
        }
    }

    fn instruction(&mut self, code: &mut Instructions<'t>) -> Result<()> {
        use OperandLayout as L;
        let mut wide = self.tokens.accept("wide");
        let token = self.tokens.next();
        let mut opcode = Opcode::from_name(token.text).ok_or_else(|| token.unexpected("an instruction"))?;
        let (mut first, mut second) = (0, 0);
        match opcode.layout() {
            L::Local | L::Increment => {
                first = self.tokens.number::<u16>()?.into();
                if opcode == Opcode::Iinc {
                    second = self.tokens.number::<i16>()?.into();
                }
                wide |= first > 255 || i8::try_from(second).is_err();
            }
            _ if wide => return Err(token.error(format_args!("{} has no wide form", opcode.name()))),
            L::None | L::Wide => {}
            L::Byte => first = self.tokens.number::<i8>()?.into(),
            L::Short => first = self.tokens.number::<i16>()?.into(),
            L::ArrayType => {
                let token = self.tokens.next();
                let element = ElementType::PRIMITIVES.into_iter().find(|element| element.name() == token.text);
                first = element.ok_or_else(|| token.unexpected("a primitive type"))? as i32;
            }
            L::PoolByte | L::Pool | L::DynamicCall | L::InterfaceCall | L::MultiArray => {
                let index = match usual_operand(opcode) {
                    Some(usual) => self.index(usual)?,
                    None => self.loadable()?,
                };
                first = index.into();
                if opcode == Opcode::Ldc && index > 255 {
                    opcode = Opcode::LdcW;
                } else if matches!(opcode, Opcode::Invokeinterface | Opcode::Multianewarray) {
                    let is_implied = opcode == Opcode::Invokeinterface && self.tokens.peek().integer().is_none();
                    let implied = usual_count(|index| self.class.pool.get(index), index).filter(|_| is_implied);
                    second = implied.map_or_else(|| self.tokens.number(), Ok)?.into();
                }
            }
            L::Branch | L::WideBranch => {
                let target = code.target(self.tokens.next());
                code.builder.branch(opcode, target);
                return Ok(());
            }
            L::TableSwitch | L::LookupSwitch => return self.switch(code, token, opcode),
        }
        code.builder.exact(opcode, wide, first, second);
        Ok(())
    }

    fn switch(&mut self, code: &mut Instructions<'t>, start: Token<'t>, opcode: Opcode) -> Result<()> {
        let cases: Vec<(i32, _)> =
            self.list(usize::MAX, |parser| Ok((parser.tokens.number()?, code.target(parser.tokens.next()))))?;
        self.tokens.expect("default")?;
        let default = code.target(self.tokens.next());
        if opcode == Opcode::Lookupswitch {
            code.builder.lookup_switch(&cases, default);
        } else if !cases.is_empty() && cases.is_sorted_by(|first, second| first.0.checked_add(1) == Some(second.0)) {
            code.builder.table_switch(cases[0].0, &cases.iter().map(|case| case.1).collect::<Vec<_>>(), default);
        } else {
            return Err(start.error("a tableswitch needs one or more consecutive keys"));
        }
        Ok(())
    }

    pub(super) fn frames(&mut self) -> Result<StackMapTable> {
        let mut next_offset = 0;
        self.list(u16::MAX.into(), |parser| {
            let token = parser.tokens.peek();
            let offset = i64::from(parser.offset::<u32>()?);
            let offset_delta =
                u16::try_from(offset - next_offset).map_err(|_| token.error("frames must be in ascending order"))?;
            next_offset = offset + 1;
            let extended = parser.tokens.accept("extended");
            Ok(StackMapFrame { offset_delta, extended, change: parser.frame_change()? })
        })
    }

    fn frame_change(&mut self) -> Result<FrameChange> {
        let token = self.tokens.next();
        let mut types = || self.list(u16::MAX.into(), Self::verification_type);
        let change = match token.text {
            "same" => FrameChange::Same,
            "append" => FrameChange::Append(types()?),
            "full" => FrameChange::Full { locals: types()?, stack: types()? },
            "stack" => FrameChange::SameLocals(self.verification_type()?),
            "chop" => FrameChange::Chop(self.tokens.number()?),
            _ => return Err(token.unexpected("one of same, stack, chop, append, full")),
        };
        match &change {
            FrameChange::Chop(0 | 4..) => Err(token.error("a frame can drop 1 to 3 locals")),
            FrameChange::Append(locals) if !(1..=3).contains(&locals.len()) => {
                Err(token.error("a frame can add 1 to 3 locals"))
            }
            _ => Ok(change),
        }
    }

    fn verification_type(&mut self) -> Result<VerificationType> {
        let token = self.tokens.peek();
        VerificationType::decode(&self.items(&[VERIFICATION_TYPE])?).map_err(|error| token.error(error))
    }
}
