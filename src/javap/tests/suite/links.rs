//! References resolve as on HotSpot, and what the verifier asks of a hierarchy has the same answer at any size.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;
use std::process::Command;

use cupping_classfile::{ClassFile, Wire};
use cupping_verifier::{ClassFileHierarchy, Hierarchy, Modules, VerifyError, verify_class};
use rstest::rstest;

use crate::damage::Damager;
use crate::{JDK, assemble, jdk_class, name_of, run};

struct NoModules;

impl Modules for NoModules {
    fn concealing_module(&self, _: &[u8]) -> Option<String> {
        None
    }
}

fn hierarchy_of(classes: &[Vec<u8>]) -> ClassFileHierarchy<impl FnMut(&[u8]) -> Option<Vec<u8>>> {
    let by_name: HashMap<_, _> = classes.iter().map(|class| (name_of(class).into_bytes(), class)).collect();
    ClassFileHierarchy::new(move |name: &[u8]| {
        by_name.get(name).map(|class| class.to_vec()).or_else(|| jdk_class(name))
    })
}

fn first_error(
    class: &[u8],
    hierarchy: &mut ClassFileHierarchy<impl FnMut(&[u8]) -> Option<Vec<u8>>>,
) -> Option<VerifyError> {
    let class = ClassFile::parse(class).unwrap();
    let defined = hierarchy.check_supertypes(&class).err();
    let (of_supertypes, of_code): (Vec<_>, Vec<_>) =
        hierarchy.check_links(&class, &NoModules).into_iter().partition(|error| error.method().is_none());
    defined.into_iter().chain(of_supertypes).chain(verify_class(&class, hierarchy).err()).chain(of_code).next()
}

/// A user, whose `run` has one reference, and then two classes and two interfaces that may declare the member.
fn world(dice: &mut Damager) -> Vec<String> {
    let mut pick = |choices: &'static str| *dice.pick(&Vec::from_iter(choices.split('|')));
    let constructor = |parent: &str| {
        format!(".method public <init> ()V {{ .Code {{ aload_0 invokespecial {parent} <init> ()V return }} }}")
    };
    let method = |flags: &str| {
        let body = if flags.contains("abstract") { "" } else { "{ .Code { return } }" };
        if flags == "none" { String::new() } else { format!(".method {flags} m ()V {body}") }
    };
    let user = pick("p/User|q/User");
    let [in_a, in_b] = ["java/lang/Object", "p/A"].map(|parent| {
        let field = match pick("none|none|public|protected||private") {
            "none" => String::new(),
            access => format!(".field {access} {} f I", pick("||static|final|static final")),
        };
        let flags =
            pick("none|none|none|public|protected||private|public static|protected static|static|public abstract");
        let other_constructor = match pick("none|public|protected||private") {
            "none" => String::new(),
            access => constructor(parent).replacen("public <init> ()V", &format!("{access} <init> (I)V"), 1),
        };
        format!("{} {field} {} {other_constructor}", constructor(parent), method(flags))
    });
    let [in_i, in_j] = [(); 2].map(|()| {
        let flags = pick("none|none|public|public abstract|public static|private|private static");
        format!("{} {}", pick("||.field public static final f I"), method(flags))
    });
    let (parent, named) = (pick("java/lang/Object|p/A|q/B|q/B"), pick("p/A|p/A|q/B|q/B|q/B|p/I|p/J|p/J|User|q/Gone"));
    let named = if named == "User" { user } else { named };
    let tag = match (named, pick("usual|usual|usual|usual|usual|usual|usual|other")) {
        ("p/I" | "p/J", "usual") | ("p/A" | "q/B", "other") => "InterfaceMethodref",
        _ => "Methodref",
    };
    let code = pick(
        "getstatic C f I|aconst_null getfield C f I|iconst_0 putstatic C f I|aconst_null iconst_0 putfield C f I|\
        invokestatic T C m ()V|aconst_null invokevirtual C m ()V|aconst_null invokeinterface C m ()V|\
        aload_0 invokespecial T C m ()V|aload_0 invokespecial T C m ()V|new C iconst_0 invokespecial C <init> (I)V|\
        ldc Class C|iconst_0 anewarray C|aconst_null invokeinterface C finalize ()V|\
        aconst_null invokeinterface C hashCode ()I|ldc MethodHandle REF_invokeStatic T C m ()V|\
        ldc MethodHandle REF_getStatic C f I",
    );
    let code = format!("{code} return").replace(" C ", &format!(" {named} ")).replace(" T ", &format!(" {tag} "));
    let permitted = pick("|||||||.PermittedSubclasses { p/User }");
    vec![
        format!(
            ".class public super {user} .super {parent} {} {} .method public run ()V {{ .Code {{ {code} }} }} {}",
            pick("||.implements p/I|.implements p/J"),
            constructor(parent),
            pick("|.NestHost p/A"),
        ),
        format!(
            ".class public super {} p/A {} {in_a} {}",
            pick("||abstract"),
            pick("|.implements p/I"),
            pick("|.NestMembers { p/User q/User }")
        ),
        format!(
            ".class {} super q/B .super p/A {} {in_b} {permitted}",
            pick("public|public|public|"),
            pick("|.implements p/J")
        ),
        format!(".class public interface abstract p/I {in_i}"),
        format!(".class public interface abstract p/J .implements p/I {in_j}"),
    ]
}

