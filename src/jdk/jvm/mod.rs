//! The `JVM_*` and `jio_*` functions that the JDK's native libraries import.

pub mod arrays;
pub mod classes;
mod constant_pool;
mod libraries;
pub mod loading;
mod members;
pub mod modules;
pub mod objects;
mod sharing;
pub mod stack;
pub mod stack_walker;
pub mod system;
pub mod threads;
mod virtual_threads;
