//! The diagnostic commands, as `jcmd` and the `DiagnosticCommand` bean know them.

use cupping_options::{Flags, Origin};
use cupping_vm::{JResult, Thread, known, known_methods};

use super::{flags, heap_text, thread_dump};
use crate::launch;
use crate::startup::{SYSTEM, VM_NAME};

known_methods! {
    RUN_FINALIZATION = SYSTEM, "runFinalization", "()V";
}

pub struct Command {
    pub name: &'static str,
    pub description: &'static str,
    pub impact: &'static str,
    /// The `ManagementPermission` that it needs.
    pub permission: Option<&'static str>,
    pub parameters: &'static [Parameter],
    run: fn(&Thread, &Arguments) -> JResult<String>,
}

pub struct Parameter {
    pub name: &'static str,
    pub description: &'static str,
    /// A switch is given by name and is off by default; other parameters are words, given by position.
    pub is_switch: bool,
}

#[derive(Default)]
struct Arguments<'a> {
    switches: Vec<&'a str>,
    words: Vec<&'a str>,
}

const fn switch(name: &'static str, description: &'static str) -> Parameter {
    Parameter { name, description, is_switch: true }
}

const fn word(name: &'static str, description: &'static str) -> Parameter {
    Parameter { name, description, is_switch: false }
}

/// What most commands have in common: they only look, and take no time.
const LOOK: Command =
    Command { name: "", description: "", impact: "Low", permission: Some("monitor"), parameters: &[], run: help };

pub static COMMANDS: &[Command] = &[
    Command {
        name: "GC.class_histogram",
        description: "Counts the objects in the heap, by class.",
        impact: "High: grows with the heap.",
        parameters: &[switch("-all", "Count unreachable objects too, and do not collect")],
        run: |t, arguments| Ok(heap_text::class_histogram(t, arguments.has("-all"))),
        ..LOOK
    },
    Command {
        name: "GC.heap_info",
        description: "Shows the size and use of each space.",
        run: |_, _| Ok(heap_text::heap_info()),
        ..LOOK
    },
    Command {
        name: "GC.run",
        description: "Runs a full collection.",
        impact: "Medium: grows with the heap.",
        permission: None,
        run: |t, _| {
            t.collect_full("Diagnostic Command", false);
            Ok(String::new())
        },
        ..LOOK
    },
    Command {
        name: "GC.run_finalization",
        description: "Runs the pending finalizers.",
        impact: "Medium: depends on the finalizers.",
        permission: None,
        run: |t, _| RUN_FINALIZATION.call(t, &[]).map(|_| String::new()),
        ..LOOK
    },
    Command {
        name: "Thread.print",
        description: "Shows every thread's stack, and any deadlocks.",
        impact: "Medium: grows with the number of threads.",
        parameters: &[switch("-l", "Show java.util.concurrent locks"), switch("-e", "Show allocated bytes")],
        run: |t, arguments| Ok(thread_dump::dump(t, arguments.has("-l"), arguments.has("-e"))),
        ..LOOK
    },
    Command { name: "VM.command_line", description: "Shows how the VM was started.", run: command_line, ..LOOK },
    Command {
        name: "VM.flags",
        description: "Shows the flags that do not have their default values.",
        parameters: &[switch("-all", "Show every flag")],
        run: |_, arguments| {
            Ok(if arguments.has("-all") {
                flags::read(Flags::listing)
            } else {
                flags::read(Flags::command_line) + "\n"
            })
        },
        ..LOOK
    },
    Command {
        name: "VM.metaspace",
        description: "Shows the use and limits of Metaspace.",
        parameters: &[switch("basic", "The only form there is")],
        run: |_, _| Ok(heap_text::metaspace()),
        ..LOOK
    },
    Command {
        name: "VM.set_flag",
        description: "Changes a manageable flag.",
        permission: Some("control"),
        parameters: &[word("flag name", "The flag"), word("string value", "Its new value")],
        run: |_, arguments| {
            let word = |index: usize| arguments.words.get(index).copied().unwrap_or_default();
            Ok(flags::set(word(0), word(1), Origin::Management).err().map(|problem| problem + "\n").unwrap_or_default())
        },
        ..LOOK
    },
    Command {
        name: "VM.stringtable",
        description: "Shows statistics of the table of interned strings.",
        impact: "Medium: grows with the table.",
        parameters: &[switch("-verbose", "List the strings instead")],
        run: |_, arguments| Ok(if arguments.has("-verbose") { interned_strings() } else { heap_text::string_table() }),
        ..LOOK
    },
    Command {
        name: "VM.uptime",
        description: "Shows how long the VM has run.",
        permission: None,
        run: |_, _| Ok(format!("{:.3} s\n", launch().started.elapsed().as_secs_f64())),
        ..LOOK
    },
    Command {
        name: "VM.version",
        description: "Shows the versions of the VM and the JDK.",
        run: |_, _| {
            let version = launch().jdk.runtime_version();
            Ok(format!("{VM_NAME} version {version}\nJDK {}\n", version.split(['+', '-']).next().unwrap_or(version)))
        },
        ..LOOK
    },
    Command {
        name: "help",
        description: "Lists the commands, or describes one.",
        permission: None,
        parameters: &[word("command name", "The command to describe")],
        ..LOOK
    },
];

