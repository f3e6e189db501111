//! Handlers that call, enter and leave methods.
//!
//! The caller writes one 64-bit word for each argument at the bottom of its frame, and calls the method's entry with
//! the method in `rdi`. Those words become the callee's first registers.

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::arithmetic::by_width;
use super::{CLASS_WORD, Emitter, IP, RAX, VTABLE};
use crate::interpreter::slow_paths;
use crate::metadata::op::{Bank, Call, Intrinsic, Op, Storage, Width};
use crate::{Class, Method, Thread};

pub(super) const ENTRY: i32 = offset_of!(Method, entry) as i32;
pub(super) const STACK_LIMIT: i32 = offset_of!(Thread, stack_limit) as i32;
const FRAME_SIZE: i32 = offset_of!(Method, frame_size) as i32;
const FIRST_INSTRUCTION: i32 = offset_of!(Method, first_instruction) as i32;
const SELECTOR_TABLE: i32 = offset_of!(Class, selector_table) as i32;
const HAS_FINALIZER: i32 = offset_of!(Class, has_finalizer) as i32;
const MIRROR: i32 = offset_of!(Class, mirror) as i32;
const JAVA_THREAD: i32 = offset_of!(Thread, current) as i32;

impl Emitter {
    pub(super) fn enter(&mut self) {
        let overflow = self.cold(|emitter| {
            asm!(emitter; sub rsp, 8; mov esi, [rdi + FRAME_SIZE]);
            emitter.call_runtime(slow_paths::stack_overflow as *const ());
            asm!(emitter; mov rsp, rbp; sub rsp, rax; add rbx, 4 * Op::Enter.operands().words() as i32);
            emitter.dispatch();
        });
        let (expired, done) = self.detour(|emitter| {
            asm!(emitter; mov r12d, [r15 + super::TICKS_PER_POLL]);
            emitter.call_runtime(slow_paths::poll as *const ());
        });
        asm!(self
            ; push rbp
            ; mov rbp, rsp
            ; push rdi
            ; mov ebx, [rdi + FIRST_INSTRUCTION]
            ; mov eax, [rdi + FRAME_SIZE]
            ; mov rcx, rbp
            ; sub rcx, rax
            ; cmp rcx, [r15 + STACK_LIMIT]
            ; jb =>overflow
            ; mov rsp, rcx
            ; sub r12d, 1
            ; js =>expired
            ; =>done
        );
        self.count(0);
    }

    pub(super) fn leave(&mut self, storage: Option<Storage>) {
        match storage {
            Some(Storage::Float | Storage::Double) => asm!(self; movq rax, xmm0),
            Some(storage) => self.narrow(storage),
            None => {}
        }
        asm!(self; mov rsp, rbp; pop rbp; ret);
    }

    /// Copies the sources to the bottom of the frame, and leaves the first in `rax`.
    pub(super) fn pass_arguments(&mut self) {
        let form = self.place.form;
        let ready = form.from_accumulator.map(usize::from);
        if let Some(index) = ready {
            asm!(self; mov [rsp + 8 * index as i32], rax);
        }
        for index in (0..form.op.operands().sources).filter(|&index| Some(index) != ready) {
            let register = if index == 0 { RAX } else { 1 };
            self.load(self.place.source(index), Bank::General, register);
            asm!(self; mov [rsp + 8 * index as i32], Rq(register));
        }
    }

