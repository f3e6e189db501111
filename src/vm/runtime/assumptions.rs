//! What compiled code takes for granted without checking it, and what happens when that stops being true.
//!
//! A compilation registers each assumption as it makes it. Whoever is about to break one stops the world, marks all
//! code that relies on it as invalid, and makes the change before any thread goes on. Invalid code is not entered again.
//! Its running frames, frozen ones too, deoptimize before they next rely on an assumption: compiled code reads its mark
//! after each point at which its thread may have been stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use hashbrown::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::object::HASH_OFFSET;
use crate::{Handle, Thread, known, vm};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Assumption {
    /// No loaded class overrides the method at this address.
    NotOverridden(u32),
    /// The call site with this identity hash keeps its target. Sites that share a hash only invalidate too much.
    SameTarget(u32),
}

/// For each assumption, the compilations that rely on it.
#[derive(Default)]
pub(crate) struct Dependents(Mutex<HashMap<Assumption, Vec<Arc<Validity>>>>);

#[derive(Default)]
struct Validity {
    /// Compiled code reads this word.
    is_broken: AtomicU32,
    /// Where the code starts, or 0 until it is installed.
    code: AtomicUsize,
}

/// The assumptions of one compilation.
#[derive(Default)]
pub struct Assumptions {
    validity: Arc<Validity>,
    made: Vec<Assumption>,
}

impl Assumptions {
    /// The address of a 32-bit word that is 0 until one of them is broken.
    pub fn mark_address(&self) -> usize {
        self.validity.is_broken.as_ptr() as usize
    }

    pub(crate) fn hold(&self) -> bool {
        self.validity.is_broken.load(Ordering::Relaxed) == 0
    }

    pub(crate) fn belong_to(&self, code: usize) {
        self.validity.code.store(code, Ordering::Relaxed);
    }

    /// Relies on the assumption if `look` finds something. No change can come between the two.
    pub(crate) fn make<R>(&mut self, assumption: Assumption, look: impl FnOnce() -> Option<R>) -> Option<R> {
        let mut dependents = vm().dependents.0.lock();
        let found = look()?;
        if !self.made.contains(&assumption) {
            self.made.push(assumption);
            dependents.entry(assumption).or_default().push(self.validity.clone());
        }
        Some(found)
    }

    /// The target of a `CallSite`, which is assumed to stay.
    pub fn target_of(&mut self, t: &Thread, site: Handle) -> Option<Handle> {
        let assumption = Assumption::SameTarget(site.object().identity_hash(t) as u32);
        self.make(assumption, || site.get_ref(t, &known::CALL_SITE_TARGET))
    }
}

impl Drop for Assumptions {
    fn drop(&mut self) {
        for assumption in &self.made {
            let mut dependents = vm().dependents.0.lock();
            let Some(list) = dependents.get_mut(assumption) else { continue };
            list.retain(|validity| !Arc::ptr_eq(validity, &self.validity));
            if list.is_empty() {
                dependents.remove(assumption);
            }
        }
    }
}

impl Dependents {
    /// Makes a change that breaks the assumptions that `broken` lists, once nothing relies on them. It may collect.
    pub(crate) fn change(&self, t: &Thread, broken: impl Fn() -> SmallVec<[Assumption; 8]>, change: impl FnOnce()) {
        let dependents = self.0.lock();
        if !broken().iter().any(|assumption| dependents.contains_key(assumption)) {
            return change();
        }
        drop(dependents);
        t.stop_the_world(|_| {
            let mut dependents = self.0.lock();
            for assumption in broken() {
                for validity in dependents.remove(&assumption).unwrap_or_default() {
                    validity.invalidate(assumption);
                }
            }
            change();
        });
    }
}

impl Validity {
    /// The world is stopped, which is what orders the mark before the next look at it.
    fn invalidate(&self, assumption: Assumption) {
        self.is_broken.store(1, Ordering::Relaxed);
        let cache = &vm().code_cache;
        if let Some(code) = cache.code_at(self.code.load(Ordering::Relaxed))
            && cache.discard(code)
            && let Some(translation) = code.method.translation.get()
        {
            translation.history.note_invalidation(matches!(assumption, Assumption::SameTarget(_)));
        }
    }
}

impl Thread {
    /// `CallSite.setTarget`, as a volatile store.
    pub fn set_call_site_target(&self, site: Handle, target: Option<Handle>) {
        // A site that the compiler has never looked at may have no hash, and no assumption has the hash 0.
        let broken = || [Assumption::SameTarget(site.get(HASH_OFFSET))].into_iter().collect();
        vm().dependents.change(self, broken, || site.set_ref(&known::CALL_SITE_TARGET, target));
        std::sync::atomic::fence(Ordering::SeqCst);
    }
}
