//! What follows from the flags together, once all have been read.

use cupping_heap::{HeapOptions, Layout};

use crate::container::{Groups, address_space_limit};
use crate::{Decorator, Execution, FlagValue, LaunchError, Level, LogTarget, MethodArea, Options, Origin, Stream};

const SMALLEST_STACK_KB: i64 = 136;
/// Class space is reserved in units of this size.
const CLASS_SPACE_UNIT: u64 = 16 << 20;
const SMALLEST_PERMANENT_GENERATION: u64 = 1 << 20;
const JDK6_STRING_BUCKETS: u64 = 1009;
const JDK7_STRING_BUCKETS: u64 = 60013;

const COLLECTORS: [&str; 6] = ["UseSerialGC", "UseParallelGC", "UseG1GC", "UseZGC", "UseShenandoahGC", "UseEpsilonGC"];

impl Options {
    pub fn heap_options(&self) -> HeapOptions {
        self.heap.clone()
    }

    fn requested_heap(&self) -> HeapOptions {
        let flags = &self.flags;
        let size = |bytes: u64| (bytes != 0).then_some(bytes as usize);
        let layout = Layout::new(flags.use_compressed_class_pointers);
        // Whoever chooses the collector or sizes the young generation expects all of Eden to be used.
        let is_steered =
            COLLECTORS.iter().chain(&["InitialHeapSize", "NewSize", "MaxNewSize"]).any(|it| flags.is_set(it));
        HeapOptions {
            initial_heap_size: size(flags.initial_heap_size),
            max_heap_size: size(flags.max_heap_size),
            new_size: size(flags.new_size),
            max_new_size: size(flags.max_new_size),
            physical_memory: size(flags.max_ram).filter(|_| flags.is_set("MaxRAM")),
            memory_limit: self.container().and_then(|groups| groups.memory_limit()).map(|bytes| bytes as usize),
            address_space_limit: address_space_limit(),
            max_ram_percentage: flags.max_ram_percentage,
            min_ram_percentage: flags.min_ram_percentage,
            initial_ram_percentage: flags.initial_ram_percentage,
            has_default_old_size: self.release.has_default_old_size,
            looks_before_young_collections: self.release.looks_before_young_collections,
            new_ratio: flags.new_ratio as usize,
            survivor_ratio: flags.survivor_ratio as usize,
            target_survivor_ratio: flags.target_survivor_ratio as usize,
            max_tenuring_threshold: flags.max_tenuring_threshold as usize,
            pretenure_size_threshold: flags.pretenure_size_threshold as usize,
            min_heap_free_ratio: flags.min_heap_free_ratio as usize,
            max_heap_free_ratio: flags.max_heap_free_ratio as usize,
            shrink_heap_in_steps: flags.shrink_heap_in_steps,
            soft_ref_lru_policy_ms_per_mb: flags.soft_ref_lru_policy_ms_per_mb,
            use_gc_overhead_limit: flags.use_gc_overhead_limit && flags.use_parallel_gc,
            gc_time_limit: flags.gc_time_limit as usize,
            gc_heap_free_limit: flags.gc_heap_free_limit as usize,
            use_tlab: flags.use_tlab,
            collects_early: flags.use_adaptive_size_policy && !is_steered,
            max_permanent_size: if self.method_area() == MethodArea::Jdk6 { flags.max_perm_size as usize } else { 0 },
            layout: if self.release.packs_arrays { layout.with_packed_arrays() } else { layout },
            measure_cpu: self.logging.enabled(&["gc", "cpu"], Level::Info),
            stress: flags.gc_stress_interval != 0,
        }
    }

    fn container(&self) -> Option<Groups> {
        self.flags.use_container_support.then(Groups::of_this_process)
    }

    /// How many processors the container allows, if it sets a limit.
    pub fn processor_limit(&self) -> Option<u64> {
        self.container()?.processor_limit()
    }

    pub fn method_area(&self) -> MethodArea {
        match self.flags.method_area.as_str() {
            "jdk6" => MethodArea::Jdk6,
            "jdk7" => MethodArea::Jdk7,
            _ => MethodArea::Metaspace,
        }
    }

