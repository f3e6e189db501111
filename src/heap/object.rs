//! What an object looks like, as far as the heap and the VM must agree on it.
//!
//! Bytes 0..4 are the lock word, whose low five bits are the heap's. Bytes 4..8 are the identity hash.
//! Bytes 8..12 are the address of the class's [`Shape`].

use std::num::NonZeroU32;

/// The bits of the lock word that belong to the heap: one for forwarding and four for the age.
pub const HEAP_HEADER_BITS: u32 = 0b1_1111;

/// A compressed reference. Java's null is `None`.
#[repr(transparent)]
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct ObjectRef(NonZeroU32);

impl ObjectRef {
    #[inline(always)]
    pub const fn from_bits(bits: u32) -> Option<ObjectRef> {
        match NonZeroU32::new(bits) {
            Some(bits) => Some(ObjectRef(bits)),
            None => None,
        }
    }

    #[inline(always)]
    pub const fn bits(self) -> u32 {
        self.0.get()
    }

    #[inline(always)]
    pub const fn address(self) -> usize {
        (self.0.get() as usize) << 3
    }

    /// Panics if `address` is null.
    #[inline(always)]
    pub fn from_address(address: usize) -> ObjectRef {
        debug_assert!(address.is_multiple_of(8) && address >> 35 == 0, "{address:#x} is not an object's address");
        ObjectRef::from_bits((address >> 3) as u32).expect("an object's address is not null")
    }
}

#[derive(Copy, Clone, PartialEq, Eq, Debug)]
pub struct Layout {
    pub header_size: u32,
    pub length_offset: u32,
    /// Where the elements may start. Wider ones start at the next multiple of their size.
    pub array_header_size: u32,
}

impl Layout {
    pub const fn new(compressed_class_pointers: bool) -> Layout {
        if compressed_class_pointers {
            Layout { header_size: 12, length_offset: 12, array_header_size: 16 }
        } else {
            Layout { header_size: 16, length_offset: 16, array_header_size: 24 }
        }
    }

    /// The same, with no padding after an array's length but what its elements need.
    pub const fn with_packed_arrays(self) -> Layout {
        Layout { array_header_size: self.length_offset + 4, ..self }
    }

    #[inline(always)]
    pub const fn array_base(self, element_shift: u8) -> u32 {
        let mask = (1 << element_shift) - 1;
        (self.array_header_size + mask) & !mask
    }

    pub const fn max_array_length(self) -> u32 {
        i32::MAX as u32 - self.array_header_size.div_ceil(8)
    }

    #[inline(always)]
    pub const fn array_size(self, element_shift: u8, length: u32) -> usize {
        (self.array_header_size as usize + ((length as usize) << element_shift) + 7) & !7
    }
}

impl Default for Layout {
    fn default() -> Layout {
        Layout::new(true)
    }
}

/// What the collector knows of a class. It lies below 4 GB.
#[repr(C)]
#[derive(Copy, Clone, Debug)]
pub struct Shape {
    pub kind: ShapeKind,
    /// For arrays, the logarithm of an element's size.
    pub element_shift: u8,
    /// If not 0, the offset of a `u32` in each instance that names a further group which it keeps alive.
    pub group_field: u16,
    /// In bytes, a multiple of 8.
    pub instance_size: u32,
    /// The group of classes, unloaded together, that an instance keeps alive. Group 0 is permanent.
    pub group: u32,
    /// All reference fields in ascending order, inherited ones too, but not `referent` and `discovered`.
    pub reference_offsets: &'static [u32],
}

#[repr(u8)]
#[derive(Copy, Clone, PartialEq, Eq, Debug)]
pub enum ShapeKind {
    Instance,
    /// A `java.lang.Class`. Its static references follow its instance fields, then its other statics.
    Mirror,
    SoftReference,
    WeakReference,
    FinalReference,
    PhantomReference,
    ObjectArray,
    PrimitiveArray,
}

impl ShapeKind {
    /// Whether this is a `java.lang.ref.Reference`.
    #[inline(always)]
    pub const fn is_reference(self) -> bool {
        matches!(self, Self::SoftReference | Self::WeakReference | Self::FinalReference | Self::PhantomReference)
    }
}

/// The offsets of the fields that the collector reads.
#[derive(Copy, Clone, Default, Debug)]
pub struct FieldOffsets {
    /// A mirror's whole size in 8-byte words, an `i32`.
    pub mirror_size: u32,
    /// How many static references a mirror holds, an `i32`.
    pub mirror_static_references: u32,
    pub referent: u32,
    pub next: u32,
    pub discovered: u32,
    pub soft_timestamp: u32,
}
