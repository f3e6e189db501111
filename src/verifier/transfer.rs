//! The transfer function: what each instruction does to a frame.
//!
//! Slots, primitives and the limits of the frame are handled here. Everything that depends on the
//! class of a reference is asked of a [`Domain`], whose defaults know nothing about classes.

use std::marker::PhantomData;

use cupping_classfile::descriptor::{FieldType, MethodDescriptor};
use cupping_classfile::{
    Code, Constant, ConstantPool, ElementType, ExceptionHandler, Instruction, InvokeKind, MemberRef, Test, ValueType,
};

use crate::error::{Result, reject};
use crate::frame::{Frame, Kind, Value};

pub(crate) const THROWABLE: &[u8] = b"java/lang/Throwable";

/// The method under analysis.
#[derive(Clone, Copy)]
pub(crate) struct Method<'a> {
    pub pool: &'a ConstantPool<'a>,
    pub descriptor: MethodDescriptor<'a>,
    pub code: &'a [u8],
    pub handlers: &'a [ExceptionHandler],
    pub max_stack: usize,
    pub max_locals: usize,
}

/// How an analysis models references.
#[allow(unused_variables)]
pub(crate) trait Domain {
    type Value: Value;

    /// Whether the kinds of all of an instruction's operands are checked before the class of any.
    fn checks_kinds_first(&self) -> bool {
        false
    }

    /// An instance of a class or array class.
    fn instance(&mut self, class: &[u8]) -> Self::Value {
        Value::of(ValueType::Reference)
    }

    fn array_of(&mut self, component_class: &[u8]) -> Self::Value {
        Value::of(ValueType::Reference)
    }

    /// The result of the `new` at `offset`.
    fn allocate(&mut self, offset: usize) -> Self::Value {
        Value::of(ValueType::Reference)
    }

    /// Checks that `array` holds such elements (or any, for `None`), and gives a reference element.
    fn element(&mut self, array: Self::Value, element: Option<ElementType>) -> Result<Self::Value> {
        Ok(Value::of(ValueType::Reference))
    }

    fn check_instance(&mut self, value: Self::Value, class: &[u8]) -> Result<()> {
        Ok(())
    }

    /// Checks the operand of an instruction that takes a reference of any class.
    fn check_any_object(&mut self, value: Self::Value, user: &Instruction<'_>) -> Result<()> {
        Ok(())
    }

    /// What the value that `putfield` stores counts as.
    fn stored_in_field(&mut self, value: Self::Value, field: &MemberRef<'_>) -> Self::Value {
        value
    }

    fn check_field_owner(&mut self, owner: Self::Value, field: &MemberRef<'_>, is_put: bool) -> Result<()> {
        Ok(())
    }

    /// Checks the receiver of a call. A constructor's receiver becomes initialised in `frame`.
    fn call_on(
        &mut self,
        frame: &mut Frame<Self::Value>,
        receiver: Self::Value,
        kind: InvokeKind,
        callee: &MemberRef<'_>,
    ) -> Result<()> {
        Ok(())
    }

    /// What a slot holds where paths with two different values join.
    fn merge(&mut self, old: Self::Value, new: Self::Value, on_stack: bool) -> Result<Self::Value> {
        Ok(Value::TOP)
    }

    /// Adjusts the frame with which `jsr` enters a subroutine or `ret` leaves one.
    fn cross_subroutine_boundary(&mut self, frame: &mut Frame<Self::Value>) {}
}

/// The domain in which all references are alike.
pub(crate) struct Untyped<V>(pub PhantomData<V>);

impl<V: Value> Domain for Untyped<V> {
    type Value = V;
}

