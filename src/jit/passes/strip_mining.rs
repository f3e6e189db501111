//! Strip mining: taking the poll out of a counted loop without keeping a safepoint waiting.
//!
//! ```text
//! do {                           for (;;) {
//!     poll;                          limit = min(bound, i + strip);
//!     body;              ==>         do { body; } while (++i < limit);
//! } while (++i < bound);             if (i >= bound) break;
//!                                    poll;
//!                                }
//! ```
//!
//! The limit never lies beyond the bound, so the inner loop goes round only where the original would, and the original
//! test decides all other cases. The limit also keeps clear of the type's last values, so a strip never wraps around.

use std::rc::Rc;

use cupping_vm::compiler::{FloatOp, IntegerOp};
use hashbrown::HashMap;

use super::loops::{self, Counter, Loop};
use crate::ir::{BlockId, ExitId, FrameState, Graph, Kind, Math, Terminator, Test, Type, Value};

/// How many nodes a strip may run. If each missed the cache, that would take about a millisecond.
const STRIP_NODES: usize = 16_384;
/// Beside a longer body a poll costs nothing that shows.
const MAX_BODY_NODES: usize = 128;
/// With this the span of a strip fits an `int`.
const MAX_STEP: u64 = 1 << 16;

/// A loop that ends with the test of its counter.
struct Counted {
    counter: Counter,
    test: Test,
    /// The block that makes the test, by its branch or else by its last node.
    tester: BlockId,
    poll: Value,
    /// How far the counter goes in a strip.
    span: i64,
}

pub fn strip_mine(graph: &mut Graph) {
    // Each new block goes before or after an old one, in the order in which they were made.
    let mut places: Vec<(BlockId, i8)> = (0..graph.blocks.len()).map(|block| (block, 0)).collect();
    let found: Vec<_> = loops::natural(graph).into_iter().filter_map(|it| Some((counted(graph, &it)?, it))).collect();
    let old_count = places.len();
    for (counted, current) in &found {
        if !fits_one_strip(graph, counted) {
            nest(graph, current, counted);
            places.push((current.header, -1));
            places.resize(graph.blocks.len(), (counted.tester, 1));
        }
        graph.blocks[current.header].nodes.retain(|&value| value != counted.poll);
        graph.blocks[current.header].heads_short_loop = true;
    }
    if places.len() > old_count {
        let mut order: Vec<BlockId> = (0..places.len()).collect();
        order.sort_by_key(|&block| places[block]);
        graph.reorder_blocks(&order);
    }
}

fn counted(graph: &Graph, current: &Loop) -> Option<Counted> {
    let header = &graph.blocks[current.header];
    let (&[_, latch], &poll) = (&header.predecessors[..], header.nodes.first()?) else { return None };
    let body: Vec<Kind> = current.nodes(graph).take(MAX_BODY_NODES + 1).map(|value| graph[value].kind).collect();
    // A second poll is an inner loop's, and a remainder of floating-point numbers can take microseconds.
    let is_quick = |kind: &Kind| {
        !kind.is_barrier()
            && !kind.may_miss_invalidation()
            && !matches!(kind, Kind::Poll | Kind::Float(FloatOp::Remainder))
    };
    if graph[poll].kind != Kind::Poll || body.len() > MAX_BODY_NODES || !body[1..].iter().all(is_quick) {
        return None;
    }
    let (tester, test) = match (graph.blocks[latch].nodes.last(), &graph.blocks[latch].predecessors[..]) {
        (Some(&last), _) => (latch, graph[last].guarded_test()?),
        (None, &[tester]) => (tester, current.test_to_stay(&graph.blocks[tester].terminator)?),
        _ => return None,
    };
    let counter = current.counter(graph, &test).filter(|counter| counter.step.unsigned_abs() <= MAX_STEP)?;
    let span = counter.step * (STRIP_NODES / (body.len() + current.blocks.count_ones(..))) as i64;
    Some(Counted { counter, test, tester, poll, span })
}

/// The greatest value of the counter's type, or the least if it goes down.
fn extreme(graph: &Graph, counter: &Counter) -> i64 {
    match (graph[counter.phi].ty, counter.step > 0) {
        (Type::Int, true) => i32::MAX.into(),
        (Type::Int, false) => i32::MIN.into(),
        (_, true) => i64::MAX,
        (_, false) => i64::MIN,
    }
}

fn fits_one_strip(graph: &Graph, Counted { counter, span, .. }: &Counted) -> bool {
    let (Some(first), Some(bound)) = (graph.integer(graph[counter.phi].arguments[0]), graph.integer(counter.bound))
    else {
        return false;
    };
    let cannot_wrap = |value: i64| value.abs_diff(extreme(graph, counter)) >= counter.step.unsigned_abs();
    first.abs_diff(bound) <= span.unsigned_abs() && cannot_wrap(first) && cannot_wrap(bound)
}

