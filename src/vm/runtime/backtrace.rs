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
    pub fn of(frame: Frame) -> TraceEntry {
        TraceEntry { method: frame.method, bci: frame.bci(), under_hidden_frame: false }
    }

    pub fn is_shown(&self) -> bool {
        !self.method.has_mark(Mark::Hidden) || vm().settings.shows_hidden_frames
    }

    /// Local handles of `t` keep the methods loaded.
    pub fn of_frames(t: &Thread, frames: impl Iterator<Item = Frame>) -> Vec<TraceEntry> {
        let entry = |frame: Frame| {
            t.local(frame.method.class().mirror().object());
            TraceEntry::of(frame)
        };
        frames.map(entry).collect()
    }

    /// Every frame of a stopped platform thread.
    pub fn snapshot(t: &Thread, thread: &Thread) -> Vec<TraceEntry> {
        let mut entries = TraceEntry::of_frames(t, thread.carrier_frames());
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

/// Each frame's method and position. An interpreted one keeps its instruction, whose bytecode is looked up later.
fn capture(t: &Thread, throwable: Object) -> SmallVec<[(&'static Method, u64); 64]> {
    let is_making =
        |frame: &Frame, name: &[u8]| frame.method.name == name && throwable.class().is_subtype_of(frame.method.class());
    let (mut frames, limit) = (t.frames(), vm().settings.max_trace_depth);
    let mut next = frames.find(|frame| !is_making(frame, b"fillInStackTrace"));
    while next.is_some_and(|frame| is_making(&frame, b"<init>")) {
        next = frames.next();
    }
    let (mut entries, mut flags) = (SmallVec::new(), 0);
    while let Some(frame) = next.filter(|_| entries.len() < limit) {
        if !frame.method.has_mark(Mark::Hidden) || vm().settings.shows_hidden_frames {
            let position = match frame.ip() {
                0 => frame.bci().map_or(0, |bci| u64::from(bci) | HAS_BCI),
                ip => (ip as u64) << 32,
            };
            entries.push((frame.method, position | std::mem::take(&mut flags)));
        } else if entries.is_empty() {
            flags = UNDER_HIDDEN_FRAME;
        }
        next = frames.next();
    }
    entries
}

pub(crate) fn allocate(t: &Thread, frames: usize) -> JResult<Handle> {
    let chunk = |next: Option<Handle>| {
        let chunk = t.new_array_of(known::OBJECT.loaded(), NEXT + 1 + crate::release().spare_trace_slots)?;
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

fn store(throwable: Object, first: Object, entries: &[(&'static Method, u64)]) {
    let mut depth = 0;
    for ((chunk, data), entries) in chunks(Some(first)).zip(entries.chunks(CHUNK_FRAMES)) {
        for (index, (pair, &(method, position))) in data.chunks_exact_mut(2).zip(entries).enumerate() {
            if method.class().shape.group != 0 {
                chunk.set_element(index, method.class().mirror.get());
            }
            pair.copy_from_slice(&[Low::new(method).address().into(), position]);
        }
        depth += entries.len();
    }
    throwable.set_ref(&known::THROWABLE_BACKTRACE, Some(first));
    throwable.set(&known::THROWABLE_DEPTH, depth as i32);
}

/// What `fill` recorded, newest first. The methods are good while the throwable is reachable.
pub fn entries(throwable: Object) -> Vec<TraceEntry> {
    entries_in(throwable.get_ref(&known::THROWABLE_BACKTRACE))
}

pub fn entries_in(backtrace: Option<Object>) -> Vec<TraceEntry> {
    let pairs = chunks(backtrace).flat_map(|(_, data)| data.chunks(2));
    let entry = |pair: &[u64]| {
        // SAFETY: `store` wrote a method's address here, or the word is still zero.
        let method: &Method = unsafe { Low::from_address(pair[0] as u32) }?.get();
        let bci = match (pair[1] >> 32) as usize {
            0 => (pair[1] & HAS_BCI != 0).then_some(pair[1] as u16),
            ip => method.translation.get().map(|translation| translation.site_at(ip).bci),
        };
        Some(TraceEntry { method, bci, under_hidden_frame: pair[1] & UNDER_HIDDEN_FRAME != 0 })
    };
    pairs.map_while(entry).collect()
}
