//! Loading constraints (JVMS 5.3.4): loaders that share a member must agree on the classes in its descriptor.

use cupping_classfile::descriptor::{FieldType, MethodDescriptor};
use cupping_classfile::mutf8;
use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;

use crate::{Class, JResult, Loader, Thread, known};

/// Loaders, by holder id, that must all give one class for a name.
#[derive(Default)]
struct Agreement {
    loaders: HashSet<u32>,
    class: Option<&'static Class>,
}

/// The lock also orders every change to a loader's dictionary.
#[derive(Default)]
pub(crate) struct Constraints(Mutex<HashMap<Box<[u8]>, Vec<Agreement>>>);

/// The classes of a field or method descriptor that two loaders could disagree on.
pub(super) fn shared_names(descriptor: &[u8]) -> impl Iterator<Item = &[u8]> {
    let method = MethodDescriptor::parse(descriptor).ok();
    let types = method.into_iter().flat_map(|method| method.parameters().chain(method.result()));
    let names = types.chain(FieldType::split_first(descriptor).map(|it| it.0)).filter_map(|it| it.base().class_name());
    // Only the JDK can define these, once each.
    names.filter(|name| !name.starts_with(b"java/"))
}

impl Constraints {
    /// Enters `class` in the loader's dictionary, unless that has one of its name, and returns the entry.
    pub(super) fn record(&self, t: &Thread, loader: &'static Loader, class: &'static Class) -> JResult<&'static Class> {
        let mut table = self.0.lock();
        if let Some(existing) = loader.find_loaded(class.name) {
            return Ok(existing);
        }
        let mut agreements = table.get_mut(class.name).into_iter().flatten();
        if let Some(agreement) = agreements.find(|agreement| agreement.loaders.contains(&loader.holder.id)) {
            let agreed = *agreement.class.get_or_insert(class);
            if agreed != class {
                drop(table);
                let (noun, previous) = (class.noun(), agreed.loader.describe());
                let message = format!(
                    "loader constraint violation: loader {} wants to load {noun} {class}. A different {} with the \
                     same name was previously loaded by {previous}. ({})",
                    loader.describe(),
                    agreed.noun(),
                    agreed.whereabouts(true),
                );
                return Err(t.throw(&known::LINKAGE_ERROR, message));
            }
        }
        loader.dictionary.write().insert(class.name, class);
        Ok(class)
    }

    /// Binds two loaders on every class in a field or method descriptor. The error names one that they disagree on.
    pub(super) fn impose(&self, descriptor: &[u8], first: &Loader, second: &Loader) -> Result<(), String> {
        if first == second {
            return Ok(());
        }
        match shared_names(descriptor).find(|name| !self.join(name, [first, second])) {
            Some(name) => Err(mutf8::lossy(name).replace('/', ".")),
            None => Ok(()),
        }
    }

    fn join(&self, name: &[u8], loaders: [&Loader; 2]) -> bool {
        let mut table = self.0.lock();
        let loaded = loaders.map(|loader| loader.find_loaded(name));
        if let [Some(first), Some(second)] = loaded {
            return first == second;
        }
        let agreements = table.entry_ref(name).or_default();
        let involved = |agreement: &Agreement| loaders.iter().any(|it| agreement.loaders.contains(&it.holder.id));
        let mut classes = agreements.iter().filter(|it| involved(it)).map(|it| it.class).chain(loaded).flatten();
        let class = classes.next();
        if classes.any(|other| Some(other) != class) {
            return false;
        }
        let mut sets: Vec<_> = agreements.extract_if(.., |it| involved(it)).map(|it| it.loaders).collect();
        sets.sort_by_key(HashSet::len);
        let mut joined = sets.pop().unwrap_or_default();
        joined.extend(sets.into_iter().flatten().chain(loaders.map(|loader| loader.holder.id)));
        agreements.push(Agreement { loaders: joined, class });
        true
    }

    /// Forgets unloaded loaders, before their metadata is freed.
    pub(crate) fn purge(&self, dead: &HashSet<u32>) {
        self.0.lock().retain(|_, agreements| {
            agreements.retain_mut(|agreement| {
                agreement.loaders.retain(|id| !dead.contains(id));
                agreement.class.take_if(|class| dead.contains(&class.holder.id));
                agreement.loaders.len() > 1
            });
            !agreements.is_empty()
        });
    }
}
