//! The table of interned strings. It holds them weakly, and a young collection looks only at the young ones.
//!
//! A table that grows is cut into shards, each with its own lock, so that threads seldom meet.

use std::hash::BuildHasher;

use cupping_heap::ObjectRef;
use parking_lot::RwLock;

use super::strings::Text;
use crate::{Handle, JResult, Object, Thread, known, vm};

const NONE: u32 = 0;
/// The table doubles when its chains are longer than this on average.
const MAX_LOAD: usize = 2;
const SHARDS: usize = 16;

pub struct StringTable {
    hasher: foldhash::fast::RandomState,
    /// A power of two of them. The low bits of a hash choose the shard, and the high bits the bucket.
    shards: Vec<Shard>,
    grows: bool,
}

/// Each lock has a cache line to itself.
#[repr(align(64))]
struct Shard(RwLock<Chains>);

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
    pub const BUCKET_BYTES: usize = size_of::<u32>();
    pub const ENTRY_BYTES: usize = size_of::<Entry>();

    pub(crate) fn new(buckets: usize, grows: bool) -> StringTable {
        let count = if grows { SHARDS } else { 1 };
        let shard = |_| {
            let (buckets, entries) = (vec![NONE; buckets.div_ceil(count)], vec![Entry::default()]);
            Shard(RwLock::new(Chains { buckets, entries, free: Vec::new(), young: Vec::new() }))
        };
        StringTable { hasher: Default::default(), shards: (0..count).map(shard).collect(), grows }
    }

    /// Visits every string, and returns the length of each bucket's chain. `visit` must not reach a safepoint.
    pub fn inspect(&self, mut visit: impl FnMut(Object)) -> Vec<usize> {
        let mut lengths = Vec::new();
        for chains in self.shards.iter().map(|shard| shard.0.read()) {
            let strings = |&first: &u32| chains.chain(first).filter_map(|entry| entry.string.map(Object));
            lengths.extend(chains.buckets.iter().map(|first| strings(first).map(&mut visit).count()));
        }
        lengths
    }

    fn hash(&self, text: Text) -> u32 {
        self.hasher.hash_one(text) as u32
    }

    fn shard(&self, hash: u32) -> &RwLock<Chains> {
        &self.shards[hash as usize & (self.shards.len() - 1)].0
    }

    fn find(&self, hash: u32, text: Text) -> Option<Object> {
        self.shard(hash).read().find(hash, text)
    }

    pub(crate) fn contains(&self, string: Object) -> bool {
        self.find(self.hash(string.text()), string.text()) == Some(string)
    }

    /// Adds the string, unless another thread has just added its equal.
    fn add(&self, hash: u32, string: Object) -> Object {
        let mut chains = self.shard(hash).write();
        if let Some(found) = chains.find(hash, string.text()) {
            return found;
        }
        chains.insert(hash, string.0);
        let (entries, buckets) = (chains.entries.len() - chains.free.len(), chains.buckets.len());
        drop(chains);
        if self.grows && entries > MAX_LOAD * buckets {
            self.shards.iter().for_each(|shard| shard.0.write().grow_to(2 * buckets));
        }
        string
    }

    pub(crate) fn sweep(&self, full: bool, forward: &mut dyn FnMut(ObjectRef) -> Option<ObjectRef>) {
        self.shards.iter().for_each(|shard| shard.0.write().sweep(full, forward));
    }
}

impl Chains {
    fn bucket(&self, hash: u32) -> usize {
        (hash as usize * self.buckets.len()) >> 32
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
    }

    fn grow_to(&mut self, buckets: usize) {
        if buckets > self.buckets.len() {
            self.buckets = vec![NONE; buckets];
            for index in 0..self.entries.len() {
                if self.entries[index].string.is_some() {
                    self.link(index as u32);
                }
            }
        }
    }

    fn sweep(&mut self, full: bool, forward: &mut dyn FnMut(ObjectRef) -> Option<ObjectRef>) {
        let young = std::mem::take(&mut self.young);
        let all = if full { 0..self.entries.len() as u32 } else { 0..0 };
        for index in all.chain(young.into_iter().filter(|_| !full)) {
            let entry = &mut self.entries[index as usize];
            let Some(string) = entry.string else { continue };
            entry.string = forward(string);
            match entry.string {
                Some(moved) if vm().heap.is_young(moved) => self.young.push(index),
                Some(_) => {}
                None => self.unlink(index),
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
    pub fn intern(&self, string: Handle) -> JResult<Handle> {
        let text = string.object().text();
        self.find_or_add(text, || match vm().has_permanent_objects() {
            true => self.new_permanent_string(Text { bytes: &Vec::from(text.bytes), ..text }),
            false => Ok(string),
        })
    }

    /// The interned string with this text, made only if there is none.
    pub fn intern_mutf8(&self, bytes: &[u8]) -> JResult<Handle> {
        let make = if vm().has_permanent_objects() { Thread::new_permanent_string } else { Thread::new_string_of };
        Text::with_mutf8(bytes, |text| self.find_or_add(text, || make(self, text)))
    }

    /// `text` is not read once `make` has been called.
    fn find_or_add(&self, text: Text, make: impl FnOnce() -> JResult<Handle>) -> JResult<Handle> {
        let table = &vm().strings;
        let hash = table.hash(text);
        let string = table.find(hash, text).map_or_else(|| Ok(table.add(hash, make()?.object())), Ok)?;
        Ok(self.local(string))
    }

    /// `text` lies outside the heap.
    fn new_permanent_string(&self, text: Text) -> JResult<Handle> {
        let (class, layout, length) = (known::STRING.loaded(), vm().layout, text.bytes.len() as u32);
        let string = self.local(self.allocate_permanent(class, class.shape.instance_size as usize)?);
        let value = self.allocate_permanent(vm().primitive_array(b'B'), layout.array_size(0, length))?;
        value.set(layout.length_offset, length);
        value.elements().copy_from_slice(text.bytes);
        string.object().set_ref(&known::STRING_VALUE, Some(value));
        string.set(&known::STRING_CODER, text.coder);
        Ok(string)
    }
}
