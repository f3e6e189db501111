//! The code cache: where compiled code lies, and how it is installed, discarded and freed.
//!
//! Discarded code is no longer entered. It is freed at a collection that finds no frame of it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use hashbrown::{HashMap, HashSet};
use parking_lot::RwLock;

use super::artifact::{Artifact, CallSite, Exit, Scope};
use super::code_log;
use super::frames::Activation;
use crate::metadata::holder::{Holder, while_loaded};
use crate::metadata::low::LowMemory;
use crate::{Class, Handle, JResult, Low, Method, Object, Thread, known, vm};

const ALIGNMENT: usize = 64;

pub struct CodeCache {
    range: Range<usize>,
    /// The address of the `Code` that each aligned piece of the range belongs to, for walking frames without a lock.
    owners: &'static [AtomicUsize],
    used: AtomicUsize,
    peak: AtomicUsize,
    contents: RwLock<Contents>,
}

#[derive(Default)]
struct Contents {
    /// By address.
    code: BTreeMap<usize, Box<Code>>,
    /// The length of each free range, by address.
    free: BTreeMap<usize, usize>,
    /// The address of the code in use for each method and loop entry.
    in_use: HashMap<Key, usize>,
}

/// A method's address, and the position and lock count of a loop entry.
pub(crate) type Key = (u32, Option<(u32, usize)>);

pub(crate) struct Code {
    pub number: u64,
    pub method: &'static Method,
    key: Key,
    range: Range<usize>,
    artifact: Artifact,
    is_discarded: AtomicBool,
    /// A weak handle; see `anchor`.
    anchor: OnceLock<Handle>,
}

impl Code {
    pub(crate) fn is_loop_entry(&self) -> bool {
        self.key.1.is_some()
    }

    pub(crate) fn scopes(&self) -> &[Scope] {
        &self.artifact.scopes
    }

    pub(crate) fn exit(&self, number: usize) -> &Exit {
        &self.artifact.exits[number]
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.artifact.assumptions.hold()
    }

    pub(crate) fn saved_words(&self) -> isize {
        self.artifact.saved_words as isize
    }

    pub(crate) fn frame_id(&self) -> Option<isize> {
        self.artifact.frame_id.map(|offset| offset as isize)
    }

    /// The scope of an instruction that accesses raw memory, or else of the nearest such access or call before it.
    pub(crate) fn scope_near(&self, instruction: usize) -> Option<usize> {
        let offset = (instruction - self.range.start) as u32;
        let calls = self.artifact.call_sites.iter().filter_map(|site| Some((site.return_offset, site.scope?)));
        let places = calls.chain(self.artifact.raw_accesses.iter().copied());
        places.filter(|&(start, _)| start <= offset).max_by_key(|&(start, _)| start).map(|(_, scope)| scope)
    }

    pub(crate) fn classes(&self) -> impl Iterator<Item = &'static Class> {
        self.artifact.classes.iter().copied()
    }

    pub(crate) fn constants(&self) -> impl Iterator<Item = Option<Object>> {
        self.artifact.constants.iter().map(|constant| constant.slot().get())
    }

    /// An array of all that running code needs. Frames in the heap refer to it, and the code stays while it lives.
    pub(crate) fn anchor(&self, t: &Thread) -> JResult<Handle> {
        if let Some(anchor) = self.existing_anchor() {
            return Ok(t.local(anchor));
        }
        let needed = || self.classes().map(|class| class.mirror.get()).chain(self.constants());
        let anchor = t.new_array_of(known::OBJECT.loaded(), needed().count())?;
        needed().enumerate().for_each(|(index, object)| anchor.object().set_element(index, object));
        let weak = self.anchor.get_or_init(|| vm().weak_handles.add(anchor.object())).slot();
        weak.set_if_empty(anchor.object());
        Ok(t.local(weak.get().expect("it was just set")))
    }

    fn existing_anchor(&self) -> Option<Object> {
        self.anchor.get()?.slot().get()
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        self.anchor.get().inspect(|&&anchor| vm().weak_handles.remove(anchor));
    }
}

impl Drop for Artifact {
    fn drop(&mut self) {
        self.constants.drain(..).for_each(|constant| vm().weak_handles.remove(constant));
    }
}

impl CodeCache {
    pub(crate) fn new(low_memory: &LowMemory, size: Option<usize>) -> std::io::Result<CodeCache> {
        let size = size.map_or(0, |size| size.clamp(1 << 16, 1 << 28) / ALIGNMENT * ALIGNMENT);
        let start = low_memory.take_last(size);
        low_memory.make_executable(start..start + size)?;
        let contents = RwLock::new(Contents { free: [(start, size)].into(), ..Contents::default() });
        let table = low_memory.take_last(size / ALIGNMENT * size_of::<usize>());
        // SAFETY: the block is zeroed, large enough, and never given back.
        let owners = unsafe { std::slice::from_raw_parts(table as *const AtomicUsize, size / ALIGNMENT) };
        Ok(CodeCache {
            range: start..start + size,
            owners,
            used: AtomicUsize::new(0),
            peak: AtomicUsize::new(0),
            contents,
        })
    }

    pub fn capacity(&self) -> usize {
        self.range.len()
    }

    pub fn used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    pub fn peak(&self) -> usize {
        self.peak.load(Ordering::Relaxed)
    }

