//! Reads what `print` writes, for the tests of passes. A mistake in the text is a panic.
//!
//! An operation is found by printing each one that its words could be part of, so the printer is the only place that
//! spells them.

use std::rc::Rc;

use cupping_vm::compiler::{Entry, ExitKind, IntegerOp, Order, Storage};
use cupping_vm::{Class, Low, Thread, vm};

use super::print::{outcome, word};
use super::*;

const STORAGES: [Storage; 5] = [Storage::Byte, Storage::Int, Storage::Long, Storage::Double, Storage::Reference];
const ORDERS: [Order; 5] = [Order::Plain, Order::Opaque, Order::Acquire, Order::Release, Order::Volatile];

pub fn parse(t: &Thread, text: &str) -> Graph {
    let mut parser = Parser { t, graph: Graph::default() };
    // Each value gets the number that the text gives it.
    let numbers = text.split_whitespace().filter_map(|word| number(word, "v"));
    for _ in 0..=numbers.max().unwrap_or(0) {
        parser.graph.node(None, Kind::Phi, Type::Void, &[]);
    }
    let exits = text.split_whitespace().filter_map(|word| number(word, "exit")).max().unwrap_or(0);
    parser.graph.exits.resize(exits + 1, Exit { kind: ExitKind::Throw, frames: Vec::new(), objects: Vec::new() });
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let words: Vec<&str> = line.trim_end_matches(':').split_whitespace().collect();
        match words[..] {
            [name, "=", operation, ref rest @ ..] => parser.node(name, operation, rest),
            [name, ref rest @ ..] if line.starts_with(' ') => parser.terminator(name, rest),
            [name, kind, ref rest @ ..] if name.starts_with("exit") => parser.exit(name, kind, rest),
            _ => parser.block(&words),
        }
    }
    parser.graph
}

fn number(word: &str, prefix: &str) -> Option<usize> {
    word.strip_prefix(prefix)?.trim_end_matches(':').parse().ok()
}

fn numbers(words: &[&str], prefix: &str) -> Vec<usize> {
    words.iter().filter_map(|word| number(word, prefix)).collect()
}

fn named<T: Copy>(name: &str, choices: impl IntoIterator<Item = T>, spell: impl Fn(T) -> String) -> T {
    choices.into_iter().find(|&choice| spell(choice) == name).unwrap_or_else(|| panic!("`{name}` is not known"))
}

struct Parser<'a> {
    t: &'a Thread,
    graph: Graph,
}

