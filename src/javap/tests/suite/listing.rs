//! The listing is javap's, and the dumps of the fixtures stay as they were reviewed.

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use cupping_classfile::builder::ClassBuilder;
use cupping_classfile::{ClassFile, Constant, Opcode};
use cupping_javap::{Access, Dialect, ListingOptions, dump, list};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rstest::rstest;

use crate::{JDK, LISTED, assemble, jdk_classes, name_of, repository};

/// Compares listings line by line, but for the heading, which the command's own tests cover.
fn check_against_javap(classes: &[Vec<u8>], arguments: &str, options: ListingOptions) {
    let folder = tempfile::tempdir().unwrap();
    let mut javap = Command::new(JDK.tool("javap"));
    javap
        .current_dir(&folder)
        .args(["-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8"])
        .args(arguments.split_whitespace());
    for (number, class) in classes.iter().enumerate() {
        fs::write(folder.path().join(format!("{number}.class")), class).unwrap();
        javap.arg(format!("{number}.class"));
    }
    let is_heading =
        |line: &str| ["Classfile ", "  Last modified ", "  SHA-256 "].iter().any(|start| line.starts_with(start));
    // Odd flags make some releases fail, though they list everything.
    let expected =
        String::from_utf8(javap.output().unwrap().stdout).unwrap().replace("\n  Compiled from ", "\nCompiled from ");
    let mut expected = expected.split_terminator('\n').filter(|line| !is_heading(line));
    for class in classes {
        let listing = list(class, ListingOptions { dialect: Dialect::of(JDK.feature()), ..options }, None).unwrap();
        assert_eq!(listing.faults, []);
        for line in listing.text.split_terminator('\n') {
            assert_eq!(Some(line), expected.next(), "in {}", name_of(class));
        }
    }
    assert_eq!(expected.next(), None);
}

const VERBOSE: ListingOptions = ListingOptions { access: Access::Private, verbose: true, ..PLAIN };
const PLAIN: ListingOptions = ListingOptions {
    dialect: Dialect::of(17),
    access: Access::Package,
    code: false,
    lines: false,
    descriptors: false,
    constants: false,
    verbose: false,
    without_pool: false,
};

#[rstest]
#[case("", PLAIN)]
#[case("-v -p", VERBOSE)]
#[case("-v -public", ListingOptions { access: Access::Public, ..VERBOSE })]
#[case("-c -l -protected", ListingOptions { access: Access::Protected, code: true, lines: true, ..PLAIN })]
#[case("-s -constants -p", ListingOptions { access: Access::Private, descriptors: true, constants: true, ..PLAIN })]
fn listings_are_javaps(#[case] arguments: &str, #[case] options: ListingOptions) {
    check_against_javap(&[LISTED.clone(), jdk_classes(200)].concat(), arguments, options);
}

#[test]
fn floating_point_constants_have_the_jdks_digits() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut class = ClassBuilder::new(61, 0, "Numbers", "java/lang/Object");
    let mut add = |value: f64| {
        for value in [value.next_down(), value, value.next_up()] {
            class.pool.double(value);
            class.pool.float(value as f32);
        }
    };
    (-1074..1024).for_each(|exponent| add(f64::from(exponent).exp2()));
    (-324..309).for_each(|exponent| add(format!("1e{exponent}").parse().unwrap()));
    for _ in 0..2000 {
        let (bits, small) = (random.next_u64(), random.next_u32());
        add(format!("{}e{}", small >> (bits % 32), (small % 61) as i32 - 30).parse().unwrap());
        add(if bits % 2 == 0 { f64::from_bits(bits) } else { f32::from_bits(small).into() });
    }
    check_against_javap(&[class.to_bytes().unwrap()], "-v -p", VERBOSE);
}

#[test]
fn the_fixtures_dumps_are_the_reviewed_ones() {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(repository().join("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for class in LISTED.iter() {
        let name = name_of(class).replace(|character: char| !character.is_alphanumeric(), "-");
        settings.bind(|| insta::assert_snapshot!(name, dump(class).unwrap()));
    }
}

#[test]
fn the_fixtures_cover_every_instruction_and_attribute() {
    const ATTRIBUTES: &str =
        "ConstantValue Code StackMapTable Exceptions InnerClasses EnclosingMethod Synthetic Signature
        SourceFile SourceDebugExtension LineNumberTable LocalVariableTable LocalVariableTypeTable Deprecated
        RuntimeVisibleAnnotations RuntimeInvisibleAnnotations RuntimeVisibleParameterAnnotations
        RuntimeInvisibleParameterAnnotations RuntimeVisibleTypeAnnotations RuntimeInvisibleTypeAnnotations
        AnnotationDefault BootstrapMethods MethodParameters Module ModulePackages ModuleMainClass NestHost NestMembers
        Record PermittedSubclasses";
    let text: String = LISTED.iter().map(|class| cupping_javap::disassemble(class)).collect();
    let words: HashSet<_> = text.lines().filter_map(|line| line.split_whitespace().next()).collect();
    let attributes = ATTRIBUTES.split_whitespace().map(|name| format!(".{name}").replace(".LineNumberTable", ".line"));
    for word in Opcode::ALL.iter().map(|opcode| opcode.name().to_owned()).chain(attributes) {
        assert!(words.contains(&*word), "no fixture has {word}");
    }
}

#[test]
fn a_dump_does_not_depend_on_the_numbering_of_the_pool() {
    let code = r#".class A .method static m (I)V { .Code {
        start: ldc "one" pop iload_0 lookupswitch { 1 start } default end
        end: ldc "two" pop return
        caught: athrow
        .catch any from start to end using caught } }"#;
    let crowd: String = (1..300).map(|index| format!("#{index} Integer {index} ")).collect();
    let [small, large] = [code.to_owned(), format!("{code} .pool {{ {crowd} }}")].map(|text| assemble(&text).unwrap());
    assert!(list(&large, VERBOSE, None).unwrap().text.contains("ldc_w"));
    assert_eq!(dump(&small), dump(&large));
}

#[test]
fn a_dump_tells_strings_apart_that_javap_shows_alike() {
    let class_with =
        |text| assemble(&format!(".class A .field static s Ljava/lang/String; {{ .ConstantValue \"{text}\" }}"));
    let dumps = ["a", "a ", "a  ", "a?", "a\\ud800", "a\\ud801"].map(|text| dump(&class_with(text).unwrap()).unwrap());
    assert_eq!(HashSet::from(dumps).len(), 6);
}

#[test]
fn a_damaged_part_is_reported_and_the_rest_is_listed() {
    let class = assemble(".class A .field #999 I .field fine J .attribute NestMembers { ff }").unwrap();
    let listing = list(&class, VERBOSE, None).unwrap();
    assert!(listing.text.contains("int ???;") && listing.text.contains("long fine;"), "{}", listing.text);
    assert!(listing.faults.len() == 1 && listing.text.contains("NestMembers: length = 0x1"));
    assert!(dump(&class).is_err());
}

#[test]
fn a_small_class_that_would_list_as_gigabytes_is_refused() {
    let mut class = ClassBuilder::from(&ClassFile::parse(&assemble(".class A").unwrap()).unwrap());
    let text = class.pool.utf8(&"x".repeat(65535));
    (0..60000).for_each(|_| _ = class.pool.push(Constant::String(text)));
    assert!(list(&class.to_bytes().unwrap(), VERBOSE, None).unwrap_err().message().contains("more than"));
}
