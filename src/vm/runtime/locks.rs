//! Object locks.
//!
//! An uncontended lock lives in the object's lock word: the owner's number and a small recursion count. Contention,
//! `wait` or deep recursion inflates it, and the word then holds the address of a [`Monitor`]. Each thread also
//! lists the locks that it holds, by frame, so that a frame which ends abruptly releases them.

use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::time::Duration;

use super::backoff::Backoff;
use super::monitor::Monitor;
use crate::{Handle, JResult, Object, Slot, Thread, known, vm};

/// The bits of the lock word that belong to the collector.
pub(crate) const HEAP_BITS: u32 = 0x1f;
pub(crate) const INFLATED: u32 = 1 << 5;
pub(crate) const RECURSION_ONE: u32 = 1 << 6;
pub(crate) const RECURSION_MASK: u32 = 0xf << 6;
const OWNER_MASK: u32 = !0 << 10;

pub(crate) fn owner_bits(thread_number: u32) -> u32 {
    thread_number << OWNER_MASK.trailing_zeros()
}

#[repr(C)]
#[derive(Default)]
pub(crate) struct HeldLock {
    /// The frame that took it, or 0 for the VM and JNI.
    pub(crate) frame: Cell<usize>,
    pub(crate) object: Slot,
}

/// A growing array that generated code pushes to and pops from. Entry 0 is a sentinel that matches no frame.
#[repr(C)]
pub(crate) struct LockStack {
    /// The last entry in use.
    pub(crate) top: Cell<*const HeldLock>,
    /// The last entry that there is room for.
    pub(crate) last: Cell<*const HeldLock>,
    entries: Cell<*mut [HeldLock]>,
}

impl Default for LockStack {
    fn default() -> LockStack {
        let entries = LockStack::allocate(16);
        LockStack { top: Cell::new(&entries[0]), last: Cell::new(&entries[15]), entries: Cell::new(entries) }
    }
}

impl LockStack {
    fn allocate(capacity: usize) -> &'static mut [HeldLock] {
        Vec::from_iter((0..capacity).map(|_| HeldLock::default())).leak()
    }

    fn entries(&self) -> &[HeldLock] {
        // SAFETY: only `push` frees the array, and no caller keeps the slice across a `push`.
        unsafe { &*self.entries.get() }
    }

    /// The locks held, oldest first.
    pub(crate) fn held(&self) -> &[HeldLock] {
        let entries = self.entries();
        &entries[1..=(self.top.get() as usize - entries.as_ptr() as usize) / size_of::<HeldLock>()]
    }

    pub(crate) fn push(&self, frame: usize, object: Object) {
        let index = self.held().len() + 1;
        if index == self.entries().len() {
            let larger = LockStack::allocate(index * 2);
            self.last.set(&larger[index * 2 - 1]);
            // SAFETY: the old array came from `allocate`, and nothing points into it once `top` is set below.
            let mut old = unsafe { Box::from_raw(self.entries.replace(larger)) };
            // SAFETY: as for `entries`.
            unsafe { (&mut *self.entries.get())[..index].swap_with_slice(&mut old) };
        }
        let entry = &self.entries()[index];
        entry.frame.set(frame);
        entry.object.set(Some(object));
        self.top.set(entry);
    }

    fn move_newest_to(&self, index: usize) {
        for pair in self.held()[index..].windows(2).rev() {
            let object = pair[0].object.get();
            pair[0].frame.swap(&pair[1].frame);
            pair[0].object.set(pair[1].object.get());
            pair[1].object.set(object);
        }
    }

    pub(crate) fn remove(&self, index: usize) {
        let held = self.held();
        for pair in held[index..].windows(2) {
            pair[0].frame.set(pair[1].frame.get());
            pair[0].object.set(pair[1].object.get());
        }
        self.top.set(&self.entries()[held.len() - 1]);
    }
}

impl Object {
    pub(crate) fn lock_word(self) -> &'static std::sync::atomic::AtomicU32 {
        self.word(0u32)
    }

    fn monitor(self) -> Option<&'static Monitor> {
        Monitor::in_lock_word(self.lock_word().load(Acquire))
    }

    fn owner_id(self) -> u32 {
        let word = self.lock_word().load(Acquire);
        Monitor::in_lock_word(word).map_or(word & OWNER_MASK, Monitor::owner)
    }

    /// The thread that holds this object's lock.
    pub fn lock_owner(self) -> Option<&'static Thread> {
        let owner = self.owner_id();
        vm().threads.all().into_iter().find(|thread| thread.lock_id() == owner)
    }

    /// Gives the object a monitor that carries on from its lock word.
    pub(crate) fn inflate(self) -> &'static Monitor {
        loop {
            let word = self.lock_word().load(Acquire);
            if let Some(monitor) = Monitor::in_lock_word(word) {
                return monitor;
            }
            let monitor = vm().monitors.take(self, word & OWNER_MASK, (word & RECURSION_MASK) / RECURSION_ONE);
            let inflated = word & HEAP_BITS | monitor.lock_word();
            if self.lock_word().compare_exchange(word, inflated, AcqRel, Acquire).is_err() {
                monitor.abandon();
            }
        }
    }
}

impl Thread {
    /// Locks an object for native code, which may keep it when it returns. Compiled code takes the newest locks to be
    /// its own, so this one is listed below those of all frames.
    pub fn lock(&self, object: Handle) {
        self.lock_in_frame(object, 0);
        self.locks.move_newest_to(self.carrier_locks());
    }

