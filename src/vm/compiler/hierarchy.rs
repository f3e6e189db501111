//! What the compiler asks about all loaded classes at once.

use hashbrown::HashMap;
use parking_lot::RwLock;

use crate::metadata::holder::Holder;
use crate::runtime::assumptions::{Assumption, Assumptions};
use crate::{Class, Dispatch, Low, Method, Thread, vm};

#[derive(Default)]
pub(crate) struct Hierarchy(RwLock<Tables>);

#[derive(Default)]
struct Tables {
    by_address: HashMap<u32, &'static Class>,
    /// Vtable methods that some loaded class overrides, by address.
    overridden: hashbrown::HashSet<u32>,
}

impl Hierarchy {
    pub(crate) fn add(&self, class: &'static Class) {
        if vm().settings.compilation.is_some() {
            self.0.write().by_address.insert(Low::new(class).address(), class);
        }
    }

    /// Must come before any thread can find the class, and so make an instance of it. It may collect.
    pub(crate) fn note_overrides(&self, t: &Thread, class: &Class) {
        if vm().settings.compilation.is_none() {
            return;
        }
        let inherited = class.superclass().map_or(&[][..], Class::vtable).iter().map(|method| method.address());
        let replaced = inherited.zip(class.vtable()).filter(|(inherited, own)| *inherited != own.address());
        let overridden = || replaced.clone().map(|(inherited, _)| inherited);
        let broken = || overridden().map(Assumption::NotOverridden).collect();
        vm().dependents.change(t, broken, || self.0.write().overridden.extend(overridden()));
    }

    pub(crate) fn forget(&self, dead: &[Box<Holder>]) {
        let mut tables = self.0.write();
        for class in dead.iter().flat_map(|holder| holder.contents.lock().classes.clone()) {
            tables.by_address.remove(&Low::new(class).address());
            for method in class.methods {
                tables.overridden.remove(&Low::new(method).address());
            }
        }
    }

    pub(crate) fn class_at(&self, address: u32) -> Option<&'static Class> {
        self.0.read().by_address.get(&address).copied()
    }
}

impl Assumptions {
    /// Whether every class loaded so far runs `method` itself for this call. If so, that is assumed to stay true.
    pub fn has_one_target(&mut self, dispatch: Dispatch, method: &'static Method) -> bool {
        if !matches!(dispatch, Dispatch::Virtual(_)) || method.is_abstract() {
            return false;
        }
        let address = Low::new(method).address();
        let look = || (!vm().hierarchy.0.read().overridden.contains(&address)).then_some(());
        self.make(Assumption::NotOverridden(address), look).is_some()
    }
}
