//! Calls to and from C functions whose signatures are known only at run time.

use super::Stub;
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

/// Each argument is a word, and whether it is a `float` or `double`. Returns the integer and the floating-point result,
/// of which the caller knows which is meant.
///
/// # Safety
/// `function` is a C function that takes these arguments.
pub unsafe fn call_c_function(function: usize, arguments: impl Iterator<Item = (u64, bool)>) -> (u64, u64) {
    let (mut frame, mut stack) = (CFrame::default(), smallvec::SmallVec::<[u64; 8]>::new());
    let mut free = [frame.integers[..INTEGER_REGISTERS.len() - 1].iter_mut(), frame.floats.iter_mut()];
    for (word, is_float) in arguments {
        match free[usize::from(is_float)].next() {
            Some(register) => *register = word,
            None => stack.push(word),
        }
    }
    // SAFETY: the caller's promise.
    unsafe { frame.call(function, &stack) };
    (frame.integer_results[0], frame.float_results[0])
}

/// The address of a C function of any signature, which passes its registers and its stack arguments to `function`.
pub fn c_callback<T>(function: unsafe extern "C" fn(&T, &mut CFrame, *const u64), context: &'static T) -> usize {
    vm().handlers.stub(Stub::Callback { function: function as usize, context: std::ptr::from_ref(context) as usize })
        as usize
}
