//! A bytecode assembler with labels.

use std::sync::LazyLock;

use super::{OwnedCode, PoolBuilder};
use crate::attribute::LineNumber;
use crate::descriptor::MethodDescriptor;
use crate::error::refuse;
use crate::instruction::RawInstruction;
use crate::{ElementType, ExceptionHandler, Instruction, Opcode, OperandLayout, Result, ValueType, Wire};

/// A place in the code, which may be used before it is [bound](CodeBuilder::bind).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(usize);

/// Collects instructions, and lays them out once all labels are known.
#[derive(Clone, Debug, Default)]
pub struct CodeBuilder {
    items: Vec<Item>,
    label_count: usize,
    handlers: Vec<([Label; 3], u16)>,
    lines: Vec<(Label, u16)>,
}

#[derive(Clone, Debug)]
enum Item {
    Bytes(Vec<u8>),
    Label(Label),
    /// `far` is set once the target is found to be out of a two-byte offset's reach.
    Branch {
        opcode: Opcode,
        target: Label,
        far: bool,
    },
    /// `low` is the first key of a `tableswitch`, whose own keys are not written.
    Switch {
        low: Option<i32>,
        default: Label,
        cases: Vec<(i32, Label)>,
    },
}

/// Where the labels ended up.
#[derive(Clone, Debug)]
pub struct Layout(Vec<Option<usize>>);

impl Layout {
    pub fn offset(&self, label: Label) -> Result<usize> {
        match self.0.get(label.0) {
            Some(&Some(offset)) => Ok(offset),
            _ => refuse!("label {} is used but never bound", label.0),
        }
    }

    fn short_offset(&self, label: Label) -> Result<u16> {
        let offset = self.offset(label)?;
        u16::try_from(offset).or_else(|_| refuse!("offset {offset} is above the limit of 65535"))
    }
}

impl CodeBuilder {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    /// Puts `label` before the next instruction.
    pub fn bind(&mut self, label: Label) -> &mut Self {
        self.items.push(Item::Label(label));
        self
    }

    /// A new label, bound before the next instruction.
    pub fn here(&mut self) -> Label {
        let label = self.new_label();
        self.bind(label);
        label
    }

