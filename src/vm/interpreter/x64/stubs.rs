//! The code between handlers and Rust: calls into Java, unwinding, and the entries of methods without bytecode.

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::calls::{ENTRY, STACK_LIMIT};
use super::{Adapter, CLASS_WORD, Emitter, IP, LAST_FRAME, VTABLE};
use crate::interpreter::c_calls::{CFrame, INTEGER_REGISTERS};
use crate::interpreter::slow_paths;
use crate::metadata::selector::Selector;
use crate::runtime::frames::{ARGUMENTS, ENTRY_MARK, METHOD_SLOT};
use crate::{Method, Offset, Thread, known};

const TICKS: i32 = offset_of!(Thread, ticks) as i32;
const FUNCTION: i32 = offset_of!(Method, function) as i32;
const LEAF: i32 = offset_of!(Method, leaf) as i32;
const FULL_ENTRY: i32 = offset_of!(Method, full_entry) as i32;
const ARGUMENT_COUNT: i32 = offset_of!(Method, argument_count) as i32;
const C_FLOATS: i32 = offset_of!(CFrame, floats) as i32;
const C_INTEGER_RESULTS: i32 = offset_of!(CFrame, integer_results) as i32;
const C_FLOAT_RESULTS: i32 = offset_of!(CFrame, float_results) as i32;
const SELECTOR_HASH: i32 = offset_of!(Selector, hash) as i32;