/// Puts the outer loop around. Its header is the first new block, and the others follow the tester.
fn nest(graph: &mut Graph, current: &Loop, counted: &Counted) {
    let (header, preheader, tester) = (current.header, current.preheader(graph), counted.tester);
    let (latch, is_rare) = (graph.blocks[header].predecessors[1], graph.blocks[header].is_rare);
    let outer = graph.add_block(vec![preheader], preheader, is_rare);
    graph.blocks[preheader].terminator = Terminator::Jump(outer);
    graph.blocks[outer].terminator = Terminator::Jump(header);
    (graph.blocks[header].predecessors[0], graph.blocks[header].dominator) = (outer, outer);
    let mut next_values = HashMap::new();
    for phi in graph.blocks[header].phis.clone() {
        let arguments = graph[phi].arguments.clone();
        graph[phi].arguments[0] = graph.append(outer, Kind::Phi, graph[phi].ty, &arguments);
        next_values.insert(phi, arguments[1]);
    }
    // As a phi the limit is computed where it is written. Cranelift would sink a plain value into the inner loop.
    let (limit, mut inner_test) =
        (graph.append(outer, Kind::Phi, graph[counted.counter.phi].ty, &[]), counted.test.clone());
    for argument in inner_test.arguments.iter_mut().filter(|argument| **argument == counted.counter.bound) {
        *argument = limit;
    }

    let strip_end = graph.add_block(vec![tester], tester, is_rare || tester == latch);
    let (stay, again) = if tester == latch {
        let guard = graph.blocks[tester].nodes.pop().expect("the test is its last node");
        graph[guard].block = Some(strip_end);
        graph.blocks[strip_end].nodes.push(guard);
        let stay = graph.add_block(vec![tester], tester, is_rare);
        graph.blocks[stay].terminator = Terminator::Jump(header);
        graph.blocks[header].predecessors[1] = stay;
        (stay, strip_end)
    } else {
        let successors = graph.blocks[tester].terminator.successors();
        let after = if successors[0] == latch { successors[1] } else { successors[0] };
        (graph.blocks[after].predecessors, graph.blocks[after].dominator) = (vec![strip_end], strip_end);
        let again = graph.add_block(vec![strip_end], strip_end, true);
        graph.blocks[strip_end].terminator = Terminator::Branch(counted.test.clone(), [again, after]);
        (latch, again)
    };
    graph.blocks[tester].terminator = Terminator::Branch(inner_test, [stay, strip_end]);
    graph.blocks[again].terminator = Terminator::Jump(outer);
    graph.blocks[outer].predecessors.push(again);

    let starts = graph[graph[counted.counter.phi].arguments[0]].arguments.clone();
    // A second step from the old value would keep that in a register throughout, so it is left out where it may be.
    let may_wrap = [true, !has_room_to_step(graph, &counted.counter)];
    for ((block, start), may_wrap) in [preheader, again].into_iter().zip(starts).zip(may_wrap) {
        let end = strip_limit(graph, block, start, may_wrap, counted);
        graph[limit].arguments.push(end);
    }
    let poll = graph.append(again, Kind::Poll, Type::Void, &[]);
    graph[poll].scope = graph[counted.poll].scope;
    graph[poll].exit = graph[counted.poll].exit.map(|exit| exit_with(graph, exit, &next_values));
}

/// Whether a value that has passed the test can take another step without wrapping around.
fn has_room_to_step(graph: &Graph, counter: &Counter) -> bool {
    let room = graph.integer(counter.bound).map_or(0, |bound| bound.abs_diff(extreme(graph, counter)));
    room.saturating_add(counter.is_strict.into()) >= counter.step.unsigned_abs()
}

/// Computes in `block` the limit of a strip that begins at `start`. If the first step may wrap, it counts from after it.
fn strip_limit(
    graph: &mut Graph,
    block: BlockId,
    start: Value,
    may_wrap: bool,
    Counted { counter, span, .. }: &Counted,
) -> Value {
    let ty = graph[counter.phi].ty;
    let (add, nearer) =
        (Kind::Integer(IntegerOp::Add), Kind::Math(if counter.step > 0 { Math::Minimum } else { Math::Maximum }));
    let last_start = extreme(graph, counter) - span - counter.step;
    let [step, last_start, span] =
        [counter.step, last_start, *span].map(|constant| graph.constant(ty, constant as u64));
    let steps = [(add, step), (nearer, last_start), (add, span), (nearer, counter.bound)];
    steps
        .into_iter()
        .skip(usize::from(!may_wrap))
        .fold(start, |value, (kind, other)| graph.append(block, kind, ty, &[value, other]))
}

/// A copy of an exit, with other values for some.
fn exit_with(graph: &mut Graph, exit: ExitId, values: &HashMap<Value, Value>) -> ExitId {
    let mut copy = graph.exits[exit].clone();
    let changed = |value: Value| values.get(&graph.resolve(value)).copied().unwrap_or(value);
    for frame in &mut copy.frames {
        let registers = frame.registers.iter().map(|&(register, value)| (register, changed(value))).collect();
        *frame = Rc::new(FrameState { registers, locks: frame.locks.clone(), ..**frame });
    }
    for field in copy.objects.iter_mut().flat_map(|object| &mut object.fields) {
        field.2 = changed(field.2);
    }
    graph.exits.push(copy);
    graph.exits.len() - 1
}
