//! The runtime as compiled code calls it. References cross this boundary compressed.

use std::sync::atomic::Ordering;

use super::deoptimize::deoptimize;
use crate::interpreter::slow_paths;
use crate::interpreter::x64::{Adapter, Stub};
use crate::runtime::object::CLASS_OFFSET;
use crate::{Class, Low, Object, Thread, vm};

/// Unless it says otherwise, an entry keeps every register, ignores its first argument, may collect, and leaves its
/// result in the thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Entry {
    /// The alarm at a method's entry. A nonzero result means that it has thrown.
    Enter,
    /// The alarm in a loop. A nonzero result asks the code to exit.
    Poll,
    /// `(class, length)`, which is ignored for an instance. The result is null if the heap is exhausted.
    Allocate,
    /// `(array class, address of a word for each length, count)`. It may throw.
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
    /// A C function of `(ignored, saved words, exit)`, which returns the method's result as a word.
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

extern "C" fn poll(t: &Thread) -> u64 {
    t.alarm.store(t.stack_limit.get(), Ordering::SeqCst);
    t.poll();
    let is_wanted = t.is_suspended() || t.async_exception.get().is_some() || t.has_faulted.load(Ordering::SeqCst);
    if is_wanted {
        t.sound_alarm();
    }
    (is_wanted | t.must_reread_memory.swap(false, Ordering::Relaxed)).into()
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
    let layout = vm().layout;
    let size = if class.is_array() {
        layout.array_size(class.shape.element_shift, length)
    } else {
        class.shape.instance_size as usize
    };
    let fits = !class.is_array() || length <= layout.max_array_length();
    let object = fits.then(|| t.allocate_slowly(class, size).ok()).flatten().inspect(|object| {
        object.set(CLASS_OFFSET, Low::new(class).address());
        if class.is_array() {
            object.set(layout.length_offset, length);
        } else {
            // The code takes a new instance to be young, and marks no cards for its first stores.
            vm().heap.mark_cards(object.address(), size);
        }
    });
    Object::to_bits(object).into()
}
