//! `java.lang.Thread`.

use std::time::Duration;

use cupping_vm::{Handle, JResult, Thread, TraceEntry, known, known_fields, known_methods, vm};

use super::stack::{STACK_TRACE_ELEMENT, new_trace};
use crate::abi::Ref;
use crate::reflect::{array_from, illegal_argument};

known_fields! {
    PRIORITY = known::THREAD, "priority";
    STILLBORN = known::THREAD, "stillborn";
}

known_methods! {
    RUN = known::THREAD, "run", "()V";
}

fn run(t: &Thread, thread: Handle) -> JResult<()> {
    if thread.get::<u8>(&STILLBORN) == 0 { RUN.call(t, &[thread.into()]).map(drop) } else { Ok(()) }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_Yield() {
    std::thread::yield_now();
}

jvm_functions! {
    fn JVM_CurrentThread(t) -> Ref {
        Ok(t.java_thread().map(|thread| t.local(thread)))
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
        thread.set(&PRIORITY, priority);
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
