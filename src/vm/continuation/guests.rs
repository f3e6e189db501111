//! Virtual threads that have left their carrier to wait on a monitor, or for their turn to enter it.
//!
//! The JDK's scheduler takes over once the thread's state says why it yielded. To wake one, the VM hands it to the JDK's
//! unblocking thread. A thread that is woken only tries again, so a wake-up too many does no harm.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, fence};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::suspend;
use super::switching::{Outcome, Suspending};
use crate::runtime::monitor::{Monitor, Visitor};
use crate::{Handle, KnownField, Object, Slot, Thread, known, known_classes, known_fields, vm};

known_classes! {
    VIRTUAL_THREAD = "java/lang/VirtualThread";
}

known_fields! {
    STATE = VIRTUAL_THREAD, "state";
    NOTIFIED = VIRTUAL_THREAD, "notified";
    TIMEOUT = VIRTUAL_THREAD, "timeout";
    NEXT = VIRTUAL_THREAD, "next";
    IS_LISTED = VIRTUAL_THREAD, "onWaitingList";
    BLOCKING = VIRTUAL_THREAD, "BLOCKING";
    BLOCKED = VIRTUAL_THREAD, "BLOCKED";
    WAITING = VIRTUAL_THREAD, "WAITING";
    WAIT = VIRTUAL_THREAD, "WAIT";
    TIMED_WAITING = VIRTUAL_THREAD, "TIMED_WAITING";
    TIMED_WAIT = VIRTUAL_THREAD, "TIMED_WAIT";
}

/// Where a guest is. A monitor's queues drop one that is gone when they come to it.
const AMONG_WAITERS: u8 = 0;
const AT_THE_DOOR: u8 = 1;
const GONE: u8 = 2;

static WOKEN: Mutex<Vec<Arc<Guest>>> = Mutex::new(Vec::new());
static ANY_WOKEN: Condvar = Condvar::new();

/// One absence of a virtual thread, during which it counts as a user of the monitor.
pub(crate) struct Guest {
    thread: Handle,
    pub(super) object: Handle,
    monitor: &'static Monitor,
    wait: Option<Waited>,
    place: AtomicU8,
}

/// What is left to do in `Object.wait`.
#[derive(Clone, Copy)]
struct Waited {
    recursions: u32,
    was_notified: bool,
}

fn state(constant: &'static KnownField) -> u32 {
    VIRTUAL_THREAD.loaded().mirror().get(constant)
}

impl Object {
    pub fn is_virtual_thread(self) -> bool {
        VIRTUAL_THREAD.is_instance(self)
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        [self.thread, self.object].into_iter().for_each(|handle| vm().global_handles.remove(handle));
    }
}

impl Guest {
    /// Sets the thread's frames aside, if it can leave its carrier.
    fn leave(
        t: &Thread,
        top: usize,
        object: Handle,
        monitor: &'static Monitor,
        wait: Option<Waited>,
        place: u8,
    ) -> Option<(Arc<Guest>, Outcome)> {
        let thread = t.current_thread().filter(|_| may_leave(t))?;
        let [thread, object] = [thread, object.object()].map(|object| vm().global_handles.add(object));
        let guest = Arc::new(Guest { thread, object, monitor, wait, place: AtomicU8::new(place) });
        monitor.count_user(1);
        let left = suspend(t, top, Some(&guest)).inspect_err(|_| {
            t.take_exception();
            monitor.count_user(-1);
        });
        Some((guest, left.ok()?))
    }

    fn block(
        t: &Thread,
        top: usize,
        object: Handle,
        monitor: &'static Monitor,
        wait: Option<Waited>,
    ) -> Option<Outcome> {
        let (guest, left) = Guest::leave(t, top, object, monitor, wait, AT_THE_DOOR)?;
        guest.thread.set(&STATE, state(&BLOCKING));
        monitor.queue_guest(guest);
        Some(left)
    }

    pub(super) fn resume(&self, t: &Thread, top: usize) -> Outcome {
        let (place, object, monitor) = (self.place.swap(GONE, SeqCst), t.local(self.object.object()), self.monitor);
        let outcome = match self.wait {
            None => lock(t, object, t.top_frame().id(), top),
            Some(wait) => {
                let wait =
                    Waited { was_notified: wait.was_notified || (place == AT_THE_DOOR && self.is_notified()), ..wait };
                let left = if monitor.try_enter(t) { None } else { self.reenter(t, top, object, wait) };
                left.unwrap_or_else(|| {
                    monitor.set_recursions(wait.recursions);
                    let _ = t.finish_wait(wait.was_notified);
                    Outcome::returned(0)
                })
            }
        };
        monitor.count_user(-1);
        outcome
    }

