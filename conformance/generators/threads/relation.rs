//! Relations between the events of one execution, as matrices of bits.

use std::ops::BitOr;

/// The accesses of a test, two steps between each pair, and the events at its start and end.
const MOST_EVENTS: usize = 32;

#[derive(Clone, Copy, Default)]
pub struct Relation([u32; MOST_EVENTS]);

impl Relation {
    /// Relates each of the events to itself. In a chain of [`then`](Self::then), that keeps only paths through them.
    pub fn identity(events: impl IntoIterator<Item = usize>) -> Relation {
        let mut relation = Relation::default();
        events.into_iter().for_each(|event| relation.add(event, event));
        relation
    }

    pub fn add(&mut self, from: usize, to: usize) {
        self.0[from] |= 1 << to;
    }

    pub fn has(self, from: usize, to: usize) -> bool {
        self.0[from] >> to & 1 == 1
    }

    /// A step of this relation, followed by one of the next.
    pub fn then(self, next: Relation) -> Relation {
        Relation(self.0.map(|row| members(row).fold(0, |reached, via| reached | next.0[via])))
    }

    /// One step or more.
    pub fn closure(mut self) -> Relation {
        for via in 0..MOST_EVENTS {
            let onward = self.0[via];
            for row in self.0.iter_mut().filter(|_| onward != 0) {
                if *row >> via & 1 == 1 {
                    *row |= onward;
                }
            }
        }
        self
    }

    pub fn inverse(self) -> Relation {
        let mut inverse = Relation::default();
        for (from, &row) in self.0.iter().enumerate() {
            members(row).for_each(|to| inverse.add(to, from));
        }
        inverse
    }

    /// Whether some event is related to itself.
    pub fn has_loop(self) -> bool {
        self.0.iter().enumerate().any(|(event, row)| row >> event & 1 == 1)
    }

    pub fn without_loops(self) -> Relation {
        Relation(std::array::from_fn(|event| self.0[event] & !(1 << event)))
    }
}

impl BitOr for Relation {
    type Output = Relation;

    fn bitor(self, other: Relation) -> Relation {
        Relation(std::array::from_fn(|event| self.0[event] | other.0[event]))
    }
}

fn members(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = set.trailing_zeros() as usize;
        set &= set.checked_sub(1)?;
        Some(lowest)
    })
}
