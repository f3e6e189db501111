//! Finds a JDK, and reads class bytes from its image, from jars and from folders.
//!
//! Nothing here looks inside a class file, and nothing starts a process.

#![deny(unsafe_code)]

mod class_path;
mod image;
mod jar;
mod jdk;
pub mod locale;
mod zip;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use class_path::{
    ClassFile, ClassPath, Origin, classes_in, expand_wildcards, is_plain_path, jars_in, read_classes, read_file,
};
pub use image::{Image, ImageEntry};
pub use jar::{Jar, local_path};
pub use jdk::{Jdk, JdkError};
pub use zip::Modified;

/// The most bytes that one class or resource may have. It bounds what a hostile archive can cost.
pub const MAX_ENTRY_SIZE: u64 = 256 << 20;

/// The most bytes that all the classes of one command may have, since they are held in memory together.
pub const MAX_TOTAL_SIZE: usize = 1 << 30;

/// A file that could not be read, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", path.display())]
pub struct ReadError {
    pub path: PathBuf,
    pub reason: String,
}

impl ReadError {
    fn new(path: &Path, reason: impl ToString) -> ReadError {
        ReadError { path: path.to_owned(), reason: reason.to_string() }
    }
}

/// Reads to the end. `claimed_size` comes from the input, so it is trusted only for small buffers.
fn read_bounded(reader: impl Read, claimed_size: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("larger than the limit of {} MB", MAX_ENTRY_SIZE >> 20));
    if claimed_size > MAX_ENTRY_SIZE {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(claimed_size.min(1 << 20) as usize);
    reader.take(MAX_ENTRY_SIZE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_ENTRY_SIZE { Err(too_large()) } else { Ok(bytes) }
}
