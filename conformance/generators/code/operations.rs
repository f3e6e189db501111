//! The steps that compute, store, allocate and call.

use cupping_classfile::instruction::RawInstruction;
use cupping_classfile::{BinaryOp, Instruction, Opcode, ValueType};

use super::class::method_name;
use super::emitter::Emitter;
use super::library::{FUNCTIONS, Function};
use super::operands::element_opcode;
use super::program::{Action, Dispatch, Field, Operand, Route, Step};
use super::types::*;
use crate::generators::choice::nth;

const LINK_BOOTSTRAP: &str = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;\
    Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;)Ljava/lang/invoke/CallSite;";

/// A stack deeper than this is printed until half is left.
const MAX_DEPTH: usize = 6;

impl Emitter<'_, '_> {
    pub fn step(&mut self, step: &Step) {
        self.long_forms = step.long_forms;
        let [first, second, third] = step.operands;
        match step.action {
            Action::Push(of) => self.push(of, first),
            Action::Compute(opcode) => self.compute(step, opcode),
            Action::Shuffle(opcode, ref pushed) => self.shuffle(step, opcode, pushed),
            Action::SetVariable(pick) if !self.variables.is_empty() => {
                let (slot, of) = nth(&self.variables, pick.into());
                self.inputs(step, &[of]);
                return self.store(slot, of);
            }
            Action::SetVariable(_) => return,
            Action::SetScratch(offset, of) => {
                self.inputs(step, &[of]);
                return self.store_scratch(offset, of);
            }
            Action::Increment(pick) => self.increment(step, pick),
            Action::Field { field, store } => self.field(step, field, store),
            Action::NewArray { array, dimensions } => self.allocate(step, array, dimensions),
            Action::LoadElement(array) => {
                self.inputs(step, &[array]);
                self.push_index(second);
                self.guarded(step, |this| {
                    this.emit(element_opcode(Instruction::ArrayLoad, array), 2, array.component())
                });
            }
            Action::StoreElement(array) => {
                // The array stays on the stack, so that the store reaches the output.
                self.inputs(step, &[array]);
                self.duplicate();
                self.push_index(second);
                self.push(array.component().filter(|of| !of.is_reference()).unwrap_or(OBJECT), third);
                self.guarded(step, |this| this.emit(element_opcode(Instruction::ArrayStore, array), 3, None));
            }
            Action::Length(array) => {
                self.inputs(step, &[array]);
                self.guarded(step, |this| this.emit(Opcode::Arraylength, 1, Some(INT)));
            }
            Action::Cast(to) => self.test_type(step, Opcode::Checkcast, to, to),
            Action::InstanceOf(of) => self.test_type(step, Opcode::Instanceof, of, INT),
            Action::Monitor { balanced } => return self.monitor(step, balanced),
            Action::Library { function, route } => self.library(step, nth(FUNCTIONS, function.into()), route),
            Action::Call(pick) => self.call(step, pick),
            Action::Nops(count) => return self.nops(count),
            Action::Label(_) => return self.label(step),
            Action::Jump { opcode, compare, target } => return self.jump(step, opcode, compare, target),
            Action::Switch { table, ref cases } => return self.switch(step, table, cases),
            Action::Try { steps, catches } => return self.open_try(steps, catches),
            Action::CallSubroutine(pick) => return self.call_subroutine(step, pick),
            Action::Throw => return self.throw(step),
            Action::Return => return self.return_early(step),
        }
        if step.observe && !self.state.stack.is_empty() {
            self.duplicate();
            self.print_top();
        }
        if self.state.stack.len() > MAX_DEPTH {
            self.print_down_to(MAX_DEPTH / 2);
        }
    }

