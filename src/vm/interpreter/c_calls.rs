//! Calls to and from C functions whose signatures are known only at run time.

use super::x64::Stub;
use crate::vm;

/// The registers that pass arguments, by their numbers in machine code. `rax` tells a variadic function of its floats.
pub(super) const INTEGER_REGISTERS: [u8; 7] = [7, 6, 2, 1, 8, 9, 0];

/// The registers of a System V call.
#[repr(C)]
#[derive(Default)]
pub struct CFrame {
    pub(super) integers: [u64; INTEGER_REGISTERS.len()],
    pub floats: [u64; 8],
    /// `rax` and `rdx`.
    pub integer_results: [u64; 2],
    pub float_results: [u64; 2],
}

impl CFrame {
    pub fn integer_argument(&mut self, register: u8) -> &mut u64 {
        &mut self.integers[INTEGER_REGISTERS.iter().position(|&it| it == register).expect("C passes arguments there")]
    }

    /// # Safety
    /// `function` is a C function that takes these registers and stack words.
    pub unsafe fn call(&mut self, function: usize, stack: &[u64]) {
        type Stub = unsafe extern "C" fn(usize, &mut CFrame, *const u64, usize);
        // SAFETY: the stub has this signature, and the caller vouches for the function's.
        unsafe {
            std::mem::transmute::<usize, Stub>(vm().handlers.call_c_stub())(function, self, stack.as_ptr(), stack.len())
        }
    }
}

/// A call whose arguments go where C puts plain words and numbers.
#[derive(Default)]
pub struct CCall {
    frame: CFrame,
    integers: usize,
    floats: usize,
    stack: Vec<u64>,
}

impl CCall {
    #[inline]
    pub fn push(&mut self, word: u64, is_float: bool) {
        let (registers, used) = match is_float {
            true => (&mut self.frame.floats[..], &mut self.floats),
            false => (&mut self.frame.integers[..INTEGER_REGISTERS.len() - 1], &mut self.integers),
        };
        match registers.get_mut(*used) {
            Some(register) => (*register, *used) = (word, *used + 1),
            None => self.stack.push(word),
        }
    }

    /// Returns the integer and the floating-point result, of which the caller knows which is meant.
    ///
    /// # Safety
    /// `function` is a C function that takes the arguments.
    #[inline]
    pub unsafe fn call(&mut self, function: usize) -> (u64, u64) {
        // SAFETY: the caller's promise.
        unsafe { self.frame.call(function, &self.stack) };
        (self.frame.integer_results[0], self.frame.float_results[0])
    }
}

/// The address of a C function of any signature, which passes its registers and its stack arguments to `function`.
pub fn c_callback<T>(function: unsafe extern "C" fn(&T, &mut CFrame, *const u64), context: &'static T) -> usize {
    vm().handlers.stub(Stub::Callback { function: function as usize, context: std::ptr::from_ref(context) as usize })
        as usize
}
