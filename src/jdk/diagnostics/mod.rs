//! The VM's state as figures and as text, for the management beans, the logs, signals and tools.

mod agent;
pub mod attach;
pub mod command_syntax;
pub mod commands;
pub mod counters;
pub mod heap_dump;
pub mod heap_text;
pub mod out_of_memory;
pub mod thread_dump;
pub mod thread_file;
pub mod threads;

use cupping_options::Level;
use cupping_vm::{JResult, KnownMethod, Thread, Value};

use crate::host::print;
use crate::{flags, launch, logging, own_files};

/// Calls a method that gives a command's output as bytes.
fn output_of(t: &Thread, method: &KnownMethod, arguments: &[Value]) -> JResult<String> {
    let bytes = method.call(t, arguments)?.reference().ok_or_else(|| t.throw_null_pointer())?;
    Ok(String::from_utf8_lossy(bytes.object().elements()).into_owned())
}

/// Gets ready for faults, and prints what the flags ask for, before the first class is loaded.
pub fn at_start() {
    crate::faults::install();
    let flags = &launch().options.flags;
    if flags.print_command_line_flags {
        print(&(flags.command_line() + "\n"));
    }
    if flags.print_flags_final {
        print(&flags.listing(launch().options.release));
    }
    logging::gc::log_set_up();
}

/// Lets tools find the VM, once the class library is up.
pub fn open_to_tools(t: &Thread) -> JResult<()> {
    t.set_os_name("main");
    own_files::claim();
    counters::start();
    attach::start(t);
    agent::start_if_asked(t)
}

/// What the flags ask to be printed as the process ends.
pub fn at_exit() {
    own_files::remove_all();
    let Some(t) = Thread::current() else { return };
    let tags: &[&str] =
        if launch().options.release.terse_heap_text { &["gc", "exit"] } else { &["gc", "heap", "exit"] };
    logging::log(tags, Level::Info, || format!("Heap\n{}", heap_text::summary()));
    if launch().options.flags.print_string_table_statistics {
        t.become_running();
        print(&heap_text::string_table());
    }
}

/// The answer to SIGQUIT.
pub fn print_state(t: &Thread) {
    let (locks, histogram) = flags::read(|flags| (flags.print_concurrent_locks, flags.print_class_histogram));
    print(&format!("{}Heap\n{}\n", thread_dump::dump(t, locks, false), heap_text::summary()));
    if histogram {
        print(&heap_text::class_histogram(t, false));
    }
}
