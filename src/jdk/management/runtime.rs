//! The counters and switches of the runtime, class loading and thread beans.

use std::sync::atomic::Ordering::Relaxed;

use cupping_options::Level;
use cupping_vm::{known_classes, vm};

use crate::diagnostics::threads::alive;
use crate::host::{start_time, uptime_millis};
use crate::logging;

known_classes! {
    VM_MANAGEMENT = "sun/management/VMManagementImpl";
}

const SUPPORTED: [&str; 9] = [
    "compTimeMonitoringSupport",
    "threadContentionMonitoringSupport",
    "currentThreadCpuTimeSupport",
    "otherThreadCpuTimeSupport",
    "objectMonitorUsageSupport",
    "synchronizerUsageSupport",
    "threadAllocatedMemorySupport",
    "gcNotificationSupport",
    "remoteDiagnosticCommandsSupport",
];

natives! { NATIVES;
    fn initOptionalSupportFields(_t) -> () {
        let class = VM_MANAGEMENT.loaded();
        for field in SUPPORTED.iter().filter_map(|name| class.declared_field(name.as_bytes(), b"Z")) {
            class.mirror().set(field.offset, 1u8);
        }
        Ok(())
    }

    fn getTotalCompileTime(_t) -> i64 {
        Ok(vm().compilation_time().as_millis() as i64)
    }

    fn isThreadContentionMonitoringEnabled(_t) -> bool {
        Ok(super::threads::TIMES_CONTENTION.load(Relaxed))
    }

    /// Asked once, as is the next. Both cost nothing, and the bean keeps the user's switch.
    fn isThreadCpuTimeEnabled(_t) -> bool {
        Ok(true)
    }

    fn isThreadAllocatedMemoryEnabled(_t) -> bool {
        Ok(true)
    }

    fn getTotalClassCount(_t) -> i64 {
        Ok(vm().classes_loaded.load(Relaxed) as i64)
    }

    fn getUnloadedClassCount(_t) -> i64 {
        Ok(vm().classes_unloaded.load(Relaxed) as i64)
    }

    fn getVerboseClass(_t) -> bool {
        Ok(logging::is_on_stdout(logging::CLASS_LOAD))
    }

    fn getVerboseGC(_t) -> bool {
        Ok(logging::is_on_stdout(&["gc"]))
    }

    fn getStartupTime(_t) -> i64 {
        Ok(start_time())
    }

    fn getProcessId(_t) -> i32 {
        Ok(std::process::id() as i32)
    }

    fn getUptime0(_t) -> i64 {
        Ok(uptime_millis())
    }

    fn getTotalThreadCount(_t) -> i64 {
        Ok(vm().threads.total_started() as i64)
    }

    fn getLiveThreadCount(_t) -> i32 {
        Ok(alive(&vm().threads.all()).count() as i32)
    }

    fn getPeakThreadCount(_t) -> i32 {
        Ok(vm().threads.peak() as i32)
    }

    fn getDaemonThreadCount(_t) -> i32 {
        Ok(alive(&vm().threads.all()).filter(|(thread, _)| thread.is_daemon()).count() as i32)
    }
}

natives! { CLASS_LOADING;
    fn setVerboseClass(_t, verbose: bool) -> () {
        for tags in [logging::CLASS_LOAD, logging::CLASS_UNLOAD] {
            logging::select_on_stdout(tags, if verbose { Level::Info } else { Level::Off });
        }
        Ok(())
    }
}
