//! What the JDK expects of a JVM: JNI, the `JVM_*` functions, the natives that a VM supplies itself, start-up, and
//! the `java` launcher.
//!
//! The executable takes the place of `libjvm.so`, so the JDK's own native libraries call the functions exported here.

#![allow(non_snake_case, reason = "entry points and native methods have the JDK's names")]

#[macro_use]
mod abi;
mod binding;
mod jni;
mod jvm;
mod launcher;
mod leaves;
mod natives;
mod null_message;
mod reflect;
mod signals;
mod startup;

use std::ffi::c_void;
use std::sync::OnceLock;

use cupping_classpath::Jdk;
use cupping_heap::Report;
use cupping_options::Options;
use cupping_vm::{Class, Hooks, JResult, LeafFunction, Method, NativeFunction, Thread};

pub use launcher::java;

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

    fn class_loaded(&self, _class: &'static Class, _source: &str) {}

    fn class_unloaded(&self, _class: &'static Class) {}

    fn collected(&self, _report: &Report) {}

    fn out_of_memory(&self, _t: &Thread, _message: &str) {}
}
