//! The heap's options, and the sizes that HotSpot's Serial collector derives from them.

use crate::Layout;
use crate::mapping::{HIGHEST_END, LOWEST_BASE, PAGE_SIZE};

const MB: usize = 1 << 20;
const HEAP_ALIGNMENT: usize = 2 * MB;
pub const SPACE_ALIGNMENT: usize = 64 << 10;
/// Eden and two survivor spaces.
const SMALLEST_YOUNG: usize = 3 * SPACE_ALIGNMENT;
const DEFAULT_NEW_SIZE: usize = 1_363_144;
const DEFAULT_OLD_SIZE: usize = 5_452_592;
/// The default limit on a machine with little memory.
const SMALL_MACHINE_HEAP: usize = 130_862_280;
/// The largest default limit, which leaves the VM 2 GB of low addresses.
const LARGEST_DEFAULT_HEAP: usize = (30 << 30) - 32 * MB;

const LARGEST_PERMANENT_SPACE: usize = 4 << 30;

/// Each field is named after HotSpot's flag. Sizes are in bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct HeapOptions {
    /// `-Xms`.
    pub initial_heap_size: Option<usize>,
    /// `-Xmx`.
    pub max_heap_size: Option<usize>,
    /// `-Xmn` sets this and the next.
    pub new_size: Option<usize>,
    pub max_new_size: Option<usize>,
    /// The memory that default sizes are shares of; if `None`, the machine's.
    pub physical_memory: Option<usize>,
    /// A container's limit, which stands for the machine's memory if it is less.
    pub memory_limit: Option<usize>,
    /// `ulimit -v`. The default heap takes at most a quarter, since threads and `malloc` reserve much too.
    pub address_space_limit: Option<usize>,
    /// A large `new_size` leaves room for the old generation's default size.
    pub has_default_old_size: bool,
    /// A young collection that is not safe to try is not reported, and what full collections promote counts towards
    /// what the next young one is expected to.
    pub looks_before_young_collections: bool,
    pub max_ram_percentage: f64,
    pub min_ram_percentage: f64,
    pub initial_ram_percentage: f64,
    pub new_ratio: usize,
    pub survivor_ratio: usize,
    pub target_survivor_ratio: usize,
    pub max_tenuring_threshold: usize,
    /// 0 turns pretenuring off.
    pub pretenure_size_threshold: usize,
    pub min_heap_free_ratio: usize,
    pub max_heap_free_ratio: usize,
    pub shrink_heap_in_steps: bool,
    pub soft_ref_lru_policy_ms_per_mb: i64,
    pub use_gc_overhead_limit: bool,
    pub gc_time_limit: usize,
    pub gc_heap_free_limit: usize,
    pub use_tlab: bool,
    /// Collects before Eden is full, for as long as that takes little time.
    pub collects_early: bool,
    /// The most that the permanent space may hold; 0 for none.
    pub max_permanent_size: usize,
    pub layout: Layout,
    /// Adds processor times to the reports.
    pub measure_cpu: bool,
    /// Hands out no buffers, verifies the heap in each collection, and poisons what a collection vacates.
    pub stress: bool,
}

impl Default for HeapOptions {
    fn default() -> HeapOptions {
        HeapOptions {
            initial_heap_size: None,
            max_heap_size: None,
            new_size: None,
            max_new_size: None,
            physical_memory: None,
            memory_limit: None,
            address_space_limit: None,
            has_default_old_size: true,
            looks_before_young_collections: false,
            max_ram_percentage: 25.0,
            min_ram_percentage: 50.0,
            initial_ram_percentage: 1.5625,
            new_ratio: 2,
            survivor_ratio: 8,
            target_survivor_ratio: 50,
            max_tenuring_threshold: 15,
            pretenure_size_threshold: 0,
            min_heap_free_ratio: 40,
            max_heap_free_ratio: 70,
            shrink_heap_in_steps: true,
            soft_ref_lru_policy_ms_per_mb: 1000,
            use_gc_overhead_limit: false,
            gc_time_limit: 98,
            gc_heap_free_limit: 2,
            use_tlab: true,
            collects_early: false,
            max_permanent_size: 0,
            layout: Layout::default(),
            measure_cpu: false,
            stress: false,
        }
    }
}

/// `java` prints these on standard output, after the line `Error occurred during initialization of VM`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum HeapError {
    #[error("Too small maximum heap")]
    MaximumTooSmall,
    #[error("Too small initial heap")]
    InitialTooSmall,
    #[error("Initial heap size set to a larger value than the maximum heap size")]
    InitialAboveMaximum,
    #[error("Could not reserve enough space for {}KB object heap: the heap must be smaller than 31 GB", bytes >> 10)]
    TooLarge { bytes: usize },
    #[error("Could not reserve enough space for {}KB object heap", bytes >> 10)]
    CannotReserve { bytes: usize },
    #[error("The processor lacks the POPCNT instruction")]
    NoPopcnt,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct HeapSizes {
    pub initial_heap: usize,
    pub max_heap: usize,
    pub initial_young: usize,
    pub max_young: usize,
    pub initial_old: usize,
    /// In addition to the heap.
    pub permanent: usize,
}

