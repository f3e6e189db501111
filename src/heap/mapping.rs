//! Address ranges from the kernel. Pages cost nothing until they are touched, and then read as zero.

use std::marker::PhantomData;
use std::ops::Range;

pub const PAGE_SIZE: usize = 4 << 10;
const HUGE_PAGE_SIZE: usize = 2 << 20;
/// What a compressed reference can reach.
pub const HIGHEST_END: usize = 32 << 30;
/// The VM keeps its classes below this.
pub const LOWEST_BASE: usize = 1 << 30;

pub struct Mapping {
    start: usize,
    size: usize,
}

impl Mapping {
    /// Maps a heap as high as there is room for it.
    pub fn for_heap(size: usize) -> Option<Mapping> {
        // The last huge page stays free, so that the end of the heap is a compressed address too.
        let highest = (HIGHEST_END - HUGE_PAGE_SIZE).checked_sub(size)?;
        let mut starts = (LOWEST_BASE..=highest).rev().step_by(16 * HUGE_PAGE_SIZE);
        let mapping =
            starts.find_map(|at| Mapping::new(at, size, libc::MAP_FIXED_NOREPLACE).filter(|m| m.start == at))?;
        advise(mapping.start..mapping.start + size, libc::MADV_HUGEPAGE);
        Some(mapping)
    }

    fn new(at: usize, size: usize, flags: i32) -> Option<Mapping> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without MAP_FIXED, the call replaces no existing mapping.
        let start = unsafe { libc::mmap(at as *mut _, size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Mapping { start: start as usize, size })
    }

    #[inline]
    pub fn start(&self) -> usize {
        self.start
    }

    /// Spares a program that allocates little the zeroing of a huge page.
    pub fn start_with_small_pages(&self, eden: usize) {
        let end = (eden + HUGE_PAGE_SIZE / 2).next_multiple_of(HUGE_PAGE_SIZE);
        advise(eden..end.min(self.start + self.size), libc::MADV_NOHUGEPAGE);
    }

    /// Gives whole pages back to the system.
    pub fn release(&self, pages: Range<usize>) {
        assert!(self.start <= pages.start && pages.end <= self.start + self.size);
        advise(pages, libc::MADV_DONTNEED);
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this mapping's own.
        unsafe { libc::munmap(self.start as *mut _, self.size) };
    }
}

fn advise(pages: Range<usize>, advice: i32) {
    if !pages.is_empty() {
        // SAFETY: the pages belong to a `Mapping`, into which no Rust reference points.
        unsafe { libc::madvise(pages.start as *mut _, pages.len(), advice) };
    }
}

/// One integer, at first 0, for each `1 << SHIFT` bytes of a range of the heap. It is indexed by heap address.
pub struct SideTable<T, const SHIFT: u32> {
    _mapping: Mapping,
    view: TableView<T, SHIFT>,
}

/// A copy of a table's base that a hot loop can keep in a register. It must not outlive the table.
#[derive(Copy, Clone)]
pub struct TableView<T, const SHIFT: u32> {
    biased_base: usize,
    entry: PhantomData<T>,
}

impl<T: Copy, const SHIFT: u32> SideTable<T, SHIFT> {
    pub fn new(base: usize, size: usize) -> Option<Self> {
        let bytes = (((size >> SHIFT) + 1) * size_of::<T>()).next_multiple_of(PAGE_SIZE);
        let mapping = Mapping::new(0, bytes, 0)?;
        let biased_base = mapping.start.wrapping_sub((base >> SHIFT) * size_of::<T>());
        Some(SideTable { _mapping: mapping, view: TableView { biased_base, entry: PhantomData } })
    }

    /// Asks for huge pages, except at the start, which is all that a small program uses.
    pub fn with_huge_pages(self) -> Self {
        let Mapping { start, size } = self._mapping;
        advise(start + HUGE_PAGE_SIZE / 4..start + size, libc::MADV_HUGEPAGE);
        self
    }

    #[inline(always)]
    pub fn view(&self) -> TableView<T, SHIFT> {
        self.view
    }
}

/// Every address given lies in the table's range or at its end, and only a collection or the holder of the
/// heap's lock calls `get`, `set` and `fill`.
impl<T: Copy, const SHIFT: u32> TableView<T, SHIFT> {
    #[inline(always)]
    pub fn entry(self, address: usize) -> *mut T {
        self.biased_base.wrapping_add((address >> SHIFT) * size_of::<T>()) as *mut T
    }

    #[inline(always)]
    pub fn get(self, address: usize) -> T {
        // SAFETY: the entry is mapped and unshared, as said above.
        unsafe { self.entry(address).read() }
    }

    #[inline(always)]
    pub fn set(self, address: usize, value: T) {
        // SAFETY: as in `get`.
        unsafe { self.entry(address).write(value) }
    }

    /// Sets every entry that overlaps the range.
    #[inline]
    pub fn fill(self, range: Range<usize>, value: T) {
        if !range.is_empty() {
            let count = range.end.div_ceil(1 << SHIFT) - (range.start >> SHIFT);
            // SAFETY: as in `get`.
            unsafe { std::slice::from_raw_parts_mut(self.entry(range.start), count) }.fill(value);
        }
    }
}
