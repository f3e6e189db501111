//! No file makes the reader of JDK images panic.

#![no_main]

use cupping_classpath::Image;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok(image) = Image::open(&file) else { return };
    image.find_class(b"java/lang/Object");
    for entry in image.entries() {
        let _ = entry.read();
        image.find(entry.module().as_bytes(), entry.path().as_bytes());
        image.find_class(entry.path().trim_end_matches(".class").as_bytes());
    }
});
