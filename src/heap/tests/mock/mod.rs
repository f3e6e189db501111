//! A VM with just enough in it to drive the heap.

#![allow(dead_code)]

use std::sync::LazyLock;

use cupping_heap::ShapeKind::{self, *};
use cupping_heap::{Exhausted, FieldOffsets, Heap, HeapOptions, ObjectRef, Report, Root, Runtime, Shape, Tlab};

pub const REFERENT: usize = 16;
pub const QUEUE: usize = 20;
pub const NEXT: usize = 24;
pub const DISCOVERED: usize = 28;
pub const MIRROR_GROUP: usize = 24;
pub const MIRROR_STATICS: usize = 32;
pub const GROUPS: usize = 3;

/// Indices of shapes. A node has references at 16 and 20.
#[derive(Copy, Clone, Debug, PartialEq)]
pub enum Class {
    Node,
    NodeInGroup1,
    Mirror,
    Soft,
    Weak,
    Final,
    Phantom,
    Objects,
    Bytes,
}

static SHAPES: LazyLock<&[Shape; 9]> = LazyLock::new(|| {
    let shape = |kind: ShapeKind, instance_size, reference_offsets| Shape {
        kind,
        element_shift: if kind == ObjectArray { 2 } else { 0 },
        group_field: if kind == Mirror { MIRROR_GROUP as u16 } else { 0 },
        instance_size,
        group: 0,
        reference_offsets,
    };
    let reference = |kind| shape(kind, 40, &[QUEUE as u32, NEXT as u32]);
    let shapes = [
        shape(Instance, 24, &[16, 20]),
        Shape { group: 1, ..shape(Instance, 72, &[16, 20]) },
        shape(Mirror, MIRROR_STATICS as u32, &[28]),
        reference(SoftReference),
        reference(WeakReference),
        reference(FinalReference),
        reference(PhantomReference),
        shape(ObjectArray, 0, &[]),
        shape(PrimitiveArray, 0, &[]),
    ];
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_32BIT;
    // SAFETY: a fresh page, which is never unmapped.
    unsafe {
        let page = libc::mmap(std::ptr::null_mut(), 4096, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        assert_ne!(page, libc::MAP_FAILED);
        page.cast::<[Shape; 9]>().write(shapes);
        &*page.cast()
    }
});

#[derive(Default)]
pub struct Roots {
    pub strong: Vec<Option<ObjectRef>>,
    pub weak: Vec<Option<ObjectRef>>,
    pub groups: [Option<ObjectRef>; GROUPS],
    pub pending: Option<ObjectRef>,
    pub clock: i64,
    pub reports: Vec<Report>,
}

impl Runtime for Roots {
    fn roots(&mut self, full: bool, visit: &mut dyn FnMut(Root)) {
        let groups = &mut self.groups[..if full { 1 } else { GROUPS }];
        self.strong.iter_mut().chain(groups).for_each(|root| visit(root));
    }

    fn group_roots(&mut self, group: u32, visit: &mut dyn FnMut(Root)) {
        visit(&mut self.groups[group as usize]);
    }

    fn unload_groups(&mut self, is_live: &dyn Fn(u32) -> bool) {
        (0..GROUPS).filter(|&group| !is_live(group as u32)).for_each(|group| self.groups[group] = None);
    }

    fn weak_roots(&mut self, _: bool, forward: &mut dyn FnMut(ObjectRef) -> Option<ObjectRef>) {
        self.weak.iter_mut().for_each(|root| *root = root.and_then(&mut *forward));
    }

    fn pending_references(&mut self) -> Root {
        &mut self.pending
    }

    fn soft_clock(&mut self) -> i64 {
        self.clock
    }

    fn collected(&mut self, report: &Report) {
        self.reports.push(report.clone());
    }
}

pub struct Vm {
    pub heap: Heap,
    pub tlab: Tlab,
    pub roots: Roots,
}

/// A heap of fixed size, in kilobytes.
pub fn sized(heap: usize, young: usize) -> HeapOptions {
    let (heap, young) = (Some(heap << 10), Some(young << 10));
    HeapOptions {
        initial_heap_size: heap,
        max_heap_size: heap,
        new_size: young,
        max_new_size: young,
        ..Default::default()
    }
}

pub fn get<T>(object: ObjectRef, offset: usize) -> T {
    // SAFETY: the tests read only inside live objects.
    unsafe { ((object.address() + offset) as *const T).read() }
}

pub fn put<T>(object: ObjectRef, offset: usize, value: T) {
    // SAFETY: the tests write only inside live objects.
    unsafe { ((object.address() + offset) as *mut T).write(value) }
}

pub fn load(object: ObjectRef, offset: usize) -> Option<ObjectRef> {
    get(object, offset)
}

impl Vm {
    pub fn new(options: HeapOptions) -> Vm {
        let heap = Heap::new(&options).unwrap();
        heap.set_field_offsets(FieldOffsets {
            mirror_size: 16,
            mirror_static_references: 20,
            referent: REFERENT as u32,
            next: NEXT as u32,
            discovered: DISCOVERED as u32,
            soft_timestamp: 32,
        });
        Vm { heap, tlab: Tlab::default(), roots: Roots::default() }
    }

    pub fn size(&self, class: Class, length: u32) -> usize {
        let shape = &SHAPES[class as usize];
        match class {
            Class::Objects | Class::Bytes => self.heap.layout().array_size(shape.element_shift, length),
            Class::Mirror => (MIRROR_STATICS + 4 * length as usize).next_multiple_of(8),
            _ => shape.instance_size as usize,
        }
    }

    /// `length` counts an array's elements, or a mirror's statics.
    pub fn try_make(&mut self, class: Class, length: u32) -> Result<ObjectRef, Exhausted> {
        let size = self.size(class, length);
        let object = match self.heap.allocate(&mut self.tlab, size) {
            Some(object) => object,
            // SAFETY: there is one thread, and `roots` has all its references.
            None => unsafe { self.heap.collect_and_allocate(&mut self.tlab, size, &mut self.roots) }?,
        };
        assert!((0..size).step_by(8).all(|offset| get::<u64>(object, offset) == 0), "new memory is not zero");
        self.initialize(object, class, length);
        Ok(object)
    }

    pub fn initialize(&self, object: ObjectRef, class: Class, length: u32) {
        put(object, 8, &raw const SHAPES[class as usize] as u32);
        match class {
            Class::Objects | Class::Bytes => put(object, self.heap.layout().length_offset as usize, length),
            Class::Mirror => put(object, 16, [self.size(class, length) as u32 / 8, length]),
            _ => {}
        }
    }

    pub fn make(&mut self, class: Class, length: u32) -> ObjectRef {
        self.try_make(class, length).unwrap()
    }

    /// Makes an object and a root for it, and returns the root's index.
    pub fn keep(&mut self, class: Class, length: u32) -> usize {
        let object = self.make(class, length);
        self.roots.strong.push(Some(object));
        self.roots.strong.len() - 1
    }

    pub fn root(&self, index: usize) -> ObjectRef {
        self.roots.strong[index].unwrap()
    }

    pub fn store(&self, object: ObjectRef, offset: usize, value: Option<ObjectRef>) {
        put(object, offset, value);
        self.heap.mark_card(object.address() + offset);
    }

    pub fn young(&mut self) {
        self.heap.retire(&mut self.tlab);
        // SAFETY: as in `try_make`.
        unsafe { self.heap.collect_young("Test", &mut self.roots) }
    }

    pub fn full(&mut self, clear_soft: bool) {
        self.heap.retire(&mut self.tlab);
        // SAFETY: as in `try_make`.
        unsafe { self.heap.collect_full("Test", clear_soft, &mut self.roots) }
    }

    pub fn verify(&mut self) {
        self.heap.retire(&mut self.tlab);
        // SAFETY: as in `try_make`.
        unsafe { self.heap.verify(&mut self.roots) }
    }
}
