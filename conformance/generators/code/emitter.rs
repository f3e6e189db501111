//! Emits one method, and knows at each point what is on the stack and in the locals.
//!
//! The locals are the parameters, a gap, a region for the method's body and one for each subroutine
//! (scratch slots and a return address), and the fuel.

use cupping_classfile::builder::{CodeBuilder, Label, PoolBuilder};
use cupping_classfile::{Opcode, ValueType};

use super::class::{Parts, TRACE};
use super::control::Flow;
use super::program::{Dispatch, Method, Operand, Shape, Source};
use super::types::{INT, OWN, Type};
use super::values::Number;

pub const SCRATCH_SLOTS: u8 = 6;

/// A hot program's rounds, and its sets of arguments.
const ROUNDS: i32 = 48;
const VARIANTS: i32 = 12;

pub struct Emitter<'a, 'p> {
    pub parts: &'a mut Parts<'p>,
    pub method: &'a Method,
    /// The first of the program's methods that this one may call.
    pub first_callee: usize,
    pub code: CodeBuilder,
    pub state: Shape,
    /// The slots that keep their types.
    pub variables: Vec<(u16, Type)>,
    /// 0 in the method's body, and from 1 in its subroutines.
    pub region: usize,
    first_region_slot: u16,
    pub flow: Flow,
    pub long_forms: bool,
    /// A method has room for one long run of `nop`s.
    pub stretched: bool,
    /// Which set of arguments calls pass.
    pub variant: u64,
}

impl<'a, 'p> Emitter<'a, 'p> {
    pub fn new(parts: &'a mut Parts<'p>, method: &'a Method, first_callee: usize) -> Self {
        let this = (method.dispatch != Dispatch::Static).then_some(OWN);
        let (mut variables, mut slot) = (Vec::new(), 0);
        for of in this.into_iter().chain(method.variables.iter().map(|&(of, _)| of)) {
            variables.push((slot, of));
            slot += of.slots();
        }
        Emitter {
            parts,
            method,
            first_callee,
            code: CodeBuilder::new(),
            state: Shape::default(),
            variables,
            region: 0,
            first_region_slot: slot + method.gap,
            flow: Flow::default(),
            long_forms: false,
            stretched: false,
            variant: 0,
        }
    }

    pub fn method(mut self) -> CodeBuilder {
        let method = self.method;
        self.fill_fuel();
        self.body(&method.steps, &[]);
        for (slot, of) in self.variables.clone() {
            self.load(slot, of);
            self.print_top();
        }
        self.return_value(Operand { source: Source::Variable, number: Number::ZERO });
        self.handlers();
        self.subroutines();
        self.code
    }

    pub fn main(mut self) -> CodeBuilder {
        let method = self.method;
        if self.parts.program.ignore_messages {
            self.trace("ignoreMessages", "()V");
        }
        self.announce_subroutines(Opcode::Iconst1);
        if self.parts.program.hot {
            self.rounds();
        } else {
            for variant in 0..self.parts.program.calls {
                self.variant = variant.into();
                self.body(&method.steps, &[]);
            }
        }
        for field in self.parts.fields.clone().into_iter().filter(|field| field.is_static) {
            self.get_static(field);
            self.print_top();
        }
        self.announce_subroutines(Opcode::Iconst0);
        self.trace("flush", "()V");
        self.code.op(Opcode::Return);
        self.handlers();
        self.code
    }

    fn announce_subroutines(&mut self, present: Opcode) {
        if self.class_version() <= 50 && self.parts.program.methods.iter().any(|it| !it.subroutines.is_empty()) {
            self.code.op(present);
            self.trace("subroutines", "(Z)V");
        }
    }

    /// Runs the body in a loop. Each set of arguments joins in a later round, when the code may be compiled.
    fn rounds(&mut self) {
        let (method, round) = (self.method, self.fuel_slot());
        self.trace("fold", "()V");
        self.code.op(Opcode::Iconst0).store(ValueType::Int, round);
        let (again, next) = (self.code.here(), self.code.new_label());
        for variant in 0..VARIANTS {
            self.branch_before_round(variant * ROUNDS / VARIANTS, next);
            self.variant = variant as u64;
            self.body(&method.steps, &[]);
        }
        self.code.bind(next).load(ValueType::Int, round);
        self.trace("round", "(I)V");
        self.code.iinc(round, 1);
        self.branch_before_round(ROUNDS, again);
        self.trace("unfold", "()V");
    }