/// The entries of methods that have no translated code.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Stub {
    /// Translates or binds the method, and enters it again.
    Prepare,
    Native,
    /// Tries the method's frameless Rust version first.
    Leaf,
    InvokeBasic,
    Adapter(Adapter),
    /// A C function that calls `function(context, registers, stack arguments)`.
    Callback {
        function: usize,
        context: usize,
    },
    /// Calls the method that the last argument, a `MemberName`, names.
    LinkTo {
        has_receiver: bool,
        dispatches: bool,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Stubs {
    pub unwind: u32,
    /// `extern "C" fn(thread, method, arguments, count) -> u64`
    pub call_java: u32,
    /// `extern "C" fn(function, &mut CFrame, stack words, count)`
    pub call_c: u32,
}

impl Stubs {
    /// `install` copies code to executable memory and returns its address.
    pub(crate) fn generate(card_table: usize, mut install: impl FnMut(&[u8]) -> u32) -> Stubs {
        let mut emit = |body: &dyn Fn(&mut Emitter)| {
            let mut emitter = Emitter::new(0);
            body(&mut emitter);
            install(&emitter.finish())
        };
        let call_java = emit(&|emitter| emitter.call_java(card_table));
        Stubs { unwind: emit(&Emitter::unwind), call_java, call_c: emit(&Emitter::call_c) }
    }

    pub(crate) fn entry(&self, stub: &Stub) -> Vec<u8> {
        let mut emitter = Emitter::new(self.unwind);
        match *stub {
            Stub::Adapter(ref adapter) => emitter.adapter(adapter),
            Stub::Prepare => emitter.enter_what_returns(slow_paths::prepare as *const ()),
            Stub::Native => emitter.native(),
            Stub::Callback { function, context } => emitter.callback(function, context),
            Stub::Leaf => emitter.leaf(),
            Stub::InvokeBasic => emitter.invoke_basic(),
            Stub::LinkTo { has_receiver, dispatches } => emitter.link_to(has_receiver, dispatches),
        }
        emitter.finish()
    }
}

impl Emitter {
    /// A frame from which interpreted code can be called, for the thread in `register`.
    pub(super) fn entry_frame(&mut self, register: u8, card_table: usize) {
        asm!(self
            ; push rbp
            ; mov rbp, rsp
            ; push ENTRY_MARK as i32
            ; push QWORD [Rq(register) + LAST_FRAME]
            ; push r15
            ; push rbx
            ; push r12
            // The interpreter has no use for it, but compiled code that gives way in a loop does not restore it.
            ; push r13
            ; push r14
            ; sub rsp, 8
            ; mov r15, Rq(register)
            ; mov r14, QWORD card_table as i64
            ; mov r12d, [r15 + TICKS]
        );
    }

    fn call_java(&mut self, card_table: usize) {
        self.entry_frame(7, card_table);
        asm!(self; mov rdi, rsi);
        self.push_words();
        asm!(self; mov eax, [rdi + ENTRY]; call rax);
        self.return_to_rust();
    }

    /// Pushes the `rcx` words at `rdx`, last first, so that the stack ends up aligned.
    fn push_words(&mut self) {
        asm!(self
            ; test ecx, 1
            ; jz >next
            ; push 0
            ; next:
            ; sub rcx, 1
            ; js >done
            ; push QWORD [rdx + rcx * 8]
            ; jmp <next
            ; done:
        );
    }

    pub(super) fn return_to_rust(&mut self) {
        asm!(self
            ; mov [r15 + TICKS], r12d
            ; mov rcx, [rbp + IP]
            ; mov [r15 + LAST_FRAME], rcx
            ; lea rsp, [rbp - 56]
            ; pop r14
            ; pop r13
            ; pop r12
            ; pop rbx
            ; pop r15
            ; leave
            ; ret
        );
    }

    /// Pops frames until one has a handler for the pending exception, or is an entry frame.
    fn unwind(&mut self) {
        asm!(self; again:);
        self.call_with_thread(slow_paths::find_handler as *const ());
        asm!(self; mov ebx, eax; test eax, eax; jz >pop_frame);
        self.dispatch();
        asm!(self; pop_frame:);
        self.pop_frame();
        asm!(self; jne <again);
        self.return_to_rust();
    }

    /// Leaves the frame, and compares the caller's mark with that of an entry frame.
    pub(super) fn pop_frame(&mut self) {
        asm!(self; leave; add rsp, 8; cmp QWORD [rbp + METHOD_SLOT as i32], ENTRY_MARK as i32);
    }

    fn call_c(&mut self) {
        asm!(self; push rbp; mov rbp, rsp; push rsi; push rdi; mov r11, rsi);
        self.push_words();
        for register in 0..8u8 {
            asm!(self; movq Rx(register), QWORD [r11 + C_FLOATS + 8 * i32::from(register)]);
        }
        for (index, register) in INTEGER_REGISTERS.into_iter().enumerate() {
            asm!(self; mov Rq(register), [r11 + 8 * index as i32]);
        }
        asm!(self
            ; call QWORD [rbp - 16]
            ; mov rcx, [rbp - 8]
            ; mov [rcx + C_INTEGER_RESULTS], rax
            ; mov [rcx + C_INTEGER_RESULTS + 8], rdx
            ; movq QWORD [rcx + C_FLOAT_RESULTS], xmm0
            ; movq QWORD [rcx + C_FLOAT_RESULTS + 8], xmm1
            ; leave
            ; ret
        );
    }

    fn callback(&mut self, function: usize, context: usize) {
        asm!(self; push rbp; mov rbp, rsp; sub rsp, size_of::<CFrame>().next_multiple_of(16) as i32);
        for register in 0..8u8 {
            asm!(self; movq QWORD [rsp + C_FLOATS + 8 * i32::from(register)], Rx(register));
        }
        for (index, register) in INTEGER_REGISTERS.into_iter().enumerate() {
            asm!(self; mov [rsp + 8 * index as i32], Rq(register));
        }
        asm!(self
            ; mov rdi, QWORD context as i64
            ; mov rsi, rsp
            ; lea rdx, [rbp + ARGUMENTS as i32]
            ; mov rax, QWORD function as i64
            ; call rax
            ; mov rax, [rsp + C_INTEGER_RESULTS]
            ; mov rdx, [rsp + C_INTEGER_RESULTS + 8]
            ; movq xmm0, QWORD [rsp + C_FLOAT_RESULTS]
            ; movq xmm1, QWORD [rsp + C_FLOAT_RESULTS + 8]
            ; leave
            ; ret
        );
    }

    /// A frame that holds only its arguments. Leaves them in `rsi` and the method in `rdx`.
    fn bare_frame(&mut self) {
        asm!(self; push rbp; mov rbp, rsp; push rdi; push 0; lea rsi, [rbp + ARGUMENTS as i32]; mov rdx, rdi);
    }

    /// Asks `function(thread, arguments, method)` which method to enter instead.
    fn enter_what_returns(&mut self, function: *const ()) {
        self.bare_frame();
        self.call_checked(function);
        asm!(self; mov edi, eax; leave);
        self.enter_method();
    }

    fn enter_method(&mut self) {
        asm!(self; mov eax, [rdi + ENTRY]; jmp rax);
    }

    fn native(&mut self) {
        self.bare_frame();
        let (overflow, fits) = self.detour(|emitter| {
            asm!(emitter; xor esi, esi);
            emitter.call_checked(slow_paths::stack_overflow as *const ());
            asm!(emitter; lea rsi, [rbp + ARGUMENTS as i32]; mov rdx, [rbp + METHOD_SLOT as i32]);
        });
        let thrown = self.cold(Emitter::jump_to_unwind);
        asm!(self
            ; cmp rsp, [r15 + STACK_LIMIT]
            ; jb =>overflow
            ; =>fits
            ; mov [r15 + LAST_FRAME], rbp
            ; mov rdi, r15
            ; call QWORD [rdx + FUNCTION]
            ; cmp DWORD [r15 + super::PENDING], 0
            ; jne =>thrown
            ; leave
            ; ret
        );
    }

    fn leaf(&mut self) {
        asm!(self
            ; push rdi
            ; mov rax, [rdi + LEAF]
            ; mov rdi, r15
            ; lea rsi, [rsp + 16]
            ; call rax
            ; pop rdi
        );
        self.heed_alarm();
        asm!(self
            ; test dl, dl
            ; jz >declined
            ; ret
            ; declined:
            ; mov eax, [rdi + FULL_ENTRY]
            ; jmp rax
        );
    }

    /// Enters the method of the `MemberName` in `rax`.
    fn enter_member(&mut self) {
        let (resolved, target) = (known::MEMBER_NAME_METHOD.offset(), known::RESOLVED_METHOD_TARGET.offset());
        asm!(self; mov eax, [rax * 8 + resolved as i32]; mov edi, [rax * 8 + target as i32]);
        self.enter_method();
    }

    fn invoke_basic(&mut self) {
        let (form, entry) = (known::METHOD_HANDLE_FORM.offset(), known::LAMBDA_FORM_ENTRY.offset());
        asm!(self; mov eax, [rsp + 8]; mov eax, [rax * 8 + form as i32]; mov eax, [rax * 8 + entry as i32]);
        self.enter_member();
    }

    fn link_to(&mut self, has_receiver: bool, dispatches: bool) {
        let slow = self.cold(|emitter| {
            asm!(emitter; mov rdi, r8);
            emitter.enter_what_returns(slow_paths::link_to as *const ());
        });
        asm!(self; mov r8, rdi; movzx eax, WORD [rdi + ARGUMENT_COUNT]; mov eax, [rsp + rax * 8]);
        if has_receiver {
            asm!(self; mov esi, [rsp + 8]; test esi, esi; jz =>slow);
        }
        if dispatches {
            self.dispatch_member(slow);
        }
        self.enter_member();
    }

    /// Follows the `Dispatch` in the member's `vmindex`, and falls through if it is direct.
    fn dispatch_member(&mut self, slow: DynamicLabel) {
        asm!(self
            ; mov edx, [rax * 8 + known::MEMBER_NAME_INDEX.offset() as i32]
            ; mov esi, [rsi * 8 + CLASS_WORD]
            ; test edx, edx
            ; jz >direct
            ; test edx, 1
            ; jz >selector
            ; mov edi, [rsi + rdx + VTABLE - 1]
        );
        self.enter_method();
        asm!(self; selector:; mov ecx, [rdx + SELECTOR_HASH]);
        self.look_up_selector(slow);
        self.enter_method();
        asm!(self; direct:);
    }
}
