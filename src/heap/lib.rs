//! A generational, moving Java heap with HotSpot's object layout.
//!
//! The heap is one mapping below 32 GB, so a reference is an address shifted right by three. The old
//! generation comes first (after `permanent`, if there is one), then Eden and the two survivor spaces.
//! What is collected when, and how the spaces grow, follows HotSpot's Serial collector (`policy`,
//! `generations`, `sizing`); how a collection is carried out is our own (`young`, `mark`, `compact`).
//!
//! The heap knows the VM through [`Runtime`], and a class through its [`Shape`].

mod allocation;
mod cards;
mod compact;
mod fields;
mod generations;
mod mapping;
mod mark;
mod mark_bits;
mod memory;
mod object;
mod pacing;
mod permanent;
mod policy;
mod references;
mod report;
mod sizing;
mod verify;
mod work;
mod young;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};

pub use allocation::Tlab;
pub use cards::{CARD_SHIFT, DIRTY_CARD};
pub use fields::{FieldSpec, Packed, pack_instance_fields, pack_static_fields};
pub use object::{FieldOffsets, HEAP_HEADER_BITS, Layout, ObjectRef, Shape, ShapeKind};
pub use policy::{ALLOCATION_FAILURE, Exhausted};
pub use report::{CollectionKind, CollectorUsage, CpuTimes, PoolUsage, Report, SpaceUsage, Spaces, Tenuring, Usage};
pub use sizing::{HeapError, HeapOptions, HeapSizes};

use allocation::Eden;
use cards::Cards;
use generations::Generations;
use mapping::Mapping;
use mark_bits::MarkBits;
use memory::Memory;
use pacing::Pacing;

/// A place outside the heap that holds a reference, or `None`.
pub type Root = *mut Option<ObjectRef>;

/// What a collection needs from the VM.
///
/// No root may be visited twice in one call, or by both `roots` and `group_roots` in a full collection.
/// Only the last two methods may ask the heap for its usage; the others run while the heap is locked.
pub trait Runtime {
    /// Strong roots, those of group 0 included. In a young collection (`full` is false) they include the
    /// roots of all groups that may hold young objects. May be called more than once in a collection.
    fn roots(&mut self, full: bool, visit: &mut dyn FnMut(Root));

    /// Full collections only: the roots of a group that has been reached, once to mark and once to update.
    fn group_roots(&mut self, group: u32, visit: &mut dyn FnMut(Root));

    /// Full collections only, after marking and before anything moves: the VM drops the groups that are
    /// not live. It frees their shapes only after the collection returns.
    fn unload_groups(&mut self, is_live: &dyn Fn(u32) -> bool);

    /// Called once in each collection, after finalizers have resurrected their objects. `forward` gives
    /// an object's final place, or `None` if it died. The VM must not look inside objects here.
    fn weak_roots(&mut self, full: bool, forward: &mut dyn FnMut(ObjectRef) -> Option<ObjectRef>);

    /// The head of the list of pending references, linked by `discovered`. The heap treats it as a root
    /// and prepends to it, so `roots` leaves it out.
    fn pending_references(&mut self) -> Root;

    /// `SoftReference.clock`, in milliseconds. The VM advances it after each collection.
    fn soft_clock(&mut self) -> i64;

    /// Called after each single collection.
    fn collected(&mut self, report: &Report);

    /// Called on both sides of each full collection, while the heap is not locked.
    fn around_full_collection(&mut self, _moment: FullCollection) {}
}

#[derive(Clone, Copy)]
pub enum FullCollection {
    Begins,
    /// It begins, and the heap cannot be walked until it has ended.
    FollowsFailedPromotion,
    Ended,
}

pub struct Heap {
    options: HeapOptions,
    sizes: HeapSizes,
    mapping: Mapping,
    young_base: usize,
    eden: Eden,
    cards: Cards,
    collections: AtomicU64,
    offsets: OnceLock<FieldOffsets>,
    state: Mutex<State>,
}

