//! The roots by what holds them, for heap dumps. The collector needs no such distinctions.

use super::frames::frames_from;
use crate::{Class, Field, Frame, Object, Slot, Stopped, Thread, vm};

#[derive(Clone, Copy)]
pub enum RootKind {
    /// The depth counts `Thread::all_frames`.
    Frame {
        depth: usize,
    },
    LocalHandle,
    GlobalHandle,
    Lock,
    /// The mirror of a class that is never unloaded, or a constant of one.
    Metadata,
}

impl Stopped {
    pub fn for_each_root_of(&self, thread: &Thread, mut visit: impl FnMut(RootKind, Object)) {
        let mut visit = |kind, slot: &Slot| slot.get().into_iter().for_each(|object| visit(kind, object));
        let frame_ids: Vec<usize> = thread.all_frames().map(|frame| frame.id()).collect();
        for activation in thread.activations() {
            let depth = frame_ids.partition_point(|&id| id < activation.base());
            let kind = if depth < frame_ids.len() { RootKind::Frame { depth } } else { RootKind::LocalHandle };
            activation.for_each_root(|slot| visit(kind, slot));
        }
        let handles = thread.handles.in_use().iter().chain([&thread.pending_exception, &thread.async_exception]);
        handles.for_each(|slot| visit(RootKind::LocalHandle, slot));
        let locks = thread.locks.held().iter().map(|held| &held.object).chain([&thread.waits.monitor]);
        locks.for_each(|slot| visit(RootKind::Lock, slot));
    }

    pub fn for_each_global_root(&self, mut visit: impl FnMut(RootKind, Object)) {
        vm().global_handles.for_each(|slot| slot.get().into_iter().for_each(|it| visit(RootKind::GlobalHandle, it)));
        for holder in vm().holders.all().into_iter().filter(|holder| holder.is_permanent) {
            let roots = &holder.contents.lock().roots;
            roots.iter().filter_map(|slot| slot.get()).for_each(|object| visit(RootKind::Metadata, object));
        }
    }
}

impl Thread {
    /// Those of a mounted virtual thread, and then those of its carrier.
    pub fn all_frames(&self) -> impl Iterator<Item = Frame> + use<> {
        frames_from(self.last_frame.get())
    }
}

impl Class {
    /// The fields of its own that an instance has, with those added by the VM that keep objects alive.
    pub fn dumped_fields(&self) -> impl Iterator<Item = &'static Field> + use<> {
        self.fields.iter().filter(|field| !field.is_static() && (!field.is_injected || field.is_reference()))
    }

    /// What the metadata of classes that can be unloaded refers to. The first of those that go together has it all.
    pub fn kept_constants(&self) -> Vec<Object> {
        let contents = self.holder.contents.lock();
        let is_first = !self.holder.is_permanent && contents.classes.first().is_some_and(|&first| first == self);
        let roots = if is_first { &contents.roots[..] } else { &[] };
        roots.iter().filter_map(|slot| slot.get()).filter(|&object| Some(object) != self.mirror.get()).collect()
    }
}
