//! What an attached tool can ask for.

use std::path::Path;

use cupping_options::{Flags, Origin};
use cupping_vm::{JResult, Thread};

use super::take_exception_text;
use crate::diagnostics::heap_dump::{self, Request};
use crate::diagnostics::{agent, commands, flags, heap_text, print_state, thread_dump};

/// Gives the output, or why the operation failed.
pub fn perform(t: &Thread, operation: &str, [first, second, third]: &[String; 3]) -> Result<String, String> {
    let java = |result: JResult<String>| result.map_err(|_| take_exception_text(t));
    match operation {
        "jcmd" => java(first.lines().map(|line| commands::execute(t, line, Origin::AttachOnDemand)).collect()),
        "properties" => java(agent::system_properties(t)),
        "agentProperties" => java(agent::properties(t)),
        "threaddump" => Ok(thread_dump::dump(t, first.contains('l'), first.contains('e'))),
        "datadump" => {
            print_state(t);
            Ok(String::new())
        }
        "inspectheap" => {
            let histogram = heap_text::class_histogram(t, wants_dead(first)?);
            if second.is_empty() {
                return Ok(histogram);
            }
            let written = heap_dump::create_private(Path::new(second), false)
                .and_then(|mut file| std::io::Write::write_all(&mut file, histogram.as_bytes()));
            written.map_err(|error| format!("Failed to create {second}: {error}"))?;
            Ok(format!("Heap inspection file created: {second}\n"))
        }
        "dumpheap" => {
            let compression = (!third.is_empty()).then(|| heap_dump::compression_level(third)).transpose()?;
            let request = Request { path: Path::new(first), overwrite: false, compression };
            Ok(request.report(t, wants_dead(second)?))
        }
        "printflag" => {
            let known = Flags::info(first).filter(|info| flags::is_unlocked(info));
            let option = known.and_then(|_| flags::read(|flags| flags.option(first)));
            Ok(option.unwrap_or_else(|| format!("no such flag '{first}'")) + "\n")
        }
        "setflag" => flags::set(first, second, Origin::AttachOnDemand).map(|()| String::new()),
        "load" => Err(format!("Cannot load {first}: this VM has no support for JVMTI and Java agents")),
        _ => Err(format!("Operation {operation} not recognized!")),
    }
}

fn wants_dead(argument: &str) -> Result<bool, String> {
    match argument {
        "-all" => Ok(true),
        "-live" | "" => Ok(false),
        _ => Err(format!("Invalid argument: {argument}")),
    }
}
