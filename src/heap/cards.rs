//! The card table records where old objects may point into the young generation.
//!
//! A card is a byte, so that a thread marks it with one plain store. The young generation has cards too,
//! which spares the barrier a test; nothing reads them. A second table names the object under the first
//! byte of each old card, so a scan starts in constant time, however large that object is.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::Heap;
use crate::mapping::{SideTable, TableView};

pub const CARD_SHIFT: u32 = 9;
pub const DIRTY_CARD: u8 = 1;
const CLEAN_CARD: u8 = 0;
const CARD_SIZE: usize = 1 << CARD_SHIFT;

pub struct Cards {
    dirty: SideTable<u8, CARD_SHIFT>,
    starts: SideTable<u32, CARD_SHIFT>,
}

#[derive(Copy, Clone)]
pub struct CardView {
    dirty: TableView<u8, CARD_SHIFT>,
    starts: TableView<u32, CARD_SHIFT>,
}

impl Heap {
    /// After storing a reference at `address`, store [`DIRTY_CARD`] at this plus `address >> CARD_SHIFT`.
    #[inline]
    pub fn card_table_base(&self) -> usize {
        self.cards.dirty.view().entry(0) as usize
    }

    /// The write barrier. An address outside the heap has no card, and is ignored.
    #[inline]
    pub fn mark_card(&self, address: usize) {
        if self.contains(address) {
            // SAFETY: each address in the heap has a card, mapped for as long as the heap lives.
            unsafe { AtomicU8::from_ptr(self.cards.dirty.view().entry(address)) }.store(DIRTY_CARD, Relaxed);
        }
    }

    /// The write barrier for a run of slots in one object.
    #[inline]
    pub fn mark_cards(&self, address: usize, bytes: usize) {
        if address < self.young_base && bytes != 0 {
            (address & !(CARD_SIZE - 1)..address + bytes).step_by(CARD_SIZE).for_each(|card| self.mark_card(card));
        }
    }
}

impl Cards {
    pub fn new(base: usize, heap_size: usize, old_size: usize) -> Option<Cards> {
        Some(Cards {
            dirty: SideTable::new(base, heap_size)?,
            starts: SideTable::new(base, old_size)?.with_huge_pages(),
        })
    }

    pub fn view(&self) -> CardView {
        CardView { dirty: self.dirty.view(), starts: self.starts.view() }
    }
}

impl CardView {
    #[inline(always)]
    pub fn mark(self, slot: usize) {
        self.dirty.set(slot, DIRTY_CARD);
    }

    #[inline(always)]
    pub fn is_dirty(self, slot: usize) -> bool {
        self.dirty.get(slot) != CLEAN_CARD
    }

    pub fn set_all(self, range: Range<usize>, dirty: bool) {
        self.dirty.fill(range, if dirty { DIRTY_CARD } else { CLEAN_CARD });
    }

    /// Notes a new object, or gap, in the old generation.
    #[inline(always)]
    pub fn record_object(self, object: usize, size: usize) {
        let first_card = (object + CARD_SIZE - 1) & !(CARD_SIZE - 1);
        if first_card < object + size {
            self.starts.fill(first_card..object + size, (object >> 3) as u32);
        }
    }

    /// The object, or gap, that covers the first byte of an old card.
    #[inline(always)]
    pub fn object_under(self, card: usize) -> usize {
        (self.starts.get(card) as usize) << 3
    }

    /// Cleans the cards of the old generation's used part, and gives the stretches that were dirty.
    pub fn take_dirty(self, used: Range<usize>) -> Vec<Range<usize>> {
        const STRIDE: usize = 64 * CARD_SIZE;
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for start in used.clone().step_by(STRIDE) {
            // SAFETY: the young generation's cards follow the old one's, so all 64 are in the table.
            let words = unsafe { self.dirty.entry(start).cast::<[u64; 8]>().read_unaligned() };
            if words.iter().fold(0, |any, word| any | word) == 0 {
                continue;
            }
            for card in (start..used.end.min(start + STRIDE)).step_by(CARD_SIZE).filter(|&card| self.is_dirty(card)) {
                self.dirty.set(card, CLEAN_CARD);
                let end = used.end.min(card + CARD_SIZE);
                match stretches.last_mut() {
                    Some(last) if last.end == card => last.end = end,
                    _ => stretches.push(card..end),
                }
            }
        }
        stretches
    }
}