    pub(super) fn invoke(&mut self, call: Call, arguments: u16) {
        let [first, second] = [0, 1].map(|index| self.place.immediate(index));
        match call {
            Call::Inline(intrinsic) => return self.intrinsic(intrinsic),
            Call::Returned => return asm!(self; mov rbx, [rbp + IP]),
            Call::Direct { has_receiver: false } | Call::Appendix { has_receiver: false } => {}
            _ => self.check_not_null(),
        }
        match call {
            Call::Virtual => {
                asm!(self; mov edx, [rax * 8 + CLASS_WORD]; mov ecx, [rbx + first]; mov edi, [rdx + rcx + VTABLE]);
                self.count_class(2);
            }
            Call::Interface => {
                let (miss, found) = self.detour(|emitter| {
                    emitter.call_runtime(slow_paths::select as *const ());
                    asm!(emitter; mov edi, eax);
                });
                asm!(self; mov esi, [rax * 8 + CLASS_WORD]; mov edx, [rbx + first]; mov ecx, [rbx + second]);
                if matches!(self.place.form.op, Op::Invoke { profiles: true, .. }) {
                    self.count_class(6);
                }
                self.look_up_selector(miss);
                asm!(self; =>found);
            }
            Call::Appendix { .. } => {
                let place = 8 * i32::from(arguments);
                asm!(self; mov ecx, [rbx + second]; mov ecx, [rcx]; mov [rsp + place], rcx; mov edi, [rbx + first]);
            }
            _ => asm!(self; mov edi, [rbx + first]),
        }
        self.save_ip(0);
        asm!(self; mov eax, [rdi + ENTRY]; call rax; mov rbx, [rbp + IP]);
        self.place.at = 0;
    }

    /// Finds selector `rdx`, whose hash is `rcx`, in the table of class `rsi`, and leaves the method in `rdi`.
    pub(super) fn look_up_selector(&mut self, miss: DynamicLabel) {
        asm!(self
            ; mov eax, [rsi + SELECTOR_TABLE]
            ; probe:
            ; and ecx, [rax]
            ; mov rdi, [rax + rcx * 8 + 8]
            ; cmp edi, edx
            ; je >hit
            ; add ecx, 1
            ; test edi, edi
            ; jnz <probe
            ; jmp =>miss
            ; hit:
            ; shr rdi, 32
        );
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic) {
        match intrinsic {
            Intrinsic::Empty => self.check_not_null(),
            Intrinsic::ObjectConstructor => {
                let (register, done) = self.detour(|emitter| {
                    asm!(emitter; mov esi, eax);
                    emitter.call_runtime(slow_paths::register_finalizer as *const ());
                });
                asm!(self; mov ecx, [rax * 8 + CLASS_WORD]; cmp BYTE [rcx + HAS_FINALIZER], 0; jne =>register; =>done);
            }
            Intrinsic::Getter(storage) => self.get_field(Self::as_integer(storage)),
            Intrinsic::GetClass => {
                self.check_not_null();
                asm!(self; mov eax, [rax * 8 + CLASS_WORD]; mov eax, [rax + MIRROR]);
            }
            Intrinsic::CurrentThread => asm!(self; mov eax, [r15 + JAVA_THREAD]),
            Intrinsic::SameBits(width) => by_width!(self, width; [mov eax, eax] []),
            Intrinsic::SquareRoot => asm!(self; movq xmm0, rax; sqrtsd xmm0, xmm0; movq rax, xmm0),
            Intrinsic::LeadingZeros(width) => by_width!(self, width;
                [mov ecx, 63; bsr eax, eax; cmovz eax, ecx; xor eax, 31]
                [mov ecx, 127; bsr rax, rax; cmovz eax, ecx; xor eax, 63]),
            Intrinsic::TrailingZeros(width) => by_width!(self, width;
                [mov ecx, 32; bsf eax, eax; cmovz eax, ecx]
                [mov ecx, 64; bsf rax, rax; cmovz eax, ecx]),
            Intrinsic::UnsafeGet(storage, _) => {
                self.check_not_null();
                asm!(self; mov eax, ecx; mov rcx, rdx);
                self.load_at_offset(Self::as_integer(storage));
            }
            Intrinsic::UnsafePut(storage, order) => {
                self.check_not_null();
                asm!(self; lea rsi, [rdx + rcx * 8]);
                self.store_at_rsi(Self::as_integer(storage), 8, order.duties().drains_stores);
            }
            Intrinsic::UnsafeCompareAndSet(storage) => {
                self.check_not_null();
                asm!(self; lea rsi, [rdx + rcx * 8]; mov rax, r8);
                by_width!(self, storage.width(); [lock cmpxchg [rsi], r9d] [lock cmpxchg [rsi], r9]);
                asm!(self; sete al; movzx eax, al);
                if storage == Storage::Reference {
                    self.mark_card();
                }
            }
            Intrinsic::Fence(order) => {
                self.check_not_null();
                if order.duties().drains_stores {
                    self.fence();
                }
            }
        }
    }
}
