//! Java frames, and the one walk over them.
//!
//! Frames lie on the thread's own stack, chained by their frame pointers. An interpreted or native frame is:
//!
//! ```text
//!  +16 ...  the arguments, which are the first registers
//!   +8      the return address
//!    0      the caller's frame pointer
//!   -8      the method
//!  -16      the instruction, or 0 if there is none
//!  -24 ...  the other registers, then the arguments of the next call
//! ```
//!
//! A stub's frame has a mark in place of the method. A compiled frame is known by its callee's return address, which
//! also says where its references are and which methods it stands for.

use super::artifact::{CallSite, Scope};
use super::code_cache::Code;
use crate::metadata::translation::{Site, Translation};
use crate::{Method, Object, Slot, Thread, Vm, vm};

pub(crate) const ARGUMENTS: isize = 16;
pub(crate) const RETURN_ADDRESS: isize = 8;
pub(crate) const METHOD_SLOT: isize = -8;
pub(crate) const IP_SLOT: isize = -16;
const FIRST_REGISTER: isize = -24;
/// Where an entry frame has saved the thread.
pub(crate) const ENTRY_THREAD_SLOT: isize = -24;
/// Set in the saved instruction's address while that has not yet consumed its operands.
pub(crate) const OPERANDS_LIVE: usize = 1;
/// Marks a call from Rust or from compiled code. After one from Rust, the instruction's slot leads to older frames.
pub(crate) const ENTRY_MARK: usize = 0;
/// Marks a call from the interpreter into compiled code.
pub(crate) const ADAPTER_MARK: usize = 1;

/// Where a register lies, from the frame pointer.
pub(crate) fn register_offset(register: usize, argument_count: usize) -> isize {
    match register.checked_sub(argument_count) {
        None => ARGUMENTS + 8 * register as isize,
        Some(index) => FIRST_REGISTER - 8 * index as isize,
    }
}

pub(crate) fn register_at(offset: isize, argument_count: usize) -> usize {
    if offset > 0 { (offset - ARGUMENTS) as usize / 8 } else { argument_count + (FIRST_REGISTER - offset) as usize / 8 }
}

/// A call of a Java or native method, which may have been inlined. It is good while its thread stays in it.
#[derive(Clone, Copy)]
pub struct Frame {
    pub method: &'static Method,
    base: usize,
    /// Present in compiled code.
    compiled_bci: Option<u16>,
}

/// A frame as it lies on the stack.
#[derive(Clone, Copy)]
pub(crate) enum Activation {
    Interpreted(Frame),
    Compiled { base: usize, code: &'static Code, site: &'static CallSite },
}

pub(crate) fn word(base: usize, offset: isize) -> usize {
    // SAFETY: `base` is a frame pointer on the stack of the calling thread, or of one that is stopped.
    unsafe { *(base.wrapping_add_signed(offset) as *const usize) }
}

fn slot(base: usize, offset: isize) -> &'static Slot {
    // SAFETY: as for `word`; a reference map has said that the place holds a reference.
    unsafe { &*(base.wrapping_add_signed(offset) as *const Slot) }
}

impl Activation {
    /// The first Java frame from `base` on, which is not itself a compiled one.
    #[inline]
    fn at(mut base: usize) -> Option<Activation> {
        while base != 0 {
            match word(base, METHOD_SLOT) {
                ENTRY_MARK => match Activation::compiled_caller(base) {
                    None => base = word(base, IP_SLOT),
                    caller => return caller,
                },
                ADAPTER_MARK => base = word(base, 0),
                method => {
                    // SAFETY: what is not a mark is a method's address.
                    let method = unsafe { &*(method as *const Method) };
                    return Some(Activation::Interpreted(Frame { method, base, compiled_bci: None }));
                }
            }
        }
        None
    }

    #[inline]
    fn compiled_caller(callee: usize) -> Option<Activation> {
        let (code, site) = vm().code_cache.site_at(word(callee, RETURN_ADDRESS))?;
        Some(Activation::Compiled { base: word(callee, 0), code, site })
    }

