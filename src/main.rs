//! The `cupping` executable: a Java virtual machine, class file tools and a conformance harness.

mod commands;

fn main() -> std::process::ExitCode {
    #[cfg(has_vm)]
    if let Some(launcher) = cupping_jdk::Launcher::current() {
        return launcher.run(std::env::args_os().skip(1).collect());
    }
    commands::run(std::env::args_os().collect())
}
