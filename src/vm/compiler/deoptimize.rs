//! Leaving compiled code: building the interpreted frames that go on from an exit.
//!
//! The new frames go on top of the compiled one, which stays as an empty shell and passes their result on. Code that
//! was entered in a loop gives way to the frame that it took over instead, so a loop that is left and entered over and
//! over does not grow the stack.
//!
//! Objects that the compiler never allocated are made here. The program has made them already as far as it can tell,
//! so on an exhausted heap they come from a reserve. If even that is used up, the frames cannot be rebuilt: their locks
//! are released, and `OutOfMemoryError` is thrown to the caller of the compiled method, as HotSpot does.

use std::cell::RefCell;

use super::layout::LOWEST_CACHED_BOX;
use super::{Exit, ExitFrame, ExitKind, Source, Storage, VirtualObject};
use crate::interpreter::x64::Resumption;
use crate::metadata::op::{Call, Form, Op};
use crate::runtime::allocation::HEAP_SPACE;
use crate::runtime::frames::{ARGUMENTS, IP_SLOT, METHOD_SLOT, RETURN_ADDRESS, register_offset, word};
use crate::{Handle, Object, Thread, Value, vm};

thread_local! {
    /// What the stub copies to the stack, after the runtime has returned.
    static IMAGE: RefCell<(Vec<u64>, Resumption)> = RefCell::default();
}

/// The values of an exit, safe from the collector.
struct Values {
    words: Vec<u64>,
    references: Vec<Option<Handle>>,
    objects: Vec<Handle>,
}

/// Where the outermost of the new frames goes.
struct Footing {
    /// The end of its arguments.
    top: usize,
    base: usize,
    caller: usize,
    return_address: usize,
}

/// `top` is the stub's stack pointer, and `returned` is where it wants the outermost frame to return to. The result is
/// null if the frames cannot be rebuilt.
pub(crate) extern "C" fn deoptimize(t: &Thread, number: u32, top: usize, returned: usize) -> *const Resumption {
    let (base, code) = t.compiled_caller();
    let exit = code.exit(number as usize);
    if exit.kind != ExitKind::Service && vm().code_cache.discard(code) {
        code.method.translation.get().inspect(|translation| translation.history.note_exit(exit.kind));
    }
    let arguments = usize::from(code.method.argument_count);
    let footing = if code.is_loop_entry() {
        let base = word(base, 0);
        let top = base + ARGUMENTS as usize + 8 * arguments;
        Footing { top, base, caller: word(base, 0), return_address: word(base, RETURN_ADDRESS) }
    } else {
        let base = top - 8 * arguments.next_multiple_of(2) - ARGUMENTS as usize;
        Footing { top, base, caller: t.last_frame.get(), return_address: returned }
    };
    t.scope(|| {
        let mut values = Values::read(t, exit, |index| word(base, code.saved_words() + 8 * index as isize) as u64);
        let thrown = t.take_exception();
        if values.materialize(t, exit).is_none() {
            let real_locks = exit.frames.iter().flat_map(|frame| &frame.locks).filter(|lock| lock.is_none());
            real_locks.for_each(|_| t.release_newest_lock());
            t.throw_out_of_memory(HEAP_SPACE);
            return std::ptr::null();
        }
        thrown.map(|thrown| t.throw_object(thrown.object()));
        IMAGE.with_borrow_mut(|(image, resumption)| {
            let bases;
            (*resumption, bases) = lay_out(t, exit, &values, image, &footing);
            hand_over_locks(t, exit, &values, &bases);
            std::ptr::from_ref(resumption)
        })
    })
}

impl Values {
    fn read(t: &Thread, exit: &Exit, saved: impl Fn(usize) -> u64) -> Values {
        let mut values = Values { words: Vec::new(), references: Vec::new(), objects: Vec::new() };
        let registers = exit.frames.iter().flat_map(|frame| &frame.registers).map(|register| register.1);
        for source in registers.chain(exit.objects.iter().flat_map(|object| &object.fields).map(|field| field.2)) {
            let (Source::Word(index) | Source::Reference(index)) = source else { continue };
            let length = values.words.len().max(index + 1);
            values.words.resize(length, 0);
            values.references.resize(length, None);
            values.words[index] = saved(index);
            if let Source::Reference(_) = source {
                values.references[index] = Object::from_bits(saved(index) as u32).map(|object| t.local(object));
            }
        }
        values
    }

