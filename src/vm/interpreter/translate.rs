//! Translation from bytecode to the register form, block by block, along the verifier's flow graph.

use std::sync::atomic::{AtomicU32, Ordering};

use cupping_classfile::descriptor::MethodDescriptor;
use cupping_classfile::{
    self as classfile, BinaryOp, Code, Constant, ConstantPool, ElementType, Instruction, InvokeKind, Switch, Test,
    ValueType, decode, flags,
};
use cupping_verifier::{BlockId, FlowGraph, KindFrame};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::writer::{Operand, Writer};
use crate::metadata::op::{
    BRANCH_PROFILE_WORDS, Call, Comparison, Condition, FloatOp, IntegerOp, Number, Op, Storage, TypeTest, Width,
};
use crate::metadata::pool::Entry;
use crate::metadata::translation::{Handler, Translation};
use crate::{JResult, Low, Method, Thread, known, vm};

/// A loop's test is repeated at its end if it takes no more bytecode than this.
const MAX_REPEATED_TEST: usize = 24;
const CHECKED: &str = "the analysis has checked the code";

pub(crate) fn translation_of(t: &Thread, method: &'static Method) -> JResult<&'static Translation> {
    static PUBLISHING: Mutex<()> = Mutex::new(());
    if let Some(translation) = method.translation.get() {
        return Ok(translation);
    }
    let Some(code) = method.code() else {
        return Err(t.throw(&known::CLASS_FORMAT_ERROR, format_args!("{method} has no code")));
    };
    let pool = method.class().pool();
    let graph = FlowGraph::build(&pool, method.descriptor, method.is_static(), &code)
        .map_err(|error| t.throw(&known::VERIFY_ERROR, format_args!("{method}: {error}")))?;
    let mut translator = Translator::new(method, &pool, &code, &graph);
    translator.method_body();
    let _publishing = PUBLISHING.lock();
    Ok(method.translation.get().unwrap_or_else(|| translator.publish()))
}

struct Translator<'a> {
    method: &'static Method,
    pool: &'a ConstantPool<'static>,
    bytecode: &'static [u8],
    graph: &'a FlowGraph<'a>,
    out: Writer,
    /// The position of each block that has been begun.
    starts: Vec<u32>,
    /// Where each begun block's list starts in `handlers`.
    handler_lists: Vec<u32>,
    /// As in a translation, but with one more than the block's number for a position.
    handlers: Vec<Handler>,
    call_sites: Vec<u16>,
    /// The most arguments that a call passes.
    outgoing: usize,
    uses_locks: bool,
}

impl<'a> Translator<'a> {
    fn new(
        method: &'static Method,
        pool: &'a ConstantPool<'static>,
        code: &Code<'static>,
        graph: &'a FlowGraph<'a>,
    ) -> Self {
        let slots: SmallVec<[usize; 8]> =
            method.argument_types().map(|it| 1 + usize::from(matches!(it, b'J' | b'D'))).collect();
        let is_synchronized = method.has_flag(flags::SYNCHRONIZED);
        // An operand byte may look like the opcode too, which costs only a needless check.
        let uses_locks = is_synchronized || code.code.contains(&(classfile::Opcode::Monitorenter as u8));
        // No instruction pushes more than two slots, so a larger claim need not cost stack.
        let max_stack = usize::from(code.max_stack).min(2 * code.code.len() + 1).max(is_synchronized.into());
        Translator {
            method,
            pool,
            bytecode: code.code,
            graph,
            out: Writer::new(&slots, code.max_locals.into(), max_stack),
            starts: Vec::with_capacity(graph.blocks().len()),
            handler_lists: Vec::with_capacity(graph.blocks().len()),
            handlers: vec![Handler::default()],
            call_sites: Vec::new(),
            outgoing: 0,
            uses_locks,
        }
    }

    fn method_body(&mut self) {
        self.prologue();
        for (index, block) in self.graph.blocks().iter().enumerate() {
            let id = BlockId(index as u32);
            self.starts.push(self.out.words.len() as u32);
            self.handler_lists.push(match index.checked_sub(1) {
                _ if block.handlers.is_empty() => 0,
                Some(previous) if self.graph.blocks()[previous].handlers == block.handlers => {
                    self.handler_lists[previous]
                }
                _ => {
                    let list =
                        block.handlers.iter().map(|&(catch_type, it)| Handler { catch_type, position: it.0 + 1 });
                    let start = self.handlers.len() as u32;
                    self.handlers.extend(list.chain([Handler::default()]));
                    start
                }
            });
            self.out.begin_block(&self.graph.entry_frame(id));
            self.block(id, true);
        }
        // Each handler is entered through a pad that puts the exception on the stack.
        let mut pads = hashbrown::HashMap::new();
        for handler in self.handlers.iter_mut().filter(|handler| handler.position != 0) {
            handler.position = *pads.entry(handler.position).or_insert_with_key(|&block| {
                let position = self.out.words.len() as u32;
                self.out.begin_block(&KindFrame::default());
                self.out.emit(Op::Catch, Some(Storage::Reference), &[], false);
                self.out.emit(Op::Goto { polls: false }, None, &[], false);
                self.out.jump_to(BlockId(block - 1));
                position
            });
        }
    }

