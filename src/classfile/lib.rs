//! The Java class file format (JVMS chapter 4).
//!
//! [`ClassFile::parse`] gives a view that borrows the file's bytes, and checks only that the
//! structure can be walked. Attributes stay raw until something [decodes](attribute) them.
//! [`builder`] holds the owned, editable model, which is also the writer.

#![forbid(unsafe_code)]

pub mod annotation;
pub mod attribute;
pub mod builder;
mod check;
mod class;
pub mod descriptor;
mod error;
pub mod flags;
pub mod instruction;
pub mod mutf8;
mod opcode;
mod pool;
pub mod stack_map;
pub mod wire;

pub use attribute::{Attribute, Attributes, Code, ExceptionHandler};
pub use check::{
    FormatOptions, check_format, first_version_with, interfaces_before_fault, is_java_identifier, parse_checked,
};
pub use class::{ClassFile, MAGIC, Member};
pub use cupping_release::Rules;
pub use error::{ErrorKind, FormatError, Result};
pub use instruction::{BinaryOp, Condition, ElementType, Instruction, InvokeKind, Switch, Test, ValueType, decode};
pub use opcode::{Opcode, OperandLayout};
pub use pool::{Constant, ConstantPool, MemberRef, ReferenceKind, Tag};
pub use wire::Wire;
