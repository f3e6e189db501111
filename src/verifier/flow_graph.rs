//! The reachable blocks of a method, and the kind of every slot in them.
//!
//! This needs no other class and ignores the `StackMapTable`, so a VM can run it on any method.

use std::collections::HashMap;
use std::marker::PhantomData;

use cupping_classfile::{Code, ConstantPool, Instruction};

use crate::blocks::{self, Block, BlockId, decode_at};
use crate::error::{Result, reject};
use crate::frame::{Frame, Kind, KindFrame, Type, Value};
use crate::solver::{Solution, Subroutines, solve};
use crate::transfer::{Method, Untyped};

/// How many blocks and handler edges a method may have once its subroutines are cloned.
pub const MAX_CLONED_BLOCKS: usize = 1 << 20;

/// A subroutine is cloned for each chain of calls that reaches it. So every local has one exact kind
/// at every point, and `jsr` and `ret` each end a block that has exactly one successor.
pub struct FlowGraph<'a> {
    method: Method<'a>,
    blocks: Vec<Block>,
    entries: Vec<Frame<Type>>,
}

impl<'a> FlowGraph<'a> {
    pub fn build(
        pool: &'a ConstantPool<'a>,
        descriptor: &'a [u8],
        is_static: bool,
        code: &'a Code<'a>,
    ) -> Result<Self> {
        let method = Method::new(pool, descriptor, code)?;
        let analyse = |blocks: &[Block], subroutines| {
            let domain = &mut Untyped(PhantomData);
            let entry = method.entry_frame(domain, (!is_static).then_some(Type::Null))?;
            solve(domain, &method, blocks, entry, subroutines)
        };
        let mut blocks = blocks::split(&method)?;
        let mut solution = analyse(&blocks, Subroutines::Shared)?;
        // Blocks that are never reached are left out by the same walk that clones.
        if !solution.returns.is_empty() || solution.entries.iter().any(Option::is_none) {
            blocks = Cloner::new(method.code, &blocks, &solution).run()?;
            solution = analyse(&blocks, Subroutines::Cloned)?;
        }
        let entries = solution.entries.into_iter().flatten().map(|state| state.frame).collect();
        Ok(Self { method, blocks, entries })
    }

    /// The reachable blocks, indexed by [`BlockId`]: the entry first, then in bytecode order.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }

    /// The frame before the block's first instruction. It has exactly `max_locals` locals.
    pub fn entry_frame(&self, id: BlockId) -> KindFrame {
        let entry = &self.entries[id.index()];
        let mut frame = KindFrame::default();
        frame.locals.reserve_exact(self.method.max_locals);
        frame.locals.extend(entry.locals.iter().map(|value| value.kind()));
        frame.locals.resize(self.method.max_locals, Kind::Top);
        frame.stack.extend(entry.stack.iter().map(|value| value.kind()));
        frame
    }

    /// The block that `from` continues in when it jumps or falls through to `offset`.
    ///
    /// # Panics
    /// If the last instruction of `from` cannot go there.
    pub fn target(&self, from: BlockId, offset: usize) -> BlockId {
        let successors = &self.block(from).successors;
        let found = successors.binary_search_by_key(&offset, |&successor| self.block(successor).start);
        successors[found.expect("the offset is a target of the block")]
    }

    /// The block that the `ret` which ends `from` returns to.
    pub fn return_target(&self, from: BlockId) -> BlockId {
        self.block(from).successors[0]
    }

    /// Applies one instruction to the frame before it.
    ///
    /// # Panics
    /// If `frame` does not suit the instruction, which cannot happen when a block is walked from its
    /// [entry frame](Self::entry_frame).
    pub fn step(&self, frame: &mut KindFrame, instruction: &Instruction<'_>) {
        let stepped = self.method.step(&mut Untyped(PhantomData), frame, instruction, 0);
        stepped.expect("the instruction was analysed when the graph was built");
    }
}

/// The blocks whose `jsr` has not returned yet, outermost first.
type CallChain = Vec<BlockId>;

