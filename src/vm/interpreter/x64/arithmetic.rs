//! Handlers that compute on numbers.

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::Emitter;
use crate::interpreter::slow_paths::{self, Fault};
use crate::metadata::op::{Bank, Comparison, FloatOp, IntegerOp, Number, Storage, Width};

/// Emits the first piece of code for 32-bit operands and the second for 64-bit ones.
macro_rules! by_width {
    ($emitter:expr, $width:expr; [$($single:tt)*] [$($double:tt)*]) => {
        match $width {
            Width::Single => asm!($emitter; $($single)*),
            Width::Double => asm!($emitter; $($double)*),
        }
    };
}
pub(super) use by_width;

impl Emitter {
    pub(super) fn constant(&mut self, width: Width) {
        let value = self.place.immediate(0);
        by_width!(self, width; [mov ecx, [rbx + value]] [mov rcx, [rbx + value]]);
        self.store(self.place.result(), Bank::General, 1);
    }

    pub(super) fn integer(&mut self, op: IntegerOp, width: Width) {
        if !matches!(op, IntegerOp::Divide | IntegerOp::Remainder) {
            return self.unchecked_integer(op, width);
        }
        let zero = self.fault(Fault::DivideByZero);
        // The processor traps on MIN_VALUE / -1, where Java wraps.
        let (minus_one, done) = self.detour(move |emitter| match op {
            IntegerOp::Divide => by_width!(emitter, width; [neg eax] [neg rax]),
            _ => asm!(emitter; xor eax, eax),
        });
        by_width!(self, width; [test ecx, ecx; jz =>zero; cmp ecx, -1] [test rcx, rcx; jz =>zero; cmp rcx, -1]);
        asm!(self; je =>minus_one);
        self.unchecked_integer(op, width);
        asm!(self; =>done);
    }

    /// The translator keeps divisors of 0 and -1 out of this form.
    pub(super) fn integer_immediate(&mut self, op: IntegerOp, width: Width) {
        asm!(self; movsxd rcx, DWORD [rbx + self.place.immediate(0)]);
        self.unchecked_integer(op, width);
    }

    fn unchecked_integer(&mut self, op: IntegerOp, width: Width) {
        match op {
            IntegerOp::Add => by_width!(self, width; [add eax, ecx] [add rax, rcx]),
            IntegerOp::Subtract => by_width!(self, width; [sub eax, ecx] [sub rax, rcx]),
            IntegerOp::Multiply => by_width!(self, width; [imul eax, ecx] [imul rax, rcx]),
            IntegerOp::Divide => by_width!(self, width; [cdq; idiv ecx] [cqo; idiv rcx]),
            IntegerOp::Remainder => by_width!(self, width; [cdq; idiv ecx; mov eax, edx] [cqo; idiv rcx; mov rax, rdx]),
            IntegerOp::And => by_width!(self, width; [and eax, ecx] [and rax, rcx]),
            IntegerOp::Or => by_width!(self, width; [or eax, ecx] [or rax, rcx]),
            IntegerOp::Xor => by_width!(self, width; [xor eax, ecx] [xor rax, rcx]),
            IntegerOp::ShiftLeft => by_width!(self, width; [shl eax, cl] [shl rax, cl]),
            IntegerOp::ShiftRight => by_width!(self, width; [sar eax, cl] [sar rax, cl]),
            IntegerOp::ShiftRightUnsigned => by_width!(self, width; [shr eax, cl] [shr rax, cl]),
        }
    }

    pub(super) fn float(&mut self, op: FloatOp, width: Width) {
        match op {
            FloatOp::Add => by_width!(self, width; [addss xmm0, xmm1] [addsd xmm0, xmm1]),
            FloatOp::Subtract => by_width!(self, width; [subss xmm0, xmm1] [subsd xmm0, xmm1]),
            FloatOp::Multiply => by_width!(self, width; [mulss xmm0, xmm1] [mulsd xmm0, xmm1]),
            FloatOp::Divide => by_width!(self, width; [divss xmm0, xmm1] [divsd xmm0, xmm1]),
            FloatOp::Remainder => self.call_leaf(match width {
                Width::Single => slow_paths::float_remainder as *const (),
                Width::Double => slow_paths::double_remainder as *const (),
            }),
        }
    }

