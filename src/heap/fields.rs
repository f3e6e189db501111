//! Where fields go in an object, with the same result as HotSpot.
//!
//! Primitives are placed from the widest to the narrowest, then references. Each takes the smallest hole
//! that fits it, holes among inherited fields included, or else goes at the end.

use std::cmp::Reverse;
use std::ops::Range;

use crate::Layout;

/// What separates `@Contended` fields from their neighbours.
const CONTENDED_PADDING: u32 = 128;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct FieldSpec {
    /// 1, 2, 4 or 8 bytes; a reference has 4.
    pub size: u8,
    pub is_reference: bool,
    /// The field's `@Contended` group. With `Some(0)` it is a group of its own.
    pub contended_group: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packed {
    /// In the order in which the fields were given.
    pub offsets: Vec<u32>,
    /// The whole object's size, a multiple of 8.
    pub size: u32,
}

/// `inherited` has the offset and size of every field of every superclass, in any order.
/// `super_is_contended` says that some superclass, or a field of one, is `@Contended`.
pub fn pack_instance_fields(
    layout: Layout,
    inherited: &[(u32, u8)],
    super_is_contended: bool,
    class_is_contended: bool,
    references_first: bool,
    fields: &[FieldSpec],
) -> Packed {
    let mut packer = Packer::new(layout.header_size, fields);
    let mut inherited = inherited.to_vec();
    inherited.sort_unstable();
    for &(offset, size) in &inherited {
        packer.skip_to(offset);
        packer.end += u32::from(size);
    }
    if super_is_contended {
        packer.pad();
        packer.fills_holes = inherited.is_empty();
    }
    if class_is_contended {
        packer.pad();
    }
    let plain = || (0..fields.len()).filter(|&index| fields[index].contended_group.is_none());
    for references in [references_first, !references_first] {
        packer.place_group(plain().filter(|&index| fields[index].is_reference == references));
    }

    let mut needs_tail = class_is_contended;
    for (first, field) in fields.iter().enumerate() {
        // No field lies at offset 0, so that tells which are still to be placed.
        if packer.offsets[first] == 0 {
            let is_shared = field.contended_group != Some(0);
            let candidates = if is_shared { first..fields.len() } else { first..first + 1 };
            packer.pad();
            packer.place_group(candidates.filter(|&index| fields[index].contended_group == field.contended_group));
            needs_tail = true;
        }
    }
    if needs_tail {
        packer.pad();
    }
    packer.finish()
}

/// Packs the statics of a mirror whose instance fields end at `start`. The references lie together from there.
pub fn pack_static_fields(start: u32, fields: &[FieldSpec]) -> Packed {
    let mut packer = Packer { fills_holes: false, ..Packer::new(start, fields) };
    for references in [true, false] {
        packer.place_group((0..fields.len()).filter(|&index| fields[index].is_reference == references));
    }
    packer.finish()
}

struct Packer<'a> {
    fields: &'a [FieldSpec],
    offsets: Vec<u32>,
    /// In address order.
    holes: Vec<Range<u32>>,
    fills_holes: bool,
    end: u32,
}

impl Packer<'_> {
    fn new(start: u32, fields: &[FieldSpec]) -> Packer<'_> {
        Packer { fields, offsets: vec![0; fields.len()], holes: Vec::new(), fills_holes: true, end: start }
    }

    fn skip_to(&mut self, offset: u32) {
        if offset > self.end {
            self.holes.push(self.end..offset);
        }
        self.end = offset;
    }

    fn pad(&mut self) {
        self.end += CONTENDED_PADDING;
        self.holes.clear();
        self.fills_holes = false;
    }

    fn place_group(&mut self, indices: impl Iterator<Item = usize>) {
        let mut indices: Vec<usize> = indices.collect();
        indices.sort_by_key(|&index| (self.fields[index].is_reference, Reverse(self.fields[index].size)));
        for index in indices {
            self.offsets[index] = self.place(self.fields[index].size.into());
        }
    }

    fn place(&mut self, size: u32) -> u32 {
        let fits = |hole: &Range<u32>| self.fills_holes && hole.start.next_multiple_of(size) + size <= hole.end;
        // Of two equal holes the later one is taken.
        let best =
            (0..self.holes.len()).rev().filter(|&at| fits(&self.holes[at])).min_by_key(|&at| self.holes[at].len());
        let Some(best) = best else {
            self.skip_to(self.end.next_multiple_of(size));
            self.end += size;
            return self.end - size;
        };
        let Range { start, end } = self.holes[best];
        let offset = start.next_multiple_of(size);
        self.holes.splice(best..=best, [start..offset, offset + size..end].into_iter().filter(|rest| !rest.is_empty()));
        offset
    }

    fn finish(self) -> Packed {
        Packed { offsets: self.offsets, size: self.end.next_multiple_of(8) }
    }
}
