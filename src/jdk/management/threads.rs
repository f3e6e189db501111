//! `ThreadMXBean`. The thread id 0 stands for the caller.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cupping_vm::{Handle, JResult, Object, Thread, Value, WaitCounter, known, known_classes, known_methods, vm};

use crate::abi::Ref;
use crate::diagnostics::threads::{ThreadSnapshot, alive, cpu_time, deadlocks, id_of};
use crate::reflect::{array_from, illegal_argument};
use crate::traces::new_trace;

const SUSPENDED: i32 = 0x10_0000;
const IN_NATIVE: i32 = 0x40_0000;

pub static TIMES_CONTENTION: AtomicBool = AtomicBool::new(false);

known_classes! {
    THREAD_INFO = "java/lang/management/ThreadInfo";
}

known_methods! {
    NEW_THREAD_INFO = THREAD_INFO, "<init>", "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ\
        [Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";
}

/// The live thread with each id.
fn find(ids: &[i64]) -> Vec<Option<(&'static Thread, Object)>> {
    let threads: HashMap<_, _> = alive(&vm().threads.all()).map(|thread| (id_of(thread.1), thread)).collect();
    ids.iter().map(|id| threads.get(id).copied()).collect()
}

type Measure = fn(&Thread) -> Option<u64>;

const TOTAL_TIME: Measure = |thread| cpu_time(thread, false).map(|time| time.as_nanos() as u64);
const USER_TIME: Measure = |thread| cpu_time(thread, true).map(|time| time.as_nanos() as u64);
const ALLOCATED: Measure = |thread| Some(thread.allocated_bytes());

fn measure_one(t: &Thread, id: i64, measure: Measure) -> JResult<i64> {
    let thread = if id == 0 { Some(t) } else { find(&[id])[0].map(|(thread, _)| thread) };
    Ok(thread.and_then(measure).map_or(-1, |value| value as i64))
}

fn measure_each(ids: Handle, results: Handle, measure: Measure) -> JResult<()> {
    for (result, thread) in results.object().elements::<i64>().iter_mut().zip(find(ids.object().elements())) {
        *result = thread.and_then(|(thread, _)| measure(thread)).map_or(-1, |value| value as i64);
    }
    Ok(())
}

/// The threads with these ids, or all. A negative depth is no limit.
fn snapshots(t: &Thread, ids: Ref, depth: i32, synchronizers: bool) -> Vec<Option<ThreadSnapshot>> {
    // The top frame tells whether a thread is in native code.
    let depth = usize::try_from(depth).unwrap_or(usize::MAX).max(1);
    t.stop_the_world(|stopped| {
        let threads =
            ids.map_or_else(|| alive(&stopped.threads).map(Some).collect(), |ids| find(ids.object().elements()));
        let mut snapshots: Vec<_> = threads.into_iter().map(|it| Some(ThreadSnapshot::take(t, it?, depth))).collect();
        if synchronizers {
            ThreadSnapshot::add_synchronizers(t, stopped, snapshots.iter_mut().flatten());
        }
        snapshots
    })
}

fn new_info(t: &Thread, mut snapshot: ThreadSnapshot, depth: i32, with_monitors: bool) -> JResult<Handle> {
    let flag = |is_set, flag| if is_set { flag } else { 0 };
    let state = snapshot.status as i32
        | flag(snapshot.thread.is_suspended(), SUSPENDED)
        | flag(snapshot.is_in_native_code(), IN_NATIVE);
    let depth = usize::try_from(depth).unwrap_or(usize::MAX);
    snapshot.frames.truncate(depth);
    let ThreadSnapshot { thread, object, blocker, owner, frames, mut monitors, synchronizers, .. } = snapshot;
    // `wait` has released its monitor.
    monitors.retain(|&(it, at)| with_monitors && at.is_none_or(|at| at < depth) && !blocker.is_some_and(|b| b.is(it)));
    let depths: Vec<i32> = monitors.iter().map(|(_, depth)| depth.map_or(-1, |depth| depth as i32)).collect();
    let count = |counter: &WaitCounter| Value::Long(counter.count() as i64);
    let time =
        |it: &WaitCounter| Value::Long(if TIMES_CONTENTION.load(Relaxed) { it.time().as_millis() as i64 } else { -1 });
    let (blocked, waited) = (&thread.waits.blocked, &thread.waits.waited);
    let arguments = [
        object.into(),
        state.into(),
        blocker.into(),
        owner.into(),
        count(blocked),
        time(blocked),
        count(waited),
        time(waited),
        new_trace(t, &frames)?.into(),
        array_from(t, known::OBJECT.loaded(), monitors, |(object, _)| Ok(object))?.into(),
        t.new_primitive_array(b'I', &depths)?.into(),
        array_from(t, known::OBJECT.loaded(), synchronizers, Ok)?.into(),
    ];
    NEW_THREAD_INFO.construct(t, &arguments)
}

