//! Changes to one line of assembly text. A line may become several instructions, but stays one line.

use crate::generators::dice::Dice;

/// Instructions with the same operands and stack effect, after the letter of their type if they have one.
const TYPED: &[&str] = &["add sub mul div rem", "and or xor", "shl shr ushr", "cmpl cmpg"];
const UNTYPED: &[&str] = &[
    "ifeq ifne iflt ifge ifgt ifle",
    "if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt if_icmple",
    "if_acmpeq if_acmpne",
    "ifnull ifnonnull",
    "i2b i2c i2s ineg",
];

/// Code that turns a value of each type into another.
const DISTURBANCES: &[(char, &[&str])] = &[
    (
        'i',
        &[
            "ineg",
            "i2b",
            "iconst_1 iadd",
            "iconst_m1 iadd",
            "i2f f2i",
            "pop iconst_0",
            "pop ldc 2147483647",
            "pop ldc -2147483648",
        ],
    ),
    ('l', &["lneg", "l2i i2l", "lconst_1 ladd", "l2d d2l", "pop2 lconst_0", "pop2 ldc2_w -9223372036854775808L"]),
    ('f', &["fneg", "f2i i2f", "fconst_0 fdiv", "fconst_0 fmul"]),
    ('d', &["dneg", "d2f f2d", "d2l l2d", "dconst_0 ddiv", "dconst_0 dmul"]),
    ('a', &["pop aconst_null", "dup dup monitorenter monitorexit"]),
];

/// The kind of a change to this line, and the new line. `None` if the dice chose one that does not apply.
pub fn change(lines: &[String], at: usize, dice: &mut Dice) -> Option<(&'static str, String)> {
    let line = lines[at].trim();
    let (opcode, operands) = line.split_once(' ').unwrap_or((line, ""));
    match dice.below(5) {
        0 | 1 => Some(("another operation", format!("{} {operands}", sibling(opcode, dice)?))),
        2 | 3 => {
            let letter = result_type(opcode, line)?;
            let (_, disturbances) = DISTURBANCES.iter().find(|(of, _)| *of == letter)?;
            Some(("another value", format!("{line} {}", dice.pick(disturbances))))
        }
        _ if is_jump(opcode) => Some(("another target", format!("{opcode} {}", label_near(lines, at, dice)?))),
        _ if opcode.contains("store") => {
            Some(("an added jump", format!("{line} goto {}", label_near(lines, at, dice)?)))
        }
        _ => None,
    }
}

pub fn is_jump(opcode: &str) -> bool {
    opcode.starts_with("if") || opcode.starts_with("goto")
}

fn sibling(opcode: &str, dice: &mut Dice) -> Option<String> {
    let mut other = |families: &[&str], name: &str| {
        let family = families.iter().find(|family| family.split(' ').any(|member| member == name))?;
        dice.among(family.split(' ').filter(|member| *member != name)).map(str::to_owned)
    };
    let (letter, name) = opcode.split_at_checked(1)?;
    other(UNTYPED, opcode).or_else(|| Some(letter.to_owned() + &other(TYPED, name)?))
}

/// The letter of what an instruction leaves on the stack, if that is plain from its line.
fn result_type(opcode: &str, line: &str) -> Option<char> {
    let letter = match opcode {
        "bipush" | "sipush" | "arraylength" | "instanceof" | "baload" | "caload" | "saload" => 'i',
        _ if opcode.contains("load") || opcode.contains("const_") => opcode.chars().next()?,
        _ if opcode.starts_with("get") || opcode.starts_with("invoke") => match line.rsplit([' ', ')']).next()? {
            "I" | "S" | "B" | "C" => 'i',
            "J" => 'l',
            "F" => 'f',
            "D" => 'd',
            "V" | "Z" => return None,
            _ => 'a',
        },
        _ => return None,
    };
    Some(letter)
}

/// Any label of the same method.
fn label_near<'a>(lines: &'a [String], at: usize, dice: &mut Dice) -> Option<&'a str> {
    let in_method = |line: &&String| !line.starts_with(".method");
    let method = lines[..at].iter().rev().take_while(in_method).chain(lines[at..].iter().take_while(in_method));
    dice.among(method.filter_map(|line| line.trim().strip_suffix(':')))
}
