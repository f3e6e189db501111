//! What running code needs: objects, threads, locks, exceptions and the collector's roots.

pub(crate) mod allocation;
pub(crate) mod artifact;
pub(crate) mod assumptions;
mod backoff;
pub mod backtrace;
mod boxes;
pub(crate) mod calls;
pub(crate) mod code_cache;
pub(crate) mod code_log;
pub(crate) mod collection;
pub(crate) mod exception;
pub(crate) mod frames;
pub(crate) mod handles;
pub(crate) mod locks;
pub(crate) mod metaspace;
pub(crate) mod monitor;
pub(crate) mod mount;
pub(crate) mod object;
mod parking;
pub(crate) mod root_kinds;
pub(crate) mod safepoint;
pub(crate) mod string_table;
mod strings;
pub(crate) mod thread;
pub(crate) mod thread_state;
pub(crate) mod threads;
