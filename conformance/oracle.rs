//! Judges two outcomes. Everything that may differ between two correct JVMs is written down here.
//!
//! Standard output, standard error and the exit status must be equal, byte for byte, except that:
//!
//! - a case is not compared for any of the reasons in [`Excuse`];
//! - the wording of format, verification and linkage errors is each JVM's own
//!   ([`Comparison::Verdict`], [`Comparison::Output`]);
//! - generated programs never print a NaN's bits or an identity hash, which the specification
//!   leaves open (`Trace.java` prints one NaN, and cuts the hashes out of messages);
//! - hot programs leave out the note on modules in a failed cast's message, which HotSpot's compiled
//!   code and interpreter word differently;
//! - exceptions' messages are left out if the user asks, since no specification words them;
//! - a concurrent test has a set of allowed outcomes (`generators/threads/model.rs`);
//! - memory figures have the tolerances in `memory/rows.rs`.

use std::fmt::{self, Write};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};

use crate::{End, Outcome, Pair};

/// What a case's outcomes must share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    /// Both streams and the exit status.
    #[default]
    Everything,
    /// Standard output, which holds a stage and an error class, and the exit status. Standard error
    /// holds the error's message.
    Verdict,
    /// Standard output and the exit status. Standard error holds the messages of linkage errors, or a JDK's
    /// warnings about the way in which memory is measured.
    Output,
    /// Everything, unless the reference ran out of stack or heap, as a mutant may.
    Bounded,
    /// Nothing: the case knows what is allowed, and says [`FORBIDDEN`] on standard error and fails if it sees anything
    /// else. The reference does not run it.
    Allowed,
}

pub(crate) const FORBIDDEN: &str = "forbidden outcomes";

impl Comparison {
    pub(crate) fn covers_stderr(self) -> bool {
        matches!(self, Comparison::Everything | Comparison::Bounded)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "verdict", content = "reason")]
pub enum Verdict {
    Agree,
    Differ(Difference),
    NotCompared(Excuse),
}

/// The gravest way in which the subject differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Difference {
    Hang,
    Crash,
    Forbidden,
    Status,
    Stdout,
    Stderr,
    /// The outputs agree, and a memory figure does not.
    Memory,
}

impl Difference {
    pub(crate) fn is_in_output(self) -> bool {
        matches!(self, Difference::Stdout | Difference::Stderr)
    }
}

/// Why a case says nothing about the subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Excuse {
    /// The reference ran into the time or output limit, so it gave no answer.
    ReferenceStopped,
    /// HotSpot itself crashes on some damaged classes.
    ReferenceCrashed,
    /// A damaged or mutated class used up the reference's stack or heap, whose sizes are a JVM's own.
    ResourceLimit,
    /// The reference gave one answer while it stayed running, and another in a fresh process.
    Unconfirmed,
    /// The reference halted or failed before its memory could be read.
    NoFigures,
    /// Two methods of a class fail to link, and each JVM blames another, though both find both faults.
    LinkOrder,
}

pub fn judge(outcomes: &Pair<Outcome>, comparison: Comparison) -> Verdict {
    let Pair { subject, reference } = outcomes;
    // Nothing excuses a crash but that the reference has the very same fault.
    if subject.crashed() && !subject.crashed_like(reference) {
        return Verdict::Differ(Difference::Crash);
    }
    if let Some(excuse) = excuse(reference, comparison) {
        return Verdict::NotCompared(excuse);
    }
    Verdict::Differ(match subject.end {
        End::Timeout | End::Flood => Difference::Hang,
        End::Exit(0) if comparison == Comparison::Allowed => return Verdict::Agree,
        _ if comparison == Comparison::Allowed && subject.stderr_text().contains(FORBIDDEN) => Difference::Forbidden,
        end if end != reference.end => Difference::Status,
        _ if subject.stdout != reference.stdout => Difference::Stdout,
        _ if subject.stderr != reference.stderr && comparison.covers_stderr() => Difference::Stderr,
        _ => return Verdict::Agree,
    })
}

