//! The VM's side of a collection: stopping the world, finding the roots, and unloading classes.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Instant;

use cupping_heap::{CollectionKind, Exhausted, FullCollection, ObjectRef, Report, Root, Runtime};
use hashbrown::HashSet;
use parking_lot::{Condvar, Mutex};

use super::code_cache::CodeCache;
use super::frames::Activation;
use crate::metadata::holder::Holder;
use crate::{Handle, Object, Slot, Stopped, Thread, Vm, known, vm};

/// Under stress, this share of the collections is full.
const STRESS_FULL_INTERVAL: usize = 16;

#[derive(Default)]
pub(crate) struct Collector {
    /// References that the collector has cleared, for the JDK's reference handler.
    pending: Slot,
    pending_lock: Mutex<()>,
    pending_added: Condvar,
    soft_clock: AtomicI64,
    last_full: Mutex<Option<Instant>>,
}

impl Vm {
    /// When the latest full collection ended.
    pub fn last_full_collection(&self) -> Option<Instant> {
        *self.collector.last_full.lock()
    }
}

/// One pause, which may hold several collections.
struct Pause<'a> {
    stopped: &'a Stopped,
    /// What running code needs and its frames do not show: its classes' mirrors, and its constants.
    in_use: Vec<Slot>,
    #[allow(clippy::vec_box, reason = "the collector reads their shapes until the pause ends")]
    unloaded: Vec<Box<Holder>>,
    was_full: bool,
}

impl Thread {
    pub fn collect_full(&self, cause: &'static str, clear_soft_references: bool) {
        // SAFETY: `pause` stops the world and retires the buffers.
        self.pause(|pause| unsafe { vm().heap.collect_full(cause, clear_soft_references, pause) });
    }

    pub(crate) fn collect_for_stress(&self, count: usize) {
        if count.is_multiple_of(STRESS_FULL_INTERVAL) {
            return self.collect_full("Stress", false);
        }
        // SAFETY: as above.
        self.pause(|pause| unsafe { vm().heap.collect_young("Stress", pause) });
    }

    pub(crate) fn collect_and_allocate(&self, size: usize) -> Result<ObjectRef, Exhausted> {
        let heap = &vm().heap;
        self.stop_the_world(|stopped| {
            // Another thread may have collected while this one waited.
            heap.allocate(self.tlab(), size).map_or_else(
                // SAFETY: as above.
                || stopped.collect(|pause| unsafe { heap.collect_and_allocate(self.tlab(), size, pause) }),
                Ok,
            )
        })
    }

    fn pause(&self, collect: impl FnOnce(&mut Pause)) {
        self.stop_the_world(|stopped| stopped.collect(collect));
    }

    /// Takes the list of cleared references.
    pub fn take_pending_references(&self) -> Option<Handle> {
        let pending = &vm().collector.pending;
        pending.get().inspect(|_| pending.set(None)).map(|first| self.local(first))
    }

    pub fn has_pending_references(&self) -> bool {
        vm().collector.pending.get().is_some()
    }

    pub fn wait_for_pending_references(&self) {
        let Collector { pending, pending_lock, pending_added, .. } = &vm().collector;
        self.blocking(|| pending_added.wait_while(&mut pending_lock.lock(), |()| pending.get().is_none()));
    }
}

impl Stopped {
    /// Visits every object in the heap, dead ones too. `visit` must not allocate.
    pub fn for_each_object(&self, mut visit: impl FnMut(Object)) {
        self.retire_buffers();
        // SAFETY: the world is stopped and the buffers are retired.
        unsafe { vm().heap.for_each_object(|object| visit(Object(object))) };
    }

    /// A full collection that leaves no dead object behind, and keeps soft references.
    pub fn collect_fully(&self, cause: &'static str) {
        // SAFETY: the world is stopped, and `collect` retires the buffers.
        self.collect(|pause| unsafe { vm().heap.collect_full(cause, false, pause) });
    }

    fn retire_buffers(&self) {
        self.threads.iter().for_each(|thread| vm().heap.retire(thread.tlab()));
    }

