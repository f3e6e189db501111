//! `cupping completions`: a script that completes commands and options in a shell.

use clap_complete::Shell;

/// Print a script that completes cupping's commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cupping completions bash > ~/.local/share/bash-completion/completions/cupping")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut commands: clap::Command) -> anyhow::Result<bool> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut commands, "cupping", &mut script);
        super::classes::print(&String::from_utf8(script)?)?;
        Ok(true)
    }
}
