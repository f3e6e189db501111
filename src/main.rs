//! The `cupping` executable: a Java virtual machine, class file tools and a conformance harness.

mod commands;

fn main() -> std::process::ExitCode {
    match cupping_jdk::Launcher::current() {
        Some(launcher) => launcher.run(std::env::args_os().skip(1).collect()),
        None => commands::run(std::env::args_os().collect()),
    }
}
