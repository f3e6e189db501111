//! Loops: moving out what does not change, checking array ranges once, and dropping the polls of counted loops.
//!
//! A guard that is moved may fail where the loop would have left before reaching it. The method is then compiled again
//! without moving any.

use cupping_vm::compiler::IntegerOp;
use fixedbitset::FixedBitSet;
use hashbrown::HashSet;

use crate::ir::{BlockId, Check, ExitId, Graph, Kind, Location, Terminator, Test, Type, Value};

pub struct Loop {
    pub header: BlockId,
    pub blocks: FixedBitSet,
    /// The header is the only way in.
    pub is_natural: bool,
}

/// Outer loops come before inner ones.
pub fn find(graph: &Graph) -> Vec<Loop> {
    let find = |(header, block): (BlockId, &crate::ir::Block)| {
        let mut work: Vec<BlockId> = block.predecessors.iter().copied().filter(|&from| from >= header).collect();
        let is_natural = work.iter().all(|&latch| graph.dominates(header, latch))
            && block.dominator == *block.predecessors.first()?;
        let mut blocks = FixedBitSet::with_capacity(if work.is_empty() { return None } else { graph.blocks.len() });
        blocks.insert(header);
        while let Some(block) = work.pop() {
            if block > header && !blocks.put(block) {
                work.extend(&graph.blocks[block].predecessors);
            }
        }
        Some(Loop { header, blocks, is_natural })
    };
    graph.blocks.iter().enumerate().filter_map(find).collect()
}

/// Says whether there was any loop.
pub fn optimize(graph: &mut Graph, may_hoist: bool) -> bool {
    let loops = find(graph);
    for current in loops.iter().rev().filter(|it| it.is_natural) {
        let before = graph.blocks[current.header].predecessors[0];
        let anchor = graph.blocks[before].nodes.iter().rev().find(|&&value| graph[value].kind == Kind::Anchor);
        let exit = anchor.and_then(|&anchor| graph[anchor].exit).filter(|_| may_hoist);
        let latches = &graph.blocks[current.header].predecessors[1..];
        let last = latches
            .iter()
            .copied()
            .reduce(|first, second| graph.common_dominator(first, second))
            .unwrap_or(current.header);
        let mut spine: Vec<_> =
            std::iter::successors(Some(last), |&it| (it > current.header).then(|| graph.blocks[it].dominator))
                .collect();
        spine.reverse();
        let mut optimizer = Optimizer { graph, current, before, exit, spine };
        optimizer.hoist();
        if let Some(counter) = optimizer.counter() {
            optimizer.hoist_range_checks(&counter);
            let is_innermost =
                !loops.iter().any(|other| other.header != current.header && current.blocks.contains(other.header));
            if counter.is_strict && is_innermost {
                optimizer.remove_poll();
            }
        }
    }
    !loops.is_empty()
}

struct Optimizer<'a> {
    graph: &'a mut Graph,
    current: &'a Loop,
    before: BlockId,
    /// What a moved guard takes, if guards may be moved.
    exit: Option<ExitId>,
    /// The blocks that every whole iteration runs, in order.
    spine: Vec<BlockId>,
}

/// An `int` that goes up or down by one, and that ends the loop at a bound.
struct Counter {
    phi: Value,
    step: i32,
    bound: Value,
    /// The counter stops short of the bound, so it cannot wrap around.
    is_strict: bool,
}