    /// Appends bytes as they are.
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        match self.items.last_mut() {
            Some(Item::Bytes(last)) => last.extend_from_slice(bytes),
            _ => self.items.push(Item::Bytes(bytes.to_vec())),
        }
        self
    }

    /// An instruction without operands.
    pub fn op(&mut self, opcode: Opcode) -> &mut Self {
        self.raw(&[opcode as u8])
    }

    /// Exactly this opcode, with the operands of a [`RawInstruction`], cut to their width.
    /// Branches and switches have methods of their own.
    pub fn exact(&mut self, opcode: Opcode, wide: bool, first: i32, second: i32) -> &mut Self {
        use OperandLayout as L;
        let ([.., a, b], [.., c, d]) = (first.to_be_bytes(), second.to_be_bytes());
        let operands: &[u8] = match (opcode.layout(), wide) {
            (L::Local, true) | (L::Short | L::Pool, _) => &[a, b],
            (L::Increment, true) => &[a, b, c, d],
            (L::Local | L::Byte | L::PoolByte | L::ArrayType, _) => &[b],
            (L::Increment, false) => &[b, d],
            (L::InterfaceCall | L::DynamicCall, _) => &[a, b, d, 0],
            (L::MultiArray, _) => &[a, b, d],
            _ => &[],
        };
        if wide {
            self.op(Opcode::Wide);
        }
        self.op(opcode).raw(operands)
    }

    /// The operand-free opcode that means `instruction`, if there is one.
    pub fn opcode_for(instruction: Instruction<'_>) -> Option<Opcode> {
        static MEANINGS: LazyLock<Vec<(Opcode, Instruction<'static>)>> = LazyLock::new(|| {
            let bare = Opcode::ALL.iter().filter(|opcode| opcode.layout() == OperandLayout::None);
            bare.filter_map(|&opcode| Some((opcode, RawInstruction::new(opcode).meaning()?))).collect()
        });
        MEANINGS.iter().find(|(_, meaning)| *meaning == instruction).map(|&(opcode, _)| opcode)
    }

    /// An instruction whose operand is a pool index: a field, a call, `new`, a cast and so on.
    /// For `invokeinterface`, see [`invoke_interface`](Self::invoke_interface).
    pub fn indexed(&mut self, opcode: Opcode, index: u16) -> &mut Self {
        self.exact(opcode, false, index.into(), 0)
    }

    /// `invokeinterface`, with the count of argument slots that `descriptor` calls for.
    pub fn invoke_interface(&mut self, index: u16, descriptor: &str) -> &mut Self {
        let parsed = MethodDescriptor::parse(descriptor.as_bytes());
        let slots = parsed.map_or(0, |parsed| parsed.parameter_slots());
        self.exact(Opcode::Invokeinterface, false, index.into(), slots as i32 + 1)
    }

    pub fn new_array(&mut self, element: ElementType) -> &mut Self {
        self.exact(Opcode::Newarray, false, element as i32, 0)
    }

    pub fn new_multi_array(&mut self, class: u16, dimensions: u8) -> &mut Self {
        self.exact(Opcode::Multianewarray, false, class.into(), dimensions.into())
    }

    /// `ldc` or `ldc_w`.
    pub fn ldc(&mut self, index: u16) -> &mut Self {
        self.indexed(if index < 256 { Opcode::Ldc } else { Opcode::LdcW }, index)
    }

    /// Pushes an int, in the shortest way.
    pub fn int(&mut self, pool: &mut PoolBuilder, value: i32) -> &mut Self {
        match value {
            -1..=5 => self.raw(&[(Opcode::Iconst0 as i32 + value) as u8]),
            -0x80..=0x7f => self.exact(Opcode::Bipush, false, value, 0),
            -0x8000..=0x7fff => self.exact(Opcode::Sipush, false, value, 0),
            _ => self.ldc(pool.integer(value)),
        }
    }

    pub fn long(&mut self, pool: &mut PoolBuilder, value: i64) -> &mut Self {
        match value {
            0 | 1 => self.raw(&[Opcode::Lconst0 as u8 + value as u8]),
            _ => self.indexed(Opcode::Ldc2W, pool.long(value)),
        }
    }

    pub fn float(&mut self, pool: &mut PoolBuilder, value: f32) -> &mut Self {
        match [0f32, 1.0, 2.0].iter().position(|small| small.to_bits() == value.to_bits()) {
            Some(small) => self.raw(&[Opcode::Fconst0 as u8 + small as u8]),
            None => self.ldc(pool.float(value)),
        }
    }

    pub fn double(&mut self, pool: &mut PoolBuilder, value: f64) -> &mut Self {
        match [0f64, 1.0].iter().position(|small| small.to_bits() == value.to_bits()) {
            Some(small) => self.raw(&[Opcode::Dconst0 as u8 + small as u8]),
            None => self.indexed(Opcode::Ldc2W, pool.double(value)),
        }
    }

    pub fn load(&mut self, kind: ValueType, local: u16) -> &mut Self {
        self.typed_local(Opcode::Iload, Opcode::Iload0, kind, local)
    }

    pub fn store(&mut self, kind: ValueType, local: u16) -> &mut Self {
        self.typed_local(Opcode::Istore, Opcode::Istore0, kind, local)
    }

    fn typed_local(&mut self, long: Opcode, short: Opcode, kind: ValueType, at: u16) -> &mut Self {
        if at < 4 {
            return self.raw(&[short as u8 + kind as u8 * 4 + at as u8]);
        }
        self.exact(Opcode::ALL[long as usize + kind as usize], at > 255, at.into(), 0)
    }

    pub fn ret(&mut self, local: u16) -> &mut Self {
        self.exact(Opcode::Ret, local > 255, local.into(), 0)
    }

    pub fn iinc(&mut self, local: u16, delta: i16) -> &mut Self {
        let wide = local > 255 || i8::try_from(delta).is_err();
        self.exact(Opcode::Iinc, wide, local.into(), delta.into())
    }

    /// A jump of any kind. If its target is too far, it becomes (or skips over) a wide jump.
    pub fn branch(&mut self, opcode: Opcode, target: Label) -> &mut Self {
        let far = opcode.layout() == OperandLayout::WideBranch;
        self.items.push(Item::Branch { opcode, target, far });
        self
    }

    pub fn table_switch(&mut self, low: i32, targets: &[Label], default: Label) -> &mut Self {
        let cases = targets.iter().map(|&target| (0, target)).collect();
        self.items.push(Item::Switch { low: Some(low), default, cases });
        self
    }

    /// The cases are written in the order given. A valid switch has ascending keys.
    pub fn lookup_switch(&mut self, cases: &[(i32, Label)], default: Label) -> &mut Self {
        self.items.push(Item::Switch { low: None, default, cases: cases.to_vec() });
        self
    }

    /// Adds an entry to the exception table. A `catch_type` of zero catches everything.
    pub fn handler(&mut self, start: Label, end: Label, to: Label, catch_type: u16) -> &mut Self {
        self.handlers.push(([start, end, to], catch_type));
        self
    }

    /// Says that the next instruction starts a source line.
    pub fn line(&mut self, line: u16) -> &mut Self {
        let label = self.here();
        self.lines.push((label, line));
        self
    }

    /// Lays the code out. `max_stack` and `max_locals` are left at zero.
    pub fn finish(self, pool: &mut PoolBuilder) -> Result<OwnedCode> {
        let (code, _) = self.finish_with_layout(pool)?;
        if code.code.len() > usize::from(u16::MAX) {
            refuse!("the code takes {} bytes, and the limit is 65535", code.code.len());
        }
        Ok(code)
    }

    /// Like [`finish`](Self::finish), but allows any length, and says where the labels are.
    pub fn finish_with_layout(mut self, pool: &mut PoolBuilder) -> Result<(OwnedCode, Layout)> {
        let layout = self.settle()?;
        let mut body = OwnedCode::default();
        for item in &self.items {
            item.write(&layout, &mut body.code)?;
        }
        for &([start, end, handler], catch_type) in &self.handlers {
            body.exception_table.push(ExceptionHandler {
                start_pc: layout.short_offset(start)?,
                end_pc: layout.short_offset(end)?,
                handler_pc: layout.short_offset(handler)?,
                catch_type,
            });
        }
        if !self.lines.is_empty() {
            let entry = |&(at, line)| Ok(LineNumber { start_pc: layout.short_offset(at)?, line });
            let lines = self.lines.iter().map(entry).collect::<Result<Vec<_>>>()?;
            body.attributes.push(pool.attribute("LineNumberTable", &lines));
        }
        Ok((body, layout))
    }

    /// Widens branches until all reach their targets. They only grow, so this ends.
    fn settle(&mut self) -> Result<Layout> {
        loop {
            let mut layout = Layout(vec![None; self.label_count]);
            let mut offsets = Vec::with_capacity(self.items.len());
            let mut offset = 0;
            for item in &self.items {
                if let Item::Label(label) = item
                    && layout.0[label.0].replace(offset).is_some()
                {
                    refuse!("label {} is bound twice", label.0);
                }
                offsets.push(offset);
                offset += item.size(offset);
            }
            let mut settled = true;
            for (item, offset) in self.items.iter_mut().zip(offsets) {
                if let Item::Branch { target, far: far @ false, .. } = item
                    && i16::try_from(layout.offset(*target)? as i64 - offset as i64).is_err()
                {
                    (*far, settled) = (true, false);
                }
            }
            if settled {
                return Ok(layout);
            }
        }
    }
}