/// What changes only in a collection or on allocation's slowest path.
struct State {
    spaces: Generations,
    marks: MarkBits,
    /// A promotion has failed, so the young spaces cannot be walked until the full collection that follows.
    holds_stale_copies: bool,
    history: policy::History,
    pacing: Pacing,
    statistics: report::Statistics,
}

impl Heap {
    /// Reserves the address range. No page is touched until it is allocated from.
    pub fn new(options: &HeapOptions) -> Result<Heap, HeapError> {
        if !is_x86_feature_detected!("popcnt") {
            return Err(HeapError::NoPopcnt);
        }
        let sizes = options.sizes()?;
        let cannot_reserve = || HeapError::CannotReserve { bytes: sizes.max_heap };
        let mapping = Mapping::for_heap(sizes.reserved()).ok_or_else(cannot_reserve)?;
        let (base, below_young) = (mapping.start(), sizes.reserved() - sizes.max_young);
        mapping.start_with_small_pages(base + below_young);
        let spaces = Generations::new(base, &sizes, options);
        let pacing = Pacing::new(options.collects_early);
        Ok(Heap {
            young_base: base + below_young,
            eden: Eden::new(&spaces, pacing.allowance()),
            cards: Cards::new(base, sizes.reserved(), below_young).ok_or_else(cannot_reserve)?,
            collections: AtomicU64::new(0),
            offsets: OnceLock::new(),
            state: Mutex::new(State {
                marks: MarkBits::new(base, sizes.reserved()).ok_or_else(cannot_reserve)?,
                holds_stale_copies: false,
                history: policy::History::new(options),
                statistics: report::Statistics::new(&spaces),
                pacing,
                spaces,
            }),
            options: options.clone(),
            sizes,
            mapping,
        })
    }

    /// Must be called once, before the first collection.
    pub fn set_field_offsets(&self, offsets: FieldOffsets) {
        self.offsets.set(offsets).expect("the field offsets are set once");
    }

    /// The lowest address of the heap, which is at least 1 GB.
    pub fn base(&self) -> usize {
        self.mapping.start()
    }

    pub fn layout(&self) -> Layout {
        self.options.layout
    }

    pub fn options(&self) -> &HeapOptions {
        &self.options
    }

    pub fn sizes(&self) -> &HeapSizes {
        &self.sizes
    }

    /// Changes `MinHeapFreeRatio` and `MaxHeapFreeRatio`, from the next full collection on.
    pub fn set_free_ratios(&self, least: usize, most: usize) {
        self.lock().spaces.free_ratios = (least, most);
    }

    /// How many collections, young and full, have finished.
    pub fn collections(&self) -> u64 {
        self.collections.load(Relaxed)
    }

    #[inline]
    pub fn is_young(&self, object: ObjectRef) -> bool {
        object.address() >= self.young_base
    }

    /// Whether an address lies in the heap's reserved range.
    #[inline]
    pub fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.base()) < self.sizes.reserved()
    }

    /// The bytes that an object takes.
    ///
    /// # Safety
    /// `object` is an object of this heap with its shape and length written, and no collection is running.
    pub unsafe fn size_of(&self, object: ObjectRef) -> usize {
        // SAFETY: only the header of that object is read.
        let memory = unsafe { self.memory() };
        memory.size(object.address(), memory.shape(object.address()))
    }

    /// Visits every object, dead ones too, in address order.
    ///
    /// # Safety
    /// As for [`Heap::collect_young`], and `visit` neither allocates nor collects.
    pub unsafe fn for_each_object(&self, mut visit: impl FnMut(ObjectRef)) {
        // SAFETY: the caller has stopped the world.
        let memory = unsafe { self.memory() };
        let ranges = self.lock().spaces.used_ranges();
        for range in ranges {
            memory.walk(range, |object, _| visit(ObjectRef::from_address(object)));
        }
    }

    /// # Safety
    /// As for [`Memory::new`].
    unsafe fn memory(&self) -> Memory {
        // SAFETY: the caller's promise.
        unsafe { Memory::new(self.layout(), self.offsets.get().copied().unwrap_or_default()) }
    }

    /// Locks the state, with Eden's top brought up to date.
    fn lock(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        state.spaces.eden.top = self.eden.top();
        state
    }
}
