//! Damage to a method's instructions, handlers and stack map frames.

use std::ops::Range;

use cupping_classfile::builder::{ClassBuilder, OwnedCode};
use cupping_classfile::instruction::decode_raw;
use cupping_classfile::stack_map::{FrameChange, StackMapTable, VerificationType};
use cupping_classfile::{ExceptionHandler, Opcode, OperandLayout, Tag, Wire};

use super::{mutations, pool};
use crate::generators::dice::Dice;

/// Edits the code of one method. Longer methods are chosen more often.
pub fn edit_code(
    class: &mut ClassBuilder,
    dice: &mut Dice,
    edit: impl FnOnce(&mut OwnedCode, &ClassBuilder, &mut Dice) -> Option<()>,
) -> Option<()> {
    let bodies = class.methods.iter().enumerate().filter_map(|(method, member)| {
        let position = member.attributes.iter().position(|attribute| class.pool.is_named(attribute, "Code"))?;
        Some(std::iter::repeat_n((method, position), 1 + member.attributes[position].data.len() / 64))
    });
    let (method, position) = dice.among(bodies.flatten())?;
    let mut code = OwnedCode::decode(&class.methods[method].attributes[position].data).ok()?;
    edit(&mut code, class, dice)?;
    class.methods[method].attributes[position].data = code.encode();
    Some(())
}

/// The instructions up to the first that cannot be decoded, with the bytes that each takes.
fn instructions(code: &[u8]) -> impl Iterator<Item = (Opcode, Range<usize>)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (instruction, next) = decode_raw(code, offset).ok()?;
        Some((instruction.opcode, std::mem::replace(&mut offset, next)..next))
    })
}

/// Mostly the start of an instruction.
fn some_offset(code: &[u8], dice: &mut Dice) -> u16 {
    let start = dice.among(instructions(code)).map_or(0, |(_, bytes)| bytes.start);
    dice.pick(&[start, start, start, start, start, start + 1, code.len()]) as u16
}

pub fn limits(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_code(class, dice, |code, _, dice| {
        let limit = if dice.one_in(2) { &mut code.max_stack } else { &mut code.max_locals };
        *limit = dice.nudge(*limit);
        Some(())
    })
}

/// The new opcode mostly has the same operands, and is often a neighbour: the same thing for another type.
pub fn opcode(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_code(class, dice, |code, _, dice| {
        let (old, bytes) = dice.among(instructions(&code.code))?;
        let reach = dice.pick(&[4, u8::MAX]);
        let alike =
            |new: &&Opcode| new.layout() == old.layout() && (1..=reach).contains(&(**new as u8).abs_diff(old as u8));
        let new = dice.among(Opcode::ALL.iter().filter(alike)).filter(|_| !dice.one_in(10));
        code.code[bytes.start] = new.map_or(dice.roll() as u8, |&new| new as u8);
        Some(())
    })
}

pub fn operand(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_code(class, dice, |code, class, dice| {
        let (opcode, bytes) = dice.among(instructions(&code.code).filter(|(_, bytes)| bytes.len() > 1))?;
        match (opcode.layout(), &mut code.code[bytes][1..]) {
            (OperandLayout::PoolByte, [index]) => *index = pool::other_index(class, dice, (*index).into()) as u8,
            (OperandLayout::Pool, [high, low]) => {
                [*high, *low] = pool::other_index(class, dice, u16::from_be_bytes([*high, *low])).to_be_bytes();
            }
            (_, operands) => mutations::change_byte(operands, dice)?,
        }
        Some(())
    })
}

pub fn branch(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_code(class, dice, |code, _, dice| {
        let branches = instructions(&code.code).filter(|(opcode, _)| opcode.layout() == OperandLayout::Branch);
        let (_, bytes) = dice.among(branches)?;
        let distance = some_offset(&code.code, dice).wrapping_sub(bytes.start as u16);
        code.code[bytes.end - 2..bytes.end].copy_from_slice(&distance.to_be_bytes());
        Some(())
    })
}

pub fn erase(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_code(class, dice, |code, _, dice| {
        let (_, bytes) = dice.among(instructions(&code.code))?;
        code.code[bytes].fill(Opcode::Nop as u8);
        Some(())
    })
}

pub fn length(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_code(class, dice, |code, _, dice| {
        if dice.one_in(20) {
            code.code.resize(dice.pick(&[0, 65535, 65536]), Opcode::Return as u8);
            return Some(());
        }
        mutations::resize(&mut code.code, dice)
    })
}

pub fn handlers(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_code(class, dice, |code, class, dice| {
        let [one, other, handler_pc] = [(); 3].map(|()| some_offset(&code.code, dice));
        let catch_type = pool::other_index(class, dice, class.this_class);
        let table = &mut code.exception_table;
        match dice.below(6) {
            0 => dice.among(table)?.start_pc = one,
            1 => dice.among(table)?.end_pc = one,
            2 => dice.among(table)?.handler_pc = one,
            3 => dice.among(table)?.catch_type = catch_type,
            4 => dice.disturb(table)?,
            _ => table.push(ExceptionHandler {
                start_pc: one.min(other),
                end_pc: one.max(other),
                handler_pc,
                catch_type: 0,
            }),
        }
        Some(())
    })
}

fn edit_frames(
    class: &mut ClassBuilder,
    dice: &mut Dice,
    edit: impl FnOnce(&mut StackMapTable, &ClassBuilder, &mut Dice) -> Option<()>,
) -> Option<()> {
    edit_code(class, dice, |code, class, dice| {
        let attribute = code.attributes.iter_mut().find(|attribute| class.pool.is_named(attribute, "StackMapTable"))?;
        let mut table = StackMapTable::decode(&attribute.data).ok()?;
        edit(&mut table, class, dice)?;
        attribute.data = table.encode();
        Some(())
    })
}

pub fn frames(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_frames(class, dice, |table, class, dice| {
        if dice.one_in(4) {
            return dice.disturb(table);
        }
        let frame = dice.among(table)?;
        match dice.below(6) {
            0 | 1 => frame.offset_delta = dice.nudge(frame.offset_delta),
            2 => frame.change = FrameChange::Same,
            3 => frame.change = FrameChange::Chop(dice.pick(&[1, 2, 3])),
            4 => frame.change = FrameChange::Append(vec![some_type(class, dice)?]),
            _ => frame.change = FrameChange::SameLocals(some_type(class, dice)?),
        }
        Some(())
    })
}

pub fn frame_types(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_frames(class, dice, |table, class, dice| {
        let types = table.iter_mut().flat_map(|frame| match &mut frame.change {
            FrameChange::Same | FrameChange::Chop(_) => Vec::new(),
            FrameChange::SameLocals(item) => vec![item],
            FrameChange::Append(locals) => locals.iter_mut().collect(),
            FrameChange::Full { locals, stack } => locals.iter_mut().chain(stack).collect(),
        });
        *dice.among(types)? = some_type(class, dice)?;
        Some(())
    })
}

fn some_type(class: &ClassBuilder, dice: &mut Dice) -> Option<VerificationType> {
    use VerificationType::*;
    let (object, number) = (Object(pool::entry(class, dice, |tag| tag == Tag::Class)?), dice.below(20) as u16);
    let rare = [UninitializedThis, Uninitialized(number), Object(number)];
    Some(if dice.one_in(5) {
        dice.pick(&rare)
    } else {
        dice.pick(&[Top, Integer, Float, Long, Double, Null, object, object])
    })
}
