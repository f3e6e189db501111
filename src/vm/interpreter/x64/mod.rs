//! The interpreter's handlers and stubs, emitted as x86-64 code. Nothing else in the VM knows the processor.
//!
//! | Register | Holds |
//! |---|---|
//! | `rbp` | the frame (see `runtime::frames`) |
//! | `rbx` | the instruction |
//! | `rax`, `xmm0` | the accumulators; `rax` also returns a method's result |
//! | `rdi` | the method, at a call |
//! | `r12` | ticks until the next poll |
//! | `r14` | the card table |
//! | `r15` | the thread |
//!
//! A handler finds its sources in `rax`, `rcx`, `rdx`, `r8` and `r9` (or `xmm0` to `xmm2`), in that order.

#![allow(clippy::useless_conversion, reason = "the assembler's macro converts every register number")]

macro_rules! asm {
    ($emitter:expr;) => {{}};
    ($emitter:expr; $($code:tt)*) => { dynasmrt::dynasm!($emitter.code; .arch x64; $($code)*) };
}

mod adapters;
mod arithmetic;
mod calls;
mod control;
mod objects;
mod stubs;

use std::mem::offset_of;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};

pub(crate) use self::adapters::{Adapter, Resumption};
pub(crate) use self::stubs::{Stub, Stubs};
use super::slow_paths::{self, Fault};
use crate::metadata::op::{Bank, Call, Form, Op};
use crate::runtime::frames::{IP_SLOT, OPERANDS_LIVE};
use crate::runtime::thread::text_anchor;
use crate::{Class, Thread, vm};

const RAX: u8 = 0;
const SOURCES: [u8; 5] = [RAX, 1, 2, 8, 9];
const IP: i32 = IP_SLOT as i32;
const LAST_FRAME: i32 = offset_of!(Thread, last_frame) as i32;
const PENDING: i32 = offset_of!(Thread, pending_exception) as i32;
const CLASS_WORD: i32 = crate::runtime::object::CLASS_OFFSET as i32;
const VTABLE: i32 = size_of::<Class>() as i32;

const TICKS_PER_POLL: i32 = offset_of!(Thread, ticks_per_poll) as i32;

type ColdPath = Box<dyn FnOnce(&mut Emitter)>;

/// Where the instruction being emitted lies.
#[derive(Clone, Copy)]
struct Place {
    form: Form,
    /// Its distance from `rbx`, which is not advanced inside a fused handler.
    at: i32,
}

pub(crate) struct Emitter {
    code: VecAssembler<X64Relocation>,
    unwind: u32,
    place: Place,
    cold_paths: Vec<(DynamicLabel, Place, ColdPath)>,
}

impl Emitter {
    fn new(unwind: u32) -> Emitter {
        let form = Form { op: Op::Enter, from_accumulator: None, stores_result: true, unresolved: false };
        Emitter { code: VecAssembler::new(0), unwind, place: Place { form, at: 0 }, cold_paths: Vec::new() }
    }

    /// One handler for a run of consecutive instructions. It will lie at `address`.
    pub(crate) fn handler(stubs: &Stubs, forms: &[Form], address: u32) -> Vec<u8> {
        let mut emitter = Emitter::new(stubs.unwind);
        for &form in forms {
            emitter.place.form = form;
            if form.unresolved {
                emitter.resolve(address);
                return emitter.finish();
            }
            emitter.instruction();
            emitter.place.at += 4 * form.op.operands().words() as i32;
        }
        if emitter.place.form.op.falls_through() {
            let next = emitter.place.at;
            asm!(emitter; mov ecx, [rbx + next]; add rbx, next; jmp rcx);
        }
        emitter.finish()
    }

    fn finish(mut self) -> Vec<u8> {
        while let Some((label, place, emit)) = self.cold_paths.pop() {
            self.place = place;
            asm!(self; =>label);
            emit(&mut self);
        }
        self.code.finalize().expect("every label is defined")
    }

