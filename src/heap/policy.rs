//! Which collection runs when, after HotSpot's Serial collector.

use std::mem;
use std::time::{Duration, Instant};

use crate::generations::Space;
use crate::memory::Memory;
use crate::references::SoftPolicy;
use crate::young::MAX_AGE;
use crate::{
    CollectionKind, CpuTimes, FullCollection, Heap, HeapOptions, ObjectRef, Report, Runtime, Spaces, State, Tenuring,
    Tlab, compact, mark, young,
};

/// The cause of the collections that [`Heap::collect_and_allocate`] runs.
pub const ALLOCATION_FAILURE: &str = "Allocation Failure";
/// An old generation with less room than this is collected after a young collection.
const NEARLY_FULL: usize = 10_000;
/// So many futile full collections in a row exceed the overhead limit.
const FUTILE_COLLECTIONS: u32 = 5;
/// Read as a header it is no gap, and read as a reference or a shape it is unmapped.
const POISON: u8 = 0xba;

/// Why an allocation failed for good. It displays as the message of the `OutOfMemoryError`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Exhausted {
    #[error("Java heap space")]
    HeapSpace,
    #[error("GC overhead limit exceeded")]
    OverheadLimit,
}

/// What earlier collections tell the next one.
pub struct History {
    pub tenuring_threshold: usize,
    /// The old generation cannot take what Eden holds, so allocation uses any room and a full collection is next.
    pub young_collection_would_fail: bool,
    promoted: PaddedAverage,
    used_after_collection: usize,
    last_full_ended: Instant,
    paused_since_full: Duration,
    futile_collections: u32,
}

impl History {
    pub fn new(options: &HeapOptions) -> History {
        History {
            tenuring_threshold: options.max_tenuring_threshold,
            young_collection_would_fail: false,
            promoted: PaddedAverage::default(),
            used_after_collection: 0,
            last_full_ended: Instant::now(),
            paused_since_full: Duration::ZERO,
            futile_collections: 0,
        }
    }
}

/// A decaying average, with three deviations added for safety.
#[derive(Default)]
struct PaddedAverage {
    samples: f64,
    average: f64,
    deviation: f64,
}

impl PaddedAverage {
    fn add(&mut self, sample: usize) {
        self.samples += 1.0;
        let weight = self.samples.recip().max(0.1);
        self.average += weight * (sample as f64 - self.average);
        if sample != 0 {
            self.deviation += weight * ((sample as f64 - self.average).abs() - self.deviation);
        }
    }

    fn padded(&self) -> usize {
        (self.average + 3.0 * self.deviation) as usize
    }
}

impl State {
    fn young_collection_is_safe(&self) -> bool {
        let expected = self.spaces.young_used().min(self.history.promoted.padded());
        self.spaces.to.used() == 0 && expected <= self.spaces.old_headroom()
    }
}

/// One stop of the world, in which one or more collections run.
struct Pause<'a> {
    heap: &'a Heap,
    runtime: &'a mut dyn Runtime,
    memory: Memory,
    cause: &'static str,
    old_capacity_at_start: usize,
}

impl Heap {
    /// Collects and grows the heap until the object fits. Soft references are cleared before it gives up.
    ///
    /// # Safety
    /// As for [`Heap::collect_young`].
    pub unsafe fn collect_and_allocate(
        &self,
        tlab: &mut Tlab,
        bytes: usize,
        runtime: &mut dyn Runtime,
    ) -> Result<ObjectRef, Exhausted> {
        self.retire(tlab);
        // Another thread may have collected meanwhile, and retired buffers may have given room back.
        if !self.options.stress
            && let Some(object) = self.allocate(tlab, bytes)
        {
            return Ok(object);
        }
        // SAFETY: the caller's promise.
        let mut pause = unsafe { Pause::new(self, ALLOCATION_FAILURE, runtime) };
        if self.belongs_in_eden(bytes) && !self.lock().history.young_collection_would_fail {
            pause.young_then_full_if_needed(bytes);
        } else {
            pause.full(false);
        }
        if self.lock().history.futile_collections >= FUTILE_COLLECTIONS {
            pause.full(true);
            if mem::take(&mut self.lock().history.futile_collections) != 0 {
                return Err(Exhausted::OverheadLimit);
            }
        }
        if let Some(object) = self.grow_and_allocate(tlab, bytes) {
            return Ok(object);
        }
        pause.full(true);
        self.grow_and_allocate(tlab, bytes).ok_or_else(|| {
            match mem::take(&mut self.lock().history.futile_collections) {
                0 => Exhausted::HeapSpace,
                _ => Exhausted::OverheadLimit,
            }
        })
    }

