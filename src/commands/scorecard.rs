//! Prints what a subject has passed, by opcode and by section of the specification.

use std::io::{self, Write};

use cupping_conformance::campaign::{Item, Scorecard, Status};

/// More names than this are only counted. `--json` and `report --html` have them all.
const MOST_NAMED: usize = 24;

pub fn print(out: &mut impl Write, Scorecard { opcodes, sections }: &Scorecard) -> io::Result<()> {
    let width = sections.iter().map(|section| section.title.len()).max().unwrap_or(0);
    writeln!(out, "\n{:width$}    passed  failed  not reached", "scorecard")?;
    let rows = sections.iter().map(|section| (section.title, &section.items));
    for (title, items) in [("opcodes", opcodes)].into_iter().chain(rows) {
        let [passed, failed, rest] =
            [Status::Passed, Status::Failed, Status::NotReached].map(|it| with(items, it).len());
        if passed + failed > 0 {
            writeln!(out, "  {title:width$} {passed:>7} {failed:>7} {rest:>12}")?;
        }
    }
    let untouched = sections.iter().filter(|section| section.status == Status::NotReached);
    let numbers: Vec<_> =
        untouched.map(|section| section.title.trim_end_matches(|it: char| !it.is_ascii_digit())).collect();
    if !numbers.is_empty() {
        writeln!(out, "sections not reached: {}", numbers.join(", "))?;
    }
    for section in sections {
        for Item { name, smallest, .. } in with(&section.items, Status::Failed) {
            let case = smallest.as_ref().map_or("a known difference".to_owned(), |folder| folder.display().to_string());
            writeln!(out, "failed: {name} ({}): {case}", section.title)?;
        }
    }
    let names: Vec<_> = with(opcodes, Status::NotReached).iter().map(|item| item.name).collect();
    if (1..=MOST_NAMED).contains(&names.len()) {
        writeln!(out, "opcodes not reached: {}", names.join(", "))?;
    }
    Ok(())
}

fn with(items: &[Item], status: Status) -> Vec<&Item> {
    items.iter().filter(|item| item.status == status).collect()
}
