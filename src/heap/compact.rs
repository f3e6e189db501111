//! The second half of a full collection: sliding the live objects to the bottom of the heap.
//!
//! New addresses come from the mark bits, so one pass both updates and moves. The dense prefix of the old
//! generation stays where it is, and those of its regions that refer only to the prefix are not even read.

use std::ops::Range;

use crate::cards::CardView;
use crate::generations::{Generations, Space};
use crate::mark::Live;
use crate::mark_bits::{Marks, REGION_SIZE};
use crate::memory::{Memory, prefetch};
use crate::{ObjectRef, Runtime};

/// Objects are moved in pieces of about this size, while they are still in the cache.
const MOVE_SIZE: usize = 4096;

#[derive(Copy, Clone)]
struct Compactor {
    memory: Memory,
    marks: Marks,
    cards: CardView,
    young_base: usize,
    /// Nothing below moves, and what is not live there has been made a gap.
    dense_end: usize,
    /// One for each space, in address order.
    destinations: [Destination; 4],
}

/// The objects that go to one space: those below `sources_end` that go to no earlier one.
#[derive(Copy, Clone)]
struct Destination {
    sources_end: usize,
    /// An object's new address, less its rank.
    bias: usize,
}

/// Compacts, and sets the tops of the spaces. Up to `spare_bytes` of garbage may stay, to lengthen the prefix.
pub fn compact(
    memory: Memory,
    marks: Marks,
    cards: CardView,
    generations: &mut Generations,
    live: &Live,
    spare_bytes: usize,
    runtime: &mut dyn Runtime,
) {
    let (spaces, marked) = (generations.in_address_order(), generations.used_ranges());
    generations.permanent.sweep(memory, marks);
    let destinations = [Destination { sources_end: usize::MAX, bias: 0 }; 4];
    let mut compactor = Compactor { memory, marks, cards, young_base: spaces[1].bottom, dense_end: 0, destinations };
    compactor.find_dense_prefix(spaces[0], spare_bytes);
    let tops = compactor.plan(&spaces);

    let mut update_root = |root| memory.update_root(root, |object| compactor.forward(object));
    update_root(runtime.pending_references());
    generations.permanent.roots(memory).into_iter().for_each(&mut update_root);
    runtime.roots(true, &mut update_root);
    for &group in &live.groups {
        runtime.group_roots(group, &mut update_root);
    }
    runtime.weak_roots(true, &mut |object| {
        marks.is_marked(object.address()).then(|| ObjectRef::from_address(compactor.forward(object.address())))
    });

    compactor.update_dense_prefix(spaces[0].bottom);
    let mut sources_start = compactor.dense_end;
    for Destination { sources_end, .. } in compactor.destinations {
        for space in spaces {
            compactor.slide(space.bottom.max(sources_start)..space.top.min(sources_end));
        }
        sources_start = sources_end;
    }

    marked.into_iter().for_each(|range| marks.clear(range));
    generations.set_tops(tops);
    cards.set_all(spaces[0].used_range(), false);
    if generations.young_used() != 0 {
        cards.set_all(generations.old.used_range(), true);
    }
}

impl Compactor {
    fn find_dense_prefix(&mut self, old: Space, mut spare_bytes: usize) {
        self.dense_end = old.bottom;
        loop {
            self.dense_end = self.marks.find(false, self.dense_end..old.top);
            let hole = self.dense_end..self.marks.find(true, self.dense_end..old.top);
            if hole.end == old.top || hole.len() > spare_bytes {
                return;
            }
            spare_bytes -= hole.len();
            self.cards.record_object(hole.start, hole.len());
            self.dense_end = hole.end;
            self.memory.make_gap(hole);
        }
    }

    /// Decides where each object goes, and returns the new tops.
    fn plan(&mut self, spaces: &[Space; 4]) -> [usize; 4] {
        let marks = self.marks;
        // Ranks count from the start of the block in which the prefix ends.
        let old_words = marks.assign_ranks(self.dense_end..spaces[0].top, 0);
        let words = spaces[1..].iter().fold(old_words, |words, space| marks.assign_ranks(space.used_range(), words));
        let bias = self.dense_end - marks.rank_in_block(self.dense_end);
        self.destinations[0].bias = bias;
        let mut tops = spaces.map(|space| space.bottom);
        tops[0] = bias + words as usize * 8;
        if tops[0] <= spaces[0].end {
            return tops;
        }

        // The young objects overflow into the young spaces. At worst an object fits in the space that it is in.
        tops[0] = bias + old_words as usize * 8;
        let mut index = 0;
        for space in &spaces[1..] {
            marks.for_each_run(space.used_range(), |run| {
                self.memory.walk(run, |object, shape| {
                    let size = self.memory.size(object, shape);
                    while size > spaces[index].end - tops[index] {
                        self.destinations[index].sources_end = object;
                        index += 1;
                        self.destinations[index].bias = tops[index].wrapping_sub(marks.rank(object));
                    }
                    tops[index] += size;
                });
            });
        }
        tops
    }

    /// The new address of a live object. Null stays null.
    #[inline(always)]
    fn forward(&self, object: usize) -> usize {
        if object < self.dense_end {
            return object;
        }
        let [first, ..] = self.destinations;
        let bias = if object < first.sources_end { first.bias } else { self.overflow_bias(object) };
        bias.wrapping_add(self.marks.rank(object))
    }

    #[cold]
    fn overflow_bias(&self, object: usize) -> usize {
        self.destinations[self.destinations.partition_point(|to| to.sources_end <= object)].bias
    }

    #[inline(always)]
    fn update(&self, slot: usize) {
        let target = self.memory.load(slot);
        if target >= self.dense_end {
            self.memory.store(slot, self.forward(target));
        }
    }

    fn update_dense_prefix(self, bottom: usize) {
        for region in (bottom..self.dense_end).step_by(REGION_SIZE) {
            if self.marks.reach(region) >= self.dense_end {
                let objects = self.cards.object_under(region)..self.dense_end.min(region + REGION_SIZE);
                self.memory.walk(objects, |object, shape| {
                    if object >= region {
                        self.memory.slots(object, shape, |slot| self.update(slot));
                    }
                });
            }
        }
    }

    /// Updates and moves the live objects of a range, all of which go to one space.
    fn slide(self, sources: Range<usize>) {
        let memory = self.memory;
        if sources.is_empty() {
            return;
        }
        self.marks.for_each_run(sources, |run| {
            let distance = run.start - self.forward(run.start);
            let (mut unmoved, mut object) = (run.start, run.start);
            while object < run.end {
                prefetch(object + 1024);
                let shape = memory.shape(object);
                let size = memory.size(object, shape);
                memory.slots(object, shape, |slot| self.update(slot));
                if object - distance < self.young_base {
                    self.cards.record_object(object - distance, size);
                }
                object += size;
                if distance != 0 && (object - unmoved >= MOVE_SIZE || object == run.end) {
                    memory.slide(unmoved..object, unmoved - distance);
                    unmoved = object;
                }
            }
        });
    }
}
