//! Big-endian reading and writing. A structure states its layout once, and gets both.

use crate::error::refuse;
use crate::{FormatError, Result};

/// A cursor that never reads past the end of its bytes.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    /// The bytes that have not been read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn read<T: Wire<'a>>(&mut self) -> Result<T> {
        T::read(self)
    }

    #[inline]
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or_else(truncated)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.read()
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.read()
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.read()
    }

    /// Reads `count` items. The count is untrusted, so the bytes left bound the allocation.
    pub fn list<T: Wire<'a>>(&mut self, count: usize) -> Result<Vec<T>> {
        let mut items = Vec::with_capacity(count.min(self.rest.len() / 2));
        for _ in 0..count {
            items.push(self.read()?);
        }
        Ok(items)
    }

    /// Checks that everything has been read.
    pub fn finish(self) -> Result<()> {
        if !self.rest.is_empty() {
            refuse!("{} extra bytes at the end", self.rest.len());
        }
        Ok(())
    }
}

#[cold]
fn truncated() -> FormatError {
    FormatError::new("truncated")
}

/// Something with a layout in a class file.
pub trait Wire<'a>: Sized {
    fn read(reader: &mut Reader<'a>) -> Result<Self>;

    /// Appends the encoding. Counts wrap, so callers keep their lists within the format's limits.
    fn write(&self, out: &mut Vec<u8>);

    /// Reads a value that fills `bytes` exactly, such as the body of an attribute.
    fn decode(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new(bytes);
        let value = reader.read()?;
        reader.finish()?;
        Ok(value)
    }

    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out);
        out
    }
}

macro_rules! wire_integers {
    ($($int:ty)*) => {$(
        impl Wire<'_> for $int {
            #[inline]
            fn read(reader: &mut Reader<'_>) -> Result<Self> {
                let (head, rest) = reader.rest.split_first_chunk().ok_or_else(truncated)?;
                reader.rest = rest;
                Ok(Self::from_be_bytes(*head))
            }

            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_be_bytes());
            }
        }
    )*};
}
wire_integers!(u8 i8 u16 i16 u32 i32 u64 i64);

/// A list with a two-byte count.
impl<'a, T: Wire<'a>> Wire<'a> for Vec<T> {
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let count = reader.u16()?;
        reader.list(count.into())
    }

    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u16).write(out);
        self.iter().for_each(|item| item.write(out));
    }
}

/// A list with a one-byte count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShortList<T>(pub Vec<T>);

impl<'a, T: Wire<'a>> Wire<'a> for ShortList<T> {
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let count = reader.u8()?;
        reader.list(count.into()).map(Self)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.0.len() as u8);
        self.0.iter().for_each(|item| item.write(out));
    }
}

/// Bytes with a four-byte length.
impl<'a> Wire<'a> for &'a [u8] {
    #[inline]
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let length = reader.u32()?;
        reader.bytes(length as usize)
    }

    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u32).write(out);
        out.extend_from_slice(self);
    }
}

/// Declares structures whose layout is their fields, in order.
macro_rules! wire_structs {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident $(<$life:lifetime>)? {
            $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)*
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name $(<$life>)? {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl<'a> $crate::wire::Wire<'a> for $name $(<$life>)? {
            #[inline]
            fn read(reader: &mut $crate::wire::Reader<'a>) -> $crate::Result<Self> {
                Ok(Self { $($field: reader.read()?,)* })
            }

            fn write(&self, out: &mut Vec<u8>) {
                $($crate::wire::Wire::write(&self.$field, out);)*
            }
        }
    )*};
}
pub(crate) use wire_structs;

impl<'a, A: Wire<'a>, B: Wire<'a>> Wire<'a> for (A, B) {
    #[inline]
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok((reader.read()?, reader.read()?))
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }
}
