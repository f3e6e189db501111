//! The stack that a `Throwable` remembers, until someone asks for its `StackTraceElement`s.
//!
//! It is a list of chunks. A chunk is an `Object[]` with the mirrors of 32 frames, which keep their classes loaded,
//! a `long[]` with each frame's method and position, and the next chunk. That is as many bytes as HotSpot's take.

use smallvec::SmallVec;

use crate::{Frame, Handle, JResult, Low, Mark, Method, Object, Thread, known, vm};

const CHUNK_FRAMES: usize = 32;
const DATA: usize = CHUNK_FRAMES;
const NEXT: usize = CHUNK_FRAMES + 1;
const HAS_BCI: u64 = 1 << 16;
const UNDER_HIDDEN_FRAME: u64 = 1 << 17;

#[derive(Clone, Copy)]
pub struct TraceEntry {
    pub method: &'static Method,
    /// `None` in a native method.
    pub bci: Option<u16>,
    /// This is the first entry, and the exception arose in a hidden frame above it.
    pub under_hidden_frame: bool,
}

impl TraceEntry {
    /// Every frame of a stopped thread. Local handles of `t` keep the methods loaded.
    pub fn snapshot(t: &Thread, thread: &Thread) -> Vec<TraceEntry> {
        let entry = |frame: Frame| {
            t.local(frame.method.class().mirror().object());
            TraceEntry { method: frame.method, bci: frame.bci(), under_hidden_frame: false }
        };
        let mut entries: Vec<_> = thread.frames().map(entry).collect();
        // HotSpot's interpreter is already past a `monitorenter` that blocks.
        let is_blocked = thread.java_thread().is_some_and(|it| crate::Status::of(it) == crate::Status::Blocked);
        if let Some(TraceEntry { bci: Some(bci @ 1..), .. }) = entries.first_mut().filter(|_| is_blocked) {
            *bci += 1;
        }
        entries
    }
}

/// Records the calling thread's stack in `throwable`, without the frames that are making it.
pub fn fill(t: &Thread, throwable: Handle) -> JResult<()> {
    throwable.set_ref(&known::THROWABLE_BACKTRACE, None);
    let entries = capture(t, throwable.object());
    let chunks = allocate(t, entries.len())?;
    store(throwable.object(), chunks.object(), &entries);
    Ok(())
}

/// As `fill`, into chunks from `allocate`, for when the heap is full.
pub(crate) fn fill_reserved(t: &Thread, throwable: Object) {
    if let Some(chunks) = throwable.get_ref(&known::THROWABLE_BACKTRACE) {
        store(throwable, chunks, &capture(t, throwable));
    }
}

fn capture(t: &Thread, throwable: Object) -> SmallVec<[TraceEntry; 64]> {
    let is_making = |name: &'static [u8]| {
        move |frame: &Frame| frame.method.name == name && throwable.class().is_subtype_of(frame.method.class())
    };
    let frames = t.frames().skip_while(is_making(b"fillInStackTrace")).skip_while(is_making(b"<init>"));
    let mut entries = SmallVec::new();
    let mut under_hidden_frame = false;
    for frame in frames {
        if entries.len() == vm().settings.max_trace_depth {
            break;
        }
        let hidden = frame.method.has_mark(Mark::Hidden);
        if !hidden {
            entries.push(TraceEntry { method: frame.method, bci: frame.bci(), under_hidden_frame });
        }
        under_hidden_frame = hidden && entries.is_empty();
    }
    entries
}

pub(crate) fn allocate(t: &Thread, frames: usize) -> JResult<Handle> {
    let chunk = |next: Option<Handle>| {
        let chunk = t.new_array_of(known::OBJECT.loaded(), NEXT + 1)?;
        chunk.set_element(DATA, t.new_array(vm().primitive_array(b'J'), 2 * CHUNK_FRAMES)?);
        chunk.set_element(NEXT, next);
        Ok(chunk)
    };
    (1..frames.div_ceil(CHUNK_FRAMES)).try_fold(chunk(None)?, |next, _| chunk(Some(next)))
}

fn chunks(first: Option<Object>) -> impl Iterator<Item = (Object, &'static mut [u64])> {
    let chunks = std::iter::successors(first, |chunk| chunk.element(NEXT));
    chunks.filter_map(|chunk| Some((chunk, chunk.element(DATA)?.elements())))
}

fn store(throwable: Object, first: Object, entries: &[TraceEntry]) {
    let mut depth = 0;
    for ((chunk, data), entries) in chunks(Some(first)).zip(entries.chunks(CHUNK_FRAMES)) {
        for (index, entry) in entries.iter().enumerate() {
            let class = entry.method.class();
            if !class.holder.is_permanent {
                chunk.set_element(index, class.mirror.get());
            }
            let hidden = if entry.under_hidden_frame { UNDER_HIDDEN_FRAME } else { 0 };
            data[2 * index] = Low::new(entry.method).address().into();
            data[2 * index + 1] = entry.bci.map_or(0, |bci| u64::from(bci) | HAS_BCI) | hidden;
        }
        depth += entries.len();
    }
    throwable.set_ref(&known::THROWABLE_BACKTRACE, Some(first));
    throwable.set(&known::THROWABLE_DEPTH, depth as i32);
}

/// What `fill` recorded, newest first. The methods are good while the throwable is reachable.
pub fn entries(throwable: Object) -> Vec<TraceEntry> {
    let pairs = chunks(throwable.get_ref(&known::THROWABLE_BACKTRACE)).flat_map(|(_, data)| data.chunks(2));
    let entry = |pair: &[u64]| {
        // SAFETY: `store` wrote a method's address here, or the word is still zero.
        let method = unsafe { Low::from_address(pair[0] as u32) }?.get();
        let bci = (pair[1] & HAS_BCI != 0).then_some(pair[1] as u16);
        Some(TraceEntry { method, bci, under_hidden_frame: pair[1] & UNDER_HIDDEN_FRAME != 0 })
    };
    pairs.map_while(entry).collect()
}
