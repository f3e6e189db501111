//! Safepoints: how one thread stops all others.
//!
//! A thread is either *running*, when it may touch the heap, or *safe* (blocked, or in native code), when the
//! collector may read its roots. A running thread polls often, and a safe one checks before it runs again.
//! A lock that is held across a safepoint must be taken while safe.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use crate::{Thread, vm};

static REQUESTED: AtomicBool = AtomicBool::new(false);
/// Held for the whole of a pause.
static GATE: Mutex<()> = Mutex::new(());

/// Proof that every other thread is stopped.
pub struct Stopped {
    pub threads: Vec<&'static Thread>,
}

impl Thread {
    /// Lets a pending safepoint happen.
    #[inline]
    pub fn poll(&self) {
        if REQUESTED.load(Ordering::SeqCst) {
            drop(self.take_gate());
        }
    }

    /// Makes compiled code that the thread is running come to the runtime soon.
    pub(crate) fn sound_alarm(&self) {
        self.alarm.store(usize::MAX, Ordering::SeqCst);
    }

    /// Makes a stopped thread read again what its compiled loop may have read only once.
    pub fn reread_memory(&self, _: &Stopped) {
        self.must_reread_memory.store(true, Ordering::Relaxed);
    }

    /// Runs code that does not touch the heap, and may block or take long.
    #[inline]
    pub fn blocking<R>(&self, work: impl FnOnce() -> R) -> R {
        self.become_safe();
        let result = work();
        self.become_running();
        result
    }

    pub fn is_running(&self) -> bool {
        self.running.load(Ordering::SeqCst)
    }

    #[inline]
    pub fn become_safe(&self) {
        self.running.store(false, Ordering::Release);
    }

    #[inline]
    pub fn become_running(&self) {
        self.running.store(true, Ordering::SeqCst);
        if REQUESTED.load(Ordering::SeqCst) {
            drop(self.take_gate());
        }
    }

    #[cold]
    fn take_gate(&self) -> MutexGuard<'static, ()> {
        self.become_safe();
        let gate = GATE.lock();
        self.running.store(true, Ordering::SeqCst);
        gate
    }

    /// Runs `work` while all other threads are stopped. No other safepoint comes between it and the return.
    pub fn stop_the_world<R>(&self, work: impl FnOnce(&Stopped) -> R) -> R {
        let gate = self.take_gate();
        REQUESTED.store(true, Ordering::SeqCst);
        for other in vm().threads.all().into_iter().filter(|&other| other != self) {
            other.sound_alarm();
            let mut tries = 0;
            while other.is_running() {
                tries += 1;
                match tries {
                    ..200 => std::hint::spin_loop(),
                    200..300 => std::thread::yield_now(),
                    _ => std::thread::sleep(Duration::from_micros(50)),
                }
            }
        }
        // Listed again, since a thread may have started another before it stopped.
        let result = work(&Stopped { threads: vm().threads.all() });
        REQUESTED.store(false, Ordering::SeqCst);
        MutexGuard::unlock_fair(gate);
        result
    }
}
