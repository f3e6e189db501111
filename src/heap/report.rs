//! What the heap tells the logs and the management beans.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::Heap;
use crate::generations::{Generations, Space};
use crate::young::MAX_AGE;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum CollectionKind {
    Young,
    Full,
}

/// One collection.
#[derive(Clone, Debug)]
pub struct Report {
    /// Counts from 0 over both kinds, as in `GC(0)`.
    pub id: u64,
    pub kind: CollectionKind,
    pub cause: &'static str,
    pub started: Instant,
    pub duration: Duration,
    /// The part of a full collection that went on marking.
    pub marking: Duration,
    /// Present if the options ask for it.
    pub cpu: Option<CpuTimes>,
    pub before: Spaces,
    pub after: Spaces,
    /// Present after a young collection that emptied Eden.
    pub tenuring: Option<Tenuring>,
    /// A full collection follows at once, and until then the heap must not be walked.
    pub promotion_failed: bool,
    pub cleared_soft_references: bool,
}

#[derive(Copy, Clone, Debug)]
pub struct CpuTimes {
    pub user: Duration,
    pub system: Duration,
}

#[derive(Copy, Clone, Debug)]
pub struct Tenuring {
    /// The bytes in the survivor space, indexed by age.
    pub bytes_by_age: [usize; MAX_AGE + 1],
    pub desired_survivor_size: usize,
    /// The age at which the next collection promotes.
    pub threshold: usize,
    pub max_threshold: usize,
}

#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
pub struct SpaceUsage {
    pub bottom: usize,
    pub used: usize,
    pub committed: usize,
}

/// All spaces at one moment.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
pub struct Spaces {
    pub eden: SpaceUsage,
    /// The survivor space that is in use.
    pub survivor: SpaceUsage,
    /// The other one, which is empty unless the heap is nearly full.
    pub to: SpaceUsage,
    pub old: SpaceUsage,
    /// No part of the heap's sums.
    pub permanent: SpaceUsage,
}

/// A memory pool, as `MemoryPoolMXBean` sees it.
#[derive(Clone, Debug)]
pub struct PoolUsage {
    pub init: usize,
    pub used: usize,
    pub committed: usize,
    pub max: usize,
    /// The committed addresses.
    pub range: Range<usize>,
}

#[derive(Copy, Clone, Debug, Default)]
pub struct CollectorUsage {
    pub count: u64,
    pub time: Duration,
}

#[derive(Clone, Debug)]
pub struct Usage {
    pub eden: PoolUsage,
    pub survivor: PoolUsage,
    pub old: PoolUsage,
    pub spaces: Spaces,
    pub young_collections: CollectorUsage,
    pub full_collections: CollectorUsage,
    pub tenuring_threshold: usize,
}

pub struct Statistics {
    /// Eden, the survivor space and the old generation.
    initial: [SpaceUsage; 3],
    young: CollectorUsage,
    full: CollectorUsage,
}

impl Heap {
    pub fn usage(&self) -> Usage {
        let state = self.lock();
        let (spaces, statistics) = (Spaces::of(&state.spaces), &state.statistics);
        let max_survivor = self.options.survivor_size(self.sizes.max_young);
        let limits =
            [self.sizes.max_young - 2 * max_survivor, max_survivor, self.sizes.max_heap - self.sizes.max_young];
        let [eden, survivor, old] = std::array::from_fn(|pool| {
            let SpaceUsage { bottom, used, committed } = spaces.pools()[pool];
            PoolUsage {
                init: statistics.initial[pool].committed,
                used,
                committed,
                max: limits[pool].max(committed),
                range: bottom..bottom + committed,
            }
        });
        let (young_collections, full_collections) = (statistics.young, statistics.full);
        let tenuring_threshold = state.history.tenuring_threshold;
        Usage { eden, survivor, old, spaces, young_collections, full_collections, tenuring_threshold }
    }

    /// `Runtime.totalMemory()`.
    pub fn total_memory(&self) -> usize {
        Spaces::of(&self.lock().spaces).committed()
    }

    /// `Runtime.freeMemory()`.
    pub fn free_memory(&self) -> usize {
        let spaces = Spaces::of(&self.lock().spaces);
        spaces.committed() - spaces.used()
    }

    /// `Runtime.maxMemory()`: the heap less one survivor space.
    pub fn max_memory(&self) -> usize {
        self.sizes.max_heap - self.options.survivor_size(self.sizes.max_young)
    }
}

impl Report {
    pub(crate) fn begin(id: u64, kind: CollectionKind, cause: &'static str, spaces: &Generations) -> Report {
        Report {
            id,
            kind,
            cause,
            started: Instant::now(),
            duration: Duration::ZERO,
            marking: Duration::ZERO,
            cpu: None,
            before: Spaces::of(spaces),
            after: Spaces::default(),
            tenuring: None,
            promotion_failed: false,
            cleared_soft_references: false,
        }
    }
}

impl CpuTimes {
    /// What the process has used so far.
    pub(crate) fn now() -> CpuTimes {
        // SAFETY: the structure is plain data, which the call fills in.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            usage
        };
        let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        CpuTimes { user: duration(usage.ru_utime), system: duration(usage.ru_stime) }
    }

    pub(crate) fn elapsed(self) -> CpuTimes {
        let now = CpuTimes::now();
        CpuTimes { user: now.user.saturating_sub(self.user), system: now.system.saturating_sub(self.system) }
    }
}

impl Spaces {
    pub(crate) fn of(spaces: &Generations) -> Spaces {
        let usage = |space: Space| SpaceUsage { bottom: space.bottom, used: space.used(), committed: space.capacity() };
        let [eden, survivor, to, old] = [spaces.eden, spaces.from, spaces.to, spaces.old].map(usage);
        Spaces { eden, survivor, to, old, permanent: spaces.permanent.usage() }
    }

    /// Eden, the survivor space and the old generation.
    pub fn pools(&self) -> [SpaceUsage; 3] {
        [self.eden, self.survivor, self.old]
    }

    pub fn used(&self) -> usize {
        self.pools().iter().map(|pool| pool.used).sum()
    }

    pub fn committed(&self) -> usize {
        self.pools().iter().map(|pool| pool.committed).sum()
    }
}

impl Statistics {
    pub fn new(spaces: &Generations) -> Statistics {
        let initial = Spaces::of(spaces).pools();
        let none = CollectorUsage::default();
        Statistics { initial, young: none, full: none }
    }

    pub fn record(&mut self, report: &Report) {
        let collector = if report.kind == CollectionKind::Young { &mut self.young } else { &mut self.full };
        collector.count += 1;
        collector.time += report.duration;
    }
}
