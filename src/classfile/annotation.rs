//! Annotations (JVMS 4.7.16 to 4.7.22). An `AnnotationDefault` body is one [`ElementValue`].

use crate::Result;
use crate::error::refuse;
use crate::wire::{Reader, ShortList, Wire, wire_structs};

/// How deep arrays and annotations may nest in an element's value.
pub const MAX_NESTING: usize = 256;

pub type Annotations = Vec<Annotation>;
pub type ParameterAnnotations = ShortList<Annotations>;
pub type TypeAnnotations = Vec<TypeAnnotation>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotation {
    pub type_index: u16,
    /// The index of each element's name, and its value.
    pub elements: Vec<(u16, ElementValue)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ElementValue {
    /// A primitive, tagged by its descriptor, or a string, tagged `s`.
    Constant {
        tag: u8,
        index: u16,
    },
    Enum {
        type_index: u16,
        name_index: u16,
    },
    Class(u16),
    Annotation(Annotation),
    Array(Vec<ElementValue>),
}

/// Which use of a type is annotated: `target_type`, and the `target_info` that goes with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub kind: u8,
    pub info: TargetInfo,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TargetInfo {
    TypeParameter(u8),
    Supertype(u16),
    Bound { parameter: u8, bound: u8 },
    Empty,
    FormalParameter(u8),
    Throws(u16),
    LocalVariable(Vec<LocalRange>),
    Catch(u16),
    Offset(u16),
    TypeArgument { offset: u16, argument: u8 },
}

wire_structs! {
    pub struct TypeAnnotation {
        pub target: Target,
        pub path: ShortList<PathStep>,
        pub annotation: Annotation,
    }

    pub struct LocalRange {
        pub start_pc: u16,
        pub length: u16,
        pub slot: u16,
    }

    pub struct PathStep {
        pub kind: u8,
        pub argument: u8,
    }
}

fn read_annotation(reader: &mut Reader<'_>, depth: usize) -> Result<Annotation> {
    let type_index = reader.u16()?;
    let elements = (0..reader.u16()?).map(|_| Ok((reader.u16()?, read_value(reader, depth)?)));
    Ok(Annotation { type_index, elements: elements.collect::<Result<_>>()? })
}

fn read_value(reader: &mut Reader<'_>, depth: usize) -> Result<ElementValue> {
    if depth > MAX_NESTING {
        refuse!("annotation values nest more than {MAX_NESTING} deep");
    }
    Ok(match reader.u8()? {
        tag @ (b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's') => {
            ElementValue::Constant { tag, index: reader.u16()? }
        }
        b'e' => ElementValue::Enum { type_index: reader.u16()?, name_index: reader.u16()? },
        b'c' => ElementValue::Class(reader.u16()?),
        b'@' => ElementValue::Annotation(read_annotation(reader, depth + 1)?),
        b'[' => {
            let values = (0..reader.u16()?).map(|_| read_value(reader, depth + 1));
            ElementValue::Array(values.collect::<Result<_>>()?)
        }
        tag => refuse!("unknown element value tag {tag}"),
    })
}

impl Wire<'_> for Annotation {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        read_annotation(reader, 0)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.type_index.write(out);
        (self.elements.len() as u16).write(out);
        for (name, value) in &self.elements {
            name.write(out);
            value.write(out);
        }
    }
}

impl Wire<'_> for ElementValue {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        read_value(reader, 0)
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Constant { tag, index } => (*tag, *index).write(out),
            Self::Enum { type_index, name_index } => (b'e', (*type_index, *name_index)).write(out),
            Self::Class(index) => (b'c', *index).write(out),
            Self::Annotation(annotation) => {
                out.push(b'@');
                annotation.write(out);
            }
            Self::Array(values) => {
                out.push(b'[');
                values.write(out);
            }
        }
    }
}

impl Wire<'_> for Target {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let kind = reader.u8()?;
        let info = match kind {
            0x00 | 0x01 => TargetInfo::TypeParameter(reader.u8()?),
            0x10 => TargetInfo::Supertype(reader.u16()?),
            0x11 | 0x12 => TargetInfo::Bound { parameter: reader.u8()?, bound: reader.u8()? },
            0x13..=0x15 => TargetInfo::Empty,
            0x16 => TargetInfo::FormalParameter(reader.u8()?),
            0x17 => TargetInfo::Throws(reader.u16()?),
            0x40 | 0x41 => TargetInfo::LocalVariable(reader.read()?),
            0x42 => TargetInfo::Catch(reader.u16()?),
            0x43..=0x46 => TargetInfo::Offset(reader.u16()?),
            0x47..=0x4b => TargetInfo::TypeArgument { offset: reader.u16()?, argument: reader.u8()? },
            _ => refuse!("unknown type annotation target {kind:#04x}"),
        };
        Ok(Self { kind, info })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.kind);
        match &self.info {
            TargetInfo::TypeParameter(index) | TargetInfo::FormalParameter(index) => {
                out.push(*index);
            }
            TargetInfo::Supertype(index)
            | TargetInfo::Throws(index)
            | TargetInfo::Catch(index)
            | TargetInfo::Offset(index) => index.write(out),
            TargetInfo::Bound { parameter, bound } => out.extend([*parameter, *bound]),
            TargetInfo::Empty => {}
            TargetInfo::LocalVariable(ranges) => ranges.write(out),
            TargetInfo::TypeArgument { offset, argument } => (*offset, *argument).write(out),
        }
    }
}
