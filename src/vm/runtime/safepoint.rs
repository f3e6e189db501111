//! Safepoints: how one thread stops all others.
//!
//! A thread is either *running*, when it may touch the heap, or *safe* (blocked, or in native code), when the
//! collector may read its roots. A running thread polls often, and a safe one checks before it runs again.
//! A lock that is held across a safepoint must be taken while safe.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use crate::{Thread, vm};

static REQUESTED: AtomicBool = AtomicBool::new(false);
/// Held for the whole of a pause.
static GATE: Mutex<()> = Mutex::new(());
/// The thread that is ending the process. No other passes the gate any more.
static LAST_THREAD: OnceLock<&'static Thread> = OnceLock::new();

/// The most bytes that bulk work goes through between two polls: well under a millisecond, page faults included.
pub const BULK_BYTES: usize = 256 << 10;
/// How long the end of the process waits for threads that are in a program's own native code, as on HotSpot.
const PATIENCE_AT_EXIT: Duration = Duration::from_millis(300);

/// Cuts `0..length` into the pieces that bulk work does between two polls, for items of `item_size` bytes.
pub fn bulk_pieces(length: usize, item_size: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let step = BULK_BYTES / item_size;
    (0..length).step_by(step).map(move |start| start..length.min(start + step))
}

/// Whether some thread waits for the others to stop. Code that cannot poll should give up its work.
pub fn is_safepoint_requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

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

    /// Polls, and stops compiled code from coming to the runtime for the same reason again.
    pub(crate) fn answer_alarm(&self) {
        if self.alarm.load(Ordering::Relaxed) == usize::MAX {
            self.alarm.store(self.stack_limit.get(), Ordering::SeqCst);
        }
        self.poll();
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
        if LAST_THREAD.get().is_some_and(|&last| last != self) {
            drop(gate);
            self.is_held_for_good.store(true, Ordering::SeqCst);
            loop {
                std::thread::park();
            }
        }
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
        REQUESTED.store(LAST_THREAD.get().is_some(), Ordering::SeqCst);
        MutexGuard::unlock_fair(gate);
        result
    }

    /// Stops all other threads for good, so that none calls a library whose exit handlers have run.
    pub fn outlive_others(&self) {
        let gate = self.take_gate();
        LAST_THREAD.get_or_init(|| self.as_static());
        REQUESTED.store(true, Ordering::SeqCst);
        drop(gate);
        let deadline = Instant::now() + PATIENCE_AT_EXIT;
        for other in vm().threads.all().into_iter().filter(|&other| other != self) {
            other.sound_alarm();
            while other.may_run_foreign_code() && Instant::now() < deadline {
                std::thread::sleep(Duration::from_micros(50));
            }
        }
    }

    /// The JDK's own libraries have no exit handlers, and its threads often wait in them.
    fn may_run_foreign_code(&self) -> bool {
        if self.is_held_for_good.load(Ordering::SeqCst) {
            return false;
        }
        // A thread that is not running cannot start again, so its frames stay as they are.
        let is_foreign =
            |method: &crate::Method| !method.class().loader.is_privileged() || method.name == b"linkToNative";
        self.is_running()
            || self.frames().next().is_some_and(|frame| frame.method.is_native() && is_foreign(frame.method))
    }
}
