//! The VM's side of a class loader.

use std::sync::atomic::Ordering;

use hashbrown::HashMap;
use parking_lot::{Mutex, RwLock};

use super::holder::{Holder, while_loaded};
use crate::{Class, Handle, Module, Object, Offset, Package, Slot, known, vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoaderKind {
    Boot,
    Platform,
    Application,
    Custom,
}

pub struct Loader {
    pub kind: LoaderKind,
    pub(crate) holder: &'static Holder,
    object: Slot,
    /// The classes that this loader defined or initiated (JVMS 5.3).
    pub(crate) dictionary: RwLock<HashMap<&'static [u8], &'static Class>>,
    pub(crate) packages: RwLock<HashMap<&'static [u8], Box<Package>>>,
    #[allow(clippy::vec_box, reason = "packages point to their module")]
    pub(crate) modules: Mutex<Vec<Box<Module>>>,
    unnamed_module: Module,
}

impl PartialEq for Loader {
    fn eq(&self, other: &Loader) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Loader {
    pub(crate) fn create(holder: &'static Holder, kind: LoaderKind) -> &'static Loader {
        let (object, dictionary, packages, modules) = Default::default();
        let unnamed_module = Module::new(holder, None);
        let loader = Box::new(Loader { kind, holder, object, dictionary, packages, modules, unnamed_module });
        while_loaded(holder.contents.lock().loader.insert(loader))
    }

    /// The loader that a `ClassLoader` object stands for; null is the boot loader.
    pub fn of(object: Option<Object>) -> &'static Loader {
        static CREATION: Mutex<()> = Mutex::new(());
        let Some(object) = object else { return vm().boot_loader() };
        let id = object.word(known::CLASS_LOADER_DATA.offset());
        let existing = || vm().holders.get(id.load(Ordering::Acquire)).and_then(Holder::loader);
        if let Some(loader) = existing() {
            return loader;
        }
        let _creating = CREATION.lock();
        existing().unwrap_or_else(|| {
            let kind = match (object.class().loader.kind, object.class().name) {
                (LoaderKind::Boot, b"jdk/internal/loader/ClassLoaders$PlatformClassLoader") => LoaderKind::Platform,
                (LoaderKind::Boot, b"jdk/internal/loader/ClassLoaders$AppClassLoader") => LoaderKind::Application,
                _ => LoaderKind::Custom,
            };
            let holder = vm().holders.add(kind != LoaderKind::Custom || !vm().settings.unload_classes);
            let loader = Loader::create(holder, kind);
            loader.object.set(Some(object));
            holder.add_root(&loader.object);
            holder.unpin();
            id.store(holder.id, Ordering::Release);
            loader
        })
    }

    /// The `ClassLoader` object, which the boot loader lacks.
    pub fn object(&self) -> Option<Handle> {
        self.object.handle()
    }

    pub fn is_boot(&self) -> bool {
        self.kind == LoaderKind::Boot
    }

    /// Whether it loads the JDK's own classes, which may be in `java.*` and carry the VM's annotations.
    pub fn is_privileged(&self) -> bool {
        matches!(self.kind, LoaderKind::Boot | LoaderKind::Platform)
    }

    /// The class that this loader has already defined or initiated under that name.
    pub fn find_loaded(&self, name: &[u8]) -> Option<&'static Class> {
        self.dictionary.read().get(name).copied()
    }

    pub fn unnamed_module(&'static self) -> &'static Module {
        if self.unnamed_module.object().is_none() {
            let object = self.object.get().and_then(|loader| loader.get_ref(&known::CLASS_LOADER_UNNAMED_MODULE));
            object.inspect(|&object| self.unnamed_module.bind(object));
        }
        &self.unnamed_module
    }

    /// The loader as messages name it: `'app'`, or `a.Loader @1b6d3586`.
    pub fn describe(&self) -> String {
        let Some(object) = self.object.get() else { return "'bootstrap'".to_owned() };
        object.get_ref(&known::CLASS_LOADER_NAME_AND_ID).map_or_else(|| object.class().to_string(), Object::to_text)
    }

    pub(crate) fn parent(&self) -> &'static Loader {
        Loader::of(self.object.get().and_then(|object| object.get_ref(&known::CLASS_LOADER_PARENT)))
    }
}

impl Holder {
    pub(crate) fn loader(&self) -> Option<&'static Loader> {
        self.contents.lock().loader.as_deref().map(while_loaded)
    }
}
