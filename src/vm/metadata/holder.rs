//! Holders: the units of class unloading.
//!
//! A holder owns the arenas and heap roots of a set of classes that live and die together: those of one class
//! loader, or one hidden class. The collector knows it as a *group*, by its id.

use hashbrown::HashSet;
use parking_lot::{Mutex, RwLock};

use super::arena::{Area, Arena};
use crate::{Class, Loader, Slot, vm};

pub(crate) struct Holder {
    pub id: u32,
    pub is_permanent: bool,
    pub class_space: Arena,
    pub arena: Arena,
    pub code_space: Arena,
    pub contents: Mutex<Contents>,
}

#[derive(Default)]
pub(crate) struct Contents {
    pub classes: Vec<&'static Class>,
    pub roots: Vec<&'static Slot>,
    /// The loader whose holder this is.
    pub loader: Option<Box<Loader>>,
    /// Keeps the holder alive before any object refers to it.
    pub pinned: bool,
    dependencies: HashSet<u32>,
}

#[derive(Default)]
pub(crate) struct Holders {
    table: RwLock<Table>,
    /// The roots that may hold young objects, by holder. Roots are set once, so one that has aged stays old.
    pub young_roots: Mutex<Vec<(u32, &'static Slot)>>,
}

#[derive(Default)]
struct Table {
    /// Indexed by id less one.
    holders: Vec<Option<Box<Holder>>>,
    free_ids: Vec<u32>,
}

/// Holders and loaders are `'static` in the way that metadata is: for as long as they are reachable.
pub(crate) fn while_loaded<T>(value: &T) -> &'static T {
    // SAFETY: the value is boxed, and dropped only after the collector has found its holder unreachable.
    unsafe { &*std::ptr::from_ref(value) }
}

impl Holders {
    /// A new holder, pinned.
    pub(crate) fn add(&self, is_permanent: bool) -> &'static Holder {
        self.add_in(Area::Class, Area::NonClass, is_permanent)
    }

    /// The holder of the classes that Metaspace does not count.
    pub(crate) fn add_shared(&self) -> &'static Holder {
        self.add_in(Area::Shared, Area::Shared, true)
    }

    fn add_in(&self, classes: Area, rest: Area, is_permanent: bool) -> &'static Holder {
        let mut table = self.table.write();
        let id = table.free_ids.pop().unwrap_or_else(|| {
            table.holders.push(None);
            table.holders.len() as u32
        });
        while_loaded(table.holders[id as usize - 1].insert(Box::new(Holder {
            id,
            is_permanent,
            class_space: Arena::new(classes),
            arena: Arena::new(rest),
            code_space: Arena::new(Area::Code),
            contents: Mutex::new(Contents { pinned: true, ..Contents::default() }),
        })))
    }

    pub(crate) fn get(&self, id: u32) -> Option<&'static Holder> {
        self.table.read().holders.get((id as usize).checked_sub(1)?)?.as_deref().map(while_loaded)
    }

    pub(crate) fn all(&self) -> Vec<&'static Holder> {
        self.table.read().holders.iter().flatten().map(|holder| while_loaded(&**holder)).collect()
    }

    /// Takes out the holders that died. Dropping them frees their metadata.
    #[allow(clippy::vec_box, reason = "classes point to their holder until it is dropped")]
    pub(crate) fn remove_dead(&self, is_live: impl Fn(&Holder) -> bool) -> Vec<Box<Holder>> {
        let Table { holders, free_ids } = &mut *self.table.write();
        let dead: Vec<_> = holders.iter_mut().filter_map(|place| place.take_if(|holder| !is_live(holder))).collect();
        dead.iter().flat_map(|it| [&it.class_space, &it.arena, &it.code_space]).for_each(Arena::write_off);
        free_ids.extend(dead.iter().map(|holder| holder.id));
        self.young_roots.lock().retain(|&(id, _)| holders[id as usize - 1].is_some());
        dead
    }
}

impl Holder {
    /// What the collector is told: permanent holders need no tracing.
    pub(crate) fn group(&self) -> u32 {
        if self.is_permanent { 0 } else { self.id }
    }

    /// Makes a slot that has just been set, in this holder's memory, a root.
    pub(crate) fn add_root(&self, slot: &'static Slot) {
        self.contents.lock().roots.push(slot);
        vm().holders.young_roots.lock().push((self.id, slot));
    }

    /// Keeps `class` loaded for as long as this holder is.
    pub(crate) fn depend_on(&self, class: &Class) {
        let other = class.holder;
        if !other.is_permanent && other.id != self.id && self.contents.lock().dependencies.insert(other.id) {
            let slot = self.arena.place(Slot::empty());
            slot.set(class.mirror.get());
            self.add_root(slot);
        }
    }

    pub(crate) fn unpin(&self) {
        self.contents.lock().pinned = false;
    }
}
