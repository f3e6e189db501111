//! Pushes a value of a wanted type. None of this code can throw.

use cupping_classfile::builder::CodeBuilder;
use cupping_classfile::{ElementType, Instruction, Opcode, ValueType, flags};

use super::emitter::{Emitter, typed};
use super::library::FUNCTIONS;
use super::program::{Field, Operand, Source, Step};
use super::types::*;
use super::values::Number;
use crate::generators::choice::nth;

const THROWN: &[&str] = &[
    "java/lang/RuntimeException",
    "java/lang/ArithmeticException",
    "java/lang/NullPointerException",
    "java/lang/Exception",
    "java/lang/Error",
];

const CONSTANT_BOOTSTRAP: &str =
    "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;Ljava/lang/Object;)Ljava/lang/Object;";

/// The length of the arrays that stand in as constants. Indices mostly stay below it.
const ARRAY_LENGTH: i32 = 4;

impl Emitter<'_, '_> {
    /// Puts an instruction's inputs on the stack. A chained step starts from what is already there.
    pub fn inputs(&mut self, step: &Step, wanted: &[Type]) {
        let present = if step.chain { self.chain(wanted) } else { 0 };
        for (position, &of) in wanted.iter().enumerate().skip(present) {
            self.push(of, step.operands[position]);
        }
    }

    /// How many of the wanted inputs are on the stack, after converting a number if that helps.
    fn chain(&mut self, wanted: &[Type]) -> usize {
        let stack = &self.state.stack;
        let fits = |&count: &usize| {
            stack[stack.len() - count..].iter().zip(wanted).all(|(held, &wanted)| held.is_assignable_to(wanted))
        };
        if let Some(count) = (1..=wanted.len().min(stack.len())).rev().find(fits) {
            return count;
        }
        let Some((&top, &first)) = stack.last().zip(wanted.first()) else { return 0 };
        if top.is_reference() || first.is_reference() {
            return 0;
        }
        self.emit(opcode_for(Instruction::Convert { from: top.kind(), to: first.kind() }), 1, Some(first));
        1
    }

    pub fn push(&mut self, of: Type, Operand { source, number }: Operand) {
        let of = of.on_stack();
        let pick = |locals: Vec<(u16, Type)>| {
            let fitting: Vec<_> = locals.into_iter().filter(|(_, held)| held.is_assignable_to(of)).collect();
            (!fitting.is_empty()).then(|| nth(&fitting, number.pick()))
        };
        let local = match source {
            Source::Variable => pick(self.variables.clone()),
            Source::Scratch => {
                pick(self.state.scratch.iter().map(|&(at, held)| (self.region_slot(at), held)).collect())
            }
            _ => None,
        };
        match (local, source) {
            (Some((slot, held)), _) => self.load(slot, held),
            (_, Source::Null) if of.is_reference() => self.emit(Opcode::AconstNull, 0, Some(of)),
            (_, Source::Static) => self.get_static(Field { of, is_static: true, is_volatile: false }),
            (_, Source::DynamicConstant) if self.class_version() >= 55 && !of.is_reference() => {
                let value = self.pooled(of, number);
                let bootstrap = self.parts.bootstrap("constant", CONSTANT_BOOTSTRAP, value);
                let constant = self.pool().dynamic(bootstrap, "constant", of.0);
                self.ldc_apart(constant, of);
            }
            _ => self.constant(of, number),
        }
    }

    /// An index that is nearly always within a constant array.
    pub fn push_index(&mut self, operand: Operand) {
        match operand {
            Operand { number: Number::Boundary(place), .. } if place % 4 == 0 => self.push(INT, operand),
            Operand { source: Source::Constant, number } => self.int(number.int() & (ARRAY_LENGTH - 1)),
            _ => self.push_reduced(operand, ARRAY_LENGTH - 1, Opcode::Iand),
        }
    }

    /// A small length, now and then a negative one.
    pub fn push_length(&mut self, operand: Operand) {
        match operand.source {
            Source::Constant => self.int(nth(&[1, 0, 2, 3, 4, 4, 5, 9, -1, i32::MIN], operand.number.pick())),
            _ => self.push_reduced(operand, 6, Opcode::Irem),
        }
    }

    pub fn push_reduced(&mut self, operand: Operand, by: i32, with: Opcode) {
        self.push(INT, operand);
        self.int(by);
        self.emit(with, 2, Some(INT));
    }

    pub fn get_static(&mut self, field: Field) {
        let index = self.parts.field(field);
        self.emit_indexed(Opcode::Getstatic, index, 0, Some(field.of));
    }

    pub fn int(&mut self, value: i32) {
        self.code.int(&mut self.parts.class.pool, value);
        self.effect(0, Some(INT));
    }

    pub fn constant(&mut self, of: Type, number: Number) {
        if self.long_forms && !of.is_reference() {
            let index = self.pooled(of, number);
            return self.ldc(index, of);
        }
        let pool = &mut self.parts.class.pool;
        match of.kind() {
            ValueType::Int => self.code.int(pool, number.int()),
            ValueType::Long => self.code.long(pool, number.long()),
            ValueType::Float => self.code.float(pool, number.float()),
            ValueType::Double => self.code.double(pool, number.double()),
            ValueType::Reference => return self.object(of, number),
        };
        self.effect(0, Some(of));
    }