    #[inline]
    fn caller(&self) -> Option<Activation> {
        match *self {
            Activation::Interpreted(frame) => Activation::at(word(frame.base, 0)),
            Activation::Compiled { base, .. } => Activation::caller_of_compiled(base),
        }
    }

    #[inline]
    fn caller_of_compiled(base: usize) -> Option<Activation> {
        Activation::compiled_caller(base).or_else(|| Activation::at(word(base, 0)))
    }

    pub(crate) fn base(&self) -> usize {
        let (Activation::Interpreted(Frame { base, .. }) | Activation::Compiled { base, .. }) = *self;
        base
    }

    pub(crate) fn interpreted(self) -> Option<Frame> {
        if let Activation::Interpreted(frame) = self { Some(frame) } else { None }
    }

    pub(crate) fn for_each_root(self, mut visit: impl FnMut(&'static Slot)) {
        let frame = match self {
            Activation::Interpreted(frame) => frame,
            Activation::Compiled { base, site, .. } => {
                return site.references.iter().for_each(|&offset| visit(slot(base, offset as isize)));
            }
        };
        let mut visit =
            |register| visit(slot(frame.base, register_offset(register, frame.method.argument_count.into())));
        if let Some((translation, site)) = frame.site() {
            let map = if word(frame.base, IP_SLOT) & OPERANDS_LIVE != 0 { site.map_with_operands } else { site.map };
            translation.for_each_reference(map, visit);
        } else {
            let references = frame.method.argument_types().enumerate().filter(|(_, it)| matches!(it, b'L' | b'['));
            references.for_each(|(register, _)| visit(register));
        }
    }
}

impl Frame {
    /// Tells frames apart, except those inlined into one another. Older frames have larger ids.
    pub fn id(self) -> usize {
        self.base
    }

    /// The offset of the current bytecode, which a native method lacks.
    pub fn bci(self) -> Option<u16> {
        self.compiled_bci.or_else(|| self.site().map(|(_, site)| site.bci))
    }

    /// The current instruction of an interpreted frame, or 0.
    pub(crate) fn ip(self) -> usize {
        if self.compiled_bci.is_some() { 0 } else { word(self.base, IP_SLOT) & !OPERANDS_LIVE }
    }

    pub(crate) fn site(self) -> Option<(&'static Translation, &'static Site)> {
        let translation = self.method.translation.get().filter(|_| self.ip() != 0)?;
        Some((translation, translation.site_at(self.ip())))
    }

    /// An argument that is a reference, in a method that is never compiled and never assigns to it.
    pub fn reference_argument(self, index: usize) -> Option<Object> {
        assert!(self.compiled_bci.is_none() && matches!(self.method.argument_types().nth(index), Some(b'L' | b'[')));
        slot(self.base, register_offset(index, self.method.argument_count.into())).get()
    }

    /// The word at an offset that an instruction gives.
    pub(crate) fn operand(self, offset: u32) -> u64 {
        word(self.base, offset as i32 as isize) as u64
    }
}

/// The calls that activations stand for, innermost first.
struct Frames {
    activation: Option<Activation>,
    /// What is left of a compiled one.
    scope: Option<usize>,
    /// Frames from this address on are left out.
    end: usize,
}

impl Frames {
    #[inline]
    fn new(activation: Option<Activation>, end: usize) -> Frames {
        Frames {
            activation,
            scope: if let Some(Activation::Compiled { site, .. }) = activation { site.scope } else { None },
            end,
        }
    }
}

impl Iterator for Frames {
    type Item = Frame;

