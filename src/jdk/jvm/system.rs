//! `System` and `Runtime`: time, memory, properties and exit.

use cupping_vm::{Handle, Thread, vm};

use crate::abi::{Ref, in_vm};
use crate::host::nanos_since_epoch;
use crate::launch;
use crate::reflect::string_array;

/// Nanoseconds from `seconds` until now, or -1 if that is over 2^32 seconds either way.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetNanoTimeAdjustment(_: &Thread, _class: Ref, seconds: i64) -> i64 {
    let nanos = nanos_since_epoch() - i128::from(seconds) * 1_000_000_000;
    if nanos.div_euclid(1_000_000_000).abs() >= 1 << 32 { -1 } else { nanos as i64 }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsUseContainerSupport() -> u8 {
    launch().options.flags.use_container_support.into()
}

/// The JDK then reads the control groups, and finds no limits where there are none.
#[unsafe(no_mangle)]
extern "C" fn JVM_IsContainerized() -> u8 {
    JVM_IsUseContainerSupport()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsPreviewEnabled() -> u8 {
    launch().options.enable_preview.into()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsFinalizationEnabled() -> u8 {
    vm().settings.finalizes.into()
}

/// Each gives the same answer on every run.
macro_rules! constant {
    ($($name:ident = $answer:literal;)*) => { $(#[unsafe(no_mangle)] extern "C" fn $name() -> u8 { $answer.into() })* };
}
constant! {
    JVM_IsContinuationsSupported = true;
    JVM_IsForeignLinkerSupported = true;
    JVM_IsStaticallyLinked = false;
    JVM_PrintWarningAtDynamicAgentLoad = false;
}

#[unsafe(no_mangle)]
extern "C" fn JVM_SupportsCX8() -> u8 {
    cfg!(target_has_atomic = "64").into()
}

/// The heap's lock is held during a pause, so these wait for it as native code.
#[unsafe(no_mangle)]
extern "C" fn JVM_TotalMemory() -> i64 {
    vm().heap.total_memory() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FreeMemory() -> i64 {
    vm().heap.free_memory() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_MaxMemory() -> i64 {
    vm().heap.max_memory() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GC() {
    if let Some(t) = Thread::current().filter(|_| !launch().options.flags.disable_explicit_gc) {
        in_vm(t, || t.collect_full("System.gc()", false));
    }
}

/// Milliseconds since every object was last looked at.
#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    vm().last_full_collection().unwrap_or(launch().started).elapsed().as_millis() as i64
}

/// HotSpot writes a class archive here, and this VM has none.
#[unsafe(no_mangle)]
extern "C" fn JVM_BeforeHalt() {}

#[unsafe(no_mangle)]
extern "C" fn JVM_Halt(status: i32) {
    crate::halt(status)
}

jvm_functions! {
    fn JVM_GetProperties(t) -> Handle {
        string_array(t, crate::properties::system_properties().into_iter().flat_map(<[String; 2]>::from))
    }

    fn JVM_InitAgentProperties(t, properties: Handle) -> Handle {
        crate::properties::add_agent_properties(t, properties).map(|()| properties)
    }

    fn JVM_GetVmArguments(t) -> Handle {
        string_array(t, &launch().options.vm_arguments)
    }

    fn JVM_GetTemporaryDirectory(t) -> Handle {
        t.new_string("/tmp")
    }
}
