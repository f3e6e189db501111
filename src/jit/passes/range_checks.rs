//! Checking the range of an index once for a whole loop.
//!
//! A counter that goes by one takes only values between its first and its last, counting round the ends of `int`. If
//! the index is in range at both, and the one at the high end is not below the other, it has not wrapped, and is in
//! range throughout. The three guards go before the loop, and may fail needlessly as any moved guard may.

use cupping_vm::compiler::IntegerOp;

use super::loops::{self, Counter, Loop};
use crate::ir::{BlockId, Check, Graph, Kind, Proof, Test, Type, Value};

/// Says whether any check was moved.
pub fn hoist_range_checks(graph: &mut Graph) -> bool {
    let mut has_moved = false;
    for current in loops::natural(graph) {
        let spine = current.spine(graph);
        let Some(counter) = unit_counter(graph, &current, &spine) else { continue };
        for block in spine {
            for value in std::mem::take(&mut graph.blocks[block].nodes) {
                if check_before(graph, &current, &counter, value).is_some() {
                    // The guards speak only of the values that the counter takes in the loop.
                    graph.substitute_proof(value, &[Proof::Block(current.header)]);
                    has_moved = true;
                } else {
                    graph.blocks[block].nodes.push(value);
                }
            }
        }
    }
    graph.apply_replacements();
    has_moved
}

fn unit_counter(graph: &Graph, current: &Loop, spine: &[BlockId]) -> Option<Counter> {
    let mut tests = Vec::new();
    for block in spine.iter().map(|&block| &graph.blocks[block]) {
        tests.extend(block.nodes.iter().filter_map(|&value| graph[value].guarded_test()));
        tests.extend(current.test_to_stay(&block.terminator));
    }
    let mut counters = tests.iter().rev().filter_map(|test| current.counter(graph, test));
    counters.find(|counter| graph[counter.phi].ty == Type::Int && matches!(counter.step, 1 | -1))
}

/// If `guard` checks an index that follows the counter, puts guards that imply it in the preheader.
fn check_before(graph: &mut Graph, current: &Loop, counter: &Counter, guard: Value) -> Option<()> {
    let Test { check: Check::Below, holds: true, arguments } = graph[guard].guarded_test()? else { return None };
    let ((phi, offset), length) = (current.split(graph, arguments[0])?, arguments[1]);
    // A counter that may reach its bound never ends if that is the last `int`. These offsets leave that out of range.
    let cannot_wrap = counter.is_strict || offset.is_none_or(|offset| graph.integer(offset) >= Some(0));
    if phi != counter.phi || !current.is_invariant(graph, length) || !cannot_wrap {
        return None;
    }
    let (preheader, exit) = (current.preheader(graph), current.entry_exit(graph)?);
    let add = |graph: &mut Graph, value: Value, offset: Option<Value>| match offset {
        Some(offset) => graph.append(preheader, Kind::Integer(IntegerOp::Add), Type::Int, &[value, offset]),
        None => value,
    };
    let short = counter.is_strict.then(|| graph.int(-counter.step as i32));
    let (first, last) = (graph[phi].arguments[0], add(graph, counter.bound, short));
    let ends = [first, last].map(|end| add(graph, end, offset));
    let (low, high) = if counter.step > 0 { (ends[0], ends[1]) } else { (ends[1], ends[0]) };
    for (check, holds, arguments) in
        [(Check::Below, true, [low, length]), (Check::Below, true, [high, length]), (Check::Less, false, [high, low])]
    {
        let moved = graph.append(preheader, Kind::Guard(check, holds), Type::Void, &arguments);
        graph[moved].exit = Some(exit);
    }
    Some(())
}
