//! Sleeping, parking, and the ways in which one thread disturbs another.

use std::sync::atomic::{Ordering, fence};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::thread_state::Status;
use crate::{JResult, Object, Thread, known};

/// A permit that one thread waits for and any thread grants.
#[derive(Default)]
pub(crate) struct Event {
    permit: Mutex<bool>,
    granted: Condvar,
}

impl Event {
    pub(crate) fn signal(&self) {
        *self.permit.lock() = true;
        self.granted.notify_one();
    }

    pub(crate) fn take(&self) -> bool {
        std::mem::take(&mut *self.permit.lock())
    }

    /// Takes the permit, or returns false at the deadline.
    pub(crate) fn wait(&self, deadline: Option<Instant>) -> bool {
        let mut permit = self.permit.lock();
        match deadline {
            Some(deadline) => drop(self.granted.wait_while_until(&mut permit, |permit| !*permit, deadline)),
            None => self.granted.wait_while(&mut permit, |permit| !*permit),
        }
        std::mem::take(&mut *permit)
    }
}

/// A timeout too long to represent is no deadline at all.
pub(crate) fn deadline(timeout: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(timeout?)
}

impl Thread {
    /// `LockSupport.park`, for at most `timeout`.
    pub fn park(&self, timeout: Option<Duration>) {
        if self.park_event.take() || self.is_interrupted() || timeout == Some(Duration::ZERO) {
            return;
        }
        let status = if timeout.is_some() { Status::TimedParked } else { Status::Parked };
        self.with_status(status, None, || self.blocking(|| self.park_event.wait(deadline(timeout))));
    }

    pub fn unpark(&self) {
        self.park_event.signal();
    }

    /// `Thread.sleep`.
    pub fn sleep(&self, time: Duration) -> JResult<()> {
        self.with_status(Status::Sleeping, None, || self.wait_until(deadline(Some(time)), || false));
        self.check_async_exception()?;
        if self.take_interrupt() {
            return Err(self.throw(&known::INTERRUPTED_EXCEPTION, "sleep interrupted"));
        }
        Ok(())
    }

    /// Blocks until `done`, an interrupt or the deadline.
    pub(crate) fn wait_until(&self, deadline: Option<Instant>, done: impl Fn() -> bool) {
        while !done() && !self.is_interrupted() && self.blocking(|| self.wait_event.wait(deadline)) {}
    }

    /// Wakes the thread so that it sees its interrupt status, which Java code has set.
    pub fn wake_for_interrupt(&self) {
        self.wait_event.signal();
        self.park_event.signal();
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.java_thread().is_some_and(|thread| thread.get::<u8>(&known::THREAD_INTERRUPTED) != 0)
    }

    pub(crate) fn take_interrupt(&self) -> bool {
        let interrupted = self.is_interrupted();
        if interrupted && let Some(thread) = self.java_thread() {
            thread.set(&known::THREAD_INTERRUPTED, 0u8);
            fence(Ordering::SeqCst);
        }
        interrupted
    }

    /// `Thread.stop`: the thread throws `exception` at its next poll.
    pub fn request_stop(&self, exception: Object) {
        self.async_exception.set(Some(exception));
        if let Some(thread) = self.java_thread() {
            thread.set(&known::THREAD_INTERRUPTED, 1u8);
        }
        self.sound_alarm();
        self.wake_for_interrupt();
    }

    /// `Thread.suspend` and `Thread.resume`, which take effect at the thread's next poll.
    pub fn set_suspended(&self, suspended: bool) {
        self.suspended.store(suspended, Ordering::SeqCst);
        self.sound_alarm();
        self.wait_event.signal();
    }

    /// Makes the thread throw at its next poll. A signal handler may call this.
    pub fn note_memory_fault(&self) {
        self.has_faulted.store(true, Ordering::SeqCst);
        self.ticks.set(0);
        self.sound_alarm();
    }

    pub fn check_memory_fault(&self) -> JResult<()> {
        if !self.has_faulted.load(Ordering::SeqCst) {
            return Ok(());
        }
        self.has_faulted.store(false, Ordering::SeqCst);
        Err(self.throw(&known::INTERNAL_ERROR, "a fault occurred in a recent unsafe memory access operation"))
    }

    /// Acts on `Thread.suspend`, `Thread.stop` and memory faults.
    pub fn check_async_exception(&self) -> JResult<()> {
        while self.is_suspended() {
            self.blocking(|| self.wait_event.wait(None));
        }
        self.check_memory_fault()?;
        let Some(exception) = self.async_exception.get() else { return Ok(()) };
        self.async_exception.set(None);
        Err(self.throw_object(exception))
    }
}
