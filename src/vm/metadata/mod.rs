//! What the VM knows about classes: plain data, in one arena for each class loader.

pub(crate) mod arena;
pub(crate) mod class;
mod finals;
pub(crate) mod holder;
pub(crate) mod loader;
pub(crate) mod low;
pub(crate) mod member;
pub(crate) mod module;
pub(crate) mod op;
pub(crate) mod order;
pub(crate) mod pool;
pub(crate) mod selector;
pub(crate) mod storage;
pub(crate) mod translation;
