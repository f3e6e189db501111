//! Handlers for fields, arrays, allocation and type tests. A reference is an address divided by 8.

use std::mem::offset_of;

use cupping_heap::{CARD_SHIFT, DIRTY_CARD, Tlab};
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::{CLASS_WORD, Emitter};
use crate::interpreter::slow_paths::{self, Fault};
use crate::metadata::op::{Bank, Storage, TypeTest};
use crate::{Class, Low, Thread, vm};

const TLAB_TOP: i32 = (offset_of!(Thread, tlab) + offset_of!(Tlab, top)) as i32;
const TLAB_END: i32 = (offset_of!(Thread, tlab) + offset_of!(Tlab, end)) as i32;
const COMPONENT: i32 = offset_of!(Class, component) as i32;
const DISPLAY_OFFSET: i32 = offset_of!(Class, display_offset) as i32;
const OTHER_SUPERS: i32 = offset_of!(Class, other_supers) as i32;

/// Emits a load into the accumulator from an address expression.
macro_rules! load_from {
    ($emitter:expr, $storage:expr, $($address:tt)*) => {
        match $storage {
            Storage::Boolean => asm!($emitter; movzx eax, BYTE [$($address)*]),
            Storage::Byte => asm!($emitter; movsx eax, BYTE [$($address)*]),
            Storage::Char => asm!($emitter; movzx eax, WORD [$($address)*]),
            Storage::Short => asm!($emitter; movsx eax, WORD [$($address)*]),
            Storage::Int | Storage::Reference => asm!($emitter; mov eax, [$($address)*]),
            Storage::Long => asm!($emitter; mov rax, [$($address)*]),
            Storage::Float => asm!($emitter; movss xmm0, DWORD [$($address)*]),
            Storage::Double => asm!($emitter; movsd xmm0, QWORD [$($address)*]),
        }
    };
}

impl Emitter {
    /// Loads from offset `rcx` of the object in `rax`.
    pub(super) fn load_at_offset(&mut self, storage: Storage) {
        load_from!(self, storage, rcx + rax * 8);
    }

    /// Stores `register` at the address in `rsi`, with the barriers that the store needs.
    pub(super) fn store_at_rsi(&mut self, storage: Storage, register: u8, volatile: bool) {
        match storage {
            Storage::Boolean => asm!(self; and Rd(register), 1; mov [rsi], Rb(register)),
            Storage::Byte => asm!(self; mov [rsi], Rb(register)),
            Storage::Char | Storage::Short => asm!(self; mov [rsi], Rw(register)),
            Storage::Int | Storage::Reference => asm!(self; mov [rsi], Rd(register)),
            Storage::Long => asm!(self; mov [rsi], Rq(register)),
            Storage::Float => asm!(self; movss DWORD [rsi], Rx(register)),
            Storage::Double => asm!(self; movsd QWORD [rsi], Rx(register)),
        }
        if storage == Storage::Reference {
            self.mark_card();
        }
        if volatile {
            self.fence();
        }
    }

    pub(super) fn mark_card(&mut self) {
        asm!(self; shr rsi, CARD_SHIFT as i8; mov BYTE [r14 + rsi], DIRTY_CARD as i8);
    }

    /// x86 reorders only a store with a later load, and a locked instruction is the cheapest way to prevent it.
    pub(super) fn fence(&mut self) {
        asm!(self; lock add DWORD [rsp - 64], 0);
    }

    pub(super) fn get_field(&mut self, storage: Storage) {
        self.check_not_null();
        asm!(self; mov ecx, [rbx + self.place.immediate(0)]);
        self.load_at_offset(storage);
    }

    pub(super) fn put_field(&mut self, storage: Storage, volatile: bool) {
        self.check_not_null();
        asm!(self; mov esi, [rbx + self.place.immediate(0)]; lea rsi, [rsi + rax * 8]);
        self.store_at_rsi(storage, 1, volatile);
    }

    pub(super) fn get_static(&mut self, storage: Storage) {
        let [mirror, offset] = [0, 1].map(|index| self.place.immediate(index));
        asm!(self; mov eax, [rbx + mirror]; mov eax, [rax]; mov ecx, [rbx + offset]);
        self.load_at_offset(storage);
    }

    pub(super) fn put_static(&mut self, storage: Storage, volatile: bool) {
        let [mirror, offset] = [0, 1].map(|index| self.place.immediate(index));
        asm!(self; mov ecx, [rbx + mirror]; mov ecx, [rcx]; mov esi, [rbx + offset]; lea rsi, [rsi + rcx * 8]);
        self.store_at_rsi(storage, 0, volatile);
    }

    pub(super) fn array_length(&mut self) {
        self.check_not_null();
        asm!(self; mov eax, [rax * 8 + Self::length_offset()]);
    }

    /// Checks the array in `rax` and the index in `rcx`, and leaves the elements' address in `rsi`.
    fn check_element(&mut self, storage: Storage) {
        self.check_not_null();
        let outside = self.fault(Fault::IndexOutOfBounds);
        let base = Self::array_base(storage.shift());
        let length = Self::length_offset() - base;
        asm!(self; lea rsi, [rax * 8 + base]; cmp ecx, [rsi + length]; jae =>outside);
    }

    pub(super) fn array_load(&mut self, storage: Storage) {
        self.check_element(storage);
        match storage.shift() {
            0 => load_from!(self, storage, rsi + rcx),
            1 => load_from!(self, storage, rsi + rcx * 2),
            2 => load_from!(self, storage, rsi + rcx * 4),
            _ => load_from!(self, storage, rsi + rcx * 8),
        }
    }

