//! The young collection: it copies what is live in Eden and one survivor space to the other, or promotes it.
//!
//! A copied object's header is replaced by the `FORWARDED` bit and, in the upper half, the new reference.
//! An object for which there is no room stays where it is, and gets that bit with the highest age. Its lock
//! and hash stay in place, so a promotion failure has no headers to save.

use std::ops::Range;

use crate::cards::CardView;
use crate::generations::Generations;
use crate::memory::{FORWARDED, Memory, SLOT_SIZE, prefetch};
use crate::references::{self, Discovered, SoftPolicy, Tracer};
use crate::work::{SHORT_RUN, WorkList};
use crate::{ObjectRef, Runtime, Shape, ShapeKind};

pub const MAX_AGE: usize = 15;
const AGE_SHIFT: u32 = 1;
const AGE_BITS: u64 = (MAX_AGE as u64) << AGE_SHIFT;

pub struct Outcome {
    pub bytes_by_age: [usize; MAX_AGE + 1],
    /// Some objects stayed, so Eden and both survivor spaces are in use, and only a full collection can read them.
    pub promotion_failed: bool,
}

struct Scavenger {
    memory: Memory,
    cards: CardView,
    young_base: usize,
    threshold: usize,
    to_bottom: usize,
    to_top: usize,
    to_end: usize,
    old_top: usize,
    /// Slots that refer to young objects.
    work: WorkList,
    discovered: Discovered,
    stayed: Vec<usize>,
    bytes_by_age: [usize; MAX_AGE + 1],
}

/// Moves the tops of the empty survivor space and of the old generation, the latter perhaps past its end.
pub fn collect(
    memory: Memory,
    cards: CardView,
    spaces: &mut Generations,
    threshold: usize,
    soft: SoftPolicy,
    runtime: &mut dyn Runtime,
) -> Outcome {
    let mut scavenger = Scavenger {
        memory,
        cards,
        young_base: spaces.eden.bottom,
        threshold,
        to_bottom: spaces.to.bottom,
        to_top: spaces.to.top,
        to_end: spaces.to.end,
        old_top: spaces.old.top,
        work: WorkList::default(),
        discovered: Discovered::new(soft),
        stayed: Vec::new(),
        bytes_by_age: [0; MAX_AGE + 1],
    };
    // The cards are cleaned before anything is promoted, since promotion dirties some again.
    let dirty = cards.take_dirty(spaces.old.used_range());
    let pending = runtime.pending_references();
    let mut visit_root = |root| memory.update_root(root, |object| scavenger.evacuate_root(object));
    visit_root(pending);
    spaces.permanent.roots(memory).into_iter().for_each(&mut visit_root);
    runtime.roots(false, &mut visit_root);
    scavenger.scan_cards(&dirty);
    scavenger.drain();
    references::process(&mut scavenger, memory, pending);
    runtime.weak_roots(false, &mut |object| scavenger.survivor(object.address()).map(ObjectRef::from_address));

    for &object in &scavenger.stayed {
        memory.write(object, memory.read::<u64>(object) & !FORWARDED);
    }
    spaces.to.top = scavenger.to_top;
    spaces.old.top = scavenger.old_top;
    Outcome { bytes_by_age: scavenger.bytes_by_age, promotion_failed: !scavenger.stayed.is_empty() }
}

impl Scavenger {
    fn evacuate_root(&mut self, object: usize) -> usize {
        if self.is_collected(object) { self.evacuate(object) } else { object }
    }

    #[inline(always)]
    fn is_collected(&self, object: usize) -> bool {
        object >= self.young_base && !(self.to_bottom..self.to_end).contains(&object)
    }

    fn scan_cards(&mut self, dirty: &[Range<usize>]) {
        const PIECE: usize = 2048;
        let (memory, cards) = (self.memory, self.cards);
        for (index, stretch) in dirty.iter().enumerate() {
            if let Some(later) = dirty.get(index + 4) {
                prefetch(cards.object_under(later.start));
                prefetch(later.start);
            }
            for start in stretch.clone().step_by(PIECE) {
                let piece = start..stretch.end.min(start + PIECE);
                memory.walk(cards.object_under(start)..piece.end, |object, shape| {
                    memory.slots_within(object, shape, piece.clone(), |slot| {
                        if piece.contains(&slot) {
                            self.push(slot);
                        }
                    });
                });
                self.drain();
            }
        }
    }

