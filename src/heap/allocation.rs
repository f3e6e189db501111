//! Allocation that needs no collection: from a thread's buffer, from Eden, and from the other spaces.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crate::generations::Generations;
use crate::memory::Memory;
use crate::{Heap, ObjectRef};

/// A thread's buffers double from the first size to the second, which fits the first-level cache: the
/// zeroing of a buffer is what fetches it.
const SMALLEST_BUFFER: usize = 2 << 10;
const LARGEST_BUFFER: usize = 32 << 10;
/// HotSpot's buffers are this fraction of Eden, and an object that fits one is never pretenured.
const HOTSPOT_BUFFERS_PER_EDEN: usize = 50;

/// A thread's own piece of Eden. The memory from `top` to `end` is zero, and the thread may bump `top`.
#[repr(C)]
#[derive(Default, Debug)]
pub struct Tlab {
    pub top: usize,
    pub end: usize,
    start: usize,
    /// What the thread has allocated, apart from `start..top`.
    allocated_elsewhere: u64,
    last_size: usize,
    /// How often the buffer was kept though an object did not fit. Each time, more of it may be wasted.
    misses: usize,
    /// While this is `Some`, an object too large for a buffer is not cleared. The number is then set to how many of its
    /// first bytes may not be zero, so that the thread can clear them in pieces.
    pub left_dirty: Option<usize>,
}

impl Tlab {
    /// The sum of the sizes of all objects that the thread has allocated.
    pub fn allocated_bytes(&self) -> u64 {
        self.allocated_elsewhere + self.top.saturating_sub(self.start) as u64
    }
}

/// The part of Eden's state that threads use without the lock.
#[derive(Default)]
pub struct Eden {
    top: AtomicUsize,
    end: AtomicUsize,
    /// Nothing begins beyond this.
    limit: AtomicUsize,
    untouched: AtomicUsize,
}

impl Eden {
    pub fn new(spaces: &Generations, allowance: usize) -> Eden {
        let eden = Eden::default();
        eden.reset(spaces, allowance);
        eden
    }

    /// Only while the world is stopped.
    pub fn reset(&self, spaces: &Generations, allowance: usize) {
        self.limit.store(spaces.eden.top.saturating_add(allowance), Relaxed);
        self.top.store(spaces.eden.top, Relaxed);
        self.end.store(spaces.eden.end, Relaxed);
        self.untouched.store(spaces.eden_untouched, Relaxed);
    }

    pub fn top(&self) -> usize {
        self.top.load(Relaxed)
    }

    /// Claims `wanted` bytes, or all that is left if that is at least `needed`.
    fn claim(&self, needed: usize, wanted: usize) -> Option<Range<usize>> {
        let (end, limit) = (self.end.load(Relaxed), self.limit.load(Relaxed));
        let claim_end = |top: usize| top + wanted.min(end - top);
        let top = self
            .top
            .fetch_update(AcqRel, Acquire, |top| (needed <= end - top && top < limit).then(|| claim_end(top)))
            .ok()?;
        Some(top..claim_end(top))
    }

    /// Takes back the end of the latest claim.
    fn give_back(&self, room: Range<usize>) -> bool {
        self.top.compare_exchange(room.end, room.start, AcqRel, Relaxed).is_ok()
    }
}

impl Heap {
    /// Allocates zeroed memory, or returns `None` if a collection is needed first. `bytes` is a multiple of 8,
    /// and at least 16. The caller writes the shape and the length before the next collection.
    #[inline]
    pub fn allocate(&self, tlab: &mut Tlab, bytes: usize) -> Option<ObjectRef> {
        debug_assert!(bytes >= 16 && bytes.is_multiple_of(8));
        if bytes <= tlab.end - tlab.top {
            tlab.top += bytes;
            return Some(ObjectRef::from_address(tlab.top - bytes));
        }
        self.allocate_slowly(tlab, bytes, false)
    }

    /// Gives up what is left of a thread's buffer, before a collection or when the thread ends.
    pub fn retire(&self, tlab: &mut Tlab) {
        if tlab.top < tlab.end && !self.eden.give_back(tlab.top..tlab.end) {
            self.own_memory().make_gap(tlab.top..tlab.end);
        }
        *tlab = Tlab {
            allocated_elsewhere: tlab.allocated_bytes(),
            last_size: tlab.last_size,
            left_dirty: tlab.left_dirty,
            ..Tlab::default()
        };
    }

