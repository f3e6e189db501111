//! Reads `grammar.txt`, and draws and shrinks trees of its forms.

use std::sync::LazyLock;

use crate::generators::dice::Dice;
use crate::generators::reduce::{Editor, Reduce};

pub static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let lines = include_str!("grammar.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| Form::parse(line).unwrap_or_else(|| panic!("grammar.txt: {line}"))).collect()
});

#[derive(Debug)]
pub struct Form {
    sort: &'static str,
    weight: usize,
    pub name: &'static str,
    pub code: &'static str,
    pub handlers: &'static str,
}

impl Form {
    fn parse(line: &'static str) -> Option<Form> {
        let (head, text) = line.split_once(" = ")?;
        let (code, handlers) = text.split_once(" ; ").unwrap_or((text, ""));
        let (sort, rest) = head.split_once(' ')?;
        let (weight, name) = rest.split_once(' ')?;
        Some(Form { sort, weight: weight.parse().ok()?, name, code, handlers })
    }

    fn of_sort(sort: &str) -> impl Iterator<Item = &'static Form> + Clone {
        FORMS.iter().filter(move |form| form.sort == sort)
    }

    fn part_sorts(&self) -> impl Iterator<Item = &'static str> {
        self.code.split(' ').filter_map(part_sort)
    }
}

/// The sort of the part that a word stands for, if it stands for one.
pub fn part_sort(word: &str) -> Option<&str> {
    word.strip_prefix('<')?.strip_suffix('>').filter(|&sort| sort != "init")
}

#[derive(Clone, Debug)]
pub struct Node {
    pub form: &'static Form,
    /// Decides the form's choices.
    pub seed: u64,
    /// For each part its statements, or its one expression.
    pub parts: Vec<Vec<Node>>,
}

impl Node {
    pub fn draw(sort: &str, depth: usize, dice: &mut Dice) -> Node {
        // A `rare` has no parts, and without one a form would lose its point.
        let forms = Form::of_sort(sort).filter(|form| depth > 0 || form.part_sorts().all(|sort| sort == "rare"));
        let form = dice.weighted(forms.map(|form| (form.weight, form)));
        let draw_part = |sort| match sort {
            "block" | "loop" => (0..dice.below(4)).map(|_| Node::draw("do", depth - 1, dice)).collect(),
            _ => vec![Node::draw(sort, depth.saturating_sub(1).min(dice.below(3)), dice)],
        };
        Node { form, parts: form.part_sorts().map(draw_part).collect(), seed: dice.roll() }
    }

    fn simplest(sort: &str) -> Node {
        Node { form: Form::of_sort(sort).next().expect("every sort has forms"), seed: 0, parts: Vec::new() }
    }
}

/// A list of statements.
impl Reduce for Vec<Node> {
    fn offer_edits(&mut self, editor: &mut Editor) {
        editor.thin(self);
        for index in 0..self.len() {
            for (part, sort) in self[index].form.part_sorts().enumerate() {
                if matches!(sort, "block" | "loop") && editor.accepts() {
                    let inner = std::mem::take(&mut self[index].parts[part]);
                    self.splice(index..=index, inner);
                    return;
                }
            }
        }
        self.iter_mut().for_each(|statement| statement.offer_edits(editor));
    }
}

impl Reduce for Node {
    fn offer_edits(&mut self, editor: &mut Editor) {
        let (form, simplest) = (self.form, Node::simplest(self.form.sort));
        if form.name != simplest.form.name && form.sort != "do" && editor.accepts() {
            return *self = simplest;
        }
        for (part, sort) in form.part_sorts().enumerate() {
            if sort == form.sort && editor.accepts() {
                return *self = self.parts[part].remove(0);
            }
        }
        for (part, sort) in self.parts.iter_mut().zip(form.part_sorts()) {
            match sort {
                "block" | "loop" => part.offer_edits(editor),
                _ => part[0].offer_edits(editor),
            }
        }
    }
}
