//! Roots: the slots outside the heap that the collector keeps up to date.
//!
//! Runtime code holds objects through [`Handle`]s, which survive a collection. A handle is also a JNI `jobject`.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use cupping_heap::{ObjectRef, Root};
use memmap2::{MmapMut, MmapOptions};
use parking_lot::Mutex;

use crate::Object;

/// A place that holds a reference or null.
#[repr(transparent)]
#[derive(Default)]
pub struct Slot(AtomicU32);

impl Slot {
    pub const fn empty() -> Slot {
        Slot(AtomicU32::new(0))
    }

    pub(crate) fn holding(object: Option<Object>) -> Slot {
        Slot(AtomicU32::new(Object::to_bits(object)))
    }

    #[inline]
    pub fn get(&self) -> Option<Object> {
        Object::from_bits(self.0.load(Ordering::Acquire))
    }

    pub fn set(&self, object: Option<Object>) {
        self.0.store(Object::to_bits(object), Ordering::Release);
    }

    pub(crate) fn set_if_empty(&self, object: Object) -> bool {
        self.0.compare_exchange(0, object.0.bits(), Ordering::AcqRel, Ordering::Acquire).is_ok()
    }

    /// A handle that reads this slot, for slots that outlive its use.
    pub fn handle(&self) -> Option<Handle> {
        self.get().map(|_| Handle(NonNull::from(self)))
    }

    pub(crate) fn root(&self) -> Root {
        self.0.as_ptr().cast()
    }
}

/// A non-null reference that follows its object. A local one lasts until its scope ends.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Handle(NonNull<Slot>);

// SAFETY: a handle is the address of an atomic slot.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub fn slot(self) -> &'static Slot {
        // SAFETY: slots lie in handle stacks and tables, which are never unmapped, or in a frame or class that
        // outlives the handle.
        unsafe { self.0.as_ref() }
    }

    /// The object where it is now. The result is stale after the next safepoint.
    #[inline]
    pub fn object(self) -> Object {
        self.slot().get().expect("a handle was used after it was deleted")
    }

    pub fn is(self, other: Handle) -> bool {
        self.object() == other.object()
    }
}

/// The most local handles that a thread can hold. Only the pages in use take memory.
const LOCAL_CAPACITY: usize = 4 << 20;

/// A thread's local handles.
pub struct HandleStack {
    memory: MmapMut,
    length: Cell<usize>,
    /// The positions of deleted handles, newest last. Some may have been released since, or even used again.
    holes: RefCell<Vec<usize>>,
}

impl HandleStack {
    pub(crate) fn new() -> std::io::Result<HandleStack> {
        let memory = MmapOptions::new().len(LOCAL_CAPACITY * size_of::<Slot>()).no_reserve_swap().map_anon()?;
        Ok(HandleStack { memory, length: Cell::new(0), holes: RefCell::default() })
    }

    fn slots(&self) -> &[Slot] {
        // SAFETY: the mapping holds this many slots, and any bits are a valid `Slot`.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr().cast(), LOCAL_CAPACITY) }
    }

    #[inline]
    pub(crate) fn push(&self, object: Object) -> Handle {
        let Some(slot) = self.slots().get(self.length.get()) else {
            crate::fatal(format_args!("a thread holds more than {LOCAL_CAPACITY} local references"));
        };
        slot.set(Some(object));
        self.length.set(self.length.get() + 1);
        Handle(NonNull::from(slot))
    }

    /// The position to give to `release`.
    #[inline]
    pub fn mark(&self) -> usize {
        self.length.get()
    }

    /// Ends every handle made since `mark`.
    #[inline]
    pub fn release(&self, mark: usize) {
        self.length.set(mark);
    }

    /// Ends one handle, if it is on this stack. Its room is used again if it lies above `floor`.
    pub fn delete(&self, handle: Handle, floor: usize) {
        let position = (handle.0.as_ptr() as usize).wrapping_sub(self.memory.as_ptr() as usize) / size_of::<Slot>();
        if position >= self.mark() {
            return;
        }
        handle.slot().set(None);
        if position >= floor && position + 1 == self.mark() {
            self.release(position);
        } else if position >= floor {
            self.holes.borrow_mut().push(position);
        }
    }

    /// A handle for native code, in the room of one that it has deleted above `floor` if there is any.
    #[inline]
    pub fn push_reusing(&self, object: Object, floor: usize) -> Handle {
        let mut holes = self.holes.borrow_mut();
        while let Some(position) = holes.pop_if(|position| *position >= floor) {
            if let Some(slot) = self.in_use().get(position).filter(|slot| slot.get().is_none()) {
                slot.set(Some(object));
                return Handle(NonNull::from(slot));
            }
        }
        self.push(object)
    }

    pub(crate) fn in_use(&self) -> &[Slot] {
        &self.slots()[..self.length.get()]
    }
}

const TABLE_BLOCK: usize = 1024;

/// Handles that last until they are removed. The VM has one strong table and one weak.
#[derive(Default)]
pub struct HandleTable(Mutex<TableBlocks>);

#[derive(Default)]
struct TableBlocks {
    blocks: Vec<&'static [Slot]>,
    free: Vec<&'static Slot>,
}

impl HandleTable {
    pub fn add(&self, object: Object) -> Handle {
        let mut table = self.0.lock();
        if table.free.is_empty() {
            let block: &[Slot] = Vec::from_iter((0..TABLE_BLOCK).map(|_| Slot::empty())).leak();
            table.blocks.push(block);
            table.free.extend(block.iter().rev());
        }
        let slot = table.free.pop().expect("a block was just added");
        slot.set(Some(object));
        Handle(NonNull::from(slot))
    }

    pub fn remove(&self, handle: Handle) {
        handle.slot().set(None);
        self.0.lock().free.push(handle.slot());
    }

    pub fn contains(&self, handle: Handle) -> bool {
        self.0.lock().blocks.iter().any(|block| block.as_ptr_range().contains(&handle.0.as_ptr().cast_const()))
    }

    pub(crate) fn for_each(&self, mut visit: impl FnMut(&Slot)) {
        self.0.lock().blocks.iter().copied().flatten().filter(|slot| slot.get().is_some()).for_each(&mut visit);
    }

    /// Moves or clears every entry of a weak table.
    pub(crate) fn sweep(&self, forward: &mut dyn FnMut(ObjectRef) -> Option<ObjectRef>) {
        self.for_each(|slot| slot.set(slot.get().and_then(|object| forward(object.0)).map(Object)));
    }
}
