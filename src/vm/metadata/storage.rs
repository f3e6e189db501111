//! The forms that values take in the heap.

/// How a value is kept in a field or an array.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Storage {
    Boolean,
    /// As an array element it stands for `boolean` too, since they share their instructions.
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Storage {
    /// From the first character of a field descriptor.
    pub fn of(descriptor: u8) -> Storage {
        match descriptor {
            b'Z' => Storage::Boolean,
            b'B' => Storage::Byte,
            b'C' => Storage::Char,
            b'S' => Storage::Short,
            b'I' => Storage::Int,
            b'J' => Storage::Long,
            b'F' => Storage::Float,
            b'D' => Storage::Double,
            _ => Storage::Reference,
        }
    }

    /// The logarithm of the size in bytes.
    pub fn shift(self) -> u8 {
        match self {
            Storage::Boolean | Storage::Byte => 0,
            Storage::Char | Storage::Short => 1,
            Storage::Int | Storage::Float | Storage::Reference => 2,
            Storage::Long | Storage::Double => 3,
        }
    }
}
