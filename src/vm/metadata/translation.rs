//! A translated method.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering};

use super::op::{Op, Storage};
use super::pool::Entry;

pub(crate) struct Translation {
    /// The instructions. Quickening and fusing rewrite them while other threads run them.
    pub words: &'static [AtomicU32],
    pub bytecode: &'static [u8],
    /// In the order of their instructions.
    pub sites: &'static [Site],
    pub long_maps: &'static [u32],
    pub words_per_map: u32,
    /// Lists of handlers, each ended by one without a position.
    pub handlers: &'static [Handler],
    /// The positions that are jumped to, ascending.
    pub targets: &'static [u32],
    /// Each `invokedynamic` by its bytecode offset, ascending.
    pub call_sites: &'static [(u16, Entry)],
    /// Polls seen since the method was last changed.
    pub heat: AtomicU32,
    pub registers: u32,
    /// The position of each backward jump, ascending, and what the registers hold there.
    pub loops: &'static [(u32, &'static [Option<Storage>])],
    pub history: History,
}

/// How compiling the method has gone.
#[derive(Default)]
pub(crate) struct History {
    /// Since the method was last compiled or left.
    pub samples: AtomicU32,
    pub exits: AtomicU32,
    pub hoisting_failed: AtomicBool,
    /// How often its code has been invalidated by a call site's new target.
    pub retargets: AtomicU32,
}

impl History {
    pub(crate) fn note_invalidation(&self, by_call_site: bool) {
        self.samples.store(0, Ordering::Relaxed);
        self.retargets.fetch_add(by_call_site.into(), Ordering::Relaxed);
    }
}

/// An instruction at which the runtime may look at the frame.
pub(crate) struct Site {
    /// An index into `words`, as all positions are.
    pub position: u32,
    /// Where its list starts in `handlers`.
    pub handlers: u32,
    pub map: ReferenceMap,
    pub map_with_operands: ReferenceMap,
    pub bci: u16,
    /// The `Event`s that have happened here.
    pub events: AtomicU8,
}

/// What the compiler assumes never happens at a site, until it has.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    /// The instruction's own check failed.
    Fault = 1,
    /// An exception passed through.
    Exception = 2,
}

impl Site {
    pub(crate) fn note(&self, event: Event) {
        if !self.has_seen(event) {
            self.events.fetch_or(event as u8, Ordering::Relaxed);
        }
    }

    pub(crate) fn has_seen(&self, event: Event) -> bool {
        self.events.load(Ordering::Relaxed) & event as u8 != 0
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Handler {
    /// A pool index, or 0 for any.
    pub catch_type: u16,
    pub position: u32,
}

/// A bit for each register that holds a reference: the bits themselves in a frame of up to 32 registers, or else
/// where they start in `long_maps`.
#[derive(Clone, Copy)]
pub(crate) struct ReferenceMap(pub u32);

impl Translation {
    pub(crate) fn address_of(&self, position: usize) -> u32 {
        self.words.as_ptr() as u32 + 4 * position as u32
    }

    pub(crate) fn position_of(&self, ip: usize) -> usize {
        (ip - self.words.as_ptr() as usize) / 4
    }

    pub(crate) fn word(&self, position: usize) -> u32 {
        self.words[position].load(Ordering::Acquire)
    }

    /// How often the interpreter has entered the method, if it collects profiles.
    pub(crate) fn calls(&self) -> u32 {
        self.word(Op::Enter.operands().first_profile_word())
    }

    pub(crate) fn set_word(&self, position: usize, word: u32) {
        self.words[position].store(word, Ordering::Release);
    }

    pub(crate) fn site_at(&self, ip: usize) -> &'static Site {
        let found = self.sites.binary_search_by_key(&(self.position_of(ip) as u32), |site| site.position);
        &self.sites[found.expect("a frame is seen only at a site")]
    }

    pub(crate) fn handlers_of(&self, site: &Site) -> impl Iterator<Item = &'static Handler> + use<> {
        self.handlers[site.handlers as usize..].iter().take_while(|handler| handler.position != 0)
    }

    pub(crate) fn for_each_reference(&self, map: ReferenceMap, mut visit: impl FnMut(usize)) {
        let words = match self.words_per_map {
            1 => std::slice::from_ref(&map.0),
            length => &self.long_maps[map.0 as usize..][..length as usize],
        };
        for (index, mut bits) in words.iter().copied().enumerate() {
            while bits != 0 {
                visit(32 * index + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }
}
