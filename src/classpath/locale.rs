//! The locale, which decides the paths that a JDK can open.

use std::ffi::OsStr;

/// What the C library calls the encoding of the C locale, which also stands in for one that is not installed.
pub const ASCII: &str = "ANSI_X3.4-1968";

/// The encoding of the locale that the environment names.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn encoding() -> String {
    // SAFETY: the locale is used only if it was made, and its C string is copied before it is freed.
    unsafe {
        let locale = libc::newlocale(libc::LC_CTYPE_MASK, c"".as_ptr(), std::ptr::null_mut());
        if locale.is_null() {
            return ASCII.to_owned();
        }
        let name = std::ffi::CStr::from_ptr(libc::nl_langinfo_l(libc::CODESET, locale)).to_string_lossy().into_owned();
        libc::freelocale(locale);
        name
    }
}

#[cfg(not(target_os = "linux"))]
pub fn encoding() -> String {
    "UTF-8".to_owned()
}

/// The environment variable that a JDK needs to open these paths and the current folder, if it could not without.
pub fn variable_for<'a>(paths: impl IntoIterator<Item = &'a OsStr>) -> Option<(&'static str, &'static str)> {
    let is_ascii =
        paths.into_iter().all(OsStr::is_ascii) && std::env::current_dir().unwrap_or_default().as_os_str().is_ascii();
    (!is_ascii && encoding() == ASCII).then_some(("LC_ALL", "C.UTF-8"))
}