    /// With `anywhere`, an object that belongs in Eden may go to the old generation.
    #[inline(never)]
    pub(crate) fn allocate_slowly(&self, tlab: &mut Tlab, bytes: usize, anywhere: bool) -> Option<ObjectRef> {
        let is_young = self.belongs_in_eden(bytes);
        if is_young && let Some(object) = self.refill(tlab, bytes) {
            return Some(ObjectRef::from_address(object));
        }
        let in_eden = if is_young { self.eden.claim(bytes, bytes) } else { None };
        let (object, untouched) = match in_eden {
            Some(room) => (room.start, self.eden.untouched.load(Relaxed)),
            None => self.claim_outside_eden(bytes, is_young, anywhere)?,
        };
        let dirty = object..untouched.min(object + bytes);
        match &mut tlab.left_dirty {
            Some(left) => *left = dirty.len(),
            None => self.own_memory().fill(dirty, 0),
        }
        tlab.allocated_elsewhere += bytes as u64;
        Some(ObjectRef::from_address(object))
    }

    /// Allocates in the survivor space that is otherwise kept empty, so it has room when the heap is exhausted. As after
    /// a failed promotion, only a full collection can follow.
    pub fn allocate_in_reserve(&self, tlab: &mut Tlab, bytes: usize) -> Option<ObjectRef> {
        let mut state = self.state.lock();
        let object = state.spaces.to.allocate(bytes)?;
        state.history.young_collection_would_fail = true;
        self.own_memory().fill(object..object + bytes, 0);
        tlab.allocated_elsewhere += bytes as u64;
        Some(ObjectRef::from_address(object))
    }

    pub(crate) fn belongs_in_eden(&self, bytes: usize) -> bool {
        let threshold = self.options.pretenure_size_threshold & !7;
        let fits_a_buffer = || self.options.use_tlab && bytes < self.eden_capacity() / HOTSPOT_BUFFERS_PER_EDEN;
        threshold == 0 || bytes < threshold || fits_a_buffer()
    }

    fn eden_capacity(&self) -> usize {
        self.eden.end.load(Relaxed) - self.young_base
    }

    /// Starts a new buffer with an object in it, unless that would waste too much of the present one.
    fn refill(&self, tlab: &mut Tlab, bytes: usize) -> Option<usize> {
        if !self.options.use_tlab || self.options.stress || bytes > LARGEST_BUFFER {
            return None;
        }
        let largest = (self.eden_capacity() / 64).clamp(SMALLEST_BUFFER, LARGEST_BUFFER) & !7;
        let size = (tlab.last_size * 2).clamp(SMALLEST_BUFFER, largest);
        if tlab.end != self.eden.top() && tlab.end - tlab.top > size / 64 + tlab.misses * 32 {
            tlab.misses += 1;
            return None;
        }
        self.retire(tlab);
        let room = self.eden.claim(bytes, bytes + size)?;
        self.own_memory().fill(room.start..room.end.min(self.eden.untouched.load(Relaxed)), 0);
        (tlab.start, tlab.top, tlab.end, tlab.last_size) = (room.start, room.start + bytes, room.end, size);
        Some(room.start)
    }

    /// Returns the room's address, and the address from which it is known to be zero.
    fn claim_outside_eden(&self, bytes: usize, is_young: bool, anywhere: bool) -> Option<(usize, usize)> {
        let mut state = self.state.lock();
        let is_tight = state.history.young_collection_would_fail;
        if is_young
            && is_tight
            && let Some(object) = state.spaces.from.allocate(bytes)
        {
            return Some((object, usize::MAX));
        }
        if is_young && !anywhere && !is_tight && bytes <= self.eden_capacity() {
            return None;
        }
        let object = state.spaces.old.allocate(bytes)?;
        self.cards.view().record_object(object, bytes);
        Some((object, state.spaces.old_untouched))
    }

    fn own_memory(&self) -> Memory {
        // SAFETY: it is used only to fill room that this thread has claimed.
        unsafe { self.memory() }
    }
}