impl Optimizer<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        self.graph[value].block.is_none_or(|block| !self.current.blocks.contains(block))
    }

    fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.current
            .blocks
            .ones()
            .flat_map(|block| &self.graph.blocks[block].nodes)
            .map(|&value| self.graph[value].kind)
    }

    fn hoist(&mut self) {
        let writes: HashSet<Kind> =
            self.kinds().filter(|kind| kind.has_effect() && !matches!(kind, Kind::Guard(..))).collect();
        // Values about which a check that stays in the loop has shown something. What reads through them must stay.
        let mut pinned = HashSet::new();
        for block in self.spine.clone() {
            for value in std::mem::take(&mut self.graph.blocks[block].nodes) {
                let node = &self.graph[value];
                let is_invariant = node.arguments.iter().all(|&argument| self.is_invariant(argument));
                let is_free = is_invariant && node.arguments.iter().all(|argument| !pinned.contains(argument));
                let moves = match node.kind {
                    Kind::Guard(check, _) => is_free && check.is_pure() && self.exit.is_some(),
                    Kind::Load(place) => {
                        is_free
                            && !place.volatile
                            && place.location != Location::Raw
                            && !writes.iter().any(|it| it.may_change(place))
                    }
                    kind => is_free && kind.is_pure(),
                };
                if matches!(node.kind, Kind::Guard(..)) && is_invariant && !moves {
                    self.pin(&node.arguments, &mut pinned);
                }
                let home = if moves { self.before } else { block };
                if moves && self.graph[value].exit.is_some() {
                    self.graph[value].exit = self.exit;
                }
                self.graph[value].block = Some(home);
                self.graph.blocks[home].nodes.push(value);
            }
            let tested = self.graph.blocks[block].terminator.arguments();
            if tested.iter().all(|&argument| self.is_invariant(argument)) {
                self.pin(tested, &mut pinned);
            }
        }
    }

    fn pin(&self, values: &[Value], pinned: &mut HashSet<Value>) {
        for &value in values {
            if self.graph[value].block.is_some() && pinned.insert(value) && self.graph[value].kind.is_pure() {
                self.pin(&self.graph[value].arguments, pinned);
            }
        }
    }

    /// The tests that come out as they should in every iteration that goes round again.
    fn conditions(&self) -> Vec<Test> {
        let mut tests = Vec::new();
        for block in self.spine.iter().map(|&block| &self.graph.blocks[block]) {
            for node in block.nodes.iter().map(|&value| &self.graph[value]) {
                if let Kind::Guard(check, holds) = node.kind {
                    tests.push(Test { check, arguments: node.arguments.clone(), holds });
                }
            }
            if let Terminator::Branch(test, targets) = &block.terminator {
                match targets.map(|target| self.current.blocks.contains(target)) {
                    [true, false] => tests.push(test.clone()),
                    [false, true] => tests.push(test.clone().negated()),
                    _ => {}
                }
            }
        }
        tests
    }

    fn counter(&self) -> Option<Counter> {
        self.conditions().into_iter().rev().filter(|test| test.check == Check::Less).find_map(|test| {
            let side = (0..2).find(|&side| self.is_invariant(test.arguments[1 - side]))?;
            let (next, bound) = (test.arguments[side], test.arguments[1 - side]);
            let (phi, offset) = self.split(next)?;
            let step = self.graph.integer(offset?)? as i32;
            let is_counter =
                self.graph[phi].ty == Type::Int && self.graph[phi].arguments[1..].iter().all(|&it| it == next);
            let goes_up = (side == 0) == test.holds;
            (is_counter && step == if goes_up { 1 } else { -1 }).then_some(Counter {
                phi,
                step,
                bound,
                is_strict: test.holds,
            })
        })
    }

    /// A value as a phi of the header, plus something that does not change.
    fn split(&self, value: Value) -> Option<(Value, Option<Value>)> {
        let is_phi =
            |value: Value| self.graph[value].kind == Kind::Phi && self.graph[value].block == Some(self.current.header);
        match (self.graph[value].kind, &self.graph[value].arguments[..]) {
            _ if is_phi(value) => Some((value, None)),
            (Kind::Integer(IntegerOp::Add), &[left, right]) => [(left, right), (right, left)]
                .into_iter()
                .find(|&(phi, it)| is_phi(phi) && self.is_invariant(it))
                .map(|it| (it.0, Some(it.1))),
            _ => None,
        }
    }

    /// An index that follows the counter is in range throughout if it is at both ends.
    fn hoist_range_checks(&mut self, counter: &Counter) {
        let Some(exit) = self.exit else { return };
        for block in self.spine.clone() {
            for guard in std::mem::take(&mut self.graph.blocks[block].nodes) {
                let node = &self.graph[guard];
                let offset = match (node.kind, &node.arguments[..]) {
                    (Kind::Guard(Check::Below, true), &[index, length]) if self.is_invariant(length) => {
                        self.split(index).filter(|split| split.0 == counter.phi).map(|split| (split.1, length))
                    }
                    _ => None,
                };
                let cannot_wrap = |offset: Option<Value>| {
                    counter.is_strict || offset.is_none_or(|it| self.graph.integer(it) >= Some(0))
                };
                let Some((offset, length)) = offset.filter(|found| cannot_wrap(found.0)) else {
                    self.graph.blocks[block].nodes.push(guard);
                    continue;
                };
                let short = self.graph.int(if counter.is_strict { -counter.step } else { 0 });
                let last = self.add(counter.bound, Some(short));
                let ends = [self.graph[counter.phi].arguments[0], last].map(|end| self.add(end, offset));
                let (low, high) = if counter.step > 0 { (ends[0], ends[1]) } else { (ends[1], ends[0]) };
                for (check, holds, arguments) in [
                    (Check::Below, true, [low, length]),
                    (Check::Below, true, [high, length]),
                    (Check::Less, false, [high, low]),
                ] {
                    let moved = self.graph.append(self.before, Kind::Guard(check, holds), Type::Void, &arguments);
                    self.graph[moved].exit = Some(exit);
                }
            }
        }
    }

    fn add(&mut self, value: Value, offset: Option<Value>) -> Value {
        offset.map_or(value, |offset| {
            self.graph.append(self.before, Kind::Integer(IntegerOp::Add), Type::Int, &[value, offset])
        })
    }

    /// A loop that only computes ends soon enough for a safepoint to wait.
    fn remove_poll(&mut self) {
        if !self.kinds().any(|kind| kind.is_barrier() || matches!(kind, Kind::CallLeaf(_))) {
            let mut nodes = std::mem::take(&mut self.graph.blocks[self.current.header].nodes);
            nodes.retain(|&value| self.graph[value].kind != Kind::Poll);
            self.graph.blocks[self.current.header].nodes = nodes;
        }
    }
}
