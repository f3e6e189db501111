//! Instructions, exception handlers and stack map frames.

use cupping_classfile::descriptor::MethodDescriptor;
use cupping_classfile::instruction::{RawInstruction, decode_raw};
use cupping_classfile::stack_map::{AbsoluteFrame, FrameChange, StackMapTable, VerificationType, with_offsets};
use cupping_classfile::{Code, ElementType, Member, Opcode, OperandLayout, Switch};

use super::{Labels, Lister, Page};

impl<'a> Lister<'a> {
    pub(super) fn code(&mut self, code: &Code<'a>, method: &Member<'a>) {
        let descriptor = self.noted(method.descriptor(self.pool).and_then(MethodDescriptor::parse));
        let arguments = descriptor.map_or(0, |parsed| parsed.parameters().count()) + usize::from(!method.is_static());
        self.page.open("Code:").put("stack=").number(code.max_stack).put(", locals=").number(code.max_locals);
        self.page.put(", args_size=").number(arguments);
        if self.keep.offsets {
            self.page.end();
            self.instructions_and_handlers(code);
            self.attributes(code.attributes, None);
        } else {
            self.labelled_code(code);
        }
        self.offsets.clear();
        self.page.close();
    }

    fn labelled_code(&mut self, code: &Code<'a>) {
        self.offsets = offsets_with_short_ldc(code.code);
        let size = self.offset(code.code.len());
        self.page.put(", size=").number(size).end();
        self.labels = Some(Labels::new(code, self.pool));
        // The tables are written first, because they can ask for more labels.
        let start = self.page.mark();
        self.attributes(code.attributes, None);
        let tables = self.page.take_since(start);
        self.instructions_and_handlers(code);
        self.page.put_back(&tables);
        self.labels = None;
    }

    /// The offset to show for a real one.
    fn offset(&self, offset: impl Into<usize>) -> i32 {
        let offset = offset.into();
        *self.offsets.get(offset).unwrap_or(&offset) as i32
    }

    /// The length to show for a range of the code.
    pub(super) fn length(&self, start: u16, length: u16) -> i32 {
        self.offset(end_of(start, length)) - self.offset(start)
    }

    /// A place's label, or else its offset.
    pub(super) fn offset_text(&mut self, offset: impl Into<usize>) -> String {
        let offset = offset.into();
        let label = self.labels.as_mut().and_then(|labels| labels.name(offset)).map(str::to_owned);
        label.unwrap_or_else(|| self.offset(offset).to_string())
    }

    /// A place's label or offset, aligned to the right of `width` columns.
    pub(super) fn put_offset(&mut self, width: usize, offset: impl Into<usize>) -> &mut Page {
        if self.labels.is_some() {
            let label = self.offset_text(offset);
            return self.page.format(format_args!("{label:>width$}"));
        }
        let shown = self.offset(offset);
        self.page.number_in(width, shown)
    }

    /// The label of a range's end, or else its length.
    pub(super) fn put_extent(&mut self, width: usize, start: u16, length: u16) -> &mut Page {
        if self.labels.is_some() {
            return self.put_offset(width, end_of(start, length));
        }
        let shown = self.length(start, length);
        self.page.number_in(width, shown)
    }

    fn label(&mut self, offset: usize) {
        if let Some(name) = self.labels.as_ref().and_then(|labels| labels.at(offset)) {
            self.page.put(name).put(":").end();
        }
    }

