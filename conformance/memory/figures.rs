//! Reads what `Observer.java` wrote: a tag and its fields on each line, between tabs.

use std::collections::BTreeMap;

use serde::Serialize;

/// Packages that are not the program's own.
const FOREIGN: [&str; 6] = ["java.", "javax.", "jdk.", "sun.", "com.sun.", "cupping.driver."];

#[derive(Debug, Default)]
pub struct Figures {
    /// By group and name.
    pub values: BTreeMap<(String, String), i64>,
    pub pools: Vec<Series>,
    pub failure: Option<String>,
}

/// One pool over the run.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Series {
    pub name: String,
    pub microseconds: Vec<i64>,
    pub used: Vec<i64>,
    pub committed: Vec<i64>,
}

impl Figures {
    pub fn parse(text: &str) -> Figures {
        let failure = Some("it did not start the program, or ended without running shutdown hooks".to_owned());
        let mut figures = Figures { failure, ..Figures::default() };
        for line in text.lines() {
            // Only the last line of a JVM that was cut short can be unreadable, and then `end` is missing.
            let _ = figures.read(line);
        }
        figures
    }

    fn read(&mut self, line: &str) -> Option<()> {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["figure", group, name, value] => *self.entry(group, name) = value.parse().ok()?,
            ["pool", name] => self.pools.push(Series { name: name.to_owned(), ..Series::default() }),
            ["sample", numbers] => {
                let numbers: Vec<i64> = serde_json::from_str(numbers).ok()?;
                let (&time, usages) = numbers.split_first()?;
                for (pool, &[used, committed]) in self.pools.iter_mut().zip(usages.as_chunks().0) {
                    pool.microseconds.push(time);
                    pool.used.push(used);
                    pool.committed.push(committed);
                }
            }
            ["histogram", row] => {
                let (name, instances, bytes) = own_class(row)?;
                *self.entry("instances", &name) += instances;
                *self.entry("bytes", &name) += bytes;
            }
            ["seen", row] => {
                let (name, instances, bytes) = own_class(row).filter(|(name, ..)| !name.contains(['[', '/']))?;
                *self.entry("instance size", &name) = bytes.checked_div(instances)?;
            }
            ["failure", reason] => self.failure = Some(reason.to_owned()),
            ["end"] => self.failure = None,
            _ => {}
        }
        Some(())
    }

    fn entry(&mut self, group: &str, name: &str) -> &mut i64 {
        self.values.entry((group.to_owned(), name.to_owned())).or_default()
    }
}

/// The name, instances and bytes in a histogram's row, such as `7: 2 48 [Lapp.Item; (app@1)`.
fn own_class(row: &str) -> Option<(String, i64, i64)> {
    let [_, instances, bytes, name, ref module @ ..] = row.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let element = if name.starts_with('[') { name.trim_start_matches('[').strip_prefix('L')? } else { name };
    let owners = [element, module.first().map_or("", |module| module.trim_start_matches('('))];
    if FOREIGN.iter().any(|package| owners.iter().any(|owner| owner.starts_with(package))) {
        return None;
    }
    // A hidden class is named after its address, and a lambda also after a counter.
    let name = match name.split_once("$$Lambda").map(|(host, _)| format!("{host}$$Lambda")) {
        Some(lambda) => lambda + "/*",
        None => name.split_once('/').map_or(name.to_owned(), |(hidden, _)| format!("{hidden}/*")),
    };
    Some((name, instances.parse().ok()?, bytes.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_programs_classes_count_and_lambdas_count_together() {
        let rows = [
            " num #instances #bytes class name (module)",
            "1: 9 900 [B (java.base@17)",
            "2: 9 900 org.xml.sax.Thing (java.xml@17)",
            "3: 2 48 [Lapp.Item; (app@1)",
            "4: 1 16 app.Main$$Lambda$14/0x01",
            "5: 1 24 app.Main$$Lambda$15/0x02",
            "Total 22 1888",
        ];
        let figures = Figures::parse(&rows.map(|row| format!("histogram\t{row}\n")).concat());
        let bytes = figures.values.iter().filter(|((group, _), _)| group == "bytes");
        let bytes: Vec<_> = bytes.map(|((_, name), &bytes)| (name.as_str(), bytes)).collect();
        assert_eq!(bytes, [("[Lapp.Item;", 48), ("app.Main$$Lambda/*", 40)]);
        assert!(figures.failure.is_some());
    }
}
