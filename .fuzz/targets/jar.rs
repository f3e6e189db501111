//! No file makes the reader of jars panic.

#![no_main]

use cupping_classpath::{ClassPath, classes_in};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    classes_in(&file).for_each(drop);
    let _ = ClassPath::new([file.path().to_owned()], 17).try_find("Members");
});
