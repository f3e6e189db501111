//! Which subroutines are running at a point, and which locals each has used (JVMS 4.10.2.5).

use crate::frame::Value;

/// The subroutines that every path to a point has entered and not left, outermost first.
#[derive(Clone, Debug, Default)]
pub(crate) struct ActiveSubroutines(Vec<Active>);

#[derive(Clone, Debug)]
struct Active {
    entry: usize,
    /// A bit for each local that has been read or written since the call.
    used: Vec<u64>,
}

impl ActiveSubroutines {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How much work a copy or a merge is.
    pub fn size(&self) -> usize {
        self.0.iter().map(|active| 4 + active.used.len()).sum()
    }

    pub fn contains(&self, entry: usize) -> bool {
        self.0.iter().any(|active| active.entry == entry)
    }

    pub fn enter(&mut self, entry: usize) {
        self.0.push(Active { entry, used: Vec::new() });
    }

    pub fn use_local(&mut self, local: usize) {
        for Active { used, .. } in &mut self.0 {
            used.resize(used.len().max(local / 64 + 1), 0);
            used[local / 64] |= 1 << (local % 64);
        }
    }

    /// Keeps the subroutines that `other` has too, in the same order. Returns whether that changed anything.
    pub fn merge(&mut self, other: &Self) -> bool {
        let (mut rest, mut changed) = (&other.0[..], false);
        self.0.retain_mut(|active| {
            let Some(position) = rest.iter().position(|candidate| candidate.entry == active.entry) else {
                changed = true;
                return false;
            };
            let theirs = &rest[position].used;
            active.used.resize(active.used.len().max(theirs.len()), 0);
            for (ours, theirs) in active.used.iter_mut().zip(theirs) {
                changed |= theirs & !*ours != 0;
                *ours |= theirs;
            }
            rest = &rest[position + 1..];
            true
        });
        changed
    }

    /// Returns from the subroutine at `entry`, and from those within it. The locals that it has not
    /// used become the caller's again. Returns false if that subroutine is not active.
    pub fn leave<V: Value>(&mut self, entry: usize, locals: &mut Vec<V>, callers: &[V]) -> bool {
        let Some(position) = self.0.iter().rposition(|active| active.entry == entry) else { return false };
        let used = &self.0[position].used;
        let is_used = |local: usize| used.get(local / 64).is_some_and(|word| word >> (local % 64) & 1 != 0);
        locals.resize(locals.len().max(callers.len()), V::TOP);
        for (local, value) in locals.iter_mut().enumerate().filter(|&(local, _)| !is_used(local)) {
            let is_whole = |value: &V| !(value.kind().is_wide() && is_used(local + 1));
            *value = callers.get(local).copied().filter(is_whole).unwrap_or(V::TOP);
        }
        self.0.truncate(position);
        true
    }
}
