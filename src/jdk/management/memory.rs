//! The beans for memory, its pools and their managers. A bean is known by its name.

use cupping_options::Level;
use cupping_vm::{Extent, Handle, JResult, KnownField, Thread, Value, known_classes, known_fields, known_methods, vm};
use parking_lot::Mutex;

use super::notifications::{self, Watch};
use crate::abi::Ref;
use crate::logging;
use crate::pools::{Manager, Pool, Snapshot};
use crate::reflect::array_from;

known_classes! {
    MEMORY_USAGE = "java/lang/management/MemoryUsage";
    POOL_INTERFACE = "java/lang/management/MemoryPoolMXBean";
    MANAGER_INTERFACE = "java/lang/management/MemoryManagerMXBean";
    POOL_BEAN = "sun/management/MemoryPoolImpl";
    MANAGER_BEAN = "sun/management/MemoryManagerImpl";
    COLLECTOR_BEAN = "sun/management/GarbageCollectorImpl";
    EXTENDED_COLLECTOR_BEAN = "com/sun/management/internal/GarbageCollectorExtImpl";
}

known_fields! {
    POOL_NAME = POOL_BEAN, "name";
    MANAGER_NAME = MANAGER_BEAN, "name";
}

known_methods! {
    NEW_USAGE = MEMORY_USAGE, "<init>", "(JJJJ)V";
    NEW_POOL = POOL_BEAN, "<init>", "(Ljava/lang/String;ZJJ)V";
    NEW_MANAGER = MANAGER_BEAN, "<init>", "(Ljava/lang/String;)V";
    NEW_COLLECTOR = COLLECTOR_BEAN, "<init>", "(Ljava/lang/String;)V";
    NEW_EXTENDED_COLLECTOR = EXTENDED_COLLECTOR_BEAN, "<init>", "(Ljava/lang/String;)V";
}

/// The one bean with this name, made at the first request.
fn bean(t: &Thread, name: &'static str, make: impl FnOnce(Value) -> JResult<Handle>) -> JResult<Handle> {
    static BEANS: Mutex<Vec<(&str, Handle)>> = Mutex::new(Vec::new());
    let find = |beans: &[(&str, Handle)]| beans.iter().find(|bean| bean.0 == name).map(|bean| bean.1);
    if let Some(bean) = find(&BEANS.lock()) {
        return Ok(bean);
    }
    let made = make(t.new_string(name)?.into())?;
    let mut beans = BEANS.lock();
    Ok(find(&beans).unwrap_or_else(|| beans.push_mut((name, vm().global_handles.add(made.object()))).1))
}

fn pool_beans(t: &Thread, pools: impl Iterator<Item = Pool>) -> JResult<Handle> {
    array_from(t, POOL_INTERFACE.load(t)?, pools, |pool| {
        let threshold = |is_supported| Value::Long(if is_supported { 0 } else { -1 });
        let (usage, collection) = (threshold(!pool.is_young()), threshold(pool.is_collected()));
        bean(t, pool.name(), |name| NEW_POOL.construct(t, &[name, pool.is_heap().into(), usage, collection]))
    })
}

pub fn manager_bean(t: &Thread, manager: Manager) -> JResult<Handle> {
    bean(t, manager.name(), |name| {
        let constructor = match manager {
            Manager::Code | Manager::Metaspace => &NEW_MANAGER,
            _ if EXTENDED_COLLECTOR_BEAN.load(t).is_ok() => &NEW_EXTENDED_COLLECTOR,
            _ => {
                // The module jdk.management is absent.
                t.take_exception();
                &NEW_COLLECTOR
            }
        };
        constructor.construct(t, &[name])
    })
}

fn manager_beans(t: &Thread, managers: impl Iterator<Item = Manager>) -> JResult<Handle> {
    array_from(t, MANAGER_INTERFACE.load(t)?, managers, |manager| manager_bean(t, manager))
}

fn is_named(bean: Handle, field: &KnownField, name: &str) -> bool {
    bean.object().get_ref(field).is_some_and(|own| own.units().eq(name.encode_utf16()))
}

