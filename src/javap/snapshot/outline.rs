//! Finds the classes and members in the text of a dump. A saved dump has nothing else to go by.

use cupping_classfile::{Opcode, OperandLayout};

/// The line before each class of a file but the first.
pub(super) const NEXT_CLASS: &str = "// A class that is declared within the one above.\n";

pub(super) struct Class<'t> {
    pub name: &'t str,
    pub text: &'t str,
    /// Together they are the whole text.
    pub parts: Vec<Part<'t>>,
}

#[derive(Clone, Copy)]
pub(super) struct Part<'t> {
    pub kind: PartKind,
    pub text: &'t str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum PartKind {
    Heading,
    Field,
    Method,
    Attributes,
}

const DESCRIPTOR: &str = "    descriptor: ";

pub(super) fn classes(text: &str) -> Vec<Class<'_>> {
    let mut starts = vec![0];
    starts
        .extend(text.match_indices(NEXT_CLASS).map(|(start, _)| start).filter(|&start| text[..start].ends_with('\n')));
    starts.push(text.len());
    starts.windows(2).filter(|pair| pair[0] < pair[1]).map(|pair| Class::new(&text[pair[0]..pair[1]])).collect()
}

impl<'t> Class<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut starts = vec![(0, PartKind::Heading)];
        let (mut name, mut previous, mut offset) = ("", 0, 0);
        for line in text.split_inclusive('\n') {
            if let Some(rest) = line.strip_prefix("  this_class: ") {
                // With the pool, the name is in a comment.
                name = rest.split_once(" // ").map_or(rest, |(_, name)| name).trim_end().trim_matches('"');
            } else if let Some(descriptor) = line.strip_prefix(DESCRIPTOR) {
                starts.push((previous, if descriptor.starts_with('(') { PartKind::Method } else { PartKind::Field }));
            } else if line == "}\n" {
                starts.push((offset, PartKind::Attributes));
                break;
            }
            (previous, offset) = (offset, offset + line.len());
        }
        let ends = starts.iter().skip(1).map(|&(start, _)| start).chain([text.len()]);
        let parts = starts.iter().zip(ends).map(|(&(start, kind), end)| Part { kind, text: &text[start..end] });
        Class { name, text, parts: parts.collect() }
    }

    pub fn code_size(&self) -> usize {
        self.parts.iter().filter_map(Part::code_size).sum()
    }
}

impl<'t> Part<'t> {
    /// A member's declaration without its modifiers.
    pub fn title(&self) -> Option<&'t str> {
        const MODIFIERS: [&str; 12] = [
            "public",
            "private",
            "protected",
            "static",
            "final",
            "synchronized",
            "volatile",
            "transient",
            "native",
            "abstract",
            "strictfp",
            "default",
        ];
        if !matches!(self.kind, PartKind::Field | PartKind::Method) {
            return None;
        }
        let mut title = self.text.lines().next()?.trim().trim_end_matches(';');
        while let Some((_, rest)) = title.split_once(' ').filter(|(word, _)| MODIFIERS.contains(word)) {
            title = rest;
        }
        Some(if title == "{}" { "static {}" } else { title.split(" throws ").next()? })
    }

    /// What stays the same while the part is edited.
    pub fn identity(&self) -> (PartKind, &'t str, &'t str) {
        match self.title() {
            Some(title) => {
                (self.kind, title.split('(').next().unwrap_or(title), self.text.lines().nth(1).unwrap_or(""))
            }
            None => (self.kind, "", ""),
        }
    }

    /// The bytes of a method's code. Without the pool, `ldc_w` counts as `ldc`.
    pub fn code_size(&self) -> Option<usize> {
        let mut lines = self.text.lines().skip_while(|&line| line != "    Code:").skip(1);
        if let Some((_, size)) = lines.next()?.split_once(", size=") {
            return size.parse::<u32>().ok().map(|size| size as usize);
        }
        // With offsets, the size is that of the last instruction, after its offset.
        let mut size = 0;
        for line in lines.map(str::trim_start) {
            let Some((number, rest)) = line.split_once(": ").filter(|_| !line.starts_with("line ")) else {
                if line.ends_with(':') {
                    break;
                }
                continue;
            };
            let mnemonic = rest.split(' ').next().unwrap_or_default();
            match (number.parse::<u16>().map(usize::from), Opcode::from_name(mnemonic)) {
                (Ok(offset), Some(opcode)) => size = offset + length(opcode, offset, rest),
                (Ok(offset), None) if mnemonic == "ret_w" => size = offset + 4,
                _ => {}
            }
        }
        Some(size)
    }
}

/// The length of an instruction that can end a method. A switch's line says how many cases it has.
fn length(opcode: Opcode, offset: usize, line: &str) -> usize {
    let numbers: Vec<i64> = line.split(' ').filter_map(|word| word.parse::<i32>().ok()).map(i64::from).collect();
    let padding = 3 - offset % 4;
    match (opcode.layout(), &numbers[..]) {
        (OperandLayout::TableSwitch, [low, high]) => 13 + padding + 4 * (high - low + 1).max(0) as usize,
        (OperandLayout::LookupSwitch, [count]) => 9 + padding + 8 * (*count).max(0) as usize,
        (OperandLayout::Local, _) => 2,
        (OperandLayout::Branch, _) => 3,
        (OperandLayout::WideBranch, _) => 5,
        _ => 1,
    }
}