    // Making a stack trace is a fifth slower if this is called.
    #[inline(always)]
    fn next(&mut self) -> Option<Frame> {
        loop {
            let activation = self.activation.filter(|activation| activation.base() < self.end)?;
            if let (Activation::Compiled { base, code, .. }, Some(scope)) = (activation, self.scope) {
                let Scope { method, bci, caller } = code.scopes()[scope];
                self.scope = caller;
                // Code entered in a loop goes on as the interpreted frame that it took over.
                let base = if code.is_loop_entry() { word(base, 0) } else { base };
                return Some(Frame { method, base, compiled_bci: Some(bci) });
            }
            *self = Frames::new(activation.caller(), self.end);
            // A method that is still being prepared has not begun.
            if let Some(frame) = activation.interpreted().filter(|frame| frame.ip() != 0 || frame.method.is_native()) {
                return Some(frame);
            }
        }
    }
}

impl Vm {
    pub fn is_generated_code(&self, instruction: usize) -> bool {
        self.is_interpreter_code(instruction) || self.code_cache.code_at(instruction).is_some()
    }

    pub fn is_interpreter_code(&self, instruction: usize) -> bool {
        crate::metadata::low::HANDLERS.contains(&instruction)
    }
}

pub(crate) fn frames_from(last_frame: usize) -> impl Iterator<Item = Frame> {
    Frames::new(Activation::at(last_frame), usize::MAX)
}

pub(crate) fn activations_from(last_frame: usize) -> impl Iterator<Item = Activation> {
    std::iter::successors(Activation::at(last_frame), Activation::caller)
}

impl Thread {
    /// The frames of the calling thread or of a stopped one, newest first. If it carries a virtual thread, that one's.
    pub fn frames(&self) -> impl Iterator<Item = Frame> + use<> {
        Frames::new(Activation::at(self.last_frame.get()), self.frames_end())
    }

    /// The platform thread's own frames.
    pub fn carrier_frames(&self) -> impl Iterator<Item = Frame> + use<> {
        let start = Some(self.frames_end()).filter(|&end| end != usize::MAX).unwrap_or(0);
        frames_from(self.last_frame.get()).skip_while(move |frame| frame.base < start)
    }

    /// The methods and positions of the calling thread, which a signal has stopped at any instruction. If that is in
    /// Java code, whose frame pointer is `base`, the newest method's position may be unknown. The walk may fault.
    pub fn frames_at_fault(
        &self,
        instruction: usize,
        base: usize,
    ) -> impl Iterator<Item = (&'static Method, Option<u16>)> {
        let (mut unplaced, mut inlined) = (None, None);
        let older = match vm().code_cache.code_at(instruction) {
            Some(code) => {
                let innermost = code.scope_near(instruction).map(|scope| code.scopes()[scope]);
                unplaced = innermost.is_none().then_some(code.method);
                inlined = Some(std::iter::successors(innermost, |scope| Some(code.scopes()[scope.caller?])));
                Activation::caller_of_compiled(base)
            }
            None if vm().is_interpreter_code(instruction) => match Activation::at(base) {
                Some(top @ Activation::Interpreted(frame)) => {
                    unplaced = Some(frame.method);
                    top.caller()
                }
                other => other,
            },
            None => Activation::at(self.last_frame.get()),
        };
        let inlined = inlined.into_iter().flatten().map(|scope| (scope.method, Some(scope.bci)));
        let older = Frames::new(older, usize::MAX).map(|frame| (frame.method, frame.bci()));
        unplaced.map(|method| (method, None)).into_iter().chain(inlined).chain(older)
    }

    /// The frame pointer and the code of the compiled frame that has called the runtime.
    pub(crate) fn compiled_caller(&self) -> (usize, &'static Code) {
        match Activation::at(self.last_frame.get()) {
            Some(Activation::Compiled { base, code, .. }) => (base, code),
            _ => unreachable!("compiled code has called the runtime"),
        }
    }

    pub(crate) fn activations(&self) -> impl Iterator<Item = Activation> + use<> {
        activations_from(self.last_frame.get())
    }

    /// The frame that has called the runtime.
    pub(crate) fn top_frame(&self) -> Frame {
        let activation = Activation::at(self.last_frame.get());
        let frame = activation.and_then(Activation::interpreted).or_else(|| Frames::new(activation, usize::MAX).next());
        frame.expect("the runtime was called from a frame")
    }
}
