//! Handlers that branch, throw and lock.

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::arithmetic::by_width;
use super::{Emitter, PENDING};
use crate::Thread;
use crate::interpreter::slow_paths;
use crate::metadata::op::{Comparison, Condition, Width};
use crate::runtime::locks::{HEAP_BITS, HeldLock, INFLATED, RECURSION_MASK, RECURSION_ONE};

const LOCK_ID: i32 = offset_of!(Thread, lock_id) as i32;
const LOCKS_TOP: i32 = offset_of!(Thread, locks.top) as i32;
const LOCKS_LAST: i32 = offset_of!(Thread, locks.last) as i32;
const HELD_SIZE: i32 = size_of::<HeldLock>() as i32;
const HELD_FRAME: i32 = offset_of!(HeldLock, frame) as i32;
const HELD_OBJECT: i32 = offset_of!(HeldLock, object) as i32;

impl Emitter {
    /// Continues at the instruction whose address is the word at `target`.
    pub(super) fn jump(&mut self, target: i32) {
        asm!(self; mov ebx, [rbx + target]);
        self.dispatch();
    }

    pub(super) fn dispatch(&mut self) {
        asm!(self; mov ecx, [rbx]; jmp rcx);
    }

    pub(super) fn branch(&mut self, comparison: Comparison, condition: Condition) {
        let skip = self.code.new_dynamic_label();
        let first = self.place.immediate(0);
        let mut target = first;
        match comparison {
            Comparison::Integer(width) => by_width!(self, width; [cmp eax, ecx] [cmp rax, rcx]),
            Comparison::IntegerImmediate(width) => {
                by_width!(self, width; [cmp eax, [rbx + first]] [movsxd rcx, DWORD [rbx + first]; cmp rax, rcx]);
                target += 4;
            }
            Comparison::Float { width, nan_is_greater } => {
                self.compare_floats(width, nan_is_greater);
                match if nan_is_greater { condition.mirrored() } else { condition } {
                    Condition::Equal => asm!(self; jp =>skip; jne =>skip),
                    Condition::NotEqual => asm!(self; jp >taken; je =>skip; taken:),
                    Condition::Less => asm!(self; jae =>skip),
                    Condition::GreaterOrEqual => asm!(self; jb =>skip),
                    Condition::Greater => asm!(self; jbe =>skip),
                    Condition::LessOrEqual => asm!(self; ja =>skip),
                }
            }
        }
        if !matches!(comparison, Comparison::Float { .. }) {
            match condition {
                Condition::Equal => asm!(self; jne =>skip),
                Condition::NotEqual => asm!(self; je =>skip),
                Condition::Less => asm!(self; jge =>skip),
                Condition::GreaterOrEqual => asm!(self; jl =>skip),
                Condition::Greater => asm!(self; jle =>skip),
                Condition::LessOrEqual => asm!(self; jg =>skip),
            }
        }
        self.count(0);
        self.jump(target);
        asm!(self; =>skip);
        self.count(1);
    }

    pub(super) fn table_switch(&mut self) {
        let [count, default, low, table] = [0, 1, 2, 3].map(|index| self.place.immediate(index));
        asm!(self; sub eax, [rbx + low]; cmp eax, [rbx + count]; jae >outside; mov ebx, [rbx + rax * 4 + table]);
        self.dispatch();
        asm!(self; outside:);
        self.jump(default);
    }

    /// A binary search between `rcx` and `rdx`.
    pub(super) fn lookup_switch(&mut self) {
        let [count, default, keys, targets] = [0, 1, 2, 3].map(|index| self.place.immediate(index));
        asm!(self
            ; xor ecx, ecx
            ; mov edx, [rbx + count]
            ; search:
            ; cmp ecx, edx
            ; jae >absent
            ; lea esi, [rcx + rdx]
            ; shr esi, 1
            ; lea edi, [rsi + 1]
            ; cmp eax, [rbx + rsi * 8 + keys]
            ; cmovl edx, esi
            ; cmovg ecx, edi
            ; jne <search
            ; mov ebx, [rbx + rsi * 8 + targets]
        );
        self.dispatch();
        asm!(self; absent:);
        self.jump(default);
    }

    pub(super) fn throw(&mut self) {
        self.check_not_null();
        asm!(self; mov [r15 + PENDING], eax);
        self.save_ip(0);
        self.jump_to_unwind();
    }

    pub(super) fn lock(&mut self) {
        self.check_not_null();
        let (slow, done) = self.detour(|emitter| {
            asm!(emitter; mov rdx, rbp);
            emitter.call_runtime(slow_paths::LOCK as *const ());
        });
        asm!(self
            ; mov esi, eax
            ; mov rdi, [r15 + LOCKS_TOP]
            ; cmp rdi, [r15 + LOCKS_LAST]
            ; je =>slow
            ; mov eax, [rsi * 8]
            ; mov edx, [r15 + LOCK_ID]
            ; xor edx, eax
            ; cmp eax, HEAP_BITS as i32
            ; jbe >exchange
            // Held: by this thread, and thinly, with room to count?
            ; test edx, !(HEAP_BITS | RECURSION_MASK) as i32
            ; jnz =>slow
            ; lea edx, [rax + RECURSION_ONE as i32]
            ; test edx, RECURSION_MASK as i32
            ; jz =>slow
            ; exchange:
            ; lock cmpxchg [rsi * 8], edx
            ; jne =>slow
            ; add rdi, HELD_SIZE
            ; mov [rdi + HELD_FRAME], rbp
            ; mov [rdi + HELD_OBJECT], esi
            ; mov [r15 + LOCKS_TOP], rdi
            ; =>done
        );
    }

    pub(super) fn unlock(&mut self) {
        self.check_not_null();
        let (slow, done) = self.detour(|emitter| emitter.call_runtime(slow_paths::unlock as *const ()));
        asm!(self
            ; mov esi, eax
            ; mov rdi, [r15 + LOCKS_TOP]
            ; cmp [rdi + HELD_FRAME], rbp
            ; jne =>slow
            ; cmp [rdi + HELD_OBJECT], esi
            ; jne =>slow
        );
        self.release_top_lock(slow);
        asm!(self; =>done);
    }

    pub(super) fn leave_locks(&mut self, synchronized: bool) {
        let (slow, done) = self.detour(|emitter| emitter.call_runtime(slow_paths::leave_locks as *const ()));
        asm!(self; mov rdi, [r15 + LOCKS_TOP]; cmp [rdi + HELD_FRAME], rbp);
        if synchronized {
            asm!(self; jne =>slow; cmp [rdi + HELD_FRAME - HELD_SIZE], rbp; je =>slow; mov esi, [rdi + HELD_OBJECT]);
            self.release_top_lock(slow);
        } else {
            asm!(self; je =>slow);
        }
        asm!(self; =>done);
    }

    /// `rdi` is the top of the lock stack, and `rsi` its object.
    fn release_top_lock(&mut self, slow: DynamicLabel) {
        asm!(self
            ; mov eax, [rsi * 8]
            ; test eax, INFLATED as i32
            ; jnz =>slow
            ; lea edx, [rax - RECURSION_ONE as i32]
            ; mov ecx, eax
            ; and ecx, HEAP_BITS as i32
            ; test eax, RECURSION_MASK as i32
            ; cmovz edx, ecx
            ; lock cmpxchg [rsi * 8], edx
            ; jne =>slow
            ; sub rdi, HELD_SIZE
            ; mov [r15 + LOCKS_TOP], rdi
        );
    }
}
