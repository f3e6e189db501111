//! What a JVM says about its compilations of a program's methods.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::Outcome;

const LOG_FILE: &str = "compilations.xml";

/// How the classes of a program's methods are named, before their number.
const OWNER: &str = "Test$M";

/// The elements of HotSpot's log that say what a compiler did, and the attribute that tells their kinds apart.
const EVENTS: [(&str, &str); 15] = [
    ("uncommon_trap", "reason"),
    ("intrinsic", "id"),
    ("inline_fail", "reason"),
    ("dependency", "type"),
    ("phase", "name"),
    ("failure", "reason"),
    ("loop", "main_loop"),
    ("hot_throw", "reason"),
    ("eliminate_lock", "kind"),
    ("eliminate_allocation", ""),
    ("eliminate_boxing", ""),
    ("replace_string_concat", "arguments"),
    ("late_inline", ""),
    ("predicted_call", ""),
    ("virtual_call", ""),
];

/// The fullest log that a JVM offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logging {
    /// `-XX:+LogCompilation`.
    Xml,
    /// `-XX:+PrintCompilation`, in which the top tier is 4.
    Lines,
    None,
}

/// By the number of a method's class.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct CompileLog {
    /// The methods that the top tier compiled, whole or from a loop on. A class's `main` is none of them.
    pub compiled: BTreeSet<(usize, String)>,
    pub events: BTreeMap<usize, BTreeSet<String>>,
}

impl Logging {
    pub fn flags(self) -> Vec<String> {
        match self {
            Logging::Xml => {
                let file = format!("-XX:LogFile={LOG_FILE}");
                vec!["-XX:+UnlockDiagnosticVMOptions".to_owned(), "-XX:+LogCompilation".to_owned(), file]
            }
            Logging::Lines => vec!["-XX:+PrintCompilation".to_owned()],
            Logging::None => Vec::new(),
        }
    }
}

impl CompileLog {
    /// Adds what a run with those flags left in its folder, or printed. A JVM that crashed may have left nothing.
    pub fn read(&mut self, logging: Logging, folder: &Path, outcome: &Outcome) {
        match logging {
            Logging::Xml => {
                self.read_xml(&String::from_utf8_lossy(&std::fs::read(folder.join(LOG_FILE)).unwrap_or_default()))
            }
            Logging::Lines => self.read_lines(&outcome.stdout_text()),
            Logging::None => {}
        }
    }

    /// HotSpot writes one element on a line, and a log that was cut short is not well-formed.
    fn read_xml(&mut self, text: &str) {
        let mut task = None;
        for line in text.lines() {
            let element = line.trim_start_matches('<').split([' ', '>', '/']).next().unwrap_or_default();
            let method = || generated(&attribute(line, "method")?.replacen(' ', "::", 1));
            match element {
                "task" => task = method().map(|(number, _)| number),
                "nmethod" if attribute(line, "compiler").is_some_and(|name| !name.eq_ignore_ascii_case("c1")) => {
                    self.compiled.extend(method());
                }
                _ => {
                    if let (Some(number), Some((_, kind))) = (task, EVENTS.iter().find(|(name, _)| *name == element)) {
                        let kind = attribute(line, kind).unwrap_or_default();
                        self.events.entry(number).or_default().insert(format!("{element} {kind}"));
                    }
                }
            }
        }
    }

    fn read_lines(&mut self, text: &str) {
        for line in text.lines() {
            let Some(start) = line.find(OWNER) else { continue };
            let (columns, Some((number, name))) = (&line[..start], generated(&line[start..])) else { continue };
            let remark = line.split_once("bytes)").map_or("", |(_, remark)| remark.trim());
            let entry = if columns.contains('%') { "loop" } else { "method" };
            let events = self.events.entry(number).or_default();
            // How often a thing happens to one method is news too.
            let event = format!("{entry} {remark}");
            let times = events.iter().filter(|earlier| earlier.starts_with(&format!("{event} #"))).count();
            events.insert(format!("{event} #{times}"));
            if remark.is_empty() && columns.trim_end().ends_with(" 4") {
                self.compiled.insert((number, name));
            } else if remark.starts_with("COMPILE SKIPPED") {
                self.compiled.remove(&(number, name));
            }
        }
    }
}

fn attribute<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.split_once(&format!(" {name}='"))?.1.split('\'').next()
}

/// The class's number and the rest of the name, in a text that starts like `Test$M7::test`.
fn generated(text: &str) -> Option<(usize, String)> {
    let name = text.strip_prefix(OWNER)?.split(' ').next()?;
    let (number, rest) = name.split_at(name.find(|it: char| !it.is_ascii_digit())?);
    // The JDK writes the classes of lambdas.
    if rest == "::main" || rest.contains("$$") { None } else { Some((number.parse().ok()?, rest.to_owned())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_top_tier_counts_in_lines() {
        let mut log = CompileLog::default();
        log.read_lines(
            "  40   1       3       Test$M0::test (9 bytes)\n\
               41   2 %     4       Test$M1::test @ 5 (9 bytes)\n\
               42   3       4       Test$M1::test (9 bytes)\n\
               43   4       4       Test$M1::main (9 bytes)\n\
               44   5       4       Test$M2::test (9 bytes)\n\
               45   5       4       Test$M2::test (9 bytes)   COMPILE SKIPPED: too large\n",
        );
        assert_eq!(log.compiled, [(1, "::test".to_owned())].into());
    }

    #[test]
    fn events_belong_to_the_task_around_them() {
        let mut log = CompileLog::default();
        log.read_xml(
            "<nmethod compile_id='1' compiler='c1' method='Test$M3 test (I)J'/>\n\
             <nmethod compile_id='2' compiler='c2' method='Test$M4 test (I)J'/>\n\
             <task compile_id='2' method='Test$M4 test (I)J'>\n<intrinsic id='_min' nodes='3'/>\n</task>\n\
             <task compile_id='3' method='java.lang.Math max (II)I'>\n<intrinsic id='_max' nodes='3'/>\n",
        );
        assert_eq!(log.compiled, [(4, "::test".to_owned())].into());
        assert_eq!(log.events, [(4, ["intrinsic _min".to_owned()].into())].into());
    }
}
