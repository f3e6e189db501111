//! What a compilation produces.

use super::assumptions::Assumptions;
use crate::metadata::op::{Register, Storage};
use crate::{Class, Handle, Method};

#[derive(Default)]
pub struct Artifact {
    /// It runs at any address.
    pub code: Vec<u8>,
    /// Every call that can reach a safepoint, in order.
    pub call_sites: Vec<CallSite>,
    pub scopes: Vec<Scope>,
    pub exits: Vec<Exit>,
    /// Weak handles that the code reads. It is discarded if one is cleared, and it keeps them alive while it runs.
    pub constants: Vec<Handle>,
    /// The classes that the code names, which count in the same way.
    pub classes: Vec<&'static Class>,
    pub assumptions: Assumptions,
    /// For crash reports: where each access through `Unsafe` starts, in order, and its scope.
    pub raw_accesses: Vec<(u32, usize)>,
    /// Where exits save their words, from the frame pointer.
    pub saved_words: i32,
    /// Where the frame keeps the id under which it holds locks, if it takes any. No other word of the frame is an
    /// address in the stack, and none is the thread's, so a continuation can move the frame exactly.
    pub frame_id: Option<i32>,
}

pub struct CallSite {
    pub return_offset: u32,
    /// The innermost method, or `None` at an exit, where interpreted frames stand for this one.
    pub scope: Option<usize>,
    /// Where the frame holds references, from its frame pointer.
    pub references: Box<[i32]>,
}

/// A point in a method, which may have been inlined.
#[derive(Clone, Copy)]
pub struct Scope {
    pub method: &'static Method,
    pub bci: u16,
    pub caller: Option<usize>,
}

/// How to go on in the interpreter. The code has saved the values that it needs in an array of words.
pub struct Exit {
    pub kind: ExitKind,
    /// Outermost first. All but the last are in the middle of a call.
    pub frames: Vec<ExitFrame>,
    /// The objects that the code never allocated.
    pub objects: Vec<VirtualObject>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ExitKind {
    /// An assumption failed. The instruction runs again, and its profile learns from that.
    Retry,
    /// As `Retry`, for a check that was moved out of its loop.
    Hoisted,
    /// The instruction has thrown the pending exception.
    Throw,
    /// The interpreter has something to do that is no fault of the code's, such as throwing `OutOfMemoryError`.
    Service,
}

pub struct ExitFrame {
    pub method: &'static Method,
    pub position: u32,
    /// Those that are live.
    pub registers: Vec<(Register, Source)>,
    /// The locks that it holds, oldest first: `None` for one that was really taken, or else its virtual object.
    pub locks: Vec<Option<usize>>,
}

#[derive(Clone, Copy)]
pub enum Source {
    Bits(u64),
    /// An index into the saved words.
    Word(usize),
    /// The same, for a reference.
    Reference(usize),
    Constant(Handle),
    /// An index into the exit's objects.
    Virtual(usize),
}

pub struct VirtualObject {
    pub class: &'static Class,
    /// It is what the class's `valueOf` gives for its one field.
    pub is_box: bool,
    /// For an array.
    pub length: Option<usize>,
    /// The fields or elements that have been set, by offset.
    pub fields: Vec<(u32, Storage, Source)>,
}
