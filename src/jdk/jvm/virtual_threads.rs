//! What `Thread` and `VirtualThread` ask of the VM for virtual threads and scoped values.

use cupping_vm::Handle;

use crate::abi::{Ref, object_of};

/// These tell a debugger or Flight Recorder, or register what is built in here.
macro_rules! nobody_listens {
    ($($name:ident),*) => { $(#[unsafe(no_mangle)] extern "C" fn $name() {})* };
}
nobody_listens!(
    JVM_EnsureMaterializedForStackWalk_func,
    JVM_RegisterContinuationMethods,
    JVM_ReportFinalizationComplete,
    JVM_VirtualThreadDisableSuspend,
    JVM_VirtualThreadEnd,
    JVM_VirtualThreadHideFrames,
    JVM_VirtualThreadMount,
    JVM_VirtualThreadPinnedEvent,
    JVM_VirtualThreadStart,
    JVM_VirtualThreadUnmount
);

jvm_functions! {
    fn JVM_CurrentCarrierThread(t) -> Ref {
        Ok(t.java_thread().map(|thread| t.local(thread)))
    }

    fn JVM_SetCurrentThread(t, _carrier: Ref, thread: Handle) -> () {
        t.set_current_thread(thread.object());
        Ok(())
    }

    fn JVM_ScopedValueCache(t) -> Ref {
        Ok(t.scoped_value_cache.handle())
    }

    fn JVM_SetScopedValueCache(t, _class: Ref, cache: Ref) -> () {
        t.scoped_value_cache.set(object_of(cache));
        Ok(())
    }

    fn JVM_FindScopedValueBindings(t) -> Ref {
        let frame = t.frames().find(|frame| frame.method.holds_scoped_values());
        Ok(frame.and_then(|frame| frame.reference_argument(1)).map(|bindings| t.local(bindings)))
    }

    fn JVM_TakeVirtualThreadListToUnblock(t) -> Handle {
        Ok(t.take_unblocked_threads())
    }

    fn JVM_CreateThreadSnapshot(t, thread: Handle) -> Ref {
        crate::diagnostics::thread_file::new_snapshot(t, thread)
    }
}
