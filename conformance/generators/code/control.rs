//! Jumps, switches, handlers and subroutines.
//!
//! Any step may jump to any label, so loops can be irreducible. Before a jump, the stack and the
//! scratch slots are made to fit the label's [`Shape`]. A handler prints its exception, rebuilds
//! the stack, and goes on after the code that it covers.

use std::collections::{BTreeMap, BTreeSet};

use cupping_classfile::builder::Label;
use cupping_classfile::instruction::RawInstruction;
use cupping_classfile::{Instruction, Opcode, Test, ValueType};

use super::emitter::{Emitter, SCRATCH_SLOTS};
use super::program::{Action, Guard, Operand, Shape, Source, Step, Target};
use super::types::{INT, OBJECT, THROWABLE, Type};
use super::values::Number;
use crate::generators::choice::nth;

/// What a `Try` may catch. The first three catch all that an instruction can throw.
pub const CAUGHT: &[&str] = &[
    "java/lang/Throwable",
    "java/lang/Exception",
    "java/lang/RuntimeException",
    "java/lang/ArithmeticException",
    "java/lang/NullPointerException",
    "java/lang/IndexOutOfBoundsException",
    "java/lang/ClassCastException",
    "java/lang/Error",
];

/// The control flow of the body being emitted.
#[derive(Default)]
pub struct Flow {
    /// The body's labels in order, and then one for its end.
    places: Vec<Place>,
    next_place: usize,
    /// After a `goto`, steps are dropped until some way in is known.
    unreachable: bool,
    step: usize,
    last_line: u16,
    tries: Vec<OpenTry>,
    handlers: Vec<Handler>,
    /// The entry of each subroutine that is called, and the region that calls it.
    subroutines: BTreeMap<usize, (Label, usize)>,
}

struct Place {
    label: Label,
    shape: Shape,
    reached: bool,
}

struct OpenTry {
    start: Label,
    last_step: usize,
    catches: Option<&'static str>,
}

struct Handler {
    entry: Label,
    resume: Label,
    stack: Vec<Type>,
}

impl Emitter<'_, '_> {
    /// Emits steps that end with this stack. The end is always reached.
    pub fn body(&mut self, steps: &[Step], final_stack: &[Type]) {
        let labelled = steps.iter().filter_map(|step| match &step.action {
            Action::Label(shape) => Some(shape.without_overlaps()),
            _ => None,
        });
        let shapes = labelled.chain([Shape { stack: final_stack.to_vec(), scratch: Vec::new() }]);
        self.flow.places = shapes.map(|shape| Place { label: self.code.new_label(), shape, reached: false }).collect();
        self.flow.next_place = 0;
        for (index, step) in steps.iter().enumerate() {
            self.flow.step = index;
            if !self.flow.unreachable || matches!(step.action, Action::Label(_)) {
                self.step(step);
            }
            self.close_tries(index);
        }
        self.close_tries(usize::MAX);
        self.long_forms = false;
        self.label(&Step::plain(Action::Label(Shape::default())));
    }

    pub fn label(&mut self, step: &Step) {
        let index = self.flow.next_place;
        self.flow.next_place += 1;
        if !self.flow.unreachable {
            self.prepare_for(index, step);
        }
        let place = &self.flow.places[index];
        if place.reached {
            self.code.bind(place.label);
            (self.state, self.flow.unreachable) = (place.shape.clone(), false);
            if step.observe {
                self.print_mark(index);
            }
        }
    }

    /// The place that a target means here. A label in dropped code stands for the next one.
    fn place(&self, target: Target) -> usize {
        let Flow { places, next_place, .. } = &self.flow;
        let index = next_place.saturating_add_signed(target.into()).min(places.len() - 1);
        if index < *next_place && !places[index].reached { *next_place } else { index }
    }

    /// Makes the state fit a place that is about to be entered.
    fn prepare_for(&mut self, index: usize, step: &Step) -> Label {
        let shape = self.flow.places[index].shape.clone();
        self.reshape_stack(&shape.stack, step.operands[2]);
        for (offset, of) in shape.scratch {
            if !self.state.scratch.iter().any(|&(at, held)| at == offset && held.is_assignable_to(of)) {
                self.push(of, step.operands[2]);
                self.store_scratch(offset, of);
            }
        }
        let place = &mut self.flow.places[index];
        place.reached = true;
        place.label
    }

    fn reshape_stack(&mut self, wanted: &[Type], filler: Operand) {
        let kept = self.state.stack.iter().zip(wanted).take_while(|&(held, &of)| held.is_assignable_to(of)).count();
        self.print_down_to(kept);
        wanted[kept..].iter().for_each(|&of| self.push(of, filler));
    }

