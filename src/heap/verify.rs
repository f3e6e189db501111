//! Checks the whole heap, to catch a missing root or barrier near the place where it went wrong.

use std::ops::Range;

use crate::mark_bits::Marks;
use crate::memory::{Memory, SHAPE_OFFSET};
use crate::{Heap, Root, Runtime, Shape, ShapeKind, State};

impl Heap {
    /// Panics on a bad header, on a reference to something that is no object, and on a missing card mark.
    ///
    /// # Safety
    /// As for [`Heap::collect_young`]. A wild shape address can crash the check instead of failing it.
    pub unsafe fn verify(&self, runtime: &mut dyn Runtime) {
        let state = self.lock();
        // SAFETY: the caller has stopped the world.
        self.verify_state(unsafe { self.memory() }, &state, true, runtime);
    }

    pub(crate) fn verify_state(&self, memory: Memory, state: &State, full: bool, runtime: &mut dyn Runtime) {
        if state.holds_stale_copies {
            return;
        }
        let (starts, cards, spaces) = (state.marks.view(), self.cards.view(), state.spaces.used_ranges());
        spaces.iter().for_each(|space| mark_starts(memory, starts, space));
        let is_valid = |target: usize| target == 0 || self.contains(target) && starts.is_marked(target);

        let mut check_root = |root: Root| {
            let target = memory.load(root as usize);
            assert!(is_valid(target), "the root at {root:p} refers to {target:#x}, which is no object");
        };
        check_root(runtime.pending_references());
        runtime.roots(full, &mut check_root);
        for space in &spaces {
            memory.walk(space.clone(), |object, shape| {
                memory.slots(object, shape, |slot| {
                    let target = memory.load(slot);
                    if !is_valid(target) {
                        bad_slot(object, shape, slot, target, "which is no object");
                    }
                    if state.spaces.old.used_range().contains(&slot)
                        && target >= self.young_base
                        && !cards.is_dirty(slot)
                    {
                        bad_slot(object, shape, slot, target, "which is young, but its card is clean");
                    }
                });
            });
        }
        spaces.into_iter().for_each(|space| starts.clear(space));
    }
}

/// Checks each header of a space, and marks the first word of each object.
fn mark_starts(memory: Memory, starts: Marks, space: &Range<usize>) {
    let mut at = space.start;
    while at < space.end {
        let size = memory.gap_size(at).unwrap_or_else(|| {
            let address = memory.read::<u32>(at + SHAPE_OFFSET) as usize;
            let is_shape = address != 0
                && address.is_multiple_of(align_of::<Shape>())
                && memory.read::<u8>(address) <= ShapeKind::PrimitiveArray as u8;
            assert!(is_shape, "the object at {at:#x} has the bad shape {address:#x}");
            starts.try_mark(at);
            memory.size(at, memory.shape(at))
        });
        assert!(
            size != 0 && size.is_multiple_of(8) && size <= space.end - at,
            "the object at {at:#x} has the bad size {size}"
        );
        at += size;
    }
}

#[cold]
fn bad_slot(object: usize, shape: &Shape, slot: usize, target: usize, fault: &str) -> ! {
    let (kind, offset) = (shape.kind, slot - object);
    panic!("offset {offset} of the {kind:?} at {object:#x} (shape {shape:p}) refers to {target:#x}, {fault}");
}