    /// The stack size in bytes of a thread that asks for none.
    pub fn stack_size(&self) -> usize {
        (if self.flags.thread_stack_size == 0 { 1024 } else { self.flags.thread_stack_size as usize }) << 10
    }

    /// Sets a flag that the VM decides. One that the user set keeps its origin.
    fn decide(&mut self, name: &'static str, value: FlagValue) {
        if self.flags.get(name).as_ref() != Some(&value) {
            let origin = if self.flags.is_set(name) { self.flags.origin(name) } else { Origin::Ergonomic };
            self.flags.store(name, value, origin);
        }
    }
}

pub fn settle(options: &mut Options) -> Result<(), LaunchError> {
    settle_collector(options)?;
    // As on JDK 6 and 7, a first size above the default limit raises the limit.
    if !options.flags.is_set("MaxPermSize") && options.flags.perm_size > options.flags.max_perm_size {
        options.decide("MaxPermSize", FlagValue::Unsigned(options.flags.perm_size));
    }
    settle_heap_sizes(options)?;
    settle_method_area(options)?;
    if (1..SMALLEST_STACK_KB).contains(&options.flags.thread_stack_size) {
        let text =
            format!("\nThe Java thread stack size specified is too small. Specify at least {SMALLEST_STACK_KB}k");
        return Err(LaunchError::new(Stream::Stdout, text).fatal());
    }
    if options.flags.is_set("MaxDirectMemorySize") {
        options.set_property("sun.nio.MaxDirectMemorySize", &options.flags.max_direct_memory_size.to_string());
    }
    if options.flags.tiered_compilation && options.flags.tiered_stop_at_level == 0 {
        options.execution = Execution::Interpreted;
    }
    Ok(())
}

fn settle_collector(options: &mut Options) -> Result<(), LaunchError> {
    let flags = &options.flags;
    let (least, most) = (flags.min_heap_free_ratio, flags.max_heap_free_ratio);
    if least > most {
        return Err(LaunchError::from_vm(format!(
            "MinHeapFreeRatio ({least}) must be less than or equal to MaxHeapFreeRatio ({most})\n\
             MaxHeapFreeRatio ({most}) must be greater than or equal to MinHeapFreeRatio ({least})"
        )));
    }
    match COLLECTORS.iter().filter(|name| flags.get(name) == Some(FlagValue::Bool(true))).count() {
        0 => options.decide("UseSerialGC", FlagValue::Bool(true)),
        1 => {}
        _ => return Err(LaunchError::during_initialization("Multiple garbage collectors selected")),
    }
    if options.flags.always_tenure || options.flags.never_tenure {
        options.decide("MaxTenuringThreshold", FlagValue::Unsigned(if options.flags.always_tenure { 0 } else { 16 }));
    }
    if options.flags.gc_stress && options.flags.gc_stress_interval == 0 {
        options.decide("GCStressInterval", FlagValue::Unsigned(1));
    }
    for (name, fixed, why) in [
        ("UseCompressedOops", FlagValue::Bool(true), "references are always compressed"),
        ("UseCompactObjectHeaders", FlagValue::Bool(false), "headers are never compact"),
        ("ObjectAlignmentInBytes", FlagValue::Signed(8), "objects are always aligned to 8 bytes"),
    ] {
        if options.flags.get(name).as_ref() != Some(&fixed) {
            options.warn(format!("Ignoring option {name}; {why}"));
            options.flags.store(name, fixed, Origin::Ergonomic);
        }
    }
    Ok(())
}

fn settle_heap_sizes(options: &mut Options) -> Result<(), LaunchError> {
    options.heap = options.requested_heap();
    let sizes = options.heap.sizes().map_err(LaunchError::during_initialization)?;
    for (name, bytes) in [
        ("InitialHeapSize", sizes.initial_heap),
        ("MaxHeapSize", sizes.max_heap),
        ("NewSize", sizes.initial_young),
        ("MaxNewSize", sizes.max_young),
    ] {
        options.decide(name, FlagValue::Unsigned(bytes as u64));
    }
    Ok(())
}

