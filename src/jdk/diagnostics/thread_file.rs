//! The thread dump that the class library of a newer JDK writes itself, and which has the virtual threads too.

use cupping_vm::{Handle, JResult, Status, Thread, TraceEntry, known, known_classes, known_fields, known_methods};

use super::threads::{PARK_BLOCKER, ThreadSnapshot};
use crate::abi::Ref;
use crate::reflect::array_from;
use crate::traces::{STACK_TRACE_ELEMENT, new_trace};

known_classes! {
    DUMPER = "jdk/internal/vm/ThreadDumper";
    COMMANDS = "jdk/internal/vm/JcmdVThreadCommands";
    SNAPSHOT = "jdk/internal/vm/ThreadSnapshot";
    LOCK = "jdk/internal/vm/ThreadSnapshot$ThreadLock";
    VIRTUAL_THREAD = "java/lang/VirtualThread";
    ENUM = "java/lang/Enum";
}

known_fields! {
    NAME = SNAPSHOT, "name";
    STATUS = SNAPSHOT, "threadStatus";
    CARRIER = SNAPSHOT, "carrierThread";
    TRACE = SNAPSHOT, "stackTrace";
    LOCKS = SNAPSHOT, "locks";
    BLOCKER_TYPE = SNAPSHOT, "blockerTypeOrdinal";
    BLOCKER = SNAPSHOT, "blockerObject";
    LOCK_DEPTH = LOCK, "depth";
    LOCK_OBJECT = LOCK, "obj";
    CONTINUATION = VIRTUAL_THREAD, "cont";
    ORDINAL = ENUM, "ordinal";
}

known_methods! {
    AS_TEXT = DUMPER, "dumpThreads", "(Ljava/lang/String;Z)[B";
    AS_JSON = DUMPER, "dumpThreadsToJson", "(Ljava/lang/String;Z)[B";
    SCHEDULER = COMMANDS, "printScheduler", "()[B";
    POLLERS = COMMANDS, "printPollers", "()[B";
    FORMAT_TRACE = STACK_TRACE_ELEMENT, "of", "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;";
    STATE = known::THREAD, "threadState", "()Ljava/lang/Thread$State;";
}

/// The bits for each `Thread.State`.
const STATUSES: [i32; 6] = [
    0,
    Status::Runnable as i32,
    Status::Blocked as i32,
    Status::Waiting as i32,
    Status::TimedWaiting as i32,
    Status::Terminated as i32,
];

/// The ordinals of `BlockerLockType`.
const PARKED_FOR: i32 = 0;
const WAITING_TO_LOCK: i32 = 1;
const WAITING_ON: i32 = 2;

/// What the world has to stop for.
struct Stack {
    carrier: Ref,
    frames: Vec<TraceEntry>,
    locks: Vec<(Handle, usize)>,
    monitor: Ref,
}

/// A `ThreadSnapshot` of the JDK's, or null for a thread that has ended.
pub fn new_snapshot(t: &Thread, thread: Handle) -> JResult<Ref> {
    let Some(Stack { carrier, frames, locks, monitor }) = stack_of(t, thread) else { return Ok(None) };
    let state = STATE.call(t, &[thread.into()])?.reference().ok_or_else(|| t.throw_null_pointer())?;
    let status = STATUSES[state.get::<i32>(&ORDINAL) as usize];
    if status == Status::Terminated as i32 {
        return Ok(None);
    }
    let (snapshot, lock_class) = (t.new_object(SNAPSHOT.initialized(t)?)?, LOCK.initialized(t)?);
    snapshot.set_ref(&NAME, thread.get_ref(t, &known::THREAD_NAME));
    snapshot.set(&STATUS, status);
    snapshot.set_ref(&CARRIER, carrier);
    snapshot.set_ref(&BLOCKER, monitor.or_else(|| thread.get_ref(t, &PARK_BLOCKER)));
    let for_monitor = if status == Status::Blocked as i32 { WAITING_TO_LOCK } else { WAITING_ON };
    snapshot.set(&BLOCKER_TYPE, monitor.map_or(PARKED_FOR, |_| for_monitor));
    let locks = array_from(t, lock_class, locks, |(object, depth)| {
        let lock = t.new_object(lock_class)?;
        lock.set(&LOCK_DEPTH, frames[..depth].iter().filter(|frame| frame.is_shown()).count() as i32);
        lock.set_ref(&LOCK_OBJECT, object);
        Ok(lock)
    })?;
    snapshot.set_ref(&LOCKS, locks);
    let trace = new_trace(t, &Vec::from_iter(frames.into_iter().filter(TraceEntry::is_shown)))?;
    snapshot.set_ref(&TRACE, FORMAT_TRACE.call(t, &[trace.into()])?.reference());
    Ok(Some(snapshot))
}

fn stack_of(t: &Thread, thread: Handle) -> Option<Stack> {
    t.stop_the_world(|stopped| {
        let object = thread.object();
        let carrier = stopped.threads.iter().copied().find(|other| other.mounted_thread() == Some(object));
        if let Some(running) = carrier.or_else(|| Thread::of(object)) {
            let ThreadSnapshot { frames, monitors, .. } = ThreadSnapshot::take(t, (running, object), usize::MAX);
            let is_own = carrier.is_some() || running.mounted_thread().is_none();
            return Some(Stack {
                carrier: carrier.and_then(Thread::java_thread).map(|carrier| t.local(carrier)),
                frames,
                locks: monitors.into_iter().filter_map(|(object, depth)| Some((object, depth?))).collect(),
                monitor: running.waits.monitor.get().filter(|_| is_own).map(|monitor| t.local(monitor)),
            });
        }
        let continuation = object.is_virtual_thread().then(|| thread.get_ref(t, &CONTINUATION))??;
        let locks = t.frozen_locks(continuation.object()).into_iter().rev();
        Some(Stack {
            carrier: None,
            frames: t.frozen_trace(continuation),
            locks: locks.map(|(object, depth)| (t.local(object), depth)).collect(),
            monitor: t.frozen_blocker(continuation.object()).map(|monitor| t.local(monitor)),
        })
    })
}
