//! How a call finds its method in the receiver's class.
//!
//! Methods of classes have vtable entries. A method called through an interface has a [`Selector`], and each class
//! has a hash table from selectors to methods, filled at the first call. So linking a class builds no itables.

use std::sync::atomic::{AtomicU64, Ordering};

use cupping_classfile::flags;
use parking_lot::Mutex;

use super::arena::Arena;
use super::member::NO_VTABLE_INDEX;
use crate::{Class, Low, Method};

static UPDATES: Mutex<()> = Mutex::new(());

#[repr(C)]
pub struct Selector {
    pub(crate) hash: u32,
    /// What the receiver must be a subtype of.
    pub(crate) interface: Low<Class>,
    pub(crate) method: Low<Method>,
    pub(crate) route: Route,
    next: Option<Low<Selector>>,
}

/// How the call names its method. HotSpot's errors depend on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Interface,
    /// Through a class that inherits it from an interface.
    Class,
    /// By `invokespecial`, so the method is called as it is.
    Special,
}

#[derive(Clone, Copy)]
pub enum Dispatch {
    Direct,
    /// The byte offset in the vtable.
    Virtual(u32),
    Interface(&'static Selector),
}

impl Dispatch {
    /// For a virtual or interface call of `method`, which was found through `class`.
    pub fn of(class: &'static Class, method: &'static Method) -> Dispatch {
        if class.is_interface() {
            Dispatch::Interface(Selector::intern(class, method, Route::Interface))
        } else if method.class().is_interface() {
            Dispatch::Interface(Selector::intern(method.class(), method, Route::Class))
        } else if method.vtable_index == NO_VTABLE_INDEX || method.has_flag(flags::FINAL) || class.is_final() {
            Dispatch::Direct
        } else {
            Dispatch::Virtual(method.vtable_index * size_of::<Low<Method>>() as u32)
        }
    }

    /// As `select`, if that is known without any check that could throw.
    pub fn selected(self, method: &'static Method, receiver: &'static Class) -> Option<&'static Method> {
        match self {
            Dispatch::Direct => Some(method),
            Dispatch::Virtual(offset) => {
                let entry = receiver.vtable().get(offset as usize / size_of::<Low<Method>>());
                entry.filter(|_| receiver.is_subtype_of(method.class())).map(|entry| entry.get())
            }
            Dispatch::Interface(selector) => selector.selected(receiver),
        }
    }

    /// As a `MemberName` keeps it for the `linkTo` stubs: 0, a vtable offset plus one, or a selector's address.
    pub fn to_bits(self) -> u32 {
        match self {
            Dispatch::Direct => 0,
            Dispatch::Virtual(offset) => offset + 1,
            Dispatch::Interface(selector) => Low::new(selector).address(),
        }
    }

    /// # Safety
    /// The bits came from `to_bits`, for a class that is still loaded.
    pub(crate) unsafe fn from_bits(bits: u32) -> Dispatch {
        if bits % 2 == 1 {
            return Dispatch::Virtual(bits - 1);
        }
        // SAFETY: the caller's promise.
        unsafe { Low::from_address(bits) }.map_or(Dispatch::Direct, |selector| Dispatch::Interface(selector.get()))
    }
}

impl Selector {
    pub(crate) fn intern(interface: &'static Class, method: &'static Method, route: Route) -> &'static Selector {
        let find = || {
            let mut all = std::iter::successors(interface.selectors.get(), |selector| selector.next.map(Low::get));
            all.find(|selector| selector.method.get() == method && selector.route == route)
        };
        find().unwrap_or_else(|| {
            let _updating = UPDATES.lock();
            find().unwrap_or_else(|| {
                let next = interface.selectors.get().map(Low::new);
                let (hash, method) = (method.hash, Low::new(method));
                let selector = Selector { hash, interface: Low::new(interface), method, route, next };
                let selector = interface.holder.arena.place(selector);
                interface.selectors.set(selector);
                selector
            })
        })
    }

    pub fn hash(&self) -> u32 {
        self.hash
    }

    pub fn interface(&self) -> &'static Class {
        self.interface.get()
    }

    /// The method that a call has selected in `receiver` before.
    pub(crate) fn selected(&'static self, receiver: &Class) -> Option<&'static Method> {
        let known = Table::of(receiver).place_of(Low::new(self).address(), self.hash).load(Ordering::Acquire);
        // SAFETY: an entry's upper half is a method's address, or zero.
        unsafe { Low::from_address((known >> 32) as u32) }.map(Low::get)
    }

    pub(crate) fn remember(&'static self, receiver: &Class, method: &'static Method) {
        let _updating = UPDATES.lock();
        let mut table = Table::of(receiver);
        if table.is_crowded() {
            table = table.doubled(&receiver.holder.arena);
            receiver.selector_table.store(table.address(), Ordering::Release);
        }
        table.insert(u64::from(Low::new(method).address()) << 32 | u64::from(Low::new(self).address()));
    }
}

/// A header word (the mask below, the count above), then entries (the selector below, the method above).
/// Readers probe linearly without a lock, and at least one entry is always empty.
#[derive(Clone, Copy)]
pub(crate) struct Table(&'static [AtomicU64]);

impl Table {
    /// With one entry it counts as crowded, so all classes can share it until their first interface call.
    pub(crate) fn new(arena: &Arena, capacity: usize) -> Table {
        let words = arena.collect((0..capacity + 1).map(|_| AtomicU64::new(0)));
        words[0] = AtomicU64::new(capacity as u64 - 1);
        Table(words)
    }

    fn of(class: &Class) -> Table {
        let start = class.selector_table.load(Ordering::Acquire) as usize as *const AtomicU64;
        // SAFETY: the field holds the address of a table, whose header gives its length.
        Table(unsafe { std::slice::from_raw_parts(start, (*start).load(Ordering::Relaxed) as u32 as usize + 2) })
    }

    pub(crate) fn address(self) -> u32 {
        Low::new(&self.0[0]).address()
    }

    fn entries(self) -> &'static [AtomicU64] {
        &self.0[1..]
    }

    fn is_crowded(self) -> bool {
        (self.0[0].load(Ordering::Relaxed) >> 32) as usize >= self.entries().len() / 2
    }

    /// The entry that holds `key`, or the empty one where it belongs.
    fn place_of(self, key: u32, hash: u32) -> &'static AtomicU64 {
        let entries = self.entries();
        let probes = (hash as usize..).map(|index| &entries[index & (entries.len() - 1)]);
        probes
            .into_iter()
            .find(|entry| [0, key].contains(&(entry.load(Ordering::Acquire) as u32)))
            .expect("one is empty")
    }

    fn insert(self, entry: u64) {
        // SAFETY: an entry's lower half is a selector's address.
        let selector: &Selector = unsafe { Low::from_address(entry as u32) }.expect("the entry is in use").get();
        self.place_of(entry as u32, selector.hash).store(entry, Ordering::Release);
        self.0[0].fetch_add(1 << 32, Ordering::Relaxed);
    }

    fn doubled(self, arena: &Arena) -> Table {
        let larger = Table::new(arena, (self.entries().len() * 2).max(4));
        let entries = self.entries().iter().map(|entry| entry.load(Ordering::Relaxed));
        entries.filter(|&entry| entry != 0).for_each(|entry| larger.insert(entry));
        larger
    }
}
