//! The register form's instruction set.
//!
//! An instruction is a run of 32-bit words: its handler's address, its sources, its destination if it has one, its
//! immediates and its profile. Sources and destinations are byte offsets from the frame pointer. A register is 64 bits
//! wide, and holds an `int` or a reference zero-extended.

pub use crate::metadata::order::Order;
pub use crate::metadata::storage::Storage;

/// Methods with larger frames are only interpreted.
pub const MAX_REGISTERS: usize = 1024;

/// The arguments are the first registers.
pub type Register = u16;

/// How often a branch was taken, and how often not.
pub(crate) const BRANCH_PROFILE_WORDS: usize = 2;
/// The first two classes seen, each followed by its count; then the count of all others.
const CLASS_PROFILE_WORDS: usize = 5;

/// An operation together with the choices that select one handler for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Form {
    pub op: Op,
    /// The source that the previous instruction left in the accumulator.
    pub from_accumulator: Option<u8>,
    /// False when only the next instruction wants the result, and takes it from the accumulator.
    pub stores_result: bool,
    /// The immediates are still to be filled in from the constant pool.
    pub unresolved: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    /// Builds the frame. Every method begins with it. Its profile counts calls.
    Enter,
    /// Takes the pending exception. Every exception handler begins with it.
    Catch,
    Move,
    /// Immediates: the value. It leaves the accumulator alone.
    Constant(Storage),
    /// Immediates: the value. What a dynamic constant of a primitive type resolves to.
    ResolvedConstant,
    /// Immediates: the address of a root slot, and one unused.
    LoadRoot,
    Integer(IntegerOp, Width),
    /// Immediates: the right operand, sign-extended.
    IntegerImmediate(IntegerOp, Width),
    Float(FloatOp, Width),
    Negate(Number),
    Convert(Number, Number),
    Narrow(Storage),
    Compare(Comparison),
    /// Immediates: the right operand if the comparison has one, and the target.
    Branch {
        comparison: Comparison,
        condition: Condition,
        polls: bool,
    },
    /// Immediates: the target.
    Goto {
        polls: bool,
    },
    /// Immediates: the count, the default target and the lowest key; then the targets.
    TableSwitch,
    /// Immediates: the count and the default target; then sorted pairs of key and target.
    LookupSwitch,
    ArrayLength,
    ArrayLoad(Storage),
    ArrayStore(Storage),
    /// Immediates: the offset.
    GetField(Storage),
    PutField {
        storage: Storage,
        volatile: bool,
    },
    /// Immediates: the address of the mirror's slot, and the offset.
    GetStatic(Storage),
    PutStatic {
        storage: Storage,
        volatile: bool,
    },
    /// Immediates: the class and the size.
    New,
    /// Immediates: the array class.
    NewArray {
        element_shift: u8,
    },
    NewMultiArray {
        dimensions: u8,
    },
    /// Immediates: the class and its display offset. The operand ends up in the accumulator.
    CheckCast(TypeTest),
    InstanceOf(TypeTest),
    /// Immediates: two, as `Call` says.
    Invoke {
        call: Call,
        arguments: u16,
        returns: bool,
        profiles: bool,
    },
    Return(Option<Storage>),
    Throw,
    Lock,
    Unlock,
    /// Comes before a return in a method that locks: releases a synchronized method's lock, and checks the rest.
    LeaveLocks {
        synchronized: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Width {
    Single,
    Double,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Number {
    Int,
    Long,
    Float,
    Double,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum IntegerOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Comparison {
    Integer(Width),
    IntegerImmediate(Width),
    Float { width: Width, nan_is_greater: bool },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Condition {
    Equal,
    NotEqual,
    Less,
    GreaterOrEqual,
    Greater,
    LessOrEqual,
}

/// How to find out whether a class is a subtype of the one in the instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum TypeTest {
    Display,
    /// Search the list of interfaces and deep superclasses.
    Search,
    /// Ask the runtime, for arrays of references.
    General,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Call {
    /// Immediates: the method.
    Direct { has_receiver: bool },
    /// Immediates: the offset of the vtable entry in the class, and the resolved method.
    Virtual,
    /// Immediates: the selector and its hash.
    Interface,
    /// Immediates: the method, and the address of the slot whose object is passed as one more argument.
    Appendix { has_receiver: bool },
    /// The method's whole effect, without a frame.
    /// Immediates: the intrinsic's, and the method.
    Inline(Intrinsic),
    /// Only what follows the call: the return address of a frame that deoptimization builds.
    Returned,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Intrinsic {
    /// Only checks the receiver.
    Empty,
    /// `Object.<init>`, which registers the object if it has a finalizer.
    ObjectConstructor,
    /// Immediates: the field's offset.
    Getter(Storage),
    GetClass,
    CurrentThread,
    SameBits(Width),
    SquareRoot,
    LeadingZeros(Width),
    TrailingZeros(Width),
    UnsafeGet(Storage, Order),
    UnsafePut(Storage, Order),
    UnsafeCompareAndSet(Storage),
    Fence(Order),
}

/// The two accumulators.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Bank {
    General,
    Float,
}

/// How many words of each sort follow the handler. A switch's table comes on top.
#[derive(Clone, Copy)]
pub(crate) struct Operands {
    pub sources: usize,
    pub has_result: bool,
    pub immediates: usize,
    pub profile: usize,
}

impl Operands {
    pub(crate) fn first_immediate(self) -> usize {
        1 + self.sources + usize::from(self.has_result)
    }

    pub(crate) fn first_profile_word(self) -> usize {
        self.first_immediate() + self.immediates
    }

    pub(crate) fn words(self) -> usize {
        self.first_profile_word() + self.profile
    }
}

impl Op {
    pub(crate) fn operands(self) -> Operands {
        let (sources, has_result, immediates) = match self {
            Op::Enter | Op::Return(None) | Op::LeaveLocks { .. } => (0, false, 0),
            Op::Catch => (0, true, 0),
            Op::Constant(storage) if storage.width() == Width::Single => (0, true, 1),
            Op::Constant(_) | Op::ResolvedConstant | Op::LoadRoot | Op::GetStatic(_) | Op::New => (0, true, 2),
            Op::Move | Op::Negate(_) | Op::Convert(..) | Op::Narrow(_) | Op::ArrayLength => (1, true, 0),
            Op::Integer(..) | Op::Float(..) | Op::Compare(_) | Op::ArrayLoad(_) => (2, true, 0),
            Op::IntegerImmediate(..) | Op::GetField(_) | Op::NewArray { .. } => (1, true, 1),
            Op::Branch { comparison: Comparison::IntegerImmediate(_), .. } => (1, false, 2),
            Op::Branch { .. } | Op::PutField { .. } => (2, false, 1),
            Op::Goto { .. } => (0, false, 1),
            Op::TableSwitch => (1, false, 3),
            Op::LookupSwitch | Op::PutStatic { .. } | Op::CheckCast(_) => (1, false, 2),
            Op::ArrayStore(_) => (3, false, 0),
            Op::NewMultiArray { dimensions } => (dimensions.into(), true, 1),
            Op::InstanceOf(_) => (1, true, 2),
            Op::Invoke { arguments, returns, .. } => (arguments.into(), returns, 2),
            Op::Return(Some(_)) | Op::Throw | Op::Lock | Op::Unlock => (1, false, 0),
        };
        let profile = match self {
            Op::Enter => 1,
            Op::Branch { .. } => BRANCH_PROFILE_WORDS,
            Op::Invoke { profiles: true, .. } | Op::CheckCast(_) | Op::InstanceOf(_) => CLASS_PROFILE_WORDS,
            _ => 0,
        };
        Operands { sources, has_result, immediates, profile }
    }

    pub(crate) fn source_bank(self, index: usize) -> Bank {
        match (self, index) {
            (Op::Float(..) | Op::Compare(Comparison::Float { .. }), _) => Bank::Float,
            (Op::Branch { comparison: Comparison::Float { .. }, .. }, _) => Bank::Float,
            (Op::Negate(number) | Op::Convert(number, _), _) => number.storage().bank(),
            (Op::ArrayStore(storage), 2) | (Op::PutField { storage, .. }, 1) => storage.bank(),
            (Op::PutStatic { storage, .. } | Op::Return(Some(storage)), _) => storage.bank(),
            _ => Bank::General,
        }
    }

    pub(crate) fn result_bank(self) -> Bank {
        match self {
            Op::Float(..) => Bank::Float,
            Op::Negate(number) | Op::Convert(_, number) => number.storage().bank(),
            Op::ArrayLoad(storage) | Op::GetField(storage) | Op::GetStatic(storage) => storage.bank(),
            _ => Bank::General,
        }
    }

    /// Whether the runtime may see the frame at this instruction, which then needs a `Site`.
    pub(crate) fn needs_site(self) -> bool {
        match self {
            Op::Integer(op, _) => matches!(op, IntegerOp::Divide | IntegerOp::Remainder),
            Op::Branch { polls, .. } | Op::Goto { polls } => polls,
            Op::Catch | Op::Move | Op::Constant(_) | Op::IntegerImmediate(..) | Op::Float(..) => false,
            Op::Negate(_) | Op::Convert(..) | Op::Narrow(_) | Op::Compare(_) | Op::Return(_) => false,
            _ => true,
        }
    }

    pub fn falls_through(self) -> bool {
        !matches!(self, Op::Goto { .. } | Op::TableSwitch | Op::LookupSwitch | Op::Return(_) | Op::Throw)
    }
}

impl Number {
    pub fn storage(self) -> Storage {
        match self {
            Number::Int => Storage::Int,
            Number::Long => Storage::Long,
            Number::Float => Storage::Float,
            Number::Double => Storage::Double,
        }
    }
}

impl Storage {
    pub fn width(self) -> Width {
        if self.shift() == 3 { Width::Double } else { Width::Single }
    }

    pub(crate) fn bank(self) -> Bank {
        if matches!(self, Storage::Float | Storage::Double) { Bank::Float } else { Bank::General }
    }
}

impl Condition {
    pub fn negated(self) -> Condition {
        match self {
            Condition::Equal => Condition::NotEqual,
            Condition::NotEqual => Condition::Equal,
            Condition::Less => Condition::GreaterOrEqual,
            Condition::GreaterOrEqual => Condition::Less,
            Condition::Greater => Condition::LessOrEqual,
            Condition::LessOrEqual => Condition::Greater,
        }
    }

    /// The condition that holds with the operands exchanged.
    pub fn mirrored(self) -> Condition {
        match self {
            Condition::Less => Condition::Greater,
            Condition::Greater => Condition::Less,
            Condition::GreaterOrEqual => Condition::LessOrEqual,
            Condition::LessOrEqual => Condition::GreaterOrEqual,
            same => same,
        }
    }
}
