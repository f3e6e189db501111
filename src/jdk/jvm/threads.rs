//! `java.lang.Thread`.

use std::sync::atomic::AtomicI64;
use std::time::Duration;

use cupping_vm::{Handle, JResult, Thread, TraceEntry, known, known_fields, known_methods, vm};

use crate::abi::Ref;
use crate::reflect::{array_from, illegal_argument};
use crate::traces::{STACK_TRACE_ELEMENT, new_trace};

known_fields! {
    STILLBORN = known::THREAD, "stillborn";
}

known_methods! {
    RUN = known::THREAD, "run", "()V";
}

fn run(t: &Thread, thread: Handle) -> JResult<()> {
    let was_stopped = STILLBORN.if_present().is_some_and(|field| thread.get::<u8>(field) != 0);
    if was_stopped { Ok(()) } else { RUN.call(t, &[thread.into()]).map(drop) }
}

pub fn sleep_nanos(t: &Thread, nanos: i64) -> JResult<()> {
    let nanos = u64::try_from(nanos).map_err(|_| illegal_argument(t, "nanosecond timeout value out of range"))?;
    t.sleep(Duration::from_nanos(nanos))
}

/// The address of a counter that the JDK increases itself. The main thread has a lower number.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetNextThreadIdOffset() -> &'static AtomicI64 {
    static NEXT: AtomicI64 = AtomicI64::new(4);
    &NEXT
}

#[unsafe(no_mangle)]
extern "C" fn JVM_Yield() {
    std::thread::yield_now();
}

jvm_functions! {
    fn JVM_CurrentThread(t) -> Ref {
        Ok(t.current_thread().map(|thread| t.local(thread)))
    }

    fn JVM_SleepNanos(t, _class: Ref, nanos: i64) -> () {
        sleep_nanos(t, nanos)
    }

    /// Null for a virtual thread that is not mounted.
    fn JVM_GetStackTrace(t, thread: Handle) -> Ref {
        let trace = t.stop_the_world(|stopped| {
            let is_carrier = |other: &&&Thread| other.current_thread() == Some(thread.object());
            let own = Thread::of(thread.object()).map(|own| TraceEntry::snapshot(t, own));
            own.or_else(|| stopped.threads.iter().find(is_carrier).map(|it| TraceEntry::of_frames(t, it.frames())))
        });
        trace.map(|trace| new_trace(t, &Vec::from_iter(trace.into_iter().filter(TraceEntry::is_shown)))).transpose()
    }

    fn JVM_StartThread(t, thread: Handle) -> () {
        t.start(thread, run)
    }

    fn JVM_Sleep(t, _class: Ref, millis: i64) -> () {
        let millis = u64::try_from(millis).map_err(|_| illegal_argument(t, "timeout value is negative"))?;
        t.sleep(Duration::from_millis(millis))
    }

    fn JVM_Interrupt(_t, thread: Handle) -> () {
        Thread::of(thread.object()).inspect(|thread| thread.wake_for_interrupt());
        Ok(())
    }

    fn JVM_HoldsLock(t, _class: Ref, object: Handle) -> bool {
        Ok(t.holds_lock(object.object()))
    }

    /// As on HotSpot by default, the kernel is not told.
    fn JVM_SetThreadPriority(_t, thread: Handle, priority: i32) -> () {
        known::THREAD_PRIORITY.set(thread.object(), priority);
        Ok(())
    }

    fn JVM_SetNativeThreadName(t, thread: Handle, name: Handle) -> () {
        if t.java_thread() == Some(thread.object()) {
            t.set_os_name(&name.object().to_text());
        }
        Ok(())
    }

    fn JVM_StopThread(t, thread: Handle, exception: Handle) -> () {
        match Thread::of(thread.object()) {
            Some(target) if target == t => return Err(t.throw_object(exception.object())),
            Some(target) => target.request_stop(exception.object()),
            None => thread.set(&STILLBORN, 1u8),
        }
        Ok(())
    }

    fn JVM_SuspendThread(t, thread: Handle) -> () {
        if let Some(target) = Thread::of(thread.object()) {
            target.set_suspended(true);
            // Once every thread has polled, the target has seen it.
            t.stop_the_world(|_| ());
        }
        t.check_async_exception()
    }

    fn JVM_ResumeThread(_t, thread: Handle) -> () {
        Thread::of(thread.object()).inspect(|thread| thread.set_suspended(false));
        Ok(())
    }

    fn JVM_GetAllThreads(t) -> Handle {
        let threads = vm().threads.all().into_iter().filter_map(Thread::java_thread);
        let alive: Vec<_> = threads.filter(|&thread| Thread::of(thread).is_some()).map(|thread| t.local(thread)).collect();
        array_from(t, known::THREAD.loaded(), alive, Ok)
    }

    fn JVM_DumpThreads(t, _class: Ref, threads: Handle) -> Handle {
        let trace_of = |index| Some(TraceEntry::snapshot(t, Thread::of(threads.object().element(index)?)?));
        let traces: Vec<_> = t.stop_the_world(|_| (0..threads.length()).map(trace_of).collect());
        let component = STACK_TRACE_ELEMENT.load(t)?.array_class(t)?;
        array_from(t, component, traces, |trace| trace.map(|trace| new_trace(t, &trace)).transpose())
    }
}