fn deadlocked(t: &Thread, with_synchronizers: bool) -> JResult<Ref> {
    let threads = t.stop_the_world(|stopped| ThreadSnapshot::take_all(t, stopped, 0));
    let members = deadlocks(&threads, with_synchronizers).concat();
    let array = || array_from(t, known::THREAD.loaded(), &members, |&index| Ok(threads[index].object));
    (!members.is_empty()).then(array).transpose()
}

natives! { NATIVES;
    fn getThreadInfo1(t, ids: Handle, depth: i32, results: Handle) -> () {
        for (index, snapshot) in snapshots(t, Some(ids), depth, false).into_iter().enumerate() {
            results.set_element(index, snapshot.map(|snapshot| new_info(t, snapshot, depth, false)).transpose()?);
        }
        Ok(())
    }

    fn dumpThreads0(t, ids: Ref, monitors: bool, synchronizers: bool, depth: i32) -> Handle {
        if ids.is_some_and(|ids| ids.object().elements::<i64>().iter().any(|&id| id <= 0)) {
            return Err(illegal_argument(t, "Invalid thread ID entry"));
        }
        array_from(t, THREAD_INFO.load(t)?, snapshots(t, ids, depth, synchronizers), |snapshot| {
            snapshot.map(|snapshot| new_info(t, snapshot, depth, monitors)).transpose()
        })
    }

    fn getThreadTotalCpuTime0(t, id: i64) -> i64 {
        measure_one(t, id, TOTAL_TIME)
    }

    fn getThreadTotalCpuTime1(_t, ids: Handle, results: Handle) -> () {
        measure_each(ids, results, TOTAL_TIME)
    }

    fn getThreadUserCpuTime0(t, id: i64) -> i64 {
        measure_one(t, id, USER_TIME)
    }

    fn getThreadUserCpuTime1(_t, ids: Handle, results: Handle) -> () {
        measure_each(ids, results, USER_TIME)
    }

    /// Another thread's count is in step only while it is stopped.
    fn getThreadAllocatedMemory0(t, id: i64) -> i64 {
        if id == 0 { measure_one(t, id, ALLOCATED) } else { t.stop_the_world(|_| measure_one(t, id, ALLOCATED)) }
    }

    fn getThreadAllocatedMemory1(t, ids: Handle, results: Handle) -> () {
        t.stop_the_world(|_| measure_each(ids, results, ALLOCATED))
    }

    fn getTotalThreadAllocatedMemory(t) -> i64 {
        Ok(t.stop_the_world(|_| vm().threads.allocated_bytes()) as i64)
    }

    /// This and the next are always measured, and the bean keeps the user's switch.
    fn setThreadCpuTimeEnabled0(_t) -> () {
        Ok(())
    }

    fn setThreadAllocatedMemoryEnabled0(_t) -> () {
        Ok(())
    }

    fn setThreadContentionMonitoringEnabled0(_t, enabled: bool) -> () {
        TIMES_CONTENTION.store(enabled, Relaxed);
        Ok(())
    }

    /// The bean asks only for all threads at once.
    fn resetContentionTimes0(_t) -> () {
        let threads = vm().threads.all();
        threads.iter().flat_map(|it| [&it.waits.blocked, &it.waits.waited]).for_each(WaitCounter::reset_time);
        Ok(())
    }

    fn findMonitorDeadlockedThreads0(t) -> Ref {
        deadlocked(t, false)
    }

    fn findDeadlockedThreads0(t) -> Ref {
        deadlocked(t, true)
    }

    fn resetPeakThreadCount0(_t) -> () {
        vm().threads.reset_peak();
        Ok(())
    }
}
