//! How one dump differs from the saved one: as a summary, and as a unified diff.
//!
//! Lambdas and anonymous classes look much alike, and a plain diff would mix up their lines. So the classes of the two
//! files are paired first, then the members of each pair, and only then the lines.

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::outline::{self, Class, Part, PartKind};

/// After this time on one file, the rest of its diff is right but not the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

/// The unchanged lines on each side of a change, as `diff -u` has them.
const CONTEXT: usize = 3;

/// A file that is not what was saved.
#[derive(Serialize)]
pub struct Change<'s> {
    pub path: &'s str,
    pub status: Status,
    pub classes: Vec<ClassChange<'s>>,
    /// A unified diff from the saved text to the current one.
    pub diff: String,
    #[serde(skip)]
    pub(super) current: Option<&'s str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    New,
    Changed,
    Missing,
    /// The same, at another place in the file.
    Moved,
}

#[derive(Serialize)]
pub struct ClassChange<'s> {
    pub name: &'s str,
    pub status: Status,
    pub code_size: CodeSize,
    /// Empty for a new or missing class.
    pub members: Vec<MemberChange<'s>>,
}

#[derive(Serialize)]
pub struct MemberChange<'s> {
    /// The declaration, without modifiers.
    pub name: &'s str,
    pub status: Status,
    pub code_size: CodeSize,
}

/// In bytes, where there is code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct CodeSize {
    pub saved: Option<usize>,
    pub current: Option<usize>,
}

impl<'s> Change<'s> {
    pub(super) fn new(path: &'s str, saved: Option<&'s str>, current: Option<&'s str>) -> Self {
        let deadline = Instant::now() + PATIENCE;
        let [old, new] = [saved, current].map(|text| outline::classes(text.unwrap_or_default()));
        let pairs = pair(&old, &new, deadline);
        let mut diff = Diff { lines: Vec::new(), places: Vec::new(), deadline };
        for &pair in &pairs {
            diff.add_class(pair);
        }
        let classes = outcomes(&pairs).into_iter().map(|(status, pair)| ClassChange::new(status, pair, deadline));
        let status = match (saved, current) {
            (None, _) => Status::New,
            (_, None) => Status::Missing,
            _ => Status::Changed,
        };
        Change { path, status, classes: classes.collect(), diff: diff.unified(path), current }
    }
}

impl<'s> ClassChange<'s> {
    fn new(status: Status, (old, new): Pair<'_, Class<'s>>, deadline: Instant) -> Self {
        let mut members = Vec::new();
        if let (Some(old), Some(new)) = (old, new) {
            for (status, (old, new)) in outcomes(&pair(&old.parts, &new.parts, deadline)) {
                let code_size =
                    CodeSize { saved: old.and_then(Part::code_size), current: new.and_then(Part::code_size) };
                members.extend(new.or(old).and_then(Part::title).map(|name| MemberChange { name, status, code_size }));
            }
        }
        let code_size = CodeSize { saved: old.map(Class::code_size), current: new.map(Class::code_size) };
        ClassChange { name: new.or(old).map_or("", |class| class.name), status, code_size, members }
    }
}

/// A class or a part of one.
trait Unit {
    /// What stays the same while it is edited.
    fn identity(&self) -> impl Hash + Ord;

    /// The text, without the blank line that only says that something follows.
    fn content(&self) -> &str;
}

impl Unit for Class<'_> {
    fn identity(&self) -> impl Hash + Ord {
        self.name
    }

    fn content(&self) -> &str {
        self.text.trim_end()
    }
}

impl Unit for Part<'_> {
    fn identity(&self) -> impl Hash + Ord {
        Part::identity(self)
    }

    fn content(&self) -> &str {
        self.text.trim_end()
    }
}

/// A saved unit and a current one, at least one of which is there.
type Pair<'u, U> = (Option<&'u U>, Option<&'u U>);

/// Pairs, in order, the units that are the same, and between those the ones with the same identity.
fn pair<'u, U: Unit>(old: &'u [U], new: &'u [U], deadline: Instant) -> Vec<Pair<'u, U>> {
    let mut pairs = Vec::new();
    let [old_texts, new_texts] = [old, new].map(|units| Vec::from_iter(units.iter().map(U::content)));
    for (is_equal, in_old, in_new) in runs(&old_texts, &new_texts, deadline) {
        let (old, new) = (&old[in_old], &new[in_new]);
        if is_equal {
            pairs.extend(old.iter().map(Some).zip(new.iter().map(Some)));
            continue;
        }
        let [old_keys, new_keys] = [old, new].map(|units| Vec::from_iter(units.iter().map(U::identity)));
        for (is_equal, in_old, in_new) in runs(&old_keys, &new_keys, deadline) {
            if is_equal {
                pairs.extend(old[in_old].iter().map(Some).zip(new[in_new].iter().map(Some)));
            } else {
                pairs.extend(old[in_old].iter().map(|unit| (Some(unit), None)));
                pairs.extend(new[in_new].iter().map(|unit| (None, Some(unit))));
            }
        }
    }
    pairs
}