    pub fn fill_fuel(&mut self) {
        let method = self.method;
        let mut steps = method.steps.iter().chain(method.subroutines.iter().flat_map(|subroutine| &subroutine.steps));
        if steps.any(|step| match &step.action {
            Action::Jump { target, .. } => *target < 0,
            Action::Switch { cases, .. } => cases.iter().any(|&(_, target)| target < 0),
            _ => false,
        }) {
            self.int(method.fuel.into());
            self.store(self.fuel_slot(), INT);
        }
    }

    /// Skips to `spent` once the fuel has run out.
    fn burn_fuel(&mut self, spent: Label) {
        let fuel = self.fuel_slot();
        self.code.iinc(fuel, -1).load(ValueType::Int, fuel).branch(Opcode::Iflt, spent);
    }

    pub fn jump(&mut self, step: &Step, opcode: Opcode, compare: Option<Opcode>, target: Target) {
        let index = self.place(target);
        let (target, onward) = (self.prepare_for(index, step), self.code.new_label());
        let backward = index < self.flow.next_place;
        if backward {
            self.burn_fuel(onward);
        }
        // What is on the stack now belongs to the label.
        let (depth, step) = (self.state.stack.len(), &Step { chain: false, ..step.clone() });
        match (RawInstruction::new(opcode).meaning(), compare) {
            (Some(Instruction::If { test: Test::IntZero, .. }), Some(compare)) => self.compute(step, compare),
            (Some(Instruction::If { test: Test::IntZero, .. }), None) => self.inputs(step, &[INT]),
            (Some(Instruction::If { test: Test::Ints, .. }), _) => self.inputs(step, &[INT, INT]),
            (Some(Instruction::If { test: Test::Null, .. }), _) => self.inputs(step, &[OBJECT]),
            (Some(Instruction::If { test: Test::References, .. }), _) => self.inputs(step, &[OBJECT, OBJECT]),
            _ => self.flow.unreachable = !backward,
        }
        let opcode = if opcode == Opcode::Goto && step.long_forms { Opcode::GotoW } else { opcode };
        self.code.branch(opcode, target).bind(onward);
        self.state.stack.truncate(depth);
        if step.observe && !self.flow.unreachable {
            self.print_mark(self.flow.step);
        }
    }

    pub fn switch(&mut self, step: &Step, table: bool, cases: &[(Number, Target)]) {
        let places: Vec<usize> = cases.iter().map(|&(_, target)| self.place(target)).collect();
        let onward = self.code.new_label();
        if let Some(&first) = places.first() {
            self.prepare_for(first, step);
        }
        if places.iter().any(|&index| index < self.flow.next_place) {
            self.burn_fuel(onward);
        }
        let table = table && !cases.is_empty();
        let keys: Vec<i32> = if table {
            let last = cases.len() as i32 - 1;
            let low = cases[0].0.int().min(i32::MAX - last);
            (low..=low + last).collect()
        } else {
            cases.iter().map(|(key, _)| key.int()).collect::<BTreeSet<_>>().into_iter().collect()
        };
        self.selector(step, &keys);
        self.effect(1, None);

        // A label of another shape is reached by a detour that makes the state fit.
        let mut detours = Vec::new();
        let mut targets = Vec::new();
        for &index in &places[..keys.len()] {
            if self.flow.places[index].shape == self.flow.places[places[0]].shape {
                targets.push(self.prepare_for(index, step));
            } else {
                detours.push((*targets.push_mut(self.code.new_label()), index));
            }
        }
        if table {
            self.code.table_switch(keys[0], &targets, onward);
        } else {
            self.code.lookup_switch(&keys.into_iter().zip(targets).collect::<Vec<_>>(), onward);
        }
        let state = self.state.clone();
        for (case, (detour, index)) in detours.into_iter().enumerate() {
            self.code.bind(detour);
            self.print_mark(case);
            let target = self.prepare_for(index, step);
            self.code.branch(Opcode::Goto, target);
            self.state = state.clone();
        }
        self.code.bind(onward);
        if step.observe {
            self.print_mark(self.flow.step);
        }
    }

    /// Mostly a key, or a neighbour of one.
    fn selector(&mut self, step: &Step, keys: &[i32]) {
        let [operand, choice, _] = step.operands;
        if keys.is_empty() || matches!(choice.number, Number::Bits(_)) {
            return self.push(INT, operand);
        }
        let key = nth(keys, choice.number.pick());
        if operand.source == Source::Constant {
            return self.int(key.wrapping_add(nth(&[0, 0, 1, -1], operand.number.pick())));
        }
        self.push_reduced(operand, 2, Opcode::Irem);
        self.int(key);
        self.emit(Opcode::Iadd, 2, Some(INT));
    }

    pub fn throw(&mut self, step: &Step) {
        self.skippable(step, Opcode::Ifeq, |this| {
            this.push(THROWABLE, step.operands[0]);
            this.guarded(step, |this| this.emit(Opcode::Athrow, 1, None));
        });
    }

