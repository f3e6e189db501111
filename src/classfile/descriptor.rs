//! Field and method descriptors (JVMS 4.3). Their shape is checked here, the names in them are not.

use std::fmt;

use crate::error::refuse;
use crate::{ElementType, Result, ValueType, mutf8};

/// One field type, such as `I` or `[Ljava/lang/String;`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldType<'a>(&'a [u8]);

impl<'a> FieldType<'a> {
    pub fn parse(descriptor: &'a [u8]) -> Result<Self> {
        match Self::split_first(descriptor) {
            Some((field, [])) => Ok(field),
            _ => refuse!("\"{}\" is not a field descriptor", mutf8::lossy(descriptor)),
        }
    }

    /// The type that `bytes` starts with, and what follows it.
    #[inline]
    pub fn split_first(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let base = bytes.iter().position(|&byte| byte != b'[')?;
        let last = match ElementType::from_descriptor(bytes[base])? {
            ElementType::Reference => bytes.iter().position(|&byte| byte == b';')?,
            _ => base,
        };
        let (first, rest) = bytes.split_at(last + 1);
        Some((Self(first), rest))
    }

    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// How a field or an array element of this type is stored.
    #[inline]
    pub fn element_type(self) -> ElementType {
        ElementType::from_descriptor(self.0[0]).unwrap_or(ElementType::Reference)
    }

    /// How a value of this type is held on the stack.
    #[inline]
    pub fn value_type(self) -> ValueType {
        self.element_type().value_type()
    }

    #[inline]
    pub fn slots(self) -> usize {
        self.value_type().slots()
    }

    pub fn dimensions(self) -> usize {
        self.0.iter().take_while(|&&byte| byte == b'[').count()
    }

    /// The type of an array's components.
    pub fn component(self) -> Option<Self> {
        self.0.strip_prefix(b"[").map(Self)
    }

    /// The type without any of its array dimensions.
    pub fn base(self) -> Self {
        Self(&self.0[self.dimensions()..])
    }

    /// For a reference type, its name as a `Class` constant spells it.
    #[inline]
    pub fn class_name(self) -> Option<&'a [u8]> {
        match self.0 {
            [b'L', name @ .., b';'] => Some(name),
            [b'[', ..] => Some(self.0),
            _ => None,
        }
    }
}

/// The type as Java source spells it, such as `java.lang.String[]`.
impl fmt::Display for FieldType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.base().class_name() {
            Some(name) => f.write_str(&mutf8::lossy(name).replace('/', "."))?,
            None => f.write_str(self.base().element_type().name())?,
        }
        (0..self.dimensions()).try_for_each(|_| f.write_str("[]"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodDescriptor<'a> {
    parameters: &'a [u8],
    parameter_slots: usize,
    result: Option<FieldType<'a>>,
}

impl<'a> MethodDescriptor<'a> {
    pub fn parse(descriptor: &'a [u8]) -> Result<Self> {
        match Self::try_parse(descriptor) {
            Some(parsed) => Ok(parsed),
            None => refuse!("\"{}\" is not a method descriptor", mutf8::lossy(descriptor)),
        }
    }

    fn try_parse(descriptor: &'a [u8]) -> Option<Self> {
        let inside = descriptor.strip_prefix(b"(")?;
        let (mut rest, mut parameter_slots) = (inside, 0);
        while let Some((parameter, after)) = FieldType::split_first(rest) {
            parameter_slots += parameter.slots();
            rest = after;
        }
        let result = match rest.strip_prefix(b")")? {
            b"V" => None,
            result => Some(FieldType::split_first(result).filter(|split| split.1.is_empty())?.0),
        };
        Some(Self { parameters: &inside[..inside.len() - rest.len()], parameter_slots, result })
    }

    pub fn parameters(&self) -> impl Iterator<Item = FieldType<'a>> + Clone + use<'a> {
        let mut rest = self.parameters;
        std::iter::from_fn(move || {
            let (parameter, after) = FieldType::split_first(rest)?;
            rest = after;
            Some(parameter)
        })
    }

    /// The slots that the parameters take, without a receiver.
    pub fn parameter_slots(&self) -> usize {
        self.parameter_slots
    }

    /// The return type, or `None` for `void`.
    pub fn result(&self) -> Option<FieldType<'a>> {
        self.result
    }
}
