//! The runtime as compiled code calls it. References cross this boundary compressed.

use std::sync::atomic::Ordering;

use super::deoptimize::deoptimize;
use crate::interpreter::slow_paths;
use crate::interpreter::x64::{Adapter, Stub};
use crate::{Class, Object, Thread, vm};

/// Unless it says otherwise, an entry keeps every register, ignores its first argument, may collect, and leaves its
/// result in the thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Entry {
    /// The alarm at a method's entry. A nonzero result means that it has thrown.
    Enter,
    /// The alarm in a loop. A nonzero result asks the code to exit.
    Poll,
    /// `(class, length)`, which is ignored for an instance. The result is null if the heap is exhausted, or if the
    /// code must exit.
    Allocate,
    /// `(array class, address of the thread's argument words, count)`. It may throw.
    NewMultiArray,
    /// `(object, frame)`
    Lock,
    /// Releases the newest lock. It does not collect.
    Unlock,
    /// `(fault, object, detail)`. It throws.
    Fault,
    /// `(class, selector)`. It gives the method, or throws.
    Select,
    /// `(object)`. It may throw.
    RegisterFinalizer,
    /// `(class, class)`. It does not collect.
    IsSubtype,
    /// A C function of `(exit)`, which returns the method's result as a word.
    Exit,
    /// C functions of two numbers.
    FloatRemainder,
    DoubleRemainder,
}

impl Entry {
    pub fn address(self) -> usize {
        let address_of = |adapter| vm().handlers.stub(Stub::Adapter(adapter)) as usize;
        let function = match self {
            Entry::Exit => return address_of(Adapter::Deoptimize(deoptimize as *const () as usize)),
            Entry::FloatRemainder => return slow_paths::float_remainder as *const () as usize,
            Entry::DoubleRemainder => return slow_paths::double_remainder as *const () as usize,
            Entry::IsSubtype => is_subtype as *const (),
            Entry::Enter => enter as *const (),
            Entry::Poll => poll as *const (),
            Entry::Allocate => allocate as *const (),
            Entry::NewMultiArray => slow_paths::new_multi_array as *const (),
            Entry::Lock => slow_paths::LOCK as *const (),
            Entry::Unlock => unlock as *const (),
            Entry::Fault => slow_paths::fault as *const (),
            Entry::Select => slow_paths::select as *const (),
            Entry::RegisterFinalizer => slow_paths::register_finalizer as *const (),
        };
        address_of(Adapter::Runtime(function as usize))
    }
}

/// Whether what the calling code has assumed or read before a safepoint may no longer be so.
fn must_exit(t: &Thread) -> bool {
    t.must_reread_memory.swap(false, Ordering::Relaxed) || !t.compiled_caller().1.is_valid()
}

extern "C" fn poll(t: &Thread) -> u64 {
    t.answer_alarm();
    let is_wanted = t.is_suspended() || t.async_exception.get().is_some() || t.has_faulted.load(Ordering::SeqCst);
    if is_wanted {
        t.sound_alarm();
    }
    (is_wanted | must_exit(t)).into()
}

extern "C" fn enter(t: &Thread) -> u64 {
    if t.last_frame.get() < t.stack_limit.get() {
        slow_paths::stack_overflow(t, 0);
        return t.check().is_err().into();
    }
    (poll(t) != 0 && t.check_async_exception().is_err()).into()
}

extern "C" fn unlock(t: &Thread) {
    t.release_newest_lock();
}

extern "C" fn is_subtype(_: &Thread, class: &Class, other: &Class) -> bool {
    class.is_subtype_of(other)
}

extern "C" fn allocate(t: &Thread, class: &'static Class, length: u32) -> u64 {
    let length = class.is_array().then_some(length);
    if length.is_some_and(|length| length > vm().layout.max_array_length()) {
        return 0;
    }
    let Ok(object) = t.allocate_slowly(class, length) else { return 0 };
    if length.is_none() {
        // The code takes a new instance to be young, and marks no cards for its first stores.
        vm().heap.mark_cards(object.address(), class.shape.instance_size as usize);
    }
    if must_exit(t) { 0 } else { Object::to_bits(Some(object)).into() }
}
