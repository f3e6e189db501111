//! The functions that handlers and stubs call. One that throws leaves the exception pending, and its result is unused.

use std::sync::atomic::Ordering;

use cupping_classfile::flags;

use super::x64::Stub;
use super::{fuse, quicken, translate};
use crate::loading::select::throw_abstract;
use crate::metadata::selector::Selector;
use crate::{Class, Dispatch, JResult, Low, Mark, Method, Object, Thread, known, vm};

/// Method entries and loop iterations between polls. It bounds the time to reach a safepoint.
pub(super) const TICKS_PER_POLL: u32 = 1021;
/// How far below the limit the JDK's critical sections may go, so that an overflow does not leave a lock half taken.
const RESERVED_STACK: usize = 16 * 1024;
/// How many frames above such a section are searched for it.
const RESERVED_DEPTH: usize = 24;

#[repr(u32)]
#[derive(Clone, Copy)]
pub(super) enum Fault {
    NullPointer,
    DivideByZero,
    /// With the array and the index.
    IndexOutOfBounds,
    /// With the value.
    ArrayStore,
    /// With the object and the class.
    ClassCast,
}

fn run<R: Default>(t: &Thread, work: impl FnOnce() -> JResult<R>) -> R {
    t.scope(work).unwrap_or_default()
}

fn bits(object: Object) -> u64 {
    object.0.bits().into()
}

fn address(method: &'static Method) -> u32 {
    Low::new(method).address()
}

pub(super) extern "C" fn fault(t: &Thread, fault: Fault, object: Option<Object>, detail: u32) {
    match (fault, object) {
        (Fault::DivideByZero, _) => t.throw(&known::ARITHMETIC_EXCEPTION, "/ by zero"),
        (Fault::NullPointer, _) | (_, None) => t.throw_null_pointer(),
        (Fault::IndexOutOfBounds, Some(array)) => {
            let message = format!("Index {} out of bounds for length {}", detail as i32, array.length());
            t.throw(&known::ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, message)
        }
        (Fault::ArrayStore, Some(value)) => t.throw(&known::ARRAY_STORE_EXCEPTION, value.class()),
        (Fault::ClassCast, Some(object)) => {
            // SAFETY: the handler passes the class that it tested against.
            let target: &Class = unsafe { Low::from_address(detail) }.expect("a cast has a class").get();
            let (class, places) = (object.class(), object.class().whereabouts_with(target));
            t.throw(&known::CLASS_CAST_EXCEPTION, format!("class {class} cannot be cast to class {target} ({places})"))
        }
    };
}

pub(super) extern "C" fn resolve(t: &Thread, handler: u32) -> u32 {
    run(t, || quicken::quicken(t, handler))
}

/// Returns the handler of the current instruction, which starts again.
pub(super) extern "C" fn poll(t: &Thread) -> u32 {
    let frame = t.top_frame();
    let translation = frame.method.translation.get().expect("only translated code polls");
    fuse::sample(frame.method, translation);
    t.poll();
    run(t, || t.check_async_exception().map(|()| translation.word(translation.position_of(frame.ip()))))
}

/// Throws, unless the new frame may use the reserved stack. Then it returns the frame's size.
pub(super) extern "C" fn stack_overflow(t: &Thread, frame_size: u32) -> u64 {
    let fits = t.top_frame().id() - frame_size as usize + RESERVED_STACK > t.stack_limit.get();
    let mut callers = t.all_frames().skip(1).take(RESERVED_DEPTH);
    if !(fits && callers.any(|frame| frame.method.has_mark(Mark::ReservedStackAccess))) {
        t.throw_stack_overflow();
    }
    frame_size.into()
}

/// The instruction that handles the pending exception in the top frame, or 0 after releasing the frame's locks.
pub(super) extern "C" fn find_handler(t: &Thread) -> u32 {
    let frame = t.top_frame();
    let Some((translation, site)) = frame.site() else { return 0 };
    for handler in translation.handlers_of(site) {
        t.poll();
        let catches = handler.catch_type == 0
            || t.scope(|| {
                let exception = t.take_exception().expect("an exception is being thrown");
                // If the class cannot be resolved, that error is thrown instead, to the handlers that remain.
                frame.method.class().resolve_class(t, handler.catch_type).is_ok_and(|class| {
                    t.throw_object(exception.object());
                    exception.class().is_subtype_of(class)
                })
            });
        if catches {
            return translation.address_of(handler.position as usize);
        }
    }
    if t.release_locks_of(frame.id()) > usize::from(frame.method.has_flag(flags::SYNCHRONIZED)) {
        t.throw_bare(&known::ILLEGAL_MONITOR_STATE_EXCEPTION);
    }
    0
}

pub(super) extern "C" fn lock(t: &Thread, object: Object) {
    t.scope(|| t.lock_in_frame(t.local(object), t.last_frame.get()));
}

