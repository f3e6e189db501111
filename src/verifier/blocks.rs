//! Splits code into basic blocks.

use cupping_classfile::{Instruction, decode};
use smallvec::SmallVec;

use crate::error::{Result, VerifyError, reject};
use crate::transfer::Method;

/// How many pairs of a block and a handler that covers it one method may have.
const MAX_HANDLER_EDGES: usize = 1 << 24;

/// A block's position in the list of blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

/// Instructions that run in sequence, under one list of exception handlers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The bytecode offset of the first instruction.
    pub start: usize,
    /// The offset after the last instruction.
    pub end: usize,
    /// Each handler's catch type (a pool index, or 0 for any) and block, in table order.
    pub handlers: Vec<(u16, BlockId)>,
    /// Where the last instruction can continue, ordered by offset and without repeats.
    pub successors: SmallVec<[BlockId; 2]>,
    /// The offset of the last instruction.
    pub(crate) last: usize,
}

impl BlockId {
    pub const ENTRY: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[inline(always)]
pub(crate) fn decode_at(code: &[u8], offset: usize) -> Result<(Instruction<'_>, usize)> {
    decode(code, offset).map_err(|error| VerifyError::from(error).at(offset))
}

/// The block of `blocks`, which are in bytecode order, that starts at `offset`.
pub(crate) fn block_at(blocks: &[Block], offset: usize) -> Option<BlockId> {
    blocks.binary_search_by_key(&offset, |block| block.start).ok().map(|index| BlockId(index as u32))
}

/// All blocks in bytecode order, reachable or not. A `ret` is left without successors.
pub(crate) fn split(method: &Method<'_>) -> Result<Vec<Block>> {
    let mut blocks = find_blocks(method)?;
    for index in 0..blocks.len() {
        let Block { last, end, .. } = blocks[index];
        let (instruction, _) = decode_at(method.code, last)?;
        let mut successors = SmallVec::new();
        for target in instruction.targets() {
            let found = block_at(&blocks, target).ok_or_else(|| bad_target(target).at(last));
            successors.push(found?);
        }
        if instruction.falls_through() && end < method.code.len() {
            successors.push(BlockId(index as u32 + 1));
        }
        successors.sort_unstable();
        successors.dedup();
        blocks[index].successors = successors;
    }
    attach_handlers(method, &mut blocks)?;
    Ok(blocks)
}

pub(crate) fn bad_target(target: usize) -> VerifyError {
    let rule = format!("the jump to offset {} does not lead to an instruction", target as i32);
    VerifyError::new(crate::VerifyErrorKind::Verify, rule)
}

fn find_blocks(method: &Method<'_>) -> Result<Vec<Block>> {
    const INSTRUCTION: u8 = 1;
    const LEADER: u8 = 2;
    let mut marks = vec![0; method.code.len()];
    let mut mark = |offset: usize, bit: u8| marks.get_mut(offset).into_iter().for_each(|mark| *mark |= bit);
    mark(0, LEADER);
    let mut offset = 0;
    while offset < method.code.len() {
        let (instruction, next) = decode_at(method.code, offset)?;
        mark(offset, INSTRUCTION);
        if !instruction.falls_through() || matches!(instruction, Instruction::If { .. }) {
            instruction.targets().chain([next]).for_each(|target| mark(target, LEADER));
        }
        offset = next;
    }
    for handler in method.handlers {
        [handler.start_pc, handler.end_pc, handler.handler_pc].into_iter().for_each(|pc| mark(pc.into(), LEADER));
    }
    let mut blocks: Vec<Block> = Vec::new();
    for (offset, &mark) in marks.iter().enumerate().filter(|(_, mark)| *mark & INSTRUCTION != 0) {
        if mark & LEADER != 0 {
            blocks.last_mut().into_iter().for_each(|previous| previous.end = offset);
            let (handlers, successors) = Default::default();
            blocks.push(Block { start: offset, end: marks.len(), handlers, successors, last: offset });
        } else if let Some(block) = blocks.last_mut() {
            block.last = offset;
        }
    }
    Ok(blocks)
}

fn attach_handlers(method: &Method<'_>, blocks: &mut [Block]) -> Result<()> {
    let mut edges = 0;
    for (number, handler) in method.handlers.iter().enumerate() {
        let at = |pc: u16| block_at(blocks, pc.into());
        let at_end = usize::from(handler.end_pc) == method.code.len();
        let end = if at_end { Some(blocks.len()) } else { at(handler.end_pc).map(BlockId::index) };
        let (Some(first), Some(end), Some(target)) = (at(handler.start_pc), end, at(handler.handler_pc)) else {
            reject!("exception table entry {number} has an offset that is not the start of an instruction");
        };
        let covered = blocks.get_mut(first.index()..end).unwrap_or_default();
        edges += covered.len();
        if edges > MAX_HANDLER_EDGES {
            reject!("the method is too complex: its handlers cover more than {MAX_HANDLER_EDGES} blocks in all");
        }
        covered.iter_mut().for_each(|block| block.handlers.push((handler.catch_type, target)));
    }
    Ok(())
}