pub fn find(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == name)
}

/// Runs a command line and returns its output. A faulty line throws `IllegalArgumentException`.
pub fn execute(t: &Thread, line: &str) -> JResult<String> {
    let refuse = |problem| t.throw(&known::ILLEGAL_ARGUMENT_EXCEPTION, problem);
    let mut words = line.split_whitespace();
    let command = words.next().and_then(find).ok_or_else(|| refuse("Unknown diagnostic command".to_owned()))?;
    (command.run)(t, &command.parse(words).map_err(refuse)?)
}

impl Arguments<'_> {
    fn has(&self, switch: &str) -> bool {
        self.switches.contains(&switch)
    }
}

impl Parameter {
    pub fn type_name(&self) -> &'static str {
        if self.is_switch { "BOOLEAN" } else { "STRING" }
    }
}

impl Command {
    fn parameters(&self, switches: bool) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(move |parameter| parameter.is_switch == switches)
    }

    fn parse<'a>(&self, words: impl Iterator<Item = &'a str>) -> Result<Arguments<'a>, String> {
        let mut arguments = Arguments::default();
        for word in words {
            let (key, value) = word.split_once('=').unwrap_or((word, "true"));
            if self.parameters(true).any(|switch| switch.name == key) {
                let is_on: bool = value.to_ascii_lowercase().parse().map_err(|_| {
                    format!("Boolean parsing error in command argument '{key}'. Could not parse boolean: {value}.\n")
                })?;
                arguments.switches.extend(is_on.then_some(key));
            } else if arguments.words.len() < self.parameters(false).count() {
                arguments.words.push(word);
            } else if self.parameters.is_empty() {
                return Err("The argument list of this diagnostic command should be empty.".to_owned());
            } else {
                return Err(format!("Unknown argument '{key}' in diagnostic command."));
            }
        }
        Ok(arguments)
    }

    fn describe(&self) -> String {
        let Command { name, description, impact, .. } = self;
        let mut text = format!("{name}\n{description}\n\nImpact: {impact}\n\n");
        text.extend(
            self.permission.map(|it| format!("Permission: java.lang.management.ManagementPermission({it})\n\n")),
        );
        let options = self.parameters(true).next().map(|_| " [options]".to_owned());
        let words = self.parameters(false).map(|word| format!(" [<{}>]", word.name));
        text += &format!("Syntax : {name}{}\n", options.into_iter().chain(words).collect::<String>());
        for (heading, switches) in [("Arguments", false), ("Options", true)] {
            let line = |it: &Parameter| format!("\t{} : [optional] {} ({})\n", it.name, it.description, it.type_name());
            let lines: String = self.parameters(switches).map(line).collect();
            if !lines.is_empty() {
                text += &format!("\n{heading}:\n{lines}");
            }
        }
        text
    }
}

fn help(_: &Thread, arguments: &Arguments) -> JResult<String> {
    Ok(match arguments.words.first() {
        Some(name) => {
            find(name).map_or_else(|| format!("Help unavailable : '{name}' : No such command\n"), Command::describe)
        }
        None => {
            let names: String = COMMANDS.iter().map(|command| format!("{}\n", command.name)).collect();
            format!("The following commands are available:\n{names}\nUse 'help <command>' to read about one.\n")
        }
    })
}

fn command_line(_: &Thread, _: &Arguments) -> JResult<String> {
    let options = &launch().options;
    let property = |key| options.property(key).unwrap_or_default();
    let arguments: String = options.vm_arguments.iter().map(|argument| format!("{argument} ")).collect();
    let arguments = if arguments.is_empty() { arguments } else { format!("jvm_args: {arguments}\n") };
    Ok(format!(
        "VM Arguments:\n{arguments}java_command: {}\njava_class_path (initial): {}\nLauncher Type: SUN_STANDARD\n",
        property("sun.java.command"),
        property("java.class.path")
    ))
}

fn interned_strings() -> String {
    let mut text = String::from("VERSION: 1.1\n");
    cupping_vm::vm().strings.inspect(|string| {
        let characters = string.to_text();
        text += &format!("{}: {}\n", characters.len(), characters.escape_default());
    });
    text
}