impl<'a> Method<'a> {
    pub fn new(pool: &'a ConstantPool<'a>, descriptor: &'a [u8], code: &'a Code<'a>) -> Result<Self> {
        if !(1..=usize::from(u16::MAX)).contains(&code.code.len()) {
            reject!("the code takes {} bytes, and must take 1 to 65535", code.code.len());
        }
        Ok(Self {
            pool,
            descriptor: MethodDescriptor::parse(descriptor)?,
            code: code.code,
            handlers: &code.exception_table,
            max_stack: code.max_stack.into(),
            max_locals: code.max_locals.into(),
        })
    }

    /// The frame in which the method starts.
    pub fn entry_frame<D: Domain>(&self, domain: &mut D, receiver: Option<D::Value>) -> Result<Frame<D::Value>> {
        let mut frame = Frame::default();
        frame.locals.extend(receiver);
        for parameter in self.descriptor.parameters() {
            frame.locals.push(value_of(domain, parameter));
            frame.locals.extend((parameter.slots() == 2).then_some(<D::Value>::TOP));
        }
        if frame.locals.len() > self.max_locals {
            reject!("the arguments take {} locals, but max_locals is {}", frame.locals.len(), self.max_locals);
        }
        Ok(frame)
    }

    /// The class that a handler with this `catch_type` receives.
    pub fn caught_class(&self, catch_type: u16) -> Result<&'a [u8]> {
        Ok(self.pool.optional_class_name(catch_type)?.unwrap_or(THROWABLE))
    }

    #[inline]
    pub fn check_local_exists(&self, index: usize) -> Result<()> {
        if index >= self.max_locals {
            reject!("local {index} is beyond max_locals, which is {}", self.max_locals);
        }
        Ok(())
    }

    /// Applies the instruction at `offset` to `frame`.
    #[inline]
    pub fn step<D: Domain>(
        &self,
        domain: &mut D,
        frame: &mut Frame<D::Value>,
        instruction: &Instruction<'_>,
        offset: usize,
    ) -> Result<()> {
        Machine { method: self, domain, frame }.run(instruction, offset).map_err(|error| error.at(offset))
    }
}

fn value_of<D: Domain>(domain: &mut D, field_type: FieldType<'_>) -> D::Value {
    match field_type.class_name() {
        Some(class) => domain.instance(class),
        None => Value::of(field_type.value_type()),
    }
}

struct Machine<'m, D: Domain> {
    method: &'m Method<'m>,
    domain: &'m mut D,
    frame: &'m mut Frame<D::Value>,
}

