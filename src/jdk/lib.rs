//! What the JDK expects of a JVM: JNI, the `JVM_*` functions, the natives that a VM supplies itself, start-up, and
//! the `java` launcher.
//!
//! The executable takes the place of `libjvm.so`, so the JDK's own native libraries call the functions exported here.

#![allow(non_snake_case, reason = "entry points and native methods have the JDK's names")]

#[macro_use]
mod abi;
#[macro_use]
mod variadic;
mod actions;
mod archive;
mod binding;
mod boot_layer;
mod diagnostics;
mod faults;
mod flags;
mod foreign;
mod host;
mod jni;
mod jvm;
mod launcher;
mod leaves;
mod logging;
mod management;
mod member_names;
mod natives;
mod null_message;
mod own_files;
mod own_jdk;
mod pools;
mod properties;
mod reflect;
mod settings;
mod signal_names;
mod signals;
mod startup;
mod thread_objects;
mod traces;

use std::ffi::c_void;
use std::sync::OnceLock;

use cupping_classpath::Jdk;
use cupping_heap::{FullCollection, Report};
use cupping_options::Options;
use cupping_vm::{Class, Hooks, JResult, LeafFunction, Method, NativeFunction, Stopped, Thread};

pub use launcher::java;
pub use own_jdk::{Launcher, make_jdk};

/// What this process was started with.
struct Launch {
    jdk: Jdk,
    options: Options,
    started: std::time::Instant,
}

static LAUNCH: OnceLock<Launch> = OnceLock::new();

fn launch() -> &'static Launch {
    LAUNCH.get().expect("the launcher runs first")
}

/// Ends the process, without running shutdown hooks.
fn halt(status: i32) -> ! {
    diagnostics::at_exit();
    if let Some(t) = Thread::current() {
        t.outlive_others();
    }
    std::process::exit(status)
}

struct JdkHooks;

impl Hooks for JdkHooks {
    fn jni_functions(&self) -> *const c_void {
        jni::functions()
    }

    fn bind_native(&self, t: &Thread, method: &'static Method) -> JResult<NativeFunction> {
        binding::bind(t, method)
    }

    fn leaf(&self, method: &'static Method) -> Option<LeafFunction> {
        leaves::find(method)
    }

    fn class_loaded(&self, class: &'static Class, source: &str) {
        logging::class_loaded(class, source);
    }

    fn class_unloaded(&self, class: &'static Class) {
        logging::class_unloaded(class);
    }

    fn collected(&self, report: &Report) {
        let collection = pools::Collection::record(report);
        logging::gc::log_collection(report, &collection);
        management::after_collection(&collection);
    }

    fn around_full_collection(&self, stopped: &Stopped, moment: FullCollection) {
        diagnostics::heap_dump::around_full_collection(stopped, moment);
    }

    fn out_of_memory(&self, t: &Thread, message: &str) {
        diagnostics::out_of_memory::report(t, message);
    }
}