    pub fn compute(&mut self, step: &Step, opcode: Opcode) {
        use ValueType::{Int, Long};
        let meaning = RawInstruction::new(opcode).meaning();
        let (inputs, result) = match meaning {
            Some(Instruction::Binary(operator, of)) => (vec![of, if operator.is_shift() { Int } else { of }], of),
            Some(Instruction::Compare { operands, .. }) => (vec![operands; 2], Int),
            Some(Instruction::Convert { from, to }) => (vec![from], to),
            Some(Instruction::Negate(of)) => (vec![of], of),
            Some(Instruction::Narrow(_)) => (vec![Int], Int),
            _ => unreachable!("{opcode:?} is not among the strategy's computations"),
        };
        let inputs: Vec<Type> = inputs.into_iter().map(Type::from).collect();
        self.inputs(step, &inputs);
        let emit = |this: &mut Self| this.emit(opcode, inputs.len(), Some(result.into()));
        match meaning {
            Some(Instruction::Binary(BinaryOp::Div | BinaryOp::Rem, Int | Long)) => self.guarded(step, emit),
            _ => emit(self),
        }
    }

    fn shuffle(&mut self, step: &Step, opcode: Opcode, pushed: &[Type]) {
        pushed.iter().zip(step.operands).for_each(|(&of, operand)| self.push(of, operand));
        // Each takes some words from the top, and moves or copies them under some more.
        let (top_words, under_words) = match opcode {
            Opcode::Pop | Opcode::Dup => (1, 0),
            Opcode::Pop2 | Opcode::Dup2 => (2, 0),
            Opcode::DupX1 | Opcode::Swap => (1, 1),
            Opcode::DupX2 => (1, 2),
            Opcode::Dup2X1 => (2, 1),
            _ => (2, 2),
        };
        let (top, under) = loop {
            match self.depth_below(top_words).zip(self.depth_below(top_words + under_words)) {
                Some(depths) => break depths,
                None => self.int(self.state.stack.len() as i32),
            }
        };
        self.code.op(opcode);
        let stack = &mut self.state.stack;
        match opcode {
            Opcode::Pop | Opcode::Pop2 => stack.truncate(top),
            Opcode::Swap => stack.swap(top, under),
            _ => drop(stack.splice(under..under, stack[top..].to_vec())),
        }
    }

    /// How many values lie below the top words, unless that would split a long or a double.
    fn depth_below(&self, words: u16) -> Option<usize> {
        let stack = &self.state.stack;
        (0..=stack.len()).rev().find(|&depth| stack[depth..].iter().map(|of| of.slots()).sum::<u16>() == words)
    }

    /// A chained step leaves the old value on the stack, which must not change with the local.
    fn increment(&mut self, step: &Step, pick: u8) {
        let scratch = self.state.scratch.iter().map(|&(offset, of)| (self.region_slot(offset), of));
        let ints: Vec<_> = self.variables.iter().copied().chain(scratch).filter(|&(_, of)| of == INT).collect();
        if ints.is_empty() {
            return;
        }
        let ((slot, _), delta) = (nth(&ints, pick.into()), step.operands[0].number.int() as i16);
        if step.chain {
            self.load(slot, INT);
        }
        if step.long_forms {
            self.code.exact(Opcode::Iinc, true, slot.into(), delta.into());
        } else {
            self.code.iinc(slot, delta);
        }
    }

    /// A store is read back, since it may have narrowed the value.
    fn field(&mut self, step: &Step, field: Field, store: bool) {
        let index = self.parts.field(field);
        if field.is_static {
            if store {
                self.inputs(step, &[field.of]);
                self.emit_indexed(Opcode::Putstatic, index, 1, None);
            }
            return self.get_static(field);
        }
        self.inputs(step, &[OWN]);
        if store {
            self.duplicate();
            self.push(field.of, step.operands[1]);
        }
        self.guarded(step, |this| {
            if store {
                this.emit_indexed(Opcode::Putfield, index, 2, None);
            }
            this.emit_indexed(Opcode::Getfield, index, 1, Some(field.of));
        });
    }

    /// No dimensions ask for `newarray` or `anewarray`.
    fn allocate(&mut self, step: &Step, array: Type, dimensions: u8) {
        let dimensions = usize::from(dimensions).min(array.0.matches('[').count());
        step.operands[..dimensions.max(1)].iter().for_each(|&length| self.push_length(length));
        self.guarded(step, |this| {
            if dimensions == 0 {
                return this.new_array(array);
            }
            let class = this.pool().class(array.class_name());
            this.code.new_multi_array(class, dimensions as u8);
            this.effect(dimensions, Some(array));
        });
    }

