//! The diagnostic commands, as `jcmd` and the `DiagnosticCommand` bean know them.

use std::path::Path;

use cupping_options::{Flags, Origin, split_quoted};
use cupping_release::Standing;
use cupping_vm::{JResult, Thread, known, known_methods};

use super::command_syntax::{Arguments, Command, Form, Parameter};
use super::heap_dump::{self, Request};
use super::{agent, heap_text, output_of, thread_dump, thread_file};
use crate::properties::VM_NAME;
use crate::reflect::illegal_argument;
use crate::{flags, launch};

known_methods! {
    RUN_FINALIZATION = known::SYSTEM, "runFinalization", "()V";
}

/// Families of HotSpot's commands, and what this VM lacks for them.
const REFUSED: [(&str, &str); 2] = [("JFR.", "Flight Recorder"), ("JVMTI.", "JVMTI agents")];

const fn switch(name: &'static str, description: &'static str) -> Parameter {
    Parameter { name, description, form: Form::Switch }
}

const fn setting(name: &'static str, description: &'static str) -> Parameter {
    Parameter { name, description, form: Form::Setting }
}

const fn word(name: &'static str, description: &'static str) -> Parameter {
    Parameter { name, description, form: Form::Word }
}

/// What most commands have in common: they only look, and take no time.
const LOOK: Command = Command {
    name: "",
    description: "",
    impact: "Low",
    permission: Some("monitor"),
    is_in_bean: true,
    parameters: &[],
    run: help,
};

const ATTACHED_ONLY: Command = Command { permission: None, is_in_bean: false, ..LOOK };

