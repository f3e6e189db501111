//! The collectors' beans, and `GcInfo`.

use cupping_heap::{CollectionKind, CollectorUsage};
use cupping_vm::{Handle, JResult, Thread, Value, known, known_classes, known_methods, vm};

use super::memory::{EXTENDED_COLLECTOR_BEAN, MEMORY_USAGE, manager_bean, manager_of, pool_usage};
use super::notifications;
use crate::abi::Ref;
use crate::host::JVM_CurrentTimeMillis;
use crate::pools::{Collection, Manager, Pool, Snapshot};
use crate::reflect::array_from;

known_classes! {
    GC_INFO = "com/sun/management/GcInfo";
}

known_methods! {
    NEW_GC_INFO = GC_INFO, "<init>", "(Lcom/sun/management/internal/GcInfoBuilder;JJJ\
        [Ljava/lang/management/MemoryUsage;[Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";
    GET_BUILDER = EXTENDED_COLLECTOR_BEAN, "getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;";
    NOTIFY = EXTENDED_COLLECTOR_BEAN, "createGCNotification",
        "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
}

/// The one extra attribute of a `GcInfo`: a collection runs on the thread that needs it.
const THREAD_COUNT: i32 = 1;

fn kind_of(bean: Handle) -> CollectionKind {
    let Manager::Collector(kind) = manager_of(bean) else { unreachable!("only collectors have these methods") };
    kind
}

fn usage_of(bean: Handle) -> CollectorUsage {
    let usage = vm().heap.usage();
    if kind_of(bean) == CollectionKind::Young { usage.young_collections } else { usage.full_collections }
}

fn new_gc_info(t: &Thread, builder: Value, collection: &Collection) -> JResult<Handle> {
    let usages = |snapshot: &Snapshot| {
        array_from(t, MEMORY_USAGE.load(t)?, Pool::all(), |pool| pool_usage(t, pool, snapshot.of(pool)))
            .map(Value::from)
    };
    let extras = array_from(t, known::OBJECT.loaded(), [THREAD_COUNT], |count| t.boxed(b'I', count.into()))?;
    let [start, end] = [collection.start, collection.end].map(|time| Value::Long(time.as_millis() as i64));
    let (before, after) = (usages(&collection.before)?, usages(&collection.after)?);
    NEW_GC_INFO
        .construct(t, &[builder, Value::Long(collection.number as i64), start, end, before, after, extras.into()])
}

/// Tells the listeners of the collector's bean.
pub fn notify(t: &Thread, collection: &Collection) -> JResult<Value> {
    let manager = Manager::Collector(collection.kind);
    let bean = Value::from(manager_bean(t, manager)?);
    let info = new_gc_info(t, GET_BUILDER.call(t, &[bean])?, collection)?;
    let action = if collection.kind == CollectionKind::Young { "end of minor GC" } else { "end of major GC" };
    let text = |text| t.new_string(text).map(Value::from);
    let now = JVM_CurrentTimeMillis().into();
    NOTIFY.call(t, &[bean, now, text(manager.name())?, text(action)?, text(collection.cause)?, info.into()])
}

natives! { NATIVES;
    fn getCollectionCount(_t, bean: Handle) -> i64 {
        Ok(usage_of(bean).count as i64)
    }

    fn getCollectionTime(_t, bean: Handle) -> i64 {
        Ok(usage_of(bean).time.as_millis() as i64)
    }

    fn setNotificationEnabled(t, bean: Handle, _same: Ref, enabled: bool) -> () {
        notifications::listen_to(t, kind_of(bean), enabled)
    }

    fn getNumGcExtAttributes(_t) -> i32 {
        Ok(1)
    }

    fn fillGcAttributeInfo(t, _this: Ref, _bean: Ref, _count: i32, names: Handle, types: Handle, texts: Handle) -> () {
        names.set_element(0, t.new_string("GcThreadCount")?);
        texts.set_element(0, t.new_string("Number of GC threads")?);
        types.object().elements::<u16>()[0] = b'I'.into();
        Ok(())
    }

    fn getLastGcInfo0(t, builder: Handle, bean: Handle) -> Ref {
        Collection::latest(kind_of(bean)).map(|collection| new_gc_info(t, builder.into(), &collection)).transpose()
    }
}
