//! The changes of a snapshot, for a terminal, a pull request or a browser. Each form starts with the summary.

use std::fmt::Write;

use minijinja::{Environment, UndefinedBehavior, context};
use serde::Serialize;

use super::change::{Change, ClassChange, CodeSize, Status};

/// A comment on a pull request can have 65,536 characters at GitHub. This leaves room for a heading.
const MARKDOWN_LIMIT: usize = 60_000;

pub struct Report<'r> {
    changes: &'r [Change<'r>],
    class_count: usize,
}

/// A line of the summary.
#[derive(Serialize)]
struct Row {
    is_member: bool,
    status: &'static str,
    name: String,
    size: String,
}

impl<'r> Report<'r> {
    /// `class_count` is that of the current snapshot.
    pub fn new(changes: &'r [Change<'r>], class_count: usize) -> Self {
        Self { changes, class_count }
    }

    fn classes(&self) -> impl Iterator<Item = &ClassChange<'r>> {
        self.changes.iter().flat_map(|change| &change.classes)
    }

    /// How many classes are in each state, as a sentence.
    pub fn counts(&self) -> String {
        let count = |status| self.classes().filter(|class| class.status == status).count();
        let (changed, new) = (count(Status::Changed) + count(Status::Moved), count(Status::New));
        let same = self.class_count.saturating_sub(changed + new);
        format!("{same} unchanged, {changed} changed, {new} new, {} missing.", count(Status::Missing))
    }

    /// The change in the size of all the code, as a sentence.
    fn growth(&self) -> String {
        let saved: usize = self.classes().filter_map(|class| class.code_size.saved).sum();
        let current: usize = self.classes().filter_map(|class| class.code_size.current).sum();
        match current.abs_diff(saved) {
            0 => "The code has the same size.".to_owned(),
            by => format!("The code is {} {}.", bytes(by), if current > saved { "larger" } else { "smaller" }),
        }
    }

    fn rows(&self) -> Vec<Row> {
        let row = |is_member, status, name: &str, size| {
            let status = match (status, is_member) {
                (Status::New, false) => "new",
                (Status::New, true) => "added",
                (Status::Missing, false) => "missing",
                (Status::Missing, true) => "removed",
                (Status::Changed, _) => "changed",
                (Status::Moved, _) => "moved",
            };
            Row { is_member, status, name: name.replace(char::is_control, "\u{fffd}"), size: describe(size) }
        };
        let mut rows = Vec::new();
        for class in self.classes() {
            rows.push(row(false, class.status, class.name, class.code_size));
            rows.extend(class.members.iter().map(|member| row(true, member.status, member.name, member.code_size)));
        }
        rows
    }

    /// A line for each class and member that differs. Empty if none does.
    pub fn summary(&self) -> String {
        let mut text = String::new();
        for Row { is_member, status, name, size } in self.rows() {
            let size = if size.is_empty() { size } else { format!("  [{size}]") };
            let _ = writeln!(text, "{}{status}: {name}{size}", if is_member { "  " } else { "" });
        }
        if text.is_empty() { text } else { text + &self.growth() + "\n" }
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("**Bytecode:** {}", self.counts());
        if self.changes.is_empty() {
            return text + "\n";
        }
        let _ = writeln!(text, " {}\n", self.growth());
        let rows = self.rows();
        for (done, Row { is_member, status, name, size }) in rows.iter().enumerate() {
            let size = if size.is_empty() { String::new() } else { format!(": {size}") };
            let fence = fence_for(name, 1);
            let line = format!("{}- {status} {fence} {name} {fence}{size}\n", if *is_member { "  " } else { "" });
            if text.len() + line.len() > MARKDOWN_LIMIT / 2 {
                let _ = writeln!(text, "- and {} more", rows.len() - done);
                break;
            }
            text += &line;
        }
        let mut left_out = 0;
        for change in self.changes {
            let (path, fence) = (minijinja::HtmlEscape(change.path), fence_for(&change.diff, 3));
            let path = path.to_string().replace(char::is_control, "\u{fffd}");
            let block =
                format!("\n<details><summary>{path}</summary>\n\n{fence}diff\n{}{fence}\n\n</details>\n", change.diff);
            if text.len() + block.len() <= MARKDOWN_LIMIT {
                text += &block;
            } else {
                left_out += 1;
            }
        }
        if left_out > 0 {
            let _ = writeln!(text, "\nDiffs that were too long to include: {left_out}.");
        }
        text
    }

    /// A page that needs no other file.
    pub fn html(&self) -> String {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        let values = context! {
            counts => self.counts(),
            growth => self.growth(),
            rows => minijinja::value::Serde(self.rows()),
            changes => minijinja::value::Serde(self.changes),
        };
        // The name's extension makes the template escape all that is put into it.
        let page = environment.render_named_str("report.html", include_str!("report.html"), values);
        page.expect("the template is part of the program")
    }
}

fn describe(size: CodeSize) -> String {
    match (size.saved, size.current) {
        (Some(saved), Some(current)) if saved != current => {
            format!("{saved} to {}, {:+}", bytes(current), current as i128 - saved as i128)
        }
        (None | Some(0), None | Some(0)) => String::new(),
        (saved, current) => bytes(current.or(saved).unwrap_or_default()),
    }
}

fn bytes(count: usize) -> String {
    if count == 1 { "1 byte".to_owned() } else { format!("{count} bytes") }
}

/// Backticks, at least `least`, that nothing in `text` can close.
fn fence_for(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
