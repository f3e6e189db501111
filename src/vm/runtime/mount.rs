//! What a thread knows of the continuation that it is running.

use std::cell::Cell;

use crate::{Handle, Thread};

/// A continuation while it runs.
#[repr(C)]
pub(crate) struct Mount {
    /// Its frames lie below this address.
    pub base: Cell<usize>,
    /// The size of the frames to put back, or 0 at the start.
    pub frozen_bytes: usize,
    pub continuation: Handle,
    /// What the thread had when it mounted.
    pub last_frame: usize,
    pub native_depth: u32,
    pub locks: usize,
    /// The continuation owns its locks under a number of its own, and takes them along.
    pub has_lock_id: bool,
    pub critical_sections: Cell<u32>,
}

impl Thread {
    pub(crate) fn mount(&self) -> Option<&Mount> {
        // SAFETY: `run_continuation` takes the pointer away before its `Mount` ends.
        unsafe { self.mount.get().as_ref() }
    }

    /// The frames below this address are the mounted virtual thread's, or the platform thread's if there is none.
    pub(crate) fn frames_end(&self) -> usize {
        // SAFETY: as for `mount`.
        unsafe { self.virtual_mount.get().as_ref() }.map_or(usize::MAX, |mount| mount.base.get())
    }

    /// How many of the oldest locks are not the mounted continuation's.
    pub(crate) fn carrier_locks(&self) -> usize {
        self.mount().map_or(0, |mount| mount.locks).min(self.locks.held().len())
    }
}
