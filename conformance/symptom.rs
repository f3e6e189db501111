//! What a difference looks like, so that it can be recognised: as known, as seen before, or after an edit.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::Deserialize;

use crate::generators::Kind;
use crate::oracle::{Comparison, Difference, Verdict, changed_lines, judge};
use crate::{End, Error, Outcome, Pair, Result};

/// The kind of a difference, and its first line from each JVM, without numbers and generated names.
pub(crate) fn symptom(outcomes: &Pair<Outcome>, comparison: Comparison) -> String {
    static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"generated[./][\w./$]+|[0-9a-f]*[0-9][0-9a-f]*|\B[a-f]+$").expect("the pattern is valid")
    });
    let Verdict::Differ(difference) = judge(outcomes, comparison) else { return String::new() };
    if difference == Difference::Crash {
        return format!("{difference}\n{}", INCIDENTAL.replace_all(&outcomes.subject.crash_site(), "#"));
    }
    let lines = if difference.is_in_output() { changed_lines(outcomes, comparison) } else { Vec::new() };
    let first = ['-', '+'].into_iter().filter_map(|sign| lines.iter().find(|line| line.starts_with(sign)));
    first.fold(difference.to_string(), |text, line| text + "\n" + &INCIDENTAL.replace_all(line, "#"))
}

/// Differences that a user has accepted, each with a reason.
#[derive(Clone, Debug, Default)]
pub struct Known(Vec<Rule>);

#[derive(Clone, Debug)]
struct Rule {
    entry: Entry,
    pattern: Regex,
    message: Option<Regex>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    reason: String,
    pattern: String,
    /// The entry holds only where this matches a line of standard error, from either JVM.
    message: Option<String>,
    generator: Option<Kind>,
    /// Only with this does an entry cover a crash, a hang or another exit status.
    difference: Option<Difference>,
}

impl Known {
    const FORMAT: u32 = 1;

    /// What stands for [`Known::between_releases`] in place of a path.
    const RELEASES: &str = "jdk-releases";

    /// The ways in which HotSpot's releases differ from each other.
    pub fn between_releases() -> Known {
        Known::parse(include_str!("jdk-releases.json")).expect("the shipped file is valid")
    }

    pub fn load(path: &Path) -> Result<Known> {
        if path == Known::RELEASES && !path.exists() {
            return Ok(Known::between_releases());
        }
        Known::parse(cupping_classpath::read_file(path)?)
            .map_err(|reason| Error::BadFile { path: path.to_owned(), reason })
    }

