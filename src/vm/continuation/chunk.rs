//! A continuation's frames while it is not running.
//!
//! They are two ordinary arrays under its `StackChunk`: one with the stack's words, and one with the objects that those
//! need. So the collector has nothing to learn, and a continuation that nothing refers to is garbage.

use std::sync::Arc;

use smallvec::SmallVec;

use super::guests::Guest;
use super::switching::SAVED_FRAME_POINTER;
use super::{CONTINUATION, Mount};
use crate::runtime::code_cache::Code;
use crate::runtime::frames::{self, Activation, ENTRY_MARK, ENTRY_THREAD_SLOT, IP_SLOT, METHOD_SLOT};
use crate::{Handle, JResult, KnownField, Object, Slot, Thread, TraceEntry, known, known_classes, known_fields, vm};

known_classes! {
    STACK_CHUNK = "jdk/internal/vm/StackChunk";
}

known_fields! {
    TAIL = CONTINUATION, "tail";
    WORDS = STACK_CHUNK, "words";
    REFERENCES = STACK_CHUNK, "references";
    // The JDK takes a chunk to be empty while this is 0.
    FRAME_WORDS = STACK_CHUNK, "sp";
    LOCK_COUNT = STACK_CHUNK, "size";
}

/// The words begin with these. Then come the frames, and then the frame of each lock.
const OLD_TOP: usize = 0;
const LAST_FRAME: usize = 1;
const GUEST: usize = 2;
const LOCK_ID: usize = 3;
const HEADER: usize = 4;

/// Like an `Object`, it is stale after a safepoint.
#[derive(Clone, Copy)]
pub(super) struct Chunk(Object);

fn roots_below(last_frame: usize, end: usize, mut also: impl FnMut(Activation)) -> SmallVec<[&'static Slot; 64]> {
    let mut slots = SmallVec::new();
    for activation in frames::activations_from(last_frame).take_while(|activation| activation.base() < end) {
        activation.for_each_root(|slot| slots.push(slot));
        also(activation);
    }
    slots
}

/// Copies the frames from `top` up to the mount, and takes their locks from the thread.
pub(super) fn freeze(t: &Thread, mount: &Mount, top: usize, guest: Option<&Arc<Guest>>) -> JResult<()> {
    let (end, mut code, mut needed) = (mount.base.get(), SmallVec::<[_; 8]>::new(), SmallVec::<[Handle; 8]>::new());
    let slots = roots_below(t.last_frame.get(), end, |activation| match activation {
        Activation::Compiled { code: running, .. } => code.push(running),
        Activation::Interpreted(frame) if frame.method.class().holder.is_permanent => {}
        Activation::Interpreted(frame) => needed.push(frame.method.class().mirror()),
    });
    code.into_iter().try_for_each(|code| code.anchor(t).map(|anchor| needed.push(anchor)))?;
    let (frame_words, lock_count) = ((end - top) / 8, t.locks.held().len().saturating_sub(mount.locks));

    if mount.continuation.object().get_ref(&TAIL).is_none() {
        mount.continuation.set_ref(&TAIL, t.new_object(STACK_CHUNK.load(t)?)?);
    }
    let chunk = mount.continuation.get_ref(t, &TAIL).expect("it was just set");
    let reserve = |field: &'static KnownField, class, length: usize| {
        if chunk.object().get_ref(field).is_none_or(|array| !(length..=4 * length).contains(&array.length())) {
            chunk.set_ref(field, t.new_array(class, length)?);
        }
        Ok(())
    };
    reserve(&WORDS, vm().primitive_array(b'J'), HEADER + frame_words + lock_count)?;
    reserve(&REFERENCES, known::OBJECT.loaded().array_class(t)?, slots.len() + lock_count + needed.len())?;

    let chunk = Chunk(chunk.object());
    let (words, references) = (chunk.words(), chunk.references());
    let locks = &t.locks.held()[t.locks.held().len() - lock_count..];
    let objects = slots.iter().map(|slot| slot.get()).chain(locks.iter().map(|held| held.object.get()));
    let objects = objects.chain(needed.iter().map(|handle| Some(handle.object())));
    objects.enumerate().for_each(|(index, object)| references.set_element(index, object));
    words[OLD_TOP] = top as u64;
    words[LAST_FRAME] = t.last_frame.get() as u64;
    words[GUEST] = guest.map_or(0, |guest| Arc::into_raw(guest.clone()) as u64);
    words[LOCK_ID] = if lock_count == 0 { 0 } else { t.lock_id().into() };
    let (frames, rest) = words[HEADER..].split_at_mut(frame_words);
    // SAFETY: that part of the stack is in use, by this function's callers.
    frames.copy_from_slice(unsafe { std::slice::from_raw_parts(top as *const u64, frame_words) });
    rest.iter_mut().zip(locks).for_each(|(word, held)| *word = (held.frame.get() - top) as u64);
    (0..lock_count).for_each(|_| t.locks.remove(t.locks.held().len() - 1));
    chunk.0.set(&FRAME_WORDS, frame_words as u32);
    chunk.0.set(&LOCK_COUNT, lock_count as u32);
    Ok(())
}