    fn instruction(&mut self) {
        let op = self.place.form.op;
        if let Op::Branch { polls: true, .. } | Op::Goto { polls: true } | Op::TableSwitch | Op::LookupSwitch = op {
            self.tick();
        }
        match op {
            Op::NewMultiArray { .. } => self.pass_arguments(),
            Op::Invoke { call: Call::Returned, .. } => {}
            Op::Invoke { call, .. } if !matches!(call, Call::Inline(_)) => self.pass_arguments(),
            _ => self.load_sources(),
        }
        match op {
            Op::Enter => self.enter(),
            Op::Catch => asm!(self; mov eax, [r15 + PENDING]; mov DWORD [r15 + PENDING], 0),
            Op::Move => {}
            Op::Constant(storage) => return self.constant(storage.width()),
            Op::ResolvedConstant => asm!(self; mov rax, [rbx + self.place.immediate(0)]),
            Op::LoadRoot => asm!(self; mov eax, [rbx + self.place.immediate(0)]; mov eax, [rax]),
            Op::Integer(op, width) => self.integer(op, width),
            Op::IntegerImmediate(op, width) => self.integer_immediate(op, width),
            Op::Float(op, width) => self.float(op, width),
            Op::Negate(number) => self.negate(number),
            Op::Convert(from, to) => self.convert(from, to),
            Op::Narrow(storage) => self.narrow(storage),
            Op::Compare(comparison) => self.compare(comparison),
            Op::Branch { comparison, condition, .. } => self.branch(comparison, condition),
            Op::Goto { .. } => self.jump(self.place.immediate(0)),
            Op::TableSwitch => self.table_switch(),
            Op::LookupSwitch => self.lookup_switch(),
            Op::ArrayLength => self.array_length(),
            Op::ArrayLoad(storage) => self.array_load(storage),
            Op::ArrayStore(storage) => self.array_store(storage),
            Op::GetField(storage) => self.get_field(storage),
            Op::PutField { storage, volatile } => self.put_field(storage, volatile),
            Op::GetStatic(storage) => self.get_static(storage),
            Op::PutStatic { storage, volatile } => self.put_static(storage, volatile),
            Op::New => self.new_instance(),
            Op::NewArray { element_shift } => self.new_array(element_shift),
            Op::NewMultiArray { dimensions } => self.new_multi_array(dimensions),
            Op::CheckCast(test) => self.check_cast(test),
            Op::InstanceOf(test) => self.instance_of(test),
            Op::Invoke { call, arguments, .. } => self.invoke(call, arguments),
            Op::Return(storage) => self.leave(storage),
            Op::Throw => self.throw(),
            Op::Lock => self.lock(),
            Op::Unlock => self.unlock(),
            Op::LeaveLocks { synchronized } => self.leave_locks(synchronized),
        }
        if op.operands().has_result && self.place.form.stores_result {
            self.store(self.place.result(), op.result_bank(), RAX);
        }
    }

    fn load_sources(&mut self) {
        let Form { op, from_accumulator, .. } = self.place.form;
        let register = |index: usize| if op.source_bank(index) == Bank::Float { index as u8 } else { SOURCES[index] };
        let ready = from_accumulator.map(usize::from);
        if let Some(index) = ready.filter(|&index| index != 0) {
            match op.source_bank(index) {
                Bank::General => asm!(self; mov Rq(register(index)), rax),
                Bank::Float => asm!(self; movaps Rx(register(index)), xmm0),
            }
        }
        for index in (0..op.operands().sources).filter(|&index| Some(index) != ready) {
            self.load(self.place.source(index), op.source_bank(index), register(index));
        }
    }

    /// Loads the frame register that the word at `operand` names. Uses `rsi`.
    fn load(&mut self, operand: i32, bank: Bank, register: u8) {
        asm!(self; movsxd rsi, DWORD [rbx + operand]);
        match bank {
            Bank::General => asm!(self; mov Rq(register), [rsi + rbp]),
            Bank::Float => asm!(self; movq Rx(register), QWORD [rsi + rbp]),
        }
    }

    fn store(&mut self, operand: i32, bank: Bank, register: u8) {
        asm!(self; movsxd rsi, DWORD [rbx + operand]);
        match bank {
            Bank::General => asm!(self; mov [rsi + rbp], Rq(register)),
            Bank::Float => asm!(self; movq QWORD [rsi + rbp], Rx(register)),
        }
    }

    /// A label for code that is placed after the handler's main path.
    fn cold(&mut self, emit: impl FnOnce(&mut Emitter) + 'static) -> DynamicLabel {
        let label = self.code.new_dynamic_label();
        self.cold_paths.push((label, self.place, Box::new(emit)));
        label
    }

    /// A cold path that rejoins the main one at the second label, which the caller defines.
    fn detour(&mut self, emit: impl FnOnce(&mut Emitter) + 'static) -> (DynamicLabel, DynamicLabel) {
        let back = self.code.new_dynamic_label();
        let out = self.cold(move |emitter| {
            emit(emitter);
            asm!(emitter; jmp =>back);
        });
        (out, back)
    }

    /// A cold path that throws. The runtime is given `rax` and `rcx`.
    fn fault(&mut self, fault: Fault) -> DynamicLabel {
        self.cold(move |emitter| {
            asm!(emitter; mov esi, fault as i32; mov edx, eax);
            emitter.save_ip(0);
            emitter.call_with_thread(slow_paths::fault as *const ());
            emitter.jump_to_unwind();
        })
    }

    fn check_not_null(&mut self) {
        let null = self.fault(Fault::NullPointer);
        asm!(self; test eax, eax; jz =>null);
    }