    pub fn unlock(&self, object: Handle) -> JResult<()> {
        self.unlock_in_frame(object.object(), 0)
    }

    /// Runs `work` as a `synchronized` block.
    pub fn synchronized<R>(&self, object: Handle, work: impl FnOnce() -> JResult<R>) -> JResult<R> {
        self.lock_in_frame(object, 0);
        let result = work();
        self.unlock(object)?;
        result
    }

    pub fn holds_lock(&self, object: Object) -> bool {
        object.owner_id() == self.lock_id()
    }

    #[inline]
    pub(crate) fn lock_id(&self) -> u32 {
        self.lock_id.load(Relaxed)
    }

    pub(crate) fn set_lock_id(&self, id: u32) {
        self.lock_id.store(id, Relaxed);
    }

    pub(crate) fn lock_in_frame(&self, handle: Handle, frame: usize) {
        self.lock_by(handle, frame, |monitor| {
            monitor.enter(self);
            true
        });
    }

    /// If the lock has a monitor, `enter` enters it or gives up.
    pub(crate) fn lock_by(&self, handle: Handle, frame: usize, mut enter: impl FnMut(&'static Monitor) -> bool) {
        let mut backoff = Backoff::default();
        loop {
            let object = handle.object();
            let word = object.lock_word().load(Acquire);
            let locked = match word & (OWNER_MASK | INFLATED) {
                0 => word | self.lock_id(),
                owner if owner == self.lock_id() && word & RECURSION_MASK != RECURSION_MASK => word + RECURSION_ONE,
                owner if owner != self.lock_id() && word & INFLATED == 0 && backoff.wait() => continue,
                _ => {
                    let monitor = object.inflate();
                    if !enter(monitor) {
                        return;
                    }
                    // The last owner may have given the monitor up meanwhile.
                    if handle.object().monitor().is_some_and(|current| std::ptr::eq(current, monitor)) {
                        break;
                    }
                    monitor.exit();
                    continue;
                }
            };
            if object.lock_word().compare_exchange(word, locked, AcqRel, Acquire).is_ok() {
                break;
            }
        }
        self.locks.push(frame, handle.object());
    }

    pub(crate) fn unlock_in_frame(&self, object: Object, frame: usize) -> JResult<()> {
        let is_it = |held: &HeldLock| held.frame.get() == frame && held.object.get() == Some(object);
        match self.locks.held().iter().rposition(is_it) {
            Some(index) => self.release_lock(index),
            None if frame == 0 => return Err(self.not_owner()),
            None => return Err(self.throw_bare(&known::ILLEGAL_MONITOR_STATE_EXCEPTION)),
        }
        Ok(())
    }

    pub(crate) fn release_newest_lock(&self) {
        self.release_lock(self.locks.held().len() - 1);
    }

    fn release_lock(&self, index: usize) {
        let object = self.locks.held()[index].object.get().expect("a held lock has an object");
        self.locks.remove(index);
        let released = object.lock_word().fetch_update(AcqRel, Acquire, |word| match word {
            _ if word & INFLATED != 0 => None,
            _ if word & RECURSION_MASK != 0 => Some(word - RECURSION_ONE),
            _ => Some(word & HEAP_BITS),
        });
        if let Some(monitor) = released.err().and_then(Monitor::in_lock_word) {
            monitor.exit();
        }
    }

    /// Releases what a frame still holds, and says how many locks that was.
    pub(crate) fn release_locks_of(&self, frame: usize) -> usize {
        let mut count = 0;
        // Entries of older frames end the search; the VM's and JNI's may lie anywhere.
        let is_newer = |held: &&HeldLock| frame == 0 || held.frame.get() <= frame;
        while let Some(depth) =
            self.locks.held().iter().rev().take_while(is_newer).position(|held| held.frame.get() == frame)
        {
            self.release_lock(self.locks.held().len() - 1 - depth);
            count += 1;
        }
        count
    }

    /// The objects that the thread has locked, oldest first, each with its frame's id or 0.
    pub fn held_locks(&self) -> Vec<(Object, usize)> {
        self.locks.held().iter().filter_map(|held| Some((held.object.get()?, held.frame.get()))).collect()
    }

    fn not_owner(&self) -> crate::Thrown {
        self.throw(&known::ILLEGAL_MONITOR_STATE_EXCEPTION, "current thread is not owner")
    }

    /// `Object.wait`.
    pub fn wait(&self, object: Handle, timeout: Option<Duration>) -> JResult<()> {
        if !self.holds_lock(object.object()) {
            return Err(self.not_owner());
        }
        let notified = !self.is_interrupted() && object.object().inflate().wait(self, timeout);
        self.finish_wait(notified)
    }

    pub(crate) fn finish_wait(&self, notified: bool) -> JResult<()> {
        self.check_async_exception()?;
        // A thread that was both notified and interrupted returns normally, so that the notification is not lost.
        if !notified && self.take_interrupt() {
            return Err(self.throw_bare(&known::INTERRUPTED_EXCEPTION));
        }
        Ok(())
    }

    /// `Object.notify` and `Object.notifyAll`.
    pub fn notify(&self, object: Handle, all: bool) -> JResult<()> {
        if !self.holds_lock(object.object()) {
            return Err(self.not_owner());
        }
        if let Some(monitor) = object.object().monitor() {
            monitor.notify(all);
        }
        Ok(())
    }
}
