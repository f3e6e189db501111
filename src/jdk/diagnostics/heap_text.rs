//! The memory areas as text, in the formats of HotSpot's diagnostic commands.

use std::collections::HashMap;

use cupping_heap::SpaceUsage;
use cupping_vm::{Area, Class, Extent, StringTable, Thread, known, release, vm};

use crate::pools::{Pool, Snapshot, has_permanent_generation};
use crate::traces::module_label;

/// `GC.class_histogram`. Unless `with_dead`, a full collection comes first.
pub fn class_histogram(t: &Thread, with_dead: bool) -> String {
    let mut rows: HashMap<*const Class, (&'static Class, usize, usize)> = HashMap::new();
    t.stop_the_world(|stopped| {
        if !with_dead {
            stopped.collect_fully("Heap Inspection Initiated GC");
        }
        stopped.for_each_object(|object| {
            let (_, count, bytes) = rows.entry(object.class()).or_insert((object.class(), 0, 0));
            *count += 1;
            *bytes += object.size();
        });
    });
    let mut rows: Vec<_> = rows.into_values().collect();
    rows.sort_by_key(|&(class, _, bytes)| (std::cmp::Reverse(bytes), !class.is_array(), class.name));
    let mut text = format!(" num     #instances         #bytes  class name (module)\n{}\n", "-".repeat(55));
    for (index, &(class, count, bytes)) in rows.iter().enumerate() {
        let module = module_label(class.module()).map(|label| format!(" ({label})")).unwrap_or_default();
        text += &format!("{:>4}: {count:>13} {bytes:>14}  {class}{module}\n", index + 1);
    }
    let (count, bytes) = rows.iter().fold((0, 0), |(count, bytes), row| (count + row.1, bytes + row.2));
    text + &format!("Total {count:>13} {bytes:>14}\n")
}

fn addresses(addresses: &[usize]) -> String {
    format!("[{})", addresses.iter().map(|address| format!("{address:#018x}")).collect::<Vec<_>>().join(", "))
}

/// `GC.heap_info`.
pub fn heap_info() -> String {
    if release().terse_heap_text {
        generations().lines().map(|line| format!("{}\n", &line[1..])).collect()
    } else {
        summary()
    }
}

/// What is printed at exit and on SIGQUIT.
pub fn summary() -> String {
    generations() + &method_area()
}

fn generations() -> String {
    let (young_name, old_name, width) = match release().terse_heap_text {
        true => ("DefNew", "Tenured", 10),
        false => ("def new generation", "tenured generation", 20),
    };
    let (spaces, sizes) = (vm().heap.usage().spaces, vm().heap.sizes());
    let generation = |name: &str, total: usize, used: usize, bounds: [usize; 3]| {
        format!(" {name:<width$} total {}K, used {}K {}\n", total >> 10, used >> 10, addresses(&bounds))
    };
    let space = |name: &str, SpaceUsage { bottom, used, committed }| {
        let bounds = addresses(&[bottom, bottom + used, bottom + committed]);
        format!("  {name:>4} space {}K, {:>3}% used {bounds}\n", committed >> 10, used * 100 / committed.max(1))
    };
    let (eden, from, old) = (spaces.eden, spaces.survivor, spaces.old);
    let young_bounds = [0, eden.committed + 2 * from.committed, sizes.max_young].map(|offset| eden.bottom + offset);
    [
        generation(young_name, eden.committed + from.committed, eden.used + from.used, young_bounds),
        space("eden", eden),
        space("from", from),
        space("to  ", spaces.to),
        generation(old_name, old.committed, old.used, [old.bottom, old.bottom + old.committed, eden.bottom]),
        space("the", old),
    ]
    .concat()
}

fn method_area() -> String {
    let (now, mut lines) = (Snapshot::now(), Vec::new());
    for (pool, label) in
        [(Pool::Metaspace, "Metaspace"), (Pool::ClassSpace, " class space"), (Pool::Permanent, "perm gen")]
    {
        if Pool::all().any(|existing| existing == pool) {
            let (Extent { used, committed }, reserved) = (now.of(pool), reserved(pool));
            lines.push(format!(
                " {label:<15} used {}K, committed {}K, reserved {}K\n",
                used >> 10,
                committed >> 10,
                reserved >> 10
            ));
        }
    }
    lines.concat()
}

/// All metadata shares one address range, of which a pool may take up to its limit.
pub fn reserved(pool: Pool) -> usize {
    pool.limit().unwrap_or(usize::MAX).min(vm().metadata_range().len())
}

fn scaled(bytes: usize) -> String {
    let (unit, shift) =
        [("GB", 30), ("MB", 20)].into_iter().find(|(_, shift)| bytes >> shift != 0).unwrap_or(("KB", 10));
    format!("{:.2} {unit}", bytes as f64 / f64::from(1 << shift))
}

/// `VM.metaspace`.
pub fn metaspace() -> String {
    let (class, non_class) = (Area::Class.extent(), Area::NonClass.extent());
    let mut text = String::from("\nUsage:\n");
    for (label, extent) in
        [("Non-class", non_class), ("Class", class), ("Both", class + non_class), ("java.base", Area::Shared.extent())]
    {
        text +=
            &format!("{label:>11}: {:>12} used, {:>12} committed.\n", scaled(extent.used), scaled(extent.committed));
    }
    let limits = &vm().settings.metaspace;
    let flag = if has_permanent_generation() { "MaxPermSize" } else { "MaxMetaspaceSize" };
    text += &format!("\n{flag}: {}\n", limits.max.map_or_else(|| "unlimited".to_owned(), scaled));
    text += &limits
        .class_space
        .map_or_else(|| "No class space\n".to_owned(), |size| format!("CompressedClassSpaceSize: {}\n", scaled(size)));
    let (initial, current) = (scaled(limits.threshold), scaled(vm().metaspace_threshold()));
    text + &format!("Initial GC threshold: {initial}\nCurrent GC threshold: {current}\n")
}

/// `Compiler.codecache`. The pool also holds the interpreter's handlers and translated methods.
pub fn code_cache() -> String {
    let (size, used) = (Pool::Code.limit().unwrap_or_default(), Snapshot::now().of(Pool::Code).used);
    let [size, used, peak, free] = [size, used, Pool::Code.peak().used, size.saturating_sub(used)].map(|it| it >> 10);
    let state = match vm().settings.compilation {
        None => "disabled (interpreter mode)",
        Some(_) if vm().compiler_is_stalled() => "disabled (not enough contiguous free space left)",
        Some(_) => "enabled",
    };
    format!(
        "CodeCache: size={size}Kb used={used}Kb max_used={peak}Kb free={free}Kb\n compiled={}Kb handlers={}Kb \
         translated={}Kb compilations={}\n compilation: {state}\n",
        vm().code_cache.used() >> 10,
        vm().handler_bytes() >> 10,
        Area::Code.extent().used >> 10,
        vm().compiler_totals().compiled,
    )
}

/// `VM.stringtable`. The caller is a running thread.
pub fn string_table() -> String {
    let mut literal_bytes = 0;
    let lengths = vm().strings.inspect(|string| {
        literal_bytes += string.size() + string.get_ref(&known::STRING_VALUE).map_or(0, |value| value.size());
    });
    let (buckets, entries) = (lengths.len(), lengths.iter().sum::<usize>());
    let (bucket_size, entry_size) = (StringTable::BUCKET_BYTES, StringTable::ENTRY_BYTES);
    let (bucket_bytes, entry_bytes) = (buckets * bucket_size, entries * entry_size);
    let average = entries as f64 / buckets as f64;
    let variance = lengths.iter().map(|&length| (length as f64 - average).powi(2)).sum::<f64>() / buckets as f64;
    format!(
        "StringTable statistics:\n\
         Number of buckets       : {buckets:>9} = {bucket_bytes:>9} bytes, each {bucket_size}\n\
         Number of entries       : {entries:>9} = {entry_bytes:>9} bytes, each {entry_size}\n\
         Number of literals      : {entries:>9} = {literal_bytes:>9} bytes, avg {:>7.3}\n\
         Total footprint         :           = {:>9} bytes\n\
         Average bucket size     : {average:>9.3}\n\
         Variance of bucket size : {variance:>9.3}\n\
         Std. dev. of bucket size: {:>9.3}\n\
         Maximum bucket size     : {:>9}\n",
        (literal_bytes / entries.max(1)) as f64,
        bucket_bytes + entry_bytes + literal_bytes,
        variance.sqrt(),
        lengths.iter().max().unwrap_or(&0),
    )
}
