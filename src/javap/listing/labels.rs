//! Names for the places that code refers to, which stay the same when other code is added.
//!
//! Counting labels from the top would rename all that follow a new branch. So a name is a hash of what first leads to
//! the place: a test with the instructions that load its operands, then a handler's class, then a `goto`. A `goto` has
//! no operands, and borrows the name of the place after it, which is the end of a loop or the start of an `else`.
//! Places whose hashes are equal get a count as well, so no two share a name.

use std::collections::HashMap;

use cupping_classfile::instruction::{RawInstruction, decode_raw};
use cupping_classfile::{Code, ConstantPool, Instruction, OperandLayout, Test};
use sha2::{Digest, Sha256};

pub(super) struct Labels {
    /// The gist of the instruction at each offset, and an empty one at the end.
    gists: HashMap<usize, String>,
    names: HashMap<usize, String>,
    /// How many places have had each hash.
    counts: HashMap<u16, usize>,
}

impl Labels {
    /// Names the targets of all jumps, and the places in the exception table.
    pub fn new(code: &Code<'_>, pool: &ConstantPool<'_>) -> Self {
        let mut labels = Labels { gists: HashMap::new(), names: HashMap::new(), counts: HashMap::new() };
        let (mut instructions, mut offset) = (Vec::new(), 0);
        while let Ok((raw, next)) = decode_raw(code.code, offset) {
            labels.gists.insert(offset, gist(&raw, pool));
            instructions.push((raw, next));
            offset = next;
        }
        labels.gists.insert(offset, String::new());

        for (position, (raw, _)) in instructions.iter().enumerate() {
            let cause = |operands: usize| -> String {
                let test = &instructions[position.saturating_sub(operands)..=position];
                test.iter().map(|(raw, _)| gist(raw, pool)).collect()
            };
            match raw.meaning() {
                Some(Instruction::If { test: Test::Ints | Test::References, target, .. }) => {
                    labels.add(target, &cause(2));
                }
                Some(Instruction::If { target, .. }) => labels.add(target, &cause(1)),
                Some(Instruction::Switch(switch)) => {
                    let cause = cause(1);
                    labels.add(switch.default, &cause);
                    for (key, target) in switch.cases() {
                        labels.add(target, &format!("{cause} {key}"));
                    }
                }
                _ => {}
            }
        }
        for handler in &code.exception_table {
            let class = String::from_utf8_lossy(pool.class_name(handler.catch_type).unwrap_or_default());
            for (role, offset) in [("catch", handler.handler_pc), ("from", handler.start_pc), ("to", handler.end_pc)] {
                labels.add(offset.into(), &format!("{role} {class}"));
            }
        }
        for (raw, next) in &instructions {
            if let Some(Instruction::Goto(target) | Instruction::Jsr(target)) = raw.meaning() {
                let cause = format!("goto {}", labels.at(*next).unwrap_or_default());
                labels.add(target, &cause);
            }
        }
        labels
    }

    pub fn at(&self, offset: usize) -> Option<&str> {
        self.names.get(&offset).map(String::as_str)
    }

    /// The place's name, which it gets now if only a table refers to it. A place inside an instruction has none.
    pub fn name(&mut self, offset: usize) -> Option<&str> {
        let cause = self.gists.get(&offset).cloned().unwrap_or_default();
        self.add(offset, &cause);
        self.at(offset)
    }

    fn add(&mut self, offset: usize, cause: &str) {
        if !self.gists.contains_key(&offset) || self.names.contains_key(&offset) {
            return;
        }
        // Three digits are quick to read, and seldom clash within a method.
        let digest = Sha256::digest(cause);
        let hash = u16::from_be_bytes([digest[0], digest[1]]) >> 4;
        let count = self.counts.entry(hash).or_default();
        *count += 1;
        self.names.insert(offset, if *count == 1 { format!("L{hash:03x}") } else { format!("L{hash:03x}_{count}") });
    }
}

/// What tells an instruction from others, without offsets, pool indices or the numbers in compilers' names.
fn gist(raw: &RawInstruction<'_>, pool: &ConstantPool<'_>) -> String {
    use OperandLayout as L;
    match (raw.meaning(), raw.opcode.layout()) {
        (Some(Instruction::Ldc(_)), _) => "ldc".to_owned(),
        (_, L::Byte | L::Short | L::Local) => format!("{} {}", raw.opcode.name(), raw.first),
        (_, L::Pool | L::InterfaceCall) => {
            let member = pool.member_ref(raw.first as u16).map_or(&[][..], |member| member.name);
            // So much of a name tells it from others, and a long one would cost time at each use.
            let member = &member[..member.len().min(64)];
            raw.opcode.name().to_owned() + &String::from_utf8_lossy(member).replace(|c: char| c.is_ascii_digit(), "")
        }
        _ => raw.opcode.name().to_owned(),
    }
}
