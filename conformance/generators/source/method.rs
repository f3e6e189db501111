//! A generated method, with the fields that it uses and the `main` that calls it.

use std::collections::{BTreeSet, HashSet};
use std::fmt::{self, Write};
use std::sync::Arc;

use super::grammar::{Grammar, Role, Variable};
use super::tree::{self, Drawer, Node};
use super::writer::{Writer, inspection_period, late_round};
use crate::generators::dice::Dice;
use crate::generators::reduce::{self, Editor, Reduce};

/// A method runs for three to eight times its warm-up, and within that for about so many statements in each warm-up
/// round. A compiler that has discarded its first code then has time to make a second.
const WORK: usize = 500;

/// A form is rare if it has less than this share of the weight of its sort.
const RARE_SHARE: f32 = 0.06;

#[derive(Clone)]
pub struct Method {
    grammar: Arc<Grammar>,
    statements: Vec<Node>,
    /// Fixed when it is drawn, so that shrinking does not move the rare events.
    rounds: usize,
}

/// What `main` does with the values of each round.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Adds them to the digest of the enclosing class.
    Digest,
    /// Prints each on a line: the round, an expression, ` = ` and the value.
    Print,
    /// Prints one of them, in one round or in all, and throws if the program has an argument that says otherwise.
    Check { round: Option<usize>, expression: String },
    /// Nothing: the JVM has only to survive.
    Ignore,
}

impl Method {
    /// `warm_up` is the number of calls after which the subject compiles.
    pub(super) fn draw(grammar: &Arc<Grammar>, favour: &[f32], warm_up: usize, dice: &mut Dice) -> Method {
        let statements = Drawer::method(grammar, favour, dice);
        let cost: usize = statements.iter().map(Node::cost).sum();
        Method { grammar: grammar.clone(), statements, rounds: warm_up * (WORK / cost).clamp(3, 8) }
    }

    pub(super) fn families(&self) -> BTreeSet<usize> {
        let mut families = BTreeSet::new();
        self.statements.iter().for_each(|node| node.collect_families(&mut families));
        families
    }

    fn innermost_families(&self) -> BTreeSet<usize> {
        let mut families = BTreeSet::new();
        self.statements.iter().for_each(|node| node.collect_innermost(&mut families));
        families
    }

    /// Whether it has the forms of another's innermost statements.
    pub fn resembles(&self, other: &Method) -> bool {
        other.innermost_families().is_subset(&self.families())
    }

    /// Its families without the loops, branches and conditions around its innermost statements.
    fn core(&self) -> BTreeSet<usize> {
        let (mut families, innermost) = (self.families(), self.innermost_families());
        families.retain(|family| innermost.contains(family) || !self.grammar.is_setting(*family));
        families
    }

    pub(super) fn rarest_family(&self) -> Option<usize> {
        self.core().into_iter().min_by(|&one, &other| self.grammar.share(one).total_cmp(&self.grammar.share(other)))
    }

    /// The names of the forms that tell a shrunk method from others. If its core is all plain, the fault is in the rest.
    pub fn telling_forms(&self) -> BTreeSet<&str> {
        let is_rare = |family: &usize| self.grammar.share(*family) < RARE_SHARE;
        let mut families: BTreeSet<usize> = self.core().into_iter().filter(is_rare).collect();
        if families.is_empty() {
            families = self.families();
        }
        families.into_iter().map(|family| &*self.grammar.families[family]).collect()
    }

    /// The same with more rounds, and its rare events as much later.
    pub fn prolonged(&self, times: usize) -> Method {
        Method { rounds: self.rounds * times, ..self.clone() }
    }

    /// The names of the forms that it is made of.
    pub fn forms(&self) -> BTreeSet<&str> {
        self.families().into_iter().map(|family| &*self.grammar.families[family]).collect()
    }

    /// The method after one of the edits that simplify it, if it has so many.
    pub fn edited(&self, edit: usize) -> Option<Method> {
        reduce::edited(self, edit)
    }

    /// A file that needs nothing else, with the class `Test`.
    pub fn to_java(&self, ending: &Ending) -> String {
        super::program::file(&self.grammar, &self.members(ending))
    }

    pub(super) fn grammar(&self) -> &Arc<Grammar> {
        &self.grammar
    }