fn settle_method_area(options: &mut Options) -> Result<(), LaunchError> {
    if options.method_area() == MethodArea::Metaspace {
        if !options.flags.method_area.is_empty() {
            let given = &options.flags.method_area;
            return Err(LaunchError::from_vm(format!(
                "Improperly specified VM option 'MethodArea={given}': use jdk6 or jdk7"
            )));
        }
        let settings = options.vm_arguments.iter().filter_map(|option| option.strip_prefix("-XX:"));
        let ignored =
            settings.filter(|setting| setting.starts_with("PermSize=") || setting.starts_with("MaxPermSize="));
        for setting in ignored.map(String::from).collect::<Vec<_>>() {
            options.warn(format!("ignoring option {setting}; support was removed in 8.0"));
        }
    }
    let flags = &options.flags;
    if options.method_area() != MethodArea::Metaspace && flags.max_perm_size < SMALLEST_PERMANENT_GENERATION {
        return Err(LaunchError::during_initialization("Too small permanent generation: MaxPermSize is below 1m"));
    }
    let buckets = match options.method_area() {
        MethodArea::Metaspace => flags.string_table_size.next_power_of_two(),
        MethodArea::Jdk6 => JDK6_STRING_BUCKETS,
        MethodArea::Jdk7 if flags.is_set("StringTableSize") => flags.string_table_size,
        MethodArea::Jdk7 => JDK7_STRING_BUCKETS,
    };
    let perm_size = flags.perm_size.min(flags.max_perm_size);
    options.string_buckets = buckets as usize;
    if options.method_area() != MethodArea::Metaspace {
        options.decide("StringTableSize", FlagValue::Unsigned(buckets));
        options.decide("PermSize", FlagValue::Unsigned(perm_size));
    }
    let flags = &options.flags;
    let class_space = flags.compressed_class_space_size.min(flags.max_metaspace_size / 5 * 4).max(1);
    let threshold = flags.metaspace_size.min(flags.max_metaspace_size);
    options.decide("CompressedClassSpaceSize", FlagValue::Unsigned(class_space.next_multiple_of(CLASS_SPACE_UNIT)));
    options.decide("MetaspaceSize", FlagValue::Unsigned(threshold));
    Ok(())
}

/// Turns the older logging flags into selections. `gc_log` is where `-Xloggc` sends those of the collector.
pub fn translate_log_flags(options: &mut Options, gc_log: LogTarget) {
    let flags = options.flags.clone();
    for (is_on, flag, instead) in [(flags.print_gc, "PrintGC", "gc"), (flags.print_gc_details, "PrintGCDetails", "gc*")]
    {
        if is_on {
            warn_in_log(options, &format!("-XX:+{flag} is deprecated. Will use -Xlog:{instead} instead."));
        }
    }
    let logging = &mut options.logging;
    if flags.print_gc || flags.print_gc_details || gc_log != LogTarget::Stdout {
        logging.select(gc_log.clone(), &["gc"], flags.print_gc_details, Level::Info);
    }
    if flags.print_tenuring_distribution {
        logging.select(gc_log.clone(), &["gc", "age"], false, Level::Trace);
    }
    // Time stamps need nothing: the uptime is among the default decorators.
    if flags.print_gc_date_stamps {
        let decorators = &mut logging.output(gc_log).decorators;
        decorators.retain(|&decorator| decorator != Decorator::Time);
        decorators.insert(0, Decorator::Time);
    }
    for (is_on, tag) in [(flags.trace_class_loading, "load"), (flags.trace_class_unloading, "unload")] {
        if is_on {
            logging.select(LogTarget::Stdout, &["class", tag], false, Level::Info);
        }
    }
}

/// A warning under the `gc` tag, from before the VM's clock starts.
pub fn warn_in_log(options: &mut Options, text: &str) {
    if options.logging.enabled(&["gc"], Level::Warning) {
        options.notify(Stream::Stdout, format!("[0.000s][warning][gc] {text}"));
    }
}
