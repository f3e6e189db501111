//! Infers the frame at the start of each block, by merging paths until nothing changes (JVMS 4.10.2).

use std::collections::{HashMap, HashSet};

use cupping_classfile::{Instruction, InvokeKind};

use crate::blocks::{Block, BlockId, decode_at};
use crate::error::{Result, reject};
use crate::frame::{Frame, Value, changed_by_store};
use crate::subroutine::ActiveSubroutines;
use crate::transfer::{Domain, Method};

/// Limits one method's analysis, so that a hostile class is refused instead of exhausting the machine.
#[derive(Default)]
pub(crate) struct Budget {
    stored: usize,
    visited: usize,
}

impl Budget {
    const MAX_STORED: usize = 1 << 25;
    const MAX_VISITED: usize = 1 << 30;
    /// Finding a handler's class and frame takes about as long as visiting so many slots.
    pub const HANDLER: usize = 48;

    pub fn store(&mut self, slots: usize) -> Result<()> {
        self.stored += slots;
        if self.stored > Self::MAX_STORED {
            reject!("the method is too complex: its frames hold more than {} slots", Self::MAX_STORED);
        }
        Ok(())
    }

    pub fn visit(&mut self, slots: usize) -> Result<()> {
        self.visited += slots + 8;
        if self.visited > Self::MAX_VISITED {
            reject!("the method is too complex: its analysis takes more than {} steps", Self::MAX_VISITED);
        }
        Ok(())
    }
}

/// With no more handlers than this, merging into them again is cheaper than remembering what was merged.
const FEW_HANDLERS: usize = 8;

/// How `jsr` and `ret` are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subroutines {
    /// A subroutine's blocks serve all of its callers.
    Shared,
    /// Each call has its own blocks, so `jsr` and `ret` are plain jumps.
    Cloned,
}

#[derive(Clone)]
pub(crate) struct State<V> {
    pub frame: Frame<V>,
    pub active: ActiveSubroutines,
}

pub(crate) struct Solution<V> {
    /// The state at the start of each block, or `None` for one that is never reached.
    pub entries: Vec<Option<State<V>>>,
    /// For each subroutine that returns, by its entry's offset, the block that ends in its `ret`.
    pub returns: HashMap<usize, BlockId>,
    pub deepest_stack: usize,
}

pub(crate) fn solve<D: Domain>(
    domain: &mut D,
    method: &Method<'_>,
    blocks: &[Block],
    entry: Frame<D::Value>,
    subroutines: Subroutines,
) -> Result<Solution<D::Value>> {
    let mut solver = Solver {
        domain,
        method,
        blocks,
        subroutines,
        solution: Solution { entries: vec![None; blocks.len()], returns: HashMap::new(), deepest_stack: 0 },
        pending: vec![false; blocks.len()],
        callers: HashMap::new(),
        budget: Budget::default(),
    };
    let mut state = State { frame: entry, active: ActiveSubroutines::default() };
    solver.flow(&state, None, BlockId::ENTRY)?;
    // Sweeping in bytecode order reaches most joins after all of their predecessors.
    while let Some(first) = solver.pending.iter().position(|&pending| pending) {
        solver.budget.visit(blocks.len())?;
        for index in first..blocks.len() {
            if std::mem::take(&mut solver.pending[index]) {
                solver.run_block(BlockId(index as u32), &mut state)?;
            }
        }
    }
    Ok(solver.solution)
}

/// A block that ends in `jsr`, and the locals there.
type Caller<V> = (BlockId, Vec<V>);

struct Solver<'s, D: Domain> {
    domain: &'s mut D,
    method: &'s Method<'s>,
    blocks: &'s [Block],
    subroutines: Subroutines,
    solution: Solution<D::Value>,
    pending: Vec<bool>,
    /// The calls reached so far, by the offset of the subroutine's entry.
    callers: HashMap<usize, Vec<Caller<D::Value>>>,
    budget: Budget,
}

