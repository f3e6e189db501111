//! Nodes that compute on numbers.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use cupping_vm::compiler::{Entry, FloatOp, IntegerOp, Storage};

use super::{Lowering, clif_type};
use crate::ir::{Kind, Math, Type, Value};

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, value: Value, arguments: &[clif::Value]) -> clif::Value {
        let node = &self.graph[value];
        let (left, right) = (arguments[0], arguments[arguments.len() - 1]);
        let (from, to) = (clif_type(self.graph[node.arguments[0]].ty), clif_type(node.ty));
        let ins = self.b.ins();
        match node.kind {
            Kind::Integer(op @ (IntegerOp::Divide | IntegerOp::Remainder)) => {
                self.divide(op, left, right, self.graph.integer(node.arguments[1]).is_some_and(|divisor| divisor != -1))
            }
            Kind::Integer(IntegerOp::Add) => ins.iadd(left, right),
            Kind::Integer(IntegerOp::Subtract) => ins.isub(left, right),
            Kind::Integer(IntegerOp::Multiply) => match self.graph.integer(node.arguments[1]) {
                // Hash codes are chains of these, and a shift and a subtraction take a cycle less.
                Some(factor @ 7..=255) if (factor + 1).count_ones() == 1 => {
                    let shifted = ins.ishl_imm_u(left, i64::from(factor.trailing_ones()));
                    self.b.ins().isub(shifted, left)
                }
                _ => ins.imul(left, right),
            },
            Kind::Integer(IntegerOp::And) => ins.band(left, right),
            Kind::Integer(IntegerOp::Or) => ins.bor(left, right),
            Kind::Integer(IntegerOp::Xor) => ins.bxor(left, right),
            Kind::Integer(IntegerOp::ShiftLeft) => ins.ishl(left, right),
            Kind::Integer(IntegerOp::ShiftRight) => ins.sshr(left, right),
            Kind::Integer(IntegerOp::ShiftRightUnsigned) => ins.ushr(left, right),
            Kind::Float(FloatOp::Add) => ins.fadd(left, right),
            Kind::Float(FloatOp::Subtract) => ins.fsub(left, right),
            Kind::Float(FloatOp::Multiply) => ins.fmul(left, right),
            Kind::Float(FloatOp::Divide) => ins.fdiv(left, right),
            Kind::Float(FloatOp::Remainder) => {
                let entry = if node.ty == Type::Float { Entry::FloatRemainder } else { Entry::DoubleRemainder };
                self.call_c(entry.address(), arguments, &[to])[0]
            }
            Kind::Math(math) => self.math(math, from, to, left, right),
            Kind::Convert => match (from.is_int(), to.is_int()) {
                (true, true) if to == types::I64 => ins.sextend(to, left),
                (true, true) => ins.ireduce(to, left),
                (true, false) => ins.fcvt_from_sint(to, left),
                (false, true) => ins.fcvt_to_sint_sat(to, left),
                (false, false) if to == types::F64 => ins.fpromote(to, left),
                (false, false) => ins.fdemote(to, left),
            },
            Kind::Narrow(Storage::Boolean) => ins.band_imm_u(left, 1),
            Kind::Narrow(Storage::Char) => ins.band_imm_u(left, 0xffff),
            Kind::Narrow(storage) => {
                let narrow = ins.ireduce(if storage == Storage::Byte { types::I8 } else { types::I16 }, left);
                self.b.ins().sextend(to, narrow)
            }
            Kind::Compare { nan_is_greater } => {
                let [greater, less] =
                    [(left, right, nan_is_greater), (right, left, !nan_is_greater)].map(|(high, low, or_nan)| {
                        let flag = match (from.is_int(), or_nan) {
                            (true, _) => self.b.ins().icmp(IntCC::SignedGreaterThan, high, low),
                            (false, true) => self.b.ins().fcmp(FloatCC::UnorderedOrGreaterThan, high, low),
                            (false, false) => self.b.ins().fcmp(FloatCC::GreaterThan, high, low),
                        };
                        self.b.ins().uextend(to, flag)
                    });
                self.b.ins().isub(greater, less)
            }
            other => unreachable!("{other:?} is not arithmetic"),
        }
    }

    /// The processor traps on MIN_VALUE / -1, where Java wraps.
    fn divide(&mut self, op: IntegerOp, left: clif::Value, right: clif::Value, is_safe: bool) -> clif::Value {
        if is_safe {
            return if op == IntegerOp::Divide {
                self.b.ins().sdiv(left, right)
            } else {
                self.b.ins().srem(left, right)
            };
        } else if op == IntegerOp::Remainder {
            return self.b.ins().srem(left, right);
        }
        let ty = self.b.func.dfg.value_type(left);
        let (is_minus_one, one) = (self.b.ins().icmp_imm_s(IntCC::Equal, right, -1), self.b.ins().iconst(ty, 1));
        let (divisor, negated) = (self.b.ins().select(is_minus_one, one, right), self.b.ins().ineg(left));
        let quotient = self.b.ins().sdiv(left, divisor);
        self.b.ins().select(is_minus_one, negated, quotient)
    }

    fn math(
        &mut self,
        math: Math,
        from: clif::Type,
        to: clif::Type,
        left: clif::Value,
        right: clif::Value,
    ) -> clif::Value {
        let ins = self.b.ins();
        let result = match math {
            Math::Negate if from.is_int() => ins.ineg(left),
            Math::Negate => ins.fneg(left),
            Math::Absolute if from.is_int() => ins.iabs(left),
            Math::Absolute => ins.fabs(left),
            Math::SameBits => return ins.bitcast(to, MemFlagsData::new(), left),
            Math::SquareRoot => ins.sqrt(left),
            Math::Floor => ins.floor(left),
            Math::Ceiling => ins.ceil(left),
            Math::Minimum => ins.smin(left, right),
            Math::Maximum => ins.smax(left, right),
            Math::MultiplyHigh => ins.smulhi(left, right),
            Math::LeadingZeros => ins.clz(left),
            Math::TrailingZeros => ins.ctz(left),
            Math::BitCount => ins.popcnt(left),
        };
        if from == to { result } else { self.b.ins().ireduce(to, result) }
    }
}