/// The wide jump that does the work of a far branch, and the opposite test that skips it, if any.
fn far_form(opcode: Opcode) -> (Option<u8>, Opcode) {
    match opcode {
        Opcode::Goto | Opcode::GotoW => (None, Opcode::GotoW),
        Opcode::Jsr | Opcode::JsrW => (None, Opcode::JsrW),
        // Opposite tests are neighbours in the opcode table.
        Opcode::Ifnull | Opcode::Ifnonnull => (Some(opcode as u8 ^ 1), Opcode::GotoW),
        _ => (Some(((opcode as u8 + 1) ^ 1).wrapping_sub(1)), Opcode::GotoW),
    }
}

impl Item {
    fn size(&self, offset: usize) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Label(_) => 0,
            Self::Branch { far: false, .. } => 3,
            Self::Branch { opcode, .. } => far_form(*opcode).0.map_or(5, |_| 8),
            Self::Switch { low: Some(_), cases, .. } => 16 - offset % 4 + 4 * cases.len(),
            Self::Switch { low: None, cases, .. } => 12 - offset % 4 + 8 * cases.len(),
        }
    }

    fn write(&self, layout: &Layout, out: &mut Vec<u8>) -> Result<()> {
        let distance = |to: Label, from: usize| -> Result<i32> { Ok(layout.offset(to)?.wrapping_sub(from) as i32) };
        let start = out.len();
        match *self {
            Self::Bytes(ref bytes) => out.extend_from_slice(bytes),
            Self::Label(_) => {}
            Self::Branch { opcode, target, far: false } => {
                (opcode as u8, distance(target, start)? as i16).write(out);
            }
            Self::Branch { opcode, target, far: true } => {
                let (skip, jump) = far_form(opcode);
                if let Some(skip) = skip {
                    (skip, 8i16).write(out);
                }
                (jump as u8, distance(target, out.len())?).write(out);
            }
            Self::Switch { low, default, ref cases } => {
                out.push(low.map_or(Opcode::Lookupswitch, |_| Opcode::Tableswitch) as u8);
                out.resize(out.len().next_multiple_of(4), 0);
                distance(default, start)?.write(out);
                let count = cases.len() as i32;
                match low {
                    Some(low) => (low, low.wrapping_add(count - 1)).write(out),
                    None => count.write(out),
                }
                for &(key, target) in cases {
                    if low.is_none() {
                        key.write(out);
                    }
                    distance(target, start)?.write(out);
                }
            }
        }
        Ok(())
    }
}
