//! Damage to the constant pool.

use cupping_classfile::builder::ClassBuilder;
use cupping_classfile::{Constant, Tag, Wire};

use crate::generators::dice::Dice;

/// Ordinary, final, abstract, hidden and missing classes, interfaces, arrays, and names that are not names.
#[rustfmt::skip]
pub const CLASS_NAMES: &[&str] = &[
    "java/lang/Object", "java/lang/String", "java/lang/Number", "java/lang/Exception", "java/lang/Enum",
    "java/lang/Runnable", "java/io/Serializable", "java/lang/Cloneable", "java/lang/AbstractStringBuilder",
    "java/lang/constant/ConstantDesc", "sun/nio/ch/Interruptible", "missing/Class", "[I", "[Ljava/lang/Object;",
    "[Lmissing/Class;", "[V", "[", "", "a.b", "a;", "a//b", "/a", "a/", "Ljava/lang/Object;", "module-info",
];

#[rustfmt::skip]
pub const MEMBER_NAMES: &[&str] = &[
    "<init>", "<clinit>", "run", "value", "clone", "finalize", "getClass", "notify", "toString", "hashCode", "length",
    "", "<other>", "a<b", "a.b", "a/b", "a;", "[", "1st", "a b", "a-b", "\0", "\u{676f}",
];

#[rustfmt::skip]
pub const DESCRIPTORS: &[&str] = &[
    "I", "J", "Z", "F", "D", "[I", "Ljava/lang/Object;", "Ljava/lang/String;", "Lmissing/Class;", "()V", "()I", "()J",
    "(I)V", "(I)I", "(J)J", "()Ljava/lang/Object;", "()Ljava/lang/String;", "(Ljava/lang/Object;)Z",
    "(Lmissing/Class;)V", "", "V", "[V", "L;", "La.b;", "La//b;", "Ljava/lang/Object", "II", "()", "(V)V", "()VV", "(I", "X",
];

/// Bytes that matter to the grammar of names and descriptors, or to modified UTF-8.
#[rustfmt::skip]
const SPLINTERS: &[&[u8]] = &[
    b"/", b".", b";", b"[", b"<", b">", b"(", b")", b"L", b"I", b"J", b"V", b"$", b"-", b"1", b" ", b"\0", b"\x80",
    b"\xc0\x80", b"\xc1\x81", b"\xc0\xaf", b"\xc3", b"\xc3\xa9", b"\xe0\x80\x80", b"\xed\xa0\x80", b"\xf0\x9f\x8d\xb5", b"\xff",
];

/// The index of an entry that passes a test.
pub fn entry(class: &ClassBuilder, dice: &mut Dice, wanted: impl Fn(Tag) -> bool) -> Option<u16> {
    let pool = &class.pool;
    dice.among((1..pool.count() as u16).filter(|&index| pool.get(index).is_some_and(|found| wanted(found.tag()))))
}

/// Another index: mostly of the same kind of entry, so that the damage gets past the first checks.
pub fn other_index(class: &ClassBuilder, dice: &mut Dice, index: u16) -> u16 {
    let like = class.pool.get(index).filter(|_| !dice.one_in(3)).map(|found| found.tag());
    let found = entry(class, dice, |tag| like.is_none_or(|like| like == tag)).unwrap_or(0);
    if dice.one_in(8) { dice.pick(&[0, class.pool.count() as u16, u16::MAX, found + 1]) } else { found }
}

pub fn text(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    let index = entry(class, dice, |tag| tag == Tag::Utf8)?;
    let Constant::Utf8(old) = class.pool.get(index)? else { return None };
    let mut text = old.to_vec();
    if dice.one_in(3) {
        let words = dice.pick(&[CLASS_NAMES, MEMBER_NAMES, DESCRIPTORS]);
        text = dice.pick(words).into();
    } else {
        let inside = dice.below(text.len());
        let start = dice.pick(&[0, inside, inside, text.len()]);
        let end = text.len().min(start + dice.below(2));
        let splinter = if dice.one_in(5) { b"" } else { dice.pick(SPLINTERS) };
        text.splice(start..end, splinter.iter().copied());
    }
    class.pool.set(index, Constant::Utf8(&text));
    Some(())
}

pub fn index(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    let index = entry(class, dice, |tag| tag >= Tag::Class)?;
    let mut bytes = class.pool.get(index)?.encode();
    // Every such entry ends with an index, and the five-byte ones have another before it.
    let at = if bytes.len() == 5 && dice.one_in(2) { 1 } else { bytes.len() - 2 };
    if bytes[0] == Tag::MethodHandle as u8 && dice.one_in(2) {
        bytes[1] = dice.below(11) as u8;
    } else {
        let other = other_index(class, dice, u16::from_be_bytes([bytes[at], bytes[at + 1]]));
        bytes[at..at + 2].copy_from_slice(&other.to_be_bytes());
    }
    class.pool.set(index, Constant::decode(&bytes).ok()?);
    Some(())
}

/// Gives an entry the tag of another kind of the same size, in its place or as a new, unused entry.
pub fn tag(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    let index = entry(class, dice, |tag| tag != Tag::Utf8)?;
    let body = class.pool.get(index)?.encode();
    let retagged = Tag::ALL.iter().filter(|&&tag| tag as u8 != body[0]).map(|&tag| [&[tag as u8], &body[1..]].concat());
    let bytes = dice.among(retagged.filter(|bytes| Constant::decode(bytes).is_ok()))?;
    let constant = Constant::decode(&bytes).ok()?;
    if dice.one_in(4) {
        class.pool.push(constant);
    } else {
        class.pool.set(index, constant);
    }
    Some(())
}

/// Points a field or method reference at another class, name or type.
pub fn reference(class: &mut ClassBuilder, dice: &mut Dice) -> Option<()> {
    let index = entry(class, dice, |tag| matches!(tag, Tag::Class | Tag::NameAndType))?;
    let changed = match class.pool.get(index)? {
        Constant::NameAndType { descriptor, .. } if dice.one_in(2) => {
            Constant::NameAndType { name: class.pool.utf8(dice.pick(MEMBER_NAMES)), descriptor }
        }
        Constant::NameAndType { name, .. } => {
            Constant::NameAndType { name, descriptor: class.pool.utf8(dice.pick(DESCRIPTORS)) }
        }
        _ => Constant::Class(class.pool.utf8(dice.pick(CLASS_NAMES))),
    };
    class.pool.set(index, changed);
    Some(())
}
