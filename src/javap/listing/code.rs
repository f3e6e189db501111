//! Instructions, exception handlers and stack map frames.

use cupping_classfile::descriptor::MethodDescriptor;
use cupping_classfile::instruction::{RawInstruction, decode_raw};
use cupping_classfile::stack_map::{AbsoluteFrame, FrameChange, StackMapTable, VerificationType, with_offsets};
use cupping_classfile::{Code, ElementType, Member, Opcode, OperandLayout, Switch};

use super::Lister;

impl<'a> Lister<'a> {
    pub(super) fn code(&mut self, code: &Code<'a>, method: &Member<'a>) {
        let descriptor = self.noted(method.descriptor(self.pool).and_then(MethodDescriptor::parse));
        let arguments = descriptor.map_or(0, |parsed| parsed.parameters().count()) + usize::from(!method.is_static());
        self.page.open("Code:").put("stack=").number(code.max_stack).put(", locals=").number(code.max_locals);
        self.page.put(", args_size=").number(arguments).end();
        self.instructions_and_handlers(code);
        self.attributes(code.attributes, None);
        self.offsets.clear();
        self.page.close();
    }

    /// The offset to show for a real one.
    pub(super) fn offset(&self, offset: impl Into<usize>) -> i32 {
        let offset = offset.into();
        *self.offsets.get(offset).unwrap_or(&offset) as i32
    }

    /// The start and length to show for a range of the code.
    pub(super) fn range(&self, start: u16, length: u16) -> (i32, i32) {
        (self.offset(start), self.offset(usize::from(start) + usize::from(length)) - self.offset(start))
    }

    pub(super) fn instructions_and_handlers(&mut self, code: &Code<'_>) {
        if self.options.without_pool {
            self.offsets = offsets_with_short_ldc(code.code);
        }
        let mut offset = 0;
        while offset < code.code.len() {
            let decoded = decode_raw(code.code, offset).map_err(|fault| fault.within(format_args!("offset {offset}")));
            let shown = self.offset(offset);
            self.page.number_in(4, shown).put(": ");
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
            self.page.end();
        }
        if code.exception_table.is_empty() {
            return;
        }
        self.page.open("Exception table:").put(" from    to  target type").end();
        for handler in &code.exception_table {
            for offset in [handler.start_pc, handler.end_pc, handler.handler_pc].map(|offset| self.offset(offset)) {
                self.page.put(" ").number_in(5, offset);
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
            L::Branch | L::WideBranch => {
                let target = self.offset(raw.first as usize);
                self.page.number(target);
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
            let target = self.offset(target);
            self.page.number_in(12, key).put(": ").number(target).end();
        }
        let default = self.offset(switch.default);
        self.page.put("     default: ").number(default).end().put("}").indent -= 3;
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
            self.page.put("frame_type = ").number(frame.frame_type()).put(" /* ").put(name).open(" */");
            if is_long {
                self.page.put("offset_delta = ").number(frame.offset_delta).end();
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
            let offset = self.offset(frame.offset);
            self.page.put("frame_type = 255 offset = ").number(offset).open("");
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
                    let offset = self.offset(offset);
                    self.page.put("uninitialized ").number(offset)
                }
            }
            .put(if position + 1 == types.len() { " " } else { "," });
        }
        self.page.put("]").end();
    }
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
