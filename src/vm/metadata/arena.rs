//! Arenas: where class metadata is allocated, and how it is counted.
//!
//! An arena only grows, and is freed whole when its classes are unloaded. What it hands out is `'static` in name
//! only: it lives while the class is reachable, which whoever uses it must see to.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::low::Low;
use crate::vm;

const FIRST_CHUNK: usize = 512;
pub(crate) const LARGEST_CHUNK: usize = 64 * 1024;

/// What memory is used for, as the memory pools count it.
#[derive(Clone, Copy)]
pub enum Area {
    /// `Class` structures and their tables: the compressed class space.
    Class,
    /// The rest of Metaspace.
    NonClass,
    /// Translated methods.
    Code,
    /// The metadata of `java.base`, which no pool counts.
    Shared,
}

/// An amount of memory: what is in use, within what has been set aside.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub used: usize,
    pub committed: usize,
}

impl std::ops::Add for Extent {
    type Output = Extent;

    fn add(self, other: Extent) -> Extent {
        Extent { used: self.used + other.used, committed: self.committed + other.committed }
    }
}

impl std::ops::Sub for Extent {
    type Output = Extent;

    fn sub(self, other: Extent) -> Extent {
        Extent { used: self.used - other.used, committed: self.committed - other.committed }
    }
}

struct Counters {
    used: AtomicUsize,
    committed: AtomicUsize,
    unloaded: Mutex<Extent>,
}

static COUNTERS: [Counters; 4] = [const {
    let unloaded = Mutex::new(Extent { used: 0, committed: 0 });
    Counters { used: AtomicUsize::new(0), committed: AtomicUsize::new(0), unloaded }
}; 4];

impl Area {
    /// The areas that classes can be unloaded from.
    pub const POOLED: [Area; 3] = [Area::Class, Area::NonClass, Area::Code];

    pub fn extent(self) -> Extent {
        let counters = &COUNTERS[self as usize];
        Extent { used: counters.used.load(Relaxed), committed: counters.committed.load(Relaxed) }
    }

    /// What class unloading has freed since the last call.
    pub fn take_unloaded(self) -> Extent {
        std::mem::take(&mut COUNTERS[self as usize].unloaded.lock())
    }
}

pub(crate) struct Arena {
    area: Area,
    chunks: Mutex<Chunks>,
}

#[derive(Default)]
struct Chunks {
    top: usize,
    end: usize,
    used: usize,
    all: Vec<(u32, u32)>,
}

impl Arena {
    pub(crate) fn new(area: Area) -> Arena {
        Arena { area, chunks: Mutex::default() }
    }

    /// Zeroed bytes, aligned to 8.
    pub(crate) fn bytes(&self, size: usize) -> *mut u8 {
        let size = size.max(1).next_multiple_of(8);
        let counters = &COUNTERS[self.area as usize];
        counters.used.fetch_add(size, Relaxed);
        let mut chunks = self.chunks.lock();
        chunks.used += size;
        if chunks.end - chunks.top >= size {
            chunks.top += size;
            return (chunks.top - size) as *mut u8;
        }
        let chunk_size = (chunks.used / 4).clamp(FIRST_CHUNK, LARGEST_CHUNK).max(size).next_power_of_two();
        let chunk = vm().low_memory.take(chunk_size);
        counters.committed.fetch_add(chunk_size, Relaxed);
        chunks.all.push((chunk as u32, chunk_size as u32));
        if chunk_size - size > chunks.end - chunks.top {
            (chunks.top, chunks.end) = (chunk + size, chunk + chunk_size);
        }
        chunk as *mut u8
    }

    /// Makes the next `size` bytes lie together, without gaps.
    pub(crate) fn keep_together(&self, size: usize) {
        let (mut chunks, start) = (self.chunks.lock(), vm().low_memory.take(size));
        (chunks.top, chunks.end) = (start, start + size);
    }

    /// Takes a dead arena out of the figures. The collector reads its classes for a little longer.
    pub(crate) fn write_off(&self) {
        let (chunks, counters) = (self.chunks.lock(), &COUNTERS[self.area as usize]);
        let extent = Extent { used: chunks.used, committed: chunks.all.iter().map(|&(_, size)| size as usize).sum() };
        counters.used.fetch_sub(extent.used, Relaxed);
        counters.committed.fetch_sub(extent.committed, Relaxed);
        let unloaded = &mut *counters.unloaded.lock();
        *unloaded = *unloaded + extent;
    }

    pub(crate) fn place<T>(&self, value: T) -> &'static T {
        &self.collect(std::iter::once(value))[0]
    }

    pub(crate) fn copy<T: Copy>(&self, items: &[T]) -> &'static [T] {
        self.collect(items.iter().copied())
    }

    pub(crate) fn collect<T>(&self, items: impl ExactSizeIterator<Item = T>) -> &'static mut [T] {
        const { assert!(!std::mem::needs_drop::<T>() && align_of::<T>() <= 8) };
        let capacity = items.len();
        if capacity == 0 {
            return &mut [];
        }
        let start = self.bytes(capacity * size_of::<T>()).cast::<T>();
        let mut length = 0;
        for item in items.take(capacity) {
            // SAFETY: `start` has room for `capacity` items.
            unsafe { start.add(length).write(item) };
            length += 1;
        }
        // SAFETY: the first `length` items were just written.
        unsafe { std::slice::from_raw_parts_mut(start, length) }
    }

    /// Room for a `T` followed by `extra` zeroed bytes, for a structure whose parts point back to it.
    pub(crate) fn reserve<T>(&self, extra: usize) -> Reserved<T> {
        Reserved(self.bytes(size_of::<T>() + extra).cast())
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        for &(chunk, size) in &self.chunks.get_mut().all {
            // SAFETY: an arena is dropped only once the collector has found its classes unreachable.
            unsafe { vm().low_memory.give_back(chunk as usize, size as usize) };
        }
    }
}

pub(crate) struct Reserved<T>(*mut T);

impl<T> Reserved<T> {
    /// The future address, not to be followed before `fill`.
    pub(crate) fn link(&self) -> Low<T> {
        // SAFETY: the metadata that holds this link is published only after `fill`.
        unsafe { Low::from_address(self.0 as u32) }.expect("arenas do not lie at address zero")
    }

    pub(crate) fn fill(self, value: T) -> &'static T {
        // SAFETY: `reserve` made room for one `T`.
        unsafe {
            self.0.write(value);
            &*self.0
        }
    }
}
