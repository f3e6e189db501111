//! Draws trees of forms, and lists the ways to make one simpler.
//!
//! A node names no variable: it holds numbers, which pick among whatever is in scope where it is written. So any
//! subtree is valid anywhere, and every edit gives a program that compiles.
//!
//! Work is bounded as a tree is drawn. Each node has a budget, in plain statements. A loop takes its bound out of the
//! budget, and hands the quotient to its parts.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::grammar::{Form, Grammar, NUMBERS, is_statement, listed_sort};
use super::template::Piece;
use crate::generators::dice::Dice;
use crate::generators::reduce::Editor;

/// The bounds of loops. Small ones are unrolled whole, and the largest fills a few of the widest vectors.
const TRIPS: [usize; 18] = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 63, 64, 100, 131, 200, 256];

/// The budgets of methods. The least pays for the dearest form.
const BUDGETS: [usize; 4] = [256, 256, 256, 1024];

/// How deep statements nest, and how deep expressions.
const NESTING: usize = 4;
const DEPTH: usize = 3;

/// After about so many nodes a method gets only leaves, which keeps compilations short.
const SIZES: [usize; 4] = [15, 30, 60, 120];

/// A method favours some families and lacks others, since forms that are always present hide each other's faults.
const SWARM: [f32; 8] = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 2.0, 8.0];

/// How much more often a method uses its own type, so that its statements meet in the same variables.
const TYPE_BIAS: f32 = 8.0;

/// The remainder of a variable's pick by this says how near the variable is, and the quotient which it is.
pub const SIDES: u32 = 8;

#[derive(Clone, Debug)]
pub struct Node {
    pub form: Arc<Form>,
    /// A number for each choice, variable and constant. Zero is the plainest.
    pub picks: Vec<u32>,
    pub trips: usize,
    /// For each part its statements, or its one node.
    pub parts: Vec<Vec<Node>>,
}

pub struct Drawer<'a> {
    grammar: &'a Grammar,
    dice: &'a mut Dice,
    /// What the weight of each family is multiplied by.
    factors: Vec<f32>,
    ty: &'static str,
    nodes_left: usize,
    /// The few numbers by which it picks variables, so that statements meet in the same ones.
    pool: Vec<u32>,
}

impl Drawer<'_> {
    /// The statements of a method. `favour` has a factor for each family.
    pub fn method(grammar: &Grammar, favour: &[f32], dice: &mut Dice) -> Vec<Node> {
        let mut factors: Vec<f32> = favour.iter().map(|factor| factor * dice.pick(&SWARM)).collect();
        for form in grammar.forms("method") {
            factors[form.family] = favour[form.family];
        }
        let ty = if dice.one_in(3) { "int" } else { dice.pick(&NUMBERS) };
        let (nodes_left, budget) = (dice.pick(&SIZES), dice.pick(&BUDGETS));
        let pool = (0..2 + dice.below(3)).map(|_| u32::from(dice.roll() as u16)).collect();
        vec![Drawer { grammar, dice, factors, ty, nodes_left, pool }.node("method", NESTING, DEPTH, budget)]
    }

    fn node(&mut self, sort: &str, nesting: usize, depth: usize, budget: usize) -> Node {
        self.nodes_left = self.nodes_left.saturating_sub(1);
        let (nesting, depth) = if self.nodes_left == 0 { (0, 0) } else { (nesting, depth) };
        let form = self.form(sort, nesting, depth, budget);
        let mut trips = 1;
        if form.holes.has_trips {
            let affordable = &TRIPS[..TRIPS.partition_point(|&trips| trips * form.cost <= budget).max(1)];
            // What is vectorized has no loop inside to leave a budget for.
            let is_innermost = !form.holes.parts.iter().any(|part| part == "body");
            trips = self.dice.pick(affordable);
            if is_innermost && !self.dice.one_in(4) {
                trips = self.dice.pick(&affordable[affordable.len().saturating_sub(3)..]);
            }
        }
        let budget = (budget / trips).max(1);
        let mut parts = Vec::new();
        for part in &form.holes.parts {
            parts.push(match listed_sort(part) {
                Some(sort) => {
                    let count = if nesting == 0 { 1 } else { 1 + self.dice.below(2) + self.dice.below(nesting) };
                    (0..count).map(|_| self.node(sort, nesting.saturating_sub(1), DEPTH + 1, budget)).collect()
                }
                None if is_statement(part) => vec![self.node(part, nesting, DEPTH + 1, budget)],
                None => {
                    let depth = depth.saturating_sub(1 + self.dice.below(3) / 2);
                    vec![self.node(part, nesting, depth, budget)]
                }
            });
        }
        let mut picks: Vec<u32> = (0..form.holes.picks).map(|_| self.dice.roll() as u32).collect();
        for &pick in &form.holes.variables {
            picks[pick] = picks[pick] % SIDES + self.dice.pick(&self.pool) * SIDES;
        }
        Node { form, picks, trips, parts }
    }

    fn form(&mut self, sort: &str, nesting: usize, depth: usize, budget: usize) -> Arc<Form> {
        let forms = self.grammar.forms(sort);
        let weigh = |form: &Form| {
            let parts = &form.holes.parts;
            let nests = parts.iter().any(|part| is_statement(part));
            let fits =
                form.cost <= budget && (nesting > 0 || !nests) && (depth > 0 || is_statement(sort) || parts.is_empty());
            let bias = if form.ty.as_deref() == Some(self.ty) && form.sort != self.ty { TYPE_BIAS } else { 1.0 };
            if fits { (form.weight as f32 * self.factors[form.family] * bias) as usize } else { 0 }
        };
        let mut weights: Vec<usize> = forms.iter().map(|form| weigh(form)).collect();
        // No method lacks the simplest form, since drawing must end.
        weights[0] = weights[0].max(forms[0].weight);
        self.dice.weighted(weights.into_iter().zip(forms)).clone()
    }
}