    /// Each slot comes here once, so what it refers to has not been copied on its behalf.
    #[inline(always)]
    fn push(&mut self, slot: usize) {
        let target = self.memory.load(slot);
        if target >= self.young_base {
            self.work.push(slot, slot, target);
        }
    }

    #[inline(never)]
    fn drain(&mut self) {
        loop {
            while let Some(slot) = self.work.pop() {
                let moved = self.evacuate(self.memory.load(slot));
                self.memory.store(slot, moved);
                if slot < self.young_base && moved >= self.young_base {
                    self.cards.mark(slot);
                }
            }
            let Some((_, slots)) = self.work.pop_slice() else { return };
            slots.step_by(SLOT_SIZE).rev().for_each(|slot| self.push(slot));
        }
    }

    #[inline(always)]
    fn evacuate(&mut self, object: usize) -> usize {
        let memory = self.memory;
        let header: u64 = memory.read(object);
        if header & FORWARDED != 0 {
            return forwardee(object, header);
        }
        let shape = memory.shape(object);
        let size = memory.size(object, shape);
        let age = ((header & AGE_BITS) >> AGE_SHIFT) as usize;
        let copy;
        if age < self.threshold && size <= self.to_end - self.to_top {
            copy = self.to_top;
            self.to_top += size;
            let age = MAX_AGE.min(age + 1);
            self.bytes_by_age[age] += size;
            memory.copy_object(object, copy, size);
            memory.write(copy, header & !AGE_BITS | (age as u64) << AGE_SHIFT);
        } else if size <= self.young_base - self.old_top {
            copy = self.old_top;
            self.old_top += size;
            self.cards.record_object(copy, size);
            memory.copy_object(object, copy, size);
        } else {
            return self.leave_in_place(object, shape);
        }
        prefetch(copy + 512);
        self.scan(object, copy, shape);
        memory.write(object, (copy as u64) << 29 | FORWARDED);
        copy
    }

    #[cold]
    fn leave_in_place(&mut self, object: usize, shape: &Shape) -> usize {
        self.memory.write(object, self.memory.read::<u64>(object) | AGE_BITS | FORWARDED);
        self.stayed.push(object);
        self.scan(object, object, shape);
        object
    }

    /// Queues the slots of `copy`. They are read from the original, which need not wait for the copying.
    #[inline(always)]
    fn scan(&mut self, original: usize, copy: usize, shape: &Shape) {
        for &offset in shape.reference_offsets.iter().rev() {
            let target = self.memory.load(original + offset as usize);
            if target >= self.young_base {
                self.work.push(copy + offset as usize, original, target);
            }
        }
        if !matches!(shape.kind, ShapeKind::Instance | ShapeKind::PrimitiveArray) {
            self.scan_special(copy, shape);
        }
    }

    #[inline(never)]
    fn scan_special(&mut self, object: usize, shape: &Shape) {
        let memory = self.memory;
        if shape.kind.is_reference() {
            self.push(memory.discovered_slot(object));
            // As in HotSpot, an old reference holds its referent until a full collection.
            let both_young = object >= self.young_base && memory.load(memory.referent_slot(object)) >= self.young_base;
            if !(both_young && self.discovered.discover(&memory, object, shape.kind)) {
                self.push(memory.referent_slot(object));
            }
            return;
        }
        match memory.slot_run(object, shape) {
            run if run.len() <= SHORT_RUN => run.step_by(SLOT_SIZE).for_each(|slot| self.push(slot)),
            run => self.work.push_run(object, run),
        }
    }
}

impl Tracer for Scavenger {
    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }

    fn survivor(&self, object: usize) -> Option<usize> {
        if !self.is_collected(object) {
            return Some(object);
        }
        let header: u64 = self.memory.read(object);
        (header & FORWARDED != 0).then(|| forwardee(object, header))
    }

    fn resurrect(&mut self, reference: usize) {
        self.push(self.memory.referent_slot(reference));
        self.drain();
    }
}

#[inline(always)]
fn forwardee(object: usize, header: u64) -> usize {
    if header & AGE_BITS == 0 { (header >> 32 << 3) as usize } else { object }
}
