//! The flags as they are now: a management client may have changed the manageable ones.

use cupping_options::{Category, FlagInfo, Flags, Origin};
use cupping_vm::vm;
use parking_lot::RwLock;

use crate::launch;

static CHANGED: RwLock<Option<Flags>> = RwLock::new(None);

/// `look` must not reach a safepoint.
pub fn read<R>(look: impl FnOnce(&Flags) -> R) -> R {
    look(CHANGED.read().as_ref().unwrap_or(&launch().options.flags))
}

/// Whether a client can see the flag.
pub fn is_unlocked(info: &FlagInfo) -> bool {
    let flags = &launch().options.flags;
    match info.category {
        _ if !info.is_in(launch().options.release) => false,
        Category::Diagnostic => flags.unlock_diagnostic_vm_options,
        Category::Experimental => flags.unlock_experimental_vm_options,
        Category::Product | Category::Manageable => true,
    }
}

pub fn set(name: &str, value: &str, origin: Origin) -> Result<(), String> {
    let info = Flags::info(name).ok_or_else(|| format!("flag {name} does not exist"))?;
    if info.category != Category::Manageable {
        return Err("only 'writeable' flags can be set".to_owned());
    }
    let mut changed = CHANGED.write();
    let mut flags = changed.as_ref().unwrap_or(&launch().options.flags).clone();
    flags.set(name, value, origin).map_err(|problem| match info.range {
        Some((least, greatest)) => format!("{name} error: must have value in range [{least}...{greatest}]"),
        None => problem,
    })?;
    if flags.min_heap_free_ratio > flags.max_heap_free_ratio {
        return Err(format!("{name} error: value violates its flag's constraint."));
    }
    vm().heap.set_free_ratios(flags.min_heap_free_ratio as usize, flags.max_heap_free_ratio as usize);
    *changed = Some(flags);
    Ok(())
}
