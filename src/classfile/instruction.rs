//! Decoded instructions: as they are encoded, and in a normal form that is easy to match on.
//!
//! Branch targets are absolute offsets, and are not checked here. One before the start of the
//! code wraps around, so it compares as beyond the end.

use crate::error::refuse;
use crate::wire::Reader;
use crate::{FormatError, Opcode, OperandLayout, Result};

/// An instruction, without the differences between its short, long and `wide` forms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    ConstNull,
    ConstInt(i32),
    ConstLong(i64),
    ConstFloat(f32),
    ConstDouble(f64),
    /// `ldc` and `ldc_w`.
    Ldc(u16),
    /// `ldc2_w`.
    Ldc2(u16),
    Load(ValueType, u16),
    Store(ValueType, u16),
    /// `Byte` stands for boolean arrays too.
    ArrayLoad(ElementType),
    ArrayStore(ElementType),
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
    /// The distance of a shift is always an int.
    Binary(BinaryOp, ValueType),
    Negate(ValueType),
    Iinc {
        local: u16,
        delta: i16,
    },
    Convert {
        from: ValueType,
        to: ValueType,
    },
    /// `i2b`, `i2c` and `i2s`.
    Narrow(ElementType),
    /// `lcmp` to `dcmpg`. `unordered` is the result when an operand is NaN.
    Compare {
        operands: ValueType,
        unordered: i8,
    },
    If {
        test: Test,
        condition: Condition,
        target: usize,
    },
    Goto(usize),
    Jsr(usize),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<ValueType>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    InvokeDynamic(u16),
    New(u16),
    /// An array of primitives.
    NewArray(ElementType),
    /// `anewarray`, with the index of the component's class.
    NewReferenceArray(u16),
    NewMultiArray {
        class: u16,
        dimensions: u8,
    },
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

/// The type of a value on the stack or in a local, in the order of the typed opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

/// The type of a field or of an array's elements. A primitive's number is its `newarray` operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ElementType {
    Boolean = 4,
    Char,
    Float,
    Double,
    Byte,
    Short,
    Int,
    Long,
    Reference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

/// What a conditional branch compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// An int with zero.
    IntZero,
    Ints,
    References,
    /// A reference with null.
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

/// A `tableswitch` or a `lookupswitch`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Switch<'a> {
    pub default: usize,
    /// The first key of a `tableswitch`, whose keys are consecutive.
    pub low: Option<i32>,
    offset: i32,
    table: &'a [u8],
}

/// An instruction as it is encoded. Its opcode's [`OperandLayout`] says what the operands mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawInstruction<'a> {
    /// Never `wide`: that prefix sets the flag instead.
    pub opcode: Opcode,
    pub wide: bool,
    /// A value, a local, a pool index, an absolute target or an array type.
    pub first: i32,
    /// An increment, a count of argument slots or of dimensions.
    pub second: i32,
    /// Whether the padding and reserved bytes, if any, are all zero.
    pub zero_padded: bool,
    pub switch: Switch<'a>,
}

/// Decodes the instruction at `offset`, and returns the offset of the next one with it.
// Returning an instruction through memory costs more than decoding it.
#[inline(always)]
pub fn decode(code: &[u8], offset: usize) -> Result<(Instruction<'_>, usize)> {
    let (raw, next) = decode_raw(code, offset)?;
    match raw.meaning() {
        Some(instruction) => Ok((instruction, next)),
        None => refuse!("newarray has the unknown element type {}", raw.first),
    }
}

/// Like [`decode`], but keeps the exact encoding.
#[inline(always)]
pub fn decode_raw(code: &[u8], offset: usize) -> Result<(RawInstruction<'_>, usize)> {
    let r = &mut Reader::new(code.get(offset..).unwrap_or_default());
    let mut opcode = read_opcode(r)?;
    let wide = opcode == Opcode::Wide;
    if wide {
        opcode = read_opcode(r)?;
    }
    let mut raw = RawInstruction::new(opcode);
    raw.wide = wide;
    read_operands(&mut raw, r, offset).map_err(|error| error.within(opcode.name()))?;
    Ok((raw, code.len() - r.rest().len()))
}

#[inline(always)]
fn read_opcode(reader: &mut Reader<'_>) -> Result<Opcode> {
    let byte = reader.u8().map_err(|_| FormatError::new("the code ends too early"))?;
    Opcode::from_byte(byte).ok_or_else(|| FormatError::new(format!("unknown opcode {byte}")))
}

#[inline(always)]
fn read_operands<'a>(raw: &mut RawInstruction<'a>, r: &mut Reader<'a>, at: usize) -> Result<()> {
    use OperandLayout as L;
    let offset = at as i32;
    (raw.first, raw.second) = match (raw.opcode.layout(), raw.wide) {
        (L::Local, true) | (L::Pool, false) => (r.u16()?.into(), 0),
        (L::Increment, true) => (r.u16()?.into(), r.read::<i16>()?.into()),
        (_, true) | (L::Wide, _) => refuse!("it has no wide form"),
        (L::None, _) => (0, 0),
        (L::Byte, _) => (r.read::<i8>()?.into(), 0),
        (L::Short, _) => (r.read::<i16>()?.into(), 0),
        (L::Local | L::PoolByte | L::ArrayType, _) => (r.u8()?.into(), 0),
        (L::Increment, _) => (r.u8()?.into(), r.read::<i8>()?.into()),
        (L::Branch, _) => (offset.wrapping_add(r.read::<i16>()?.into()), 0),
        (L::WideBranch, _) => (offset.wrapping_add(r.read()?), 0),
        (L::MultiArray, _) => (r.u16()?.into(), r.u8()?.into()),
        (layout @ (L::InterfaceCall | L::DynamicCall), _) => {
            let (index, count) = (r.u16()?, r.u8()?);
            raw.zero_padded = r.u8()? == 0 && (layout == L::InterfaceCall || count == 0);
            (index.into(), count.into())
        }
        (layout @ (L::TableSwitch | L::LookupSwitch), _) => {
            raw.zero_padded = r.bytes(3 - at % 4)?.iter().all(|&byte| byte == 0);
            raw.switch = Switch::read(r, offset, layout == L::TableSwitch)?;
            (0, 0)
        }
    };
    Ok(())
}

