//! The flags that act on the first `OutOfMemoryError`.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cupping_vm::Thread;

use super::heap_dump;
use crate::host::print;
use crate::{flags, launch};

const EXIT_STATUS: i32 = 3;

pub fn report(t: &Thread, message: &str) {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    if REPORTED.swap(true, Relaxed) {
        return;
    }
    if flags::read(|flags| flags.heap_dump_on_out_of_memory_error) {
        print(&format!("java.lang.OutOfMemoryError: {message}\n"));
        t.stop_the_world(heap_dump::write_for_flag);
    }
    let flags = &launch().options.flags;
    if !flags.on_out_of_memory_error.is_empty() {
        // As on HotSpot, the commands see the VM as it was at the error.
        t.stop_the_world(|_| run_commands(&flags.on_out_of_memory_error, message));
    }
    if flags.crash_on_out_of_memory_error {
        print(&format!("Aborting due to java.lang.OutOfMemoryError: {message}\n"));
        std::process::abort();
    }
    if flags.exit_on_out_of_memory_error {
        print(&format!("Terminating due to java.lang.OutOfMemoryError: {message}\n"));
        std::process::exit(EXIT_STATUS);
    }
}

fn run_commands(commands: &str, message: &str) {
    print(&format!("#\n# java.lang.OutOfMemoryError: {message}\n# -XX:OnOutOfMemoryError=\"{commands}\"\n"));
    for command in commands.split([';', '\n']).map(str::trim_start).filter(|command| !command.is_empty()) {
        let pieces = command.split("%%").map(|piece| piece.replace("%p", &std::process::id().to_string()));
        let command = pieces.collect::<Vec<_>>().join("%");
        print(&format!("#   Executing /bin/sh -c \"{command}\"...\n"));
        if let Err(error) = Command::new("/bin/sh").args(["-c", &command]).status() {
            print(&format!("the command could not be run: {error}\n"));
        }
    }
}
