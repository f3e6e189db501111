//! The names of Linux's signals, without `SIG`.

use std::ffi::{CStr, c_char, c_int};

const NAMES: [&str; 31] = [
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM",
    "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO",
    "PWR", "SYS",
];

pub fn name_of(signal: c_int) -> &'static str {
    NAMES[signal as usize - 1]
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindSignal(name: *const c_char) -> c_int {
    // SAFETY: the JDK passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    NAMES.iter().position(|known| known.as_bytes() == name).map_or(-1, |index| index as c_int + 1)
}