impl RawInstruction<'_> {
    /// The opcode, with operands of zero.
    #[inline]
    pub fn new(opcode: Opcode) -> Self {
        let switch = Switch::default();
        Self { opcode, wide: false, first: 0, second: 0, zero_padded: true, switch }
    }
}

impl<'a> Switch<'a> {
    fn read(reader: &mut Reader<'a>, offset: i32, is_table: bool) -> Result<Self> {
        let default = offset.wrapping_add(reader.read()?) as usize;
        let first: i32 = reader.read()?;
        let (low, size) = if is_table {
            let high: i32 = reader.read()?;
            if first > high {
                refuse!("its low key {first} is above its high key {high}");
            }
            (Some(first), (u64::from(high.abs_diff(first)) + 1) * 4)
        } else {
            let Ok(count) = u64::try_from(first) else { refuse!("it has {first} cases") };
            (None, count * 8)
        };
        let table = reader.bytes(size.try_into().unwrap_or(usize::MAX))?;
        Ok(Self { default, low, offset, table })
    }

    /// Each key and its target, in the order of the table.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (i32, usize)> + Clone + use<'a> {
        let Self { low, offset, table, .. } = *self;
        let (words, _) = table.as_chunks();
        let word = move |index: usize| i32::from_be_bytes(words[index]);
        let count = if low.is_some() { words.len() } else { words.len() / 2 };
        (0..count).map(move |index| {
            let (key, distance) = match low {
                Some(low) => (low.wrapping_add(index as i32), word(index)),
                None => (word(2 * index), word(2 * index + 1)),
            };
            (key, offset.wrapping_add(distance) as usize)
        })
    }
}

impl<'a> Instruction<'a> {
    /// For an instruction that only rearranges the stack: how many slots it pops, and which of them it pushes, where 0
    /// is the deepest.
    pub fn shuffle(&self) -> Option<(usize, &'static [usize])> {
        Some(match self {
            Self::Pop => (1, &[]),
            Self::Pop2 => (2, &[]),
            Self::Dup => (1, &[0, 0]),
            Self::DupX1 => (2, &[1, 0, 1]),
            Self::DupX2 => (3, &[2, 0, 1, 2]),
            Self::Dup2 => (2, &[0, 1, 0, 1]),
            Self::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Self::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Self::Swap => (2, &[1, 0]),
            _ => return None,
        })
    }

    /// Whether the next instruction runs straight after this one. After a `jsr` it does not.
    #[inline]
    pub fn falls_through(&self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Jsr(_) | Ret(_) | Switch(_) | Return(_) | Throw)
    }

    /// The locals that the instruction reads or writes.
    #[inline]
    pub fn locals(&self) -> std::ops::Range<usize> {
        let (first, count) = match *self {
            Self::Load(value_type, local) | Self::Store(value_type, local) => (local.into(), value_type.slots()),
            Self::Iinc { local, .. } | Self::Ret(local) => (local.into(), 1),
            _ => (0, 0),
        };
        first..first + count
    }

    /// The offsets that the instruction can jump to, a switch's default first.
    #[inline]
    pub fn targets(&self) -> impl Iterator<Item = usize> + use<'a> {
        let (first, switch) = match *self {
            Self::If { target, .. } | Self::Goto(target) | Self::Jsr(target) => (Some(target), Switch::default()),
            Self::Switch(switch) => (Some(switch.default), switch),
            _ => (None, Switch::default()),
        };
        first.into_iter().chain(switch.cases().map(|(_, target)| target))
    }
}

impl ValueType {
    #[inline]
    pub fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

impl ElementType {
    pub const PRIMITIVES: [Self; 8] = {
        use ElementType::*;
        [Boolean, Char, Float, Double, Byte, Short, Int, Long]
    };

    /// The type for an operand of `newarray`.
    pub fn from_array_type(code: u8) -> Option<Self> {
        Self::PRIMITIVES.get(usize::from(code).checked_sub(4)?).copied()
    }

    /// The type whose descriptors start with `first`.
    #[inline]
    pub fn from_descriptor(first: u8) -> Option<Self> {
        Some(match first {
            b'Z' => Self::Boolean,
            b'C' => Self::Char,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'B' => Self::Byte,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'L' | b'[' => Self::Reference,
            _ => return None,
        })
    }

    /// The first byte of the type's descriptor.
    pub fn descriptor(self) -> u8 {
        b"ZCFDBSIJL"[self as usize - 4]
    }

    /// A primitive's keyword.
    pub fn name(self) -> &'static str {
        ["boolean", "char", "float", "double", "byte", "short", "int", "long", "reference"][self as usize - 4]
    }

    #[inline]
    pub fn value_type(self) -> ValueType {
        match self {
            Self::Long => ValueType::Long,
            Self::Float => ValueType::Float,
            Self::Double => ValueType::Double,
            Self::Reference => ValueType::Reference,
            _ => ValueType::Int,
        }
    }
}

impl BinaryOp {
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

impl Condition {
    /// The condition that holds exactly when this one does not.
    #[must_use]
    pub fn negated(self) -> Self {
        [Self::Ne, Self::Eq, Self::Ge, Self::Lt, Self::Le, Self::Gt][self as usize]
    }
}
