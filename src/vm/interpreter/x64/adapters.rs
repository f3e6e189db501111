//! The ways into and out of compiled code.
//!
//! Compiled code follows the C calling convention, with the method as its first argument, references as whole
//! addresses, and the thread in `r15`. It throws by returning with an exception pending.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::calls::ENTRY;
use super::{Emitter, LAST_FRAME, PENDING};
use crate::interpreter::slow_paths;
use crate::metadata::op::{Bank, Storage};
use crate::runtime::frames::{ADAPTER_MARK, ARGUMENTS, ENTRY_MARK, METHOD_SLOT};
use crate::{Method, Thread, vm};

const COMPILED_ENTRY: i32 = offset_of!(Method, compiled_entry) as i32;
const RESULT: i32 = offset_of!(Thread, result) as i32;
/// `rsi`, `rdx`, `rcx`, `r8` and `r9`.
const INTEGER_ARGUMENTS: [u8; 5] = [6, 2, 1, 8, 9];
const FLOAT_ARGUMENTS: u8 = 8;
/// The general registers that a C function may change.
const SCRATCH: [u8; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Adapter {
    /// From the interpreter to a method's compiled code.
    ToCompiled(Box<[Storage]>, Option<Storage>),
    /// From compiled code to a method's ordinary entry.
    FromCompiled(Box<[Storage]>, Option<Storage>),
    /// Finds a method's `FromCompiled` adapter, at the first such call.
    Find,
    /// From a loop in the interpreter to the code in the thread's result, which takes the frame and returns a word.
    EnterLoop,
    /// Calls the runtime function at this address, keeping every register. The thread gets its result.
    Runtime(usize),
    /// Goes on in the interpreter with frames that the runtime lays out, and returns the outermost one's word.
    Deoptimize(usize),
}

/// What `Adapter::Deoptimize` is to do.
#[repr(C)]
#[derive(Default)]
pub(crate) struct Resumption {
    /// The stack goes on below this address, with `count` words from `words`.
    pub top: usize,
    pub words: usize,
    pub count: usize,
    pub frame: usize,
    pub instruction: usize,
    pub handler: usize,
    pub accumulator: u64,
}

enum Location {
    Register(u8),
    Stack(i32),
}

/// Where the C convention puts each argument, and how many bytes go on the stack.
fn locate(arguments: &[Storage]) -> (Vec<Location>, i32) {
    let (mut integers, mut floats, mut stack) = (INTEGER_ARGUMENTS.into_iter(), 0..FLOAT_ARGUMENTS, 0);
    let locate = |storage: &Storage| {
        let register = if storage.bank() == Bank::Float { floats.next() } else { integers.next() };
        register.map(Location::Register).unwrap_or_else(|| {
            stack += 8;
            Location::Stack(stack - 8)
        })
    };
    (arguments.iter().map(locate).collect(), stack)
}

impl Emitter {
    pub(super) fn adapter(&mut self, adapter: &Adapter) {
        match adapter {
            Adapter::ToCompiled(arguments, result) => self.call_compiled(arguments, *result),
            Adapter::FromCompiled(arguments, result) => self.call_interpreted(arguments, *result),
            Adapter::Find => {
                self.keeping_registers(slow_paths::find_adapter as *const (), |emitter| asm!(emitter; mov rsi, rdi));
                asm!(self; jmp QWORD [r15 + RESULT]);
            }
            Adapter::EnterLoop => {
                asm!(self; mov QWORD [rbp + METHOD_SLOT as i32], ADAPTER_MARK as i32; mov rdi, rbp; call QWORD [r15 + RESULT]);
                self.return_from_compiled();
            }
            Adapter::Runtime(function) => {
                self.keeping_registers(*function as *const (), |_| {});
                asm!(self; ret);
            }
            Adapter::Deoptimize(function) => self.deoptimize(*function as *const ()),
        }
    }

    /// Turns a value in `rax` as compiled code has it into a word.
    fn word_from(&mut self, storage: Storage) {
        match storage {
            Storage::Reference => asm!(self; shr rax, 3),
            Storage::Long | Storage::Double => {}
            _ => asm!(self; mov eax, eax),
        }
    }

    fn call_compiled(&mut self, arguments: &[Storage], result: Option<Storage>) {
        let (locations, stack) = locate(arguments);
        asm!(self; push rbp; mov rbp, rsp; push ADAPTER_MARK as i32; sub rsp, 8 + (stack + 15) / 16 * 16);
        for (index, (location, &storage)) in locations.into_iter().zip(arguments).enumerate() {
            asm!(self; mov rax, [rbp + ARGUMENTS as i32 + 8 * index as i32]);
            if storage == Storage::Reference {
                asm!(self; shl rax, 3);
            }
            match location {
                Location::Register(register) if storage.bank() == Bank::Float => asm!(self; movq Rx(register), rax),
                Location::Register(register) => asm!(self; mov Rq(register), rax),
                Location::Stack(offset) => asm!(self; mov [rsp + offset], rax),
            }
        }
        asm!(self; mov eax, [rdi + COMPILED_ENTRY]; call rax);
        if let Some(storage) = result {
            if storage.bank() == Bank::Float {
                asm!(self; movq rax, xmm0);
            }
            self.word_from(storage);
        }
        self.return_from_compiled();
    }

    fn return_from_compiled(&mut self) {
        self.heed_alarm();
        asm!(self; cmp DWORD [r15 + PENDING], 0; jne >thrown; leave; ret; thrown:);
        self.pop_frame();
        asm!(self; je >entry);
        self.jump_to_unwind();
        asm!(self; entry:);
        self.return_to_rust();
    }

    fn call_interpreted(&mut self, arguments: &[Storage], result: Option<Storage>) {
        self.entry_frame(15, vm().heap.card_table_base());
        asm!(self; sub rsp, 8 * arguments.len().next_multiple_of(2) as i32);
        for (index, (location, &storage)) in locate(arguments).0.into_iter().zip(arguments).enumerate() {
            match location {
                Location::Register(register) if storage.bank() == Bank::Float => asm!(self; movq rax, Rx(register)),
                Location::Register(register) => asm!(self; mov rax, Rq(register)),
                Location::Stack(offset) => asm!(self; mov rax, [rbp + ARGUMENTS as i32 + offset]),
            }
            self.word_from(storage);
            asm!(self; mov [rsp + 8 * index as i32], rax);
        }
        asm!(self; mov eax, [rdi + ENTRY]; call rax);
        match result {
            Some(Storage::Reference) => asm!(self; shl rax, 3),
            Some(Storage::Float | Storage::Double) => asm!(self; movq xmm0, rax),
            _ => {}
        }
        self.return_to_rust();
    }

    /// Calls `function(thread, rsi, rdx, rcx)` from an entry frame. Compiled code uses only the low half of an `xmm`.
    fn keeping_registers(&mut self, function: *const (), prepare: impl FnOnce(&mut Emitter)) {
        asm!(self; push rbp; mov rbp, rsp; push ENTRY_MARK as i32; push QWORD [r15 + LAST_FRAME]; push r15);
        SCRATCH.into_iter().for_each(|register| asm!(self; push Rq(register)));
        asm!(self; sub rsp, 8 * 16);
        (0..16u8).for_each(|register| asm!(self; movq QWORD [rsp + 8 * i32::from(register)], Rx(register)));
        prepare(self);
        self.call_with_thread(function);
        asm!(self; mov [r15 + RESULT], rax);
        (0..16u8).for_each(|register| asm!(self; movq Rx(register), QWORD [rsp + 8 * i32::from(register)]));
        asm!(self; add rsp, 8 * 16);
        SCRATCH.into_iter().rev().for_each(|register| asm!(self; pop Rq(register)));
        asm!(self; pop r15; pop QWORD [r15 + LAST_FRAME]; leave);
    }

    /// Takes the exit's number in `rdi`.
    fn deoptimize(&mut self, function: *const ()) {
        self.entry_frame(15, vm().heap.card_table_base());
        asm!(self; mov r12d, [r15 + super::TICKS_PER_POLL]; mov esi, edi; mov rdx, rsp; lea rcx, [>returned]);
        self.call_with_thread(function);
        asm!(self
            ; test rax, rax
            ; jz >returned
            ; mov rsp, [rax + offset_of!(Resumption, top) as i32]
            ; mov rcx, [rax + offset_of!(Resumption, count) as i32]
            ; mov rdx, [rax + offset_of!(Resumption, words) as i32]
            ; next:
            ; push QWORD [rdx + rcx * 8 - 8]
            ; sub rcx, 1
            ; jnz <next
            ; mov rbp, [rax + offset_of!(Resumption, frame) as i32]
            ; mov rbx, [rax + offset_of!(Resumption, instruction) as i32]
            ; mov rcx, [rax + offset_of!(Resumption, handler) as i32]
            ; mov rax, [rax + offset_of!(Resumption, accumulator) as i32]
            ; movq xmm0, rax
            ; jmp rcx
            ; returned:
        );
        self.return_to_rust();
    }
}