    pub(super) fn array_store(&mut self, storage: Storage) {
        self.check_element(storage);
        match storage.shift() {
            0 => asm!(self; add rsi, rcx),
            1 => asm!(self; lea rsi, [rsi + rcx * 2]),
            2 => asm!(self; lea rsi, [rsi + rcx * 4]),
            _ => asm!(self; lea rsi, [rsi + rcx * 8]),
        }
        if storage == Storage::Byte {
            let booleans = Low::new(vm().primitive_array(b'Z')).address() as i32;
            asm!(self; mov ecx, edx; and ecx, 1; cmp DWORD [rax * 8 + CLASS_WORD], booleans; cmove edx, ecx);
        }
        if storage == Storage::Reference {
            self.check_store();
        }
        self.store_at_rsi(storage, 2, false);
    }

    /// `aastore`'s test of the value in `rdx` against the array in `rax`. Keeps `rdx` and `rsi`.
    fn check_store(&mut self) {
        let wrong = self.fault(Fault::ArrayStore);
        let (search, fits) = self.detour(move |emitter| {
            asm!(emitter; push rsi; push rdx; mov esi, ecx);
            emitter.call_leaf(slow_paths::is_subtype as *const ());
            asm!(emitter; pop rdx; pop rsi; test al, al; mov eax, edx; jz =>wrong);
        });
        asm!(self
            ; test edx, edx
            ; jz =>fits
            ; mov ecx, [rax * 8 + CLASS_WORD]
            ; mov ecx, [rcx + COMPONENT]
            ; mov edi, [rdx * 8 + CLASS_WORD]
            ; cmp edi, ecx
            ; je =>fits
            ; mov eax, [rcx + DISPLAY_OFFSET]
            ; cmp ecx, [rdi + rax]
            ; jne =>search
            ; =>fits
        );
    }

    /// Claims `rdx` bytes for an object of class `rsi`, and leaves its address in `rax`. The buffer is already zero.
    fn bump(&mut self, full: DynamicLabel) {
        asm!(self
            ; mov rax, [r15 + TLAB_TOP]
            ; add rdx, rax
            ; cmp rdx, [r15 + TLAB_END]
            ; ja =>full
            ; mov [r15 + TLAB_TOP], rdx
            ; mov [rax + CLASS_WORD], esi
        );
    }

    pub(super) fn new_instance(&mut self) {
        let (full, done) = self.detour(|emitter| emitter.call_runtime(slow_paths::new_instance as *const ()));
        let [class, size] = [0, 1].map(|index| self.place.immediate(index));
        asm!(self; mov esi, [rbx + class]; mov edx, [rbx + size]);
        self.bump(full);
        asm!(self; shr rax, 3; =>done);
    }

    pub(super) fn new_array(&mut self, element_shift: u8) {
        let (slow, done) = self.detour(|emitter| {
            asm!(emitter; mov edx, ecx);
            emitter.call_runtime(slow_paths::new_array as *const ());
        });
        asm!(self
            ; mov ecx, eax
            ; mov esi, [rbx + self.place.immediate(0)]
            ; test eax, eax
            ; js =>slow
            ; shl rax, element_shift as i8
            ; lea rdx, [rax + Self::array_base(element_shift) + 7]
            ; and rdx, -8
        );
        self.bump(slow);
        asm!(self; mov [rax + Self::length_offset()], ecx; shr rax, 3; =>done);
    }

    pub(super) fn new_multi_array(&mut self, dimensions: u8) {
        asm!(self; mov esi, [rbx + self.place.immediate(0)]; mov rdx, rsp; mov ecx, dimensions.into());
        self.call_runtime(slow_paths::new_multi_array as *const ());
    }

    /// Tests the non-null object in `rax` against the instruction's class, in `rcx`. Keeps both.
    fn test_type(&mut self, test: TypeTest, no: DynamicLabel) {
        let [class, display_offset] = [0, 1].map(|index| self.place.immediate(index));
        asm!(self; mov edi, [rax * 8 + CLASS_WORD]; mov ecx, [rbx + class]);
        self.count_class(7);
        match test {
            TypeTest::Display => asm!(self; mov edx, [rbx + display_offset]; cmp ecx, [rdi + rdx]; jne =>no),
            TypeTest::Search => asm!(self
                ; mov rdi, [rdi + OTHER_SUPERS]
                ; next:
                ; mov edx, [rdi]
                ; add rdi, 4
                ; test edx, edx
                ; jz =>no
                ; cmp edx, ecx
                ; jne <next
            ),
            TypeTest::General => {
                let (ask, yes) = self.detour(move |emitter| {
                    asm!(emitter; push rax; push rcx; mov esi, ecx);
                    emitter.call_leaf(slow_paths::is_subtype as *const ());
                    asm!(emitter; test al, al; pop rcx; pop rax; jz =>no);
                });
                asm!(self; cmp edi, ecx; jne =>ask; =>yes);
            }
        }
    }

    pub(super) fn check_cast(&mut self, test: TypeTest) {
        let (wrong, done) = (self.fault(Fault::ClassCast), self.code.new_dynamic_label());
        asm!(self; test eax, eax; jz =>done);
        self.test_type(test, wrong);
        asm!(self; =>done);
    }

    pub(super) fn instance_of(&mut self, test: TypeTest) {
        let (no, done) = (self.code.new_dynamic_label(), self.code.new_dynamic_label());
        asm!(self; test eax, eax; jz =>done);
        self.test_type(test, no);
        asm!(self; mov eax, 1; jmp =>done; =>no; xor eax, eax; =>done);
    }

    /// The storage that moves the same bits through general registers.
    pub(super) fn as_integer(storage: Storage) -> Storage {
        match (storage.bank(), storage.shift()) {
            (Bank::General, _) => storage,
            (Bank::Float, 2) => Storage::Int,
            (Bank::Float, _) => Storage::Long,
        }
    }
}