/// Copies each reachable block once for each call chain that it can run under.
struct Cloner<'c> {
    code: &'c [u8],
    originals: &'c [Block],
    solution: &'c Solution<Type>,
    /// The entry of the subroutine that each `ret` block returns from.
    returning: HashMap<BlockId, usize>,
    ids: HashMap<(BlockId, CallChain), BlockId>,
    copies: Vec<(BlockId, CallChain)>,
    size: usize,
}

impl<'c> Cloner<'c> {
    fn new(code: &'c [u8], originals: &'c [Block], solution: &'c Solution<Type>) -> Self {
        let returning = solution.returns.iter().map(|(&entry, &block)| (block, entry)).collect();
        Self { code, originals, solution, returning, ids: HashMap::new(), copies: Vec::new(), size: 0 }
    }

    fn run(mut self) -> Result<Vec<Block>> {
        self.copy_of(BlockId::ENTRY, &[]);
        let mut blocks = Vec::new();
        while let Some((original, chain)) = self.copies.get(blocks.len()).cloned() {
            blocks.push(self.copy_block(original, chain)?);
            if self.size > MAX_CLONED_BLOCKS {
                reject!("the method is too complex: its subroutines expand to more than {MAX_CLONED_BLOCKS} blocks");
            }
        }
        Ok(in_bytecode_order(blocks))
    }

    fn copy_block(&mut self, original: BlockId, mut chain: CallChain) -> Result<Block> {
        let mut block = self.originals[original.index()].clone();
        self.size += 1 + block.handlers.len() + block.successors.len() / 4;
        block.handlers.iter_mut().for_each(|(_, handler)| *handler = self.copy_of(*handler, &chain));
        match decode_at(self.code, block.last)?.0 {
            Instruction::Jsr(entry) if self.solution.returns.contains_key(&entry) => chain.push(original),
            Instruction::Ret(_) => {
                let entry = self.returning.get(&original).copied();
                let Some(position) = chain.iter().rposition(|&call| Some(self.callee(call)) == entry) else {
                    reject!("the ret at offset {} has no call to return to", block.last);
                };
                block.successors.push(BlockId(chain[position].0 + 1));
                chain.truncate(position);
            }
            _ => {}
        }
        block.successors.iter_mut().for_each(|successor| *successor = self.copy_of(*successor, &chain));
        Ok(block)
    }

    /// The entry offset of the subroutine that the block `call` jumps to.
    fn callee(&self, call: BlockId) -> usize {
        self.originals[self.originals[call.index()].successors[0].index()].start
    }

    fn copy_of(&mut self, original: BlockId, chain: &[BlockId]) -> BlockId {
        // A jump or an exception can leave a subroutine for good. Forgetting those calls keeps the
        // code after it from being cloned.
        let state = self.solution.entries[original.index()].as_ref();
        let is_active = |call: &BlockId| state.is_some_and(|state| state.active.contains(self.callee(*call)));
        let chain: CallChain = chain.iter().copied().filter(is_active).collect();
        *self.ids.entry((original, chain)).or_insert_with_key(|key| {
            self.size += key.1.len() / 8;
            self.copies.push(key.clone());
            BlockId(self.copies.len() as u32 - 1)
        })
    }
}

fn in_bytecode_order(blocks: Vec<Block>) -> Vec<Block> {
    let mut numbered: Vec<_> = blocks.into_iter().enumerate().collect();
    numbered.sort_by_key(|(_, block)| block.start);
    let mut new_ids = vec![BlockId::ENTRY; numbered.len()];
    for (new, (old, _)) in numbered.iter().enumerate() {
        new_ids[*old] = BlockId(new as u32);
    }
    let renumber = |(_, mut block): (usize, Block)| {
        let handlers = block.handlers.iter_mut().map(|(_, handler)| handler);
        handlers.chain(&mut block.successors).for_each(|id| *id = new_ids[id.index()]);
        block
    };
    numbered.into_iter().map(renumber).collect()
}
