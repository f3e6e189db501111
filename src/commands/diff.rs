//! `cupping diff`: one program on two JVMs.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use cupping_conformance::Invocation;
use cupping_conformance::oracle::{Comparison, Verdict, explain, judge};
use serde_json::json;

use super::jvms::{JSON_FORMAT, JvmOptions, duration};

/// Run one program on two JVMs, and show how its output and exit status differ
#[derive(clap::Args)]
pub struct Diff {
    #[command(flatten)]
    jvms: JvmOptions,
    /// A file for both programs to read as standard input, which is otherwise empty
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    /// How long each JVM may run
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration)]
    timeout: Duration,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// What to pass to both JVMs, such as: -cp classes Main
    #[arg(last = true, required = true, value_name = "JAVA-ARGUMENTS")]
    arguments: Vec<OsString>,
}

impl Diff {
    pub fn run(self) -> anyhow::Result<bool> {
        let jvms = self.jvms.resolve()?;
        let invocation = Invocation { stdin: self.stdin, timeout: self.timeout, ..Invocation::new(self.arguments) };
        // One after the other, as the program may use files or ports.
        let outcomes = jvms.try_map(|jvm| jvm.run(&invocation))?;
        let verdict = judge(&outcomes, Comparison::Everything);
        let (out, both) = (&mut std::io::stdout().lock(), &outcomes.reference);
        if self.json {
            let commands = jvms.map(ToString::to_string);
            let document =
                json!({"format": JSON_FORMAT, "result": verdict, "commands": commands, "outcomes": outcomes});
            writeln!(out, "{document:#}")?;
        } else if verdict == Verdict::Agree {
            let (stdout, stderr) = (both.stdout.len(), both.stderr.len());
            writeln!(out, "{verdict}: {}, {stdout} bytes of standard output, {stderr} of standard error", both.end)?;
            if !both.succeeded() {
                // Agreeing that a class is missing is seldom what the user meant to test.
                writeln!(
                    out,
                    "{}",
                    format!("both failed\n{}", both.stderr_text()).lines().take(3).collect::<Vec<_>>().join("\n  ")
                )?;
            }
        } else {
            writeln!(out, "{}{verdict}", explain(&outcomes))?;
        }
        if let Verdict::NotCompared(excuse) = verdict {
            anyhow::bail!("{excuse} ({})", both.end);
        }
        Ok(verdict == Verdict::Agree)
    }
}
