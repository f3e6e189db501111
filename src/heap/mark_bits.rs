//! The side tables of a full collection.
//!
//! Marking sets a bit for every word of a live object. With a count of the live words before each block of
//! 64, an object's new address is then one population count away, and no header needs a forwarding pointer.

use std::ops::Range;

use crate::mapping::{SideTable, TableView};

const BLOCK_SHIFT: u32 = 9;
const BLOCK_SIZE: usize = 1 << BLOCK_SHIFT;
const REGION_SHIFT: u32 = 14;
pub const REGION_SIZE: usize = 1 << REGION_SHIFT;

/// The bits and the reaches are all zero between collections.
pub struct MarkBits {
    bits: SideTable<u64, BLOCK_SHIFT>,
    ranks: SideTable<u32, BLOCK_SHIFT>,
    /// For each region, the highest reference held by an object that starts in it.
    reaches: SideTable<u32, REGION_SHIFT>,
}

#[derive(Copy, Clone)]
pub struct Marks {
    bits: TableView<u64, BLOCK_SHIFT>,
    ranks: TableView<u32, BLOCK_SHIFT>,
    reaches: TableView<u32, REGION_SHIFT>,
}

impl MarkBits {
    pub fn new(base: usize, size: usize) -> Option<MarkBits> {
        Some(MarkBits {
            bits: SideTable::new(base, size)?.with_huge_pages(),
            ranks: SideTable::new(base, size)?.with_huge_pages(),
            reaches: SideTable::new(base, size)?,
        })
    }

    pub fn view(&self) -> Marks {
        Marks { bits: self.bits.view(), ranks: self.ranks.view(), reaches: self.reaches.view() }
    }
}

impl Marks {
    #[inline(always)]
    pub fn is_marked(self, address: usize) -> bool {
        self.bits.get(address) >> bit_of(address) & 1 != 0
    }

    /// Marks one word, and tells whether that is news.
    #[inline(always)]
    pub fn try_mark(self, address: usize) -> bool {
        let (bits, bit) = (self.bits.get(address), 1 << bit_of(address));
        if bits & bit == 0 {
            self.bits.set(address, bits | bit);
        }
        bits & bit == 0
    }

    #[inline(always)]
    pub fn mark_range(self, start: usize, size: usize) {
        let last = start + size - 8;
        let (head, tail) = (!0 << bit_of(start), !0 >> (63 - bit_of(last)));
        if (start ^ last) < BLOCK_SIZE {
            self.bits.set(start, self.bits.get(start) | head & tail);
        } else {
            self.bits.set(start, self.bits.get(start) | head);
            self.bits.fill(block_of(start) + BLOCK_SIZE..block_of(last), !0);
            self.bits.set(last, self.bits.get(last) | tail);
        }
    }

    /// The first word in a range that is marked, or that is not; else the range's end.
    #[inline(always)]
    pub fn find(self, marked: bool, range: Range<usize>) -> usize {
        let flip = if marked { 0 } else { !0 };
        let mut block = block_of(range.start);
        let mut bits = (self.bits.get(block) ^ flip) & !0 << bit_of(range.start);
        while bits == 0 {
            block += BLOCK_SIZE;
            if block >= range.end {
                return range.end;
            }
            bits = self.bits.get(block) ^ flip;
        }
        range.end.min(block + bits.trailing_zeros() as usize * 8)
    }

    /// Visits each stretch of live objects in a range.
    #[inline(always)]
    pub fn for_each_run(self, range: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
        let mut start = self.find(true, range.clone());
        while start < range.end {
            let end = self.find(false, start..range.end);
            visit(start..end);
            start = self.find(true, end..range.end);
        }
    }

    /// Gives each block of a range its rank, counting on from `words`, and returns the count at the end.
    pub fn assign_ranks(self, range: Range<usize>, mut words: u32) -> u32 {
        for block in (block_of(range.start)..range.end).step_by(BLOCK_SIZE) {
            self.ranks.set(block, words);
            words += count_ones(self.bits.get(block));
        }
        words
    }

    /// The bytes of live objects before `address`, from where ranking began.
    #[inline(always)]
    pub fn rank(self, address: usize) -> usize {
        self.ranks.get(address) as usize * 8 + self.rank_in_block(address)
    }

    #[inline(always)]
    pub fn rank_in_block(self, address: usize) -> usize {
        count_ones(self.bits.get(address) & !(!0 << bit_of(address))) as usize * 8
    }

    #[inline(always)]
    pub fn note_reach(self, object: usize, target: usize) {
        if target > self.reach(object) {
            self.reaches.set(object, (target >> 3) as u32);
        }
    }

    #[inline(always)]
    pub fn reach(self, region: usize) -> usize {
        (self.reaches.get(region) as usize) << 3
    }

    pub fn clear(self, range: Range<usize>) {
        self.bits.fill(range.clone(), 0);
        self.reaches.fill(range, 0);
    }
}

#[inline(always)]
fn bit_of(address: usize) -> usize {
    address >> 3 & 63
}

#[inline(always)]
fn block_of(address: usize) -> usize {
    address & !(BLOCK_SIZE - 1)
}

/// `u64::count_ones` takes a dozen instructions when built for the baseline processor.
#[inline(always)]
fn count_ones(mut bits: u64) -> u32 {
    // SAFETY: `Heap::new` has checked that the processor has the instruction, which touches no memory.
    unsafe { std::arch::asm!("popcnt {0}, {0}", inout(reg) bits, options(pure, nomem, nostack)) };
    bits as u32
}
