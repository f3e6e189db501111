//! The interpreter.
//!
//! At its first call a method is translated from stack code to a register form (`op`, `translate`). Each instruction
//! begins with the address of its handler, a piece of machine code that is emitted when first needed (`handlers`,
//! `x64`). Instructions that use the constant pool rewrite themselves when first run (`quicken`). In a hot method,
//! runs of instructions then share one handler each (`fuse`). Handlers know operations but no operands, so all
//! methods share them.

pub(crate) mod c_calls;
pub(crate) mod code;
mod fuse;
pub(crate) mod handlers;
pub(crate) mod intrinsics;
pub(crate) mod op;
pub(crate) mod quicken;
pub(crate) mod slow_paths;
pub(crate) mod translate;
mod writer;
pub(crate) mod x64;

pub(crate) use handlers::Handlers;
pub(crate) use x64::Stub;
