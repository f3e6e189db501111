//! The dominator tree, which grows with the graph.
//!
//! Besides its parent, each block knows one farther ancestor, chosen so that the distances form a skew-binary number
//! (Myers, "An applicative random-access stack", 1983). Any ancestor is then reached in a logarithmic number of steps.

use super::{Block, BlockId, Graph, Proof};

#[derive(Clone, Copy, Default, Debug)]
pub struct Ancestry {
    depth: usize,
    skip: BlockId,
}

impl Graph {
    pub fn add_block(&mut self, predecessors: Vec<BlockId>, dominator: BlockId, is_rare: bool) -> BlockId {
        let ancestry = if self.blocks.is_empty() { Ancestry::default() } else { self.ancestry_under(dominator) };
        self.blocks.push(Block { predecessors, dominator, ancestry, is_rare, ..Block::default() });
        self.blocks.len() - 1
    }

    fn ancestry_under(&self, parent: BlockId) -> Ancestry {
        let near = self.blocks[parent].ancestry;
        let middle = self.blocks[near.skip].ancestry;
        let far = self.blocks[middle.skip].ancestry;
        let skip = if near.depth - middle.depth == middle.depth - far.depth { middle.skip } else { parent };
        Ancestry { depth: near.depth + 1, skip }
    }

    /// The nearest dominator of `block` whose number is at most `limit`.
    fn dominator_up_to(&self, limit: BlockId, mut block: BlockId) -> BlockId {
        while block > limit {
            let Block { dominator, ancestry, .. } = self.blocks[block];
            block = if ancestry.skip >= limit { ancestry.skip } else { dominator };
        }
        block
    }

    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.dominator_up_to(dominator, block) == dominator
    }

    pub fn common_dominator(&self, mut first: BlockId, mut second: BlockId) -> BlockId {
        while first != second {
            (first, second) = (first.min(second), self.dominator_up_to(first.min(second), first.max(second)));
        }
        first
    }

    /// Finds the nearest dominators (Cooper, Harvey and Kennedy, "A simple, fast dominance algorithm", 2001). While an
    /// irreducible loop is being built, its blocks can only be given farther ones.
    pub fn recompute_dominators(&mut self) {
        let mut dominators: Vec<BlockId> =
            self.blocks.iter().map(|it| it.predecessors.first().copied().unwrap_or(0)).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (id, block) in self.blocks.iter().enumerate() {
                let mut common = dominators[id];
                for mut other in block.predecessors.iter().copied() {
                    while common != other {
                        (common, other) = (common.min(other), dominators[common.max(other)]);
                    }
                }
                has_changed |= std::mem::replace(&mut dominators[id], common) != common;
            }
        }
        for (id, dominator) in dominators.into_iter().enumerate().skip(1) {
            (self.blocks[id].dominator, self.blocks[id].ancestry) = (dominator, self.ancestry_under(dominator));
        }
    }

    /// Renumbers the blocks, after a pass has added some. `order` lists them all, each after its dominator.
    pub fn reorder_blocks(&mut self, order: &[BlockId]) {
        let mut numbers = vec![0; order.len()];
        for (new, &old) in order.iter().enumerate() {
            numbers[old] = new;
        }
        let mut old_blocks = std::mem::take(&mut self.blocks);
        for &old in order {
            let mut block = std::mem::take(&mut old_blocks[old]);
            for other in block.predecessors.iter_mut().chain(block.terminator.successors_mut()) {
                *other = numbers[*other];
            }
            block.dominator = numbers[block.dominator];
            if !self.blocks.is_empty() {
                block.ancestry = self.ancestry_under(block.dominator);
            }
            self.blocks.push(block);
        }
        for node in &mut self.nodes {
            node.block = node.block.map(|block| numbers[block]);
            for proof in &mut node.proofs {
                if let Proof::Block(block) = proof {
                    *block = numbers[*block];
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn skipping_agrees_with_walking(distances in prop::collection::vec(1..4usize, 0..60)) {
            let mut graph = Graph::default();
            graph.add_block(Vec::new(), 0, false);
            for distance in distances {
                graph.add_block(Vec::new(), graph.blocks.len().saturating_sub(distance), false);
            }
            let above = |block| std::iter::successors(Some(block), |&it: &BlockId| (it != 0).then(|| graph.blocks[it].dominator));
            for first in 0..graph.blocks.len() {
                for second in 0..graph.blocks.len() {
                    let common = above(first).find(|&it| above(second).any(|other| other == it)).unwrap();
                    prop_assert_eq!(graph.common_dominator(first, second), common);
                    prop_assert_eq!(graph.dominates(first, second), common == first);
                }
            }
        }
    }
}
