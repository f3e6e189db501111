//! The table of interned strings. It holds them weakly, and a young collection looks only at the young ones.

use std::hash::BuildHasher;

use cupping_heap::ObjectRef;
use parking_lot::RwLock;

use super::strings::Text;
use crate::{Handle, JResult, Object, Thread, vm};

const NONE: u32 = 0;
/// The table doubles when its chains are longer than this on average.
const MAX_LOAD: usize = 2;

pub struct StringTable {
    hasher: foldhash::fast::RandomState,
    chains: RwLock<Chains>,
}

/// Links are indices into `entries`, whose first is a placeholder for the end of a chain.
struct Chains {
    buckets: Vec<u32>,
    entries: Vec<Entry>,
    free: Vec<u32>,
    young: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    hash: u32,
    next: u32,
    string: Option<ObjectRef>,
}

impl StringTable {
    pub(crate) fn new(buckets: usize) -> StringTable {
        let buckets = vec![NONE; buckets.next_power_of_two()];
        let chains = Chains { buckets, entries: vec![Entry::default()], free: Vec::new(), young: Vec::new() };
        StringTable { hasher: Default::default(), chains: RwLock::new(chains) }
    }

    pub const BUCKET_BYTES: usize = size_of::<u32>();
    pub const ENTRY_BYTES: usize = size_of::<Entry>();

    /// Visits every string, and returns the length of each bucket's chain. `visit` must not reach a safepoint.
    pub fn inspect(&self, mut visit: impl FnMut(Object)) -> Vec<usize> {
        let chains = self.chains.read();
        let strings = |&first: &u32| chains.chain(first).filter_map(|entry| entry.string.map(Object));
        chains.buckets.iter().map(|first| strings(first).map(&mut visit).count()).collect()
    }

    fn hash(&self, text: Text) -> u32 {
        self.hasher.hash_one(text) as u32
    }

    fn intern(&self, hash: u32, string: Object) -> Object {
        let mut chains = self.chains.write();
        chains.find(hash, string.text()).unwrap_or_else(|| {
            chains.insert(hash, string.0);
            string
        })
    }

    pub(crate) fn sweep(&self, full: bool, forward: &mut dyn FnMut(ObjectRef) -> Option<ObjectRef>) {
        let mut chains = self.chains.write();
        let young = std::mem::take(&mut chains.young);
        let all = if full { 0..chains.entries.len() as u32 } else { 0..0 };
        for index in all.chain(young.into_iter().filter(|_| !full)) {
            let entry = &mut chains.entries[index as usize];
            let Some(string) = entry.string else { continue };
            entry.string = forward(string);
            match entry.string {
                Some(moved) if vm().heap.is_young(moved) => chains.young.push(index),
                Some(_) => {}
                None => chains.unlink(index),
            }
        }
    }
}

impl Chains {
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.buckets.len() - 1)
    }

    fn chain(&self, first: u32) -> impl Iterator<Item = &Entry> {
        let at = |index: u32| (index != NONE).then(|| &self.entries[index as usize]);
        std::iter::successors(at(first), move |entry| at(entry.next))
    }

    fn find(&self, hash: u32, text: Text) -> Option<Object> {
        let candidates = self.chain(self.buckets[self.bucket(hash)]).filter(|entry| entry.hash == hash);
        candidates.filter_map(|entry| entry.string.map(Object)).find(|string| string.text() == text)
    }

    fn insert(&mut self, hash: u32, string: ObjectRef) {
        let index = self.free.pop().unwrap_or_else(|| {
            self.entries.push(Entry::default());
            self.entries.len() as u32 - 1
        });
        self.entries[index as usize] = Entry { hash, next: NONE, string: Some(string) };
        self.link(index);
        self.young.push(index);
        if self.entries.len() - self.free.len() > MAX_LOAD * self.buckets.len() {
            self.buckets = vec![NONE; self.buckets.len() * 2];
            for index in 0..self.entries.len() {
                if self.entries[index].string.is_some() {
                    self.link(index as u32);
                }
            }
        }
    }

    fn link(&mut self, index: u32) {
        let bucket = self.bucket(self.entries[index as usize].hash);
        self.entries[index as usize].next = std::mem::replace(&mut self.buckets[bucket], index);
    }

    fn unlink(&mut self, index: u32) {
        let Entry { hash, next, .. } = self.entries[index as usize];
        let bucket = self.bucket(hash);
        let mut link = &mut self.buckets[bucket];
        while *link != index {
            let following = *link as usize;
            link = &mut self.entries[following].next;
        }
        *link = next;
        self.free.push(index);
    }
}

impl Thread {
    /// `String.intern`.
    pub fn intern(&self, string: Handle) -> Handle {
        let (table, text) = (&vm().strings, string.object().text());
        let hash = table.hash(text);
        let found = table.chains.read().find(hash, text);
        self.local(found.unwrap_or_else(|| table.intern(hash, string.object())))
    }

    /// The interned string with this text, made only if there is none.
    pub fn intern_mutf8(&self, bytes: &[u8]) -> JResult<Handle> {
        Text::with_mutf8(bytes, |text| {
            let table = &vm().strings;
            let hash = table.hash(text);
            let found = table.chains.read().find(hash, text);
            found
                .map_or_else(|| Ok(table.intern(hash, self.new_string_of(text)?.object())), Ok)
                .map(|it| self.local(it))
        })
    }
}
