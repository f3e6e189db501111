//! Soft, weak, final and phantom references, for both kinds of collection.

use std::mem;

use crate::memory::Memory;
use crate::{Root, ShapeKind};

/// When a softly reachable object is given up.
#[derive(Copy, Clone)]
pub struct SoftPolicy {
    pub clock: i64,
    /// The longest time in milliseconds for which an unused referent is kept, or `None` to keep none.
    pub max_idle: Option<i64>,
}

/// What a collector offers to reference processing.
pub trait Tracer {
    fn discovered(&mut self) -> &mut Discovered;
    /// Where an object is now, if it has been reached.
    fn survivor(&self, object: usize) -> Option<usize>;
    /// Traces from the referent of a reference.
    fn resurrect(&mut self, reference: usize);
}

/// The references whose referents a trace has passed over.
pub struct Discovered {
    policy: SoftPolicy,
    /// What only a finalizer can reach is traced strongly, so discovery ends before resurrection.
    open: bool,
    weak: Vec<usize>,
    finals: Vec<usize>,
    phantom: Vec<usize>,
}

impl Discovered {
    pub fn new(policy: SoftPolicy) -> Discovered {
        Discovered { policy, open: true, weak: Vec::new(), finals: Vec::new(), phantom: Vec::new() }
    }

    /// Takes note of a reference whose referent is not null. If it returns false, the referent is strong.
    pub fn discover(&mut self, memory: &Memory, reference: usize, kind: ShapeKind) -> bool {
        let is_idle = |max_idle: i64| {
            self.policy.clock.saturating_sub(memory.read(reference + memory.offsets.soft_timestamp as usize)) > max_idle
        };
        let list = match kind {
            _ if !self.open => return false,
            ShapeKind::SoftReference if self.policy.max_idle.is_none_or(is_idle) => &mut self.weak,
            ShapeKind::WeakReference => &mut self.weak,
            ShapeKind::FinalReference if memory.load(next_slot(memory, reference)) == 0 => &mut self.finals,
            ShapeKind::PhantomReference => &mut self.phantom,
            _ => return false,
        };
        list.push(reference);
        true
    }
}

/// Settles the discovered references from the strongest kind to the weakest, after the strong trace.
pub fn process(tracer: &mut impl Tracer, memory: Memory, pending: Root) {
    let discovered = tracer.discovered();
    discovered.open = false;
    let [mut weak, mut finals, mut phantom] =
        [&mut discovered.weak, &mut discovered.finals, &mut discovered.phantom].map(mem::take);

    keep_dead(tracer, memory, &mut weak);
    keep_dead(tracer, memory, &mut finals);
    for &reference in &finals {
        // A final reference keeps its referent for the finalizer; a link to itself says that it has fired.
        memory.store(next_slot(&memory, reference), reference);
        tracer.resurrect(reference);
    }
    keep_dead(tracer, memory, &mut phantom);

    for &reference in weak.iter().chain(&phantom) {
        memory.store(memory.referent_slot(reference), 0);
    }
    for reference in [phantom, finals, weak].concat() {
        memory.store(memory.discovered_slot(reference), memory.load(pending as usize));
        memory.store(pending as usize, reference);
    }
}

/// Updates and drops the references whose referents have been reached.
fn keep_dead(tracer: &impl Tracer, memory: Memory, references: &mut Vec<usize>) {
    references.retain(|&reference| {
        let slot = memory.referent_slot(reference);
        tracer.survivor(memory.load(slot)).map(|referent| memory.store(slot, referent)).is_none()
    });
}

fn next_slot(memory: &Memory, reference: usize) -> usize {
    reference + memory.offsets.next as usize
}