static COMMANDS: &[Command] = &[
    Command {
        name: "Compiler.codecache",
        description: "Shows the size and use of the code cache.",
        run: |_, _| Ok(heap_text::code_cache()),
        ..LOOK
    },
    Command {
        name: "GC.class_histogram",
        description: "Counts the objects in the heap, by class.",
        impact: "High: grows with the heap.",
        parameters: &[
            switch("-all", "Count unreachable objects too, and do not collect"),
            setting("-parallel", "Ignored: one thread counts"),
        ],
        run: |t, arguments| Ok(heap_text::class_histogram(t, arguments.has("-all"))),
        ..LOOK
    },
    Command {
        name: "GC.heap_dump",
        description: "Writes the heap to a file, in the HPROF format.",
        impact: "High: grows with the heap.",
        parameters: &[
            Parameter { form: Form::RequiredWord, ..word("filename", "The file, from the VM's working folder") },
            switch("-all", "Write unreachable objects too, and do not collect"),
            setting("-gz", "Compress with gzip, at a level from 1 to 9"),
            switch("-overwrite", "Replace the file if it exists"),
        ],
        run: dump_heap,
        ..ATTACHED_ONLY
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
        name: "ManagementAgent.start",
        description: "Serves the management beans to remote JMX clients.",
        parameters: &[
            setting("config.file", "A file of the agent's properties"),
            setting("jmxremote.host", "The address to listen on"),
            setting("jmxremote.port", "The port of the registry"),
            setting("jmxremote.rmi.port", "The port of the connector"),
            setting("jmxremote.authenticate", "Whether clients must log in"),
            setting("jmxremote.password.file", "The users and their passwords"),
            setting("jmxremote.access.file", "What each user may do"),
            setting("jmxremote.login.config", "The name of a JAAS configuration"),
            setting("jmxremote.ssl", "Whether the connector uses TLS"),
            setting("jmxremote.registry.ssl", "Whether the registry uses TLS"),
            setting("jmxremote.ssl.config.file", "A file that names the key stores"),
            setting("jmxremote.ssl.enabled.cipher.suites", "The cipher suites to allow"),
            setting("jmxremote.ssl.enabled.protocols", "The protocols to allow"),
            setting("jmxremote.ssl.need.client.auth", "Whether clients must show a certificate"),
        ],
        run: |t, arguments| {
            let property = |(name, value): &(_, _)| format!("{}{name}={value}", agent::PROPERTY_PREFIX);
            let properties: Vec<_> = arguments.options.iter().map(property).collect();
            agent::call(t, &agent::START_REMOTE, &[t.new_string(&properties.join(","))?.into()])
        },
        ..ATTACHED_ONLY
    },
    Command {
        name: "ManagementAgent.start_local",
        description: "Serves the management beans to JMX clients on this machine.",
        run: |t, _| agent::call(t, &agent::START_LOCAL, &[]),
        ..ATTACHED_ONLY
    },
    Command {
        name: "ManagementAgent.status",
        description: "Shows where the management beans are served.",
        run: |t, _| Ok(agent::call(t, &agent::STATUS, &[])? + "\n"),
        ..ATTACHED_ONLY
    },
    Command {
        name: "ManagementAgent.stop",
        description: "Stops serving remote JMX clients.",
        run: |t, _| agent::call(t, &agent::STOP_REMOTE, &[]),
        ..ATTACHED_ONLY
    },
    Command {
        name: "Thread.dump_to_file",
        description: "Writes every thread's stack to a file, those of virtual threads too.",
        impact: "Medium: grows with the number of threads.",
        parameters: &[
            Parameter { form: Form::RequiredWord, ..word("filepath", "The file, from the VM's working folder") },
            setting("-format", "plain or json"),
            switch("-overwrite", "Replace the file if it exists"),
        ],
        run: |t, arguments| {
            let is_json = arguments.value("-format") == Some("json");
            let file = t.new_string(arguments.word(0).unwrap_or_default())?;
            let dump = if is_json { &thread_file::AS_JSON } else { &thread_file::AS_TEXT };
            output_of(t, dump, &[file.into(), arguments.has("-overwrite").into()])
        },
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
    Command {
        name: "Thread.vthread_pollers",
        description: "Shows the pollers that virtual threads wait on for input and output.",
        run: |t, _| output_of(t, &thread_file::POLLERS, &[]),
        ..LOOK
    },
    Command {
        name: "Thread.vthread_scheduler",
        description: "Shows the scheduler of virtual threads.",
        run: |t, _| output_of(t, &thread_file::SCHEDULER, &[]),
        ..LOOK
    },
    Command { name: "VM.command_line", description: "Shows how the VM was started.", run: command_line, ..LOOK },
    Command {
        name: "VM.flags",
        description: "Shows the flags that do not have their default values.",
        parameters: &[switch("-all", "Show every flag")],
        run: |_, arguments| {
            Ok(if arguments.has("-all") {
                flags::read(|flags| flags.listing(launch().options.release))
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
            let word = |index| arguments.word(index).unwrap_or_default();
            Ok(flags::set(word(0), word(1), arguments.origin).err().map(|problem| problem + "\n").unwrap_or_default())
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
        name: "VM.system_properties",
        description: "Shows the system properties.",
        run: |t, _| agent::system_properties(t),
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

/// The commands that a client may use: `Origin::Management` stands for the bean.
pub fn available(origin: Origin) -> impl Iterator<Item = &'static Command> {
    let of_release =
        COMMANDS.iter().filter(|command| launch().options.release.standing(command.name) != Standing::Unknown);
    of_release.filter(move |command| command.is_in_bean || origin != Origin::Management)
}

pub fn find(name: &str, origin: Origin) -> Option<&'static Command> {
    available(origin).find(|command| command.name == name)
}

/// Runs a command line and returns its output. A faulty line throws `IllegalArgumentException`.
pub fn execute(t: &Thread, line: &str, origin: Origin) -> JResult<String> {
    let refuse = |problem: &str| illegal_argument(t, problem);
    let mut words = split_quoted(line).ok_or_else(|| refuse("Unmatched quote in diagnostic command"))?.into_iter();
    let name = words.next().unwrap_or_default();
    if let Some((_, feature)) = REFUSED.iter().find(|(family, _)| name.starts_with(family)) {
        return Err(refuse(&format!("{name}: this VM has no support for {feature}")));
    }
    let command = find(&name, origin).ok_or_else(|| refuse("Unknown diagnostic command"))?;
    (command.run)(t, &command.parse(words, origin).map_err(|problem| refuse(&problem))?)
}

fn help(_: &Thread, arguments: &Arguments) -> JResult<String> {
    Ok(match arguments.word(0) {
        Some(name) => find(name, arguments.origin)
            .map_or_else(|| format!("Help unavailable : '{name}' : No such command\n"), Command::describe),
        None => {
            let names: String = available(arguments.origin).map(|command| format!("{}\n", command.name)).collect();
            format!("The following commands are available:\n{names}\nUse 'help <command>' to read about one.\n")
        }
    })
}

fn dump_heap(t: &Thread, arguments: &Arguments) -> JResult<String> {
    let compression = arguments.value("-gz").map(heap_dump::compression_level).transpose();
    let request = Request {
        path: Path::new(arguments.word(0).unwrap_or_default()),
        overwrite: arguments.has("-overwrite"),
        compression: compression.map_err(|problem| illegal_argument(t, &problem))?,
    };
    Ok(request.report(t, arguments.has("-all")))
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