fn excuse(reference: &Outcome, comparison: Comparison) -> Option<Excuse> {
    let ends_with = |error: &str| reference.stdout.trim_ascii_end().ends_with(error.as_bytes());
    match reference.end {
        End::Timeout | End::Flood => Some(Excuse::ReferenceStopped),
        End::Signal(_) => Some(Excuse::ReferenceCrashed),
        End::Exit(_) if reference.crashed() => Some(Excuse::ReferenceCrashed),
        End::Exit(_) if matches!(comparison, Comparison::Everything | Comparison::Output | Comparison::Allowed) => None,
        End::Exit(_) if comparison == Comparison::Bounded => {
            let text = reference.transcript();
            (text.contains("StackOverflowError") || text.contains("OutOfMemoryError")).then_some(Excuse::ResourceLimit)
        }
        // A verdict's program always exits with 0; HotSpot's crash handler does not.
        End::Exit(0) => {
            (ends_with("StackOverflowError") || ends_with("OutOfMemoryError")).then_some(Excuse::ResourceLimit)
        }
        End::Exit(_) => Some(Excuse::ReferenceCrashed),
    }
}

/// The most lines that [`explain`] shows for one stream.
const LINES_SHOWN: usize = 200;

/// Shows how two outcomes differ, as unified diffs from the reference to the subject.
pub fn explain(outcomes: &Pair<Outcome>) -> String {
    let Pair { subject, reference } = outcomes;
    let mut text = String::new();
    if subject.end != reference.end {
        let _ = writeln!(text, "reference: {}\nsubject:   {}", reference.end, subject.end);
    }
    let streams = [
        ("standard output", &reference.stdout, &subject.stdout),
        ("standard error", &reference.stderr, &subject.stderr),
    ];
    for (name, old, new) in streams.into_iter().filter(|(_, old, new)| old != new) {
        let (old, new) = (visible(old), visible(new));
        let diff = diff_lines(&old, &new);
        let diff = diff.unified_diff().header(&format!("reference {name}"), &format!("subject {name}")).to_string();
        let mut lines = diff.split_inclusive('\n');
        text.extend(lines.by_ref().take(LINES_SHOWN));
        if let more @ 1.. = lines.count() {
            let _ = writeln!(text, "... and {more} more lines");
        }
    }
    text
}

/// The first compared line on which two outcomes differ. A JVM's is `None` if its output ends before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FirstDifference {
    /// From 1.
    pub line: usize,
    #[serde(flatten)]
    pub values: Pair<Option<String>>,
}

impl FirstDifference {
    pub(crate) fn of(outcomes: &Pair<Outcome>, difference: Difference) -> Option<FirstDifference> {
        let texts = match difference {
            Difference::Stdout => outcomes.map(|outcome| visible(&outcome.stdout)),
            Difference::Stderr => outcomes.map(|outcome| visible(&outcome.stderr)),
            _ => return None,
        };
        let same = texts.subject.lines().zip(texts.reference.lines()).take_while(|(one, other)| one == other).count();
        Some(FirstDifference { line: same + 1, values: texts.map(|text| text.lines().nth(same).map(str::to_owned)) })
    }
}

/// The compared lines that only one JVM printed, after `-` for the reference or `+` for the subject.
pub(crate) fn changed_lines(Pair { subject, reference }: &Pair<Outcome>, comparison: Comparison) -> Vec<String> {
    let stderr = comparison.covers_stderr().then_some((&reference.stderr, &subject.stderr));
    let mut lines = Vec::new();
    for (old, new) in [(&reference.stdout, &subject.stdout)].into_iter().chain(stderr) {
        let (old, new) = (visible(old), visible(new));
        let diff = diff_lines(&old, &new);
        let changes = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal);
        lines.extend(changes.map(|change| format!("{}{}", change.tag(), change.value().trim_end_matches('\n'))));
    }
    lines
}