#[test]
fn references_fail_as_they_do_on_hotspot() {
    let mut dice = Damager::new(1);
    let texts: Vec<_> = (0..4000).map(|_| world(&mut dice)).collect();
    let worlds: Vec<Vec<_>> =
        texts.iter().map(|world| world.iter().map(|text| assemble(text).unwrap()).collect()).collect();
    let mut input = Vec::new();
    for classes in &worlds {
        (classes.len() as u32).write(&mut input);
        classes.iter().for_each(|class| (name_of(class).into_bytes(), &class[..]).write(&mut input));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let runner = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/Runner.java");
    let options = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:MetaspaceSize=128m"];
    let answers = run(Command::new(JDK.tool("java")).args(options).arg(runner).stdin(file.reopen().unwrap()));
    assert_eq!(answers.lines().count(), worlds.len());

    let (mut counts, mut wrong) = (BTreeMap::new(), Vec::new());
    for ((classes, texts), expected) in worlds.iter().zip(&texts).zip(answers.lines()) {
        let error = first_error(&classes[0], &mut hierarchy_of(classes));
        if error.as_ref().map_or("ok", |error| &error.java_class()["java/lang/".len()..]) != expected {
            wrong.push(format!("HotSpot: {expected}, ours: {error:?}\n{}", texts.join("\n")));
        }
        *counts.entry(expected).or_insert(0) += 1;
    }
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong[..wrong.len().min(4)].join("\n\n"));
    assert!(counts.len() == 9 && counts["ok"] > 500, "{counts:?}");
}

#[test]
fn a_deep_tree_answers_as_its_lists_of_superclasses_do() {
    let mut dice = Damager::new(2);
    let name = |number: usize| format!("C{number}");
    let mut parents = vec!["java/lang/Object".to_owned()];
    parents.extend((1..3000).map(|number: usize| name(number.saturating_sub(1 + dice.below(3)))));
    let texts = parents.iter().enumerate().map(|(number, parent)| {
        format!(".class public C{number} .super {parent} .method public final native m{number} ()V")
    });
    let classes: Vec<_> = texts.map(|text| assemble(&text).unwrap()).collect();
    let mut hierarchy = hierarchy_of(&classes);
    for round in 0..300 {
        // The deepest class is first, when nothing above it has been loaded.
        let (one, other) = (if round == 0 { 2999 } else { dice.below(3000) }, dice.below(3000));
        let [ours, theirs] = [one, other].map(|number| {
            [vec![name(number).into_bytes()], hierarchy.superclasses(name(number).as_bytes()).unwrap()].concat()
        });
        let common = ours.iter().rev().zip(theirs.iter().rev()).take_while(|(a, b)| a == b).last().unwrap().0;
        assert_eq!(hierarchy.quick_common_ancestor(&ours[0], &theirs[0]).as_ref(), Some(common));
        assert_eq!(hierarchy.quick_descends_from(&ours[0], &theirs[0]), Some(ours.contains(&theirs[0])));
        let below = assemble(&format!(".class Below .super C{one} .method public native m{other} ()V")).unwrap();
        let overrides_final = hierarchy.check_supertypes(&ClassFile::parse(&below).unwrap()).is_err();
        assert_eq!(overrides_final, ours.contains(&theirs[0]));
    }
}

/// Asking every handler at every store would pass the limit on steps.
#[rstest]
fn very_many_handlers_and_stores_are_judged(#[values(49, 61)] version: u16, #[values(false, true)] is_faulty: bool) {
    let stores = "iconst_0 istore_0 fconst_0 fstore_0 ".repeat(8000);
    let (last, handlers) =
        (if is_faulty { "iconst_0 istore_1" } else { "" }, ".catch any from a to b using c ".repeat(60_000));
    let frames =
        if version > 49 { ".StackMapTable { c full { top float } { class java/lang/Throwable } }" } else { "" };
    let code = format!("fconst_0 fstore_1 a: {stores} {last} nop b: return c: fload_1 pop athrow {handlers} {frames}");
    let text = format!(".version {version} .class A .method static m ()V {{ .Code stack 2 locals 2 {{ {code} }} }}");
    let error = first_error(&assemble(&text).unwrap(), &mut hierarchy_of(&[assemble(&text).unwrap()]));
    assert_eq!(error.as_ref().map(|error| error.rule().contains("local 1")), is_faulty.then_some(true), "{error:?}");
}
