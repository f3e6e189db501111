//! The `StackMapTable` attribute (JVMS 4.7.4).

use crate::Result;
use crate::error::refuse;
use crate::wire::{Reader, Wire, wire_structs};

pub type StackMapTable = Vec<StackMapFrame>;

/// A frame, as a change to the one before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StackMapFrame {
    pub offset_delta: u16,
    pub change: FrameChange,
    /// Whether a `Same` or `SameLocals` frame takes its long form though the short one would do.
    pub extended: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FrameChange {
    Same,
    /// The same locals, and this one item on the stack.
    SameLocals(VerificationType),
    /// Drops one to three locals.
    Chop(u8),
    /// Adds one to three locals.
    Append(Vec<VerificationType>),
    Full {
        locals: Vec<VerificationType>,
        stack: Vec<VerificationType>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VerificationType {
    Top,
    Integer,
    Float,
    Double,
    Long,
    Null,
    UninitializedThis,
    /// An instance of the class at this pool index.
    Object(u16),
    /// The result of the `new` at this offset.
    Uninitialized(u16),
}

wire_structs! {
    /// An entry of the older `StackMap` attribute, which Java ME used and a JVM ignores.
    pub struct AbsoluteFrame {
        pub offset: u16,
        pub locals: Vec<VerificationType>,
        pub stack: Vec<VerificationType>,
    }
}

impl StackMapFrame {
    /// The first byte of the frame's encoding.
    pub fn frame_type(&self) -> u8 {
        let short = !self.extended && self.offset_delta < 64;
        match &self.change {
            FrameChange::Same if short => self.offset_delta as u8,
            FrameChange::SameLocals(_) if short => 64 + self.offset_delta as u8,
            FrameChange::SameLocals(_) => 247,
            FrameChange::Chop(count) => 251u8.wrapping_sub(*count),
            FrameChange::Same => 251,
            FrameChange::Append(locals) => 251u8.wrapping_add(locals.len() as u8),
            FrameChange::Full { .. } => 255,
        }
    }
}

/// Pairs each frame with its bytecode offset.
pub fn with_offsets(table: &[StackMapFrame]) -> impl Iterator<Item = (usize, &StackMapFrame)> {
    table.iter().scan(0, |next, frame| {
        let offset = *next + usize::from(frame.offset_delta);
        *next = offset + 1;
        Some((offset, frame))
    })
}

impl Wire<'_> for StackMapFrame {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let frame_type = reader.u8()?;
        let offset_delta = match frame_type {
            0..=127 => u16::from(frame_type % 64),
            128..=246 => refuse!("reserved frame type {frame_type}"),
            _ => reader.u16()?,
        };
        let change = match frame_type {
            0..=63 | 251 => FrameChange::Same,
            64..=247 => FrameChange::SameLocals(reader.read()?),
            248..=250 => FrameChange::Chop(251 - frame_type),
            252..=254 => FrameChange::Append(reader.list(usize::from(frame_type - 251))?),
            255 => FrameChange::Full { locals: reader.read()?, stack: reader.read()? },
        };
        let extended = matches!(frame_type, 247 | 251) && offset_delta < 64;
        Ok(Self { offset_delta, change, extended })
    }

    fn write(&self, out: &mut Vec<u8>) {
        let frame_type = self.frame_type();
        out.push(frame_type);
        if frame_type >= 128 {
            self.offset_delta.write(out);
        }
        match &self.change {
            FrameChange::Same | FrameChange::Chop(_) => {}
            FrameChange::SameLocals(item) => item.write(out),
            FrameChange::Append(locals) => locals.iter().for_each(|local| local.write(out)),
            FrameChange::Full { locals, stack } => {
                locals.write(out);
                stack.write(out);
            }
        }
    }
}

impl Wire<'_> for VerificationType {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(match reader.u8()? {
            0 => Self::Top,
            1 => Self::Integer,
            2 => Self::Float,
            3 => Self::Double,
            4 => Self::Long,
            5 => Self::Null,
            6 => Self::UninitializedThis,
            7 => Self::Object(reader.u16()?),
            8 => Self::Uninitialized(reader.u16()?),
            tag => refuse!("unknown verification type {tag}"),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Top => out.push(0),
            Self::Integer => out.push(1),
            Self::Float => out.push(2),
            Self::Double => out.push(3),
            Self::Long => out.push(4),
            Self::Null => out.push(5),
            Self::UninitializedThis => out.push(6),
            Self::Object(index) => (7u8, index).write(out),
            Self::Uninitialized(offset) => (8u8, offset).write(out),
        }
    }
}
