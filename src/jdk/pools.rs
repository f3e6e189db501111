//! The memory pools and their managers, and what the latest collections did to them.

use std::time::Duration;

use cupping_heap::{CollectionKind, PoolUsage, Report, SpaceUsage};
use cupping_options::{Execution, MethodArea};
use cupping_vm::{Area, Extent, vm};
use parking_lot::Mutex;

use crate::launch;

/// The code cache's limit under `-Xint`.
const INTERPRETER_CODE_CACHE: u64 = 48 << 20;
const POOL_COUNT: usize = Pool::ALL.len();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pool {
    Code,
    Metaspace,
    ClassSpace,
    Eden,
    Survivor,
    Old,
    Permanent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    Code,
    Metaspace,
    Collector(CollectionKind),
}

/// Every pool at one moment.
#[derive(Clone, Copy, Default)]
pub struct Snapshot([Extent; POOL_COUNT]);

#[derive(Clone, Copy)]
pub struct Collection {
    pub kind: CollectionKind,
    /// Counts from 1 for each collector.
    pub number: u64,
    pub cause: &'static str,
    /// Since the VM started.
    pub start: Duration,
    pub end: Duration,
    pub before: Snapshot,
    pub after: Snapshot,
}

struct History {
    peaks: Snapshot,
    after_collection: Snapshot,
    latest: [Option<Collection>; 2],
    unloaded_bytes: usize,
}

static HISTORY: Mutex<History> = {
    let empty = Snapshot([Extent { used: 0, committed: 0 }; POOL_COUNT]);
    Mutex::new(History { peaks: empty, after_collection: empty, latest: [None; 2], unloaded_bytes: 0 })
};

pub fn has_permanent_generation() -> bool {
    launch().options.method_area() != MethodArea::Metaspace
}

/// The metadata that unloading has freed so far.
pub fn unloaded_bytes() -> usize {
    HISTORY.lock().unloaded_bytes
}

impl Pool {
    const ALL: [Pool; 7] =
        [Pool::Code, Pool::Metaspace, Pool::ClassSpace, Pool::Eden, Pool::Survivor, Pool::Old, Pool::Permanent];

    /// The pools that exist under this VM's flags.
    pub fn all() -> impl Iterator<Item = Pool> {
        Pool::ALL.into_iter().filter(|pool| match pool {
            Pool::Metaspace => !has_permanent_generation(),
            Pool::ClassSpace => vm().settings.metaspace.class_space.is_some(),
            Pool::Permanent => has_permanent_generation(),
            _ => true,
        })
    }

    pub fn name(self) -> &'static str {
        ["CodeCache", "Metaspace", "Compressed Class Space", "Eden Space", "Survivor Space", "Tenured Gen", "Perm Gen"]
            [self as usize]
    }

    pub fn is_heap(self) -> bool {
        matches!(self, Pool::Eden | Pool::Survivor | Pool::Old)
    }

    pub fn is_young(self) -> bool {
        matches!(self, Pool::Eden | Pool::Survivor)
    }

    pub fn is_collected(self) -> bool {
        self.is_heap() || self == Pool::Permanent
    }

    fn in_heap(self) -> Option<PoolUsage> {
        let usage = vm().heap.usage();
        match self {
            Pool::Eden => Some(usage.eden),
            Pool::Survivor => Some(usage.survivor),
            Pool::Old => Some(usage.old),
            _ => None,
        }
    }

    pub fn initial_size(self) -> usize {
        let code = if self == Pool::Code { vm().handler_bytes() } else { 0 };
        self.in_heap().map_or(code, |pool| pool.init)
    }

    pub fn limit(self) -> Option<usize> {
        let options = &launch().options;
        match self {
            Pool::Code
                if options.execution == Execution::Interpreted && !options.flags.is_set("ReservedCodeCacheSize") =>
            {
                Some(INTERPRETER_CODE_CACHE as usize)
            }
            Pool::Code => Some(options.flags.reserved_code_cache_size as usize),
            Pool::Metaspace | Pool::Permanent => vm().settings.metaspace.max,
            Pool::ClassSpace => vm().settings.metaspace.class_space,
            _ => self.in_heap().map(|pool| pool.max),
        }
    }

    pub fn peak(self) -> Extent {
        let now = Snapshot::now();
        let peaks = &mut HISTORY.lock().peaks;
        peaks.raise_to(&now);
        peaks.of(self)
    }

    pub fn reset_peak(self) {
        let now = Snapshot::now().of(self);
        HISTORY.lock().peaks.0[self as usize] = now;
    }

    /// After the last collection that managed the pool; zero before the first.
    pub fn after_collection(self) -> Extent {
        HISTORY.lock().after_collection.of(self)
    }
}