impl Parser<'_> {
    fn block(&mut self, words: &[&str]) {
        let mut others = numbers(&words[1..], "b");
        let dominator = others.pop().unwrap_or(0);
        let block = self.graph.add_block(others, dominator, words.contains(&"rare"));
        self.graph.blocks[block].heads_short_loop = words.contains(&"short");
    }

    fn node(&mut self, name: &str, operation: &str, rest: &[&str]) {
        let (value, block) = (self.value(name).expect("a node has a name"), self.graph.blocks.len() - 1);
        let (rest, needs) = rest.split_at(rest.iter().position(|&it| it == "needs").unwrap_or(rest.len()));
        let types = [Type::Int, Type::Long, Type::Double, Type::Reference];
        let proof = |word: &&str| match number(word, "v") {
            Some(value) => Some(Proof::Node(Value(value as u32))),
            None => number(word, "b").map(Proof::Block),
        };
        let node = Node {
            kind: named(operation, self.kinds(operation), |kind| kind.to_string()),
            ty: rest.iter().skip_while(|&&it| it != ":").nth(1).map_or(Type::Void, |name| named(name, types, word)),
            arguments: rest.iter().map_while(|word| self.value(word)).collect(),
            proofs: needs.iter().filter_map(proof).collect(),
            block: Some(block),
            exit: numbers(rest, "exit").pop(),
            scope: None,
        };
        let Block { phis, nodes, .. } = &mut self.graph.blocks[block];
        if node.kind == Kind::Phi { phis } else { nodes }.push(value);
        self.graph[value] = node;
    }

    fn terminator(&mut self, name: &str, rest: &[&str]) {
        let (arguments, targets): (Arguments, _) =
            (rest.iter().map_while(|it| self.value(it)).collect(), numbers(rest, "b"));
        let terminator = match (name, name.strip_prefix("branch.")) {
            ("jump", _) => Terminator::Jump(targets[0]),
            ("return", _) => Terminator::Return(arguments.first().copied()),
            (_, Some(test)) => {
                let (check, holds) = named(test, self.outcomes(test), |(check, holds)| outcome(check, holds));
                Terminator::Branch(Test { check, arguments, holds }, [targets[0], targets[1]])
            }
            _ => Terminator::Exit(number(name, "exit").unwrap_or_else(|| panic!("`{name}` does not end a block"))),
        };
        self.graph.blocks.last_mut().expect("a block has begun").terminator = terminator;
    }

    /// It has one frame at most.
    fn exit(&mut self, name: &str, kind: &str, rest: &[&str]) {
        let id = number(name, "exit").expect("an exit has a number");
        let kinds = [ExitKind::Retry, ExitKind::Hoisted, ExitKind::Throw, ExitKind::Service];
        self.graph.exits[id].kind = named(kind, kinds, word);
        let Some((place, contents)) = rest.split_first() else { return };
        let (method, position) = place.split_once('@').expect("a frame has a position");
        let method_name = method.rsplit('.').next().unwrap_or_default().as_bytes();
        let method = self.class_in(method).get().methods.iter().find(|it| it.name == method_name);
        let (method, position) = (method.expect("the method exists"), position.parse().expect("it is a number"));
        let mut frame = FrameState { method, position, registers: Vec::new(), locks: Vec::new() };
        for (slot, value) in contents.iter().map(|word| word.split_once('=').expect("a slot has a value")) {
            match number(slot, "r") {
                Some(register) => {
                    frame.registers.push((register as Register, self.value(value).expect("it is a value")))
                }
                None => frame.locks.push(self.value(value)),
            }
        }
        self.graph.exits[id].frames.push(Rc::new(frame));
    }

    fn value(&mut self, word: &str) -> Option<Value> {
        if let Some(number) = number(word, "v") {
            return Some(Value(number as u32));
        }
        Some(match word.strip_suffix('L') {
            _ if word == "null" => self.graph.null(),
            Some(digits) => self.graph.constant(Type::Long, digits.parse::<i64>().ok()? as u64),
            None => self.graph.int(word.parse().ok()?),
        })
    }

    /// The class that one of the words of a name spells, or else `Object`.
    fn class_in(&self, name: &str) -> Low<Class> {
        let class = name.split('.').find(|word| word.contains(['/', '['])).unwrap_or("java/lang/Object");
        Low::new(vm().boot_loader().load(self.t, class.as_bytes()).expect("the JDK has the class"))
    }

    fn outcomes(&self, name: &str) -> Vec<(Check, bool)> {
        let class = self.class_in(name);
        let mut checks = vec![Check::Equal, Check::Less, Check::Below, Check::Thrown, Check::Invalidated];
        for null in [None, Some(false), Some(true)] {
            checks.extend([Check::Type { class, null }, Check::Exactly { class, null }]);
        }
        checks.into_iter().flat_map(|check| [(check, true), (check, false)]).collect()
    }

    fn kinds(&self, name: &str) -> Vec<Kind> {
        use Kind::*;
        let (class, number) = (self.class_in(name), name.split('.').find_map(|word| word.parse().ok()).unwrap_or(0));
        let mut kinds = vec![Phi, Parameter(number as Register), ClassOf, ArrayLength, KeepAlive, Lock, Unlock, Anchor];
        kinds.extend([Enter, Poll, Call, Runtime(Entry::Fault), New(class), NewArray(class), Box(class, number)]);
        kinds.extend([IntegerOp::Add, IntegerOp::Multiply, IntegerOp::Divide, IntegerOp::And].map(Integer));
        kinds.extend(self.outcomes(name).into_iter().map(|(check, holds)| Guard(check, holds)));
        kinds.extend(ORDERS.map(Fence));
        let field = |is_final| Location::Field { class, offset: number, is_static: false, is_final };
        for location in [Location::Element, Location::Raw, field(false), field(true)] {
            for (storage, order) in STORAGES.into_iter().flat_map(|storage| ORDERS.map(|order| (storage, order))) {
                kinds.extend([Load, Store].map(|access| access(Place { location, storage, order })));
            }
        }
        kinds
    }
}