    fn prologue(&mut self) {
        // The first block's own frame may have lost arguments to a merge with a backward jump.
        let mut frame = KindFrame::default();
        for argument in self.method.argument_types() {
            use cupping_verifier::Kind::{Reference, Top};
            frame.locals.extend_from_slice(match argument {
                b'L' | b'[' => &[Reference],
                b'J' | b'D' => &[Top, Top],
                _ => &[Top],
            });
        }
        self.out.begin_block(&frame);
        self.emit(Op::Enter, None);
        if self.method.has_flag(flags::SYNCHRONIZED) {
            if self.method.is_static() {
                let mirror = Low::new(&self.method.class().mirror).address();
                self.out.emit(Op::LoadRoot, Some(Storage::Reference), &[mirror, 0], false);
            } else {
                self.out.load(0, Storage::Reference);
            }
            self.emit(Op::Lock, None);
        }
    }

    fn emit(&mut self, op: Op, result: Option<Storage>) {
        self.out.emit(op, result, &[], false);
    }

    fn emit_unresolved(&mut self, op: Op, result: Option<Storage>) {
        self.out.emit(op, result, &[0, 0][..op.operands().immediates], true);
    }

    fn push_constant(&mut self, bits: u64, storage: Storage) {
        self.out.push(Operand::Constant(bits, storage), storage);
    }

    fn decode(&self, offset: usize) -> (Instruction<'static>, usize) {
        decode(self.bytecode, offset).expect(CHECKED)
    }

    fn block(&mut self, id: BlockId, may_repeat_test: bool) {
        let block = self.graph.block(id);
        self.out.handlers = self.handler_lists[id.index()];
        let mut offset = block.start;
        while offset < block.end {
            let (instruction, next) = self.decode(offset);
            self.out.bci = offset as u16;
            offset = next;
            match instruction {
                Instruction::If { test, condition, target } => {
                    if matches!(test, Test::IntZero | Test::Null) {
                        return self.branch(id, Comparison::IntegerImmediate(Width::Single), condition, target, next);
                    }
                    return self.branch(id, Comparison::Integer(Width::Single), condition, target, next);
                }
                Instruction::Compare { operands, unordered } => {
                    let width = storage_of(operands).width();
                    let comparison = match operands {
                        ValueType::Long => Comparison::Integer(width),
                        _ => Comparison::Float { width, nan_is_greater: unordered > 0 },
                    };
                    match (next < block.end).then(|| self.decode(next)) {
                        Some((Instruction::If { test: Test::IntZero, condition, target }, after)) => {
                            return self.branch(id, comparison, condition, target, after);
                        }
                        _ => self.emit(Op::Compare(comparison), Some(Storage::Int)),
                    }
                }
                Instruction::Goto(target) => {
                    let target = self.graph.target(id, target);
                    return if may_repeat_test && self.is_loop_test(target) {
                        self.block(target, false)
                    } else {
                        self.goto(target)
                    };
                }
                Instruction::Jsr(target) => {
                    // Subroutines are cloned for each call, so nothing reads the return address.
                    self.push_constant(0, Storage::Reference);
                    return self.goto(self.graph.target(id, target));
                }
                Instruction::Ret(_) => return self.goto(self.graph.return_target(id)),
                Instruction::Switch(switch) => return self.switch(id, switch),
                Instruction::Return(_) => return self.leave(),
                Instruction::Throw => return self.emit(Op::Throw, None),
                other => self.instruction(other),
            }
        }
        self.goto(self.graph.target(id, block.end));
    }

    fn is_backward(&self, target: BlockId) -> bool {
        target.index() < self.starts.len()
    }

    fn is_next(&self, target: BlockId) -> bool {
        target.index() == self.starts.len()
    }

    fn is_loop_test(&self, target: BlockId) -> bool {
        let block = self.graph.block(target);
        self.is_backward(target) && block.successors.len() == 2 && block.end - block.start <= MAX_REPEATED_TEST
    }

