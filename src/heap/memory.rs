//! Raw access to objects. The collectors read and write the heap through this module alone.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::ops::Range;
use std::ptr;

use crate::{FieldOffsets, Layout, ObjectRef, Root, Shape, ShapeKind};

pub const SHAPE_OFFSET: usize = 8;
pub const SLOT_SIZE: usize = 4;
/// In a young collection this bit marks a copied object. At other times it marks a gap between objects,
/// whose size in words is in the upper half of the header.
pub const FORWARDED: u64 = 1;

/// The right to access the heap's objects.
///
/// Its methods take plain addresses. Each must be that of an object, of a field in one, or of free room
/// in a space, as the parameter's name says; the collectors derive them only from roots and other objects.
#[derive(Copy, Clone)]
pub struct Memory {
    layout: Layout,
    pub offsets: FieldOffsets,
}

impl Memory {
    /// # Safety
    /// No other thread writes the memory that is accessed through the result, and all roots and objects
    /// reached through it are well formed.
    pub unsafe fn new(layout: Layout, offsets: FieldOffsets) -> Memory {
        Memory { layout, offsets }
    }

    #[inline(always)]
    pub fn read<T: Copy>(&self, field: usize) -> T {
        // SAFETY: the field is mapped and ours to access, by the contract of `new`.
        unsafe { (field as *const T).read_unaligned() }
    }

    #[inline(always)]
    pub fn write<T: Copy>(&self, field: usize, value: T) {
        // SAFETY: as in `read`.
        unsafe { (field as *mut T).write_unaligned(value) }
    }

    /// The address that a slot refers to, or 0.
    #[inline(always)]
    pub fn load(&self, slot: usize) -> usize {
        (self.read::<u32>(slot) as usize) << 3
    }

    #[inline(always)]
    pub fn store(&self, slot: usize, object: usize) {
        self.write(slot, (object >> 3) as u32);
    }

    /// Replaces what a root refers to, unless it is null.
    #[inline(always)]
    pub fn update_root(&self, root: Root, forward: impl FnOnce(usize) -> usize) {
        if let Some(object) = self.read::<Option<ObjectRef>>(root as usize) {
            let moved = forward(object.address());
            if moved != object.address() {
                self.store(root as usize, moved);
            }
        }
    }

    #[inline(always)]
    pub fn shape(&self, object: usize) -> &'static Shape {
        // SAFETY: a well-formed object holds the address of a shape, which outlives the collection.
        unsafe { &*(self.read::<u32>(object + SHAPE_OFFSET) as usize as *const Shape) }
    }

    #[inline(always)]
    pub fn size(&self, object: usize, shape: &Shape) -> usize {
        if shape.kind as u8 >= ShapeKind::ObjectArray as u8 {
            self.layout.array_size(shape.element_shift, self.length(object))
        } else if shape.kind == ShapeKind::Mirror {
            self.read::<u32>(object + self.offsets.mirror_size as usize) as usize * 8
        } else {
            shape.instance_size as usize
        }
    }

    #[inline(always)]
    fn length(&self, array: usize) -> u32 {
        self.read(array + self.layout.length_offset as usize)
    }

    /// The slots that no list of offsets describes: an array's elements, or a mirror's statics.
    #[inline(always)]
    pub fn slot_run(&self, object: usize, shape: &Shape) -> Range<usize> {
        let (offset, count) = match shape.kind {
            ShapeKind::ObjectArray => (self.layout.array_base(2), self.length(object)),
            ShapeKind::Mirror => {
                (shape.instance_size, self.read(object + self.offsets.mirror_static_references as usize))
            }
            _ => (0, 0),
        };
        object + offset as usize..object + offset as usize + count as usize * SLOT_SIZE
    }

    #[inline(always)]
    pub fn referent_slot(&self, reference: usize) -> usize {
        reference + self.offsets.referent as usize
    }

    #[inline(always)]
    pub fn discovered_slot(&self, reference: usize) -> usize {
        reference + self.offsets.discovered as usize
    }

    /// Visits the slots of an object, weak ones too. A long run of slots is cut to `window`.
    #[inline(always)]
    pub fn slots_within(&self, object: usize, shape: &Shape, window: Range<usize>, mut visit: impl FnMut(usize)) {
        for &offset in shape.reference_offsets {
            visit(object + offset as usize);
        }
        if shape.kind == ShapeKind::Instance {
            return;
        }
        if shape.kind.is_reference() {
            visit(self.referent_slot(object));
            visit(self.discovered_slot(object));
        }
        let run = self.slot_run(object, shape);
        (run.start.max(window.start)..run.end.min(window.end)).step_by(SLOT_SIZE).for_each(visit);
    }

    #[inline(always)]
    pub fn slots(&self, object: usize, shape: &Shape, visit: impl FnMut(usize)) {
        self.slots_within(object, shape, 0..usize::MAX, visit);
    }

    /// Visits the objects that start in a range, which begins with an object or a gap.
    #[inline(always)]
    pub fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, &'static Shape)) {
        let mut at = range.start;
        while at < range.end {
            at += self.gap_size(at).unwrap_or_else(|| {
                let shape = self.shape(at);
                let size = self.size(at, shape);
                visit(at, shape);
                size
            });
        }
    }

    #[inline(always)]
    pub fn gap_size(&self, at: usize) -> Option<usize> {
        let header: u64 = self.read(at);
        (header & FORWARDED != 0).then_some((header >> 32) as usize * 8)
    }

    /// Marks unused room, so that a walk can step over it.
    pub fn make_gap(&self, room: Range<usize>) {
        if !room.is_empty() {
            self.write(room.start, (room.len() as u64 / 8) << 32 | FORWARDED);
        }
    }

    /// Copies an object to room that does not overlap it. Most are small enough for a few moves.
    #[inline(always)]
    pub fn copy_object(&self, object: usize, room: usize, size: usize) {
        if size <= 32 {
            self.write(room, self.read::<[u8; 16]>(object));
            self.write(room + size - 16, self.read::<[u8; 16]>(object + size - 16));
        } else if size <= 64 {
            self.write(room, self.read::<[u8; 32]>(object));
            self.write(room + size - 32, self.read::<[u8; 32]>(object + size - 32));
        } else {
            self.slide(object..object + size, room);
        }
    }

    #[inline(always)]
    pub fn slide(&self, objects: Range<usize>, room: usize) {
        // SAFETY: as in `read`, for both ranges.
        unsafe { ptr::copy(objects.start as *const u8, room as *mut u8, objects.len()) }
    }

    #[inline]
    pub fn fill(&self, room: Range<usize>, byte: u8) {
        // SAFETY: as in `read`.
        unsafe { ptr::write_bytes(room.start as *mut u8, byte, room.len()) }
    }
}

#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch accesses nothing, and every x86-64 processor has the instruction.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}
