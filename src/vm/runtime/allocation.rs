//! Making objects, and `OutOfMemoryError` when that fails.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cupping_heap::{Exhausted, ObjectRef};
use parking_lot::Mutex;

use super::object::CLASS_OFFSET;
use super::safepoint::{BULK_BYTES, bulk_pieces};
use crate::{Class, Handle, JResult, Low, Object, Primitive, Thread, Thrown, backtrace, known, vm};

pub(crate) const HEAP_SPACE: &str = "Java heap space";
pub(crate) const METASPACE: &str = "Metaspace";
pub(crate) const CLASS_SPACE: &str = "Compressed class space";
pub(crate) const PERMANENT_SPACE: &str = "PermGen space";
const ARRAY_LIMIT: &str = "Requested array size exceeds VM limit";
const OVERHEAD_LIMIT: &str = "GC overhead limit exceeded";
const MESSAGES: [&str; 6] = [HEAP_SPACE, METASPACE, CLASS_SPACE, PERMANENT_SPACE, ARRAY_LIMIT, OVERHEAD_LIMIT];
/// As on HotSpot, only the first few errors have a stack trace.
const ERRORS_WITH_TRACES: usize = 4;

/// Errors made in advance, since there is no room to make them when they are needed.
#[derive(Default)]
pub(crate) struct Reserve {
    shared: OnceLock<Vec<Handle>>,
    with_traces: Mutex<Vec<Handle>>,
    allocations: AtomicUsize,
}

fn size_of_new(class: &Class, length: Option<u32>) -> usize {
    match length {
        Some(length) => vm().layout.array_size(class.shape.element_shift, length),
        None => class.shape.instance_size as usize,
    }
}

fn with_header(room: Object, class: &'static Class, length: Option<u32>) -> Object {
    room.set(CLASS_OFFSET, Low::new(class).address());
    if let Some(length) = length {
        room.set(vm().layout.length_offset, length);
    }
    room
}

impl Thread {
    /// A zeroed object of `size` bytes. The caller writes what else decides its size before the next safepoint.
    #[inline]
    pub(crate) fn allocate(&self, class: &'static Class, size: usize) -> JResult<Object> {
        let tlab = self.tlab();
        let object = if tlab.end - tlab.top >= size {
            tlab.top += size;
            Object(ObjectRef::from_address(tlab.top - size))
        } else {
            self.find_room(class, size).map_err(|exhausted| self.throw_exhausted(exhausted))?
        };
        object.set(CLASS_OFFSET, Low::new(class).address());
        Ok(object)
    }

    fn throw_exhausted(&self, exhausted: Exhausted) -> Thrown {
        self.throw_out_of_memory(if matches!(exhausted, Exhausted::HeapSpace) { HEAP_SPACE } else { OVERHEAD_LIMIT })
    }

    /// A whole instance, or with a `length` an array. It throws nothing.
    pub(crate) fn allocate_slowly(&self, class: &'static Class, length: Option<u32>) -> Result<Object, Exhausted> {
        let size = size_of_new(class, length);
        match length {
            Some(length) if size > BULK_BYTES => self.allocate_large_array(class, length, size),
            _ => self.find_room(class, size).map(|room| with_header(room, class, length)),
        }
    }

    /// As `allocate_slowly` on an exhausted heap, for an object that the program has in truth made already.
    pub(crate) fn allocate_in_reserve(&self, class: &'static Class, length: Option<u32>) -> Option<Object> {
        let room = vm().heap.allocate_in_reserve(self.tlab(), size_of_new(class, length))?;
        Some(with_header(Object(room), class, length))
    }