    fn collect<R>(&self, collect: impl FnOnce(&mut Pause) -> R) -> R {
        let vm = vm();
        self.retire_buffers();
        vm.monitors.deflate_idle();
        let running_code = CodeCache::running(&self.threads);
        let mut seen = HashSet::new();
        let interpreted =
            self.threads.iter().flat_map(|thread| thread.activations()).filter_map(Activation::interpreted);
        let classes =
            interpreted.map(|frame| frame.method.class()).chain(running_code.iter().flat_map(|code| code.classes()));
        let classes = classes.filter(|class| !class.holder.is_permanent && seen.insert(class.holder.id));
        let objects =
            classes.map(|class| class.mirror.get()).chain(running_code.iter().flat_map(|code| code.constants()));
        let in_use = objects.map(Slot::holding).collect();
        let mut pause = Pause { stopped: self, in_use, unloaded: Vec::new(), was_full: false };
        let result = collect(&mut pause);
        vm.code_cache.sweep(&pause.unloaded, &running_code);
        pause.unloaded.clear();
        if pause.was_full {
            *vm.collector.last_full.lock() = Some(Instant::now());
            vm.metaspace.adjust(&vm.settings.metaspace);
        }
        vm.holders.young_roots.lock().retain(|(_, slot)| slot.get().is_some_and(|object| vm.heap.is_young(object.0)));
        let _pending = vm.collector.pending_lock.lock();
        if vm.collector.pending.get().is_some() {
            vm.collector.pending_added.notify_all();
        }
        result
    }
}

impl Thread {
    fn for_each_root(&self, visit: &mut impl FnMut(&Slot)) {
        [
            &self.object,
            &self.current,
            &self.scoped_value_cache,
            &self.pending_exception,
            &self.async_exception,
            &self.waits.monitor,
        ]
        .into_iter()
        .for_each(&mut *visit);
        self.handles.in_use().iter().for_each(&mut *visit);
        self.locks.held().iter().for_each(|held| visit(&held.object));
        self.activations().for_each(|activation| activation.for_each_root(&mut *visit));
    }
}

impl Holder {
    /// Whether its roots count as the VM's own, and not as its group's.
    fn is_always_live(&self) -> bool {
        self.is_permanent || self.contents.lock().pinned
    }

    fn visit_roots(&self, visit: &mut dyn FnMut(Root)) {
        self.contents.lock().roots.iter().for_each(|slot| visit(slot.root()));
    }
}

impl Runtime for Pause<'_> {
    fn roots(&mut self, full: bool, visit: &mut dyn FnMut(Root)) {
        let vm = vm();
        if full {
            vm.holders.all().into_iter().filter(|holder| holder.is_always_live()).for_each(|it| it.visit_roots(visit));
        }
        let mut visit = |slot: &Slot| visit(slot.root());
        if !full {
            vm.holders.young_roots.lock().iter().for_each(|(_, slot)| visit(slot));
        }
        self.stopped.threads.iter().for_each(|thread| thread.for_each_root(&mut visit));
        self.in_use.iter().for_each(&mut visit);
        vm.global_handles.for_each(&mut visit);
        vm.monitors.for_each_root(&mut visit);
    }

    fn group_roots(&mut self, group: u32, visit: &mut dyn FnMut(Root)) {
        if let Some(holder) = vm().holders.get(group).filter(|holder| !holder.is_always_live()) {
            holder.visit_roots(visit);
        }
    }

    fn unload_groups(&mut self, is_live: &dyn Fn(u32) -> bool) {
        let vm = vm();
        let dead = vm.holders.remove_dead(|holder| is_live(holder.id) || holder.is_always_live());
        if !dead.is_empty() {
            vm.constraints.purge(&dead.iter().map(|holder| holder.id).collect());
        }
        for holder in &dead {
            for class in holder.contents.lock().classes.iter().filter(|class| !class.is_array()) {
                vm.classes_unloaded.fetch_add(1, Relaxed);
                vm.hooks.class_unloaded(class);
            }
        }
        vm.hierarchy.forget(&dead);
        self.unloaded.extend(dead);
    }

    fn weak_roots(&mut self, full: bool, forward: &mut dyn FnMut(ObjectRef) -> Option<ObjectRef>) {
        vm().weak_handles.sweep(forward);
        vm().strings.sweep(full, forward);
    }

    fn pending_references(&mut self) -> Root {
        vm().collector.pending.root()
    }

    fn soft_clock(&mut self) -> i64 {
        vm().collector.soft_clock.load(Relaxed)
    }

    fn collected(&mut self, report: &Report) {
        static FIRST: std::sync::OnceLock<Instant> = std::sync::OnceLock::new();
        if !report.promotion_failed {
            let now = FIRST.get_or_init(|| report.started).elapsed().as_millis() as i64;
            vm().collector.soft_clock.store(now, Relaxed);
            known::SOFT_REFERENCE.loaded().mirror().set(&known::SOFT_REFERENCE_CLOCK, now);
        }
        self.was_full |= report.kind == CollectionKind::Full;
        vm().hooks.collected(report);
    }

    fn around_full_collection(&mut self, moment: FullCollection) {
        vm().hooks.around_full_collection(self.stopped, moment);
    }
}
