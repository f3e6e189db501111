//! JNI's invocation interface: the `JavaVM`, through which native threads attach.

use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use cupping_vm::Thread;

use super::{ERROR, OK, is_supported_version};
use crate::abi::Ref;

const DETACHED: i32 = -2;
const BAD_VERSION: i32 = -3;

#[repr(C)]
pub struct JavaVm(&'static [usize; 8]);

#[repr(C)]
pub struct AttachArguments {
    version: i32,
    name: *const c_char,
    group: Ref,
}

static JAVA_VM: LazyLock<JavaVm> = LazyLock::new(|| {
    let functions: [*const (); 8] = [
        std::ptr::null(),
        std::ptr::null(),
        std::ptr::null(),
        DestroyJavaVM as _,
        AttachCurrentThread::<false> as _,
        DetachCurrentThread as _,
        GetEnv as _,
        AttachCurrentThread::<true> as _,
    ];
    JavaVm(Box::leak(Box::new(functions.map(|function| function as usize))))
});

pub extern "C" fn GetJavaVM(_: &Thread, out: &mut Option<&JavaVm>) -> i32 {
    *out = Some(&JAVA_VM);
    OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(out: Option<&mut Option<&JavaVm>>, room: i32, count: Option<&mut i32>) -> i32 {
    out.into_iter().filter(|_| room > 0).for_each(|out| *out = Some(&JAVA_VM));
    count.into_iter().for_each(|count| *count = 1);
    OK
}

/// Only the launcher, which made the VM, ends it.
extern "C" fn DestroyJavaVM(_: &JavaVm) -> i32 {
    ERROR
}

extern "C" fn GetEnv(_: &JavaVm, out: &mut Option<&Thread>, version: i32) -> i32 {
    *out = Thread::current().filter(|_| is_supported_version(version));
    match Thread::current() {
        None => DETACHED,
        Some(_) if out.is_none() => BAD_VERSION,
        Some(_) => OK,
    }
}

/// Makes the calling native thread a Java thread, which is then in native code.
pub fn attach(daemon: bool, name: Option<&[u8]>, group: Ref) -> Option<&'static Thread> {
    let t = Thread::attach(daemon).ok()?;
    if t.scope(|| crate::thread_objects::adopt_thread(t, name, group)).is_err() {
        t.take_exception();
        t.detach();
        return None;
    }
    t.become_safe();
    Some(t)
}

unsafe extern "C" fn AttachCurrentThread<const DAEMON: bool>(
    _: &JavaVm,
    out: &mut Option<&Thread>,
    arguments: Option<&AttachArguments>,
) -> i32 {
    if Thread::current().is_none() {
        let arguments = arguments.filter(|arguments| is_supported_version(arguments.version));
        let name = arguments.map(|arguments| arguments.name).filter(|name| !name.is_null());
        // SAFETY: the name is a C string.
        let name = name.map(|name| unsafe { CStr::from_ptr(name) }.to_bytes());
        if attach(DAEMON, name, arguments.and_then(|arguments| arguments.group)).is_none() {
            return ERROR;
        }
    }
    *out = Thread::current();
    OK
}

extern "C" fn DetachCurrentThread(_: &JavaVm) -> i32 {
    let Some(t) = Thread::current() else { return OK };
    if t.frames().next().is_some() {
        return ERROR;
    }
    t.become_running();
    t.detach();
    OK
}
