//! Metaspace's limits, and the high-water mark at which class loading brings on a full collection.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::allocation::{CLASS_SPACE, METASPACE};
use crate::{Area, JResult, MetaspaceLimits, Thread, Vm};

/// The least by which the mark is raised.
const MIN_EXPANSION: usize = 320 * 1024;

pub(crate) struct HighWaterMark(AtomicUsize);

impl HighWaterMark {
    pub(crate) fn new(limits: &MetaspaceLimits) -> HighWaterMark {
        HighWaterMark(AtomicUsize::new(limits.threshold))
    }

    /// After a full collection, keeps the free share below the mark between the two ratios.
    pub(crate) fn adjust(&self, limits: &MetaspaceLimits) {
        let with_free = |percent: usize| committed().saturating_mul(100) / 100usize.saturating_sub(percent).max(1);
        let least = with_free(limits.min_free_percent).max(limits.threshold);
        self.0.store(self.0.load(Relaxed).min(with_free(limits.max_free_percent)).max(least), Relaxed);
    }
}

fn committed() -> usize {
    (Area::Class.extent() + Area::NonClass.extent()).committed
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

    /// Collects or throws if a class with a file of this size would not fit.
    pub(crate) fn make_room_for_class(&self, t: &Thread, file_size: usize) -> JResult<()> {
        let limits = &self.settings.metaspace;
        let exceeded = || {
            let class_space_full = |limit| Area::Class.extent().committed + size_of::<crate::Class>() > limit;
            let full = limits.max.is_some_and(|max| committed() + file_size > max).then_some(METASPACE);
            full.or(limits.class_space.is_some_and(class_space_full).then_some(CLASS_SPACE))
        };
        let past_mark = committed() + file_size > self.metaspace.0.load(Relaxed);
        if !self.started.load(Relaxed) || (!past_mark && exceeded().is_none()) {
            return Ok(());
        }
        t.collect_full("Metadata GC Threshold", false);
        self.metaspace.0.fetch_max(committed() + file_size + MIN_EXPANSION, Relaxed);
        if exceeded().is_some() {
            t.collect_full("Metadata GC Clear Soft References", true);
        }
        exceeded().map_or(Ok(()), |message| Err(t.throw_out_of_memory(message)))
    }
}