    /// Polls while it clears the array. Until then the collector takes an array of references for one of `int`s.
    fn allocate_large_array(&self, class: &'static Class, length: u32, size: usize) -> Result<Object, Exhausted> {
        self.tlab().left_dirty = Some(0);
        let room = self.find_room(class, size);
        let dirty = self.tlab().left_dirty.take().unwrap_or(0);
        let (room, header) = (room?, vm().layout.array_header_size as usize);
        let clear = |array: Object, bytes: std::ops::Range<usize>| {
            // SAFETY: the bytes lie within the `size` that this thread has just been given.
            unsafe { ((array.address() + bytes.start) as *mut u8).write_bytes(0, bytes.len()) }
        };
        clear(room, 0..header);
        let holds_references = class.component().is_some_and(|component| !component.is_primitive());
        let harmless = if holds_references { vm().primitive_array(b'I') } else { class };
        let array = self.scope(|| {
            let array = self.local(with_header(room, harmless, Some(length)));
            class.mirror.get().map(|mirror| self.local(mirror));
            for piece in bulk_pieces(dirty.saturating_sub(header), 1) {
                self.poll();
                clear(array.object(), header + piece.start..header + piece.end);
            }
            array.object()
        });
        Ok(with_header(array, class, Some(length)))
    }

    /// Leaves the class word to the caller.
    fn find_room(&self, class: &'static Class, size: usize) -> Result<Object, Exhausted> {
        let vm = vm();
        self.scope(|| {
            // Nothing else need refer to the class while there is no instance.
            class.mirror.get().map(|mirror| self.local(mirror));
            let interval = vm.settings.stress_interval as usize;
            if interval != 0 && vm.started.load(Relaxed) && self.critical_regions.get() == 0 {
                let count = vm.out_of_memory.allocations.fetch_add(1, Relaxed);
                if count.is_multiple_of(interval) {
                    self.collect_for_stress(count / interval);
                }
            }
            self.poll();
            vm.heap.allocate(self.tlab(), size).map_or_else(|| self.collect_and_allocate(size), Ok).map(Object)
        })
    }

    /// An instance whose constructor has not run. The caller sees to the class's initialization.
    pub fn new_object(&self, class: &'static Class) -> JResult<Handle> {
        Ok(self.local(self.allocate(class, class.shape.instance_size as usize)?))
    }

    /// An array of the array class `class`.
    pub fn new_array(&self, class: &'static Class, length: usize) -> JResult<Handle> {
        Ok(self.local(self.allocate_array(class, length)?))
    }

    /// An array whose elements have the type `component`.
    pub fn new_array_of(&self, component: &'static Class, length: usize) -> JResult<Handle> {
        self.new_array(component.array_class(self)?, length)
    }

    /// A copy of `elements`, as an array of the primitive type with this descriptor character.
    pub fn new_primitive_array<T: Primitive>(&self, descriptor: u8, elements: &[T]) -> JResult<Handle> {
        let array = self.new_array(vm().primitive_array(descriptor), elements.len())?;
        array.object().elements().copy_from_slice(elements);
        Ok(array)
    }

    pub(crate) fn allocate_array(&self, class: &'static Class, length: usize) -> JResult<Object> {
        let layout = vm().layout;
        if length > layout.max_array_length() as usize {
            return Err(self.throw_out_of_memory(ARRAY_LIMIT));
        }
        let size = layout.array_size(class.shape.element_shift, length as u32);
        if size > BULK_BYTES {
            return self.allocate_large_array(class, length as u32, size).map_err(|it| self.throw_exhausted(it));
        }
        let array = self.allocate(class, size)?;
        array.set(layout.length_offset, length as u32);
        Ok(array)
    }

    /// A Java array length as a size, or `NegativeArraySizeException`.
    pub fn array_length(&self, length: i32) -> JResult<usize> {
        usize::try_from(length).map_err(|_| self.throw(&known::NEGATIVE_ARRAY_SIZE_EXCEPTION, length))
    }

    /// `multianewarray`, for the array class `class`.
    pub fn new_multi_array(&self, class: &'static Class, lengths: &[i32]) -> JResult<Handle> {
        let array = self.new_array(class, self.array_length(lengths[0])?)?;
        let inner = &lengths[1..];
        if array.length() == 0 {
            inner.iter().try_for_each(|&length| self.array_length(length).map(drop))?;
        }
        if let Some(component) = class.component().filter(|_| !inner.is_empty()) {
            for index in 0..array.length() {
                self.scope(|| self.new_multi_array(component, inner).map(|row| array.set_element(index, row)))?;
            }
        }
        Ok(array)
    }

