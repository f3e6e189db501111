//! The first half of a full collection: finding the live objects and groups.

use std::ops::Range;

use crate::mark_bits::Marks;
use crate::memory::{Memory, SLOT_SIZE};
use crate::references::{self, Discovered, SoftPolicy, Tracer};
use crate::work::{SHORT_RUN, WorkList};
use crate::{Root, Runtime, Shape, ShapeKind};

pub struct Live {
    pub bytes: usize,
    /// The groups that were reached, apart from the permanent one.
    pub groups: Vec<u32>,
}

struct Marker<'a> {
    runtime: &'a mut dyn Runtime,
    trace: Trace,
}

struct Trace {
    memory: Memory,
    marks: Marks,
    /// Objects whose first word is marked, and which are still to be scanned.
    work: WorkList,
    discovered: Discovered,
    live: Live,
    is_group_live: Vec<bool>,
    groups_scanned: usize,
}

/// Marks, settles the references, and has the VM unload the groups that were not reached.
pub fn mark(memory: Memory, marks: Marks, soft: SoftPolicy, runtime: &mut dyn Runtime) -> Live {
    let mut trace = Trace {
        memory,
        marks,
        work: WorkList::default(),
        discovered: Discovered::new(soft),
        live: Live { bytes: 0, groups: Vec::new() },
        is_group_live: vec![true],
        groups_scanned: 0,
    };
    let pending = runtime.pending_references();
    trace.visit_root(pending);
    runtime.roots(true, &mut |root| trace.visit_root(root));
    let mut marker = Marker { runtime, trace };
    marker.finish_trace();
    references::process(&mut marker, memory, pending);
    let Marker { runtime, trace } = marker;
    runtime.unload_groups(&|group| trace.is_group_live.get(group as usize) == Some(&true));
    trace.live
}

impl Marker<'_> {
    fn finish_trace(&mut self) {
        self.trace.drain();
        while let Some(&group) = self.trace.live.groups.get(self.trace.groups_scanned) {
            self.trace.groups_scanned += 1;
            self.runtime.group_roots(group, &mut |root| self.trace.visit_root(root));
            self.trace.drain();
        }
    }
}

impl Tracer for Marker<'_> {
    fn discovered(&mut self) -> &mut Discovered {
        &mut self.trace.discovered
    }

    fn survivor(&self, object: usize) -> Option<usize> {
        self.trace.marks.is_marked(object).then_some(object)
    }

    fn resurrect(&mut self, reference: usize) {
        self.trace.visit(self.trace.memory.referent_slot(reference));
        self.finish_trace();
    }
}

impl Trace {
    fn visit_root(&mut self, root: Root) {
        self.visit(root as usize);
    }

    /// Returns what the slot refers to.
    #[inline(always)]
    fn visit(&mut self, slot: usize) -> usize {
        let target = self.memory.load(slot);
        if target != 0 && self.marks.try_mark(target) {
            self.work.push(target, slot, target);
        }
        target
    }

    #[inline(never)]
    fn drain(&mut self) {
        loop {
            while let Some(object) = self.work.pop() {
                self.scan(object);
            }
            let Some((object, slots)) = self.work.pop_slice() else { return };
            self.scan_run(object, slots);
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: usize) {
        let shape = self.memory.shape(object);
        let size = self.memory.size(object, shape);
        self.marks.mark_range(object, size);
        self.live.bytes += size;
        let mut reach = 0;
        for &offset in shape.reference_offsets.iter().rev() {
            reach = reach.max(self.visit(object + offset as usize));
        }
        self.marks.note_reach(object, reach);
        if shape.group | u32::from(shape.group_field) != 0 {
            self.reach_groups(object, shape);
        }
        if !matches!(shape.kind, ShapeKind::Instance | ShapeKind::PrimitiveArray) {
            self.scan_special(object, shape);
        }
    }

    #[inline(never)]
    fn scan_special(&mut self, object: usize, shape: &Shape) {
        let memory = self.memory;
        if shape.kind.is_reference() {
            // Processing may link it to any other reference.
            self.marks.note_reach(object, (u32::MAX as usize) << 3);
            self.visit(memory.discovered_slot(object));
            let referent = memory.load(memory.referent_slot(object));
            let undecided = referent != 0 && !self.marks.is_marked(referent);
            if undecided && !self.discovered.discover(&memory, object, shape.kind) {
                self.visit(memory.referent_slot(object));
            }
            return;
        }
        match memory.slot_run(object, shape) {
            run if run.len() <= SHORT_RUN => self.scan_run(object, run),
            run => self.work.push_run(object, run),
        }
    }

    #[inline(always)]
    fn scan_run(&mut self, object: usize, slots: Range<usize>) {
        let reach = slots.step_by(SLOT_SIZE).rev().fold(0, |reach, slot| self.visit(slot).max(reach));
        self.marks.note_reach(object, reach);
    }

    #[inline(always)]
    fn reach_groups(&mut self, object: usize, shape: &Shape) {
        let named = if shape.group_field == 0 { 0 } else { self.memory.read(object + usize::from(shape.group_field)) };
        for group in [shape.group, named] {
            if self.is_group_live.get(group as usize) != Some(&true) {
                self.add_group(group);
            }
        }
    }

    #[cold]
    fn add_group(&mut self, group: u32) {
        self.is_group_live.resize(self.is_group_live.len().max(group as usize + 1), false);
        self.is_group_live[group as usize] = true;
        self.live.groups.push(group);
    }
}
