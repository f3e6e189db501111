//! However much a default dump leaves out, classes that do different things have different dumps.

use std::collections::HashMap;
use std::fmt::Write;
use std::time::Duration;

use cupping_classfile::attribute::BootstrapMethods;
use cupping_classfile::instruction::decode_raw;
use cupping_classfile::{ClassFile, Code, Constant, Opcode, OperandLayout, Result};
use cupping_conformance::engines::FreshEngine;
use cupping_conformance::generators::{Context, Kind};
use cupping_conformance::{Jvm, Pair, Support, javac};
use cupping_javap::snapshot::{Dump, Snapshot};
use cupping_javap::{Keep, assemble, disassemble};
use cupping_verifier::ClassFileHierarchy;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use rstest::rstest;

use crate::Project;
use crate::snapshot::CART;

/// All the dumps in one text, unless a class is too damaged to have one.
fn dumps<'c>(classes: impl IntoIterator<Item = &'c Vec<u8>>) -> Option<String> {
    let dumps = classes.into_iter().map(|class| Dump::new(class, None, Keep::default()));
    Some(dumps.collect::<Result<Snapshot>>().ok()?.files().map(|(_, text)| text).collect())
}

/// What decides what a class does, written out with none of the dump's code.
fn meaning(bytes: &[u8]) -> Result<String> {
    let class = ClassFile::parse(bytes)?;
    let show = |index: u16| constant(&class, index, 0);
    let supertypes: Vec<_> =
        [class.this_class, class.super_class].iter().chain(&class.interfaces).map(|&it| show(it)).collect();
    let mut text = format!("{} {} {} {supertypes:?}\n", class.major_version, class.minor_version, class.access_flags);
    for member in class.fields.iter().chain(&class.methods) {
        let value = member.attributes.decode(&class.pool, "ConstantValue")?.map(show);
        let _ = writeln!(
            text,
            "{} {} {} {value:?}",
            member.access_flags,
            show(member.name_index),
            show(member.descriptor_index)
        );
        if let Some(code) = member.code(&class.pool)? {
            text += &code_meaning(&code, &show)?;
        }
    }
    Ok(text)
}

fn code_meaning(code: &Code<'_>, show: &dyn Fn(u16) -> String) -> Result<String> {
    let (mut instructions, mut starts) = (Vec::new(), vec![0]);
    while starts[instructions.len()] < code.code.len() {
        let (raw, next) = decode_raw(code.code, starts[instructions.len()])?;
        instructions.push(raw);
        starts.push(next);
    }
    let place = |offset: usize| starts.binary_search(&offset);
    let mut text = format!("{} {}\n", code.max_stack, code.max_locals);
    for raw in instructions {
        use OperandLayout as L;
        let operand = match raw.opcode.layout() {
            L::PoolByte | L::Pool | L::InterfaceCall | L::DynamicCall | L::MultiArray => show(raw.first as u16),
            L::Branch | L::WideBranch => format!("{:?}", place(raw.first as usize)),
            L::TableSwitch | L::LookupSwitch => {
                let cases: Vec<_> = raw.switch.cases().map(|(key, target)| (key, place(target))).collect();
                format!("{cases:?} {:?}", place(raw.switch.default))
            }
            _ => raw.first.to_string(),
        };
        let opcode = if raw.opcode == Opcode::LdcW { Opcode::Ldc } else { raw.opcode };
        let _ = writeln!(text, "{opcode:?} {operand} {}", raw.second);
    }
    for handler in &code.exception_table {
        let places = [handler.start_pc, handler.end_pc, handler.handler_pc].map(|offset| place(offset.into()));
        let _ = writeln!(text, "{places:?} {}", show(handler.catch_type));
    }
    Ok(text)
}

fn constant(class: &ClassFile<'_>, index: u16, depth: usize) -> String {
    let Some(entry) = class.pool.get(index).ok().filter(|_| depth < 8) else { return "none".to_owned() };
    let parts = match entry {
        Constant::Class(text) | Constant::String(text) | Constant::MethodType(text) => vec![text],
        Constant::NameAndType { name: first, descriptor: second }
        | Constant::FieldRef { class: first, name_and_type: second }
        | Constant::MethodRef { class: first, name_and_type: second }
        | Constant::InterfaceMethodRef { class: first, name_and_type: second } => vec![first, second],
        Constant::MethodHandle { kind, reference } => {
            return format!("{kind} {}", constant(class, reference, depth + 1));
        }
        Constant::Dynamic { bootstrap, name_and_type } | Constant::InvokeDynamic { bootstrap, name_and_type } => {
            let methods = class.attributes.decode::<BootstrapMethods>(&class.pool, "BootstrapMethods");
            let method = methods.ok().flatten().and_then(|methods| methods.get(usize::from(bootstrap)).cloned());
            method.map_or_else(Vec::new, |it| [vec![name_and_type, it.method_handle], it.arguments].concat())
        }
        Constant::Utf8(text) => return text.escape_ascii().to_string(),
        number => return format!("{number:?}"),
    };
    let parts: Vec<_> = parts.into_iter().map(|part| constant(class, part, depth + 1)).collect();
    format!("{:?}({})", entry.tag(), parts.join(", "))
}

