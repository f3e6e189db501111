//! The functions that handlers and stubs call. One that throws leaves the exception pending, and its result is unused.

use std::sync::atomic::Ordering;

use cupping_classfile::flags;

use super::x64::{Adapter, Stub};
use super::{fuse, quicken, translate};
use crate::continuation::guests::Lock;
use crate::continuation::switching::suspendable;
use crate::loading::polymorphic::polymorphic_declaration;
use crate::loading::select::throw_no_body;
use crate::metadata::selector::Selector;
use crate::metadata::translation::Event;
use crate::{Class, Dispatch, JResult, Low, Mark, Method, NativeFunction, Object, Thread, known, vm};

/// How far below the limit the JDK's critical sections may go, so that an overflow does not leave a lock half taken.
const RESERVED_STACK: usize = 16 * 1024;
/// How many frames above such a section are searched for it.
const RESERVED_DEPTH: usize = 24;

#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Fault {
    NullPointer,
    DivideByZero,
    /// With the array and the index.
    IndexOutOfBounds,
    /// With the value.
    ArrayStore,
    /// With the object and the class.
    ClassCast,
    /// With the length.
    NegativeLength,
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

fn note(t: &Thread, event: Event) {
    t.top_frame().site().inspect(|(_, site)| site.note(event));
}

