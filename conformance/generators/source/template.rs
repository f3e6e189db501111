//! The text of a form: Java, with holes. `forms/README.md` lists the holes.

use std::collections::HashMap;

#[derive(Clone, Debug)]
pub enum Piece {
    Text(String),
    /// A name that no other node has.
    Name(String),
    /// One of the node's parts, and what it sees besides what the node sees.
    Part {
        index: usize,
        scope: Scope,
    },
    Choice {
        pick: usize,
        alternatives: Vec<Vec<Piece>>,
    },
    Variable {
        pick: usize,
        ty: String,
        assigned: bool,
    },
    Number {
        pick: usize,
        kind: Number,
    },
    /// The bound of the node's loop.
    Trips,
}

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Int,
    Long,
    /// A round after the warm-up.
    Late,
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Whether the part is in a lambda or another method, and so sees none of the locals around it.
    pub closed: bool,
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub ty: String,
    pub assignable: bool,
    pub text: Vec<Piece>,
}

/// What a node of a form must hold to fill its holes.
#[derive(Clone, Debug, Default)]
pub struct Holes {
    /// The sort of each part.
    pub parts: Vec<String>,
    pub picks: usize,
    /// The picks that are of variables.
    pub variables: Vec<usize>,
    pub has_trips: bool,
}

/// Reads the texts of one form, which share their labels.
#[derive(Default)]
pub struct Parser {
    pub holes: Holes,
    /// The index of the part or the pick that has each label.
    labels: HashMap<String, usize>,
    choices: HashMap<usize, Vec<Vec<Piece>>>,
}

impl Parser {
    pub fn parse(&mut self, mut text: &str) -> Result<Vec<Piece>, String> {
        let mut pieces = Vec::new();
        while let Some(start) = text.find(['#', '@', '$', '%']) {
            pieces.push(Piece::Text(text[..start].replace("\\|", "|")));
            let sign = text.as_bytes()[start];
            text = &text[start + 1..];
            pieces.push(match sign {
                b'#' if text.starts_with('[') => self.choice(enclosed(&mut text)?)?,
                b'#' => self.part(&mut text)?,
                b'@' => self.variable(&mut text),
                b'$' => Piece::Name(word(&mut text).to_owned()),
                _ => self.number(&mut text)?,
            });
        }
        pieces.push(Piece::Text(text.replace("\\|", "|")));
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        Ok(pieces)
    }

    fn choice(&mut self, text: &str) -> Result<Piece, String> {
        let (label, text) = match text.as_bytes() {
            [b'a'..=b'z', b':', ..] => (Some(&text[..1]), &text[2..]),
            _ => (None, text),
        };
        let pick = self.pick("[", label);
        if text.is_empty() {
            let alternatives = self.choices.get(&pick).ok_or("a choice has no alternatives")?.clone();
            return Ok(Piece::Choice { pick, alternatives });
        }
        let alternatives: Result<Vec<_>, _> = split(text, b'|').into_iter().map(|text| self.parse(text)).collect();
        let alternatives = alternatives?;
        self.choices.entry(pick).or_insert_with(|| alternatives.clone());
        Ok(Piece::Choice { pick, alternatives })
    }

    fn part(&mut self, text: &mut &str) -> Result<Piece, String> {
        let sort = word(text);
        let mut index = self.holes.parts.len();
        if let Some(label) = label(text) {
            index = *self.labels.entry(format!("#{sort}:{label}")).or_insert(index);
        }
        if index == self.holes.parts.len() {
            self.holes.parts.push(sort.to_owned());
        }
        let mut entries = if text.starts_with('{') { split(enclosed(text)?, b',') } else { Vec::new() };
        if sort == "body" {
            entries.extend(["jump break", "jump continue"]);
        }
        let mut scope = Scope::default();
        for entry in entries.into_iter().map(str::trim) {
            if entry == "closed" {
                scope.closed = true;
                continue;
            }
            let (ty, name) = entry.trim_start_matches('!').split_once(' ').ok_or("a binding has no name")?;
            let text = self.parse(name)?;
            scope.bindings.push(Binding { ty: ty.to_owned(), assignable: entry.starts_with('!'), text });
        }
        Ok(Piece::Part { index, scope })
    }

    fn variable(&mut self, text: &mut &str) -> Piece {
        let assigned = skip(text, "!");
        let mut ty = word(text).to_owned();
        if skip(text, "[]") {
            ty += "[]";
        }
        let pick = self.pick(&ty, label(text));
        self.holes.variables.push(pick);
        Piece::Variable { pick, ty, assigned }
    }

    fn number(&mut self, text: &mut &str) -> Result<Piece, String> {
        let name = word(text);
        let kind = match name {
            "" => return Ok(Piece::Text("%".to_owned())),
            "n" => {
                self.holes.has_trips = true;
                return Ok(Piece::Trips);
            }
            "int" => Number::Int,
            "long" => Number::Long,
            "late" => Number::Late,
            _ => return Err(format!("%{name} is not a kind of number")),
        };
        Ok(Piece::Number { pick: self.pick(&format!("%{name}"), label(text)), kind })
    }

    /// A new pick, unless a hole of this kind had the label before.
    fn pick(&mut self, kind: &str, label: Option<&str>) -> usize {
        let mut pick = self.holes.picks;
        if let Some(label) = label {
            pick = *self.labels.entry(format!("{kind}:{label}")).or_insert(pick);
        }
        self.holes.picks = self.holes.picks.max(pick + 1);
        pick
    }
}

fn skip(text: &mut &str, prefix: &str) -> bool {
    let found = text.starts_with(prefix);
    if found {
        *text = &text[prefix.len()..];
    }
    found
}

fn word<'a>(text: &mut &'a str) -> &'a str {
    let end = text.find(|it: char| !it.is_ascii_alphabetic() && it != '_').unwrap_or(text.len());
    let (word, rest) = text.split_at(end);
    *text = rest;
    word
}

fn label<'a>(text: &mut &'a str) -> Option<&'a str> {
    if !matches!(text.as_bytes(), [b':', b'a'..=b'z', ..]) {
        return None;
    }
    let label = &text[1..2];
    *text = &text[2..];
    Some(label)
}

/// Each byte's position, and how many brackets are open after it.
pub fn depths(text: &str) -> impl Iterator<Item = (usize, u8, i32)> {
    let mut depth = 0;
    text.bytes().enumerate().map(move |(position, byte)| {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        (position, byte, depth)
    })
}

/// Takes what is between the opening bracket at the start and its partner.
fn enclosed<'a>(text: &mut &'a str) -> Result<&'a str, String> {
    let (end, ..) = depths(text).find(|&(.., depth)| depth == 0).ok_or("a bracket is left open")?;
    let inner = &text[1..end];
    *text = &text[end + 1..];
    Ok(inner)
}

/// Splits at each separator that is outside all brackets, and has no backslash before it.
fn split(text: &str, separator: u8) -> Vec<&str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (position, byte, depth) in depths(text) {
        if byte == separator && depth == 0 && !text[..position].ends_with('\\') {
            parts.push(&text[start..position]);
            start = position + 1;
        }
    }
    parts.push(&text[start..]);
    parts
}