    fn goto(&mut self, target: BlockId) {
        self.out.settle(0);
        if !self.is_next(target) {
            self.emit(Op::Goto { polls: self.is_backward(target) }, None);
            self.out.jump_to(target);
        }
    }

    /// An `IntegerImmediate` comparison here is one with zero.
    fn branch(
        &mut self,
        id: BlockId,
        mut comparison: Comparison,
        condition: classfile::Condition,
        target: usize,
        next: usize,
    ) {
        let mut condition = condition_of(condition);
        let mut immediate = matches!(comparison, Comparison::IntegerImmediate(_)).then_some(0);
        if let Comparison::Integer(width) = comparison {
            if matches!(self.out.peek(1), Operand::Constant(..)) {
                self.out.exchange();
                condition = condition.mirrored();
            }
            immediate = self.take_immediate(width, |_| true);
            if immediate.is_some() {
                comparison = Comparison::IntegerImmediate(width);
            }
        }
        let (mut taken, mut otherwise) = (self.graph.target(id, target), self.graph.target(id, next));
        if self.is_next(taken) || (self.is_backward(otherwise) && !self.is_backward(taken)) {
            (taken, otherwise, condition) = (otherwise, taken, condition.negated());
        }
        let op = Op::Branch { comparison, condition, polls: self.is_backward(taken) };
        self.out.settle(op.operands().sources);
        self.out.emit(op, None, immediate.as_slice(), false);
        self.out.jump_to(taken);
        self.out.words.extend([0; BRANCH_PROFILE_WORDS]);
        self.goto(otherwise);
    }

    /// Pops the top value if it is a constant that fits an immediate.
    fn take_immediate(&mut self, width: Width, accept: impl Fn(i32) -> bool) -> Option<u32> {
        let Operand::Constant(bits, _) = self.out.peek(0) else { return None };
        let value = if width == Width::Single { bits as i32 } else { i32::try_from(bits as i64).ok()? };
        accept(value).then(|| self.out.pop()).map(|_| value as u32)
    }

    fn switch(&mut self, id: BlockId, switch: Switch) {
        self.out.settle(1);
        let op = if switch.low.is_some() { Op::TableSwitch } else { Op::LookupSwitch };
        self.out.emit(op, None, &[switch.cases().len() as u32], false);
        self.out.jump_to(self.graph.target(id, switch.default));
        self.out.words.extend(switch.low.map(|low| low as u32));
        for (key, target) in switch.cases() {
            self.out.words.extend(switch.low.is_none().then_some(key as u32));
            self.out.jump_to(self.graph.target(id, target));
        }
    }

    fn leave(&mut self) {
        if self.uses_locks {
            self.emit(Op::LeaveLocks { synchronized: self.method.has_flag(flags::SYNCHRONIZED) }, None);
        }
        let result = self.method.result_type();
        self.emit(Op::Return((result != b'V').then(|| Storage::of(result))), None);
    }