    /// A copy with the same fields or elements, as `Object.clone` makes.
    pub fn shallow_copy(&self, original: Handle) -> JResult<Handle> {
        let (class, size) = (original.class(), original.object().size());
        if class.is_array() && size > BULK_BYTES {
            let copy = self.new_array(class, original.length())?;
            self.copy_elements(original, 0, copy, 0, original.length());
            return Ok(copy);
        }
        let copy = self.allocate(class, size)?;
        let body = CLASS_OFFSET as usize;
        // SAFETY: both objects are `size` bytes long, and the copy is new.
        unsafe {
            let from = (original.object().address() + body) as *const u64;
            from.copy_to_nonoverlapping((copy.address() + body) as *mut u64, (size - body) / 8);
        }
        if !vm().heap.is_young(copy.0) {
            vm().heap.mark_cards(copy.address(), size);
        }
        let copy = self.local(copy);
        if class.has_finalizer {
            self.register_finalizer(copy)?;
        }
        Ok(copy)
    }

    /// As [`Object::copy_elements`], but it polls.
    pub fn copy_elements(&self, source: Handle, from: usize, target: Handle, to: usize, count: usize) {
        let mut pieces = bulk_pieces(count, 1 << source.class().shape.element_shift);
        // Within one array, no piece may overwrite what a later one reads.
        while let Some(piece) = if to > from { pieces.next_back() } else { pieces.next() } {
            self.poll();
            source.object().copy_elements(from + piece.start, target.object(), to + piece.start, piece.len());
        }
    }

    pub(crate) fn register_finalizer(&self, object: Handle) -> JResult<()> {
        if vm().settings.finalizes { known::REGISTER_FINALIZER.call(self, &[object.into()]).map(drop) } else { Ok(()) }
    }

    /// Sets aside the errors for exhausted memory. Start-up calls it once.
    pub fn reserve_errors(&self) -> JResult<()> {
        let class = known::OUT_OF_MEMORY_ERROR.initialized(self)?;
        known::STACK_OVERFLOW_ERROR.initialized(self)?;
        let error = |field, value| {
            let error = self.new_object(class)?;
            error.set_ref(field, value);
            Ok(vm().global_handles.add(error.object()))
        };
        let shared = MESSAGES.iter().map(|message| error(&known::THROWABLE_MESSAGE, self.new_string(message)?));
        let shared = shared.collect::<JResult<_>>()?;
        let depth = vm().settings.max_trace_depth.min(1024);
        let traced =
            (0..ERRORS_WITH_TRACES).map(|_| error(&known::THROWABLE_BACKTRACE, backtrace::allocate(self, depth)?));
        let traced = traced.collect::<JResult<_>>()?;
        *vm().out_of_memory.with_traces.lock() = traced;
        vm().out_of_memory.shared.get_or_init(|| shared);
        Ok(())
    }

    /// `message` is one of the constants above.
    pub(crate) fn throw_out_of_memory(&self, message: &str) -> Thrown {
        let reserve = &vm().out_of_memory;
        vm().hooks.out_of_memory(self, message);
        let shared = MESSAGES.iter().position(|&it| it == message).and_then(|index| reserve.shared.get()?.get(index));
        let Some(shared) = shared.map(|shared| shared.object()) else {
            crate::fatal(format_args!("OutOfMemoryError during start-up: {message}"));
        };
        let Some(traced) = reserve.with_traces.lock().pop() else { return self.throw_object(shared) };
        let error = traced.object();
        vm().global_handles.remove(traced);
        error.set_ref(&known::THROWABLE_MESSAGE, shared.get_ref(&known::THROWABLE_MESSAGE));
        backtrace::fill_reserved(self, error);
        self.throw_object(error)
    }
}