    pub(super) fn instructions_and_handlers(&mut self, code: &Code<'_>) {
        if self.options.without_pool && self.offsets.is_empty() {
            self.offsets = offsets_with_short_ldc(code.code);
        }
        let (mut offset, indent) = (0, self.page.indent);
        while offset < code.code.len() {
            let decoded = decode_raw(code.code, offset).map_err(|fault| fault.within(format_args!("offset {offset}")));
            if self.labels.is_some() {
                self.label(offset);
                self.page.indent += 1;
            } else {
                self.put_offset(4, offset).put(": ");
            }
            match self.noted(decoded) {
                Some((instruction, next)) => {
                    self.instruction(&instruction);
                    offset = next;
                }
                None => {
                    self.page.put("bytecode ").number(code.code[offset]);
                    offset += 1;
                }
            }
            self.page.end().indent = indent;
        }
        self.label(offset);
        if code.exception_table.is_empty() {
            return;
        }
        self.page.open("Exception table:").put(" from    to  target type").end();
        for handler in &code.exception_table {
            for offset in [handler.start_pc, handler.end_pc, handler.handler_pc] {
                self.page.put(" ");
                self.put_offset(5, offset);
            }
            if handler.catch_type == 0 {
                self.page.put("   any").end();
            } else {
                self.page.put("   Class ");
                self.put_value(handler.catch_type).end();
            }
        }
        self.page.close();
    }

    fn instruction(&mut self, raw: &RawInstruction<'_>) {
        use OperandLayout as L;
        let without_pool = self.options.without_pool;
        let name = if without_pool && raw.opcode == Opcode::LdcW { Opcode::Ldc } else { raw.opcode }.name();
        let (layout, suffix) = (raw.opcode.layout(), if raw.wide { "_w" } else { "" });
        self.page.put(name);
        let is_subroutine = matches!(raw.opcode, Opcode::Jsr | Opcode::JsrW | Opcode::Ret);
        if layout == L::None || is_subroutine && self.options.dialect.omits_rarities {
            self.page.put(suffix);
            return;
        }
        self.page.put_in(13usize.saturating_sub(name.len()), suffix).put(" ");
        match layout {
            L::None | L::Wide => {}
            L::Byte | L::Short | L::Local => _ = self.page.number(raw.first),
            L::Increment => _ = self.page.number(raw.first).put(", ").number(raw.second),
            L::ArrayType => {
                _ = self
                    .page
                    .put(" ")
                    .put(ElementType::from_array_type(raw.first as u8).map_or("???", ElementType::name))
            }
            L::Branch | L::WideBranch => _ = self.put_offset(0, raw.first as usize),
            L::PoolByte | L::Pool | L::DynamicCall if self.labels.is_some() => {
                self.put_constant(raw.first as u16);
                if !raw.zero_padded || raw.second != 0 {
                    self.page.put(", with reserved bytes that are not zero");
                }
                self.bootstrap_of(raw.first as u16, &mut Vec::new());
            }
            L::PoolByte | L::Pool => _ = self.put_index(raw.first as u16).put_constant(raw.first as u16),
            L::InterfaceCall | L::DynamicCall | L::MultiArray if without_pool => {
                self.put_constant(raw.first as u16).put(",  ").number(raw.second);
            }
            L::InterfaceCall | L::DynamicCall | L::MultiArray => {
                self.page.put("#").number(raw.first).put(",  ").number(raw.second).comment();
                self.put_constant(raw.first as u16);
            }
            L::TableSwitch | L::LookupSwitch => self.switch(&raw.switch),
        }
    }

    fn switch(&mut self, switch: &Switch<'_>) {
        let count = switch.cases().len();
        match switch.low {
            Some(low) => self.page.put("{ // ").number(low).put(" to ").number(i64::from(low) + count as i64 - 1),
            None => self.page.put("{ // ").number(count),
        };
        self.page.end().indent += 3;
        for (key, target) in switch.cases() {
            self.page.number_in(12, key).put(": ");
            self.put_offset(0, target).end();
        }
        self.page.put("     default: ");
        self.put_offset(0, switch.default).end().put("}").indent -= 3;
    }

