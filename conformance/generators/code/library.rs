//! Library methods whose results are fully specified. Many are intrinsics in a JVM.

use cupping_classfile::descriptor::MethodDescriptor;
use cupping_classfile::{Opcode, ReferenceKind};

use super::types::{OBJECT, STRING, THROWABLE, Type};

#[derive(Clone, Copy)]
pub struct Function {
    pub opcode: Opcode,
    /// What to call it on, which may be narrower than `class`.
    pub receiver: Option<Type>,
    pub class: &'static str,
    pub name: &'static str,
    pub descriptor: &'static str,
}

const fn function(class: &'static str, name: &'static str, descriptor: &'static str) -> Function {
    Function { opcode: Opcode::Invokestatic, receiver: None, class, name, descriptor }
}

const fn method(on: Type, class: &'static str, name: &'static str, descriptor: &'static str) -> Function {
    Function { opcode: Opcode::Invokevirtual, receiver: Some(on), class, name, descriptor }
}

const fn interface(on: Type, class: &'static str, name: &'static str, descriptor: &'static str) -> Function {
    Function { opcode: Opcode::Invokeinterface, receiver: Some(on), class, name, descriptor }
}

const MATH: &str = "java/lang/Math";
const INTEGER: &str = "java/lang/Integer";
const LONG: &str = "java/lang/Long";

pub const FUNCTIONS: &[Function] = &[
    function(MATH, "abs", "(I)I"),
    function(MATH, "abs", "(F)F"),
    function(MATH, "abs", "(D)D"),
    function(MATH, "min", "(JJ)J"),
    function(MATH, "min", "(FF)F"),
    function(MATH, "max", "(II)I"),
    function(MATH, "max", "(DD)D"),
    function(MATH, "sqrt", "(D)D"),
    function(MATH, "floor", "(D)D"),
    function(MATH, "ceil", "(D)D"),
    function(MATH, "rint", "(D)D"),
    function(MATH, "round", "(F)I"),
    function(MATH, "round", "(D)J"),
    function(MATH, "addExact", "(II)I"),
    function(MATH, "multiplyExact", "(JJ)J"),
    function(MATH, "floorMod", "(II)I"),
    function(INTEGER, "bitCount", "(I)I"),
    function(INTEGER, "numberOfLeadingZeros", "(I)I"),
    function(INTEGER, "reverseBytes", "(I)I"),
    function(INTEGER, "rotateLeft", "(II)I"),
    function(LONG, "numberOfTrailingZeros", "(J)I"),
    function(LONG, "rotateRight", "(JI)J"),
    function("java/lang/Float", "intBitsToFloat", "(I)F"),
    function("java/lang/Double", "longBitsToDouble", "(J)D"),
    function("java/util/Arrays", "copyOf", "([Ljava/lang/Object;I)[Ljava/lang/Object;"),
    function("java/lang/reflect/Array", "getLength", "(Ljava/lang/Object;)I"),
    method(STRING, "java/lang/String", "hashCode", "()I"),
    method(STRING, "java/lang/String", "intern", "()Ljava/lang/String;"),
    method(STRING, "java/lang/String", "charAt", "(I)C"),
    method(OBJECT, "java/lang/Object", "equals", "(Ljava/lang/Object;)Z"),
    method(OBJECT, "java/lang/Object", "getClass", "()Ljava/lang/Class;"),
    method(THROWABLE, "java/lang/Throwable", "getCause", "()Ljava/lang/Throwable;"),
    method(Type("[J"), "[J", "clone", "()Ljava/lang/Object;"),
    interface(STRING, "java/lang/CharSequence", "length", "()I"),
    interface(STRING, "java/lang/Comparable", "compareTo", "(Ljava/lang/Object;)I"),
    // The verifier lets any class stand for an interface, so this one is checked only when it runs.
    interface(THROWABLE, "java/lang/CharSequence", "length", "()I"),
];

impl Function {
    /// The receiver and parameters, and the result.
    pub fn signature(&self) -> (Vec<Type>, Option<Type>) {
        let parsed = MethodDescriptor::parse(self.descriptor.as_bytes()).expect("the table's descriptors are valid");
        (self.receiver.into_iter().chain(parsed.parameters().map(Type::of)).collect(), parsed.result().map(Type::of))
    }

    /// Whether an int among its inputs is an index or a length, and so must be small.
    pub fn takes_index(&self) -> bool {
        matches!(self.name, "charAt" | "copyOf")
    }

    /// The kind and type of a handle to it. Only methods of classes get one.
    pub fn handle(&self) -> Option<(ReferenceKind, String)> {
        match self.receiver {
            None => Some((ReferenceKind::InvokeStatic, self.descriptor.to_owned())),
            Some(receiver) if receiver.class_name() == self.class && receiver.component().is_none() => {
                Some((ReferenceKind::InvokeVirtual, format!("({}{}", receiver.0, &self.descriptor[1..])))
            }
            Some(_) => None,
        }
    }
}
