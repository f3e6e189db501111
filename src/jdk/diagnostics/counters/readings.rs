//! The VM's state, under the names that the tools ask for. The caller need not be a Java thread.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use cupping_heap::{CollectionKind, SpaceUsage};
use cupping_vm::{Area, vm};

use super::format::Counters;
use crate::diagnostics::heap_text::reserved;
use crate::launch;
use crate::pools::{Collection, Pool, Snapshot, unloaded_bytes};

/// The codes of `jstat -compiler` for a whole method and for a loop.
const COMPILATION_TYPES: [u64; 2] = [1, 2];

pub fn add_all(counters: &mut Counters) {
    add_launch(counters);
    add_generations(counters);
    add_collectors(counters);
    add_classes(counters);
    add_compiler(counters);
    let threads: Vec<_> = vm().threads.all().into_iter().filter(|thread| thread.java_thread().is_some()).collect();
    counters.number("java.threads.live", threads.len() as u64);
    counters.number("java.threads.daemon", threads.iter().filter(|thread| thread.is_daemon()).count() as u64);
    counters.number("java.threads.livePeak", vm().threads.peak() as u64);
    counters.number("java.threads.started", vm().threads.total_started());
}

fn add_launch(counters: &mut Counters) {
    static PROPERTIES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
        let is_shown = |key: &str| key.starts_with("java.vm.") || key == "java.home" || key == "java.class.path";
        let last_values: std::collections::BTreeMap<_, _> =
            crate::properties::system_properties().into_iter().collect();
        let shown = last_values.into_iter().filter(|(key, _)| is_shown(key));
        shown.map(|(key, value)| (format!("java.property.{key}"), value)).collect()
    });
    let options = &launch().options;
    PROPERTIES.iter().for_each(|(name, value)| counters.fixed_text(name, value));
    counters.fixed_text("java.property.java.version", launch().jdk.version());
    counters.fixed_text("java.rt.vmArgs", &options.vm_arguments.join(" "));
    counters.fixed_text("java.rt.vmFlags", "");
    counters.fixed_text("sun.rt.javaCommand", options.property("sun.java.command").unwrap_or_default());
    // The first digit says whether tools can attach.
    counters
        .fixed_text("sun.rt.jvmCapabilities", &format!("{:0<64}", u8::from(!options.flags.disable_attach_mechanism)));
    counters.number("sun.rt.createVmBeginTime", crate::host::start_time() as u64);
    counters.number("sun.os.hrt.frequency", 1_000_000_000);
    counters.time("sun.os.hrt.ticks", launch().started.elapsed());
}

fn add_generations(counters: &mut Counters) {
    let (usage, sizes) = (vm().heap.usage(), vm().heap.sizes());
    let spaces = usage.spaces;
    let mut survivors = [spaces.survivor, spaces.to];
    survivors.sort_by_key(|space| space.bottom);
    let survivor_limit = usage.survivor.max;
    let young = [
        ("eden", spaces.eden, usage.eden.max),
        ("s0", survivors[0], survivor_limit),
        ("s1", survivors[1], survivor_limit),
    ];
    add_generation(counters, "sun.gc.generation.0", "new", sizes.initial_young, &young);
    add_generation(counters, "sun.gc.generation.1", "old", sizes.initial_old, &[("old", spaces.old, usage.old.max)]);

    let (options, most) = (vm().heap.options(), launch().options.flags.max_tenuring_threshold);
    counters.fixed_text("sun.gc.policy.name", "Copy:MSC");
    counters.number("sun.gc.policy.collectors", 2);
    counters.number("sun.gc.policy.generations", 2);
    counters.number("sun.gc.policy.tenuringThreshold", usage.tenuring_threshold as u64);
    counters.number("sun.gc.policy.maxTenuringThreshold", most);
    counters.size("sun.gc.policy.desiredSurvivorSize", options.desired_survivor_size(spaces.survivor.committed));
}