impl HeapSizes {
    pub(crate) fn reserved(&self) -> usize {
        self.permanent + self.max_heap
    }
}

impl HeapOptions {
    pub fn sizes(&self) -> Result<HeapSizes, HeapError> {
        let (initial_heap, max_heap) = self.heap_sizes()?;
        let young_share = |heap: usize| align_down(heap / self.new_ratio.saturating_add(1)).max(SPACE_ALIGNMENT);
        let young_within = |size: usize, heap: usize| align_down(size).clamp(SMALLEST_YOUNG, heap - SPACE_ALIGNMENT);

        let mut new_size = young_within(self.new_size.unwrap_or(DEFAULT_NEW_SIZE), initial_heap);
        // Where it and the default old generation exceed the heap, HotSpot scales both down.
        let both = new_size + align_down(DEFAULT_OLD_SIZE);
        if self.has_default_old_size && both > max_heap {
            new_size = young_within((new_size as f64 * max_heap as f64 / both as f64) as usize, initial_heap);
        }
        let max_young = match self.max_new_size {
            Some(limit) if self.new_size.is_none() => limit,
            limit => limit.unwrap_or(young_share(max_heap)).max(new_size),
        };
        let mut max_young = young_within(max_young, max_heap);
        let initial_young = match self.new_size {
            Some(_) => new_size,
            None if initial_heap == max_heap => max_young,
            None => young_within(young_share(initial_heap).max(new_size).min(max_young), initial_heap),
        };
        if initial_heap == max_heap {
            max_young = initial_young;
        }
        let initial_old = (initial_heap - initial_young).min(max_heap - max_young);
        // What the old generation's limit leaves over of the initial heap goes to the young one.
        let initial_young = initial_heap - initial_old;
        let permanent = self.max_permanent_size.min(LARGEST_PERMANENT_SPACE).next_multiple_of(HEAP_ALIGNMENT);
        Ok(HeapSizes { initial_heap, max_heap, initial_young, max_young, initial_old, permanent })
    }

    fn heap_sizes(&self) -> Result<(usize, usize), HeapError> {
        let memory =
            self.physical_memory.unwrap_or_else(|| machine_memory().min(self.memory_limit.unwrap_or(usize::MAX)));
        let share = |percentage: f64| (memory as f64 * percentage / 100.0) as usize;
        let max = self.max_heap_size.unwrap_or_else(|| {
            let usual = match share(self.min_ram_percentage) {
                small @ ..SMALL_MACHINE_HEAP => small,
                _ => share(self.max_ram_percentage).clamp(SMALL_MACHINE_HEAP, LARGEST_DEFAULT_HEAP),
            };
            let usual = self.address_space_limit.map_or(usual, |limit| usual.min(limit / 4));
            usual.max(self.initial_heap_size.unwrap_or(0))
        });
        let initial = self.initial_heap_size.unwrap_or_else(|| {
            let generations = DEFAULT_OLD_SIZE.saturating_add(self.new_size.unwrap_or(DEFAULT_NEW_SIZE));
            share(self.initial_ram_percentage).max(generations).min(max)
        });
        if initial > max {
            Err(HeapError::InitialAboveMaximum)
        } else if max < 2 * MB {
            Err(HeapError::MaximumTooSmall)
        } else if initial < MB {
            Err(HeapError::InitialTooSmall)
        } else if max > HIGHEST_END - LOWEST_BASE - HEAP_ALIGNMENT {
            Err(HeapError::TooLarge { bytes: max })
        } else {
            Ok((initial.next_multiple_of(HEAP_ALIGNMENT), max.next_multiple_of(HEAP_ALIGNMENT)))
        }
    }

    /// Objects are promoted sooner when a survivor space of this size holds more.
    pub fn desired_survivor_size(&self, survivor: usize) -> usize {
        survivor / 8 * self.target_survivor_ratio / 100 * 8
    }

    /// The size of one survivor space in a young generation of this size.
    pub(crate) fn survivor_size(&self, young: usize) -> usize {
        align_down(young / self.survivor_ratio.max(1).saturating_add(2)).max(SPACE_ALIGNMENT)
    }
}

fn align_down(size: usize) -> usize {
    size & !(SPACE_ALIGNMENT - 1)
}

fn machine_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }.max(0) as usize * PAGE_SIZE
}
