//! Continuations, on which virtual threads run.
//!
//! To yield, a continuation copies its frames into the heap (`chunk`) and leaves them; any thread can copy them back
//! and go on. Where the release allows it, a virtual thread also yields in place of blocking on a monitor (`guests`).

mod chunk;
pub(crate) mod guests;
pub(crate) mod switching;

use std::cell::Cell;
use std::sync::Arc;

use crate::runtime::mount::Mount;
use crate::{
    Handle, JResult, Method, NativeFunction, Object, Thread, TraceEntry, known, known_classes, known_methods, release,
    vm,
};
use chunk::Chunk;
use guests::Guest;
use switching::{Outcome, Suspending, suspendable};

known_classes! {
    CONTINUATION = "jdk/internal/vm/Continuation";
}

known_methods! {
    ENTER = CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V";
}

/// `Continuation.doYield`.
pub const YIELD: NativeFunction = suspendable::<Yield>;
/// `Object.wait`, for a release that has virtual threads.
pub const WAIT: NativeFunction = suspendable::<guests::Wait>;

/// Why a continuation cannot yield, as the JDK numbers it.
#[derive(Clone, Copy)]
pub enum Pin {
    CriticalSection = 2,
    Native = 3,
    Monitor = 4,
}

impl Thread {
    /// `Continuation.enterSpecial`.
    pub fn run_continuation(&self, continuation: Handle, is_virtual_thread: bool) -> JResult<()> {
        let enter = ENTER.get(self)?;
        let chunk = Chunk::of(continuation.object()).filter(|chunk| !chunk.is_empty());
        let frozen_bytes = chunk.map_or(0, Chunk::frame_bytes);
        self.check_native_stack_for(frozen_bytes)?;
        let wants_id = is_virtual_thread && !release().monitors_pin;
        let own_id = chunk.and_then(Chunk::lock_id).or_else(|| wants_id.then(|| self.borrow_lock_id()).flatten());
        let mount = Mount {
            base: Cell::new(0),
            frozen_bytes,
            continuation,
            last_frame: self.last_frame.get(),
            native_depth: self.native_depth.get(),
            locks: self.locks.held().len(),
            has_lock_id: own_id.is_some(),
            critical_sections: Cell::new(0),
        };
        let outer = (self.mount.replace(&mount), self.virtual_mount.get(), self.lock_id());
        if is_virtual_thread {
            self.virtual_mount.set(&mount);
        }
        self.set_lock_id(own_id.unwrap_or(outer.2));
        let arguments = [continuation.into(), false.into()].map(crate::Value::to_word);
        // SAFETY: the arguments are those of `enter`, and the chunk holds `frozen_bytes` of frames.
        unsafe { switching::mount(self, &mount, vm().handlers.call_java_stub(), enter, &arguments) };
        self.last_frame.set(mount.last_frame);
        self.mount.set(outer.0);
        self.virtual_mount.set(outer.1);
        self.set_lock_id(outer.2);
        let keeps_id = Chunk::of(continuation.object()).is_some_and(|it| !it.is_empty() && it.lock_id().is_some());
        // JNI may have left a lock behind.
        if let Some(id) = own_id.filter(|_| !keeps_id && self.locks.held().len() == mount.locks) {
            self.return_lock_id(id);
        }
        self.check()
    }

    /// `Continuation.pin` and `unpin`. `false` means that there was no section to leave.
    pub fn count_critical_section(&self, change: i32) -> bool {
        let Some(Mount { critical_sections, .. }) = self.mount() else { return true };
        critical_sections.get().checked_add_signed(change).map(|count| critical_sections.set(count)).is_some()
    }

    pub fn pin(&self) -> Option<Pin> {
        let mount = self.mount()?;
        let locks = &self.locks.held()[self.carrier_locks()..];
        match () {
            _ if mount.critical_sections.get() != 0 => Some(Pin::CriticalSection),
            _ if locks.iter().any(|held| !mount.has_lock_id || held.frame.get() == 0) => Some(Pin::Monitor),
            _ => (self.native_depth.get() != mount.native_depth).then_some(Pin::Native),
        }
    }

    /// The stack of a continuation that is not mounted, and stays so.
    pub fn frozen_trace(&self, continuation: Handle) -> Vec<TraceEntry> {
        Chunk::of(continuation.object()).filter(|chunk| !chunk.is_empty()).map_or_else(Vec::new, |it| it.trace(self))
    }

    /// The locks of such a continuation, oldest first, each with its frame's depth.
    pub fn frozen_locks(&self, continuation: Object) -> Vec<(Object, usize)> {
        Chunk::of(continuation).filter(|chunk| !chunk.is_empty()).map_or_else(Vec::new, |it| it.locks(self))
    }

    /// The object whose monitor it has left its carrier to wait on, or for.
    pub fn frozen_blocker(&self, continuation: Object) -> Option<Object> {
        Chunk::of(continuation).filter(|chunk| !chunk.is_empty())?.blocker()
    }

    /// The virtual thread whose frames are on this thread's stack.
    pub fn mounted_thread(&self) -> Option<Object> {
        self.current.get().filter(|current| current.is_virtual_thread() && self.frames_end() != usize::MAX)
    }

    /// Makes `Thread.currentThread` give this thread.
    pub fn set_current_thread(&self, thread: Object) {
        self.current.set(Some(thread));
    }

    /// The mounted virtual thread, or else the platform thread.
    pub fn current_thread(&self) -> Option<Object> {
        self.current.get()
    }

    /// After a stack overflow the JDK's clean-up may not have run, so it is made to look on the stack again.
    pub(crate) fn forget_scoped_values(&self) {
        self.scoped_value_cache.set(None);
        if let Some((thread, field)) = self.current.get().zip(known::THREAD_SCOPED_VALUES.if_present()) {
            thread.set_ref(field, None);
        }
    }
}

impl Outcome {
    fn returned(value: u64) -> Outcome {
        Outcome { value, leave_to: 0 }
    }
}

/// Sets the frames aside. If there is no room for them, they stay and `OutOfMemoryError` is pending.
fn suspend(t: &Thread, top: usize, guest: Option<&Arc<Guest>>) -> JResult<Outcome> {
    let mount = t.mount().expect("the JDK yields only inside a continuation");
    t.scope(|| chunk::freeze(t, mount, top, guest)).map(|()| Outcome { value: 0, leave_to: mount.base.get() })
}

struct Yield;

impl Suspending for Yield {
    unsafe extern "C" fn run(t: &Thread, _: usize, _: usize, top: usize) -> Outcome {
        match t.pin() {
            Some(pin) => Outcome::returned(pin as u64),
            None => suspend(t, top, None).unwrap_or(Outcome::returned(0)),
        }
    }
}

/// Puts the frames back at `top`, and finishes the call in which they stopped.
pub(crate) struct Resume;

impl Suspending for Resume {
    unsafe extern "C" fn run(t: &Thread, _: usize, _: usize, top: usize) -> Outcome {
        let mount = t.mount().expect("the continuation has just been mounted");
        let chunk = Chunk::of(mount.continuation.object()).expect("it has frames");
        // SAFETY: `mount` has made room for the frames from `top` on.
        let guest = unsafe { chunk.thaw(t, mount, top) };
        guest.map_or(Outcome::returned(0), |guest| t.scope(|| guest.resume(t, top)))
    }
}

impl Method {
    /// Whether the JDK finds its scoped values in this method's first argument after the receiver.
    pub fn holds_scoped_values(&self) -> bool {
        self.name == b"runWith" && matches!(self.class().name, b"java/lang/Thread" | b"java/lang/ScopedValue$Carrier")
    }
}