    fn reenter(&self, t: &Thread, top: usize, object: Handle, wait: Waited) -> Option<Outcome> {
        Guest::block(t, top, object, self.monitor, Some(wait)).or_else(|| {
            self.monitor.enter(t);
            None
        })
    }

    fn is_notified(&self) -> bool {
        self.thread.get::<u8>(&NOTIFIED) != 0
    }
}

impl Visitor for Guest {
    fn is_gone(&self) -> bool {
        self.place.load(SeqCst) == GONE
    }

    fn notify(&self) -> bool {
        if self.place.compare_exchange(AMONG_WAITERS, AT_THE_DOOR, SeqCst, SeqCst).is_err() {
            return false;
        }
        self.thread.set(&NOTIFIED, 1u8);
        fence(SeqCst);
        let is_waiting = |now: u32| (now == state(&WAIT) || now == state(&TIMED_WAIT)).then(|| state(&BLOCKED));
        let _ = self.thread.object().word(&STATE).fetch_update(SeqCst, SeqCst, is_waiting);
        true
    }

    fn wake(self: Arc<Guest>) {
        WOKEN.lock().push(self);
        ANY_WOKEN.notify_one();
    }
}

fn may_leave(t: &Thread) -> bool {
    t.mount().is_some_and(|mount| mount.has_lock_id) && t.pin().is_none()
}

fn lock(t: &Thread, object: Handle, frame: usize, top: usize) -> Outcome {
    let mut left = None;
    t.lock_by(object, frame, |monitor| {
        if !may_leave(t) || !monitor.try_enter(t) {
            left = Guest::block(t, top, object, monitor, None);
            left.is_none().then(|| monitor.enter(t));
        }
        left.is_none()
    });
    left.unwrap_or(Outcome::returned(0))
}

/// The slow path of `monitorenter`.
pub(crate) struct Lock;

impl Suspending for Lock {
    unsafe extern "C" fn run(t: &Thread, object: usize, frame: usize, top: usize) -> Outcome {
        let object = Object::from_bits(object as u32).expect("generated code has checked for null");
        t.scope(|| lock(t, t.local(object), frame, top))
    }
}

pub(super) struct Wait;

impl Suspending for Wait {
    unsafe extern "C" fn run(t: &Thread, arguments: usize, _: usize, top: usize) -> Outcome {
        // SAFETY: the frame has the receiver, which the collector keeps up to date, and a `long`.
        let (object, millis) = unsafe { (&*(arguments as *const Slot), *(arguments as *const i64).add(1)) };
        let object = object.handle().expect("a receiver is not null");
        t.scope(|| {
            let may_wait = millis >= 0 && may_leave(t) && t.holds_lock(object.object()) && !t.is_interrupted();
            may_wait.then(|| wait(t, top, object, millis)).flatten().unwrap_or_else(|| {
                let _ = match u64::try_from(millis) {
                    Ok(millis) => t.wait(object, (millis != 0).then(|| Duration::from_millis(millis))),
                    Err(_) => Err(t.throw(&known::ILLEGAL_ARGUMENT_EXCEPTION, "timeout value is negative")),
                };
                Outcome::returned(0)
            })
        })
    }
}

fn wait(t: &Thread, top: usize, object: Handle, millis: i64) -> Option<Outcome> {
    let monitor = object.object().inflate();
    let wait = Waited { recursions: monitor.recursions(), was_notified: false };
    let (guest, left) = Guest::leave(t, top, object, monitor, Some(wait), AMONG_WAITERS)?;
    guest.thread.set(&NOTIFIED, 0u8);
    guest.thread.set(&TIMEOUT, millis);
    guest.thread.set(&STATE, state(if millis == 0 { &WAITING } else { &TIMED_WAITING }));
    monitor.leave_waiting(guest);
    Some(left)
}

impl Thread {
    /// Waits for virtual threads that may try a monitor again, and links them as the JDK wants.
    pub fn take_unblocked_threads(&self) -> Handle {
        loop {
            let woken = self.blocking(|| {
                let mut woken = WOKEN.lock();
                ANY_WOKEN.wait_while(&mut woken, |woken| woken.is_empty());
                std::mem::take(&mut *woken)
            });
            let threads = woken.iter().rev().map(|guest| guest.thread.object());
            let first = threads.filter(|thread| thread.get::<u8>(&IS_LISTED) == 0).fold(None, |next, thread| {
                thread.set(&IS_LISTED, 1u8);
                thread.set_ref(&NEXT, next);
                Some(thread)
            });
            if let Some(first) = first {
                return self.local(first);
            }
        }
    }
}
