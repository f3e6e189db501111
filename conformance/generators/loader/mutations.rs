//! The list of mutations, and those of a class's header, its members and its raw bytes.

use cupping_classfile::builder::{ClassBuilder, OwnedMember};

use super::pool::{CLASS_NAMES, DESCRIPTORS, MEMBER_NAMES};
use super::{attributes, bytecode, pool};
use crate::generators::dice::Dice;

/// A mutation gives `None` if the class has nothing for it to damage.
#[derive(Clone, Copy)]
pub enum Damage {
    Structure(fn(&mut ClassBuilder, &mut Dice) -> Option<()>),
    Bytes(fn(&mut Vec<u8>, &mut Dice) -> Option<()>),
}

pub const MUTATIONS: [(&str, Damage); 29] = [
    ("version", Damage::Structure(version)),
    ("class flags", Damage::Structure(|class, dice| flags(&mut class.access_flags, dice))),
    ("supertypes", Damage::Structure(supertypes)),
    ("member flags", Damage::Structure(|class, dice| flags(&mut member(class, dice)?.access_flags, dice))),
    ("member name", Damage::Structure(member_name)),
    ("member descriptor", Damage::Structure(member_descriptor)),
    ("member list", Damage::Structure(member_list)),
    ("pool text", Damage::Structure(pool::text)),
    ("pool index", Damage::Structure(pool::index)),
    ("pool tag", Damage::Structure(pool::tag)),
    ("pool reference", Damage::Structure(pool::reference)),
    ("attribute list", Damage::Structure(attributes::list)),
    ("attribute name", Damage::Structure(attributes::name)),
    ("attribute body", Damage::Structure(attributes::body)),
    ("attribute length", Damage::Structure(attributes::length)),
    ("attribute added", Damage::Structure(attributes::add)),
    ("code limits", Damage::Structure(bytecode::limits)),
    ("opcode", Damage::Structure(bytecode::opcode)),
    ("operand", Damage::Structure(bytecode::operand)),
    ("branch target", Damage::Structure(bytecode::branch)),
    ("instruction erased", Damage::Structure(bytecode::erase)),
    ("code length", Damage::Structure(bytecode::length)),
    ("handlers", Damage::Structure(bytecode::handlers)),
    ("frames", Damage::Structure(bytecode::frames)),
    ("frame types", Damage::Structure(bytecode::frame_types)),
    ("old version with opcode", Damage::Structure(inferred)),
    ("byte changed", Damage::Bytes(|bytes, dice| change_byte(bytes, dice))),
    ("bytes moved", Damage::Bytes(|bytes, dice| dice.disturb(bytes))),
    ("file length", Damage::Bytes(resize)),
];

fn version(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    // Versions just above the JVM's are left out: two JVMs of different releases rightly differ there.
    let older = 45 + dice.below(usize::from(class.major_version).saturating_sub(45)) as u16;
    class.major_version = dice.pick(&[older, older, older, older, older, older, class.major_version, 44, 200]);
    class.minor_version = dice.pick(&[0, 0, 0, 3, 3, 1, u16::MAX]);
    Some(())
}

/// Sends damaged code to the verifier that infers types, directly or after type checking fails.
fn inferred(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    class.major_version = dice.pick(&[49, 50]);
    dice.pick(&[bytecode::opcode, bytecode::erase, bytecode::branch, bytecode::handlers])(class, dice)
}

fn flags(flags: &mut u16, dice: &mut Dice) -> Option<()> {
    *flags ^= 1 << dice.below(16);
    if dice.one_in(3) {
        *flags ^= 1 << dice.below(12);
    }
    Some(())
}

fn supertypes(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    let named = class.pool.class(dice.pick(CLASS_NAMES));
    let other = dice.pick(&[named, named, named, named, class.this_class, class.super_class, 0]);
    match dice.below(8) {
        0 => class.this_class = other,
        1..=3 => class.super_class = other,
        4..=6 => class.interfaces.push(other),
        _ => dice.disturb(&mut class.interfaces)?,
    }
    Some(())
}

fn member<'a>(class: &'a mut ClassBuilder, dice: &mut Dice) -> Option<&'a mut OwnedMember> {
    dice.among(class.fields.iter_mut().chain(&mut class.methods))
}

fn member_name(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    let name = class.pool.utf8(dice.pick(MEMBER_NAMES));
    member(class, dice)?.name_index = name;
    Some(())
}

fn member_descriptor(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    // Both limits are 255: of dimensions, and of argument slots with the receiver's.
    let near_limit = 254 + dice.below(3);
    let descriptor = match dice.below(8) {
        0 => format!("{}I", "[".repeat(near_limit)),
        1 => format!("({})V", "I".repeat(near_limit)),
        _ => dice.pick(DESCRIPTORS).to_owned(),
    };
    let descriptor = class.pool.utf8(&descriptor);
    member(class, dice)?.descriptor_index = descriptor;
    Some(())
}

fn member_list(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    let members = if dice.one_in(3) { &mut class.fields } else { &mut class.methods };
    dice.disturb(members)
}

pub fn change_byte(bytes: &mut [u8], dice: &mut Dice) -> Option<()> {
    let at = dice.below(bytes.len());
    let (old, bit, any) = (*bytes.get(at)?, 1 << dice.below(8), dice.roll() as u8);
    bytes[at] = dice.pick(&[old ^ bit, old ^ bit, old.wrapping_add(1), old.wrapping_sub(1), any, 0, 0xff]);
    Some(())
}

pub fn resize(bytes: &mut Vec<u8>, dice: &mut Dice) -> Option<()> {
    let (length, any) = (bytes.len(), dice.below(bytes.len()));
    bytes.resize(dice.pick(&[length + 1, length + 2, length.saturating_sub(1), length.saturating_sub(2), any]), 0);
    Some(())
}
