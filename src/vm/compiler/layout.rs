//! The offsets and constants that compiled code needs.

use std::mem::offset_of;

use cupping_heap::Tlab;

use crate::runtime::locks::{self, HeldLock};
use crate::{Class, Method, Thread};

macro_rules! offsets {
    ($($name:ident = $offset:expr;)*) => { $(pub const $name: i32 = $offset as i32;)* };
}

offsets! {
    THREAD_ALARM = offset_of!(Thread, alarm);
    THREAD_RESULT = offset_of!(Thread, result);
    THREAD_ARGUMENT_WORDS = offset_of!(Thread, argument_words);
    THREAD_EXCEPTION = offset_of!(Thread, pending_exception);
    THREAD_OBJECT = offset_of!(Thread, current);
    THREAD_LOCK_ID = offset_of!(Thread, lock_id);
    THREAD_LOCKS_TOP = offset_of!(Thread, locks.top);
    THREAD_LOCKS_LAST = offset_of!(Thread, locks.last);
    THREAD_TLAB_TOP = offset_of!(Thread, tlab) + offset_of!(Tlab, top);
    THREAD_TLAB_END = offset_of!(Thread, tlab) + offset_of!(Tlab, end);
    HELD_LOCK_SIZE = size_of::<HeldLock>();
    HELD_LOCK_FRAME = offset_of!(HeldLock, frame);
    HELD_LOCK_OBJECT = offset_of!(HeldLock, object);
    OBJECT_HASH = crate::runtime::object::HASH_OFFSET;
    OBJECT_CLASS = crate::runtime::object::CLASS_OFFSET;
    CLASS_COMPONENT = offset_of!(Class, component);
    CLASS_DISPLAY_OFFSET = offset_of!(Class, display_offset);
    CLASS_OTHER_SUPERS = offset_of!(Class, other_supers);
    CLASS_SELECTOR_TABLE = offset_of!(Class, selector_table);
    CLASS_MIRROR = offset_of!(Class, mirror);
    CLASS_HAS_FINALIZER = offset_of!(Class, has_finalizer);
    CLASS_VTABLE = size_of::<Class>();
    METHOD_COMPILED_ENTRY = offset_of!(Method, compiled_entry);
    LOCK_HEAP_BITS = locks::HEAP_BITS;
    LOCK_INFLATED = locks::INFLATED;
    LOCK_RECURSION_ONE = locks::RECURSION_ONE;
    LOCK_RECURSION_MASK = locks::RECURSION_MASK;
}

/// The value of the first box in a [`Class::box_cache`].
pub const LOWEST_CACHED_BOX: i64 = -128;

/// Where a register of an interpreted frame lies, from its frame pointer.
pub fn register_offset(method: &Method, register: super::Register) -> i32 {
    crate::runtime::frames::register_offset(register.into(), method.argument_count.into()) as i32
}

/// Where every subclass lists `class`, unless it is an interface, an array class or too deep.
pub fn display_offset(class: &Class) -> Option<i32> {
    class.is_in_display().then_some(class.display_offset as i32)
}
