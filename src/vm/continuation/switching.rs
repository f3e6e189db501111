//! Leaving a continuation's frames, and going on in them.
//!
//! A continuation runs on its carrier's stack, below the registers that [`mount`] saves. It can stop only in a runtime
//! function that Java code has called through [`suspendable`], so that no Rust frame is left among its own.

use std::arch::naked_asm;
use std::mem::offset_of;

use super::{Mount, Resume};
use crate::{Method, Thread};

/// Which of the words that `suspendable` has pushed is `rbp`, counted from the last.
pub(crate) const SAVED_FRAME_POINTER: usize = 4;

#[repr(C)]
pub(crate) struct Outcome {
    pub value: u64,
    /// The mount's stack pointer if the frames have been set aside, and otherwise 0.
    pub leave_to: usize,
}

pub(crate) trait Suspending {
    /// `top` is where the caller's frames end.
    ///
    /// # Safety
    /// The two words are the arguments that generated code has for this function.
    unsafe extern "C" fn run(t: &Thread, first: usize, second: usize, top: usize) -> Outcome;
}

/// Has the signature of a native function. It may return on another thread, which is then in `r15`.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn suspendable<S: Suspending>(_: &Thread, _: *mut u64, _: &'static Method) -> u64 {
    naked_asm!(
        "push rbp", "push rbx", "push r12", "push r13", "push r14",
        "lea rax, [rip + {function}]",
        "jmp {call}",
        function = sym S::run,
        call = sym call_and_go_on,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn call_and_go_on() {
    naked_asm!(
        "mov rcx, rsp", "call rax",
        "test rdx, rdx", "jnz 2f",
        "pop r14", "pop r13", "pop r12", "pop rbx", "pop rbp", "ret",
        "2:",
        "mov rsp, rdx", "jmp {unmount}",
        unmount = sym unmount,
    )
}

/// Starts the continuation, or puts its frames back. Returns when they have ended or been set aside again.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn mount(_: &Thread, _: &Mount, call_java: usize, _: &Method, arguments: &[u64; 2]) {
    naked_asm!(
        "push rbp", "push rbx", "push r12", "push r13", "push r14", "push r15", "sub rsp, 8",
        "mov [rsi + {base}], rsp",
        "mov r15, rdi",
        "mov rax, [rsi + {frozen_bytes}]", "test rax, rax", "jnz 2f",
        "mov rax, rdx", "mov rsi, rcx", "mov rdx, r8", "mov ecx, 2", "call rax",
        "jmp {unmount}",
        "2:",
        "sub rsp, rax",
        "lea rax, [rip + {resume}]",
        "jmp {call}",
        base = const offset_of!(Mount, base),
        frozen_bytes = const offset_of!(Mount, frozen_bytes),
        unmount = sym unmount,
        resume = sym <Resume as Suspending>::run,
        call = sym call_and_go_on,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn unmount() {
    naked_asm!("add rsp, 8", "pop r15", "pop r14", "pop r13", "pop r12", "pop rbx", "pop rbp", "ret")
}
