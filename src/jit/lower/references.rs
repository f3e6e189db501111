//! Where references are while the collector may run.
//!
//! In registers a reference is a whole address, which the collector cannot see. One that lives across a common call
//! is *resident*: it is written to its own slot once, and read again after each call. The others go to the stack only
//! on the slow paths that need it.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use crate::ir::{BlockId, Graph, Kind, Type, Value};
use crate::passes::loops::Loop;

pub struct References {
    /// The references that are not constants. Sets hold indices into this.
    pub values: Vec<Value>,
    indices: HashMap<Value, usize>,
    /// What is live across each node that can reach a safepoint.
    pub live: HashMap<Value, FixedBitSet>,
    /// Each resident's slot.
    pub slots: HashMap<usize, usize>,
    /// For each loop header, the residents that are in registers whenever it is reached.
    pub kept: HashMap<BlockId, FixedBitSet>,
    /// For each block that ends with a jump, which of its target's predecessors it is.
    pub edge_numbers: Vec<usize>,
}

/// Whether the node is a call on a path that matters, after which no reference stays in a register.
pub fn is_common_call(graph: &Graph, value: Value) -> bool {
    graph[value].kind == Kind::Call && graph[value].block.is_some_and(|block| !graph.blocks[block].is_rare)
}

impl References {
    pub fn of(graph: &Graph, loops: &[Loop]) -> References {
        let values: Vec<Value> = graph.listed().filter(|&value| graph[value].ty == Type::Reference).collect();
        let indices = values.iter().enumerate().map(|(index, &value)| (value, index)).collect();
        let mut edge_numbers = vec![0; graph.blocks.len()];
        for (number, &from) in graph.blocks.iter().flat_map(|block| block.predecessors.iter().enumerate()) {
            edge_numbers[from] = number;
        }
        let (live, slots, kept) = Default::default();
        let mut references = References { values, indices, live, slots, kept, edge_numbers };
        let exits: Vec<Vec<usize>> = (0..graph.exits.len())
            .map(|exit| graph.exit_uses(exit).filter_map(|it| references.index(it)).collect())
            .collect();

        let mut live_in = vec![references.empty(); graph.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in (0..graph.blocks.len()).rev() {
                let live = references.scan(graph, block, &live_in, &exits);
                changed |= live != live_in[block] && !loops.is_empty();
                live_in[block] = live;
            }
        }
        let mut residents = references.empty();
        references
            .live
            .iter()
            .filter(|(value, _)| is_common_call(graph, **value))
            .for_each(|(_, live)| residents.union_with(live));
        references.slots = residents.ones().enumerate().map(|(slot, index)| (index, slot)).collect();

        for current in loops {
            let blocks = || current.blocks.ones().map(|block| &graph.blocks[block]);
            let mut kept = references.empty();
            if current.is_natural && !blocks().flat_map(|block| &block.nodes).any(|&value| is_common_call(graph, value))
            {
                let arguments = blocks().flat_map(|block| {
                    block.nodes.iter().flat_map(|&it| &graph[it].arguments).chain(block.terminator.arguments())
                });
                kept.extend(arguments.filter_map(|&argument| references.index(argument)));
                kept.intersect_with(&residents);
                kept.intersect_with(&live_in[current.header]);
            }
            references.kept.insert(current.header, kept);
        }
        references
    }

    pub fn index(&self, value: Value) -> Option<usize> {
        self.indices.get(&value).copied()
    }

    pub fn empty(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.values.len())
    }

    /// What is live at the start of a block, without its own phis.
    fn scan(&mut self, graph: &Graph, id: BlockId, live_in: &[FixedBitSet], exits: &[Vec<usize>]) -> FixedBitSet {
        let (block, mut live) = (&graph.blocks[id], self.empty());
        for &successor in block.terminator.successors() {
            live.union_with(&live_in[successor]);
            let phis = graph.blocks[successor].phis.iter();
            live.extend(phis.filter_map(|&phi| self.index(graph[phi].arguments[self.edge_numbers[id]])));
        }
        live.extend(block.terminator.arguments().iter().filter_map(|&argument| self.index(argument)));
        live.extend(block.terminator.exit().into_iter().flat_map(|exit| &exits[exit]).copied());
        for &value in block.nodes.iter().rev().chain(&block.phis) {
            let node = &graph[value];
            self.index(value).inspect(|&index| live.remove(index));
            live.extend(node.exit.into_iter().flat_map(|exit| &exits[exit]).copied());
            if node.kind.is_safepoint() {
                self.live.insert(value, live.clone());
            }
            if node.kind != Kind::Phi {
                live.extend(node.arguments.iter().filter_map(|&argument| self.index(argument)));
            }
        }
        live
    }
}
