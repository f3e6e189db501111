//! Parses the command line and hands it to one command. Each command has a file of its own.

mod asm;
mod bundle;
mod classes;
mod completions;
mod diff;
mod disasm;
mod fuzz;
mod javap;
mod jdk;
mod jvms;
mod reduce;
mod replay;
mod report;
mod scorecard;
mod snapshot;
mod surroundings;
mod verdict;
mod verify;
mod vm;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// A command that stands in for one of the JDK's tools, and so has that tool's options and exit
/// statuses. Its arguments reach it untouched.
struct JdkTool {
    name: &'static str,
    about: &'static str,
    example: &'static str,
    run: fn(Vec<OsString>) -> ExitCode,
}

const JDK_TOOLS: &[JdkTool] = &[
    JdkTool {
        name: "java",
        about: "Run a Java program on this VM, as the JDK's java does",
        example: "cupping java -Xmx64m -jar app.jar",
        run: vm::java,
    },
    JdkTool {
        name: "javap",
        about: "List class files, as the JDK's javap does",
        example: "cupping javap -v -p java.lang.String",
        run: javap::run,
    },
];

/// A Java virtual machine, and a harness that runs JVMs side by side
#[derive(Parser)]
#[command(name = "cupping", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Verify(verify::Verify),
    Disasm(disasm::Disasm),
    Asm(asm::Asm),
    Snapshot(snapshot::Snapshot),
    Diff(diff::Diff),
    Fuzz(fuzz::Fuzz),
    Replay(replay::Replay),
    Reduce(reduce::Reduce),
    Report(report::Report),
    Jdk(jdk::MakeJdk),
    Completions(completions::Completions),
}

impl Command {
    /// Says whether all was well: the JVMs agreed, or no class was rejected.
    fn run(self) -> anyhow::Result<bool> {
        match self {
            Self::Verify(command) => command.run(),
            Self::Disasm(command) => command.run(),
            Self::Asm(command) => command.run(),
            Self::Snapshot(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Fuzz(command) => command.run(),
            Self::Replay(command) => command.run(),
            Self::Reduce(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Jdk(command) => command.run(),
            Self::Completions(command) => command.run(grammar()),
        }
    }
}

/// All the commands. The JDK's tools are there only for help and completion.
fn grammar() -> clap::Command {
    let describe = |tool: &JdkTool| {
        let help = format!("`cupping {} --help` lists the options.\n\nExample:\n  {}", tool.name, tool.example);
        clap::Command::new(tool.name).about(tool.about).after_help(help).display_order(0)
    };
    Cli::command().subcommands(JDK_TOOLS.iter().map(describe))
}

/// Runs a whole command line, the program's name included.
pub fn run(mut arguments: Vec<OsString>) -> ExitCode {
    if let Some(tool) = JDK_TOOLS.iter().find(|tool| arguments.get(1).is_some_and(|name| name == tool.name)) {
        return (tool.run)(arguments.split_off(2));
    }
    if arguments.get(1).is_some_and(|name| name == "verify" || name == "asm") {
        // clap has no long options with one dash.
        arguments
            .iter_mut()
            .filter(|word| *word == "-cp" || *word == "-classpath")
            .for_each(|word| *word = "--class-path".into());
    }
    let matches = grammar().get_matches_from(arguments);
    match Cli::from_arg_matches(&matches).map_err(anyhow::Error::from).and_then(|cli| cli.command.run()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