impl Chunk {
    pub(super) fn of(continuation: Object) -> Option<Chunk> {
        continuation.get_ref(&TAIL).map(Chunk)
    }

    fn words(self) -> &'static mut [u64] {
        self.0.get_ref(&WORDS).expect("a chunk with frames has words").elements()
    }

    fn references(self) -> Object {
        self.0.get_ref(&REFERENCES).expect("a chunk with frames has references")
    }

    pub(super) fn frame_bytes(self) -> usize {
        8 * self.0.get::<u32>(&FRAME_WORDS) as usize
    }

    pub(super) fn is_empty(self) -> bool {
        self.frame_bytes() == 0
    }

    /// The number under which the frames hold their locks, if they have any.
    pub(super) fn lock_id(self) -> Option<u32> {
        Some(self.words()[LOCK_ID] as u32).filter(|&id| id != 0)
    }

    /// Puts the frames and their locks back, and leaves the chunk empty.
    ///
    /// # Safety
    /// The stack from `top` to the mount is free.
    pub(super) unsafe fn thaw(self, t: &Thread, mount: &Mount, top: usize) -> Option<Arc<Guest>> {
        // SAFETY: the caller's promise.
        let stack = unsafe { std::slice::from_raw_parts_mut(top as *mut u64, self.frame_bytes() / 8) };
        t.last_frame.set(self.copy_to(stack, t, mount.last_frame));
        let (words, references) = (self.words(), self.references());
        let mut objects = (0..).map(|index| references.element(index));
        roots_below(t.last_frame.get(), mount.base.get(), |_| {})
            .iter()
            .zip(&mut objects)
            .for_each(|it| it.0.set(it.1));
        for (&frame, object) in
            words[HEADER + stack.len()..][..self.0.get::<u32>(&LOCK_COUNT) as usize].iter().zip(objects)
        {
            t.locks.push(top + frame as usize, object.expect("a held lock has an object"));
        }
        references.elements::<u32>().fill(0);
        self.0.set(&FRAME_WORDS, 0u32);
        // SAFETY: `freeze` left a count of its own for this, and the chunk is thawed once.
        (words[GUEST] != 0).then(|| unsafe { Arc::from_raw(words[GUEST] as *const Guest) })
    }

    pub(super) fn trace(self, t: &Thread) -> Vec<TraceEntry> {
        let mut stack = vec![0; self.frame_bytes() / 8];
        TraceEntry::of_frames(t, frames::frames_from(self.copy_to(&mut stack, t, 0)))
    }

    pub(super) fn locks(self, t: &Thread) -> Vec<(Object, usize)> {
        let mut stack = vec![0; self.frame_bytes() / 8];
        let newest = self.copy_to(&mut stack, t, 0);
        let ids: Vec<usize> = frames::frames_from(newest).map(|frame| frame.id() - stack.as_ptr() as usize).collect();
        let objects = (roots_below(newest, usize::MAX, |_| {}).len()..).map(|index| self.references().element(index));
        let frames = &self.words()[HEADER + stack.len()..][..self.0.get::<u32>(&LOCK_COUNT) as usize];
        let lock =
            |(&frame, object): (&u64, Option<Object>)| Some((object?, ids.binary_search(&(frame as usize)).ok()?));
        frames.iter().zip(objects).filter_map(lock).collect()
    }

    pub(super) fn blocker(self) -> Option<Object> {
        // SAFETY: the word is null, or holds a count of the guest until the chunk is thawed.
        unsafe { (self.words()[GUEST] as *const Guest).as_ref() }.map(|guest| guest.object.object())
    }

    /// Copies the frames so that they work where `stack` is, on thread `t`, below `older_frame`. Returns the newest.
    ///
    /// Only three kinds of word depend on the place: each frame's link to its caller, the thread that an entry frame has
    /// saved, and the id of a compiled frame that takes locks. The compiler sees to it that there are no others.
    fn copy_to(self, stack: &mut [u64], t: &Thread, older_frame: usize) -> usize {
        let (words, top) = (self.words(), stack.as_ptr() as u64);
        stack.copy_from_slice(&words[HEADER..][..stack.len()]);
        let moved = |old_address: u64| old_address.wrapping_sub(words[OLD_TOP]).wrapping_add(top);
        let index_of = |address: u64| (address - top) as usize / 8;
        let newest = moved(words[LAST_FRAME]);
        stack[SAVED_FRAME_POINTER] = newest;
        let (mut base, mut code) = (index_of(newest), None::<&Code>);
        loop {
            let at = |offset: isize| base.wrapping_add_signed(offset / 8);
            if let Some(offset) = code.and_then(Code::frame_id) {
                stack[at(offset)] = moved(stack[at(offset)]);
            } else if code.is_none() && stack[at(METHOD_SLOT)] == ENTRY_MARK as u64 {
                stack[at(ENTRY_THREAD_SLOT)] = std::ptr::from_ref(t) as u64;
            }
            // The oldest is the entry frame that the mount made.
            if base + 2 == stack.len() {
                stack[at(IP_SLOT)] = older_frame as u64;
                return newest as usize;
            }
            stack[base] = moved(stack[base]);
            code = vm().code_cache.code_at(stack[base + 1] as usize);
            base = index_of(stack[base]);
        }
    }
}
