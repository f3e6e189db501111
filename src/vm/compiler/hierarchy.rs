//! What the compiler asks about all loaded classes at once.

use hashbrown::HashMap;
use parking_lot::RwLock;

use crate::metadata::holder::Holder;
use crate::{Class, Dispatch, Low, Method, vm};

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
        if vm().settings.compilation.is_none() {
            return;
        }
        let mut tables = self.0.write();
        tables.by_address.insert(Low::new(class).address(), class);
        let inherited = class.superclass().map_or(&[][..], Class::vtable).iter().map(|method| method.address());
        let replaced = inherited.zip(class.vtable()).filter(|(inherited, own)| *inherited != own.address());
        tables.overridden.extend(replaced.map(|(inherited, _)| inherited));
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

impl Dispatch {
    /// Whether every class loaded so far runs `method` itself for this call.
    pub fn has_one_target(self, method: &'static Method) -> bool {
        matches!(self, Dispatch::Virtual(_))
            && !method.is_abstract()
            && !vm().hierarchy.0.read().overridden.contains(&Low::new(method).address())
    }
}