    /// The code that a running instruction or a return address lies in, which stays while a frame of it does.
    #[inline]
    pub(crate) fn code_at(&self, address: usize) -> Option<&'static Code> {
        if !self.range.contains(&address) {
            return None;
        }
        let owner = self.owners[(address - self.range.start) / ALIGNMENT].load(Ordering::Acquire);
        // SAFETY: `install` recorded the code before it could run, and code with a frame is not freed.
        Some(unsafe { &*(owner as *const Code) })
    }

    #[inline]
    pub(crate) fn site_at(&self, return_address: usize) -> Option<(&'static Code, &'static CallSite)> {
        let code = self.code_at(return_address)?;
        let sites = &code.artifact.call_sites;
        let found =
            sites.binary_search_by_key(&((return_address - code.range.start) as u32), |site| site.return_offset);
        Some((code, &sites[found.expect("a compiled frame is seen only at a call site")]))
    }

    /// The address and size of the code in use.
    pub(crate) fn find(&self, key: Key) -> Option<Range<usize>> {
        let contents = self.contents.read();
        contents.in_use.get(&key).map(|address| contents.code[address].range.clone())
    }

    /// Makes the code the one that runs. The interpreter calls a whole method through `adapter`.
    /// `false` means that the cache is full.
    pub(crate) fn install(
        &self,
        method: &'static Method,
        key: Key,
        number: u64,
        mut artifact: Artifact,
        adapter: Option<u32>,
    ) -> bool {
        let bytes = std::mem::take(&mut artifact.code);
        // One byte more keeps a return address at the very end inside the range.
        let size = (bytes.len() + 1).next_multiple_of(ALIGNMENT);
        let mut contents = self.contents.write();
        let Some((start, length)) =
            contents.free.iter().map(|(&start, &length)| (start, length)).find(|free| free.1 >= size)
        else {
            return false;
        };
        contents.free.remove(&start);
        contents.free.extend((length > size).then_some((start + size, length - size)));
        self.peak.fetch_max(self.used.fetch_add(size, Ordering::Relaxed) + size, Ordering::Relaxed);
        // SAFETY: the range is in the cache, and was free.
        unsafe { (start as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        artifact.assumptions.belong_to(start);
        let code = Code {
            number,
            method,
            key,
            range: start..start + size,
            artifact,
            is_discarded: AtomicBool::new(false),
            anchor: OnceLock::new(),
        };
        let code = std::ptr::from_ref::<Code>(contents.code.entry(start).or_insert(Box::new(code))) as usize;
        let pieces = &self.owners[(start - self.range.start) / ALIGNMENT..][..size / ALIGNMENT];
        pieces.iter().for_each(|owner| owner.store(code, Ordering::Release));
        contents.in_use.insert(key, start);
        if let Some(adapter) = adapter {
            method.compiled_entry.store(start as u32, Ordering::Release);
            method.entry.store(adapter, Ordering::Release);
        }
        true
    }

    /// Stops the code from being entered. `false` means that it had been discarded already.
    pub(crate) fn discard(&self, code: &Code) -> bool {
        if code.is_discarded.swap(true, Ordering::AcqRel) {
            return false;
        }
        let mut contents = self.contents.write();
        contents.in_use.remove(&code.key);
        if !code.is_loop_entry() {
            // Preparing again picks the right entry, and under `-Xcomp` compiles anew.
            code.method.prepare_again();
            code.method.compiled_entry.store(vm().handlers.find_adapter, Ordering::Release);
        }
        code_log::print(code.number, code.method, code.key.1.map(|entry| entry.0), "   made not entrant");
        true
    }

    /// The code that has a frame on a stopped thread, each once.
    pub(crate) fn running(threads: &[&'static Thread]) -> Vec<&'static Code> {
        let mut seen = HashSet::new();
        let code = threads.iter().flat_map(|thread| thread.activations()).filter_map(|activation| match activation {
            Activation::Compiled { code, .. } => Some(code),
            Activation::Interpreted(_) => None,
        });
        code.filter(|code| seen.insert(code.number)).collect()
    }

    /// After a collection, while the metadata of unloaded classes is still there.
    pub(crate) fn sweep(&self, unloaded: &[Box<Holder>], running: &[&'static Code]) {
        let dead: HashSet<u32> = unloaded.iter().map(|holder| holder.id).collect();
        let is_stale = |code: &Code| {
            code.is_discarded.load(Ordering::Acquire)
                || code.constants().any(|constant| constant.is_none())
                || (!dead.is_empty() && code.classes().any(|class| dead.contains(&class.holder.id)))
        };
        let stale: Vec<_> = self
            .contents
            .read()
            .code
            .values()
            .filter(|code| is_stale(code) && code.existing_anchor().is_none())
            .map(|it| while_loaded(&**it))
            .collect();
        for code in stale.into_iter().filter(|&code| !running.iter().any(|&other| std::ptr::eq(other, code))) {
            self.discard(code);
            self.free(code.range.clone());
        }
    }

    fn free(&self, Range { mut start, mut end }: Range<usize>) {
        self.used.fetch_sub(end - start, Ordering::Relaxed);
        let mut contents = self.contents.write();
        contents.code.remove(&start);
        end += contents.free.remove(&end).unwrap_or(0);
        if let Some((&before, _)) =
            contents.free.range(..start).next_back().filter(|&(at, length)| at + length == start)
        {
            start = before;
        }
        contents.free.insert(start, end - start);
    }
}

impl Method {
    /// The bytes of the compiled code that calls go to.
    pub fn compiled_size(&'static self) -> Option<usize> {
        vm().code_cache.find((Low::new(self).address(), None)).map(|range| range.len())
    }
}
