//! The few types that generated programs use.

use cupping_classfile::descriptor::FieldType;
use cupping_classfile::{ElementType, ValueType};

/// A type, as its descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Type(pub &'static str);

pub const INT: Type = Type("I");
pub const LONG: Type = Type("J");
pub const FLOAT: Type = Type("F");
pub const DOUBLE: Type = Type("D");
pub const OBJECT: Type = Type("Ljava/lang/Object;");
pub const STRING: Type = Type("Ljava/lang/String;");
pub const THROWABLE: Type = Type("Ljava/lang/Throwable;");
/// The generated class itself.
pub const OWN: Type = Type("Lgenerated/Case;");
pub const OBJECTS: Type = Type("[Ljava/lang/Object;");

pub const NUMBERS: &[Type] = &[INT, LONG, FLOAT, DOUBLE];
/// Types of fields and results only: on the stack they are ints.
pub const NARROW: &[Type] = &[Type("Z"), Type("B"), Type("C"), Type("S")];
pub const CLASSES: &[Type] = &[OBJECT, STRING, THROWABLE, OWN];
pub const REFERENCE_ARRAYS: &[Type] = &[OBJECTS, Type("[Ljava/lang/String;"), Type("[[I"), Type("[[[J")];
pub const PRIMITIVE_ARRAYS: &[Type] =
    &[Type("[I"), Type("[J"), Type("[F"), Type("[D"), Type("[Z"), Type("[B"), Type("[C"), Type("[S")];

impl Type {
    pub fn of(parsed: FieldType<'static>) -> Type {
        Type(str::from_utf8(parsed.as_bytes()).expect("descriptors here are ASCII"))
    }

    pub fn element_type(self) -> ElementType {
        ElementType::from_descriptor(self.0.as_bytes()[0]).expect("descriptors here are valid")
    }

    pub fn kind(self) -> ValueType {
        self.element_type().value_type()
    }

    pub fn is_reference(self) -> bool {
        self.kind() == ValueType::Reference
    }

    pub fn slots(self) -> u16 {
        self.kind().slots() as u16
    }

    pub fn on_stack(self) -> Type {
        if self.kind() == ValueType::Int { INT } else { self }
    }

    pub fn component(self) -> Option<Type> {
        self.0.strip_prefix('[').map(Type)
    }

    /// The name that a `Class` constant gives it.
    pub fn class_name(self) -> &'static str {
        self.0.strip_prefix('L').map_or(self.0, |name| name.trim_end_matches(';'))
    }

    pub fn is_assignable_to(self, wanted: Type) -> bool {
        match wanted {
            OBJECT => self.is_reference(),
            OBJECTS => self.component().is_some_and(Type::is_reference),
            _ => self.on_stack() == wanted.on_stack(),
        }
    }
}

impl From<ValueType> for Type {
    fn from(kind: ValueType) -> Type {
        NUMBERS.get(kind as usize).copied().unwrap_or(OBJECT)
    }
}
