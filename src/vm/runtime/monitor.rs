//! Monitors: the full form of an object's lock, with a queue to enter and a set of waiters.
//!
//! Idle monitors are taken back from their objects before each collection.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use parking_lot::lock_api::RawMutex as _;
use parking_lot::{Mutex, RawMutex};

use super::locks::{HEAP_BITS, INFLATED};
use super::parking::deadline;
use super::thread_state::Status;
use crate::{Low, Object, Slot, Thread, vm};

const SPINS_BEFORE_BLOCKING: u32 = 100;
/// A monitor is reused only after a collection, so this also limits how fast they can be used up.
const CALM_EXITS: u32 = 4096;

/// The alignment leaves the low bits of a lock word free beside a monitor's address.
#[repr(align(64))]
pub(crate) struct Monitor {
    mutex: RawMutex,
    owner: AtomicU32,
    recursions: AtomicU32,
    /// Threads that are entering or waiting.
    users: AtomicU32,
    /// Exits in a row with no other user.
    calm_exits: AtomicU32,
    object: Slot,
    waiters: Mutex<VecDeque<&'static Thread>>,
}

impl Monitor {
    pub(super) fn in_lock_word(word: u32) -> Option<&'static Monitor> {
        let address = if word & INFLATED == 0 { 0 } else { word & !(HEAP_BITS | INFLATED) };
        // SAFETY: an inflated word comes from `lock_word`, and monitors are never freed.
        unsafe { Low::from_address(address) }.map(Low::get)
    }

    pub(super) fn lock_word(&'static self) -> u32 {
        Low::new(self).address() | INFLATED
    }

    pub(super) fn owner(&self) -> u32 {
        self.owner.load(Relaxed)
    }

    /// Leaves a monitor that lost the race to inflate for the next collection to take back.
    pub(super) fn abandon(&self) {
        self.object.set(None);
        if self.owner() != 0 {
            self.release();
        }
    }

    pub(super) fn enter(&self, t: &Thread) {
        if self.owner() == t.lock_id {
            self.recursions.store(self.recursions.load(Relaxed) + 1, Relaxed);
            return;
        }
        let try_lock = |_| {
            let locked = !self.mutex.is_locked() && self.mutex.try_lock();
            if !locked {
                std::hint::spin_loop();
            }
            locked
        };
        if (0..SPINS_BEFORE_BLOCKING).any(try_lock) {
            self.owner.store(t.lock_id, Relaxed);
            return;
        }
        self.users.fetch_add(1, SeqCst);
        t.with_status(Status::Blocked, self.object.get(), || {
            t.blocking(|| {
                self.mutex.lock();
                self.owner.store(t.lock_id, Relaxed);
            });
        });
        self.users.fetch_sub(1, SeqCst);
    }

    pub(super) fn exit(&self) {
        match self.recursions.load(Relaxed) {
            0 => {
                self.deflate_if_calm();
                self.release();
            }
            count => self.recursions.store(count - 1, Relaxed),
        }
    }

    /// The owner gives the object its thin lock back once contention has passed. Whoever enters after that tries again.
    fn deflate_if_calm(&self) {
        let calm = if self.users.load(SeqCst) == 0 { self.calm_exits.load(Relaxed) + 1 } else { 0 };
        self.calm_exits.store(calm % CALM_EXITS, Relaxed);
        if let Some(object) = self.object.get().filter(|_| calm == CALM_EXITS) {
            self.object.set(None);
            object.lock_word().fetch_and(HEAP_BITS, SeqCst);
        }
    }

    fn release(&self) {
        self.recursions.store(0, Relaxed);
        self.owner.store(0, Relaxed);
        // SAFETY: the monitor had an owner, so the mutex is locked. It is not tied to the OS thread that locked it.
        unsafe { self.mutex.unlock() };
    }

    /// Waits as the owner, and says whether a notification ended the wait.
    pub(super) fn wait(&self, t: &Thread, timeout: Option<Duration>) -> bool {
        let recursions = self.recursions.load(Relaxed);
        self.users.fetch_add(1, SeqCst);
        t.notified.store(false, SeqCst);
        self.waiters.lock().push_back(t.as_static());
        let status = if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting };
        t.with_status(status, self.object.get(), || {
            self.release();
            t.wait_until(deadline(timeout), || t.notified.load(SeqCst));
            if !t.notified.load(SeqCst) {
                self.waiters.lock().retain(|&waiter| waiter != t);
            }
        });
        self.enter(t);
        self.recursions.store(recursions, Relaxed);
        self.users.fetch_sub(1, SeqCst);
        t.notified.load(SeqCst)
    }

    pub(super) fn notify(&self, all: bool) {
        let mut waiters = self.waiters.lock();
        let count = if all { waiters.len() } else { waiters.len().min(1) };
        for waiter in waiters.drain(..count) {
            waiter.set_status(Status::Blocked);
            waiter.notified.store(true, SeqCst);
            waiter.wait_event.signal();
        }
    }
}

#[derive(Default)]
pub(crate) struct Monitors(Mutex<Pool>);

#[derive(Default)]
struct Pool {
    in_use: Vec<&'static Monitor>,
    free: Vec<&'static Monitor>,
}

impl Monitors {
    /// A monitor for `object`, locked on behalf of `owner` unless that is 0.
    pub(super) fn take(&self, object: Object, owner: u32, recursions: u32) -> &'static Monitor {
        let mut pool = self.0.lock();
        let monitor = pool.free.pop().unwrap_or_else(|| {
            let place = vm().low_memory.take(size_of::<Monitor>().next_power_of_two()) as *mut Monitor;
            let (owner, recursions, users, calm_exits, object, waiters) = Default::default();
            // SAFETY: the block is fresh, large enough and aligned to its size.
            unsafe {
                place.write(Monitor { mutex: RawMutex::INIT, owner, recursions, users, calm_exits, object, waiters });
                &*place
            }
        });
        pool.in_use.push(monitor);
        monitor.object.set(Some(object));
        monitor.owner.store(owner, Relaxed);
        monitor.recursions.store(recursions, Relaxed);
        if owner != 0 {
            monitor.mutex.lock();
        }
        monitor
    }

    /// The world is stopped.
    pub(crate) fn deflate_idle(&self) {
        let Pool { in_use, free } = &mut *self.0.lock();
        free.extend(in_use.extract_if(.., |monitor| {
            let idle = monitor.users.load(SeqCst) == 0 && !monitor.mutex.is_locked();
            if idle && let Some(object) = monitor.object.get() {
                object.lock_word().fetch_and(HEAP_BITS, Relaxed);
            }
            idle
        }));
    }

    pub(crate) fn for_each_root(&self, mut visit: impl FnMut(&Slot)) {
        self.0.lock().in_use.iter().for_each(|monitor| visit(&monitor.object));
    }
}