fn pool_of(bean: Handle) -> Pool {
    Pool::all().find(|pool| is_named(bean, &POOL_NAME, pool.name())).expect("the VM makes every pool's bean")
}

pub fn manager_of(bean: Handle) -> Manager {
    Manager::all().find(|it| is_named(bean, &MANAGER_NAME, it.name())).expect("the VM makes every manager's bean")
}

/// A `MemoryUsage`, whose constructor wants the limit to cover what is committed.
fn new_usage(t: &Thread, initial: usize, Extent { used, committed }: Extent, limit: Option<usize>) -> JResult<Handle> {
    let committed = committed.max(used);
    let limit = limit.map_or(-1, |limit| limit.clamp(committed, i64::MAX as usize) as i64);
    NEW_USAGE.construct(t, &[initial as i64, used as i64, committed as i64, limit].map(Value::Long))
}

pub fn pool_usage(t: &Thread, pool: Pool, extent: Extent) -> JResult<Handle> {
    new_usage(t, pool.initial_size(), extent, pool.limit())
}

natives! { MEMORY;
    fn getMemoryPools0(t) -> Handle {
        pool_beans(t, Pool::all())
    }

    fn getMemoryManagers0(t) -> Handle {
        manager_beans(t, Manager::all())
    }

    fn getMemoryUsage0(t, _bean: Ref, heap: bool) -> Handle {
        let (now, pools) = (Snapshot::now(), || Pool::all().filter(|pool| pool.is_heap() == heap));
        let extent = pools().fold(Extent::default(), |sum, pool| sum + now.of(pool));
        if heap {
            return new_usage(t, vm().heap.sizes().initial_heap, extent, Some(vm().heap.max_memory()));
        }
        let limit = pools().try_fold(0usize, |sum, pool| Some(sum.saturating_add(pool.limit()?)));
        new_usage(t, pools().map(Pool::initial_size).sum(), extent, limit)
    }

    fn setVerboseGC(_t, _bean: Ref, verbose: bool) -> () {
        logging::select_on_stdout(&["gc"], if verbose { Level::Info } else { Level::Off });
        Ok(())
    }
}

natives! { MANAGER;
    fn getMemoryPools0(t, bean: Handle) -> Handle {
        let manager = manager_of(bean);
        pool_beans(t, Pool::all().filter(|&pool| manager.manages(pool)))
    }
}

natives! { POOL;
    fn getMemoryManagers0(t, bean: Handle) -> Handle {
        let pool = pool_of(bean);
        manager_beans(t, Manager::all().filter(|manager| manager.manages(pool)))
    }

    fn getUsage0(t, bean: Handle) -> Handle {
        let pool = pool_of(bean);
        pool_usage(t, pool, Snapshot::now().of(pool))
    }

    fn getPeakUsage0(t, bean: Handle) -> Handle {
        let pool = pool_of(bean);
        pool_usage(t, pool, pool.peak())
    }

    fn getCollectionUsage0(t, bean: Handle) -> Ref {
        let pool = pool_of(bean);
        pool.is_collected().then(|| pool_usage(t, pool, pool.after_collection())).transpose()
    }

    fn resetPeakUsage0(_t, bean: Handle) -> () {
        pool_of(bean).reset_peak();
        Ok(())
    }

    fn setPoolUsageSensor(t, bean: Handle, sensor: Handle) -> () {
        notifications::add_sensor(t, pool_of(bean), Watch::Usage, sensor)
    }

    fn setPoolCollectionSensor(t, bean: Handle, sensor: Handle) -> () {
        notifications::add_sensor(t, pool_of(bean), Watch::AfterCollection, sensor)
    }

    fn setUsageThreshold0(_t, bean: Handle, _current: i64, threshold: i64) -> () {
        notifications::set_threshold(pool_of(bean), Watch::Usage, threshold as usize);
        Ok(())
    }

    fn setCollectionThreshold0(_t, bean: Handle, _current: i64, threshold: i64) -> () {
        notifications::set_threshold(pool_of(bean), Watch::AfterCollection, threshold as usize);
        Ok(())
    }
}
