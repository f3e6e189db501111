//! What a thread is doing, as `Thread.getState`, thread dumps and the management beans report it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use crate::{Object, Slot, Thread, known};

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

#[derive(Default)]
pub struct Waits {
    /// The object whose monitor the thread is waiting on or trying to enter.
    pub monitor: Slot,
    pub blocked: WaitCounter,
    pub waited: WaitCounter,
}

#[derive(Default)]
pub struct WaitCounter {
    pub count: AtomicU64,
    pub nanos: AtomicU64,
}

impl Waits {
    pub(crate) fn reset(&self) {
        for counter in [&self.blocked, &self.waited] {
            counter.count.store(0, Relaxed);
            counter.nanos.store(0, Relaxed);
        }
    }
}

impl Thread {
    pub(crate) fn set_status(&self, status: Status) {
        if let Some(thread) = self.java_thread() {
            thread.set(&known::THREAD_STATUS, status as i32);
        }
    }

    /// Shows the thread as `status`, on `monitor` if any, while `wait` runs.
    pub(crate) fn with_status<R>(&self, status: Status, monitor: Option<Object>, wait: impl FnOnce() -> R) -> R {
        let counter = if status == Status::Blocked { &self.waits.blocked } else { &self.waits.waited };
        counter.count.fetch_add(1, Relaxed);
        self.waits.monitor.set(monitor);
        self.set_status(status);
        let start = Instant::now();
        let result = wait();
        counter.nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        self.set_status(Status::Runnable);
        self.waits.monitor.set(None);
        result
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
