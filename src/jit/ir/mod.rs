//! The graph: basic blocks of nodes in SSA form.
//!
//! A block's dominators and forward predecessors have smaller numbers than it has. A block with several successors
//! is the only predecessor of each. Constants belong to no block. A class or a method is an `Int`: its address.
//!
//! A node that could trap lists its [`Proof`]s: the guards and the points in the control flow that make it safe. They
//! count as its inputs, so whatever moves a node keeps it below them, and whatever removes a guard says what stands for it.

mod check;
mod dominance;
mod effects;
mod graph;
#[cfg(test)]
pub mod parse;
mod print;

pub use check::check;
pub use effects::{Requirement, Wanted};
pub use graph::Graph;

use std::rc::Rc;

use cupping_vm::compiler::{Condition, Entry, ExitKind, FloatOp, IntegerOp, Order, Register, Storage};
use cupping_vm::{Class, Handle, Low, Method, Selector};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Value(pub u32);

pub type BlockId = usize;
pub type ExitId = usize;
pub type Arguments = SmallVec<[Value; 3]>;
pub type Proofs = SmallVec<[Proof; 2]>;

/// What must have happened for a node to be safe.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Proof {
    /// This guard has passed, or this value has been computed, whose type the verifier vouches for.
    Node(Value),
    /// Control has come through this block, or is still in it.
    Block(BlockId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Type {
    Void,
    Int,
    Long,
    Float,
    Double,
    Reference,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    /// The bits, with an `Int` zero-extended. A reference is null.
    Constant(u64),
    /// An index into the graph's objects.
    Object(usize),
    /// An argument, or at a loop entry a register of the interpreted frame.
    Parameter(Register),
    Phi,

    Integer(IntegerOp),
    Float(FloatOp),
    Math(Math),
    Convert,
    Narrow(Storage),
    /// -1, 0 or 1.
    Compare {
        nan_is_greater: bool,
    },
    /// 1 if the check comes out as given, or else 0.
    Holds(Check, bool),

    /// These read what never changes, from an object that is not null.
    ClassOf,
    ArrayLength,
    /// `(class)`: a word of its structure.
    ClassWord(i32),
    /// `(class)`
    Mirror,
    /// `(array class)`: the bits that `bastore` keeps.
    ByteMask,
    CurrentThread,

    /// `(object)`, or `(array, index)`, or `(base, offset)`.
    Load(Place),
    /// As `Load`, then the value.
    Store(Place),
    /// `(base, offset, expected, new)`
    CompareAndSet,
    Fence(Order),
    /// `(object)`, which stays reachable up to here.
    KeepAlive,
    New(Low<Class>),
    /// `(length)`, which is not negative.
    NewArray(Low<Class>),
    /// `(value, cache)`: `Integer.valueOf` or `Long.valueOf`, with the offset of the box's field.
    Box(Low<Class>, u32),
    /// `(object)`
    Lock,
    /// Releases the newest lock. Its argument, if any, is that lock's object.
    Unlock,

    /// Exits unless the check comes out as given.
    Guard(Check, bool),
    /// Holds the exit for guards that are moved out of the loop that follows.
    Anchor,
    /// The checks for stack overflow and for a safepoint.
    Enter,
    Poll,
    /// `(method, arguments...)`
    Call,
    /// As `Call`, trying the method's leaf first.
    CallLeaf(Low<Method>),
    /// `(class)`: the method that an interface call runs.
    Select(Low<Selector>),
    Runtime(Entry),
    TakeException,
    SetException,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Math {
    Negate,
    SameBits,
    SquareRoot,
    Absolute,
    Floor,
    Ceiling,
    Minimum,
    Maximum,
    MultiplyHigh,
    LeadingZeros,
    TrailingZeros,
    BitCount,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Check {
    Equal,
    Less,
    /// Less, without sign.
    Below,
    Float {
        condition: Condition,
        nan_is_greater: bool,
    },
    /// `(object)`. `null` is the answer for null, or `None` if the object cannot be null.
    Type {
        class: Low<Class>,
        null: Option<bool>,
    },
    /// As `Type`, without subclasses.
    Exactly {
        class: Low<Class>,
        null: Option<bool>,
    },
    /// `(value, array class)`
    Storable,
    /// An exception is pending.
    Thrown,
    /// `(object)`: its lock is the thread's newest.
    NewestLock,
    /// One of the code's recorded assumptions has been broken.
    Invalidated,
}

/// A check on values, and how it should come out.
#[derive(Clone, Debug)]
pub struct Test {
    pub check: Check,
    pub arguments: Arguments,
    pub holds: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Place {
    pub location: Location,
    pub storage: Storage,
    pub order: Order,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Location {
    /// Fields are told apart by their offset and their declaring class. `is_final` is a promise that can be trusted.
    Field {
        class: Low<Class>,
        offset: u32,
        is_static: bool,
        is_final: bool,
    },
    Element,
    /// Through `Unsafe`, so it may be any of the others.
    Raw,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub ty: Type,
    pub arguments: Arguments,
    pub proofs: Proofs,
    pub block: Option<BlockId>,
    pub exit: Option<ExitId>,
    /// Where a stack trace sees it.
    pub scope: Option<usize>,
}

#[derive(Clone, Default, Debug)]
pub enum Terminator {
    #[default]
    Open,
    Jump(BlockId),
    /// To the first block if the test comes out as it should.
    Branch(Test, [BlockId; 2]),
    /// The default block comes first.
    Switch(Value, Vec<i32>, Vec<BlockId>),
    Return(Option<Value>),
    Exit(ExitId),
}

#[derive(Default, Debug)]
pub struct Block {
    pub phis: Vec<Value>,
    pub nodes: Vec<Value>,
    pub terminator: Terminator,
    /// In the order of the phis' arguments.
    pub predecessors: Vec<BlockId>,
    /// A dominator, usually the nearest. The entry has itself.
    pub dominator: BlockId,
    ancestry: dominance::Ancestry,
    pub is_rare: bool,
    /// It heads a loop that ends so soon that it needs no poll.
    pub heads_short_loop: bool,
}

/// The interpreter's frames at some point. With no frames, it returns with the pending exception.
#[derive(Clone)]
pub struct Exit {
    pub kind: ExitKind,
    pub frames: Vec<Rc<FrameState>>,
    pub objects: Vec<Virtual>,
}

pub struct FrameState {
    pub method: &'static Method,
    pub position: u32,
    pub registers: Vec<(Register, Value)>,
    /// `None` was taken by the interpreter.
    pub locks: Vec<Option<Value>>,
}

/// An allocation that has been removed, with what it would hold at an exit.
#[derive(Clone)]
pub struct Virtual {
    pub object: Value,
    pub fields: Vec<(u32, Storage, Value)>,
}

/// An object that is known at compile time.
pub struct KnownObject {
    /// A local handle of the compiler's thread.
    pub handle: Handle,
    pub class: &'static Class,
    /// For an array.
    pub length: Option<usize>,
    /// How many levels of elements never change once they are set.
    pub stable_dimensions: usize,
}

impl Type {
    pub fn of(storage: Storage) -> Type {
        match storage {
            Storage::Long => Type::Long,
            Storage::Float => Type::Float,
            Storage::Double => Type::Double,
            Storage::Reference => Type::Reference,
            _ => Type::Int,
        }
    }
}

impl Node {
    /// What a guard makes sure of.
    pub fn guarded_test(&self) -> Option<Test> {
        let Kind::Guard(check, holds) = self.kind else { return None };
        Some(Test { check, arguments: self.arguments.clone(), holds })
    }
}

impl Test {
    pub fn new(check: Check, arguments: &[Value]) -> Test {
        Test { check, arguments: arguments.into(), holds: true }
    }

    pub fn negated(self) -> Test {
        Test { holds: !self.holds, ..self }
    }
}

impl Terminator {
    pub fn successors(&self) -> &[BlockId] {
        match self {
            Terminator::Jump(target) => std::slice::from_ref(target),
            Terminator::Branch(_, targets) => targets,
            Terminator::Switch(.., targets) => targets,
            _ => &[],
        }
    }

    pub fn arguments(&self) -> &[Value] {
        match self {
            Terminator::Branch(test, _) => &test.arguments,
            Terminator::Switch(value, ..) | Terminator::Return(Some(value)) => std::slice::from_ref(value),
            _ => &[],
        }
    }

    fn successors_mut(&mut self) -> &mut [BlockId] {
        match self {
            Terminator::Jump(target) => std::slice::from_mut(target),
            Terminator::Branch(_, targets) => targets,
            Terminator::Switch(.., targets) => targets,
            _ => &mut [],
        }
    }

    fn arguments_mut(&mut self) -> &mut [Value] {
        match self {
            Terminator::Branch(test, _) => &mut test.arguments,
            Terminator::Switch(value, ..) | Terminator::Return(Some(value)) => std::slice::from_mut(value),
            _ => &mut [],
        }
    }

    pub fn exit(&self) -> Option<ExitId> {
        if let Terminator::Exit(exit) = self { Some(*exit) } else { None }
    }
}