pub(super) extern "C" fn unlock(t: &Thread, object: Object) {
    run(t, || t.unlock_in_frame(object, t.last_frame.get()));
}

pub(super) extern "C" fn leave_locks(t: &Thread) {
    let frame = t.top_frame();
    if t.release_locks_of(frame.id()) != usize::from(frame.method.has_flag(flags::SYNCHRONIZED)) {
        t.throw_bare(&known::ILLEGAL_MONITOR_STATE_EXCEPTION);
    }
}

pub(super) extern "C" fn new_instance(t: &Thread, class: &'static Class) -> u64 {
    run(t, || t.allocate(class, class.shape.instance_size as usize).map(bits))
}

pub(super) extern "C" fn new_array(t: &Thread, class: &'static Class, length: i32) -> u64 {
    run(t, || t.allocate_array(class, t.array_length(length)?).map(bits))
}

pub(super) unsafe extern "C" fn new_multi_array(
    t: &Thread,
    class: &'static Class,
    words: *const u64,
    count: u32,
) -> u64 {
    // SAFETY: the handler has put this many lengths there.
    let words = unsafe { std::slice::from_raw_parts(words, count as usize) };
    let lengths: smallvec::SmallVec<[i32; 4]> = words.iter().map(|&word| word as i32).collect();
    run(t, || t.new_multi_array(class, &lengths).map(|array| bits(array.object())))
}

pub(super) extern "C" fn register_finalizer(t: &Thread, object: Object) {
    run(t, || known::REGISTER_FINALIZER.call(t, &[t.local(object).into()]).map(drop));
}

pub(super) extern "C" fn select(t: &Thread, receiver: &'static Class, selector: &'static Selector) -> u32 {
    run(t, || selector.select(t, receiver).map(address))
}

pub(super) extern "C" fn is_subtype(class: &Class, other: &Class) -> bool {
    class.is_subtype_of(other)
}

pub(super) extern "C" fn float_remainder(left: f32, right: f32) -> f32 {
    left % right
}

pub(super) extern "C" fn double_remainder(left: f64, right: f64) -> f64 {
    left % right
}

/// # Safety
/// `arguments` holds at least `index + 1` words, and that one is a reference.
unsafe fn reference_argument(arguments: *const u64, index: usize) -> Option<Object> {
    // SAFETY: the caller's promise.
    Object::from_bits(unsafe { *arguments.add(index) } as u32)
}

/// The method that a `linkTo` stub could not find by itself.
pub(super) unsafe extern "C" fn link_to(t: &Thread, arguments: *const u64, linker: &'static Method) -> u32 {
    // SAFETY: these linkers take a receiver first and a resolved `MemberName` last.
    let [receiver, member] =
        [0, usize::from(linker.argument_count) - 1].map(|it| unsafe { reference_argument(arguments, it) });
    run(t, || {
        let method = member.and_then(Method::of_member_name);
        let (Some(receiver), Some(member), Some(method)) = (receiver, member, method) else {
            return Err(t.throw_null_pointer());
        };
        // SAFETY: resolving the member stored its dispatch there.
        let dispatch = unsafe { Dispatch::from_bits(member.get(&known::MEMBER_NAME_INDEX)) };
        dispatch.select(t, method, receiver.class()).map(address)
    })
}

/// Gives a method its entry, at its first call.
pub(super) unsafe extern "C" fn prepare(t: &Thread, arguments: *const u64, method: &'static Method) -> u32 {
    run(t, || {
        let vm = vm();
        let entry = if method.is_abstract() {
            // SAFETY: an abstract method has a receiver.
            let receiver = unsafe { reference_argument(arguments, 0) }.map_or(method.class(), Object::class);
            return Err(throw_abstract(t, receiver, method, None));
        } else if method.is_native() {
            method.function.store(vm.hooks.bind_native(t, method)? as usize, Ordering::Release);
            vm.handlers.stub(Stub::Native)
        } else {
            translate::translation_of(t, method)?.word(0)
        };
        if let Some(leaf) = method.class().loader.is_boot().then(|| vm.hooks.leaf(method)).flatten() {
            method.leaf.store(leaf as usize, Ordering::Release);
        }
        method.set_entry(entry);
        if method.leaf.load(Ordering::Relaxed) != 0 {
            method.entry.store(vm.handlers.stub(Stub::Leaf), Ordering::Release);
        }
        Ok(address(method))
    })
}

impl Method {
    /// Sets the code that builds the method's frame and runs it.
    pub(super) fn set_entry(&self, entry: u32) {
        self.full_entry.store(entry, Ordering::Release);
        if self.leaf.load(Ordering::Relaxed) == 0 {
            self.entry.store(entry, Ordering::Release);
        }
    }
}
