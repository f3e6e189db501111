//! Damage to attributes, at any level: of the class, a member or a method's code.

use cupping_classfile::builder::{ClassBuilder, OwnedAttribute};

use super::bytecode::edit_code;
use super::{mutations, pool};
use crate::generators::dice::Dice;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "ConstantValue", "Code", "StackMapTable", "Exceptions", "InnerClasses", "EnclosingMethod", "Synthetic", "Signature",
    "SourceFile", "SourceDebugExtension", "LineNumberTable", "LocalVariableTable", "LocalVariableTypeTable", "Deprecated",
    "RuntimeVisibleAnnotations", "RuntimeInvisibleAnnotations", "RuntimeVisibleParameterAnnotations",
    "RuntimeInvisibleParameterAnnotations", "RuntimeVisibleTypeAnnotations", "RuntimeInvisibleTypeAnnotations",
    "AnnotationDefault", "BootstrapMethods", "MethodParameters", "Module", "NestHost", "NestMembers", "Record",
    "PermittedSubclasses", "Unknown",
];

/// Edits one list of attributes. The editor sees the class as it was, to choose pool entries.
fn edit_list(
    class: &mut ClassBuilder,
    dice: &mut Dice,
    edit: impl FnOnce(&mut Vec<OwnedAttribute>, &ClassBuilder, &mut Dice) -> Option<()>,
) -> Option<()> {
    let level = dice.below(6);
    if level == 0 {
        return edit_code(class, dice, |code, class, dice| edit(&mut code.attributes, class, dice));
    }
    let before = class.clone();
    let list = match level {
        1 => &mut dice.among(&mut class.fields)?.attributes,
        2 | 3 => &mut dice.among(&mut class.methods)?.attributes,
        _ => &mut class.attributes,
    };
    edit(list, &before, dice)
}

pub fn list(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_list(class, dice, |list, _, dice| dice.disturb(list))
}

pub fn name(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    let known = class.pool.utf8(dice.pick(NAMES));
    edit_list(class, dice, |list, class, dice| {
        dice.among(list)?.name_index = if dice.one_in(5) { pool::other_index(class, dice, 0) } else { known };
        Some(())
    })
}

/// Bodies are mostly two-byte fields, each an index, a count, an offset or flags.
pub fn body(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_list(class, dice, |list, class, dice| {
        let data = &mut dice.among(list.iter_mut().filter(|attribute| !class.pool.is_named(attribute, "Code")))?.data;
        if dice.one_in(5) {
            return mutations::change_byte(data, dice);
        }
        let field = dice.among(data.as_chunks_mut::<2>().0)?;
        let old = u16::from_be_bytes(*field);
        *field = if dice.one_in(2) { pool::other_index(class, dice, old) } else { dice.nudge(old) }.to_be_bytes();
        Some(())
    })
}

pub fn length(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    edit_list(class, dice, |list, _, dice| mutations::resize(&mut dice.among(list)?.data, dice))
}

/// Adds a known attribute, once or twice, with a body in one of the usual forms.
pub fn add(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    let name_index = class.pool.utf8(dice.pick(NAMES));
    edit_list(class, dice, |list, class, dice| {
        let like = dice.pick(&[class.this_class, name_index, 0]);
        let index = pool::other_index(class, dice, like);
        let forms: [&[u16]; 6] = [&[], &[0], &[index], &[1, index], &[index, 0], &[1, index, 0, 0, 0]];
        let fields = dice.pick(&forms).iter().copied();
        let attribute = OwnedAttribute { name_index, data: fields.flat_map(u16::to_be_bytes).collect() };
        list.extend(std::iter::repeat_n(attribute, dice.pick(&[1, 1, 2])));
        Some(())
    })
}