fn add_generation(
    counters: &mut Counters,
    prefix: &str,
    name: &str,
    least: usize,
    spaces: &[(&str, SpaceUsage, usize)],
) {
    counters.fixed_text(&format!("{prefix}.name"), name);
    counters.number(&format!("{prefix}.spaces"), spaces.len() as u64);
    counters.size(&format!("{prefix}.minCapacity"), least);
    counters.size(&format!("{prefix}.capacity"), spaces.iter().map(|(_, space, _)| space.committed).sum());
    counters.size(&format!("{prefix}.maxCapacity"), spaces.iter().map(|(_, _, limit)| limit).sum());
    for (index, &(name, space, limit)) in spaces.iter().enumerate() {
        let prefix = format!("{prefix}.space.{index}");
        counters.fixed_text(&format!("{prefix}.name"), name);
        add_sizes(counters, &prefix, [space.used, space.committed, limit]);
    }
}

fn add_sizes(counters: &mut Counters, prefix: &str, sizes: [usize; 3]) {
    for (name, bytes) in ["used", "capacity", "maxCapacity"].into_iter().zip(sizes) {
        counters.size(&format!("{prefix}.{name}"), bytes);
    }
}

fn add_collectors(counters: &mut Counters) {
    let usage = vm().heap.usage();
    let latest = [CollectionKind::Young, CollectionKind::Full].map(Collection::latest);
    for (index, (name, totals)) in
        [("young", usage.young_collections), ("full", usage.full_collections)].iter().enumerate()
    {
        let prefix = format!("sun.gc.collector.{index}");
        let (start, end) = latest[index].map(|latest| (latest.start, latest.end)).unwrap_or_default();
        counters.fixed_text(&format!("{prefix}.name"), &format!("Serial {name} collection pauses"));
        counters.number(&format!("{prefix}.invocations"), totals.count);
        for (name, time) in [("time", totals.time), ("lastEntryTime", start), ("lastExitTime", end)] {
            counters.time(&format!("{prefix}.{name}"), time);
        }
    }
    let last = latest.into_iter().flatten().max_by_key(|collection| collection.end);
    counters.changing_text("sun.gc.lastCause", last.map_or("No GC", |collection| collection.cause));
    // A sample waits for a collection to end.
    counters.fixed_text("sun.gc.cause", "No GC");
}

fn add_classes(counters: &mut Counters) {
    let now = Snapshot::now();
    for (prefix, pool) in [("sun.gc.metaspace", Pool::Metaspace), ("sun.gc.compressedclassspace", Pool::ClassSpace)] {
        let exists = pool == Pool::Metaspace || vm().settings.metaspace.class_space.is_some();
        let sizes = [now.of(pool).used, now.of(pool).committed, reserved(pool)];
        add_sizes(counters, prefix, if exists { sizes } else { [0; 3] });
        counters.size(&format!("{prefix}.minCapacity"), 0);
    }
    counters.number("java.cls.loadedClasses", vm().classes_loaded.load(Relaxed));
    counters.number("java.cls.unloadedClasses", vm().classes_unloaded.load(Relaxed));
    counters.size("sun.cls.loadedBytes", now.of(Pool::Metaspace).used + Area::Shared.extent().used + unloaded_bytes());
    counters.size("sun.cls.unloadedBytes", unloaded_bytes());
    // Tools add these to the above, which count all classes.
    ["Loaded", "Unloaded"].iter().for_each(|what| counters.number(&format!("java.cls.shared{what}Classes"), 0));
    ["Loaded", "Unloaded"].iter().for_each(|what| counters.size(&format!("sun.cls.shared{what}Bytes"), 0));
}

fn add_compiler(counters: &mut Counters) {
    let totals = vm().compiler_totals();
    counters.time("java.ci.totalTime", vm().compilation_time());
    counters.number("sun.ci.totalCompiles", totals.compiled);
    counters.number("sun.ci.totalBailouts", totals.failed);
    // Compiled code checks its own assumptions, so nothing that happens meanwhile makes a compilation invalid.
    counters.number("sun.ci.totalInvalidates", 0);
    counters.size("sun.ci.lastSize", totals.last.as_ref().map_or(0, |last| last.bytecode_size));
    for (prefix, last) in [("sun.ci.last", &totals.last), ("sun.ci.lastFailed", &totals.last_failed)] {
        let compilation_type = last.as_ref().map_or(0, |last| COMPILATION_TYPES[usize::from(last.is_loop)]);
        counters.number(&format!("{prefix}Type"), compilation_type);
        counters.changing_text(&format!("{prefix}Method"), last.as_ref().map_or("", |last| &last.name));
    }
}
