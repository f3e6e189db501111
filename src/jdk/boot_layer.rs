//! The boot layer, with its modules and the three built-in class loaders, as saved objects.
//!
//! The class library keeps them in two static fields for a VM to archive, and takes them from there if they are set.
//! It then calls `JVM_DefineArchivedModules`, in place of telling the VM about each module again.

use std::collections::HashSet;
use std::sync::OnceLock;

use cupping_options::Options;
use cupping_vm::{Handle, JResult, Object, Thread, known, known_classes, known_fields, save_objects, vm};

use crate::jvm::modules;

known_classes! {
    ARCHIVED_LOADERS = "jdk/internal/loader/ArchivedClassLoaders";
    ARCHIVED_LAYER = "jdk/internal/module/ArchivedBootLayer";
}

known_fields! {
    LOADERS = ARCHIVED_LOADERS, "archivedClassLoaders";
    LOADER_VALUES = known::CLASS_LOADER, "classLoaderValueMap";
    LAYER = ARCHIVED_LAYER, "archivedBootLayer";
}

/// The calls that defined the restored modules.
static DEFINITIONS: OnceLock<Handle> = OnceLock::new();

/// Whether the command line leaves the modules and the loaders as they are by default.
pub fn suits(options: &Options) -> bool {
    let changes_them = |key: &str| key.starts_with("jdk.module.") || key == "java.system.class.loader";
    options.boot_class_path_append.is_empty() && !options.properties.iter().any(|(key, _)| changes_them(key))
}

/// In a VM that has only started. It cannot load a program afterwards.
pub fn save(t: &Thread) -> JResult<Option<Vec<u8>>> {
    let loaders = ARCHIVED_LOADERS.load(t)?.mirror().get_ref(t, &LOADERS);
    let (Some(loaders), Some(layer)) = (loaders, ARCHIVED_LAYER.load(t)?.mirror().get_ref(t, &LAYER)) else {
        return Ok(None);
    };
    let parts: Vec<_> = loaders.object().referents().map(|part| t.local(part)).collect();
    for &loader in parts.iter().filter(|part| known::CLASS_LOADER.is_instance(part.object())) {
        loader.set_ref(&LOADER_VALUES, None);
        // The boot loader's object has no locks, which JDK 17 would try to clear.
        let has_locks = loader.object().get_ref(&known::CLASS_LOADER_LOCK_MAP).is_some();
        for class in loader.class().ancestry().filter(|_| has_locks) {
            class
                .declared_method(b"resetArchivedStates", b"()V")
                .map(|reset| t.call(reset, &[loader.into()]))
                .transpose()?;
        }
    }
    let roots = [loaders, layer, modules::recorded_calls(t)?].map(Handle::object);
    Ok(save_objects(&roots, |object| parts.iter().any(|part| part.object() == object) || leads_to_a_loader(object)))
}

fn leads_to_a_loader(start: Object) -> bool {
    let (mut seen, mut left) = (HashSet::from([start]), vec![start]);
    while let Some(object) = left.pop() {
        if known::CLASS_LOADER.is_instance(object) {
            return true;
        }
        left.extend(object.referents().filter(|&referent| seen.insert(referent)));
    }
    false
}

/// Before the module system starts. If the objects do not fit this run, it builds the layer as it would without them.
pub fn restore(t: &Thread, saved: &[u8]) -> JResult<()> {
    let restored = t.restore_objects(saved)?;
    let (loaders, layer) = (ARCHIVED_LOADERS.load(t)?, ARCHIVED_LAYER.load(t)?);
    let Some(restored) = restored.filter(|_| !loaders.is_initialized()) else { return Ok(()) };
    loaders.mirror().set_ref(&LOADERS, restored.roots[0]);
    layer.mirror().set_ref(&LAYER, restored.roots[1]);
    DEFINITIONS.get_or_init(|| vm().global_handles.add(restored.roots[2].object()));
    restored.classes.into_iter().try_for_each(|class| class.initialize(t))
}

jvm_functions! {
    fn JVM_DefineArchivedModules(t) -> () {
        let calls = *DEFINITIONS.get().ok_or_else(|| t.throw(&known::ILLEGAL_STATE_EXCEPTION, "no modules are archived"))?;
        let replayed = modules::replay(t, calls);
        calls.slot().set(None);
        replayed
    }
}
