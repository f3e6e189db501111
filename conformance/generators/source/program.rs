//! Many methods in one Java file.

use std::collections::HashSet;
use std::fmt::{self, Write};
use std::sync::Arc;

use super::grammar::Grammar;
use super::method::{Ending, Method, identifiers};
use crate::generators::dice::Dice;
use crate::generators::reduce::{self, Editor, Reduce};

/// The name of a program's class. Its methods are in nested classes, `M0` and so on.
pub const CLASS: &str = "Test";

/// Its `main` takes the numbers of the methods to run, and without any runs all. After each it prints
/// `method NUMBER: DIGEST`.
#[derive(Clone)]
pub struct Program {
    /// At least one.
    pub methods: Vec<Method>,
}

impl Program {
    pub(super) fn draw(
        grammar: &Arc<Grammar>,
        favour: &[f32],
        count: usize,
        warm_up: usize,
        dice: &mut Dice,
    ) -> Program {
        Program { methods: (0..count).map(|_| Method::draw(grammar, favour, warm_up, dice)).collect() }
    }

    /// The program after one of the edits that simplify it, if it has so many.
    pub fn edited(&self, edit: usize) -> Option<Program> {
        reduce::edited(self, edit)
    }

    /// Drops the methods that `javac`'s messages blame, and says how many.
    pub fn drop_refused(&mut self, messages: &str) -> usize {
        let (mut refused, mut classes) = (HashSet::new(), 0);
        for (index, line) in self.to_java().lines().enumerate() {
            classes += usize::from(line.starts_with("    static class M"));
            if messages.contains(&format!("{CLASS}.java:{}: error", index + 1)) {
                refused.extend(classes.checked_sub(1));
            }
        }
        let kept = self.methods.drain(..).enumerate().filter(|(number, _)| !refused.contains(number));
        self.methods = kept.map(|(_, method)| method).collect();
        refused.len()
    }

    pub fn to_java(&self) -> String {
        let (mut classes, mut calls) = (String::new(), String::new());
        for (number, method) in self.methods.iter().enumerate() {
            let _ = writeln!(classes, "static class M{number} {{\n{}}}", method.members(&Ending::Digest));
            let _ = writeln!(calls, "case {number}: M{number}.main(args); break;");
        }
        let count = self.methods.len();
        let main = format!(
            "public static void main(String[] args) {{
                for (int k = 0; k < (args.length == 0 ? {count} : args.length); k++) {{
                    int number = args.length == 0 ? k : Integer.parseInt(args[k]);
                    switch (number) {{\n{calls}}}
                    seen(number);
                }}
            }}"
        );
        file(self.methods[0].grammar(), &(classes + &main))
    }
}

/// Puts members in a class, after the imports and the shared members that they use.
pub(super) fn file(grammar: &Grammar, members: &str) -> String {
    let mut used: HashSet<&str> = identifiers(members).collect();
    let (mut imports, mut shared) = (Vec::new(), Vec::new());
    // A shared member may use those that are declared before it.
    for member in grammar.shared.iter().rev() {
        if member.names.iter().any(|name| used.contains(&**name)) {
            used.extend(identifiers(&member.text));
            let list = if member.text.starts_with("import ") { &mut imports } else { &mut shared };
            list.insert(0, &*member.text);
        }
    }
    indented(&format!("{}\npublic class {CLASS} {{\n{}\n{members}\n}}", imports.join(" "), shared.join("\n")))
}

fn indented(text: &str) -> String {
    let (mut result, mut depth) = (String::with_capacity(text.len() * 2), 0);
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        depth -= usize::from(line.starts_with('}'));
        result.extend(std::iter::repeat_n("    ", depth));
        result += line;
        result.push('\n');
        depth += usize::from(line.ends_with('{'));
    }
    result
}

impl Reduce for Program {
    fn offer_edits(&mut self, editor: &mut Editor) {
        let half = self.methods.len() / 2;
        if half > 1 && editor.accepts() {
            self.methods.truncate(half);
        }
        if half > 1 && editor.accepts() {
            self.methods.drain(..half);
        }
        editor.thin_to_one(&mut self.methods);
        self.methods.iter_mut().for_each(|method| method.offer_edits(editor));
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_java())
    }
}