    pub(super) fn frames(&mut self, table: &StackMapTable) {
        self.page.put("StackMapTable: number_of_entries = ").number(table.len()).open("");
        let mut next_offset = 0;
        for (offset, frame) in with_offsets(table) {
            let mut frame = std::borrow::Cow::Borrowed(frame);
            if !self.offsets.is_empty() {
                frame.to_mut().offset_delta = (self.offset(offset) - next_offset) as u16;
                next_offset = self.offset(offset) + 1;
            }
            let is_long = frame.frame_type() >= 128;
            let (name, locals, stack) = match &frame.change {
                FrameChange::Same => (if is_long { "same_frame_extended" } else { "same" }, None, None),
                FrameChange::SameLocals(item) => {
                    let name =
                        if is_long { "same_locals_1_stack_item_frame_extended" } else { "same_locals_1_stack_item" };
                    (name, None, Some(std::slice::from_ref(item)))
                }
                FrameChange::Chop(_) => ("chop", None, None),
                FrameChange::Append(locals) => ("append", Some(locals), None),
                FrameChange::Full { locals, stack } => ("full_frame", Some(locals), Some(&stack[..])),
            };
            if self.labels.is_some() {
                // Whether a frame needs its extended form depends on offsets.
                let name = name.trim_end_matches("_frame_extended");
                self.put_offset(0, offset).put(": ").put(name);
                if let FrameChange::Chop(count) = frame.change {
                    self.page.put(" ").number(count);
                }
                self.page.open("");
            } else {
                self.page.put("frame_type = ").number(frame.frame_type()).put(" /* ").put(name).open(" */");
                if is_long {
                    self.page.put("offset_delta = ").number(frame.offset_delta).end();
                }
            }
            locals.into_iter().for_each(|locals| self.frame_types("locals = [", locals));
            stack.into_iter().for_each(|stack| self.frame_types("stack = [", stack));
            self.page.close();
        }
        self.page.close();
    }

    pub(super) fn absolute_frames(&mut self, frames: Vec<AbsoluteFrame>) {
        self.page.put("StackMap: number_of_entries = ").number(frames.len()).open("");
        for frame in frames {
            self.page.put("frame_type = 255 offset = ");
            self.put_offset(0, frame.offset).open("");
            self.frame_types("locals = [", &frame.locals);
            self.frame_types("stack = [", &frame.stack);
            self.page.close();
        }
        self.page.close();
    }

    fn frame_types(&mut self, title: &str, types: &[VerificationType]) {
        self.page.put(title);
        for (position, item) in types.iter().enumerate() {
            let page = self.page.put(" ");
            match *item {
                VerificationType::Top => page.put("top"),
                VerificationType::Integer => page.put("int"),
                VerificationType::Float => page.put("float"),
                VerificationType::Double => page.put("double"),
                VerificationType::Long => page.put("long"),
                VerificationType::Null => page.put("null"),
                VerificationType::UninitializedThis => page.put("this"),
                VerificationType::Object(class) => self.put_constant(class),
                VerificationType::Uninitialized(offset) => {
                    page.put("uninitialized ");
                    self.put_offset(0, offset)
                }
            }
            .put(if position + 1 == types.len() { " " } else { "," });
        }
        self.page.put("]").end();
    }
}

pub(super) fn end_of(start: u16, length: u16) -> usize {
    usize::from(start) + usize::from(length)
}

/// Where each byte of `code`, and its end, would be if every `ldc_w` were an `ldc`.
fn offsets_with_short_ldc(code: &[u8]) -> Vec<usize> {
    let (mut offsets, mut moved) = (Vec::with_capacity(code.len() + 1), 0);
    while let Ok((raw, next)) = decode_raw(code, offsets.len()) {
        let (offset, length) = (offsets.len(), next - offsets.len());
        offsets.extend(moved..moved + length);
        moved += match raw.opcode {
            Opcode::LdcW => 2,
            Opcode::Tableswitch | Opcode::Lookupswitch => length + offset % 4 - moved % 4,
            _ => length,
        };
    }
    offsets.push(moved);
    offsets
}
