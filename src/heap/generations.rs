//! The four spaces, and how they grow and shrink.

use std::ops::Range;

use crate::mapping::{Mapping, PAGE_SIZE};
use crate::permanent::Permanent;
use crate::sizing::SPACE_ALIGNMENT;
use crate::{HeapOptions, HeapSizes};

/// The least by which the old generation changes size: HotSpot's `MinHeapDeltaBytes`.
const MIN_OLD_CHANGE: usize = 192 << 10;

/// Objects lie from `bottom` to `top`, and may be allocated up to `end`.
#[derive(Copy, Clone, Default)]
pub struct Space {
    pub bottom: usize,
    pub top: usize,
    pub end: usize,
}

impl Space {
    fn empty(bottom: usize, capacity: usize) -> Space {
        Space { bottom, top: bottom, end: bottom + capacity }
    }

    pub fn used_range(&self) -> Range<usize> {
        self.bottom..self.top
    }

    pub fn used(&self) -> usize {
        self.top - self.bottom
    }

    pub fn free(&self) -> usize {
        self.end - self.top
    }

    pub fn capacity(&self) -> usize {
        self.end - self.bottom
    }

    pub fn allocate(&mut self, bytes: usize) -> Option<usize> {
        (bytes <= self.free()).then(|| {
            self.top += bytes;
            self.top - bytes
        })
    }
}

pub struct Generations {
    pub permanent: Permanent,
    pub old: Space,
    pub eden: Space,
    pub from: Space,
    pub to: Space,
    /// Free memory of the old generation from here on has never been written, and needs no zeroing.
    pub old_untouched: usize,
    /// The same for Eden.
    pub eden_untouched: usize,
    /// The least and the most of the old generation that a full collection leaves free, in percent.
    pub free_ratios: (usize, usize),
    /// The percentage of its excess that the old generation gives up at the next chance.
    shrink_percentage: usize,
}

impl Generations {
    pub fn new(base: usize, sizes: &HeapSizes, options: &HeapOptions) -> Generations {
        let permanent = Permanent::new(base..base + sizes.permanent);
        let base = base + sizes.permanent;
        let young_base = base + sizes.max_heap - sizes.max_young;
        let mut spaces = Generations {
            permanent,
            old: Space::empty(base, sizes.initial_old),
            eden: Space::empty(young_base, 0),
            from: Space::default(),
            to: Space::default(),
            old_untouched: base,
            eden_untouched: young_base,
            free_ratios: (options.min_heap_free_ratio, options.max_heap_free_ratio),
            shrink_percentage: 0,
        };
        spaces.divide_young(sizes.initial_young, options);
        spaces
    }

    pub fn in_address_order(&self) -> [Space; 4] {
        let Generations { old, eden, from, to, .. } = *self;
        if from.bottom < to.bottom { [old, eden, from, to] } else { [old, eden, to, from] }
    }

    /// Where objects lie, in every space.
    pub fn used_ranges(&self) -> Vec<Range<usize>> {
        std::iter::once(self.permanent.used_range()).chain(self.in_address_order().map(|it| it.used_range())).collect()
    }

    /// Takes the tops after a compaction, in address order.
    pub fn set_tops(&mut self, tops: [usize; 4]) {
        let mut spaces = self.in_address_order();
        spaces.iter_mut().zip(tops).for_each(|(space, top)| space.top = top);
        [self.old, self.eden, self.from, self.to] = spaces;
    }

    /// Must be called before tops are lowered, and before free memory is handed out again.
    pub fn note_touched(&mut self) {
        self.old_untouched = self.old_untouched.max(self.old.top);
        self.eden_untouched = self.eden_untouched.max(self.eden.top);
    }

    pub fn young_used(&self) -> usize {
        self.eden.used() + self.from.used() + self.to.used()
    }

    fn young_size(&self) -> usize {
        self.eden.capacity() + 2 * self.from.capacity()
    }

    /// What the old generation could still take if it grew to its limit.
    pub fn old_headroom(&self) -> usize {
        self.eden.bottom - self.old.top
    }

    /// Grows the old generation by at least `bytes`, or else to its limit.
    pub fn grow_old(&mut self, bytes: usize) {
        let room = self.eden.bottom - self.old.end;
        self.old.end += bytes.max(MIN_OLD_CHANGE).min(room).next_multiple_of(PAGE_SIZE);
    }

    /// Grows the old generation over what a young collection has promoted past its end.
    pub fn cover_promotions(&mut self) {
        if self.old.top > self.old.end {
            self.grow_old((self.old.top - self.old.end).next_multiple_of(MIN_OLD_CHANGE));
        }
    }

    /// After a full collection, brings the old generation's free share between the two ratios.
    /// Growth since `earlier_capacity`, which promotion forced, is taken back where it is not needed.
    pub fn resize_old(&mut self, earlier_capacity: usize, sizes: &HeapSizes, options: &HeapOptions, pages: &Mapping) {
        let capacity = self.old.capacity();
        let capacity_with_free = |percentage: usize| {
            ((self.old.used() as f64 / (1.0 - percentage as f64 / 100.0)) as usize).max(sizes.initial_old)
        };
        let least = capacity_with_free(self.free_ratios.0);
        let most = capacity_with_free(self.free_ratios.1);
        let percentage = std::mem::take(&mut self.shrink_percentage);
        if capacity < least {
            if least - capacity >= MIN_OLD_CHANGE {
                self.grow_old(least - capacity);
            }
            return;
        }
        let mut excess = if self.free_ratios.1 < 100 { capacity.saturating_sub(most) } else { 0 };
        if excess > 0 && options.shrink_heap_in_steps {
            excess = excess / 100 * percentage;
            self.shrink_percentage = (percentage * 4).clamp(10, 100);
        }
        let excess = excess.max(capacity.saturating_sub(earlier_capacity).min(capacity - least));
        if excess >= MIN_OLD_CHANGE {
            let end = self.old.end - excess / PAGE_SIZE * PAGE_SIZE;
            pages.release(end..self.old.end);
            self.old.end = end;
            self.old_untouched = self.old_untouched.min(end);
        }
    }

    /// Keeps the young generation in proportion to the old one. The survivor spaces move, so they must be empty.
    pub fn resize_young(&mut self, sizes: &HeapSizes, options: &HeapOptions, pages: &Mapping) {
        // HotSpot adds a little for each thread, which rounds a whole number of units up too.
        let wanted = (self.old.capacity() / options.new_ratio.max(1) + 1).next_multiple_of(SPACE_ALIGNMENT);
        let (wanted, size) = (wanted.clamp(sizes.initial_young, sizes.max_young), self.young_size());
        let eden_fits =
            self.eden.used() == 0 || wanted > size && wanted - 2 * options.survivor_size(wanted) >= self.eden.used();
        if wanted != size && eden_fits && self.from.used() + self.to.used() == 0 {
            pages.release(self.eden.bottom + wanted..self.eden.bottom + size);
            self.eden_untouched = self.eden.bottom + size.min(wanted);
            self.divide_young(wanted, options);
        }
    }

    fn divide_young(&mut self, size: usize, options: &HeapOptions) {
        let survivor = options.survivor_size(size);
        self.eden.end = self.eden.bottom + size - 2 * survivor;
        self.from = Space::empty(self.eden.end, survivor);
        self.to = Space::empty(self.from.end, survivor);
    }
}
