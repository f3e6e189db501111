//! `cupping diff`: one program on two JVMs.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use cupping_conformance::memory::{MemoryDiff, Row};
use cupping_conformance::oracle::{Comparison, Verdict, explain, judge};
use cupping_conformance::{End, Invocation, Jvm, Outcome, Pair, quoted};
use serde_json::json;

use super::jvms::{JSON_FORMAT, JvmOptions, duration};

/// Run one program on two JVMs, and show how its output and exit status differ
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cupping diff -- -cp classes Main
  cupping diff --memory --html memory.html -- -Xmx64m -jar app.jar")]
pub struct Diff {
    #[command(flatten)]
    jvms: JvmOptions,
    /// Also compare the JVMs' memory figures
    #[arg(long)]
    memory: bool,
    /// Write a page that draws both JVMs' memory pools over the run
    #[arg(long, value_name = "FILE", requires = "memory")]
    html: Option<PathBuf>,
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
        let (jvms, transform) = self.jvms.resolve()?;
        let invocation = Invocation { stdin: self.stdin, timeout: self.timeout, ..Invocation::new(self.arguments) };
        let made = transform.map(|transform| transform.program(&invocation.arguments)).transpose()?;
        let arguments = made.as_ref().map_or(&invocation.arguments, |(arguments, _)| arguments).clone();
        let invocations = Pair { subject: Invocation { arguments, ..invocation.clone() }, reference: invocation };
        let (verdict, end) = if self.memory {
            compare_memory(&jvms, &invocations, self.json, self.html)?
        } else {
            compare_output(&jvms, &invocations, self.json)?
        };
        if let Verdict::NotCompared(excuse) = verdict {
            anyhow::bail!("{excuse} ({end})");
        }
        Ok(verdict == Verdict::Agree)
    }
}

/// Gives the verdict, and how the reference ended.
fn compare_output(jvms: &Pair<Jvm>, invocations: &Pair<Invocation>, json: bool) -> anyhow::Result<(Verdict, End)> {
    // One after the other, as the program may use files or ports.
    let outcomes = jvms.zip(invocations).try_map(|(jvm, invocation)| jvm.run(invocation))?;
    let verdict = judge(&outcomes, Comparison::Everything);
    let out = &mut io::stdout().lock();
    if json {
        let commands = jvms.map(ToString::to_string);
        let document = json!({"format": JSON_FORMAT, "result": verdict, "commands": commands, "outcomes": outcomes});
        writeln!(out, "{document:#}")?;
    } else {
        conclude(out, verdict, &outcomes)?;
    }
    Ok((verdict, outcomes.reference.end))
}

fn compare_memory(
    jvms: &Pair<Jvm>,
    invocations: &Pair<Invocation>,
    json: bool,
    html: Option<PathBuf>,
) -> anyhow::Result<(Verdict, End)> {
    let diff = MemoryDiff::run(jvms, invocations)?;
    let out = &mut io::stdout().lock();
    if json {
        let mut document = serde_json::to_value(&diff)?;
        document["format"] = JSON_FORMAT.into();
        writeln!(out, "{document:#}")?;
    } else {
        tabulate(out, &diff.rows)?;
        for (role, failure) in diff.failures.named() {
            failure.iter().try_for_each(|failure| writeln!(out, "the {role} gave no figures: {failure}"))?;
        }
        conclude(out, diff.result, &diff.outcomes)?;
    }
    if let Some(path) = html {
        let program = invocations.reference.arguments.iter().map(quoted).collect::<Vec<_>>().join(" ");
        std::fs::write(&path, diff.to_html(&program)).with_context(|| path.display().to_string())?;
    }
    Ok((diff.result, diff.outcomes.reference.end))
}

fn tabulate(out: &mut impl Write, rows: &[Row]) -> io::Result<()> {
    let width = rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0).clamp(28, 60);
    for (index, group) in rows.chunk_by(|row, next| row.group == next.group).enumerate() {
        if index == 0 {
            writeln!(out, "  {:width$} {:>13} {:>13}", "", "reference", "subject")?;
        }
        writeln!(out, "{}", group[0].group)?;
        for [name, reference, subject, rule, mark] in group.iter().map(Row::cells) {
            writeln!(out, "{}", format!("  {name:width$} {reference:>13} {subject:>13}  {rule}  {mark}").trim_end())?;
        }
    }
    Ok(())
}

fn conclude(out: &mut impl Write, verdict: Verdict, outcomes: &Pair<Outcome>) -> io::Result<()> {
    if verdict != Verdict::Agree {
        return writeln!(out, "{}{verdict}", explain(outcomes));
    }
    let both = &outcomes.reference;
    let (stdout, stderr) = (both.stdout.len(), both.stderr.len());
    writeln!(out, "{verdict}: {}, {stdout} bytes of standard output, {stderr} of standard error", both.end)?;
    if !both.succeeded() {
        // Agreeing that a class is missing is seldom what the user meant to test.
        writeln!(out, "both failed")?;
        both.stderr_text().lines().take(2).try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    Ok(())
}
