//! How close each memory figure must be, and why.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::Figures;
use crate::Pair;

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub group: &'static str,
    pub name: String,
    /// `None` where a JVM does not offer the figure.
    #[serde(flatten)]
    pub values: Pair<Option<i64>>,
    #[serde(flatten)]
    pub rule: Rule,
    pub agrees: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "rule")]
pub enum Rule {
    Exact,
    /// The difference may be a share of the reference's figure, plus a constant.
    Within {
        percent: i64,
        plus: i64,
    },
    Information,
}

/// What it means when only one JVM has a figure.
#[derive(Clone, Copy)]
enum Absent {
    Zero,
    /// An older release or another collector cannot give it.
    NotOffered,
    /// It depends on what happened to be in the heap.
    NoRow,
}

struct Group {
    tag: &'static str,
    title: &'static str,
    rule: Rule,
    absent: Absent,
    needs: Needs,
}

/// What it takes for a rule to hold.
#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    /// Both JVMs were watched from the program's start.
    Start,
    /// That, and both interpret.
    Interpreters,
}

const fn firm(tag: &'static str, title: &'static str, rule: Rule, absent: Absent) -> Group {
    Group { tag, title, rule, absent, needs: Needs::Nothing }
}

const fn fragile(tag: &'static str, title: &'static str, percent: i64, plus: i64, absent: Absent) -> Group {
    Group { tag, title, rule: Rule::Within { percent, plus }, absent, needs: Needs::Interpreters }
}

const KIB: i64 = 1 << 10;
const MIB: i64 = 1 << 20;

const GROUPS: &[Group] = &[
    // Loading and linking allocate too, and stack traces are each JVM's own objects.
    fragile("allocated", "Bytes allocated", 5, MIB, Absent::NotOffered),
    firm("size", "Bytes in an object", Rule::Exact, Absent::NotOffered),
    firm("instance size", "Bytes in an object", Rule::Exact, Absent::NoRow),
    firm("instances", "Live instances at exit", Rule::Exact, Absent::Zero),
    firm("bytes", "Live bytes at exit", Rule::Exact, Absent::Zero),
    // Each JVM has objects of its own for the classes, constants and call sites that the program brought in.
    Group { needs: Needs::Start, ..fragile("added", "Live bytes at exit", 5, 128 * KIB, Absent::NotOffered) },
    // This includes all that a JVM made before the program began.
    firm("live", "Live bytes at exit", Rule::Information, Absent::NotOffered),
    firm("capacity", "Capacity", Rule::Exact, Absent::NotOffered),
    // Allocation buffers waste a JVM's own share of eden, and a run may end just before a collection.
    fragile("collections", "Collections", 10, 1, Absent::NotOffered),
    // Method handles spin classes, and how many depends on the JVM's intrinsics.
    fragile("classes", "Classes", 10, 50, Absent::NotOffered),
    // A JVM interns names for reflection and stack traces as it sees fit.
    fragile("strings", "StringTable", 10, 300, Absent::NotOffered),
    firm("direct", "Direct memory at exit", Rule::Exact, Absent::NotOffered),
    // Metadata and code have each JVM's own sizes, and the rest depends on when collections fell.
    firm("used", "Used at exit", Rule::Information, Absent::NotOffered),
    firm("committed", "Committed at exit", Rule::Information, Absent::NotOffered),
    firm("peak", "Peak use", Rule::Information, Absent::NotOffered),
    firm("pauses", "Milliseconds in collections", Rule::Information, Absent::NotOffered),
];

pub fn compare(figures: &Pair<&Figures>, all_interpret: bool) -> Vec<Row> {
    let value = |tag: &str, name: &str| figures.map(|figures| figures.values.get(&(tag.into(), name.into())).copied());
    let from_start = value("start", "late") == Pair::default();
    let keys: BTreeSet<_> = figures.reference.values.keys().chain(figures.subject.values.keys()).collect();
    let mut rows = Vec::new();
    for group in GROUPS {
        for (_, name) in keys.iter().filter(|(tag, _)| tag == group.tag) {
            let mut values = value(group.tag, name);
            let holds = match group.needs {
                Needs::Nothing => true,
                Needs::Start => from_start,
                Needs::Interpreters => from_start && all_interpret,
            };
            let mut rule = if holds { group.rule } else { Rule::Information };
            match group.absent {
                _ if values.subject.is_some() && values.reference.is_some() => {}
                Absent::Zero => values = values.map(|value| value.or(Some(0))),
                Absent::NotOffered => rule = Rule::Information,
                Absent::NoRow => continue,
            }
            rows.push(Row { group: group.title, name: name.clone(), agrees: rule.admits(&values), values, rule });
        }
    }
    rows
}

impl Rule {
    fn admits(self, values: &Pair<Option<i64>>) -> bool {
        match (self, values.subject.zip(values.reference)) {
            (Rule::Information, _) => true,
            (_, None) => false,
            (Rule::Exact, Some((subject, reference))) => subject == reference,
            (Rule::Within { percent, plus }, Some((subject, reference))) => {
                subject.abs_diff(reference) <= (reference.saturating_abs().saturating_mul(percent) / 100 + plus) as u64
            }
        }
    }
}

impl Row {
    /// For a table: the name, the reference's and the subject's figures, the rule, and a mark if it is broken.
    pub fn cells(&self) -> [String; 5] {
        let Pair { subject, reference } =
            self.values.map(|value| value.map_or("-".to_owned(), |value| value.to_string()));
        let mark = if self.agrees { "" } else { "DIFFERS" };
        [self.name.clone(), reference, subject, self.rule.to_string(), mark.to_owned()]
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Rule::Exact => f.write_str("exact"),
            Rule::Within { percent, plus: plus @ MIB.. } => write!(f, "within {percent}% + {} MiB", plus / MIB),
            Rule::Within { percent, plus: plus @ KIB.. } => write!(f, "within {percent}% + {} KiB", plus / KIB),
            Rule::Within { percent, plus } => write!(f, "within {percent}% + {plus}"),
            Rule::Information => f.write_str("for information"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdicts(subject: &str, reference: &str, all_interpret: bool) -> Vec<(Rule, bool)> {
        let parse = |text: &&str| Figures::parse(&format!("figure\t{}", text.replace(' ', "\t")));
        let figures = Pair { subject, reference }.map(parse);
        compare(&figures.map(|figures| figures), all_interpret).iter().map(|row| (row.rule, row.agrees)).collect()
    }

    #[test]
    fn a_tolerance_has_an_edge_and_needs_two_interpreters() {
        let rule = Rule::Within { percent: 10, plus: 1 };
        assert_eq!(verdicts("collections Copy 23", "collections Copy 20", true), [(rule, true)]);
        assert_eq!(verdicts("collections Copy 16", "collections Copy 20", true), [(rule, false)]);
        assert_eq!(verdicts("collections Copy 16", "collections Copy 20", false), [(Rule::Information, true)]);
    }

    #[test]
    fn a_figure_that_one_jvm_lacks_is_for_information() {
        assert_eq!(verdicts("collections G1 3", "collections Copy 20", true), [(Rule::Information, true); 2]);
    }

    #[test]
    fn a_class_that_lives_on_one_jvm_only_differs() {
        assert_eq!(verdicts("instances Leak 1", "", true), [(Rule::Exact, false)]);
    }
}