    /// An instruction that goes on to the next.
    fn instruction(&mut self, instruction: Instruction) {
        let field = |index| Storage::of(self.pool.member_ref(index).expect(CHECKED).descriptor[0]);
        let reference = Some(Storage::Reference);
        match instruction {
            Instruction::Nop => {}
            Instruction::ConstNull => self.push_constant(0, Storage::Reference),
            Instruction::ConstInt(value) => self.push_constant((value as u32).into(), Storage::Int),
            Instruction::ConstFloat(value) => self.push_constant(value.to_bits().into(), Storage::Float),
            Instruction::ConstLong(value) => self.push_constant(value as u64, Storage::Long),
            Instruction::ConstDouble(value) => self.push_constant(value.to_bits(), Storage::Double),
            Instruction::Ldc(index) | Instruction::Ldc2(index) => self.constant(index),
            Instruction::Load(value, local) => self.out.load(local, storage_of(value)),
            Instruction::Store(value, local) => self.out.store(local, storage_of(value)),
            Instruction::Iinc { local, delta } => {
                self.out.update_local(
                    local,
                    Op::IntegerImmediate(IntegerOp::Add, Width::Single),
                    i32::from(delta) as u32,
                );
            }
            Instruction::Binary(op, value) => self.binary(op, storage_of(value)),
            Instruction::Negate(value) => self.emit(Op::Negate(number_of(value)), Some(storage_of(value))),
            Instruction::Convert { from, to } => {
                self.emit(Op::Convert(number_of(from), number_of(to)), Some(storage_of(to)))
            }
            Instruction::Narrow(element) => self.emit(Op::Narrow(element_storage(element)), Some(Storage::Int)),
            Instruction::ArrayLength => self.emit(Op::ArrayLength, Some(Storage::Int)),
            Instruction::ArrayLoad(element) => {
                self.emit(Op::ArrayLoad(element_storage(element)), Some(element_storage(element)))
            }
            Instruction::ArrayStore(element) => self.emit(Op::ArrayStore(element_storage(element)), None),
            Instruction::GetField(index) => self.emit_unresolved(Op::GetField(field(index)), Some(field(index))),
            Instruction::GetStatic(index) => self.emit_unresolved(Op::GetStatic(field(index)), Some(field(index))),
            Instruction::PutField(index) => {
                self.emit_unresolved(Op::PutField { storage: field(index), volatile: false }, None)
            }
            Instruction::PutStatic(index) => {
                self.emit_unresolved(Op::PutStatic { storage: field(index), volatile: false }, None)
            }
            Instruction::Invoke(kind, index) => {
                self.invoke(self.pool.member_ref(index).expect(CHECKED).descriptor, kind);
            }
            Instruction::InvokeDynamic(index) => {
                self.call_sites.push(self.out.bci);
                self.invoke(self.pool.dynamic(index).expect(CHECKED).2, InvokeKind::Static);
            }
            Instruction::New(_) => self.emit_unresolved(Op::New, reference),
            Instruction::NewArray(element) => {
                let class = vm().primitive_array(element.descriptor());
                let op = Op::NewArray { element_shift: class.shape.element_shift };
                self.out.emit(op, reference, &[Low::new(class).address()], false);
            }
            Instruction::NewReferenceArray(_) => {
                self.emit_unresolved(Op::NewArray { element_shift: Storage::Reference.shift() }, reference);
            }
            Instruction::NewMultiArray { dimensions, .. } => {
                self.outgoing = self.outgoing.max(dimensions.into());
                self.emit_unresolved(Op::NewMultiArray { dimensions }, reference);
            }
            Instruction::CheckCast(_) => self.emit_unresolved(Op::CheckCast(TypeTest::Display), None),
            Instruction::InstanceOf(_) => self.emit_unresolved(Op::InstanceOf(TypeTest::Display), Some(Storage::Int)),
            Instruction::MonitorEnter => self.emit(Op::Lock, None),
            Instruction::MonitorExit => self.emit(Op::Unlock, None),
            other => self.shuffle(other.shuffle().expect("jumps are translated with their block")),
        }
    }

    fn shuffle(&mut self, (count, order): (usize, &[usize])) {
        let popped: SmallVec<[Operand; 4]> = (0..count).map(|_| self.out.pop_slot()).collect();
        order.iter().for_each(|&index| self.out.push_slot(popped[count - 1 - index]));
    }

    fn constant(&mut self, index: u16) {
        match self.pool.get(index).expect(CHECKED) {
            Constant::Integer(value) => self.instruction(Instruction::ConstInt(value)),
            Constant::Long(value) => self.instruction(Instruction::ConstLong(value)),
            Constant::Float(bits) => self.push_constant(bits.into(), Storage::Float),
            Constant::Double(bits) => self.push_constant(bits, Storage::Double),
            _ => {
                let descriptor = self
                    .pool
                    .tag(index)
                    .filter(|&tag| tag == classfile::Tag::Dynamic)
                    .map(|_| self.pool.dynamic(index).expect(CHECKED).2);
                self.emit_unresolved(
                    Op::LoadRoot,
                    Some(descriptor.map_or(Storage::Reference, |it| Storage::of(it[0]))),
                );
            }
        }
    }