    /// `None` if there is no room for the objects.
    fn materialize(&mut self, t: &Thread, exit: &Exit) -> Option<()> {
        let (mut is_exhausted, mut fresh) = (false, Vec::new());
        for object in &exit.objects {
            if let Some(shared) = self.shared_box(object) {
                self.objects.push(t.local(shared));
                continue;
            }
            let length = object.length.map(|length| length as u32);
            let usual = if is_exhausted { None } else { t.allocate_slowly(object.class, length).ok() };
            is_exhausted = usual.is_none();
            let made = t.local(usual.or_else(|| t.allocate_in_reserve(object.class, length))?);
            self.objects.push(made);
            fresh.push((object, made));
        }
        for (object, handle) in fresh {
            for &(offset, storage, source) in &object.fields {
                let descriptor =
                    if storage == Storage::Reference { b'L' } else { b"BSIJ"[usize::from(storage.shift())] };
                handle.object().write(descriptor, offset, Value::Long(self.word(source) as i64));
            }
        }
        Some(())
    }

    /// What `valueOf` gives for a small number.
    fn shared_box(&self, object: &VirtualObject) -> Option<Object> {
        let &(_, storage, source) = object.fields.first().filter(|_| object.is_box)?;
        let value = if storage == Storage::Long { self.word(source) as i64 } else { (self.word(source) as i32).into() };
        let (cache, index) = (object.class.box_cache()?, value.wrapping_sub(LOWEST_CACHED_BOX) as usize);
        if index < cache.length() { cache.element(index) } else { None }
    }

    fn word(&self, source: Source) -> u64 {
        match source {
            Source::Bits(bits) => bits,
            Source::Word(index) => self.words[index],
            Source::Reference(index) => Value::from(self.references[index]).to_word(),
            Source::Constant(constant) => Object::to_bits(constant.slot().get()).into(),
            Source::Virtual(index) => Value::from(self.objects[index]).to_word(),
        }
    }
}

/// Fills `image` with the stack below the footing's top, and also returns each frame's pointer.
fn lay_out(
    t: &Thread,
    exit: &Exit,
    values: &Values,
    image: &mut Vec<u64>,
    footing: &Footing,
) -> (Resumption, Vec<usize>) {
    let frame_size = |frame: &ExitFrame| frame.method.frame_size.load(std::sync::atomic::Ordering::Relaxed) as usize;
    let mut stack = footing.base + ARGUMENTS as usize;
    let bottom = stack - exit.frames.iter().map(|frame| 16 + frame_size(frame)).sum::<usize>();
    image.clear();
    image.resize((footing.top - bottom) / 8, 0);
    let mut resumption = Resumption { top: footing.top, frame: footing.caller, ..Resumption::default() };
    let (mut return_address, mut bases) = (footing.return_address as u64, Vec::new());
    for (depth, frame) in exit.frames.iter().enumerate() {
        let translation = frame.method.translation.get().expect("a compiled method has been translated");
        let (base, position) = (stack - 16, frame.position as usize);
        let at = |offset: isize| (base.wrapping_add_signed(offset) - bottom) / 8;
        image[at(8)] = return_address;
        image[at(0)] = resumption.frame as u64;
        image[at(METHOD_SLOT)] = std::ptr::from_ref(frame.method) as u64;
        image[at(IP_SLOT)] = translation.address_of(position).into();
        for &(register, source) in &frame.registers {
            image[at(register_offset(register.into(), frame.method.argument_count.into()))] = values.word(source);
        }
        let mut handlers = vm().handlers.lock();
        let form = handlers.form_of(translation.word(position));
        if let (Op::Invoke { arguments, returns, profiles, .. }, true) = (form.op, depth + 1 < exit.frames.len()) {
            let op = Op::Invoke { call: Call::Returned, arguments, returns, profiles };
            return_address = handlers.single(Form { op, from_accumulator: None, ..form }).into();
        } else if let Some(source) = form.from_accumulator {
            resumption.accumulator = image[at(translation.word(position + 1 + usize::from(source)) as i32 as isize)];
        }
        (resumption.frame, resumption.instruction) = (base, translation.address_of(position) as usize);
        resumption.handler =
            if t.check().is_err() { vm().handlers.unwind() } else { translation.word(position) } as usize;
        bases.push(base);
        stack = base - frame_size(frame);
    }
    (Resumption { words: image.as_ptr() as usize, count: image.len(), ..resumption }, bases)
}

/// Gives each lock to the frame that took it, and takes those that were elided. No other thread can hold them.
fn hand_over_locks(t: &Thread, exit: &Exit, values: &Values, bases: &[usize]) {
    let locks =
        || exit.frames.iter().zip(bases).flat_map(|(frame, &base)| frame.locks.iter().map(move |&lock| (base, lock)));
    let mut taken = Vec::new();
    for _ in locks().filter(|(_, lock)| lock.is_none()) {
        let last = t.locks.held().len() - 1;
        taken.extend(t.locks.held()[last].object.get());
        t.locks.remove(last);
    }
    for (base, lock) in locks() {
        match lock {
            None => t.locks.push(base, taken.pop().expect("the lock was counted above")),
            Some(object) => t.lock_in_frame(values.objects[object], base),
        }
    }
}
