//! The locals and the operand stack at one point of a method.

use std::fmt;
use std::hash::Hash;
use std::ops::Range;

use cupping_classfile::ValueType;

use crate::classes::Name;

/// One value for each JVM slot: a long or a double is followed by a top.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame<V> {
    /// Inside the analysis, missing locals at the end are top.
    pub locals: Vec<V>,
    pub stack: Vec<V>,
    /// Whether this is a constructor that may not have called another constructor yet.
    pub(crate) under_construction: bool,
}

pub type KindFrame = Frame<Kind>;

/// What a slot holds, as far as a collector or a compiler cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Nothing usable: never written, the second half of a value, or different on different paths.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// Null and uninitialised objects too.
    Reference,
    ReturnAddress,
}

/// What an analysis knows about a slot.
pub(crate) trait Value: Copy + Eq + Hash {
    const TOP: Self;

    /// A primitive, or null for a reference.
    fn of(value_type: ValueType) -> Self;

    /// What `jsr` pushes when it calls the subroutine at `entry`.
    fn return_address(entry: usize) -> Self;

    /// For a return address, the entry of its subroutine, if the value keeps that.
    fn subroutine(self) -> Option<usize>;

    fn kind(self) -> Kind;
}

impl<V> Default for Frame<V> {
    fn default() -> Self {
        Self { locals: Vec::new(), stack: Vec::new(), under_construction: false }
    }
}

impl<V: Copy> Frame<V> {
    /// Like `clone_from`, and keeps the allocations.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.locals.clone_from(&other.locals);
        self.stack.clone_from(&other.stack);
        self.under_construction = other.under_construction;
    }
}

/// The locals that a store to `written` can change: it may also cut the long or double before it in half.
pub(crate) fn changed_by_store(written: Range<usize>) -> Range<usize> {
    written.start.saturating_sub(1)..written.end + 1
}

impl Kind {
    /// Whether the value takes the next slot too.
    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }
}

impl From<ValueType> for Kind {
    #[inline]
    fn from(value_type: ValueType) -> Self {
        match value_type {
            ValueType::Int => Self::Int,
            ValueType::Long => Self::Long,
            ValueType::Float => Self::Float,
            ValueType::Double => Self::Double,
            ValueType::Reference => Self::Reference,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Top => "no usable value",
            Self::Int => "an int",
            Self::Float => "a float",
            Self::Long => "a long",
            Self::Double => "a double",
            Self::Reference => "a reference",
            Self::ReturnAddress => "a return address",
        })
    }
}

impl Value for Kind {
    const TOP: Self = Self::Top;

    #[inline]
    fn of(value_type: ValueType) -> Self {
        value_type.into()
    }

    fn return_address(_: usize) -> Self {
        Self::ReturnAddress
    }

    fn subroutine(self) -> Option<usize> {
        None
    }

    #[inline]
    fn kind(self) -> Kind {
        self
    }
}

/// A verification type (JVMS 4.10.1.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Top,
    Int,
    Float,
    Long,
    Double,
    Null,
    UninitializedThis,
    /// The result of the `new` at this offset.
    Uninitialized(u16),
    /// An instance of a class or an array class.
    Object(Name),
    /// Of the subroutine that starts at this offset.
    ReturnAddress(u16),
}

impl Value for Type {
    const TOP: Self = Self::Top;

    #[inline]
    fn of(value_type: ValueType) -> Self {
        match value_type {
            ValueType::Int => Self::Int,
            ValueType::Long => Self::Long,
            ValueType::Float => Self::Float,
            ValueType::Double => Self::Double,
            ValueType::Reference => Self::Null,
        }
    }

    fn return_address(entry: usize) -> Self {
        Self::ReturnAddress(entry as u16)
    }

    fn subroutine(self) -> Option<usize> {
        match self {
            Self::ReturnAddress(entry) => Some(entry.into()),
            _ => None,
        }
    }

    #[inline]
    fn kind(self) -> Kind {
        match self {
            Self::Top => Kind::Top,
            Self::Int => Kind::Int,
            Self::Float => Kind::Float,
            Self::Long => Kind::Long,
            Self::Double => Kind::Double,
            Self::ReturnAddress(_) => Kind::ReturnAddress,
            _ => Kind::Reference,
        }
    }
}
