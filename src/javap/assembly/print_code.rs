//! Disassembles the `Code` attribute and its frames.

use cupping_classfile::attribute::LineNumberTable;
use cupping_classfile::instruction::{RawInstruction, decode_raw};
use cupping_classfile::stack_map::{FrameChange, StackMapTable, VerificationType, with_offsets};
use cupping_classfile::wire::Reader;
use cupping_classfile::{Code, Instruction, Opcode, OperandLayout, Result, Tag, Wire};

use super::needs_frames;
use super::parse_code::{usual_count, usual_operand};
use super::print::Printer;
use super::schema::VERIFICATION_TYPE;

/// What is at an offset of the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Inside,
    /// An instruction, the end, or bytes that cannot be decoded.
    Boundary,
    Labelled,
}

impl Printer<'_> {
    pub(super) fn code(&mut self, code: &Code<'_>) -> Result<()> {
        let mut instructions = Vec::new();
        let mut offset = 0;
        self.places = vec![Place::Inside; code.code.len() + 1];
        while offset < code.code.len() {
            let decoded = decode_raw(code.code, offset).ok();
            let next = decoded.map_or(code.code.len(), |(_, next)| next);
            instructions.push((offset..next, decoded.map(|(raw, _)| raw)));
            self.places[offset] = Place::Boundary;
            offset = next;
        }
        self.places[offset] = Place::Boundary;
        // An instruction that has no exact spelling is printed as bytes.
        for (_, instruction) in &mut instructions {
            let meaning = instruction.filter(|raw| raw.zero_padded).and_then(|raw| raw.meaning());
            match meaning.filter(|meaning| meaning.targets().all(|target| self.is_boundary(target))) {
                Some(meaning) => meaning.targets().for_each(|target| self.places[target] = Place::Labelled),
                None => *instruction = None,
            }
        }
        if !self.minimal {
            self.text.word(format_args!("stack {} locals {}", code.max_stack, code.max_locals));
        }
        self.text.open();
        // What follows the instructions is printed first, because it decides which of them get labels.
        let lines = self.inline_lines(code);
        let start = self.text.out.len();
        self.code_tables(code, !lines.is_empty());
        let tables = self.text.out.split_off(start);

        let mut lines = lines.iter().peekable();
        for (range, instruction) in instructions {
            self.label(range.start);
            while let Some(entry) = lines.next_if(|entry| usize::from(entry.start_pc) == range.start) {
                self.text.line(format_args!(".line {}", entry.line));
            }
            match instruction {
                Some(raw) => self.instruction(&raw),
                None => {
                    self.needs_pool = true;
                    self.text.line(".bytes");
                    self.text.hex(&code.code[range]);
                }
            }
        }
        self.label(code.code.len());
        self.text.out += &tables;
        self.text.close();
        self.places.clear();
        Ok(())
    }

    fn is_boundary(&self, offset: usize) -> bool {
        self.places.get(offset).is_some_and(|&place| place != Place::Inside)
    }

    fn label(&mut self, offset: usize) {
        if self.places[offset] == Place::Labelled {
            self.text.depth -= 1;
            self.text.line(format_args!("L{offset}:"));
            self.text.depth += 1;
        }
    }

    /// A label for `offset` if it can have one, and otherwise the number.
    pub(super) fn offset(&mut self, offset: usize) {
        if self.is_boundary(offset) {
            self.places[offset] = Place::Labelled;
            self.text.word(format_args!("L{offset}"));
        } else {
            self.text.word(offset);
        }
    }

    /// The first attribute's line numbers, if `.line` directives would assemble to the same table.
    fn inline_lines(&self, code: &Code<'_>) -> LineNumberTable {
        let first =
            code.attributes.iter().next().filter(|&first| self.attribute_name(first) == Some("LineNumberTable"));
        let starts_instruction = |offset: usize| offset < code.code.len() && self.is_boundary(offset);
        let fits = |lines: &LineNumberTable| {
            lines.is_sorted_by_key(|entry| entry.start_pc)
                && lines.iter().all(|entry| starts_instruction(entry.start_pc.into()))
        };
        first.and_then(|first| Wire::decode(first.data).ok()).filter(fits).unwrap_or_default()
    }

    fn code_tables(&mut self, code: &Code<'_>, lines_are_inline: bool) {
        for handler in &code.exception_table {
            self.text.line(".catch");
            match handler.catch_type {
                0 => self.text.word("any"),
                class => self.reference(class, Some(Tag::Class)),
            }
            for (word, offset) in [("from", handler.start_pc), ("to", handler.end_pc), ("using", handler.handler_pc)] {
                self.text.word(word);
                self.offset(offset.into());
            }
        }
        let has_frames = code.attributes.find(&self.class.pool, "StackMapTable").is_some();
        if !has_frames && needs_frames(self.class.major_version, code.code, !code.exception_table.is_empty()) {
            self.text.line(".noframes");
        }
        for attribute in code.attributes.iter().skip(lines_are_inline.into()) {
            if !(self.minimal && self.attribute_name(attribute) == Some("StackMapTable")) {
                self.attribute(attribute);
            }
        }
    }

    fn instruction(&mut self, raw: &RawInstruction<'_>) {
        use OperandLayout as L;
        self.text.line(if raw.wide { "wide" } else { "" });
        self.text.word(raw.opcode.name());
        match raw.opcode.layout() {
            L::None | L::Wide => {}
            L::Byte | L::Short | L::Local => self.text.word(raw.first),
            L::Increment => self.text.word(format_args!("{} {}", raw.first, raw.second)),
            L::Branch | L::WideBranch => self.offset(raw.first as usize),
            L::ArrayType => {
                if let Some(Instruction::NewArray(element)) = raw.meaning() {
                    self.text.word(element.name());
                }
            }
            L::PoolByte | L::Pool | L::DynamicCall | L::InterfaceCall | L::MultiArray => {
                let index = raw.first as u16;
                self.reference(index, usual_operand(raw.opcode));
                let has_odd_count = || usual_count(|index| self.pool.get(index), index) != Some(raw.second as u8);
                if raw.opcode == Opcode::Multianewarray || (raw.opcode == Opcode::Invokeinterface && has_odd_count()) {
                    self.text.word(raw.second);
                }
            }
            L::TableSwitch | L::LookupSwitch => {
                self.text.open();
                raw.switch.cases().for_each(|(key, target)| self.text.line(format_args!("{key} L{target}")));
                self.text.close();
                self.text.word(format_args!("default L{}", raw.switch.default));
            }
        }
    }

    pub(super) fn frames(&mut self, table: &StackMapTable) -> Result<()> {
        self.text.open();
        for (offset, frame) in with_offsets(table) {
            self.text.line("");
            self.offset(offset);
            if frame.extended {
                self.text.word("extended");
            }
            match &frame.change {
                FrameChange::Same => self.text.word("same"),
                FrameChange::Chop(count) => self.text.word(format_args!("chop {count}")),
                FrameChange::SameLocals(item) => self.types("stack", &[*item], "")?,
                FrameChange::Append(locals) => self.types("append {", locals, " }")?,
                FrameChange::Full { locals, stack } => {
                    self.types("full {", locals, " }")?;
                    self.types("{", stack, " }")?;
                }
            }
        }
        self.text.close();
        Ok(())
    }

    fn types(&mut self, before: &str, types: &[VerificationType], after: &str) -> Result<()> {
        self.text.word(before);
        types.iter().try_for_each(|item| self.items(&[VERIFICATION_TYPE], &mut Reader::new(&item.encode())))?;
        self.text.out += after;
        Ok(())
    }
}
