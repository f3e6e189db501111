//! Java frames, and the one walk over them.
//!
//! Frames lie on the thread's own stack, chained by their frame pointers:
//!
//! ```text
//!  +16 ...  the arguments, which are the first registers
//!   +8      the return address
//!    0      the caller's frame pointer
//!   -8      the method; 0 marks a call from Rust
//!  -16      the instruction, or 0 if there is none; in a call from Rust, the Java frame before it
//!  -24 ...  the other registers, then the arguments of the next call
//! ```

use crate::interpreter::code::{Site, Translation};
use crate::{Method, Object, Slot, Thread};

pub(crate) const ARGUMENTS: isize = 16;
pub(crate) const METHOD_SLOT: isize = -8;
pub(crate) const IP_SLOT: isize = -16;
const FIRST_REGISTER: isize = -24;
/// Set in the saved instruction's address while that has not yet consumed its operands.
pub(crate) const OPERANDS_LIVE: usize = 1;

/// Where a register lies, from the frame pointer.
pub(crate) fn register_offset(register: usize, argument_count: usize) -> isize {
    match register.checked_sub(argument_count) {
        None => ARGUMENTS + 8 * register as isize,
        Some(index) => FIRST_REGISTER - 8 * index as isize,
    }
}

/// An activation of a Java or native method. It is good while its thread stays in it.
#[derive(Clone, Copy)]
pub struct Frame {
    pub method: &'static Method,
    base: usize,
}

fn word(base: usize, offset: isize) -> usize {
    // SAFETY: `base` is a frame pointer on the stack of the calling thread, or of one that is stopped.
    unsafe { *(base.wrapping_add_signed(offset) as *const usize) }
}

impl Frame {
    /// The Java frame at `base`, or if that is a call from Rust, the newest before it.
    fn at(mut base: usize) -> Option<Frame> {
        while base != 0 {
            // SAFETY: the slot holds a method's address or 0.
            match unsafe { (word(base, METHOD_SLOT) as *const Method).as_ref() } {
                Some(method) => return Some(Frame { method, base }),
                None => base = word(base, IP_SLOT),
            }
        }
        None
    }

    /// Tells frames apart. Older frames have larger ids.
    pub fn id(self) -> usize {
        self.base
    }

    /// The offset of the current bytecode, which a native method lacks.
    pub fn bci(self) -> Option<u16> {
        self.site().map(|(_, site)| site.bci)
    }

    pub(crate) fn ip(self) -> usize {
        word(self.base, IP_SLOT) & !OPERANDS_LIVE
    }

    pub(crate) fn site(self) -> Option<(&'static Translation, &'static Site)> {
        let translation = self.method.translation.get().filter(|_| self.ip() != 0)?;
        Some((translation, translation.site_at(self.ip())))
    }

    /// An argument that is a reference, in a method that never assigns to it.
    pub fn reference_argument(self, index: usize) -> Option<Object> {
        assert!(matches!(self.method.argument_types().nth(index), Some(b'L' | b'[')));
        Object::from_bits(word(self.base, register_offset(index, self.method.argument_count.into())) as u32)
    }

    /// The word at an offset that an instruction gives.
    pub(crate) fn operand(self, offset: u32) -> u64 {
        word(self.base, offset as i32 as isize) as u64
    }

    pub(crate) fn for_each_root(self, mut visit: impl FnMut(&Slot)) {
        let mut visit_register = |register| {
            let address = self.base.wrapping_add_signed(register_offset(register, self.method.argument_count.into()));
            // SAFETY: the register is in this frame, and its lower half holds a reference.
            visit(unsafe { &*(address as *const Slot) });
        };
        if let Some((translation, site)) = self.site() {
            let map = if word(self.base, IP_SLOT) & OPERANDS_LIVE != 0 { site.map_with_operands } else { site.map };
            translation.for_each_reference(map, visit_register);
        } else {
            let references = self.method.argument_types().enumerate().filter(|(_, it)| matches!(it, b'L' | b'['));
            references.for_each(|(register, _)| visit_register(register));
        }
    }
}

impl Thread {
    /// The frames of the calling thread or of a stopped one, newest first.
    pub fn frames(&self) -> impl Iterator<Item = Frame> + use<> {
        // A method that is still being prepared has not begun.
        self.all_frames().filter(|frame| frame.ip() != 0 || frame.method.is_native())
    }

    pub(crate) fn all_frames(&self) -> impl Iterator<Item = Frame> + use<> {
        std::iter::successors(Frame::at(self.last_frame.get()), |frame| Frame::at(word(frame.base, 0)))
    }

    pub(crate) fn top_frame(&self) -> Frame {
        Frame::at(self.last_frame.get()).expect("the runtime was called from a frame")
    }
}
