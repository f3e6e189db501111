//! Temporary folders for JVMs to work in.

use std::env;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::Result;
use crate::error::At;

pub(crate) fn folder() -> Result<TempDir> {
    let parent = parent();
    tempfile::Builder::new().prefix("cupping-").tempdir_in(&parent).at(&parent)
}

/// Under the C locale, OpenJDK finds no file in a folder whose path is not ASCII.
fn parent() -> PathBuf {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(env::var_os).find(|name| !name.is_empty());
    let is_ascii_only = cfg!(unix) && locale.is_none_or(|name| name == "C" || name == "POSIX");
    Some(env::temp_dir()).filter(|path| !is_ascii_only || path.as_os_str().is_ascii()).unwrap_or_else(|| "/tmp".into())
}