    pub(super) fn negate(&mut self, number: Number) {
        match number {
            Number::Int => asm!(self; neg eax),
            Number::Long => asm!(self; neg rax),
            Number::Float => asm!(self; pcmpeqd xmm1, xmm1; pslld xmm1, 31; xorps xmm0, xmm1),
            Number::Double => asm!(self; pcmpeqd xmm1, xmm1; psllq xmm1, 63; xorps xmm0, xmm1),
        }
    }

    pub(super) fn convert(&mut self, from: Number, to: Number) {
        let (source, target) = (from.storage().width(), to.storage().width());
        match (from.storage().bank(), to) {
            (Bank::General, Number::Int) => asm!(self; mov eax, eax),
            (Bank::General, Number::Long) => asm!(self; movsxd rax, eax),
            (Bank::General, Number::Float) => {
                by_width!(self, source; [xorps xmm0, xmm0; cvtsi2ss xmm0, eax] [xorps xmm0, xmm0; cvtsi2ss xmm0, rax]);
            }
            (Bank::General, Number::Double) => {
                by_width!(self, source; [xorps xmm0, xmm0; cvtsi2sd xmm0, eax] [xorps xmm0, xmm0; cvtsi2sd xmm0, rax]);
            }
            (Bank::Float, Number::Float) => asm!(self; cvtsd2ss xmm0, xmm0),
            (Bank::Float, Number::Double) => asm!(self; cvtss2sd xmm0, xmm0),
            (Bank::Float, Number::Int | Number::Long) => self.truncate(source, target),
        }
    }

    /// The processor answers MIN_VALUE for NaN and for overflow in either direction; Java saturates.
    fn truncate(&mut self, source: Width, target: Width) {
        let (special, done) = self.detour(move |emitter| {
            asm!(emitter; xorps xmm1, xmm1; xor ecx, ecx);
            by_width!(emitter, target; [lea edx, [rax - 1]] [lea rdx, [rax - 1]]);
            by_width!(emitter, source; [ucomiss xmm0, xmm1] [ucomisd xmm0, xmm1]);
            asm!(emitter; cmova rax, rdx; cmovp rax, rcx);
        });
        match source {
            Width::Single => by_width!(self, target; [cvttss2si eax, xmm0] [cvttss2si rax, xmm0]),
            Width::Double => by_width!(self, target; [cvttsd2si eax, xmm0] [cvttsd2si rax, xmm0]),
        }
        by_width!(self, target; [cmp eax, 1] [cmp rax, 1]);
        asm!(self; jo =>special; =>done);
    }

    pub(super) fn narrow(&mut self, storage: Storage) {
        match storage {
            Storage::Boolean => asm!(self; and eax, 1),
            Storage::Byte => asm!(self; movsx eax, al),
            Storage::Char => asm!(self; movzx eax, ax),
            Storage::Short => asm!(self; movsx eax, ax),
            _ => {}
        }
    }

    pub(super) fn compare(&mut self, comparison: Comparison) {
        match comparison {
            Comparison::Float { width, nan_is_greater } => {
                self.compare_floats(width, nan_is_greater);
                asm!(self; seta al; movzx eax, al; sbb eax, 0);
                if nan_is_greater {
                    asm!(self; neg eax);
                }
            }
            _ => asm!(self; cmp rax, rcx; setg al; setl cl; sub al, cl; movsx eax, al),
        }
    }

    /// NaN sets the flags as "below" does, so the operands are exchanged where it must count as greater.
    pub(super) fn compare_floats(&mut self, width: Width, exchanged: bool) {
        let (left, right) = if exchanged { (1u8, 0u8) } else { (0, 1) };
        by_width!(self, width; [ucomiss Rx(left), Rx(right)] [ucomisd Rx(left), Rx(right)]);
    }
}
