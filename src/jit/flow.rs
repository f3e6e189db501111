//! The control flow of one method's instructions, as far as they are to be compiled: order, loops and live registers.

use cupping_vm::compiler::{Body, Instruction, Op, Operand};
use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use smallvec::SmallVec;

pub struct Flow {
    /// In reverse postorder.
    pub steps: Vec<Step>,
    pub loops: Vec<Loop>,
    /// Some loop has more than one entry.
    pub is_irreducible: bool,
    /// The registers that are live before each instruction.
    live: Vec<FixedBitSet>,
}

/// An instruction. One may have several steps when the code is entered inside a loop.
pub struct Step {
    pub instruction: usize,
    /// Steps, by instruction.
    successors: SmallVec<[(usize, usize); 2]>,
    /// The smallest loop that holds it.
    pub innermost: Option<usize>,
    pub heads: Option<usize>,
}

/// An instruction and its context.
type Key = (usize, usize);

pub struct Loop {
    header: usize,
    pub steps: FixedBitSet,
    pub assigned: FixedBitSet,
}

/// Whether each way of a branch, taken and not taken, is compiled.
pub fn branch_ways(instruction: &Instruction, trusts_profile: bool) -> [bool; 2] {
    match instruction.operand {
        Operand::Branch { taken, not_taken, .. } if trusts_profile && taken | not_taken != 0 => {
            [taken != 0, not_taken != 0]
        }
        _ => [true; 2],
    }
}

/// A handler's first instruction, which takes the exception, counts as part of the way there.
fn successors(body: &Body, index: usize, trusts_profile: bool) -> SmallVec<[usize; 2]> {
    let instruction = &body.instructions[index];
    // A type test that has seen only null has not needed its class.
    if matches!(instruction.operand, Operand::Unresolved)
        && !matches!(instruction.op, Op::CheckCast(_) | Op::InstanceOf(_))
    {
        return SmallVec::new();
    }
    let [jumps, goes_on] = branch_ways(instruction, trusts_profile);
    let handlers = instruction.handlers.iter().filter(|_| instruction.has_thrown || !trusts_profile);
    let targets = instruction.targets.iter().copied().filter(|_| jumps);
    let next = (goes_on && instruction.op.falls_through()).then_some(index + 1);
    handlers.map(|handler| handler.target + 1).chain(targets).chain(next).collect()
}

impl Flow {
    /// `entry` is 0, or the instruction in a loop at which a running frame is taken over.
    pub fn new(body: &Body, entry: usize, trusts_profile: bool) -> Flow {
        let whole = Flow::explore(body, (0, 0), trusts_profile, |_, _| 0);
        if entry == 0 {
            return Flow { live: liveness(body), ..whole };
        }
        // The rest of each enclosing loop's iteration gets steps of its own, so that the loops keep their shape. A
        // step's context is how many of them have not come round to their header yet.
        let mut step_of = vec![usize::MAX; body.instructions.len()];
        whole.steps.iter().enumerate().for_each(|(index, step)| step_of[step.instruction] = index);
        let mut enclosing: Vec<_> =
            whole.loops.iter().filter(|it| !whole.is_irreducible && it.steps.contains(step_of[entry])).collect();
        enclosing.sort_by_key(|it| std::cmp::Reverse(it.steps.count_ones(..)));
        let context = |outer: usize, instruction: usize| {
            let step = step_of[instruction];
            enclosing[..outer].iter().take_while(|it| it.steps.contains(step) && it.header != step).count()
        };
        Flow {
            live: liveness(body),
            ..Flow::explore(body, (entry, context(enclosing.len(), entry)), trusts_profile, context)
        }
    }