impl Node {
    fn simplest(grammar: &Grammar, sort: &str) -> Node {
        let form = grammar.forms(sort)[0].clone();
        let part = |sort: &String| vec![Node::simplest(grammar, sort)];
        Node { picks: vec![0; form.holes.picks], trips: 1, parts: form.holes.parts.iter().map(part).collect(), form }
    }

    /// About how many plain statements it runs.
    pub fn cost(&self) -> usize {
        let lists = self.form.holes.parts.iter().zip(&self.parts).filter(|(sort, _)| is_statement(sort));
        let statements: usize = lists.flat_map(|(_, list)| list).map(Node::cost).sum();
        let dearest = self.parts.iter().flatten().map(Node::cost).max().unwrap_or(0);
        self.trips * self.form.cost.max(statements).max(dearest)
    }

    /// The nodes right below it, but for those in an alternative that was not chosen.
    fn children(&self) -> impl Iterator<Item = &Node> {
        let (mut written, mut pending) = (BTreeSet::new(), vec![&self.form.code, &self.form.members]);
        while let Some(pieces) = pending.pop() {
            for piece in pieces {
                match piece {
                    Piece::Part { index, .. } => drop(written.insert(*index)),
                    Piece::Choice { pick, alternatives } => pending.push(self.chosen(*pick, alternatives)),
                    _ => {}
                }
            }
        }
        written.into_iter().flat_map(|index| &self.parts[index])
    }

    pub fn chosen<'a>(&self, pick: usize, alternatives: &'a [Vec<Piece>]) -> &'a Vec<Piece> {
        &alternatives[self.picks[pick] as usize % alternatives.len()]
    }

    pub fn collect_families(&self, families: &mut BTreeSet<usize>) {
        families.insert(self.form.family);
        self.children().for_each(|node| node.collect_families(families));
    }

    /// The families of the statements that hold no others.
    pub fn collect_innermost(&self, families: &mut BTreeSet<usize>) {
        let mut statements = self.children().filter(|node| is_statement(&node.form.sort)).peekable();
        if statements.peek().is_none() {
            families.insert(self.form.family);
        }
        statements.for_each(|node| node.collect_innermost(families));
    }

    /// All the statements within it.
    fn collect_statements<'a>(&'a self, statements: &mut Vec<&'a Node>) {
        for node in self.children().filter(|node| is_statement(&node.form.sort)) {
            statements.push(node);
            node.collect_statements(statements);
        }
    }

    fn size(&self) -> usize {
        1 + self.parts.iter().flatten().map(Node::size).sum::<usize>()
    }

    /// The nearest nodes below this one that have a sort.
    fn nearest(&self, sort: &str) -> Vec<Node> {
        let below = |node: &Node| if node.form.sort == sort { vec![node.clone()] } else { node.nearest(sort) };
        self.parts.iter().flatten().flat_map(below).collect()
    }

    fn offer_expressions(&mut self, grammar: &Grammar, editor: &mut Editor) {
        for (part, sort) in self.parts.iter_mut().zip(&self.form.holes.parts) {
            if !is_statement(sort) {
                let simplest = Node::simplest(grammar, sort);
                let is_simpler = !Arc::ptr_eq(&simplest.form, &part[0].form) || simplest.size() < part[0].size();
                if is_simpler && editor.accepts() {
                    part[0] = simplest;
                }
                for inner in part[0].nearest(sort) {
                    if editor.accepts() {
                        part[0] = inner;
                    }
                }
            }
            part.iter_mut().for_each(|node| node.offer_expressions(grammar, editor));
        }
    }

    fn offer_numbers(&mut self, editor: &mut Editor) {
        if self.picks.iter().any(|&pick| pick != 0) && editor.accepts() {
            self.picks.fill(0);
        }
        if self.picks.len() > 1 {
            self.picks.iter_mut().for_each(|pick| editor.reset(pick, 0));
        }
        if self.trips > 4 && editor.accepts() {
            self.trips /= 4;
        }
        self.parts.iter_mut().flatten().for_each(|node| node.offer_numbers(editor));
    }
}

/// Offers the edits of a method: to statements first, then to expressions, and last those that only tidy.
pub fn offer_edits(statements: &mut Vec<Node>, grammar: &Grammar, editor: &mut Editor) {
    // Most faults need one statement, however deep it lies.
    let mut inner = Vec::new();
    statements.iter().for_each(|node| node.collect_statements(&mut inner));
    if let Some(only) = inner.into_iter().find(|_| editor.accepts()).cloned() {
        *statements = vec![only];
        return;
    }
    offer_statements(statements, editor);
    statements.iter_mut().for_each(|node| node.offer_expressions(grammar, editor));
    statements.iter_mut().for_each(|node| node.offer_numbers(editor));
}

fn offer_statements(statements: &mut Vec<Node>, editor: &mut Editor) {
    editor.thin(statements);
    for index in 0..statements.len() {
        let form = statements[index].form.clone();
        for (part, sort) in form.holes.parts.iter().enumerate() {
            if is_statement(sort) && editor.accepts() {
                let inner = std::mem::take(&mut statements[index].parts[part]);
                statements.splice(index..=index, inner);
                return;
            }
        }
    }
    for node in statements {
        for (part, sort) in node.parts.iter_mut().zip(&node.form.holes.parts) {
            if is_statement(sort) {
                offer_statements(part, editor);
            }
        }
    }
}
