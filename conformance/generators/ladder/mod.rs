//! The ladder: tiny cases, each for one opcode or feature, that need only `-cp`, `main` and `System.out.println(int)`.
//!
//! A rung is built only from opcodes that have passed, so its failure is its own. `rungs.txt` has them all.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use cupping_classfile::Opcode;
use proptest::prelude::*;

use super::Generator;
use crate::oracle::Comparison;
use crate::{Case, Class, Outcome};

/// The last version that needs no frames and allows subroutines, and the first with `invokedynamic`.
const PLAIN_VERSION: u16 = 49;
const DYNAMIC_VERSION: u16 = 51;

const MAIN: &str = ".method public static main ([Ljava/lang/String;)V";

/// Draws rungs for a JVM that has every opcode. A campaign goes through them in order instead (`campaign/ladder.rs`).
#[derive(Clone)]
pub(super) struct LadderGenerator {
    pub class_version: u16,
}

impl Generator for LadderGenerator {
    fn strategy(&self) -> BoxedStrategy<Case> {
        let all = Opcode::ALL.iter().map(|opcode| opcode.name()).collect();
        let cases = (0..rungs().len()).filter_map(|number| case(number, &all, self.class_version));
        proptest::sample::select(cases.collect::<Vec<_>>()).boxed()
    }

    fn results(&self, reference: &Outcome) -> Vec<String> {
        vec![super::ending(reference).to_owned()]
    }

    fn block_size(&self) -> u64 {
        64
    }

    fn fork(&self) -> Box<dyn Generator> {
        Box::new(self.clone())
    }
}

pub(crate) struct Rung {
    pub name: &'static str,
    /// Whether it is only for a name that no other rung has passed.
    pub is_fallback: bool,
    text: String,
}

struct Table {
    rungs: Vec<Rung>,
    macros: HashMap<&'static str, &'static str>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { rungs: Vec::new(), macros: HashMap::new() };
    for line in include_str!("rungs.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
        if let Some(definition) = line.strip_prefix('@') {
            let (name, alternatives) = definition.split_once(" =").expect("a macro has a body");
            table.macros.insert(name, alternatives);
            continue;
        }
        for line in variants(line) {
            let (head, text) = line.split_once(':').expect("a rung has a name");
            let name = head.trim_start_matches('?').to_owned().leak();
            table.rungs.push(Rung { name, is_fallback: head.starts_with('?'), text: text.to_owned() });
        }
    }
    table
});

/// A line for each of the letters and digits in its leading brackets.
fn variants(line: &str) -> Vec<String> {
    let Some((choices, rest)) = line.strip_prefix('[').and_then(|line| line.split_once("] ")) else {
        return vec![line.to_owned()];
    };
    let fill = |choice: char| rest.replace(if choice.is_ascii_digit() { '#' } else { '~' }, &choice.to_string());
    choices.chars().flat_map(|choice| variants(&fill(choice))).collect()
}

pub(crate) fn rungs() -> &'static [Rung] {
    &TABLE.rungs
}

/// The rung with a number, if it can be built from its own opcode and the `usable` ones.
pub(crate) fn case(number: usize, usable: &BTreeSet<&str>, class_version: u16) -> Option<Case> {
    let rung = &rungs()[number];
    let version = if rung.name == "invokedynamic" { DYNAMIC_VERSION } else { PLAIN_VERSION.min(class_version) };
    if version > class_version {
        return None;
    }
    let (this, other) = rung.text.split_once("&&").map_or((&*rung.text, None), |(this, other)| (this, Some(other)));
    let (code, members) = this.split_once('&').unwrap_or((this, ""));
    // Code that ends with its handlers has returned already.
    let end = if code.contains("@catch") || code.contains("return") { "" } else { "return" };
    let this = format!(".class public super THIS {members} {MAIN} {{ .Code {{ {code} {end} }} }}");

    let mut expander = Expander { usable, own: rung.name, uses: 0 };
    let names = [format!("Rung{number}"), format!("Rung{number}Other")];
    let mut classes = Vec::new();
    for (name, text) in names.iter().zip([Some(&*this), other].into_iter().flatten()) {
        let text = expander.expand(text)?.replace("THIS", &names[0]).replace("OTHER", &names[1]);
        classes.push(class(name, version, &text));
    }
    Some(Case {
        main: names[0].clone(),
        classes,
        features: vec![rung.name],
        comparison: Comparison::Output,
        ..Case::default()
    })
}

/// The opcodes that [`together`] adds.
pub(crate) const NEEDED_TOGETHER: [&str; 2] = ["aconst_null", "invokestatic"];

