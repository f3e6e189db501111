//! Memory below 4 GB, where metadata and generated code live.
//!
//! An address there fits 32 bits, so an object header names its class and a translated instruction names its
//! handler without any decoding.

use std::fs::File;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;

const START: usize = 0x1000_0000;
const END: usize = 1 << 32;
/// Enough for the handlers, the largest code cache and an archive, with 128 MB to spare.
const LEAST_SIZE: usize = 512 << 20;
pub(crate) const PAGE: usize = 4096;
/// The interpreter's handlers come first, and then the blocks, so an archive finds both where it left them.
pub(crate) const HANDLERS: std::ops::Range<usize> = START..START + (64 << 20);
/// Blocks up to this size are aligned to their size.
const MAX_ALIGNMENT: usize = 64 * 1024;

/// Hands out zeroed blocks whose sizes are powers of two.
pub(crate) struct LowMemory(Mutex<Blocks>);

struct Blocks {
    next: usize,
    end: usize,
    /// Free blocks, by the logarithm of their size.
    free: [Vec<u32>; 32],
}

impl LowMemory {
    /// Reserves what lies under both 4 GB and the heap, but only an eighth of a limited address space.
    pub(crate) fn reserve(heap_base: usize, address_space: Option<usize>) -> std::io::Result<LowMemory> {
        let share = address_space.map_or(END, |limit| (limit / 8).clamp(LEAST_SIZE, END).next_multiple_of(PAGE));
        let end = heap_base.min(END).min(START + share);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: MAP_FIXED_NOREPLACE fails instead of replacing a mapping.
        let mapped = unsafe { libc::mmap(START as _, end - START, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if mapped as usize != START {
            return Err(std::io::Error::last_os_error());
        }
        Ok(LowMemory(Mutex::new(Blocks { next: HANDLERS.end, end, free: Default::default() })))
    }

    pub(crate) fn range(&self) -> std::ops::Range<usize> {
        START..self.0.lock().end
    }

    pub(crate) fn take(&self, size: usize) -> usize {
        debug_assert!(size.is_power_of_two());
        let mut blocks = self.0.lock();
        if let Some(block) = blocks.free[size.ilog2() as usize].pop() {
            return block as usize;
        }
        // What alignment skips is kept for smaller requests.
        while !blocks.next.is_multiple_of(size.min(MAX_ALIGNMENT)) {
            let skipped = blocks.next;
            blocks.free[skipped.trailing_zeros() as usize].push(skipped as u32);
            blocks.next += 1 << skipped.trailing_zeros();
        }
        let block = blocks.next;
        blocks.next += size;
        if blocks.next > blocks.end {
            crate::fatal("the address range for class metadata is exhausted");
        }
        block
    }

    /// Zeroed pages from the far end, for good. Their size depends on flags, so they must not displace any block.
    pub(crate) fn take_last(&self, size: usize) -> usize {
        let mut blocks = self.0.lock();
        blocks.end -= size.next_multiple_of(PAGE);
        blocks.end
    }

    /// For machine code, which is written while other code beside it runs.
    pub(crate) fn make_executable(&self, pages: std::ops::Range<usize>) -> std::io::Result<()> {
        let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        // SAFETY: the pages are ours, and lose no permission.
        let status = unsafe { libc::mprotect(pages.start as _, pages.len(), protection) };
        if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
    }

    /// Every block that has been handed out.
    ///
    /// # Safety
    /// Nothing writes to them while the result is in use.
    pub(crate) unsafe fn image(&self) -> &[u8] {
        let length = (self.0.lock().next - HANDLERS.end).next_multiple_of(PAGE);
        // SAFETY: the range is mapped, and the caller keeps it still.
        unsafe { std::slice::from_raw_parts(HANDLERS.end as *const u8, length) }
    }

    /// Puts a private copy of an `image` back, before any block is taken.
    pub(crate) fn map_image(&self, file: &File, offset: usize, length: usize) -> std::io::Result<()> {
        let mut blocks = self.0.lock();
        assert!(blocks.next == HANDLERS.end && length < blocks.end - blocks.next);
        blocks.next += length;
        let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_FIXED);
        // SAFETY: this replaces a part of our own reservation that nothing has been given.
        let mapped = unsafe { libc::mmap(HANDLERS.end as _, length, protection, flags, file.as_raw_fd(), offset as _) };
        if mapped == libc::MAP_FAILED { Err(std::io::Error::last_os_error()) } else { Ok(()) }
    }

    /// # Safety
    /// The block came from `take(size)`, and nothing refers into it any more.
    pub(crate) unsafe fn give_back(&self, block: usize, size: usize) {
        // SAFETY: the caller gives up the block. Dropped private pages read as zero.
        unsafe {
            if size > PAGE {
                libc::madvise(block as _, size, libc::MADV_DONTNEED);
            } else {
                std::ptr::write_bytes(block as *mut u8, 0, size);
            }
        }
        self.0.lock().free[size.ilog2() as usize].push(block as u32);
    }
}

/// Copies mapped pages all at once, which is quicker than a fault for each. An older kernel refuses, to no harm.
pub(crate) fn prepare_to_write(range: std::ops::Range<usize>) {
    let start = range.start / PAGE * PAGE;
    // SAFETY: the advice changes no contents.
    unsafe { libc::madvise(start as _, range.end - start, libc::MADV_POPULATE_WRITE) };
}

/// A 32-bit reference to metadata.
#[repr(transparent)]
pub struct Low<T: 'static>(NonZeroU32, PhantomData<&'static T>);

impl<T> Low<T> {
    pub fn new(value: &'static T) -> Self {
        let address = u32::try_from(std::ptr::from_ref(value) as usize).ok().and_then(NonZeroU32::new);
        Low(address.expect("metadata lies below 4 GB"), PhantomData)
    }

    /// # Safety
    /// A nonzero `address` holds a `T` whenever the result is followed.
    pub unsafe fn from_address(address: u32) -> Option<Self> {
        NonZeroU32::new(address).map(|address| Low(address, PhantomData))
    }

    pub fn address(self) -> u32 {
        self.0.get()
    }

    pub fn get(self) -> &'static T {
        // SAFETY: both constructors vouch for a `T` at this address.
        unsafe { &*(self.0.get() as usize as *const T) }
    }
}

impl<T> Clone for Low<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Low<T> {}

impl<T> PartialEq for Low<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Low<T> {}

impl<T> std::hash::Hash for Low<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> std::fmt::Debug for Low<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// A [`Low`] that threads fill in later.
#[repr(transparent)]
pub struct AtomicLow<T: 'static>(AtomicU32, PhantomData<&'static T>);

impl<T> Default for AtomicLow<T> {
    fn default() -> Self {
        AtomicLow::empty()
    }
}

impl<T> AtomicLow<T> {
    pub const fn empty() -> Self {
        AtomicLow(AtomicU32::new(0), PhantomData)
    }

    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: only `set` stores here.
        unsafe { Low::from_address(self.0.load(Ordering::Acquire)) }.map(Low::get)
    }

    pub fn set(&self, value: &'static T) {
        self.0.store(Low::new(value).address(), Ordering::Release);
    }

    pub(crate) fn clear(&self) {
        self.0.store(0, Ordering::Release);
    }
}
