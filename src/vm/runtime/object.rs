//! Reading and writing Java objects.
//!
//! Callers pair an object with a field of its class, as verified bytecode does; array accesses are checked here.

use std::sync::atomic::{AtomicU32, Ordering};

use cupping_heap::{ObjectRef, ShapeKind};

use crate::{Class, Handle, KnownField, Low, Slot, Thread, vm};

pub(crate) const HASH_OFFSET: u32 = 4;
pub(crate) const CLASS_OFFSET: u32 = 8;

/// An object's present address. It is stale after a safepoint, so anything that allocates, blocks or calls Java
/// needs a [`Handle`] instead.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Object(pub ObjectRef);

/// The types of primitive fields and array elements.
pub trait Primitive: Copy + 'static {}

macro_rules! primitives { ($($type:ty)*) => { $(impl Primitive for $type {})* } }
primitives!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);

/// Anything that says where a field lies.
pub trait Offset: Copy {
    fn offset(self) -> usize;
}

impl Offset for usize {
    fn offset(self) -> usize {
        self
    }
}

impl Offset for u32 {
    fn offset(self) -> usize {
        self as usize
    }
}

impl Offset for &KnownField {
    #[inline]
    fn offset(self) -> usize {
        self.get().offset()
    }
}

impl Object {
    #[inline]
    pub fn from_bits(bits: u32) -> Option<Object> {
        ObjectRef::from_bits(bits).map(Object)
    }

    #[inline]
    pub fn to_bits(object: Option<Object>) -> u32 {
        object.map_or(0, |object| object.0.bits())
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0.address()
    }

    #[inline]
    pub fn class(self) -> &'static Class {
        // SAFETY: every object's header holds its class's address.
        unsafe { Low::from_address(self.get(CLASS_OFFSET)).unwrap_unchecked() }.get()
    }

    #[inline]
    pub fn get<T: Primitive>(self, field: impl Offset) -> T {
        // SAFETY: the field belongs to this object's class, so it is inside the object and aligned.
        unsafe { ((self.address() + field.offset()) as *const T).read_volatile() }
    }

    #[inline]
    pub fn set<T: Primitive>(self, field: impl Offset, value: T) {
        // SAFETY: as for `get`.
        unsafe { ((self.address() + field.offset()) as *mut T).write_volatile(value) }
    }

    #[inline]
    pub fn get_ref(self, field: impl Offset) -> Option<Object> {
        Object::from_bits(self.get(field))
    }

    #[inline]
    pub fn set_ref(self, field: impl Offset, value: Option<Object>) {
        let offset = field.offset();
        self.set(offset, Object::to_bits(value));
        vm().heap.mark_card(self.address() + offset);
    }

    pub(crate) fn word(self, field: impl Offset) -> &'static AtomicU32 {
        // SAFETY: callers name an aligned word of the object, and drop the result before a safepoint.
        unsafe { AtomicU32::from_ptr((self.address() + field.offset()) as *mut u32) }
    }

    /// The length of an array.
    #[inline]
    pub fn length(self) -> usize {
        debug_assert!(self.class().is_array());
        self.get::<u32>(vm().layout.length_offset) as usize
    }

    /// The address of an array's first element.
    #[inline]
    pub fn data(self) -> *mut u8 {
        (self.address() + vm().layout.array_base(self.class().shape.element_shift) as usize) as *mut u8
    }

    /// The elements of a primitive array, until the next safepoint.
    #[inline]
    pub fn elements<'a, T: Primitive>(self) -> &'a mut [T] {
        let class = self.class();
        assert!(class.is_array() && 1 << class.shape.element_shift == size_of::<T>());
        // SAFETY: the array has `length` elements of this size. Java threads may race on them, as Java allows.
        unsafe { std::slice::from_raw_parts_mut(self.data().cast(), self.length()) }
    }

    fn element_slot(self, index: usize) -> &'static Slot {
        assert!(index < self.length());
        // SAFETY: the index was just checked, and callers have an array of references.
        unsafe { &*self.data().cast::<Slot>().add(index) }
    }

    pub fn element(self, index: usize) -> Option<Object> {
        self.element_slot(index).get()
    }

    /// Stores into an array of references, without `aastore`'s type check.
    pub fn set_element(self, index: usize, value: Option<Object>) {
        let slot = self.element_slot(index);
        slot.set(value);
        vm().heap.mark_card(slot.root() as usize);
    }

    /// Copies between arrays without looking at the elements, which the caller knows to fit the target.
    #[inline]
    pub fn copy_elements(self, from: usize, target: Object, to: usize, count: usize) {
        let shape = &self.class().shape;
        assert!(shape.element_shift == target.class().shape.element_shift);
        assert!(from + count <= self.length() && to + count <= target.length());
        let [from, to, size] = [from, to, count].map(|elements| elements << shape.element_shift);
        // SAFETY: both ranges were just checked. The C library moves aligned elements whole.
        unsafe { self.data().add(from).copy_to(target.data().add(to), size) };
        if shape.kind == cupping_heap::ShapeKind::ObjectArray && size != 0 && !vm().heap.is_young(target.0) {
            vm().heap.mark_cards(target.data() as usize + to, size);
        }
    }

    /// The object's size in bytes.
    pub fn size(self) -> usize {
        let shape = &self.class().shape;
        match shape.kind {
            ShapeKind::ObjectArray | ShapeKind::PrimitiveArray => {
                vm().layout.array_size(shape.element_shift, self.length() as u32)
            }
            ShapeKind::Mirror => 8 * self.get::<u32>(&crate::known::CLASS_SIZE) as usize,
            _ => shape.instance_size as usize,
        }
    }

    pub fn identity_hash(self, t: &Thread) -> i32 {
        let word = self.word(HASH_OFFSET);
        match word.load(Ordering::Relaxed) {
            0 => {
                let fresh = t.next_identity_hash();
                word.compare_exchange(0, fresh, Ordering::Relaxed, Ordering::Relaxed).err().unwrap_or(fresh) as i32
            }
            hash => hash as i32,
        }
    }
}

/// The same accesses through a handle. References that are read come back as local handles.
impl Handle {
    pub fn class(self) -> &'static Class {
        self.object().class()
    }

    pub fn get<T: Primitive>(self, field: impl Offset) -> T {
        self.object().get(field)
    }

    pub fn set<T: Primitive>(self, field: impl Offset, value: T) {
        self.object().set(field, value);
    }

    pub fn get_ref(self, t: &Thread, field: impl Offset) -> Option<Handle> {
        self.object().get_ref(field).map(|object| t.local(object))
    }

    pub fn set_ref(self, field: impl Offset, value: impl Into<Option<Handle>>) {
        self.object().set_ref(field, value.into().map(Handle::object));
    }

    pub fn length(self) -> usize {
        self.object().length()
    }

    pub fn element(self, t: &Thread, index: usize) -> Option<Handle> {
        self.object().element(index).map(|object| t.local(object))
    }

    pub fn set_element(self, index: usize, value: impl Into<Option<Handle>>) {
        self.object().set_element(index, value.into().map(Handle::object));
    }
}
