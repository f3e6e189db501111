//! What each thread is doing, holds and waits for, taken while the world is stopped.

use std::collections::HashMap;
use std::time::Duration;

use cupping_vm::{Frame, Handle, Object, Status, Stopped, Thread, TraceEntry, known, known_classes, known_fields};

known_classes! {
    SYNCHRONIZER = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
}

known_fields! {
    THREAD_ID = known::THREAD, "tid";
    PARK_BLOCKER = known::THREAD, "parkBlocker";
    EXCLUSIVE_OWNER = SYNCHRONIZER, "exclusiveOwnerThread";
}

/// The handles are local to the thread that took the snapshot.
pub struct ThreadSnapshot {
    pub thread: &'static Thread,
    pub object: Handle,
    pub status: Status,
    /// The monitor or park blocker that it waits for.
    pub blocker: Option<Handle>,
    /// The `java.lang.Thread` that holds the blocker.
    pub owner: Option<Handle>,
    pub frames: Vec<TraceEntry>,
    /// Locked objects, newest first, each with its frame's depth unless native code locked it.
    pub monitors: Vec<(Handle, Option<usize>)>,
    pub synchronizers: Vec<Handle>,
}

/// The threads that Java code can see, each with its `java.lang.Thread`.
pub fn alive(threads: &[&'static Thread]) -> impl Iterator<Item = (&'static Thread, Object)> {
    threads.iter().filter_map(|thread| thread.java_thread()).filter_map(|object| Some((Thread::of(object)?, object)))
}

pub fn id_of(java_thread: Object) -> i64 {
    java_thread.get(&THREAD_ID)
}

impl ThreadSnapshot {
    /// `thread` is stopped, and `object` is its `java.lang.Thread`, or the virtual thread that is mounted on it.
    pub fn take(t: &Thread, (thread, object): (&'static Thread, Object), max_depth: usize) -> ThreadSnapshot {
        let is_virtual = object.is_virtual_thread();
        // While a virtual thread is mounted, what its carrier seems to wait for is really its own.
        let is_carrying = !is_virtual && thread.mounted_thread().is_some();
        let status = if is_carrying { Status::Waiting } else { Status::of(thread.java_thread().unwrap_or(object)) };
        let blocker = match () {
            _ if is_carrying => thread.mounted_thread(),
            _ if status.is_parked() => object.get_ref(&PARK_BLOCKER),
            _ => thread.waits.monitor.get(),
        };
        let owner = blocker.and_then(|blocker| match () {
            _ if is_carrying => Some(blocker),
            _ if status.is_parked() => SYNCHRONIZER.is_instance(blocker).then(|| blocker.get_ref(&EXCLUSIVE_OWNER))?,
            _ => blocker.lock_owner()?.java_thread(),
        });
        let (mut frames, frame_ids): (_, Vec<usize>) = match () {
            _ if max_depth == 0 => Default::default(),
            _ if is_virtual => (TraceEntry::of_frames(t, thread.frames()), thread.frames().map(Frame::id).collect()),
            _ => (TraceEntry::snapshot(t, thread), thread.carrier_frames().take(max_depth).map(Frame::id).collect()),
        };
        frames.truncate(max_depth);
        let monitors = thread.held_locks().into_iter().rev().filter_map(|(locked, frame)| {
            // Ids grow with depth, and a frame's locks are listed only if the frame is.
            let depth = if frame == 0 { None } else { Some(frame_ids.binary_search(&frame).ok()?) };
            Some((t.local(locked), depth))
        });
        let local = |object| t.local(object);
        let (object, blocker, owner) = (local(object), blocker.map(local), owner.map(local));
        let (monitors, synchronizers) = (monitors.collect(), Vec::new());
        ThreadSnapshot { thread, object, status, blocker, owner, frames, monitors, synchronizers }
    }

    pub fn take_all(t: &Thread, stopped: &Stopped, max_depth: usize) -> Vec<ThreadSnapshot> {
        alive(&stopped.threads).map(|thread| ThreadSnapshot::take(t, thread, max_depth)).collect()
    }

    /// Finds the `java.util.concurrent` locks that these threads own, which takes a walk of the heap.
    pub fn add_synchronizers<'a>(t: &Thread, stopped: &Stopped, snapshots: impl Iterator<Item = &'a mut Self>) {
        let Some(class) = SYNCHRONIZER.if_loaded() else { return };
        let mut owned: HashMap<Object, Vec<Handle>> = HashMap::new();
        stopped.for_each_object(|object| {
            if object.class().is_subtype_of(class)
                && let Some(owner) = object.get_ref(&EXCLUSIVE_OWNER)
            {
                owned.entry(owner).or_default().push(t.local(object));
            }
        });
        for snapshot in snapshots {
            snapshot.synchronizers = owned.get(&snapshot.object.object()).cloned().unwrap_or_default();
        }
    }

    pub fn name(&self) -> String {
        self.object.object().get_ref(&known::THREAD_NAME).map(Object::to_text).unwrap_or_default()
    }

    pub fn is_in_native_code(&self) -> bool {
        let is_jni = |frame: &TraceEntry| frame.method.jni_function.load(std::sync::atomic::Ordering::Relaxed) != 0;
        self.status == Status::Runnable && self.frames.first().is_some_and(is_jni)
    }
}

/// The cycles of threads that each wait for a lock which the next one holds, as indices into `threads`.
pub fn deadlocks(threads: &[ThreadSnapshot], with_synchronizers: bool) -> Vec<Vec<usize>> {
    let indices: HashMap<Object, usize> = threads.iter().enumerate().map(|(i, it)| (it.object.object(), i)).collect();
    let waits_for = |index: usize| {
        let ThreadSnapshot { status, owner, .. } = &threads[index];
        let counts = *status == Status::Blocked || (with_synchronizers && status.is_parked());
        indices.get(&owner.filter(|_| counts)?.object()).copied()
    };
    let mut seen = vec![false; threads.len()];
    let mut cycles = Vec::new();
    for start in 0..threads.len() {
        let mut path = Vec::new();
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| !std::mem::replace(&mut seen[index], true)) {
            path.push(index);
            next = waits_for(index);
        }
        cycles.extend(path.iter().position(|&index| Some(index) == next).map(|first| path.split_off(first)));
    }
    // A thread that has just won a monitor still shows as waiting for it.
    cycles.retain(|cycle| cycle.len() > 1 || threads[cycle[0]].status.is_parked());
    cycles
}

/// A thread's processor time, in user mode only or in all.
pub fn cpu_time(thread: &Thread, user_only: bool) -> Option<Duration> {
    if thread.os_id() == 0 {
        return Some(Duration::ZERO);
    }
    // Linux encodes a thread's clocks from its id: 4 says "one thread", and the low bits choose the clock.
    let clock = !thread.os_id() << 3 | 4 | if user_only { 1 } else { 2 };
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0)
        .then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
