//! The permanent space, for the objects that JDK 6 kept outside the Java heap: interned strings and mirrors.
//!
//! It lies below the old generation, where no collection moves anything. A full collection sweeps it, and
//! allocation fills the holes. It is empty unless the options ask for one.

use std::ops::Range;

use crate::mark_bits::Marks;
use crate::memory::Memory;
use crate::{Heap, ObjectRef, Root, SpaceUsage};

pub struct Permanent {
    bottom: usize,
    top: usize,
    end: usize,
    /// The free stretches below `top`, each a gap.
    holes: Vec<Range<usize>>,
    used: usize,
    /// The objects that may refer to other spaces.
    outward: Vec<usize>,
}

impl Heap {
    /// Zeroed room in the permanent space. Unless `refers_outward`, the object may refer only to permanent ones.
    /// The caller writes the shape and the length before the next collection.
    pub fn allocate_permanent(&self, bytes: usize, refers_outward: bool) -> Option<ObjectRef> {
        // SAFETY: it is used only on free room, under the lock.
        let memory = unsafe { self.memory() };
        let space = &mut self.lock().spaces.permanent;
        let object = space.claim(memory, bytes)?;
        memory.fill(object..object + bytes, 0);
        space.used += bytes;
        space.outward.extend(refers_outward.then_some(object));
        Some(ObjectRef::from_address(object))
    }
}

impl Permanent {
    pub fn new(Range { start, end }: Range<usize>) -> Permanent {
        Permanent { bottom: start, top: start, end, holes: Vec::new(), used: 0, outward: Vec::new() }
    }

    /// Objects and gaps.
    pub fn used_range(&self) -> Range<usize> {
        self.bottom..self.top
    }

    pub fn usage(&self) -> SpaceUsage {
        SpaceUsage { bottom: self.bottom, used: self.used, committed: self.top - self.bottom }
    }

    fn claim(&mut self, memory: Memory, bytes: usize) -> Option<usize> {
        // A hole that is too small is left for the next sweep to find again.
        while let Some(hole) = self.holes.pop() {
            if hole.len() >= bytes {
                memory.make_gap(hole.start + bytes..hole.end);
                self.holes.push(hole.start + bytes..hole.end);
                return Some(hole.start);
            }
        }
        (bytes <= self.end - self.top).then(|| {
            self.top += bytes;
            self.top - bytes
        })
    }

    /// The slots that a collection of the other spaces has to update.
    pub fn roots(&self, memory: Memory) -> Vec<Root> {
        let mut roots = Vec::new();
        for &object in &self.outward {
            memory.slots(object, memory.shape(object), |slot| roots.push(slot as Root));
        }
        roots
    }

    /// Frees what is not marked. The marks stay.
    pub fn sweep(&mut self, memory: Memory, marks: Marks) {
        self.outward.retain(|&object| marks.is_marked(object));
        self.holes.clear();
        let (mut top, mut used) = (self.bottom, 0);
        marks.for_each_run(self.used_range(), |run| {
            memory.make_gap(top..run.start);
            self.holes.push(top..run.start);
            (top, used) = (run.end, used + run.len());
        });
        (self.top, self.used) = (top, used);
    }
}
