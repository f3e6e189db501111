//! JVMS chapter 5: loading, linking, initialization, resolution and method selection.

pub(crate) mod access;
mod arrays;
pub(crate) mod boot_path;
mod build;
pub(crate) mod constraints;
mod defaults;
pub(crate) mod define;
pub(crate) mod dynamic;
mod initialize;
mod layout;
mod link;
mod load;
mod mirror;
pub(crate) mod polymorphic;
pub(crate) mod resolve;
pub(crate) mod select;

pub(crate) use build::primitive_classes;
pub(crate) use mirror::create_first_mirrors;