    /// Runs a young collection, and then a full one if the old generation could not take what survived.
    ///
    /// # Safety
    /// No other thread touches the heap, every thread's buffer is retired, every object has its shape and
    /// length, and `runtime` reports all roots, each null or an object of this heap.
    pub unsafe fn collect_young(&self, cause: &'static str, runtime: &mut dyn Runtime) {
        // SAFETY: the caller's promise.
        unsafe { Pause::new(self, cause, runtime) }.young_then_full_if_needed(0);
    }

    /// # Safety
    /// As for [`Heap::collect_young`].
    pub unsafe fn collect_full(&self, cause: &'static str, clear_soft: bool, runtime: &mut dyn Runtime) {
        // SAFETY: the caller's promise.
        unsafe { Pause::new(self, cause, runtime) }.full(clear_soft);
    }

    fn grow_and_allocate(&self, tlab: &mut Tlab, bytes: usize) -> Option<ObjectRef> {
        self.allocate_slowly(tlab, bytes, true).or_else(|| {
            self.lock().spaces.grow_old(bytes);
            self.allocate_slowly(tlab, bytes, true)
        })
    }
}

impl<'a> Pause<'a> {
    /// # Safety
    /// As for [`Heap::collect_young`], while the result lives.
    unsafe fn new(heap: &'a Heap, cause: &'static str, runtime: &'a mut dyn Runtime) -> Pause<'a> {
        let state = heap.lock();
        // SAFETY: the caller's promise.
        let memory = unsafe { heap.memory() };
        Pause { heap, runtime, memory, cause, old_capacity_at_start: state.spaces.old.capacity() }
    }

    fn young_then_full_if_needed(&mut self, bytes: usize) {
        if self.heap.options.looks_before_young_collections && !self.heap.lock().young_collection_is_safe() {
            return self.full(false);
        }
        self.collect(CollectionKind::Young, Self::scavenge);
        let state = self.heap.lock();
        let needs_full = state.history.young_collection_would_fail
            || bytes > state.spaces.eden.free()
            || state.spaces.old.free() < NEARLY_FULL
            || state.spaces.old.capacity() > self.old_capacity_at_start;
        drop(state);
        if needs_full {
            self.full(false);
        }
    }

    fn full(&mut self, clear_soft: bool) {
        let is_walkable = !self.heap.lock().holds_stale_copies;
        let start = if is_walkable { FullCollection::Begins } else { FullCollection::FollowsFailedPromotion };
        self.runtime.around_full_collection(start);
        self.collect(CollectionKind::Full, |pause, state, report| pause.mark_and_compact(state, report, clear_soft));
        self.runtime.around_full_collection(FullCollection::Ended);
    }

    /// Does what is common to both kinds of collection, around `work`.
    fn collect(&mut self, kind: CollectionKind, work: impl FnOnce(&mut Self, &mut State, &mut Report)) {
        let heap = self.heap;
        let mut guard = heap.lock();
        let state = &mut *guard;
        if heap.options.stress {
            heap.verify_state(self.memory, state, kind == CollectionKind::Full, self.runtime);
        }
        let cpu = heap.options.measure_cpu.then(CpuTimes::now);
        let mut report = Report::begin(heap.collections(), kind, self.cause, &state.spaces);
        let spaces_before = state.spaces.in_address_order();
        state.spaces.note_touched();
        work(self, state, &mut report);
        state.spaces.note_touched();
        if heap.options.stress {
            self.poison(spaces_before, state.spaces.in_address_order());
        }
        if kind == CollectionKind::Full {
            state.spaces.resize_old(self.old_capacity_at_start, &heap.sizes, &heap.options, &heap.mapping);
        }
        state.spaces.resize_young(&heap.sizes, &heap.options, &heap.mapping);
        if kind == CollectionKind::Young {
            state.pacing.note_pause(report.started, Instant::now());
        }
        heap.eden.reset(&state.spaces, state.pacing.allowance());
        state.history.young_collection_would_fail =
            state.spaces.eden.used() != 0 && (kind == CollectionKind::Young || !state.young_collection_is_safe());
        report.after = Spaces::of(&state.spaces);
        report.duration = report.started.elapsed();
        report.cpu = cpu.map(CpuTimes::elapsed);
        state.history.used_after_collection = report.after.used();
        self.watch_overhead(state, &report);
        state.statistics.record(&report);
        heap.collections.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        drop(guard);
        self.runtime.collected(&report);
    }

    fn scavenge(&mut self, state: &mut State, report: &mut Report) {
        if !state.young_collection_is_safe() {
            // HotSpot counts and logs the collection that it declines to run.
            self.runtime.weak_roots(false, &mut Some);
            return;
        }
        let (options, cards) = (&self.heap.options, self.heap.cards.view());
        let soft = self.soft_policy(state, false);
        let State { spaces, history, .. } = state;
        let outcome = young::collect(self.memory, cards, spaces, history.tenuring_threshold, soft, self.runtime);
        spaces.cover_promotions();
        mem::swap(&mut spaces.from, &mut spaces.to);
        history.promoted.add(spaces.old.used() - report.before.old.used);
        report.promotion_failed = outcome.promotion_failed;
        state.holds_stale_copies = outcome.promotion_failed;
        if outcome.promotion_failed {
            return;
        }
        (spaces.eden.top, spaces.to.top) = (spaces.eden.bottom, spaces.to.bottom);

        let desired_survivor_size = options.desired_survivor_size(spaces.from.capacity());
        let mut total = 0;
        let overflowing_age = outcome.bytes_by_age.iter().position(|bytes| {
            total += bytes;
            total > desired_survivor_size
        });
        history.tenuring_threshold = overflowing_age.unwrap_or(MAX_AGE + 1).min(options.max_tenuring_threshold);
        report.tenuring = Some(Tenuring {
            bytes_by_age: outcome.bytes_by_age,
            desired_survivor_size,
            threshold: history.tenuring_threshold,
            max_threshold: options.max_tenuring_threshold,
        });
    }

    fn mark_and_compact(&mut self, state: &mut State, report: &mut Report, clear_soft: bool) {
        let (marks, cards) = (state.marks.view(), self.heap.cards.view());
        let soft = self.soft_policy(state, clear_soft);
        let live = mark::mark(self.memory, marks, soft, self.runtime);
        report.cleared_soft_references = clear_soft;
        report.marking = report.started.elapsed();
        // A few dead objects at the bottom are not worth moving a large heap for, unless memory is short.
        let is_roomy = !clear_soft && !self.heap.options.stress && live.bytes < state.spaces.old.capacity() / 16 * 15;
        let spare_bytes = if is_roomy && live.bytes > 4 << 20 { live.bytes / 256 } else { 0 };
        compact::compact(self.memory, marks, cards, &mut state.spaces, &live, spare_bytes, self.runtime);
        state.holds_stale_copies = false;
        if self.heap.options.looks_before_young_collections
            && let Some(promoted) = state.spaces.old.used().checked_sub(report.before.old.used)
        {
            state.history.promoted.add(promoted);
        }
    }

    /// An unused soft referent is kept for a set time for each megabyte that the last collection left free.
    fn soft_policy(&mut self, state: &State, clear_all: bool) -> SoftPolicy {
        let free_megabytes = (self.heap.sizes.max_heap - state.history.used_after_collection) >> 20;
        let max_idle = self.heap.options.soft_ref_lru_policy_ms_per_mb.saturating_mul(free_megabytes as i64);
        SoftPolicy { clock: self.runtime.soft_clock(), max_idle: (!clear_all).then_some(max_idle) }
    }

    /// Counts the full collections in a row that took nearly all the time and freed nearly nothing.
    fn watch_overhead(&self, state: &mut State, report: &Report) {
        let (options, history) = (&self.heap.options, &mut state.history);
        history.paused_since_full += report.duration;
        if report.kind == CollectionKind::Young || !options.use_gc_overhead_limit {
            return;
        }
        let paused = mem::take(&mut history.paused_since_full);
        let elapsed = mem::replace(&mut history.last_full_ended, Instant::now()).elapsed();
        let limit = self.heap.max_memory();
        let is_futile = self.cause == ALLOCATION_FAILURE
            && (report.cleared_soft_references || paused * 100 > elapsed * options.gc_time_limit as u32)
            && limit.saturating_sub(report.after.used()) * 100 < limit * options.gc_heap_free_limit;
        history.futile_collections = if is_futile { history.futile_collections + 1 } else { 0 };
    }

    fn poison(&self, before: [Space; 4], after: [Space; 4]) {
        before.iter().zip(after).for_each(|(before, after)| self.memory.fill(after.top..before.top, POISON));
    }
}
