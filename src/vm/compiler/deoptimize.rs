//! Leaving compiled code: building the interpreted frames that go on from an exit.
//!
//! The new frames go on top of the compiled one, which stays as an empty shell and passes their result on.

use std::cell::RefCell;

use super::{Exit, ExitFrame, ExitKind, Source, Storage, VirtualObject};
use crate::interpreter::x64::Resumption;
use crate::metadata::op::{Call, Form, Op};
use crate::runtime::frames::{Activation, IP_SLOT, METHOD_SLOT, register_offset};
use crate::{Handle, JResult, Object, Thread, Value, vm};

thread_local! {
    /// What the stub copies to the stack, after the runtime has returned.
    static IMAGE: RefCell<(Vec<u64>, Resumption)> = RefCell::default();
}

/// The values of an exit, safe from the collector.
struct Values {
    words: Vec<u64>,
    references: Vec<Option<Handle>>,
    objects: Vec<Option<Handle>>,
}

/// `top` is the stub's stack pointer, and `returned` is where the outermost frame returns to.
///
/// # Safety
/// Only the stub calls it, with the words that the exit's code has saved.
pub(crate) unsafe extern "C" fn deoptimize(
    t: &Thread,
    saved: *const u64,
    number: u32,
    top: usize,
    returned: u64,
) -> *const Resumption {
    let Some(Activation::Compiled { code, .. }) = t.activations().next() else {
        unreachable!("compiled code has exited")
    };
    let exit = code.exit(number as usize);
    if exit.kind != ExitKind::Service && vm().code_cache.discard(code) {
        code.method.translation.get().inspect(|translation| translation.history.note_exit(exit.kind));
    }
    t.scope(|| {
        // SAFETY: the exit's sources name only words that were saved.
        let mut values = Values::read(t, exit, |index| unsafe { *saved.add(index) });
        let thrown = t.take_exception();
        if values.materialize(t, exit).is_ok() {
            thrown.map(|thrown| t.throw_object(thrown.object()));
        }
        IMAGE.with_borrow_mut(|(image, resumption)| {
            let bases;
            (*resumption, bases) = lay_out(t, exit, &values, image, top, returned);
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

    /// If this fails, the frames go on to throw that error, and see null for the objects that are missing.
    fn materialize(&mut self, t: &Thread, exit: &Exit) -> JResult<()> {
        let allocated = exit.objects.iter().try_for_each(|object| {
            let made = match object.length {
                Some(length) => t.new_array(object.class, length),
                None if object.is_box => value_of(t, object, self.word(object.fields[0].2)),
                None => t.new_object(object.class),
            };
            made.map(|made| self.objects.push(Some(made)))
        });
        self.objects.resize(exit.objects.len(), None);
        for (object, handle) in exit.objects.iter().zip(&self.objects) {
            for (&(offset, storage, source), handle) in
                object.fields.iter().filter_map(|field| Some((field, (*handle)?)))
            {
                let descriptor =
                    if storage == Storage::Reference { b'L' } else { b"BSIJ"[usize::from(storage.shift())] };
                handle.object().write(descriptor, offset, Value::Long(self.word(source) as i64));
            }
        }
        allocated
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

fn value_of(t: &Thread, object: &VirtualObject, word: u64) -> JResult<Handle> {
    let primitive = if object.fields[0].1 == Storage::Long { b'J' } else { b'I' };
    let descriptor = [&[b'(', primitive, b')'], &object.class.descriptor()[..]].concat();
    let method = object.class.declared_method(b"valueOf", &descriptor).expect("the compiler saw it called");
    t.call(method, &[Value::from_word(t, primitive, word)])?.reference().ok_or_else(|| t.throw_null_pointer())
}

/// Fills `image` with the stack below `top`, and also returns each frame's pointer.
fn lay_out(
    t: &Thread,
    exit: &Exit,
    values: &Values,
    image: &mut Vec<u64>,
    top: usize,
    returned: u64,
) -> (Resumption, Vec<usize>) {
    let frame_size = |frame: &ExitFrame| frame.method.frame_size.load(std::sync::atomic::Ordering::Relaxed) as usize;
    let mut stack = top - 8 * usize::from(exit.frames[0].method.argument_count).next_multiple_of(2);
    let bottom = stack - exit.frames.iter().map(|frame| 16 + frame_size(frame)).sum::<usize>();
    image.clear();
    image.resize((top - bottom) / 8, 0);
    let (mut resumption, mut bases) = (Resumption { frame: t.last_frame.get(), ..Resumption::default() }, Vec::new());
    let mut return_address = returned;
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
            Some(object) => values.objects[object].into_iter().for_each(|object| t.lock_in_frame(object, base)),
        }
    }
}
