//! A Java thread's state inside the VM.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, AtomicUsize};

use cupping_heap::Tlab;

use super::handles::HandleStack;
use super::locks::LockStack;
use super::mount::Mount;
use super::parking::Event;
use super::thread_state::Waits;
use crate::{Handle, Object, Slot, vm};

/// It also bounds the time to reach a safepoint. A prime does not fall into step with a loop.
const MAX_TICKS_PER_POLL: u32 = 1021;

/// An array has at most 255 dimensions, and a method as many arguments.
const MAX_ARGUMENT_WORDS: usize = 255;

thread_local! {
    static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

/// Generated code reads these fields, and a `JNIEnv*` is the address of the first.
///
/// The structure is never freed, only reused, so waking a thread that has just ended is harmless.
#[repr(C)]
pub struct Thread {
    pub jni_functions: *const c_void,
    /// Java frames may not go below this address. The VM and native code use the rest of the stack.
    pub(crate) stack_limit: Cell<usize>,
    /// What compiled code compares the stack pointer with: the limit, or the largest address to make it poll.
    pub(crate) alarm: AtomicUsize,
    /// What the runtime last returned to compiled code.
    pub(crate) result: Cell<u64>,
    /// The newest Java frame, whenever the thread is outside Java code.
    pub(crate) last_frame: Cell<usize>,
    pub(crate) pending_exception: Slot,
    /// The `java.lang.Thread`.
    pub(crate) object: Slot,
    /// The same, or the virtual thread that it carries.
    pub(crate) current: Slot,
    pub scoped_value_cache: Slot,
    /// The thread's number, or that of its virtual thread, placed as in a lock word.
    pub(crate) lock_id: AtomicU32,
    /// The number that the last virtual thread had, or 0.
    pub(crate) spare_lock_id: Cell<u32>,
    /// The innermost continuation, and the one that is a virtual thread.
    pub(crate) mount: Cell<*const Mount>,
    pub(crate) virtual_mount: Cell<*const Mount>,
    /// How many calls from Rust to Java are under way.
    pub(crate) native_depth: Cell<u32>,
    /// Makes compiled code exit at its next poll in a loop.
    pub(crate) must_reread_memory: AtomicBool,
    /// Calls and loop iterations left until the next poll.
    pub(crate) ticks: Cell<u32>,
    pub(crate) ticks_per_poll: u32,
    pub(crate) text_anchor: usize,
    pub(crate) locks: LockStack,
    pub(crate) tlab: UnsafeCell<Tlab>,
    pub handles: HandleStack,
    /// Where the local handles of the newest native call or JNI local frame begin.
    pub handle_floor: Cell<usize>,
    /// How many JNI critical regions are open. The thread stays running inside them, which holds off collections.
    pub critical_regions: Cell<u32>,
    /// An exception that `Thread.stop` wants thrown.
    pub(crate) async_exception: Slot,
    /// An access through `Unsafe` has faulted, and the thread has not thrown for it yet.
    pub(crate) has_faulted: AtomicBool,
    pub(crate) suspended: AtomicBool,
    pub(crate) running: AtomicBool,
    pub(crate) daemon: AtomicBool,
    pub(crate) os_id: AtomicI32,
    /// Heap bytes that earlier threads in this structure allocated.
    pub(crate) allocated_before: AtomicU64,
    pub(crate) park_event: Event,
    pub(crate) wait_event: Event,
    pub(crate) notified: AtomicBool,
    pub waits: Waits,
    /// The classes whose supertypes this thread is loading, by loader, to detect circularity.
    pub(crate) defining: RefCell<Vec<(u32, Box<[u8]>)>>,
    /// The handlers of instructions that use a class which this thread is initializing, so that others must still wait.
    /// The key is the instruction's address, and the count of unloaded classes since addresses are reused.
    pub(crate) provisional_handlers: RefCell<hashbrown::HashMap<(usize, u64), u32>>,
    hash_state: Cell<u32>,
    /// It will never run again, since the process is ending.
    pub(crate) is_held_for_good: AtomicBool,
    /// Where compiled code puts the arguments of a leaf, or the lengths of an array. Unlike a place in its own frame,
    /// this leaves no address in the frame for a continuation to adjust.
    pub(crate) argument_words: [Cell<u64>; MAX_ARGUMENT_WORDS],
}

// SAFETY: the cells are used by the thread itself, and by others only while it is stopped at a safepoint.
unsafe impl Sync for Thread {}

impl PartialEq for Thread {
    fn eq(&self, other: &Thread) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Thread {
    pub(crate) fn new(number: u32, jni_functions: *const c_void) -> std::io::Result<Thread> {
        Ok(Thread {
            jni_functions,
            stack_limit: Cell::new(0),
            alarm: AtomicUsize::new(0),
            result: Cell::new(0),
            last_frame: Cell::new(0),
            pending_exception: Slot::empty(),
            object: Slot::empty(),
            current: Slot::empty(),
            scoped_value_cache: Slot::empty(),
            lock_id: AtomicU32::new(super::locks::owner_bits(number)),
            spare_lock_id: Cell::new(0),
            mount: Cell::new(std::ptr::null()),
            virtual_mount: Cell::new(std::ptr::null()),
            native_depth: Cell::new(0),
            must_reread_memory: AtomicBool::new(false),
            ticks: Cell::new(0),
            ticks_per_poll: ticks_per_poll(),
            text_anchor: text_anchor(),
            locks: LockStack::default(),
            tlab: UnsafeCell::default(),
            handles: HandleStack::new()?,
            handle_floor: Cell::new(0),
            critical_regions: Cell::new(0),
            async_exception: Slot::empty(),
            has_faulted: AtomicBool::new(false),
            suspended: AtomicBool::new(false),
            running: AtomicBool::new(false),
            daemon: AtomicBool::new(false),
            os_id: AtomicI32::new(0),
            allocated_before: AtomicU64::new(0),
            park_event: Event::default(),
            wait_event: Event::default(),
            notified: AtomicBool::new(false),
            waits: Waits::default(),
            defining: RefCell::default(),
            provisional_handlers: RefCell::default(),
            hash_state: Cell::new(number.wrapping_mul(0x9e37_79b9) | 1),
            is_held_for_good: AtomicBool::new(false),
            argument_words: [const { Cell::new(0) }; MAX_ARGUMENT_WORDS],
        })
    }

    /// The calling thread, if it is attached to the VM.
    #[inline]
    pub fn current() -> Option<&'static Thread> {
        CURRENT.get()
    }

    pub(crate) fn set_current(thread: Option<&'static Thread>) {
        CURRENT.set(thread);
    }

    pub(crate) fn as_static(&self) -> &'static Thread {
        // SAFETY: threads are leaked when they are made.
        unsafe { &*std::ptr::from_ref(self) }
    }

    /// The `java.lang.Thread`, which is absent only while the thread is being attached.
    pub fn java_thread(&self) -> Option<Object> {
        self.object.get()
    }

    #[inline]
    pub fn local(&self, object: Object) -> Handle {
        self.handles.push(object)
    }

    /// Ends the local handles that `work` makes.
    #[inline]
    pub fn scope<R>(&self, work: impl FnOnce() -> R) -> R {
        let mark = self.handles.mark();
        let result = work();
        self.handles.release(mark);
        result
    }

    /// A nonzero 31-bit number, from a xorshift generator.
    pub(crate) fn next_identity_hash(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.hash_state.set(state);
        (state >> 1).max(1)
    }

    /// The allocation buffer. The borrow must end before anything else allocates or collects.
    #[allow(clippy::mut_from_ref)]
    #[inline]
    pub(crate) fn tlab(&self) -> &mut Tlab {
        // SAFETY: see the `Sync` implementation; callers keep the borrow to one expression.
        unsafe { &mut *self.tlab.get() }
    }
}

fn ticks_per_poll() -> u32 {
    vm().settings.compilation.as_ref().map_or(MAX_TICKS_PER_POLL, |it| (it.threshold / 4).clamp(1, MAX_TICKS_PER_POLL))
}

/// An address in the executable, from which handlers find its functions.
pub(crate) fn text_anchor() -> usize {
    static ANCHOR: u8 = 0;
    &raw const ANCHOR as usize
}
