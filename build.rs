//! Decides whether the executable has the VM. If so, links it so that it can stand in for `libjvm.so`: the JDK's native
//! libraries ask for that name, and for the `JVM_*` functions under a symbol version.

use std::env;
use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_vm)");
    let target = |part: &str| env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    if target("ENV") == "msvc" {
        // The limits on nesting assume the 8 MB that other systems give the main thread.
        println!("cargo::rustc-link-arg-bins=/STACK:{}", 8 << 20);
    }
    if env::var_os("CARGO_FEATURE_VM").is_some() && target("OS") == "linux" && target("ARCH") == "x86_64" {
        println!("cargo::rustc-cfg=has_vm");
        stand_in_for_libjvm();
    }
}

fn stand_in_for_libjvm() {
    let script = Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("libjvm.map");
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
