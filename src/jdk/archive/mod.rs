//! The class archive from the launcher's side: finding it in the user's cache, and making it at first use.

mod cache;
mod making;

use std::fs::File;

use cupping_classpath::Jdk;
use cupping_options::Options;
use cupping_vm::JAVA_BASE;

use cache::Entry;

/// The archive for this launch. Whatever goes wrong here costs only time, so it is not reported.
/// The process must not have started a thread.
pub fn open(jdk: &Jdk, options: &Options) -> Option<File> {
    if !options.flags.use_shared_spaces || options.patched_modules.iter().any(|(module, _)| module == JAVA_BASE) {
        return None;
    }
    // The flags that change the archive's contents.
    let flags = [
        if crate::settings::compiles(options) { "-Xmixed" } else { "-Xint" },
        match options.flags.use_compressed_class_pointers {
            true => "-XX:+UseCompressedClassPointers",
            false => "-XX:-UseCompressedClassPointers",
        },
    ];
    let entry = Entry::new(jdk, &flags).ok()?;
    entry.open().or_else(|_| entry.create(|file| making::write(jdk, &flags, file))).ok()
}
