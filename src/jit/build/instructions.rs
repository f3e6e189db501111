//! What each instruction adds to the graph.

use cupping_vm::compiler::{Comparison, Condition, Fault, Instruction, IntegerOp, Op, Operand, Storage, Width};
use smallvec::SmallVec;

use super::edges::Edge;
use super::{Builder, Built, Ended, UNWIND};
use crate::flow::branch_ways;
use crate::ir::{Check, Kind, Math, Terminator, Test, Type, Value};

/// A way that is taken less than once in this many times is placed out of line.
const RARE: u32 = 100;

fn integer_type(width: Width) -> Type {
    if width == Width::Single { Type::Int } else { Type::Long }
}

impl Builder<'_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction) -> Built {
        let sources: SmallVec<[Value; 4]> = instruction.sources.iter().map(|&source| self.get(source)).collect();
        let result = self.evaluate(instruction, &sources)?;
        if let Some(register) = instruction.result {
            self.here.registers[usize::from(register)] = result;
        }
        Ok(())
    }

    fn evaluate(&mut self, instruction: &Instruction, sources: &[Value]) -> Built<Option<Value>> {
        let ty = sources.first().map_or(Type::Void, |&first| self.graph[first].ty);
        Ok(Some(match (instruction.op, &instruction.operand) {
            (Op::Move, _) => sources[0],
            (Op::Constant(_) | Op::ResolvedConstant, &Operand::Value(bits, storage)) => {
                self.graph.constant(Type::of(storage), bits)
            }
            (Op::LoadRoot, &Operand::Object(object)) => self.object(object),
            (Op::Integer(op, _), _) => self.integer(op, sources[0], sources[1])?,
            (Op::IntegerImmediate(op, width), &Operand::Value(bits, _)) => {
                let is_shift =
                    matches!(op, IntegerOp::ShiftLeft | IntegerOp::ShiftRight | IntegerOp::ShiftRightUnsigned);
                let right = self.graph.constant(if is_shift { Type::Int } else { integer_type(width) }, bits);
                self.integer(op, sources[0], right)?
            }
            (Op::Float(op, _), _) => self.pure(Kind::Float(op), ty, sources),
            (Op::Negate(_), _) => self.pure(Kind::Math(Math::Negate), ty, sources),
            (Op::Convert(_, to), _) => self.pure(Kind::Convert, Type::of(to.storage()), sources),
            (Op::Narrow(storage), _) => self.narrow(storage, sources[0]),
            (Op::Compare(comparison), _) => {
                let nan_is_greater = matches!(comparison, Comparison::Float { nan_is_greater: true, .. });
                self.pure(Kind::Compare { nan_is_greater }, Type::Int, sources)
            }
            (Op::ArrayLength, _) => self.array_length(sources[0])?,
            (Op::ArrayLoad(storage), _) => self.array_load(storage, sources[0], sources[1])?,
            (Op::GetField(_), &Operand::Field(field)) => {
                self.not_null(sources[0])?;
                self.load_field(sources[0], field)?
            }
            (Op::GetStatic(_), &Operand::Field(field)) => {
                let mirror = self.object(Some(field.class().mirror()));
                self.load_field(mirror, field)?
            }
            (Op::New, &Operand::Class(class)) => self.new_instance(class),
            (Op::NewArray { .. }, &Operand::Class(class)) => self.new_array(class, sources[0])?,
            (Op::NewMultiArray { .. }, &Operand::Class(class)) => self.new_multi_array(class, sources)?,
            (Op::InstanceOf(_), Operand::TypeTest(class, profile)) => {
                let test = self.type_test(sources[0], class, false, profile)?;
                self.outcome(test)
            }
            (Op::CheckCast(_) | Op::InstanceOf(_), Operand::Unresolved) => {
                self.note_narrowed(&sources[..1]);
                let is_null = self.is_null(sources[0]);
                self.guard(is_null).map(|()| self.graph.int(0))?
            }
            (Op::Invoke { .. }, Operand::Call(callee)) => return self.invoke(callee, sources),
            _ => return self.execute(instruction, sources).map(|()| None),
        }))
    }

    /// An instruction without a result.
    fn execute(&mut self, instruction: &Instruction, sources: &[Value]) -> Built {
        match (instruction.op, &instruction.operand) {
            (Op::Enter, _) if self.activations.len() > 1 => {}
            (Op::Enter, _) => {
                let enter = self.append(Kind::Enter, Type::Void, &[]);
                self.graph[enter].exit = Some(UNWIND);
                self.locate(enter);
            }
            (Op::ArrayStore(storage), _) => self.array_store(storage, sources[0], sources[1], sources[2])?,
            (Op::PutField { .. }, &Operand::Field(field)) => {
                self.not_null(sources[0])?;
                self.store_field(sources[0], field, sources[1]);
            }
            (Op::PutStatic { .. }, &Operand::Field(field)) => {
                let mirror = self.object(Some(field.class().mirror()));
                self.store_field(mirror, field, sources[0]);
            }
            (Op::CheckCast(_), Operand::TypeTest(class, profile)) => {
                self.note_narrowed(&sources[..1]);
                let (test, target) =
                    (self.type_test(sources[0], class, true, profile)?, self.graph.class_constant(class));
                self.require(test, Fault::ClassCast, [Some(sources[0]), Some(target)])?;
            }
            (Op::Branch { comparison, condition, .. }, &Operand::Branch { immediate, taken, not_taken }) => {
                let right = sources.get(1).copied();
                let right = right.unwrap_or_else(|| self.graph.constant(self.graph[sources[0]].ty, immediate as u64));
                let test = self.comparison(comparison, condition, sources[0], right);
                return Err(self.branch(instruction, test, [taken, not_taken]));
            }
            (Op::Goto { .. }, _) => return Err(self.go_to(instruction.targets[0])),
            (Op::TableSwitch | Op::LookupSwitch, Operand::Keys(keys)) => {
                return Err(self.switch(sources[0], keys, &instruction.targets));
            }
            (Op::Return(storage), _) => {
                let result = storage.map(|storage| self.narrow(storage, sources[0]));
                return Err(self.leave(result));
            }
            (Op::Throw, _) => {
                self.not_null(sources[0])?;
                return Err(self.throw(sources[0]));
            }
            (Op::Lock, _) => self.lock(sources[0])?,
            (Op::Unlock, _) => self.unlock(sources[0])?,
            (Op::LeaveLocks { synchronized }, _) if self.own_locks() == usize::from(synchronized) => {
                self.release_locks()
            }
            _ => return Err(self.retry()),
        }
        Ok(())
    }

    /// 1 if the test comes out as it should, or else 0.
    pub(super) fn outcome(&mut self, test: Test) -> Value {
        self.pure(Kind::Holds(test.check, test.holds), Type::Int, &test.arguments)
    }

    pub(super) fn narrow(&mut self, storage: Storage, value: Value) -> Value {
        if storage.shift() < 2 { self.pure(Kind::Narrow(storage), Type::Int, &[value]) } else { value }
    }

    pub(super) fn integer(&mut self, op: IntegerOp, left: Value, right: Value) -> Built<Value> {
        let ty = self.graph[left].ty;
        if matches!(op, IntegerOp::Divide | IntegerOp::Remainder) {
            let is_zero = self.is_zero(right);
            self.require(is_zero.negated(), Fault::DivideByZero, [None; 2])?;
        }
        // A counter is then a sum, as an `int` one is through `iinc`.
        if let (IntegerOp::Subtract, Type::Long, Some(constant)) = (op, ty, self.graph.integer(right)) {
            let negated = self.graph.constant(ty, constant.wrapping_neg() as u64);
            return self.integer(IntegerOp::Add, left, negated);
        }
        let commutes =
            matches!(op, IntegerOp::Add | IntegerOp::Multiply | IntegerOp::And | IntegerOp::Or | IntegerOp::Xor);
        let operands = if commutes && self.graph.integer(left).is_some() { [right, left] } else { [left, right] };
        Ok(self.pure(Kind::Integer(op), ty, &operands))
    }

    fn comparison(&mut self, comparison: Comparison, condition: Condition, left: Value, right: Value) -> Test {
        if let Comparison::Float { nan_is_greater, .. } = comparison {
            return Test::new(Check::Float { condition, nan_is_greater }, &[left, right]);
        }
        match (condition, self.graph[left].kind, self.graph.integer(right)) {
            (Condition::NotEqual | Condition::GreaterOrEqual | Condition::LessOrEqual, ..) => {
                self.comparison(comparison, condition.negated(), left, right).negated()
            }
            (Condition::Equal, Kind::Holds(check, holds), Some(0)) => {
                Test { holds: !holds, ..Test::new(check, &self.graph[left].arguments) }
            }
            (Condition::Equal, Kind::Constant(_) | Kind::Object(_), _) => Test::new(Check::Equal, &[right, left]),
            (Condition::Equal, ..) => Test::new(Check::Equal, &[left, right]),
            (Condition::Less, ..) => Test::new(Check::Less, &[left, right]),
            (Condition::Greater, ..) => Test::new(Check::Less, &[right, left]),
        }
    }

    fn branch(&mut self, instruction: &Instruction, test: Test, counts: [u32; 2]) -> Ended {
        let targets = [instruction.targets[0], self.top().index() + 1];
        let ways = branch_ways(instruction, self.task.trusts_profile);
        let (top, total) = (self.top(), counts[0] as f32 + counts[1] as f32);
        let frequencies = counts.map(|count| (total > 0.0).then_some(top.scale * count as f32));
        let edges = if ways == [true; 2] {
            // Leaving a loop is seldom, but what follows is not rare.
            let (flow, step) = (&top.code.flow, top.step);
            let stays = |way: usize| {
                flow.steps[step]
                    .innermost
                    .is_none_or(|it| flow.loops[it].steps.contains(flow.successor(step, targets[way])))
            };
            let rare = (0..2).find(|&way| counts[way].saturating_mul(RARE) < counts[1 - way] && stays(way));
            self.fork(test, 0.5, rare.map(|way| way == 0))
        } else if self.guard(Test { holds: test.holds == ways[0], ..test }).is_ok() {
            ways.map(|is_compiled| is_compiled.then(|| std::mem::take(&mut self.here)))
        } else {
            [None, None]
        };
        let is_decided = edges.iter().any(Option::is_none);
        for ((edge, target), frequency) in edges.into_iter().zip(targets).zip(frequencies) {
            if let Some(edge) = edge {
                self.here = Edge {
                    frequency: frequency
                        .map_or(edge.frequency, |it| if is_decided { it.max(edge.frequency) } else { it }),
                    ..edge
                };
                self.go_to(target);
            }
        }
        Ended
    }

    fn switch(&mut self, value: Value, keys: &[i32], targets: &[usize]) -> Ended {
        if let Some(key) = self.graph.integer(value) {
            return self.go_to(targets[keys.iter().position(|&it| i64::from(it) == key).map_or(0, |case| case + 1)]);
        }
        let mut distinct = targets.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        // There is no profile, so each case is taken to be fairly likely.
        let edges: Vec<_> =
            distinct.iter().map(|_| self.offshoot((2.0 / distinct.len() as f32).min(1.0), false)).collect();
        let blocks = targets.iter().map(|target| edges[distinct.partition_point(|it| it < target)].block).collect();
        self.end(Terminator::Switch(value, keys.to_vec(), blocks));
        for (edge, target) in edges.into_iter().zip(distinct) {
            self.here = edge;
            self.go_to(target);
        }
        Ended
    }

    fn leave(&mut self, result: Option<Value>) -> Ended {
        if self.activations.len() == 1 {
            return self.end(Terminator::Return(result));
        }
        let edge = Edge { registers: Vec::new(), payload: result, ..std::mem::take(&mut self.here) };
        self.top_mut().returns.push(edge);
        Ended
    }

    pub(super) fn own_locks(&self) -> usize {
        self.here.locks.len() - self.top().lock_base
    }

    fn lock(&mut self, object: Value) -> Built {
        self.not_null(object)?;
        let lock = self.effect(Kind::Lock, Type::Void, &[object]);
        self.locate(lock);
        self.here.locks.push(Some(object));
        Ok(())
    }

    fn unlock(&mut self, object: Value) -> Built {
        if self.own_locks() == 0 {
            return Err(self.retry());
        }
        // A lock of the code's own may be elided later, and is then not the thread's newest.
        self.guard(match self.here.locks.last().copied().flatten() {
            Some(locked) => Test::new(Check::Equal, &[object, locked]),
            None => Test::new(Check::NewestLock, &[object]),
        })?;
        self.release_newest_lock();
        Ok(())
    }

    fn release_newest_lock(&mut self) {
        let object = self.here.locks.pop().flatten();
        let unlock = self.effect(Kind::Unlock, Type::Void, object.as_slice());
        self.locate(unlock);
    }

    pub(super) fn release_locks(&mut self) {
        (0..self.own_locks()).for_each(|_| self.release_newest_lock());
    }
}
