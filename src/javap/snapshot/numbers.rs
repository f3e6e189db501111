//! Names that a compiler has numbered, and how a dump spells them without their numbers.
//!
//! A compiler counts lambdas and anonymous classes, so a new one renames those after it. A dump puts a `*` in place of
//! the number. That leaves a *series* of things with one name, which are told apart by order alone: they are printed in
//! the order in which the text first mentions them, and a reader takes each mention for the obvious one, such as the
//! next. Only where that would be wrong does the mention say which it means, as in `lambda$run$*#2`. So two dumps are
//! equal only if the classes differ in nothing but these numbers.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

/// The name with a `*` for each number that a compiler may have given.
pub(super) fn starred(name: &str) -> String {
    let (mut result, mut rest) = (String::new(), name);
    while let Some(start) = rest.find(|character: char| character.is_ascii_digit()) {
        let after = rest[start..].trim_start_matches(|character: char| character.is_ascii_digit());
        result += &rest[..start];
        let is_counted = ["$", "$lambda-", "_closure", "_lambda"].iter().any(|before| result.ends_with(before));
        let is_whole = after.is_empty() || after.starts_with('$');
        result += if is_counted && is_whole { "*" } else { &rest[start..rest.len() - after.len()] };
        rest = after;
    }
    result + rest
}

/// Whether a name is the same wherever a dump has it, with no escapes.
pub(super) fn is_spelled_plainly(name: &str) -> bool {
    !name.contains(|character: char| character.is_control() || "\"'\\.\u{fffd}".contains(character))
}

/// A mention of the thing at `place` in its series, where a reader would take it for the one at `obvious`.
pub(super) fn mention(starred: &str, place: usize, obvious: usize) -> String {
    if place == obvious { starred.to_owned() } else { format!("{starred}#{place}") }
}

/// Finds whole names in the lines of dumps.
pub(super) struct Finder(AhoCorasick);

impl Finder {
    /// `None` if there is nothing to find, or too much to index.
    pub fn new<'n>(names: impl IntoIterator<Item = &'n str>) -> Option<Self> {
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(names).ok()?;
        (finder.patterns_len() > 0).then_some(Self(finder))
    }

    /// Where the names are. What is in a string constant is only text.
    pub fn find(&self, line: &str) -> Vec<Range<usize>> {
        if !line.contains('$') || is_string_constant(line) {
            return Vec::new();
        }
        let is_in_name = |character: char| character.is_alphanumeric() || "$_/".contains(character);
        let is_whole = |found: &Range<usize>| {
            let (before, after) = (&line[..found.start], &line[found.end..]);
            let is_in_descriptor = before.ends_with('L') && after.starts_with([';', '<']);
            !after.starts_with(is_in_name) && (is_in_descriptor || !before.ends_with(is_in_name))
        };
        self.0.find_iter(line).map(|found| found.range()).filter(is_whole).collect()
    }

    /// The line, with what `spell` gives for each name that it has a spelling for.
    pub fn rewrite(&self, line: &str, mut spell: impl FnMut(Range<usize>) -> Option<String>) -> String {
        let (mut result, mut done) = (String::with_capacity(line.len()), 0);
        for found in self.find(line) {
            if let Some(spelling) = spell(found.clone()) {
                result.extend([&line[done..found.start], &spelling]);
                done = found.end;
            }
        }
        result + &line[done..]
    }
}

fn is_string_constant(line: &str) -> bool {
    let line = line.trim_start();
    let operand = line.strip_prefix("ldc ").or_else(|| line.strip_prefix("ConstantValue: ")).unwrap_or(line);
    operand.trim_start().starts_with("String ")
}