impl Manager {
    pub fn all() -> impl Iterator<Item = Manager> {
        let collectors = [CollectionKind::Young, CollectionKind::Full].map(Manager::Collector);
        let all = [Manager::Code, Manager::Metaspace].into_iter().chain(collectors);
        all.filter(|manager| Pool::all().any(|pool| manager.manages(pool)))
    }

    pub fn name(self) -> &'static str {
        match self {
            Manager::Code => "CodeCacheManager",
            Manager::Metaspace => "Metaspace Manager",
            Manager::Collector(CollectionKind::Young) => "Copy",
            Manager::Collector(CollectionKind::Full) => "MarkSweepCompact",
        }
    }

    pub fn manages(self, pool: Pool) -> bool {
        match self {
            Manager::Code => pool == Pool::Code,
            Manager::Metaspace => matches!(pool, Pool::Metaspace | Pool::ClassSpace),
            Manager::Collector(CollectionKind::Young) => pool.is_young(),
            Manager::Collector(CollectionKind::Full) => pool.is_collected(),
        }
    }
}

impl Snapshot {
    pub fn now() -> Snapshot {
        Snapshot::new(&vm().heap.usage().spaces, Area::POOLED.map(Area::extent))
    }

    fn new(spaces: &cupping_heap::Spaces, [class, non_class, code]: [Extent; 3]) -> Snapshot {
        let extent = |space: SpaceUsage| Extent { used: space.used, committed: space.committed };
        let machine_code = vm().handler_bytes() + vm().code_cache.used();
        let handlers = Extent { used: machine_code, committed: machine_code };
        Snapshot(Pool::ALL.map(|pool| match pool {
            Pool::Code => code + handlers,
            Pool::Metaspace => class + non_class,
            Pool::ClassSpace => class,
            Pool::Eden => extent(spaces.eden),
            Pool::Survivor => extent(spaces.survivor),
            Pool::Old => extent(spaces.old),
            Pool::Permanent => class + non_class + extent(spaces.permanent),
        }))
    }

    pub fn of(&self, pool: Pool) -> Extent {
        self.0[pool as usize]
    }

    fn raise_to(&mut self, other: &Snapshot) {
        for (peak, now) in self.0.iter_mut().zip(other.0) {
            *peak = Extent { used: peak.used.max(now.used), committed: peak.committed.max(now.committed) };
        }
    }
}

impl Collection {
    /// Notes a collection that has just ended.
    pub fn record(report: &Report) -> Collection {
        let before = Snapshot::new(&report.before, Area::POOLED.map(|area| area.extent() + area.take_unloaded()));
        let after = Snapshot::new(&report.after, Area::POOLED.map(Area::extent));
        let history = &mut *HISTORY.lock();
        history.unloaded_bytes += before.of(Pool::Metaspace).used.saturating_sub(after.of(Pool::Metaspace).used);
        history.peaks.raise_to(&before);
        history.peaks.raise_to(&after);
        for pool in Pool::ALL.into_iter().filter(|&pool| Manager::Collector(report.kind).manages(pool)) {
            history.after_collection.0[pool as usize] = after.of(pool);
        }
        let latest = &mut history.latest[report.kind as usize];
        let (number, start) = (latest.map_or(0, |latest| latest.number) + 1, report.started - launch().started);
        let (kind, cause, end) = (report.kind, report.cause, start + report.duration);
        *latest.insert(Collection { kind, number, cause, start, end, before, after })
    }

    pub fn latest(kind: CollectionKind) -> Option<Collection> {
        HISTORY.lock().latest[kind as usize]
    }
}