/// The stretches that are equal, and those between them.
fn runs<T: Hash + Ord>(old: &[T], new: &[T], deadline: Instant) -> Vec<(bool, Range<usize>, Range<usize>)> {
    let (mut runs, mut old_end, mut new_end) = (Vec::new(), 0, 0);
    for step in capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline)) {
        // Only the lengths are used: the library's empty ranges need not lie where the step does.
        let (in_old, in_new) = (old_end..old_end + step.old_range().len(), new_end..new_end + step.new_range().len());
        (old_end, new_end) = (in_old.end, in_new.end);
        runs.push((step.tag() == DiffTag::Equal, in_old, in_new));
    }
    runs
}

/// What has happened to the units that are not as they were. One that left a place and came to another is one unit.
fn outcomes<'u, U: Unit>(pairs: &[Pair<'u, U>]) -> Vec<(Status, Pair<'u, U>)> {
    let mut left: HashMap<_, Vec<usize>> = HashMap::new();
    for (position, pair) in pairs.iter().enumerate().rev() {
        if let (Some(old), None) = pair {
            left.entry(old.identity()).or_default().push(position);
        }
    }
    let mut pairs: Vec<_> = pairs.iter().map(|&pair| (false, pair)).collect();
    for position in 0..pairs.len() {
        if let (None, Some(new)) = pairs[position].1
            && let Some(earlier) = left.get_mut(&new.identity()).and_then(Vec::pop)
        {
            pairs[position] = (true, (pairs[earlier].1.0.take(), Some(new)));
        }
    }
    let outcome = |(has_moved, pair): (bool, Pair<'u, U>)| match pair {
        (Some(old), Some(new)) if old.content() != new.content() => Some((Status::Changed, pair)),
        (Some(_), Some(_)) if has_moved => Some((Status::Moved, pair)),
        (Some(_), None) => Some((Status::Missing, pair)),
        (None, Some(_)) => Some((Status::New, pair)),
        _ => None,
    };
    pairs.into_iter().filter_map(outcome).collect()
}

struct Diff<'s> {
    lines: Vec<Line<'s>>,
    /// The classes and members that the lines are in.
    places: Vec<(&'s str, Option<&'s str>)>,
    deadline: Instant,
}

struct Line<'s> {
    /// A space, a minus or a plus.
    sign: char,
    text: &'s str,
    place: usize,
}

impl<'s> Diff<'s> {
    fn add_class(&mut self, (old, new): Pair<'_, Class<'s>>) {
        let name = new.or(old).map_or("", |class| class.name);
        let [old, new] = [old, new].map(|class| class.map_or(&[][..], |class| &class.parts));
        for (old_part, new_part) in pair(old, new, self.deadline) {
            let is_whole_class = old.is_empty() || new.is_empty();
            let member = new_part.or(old_part).filter(|part| !is_whole_class && part.kind != PartKind::Heading);
            self.places.push((name, member.and_then(Part::title)));
            let [old, new] = [old_part, new_part].map(|part| Vec::from_iter(part.map_or("", |part| part.text).lines()));
            for (is_equal, in_old, in_new) in runs(&old, &new, self.deadline) {
                self.add_lines(if is_equal { ' ' } else { '-' }, &old[in_old]);
                if !is_equal {
                    self.add_lines('+', &new[in_new]);
                }
            }
        }
    }

    fn add_lines(&mut self, sign: char, lines: &[&'s str]) {
        let place = self.places.len() - 1;
        self.lines.extend(lines.iter().map(|text| Line { sign, text, place }));
    }

    fn unified(&self, path: &str) -> String {
        let mut hunks: Vec<Range<usize>> = Vec::new();
        for (position, _) in self.lines.iter().enumerate().filter(|(_, line)| line.sign != ' ') {
            let around = position.saturating_sub(CONTEXT)..self.lines.len().min(position + CONTEXT + 1);
            match hunks.last_mut() {
                Some(last) if last.end >= around.start => last.end = around.end,
                _ => hunks.push(around),
            }
        }
        let mut text = format!("--- saved/{path}\n+++ current/{path}\n");
        let (mut done, mut old_before, mut new_before) = (0, 0, 0);
        for hunk in hunks {
            let (skipped, lines) = (hunk.start - done, &self.lines[hunk.clone()]);
            let [old, new] = ['+', '-'].map(|other| lines.iter().filter(|line| line.sign != other).count());
            (old_before, new_before) = (old_before + skipped, new_before + skipped);
            let [old_start, new_start] = [old_before + old.min(1), new_before + new.min(1)];
            let _ = writeln!(text, "@@ -{old_start},{old} +{new_start},{new} @@ {}", self.title(lines));
            for line in lines {
                let _ = writeln!(text, "{}{}", line.sign, line.text);
            }
            (done, old_before, new_before) = (hunk.end, old_before + old, new_before + new);
        }
        text
    }

    /// The class and the member of a hunk's first change, and of its last if that is another.
    fn title(&self, lines: &[Line<'_>]) -> String {
        let changed = lines.iter().filter(|line| line.sign != ' ' && !line.text.is_empty());
        let mut places = changed.map(|line| self.places[line.place]);
        let first = places.next().unwrap_or(self.places[lines[0].place]);
        let describe = |(class, member): (&str, Option<&str>)| match member {
            Some(member) => format!("{class}: {member}"),
            None => class.to_owned(),
        };
        match places.next_back().filter(|&last| last != first) {
            Some(last) => format!("{} ... {}", describe(first), describe(last)),
            None => describe(first),
        }
    }
}
