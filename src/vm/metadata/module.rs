//! Run-time modules and packages (JVMS 5.3.6), as far as access checks need them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use hashbrown::HashSet;
use parking_lot::RwLock;

use super::holder::{Holder, while_loaded};
use crate::{Handle, JResult, Loader, Object, Slot, Thread, known, vm};

pub const JAVA_BASE: &str = "java.base";

pub struct Module {
    /// Never reused, so that a set of them outlives an unloaded module safely.
    id: u64,
    holder: &'static Holder,
    /// `None` for a loader's unnamed module.
    pub name: Option<String>,
    pub details: OnceLock<ModuleDetails>,
    object: Slot,
    reads: RwLock<Audience>,
}

#[derive(Default)]
pub struct ModuleDetails {
    pub version: Option<String>,
    pub location: Option<String>,
    pub is_open: bool,
}

pub struct Package {
    /// With slashes; empty for the unnamed package.
    pub name: &'static [u8],
    pub module: &'static Module,
    exports: RwLock<Audience>,
    /// Whether any class has been defined in it.
    pub has_classes: AtomicBool,
    /// For a package of the boot class path, the element that its first class came from.
    pub origin: OnceLock<String>,
}

/// Whom a module reads, or a package is exported to.
#[derive(Clone, Copy)]
pub enum Target {
    Everyone,
    AllUnnamed,
    One(&'static Module),
}

#[derive(Default)]
struct Audience {
    everyone: bool,
    all_unnamed: bool,
    modules: HashSet<u64>,
}

impl Audience {
    fn add(&mut self, target: Target) {
        match target {
            Target::Everyone => self.everyone = true,
            Target::AllUnnamed => self.all_unnamed = true,
            Target::One(module) => drop(self.modules.insert(module.id)),
        }
    }

    fn includes(&self, module: &Module) -> bool {
        self.everyone || (self.all_unnamed && module.name.is_none()) || self.modules.contains(&module.id)
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Module) -> bool {
        self.id == other.id
    }
}

impl Module {
    pub(crate) fn new(holder: &'static Holder, name: Option<String>) -> Module {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (details, object, reads) = Default::default();
        Module { id: NEXT_ID.fetch_add(1, Relaxed), holder, name, details, object, reads }
    }

    /// The module that a `java.lang.Module` stands for. `None` if it is named and was never defined to the VM.
    pub fn of(object: Object) -> Option<&'static Module> {
        if object.get_ref(&known::MODULE_NAME).is_none() {
            return Some(Loader::of(object.get_ref(&known::MODULE_LOADER)).unnamed_module());
        }
        // SAFETY: only `bind` sets this field, and the object keeps its loader, which owns the module, alive.
        unsafe { (object.get::<u64>(&known::MODULE_ENTRY) as *const Module).as_ref() }
    }

    /// The `java.lang.Module`, which the first modules get only during start-up.
    pub fn object(&self) -> Option<Handle> {
        self.object.handle()
    }

    /// Pairs the module with its object, and tells the classes that were loaded before it existed.
    pub fn bind(&'static self, object: Object) {
        static BINDING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
        let _binding = BINDING.lock();
        if self.object.get().is_some() {
            return;
        }
        self.object.set(Some(object));
        self.holder.add_root(&self.object);
        object.set(&known::MODULE_ENTRY, std::ptr::from_ref(self) as u64);
        if self == vm().java_base() || (self.name.is_none() && self.holder.id == vm().boot_loader().holder.id) {
            let early = vm().classes().into_iter().chain(vm().primitives()).filter(|class| class.module() == self);
            early.for_each(|class| class.mirror().object().set_ref(&known::CLASS_MODULE, Some(object)));
        }
    }

    pub fn add_reads(&self, target: Target) {
        self.reads.write().add(target);
    }

    pub fn reads(&self, other: &Module) -> bool {
        self.name.is_none() || self == other || other == vm().java_base() || self.reads.read().includes(other)
    }

    /// The version, unless the module is part of the JDK.
    pub(crate) fn version_to_show(&self) -> Option<&str> {
        let details = self.details.get()?;
        let in_jdk = details.location.as_deref().is_some_and(|location| location.starts_with("jrt:/"));
        details.version.as_deref().filter(|_| !in_jdk)
    }
}

impl Package {
    pub fn add_exports(&self, target: Target) {
        self.exports.write().add(target);
    }

    pub fn is_exported_to(&self, other: &Module) -> bool {
        let module = self.module;
        module.name.is_none()
            || module == other
            // Until the module system is up there is only `java.base`, and it has exported nothing yet.
            || module.details.get().is_none_or(|details| details.is_open)
            || self.exports.read().includes(other)
    }
}

/// The package part of a class's internal name.
pub fn package_of(class_name: &[u8]) -> &[u8] {
    &class_name[..class_name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

impl Loader {
    pub fn find_package(&self, name: &[u8]) -> Option<&'static Package> {
        self.packages.read().get(name).map(|package| while_loaded(&**package))
    }

    pub fn all_packages(&self) -> Vec<&'static Package> {
        self.packages.read().values().map(|package| while_loaded(&**package)).collect()
    }

    /// The package of that name, which is put in `module` if it is new.
    pub(crate) fn package(&self, name: &[u8], module: &'static Module) -> &'static Package {
        self.find_package(name).unwrap_or_else(|| {
            let name = self.holder.arena.copy(name);
            let (exports, has_classes, origin) = Default::default();
            let package = Box::new(Package { name, module, exports, has_classes, origin });
            while_loaded(&**self.packages.write().entry(name).or_insert(package))
        })
    }

    pub(crate) fn add_module(&self, name: &str) -> &'static Module {
        let module = Box::new(Module::new(self.holder, Some(name.to_owned())));
        let reference = while_loaded(&*module);
        self.modules.lock().push(module);
        reference
    }

    /// Defines a named module whose packages, written with slashes, are loaded by this loader.
    pub fn define_module(
        &self,
        t: &Thread,
        object: Handle,
        name: &str,
        details: ModuleDetails,
        packages: &[Vec<u8>],
    ) -> JResult<()> {
        let existing =
            self.modules.lock().iter().find(|it| it.name.as_deref() == Some(name)).map(|it| while_loaded(&**it));
        if existing.is_some_and(|module| module.object().is_some()) {
            return Err(t.throw(&known::ILLEGAL_STATE_EXCEPTION, format_args!("Module {name} is already defined")));
        }
        let mut known_packages = packages.iter().filter_map(|package| self.find_package(package));
        if let Some(taken) = known_packages.find(|package| Some(package.module) != existing) {
            let owner = match &taken.module.name {
                Some(other) => format!("another module, {other},"),
                None => "the unnamed module".to_owned(),
            };
            let package = cupping_classfile::mutf8::lossy(taken.name);
            let message =
                format!("Package {package} for module {name} is already in {owner} defined to the class loader");
            return Err(t.throw(&known::ILLEGAL_STATE_EXCEPTION, message));
        }
        let module = existing.unwrap_or_else(|| self.add_module(name));
        module.details.get_or_init(|| details);
        for package in packages {
            self.package(package, module);
        }
        module.bind(object.object());
        Ok(())
    }
}
