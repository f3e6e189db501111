//! Finding loops, and the counters that end them.

use cupping_vm::compiler::IntegerOp;
use fixedbitset::FixedBitSet;

use crate::ir::{BlockId, Check, ExitId, Graph, Kind, Terminator, Test, Value};

pub struct Loop {
    pub header: BlockId,
    pub blocks: FixedBitSet,
    /// The header is the only way in.
    pub is_natural: bool,
}

/// A phi of the header that changes by a constant, and whose next value ends the loop at a bound.
pub struct Counter {
    pub phi: Value,
    pub step: i64,
    pub bound: Value,
    /// The loop goes round only while the counter is short of the bound, and not when it is at it.
    pub is_strict: bool,
}

/// Outer loops come before inner ones.
pub fn find(graph: &Graph) -> Vec<Loop> {
    let mut loops = Vec::new();
    for (header, block) in graph.blocks.iter().enumerate() {
        let mut work: Vec<BlockId> = block.predecessors.iter().copied().filter(|&from| from >= header).collect();
        if work.is_empty() {
            continue;
        }
        let is_natural =
            block.dominator == block.predecessors[0] && work.iter().all(|&latch| graph.dominates(header, latch));
        let mut blocks = FixedBitSet::with_capacity(graph.blocks.len());
        blocks.insert(header);
        while let Some(block) = work.pop() {
            if block > header && !blocks.put(block) {
                work.extend(&graph.blocks[block].predecessors);
            }
        }
        loops.push(Loop { header, blocks, is_natural });
    }
    loops
}

/// The loops that can be optimized, inner ones first.
pub fn natural(graph: &Graph) -> Vec<Loop> {
    find(graph).into_iter().rev().filter(|it| it.is_natural).collect()
}

/// All of these are for a natural loop.
impl Loop {
    /// The block that enters the loop, and does nothing else after its own nodes.
    pub fn preheader(&self, graph: &Graph) -> BlockId {
        graph.blocks[self.header].predecessors[0]
    }

    /// The exit that starts the loop again in the interpreter, for guards that are moved to the preheader.
    pub fn entry_exit(&self, graph: &Graph) -> Option<ExitId> {
        let mut nodes = graph.blocks[self.preheader(graph)].nodes.iter().rev().map(|&value| &graph[value]);
        nodes.find(|node| node.kind == Kind::Anchor)?.exit
    }

    pub fn nodes(&self, graph: &Graph) -> impl Iterator<Item = Value> {
        self.blocks.ones().flat_map(|block| &graph.blocks[block].nodes).copied()
    }

    /// The blocks that every whole iteration runs, in order.
    pub fn spine(&self, graph: &Graph) -> Vec<BlockId> {
        let latches = graph.blocks[self.header].predecessors[1..].iter().copied();
        let mut block = latches.reduce(|first, second| graph.common_dominator(first, second)).unwrap_or(self.header);
        let mut spine = vec![block];
        while block > self.header {
            block = graph.blocks[block].dominator;
            spine.push(block);
        }
        spine.reverse();
        spine
    }

    pub fn is_invariant(&self, graph: &Graph, value: Value) -> bool {
        graph[value].block.is_none_or(|block| !self.blocks.contains(block))
    }

    /// For a branch that leaves the loop one way, the test that keeps it in.
    pub fn test_to_stay(&self, terminator: &Terminator) -> Option<Test> {
        let Terminator::Branch(test, targets) = terminator else { return None };
        match targets.map(|target| self.blocks.contains(target)) {
            [true, false] => Some(test.clone()),
            [false, true] => Some(test.clone().negated()),
            _ => None,
        }
    }

    /// The counter, if `test` comes out as it should in each iteration that goes round, and is a test of one.
    pub fn counter(&self, graph: &Graph, test: &Test) -> Option<Counter> {
        if test.check != Check::Less {
            return None;
        }
        let side = (0..2).find(|&side| self.is_invariant(graph, test.arguments[1 - side]))?;
        let (next, bound) = (test.arguments[side], test.arguments[1 - side]);
        let (phi, offset) = self.split(graph, next)?;
        let step = graph.integer(offset?)?;
        let goes_up = (side == 0) == test.holds;
        let is_counter = graph[phi].arguments[1..].iter().all(|&it| it == next) && step != 0 && goes_up == (step > 0);
        is_counter.then_some(Counter { phi, step, bound, is_strict: test.holds })
    }

    /// A value as a phi of the header, plus something that does not change.
    pub fn split(&self, graph: &Graph, value: Value) -> Option<(Value, Option<Value>)> {
        let is_phi = |value: Value| graph[value].kind == Kind::Phi && graph[value].block == Some(self.header);
        match (graph[value].kind, &graph[value].arguments[..]) {
            _ if is_phi(value) => Some((value, None)),
            (Kind::Integer(IntegerOp::Add), &[phi, offset] | &[offset, phi])
                if is_phi(phi) && self.is_invariant(graph, offset) =>
            {
                Some((phi, Some(offset)))
            }
            _ => None,
        }
    }
}