    fn explore(body: &Body, entry: Key, trusts_profile: bool, context: impl Fn(usize, usize) -> usize) -> Flow {
        let following = |(index, outer)| -> SmallVec<[_; 2]> {
            successors(body, index, trusts_profile).into_iter().map(|next| (next, context(outer, next))).collect()
        };
        let mut numbers = HashMap::with_capacity(body.instructions.len());
        numbers.insert(entry, 0);
        let (mut stack, mut order) = (vec![(entry, following(entry), 0)], Vec::new());
        while let Some((_, next, done)) = stack.last_mut() {
            *done += 1;
            match next.get(*done - 1).copied() {
                Some(key) if numbers.insert(key, 0).is_none() => stack.push((key, following(key), 0)),
                Some(_) => {}
                None => order.extend(stack.pop()),
            }
        }
        order.reverse();
        numbers.extend(order.iter().enumerate().map(|(number, step)| (step.0, number)));
        let step = |((instruction, _), next, _): (Key, SmallVec<[Key; 2]>, usize)| {
            let mut successors: SmallVec<[_; 2]> = next.into_iter().map(|key| (key.0, numbers[&key])).collect();
            successors.sort_unstable();
            Step { instruction, successors, innermost: None, heads: None }
        };
        let mut flow = Flow {
            steps: order.into_iter().map(step).collect(),
            loops: Vec::new(),
            is_irreducible: false,
            live: Vec::new(),
        };
        flow.find_loops(body);
        flow
    }

    fn find_loops(&mut self, body: &Body) {
        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); self.steps.len()];
        for (index, step) in self.steps.iter().enumerate() {
            step.successors.iter().for_each(|&(_, next)| predecessors[next].push(index));
        }
        // An inner loop's header comes after that of the loop around it.
        for header in 0..self.steps.len() {
            let mut work: Vec<usize> = predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            if work.is_empty() {
                continue;
            }
            let (mut steps, mut assigned) =
                (FixedBitSet::with_capacity(self.steps.len()), FixedBitSet::with_capacity(body.registers));
            steps.insert(header);
            while let Some(step) = work.pop() {
                self.is_irreducible |= step < header;
                if step > header && !steps.put(step) {
                    work.extend(&predecessors[step]);
                }
            }
            for step in steps.ones() {
                self.steps[step].innermost = Some(self.loops.len());
                let instruction = &body.instructions[self.steps[step].instruction];
                let catches = instruction.handlers.iter().map(|handler| &body.instructions[handler.target]);
                assigned.extend(catches.chain([instruction]).filter_map(|it| it.result).map(usize::from));
            }
            self.steps[header].heads = Some(self.loops.len());
            self.loops.push(Loop { header, steps, assigned });
        }
    }

    /// The step that follows `step` when it goes to `instruction`.
    pub fn successor(&self, step: usize, instruction: usize) -> usize {
        let successors = &self.steps[step].successors;
        successors[successors.partition_point(|successor| successor.0 < instruction)].1
    }

    pub fn live_before(&self, instruction: usize) -> &FixedBitSet {
        &self.live[instruction]
    }

    /// The registers that are live while the instruction is calling or throwing.
    pub fn live_during(&self, body: &Body, instruction: usize) -> FixedBitSet {
        live_during(body, &self.live, instruction)
    }
}

fn live_during(body: &Body, live: &[FixedBitSet], index: usize) -> FixedBitSet {
    let instruction = &body.instructions[index];
    let mut set = if instruction.op.falls_through() {
        live[index + 1].clone()
    } else {
        FixedBitSet::with_capacity(body.registers)
    };
    instruction.targets.iter().for_each(|&target| set.union_with(&live[target]));
    instruction.result.inspect(|&result| set.remove(result.into()));
    instruction.handlers.iter().for_each(|handler| set.union_with(&live[handler.target]));
    set
}

/// Over every path, since the interpreter may take those that are not compiled.
fn liveness(body: &Body) -> Vec<FixedBitSet> {
    let mut live = vec![FixedBitSet::with_capacity(body.registers); body.instructions.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, instruction) in body.instructions.iter().enumerate().rev() {
            let mut set = live_during(body, &live, index);
            set.extend(instruction.sources.iter().map(|&source| usize::from(source)));
            changed |= set != live[index];
            live[index] = set;
        }
    }
    live
}