    /// The pool entry of a number or a string.
    fn pooled(&mut self, of: Type, number: Number) -> u16 {
        match of.kind() {
            ValueType::Int => self.pool().integer(number.int()),
            ValueType::Long => self.pool().long(number.long()),
            ValueType::Float => self.pool().float(number.float()),
            ValueType::Double => self.pool().double(number.double()),
            ValueType::Reference => self.pool().string(number.string()),
        }
    }

    pub fn ldc(&mut self, index: u16, of: Type) {
        match of.slots() {
            2 => self.code.indexed(Opcode::Ldc2W, index),
            _ if self.long_forms => self.code.indexed(Opcode::LdcW, index),
            _ => self.code.ldc(index),
        };
        self.effect(0, Some(of));
    }

    /// Loads a dynamic constant, method handle or method type in a method of its own. HotSpot loses count of the stack at such an
    /// `ldc`, and then blames the wrong value in a `NullPointerException`'s message.
    pub fn ldc_apart(&mut self, index: u16, of: Type) {
        let (name, descriptor) = (format!("constant{}", self.parts.class.methods.len()), format!("(){}", of.0));
        let outer = std::mem::replace(&mut self.code, CodeBuilder::new());
        self.ldc(index, of);
        self.emit(typed(Opcode::Ireturn, of.kind()), 1, None);
        let code = std::mem::replace(&mut self.code, outer);
        self.parts.add_method(flags::STATIC, &name, &descriptor, code);
        let method = self.pool().method_ref(OWN.class_name(), &name, &descriptor);
        self.emit_indexed(Opcode::Invokestatic, method, 0, Some(of));
    }

    fn object(&mut self, of: Type, number: Number) {
        let pick = number.pick();
        match of {
            // A copy is equal to the literal, and not the same object.
            STRING if pick % 7 == 6 => self.construct(STRING.class_name(), Some(number), STRING),
            STRING => self.literal(number),
            THROWABLE => self.construct(nth(THROWN, pick), (pick % 2 == 1).then_some(number), THROWABLE),
            OWN => {
                self.parts.instantiated = true;
                self.construct(OWN.class_name(), None, OWN);
            }
            OBJECT => self.any_object(number),
            OBJECTS => self.array(nth(REFERENCE_ARRAYS, pick % 5), number),
            _ => self.array(of, number),
        }
    }

    fn literal(&mut self, number: Number) {
        let index = self.pooled(STRING, number);
        self.ldc(index, STRING);
    }

    fn any_object(&mut self, number: Number) {
        let pick = number.pick();
        let function = nth(FUNCTIONS, pick / 16);
        let index = match (pick % 16, self.class_version()) {
            (9 | 10, 49..) => self.pool().class(nth(&[OWN, STRING, OBJECTS], pick / 16).class_name()),
            (11, 51..) => {
                let index = self.pool().method_type(function.descriptor);
                return self.ldc_apart(index, OBJECT);
            }
            (4 | 5, _) => return self.object(OWN, number),
            (6 | 7, _) => return self.array(nth(PRIMITIVE_ARRAYS, pick / 16), number),
            (8, _) => return self.array(nth(&REFERENCE_ARRAYS[1..], pick / 16), number),
            _ => return self.object(STRING, number),
        };
        self.ldc(index, OBJECT);
    }

    fn construct(&mut self, class: &str, text: Option<Number>, of: Type) {
        let index = self.pool().class(class);
        self.emit_indexed(Opcode::New, index, 0, Some(of));
        self.duplicate();
        if self.long_forms {
            // This makes a frame that holds an uninitialised object.
            let next = self.code.new_label();
            self.code.branch(Opcode::GotoW, next).bind(next);
        }
        text.into_iter().for_each(|text| self.literal(text));
        let descriptor = if text.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let constructor = self.pool().method_ref(class, "<init>", descriptor);
        self.emit_indexed(Opcode::Invokespecial, constructor, 1 + usize::from(text.is_some()), None);
    }

    /// A new array with one element set. It is left empty for the simplest number.
    fn array(&mut self, of: Type, number: Number) {
        let component = of.component().expect("every other reference type has its own constants");
        self.int(ARRAY_LENGTH);
        self.new_array(of);
        if number != Number::ZERO {
            self.duplicate();
            self.int(number.pick() as i32 % ARRAY_LENGTH);
            self.constant(component.on_stack(), number);
            self.emit(element_opcode(Instruction::ArrayStore, of), 3, None);
        }
    }

    pub fn new_array(&mut self, of: Type) {
        let component = of.component().expect("only array types are allocated");
        if component.is_reference() {
            let class = self.pool().class(component.class_name());
            self.code.indexed(Opcode::Anewarray, class);
        } else {
            self.code.new_array(component.element_type());
        }
        self.effect(1, Some(of));
    }
}

/// The load or store for an array type.
pub fn element_opcode(access: fn(ElementType) -> Instruction<'static>, array: Type) -> Opcode {
    match array.component().map(Type::element_type) {
        Some(ElementType::Boolean) | None => opcode_for(access(ElementType::Byte)),
        Some(element) => opcode_for(access(element)),
    }
}

fn opcode_for(instruction: Instruction<'_>) -> Opcode {
    CodeBuilder::opcode_for(instruction).expect("conversions and array accesses have no operands")
}