    fn binary(&mut self, op: BinaryOp, storage: Storage) {
        let (integer, float) = match op {
            BinaryOp::Add => (IntegerOp::Add, FloatOp::Add),
            BinaryOp::Sub => (IntegerOp::Subtract, FloatOp::Subtract),
            BinaryOp::Mul => (IntegerOp::Multiply, FloatOp::Multiply),
            BinaryOp::Div => (IntegerOp::Divide, FloatOp::Divide),
            BinaryOp::Rem => (IntegerOp::Remainder, FloatOp::Remainder),
            // There are no floating-point forms of the rest.
            BinaryOp::Shl => (IntegerOp::ShiftLeft, FloatOp::Add),
            BinaryOp::Shr => (IntegerOp::ShiftRight, FloatOp::Add),
            BinaryOp::Ushr => (IntegerOp::ShiftRightUnsigned, FloatOp::Add),
            BinaryOp::And => (IntegerOp::And, FloatOp::Add),
            BinaryOp::Or => (IntegerOp::Or, FloatOp::Add),
            BinaryOp::Xor => (IntegerOp::Xor, FloatOp::Add),
        };
        let width = storage.width();
        if matches!(storage, Storage::Float | Storage::Double) {
            return self.emit(Op::Float(float, width), Some(storage));
        }
        let commutes = matches!(op, BinaryOp::Add | BinaryOp::Mul | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        if commutes && matches!(self.out.peek(1), Operand::Constant(..)) {
            self.out.exchange();
        }
        let divides = matches!(op, BinaryOp::Div | BinaryOp::Rem);
        match self
            .take_immediate(if op.is_shift() { Width::Single } else { width }, |it| !divides || !matches!(it, 0 | -1))
        {
            Some(immediate) => self.out.emit(Op::IntegerImmediate(integer, width), Some(storage), &[immediate], false),
            None => self.emit(Op::Integer(integer, width), Some(storage)),
        }
    }

    fn invoke(&mut self, descriptor: &[u8], kind: InvokeKind) {
        let signature = MethodDescriptor::parse(descriptor).expect(CHECKED);
        let arguments = signature.parameters().count() + usize::from(kind != InvokeKind::Static);
        let profiles = matches!(kind, InvokeKind::Virtual | InvokeKind::Interface);
        let result = signature.result().map(|result| Storage::of(result.as_bytes()[0]));
        // One more for an appendix.
        self.outgoing = self.outgoing.max(arguments + 1);
        self.emit_unresolved(
            Op::Invoke { call: Call::Virtual, arguments: arguments as u16, returns: result.is_some(), profiles },
            result,
        );
    }

    fn publish(mut self) -> &'static Translation {
        let arena = &self.method.class().holder.code_space;
        let mut table = vm().handlers.lock();
        self.out.forms.iter().for_each(|&(position, form)| self.out.words[position] = table.single(form));
        drop(table);
        let words = arena.collect(self.out.words.iter().copied().map(AtomicU32::new));
        let mut targets: Vec<u32> = self.out.jumps.iter().map(|(_, block)| self.starts[block.index()]).collect();
        for (&(position, _), target) in self.out.jumps.iter().zip(&targets) {
            words[position] = AtomicU32::new(words.as_ptr() as u32 + 4 * target);
        }
        targets.sort_unstable();
        targets.dedup();
        self.call_sites.sort_unstable();
        self.call_sites.dedup();
        let translation = arena.place(Translation {
            words,
            bytecode: if vm().is_dumping { arena.copy(self.bytecode) } else { self.bytecode },
            sites: arena.collect(self.out.sites.drain(..)),
            loops: arena
                .collect(Vec::from_iter(self.out.loops.iter().map(|(at, types)| (*at, arena.copy(types)))).into_iter()),
            registers: (self.out.frame_registers() + usize::from(self.method.argument_count)) as u32,
            history: Default::default(),
            long_maps: arena.copy(&self.out.long_maps),
            words_per_map: self.out.words_per_map() as u32,
            handlers: if self.handlers.len() == 1 { &[] } else { arena.copy(&self.handlers) },
            targets: arena.copy(&targets),
            call_sites: arena.collect(self.call_sites.iter().map(|&bci| (bci, Entry::default()))),
            heat: AtomicU32::new(0),
        });
        let frame_size = (8 * (2 + self.out.frame_registers() + self.outgoing)).next_multiple_of(16);
        self.method.frame_size.store(frame_size as u32, Ordering::Relaxed);
        self.method.first_instruction.store(translation.address_of(0), Ordering::Relaxed);
        self.method.translation.set(translation);
        translation
    }
}

fn number_of(value: ValueType) -> Number {
    match value {
        ValueType::Long => Number::Long,
        ValueType::Float => Number::Float,
        ValueType::Double => Number::Double,
        _ => Number::Int,
    }
}

fn storage_of(value: ValueType) -> Storage {
    if value == ValueType::Reference { Storage::Reference } else { number_of(value).storage() }
}

fn element_storage(element: ElementType) -> Storage {
    Storage::of(element.descriptor())
}

fn condition_of(condition: classfile::Condition) -> Condition {
    match condition {
        classfile::Condition::Eq => Condition::Equal,
        classfile::Condition::Ne => Condition::NotEqual,
        classfile::Condition::Lt => Condition::Less,
        classfile::Condition::Ge => Condition::GreaterOrEqual,
        classfile::Condition::Gt => Condition::Greater,
        classfile::Condition::Le => Condition::LessOrEqual,
    }
}