impl<D: Domain> Machine<'_, D> {
    fn run(&mut self, instruction: &Instruction<'_>, offset: usize) -> Result<()> {
        use Instruction::*;
        use ValueType::{Double, Float, Int, Long, Reference};
        let pool = self.method.pool;
        match *instruction {
            Nop | Goto(_) => Ok(()),
            ConstNull => self.compute(&[], Reference),
            ConstInt(_) => self.compute(&[], Int),
            ConstLong(_) => self.compute(&[], Long),
            ConstFloat(_) => self.compute(&[], Float),
            ConstDouble(_) => self.compute(&[], Double),
            Ldc(index) => self.load_constant(index, false),
            Ldc2(index) => self.load_constant(index, true),
            Load(value_type, local) => self.push(self.local(local, value_type.into())?),
            Store(value_type, local) => self.store(value_type, local.into()),
            Iinc { local, .. } => self.local(local, Kind::Int).map(drop),
            ArrayLoad(element) => {
                let loaded = self.pop_element(element)?;
                self.push(if element == ElementType::Reference { loaded } else { Value::of(element.value_type()) })
            }
            ArrayStore(element) => {
                match element.value_type() {
                    Reference => self.pop_any_object(instruction)?,
                    primitive => drop(self.pop(primitive)?),
                }
                self.pop_element(element).map(drop)
            }
            Pop => self.discard(1),
            Pop2 => self.discard(2),
            Dup => self.duplicate(1, 0),
            DupX1 => self.duplicate(1, 1),
            DupX2 => self.duplicate(1, 2),
            Dup2 => self.duplicate(2, 0),
            Dup2X1 => self.duplicate(2, 1),
            Dup2X2 => self.duplicate(2, 2),
            Swap => {
                let lower = self.whole_values(self.whole_values(self.frame.stack.len(), 1)?, 1)?;
                self.frame.stack.swap(lower, lower + 1);
                Ok(())
            }
            Binary(op, operands) => self.compute(&[operands, if op.is_shift() { Int } else { operands }], operands),
            Negate(operand) => self.compute(&[operand], operand),
            Convert { from, to } => self.compute(&[from], to),
            Narrow(_) => self.compute(&[Int], Int),
            Compare { operands, .. } => self.compute(&[operands, operands], Int),
            If { test: Test::IntZero, .. } | Switch(_) => self.pop(Int).map(drop),
            If { test: Test::Ints, .. } => self.pop(Int).and_then(|_| self.pop(Int)).map(drop),
            If { test: Test::References, .. } => {
                self.pop_any_object(instruction)?;
                self.pop_any_object(instruction)
            }
            If { test: Test::Null, .. } | MonitorEnter | MonitorExit => self.pop_any_object(instruction),
            Jsr(entry) => self.push(Value::return_address(entry)),
            Ret(local) => self.local(local, Kind::ReturnAddress).map(drop),
            Return(value_type) => self.leave(value_type),
            GetStatic(index) => self.access_field(index, false, false),
            PutStatic(index) => self.access_field(index, false, true),
            GetField(index) => self.access_field(index, true, false),
            PutField(index) => self.access_field(index, true, true),
            Invoke(kind, index) => {
                let callee = pool.member_ref(index)?;
                self.call(callee.descriptor, (kind != InvokeKind::Static).then_some((kind, &callee)))
            }
            InvokeDynamic(index) => self.call(pool.dynamic(index)?.2, None),
            New(_) => {
                let object = self.domain.allocate(offset);
                self.push(object)
            }
            NewArray(element) => {
                self.pop(Int)?;
                self.push_instance(&[b'[', element.descriptor()])
            }
            NewReferenceArray(component) => {
                self.pop(Int)?;
                let array = self.domain.array_of(pool.class_name(component)?);
                self.push(array)
            }
            NewMultiArray { class, dimensions } => {
                (0..dimensions).try_for_each(|_| self.pop(Int).map(drop))?;
                self.push_instance(pool.class_name(class)?)
            }
            ArrayLength => {
                let array = self.pop(Reference)?;
                self.domain.element(array, None)?;
                self.compute(&[], Int)
            }
            Throw => {
                let thrown = self.pop(Reference)?;
                self.domain.check_instance(thrown, THROWABLE)
            }
            CheckCast(class) => {
                self.pop_any_object(instruction)?;
                self.push_instance(pool.class_name(class)?)
            }
            InstanceOf(_) => {
                self.pop_any_object(instruction)?;
                self.compute(&[], Int)
            }
        }
    }

    #[inline]
    fn push(&mut self, value: D::Value) -> Result<()> {
        self.frame.stack.push(value);
        if value.kind().is_wide() {
            self.frame.stack.push(Value::TOP);
        }
        self.check_depth()
    }

    #[inline]
    fn check_depth(&self) -> Result<()> {
        if self.frame.stack.len() > self.method.max_stack {
            reject!("the stack grows beyond max_stack, which is {}", self.method.max_stack);
        }
        Ok(())
    }

    fn push_instance(&mut self, class: &[u8]) -> Result<()> {
        let value = self.domain.instance(class);
        self.push(value)
    }

    fn push_typed(&mut self, field_type: FieldType<'_>) -> Result<()> {
        let value = value_of(self.domain, field_type);
        self.push(value)
    }

    #[inline]
    fn pop(&mut self, value_type: ValueType) -> Result<D::Value> {
        let stack = &mut self.frame.stack;
        let at = stack.len().wrapping_sub(value_type.slots());
        match stack.get(at) {
            Some(&value) if value.kind() == value_type.into() => {
                stack.truncate(at);
                Ok(value)
            }
            _ => self.wrong_operand(value_type.into()),
        }
    }

    #[cold]
    fn wrong_operand(&self, expected: Kind) -> Result<D::Value> {
        let found = match self.frame.stack[..] {
            [] => reject!("expected {expected} on the stack, which is empty"),
            [.., value, _] if value.kind().is_wide() => value,
            [.., value] => value,
        };
        reject!("expected {expected} on the stack, found {}", found.kind())
    }

    /// Takes the kinds from the top down, and leaves the stack as it is.
    fn look_ahead(&mut self, kinds: impl Iterator<Item = ValueType> + Clone) -> Result<()> {
        if self.domain.checks_kinds_first() {
            let start = self.frame.stack.len().saturating_sub(kinds.clone().map(ValueType::slots).sum());
            let operands = self.frame.stack[start..].to_vec();
            kinds.into_iter().try_for_each(|kind| self.pop(kind).map(drop))?;
            self.frame.stack.extend(operands);
        }
        Ok(())
    }

    fn pop_typed(&mut self, field_type: FieldType<'_>) -> Result<()> {
        let value = self.pop(field_type.value_type())?;
        field_type.class_name().map_or(Ok(()), |class| self.domain.check_instance(value, class))
    }

    fn pop_any_object(&mut self, user: &Instruction<'_>) -> Result<()> {
        let value = self.pop(ValueType::Reference)?;
        self.domain.check_any_object(value, user)
    }

    /// Pops an index and an array.
    fn pop_element(&mut self, element: ElementType) -> Result<D::Value> {
        self.pop(ValueType::Int)?;
        let array = self.pop(ValueType::Reference)?;
        self.domain.element(array, Some(element))
    }

    #[inline]
    fn compute(&mut self, operands: &[ValueType], result: ValueType) -> Result<()> {
        for &operand in operands.iter().rev() {
            self.pop(operand)?;
        }
        self.push(Value::of(result))
    }

    /// Checks that the `slots` slots below `top` hold whole values, and returns where they start.
    fn whole_values(&self, top: usize, slots: usize) -> Result<usize> {
        let Some(start) = top.checked_sub(slots) else { reject!("the stack holds too few values") };
        let mut rest = &self.frame.stack[start..top];
        while let [value, after @ ..] = rest {
            rest = match (value.kind(), after) {
                (Kind::Long | Kind::Double, [_, after @ ..]) => after,
                (Kind::Long | Kind::Double | Kind::Top, _) => {
                    reject!("the instruction would split a long or a double, or move an unusable value")
                }
                _ => after,
            };
        }
        Ok(start)
    }

    fn discard(&mut self, slots: usize) -> Result<()> {
        let start = self.whole_values(self.frame.stack.len(), slots)?;
        self.frame.stack.truncate(start);
        Ok(())
    }

    /// Copies the top `slots` slots to below the `skipped` slots under them.
    fn duplicate(&mut self, slots: usize, skipped: usize) -> Result<()> {
        let copied = self.whole_values(self.frame.stack.len(), slots)?;
        let destination = self.whole_values(copied, skipped)?;
        self.frame.stack.extend_from_within(copied..);
        self.frame.stack[destination..].rotate_right(slots);
        self.check_depth()
    }

    #[inline]
    fn local(&self, index: u16, expected: Kind) -> Result<D::Value> {
        let value = self.frame.locals.get(usize::from(index)).copied().unwrap_or(Value::TOP);
        if value.kind() != expected {
            self.method.check_local_exists(index.into())?;
            reject!("expected {expected} in local {index}, found {}", value.kind());
        }
        Ok(value)
    }

    fn store(&mut self, value_type: ValueType, index: usize) -> Result<()> {
        let is_address = |top: &mut D::Value| value_type == ValueType::Reference && top.kind() == Kind::ReturnAddress;
        let value = match self.frame.stack.pop_if(is_address) {
            Some(address) => address,
            None => self.pop(value_type)?,
        };
        let last = index + value_type.slots() - 1;
        self.method.check_local_exists(last)?;
        let locals = &mut self.frame.locals;
        if locals.len() <= last {
            locals.resize(last + 1, Value::TOP);
        }
        if index > 0 && locals[index - 1].kind().is_wide() {
            locals[index - 1] = Value::TOP;
        }
        locals[last] = Value::TOP;
        locals[index] = value;
        Ok(())
    }

    fn load_constant(&mut self, index: u16, wide: bool) -> Result<()> {
        let pool = self.method.pool;
        let value = match pool.get(index)? {
            Constant::Integer(_) => Value::of(ValueType::Int),
            Constant::Float(_) => Value::of(ValueType::Float),
            Constant::Long(_) => Value::of(ValueType::Long),
            Constant::Double(_) => Value::of(ValueType::Double),
            Constant::String(_) => self.domain.instance(b"java/lang/String"),
            Constant::Class(_) => self.domain.instance(b"java/lang/Class"),
            Constant::MethodHandle { .. } => self.domain.instance(b"java/lang/invoke/MethodHandle"),
            Constant::MethodType(_) => self.domain.instance(b"java/lang/invoke/MethodType"),
            Constant::Dynamic { .. } => value_of(self.domain, FieldType::parse(pool.dynamic(index)?.2)?),
            _ => return Err(pool.unexpected(index, "a loadable constant").into()),
        };
        if value.kind().is_wide() != wide {
            reject!("{} cannot load {}", if wide { "ldc2_w" } else { "ldc" }, value.kind());
        }
        self.push(value)
    }

    fn access_field(&mut self, index: u16, has_owner: bool, is_put: bool) -> Result<()> {
        let field = self.method.pool.member_ref(index)?;
        let field_type = FieldType::parse(field.descriptor)?;
        if is_put {
            if let Some(value) = self.frame.stack.last_mut().filter(|_| has_owner) {
                *value = self.domain.stored_in_field(*value, &field);
            }
            self.look_ahead([field_type.value_type()].into_iter().chain(has_owner.then_some(ValueType::Reference)))?;
            self.pop_typed(field_type)?;
        }
        if has_owner {
            let owner = self.pop(ValueType::Reference)?;
            self.domain.check_field_owner(owner, &field, is_put)?;
        }
        if is_put { Ok(()) } else { self.push_typed(field_type) }
    }

    fn call(&mut self, descriptor: &[u8], on_receiver: Option<(InvokeKind, &MemberRef<'_>)>) -> Result<()> {
        let descriptor = MethodDescriptor::parse(descriptor)?;
        let parameters: smallvec::SmallVec<[_; 8]> = descriptor.parameters().collect();
        self.look_ahead(
            parameters.iter().rev().map(|it| it.value_type()).chain(on_receiver.map(|_| ValueType::Reference)),
        )?;
        for &parameter in parameters.iter().rev() {
            self.pop_typed(parameter)?;
        }
        if let Some((kind, callee)) = on_receiver {
            let receiver = self.pop(ValueType::Reference)?;
            self.domain.call_on(self.frame, receiver, kind, callee)?;
        }
        descriptor.result().map_or(Ok(()), |result| self.push_typed(result))
    }

    fn leave(&mut self, value_type: Option<ValueType>) -> Result<()> {
        let result = self.method.descriptor.result();
        if result.map(FieldType::value_type) != value_type {
            let declared = result.map_or("void".to_owned(), |result| result.to_string());
            reject!("this is the wrong return instruction for a method that returns {declared}");
        }
        if self.frame.under_construction {
            reject!("the constructor may return without having called super() or this()");
        }
        result.map_or(Ok(()), |result| self.pop_typed(result))
    }
}