fn diff_lines<'a>(old: &'a str, new: &'a str) -> TextDiff<'a, 'a, 'a, str> {
    TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(old, new)
}

/// Escapes control characters and stray bytes, so that every difference shows and none drives the terminal.
fn visible(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() && !matches!(character, '\n' | '\t') {
                text.extend(character.escape_default());
            } else {
                text.push(character);
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Agree => f.write_str("the JVMs agree"),
            Verdict::Differ(difference) => difference.fmt(f),
            Verdict::NotCompared(excuse) => write!(f, "not compared: {excuse}"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Difference::Hang => "the subject hangs",
            Difference::Crash => "the subject crashes",
            Difference::Forbidden => "the subject gives a forbidden outcome",
            Difference::Status => "the exit status differs",
            Difference::Stdout => "standard output differs",
            Difference::Stderr => "standard error differs",
            Difference::Memory => "the memory figures differ",
        })
    }
}

impl fmt::Display for Excuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Excuse::ReferenceStopped => "the reference ran into the time or output limit",
            Excuse::ReferenceCrashed => "the reference crashed",
            Excuse::ResourceLimit => "the reference ran out of stack or heap",
            Excuse::Unconfirmed => "the reference did not repeat its answer",
            Excuse::NoFigures => "the reference gave no memory figures",
            Excuse::LinkOrder => "two methods fail to link, and either may be blamed",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(stdout: &[u8], stderr: &str, end: End) -> Outcome {
        Outcome::new(stdout, stderr, end)
    }

    #[test]
    fn wording_counts_unless_only_verdicts_are_compared() {
        let outcomes = Pair { subject: outcome(b"v", "a", End::Exit(0)), reference: outcome(b"v", "b", End::Exit(0)) };
        assert_eq!(judge(&outcomes, Comparison::Everything), Verdict::Differ(Difference::Stderr));
        assert_eq!(judge(&outcomes, Comparison::Verdict), Verdict::Agree);
    }

    #[test]
    fn two_failures_are_no_agreement() {
        for (end, excuse) in [(End::Timeout, Excuse::ReferenceStopped), (End::Signal(6), Excuse::ReferenceCrashed)] {
            let outcomes = Pair { subject: outcome(b"", "", end), reference: outcome(b"", "", end) };
            assert_eq!(judge(&outcomes, Comparison::Everything), Verdict::NotCompared(excuse));
        }
    }

    #[test]
    fn a_crash_counts_though_the_reference_gave_no_answer() {
        for end in [End::Timeout, End::Signal(6)] {
            let outcomes = Pair { subject: outcome(b"", "", End::Signal(11)), reference: outcome(b"", "", end) };
            assert_eq!(judge(&outcomes, Comparison::Everything), Verdict::Differ(Difference::Crash));
        }
    }

    #[test]
    fn two_builds_that_crash_in_one_function_are_not_compared() {
        let crash = |frame| outcome(b"", &format!("# Problematic frame:\n# V  [libjvm.so+{frame}\n"), End::Signal(6));
        let verdict =
            |frame| judge(&Pair { subject: crash(frame), reference: crash("0x1]  link(int)+0x2") }, Comparison::Output);
        assert_eq!(verdict("0x7]  link(long)+0x9"), Verdict::NotCompared(Excuse::ReferenceCrashed));
        assert_eq!(verdict("0x1]  load(int)+0x2"), Verdict::Differ(Difference::Crash));
    }

    #[test]
    fn invisible_differences_are_shown() {
        let outcomes =
            Pair { subject: outcome(b"a\xfe\r\n", "", End::Exit(0)), reference: outcome(b"a\xff\n", "", End::Exit(0)) };
        assert!(explain(&outcomes).ends_with("-a\\xff\n+a\\xfe\\r\n"));
    }
}
