//! The VM's side of compilation. The compiler itself is another crate, and sees only what is public here.
//!
//! It reads a method's register form with its profile ([`Body`]), and returns machine code with the tables that let
//! the VM walk its frames and leave it ([`Artifact`]). What the code takes for granted it either checks or records
//! ([`Assumptions`]). When a check fails or an assumption is broken, it *exits*: the interpreter goes on from that
//! point, and the code is discarded. Discarding code never changes a result.

mod body;
pub(crate) mod deoptimize;
pub(crate) mod entries;
pub(crate) mod hierarchy;
pub mod layout;
pub(crate) mod policy;
pub(crate) mod queue;

pub use crate::runtime::artifact::{Artifact, CallSite, Exit, ExitFrame, ExitKind, Scope, Source, VirtualObject};
pub use crate::runtime::assumptions::Assumptions;
pub use crate::runtime::code_cache::CodeCache;
pub use body::{Body, Callee, ClassProfile, Handler, Instruction, Operand};
pub use entries::Entry;

pub use crate::interpreter::slow_paths::Fault;
pub use crate::metadata::op::{
    Comparison, Condition, FloatOp, IntegerOp, Intrinsic, MAX_REGISTERS, Number, Op, Order, Register, Storage, Width,
};
use crate::{Method, Thread};

pub trait Compiler: Send + Sync {
    /// `false` if the user wants the method to stay interpreted.
    fn accepts(&self, method: &Method) -> bool;

    /// Runs on the compiler's thread, which it should let stop at safepoints.
    fn compile(&self, t: &Thread, task: &Task) -> Result<Artifact, Refusal>;
}

/// Why a method is left to the interpreter.
#[derive(Debug)]
pub enum Refusal {
    /// It is beyond one of the compiler's stated limits.
    Declined(&'static str),
    /// The compiler has a fault.
    Failed(String),
}

/// The flags of compilation.
pub struct Compilation {
    pub compiler: Box<dyn Compiler>,
    /// Calls and loop iterations before a method is compiled.
    pub threshold: u32,
    /// Compile each method before its first call.
    pub eagerly: bool,
    /// Threads go on interpreting while a method is compiled.
    pub in_background: bool,
    pub enters_loops: bool,
    pub cache_size: usize,
    pub prints: bool,
    /// A failed compilation ends the process.
    pub aborts_on_failure: bool,
}

pub struct Task {
    pub method: &'static Method,
    pub loop_entry: Option<LoopEntry>,
    /// Whether what the profile has not seen may be left out.
    pub trusts_profile: bool,
    /// Whether a loop's checks may be made before it, where they might fail needlessly.
    pub may_hoist: bool,
    /// Whether the target of a constant call site may be assumed to stay.
    pub trusts_call_sites: bool,
}

/// A backward jump at which the code takes over a running interpreted frame.
#[derive(Clone, Copy)]
pub struct LoopEntry {
    pub position: u32,
    pub types: &'static [Option<Storage>],
    /// How many locks the frame holds.
    pub locks: usize,
}
