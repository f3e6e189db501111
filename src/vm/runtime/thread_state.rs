//! What a thread is doing, as `Thread.getState`, thread dumps and the management beans report it.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::{AtomicLow, Class, Object, Slot, Thread, known};

/// The values of `Thread.threadStatus`, which are JVMTI's thread state bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}

impl Status {
    /// The status of a `java.lang.Thread` that is alive.
    pub fn of(java_thread: Object) -> Status {
        use Status::*;
        let bits = known::THREAD_STATUS.get(java_thread);
        let all = [Terminated, Sleeping, Waiting, TimedWaiting, Parked, TimedParked, Blocked];
        all.into_iter().find(|&status| status as i32 == bits).unwrap_or(Runnable)
    }

    pub fn is_parked(self) -> bool {
        matches!(self, Status::Parked | Status::TimedParked)
    }
}

#[derive(Default)]
pub struct Waits {
    /// The object whose monitor the thread is waiting on or trying to enter.
    pub monitor: Slot,
    /// The class that it is waiting for another thread to initialize.
    pub initialization: AtomicLow<Class>,
    pub blocked: WaitCounter,
    pub waited: WaitCounter,
    started: Mutex<Option<Instant>>,
}

#[derive(Default)]
pub struct WaitCounter(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    count: u64,
    time: Duration,
    waiting_since: Option<Instant>,
}

impl Waits {
    pub(crate) fn reset(&self) {
        *self.blocked.0.lock() = Tally::default();
        *self.waited.0.lock() = Tally::default();
        *self.started.lock() = Some(Instant::now());
    }
}

impl WaitCounter {
    pub fn count(&self) -> u64 {
        self.0.lock().count
    }

    /// Includes a wait that is going on.
    pub fn time(&self) -> Duration {
        let tally = self.0.lock();
        tally.time + tally.waiting_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn reset_time(&self) {
        let mut tally = self.0.lock();
        (tally.time, tally.waiting_since) = (Duration::ZERO, tally.waiting_since.map(|_| Instant::now()));
    }

    fn begin(&self) {
        let mut tally = self.0.lock();
        (tally.count, tally.waiting_since) = (tally.count + 1, Some(Instant::now()));
    }

    fn end(&self) {
        let tally = &mut *self.0.lock();
        tally.time += tally.waiting_since.take().map_or(Duration::ZERO, |since| since.elapsed());
    }
}

impl Thread {
    pub(crate) fn set_status(&self, status: Status) {
        if let Some(thread) = self.java_thread() {
            known::THREAD_STATUS.set(thread, status as i32);
        }
    }

    /// Shows the thread as `status`, on `monitor` if any, while `wait` runs.
    pub(crate) fn with_status<R>(&self, status: Status, monitor: Option<Object>, wait: impl FnOnce() -> R) -> R {
        let result = self.count_wait(status, monitor, wait);
        self.set_status(Status::Runnable);
        result
    }

    /// As `with_status`, but the caller sets the next status.
    pub(crate) fn count_wait<R>(&self, status: Status, monitor: Option<Object>, wait: impl FnOnce() -> R) -> R {
        let counter = if status == Status::Blocked { &self.waits.blocked } else { &self.waits.waited };
        counter.begin();
        self.waits.monitor.set(monitor);
        self.set_status(status);
        let result = wait();
        counter.end();
        self.waits.monitor.set(None);
        result
    }

    /// How long ago the thread started.
    pub fn age(&self) -> Duration {
        self.waits.started.lock().map_or(Duration::ZERO, |started| started.elapsed())
    }

    pub fn is_daemon(&self) -> bool {
        self.daemon.load(Relaxed)
    }

    pub fn is_suspended(&self) -> bool {
        self.suspended.load(Relaxed)
    }

    /// The kernel's id for the thread, or 0 before it has begun to run.
    pub fn os_id(&self) -> i32 {
        self.os_id.load(Relaxed)
    }

    /// The heap bytes that the thread has allocated: exact for the caller itself or a stopped thread.
    pub fn allocated_bytes(&self) -> u64 {
        self.tlab().allocated_bytes().saturating_sub(self.allocated_before.load(Relaxed))
    }
}
