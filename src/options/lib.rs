//! The command line of the java launcher, and HotSpot's flags.
//!
//! As in the JDK there are two stages. The launcher (`launcher`) expands argument files, takes its own options
//! and finds the program. What is left goes to the VM's stage (`vm_options`), between the options of
//! `JAVA_TOOL_OPTIONS` and those of `_JAVA_OPTIONS`. Nothing is printed here.

#![forbid(unsafe_code)]

mod assertions;
mod compile_commands;
mod container;
mod flag_syntax;
mod flag_table;
mod flags;
mod launcher;
mod logging;
mod settle;
mod tools;
mod vm_options;
mod words;

use std::ffi::OsString;
use std::fmt;

use cupping_release::Release;

pub use assertions::Assertions;
pub use compile_commands::CompileCommands;
pub use flag_table::Flags;
pub use flags::{Category, FlagInfo, FlagType, FlagValue, Origin};
pub use logging::{Decorator, Level, LogOutput, LogTarget, Logging, Selection};
pub use tools::{java_arguments, launcher_names};
pub use words::split_quoted;

/// Parses the arguments after `java`, as that of this release does. `env` looks up a variable: pass `std::env::var_os`.
pub fn parse(
    args: Vec<OsString>,
    release: &'static Release,
    env: impl Fn(&'static str) -> Option<OsString>,
) -> Result<Options, LaunchError> {
    let mut options = Options { release, ..Options::default() };
    let outcome = launcher::parse(&mut options, args, &env).and_then(|for_vm| match options.action {
        Action::FullVersion(_) => Ok(()),
        _ => vm_options::parse(&mut options, for_vm, &env).and_then(|()| settle::settle(&mut options)),
    });
    match outcome {
        Ok(()) => Ok(options),
        Err(error) => Err(LaunchError { messages: [options.notices, error.messages].concat(), ..error }),
    }
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub release: &'static Release,
    pub action: Action,
    /// Present whenever the action is `Run` or `DryRun`.
    pub program: Option<Program>,
    /// The arguments of `main`. In source-file mode the first is the file.
    pub arguments: Vec<OsString>,
    /// The system properties that the command line sets, each once, in the order of first mention.
    pub properties: Vec<(String, String)>,
    /// As `RuntimeMXBean.getInputArguments` reports them.
    pub vm_arguments: Vec<String>,
    /// To be printed before anything else.
    pub notices: Vec<Message>,
    pub flags: Flags,
    pub logging: Logging,
    pub assertions: Assertions,
    pub execution: Execution,
    pub enable_preview: bool,
    /// `--finalization=disabled`.
    pub disable_finalization: bool,
    /// `-showversion` or `--show-version`: print the version there, then go on.
    pub show_version: Option<Stream>,
    /// The whole `-XshowSettings` option, which is what `LauncherHelper.showSettings` takes.
    pub show_settings: Option<String>,
    /// `--show-module-resolution`.
    pub show_module_resolution: bool,
    /// The elements of every `-Xbootclasspath/a`.
    pub boot_class_path_append: Vec<String>,
    /// Each `--patch-module`: the module and its path.
    pub patched_modules: Vec<(String, String)>,
    /// The first size of the StringTable.
    pub string_buckets: usize,
    /// The sizes as they were asked for; `flags` has those that result.
    heap: cupping_heap::HeapOptions,
}

/// What the launcher does once the VM has started.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Run,
    /// Load the main class, but do not run it.
    DryRun,
    Version(Stream),
    /// Needs no VM.
    FullVersion(Stream),
    /// `-Xinternalversion`.
    InternalVersion,
    Help(Stream),
    /// `-X` or `--help-extra`.
    ExtraHelp(Stream),
    /// `-Xlog:help`: print [`Logging::help`].
    LogHelp,
    /// No program was named: print the help on standard error, and exit with 1.
    Usage,
    ListModules,
    DescribeModule(String),
    ValidateModules,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Program {
    pub mode: LaunchMode,
    /// The class, the jar, or `module[/class]`; in source-file mode, the JDK's source launcher.
    pub name: String,
}

/// The numbers are those that `LauncherHelper.checkAndLoadMain` takes.
#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub enum LaunchMode {
    Class = 1,
    Jar = 2,
    Module = 3,
    Source = 4,
}

/// `-Xmixed`, `-Xint` or `-Xcomp`.
#[derive(Debug, Copy, Clone, Default, PartialEq, Eq)]
pub enum Execution {
    #[default]
    Mixed,
    Interpreted,
    Compiled,
}

/// Whose method area `-XX:MethodArea` asks for.
#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub enum MethodArea {
    Metaspace,
    Jdk6,
    Jdk7,
}

#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Text to print, without its last newline.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub stream: Stream,
    pub text: String,
}

/// A launch that `java` refuses. The messages include the notices that came before the fault.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LaunchError {
    pub messages: Vec<Message>,
    pub status: u8,
}

impl Options {
    pub fn property(&self, key: &str) -> Option<&str> {
        self.properties.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    fn set_property(&mut self, key: &str, value: &str) {
        match self.properties.iter_mut().find(|(name, _)| name == key) {
            Some((_, old)) => value.clone_into(old),
            None => self.properties.push((key.to_owned(), value.to_owned())),
        }
    }

    fn notify(&mut self, stream: Stream, text: impl Into<String>) {
        self.notices.push(Message { stream, text: text.into() });
    }

    fn warn(&mut self, text: impl fmt::Display) {
        if self.flags.print_warnings {
            self.notify(Stream::Stderr, format!("OpenJDK 64-Bit Server VM warning: {text}"));
        }
    }
}

impl Message {
    /// A closed stream is no reason to stop a launch, so errors are dropped.
    pub fn print(&self) {
        use std::io::{Write, stderr, stdout};
        let _ = match self.stream {
            Stream::Stdout => writeln!(stdout(), "{}", self.text),
            Stream::Stderr => writeln!(stderr(), "{}", self.text),
        };
    }
}

impl LaunchError {
    pub fn print(&self) {
        self.messages.iter().for_each(Message::print);
    }

    /// The VM accepted its options, but could not start with them.
    pub fn during_initialization(reason: impl fmt::Display) -> LaunchError {
        LaunchError::new(Stream::Stdout, format!("Error occurred during initialization of VM\n{reason}"))
    }

    fn new(stream: Stream, text: impl Into<String>) -> LaunchError {
        LaunchError { messages: vec![Message { stream, text: text.into() }], status: 1 }
    }

    fn from_launcher(text: impl fmt::Display) -> LaunchError {
        LaunchError::new(Stream::Stderr, format!("Error: {text}"))
    }

    fn from_vm(text: impl Into<String>) -> LaunchError {
        LaunchError::new(Stream::Stderr, text).fatal()
    }

    fn unsupported(option: &str, feature: &str) -> LaunchError {
        LaunchError::from_vm(format!("Unsupported option: {option}: this VM has no support for {feature}"))
    }

    fn fatal(self) -> LaunchError {
        self.and(CANNOT_CREATE)
    }

    fn and(mut self, text: impl Into<String>) -> LaunchError {
        self.messages.push(Message { stream: Stream::Stderr, text: text.into() });
        self
    }
}

const CANNOT_CREATE: &str =
    "Error: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.";

impl fmt::Display for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.messages.iter().map(|message| message.text.as_str()).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for LaunchError {}

type Env<'a> = &'a dyn Fn(&'static str) -> Option<OsString>;
