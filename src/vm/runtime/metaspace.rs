//! The limits of Metaspace, or of the permanent generation, and the high-water mark at which it is collected.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::allocation::{CLASS_SPACE, METASPACE, PERMANENT_SPACE};
use super::object::CLASS_OFFSET;
use crate::metadata::arena::LARGEST_CHUNK;
use crate::{Area, Class, JResult, Loader, Low, MetaspaceLimits, MethodArea, Object, Thread, Vm, vm};

/// What a program's class must leave below a limit: its arenas may each take a chunk, and the JDK needs a little
/// room to report the error.
const HEADROOM: usize = 3 * LARGEST_CHUNK;

pub(crate) struct HighWaterMark(AtomicUsize);

impl HighWaterMark {
    pub(crate) fn new(limits: &MetaspaceLimits) -> HighWaterMark {
        HighWaterMark(AtomicUsize::new(limits.threshold))
    }

    /// After a full collection, keeps the free share below the mark between the two ratios.
    pub(crate) fn adjust(&self, limits: &MetaspaceLimits) {
        let occupied = occupied();
        let with_free = |percent: usize| occupied.saturating_mul(100) / 100usize.saturating_sub(percent).max(1);
        let least = with_free(limits.min_free_percent).max(limits.threshold);
        self.0.store(self.0.load(Relaxed).min(with_free(limits.max_free_percent)).max(least), Relaxed);
    }
}

/// What counts against the limit.
fn occupied() -> usize {
    let vm = vm();
    let objects = if vm.has_permanent_objects() { vm.heap.usage().spaces.permanent.used } else { 0 };
    (Area::Class.extent() + Area::NonClass.extent()).committed + objects
}

impl Vm {
    /// The committed size past which loading a class brings on a full collection.
    pub fn metaspace_threshold(&self) -> usize {
        self.metaspace.0.load(Relaxed)
    }

    /// The addresses that are reserved for metadata.
    pub fn metadata_range(&self) -> std::ops::Range<usize> {
        self.low_memory.range()
    }

    /// Whether interned strings and static fields are in the permanent generation.
    pub(crate) fn has_permanent_objects(&self) -> bool {
        self.settings.metaspace.method_area == MethodArea::Jdk6
    }

    /// Collects or throws if a class of this loader, with a file of this size to keep, would not fit.
    pub(crate) fn make_room_for_class(&self, t: &Thread, loader: &Loader, file_size: usize) -> JResult<()> {
        self.make_room(t, file_size, if loader.is_privileged() { LARGEST_CHUNK } else { HEADROOM })
    }

    fn make_room(&self, t: &Thread, bytes: usize, headroom: usize) -> JResult<()> {
        if !self.started.load(Relaxed) {
            return Ok(());
        }
        let limits = &self.settings.metaspace;
        let is_metaspace = limits.method_area == MethodArea::Metaspace;
        let exceeded = || {
            // Translated code shares the range, and linking must never find it full.
            let addresses = (self.metadata_range().len() / 4 * 3).saturating_sub(Area::Code.extent().committed);
            let max = limits.max.map_or(addresses, |max| max.min(addresses));
            if occupied() + bytes + headroom.min(max / 8) > max {
                return Some(if is_metaspace { METASPACE } else { PERMANENT_SPACE });
            }
            limits.class_space.filter(|&limit| Area::Class.extent().committed + headroom > limit).map(|_| CLASS_SPACE)
        };
        if occupied() + bytes <= self.metaspace_threshold() && exceeded().is_none() {
            return Ok(());
        }
        t.collect_full(if is_metaspace { "Metadata GC Threshold" } else { "Permanent Generation Full" }, false);
        let step = limits.expansions.into_iter().find(|&step| bytes <= step);
        self.metaspace.0.fetch_max(occupied().saturating_add(step.unwrap_or(bytes + limits.expansions[0])), Relaxed);
        if exceeded().is_some() {
            t.collect_full(
                if is_metaspace { "Metadata GC Clear Soft References" } else { "Last ditch collection" },
                true,
            );
        }
        exceeded().map_or(Ok(()), |message| Err(t.throw_out_of_memory(message)))
    }
}

impl Thread {
    /// As `allocate`, in the permanent generation. Only a mirror there may refer to objects elsewhere.
    pub(crate) fn allocate_permanent(&self, class: &'static Class, size: usize) -> JResult<Object> {
        let is_mirror = class.shape.kind == cupping_heap::ShapeKind::Mirror;
        // A mirror's class has already asked for room.
        if !is_mirror {
            vm().make_room(self, size, HEADROOM)?;
        }
        let allocate = || vm().heap.allocate_permanent(size, is_mirror);
        let object = allocate().or_else(|| {
            self.collect_full("Permanent Generation Full", true);
            allocate()
        });
        let object = Object(object.ok_or_else(|| self.throw_out_of_memory(PERMANENT_SPACE))?);
        object.set(CLASS_OFFSET, Low::new(class).address());
        Ok(object)
    }
}
