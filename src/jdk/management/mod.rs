//! What lies behind `java.lang.management` and `com.sun.management`.
//!
//! The JDK's management libraries pass most calls on to a function table whose layout changes from release to
//! release. The VM supplies those native methods itself, so the table has only to give its version.

mod collectors;
mod commands;
mod flags;
mod memory;
mod notifications;
mod runtime;
mod threads;

use cupping_vm::{Thread, known};

pub use notifications::after_collection;

use crate::abi::{Table, in_vm};

const VERSION: i32 = 0x2003_0000;
const VERSION_SLOT: usize = 2;

type Function = extern "C" fn(&Thread) -> i32;

static FUNCTIONS: [Function; 64] = {
    let mut functions = [unsupported as Function; 64];
    functions[VERSION_SLOT] = version;
    functions
};

extern "C" fn version(_: &Thread) -> i32 {
    VERSION
}

/// Only the beans for HotSpot's internals come here.
extern "C" fn unsupported(t: &Thread) -> i32 {
    in_vm(t, || {
        let method = t.frames().next().map(|frame| frame.method.to_string()).unwrap_or_default();
        t.throw(&known::UNSUPPORTED_OPERATION_EXCEPTION, format_args!("cupping does not implement {method}"));
    });
    0
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(_version: i32) -> *const Function {
    FUNCTIONS.as_ptr()
}

/// The native methods of one of the JDK's management classes.
pub fn natives_of(class: &[u8]) -> Option<Table> {
    let name = class.strip_prefix(b"sun/management/").or_else(|| class.strip_prefix(b"com/sun/management/internal/"));
    Some(match name? {
        b"VMManagementImpl" => runtime::NATIVES,
        b"ClassLoadingImpl" => runtime::CLASS_LOADING,
        b"MemoryImpl" => memory::MEMORY,
        b"MemoryPoolImpl" => memory::POOL,
        b"MemoryManagerImpl" => memory::MANAGER,
        b"GarbageCollectorImpl" | b"GarbageCollectorExtImpl" | b"GcInfoBuilder" => collectors::NATIVES,
        b"ThreadImpl" => threads::NATIVES,
        b"Flag" | b"HotSpotDiagnostic" => flags::NATIVES,
        b"DiagnosticCommandImpl" => commands::NATIVES,
        _ => return None,
    })
}