impl<D: Domain> Solver<'_, D> {
    fn run_block(&mut self, id: BlockId, state: &mut State<D::Value>) -> Result<()> {
        let block = &self.blocks[id.index()];
        if let Some(entry) = &self.solution.entries[id.index()] {
            state.frame.copy_from(&entry.frame);
            state.active.clone_from(&entry.active);
        }
        self.budget.visit(block.end - block.start)?;
        let (mut offset, mut locals_changed) = (block.start, true);
        let mut stored = HashSet::new();
        loop {
            let (instruction, next) = decode_at(self.method.code, offset)?;
            self.solution.deepest_stack = self.solution.deepest_stack.max(state.frame.stack.len());
            if locals_changed {
                self.flow_to_handlers(block, state).map_err(|error| error.at(offset))?;
            }
            self.execute(block, state, &instruction, offset).map_err(|error| error.at(offset))?;
            if next == block.end {
                return self.leave_block(id, state, &instruction).map_err(|error| error.at(offset));
            }
            locals_changed = matches!(instruction, Instruction::Store(..));
            if locals_changed && block.handlers.len() > FEW_HANDLERS {
                // Merging what a local has held before tells the handlers nothing new.
                let known = stored.len();
                let changed = changed_by_store(instruction.locals());
                stored.extend(changed.map(|slot| (slot, state.frame.locals.get(slot).copied())));
                locals_changed = stored.len() > known;
            }
            locals_changed |= !state.active.is_empty();
            offset = next;
        }
    }

    fn execute(
        &mut self,
        block: &Block,
        state: &mut State<D::Value>,
        instruction: &Instruction<'_>,
        offset: usize,
    ) -> Result<()> {
        let may_initialize = matches!(instruction, Instruction::Invoke(InvokeKind::Special, _));
        if may_initialize || !state.active.is_empty() {
            self.budget.visit(size(state))?;
        }
        let before = (may_initialize && !state.active.is_empty()).then(|| state.frame.locals.clone());
        let was_under_construction = state.frame.under_construction;
        self.method.step(self.domain, &mut state.frame, instruction, offset)?;

        instruction.locals().for_each(|local| state.active.use_local(local));
        for (local, (old, new)) in before.iter().flatten().zip(&state.frame.locals).enumerate() {
            if old != new {
                state.active.use_local(local);
            }
        }
        if may_initialize && !block.handlers.is_empty() {
            // A constructor can throw before or after it has initialised its receiver.
            let now = std::mem::replace(&mut state.frame.under_construction, was_under_construction);
            self.flow_to_handlers(block, state)?;
            state.frame.under_construction = now;
        }
        Ok(())
    }

    fn flow_to_handlers(&mut self, block: &Block, state: &State<D::Value>) -> Result<()> {
        for &(catch_type, handler) in &block.handlers {
            if self.method.max_stack == 0 {
                reject!("a handler needs a stack slot for its exception, but max_stack is 0");
            }
            self.budget.visit(Budget::HANDLER)?;
            let thrown = self.domain.instance(self.method.caught_class(catch_type)?);
            self.flow(state, Some(thrown), handler)?;
        }
        Ok(())
    }

    fn leave_block(&mut self, id: BlockId, state: &mut State<D::Value>, last: &Instruction<'_>) -> Result<()> {
        let block = &self.blocks[id.index()];
        if last.falls_through() {
            self.check_not_last(block)?;
        }
        match (self.subroutines, *last) {
            (Subroutines::Shared, Instruction::Jsr(entry)) => self.call_subroutine(id, state, entry)?,
            (Subroutines::Shared, Instruction::Ret(local)) => self.return_from_subroutine(id, state, local)?,
            _ => {}
        }
        block.successors.iter().try_for_each(|&successor| self.flow(state, None, successor))
    }

    fn check_not_last(&self, block: &Block) -> Result<()> {
        if block.end == self.method.code.len() {
            reject!("execution runs off the end of the code");
        }
        Ok(())
    }

    fn call_subroutine(&mut self, id: BlockId, state: &mut State<D::Value>, entry: usize) -> Result<()> {
        if state.active.contains(entry) {
            reject!("the subroutine at offset {entry} calls itself");
        }
        let callers = self.callers.entry(entry).or_default();
        match callers.binary_search_by_key(&id, |caller| caller.0) {
            Ok(known) => callers[known].1.clone_from(&state.frame.locals),
            Err(position) => {
                self.budget.store(state.frame.locals.len())?;
                callers.insert(position, (id, state.frame.locals.clone()));
            }
        }
        if let Some(ret) = self.solution.returns.get(&entry) {
            self.pending[ret.index()] = true;
        }
        state.active.enter(entry);
        self.domain.cross_subroutine_boundary(&mut state.frame);
        Ok(())
    }

    fn return_from_subroutine(&mut self, id: BlockId, state: &mut State<D::Value>, local: u16) -> Result<()> {
        let Some(entry) = state.frame.locals[usize::from(local)].subroutine() else {
            reject!("local {local} does not say which subroutine to return from");
        };
        if *self.solution.returns.entry(entry).or_insert(id) != id {
            reject!("the subroutine at offset {entry} has more than one ret");
        }
        // HotSpot counts every call of the subroutine here, even one that never runs.
        if let Some(block) = self.blocks.last()
            && decode_at(self.method.code, block.last)?.0 == Instruction::Jsr(entry)
        {
            self.check_not_last(block)?;
        }
        self.domain.cross_subroutine_boundary(&mut state.frame);
        let callers = self.callers.remove(&entry).unwrap_or_default();
        for (caller, locals) in &callers {
            let mut after = state.clone();
            if !after.active.leave(entry, &mut after.frame.locals, locals) {
                reject!("ret can be reached from outside the subroutine at offset {entry}");
            }
            self.flow(&after, None, BlockId(caller.0 + 1))?;
        }
        self.callers.insert(entry, callers);
        Ok(())
    }

    /// Merges `state` into the start of `target`. A `thrown` value takes the place of the stack.
    fn flow(&mut self, state: &State<D::Value>, thrown: Option<D::Value>, target: BlockId) -> Result<()> {
        let State { frame, active } = state;
        let stack = thrown.as_ref().map_or(&frame.stack[..], std::slice::from_ref);
        self.budget.visit(size(state))?;
        let Some(known) = &mut self.solution.entries[target.index()] else {
            self.budget.store(size(state))?;
            let frame = Frame { locals: frame.locals.clone(), stack: stack.to_vec(), ..*frame };
            self.solution.entries[target.index()] = Some(State { frame, active: active.clone() });
            self.pending[target.index()] = true;
            return Ok(());
        };
        if known.frame.stack.len() != stack.len() {
            let (offset, old, new) = (self.blocks[target.index()].start, known.frame.stack.len(), stack.len());
            reject!("paths reach offset {offset} with stacks of {old} and of {new} slots");
        }
        let mut changed = merge_slots(self.domain, &mut known.frame.stack, stack, true)?;
        changed |= merge_slots(self.domain, &mut known.frame.locals, &frame.locals, false)?;
        changed |= known.active.merge(active);
        changed |= frame.under_construction && !std::mem::replace(&mut known.frame.under_construction, true);
        self.pending[target.index()] |= changed;
        Ok(())
    }
}

fn size<V>(state: &State<V>) -> usize {
    state.frame.locals.len() + state.frame.stack.len() + state.active.size()
}

fn merge_slots<D: Domain>(domain: &mut D, known: &mut Vec<D::Value>, new: &[D::Value], on_stack: bool) -> Result<bool> {
    let mut changed = known.len() > new.len();
    known.truncate(new.len());
    for (old, &new) in known.iter_mut().zip(new) {
        if *old != new {
            let merged = domain.merge(*old, new, on_stack)?;
            changed |= std::mem::replace(old, merged) != merged;
        }
    }
    Ok(changed)
}