    fn parse(text: impl AsRef<[u8]>) -> Result<Known, String> {
        #[derive(Deserialize)]
        struct File {
            known: Vec<Entry>,
        }
        let File { known } = crate::stored::parse(text.as_ref(), Known::FORMAT)?;
        let compile = |pattern: &str| Regex::new(pattern).map_err(|error| format!("the pattern `{pattern}`: {error}"));
        let mut rules = Vec::new();
        for entry in known {
            if entry.reason.trim().is_empty() {
                return Err(format!("the pattern `{}` has no reason", entry.pattern));
            }
            let (pattern, message) = (compile(&entry.pattern)?, entry.message.as_deref().map(compile).transpose()?);
            rules.push(Rule { entry, pattern, message });
        }
        Ok(Known(rules))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The reason for a difference, if it is known. Every changed line must be, so that none hides a new one.
    pub fn reason(&self, generator: Option<Kind>, outcomes: &Pair<Outcome>, comparison: Comparison) -> Option<&str> {
        let Verdict::Differ(difference) = judge(outcomes, comparison) else { return None };
        // HotSpot may end a crash with an exit status, and an entry may name either.
        let exited = difference == Difference::Crash && matches!(outcomes.subject.end, End::Exit(_));
        let covers = |only| only == difference || only == Difference::Status && exited;
        let errors = outcomes.map(Outcome::stderr_text);
        let is_said =
            |message: &Regex| errors.subject.lines().chain(errors.reference.lines()).any(|line| message.is_match(line));
        let applies = |Rule { entry, message, .. }: &&Rule| {
            entry.generator.is_none_or(|only| Some(only) == generator)
                && entry.difference.map_or(difference.is_in_output(), covers)
                && message.as_ref().is_none_or(is_said)
        };
        let rules: Vec<_> = self.0.iter().filter(applies).collect();
        rules.first()?;
        let reason = |line: &str| Some(rules.iter().find(|rule| rule.pattern.is_match(line))?.entry.reason.as_str());
        if difference.is_in_output() {
            let reasons: Option<Vec<_>> = changed_lines(outcomes, comparison).iter().map(|line| reason(line)).collect();
            reasons?.first().copied()
        } else {
            outcomes.subject.transcript().lines().find_map(reason)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcomes(subject: &str, reference: &str, end: End) -> Pair<Outcome> {
        let outcome = |text: &str, end| Outcome::new(text, "", end);
        Pair { subject: outcome(subject, end), reference: outcome(reference, End::Exit(0)) }
    }

    #[test]
    fn a_known_line_hides_neither_a_new_line_nor_a_crash() {
        let known = Known::parse(r#"{"format": 1, "known": [{"reason": "wording", "pattern": "^[-+]caught"}]}"#);
        let known = known.unwrap();
        let reason =
            |subject, end| known.reason(None, &outcomes(subject, "caught a\nI1\n", end), Comparison::Everything);
        assert_eq!(reason("caught b\nI1\n", End::Exit(0)), Some("wording"));
        assert_eq!(reason("caught b\nI2\n", End::Exit(0)), None);
        assert_eq!(reason("+caught b\n", End::Signal(11)), None);
    }

    #[test]
    fn a_crash_is_known_by_what_the_subject_printed() {
        let entry = r#"{"reason": "no jsr", "pattern": "jsr", "difference": "crash", "generator": "code"}"#;
        let known = Known::parse(format!("\u{feff}{{\"format\": 1,\r\n\"known\": [{entry}]}}")).unwrap();
        let reason = |kind, text| known.reason(Some(kind), &outcomes(text, "", End::Signal(6)), Comparison::Everything);
        assert_eq!(reason(Kind::Code, "panic: jsr"), Some("no jsr"));
        assert_eq!(reason(Kind::Code, "panic: ret"), None);
        assert_eq!(reason(Kind::Jit, "panic: jsr"), None);
    }

    #[test]
    fn an_entry_with_a_message_holds_only_beside_it() {
        let mut outcomes = outcomes("caught java.lang.AbstractMethodError\n", "", End::Exit(0));
        let is_known = |outcomes: &_| {
            Known::between_releases().reason(Some(Kind::Classes), outcomes, Comparison::Output).is_some()
        };
        assert!(!is_known(&outcomes));
        outcomes.reference.stderr = "Conflicting default methods: A.m B.m\n".into();
        assert!(is_known(&outcomes));
    }

    #[test]
    fn bad_entries_are_refused() {
        for (entry, error) in [
            (r#""reason": " ", "pattern": "x""#, "has no reason"),
            (r#""reason": "r", "pattern": "(""#, "the pattern `(`"),
            (r#""reason": "r", "pattern": "x", "generater": "code""#, "unknown field"),
        ] {
            assert!(Known::parse(format!(r#"{{"format": 1, "known": [{{{entry}}}]}}"#)).unwrap_err().contains(error));
        }
    }

    #[test]
    fn symptoms_ignore_numbers_but_not_words() {
        let of = |subject, reference| symptom(&outcomes(subject, reference, End::Exit(0)), Comparison::Everything);
        assert_eq!(of("I1f\n", "Iff\n"), of("I7\n", "I80\n"));
        assert_ne!(of("I1\n", "I2\n"), of("J1\n", "J2\n"));
    }
}
