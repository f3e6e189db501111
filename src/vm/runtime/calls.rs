//! Calling Java from Rust.

use smallvec::SmallVec;

use crate::{Dispatch, Field, Handle, JResult, Method, Object, Offset, Thread, vm};

/// An argument or a result. `boolean`, `byte`, `char` and `short` are `Int`s.
#[derive(Clone, Copy)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Handle>),
}

macro_rules! value_from {
    ($($type:ty => $variant:ident,)*) => { $(impl From<$type> for Value {
        fn from(value: $type) -> Value {
            Value::$variant(value.into())
        }
    })* };
}
value_from! { bool => Int, i32 => Int, i64 => Long, f32 => Float, f64 => Double, Handle => Reference, Option<Handle> => Reference, }

impl Value {
    /// The value as a register holds it. A reference is stale after the next safepoint.
    #[inline]
    pub fn to_word(self) -> u64 {
        match self {
            Value::Void => 0,
            Value::Int(value) => u64::from(value as u32),
            Value::Long(value) => value as u64,
            Value::Float(value) => value.to_bits().into(),
            Value::Double(value) => value.to_bits(),
            Value::Reference(handle) => Object::to_bits(handle.map(Handle::object)).into(),
        }
    }

    /// The value of the type with this descriptor character in the low bits of `word`.
    #[inline]
    pub fn from_word(t: &Thread, descriptor: u8, word: u64) -> Value {
        match descriptor {
            b'V' => Value::Void,
            b'Z' => Value::Int((word as u8 != 0).into()),
            b'B' => Value::Int((word as i8).into()),
            b'C' => Value::Int((word as u16).into()),
            b'S' => Value::Int((word as i16).into()),
            b'I' => Value::Int(word as i32),
            b'J' => Value::Long(word as i64),
            b'F' => Value::Float(f32::from_bits(word as u32)),
            b'D' => Value::Double(f64::from_bits(word)),
            _ => Value::Reference(Object::from_bits(word as u32).map(|object| t.local(object))),
        }
    }

    /// The object, if this is a non-null reference.
    pub fn reference(self) -> Option<Handle> {
        if let Value::Reference(handle) = self { handle } else { None }
    }
}

impl Object {
    /// Reads a field or an array element of the type with this descriptor character.
    pub fn read(self, t: &Thread, descriptor: u8, offset: impl Offset) -> Value {
        let word = match descriptor {
            b'Z' | b'B' => self.get::<u8>(offset).into(),
            b'C' | b'S' => self.get::<u16>(offset).into(),
            b'J' | b'D' => self.get::<u64>(offset),
            _ => self.get::<u32>(offset).into(),
        };
        Value::from_word(t, descriptor, word)
    }

    pub fn write(self, descriptor: u8, offset: impl Offset, value: Value) {
        let word = value.to_word();
        match descriptor {
            b'Z' => self.set(offset, word as u8 & 1),
            b'B' => self.set(offset, word as u8),
            b'C' | b'S' => self.set(offset, word as u16),
            b'I' | b'F' => self.set(offset, word as u32),
            b'J' | b'D' => self.set(offset, word),
            _ => self.set_ref(offset, Object::from_bits(word as u32)),
        }
    }

    pub fn read_field(self, t: &Thread, field: &Field) -> Value {
        self.read(t, field.descriptor[0], field.offset)
    }
}

impl Thread {
    /// Runs exactly this method, whose class the caller has initialized. The receiver is the first argument.
    pub fn call(&self, method: &'static Method, arguments: &[Value]) -> JResult<Value> {
        assert_eq!(arguments.len(), usize::from(method.argument_count), "arguments of {method}");
        debug_assert!(self.is_running() && self.pending_exception().is_none());
        let words: SmallVec<[u64; 8]> = arguments.iter().map(|argument| argument.to_word()).collect();
        self.native_depth.set(self.native_depth.get() + 1);
        let word = vm().handlers.call_java(self, method, &words);
        self.native_depth.set(self.native_depth.get() - 1);
        self.check().map(|()| Value::from_word(self, method.result_type(), word))
    }

    /// As `call`, but an instance method is selected in the receiver's class.
    pub fn call_virtual(&self, method: &'static Method, arguments: &[Value]) -> JResult<Value> {
        if !method.is_virtual() {
            return self.call(method, arguments);
        }
        let receiver = arguments[0].reference().ok_or_else(|| self.throw_null_pointer())?;
        self.call(Dispatch::of(method.class(), method).select(self, method, receiver.class())?, arguments)
    }

    /// Makes an instance of the constructor's class, which the caller has initialized.
    pub fn construct(&self, constructor: &'static Method, arguments: &[Value]) -> JResult<Handle> {
        let object = self.new_object(constructor.class())?;
        let arguments: SmallVec<[Value; 8]> = [object.into()].into_iter().chain(arguments.iter().copied()).collect();
        self.call(constructor, &arguments).map(|_| object)
    }
}