    fn save_ip(&mut self, flags: i32) {
        asm!(self; lea rax, [rbx + self.place.at + flags]; mov [rbp + IP], rax);
    }

    /// Calls a function that neither throws nor collects.
    fn call_leaf(&mut self, function: *const ()) {
        // The executable lies elsewhere on each run, and handlers may come from an archive.
        let distance = i32::try_from(function as isize - text_anchor() as isize).expect("the function is our own");
        asm!(self; mov rax, [r15 + offset_of!(Thread, text_anchor) as i32]; add rax, distance; call rax);
    }

    fn call_with_thread(&mut self, function: *const ()) {
        asm!(self; mov [r15 + LAST_FRAME], rbp; mov rdi, r15);
        self.call_leaf(function);
    }

    /// Calls `function(thread, rsi, rdx, rcx)`, and unwinds if it throws.
    fn call_runtime(&mut self, function: *const ()) {
        self.save_ip(0);
        self.call_checked(function);
    }

    fn call_checked(&mut self, function: *const ()) {
        self.call_with_thread(function);
        let thrown = self.cold(Emitter::jump_to_unwind);
        asm!(self; cmp DWORD [r15 + PENDING], 0; jne =>thrown);
    }

    fn jump_to_unwind(&mut self) {
        let unwind = self.unwind;
        asm!(self; mov ecx, unwind as i32; jmp rcx);
    }

    /// Calls the runtime before the instruction has begun, and goes on to the handler that it returns.
    fn call_and_restart(&mut self, function: *const (), argument: u32) {
        let Place { form, at } = self.place;
        let ready = form.from_accumulator.map(usize::from);
        let ready = ready.map(|index| (self.place.source(index), form.op.source_bank(index)));
        if let Some((operand, bank)) = ready {
            self.store(operand, bank, RAX);
        }
        self.save_ip(OPERANDS_LIVE as i32);
        asm!(self; mov esi, argument as i32);
        self.call_checked(function);
        asm!(self; mov ecx, eax);
        if let Some((operand, bank)) = ready {
            self.load(operand, bank, RAX);
        }
        asm!(self; add rbx, at; jmp rcx);
    }

    fn resolve(&mut self, handler: u32) {
        self.call_and_restart(slow_paths::resolve as *const (), handler);
    }

    fn tick(&mut self) {
        let expired = self.cold(|emitter| {
            asm!(emitter; mov r12d, [r15 + TICKS_PER_POLL]);
            emitter.call_and_restart(slow_paths::poll as *const (), 0);
        });
        asm!(self; sub r12d, 1; js =>expired);
    }

    /// After work that was not counted in ticks, makes the next tick poll if the thread is wanted. Uses `rcx`.
    fn heed_alarm(&mut self) {
        asm!(self; xor ecx, ecx; cmp QWORD [r15 + offset_of!(Thread, alarm) as i32], -1; cmove r12d, ecx);
    }

    /// Counts in the instruction's profile, if there is a compiler to use it.
    fn count(&mut self, word: usize) {
        if crate::vm().settings.compilation.is_some() {
            asm!(self; add DWORD [rbx + self.place.profile(word)], 1);
        }
    }

    /// Counts the class in `register`. Threads may race here, which only blurs the counts.
    fn count_class(&mut self, register: u8) {
        if crate::vm().settings.compilation.is_none() {
            return;
        }
        let [first, first_count, second, second_count, others] = [0, 1, 2, 3, 4].map(|word| self.place.profile(word));
        let (other, done) = self.detour(move |emitter| {
            let done = emitter.code.new_dynamic_label();
            for (class, count) in [(first, first_count), (second, second_count)] {
                asm!(emitter; cmp DWORD [rbx + class], 0; jne >taken; mov [rbx + class], Rd(register); taken:);
                asm!(emitter; cmp [rbx + class], Rd(register); jne >next; add DWORD [rbx + count], 1; jmp =>done; next:);
            }
            asm!(emitter; add DWORD [rbx + others], 1; =>done);
        });
        asm!(self; cmp [rbx + first], Rd(register); jne =>other; add DWORD [rbx + first_count], 1; =>done);
    }

    fn array_base(element_shift: u8) -> i32 {
        vm().layout.array_base(element_shift) as i32
    }

    fn length_offset() -> i32 {
        vm().layout.length_offset as i32
    }
}

/// The displacements from `rbx` of the instruction's words.
impl Place {
    fn source(self, index: usize) -> i32 {
        self.at + 4 * (1 + index as i32)
    }

    fn result(self) -> i32 {
        self.source(self.form.op.operands().sources)
    }

    fn profile(self, word: usize) -> i32 {
        self.at + 4 * (self.form.op.operands().first_profile_word() + word) as i32
    }

    fn immediate(self, index: usize) -> i32 {
        self.at + 4 * (self.form.op.operands().first_immediate() + index) as i32
    }
}