    fn test_type(&mut self, step: &Step, opcode: Opcode, class: Type, result: Type) {
        // Half the time the test is bound to pass, which a random object seldom would.
        self.inputs(step, &[nth(&[OBJECT, class], step.operands[1].number.pick())]);
        let class = self.pool().class(class.class_name());
        self.guarded(step, |this| this.emit_indexed(opcode, class, 1, Some(result)));
    }

    fn monitor(&mut self, step: &Step, balanced: bool) {
        // No method is synchronized on a string, so a stray exit never releases a real lock.
        self.inputs(step, &[if balanced { OBJECT } else { STRING }]);
        self.guarded(step, |this| {
            if balanced {
                this.duplicate();
                this.emit(Opcode::Monitorenter, 1, None);
            }
            this.emit(Opcode::Monitorexit, 1, None);
        });
    }

    fn library(&mut self, step: &Step, function: Function, route: Route) {
        let (inputs, result) = function.signature();
        let Function { opcode, class, name, descriptor, .. } = function;
        let method = match opcode {
            Opcode::Invokeinterface => self.pool().interface_method_ref(class, name, descriptor),
            _ => self.pool().method_ref(class, name, descriptor),
        };
        let handle = function.handle().filter(|_| route != Route::Direct && self.class_version() >= 51);
        let handle = handle.map(|(kind, signature)| (self.pool().method_handle(kind, method), signature));
        let (opcode, index, below) = match handle {
            None => (opcode, method, 0),
            Some((handle, signature)) if route == Route::InvokeDynamic => {
                let bootstrap = self.parts.bootstrap("link", LINK_BOOTSTRAP, handle);
                (Opcode::Invokedynamic, self.pool().invoke_dynamic(bootstrap, name, &signature), 0)
            }
            Some((handle, signature)) => {
                self.ldc_apart(handle, Type("Ljava/lang/invoke/MethodHandle;"));
                let invoker = self.pool().method_ref("java/lang/invoke/MethodHandle", "invokeExact", &signature);
                (Opcode::Invokevirtual, invoker, 1)
            }
        };
        // A handle on the stack is not an input to chain from.
        let step = &Step { chain: step.chain && below == 0, ..step.clone() };
        if function.takes_index() {
            self.inputs(step, &inputs[..1]);
            self.push_length(step.operands[1]);
        } else {
            self.inputs(step, &inputs);
        }
        self.guarded(step, |this| {
            match opcode {
                Opcode::Invokeinterface => this.code.invoke_interface(index, descriptor),
                _ => this.code.indexed(opcode, index),
            };
            // Classes outside the generator's own few are held as plain objects.
            let result = result.map(|of| if of.class_name() == "java/lang/Class" { OBJECT } else { of });
            this.effect(below + inputs.len(), result);
        });
    }

    fn call(&mut self, step: &Step, pick: u8) {
        let methods = &self.parts.program.methods;
        let Some(offset) = usize::from(pick).checked_rem(methods.len() - self.first_callee) else { return };
        let index = self.first_callee + offset;
        let callee = &methods[index];
        self.parts.called.insert(index);
        let opcode = match callee.dispatch {
            Dispatch::Static => Opcode::Invokestatic,
            Dispatch::Virtual => Opcode::Invokevirtual,
            Dispatch::Special => Opcode::Invokespecial,
        };
        let depth = self.state.stack.len();
        if opcode != Opcode::Invokestatic {
            self.push(OWN, step.operands[0]);
        }
        for (position, &(of, number)) in callee.variables.iter().enumerate() {
            let number = number.varied(self.variant * (position as u64 + 1));
            self.push(of, Operand { number, ..nth(&step.operands, position + 1) });
        }
        let method = self.pool().method_ref(OWN.class_name(), &method_name(index), &callee.descriptor());
        let taken = self.state.stack.len() - depth;
        self.guarded(step, |this| this.emit_indexed(opcode, method, taken, Some(callee.result)));
    }

    fn nops(&mut self, count: u16) {
        let too_many = count > 100 && std::mem::replace(&mut self.stretched, true);
        self.code.raw(&vec![Opcode::Nop as u8; if too_many { 1 } else { count.into() }]);
    }
}
