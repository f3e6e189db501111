//! The interpreter.
//!
//! At its first call a method is translated from stack code to a register form (`translate`). Each instruction
//! begins with the address of its handler, a piece of machine code that is emitted when first needed (`handlers`,
//! `x64`). Instructions that use the constant pool rewrite themselves when first run (`quicken`). In a hot method,
//! runs of instructions then share one handler each (`fuse`). Handlers know operations but no operands, so all
//! methods share them.

pub(crate) mod c_calls;
mod fuse;
pub(crate) mod handlers;
pub(crate) mod intrinsics;
pub(crate) mod quicken;
pub(crate) mod slow_paths;
pub(crate) mod translate;
mod writer;
pub(crate) mod x64;

pub(crate) use handlers::Handlers;

use crate::metadata::translation::Translation;
use crate::{Frame, Method, Thread};

/// What the interpreter tells the tier above it.
pub(crate) trait Tiering: Sync {
    /// The method is about to be called for the first time, or the first since its compiled code was discarded.
    fn prepared(&self, t: &Thread, method: &'static Method);
    /// Counts a poll at `position`. Returns the handler that enters compiled code there, if there is any.
    fn sample(&self, t: &Thread, frame: Frame, translation: &'static Translation, position: usize) -> Option<u32>;
}
