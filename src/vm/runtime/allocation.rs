//! Making objects, and `OutOfMemoryError` when that fails.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cupping_heap::{Exhausted, ObjectRef};
use parking_lot::Mutex;

use super::object::CLASS_OFFSET;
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

impl Thread {
    /// A zeroed object of `size` bytes. The caller writes what else decides its size before the next safepoint.
    #[inline]
    pub(crate) fn allocate(&self, class: &'static Class, size: usize) -> JResult<Object> {
        let tlab = self.tlab();
        let object = if tlab.end - tlab.top >= size {
            tlab.top += size;
            Object(ObjectRef::from_address(tlab.top - size))
        } else {
            self.allocate_slowly(class, size).map_err(|exhausted| {
                self.throw_out_of_memory(if matches!(exhausted, Exhausted::HeapSpace) {
                    HEAP_SPACE
                } else {
                    OVERHEAD_LIMIT
                })
            })?
        };
        object.set(CLASS_OFFSET, Low::new(class).address());
        Ok(object)
    }

    /// Leaves the class word to the caller.
    pub(crate) fn allocate_slowly(&self, class: &'static Class, size: usize) -> Result<Object, Exhausted> {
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
        let array = self.allocate(class, layout.array_size(class.shape.element_shift, length as u32))?;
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
