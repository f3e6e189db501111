//! Writes a tree of forms as Java statements, and as the members that they need.

use std::collections::HashMap;

use super::grammar::{Grammar, Role, is_statement};
use super::template::{Number, Piece, Scope, depths};
use super::tree::{Node, SIDES};

/// A variable in scope.
#[derive(Clone)]
struct Bound<'a> {
    ty: &'a str,
    assignable: bool,
    text: String,
}

/// What a node can see.
#[derive(Clone, Default)]
struct View<'a> {
    /// The innermost last.
    bound: Vec<Bound<'a>>,
    /// Whether the method's own parameters and locals are out of reach.
    closed: bool,
}

pub struct Writer<'a> {
    grammar: &'a Grammar,
    rounds: usize,
    /// How many names were made from each word.
    names: HashMap<&'a str, usize>,
    members: String,
}

/// One writing of a node. A part that is written twice gets new names each time.
struct Instance<'a> {
    node: &'a Node,
    names: HashMap<&'a str, String>,
}

impl<'a> Writer<'a> {
    /// The statements and the members, neither of them indented.
    pub fn write(statements: &'a [Node], grammar: &'a Grammar, rounds: usize) -> (String, String) {
        let mut writer = Writer { grammar, rounds, names: HashMap::new(), members: String::new() };
        (writer.nodes(statements, &View::default()), writer.members)
    }

    fn nodes(&mut self, nodes: &'a [Node], view: &View<'a>) -> String {
        let mut lines = Vec::new();
        for node in nodes {
            let instance = &mut Instance { node, names: HashMap::new() };
            lines.push(self.pieces(&node.form.code, instance, view));
            if !node.form.members.is_empty() {
                let members = self.pieces(&node.form.members, instance, &View { bound: Vec::new(), closed: true });
                self.members += &(members + "\n");
            }
        }
        lines.join("\n")
    }

    fn pieces(&mut self, pieces: &'a [Piece], instance: &mut Instance<'a>, view: &View<'a>) -> String {
        let (node, mut text) = (instance.node, String::new());
        for (position, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Text(literal) => text += literal,
                Piece::Name(word) => text += self.name(word, instance),
                Piece::Trips => text += &node.trips.to_string(),
                Piece::Number { pick, kind } => text += &self.number(*kind, node.picks[*pick]),
                Piece::Variable { pick, ty, assigned } => {
                    text += self.variable(ty, *assigned, node.picks[*pick] as usize, view);
                }
                Piece::Choice { pick, alternatives } => {
                    text += &self.pieces(node.chosen(*pick, alternatives), instance, view);
                }
                Piece::Part { index, scope } => {
                    let view = self.enter(scope, instance, view);
                    let part = self.nodes(&node.parts[*index], &view);
                    let is_bare = is_statement(&node.form.holes.parts[*index])
                        || is_primary(&part)
                        || is_delimited(&text, pieces.get(position + 1));
                    text += &if is_bare { part } else { format!("({part})") };
                }
            }
        }
        text
    }

    fn name<'i>(&mut self, word: &'a str, instance: &'i mut Instance<'a>) -> &'i str {
        instance.names.entry(word).or_insert_with(|| {
            let count = self.names.entry(word).or_default();
            *count += 1;
            format!("{word}{count}")
        })
    }

    fn enter(&mut self, scope: &'a Scope, instance: &mut Instance<'a>, outer: &View<'a>) -> View<'a> {
        let mut view = if scope.closed { View { bound: Vec::new(), closed: true } } else { outer.clone() };
        for binding in &scope.bindings {
            let text = self.pieces(&binding.text, instance, outer);
            view.bound.push(Bound { ty: &binding.ty, assignable: binding.assignable, text });
        }
        view
    }

    fn variable<'v>(&self, ty: &str, assigned: bool, pick: usize, view: &'v View<'a>) -> &'v str
    where
        'a: 'v,
    {
        let fits =
            |bound: &&Bound| (bound.ty == ty || (bound.ty, ty) == ("index", "int")) && (bound.assignable || !assigned);
        let near: Vec<&str> = view.bound.iter().rev().filter(fits).map(|bound| &*bound.text).collect();
        let mut far = Vec::new();
        for variable in self.grammar.variables.iter().filter(|variable| variable.ty == ty) {
            let in_reach = !view.closed || matches!(variable.role, Role::Field | Role::FinalField);
            if in_reach && (!assigned || matches!(variable.role, Role::Local | Role::Field)) {
                far.push(&*variable.name);
            }
        }
        // Half of the picks take a variable of an enclosing form, and most of those the innermost.
        let (side, pick) = (pick % SIDES as usize, pick / SIDES as usize);
        match ty {
            "index" if near.is_empty() && side < 4 => "16",
            "index" if near.is_empty() => "(16 + (round & 255))",
            "jump" if near.is_empty() || side == 7 => "return sum",
            "index" if side < 6 => near[0],
            _ if far.is_empty() || (side < 4 && !near.is_empty()) => near[if side < 2 { 0 } else { pick % near.len() }],
            _ => far[pick % far.len()],
        }
    }

    fn number(&self, kind: Number, pick: u32) -> String {
        // Constants are powers of two and their neighbours, of either sign, or else any bits.
        let bits = |width: u32| {
            let power = 1i64 << (pick / 32 % width);
            let near = power.wrapping_add([0, 0, -1, 1][pick as usize / 8 % 4]);
            match pick % 8 {
                0..=3 => near,
                4..=6 => near.wrapping_neg(),
                _ => i64::from(pick).wrapping_mul(0x1e37_79b9_7f4a_7c15),
            }
        };
        match kind {
            Number::Int => (bits(32) as i32).to_string(),
            Number::Long => format!("{}L", bits(64)),
            Number::Late => late_round(self.rounds, pick as usize).to_string(),
        }
    }
}

/// Arrays are compared in one round of so many, since that costs an interpreter more than most methods do. It is odd, so
/// that it meets all the remainders by powers of two.
pub fn inspection_period(rounds: usize) -> usize {
    (rounds / 20) | 1
}

/// A round from about five eighths to seven eighths of the way, in which arrays are compared.
pub fn late_round(rounds: usize, pick: usize) -> usize {
    let (round, period) = (rounds * 7 / 8 - pick % (rounds / 4).max(1), inspection_period(rounds));
    round - round % period
}

/// Whether an expression needs no parentheses anywhere.
fn is_primary(text: &str) -> bool {
    !text.starts_with(['-', '~', '!']) && !depths(text).any(|(_, byte, depth)| byte == b' ' && depth == 0)
}

/// Whether any expression can stand between this text and the next piece.
fn is_delimited(before: &str, next: Option<&Piece>) -> bool {
    let opens = ["(", "[", ", ", " = ", "+= ", "return "].iter().any(|opening| before.ends_with(opening));
    opens && matches!(next, Some(Piece::Text(after)) if after.starts_with([')', ']', ',', ';']))
}