    fn branch_before_round(&mut self, round: i32, target: Label) {
        self.load(self.fuel_slot(), INT);
        self.int(round);
        self.code.branch(Opcode::IfIcmplt, target);
        self.effect(2, None);
    }

    pub fn return_value(&mut self, value: Operand) {
        let result = self.method.result;
        self.push(result, value);
        self.emit(typed(Opcode::Ireturn, result.kind()), 1, None);
    }

    pub fn pool(&mut self) -> &mut PoolBuilder {
        &mut self.parts.class.pool
    }

    pub fn class_version(&self) -> u16 {
        self.parts.program.class_version
    }

    /// The slot at an offset in the current region. The return address follows the scratch slots.
    pub fn region_slot(&self, offset: u8) -> u16 {
        self.first_region_slot + self.region as u16 * u16::from(SCRATCH_SLOTS + 1) + u16::from(offset)
    }

    pub fn fuel_slot(&self) -> u16 {
        self.first_region_slot + (self.method.subroutines.len() as u16 + 1) * u16::from(SCRATCH_SLOTS + 1)
    }

    /// Records that an instruction took this many values, and what it left.
    pub fn effect(&mut self, taken: usize, result: Option<Type>) {
        self.state.stack.truncate(self.state.stack.len() - taken);
        self.state.stack.extend(result.map(Type::on_stack));
    }

    pub fn emit(&mut self, opcode: Opcode, taken: usize, result: Option<Type>) {
        if opcode == Opcode::Caload {
            // HotSpot joins it to an `iload` before it, and then throws from that instruction's place.
            self.code.op(Opcode::Nop);
        }
        self.code.op(opcode);
        self.effect(taken, result);
    }

    pub fn emit_indexed(&mut self, opcode: Opcode, index: u16, taken: usize, result: Option<Type>) {
        self.code.indexed(opcode, index);
        self.effect(taken, result);
    }

    pub fn load(&mut self, slot: u16, of: Type) {
        if self.long_forms {
            self.code.exact(typed(Opcode::Iload, of.kind()), true, slot.into(), 0);
        } else {
            self.code.load(of.kind(), slot);
        }
        self.effect(0, Some(of));
    }

    pub fn store(&mut self, slot: u16, of: Type) {
        if self.long_forms {
            self.code.exact(typed(Opcode::Istore, of.kind()), true, slot.into(), 0);
        } else {
            self.code.store(of.kind(), slot);
        }
        self.effect(1, None);
    }

    pub fn store_scratch(&mut self, offset: u8, of: Type) {
        self.store(self.region_slot(offset), of);
        self.state.set_scratch(offset, of);
    }

    pub fn duplicate(&mut self) {
        let top = *self.state.stack.last().expect("callers have just pushed a value");
        self.emit(if top.slots() == 2 { Opcode::Dup2 } else { Opcode::Dup }, 0, Some(top));
    }

    pub fn trace(&mut self, name: &str, descriptor: &str) {
        let method = self.pool().method_ref(TRACE, name, descriptor);
        self.code.indexed(Opcode::Invokestatic, method);
    }

    /// Takes the top value off the stack, into the output.
    pub fn print_top(&mut self) {
        let top = self.state.stack.pop().expect("callers have just pushed a value");
        let Parts { printers, class, .. } = self.parts;
        let descriptor = ["(I)V", "(J)V", "(F)V", "(D)V", "(Ljava/lang/Object;)V"][top.kind() as usize];
        let see = printers[top.kind() as usize].get_or_insert_with(|| class.pool.method_ref(TRACE, "see", descriptor));
        self.code.indexed(Opcode::Invokestatic, *see);
    }

    pub fn print_down_to(&mut self, depth: usize) {
        while self.state.stack.len() > depth {
            self.print_top();
        }
    }

    /// Prints a number, to show that control came this way.
    pub fn print_mark(&mut self, mark: usize) {
        self.int(mark as i32);
        self.print_top();
    }
}

impl Shape {
    /// A value also destroys any long or double that it half covers.
    pub fn set_scratch(&mut self, offset: u8, of: Type) {
        let end = |offset: u8, of: Type| u16::from(offset) + of.slots();
        self.scratch.retain(|&(other, held)| end(other, held) <= offset.into() || end(offset, of) <= other.into());
        self.scratch.push((offset, of));
    }
}

/// The member of a family of opcodes, given by its int form, for another type.
pub fn typed(int_form: Opcode, kind: ValueType) -> Opcode {
    Opcode::ALL[int_form as usize + kind as usize]
}
