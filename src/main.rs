//! The `cupping` executable: a Java virtual machine, class file tools and a conformance harness.

mod commands;

fn main() -> std::process::ExitCode {
    commands::run(std::env::args_os().collect())
}