/// One program that runs several rungs, which saves a process for each if all pass.
pub(crate) fn together(cases: &[&Case], class_version: u16) -> Case {
    let call = |case: &&Case| format!("aconst_null invokestatic {} main ([Ljava/lang/String;)V\n", case.main);
    let calls: String = cases.iter().map(call).collect();
    let text = format!(".class public super Rungs {MAIN} {{ .Code {{ {calls} return }} }}");
    let mut classes = vec![class("Rungs", PLAIN_VERSION.min(class_version), &text)];
    classes.extend(cases.iter().flat_map(|case| case.classes.clone()));
    Case { main: "Rungs".to_owned(), classes, comparison: Comparison::Output, ..Case::default() }
}

fn class(name: &str, version: u16, text: &str) -> Class {
    // Before 45.3, the Code attribute had another layout.
    Class::assembled(name, &format!(".version {version} {} {text}", if version == 45 { 3 } else { 0 }))
}

struct Expander<'a> {
    usable: &'a BTreeSet<&'a str>,
    own: &'a str,
    uses: usize,
}

impl Expander<'_> {
    /// `None` if the text needs an opcode that is not usable.
    fn expand(&mut self, text: &str) -> Option<String> {
        let mut words = Vec::new();
        for word in text.split_whitespace() {
            words.push(match word {
                "<" => self.expand("getstatic java/lang/System out Ljava/io/PrintStream;")?,
                ">" => self.expand("invokevirtual java/io/PrintStream println (I)V")?,
                _ if word.contains('^') => word.split('^').map(|part| self.expand(part)).collect::<Option<_>>()?,
                _ if let Some(call) = word.strip_prefix('@') => {
                    let (name, argument) = call.split_once(':').unwrap_or((call, ""));
                    self.uses += 1;
                    let body = TABLE.macros[name].replace('%', &self.uses.to_string()).replace('$', argument);
                    body.split('|').find_map(|alternative| self.expand(alternative))?
                }
                _ if Opcode::from_name(word).is_some() && word != self.own && !self.usable.contains(word) => {
                    return None;
                }
                _ => word.to_owned(),
            });
        }
        Some(words.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::editing::Workbench;
    use crate::generators::code::mnemonics;
    use crate::generators::dice::Dice;

    /// What a JVM that lacks some opcodes would pass. Each rung must verify, and use only what it may.
    fn reached(lacking: &[&str], bench: &Workbench) -> BTreeSet<&'static str> {
        let mut passed = BTreeSet::new();
        let mut left: Vec<_> = (0..rungs().len()).filter(|&number| !lacking.contains(&rungs()[number].name)).collect();
        while let Some(place) = left.iter().position(|&number| case(number, &passed, 61).is_some()) {
            let case = case(left.remove(place), &passed, 61).unwrap();
            passed.insert(case.features[0]);
            for class in &case.classes {
                assert!(bench.verifies(&class.bytes, &case.classes), "{:?} without {lacking:?}", case.features);
                assert!(
                    mnemonics(&class.bytes).unwrap().iter().all(|name| passed.contains(name)),
                    "{:?}",
                    case.features
                );
            }
        }
        passed
    }

    #[test]
    fn a_missing_opcode_seldom_hides_another() {
        let bench = Workbench::new().unwrap();
        for lacking in
            [&[][..], &["bipush", "l2i", "goto"], &["ldc2_w", "dup", "iload_0"], &["jsr", "istore", "iaload"]]
        {
            let passed = reached(lacking, &bench);
            let names = Opcode::ALL.iter().map(|opcode| opcode.name());
            assert_eq!(
                BTreeSet::from_iter(names.filter(|name| !passed.contains(name))),
                BTreeSet::from_iter(lacking.to_vec())
            );
        }
    }

    #[test]
    fn a_rung_is_valid_whatever_it_is_built_from() {
        let (bench, dice) = (Workbench::new().unwrap(), &mut Dice::new(1));
        for _ in 0..60 {
            let usable = Opcode::ALL.iter().map(|opcode| opcode.name()).filter(|_| !dice.one_in(4)).collect();
            for case in (0..rungs().len()).filter_map(|number| case(number, &usable, 61)) {
                assert!(
                    case.classes.iter().all(|class| bench.verifies(&class.bytes, &case.classes)),
                    "{:?}",
                    case.features
                );
            }
        }
    }

    #[test]
    fn each_rung_has_its_own_opcode() {
        let all = Opcode::ALL.iter().map(|opcode| opcode.name()).collect();
        for (number, rung) in rungs().iter().enumerate().filter(|(_, rung)| Opcode::from_name(rung.name).is_some()) {
            let class = &case(number, &all, 61).unwrap().classes[0];
            assert!(mnemonics(&class.bytes).unwrap().contains(&rung.name), "{}", rung.name);
        }
    }
}
