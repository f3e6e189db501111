//! C functions that take any number of arguments.

/// A C variadic function with `fixed` integer parameters, which passes them and a `va_list` to `target`.
/// Stable Rust cannot define one. `list` is the register of the parameter after the fixed ones.
macro_rules! variadic {
    ($(#[$attribute:meta])* fn $name:ident $(<$generic:ident: $bound:ident>)? ($fixed:literal, $list:literal) => $target:expr) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name $(<$generic: $bound>)? () {
            std::arch::naked_asm!(
                "sub rsp, 216",
                "mov [rsp + 32], rdi", "mov [rsp + 40], rsi", "mov [rsp + 48], rdx",
                "mov [rsp + 56], rcx", "mov [rsp + 64], r8", "mov [rsp + 72], r9",
                "movaps [rsp + 80], xmm0", "movaps [rsp + 96], xmm1", "movaps [rsp + 112], xmm2",
                "movaps [rsp + 128], xmm3", "movaps [rsp + 144], xmm4", "movaps [rsp + 160], xmm5",
                "movaps [rsp + 176], xmm6", "movaps [rsp + 192], xmm7",
                "mov dword ptr [rsp], {taken}", "mov dword ptr [rsp + 4], 48",
                "lea rax, [rsp + 224]", "mov [rsp + 8], rax",
                "lea rax, [rsp + 32]", "mov [rsp + 16], rax",
                concat!("mov ", $list, ", rsp"),
                "call {target}",
                "add rsp, 216",
                "ret",
                taken = const 8 * $fixed,
                target = sym $target,
            )
        }
    };
}

/// The System V x86-64 `va_list`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    registers: *const u8,
}

impl VaList {
    /// # Safety
    /// Another argument of that sort follows.
    pub unsafe fn next(&mut self, is_float: bool) -> u64 {
        let (offset, end, size) =
            if is_float { (&mut self.float_offset, 176, 16) } else { (&mut self.integer_offset, 48, 8) };
        // SAFETY: the caller's promise.
        unsafe {
            if *offset < end {
                *offset += size;
                return self.registers.add((*offset - size) as usize).cast::<u64>().read();
            }
            self.stack = self.stack.add(1);
            self.stack.sub(1).read()
        }
    }
}