pub(crate) extern "C" fn fault(t: &Thread, fault: Fault, object: Option<Object>, detail: u32) {
    note(t, Event::Fault);
    match (fault, object) {
        (Fault::NegativeLength, _) => t.throw(&known::NEGATIVE_ARRAY_SIZE_EXCEPTION, detail as i32),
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

pub(crate) extern "C" fn resolve(t: &Thread, handler: u32) -> u32 {
    run(t, || quicken::quicken(t, handler))
}

/// Returns the handler of the current instruction, which starts again, or the way into compiled code from there.
pub(crate) extern "C" fn poll(t: &Thread) -> u32 {
    let frame = t.top_frame();
    let translation = frame.method.translation.get().expect("only translated code polls");
    let position = translation.position_of(frame.ip());
    fuse::sample(frame.method, translation);
    t.answer_alarm();
    run(t, || {
        t.check_async_exception()?;
        Ok(vm().tiering.sample(t, frame, translation, position).unwrap_or_else(|| translation.word(position)))
    })
}

/// Throws, unless the new frame may use the reserved stack. Then it returns the frame's size.
pub(crate) extern "C" fn stack_overflow(t: &Thread, frame_size: u32) -> u64 {
    let fits = t.last_frame.get() - frame_size as usize + RESERVED_STACK > t.stack_limit.get();
    let mut callers = t.frames().skip(1).take(RESERVED_DEPTH);
    if !(fits && callers.any(|frame| frame.method.has_mark(Mark::ReservedStackAccess))) {
        t.throw_stack_overflow();
    }
    frame_size.into()
}

/// The instruction that handles the pending exception in the top frame, or 0 after releasing the frame's locks.
pub(crate) extern "C" fn find_handler(t: &Thread) -> u32 {
    let frame = t.top_frame();
    let Some((translation, site)) = frame.site() else { return 0 };
    site.note(Event::Exception);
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

/// Takes the object and the frame.
pub(crate) const LOCK: NativeFunction = suspendable::<Lock>;

pub(crate) extern "C" fn unlock(t: &Thread, object: Object) {
    run(t, || t.unlock_in_frame(object, t.top_frame().id()));
}

pub(crate) extern "C" fn leave_locks(t: &Thread) {
    let frame = t.top_frame();
    if t.release_locks_of(frame.id()) != usize::from(frame.method.has_flag(flags::SYNCHRONIZED)) {
        t.throw_bare(&known::ILLEGAL_MONITOR_STATE_EXCEPTION);
    }
}

pub(crate) extern "C" fn new_instance(t: &Thread, class: &'static Class) -> u64 {
    run(t, || t.allocate(class, class.shape.instance_size as usize).map(bits))
}

pub(crate) extern "C" fn new_array(t: &Thread, class: &'static Class, length: i32) -> u64 {
    if length < 0 {
        note(t, Event::Fault);
    }
    run(t, || t.allocate_array(class, t.array_length(length)?).map(bits))
}

pub(crate) unsafe extern "C" fn new_multi_array(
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

pub(crate) extern "C" fn register_finalizer(t: &Thread, object: Object) {
    run(t, || t.register_finalizer(t.local(object)));
}

pub(crate) extern "C" fn select(t: &Thread, receiver: &'static Class, selector: &'static Selector) -> u32 {
    run(t, || selector.select(t, receiver).map(address))
}

pub(crate) extern "C" fn is_subtype(class: &Class, other: &Class) -> bool {
    class.is_subtype_of(other)
}

pub(crate) extern "C" fn float_remainder(left: f32, right: f32) -> f32 {
    left % right
}

pub(crate) extern "C" fn double_remainder(left: f64, right: f64) -> f64 {
    left % right
}

/// # Safety
/// `arguments` holds at least `index + 1` words, and that one is a reference.
unsafe fn reference_argument(arguments: *const u64, index: usize) -> Option<Object> {
    // SAFETY: the caller's promise.
    Object::from_bits(unsafe { *arguments.add(index) } as u32)
}

/// The method that a `linkTo` stub could not find by itself.
pub(crate) unsafe extern "C" fn link_to(t: &Thread, arguments: *const u64, linker: &'static Method) -> u32 {
    // SAFETY: these linkers take a receiver first and a resolved `MemberName` last.
    let [receiver, member] =
        [0, usize::from(linker.argument_count) - 1].map(|it| unsafe { reference_argument(arguments, it) });
    run(t, || {
        let method = member.and_then(Method::of_member_name);
        let (Some(receiver), Some(member), Some(method)) = (receiver, member, method) else {
            return Err(t.throw_null_pointer());
        };
        Dispatch::of_member_name(member).select(t, method, receiver.class()).map(address)
    })
}

/// Gives a method its entry, at its first call.
pub(crate) unsafe extern "C" fn prepare(t: &Thread, arguments: *const u64, method: &'static Method) -> u32 {
    run(t, || {
        let vm = vm();
        let entry = if method.is_abstract() {
            // SAFETY: an abstract method has a receiver.
            let receiver = unsafe { reference_argument(arguments, 0) }.map_or(method.class(), Object::class);
            return Err(throw_no_body(t, receiver, method));
        } else if let Some(stub) = linker_stub(method) {
            vm.handlers.stub(stub)
        } else if method.is_native() {
            method.function.store(vm.hooks.bind_native(t, method)? as usize, Ordering::Release);
            vm.handlers.stub(Stub::Native)
        } else {
            translate::translation_of(t, method)?.word(0)
        };
        if let Some(leaf) = method.class().loader.is_boot().then(|| vm.hooks.leaf(method)).flatten() {
            method.leaf.store(leaf as usize, Ordering::Release);
        }
        method.enter_at(entry);
        vm.tiering.prepared(t, method);
        Ok(address(method))
    })
}

/// The declarations of these, which reflection may call, are ordinary native methods, and so is `linkToNative`.
fn linker_stub(method: &Method) -> Option<Stub> {
    polymorphic_declaration(method.class(), method.name).filter(|_| !method.has_flag(flags::VARARGS))?;
    match method.name {
        b"invokeBasic" => Some(Stub::InvokeBasic),
        b"linkToStatic" => Some(Stub::LinkTo { has_receiver: false, dispatches: false }),
        b"linkToSpecial" => Some(Stub::LinkTo { has_receiver: true, dispatches: false }),
        b"linkToVirtual" | b"linkToInterface" => Some(Stub::LinkTo { has_receiver: true, dispatches: true }),
        _ => None,
    }
}

pub(crate) extern "C" fn find_adapter(_: &Thread, method: &Method) -> u64 {
    let (handlers, (arguments, result)) = (&vm().handlers, method.compiled_signature());
    let adapter = handlers.stub(Stub::Adapter(Adapter::FromCompiled(arguments, result)));
    let _ = method.compiled_entry.compare_exchange(handlers.find_adapter, adapter, Ordering::AcqRel, Ordering::Relaxed);
    adapter.into()
}
