//! Paths through the graph under construction: where they fork, join and loop.

use cupping_vm::compiler::ExitKind;

use super::{Builder, Built, Checkpoint, Ended};
use crate::ir::{Arguments, BlockId, Kind, Location, Place, Proof, Terminator, Test, Type, Value};
use crate::knowledge::Shape;

/// What a loop's frequency is taken to be until a branch in it tells.
const LOOP_WEIGHT: f32 = 8.0;

/// The end of a block that is still open, and the state there.
#[derive(Clone, Default)]
pub struct Edge {
    pub block: BlockId,
    pub registers: Vec<Option<Value>>,
    /// The result or the exception that it carries.
    pub payload: Option<Value>,
    /// Of all activations, oldest first.
    pub locks: Vec<Option<Value>>,
    pub memory: Vec<Remembered>,
    pub checkpoint: Option<Checkpoint>,
    /// No assumption can have been broken since the code last looked.
    pub is_known_valid: bool,
    /// For each entry into the compiled method.
    pub frequency: f32,
}

/// What a place in memory is known to hold.
#[derive(Clone, PartialEq)]
pub struct Remembered {
    pub place: Place,
    pub address: Arguments,
    pub value: Value,
}

pub struct Header {
    block: BlockId,
    /// By register.
    phis: Vec<(usize, Value)>,
    locks: Vec<Option<Value>>,
}

