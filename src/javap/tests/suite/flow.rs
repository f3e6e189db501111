//! The flow graph that a VM translates from, and the limits of the analysis.

use cupping_classfile::{ClassFile, Instruction, decode};
use cupping_verifier::{BlockId, FlowGraph, Kind, VerifyError};

use crate::assemble;

fn with_graph<R>(code: &str, inspect: impl FnOnce(&FlowGraph<'_>, &[u8]) -> R) -> Result<R, VerifyError> {
    let text = format!(".version 49 .class A .method static m (I)V {{ .Code stack 4 locals 65535 {{ {code} }} }}");
    let bytes = assemble(&text).unwrap();
    let class = ClassFile::parse(&bytes).unwrap();
    let code = class.methods[0].code(&class.pool).unwrap().unwrap();
    FlowGraph::build(&class.pool, b"(I)V", true, &code).map(|graph| inspect(&graph, code.code))
}

#[test]
fn a_conflict_merges_to_top_and_dead_code_has_no_block() {
    let code = "lconst_0 lstore_2 fconst_0 fstore_1 iload_0 ifeq end aconst_null astore_1 end: return pop";
    let (starts, locals) = with_graph(code, |graph, _| {
        let starts: Vec<_> = graph.blocks().iter().map(|block| block.start).collect();
        (starts, graph.entry_frame(graph.target(BlockId::ENTRY, 10)).locals)
    })
    .unwrap();
    assert_eq!(starts, [0, 8, 10]);
    assert_eq!(locals[..4], [Kind::Int, Kind::Top, Kind::Long, Kind::Top]);
}

#[test]
fn each_call_of_a_subroutine_has_its_own_exact_frame() {
    let code = "jsr sub aconst_null astore_0 jsr sub return sub: astore_1 ret 1";
    let copies = with_graph(code, |graph, code| {
        let ids = (0..graph.blocks().len() as u32).map(BlockId);
        let subroutines =
            ids.filter(|&id| matches!(decode(code, graph.block(id).start), Ok((Instruction::Store(..), _))));
        subroutines
            .map(|id| (graph.entry_frame(id).locals[0], graph.block(graph.return_target(id)).start))
            .collect::<Vec<_>>()
    });
    assert_eq!(copies.unwrap(), [(Kind::Int, 3), (Kind::Reference, 8)]);
}

#[test]
fn code_after_an_exception_out_of_a_subroutine_is_not_cloned() {
    let statement = |n| format!("a{n}: jsr s{n} jsr s{n} goto e{n} s{n}: astore_1 ret 1 h{n}: pop e{n}: nop ");
    let handler = |n| format!(".catch any from a{n} to h{n} using h{n} ");
    let code = (0..50).map(statement).chain(["return ".to_owned()]).chain((0..50).map(handler)).collect::<String>();
    assert!(with_graph(&code, |graph, _| graph.blocks().len()).unwrap() < 50 * 8);
}

#[test]
fn subroutines_that_expand_exponentially_are_refused() {
    let level = |n| format!("s{n}: astore {n} jsr s{0} jsr s{0} ret {n} ", n + 1);
    let code = format!("jsr s1 return {} s40: astore 40 ret 40", (1..40).map(level).collect::<String>());
    assert!(with_graph(&code, |_, _| ()).unwrap_err().rule().contains("too complex"));
}

#[test]
fn huge_frames_at_many_joins_are_refused() {
    let jumps: String = (0..5000).map(|n| format!("goto j{n} j{n}: ")).collect();
    let error = with_graph(&format!("iconst_0 istore 65534 {jumps} return"), |_, _| ()).unwrap_err();
    assert!(error.rule().contains("too complex"));
}
