//! The `cupping` executable: parses the command line and hands over to one command.

use clap::Parser;

/// A Java virtual machine, and a harness that runs JVMs side by side.
#[derive(Parser)]
#[command(name = "cupping", version)]
struct Cli {}

fn main() {
    Cli::parse();
}
