//! Writes a tree of forms as assembly text, and keeps the work of one round bounded.

use std::collections::BTreeSet;

use super::grammar::{Node, part_sort};
use crate::generators::dice::Dice;

const DESCRIPTOR: &str = "(IIILgenerated/Shape;Lgenerated/Box;)I";

const PROLOGUE: &str = "new generated/Box dup iload_2 iload_0 invokespecial generated/Box <init> (II)V astore 5
    iload_0 istore 6 iload_1 i2l lstore 7 iload_2 i2d dstore 9
    bipush 17 invokestatic generated/World ints (I)[I astore 11 bipush 19 newarray byte astore 12
    bipush 9 newarray long astore 13 bipush 8 anewarray generated/Shape astore 14\n";

/// Every variable reaches the output.
const EPILOGUE: &str = "aload 4 invokestatic generated/World see (Lgenerated/Box;)V
    aload 5 invokestatic generated/World see (Lgenerated/Box;)V
    lload 7 invokestatic cupping/driver/Trace see (J)V dload 9 invokestatic cupping/driver/Trace see (D)V
    aload 11 invokestatic java/util/Arrays hashCode ([I)I aload 12 invokestatic java/util/Arrays hashCode ([B)I iadd
    aload 13 invokestatic java/util/Arrays hashCode ([J)I iadd iload_1 ixor iload_2 isub iload 6 iadd ireturn\n";

/// The main loop, which a compiler enters while it runs.
const MAIN: &str = "PROLOGUE invokestatic cupping/driver/Trace fold ()V
    iconst_0 iconst_1 invokestatic generated/World shape (II)Lgenerated/Shape; astore_2 iconst_0 istore_1
    again: iload_1 iload_1 ldc -1640531535 imul iload_1 bipush 13 irem aload_2
    new generated/Box dup iload_1 iconst_3 invokespecial generated/Box <init> (II)V
    from: CALL invokestatic cupping/driver/Trace see (I)V to: goto next
    handler: invokestatic cupping/driver/Trace caught (Ljava/lang/Throwable;)V
    next: getstatic generated/World escaped Lgenerated/Box; invokestatic generated/World see (Lgenerated/Box;)V
    getstatic generated/World count I i2l getstatic generated/World total J ladd
    invokestatic cupping/driver/Trace see (J)V
    iload_1 invokestatic cupping/driver/Trace round (I)V
    iinc 1 1 iload_1 sipush ROUNDS if_icmplt again
    invokestatic cupping/driver/Trace unfold ()V invokestatic cupping/driver/Trace flush ()V return
    .catch any from from to to using handler\n";

const FIRST_OWN_SLOT: usize = 15;
const LOOP_TRIPS: usize = 20;

/// About how many forms one call may run. Loops and calls that would go past it are left out.
const MAX_COST: usize = 20_000;

pub struct Writer {
    pub text: String,
    pub features: BTreeSet<&'static str>,
    /// About how many forms a call of each method runs, from the last method back.
    pub costs: Vec<usize>,
    rounds: usize,
    methods: usize,
    cost: usize,
    handlers: String,
    nodes: usize,
}

#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    counter: usize,
    /// How often the code here runs in one call.
    repeats: usize,
}

impl Writer {
    /// `main` calls the first method, and each may call those after it.
    pub fn write(methods: &[Vec<Node>], rounds: usize, class_version: u16) -> Writer {
        let mut writer = Writer {
            text: format!(".version {class_version}\n.class public super generated/Case\n"),
            features: BTreeSet::new(),
            costs: Vec::new(),
            rounds,
            methods: methods.len(),
            cost: 0,
            handlers: String::new(),
            nodes: 0,
        };
        methods.iter().enumerate().rev().for_each(|(index, statements)| writer.method(index, statements));
        let main = MAIN.replace("CALL", &call(0)).replace("ROUNDS", &rounds.to_string());
        writer.text += &format!(".method public static main ([Ljava/lang/String;)V {{ .Code {{\n{main}}} }}\n");
        writer
    }

    fn method(&mut self, index: usize, statements: &[Node]) {
        self.text += &format!(".method static method{index} {DESCRIPTOR} {{ .Code {{\n{PROLOGUE}");
        self.cost = 100;
        statements.iter().for_each(|node| self.node(node, Place { depth: 0, counter: 0, repeats: 1 }));
        self.text += &format!("{EPILOGUE}{}}} }}\n", std::mem::take(&mut self.handlers));
        self.costs.push(self.cost);
    }

    fn node(&mut self, node: &Node, place: Place) {
        let mut dice = Dice::new(node.seed);
        let callee = node.form.code.contains("$call").then(|| dice.below(self.costs.len()));
        let cost = match callee {
            Some(callee) => self.costs.get(callee).copied().unwrap_or(MAX_COST),
            None if node.form.code.contains("iinc %0") => LOOP_TRIPS,
            None => 1,
        };
        if cost > 1 && self.cost + cost * place.repeats > MAX_COST {
            return;
        }
        self.cost += cost * place.repeats;
        self.features.insert(node.form.name);
        self.nodes += 1;
        let (number, own_slot) = (self.nodes, FIRST_OWN_SLOT + 2 * place.depth);
        // An expression in a loop's form may run before the counter is set, so only `<loop>` sees it.
        let inner = Place { depth: place.depth + 1, ..place };
        let looped = Place { counter: own_slot, repeats: place.repeats * LOOP_TRIPS, ..inner };
        let (rounds, last_method) = (self.rounds, self.methods - 1);
        let mut expand = |word: &str| match word {
            "%0" => own_slot.to_string(),
            "%1" => (own_slot + 1).to_string(),
            "$counter" => place.counter.to_string(),
            "$time" => (rounds * (40 + dice.below(60)) / 100).to_string(),
            "$line" => format!(".line {}", number % 0x1_0000),
            "$call" => call(last_method - callee.unwrap_or(0)),
            _ => match word.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                Some(choices) => dice.pick(&choices.split('|').collect::<Vec<_>>()).to_owned(),
                None => word.replace('@', &format!("at{number}_")),
            },
        } + " ";
        let mut parts = node.parts.iter();
        for word in node.form.code.split(' ') {
            match part_sort(word) {
                Some(sort) => {
                    let place = if sort == "loop" { looped } else { inner };
                    parts.next().into_iter().flatten().for_each(|part| self.node(part, place));
                }
                None => self.text += &expand(word),
            }
        }
        self.text.push('\n');
        // After those of its parts, since the first handler that fits is taken.
        self.handlers.extend(node.form.handlers.split_whitespace().map(expand));
    }
}

fn call(method: usize) -> String {
    format!("invokestatic generated/Case method{method} {DESCRIPTOR}")
}
