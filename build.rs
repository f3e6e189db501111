//! Links the executable so that it can stand in for `libjvm.so`: the JDK's native libraries ask for that name, and
//! for the `JVM_*` functions under a symbol version.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let script = Path::new(&std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("libjvm.map");
    let exported = ["JVM_*", "JNI_*", "jio_*"];
    std::fs::write(&script, format!("SUNWprivate_1.1 {{ global: {}; }};\n", exported.join("; ")))
        .expect("OUT_DIR is writable");
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libjvm.so");
    println!("cargo::rustc-link-arg-bins=-Xlinker");
    println!("cargo::rustc-link-arg-bins=--version-script={}", script.display());
    for pattern in exported {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={pattern}");
    }
}
