//! Assembly text, there and back.

use cupping_classfile::{ClassFile, FormatOptions, parse_checked};
use cupping_javap::{disassemble, disassemble_minimal};
use cupping_verifier::{ClassFileHierarchy, verify_class};
use rstest::rstest;

use crate::{LISTED, assemble, jdk_class, jdk_classes, name_of};

fn check_verifies(bytes: &[u8]) {
    let class = parse_checked(bytes, FormatOptions::default()).unwrap();
    assert_eq!(verify_class(&class, &mut ClassFileHierarchy::new(jdk_class)), Ok(()), "{}", name_of(bytes));
}

#[test]
fn disassembly_assembles_to_the_same_bytes() {
    for class in LISTED.iter().chain(&jdk_classes(40)) {
        assert!(assemble(&disassemble(class)).unwrap() == *class, "{}", name_of(class));
    }
}

#[test]
fn minimal_disassembly_assembles_to_a_class_that_verifies() {
    for class in jdk_classes(40) {
        let text = disassemble_minimal(&class);
        assert!(!text.contains(".StackMapTable {") && !text.contains(".pool {"), "{text}");
        check_verifies(&assemble(&text).unwrap());
    }
}

#[test]
fn text_saved_with_a_bom_and_crlf_gives_the_same_class() {
    let text = disassemble(&LISTED[0]);
    assert_eq!(assemble(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap(), LISTED[0]);
}

#[test]
fn far_jumps_and_large_operands_get_wide_forms() {
    let gap = "nop ".repeat(40000);
    let code = format!("top: iload_0 istore 300 iinc 0 1000 iload_0 ifeq end {gap} goto top end: return");
    let class = assemble(&format!(".class A .method static m (I)V {{ .Code {{ {code} }} }}")).unwrap();
    check_verifies(&class);
    let text = disassemble(&class);
    for expected in ["wide istore 300", "wide iinc 0 1000", "ifne", "goto_w L0", "stack 1 locals 301"] {
        assert!(text.contains(expected), "no {expected}");
    }
}

#[test]
fn unreachable_code_is_replaced_so_that_it_verifies() {
    let code = "start: goto end iadd pop end: return caught: athrow .catch any from start to caught using caught";
    let bytes = assemble(&format!(".class A .method static m ()V {{ .Code {{ {code} }} }}")).unwrap();
    check_verifies(&bytes);
    let class = ClassFile::parse(&bytes).unwrap();
    assert_eq!(class.methods[0].code(&class.pool).unwrap().unwrap().exception_table.len(), 2);
}

#[rstest]
#[case("", "1:1: expected `.class`, found the end of the text")]
#[case(".class A\n.feld x I", "2:1: expected a directive")]
#[case(".class 茶 .field \"open I", "1:17: the string has no closing quote")]
#[case(".class A .field \"\\q\" I", "1:17: the escapes are")]
#[case(".class A .method m ()V { .Code {\n  iadd2 } }", "2:3: expected an instruction, found `iadd2`")]
#[case(".class A .method m ()V { .Code {\n  bipush 200 } }", "2:10: 200 is out of range")]
#[case(".class A .method m ()V { .Code {\n  goto away } }", "2:8: expected a label of this code, found `away`")]
#[case(".class A .method m ()V { .Code {\n  a: a: } }", "2:6: the label `a` is defined twice")]
#[case(".class A .method m ()V { .Code {\n  nop\n  pop } }", "3:3: cannot compute frames and limits: the stack holds")]
#[case(".class A .method m ()V { .Code {\n  return", "2:9: expected an instruction, found the end")]
#[case(&format!(".class A .AnnotationDefault {}", "array { ".repeat(9999)), "braces nest more than 128 deep")]
fn errors_say_where_and_why(#[case] text: &str, #[case] expected: &str) {
    let error = assemble(text).unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}