const PROGRAM: &str = "public class Program {
    public static void main(String[] arguments) {
        long sum = 1;
        for (int i = 0; i < 9; i++) {
            int step = i;
            java.util.function.LongUnaryOperator next = i % 2 == 0 ? x -> x * 3 + step : x -> x - step / 2;
            try {
                sum += next.applyAsLong(sum) / (i % 4);
            } catch (ArithmeticException zero) {
                sum ^= new Object() { @Override public int hashCode() { return step << 2; } }.hashCode();
            }
            switch (i) {
                case 1 -> sum *= 2.5;
                case 2, 7 -> sum -= 0.5f > sum ? 1 : 2;
                default -> System.out.println(i + \" \" + sum);
            }
        }
    }
}";

/// Many cases are small changes to the same few classes, so they are compared with the originals and with each other.
#[rstest]
#[case(Kind::Mutate, 600)]
#[case(Kind::Loader, 2500)]
fn no_two_mutants_that_differ_have_the_same_dumps(#[case] kind: Kind, #[case] count: usize) {
    let project = Project::new();
    project.compile("Program.java", PROGRAM);
    let (reference, support) = (Jvm::default_reference().unwrap(), Support::new().unwrap());
    let jvms = Pair { subject: reference.clone(), reference };
    let engines = FreshEngine::pair(&jvms, &support, Duration::from_secs(60));
    let generator = kind
        .generator(&Context { class_version: 61, ignore_messages: false, corpus: &[project.path("out")], engines })
        .unwrap();
    let (strategy, mut runner) = (generator.strategy(), TestRunner::deterministic());

    let originals = javac::compile(&[("Program.java", PROGRAM)], &["-g"]).unwrap();
    let mutants = (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current().classes);
    let mut meanings = HashMap::new();
    for mut classes in [originals].into_iter().chain(mutants) {
        classes.sort_by(|one, other| one.name.cmp(&other.name));
        // The command refuses a class that has no dump, so that change shows too.
        let Some(dumps) = dumps(classes.iter().map(|class| &class.bytes)) else { continue };
        let meaning: Vec<_> = classes.iter().map(|class| meaning(&class.bytes).ok()).collect();
        assert_eq!(*meanings.entry(dumps).or_insert_with(|| meaning.clone()), meaning);
    }
    assert!(meanings.len() > count / 3, "only {} different cases", meanings.len());
}

#[test]
fn using_another_lambda_or_anonymous_class_shows() {
    let classes: Vec<_> = javac::compile(&[("Cart.java", CART)], &[]).unwrap().into_iter().map(|it| it.bytes).collect();
    let lambdas: Vec<_> = (0..5).map(|number| format!("lambda$plan${number} ")).collect();
    let anonymous = ["shop/Cart$1 ", "shop/Cart$2 ", "shop/Cart$1$1 "].map(str::to_owned).to_vec();
    let mut seen = HashMap::from([(dumps(&classes).unwrap(), "the original".to_owned())]);
    for (position, class) in classes.iter().enumerate() {
        let text = disassemble(class).replace('\n', " \n");
        for series in [&lambdas, &anonymous] {
            let mentions = series.iter().flat_map(|name| text.match_indices(name));
            let is_use = |&(at, _): &(usize, &str)| {
                let first_word = text[..at].lines().last().unwrap().split_whitespace().next().unwrap_or_default();
                first_word == "MethodHandle" || Opcode::from_name(first_word).is_some()
            };
            for (at, name) in mentions.filter(is_use) {
                for other in series.iter().filter(|&other| other != name) {
                    let mut changed = classes.clone();
                    let edited = [&text[..at], other, &text[at + name.len()..]].concat();
                    changed[position] = assemble(&edited, &mut ClassFileHierarchy::new(|_: &[u8]| None)).unwrap();
                    let change = format!("{other}for {name}at {at} of class {position}");
                    assert_eq!(seen.insert(dumps(&changed).unwrap(), change.clone()), None, "{change}");
                }
            }
        }
    }
    assert!(seen.len() > 40, "only {} changes", seen.len());
}

/// javap shows the two of each pair alike.
#[rstest]
#[case(".field static f F { .ConstantValue Float 0x7fc0000$ }", "0", "1")]
#[case(".implements java/lang/$ .Signature Ljava/lang/Object;", "Runnable", "Cloneable")]
#[case(".field \"f\\ud80$\" I", "0", "1")]
#[case(".InnerClasses { B A B $ }", "enum", "synthetic")]
#[case(".EnclosingMethod B m ($)V", "I", "J")]
#[case(
    ".method static m ()V { .Code { ldc MethodHandle REF_invokeStatic $ B m ()V return } }",
    "",
    "InterfaceMethodref"
)]
#[case(
    ".method static m ()V { .Code { invokedynamic 0 m ()V return } } .BootstrapMethods { REF_invokeStatic B m ()V { $ } }",
    "5",
    "\"5\""
)]
fn what_javap_hides_shows(#[case] text: &str, #[case] one: &str, #[case] other: &str) {
    let dump_with = |word: &str| {
        let text = format!(".class A {}", text.replace('$', word));
        dumps([&assemble(&text, &mut ClassFileHierarchy::new(|_: &[u8]| None)).unwrap()]).unwrap()
    };
    assert_ne!(dump_with(one), dump_with(other));
}
