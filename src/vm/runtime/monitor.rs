//! Monitors: the full form of an object's lock, with a queue to enter and a set of waiters.
//!
//! Idle monitors are taken back from their objects before each collection.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use parking_lot::lock_api::RawMutex as _;
use parking_lot::{Mutex, RawMutex};

use super::backoff::Backoff;
use super::locks::{HEAP_BITS, INFLATED};
use super::parking::deadline;
use super::thread_state::Status;
use crate::{Low, Object, Slot, Thread, vm};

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
    has_guests: AtomicBool,
    queues: Mutex<Queues>,
}

#[derive(Default)]
struct Queues {
    waiters: VecDeque<Waiter>,
    /// The virtual threads that want to enter. Platform threads block on the mutex.
    guests: VecDeque<Arc<dyn Visitor>>,
}

/// A virtual thread that has left its carrier until the monitor wakes it.
pub(crate) trait Visitor: Send + Sync {
    /// Whether it has gone on without that.
    fn is_gone(&self) -> bool;
    /// `false` if it has stopped waiting. Otherwise the caller, who owns the monitor, puts it at the door.
    fn notify(&self) -> bool;
    fn wake(self: Arc<Self>);
}

enum Waiter {
    Thread(&'static Thread),
    Guest(Arc<dyn Visitor>),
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

    pub(crate) fn recursions(&self) -> u32 {
        self.recursions.load(Relaxed)
    }

    pub(crate) fn set_recursions(&self, count: u32) {
        self.recursions.store(count, Relaxed);
    }

    pub(crate) fn count_user(&self, change: i32) {
        self.users.fetch_add(change as u32, SeqCst);
    }

    /// Spins a little, and never blocks.
    pub(crate) fn try_enter(&self, t: &Thread) -> bool {
        if self.owner() == t.lock_id() {
            self.set_recursions(self.recursions() + 1);
            return true;
        }
        let mut backoff = Backoff::default();
        while self.mutex.is_locked() || !self.mutex.try_lock() {
            if !backoff.wait() {
                return false;
            }
        }
        self.owner.store(t.lock_id(), Relaxed);
        true
    }

    pub(crate) fn enter(&self, t: &Thread) {
        if self.try_enter(t) {
            return;
        }
        self.count_user(1);
        t.with_status(Status::Blocked, self.object.get(), || {
            t.blocking(|| {
                self.mutex.lock();
                self.owner.store(t.lock_id(), Relaxed);
            });
        });
        self.count_user(-1);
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
        if self.has_guests.load(SeqCst) {
            self.wake_guests();
        }
    }

    /// One is enough, since it will release the monitor in turn; unless the object has been given its thin lock back.
    #[cold]
    fn wake_guests(&self) {
        let guests = &mut self.queues.lock().guests;
        let count = if self.object.get().is_some() { 1 } else { guests.len() };
        std::iter::from_fn(|| guests.pop_front()).filter(|guest| !guest.is_gone()).take(count).for_each(Visitor::wake);
        self.has_guests.store(!guests.is_empty(), SeqCst);
    }

    pub(crate) fn queue_guest(&self, guest: Arc<dyn Visitor>) {
        let mut queues = self.queues.lock();
        queues.guests.push_back(guest);
        self.has_guests.store(true, SeqCst);
        drop(queues);
        if !self.mutex.is_locked() {
            self.wake_guests();
        }
    }

    /// `wait`, for an owner that has left its carrier.
    pub(crate) fn leave_waiting(&self, guest: Arc<dyn Visitor>) {
        let mut queues = self.queues.lock();
        let waiters = &mut queues.waiters;
        if waiters.len() == waiters.capacity() {
            waiters.retain(|waiter| !matches!(waiter, Waiter::Guest(guest) if guest.is_gone()));
            // Room for as many again keeps these sweeps rare.
            waiters.reserve(waiters.len());
        }
        waiters.push_back(Waiter::Guest(guest));
        drop(queues);
        self.release();
    }

    /// Waits as the owner, and says whether a notification ended the wait.
    pub(super) fn wait(&self, t: &Thread, timeout: Option<Duration>) -> bool {
        let recursions = self.recursions.load(Relaxed);
        self.count_user(1);
        t.notified.store(false, SeqCst);
        self.queues.lock().waiters.push_back(Waiter::Thread(t.as_static()));
        let status = if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting };
        t.count_wait(status, self.object.get(), || {
            self.release();
            t.wait_until(deadline(timeout), || t.notified.load(SeqCst));
            if !t.notified.load(SeqCst) {
                self.queues.lock().waiters.retain(|waiter| !matches!(waiter, Waiter::Thread(it) if *it == t));
            }
        });
        // It is never seen to run before it has the monitor again.
        t.set_status(Status::Blocked);
        self.enter(t);
        t.set_status(Status::Runnable);
        self.recursions.store(recursions, Relaxed);
        self.count_user(-1);
        t.notified.load(SeqCst)
    }

    pub(super) fn notify(&self, all: bool) {
        let mut queues = self.queues.lock();
        while let Some(waiter) = queues.waiters.pop_front() {
            match waiter {
                Waiter::Thread(waiter) => {
                    waiter.set_status(Status::Blocked);
                    waiter.notified.store(true, SeqCst);
                    waiter.wait_event.signal();
                }
                Waiter::Guest(guest) if guest.notify() => {
                    queues.guests.push_back(guest);
                    self.has_guests.store(true, SeqCst);
                }
                Waiter::Guest(_) => continue,
            }
            if !all {
                break;
            }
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
            let (owner, recursions, users, calm_exits, object, has_guests, queues) = Default::default();
            // SAFETY: the block is fresh, large enough and aligned to its size.
            unsafe {
                place.write(Monitor {
                    mutex: RawMutex::INIT,
                    owner,
                    recursions,
                    users,
                    calm_exits,
                    object,
                    has_guests,
                    queues,
                });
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
            if idle {
                *monitor.queues.lock() = Queues::default();
            }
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
