//! `-Xlog`: messages go to the outputs that select their tags, with each output's decorations.

mod file;
pub mod gc;

use std::io::Write;
use std::time::Instant;

use chrono::{DateTime, Local, Utc};
use cupping_options::{Decorator, LaunchError, Level, LogOutput, LogTarget, Logging};
use cupping_vm::Class;
use parking_lot::Mutex;

use crate::launch;
use file::LogFile;

pub const CLASS_LOAD: &[&str] = &["class", "load"];
pub const CLASS_UNLOAD: &[&str] = &["class", "unload"];

/// Every set of tags that the VM has messages for.
const TAG_SETS: [&[&str]; 14] = [
    CLASS_LOAD,
    CLASS_UNLOAD,
    &["gc"],
    &["gc", "age"],
    &["gc", "cpu"],
    &["gc", "exit"],
    &["gc", "heap"],
    &["gc", "heap", "exit"],
    &["gc", "init"],
    &["gc", "metaspace"],
    &["gc", "phases"],
    &["gc", "phases", "start"],
    &["gc", "promotion"],
    &["gc", "start"],
];

struct Log {
    selected: Logging,
    /// One for each of `selected.outputs`.
    sinks: Vec<Sink>,
}

#[derive(Default)]
struct Sink {
    file: Option<LogFile>,
    /// Each decoration is padded to the widest that the output has had.
    widths: [usize; Decorator::Tags as usize + 1],
}

/// A pause takes this lock, so no thread may wait for one while holding it.
static LOG: Mutex<Log> = Mutex::new(Log { selected: Logging { outputs: Vec::new() }, sinks: Vec::new() });

/// Opens the outputs that the command line names.
pub fn open() -> Result<(), LaunchError> {
    let selected = launch().options.logging.clone();
    for selection in selected.outputs.iter().flat_map(|output| &output.selections) {
        if selection.level < Level::Warning && !TAG_SETS.iter().any(|tags| selection.matches(tags)) {
            eprintln!(
                "cupping: warning: -Xlog:{} has no effect: the VM has no such messages",
                selection.tags.join("+")
            );
        }
    }
    let sink = |output: &LogOutput| {
        let LogTarget::File(name) = &output.target else { return Ok(Sink::default()) };
        let file = LogFile::open(name, output).map_err(|error| {
            LaunchError::during_initialization(format_args!("Error opening log file '{}': {error}", name.display()))
        })?;
        Ok(Sink { file: Some(file), ..Sink::default() })
    };
    let sinks = selected.outputs.iter().map(sink).collect::<Result<_, _>>()?;
    *LOG.lock() = Log { selected, sinks };
    Ok(())
}

pub fn is_on_stdout(tags: &[&str]) -> bool {
    let is_it = |output: &LogOutput| output.target == LogTarget::Stdout && output.enabled(tags, Level::Info);
    LOG.lock().selected.outputs.iter().any(is_it)
}

pub fn select_on_stdout(tags: &[&'static str], level: Level) {
    let Log { selected, sinks } = &mut *LOG.lock();
    selected.select(LogTarget::Stdout, tags, false, level);
    sinks.resize_with(selected.outputs.len(), Sink::default);
}

/// Logs each line of the message, which is made only if an output wants it.
pub fn log(tags: &[&str], level: Level, message: impl FnOnce() -> String) {
    log_at(Instant::now, tags, level, message);
}

fn log_at(time: impl FnOnce() -> Instant, tags: &[&str], level: Level, message: impl FnOnce() -> String) {
    debug_assert!(TAG_SETS.contains(&tags));
    if !LOG.lock().selected.enabled(tags, level) {
        return;
    }
    let (time, message) = (time(), message());
    let Log { selected, sinks } = &mut *LOG.lock();
    for (output, sink) in selected.outputs.iter().zip(sinks).filter(|(output, _)| output.enabled(tags, level)) {
        let mut prefix = String::new();
        for &decorator in &output.decorators {
            let (text, width) = (decoration(decorator, time, tags, level), &mut sink.widths[decorator as usize]);
            *width = text.len().max(*width);
            prefix += &format!("[{text:<width$}]", width = *width);
        }
        let space = if prefix.is_empty() { "" } else { " " };
        let text: String = message.lines().map(|line| format!("{prefix}{space}{line}\n")).collect();
        // As on HotSpot, a log that cannot be written does not stop the program.
        match &mut sink.file {
            Some(file) => drop(file.write(&text)),
            None if output.target == LogTarget::Stderr => drop(std::io::stderr().write_all(text.as_bytes())),
            None => crate::host::print(&text),
        }
    }
}

fn decoration(decorator: Decorator, time: Instant, tags: &[&str], level: Level) -> String {
    const ISO_8601: &str = "%FT%T%.3f%z";
    let uptime = time - launch().started;
    let date = || Utc::now() - time.elapsed();
    match decorator {
        Decorator::Time => DateTime::<Local>::from(date()).format(ISO_8601).to_string(),
        Decorator::UtcTime => date().format(ISO_8601).to_string(),
        Decorator::Uptime => format!("{:.3}s", uptime.as_secs_f64()),
        Decorator::TimeMillis => format!("{}ms", date().timestamp_millis()),
        Decorator::UptimeMillis => format!("{}ms", uptime.as_millis()),
        Decorator::TimeNanos => format!("{}ns", crate::host::JVM_NanoTime() - time.elapsed().as_nanos() as i64),
        Decorator::UptimeNanos => format!("{}ns", uptime.as_nanos()),
        Decorator::Hostname => {
            std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().to_owned()
        }
        Decorator::Pid => std::process::id().to_string(),
        // SAFETY: `gettid` has no preconditions.
        Decorator::Tid => unsafe { libc::gettid() }.to_string(),
        Decorator::Level => level.name().to_owned(),
        Decorator::Tags => tags.join(","),
    }
}

pub fn class_loaded(class: &'static Class, source: &str) {
    log(CLASS_LOAD, Level::Info, || format!("{class} source: {source}"));
}

pub fn class_unloaded(class: &'static Class) {
    log(CLASS_UNLOAD, Level::Info, || format!("unloading class {class} {:#018x}", std::ptr::from_ref(class) as usize));
}