impl Builder<'_> {
    fn new_block(&mut self, predecessors: Vec<BlockId>, is_rare: bool) -> BlockId {
        let dominator = predecessors.iter().copied().reduce(|first, second| self.graph.common_dominator(first, second));
        self.graph.add_block(predecessors, dominator.unwrap_or(0), is_rare)
    }

    /// A path that starts where the current block ends.
    pub(super) fn offshoot(&mut self, share: f32, is_rare: bool) -> Edge {
        let from = self.here.block;
        let block = self.new_block(vec![from], is_rare || self.graph.blocks[from].is_rare);
        Edge { block, frequency: self.here.frequency * share, ..self.here.clone() }
    }

    /// Ends the block with a branch, and returns the paths on which the test does and does not come out as it should.
    /// `share` is how often it does, and `rare` says which way is hardly ever taken.
    pub(super) fn fork(&mut self, test: Test, share: f32, rare: Option<bool>) -> [Option<Edge>; 2] {
        if let Some(outcome) = self.decide(&test) {
            let here = Some(std::mem::take(&mut self.here));
            return if outcome { [here, None] } else { [None, here] };
        }
        let (yes, no) = (self.offshoot(share, rare == Some(true)), self.offshoot(1.0 - share, rare == Some(false)));
        self.knowledge.learn(&self.graph, yes.block, Proof::Block(yes.block), &test);
        self.knowledge.learn(&self.graph, no.block, Proof::Block(no.block), &test.clone().negated());
        self.end(Terminator::Branch(test, [yes.block, no.block]));
        [Some(yes), Some(no)]
    }

    pub(super) fn resume(&mut self, edge: Option<Edge>) -> Built {
        self.here = edge.ok_or(Ended)?;
        Ok(())
    }

    /// Goes on from where the paths join.
    pub(super) fn join(&mut self, mut edges: Vec<Edge>) -> Built {
        if edges.len() <= 1 {
            return self.resume(edges.pop());
        }
        if edges.iter().any(|edge| edge.locks != edges[0].locks) {
            return Err(self.fail("its locks are not balanced"));
        }
        let is_rare = edges.iter().all(|edge| self.graph.blocks[edge.block].is_rare);
        let block = self.new_block(edges.iter().map(|edge| edge.block).collect(), is_rare);
        edges.iter().for_each(|edge| self.graph.blocks[edge.block].terminator = Terminator::Jump(block));
        let registers =
            (0..edges[0].registers.len()).map(|index| self.phi(block, &edges, |edge| edge.registers[index])).collect();
        let payload = self.phi(block, &edges, |edge| edge.payload);
        let frequency = edges.iter().map(|edge| edge.frequency).sum();
        let is_known_valid = edges.iter().all(|edge| edge.is_known_valid);
        let mut first = edges.swap_remove(0);
        first.memory.retain(|known| edges.iter().all(|edge| edge.memory.contains(known)));
        let checkpoint = first.checkpoint.filter(|_| edges.iter().all(|edge| edge.checkpoint == first.checkpoint));
        self.here = Edge { block, registers, payload, checkpoint, is_known_valid, frequency, ..first };
        Ok(())
    }

    fn phi(&mut self, block: BlockId, edges: &[Edge], value_of: impl Fn(&Edge) -> Option<Value>) -> Option<Value> {
        let values: Arguments = edges.iter().map(value_of).collect::<Option<_>>()?;
        let (first, ty) = (values[0], self.graph[values[0]].ty);
        let is_same = values.iter().all(|&value| value == first);
        let phi = if is_same { first } else { self.graph.append(block, Kind::Phi, ty, &values) };
        if ty == Type::Reference {
            let shapes = edges.iter().zip(&values).filter(|(_, value)| !self.graph.is_null(**value));
            let shape =
                shapes.map(|(edge, &value)| self.knowledge.shape(&self.graph, edge.block, value)).reduce(Shape::or);
            let has_null = values.iter().any(|&value| self.graph.is_null(value));
            if let Some(shape) = shape.filter(|shape| shape.is_not_null || shape.class.is_some()) {
                let shape = Shape { is_not_null: shape.is_not_null && !has_null, ..shape };
                self.knowledge.learn_shape(&self.graph, block, Proof::Block(block), phi, shape);
            }
        }
        Some(phi)
    }

    /// Ends the path with a jump to an instruction of the current method.
    pub(super) fn go_to(&mut self, instruction: usize) -> Ended {
        let mut edge = std::mem::take(&mut self.here);
        let top = self.activations.last_mut().expect("a method is being built");
        let step = top.code.flow.successor(top.step, instruction);
        if step > top.step {
            top.pending[step].push(edge);
            return Ended;
        }
        // The way into an irreducible loop by its header may have been folded away.
        let Some(header) = top.headers.get(&step).filter(|header| header.locks == edge.locks) else {
            return self.fail("a loop has no entry, or its locks are not balanced");
        };
        for &(register, phi) in &header.phis {
            let value = edge.registers[register].take().expect("a live register has a value");
            self.graph[phi].arguments.push(value);
        }
        self.graph.blocks[header.block].predecessors.push(edge.block);
        self.graph.blocks[edge.block].terminator = Terminator::Jump(header.block);
        Ended
    }

    /// Joins the paths that reach the current step.
    pub(super) fn begin_step(&mut self) -> Built {
        let top = self.top_mut();
        let (mut edges, code, step) = (std::mem::take(&mut top.pending[top.step]), top.code.clone(), top.step);
        let (live, heads) = (code.flow.live_before(top.index()), code.flow.steps[step].heads);
        if edges.len() > 1 || heads.is_some() {
            for edge in &mut edges {
                live.zeroes().for_each(|register| edge.registers[register] = None);
            }
        }
        self.join(edges)?;
        let Some(index) = heads else { return Ok(()) };

        self.here.checkpoint = None;
        let anchor = self.append(Kind::Anchor, Type::Void, &[]);
        self.graph[anchor].exit = Some(self.checkpoint(ExitKind::Hoisted));
        let (before, is_irreducible) = (self.here.block, code.flow.is_irreducible);
        let dominator = if is_irreducible { self.top().entry_block } else { before };
        let block = self.graph.add_block(vec![before], dominator, self.graph.blocks[before].is_rare);
        self.end(Terminator::Jump(block));
        let mut phis = Vec::new();
        for register in
            live.ones().filter(|&register| is_irreducible || code.flow.loops[index].assigned.contains(register))
        {
            let first = self.get(register as u16);
            let phi = self.graph.append(block, Kind::Phi, self.graph[first].ty, &[first]);
            self.here.registers[register] = Some(phi);
            phis.push((register, phi));
        }
        let is_fixed =
            |place: Place| !is_irreducible && matches!(place.location, Location::Field { is_final: true, .. });
        self.here.memory.retain(|known| is_fixed(known.place));
        (self.here.block, self.here.checkpoint, self.here.is_known_valid) = (block, None, false);
        self.here.frequency *= LOOP_WEIGHT;
        let locks = self.here.locks.clone();
        self.top_mut().headers.insert(step, Header { block, phis, locks });
        let poll = self.append(Kind::Poll, Type::Void, &[]);
        self.graph[poll].exit = Some(self.checkpoint(ExitKind::Service));
        self.locate(poll);
        Ok(())
    }
}
