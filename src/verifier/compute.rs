//! Computes `max_stack`, `max_locals` and the `StackMapTable` of built classes.

use std::marker::PhantomData;

use cupping_classfile::builder::{ClassBuilder, OwnedCode, PoolBuilder};
use cupping_classfile::{ClassFile, ExceptionHandler, Instruction, Member, Opcode, Wire};

use crate::blocks::{self, Block, decode_at};
use crate::classes::Classes;
use crate::error::{Result, reject};
use crate::frame::{Frame, Type};
use crate::hierarchy::Hierarchy;
use crate::solver::{Solution, Subroutines, solve};
use crate::stack_map::{self, Frames};
use crate::transfer::{Domain, Method, THROWABLE, Untyped};
use crate::typed::{Purpose, Typed};
use crate::verify::FIRST_VERSION_WITH_FRAMES;

/// What to compute for a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wanted {
    pub max_stack: bool,
    pub max_locals: bool,
    pub frames: bool,
}

/// Sets the limits of every method, and replaces its frames.
///
/// Classes before version 50, and methods with subroutines, get no frames. In other methods, code that
/// cannot be reached has no frame to compute, so it becomes `nop`s and an `athrow` outside any handler.
/// `hierarchy` is asked only where two different classes meet in one slot.
pub fn compute_frames(class: &mut ClassBuilder, hierarchy: &mut impl Hierarchy) -> Result<()> {
    compute_selected(class, hierarchy, &|_| Wanted { max_stack: true, max_locals: true, frames: true })
}

/// Like [`compute_frames`], for what `wanted` says of the method at each position.
pub fn compute_selected(
    class: &mut ClassBuilder,
    hierarchy: &mut dyn Hierarchy,
    wanted: &dyn Fn(usize) -> Wanted,
) -> Result<()> {
    let is_wanted = |index| wanted(index) != Wanted { max_stack: false, max_locals: false, frames: false };
    if !(0..class.methods.len()).any(is_wanted) {
        return Ok(());
    }
    let bytes = class.to_bytes()?;
    let parsed = ClassFile::parse(&bytes)?;
    let classes = &mut Classes::new(&parsed, hierarchy)?;
    for (index, (member, built)) in parsed.methods.iter().zip(&mut class.methods).enumerate() {
        let attribute = built.attributes.iter_mut().find(|attribute| class.pool.is_named(attribute, "Code"));
        if let Some(attribute) = attribute.filter(|_| is_wanted(index)) {
            let mut code = OwnedCode::decode(&attribute.data)?;
            let computed = compute_method(classes, member, &mut class.pool, &mut code, wanted(index));
            computed.map_err(|error| error.in_method(&parsed.pool, member))?;
            attribute.data = code.encode();
        }
    }
    Ok(())
}

fn compute_method(
    classes: &mut Classes<'_>,
    member: &Member<'_>,
    pool: &mut PoolBuilder,
    built: &mut OwnedCode,
    wanted: Wanted,
) -> Result<()> {
    let class = classes.class;
    let Some(mut code) = member.code(&class.pool)? else { return Ok(()) };
    (code.max_stack, code.max_locals) = (u16::MAX, u16::MAX);
    let method = &Method::new(&class.pool, member.descriptor(&class.pool)?, &code)?;
    let (locals, has_subroutines) = survey(method)?;
    if wanted.max_locals {
        let locals =
            locals.max(method.descriptor.parameter_slots() + usize::from(!member.runs_without_receiver(&class.pool)));
        let Ok(locals) = locals.try_into() else { reject!("the method needs {locals} locals, and the limit is 65535") };
        built.max_locals = locals;
    }
    let deepest_stack = if wanted.frames && class.major_version >= FIRST_VERSION_WITH_FRAMES && !has_subroutines {
        replace_frames(&mut Typed { classes, method, purpose: Purpose::Computing }, member, pool, built)?
    } else if wanted.max_stack {
        let domain = &mut Untyped(PhantomData);
        let entry = method.entry_frame(domain, (!member.runs_without_receiver(&class.pool)).then_some(Type::Null))?;
        let solution = solve(domain, method, &blocks::split(method)?, entry, Subroutines::Shared)?;
        solution.deepest_stack.max(usize::from(!method.handlers.is_empty()))
    } else {
        0
    };
    if wanted.max_stack {
        built.max_stack = deepest_stack as u16;
    }
    Ok(())
}

/// How many locals the instructions name, and whether there are subroutines.
fn survey(method: &Method<'_>) -> Result<(usize, bool)> {
    let (mut offset, mut locals, mut has_subroutines) = (0, 0, false);
    while offset < method.code.len() {
        let (instruction, next) = decode_at(method.code, offset)?;
        locals = locals.max(instruction.locals().end);
        has_subroutines |= matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_));
        offset = next;
    }
    Ok((locals, has_subroutines))
}

/// Returns the depth of the deepest stack.
fn replace_frames(
    typed: &mut Typed<'_, '_>,
    member: &Member<'_>,
    pool: &mut PoolBuilder,
    built: &mut OwnedCode,
) -> Result<usize> {
    let method = typed.method;
    let blocks = blocks::split(method)?;
    let entry = typed.entry_frame(member)?;
    let Solution { entries, mut deepest_stack, .. } =
        solve(typed, method, &blocks, entry.clone(), Subroutines::Shared)?;

    let mut needs_frame = vec![false; method.code.len()];
    for (block, _) in blocks.iter().zip(&entries).filter(|(_, entry)| entry.is_some()) {
        let handlers = block.handlers.iter().map(|handler| blocks[handler.1.index()].start);
        decode_at(method.code, block.last)?.0.targets().chain(handlers).for_each(|target| needs_frame[target] = true);
    }
    let mut frames = Frames::new();
    let mut dead = Vec::new();
    for (block, state) in blocks.iter().zip(entries) {
        match state {
            Some(state) => frames.extend(needs_frame[block.start].then_some((block.start, state.frame))),
            None => {
                built.code[block.start..block.end].fill(Opcode::Nop as u8);
                built.code[block.end - 1] = Opcode::Athrow as u8;
                frames.push((block.start, Frame { stack: vec![typed.instance(THROWABLE)], ..Frame::default() }));
                deepest_stack = deepest_stack.max(1);
                dead.push(block);
            }
        }
    }
    if !dead.is_empty() {
        built.exception_table = built.exception_table.iter().flat_map(|&handler| live_parts(handler, &dead)).collect();
    }
    built.attributes.retain(|attribute| !pool.is_named(attribute, "StackMapTable"));
    if !frames.is_empty() {
        let table = stack_map::compress(typed.classes, pool, &entry, &frames);
        built.attributes.push(pool.attribute("StackMapTable", &table));
    }
    Ok(deepest_stack)
}

/// The parts of a handler's range that lie outside the `dead` blocks.
fn live_parts(mut rest: ExceptionHandler, dead: &[&Block]) -> Vec<ExceptionHandler> {
    let range = usize::from(rest.start_pc)..usize::from(rest.end_pc);
    let mut parts = Vec::new();
    for block in dead.iter().filter(|block| range.contains(&block.start)) {
        parts.push(ExceptionHandler { end_pc: block.start as u16, ..rest });
        rest.start_pc = block.end as u16;
    }
    parts.push(rest);
    parts.retain(|part| part.start_pc < part.end_pc);
    parts
}
