//! Checks, as branches.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cupping_vm::Class;
use cupping_vm::compiler::{Condition, Entry, layout};

use super::{FLAGS, Lowering};
use crate::ir::{Check, Value};

/// Where to go if a check holds, and if not.
type Targets = [clif::Block; 2];

impl Lowering<'_> {
    /// A guard, or a check's outcome as a number.
    pub(super) fn check_node(&mut self, value: Value, check: Check, holds: bool) -> Option<clif::Value> {
        let node = &self.graph[value];
        let (passed, failed) = (self.next_block(), node.exit.map(|exit| self.exit_block(exit)));
        let other = failed.unwrap_or_else(|| self.next_block());
        self.branch(check, &node.arguments, if holds { [passed, other] } else { [other, passed] }, false);
        self.b.seal_block(passed);
        self.b.switch_to_block(passed);
        failed.is_none().then(|| {
            let done = self.next_block();
            let (one, outcome) = (self.int(1), self.b.append_block_param(done, types::I32));
            self.b.ins().jump(done, &[one.into()]);
            self.b.switch_to_block(other);
            let zero = self.int(0);
            self.b.ins().jump(done, &[zero.into()]);
            self.b.switch_to_block(done);
            outcome
        })
    }

    /// With `yes_is_next`, the code for a comparison that holds follows at once, which keeps a loop in one piece.
    pub(super) fn branch(
        &mut self,
        check: Check,
        arguments: &[Value],
        targets @ [yes, no]: Targets,
        yes_is_next: bool,
    ) {
        let arguments: smallvec::SmallVec<[clif::Value; 2]> =
            arguments.iter().map(|&argument| self.value(argument)).collect();
        let condition = match check {
            Check::Equal | Check::Less | Check::Below => {
                let code = match check {
                    Check::Equal => IntCC::Equal,
                    Check::Less => IntCC::SignedLessThan,
                    _ => IntCC::UnsignedLessThan,
                };
                // Cranelift lays out the second target first.
                let (code, [taken, next]) = if yes_is_next { (code.complement(), [no, yes]) } else { (code, targets) };
                let condition = self.b.ins().icmp(code, arguments[0], arguments[1]);
                self.b.ins().brif(condition, taken, &[], next, &[]);
                return;
            }
            Check::Float { condition, nan_is_greater } => {
                self.b.ins().fcmp(float_condition(condition, nan_is_greater), arguments[0], arguments[1])
            }
            Check::Thrown => {
                let thread = self.thread();
                self.b.ins().load(types::I32, FLAGS, thread, layout::THREAD_EXCEPTION)
            }
            Check::Invalidated => {
                let mark = self.long(self.validity_mark as i64);
                self.b.ins().load(types::I32, FLAGS, mark, 0)
            }
            Check::NewestLock => {
                let newest = self.newest_lock();
                let object = self.load_reference(newest, layout::HELD_LOCK_OBJECT);
                self.b.ins().icmp(IntCC::Equal, object, arguments[0])
            }
            Check::Type { class, null } | Check::Exactly { class, null } => {
                let own = self.class_unless_null(arguments[0], null.map(|holds| if holds { yes } else { no }));
                let wanted = self.int(class.address() as i32);
                if matches!(check, Check::Type { .. }) && !class.get().base().is_final() {
                    return self.subtype(own, wanted, class.get(), targets);
                }
                self.b.ins().icmp(IntCC::Equal, own, wanted)
            }
            Check::Storable => {
                let own = self.class_unless_null(arguments[0], Some(yes));
                let component = self.class_word(arguments[1], layout::CLASS_COMPONENT);
                let offset = self.class_word(component, layout::CLASS_DISPLAY_OFFSET);
                let place = self.b.ins().iadd(own, offset);
                let listed = self.class_word(place, 0);
                let (is_listed, slow) = (self.b.ins().icmp(IntCC::Equal, listed, component), self.cold_block());
                self.b.ins().brif(is_listed, yes, &[], slow, &[]);
                self.b.switch_to_block(slow);
                return self.ask_subtype(own, component, targets);
            }
        };
        self.b.ins().brif(condition, yes, &[], no, &[]);
    }

    fn class_unless_null(&mut self, object: clif::Value, if_null: Option<clif::Block>) -> clif::Value {
        if let Some(target) = if_null {
            let is_null = self.b.ins().icmp_imm_u(IntCC::Equal, object, 0);
            self.leave_if(is_null, target);
        }
        self.b.ins().load(types::I32, FLAGS, object, layout::OBJECT_CLASS)
    }

    pub(super) fn class_word(&mut self, class: clif::Value, offset: i32) -> clif::Value {
        let address = self.b.ins().uextend(types::I64, class);
        self.b.ins().load(types::I32, FLAGS, address, offset)
    }

    fn subtype(&mut self, own: clif::Value, wanted: clif::Value, class: &Class, targets @ [yes, no]: Targets) {
        if let Some(offset) = layout::display_offset(class) {
            let listed = self.class_word(own, offset);
            let is_listed = self.b.ins().icmp(IntCC::Equal, listed, wanted);
            self.b.ins().brif(is_listed, yes, &[], no, &[]);
        } else if class.is_array() {
            self.ask_subtype(own, wanted, targets);
        } else {
            let (search, own) = (self.next_block(), self.b.ins().uextend(types::I64, own));
            let (list, place) = (
                self.b.ins().load(types::I64, FLAGS, own, layout::CLASS_OTHER_SUPERS),
                self.b.append_block_param(search, types::I64),
            );
            self.b.ins().jump(search, &[list.into()]);
            self.b.switch_to_block(search);
            let listed = self.b.ins().load(types::I32, FLAGS, place, 0);
            let is_listed = self.b.ins().icmp(IntCC::Equal, listed, wanted);
            self.leave_if(is_listed, yes);
            let next = self.b.ins().iadd_imm_u(place, 4);
            self.b.ins().brif(listed, search, &[next.into()], no, &[]);
        }
    }

    fn ask_subtype(&mut self, own: clif::Value, wanted: clif::Value, [yes, no]: Targets) {
        let is_same = self.b.ins().icmp(IntCC::Equal, own, wanted);
        self.leave_if(is_same, yes);
        let classes = [own, wanted].map(|class| self.b.ins().uextend(types::I64, class));
        let answer = self.call_runtime(Entry::IsSubtype, &classes);
        let answer = self.b.ins().ireduce(types::I8, answer);
        self.b.ins().brif(answer, yes, &[], no, &[]);
    }
}

/// A condition on the result of `fcmpl` or `fcmpg`.
fn float_condition(condition: Condition, nan_is_greater: bool) -> FloatCC {
    match condition {
        Condition::Equal => FloatCC::Equal,
        Condition::Less if nan_is_greater => FloatCC::LessThan,
        Condition::Less => FloatCC::UnorderedOrLessThan,
        Condition::Greater if nan_is_greater => FloatCC::UnorderedOrGreaterThan,
        Condition::Greater => FloatCC::GreaterThan,
        other => float_condition(other.negated(), nan_is_greater).complement(),
    }
}
