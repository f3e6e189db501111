//! Services for native libraries themselves: loading, locks and formatted output.

use std::ffi::{CStr, c_char, c_int, c_void};

use cupping_vm::{Thread, known};
use libloading::os::unix::Library;
use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;

use crate::abi::enter;
use crate::variadic::VaList;

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, list: *mut VaList) -> c_int;
    fn vfprintf(file: *mut libc::FILE, format: *const c_char, list: *mut VaList) -> c_int;
    fn fegetenv(environment: *mut FloatEnvironment) -> c_int;
    fn fesetenv(environment: *const FloatEnvironment) -> c_int;
}

/// Room for a `fenv_t`.
type FloatEnvironment = [u64; 8];

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_LoadLibrary(path: *const c_char, throws: u8) -> *mut c_void {
    // SAFETY: the path is a C string, and so is the error that follows a failure.
    unsafe {
        // A library built with `-ffast-math` turns on flush-to-zero as it loads, which Java's arithmetic must not have.
        let mut environment = FloatEnvironment::default();
        fegetenv(&mut environment);
        let library = libc::dlopen(path, libc::RTLD_LAZY);
        fesetenv(&environment);
        if let Some(t) = Thread::current().filter(|_| library.is_null() && throws != 0) {
            let [path, error] = [path, libc::dlerror()].map(|text| CStr::from_ptr(text).to_string_lossy().into_owned());
            enter::<()>(t, || Err(t.throw(&known::UNSATISFIED_LINK_ERROR, format_args!("{path}: {error}"))));
        }
        library
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> *mut c_void {
    // SAFETY: it is the JDK's library, whose initializers do nothing unusual.
    let library = unsafe { Library::new(crate::launch().jdk.home().join("lib/libzip.so")) };
    library.map_or(std::ptr::null_mut(), Library::into_raw)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: *mut c_void) {
    // SAFETY: the JDK passes what `JVM_LoadLibrary` gave it.
    unsafe { libc::dlclose(library) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(library: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the JDK passes a library's handle and a C string.
    unsafe { libc::dlsym(library, name) }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> u8 {
    crate::jni::is_supported_version(version).into()
}

/// Paths need no conversion on Linux.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Option<Box<RawMutex>>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMutex) -> c_int {
    monitor.lock();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: &RawMutex) {
    // SAFETY: the caller has entered the monitor.
    unsafe { monitor.unlock() }
}

/// Unlike C's, it answers -1 when the text is cut short.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    list: *mut VaList,
) -> c_int {
    // SAFETY: the contract is that of the C function.
    let length = unsafe { vsnprintf(buffer, size, format, list) };
    if length as usize >= size { -1 } else { length }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut libc::FILE, format: *const c_char, list: *mut VaList) -> c_int {
    // SAFETY: as above.
    unsafe { vfprintf(file, format, list) }
}

variadic!(#[unsafe(no_mangle)] fn jio_snprintf(3, "rcx") => jio_vsnprintf);
variadic!(#[unsafe(no_mangle)] fn jio_fprintf(2, "rdx") => jio_vfprintf);