    pub fn return_early(&mut self, step: &Step) {
        self.skippable(step, Opcode::Ifne, |this| this.return_value(step.operands[0]));
    }

    /// Code that leaves the method has a way round it, so that the next step stays reachable.
    fn skippable(&mut self, step: &Step, skip_if: Opcode, emit: impl FnOnce(&mut Self)) {
        let skip = self.code.new_label();
        self.push(INT, step.operands[1]);
        self.code.branch(skip_if, skip);
        self.effect(1, None);
        emit(self);
        self.code.bind(skip);
    }

    /// Emits instructions that may throw, on a line of their own and perhaps with their own handler.
    pub fn guarded(&mut self, step: &Step, emit: impl FnOnce(&mut Self)) {
        self.flow.last_line += 1;
        let start = self.code.line(self.flow.last_line).here();
        emit(self);
        let catches_all = |open: &OpenTry| open.catches.is_none_or(|class| CAUGHT[..3].contains(&class));
        match step.guard {
            Guard::Never => {}
            Guard::OutsideTry if self.flow.tries.iter().any(catches_all) => {}
            Guard::OutsideTry | Guard::Always => self.catch_since(start, None),
        }
    }

    pub fn open_try(&mut self, steps: u8, catches: Option<&'static str>) {
        let start = self.code.here();
        // A range may not be empty, and the steps in it may all come to nothing.
        self.code.op(Opcode::Nop);
        self.flow.tries.push(OpenTry { start, last_step: self.flow.step + usize::from(steps), catches });
    }

    fn close_tries(&mut self, step: usize) {
        while let Some(position) = self.flow.tries.iter().rposition(|open| open.last_step <= step) {
            let OpenTry { start, catches, .. } = self.flow.tries.remove(position);
            self.catch_since(start, catches);
            // The handler may come from anywhere in the range, with anything in these slots.
            self.state.scratch.clear();
            self.flow.unreachable = false;
        }
    }

    fn catch_since(&mut self, start: Label, catches: Option<&str>) {
        let (resume, entry) = (self.code.here(), self.code.new_label());
        let class = catches.map_or(0, |class| self.pool().class(class));
        self.code.handler(start, resume, entry, class);
        self.flow.handlers.push(Handler { entry, resume, stack: self.state.stack.clone() });
    }

    /// Emits the handlers of the body that has just ended.
    pub fn handlers(&mut self) {
        for (index, Handler { entry, resume, stack }) in std::mem::take(&mut self.flow.handlers).into_iter().enumerate()
        {
            self.code.bind(entry);
            // Stack traces are slow to build, so few handlers look at theirs.
            self.trace(if index % 8 == 7 { "locate" } else { "caught" }, "(Ljava/lang/Throwable;)V");
            self.state.stack.clear();
            for of in stack {
                let source = if of.is_reference() { Source::Null } else { Source::Constant };
                self.push(of, Operand { source, number: Number::Small(index as i8) });
            }
            self.code.branch(Opcode::Goto, resume);
        }
    }

    pub fn call_subroutine(&mut self, step: &Step, pick: u8) {
        let subroutines = &self.method.subroutines;
        let offset = usize::from(pick).checked_rem(subroutines.len() - self.region);
        let Some(index) = offset.filter(|_| self.class_version() <= 50).map(|offset| self.region + offset) else {
            return;
        };
        let called = self.flow.subroutines.entry(index);
        let (entry, caller) = *called.or_insert_with(|| (self.code.new_label(), self.region));
        // Called from two depths, it would make the verifier forget that the outer subroutine is running.
        if caller != self.region {
            return;
        }
        self.reshape_stack(&subroutines[index].stack, step.operands[0]);
        self.code.branch(if step.long_forms { Opcode::JsrW } else { Opcode::Jsr }, entry);
        // The caller's scratch slots survive, whatever other callers keep in them.
        self.state.stack.clone_from(&subroutines[index].stack);
    }

    pub fn subroutines(&mut self) {
        let method = self.method;
        while let Some((index, (entry, _))) = self.flow.subroutines.pop_first() {
            let subroutine = &method.subroutines[index];
            self.region = index + 1;
            self.state = Shape { stack: subroutine.stack.clone(), scratch: Vec::new() };
            let return_address = self.region_slot(SCRATCH_SLOTS);
            self.code.bind(entry).store(ValueType::Reference, return_address);
            self.body(&subroutine.steps, &subroutine.stack);
            self.code.ret(return_address);
            self.handlers();
        }
    }
}

impl Shape {
    fn without_overlaps(&self) -> Shape {
        let mut shape = Shape { stack: self.stack.clone(), scratch: Vec::new() };
        self.scratch.iter().for_each(|&(offset, of)| shape.set_scratch(offset, of));
        shape
    }
}