    /// The body of its class, not indented.
    pub(super) fn members(&self, ending: &Ending) -> String {
        let (statements, members) = Writer::write(&self.statements, &self.grammar, self.rounds);
        let mut used: HashSet<&str> = identifiers(&statements).chain(identifiers(&members)).collect();
        // A variable's first value may use those that are declared before it.
        for variable in self.grammar.variables.iter().rev() {
            if used.contains(&*variable.name) {
                used.extend(identifiers(&variable.initial));
            }
        }
        let variables: Vec<_> = self.grammar.variables.iter().filter(|it| used.contains(&*it.name)).collect();

        let (mut text, mut parameters, mut locals) = (String::new(), String::new(), String::new());
        let mut result = "sum".to_owned();
        for Variable { role, ty, name, initial, .. } in &variables {
            let _ = match role {
                Role::Field => writeln!(text, "static {ty} {name} = {initial};"),
                Role::FinalField => writeln!(text, "static final {ty} {name} = {initial};"),
                Role::Parameter => write!(parameters, ", {ty} {name}"),
                Role::Local => {
                    result += &format!(" + {} * {}L", digest(ty, name), 2 * result.len() + 1);
                    write!(locals, " {ty} {name} = {initial};")
                }
            };
        }
        let main = self.main(&variables, ending);
        format!(
            "{text}{members}static long test(int round{parameters}) throws Throwable {{\n\
             long sum = 0;{locals}\n{statements}\nreturn {result};\n}}\n{main}"
        )
    }

    fn main(&self, variables: &[&Variable], ending: &Ending) -> String {
        let (mut before, mut call) = (Vec::new(), "test(round".to_owned());
        for Variable { ty, name, initial, observed, .. } in variables.iter().filter(|it| it.role == Role::Parameter) {
            let initial = initial.replace("%late", &late_round(self.rounds, name.len() * 7).to_string());
            if observed.is_some() {
                before.push(format!("{ty} {name} = {initial};"));
                call += &format!(", {name}");
            } else {
                call += &format!(", {initial}");
            }
        }
        let observed = variables.iter().filter_map(|variable| variable.observed.as_ref());
        let keep = format!(
            "Object result; try {{ result = {call}); }} catch (Throwable e) {{ result = e.getClass().getName(); }}"
        );
        let mut steps = vec![before.join(" ")];
        match ending {
            Ending::Digest => {
                steps.push(format!("try {{ see({call})); }} catch (Throwable e) {{ see(e); }}"));
                let (mut arrays, period) = (String::new(), inspection_period(self.rounds));
                for (ty, value) in observed {
                    match ty.ends_with("[]") {
                        true => arrays += &format!("see({}); ", digest(ty, value)),
                        false => steps.push(format!("see({});", digest(ty, value))),
                    }
                }
                if !arrays.is_empty() {
                    steps.push(format!("if (round % {period} == 0 && round > {}) {{ {arrays}}}", self.rounds / 3));
                }
            }
            Ending::Print => {
                steps.extend([keep, "print(round, \"result\", result);".to_owned()]);
                steps.extend(observed.map(|(_, value)| format!("print(round, \"{value}\", {value});")));
            }
            Ending::Check { round, expression } => {
                let when = round.map_or(String::new(), |round| format!("if (round == {round}) "));
                let test = format!("args.length > 0 && !args[0].equals(\"\" + {expression})");
                steps.extend([
                    keep,
                    format!("{when}System.out.println(\"{expression} = \" + {expression});"),
                    format!("{when}if ({test}) throw new AssertionError(\"expected \" + args[0]);"),
                ]);
            }
            Ending::Ignore => steps.push(format!("try {{ {call}); }} catch (Throwable e) {{ }}")),
        }
        let (rounds, steps) = (self.rounds, steps.join("\n"));
        format!(
            "public static void main(String[] args) {{\n\
             for (int round = 0; round < {rounds}; round++) {{\n{steps}\n}}\n}}\n"
        )
    }
}

/// An integer that stands for a value. All NaNs have the same.
fn digest(ty: &str, value: &str) -> String {
    match ty {
        "float" | "double" => format!("Double.hashCode({value})"),
        _ if ty.ends_with("[]") => format!("Arrays.hashCode({value})"),
        _ => value.to_owned(),
    }
}

pub(super) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

impl Reduce for Method {
    fn offer_edits(&mut self, editor: &mut Editor) {
        tree::offer_edits(&mut self.statements, &self.grammar, editor);
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_java(&Ending::Print))
    }
}
