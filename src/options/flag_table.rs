//! The one table of the `-XX` flags that mean something to this VM.

use crate::{Category, FlagInfo, FlagType, FlagValue, Origin};

macro_rules! rust_type {
    (Bool) => {
        bool
    };
    (Int) => {
        i64
    };
    (Intx) => {
        i64
    };
    (Double) => {
        f64
    };
    (Text) => {
        String
    };
    (Lines) => {
        String
    };
    ($unsigned:ident) => {
        u64
    };
}

/// A Rust type that holds the values of flags.
trait Field {
    fn value(&self) -> FlagValue;
    fn assign(&mut self, value: FlagValue);
}

macro_rules! fields {
    ($($type:ty => $variant:ident),*) => {$(
        impl Field for $type {
            fn value(&self) -> FlagValue {
                FlagValue::$variant(self.to_owned())
            }

            fn assign(&mut self, value: FlagValue) {
                let FlagValue::$variant(value) = value else { unreachable!("{value:?} is not of the flag's type") };
                *self = value;
            }
        }
    )*};
}

fields!(bool => Bool, i64 => Signed, u64 => Unsigned, f64 => Double, String => Text);

macro_rules! flags {
    (@range) => { None };
    (@range $least:expr, $greatest:expr) => { Some(($least as i128, $greatest as i128)) };
    ($($(#[$doc:meta])* $name:ident $field:ident: $type:ident = $default:expr, $category:ident $(, [$least:expr, $greatest:expr])?;)*) => {
        /// The value of every flag. Sizes are in bytes unless the flag says otherwise.
        #[derive(Debug, Clone, PartialEq)]
        pub struct Flags {
            $($(#[$doc])* pub $field: rust_type!($type),)*
            pub(crate) origins: Vec<(&'static str, Origin)>,
        }

        impl Default for Flags {
            fn default() -> Flags {
                Flags { $($field: $default,)* origins: Vec::new() }
            }
        }

        impl Flags {
            pub const ALL: &[FlagInfo] = &[$(FlagInfo {
                name: stringify!($name),
                flag_type: FlagType::$type,
                category: Category::$category,
                range: flags!(@range $($least, $greatest)?),
            },)*];

            pub fn get(&self, name: &str) -> Option<FlagValue> {
                match name {
                    $(stringify!($name) => Some(self.$field.value()),)*
                    _ => None,
                }
            }

            pub(crate) fn assign(&mut self, name: &str, value: FlagValue) {
                match name {
                    $(stringify!($name) => self.$field.assign(value),)*
                    _ => unreachable!("there is no flag {name}"),
                }
            }
        }
    };
}

const NO_TEXT: String = String::new();

flags! {
    // The heap. After parsing, the four sizes hold what the heap will really have.
    MaxHeapSize max_heap_size: Size = 0, Product;
    InitialHeapSize initial_heap_size: Size = 0, Product;
    NewSize new_size: Size = 0, Product;
    MaxNewSize max_new_size: Size = 0, Product;
    MaxRAM max_ram: Uint64 = 128 << 30, Product;
    MaxRAMPercentage max_ram_percentage: Double = 25.0, Product, [0, 100];
    MinRAMPercentage min_ram_percentage: Double = 50.0, Product, [0, 100];
    InitialRAMPercentage initial_ram_percentage: Double = 1.5625, Product, [0, 100];
    NewRatio new_ratio: Uintx = 2, Product, [0, u64::MAX - 1];
    SurvivorRatio survivor_ratio: Uintx = 8, Product, [1, u64::MAX - 2];
    TargetSurvivorRatio target_survivor_ratio: Uintx = 50, Product, [0, 100];
    MaxTenuringThreshold max_tenuring_threshold: Uintx = 15, Product, [0, 16];
    AlwaysTenure always_tenure: Bool = false, Product;
    NeverTenure never_tenure: Bool = false, Product;
    PretenureSizeThreshold pretenure_size_threshold: Size = 0, Product;
    MinHeapFreeRatio min_heap_free_ratio: Uintx = 40, Manageable, [0, 100];
    MaxHeapFreeRatio max_heap_free_ratio: Uintx = 70, Manageable, [0, 100];
    ShrinkHeapInSteps shrink_heap_in_steps: Bool = true, Product;
    SoftRefLRUPolicyMSPerMB soft_ref_lru_policy_ms_per_mb: Intx = 1000, Product, [0, i64::MAX];
    UseTLAB use_tlab: Bool = true, Product;
    DisableExplicitGC disable_explicit_gc: Bool = false, Product;
    /// As in HotSpot, it acts only together with `UseParallelGC`.
    UseGCOverheadLimit use_gc_overhead_limit: Bool = true, Product;
    GCTimeLimit gc_time_limit: Uintx = 98, Product, [0, 100];
    GCHeapFreeLimit gc_heap_free_limit: Uintx = 2, Product, [0, 100];
    UseCompressedOops use_compressed_oops: Bool = true, Product;
    UseCompressedClassPointers use_compressed_class_pointers: Bool = true, Product;
    UseCompactObjectHeaders use_compact_object_headers: Bool = false, Product;
    ObjectAlignmentInBytes object_alignment_in_bytes: Intx = 8, Product, [8, 256];
    EnableContended enable_contended: Bool = true, Product;
    RestrictContended restrict_contended: Bool = true, Product;
    /// Ours: the same as `GCStressInterval=1`.
    GCStress gc_stress: Bool = false, Product;
    /// Ours: once the JDK has booted, collect and check the heap at every Nth allocation. 0 is off.
    GCStressInterval gc_stress_interval: Uintx = 0, Product;

    // Any one collector may be chosen, and ours runs.
    /// Collects before Eden is full, unless a flag chooses the collector or sizes the young generation.
    UseAdaptiveSizePolicy use_adaptive_size_policy: Bool = true, Product;
    UseSerialGC use_serial_gc: Bool = false, Product;
    UseParallelGC use_parallel_gc: Bool = false, Product;
    UseG1GC use_g1_gc: Bool = false, Product;
    UseZGC use_zgc: Bool = false, Product;
    UseShenandoahGC use_shenandoah_gc: Bool = false, Product;
    UseEpsilonGC use_epsilon_gc: Bool = false, Experimental;

    // Classes and strings.
    MetaspaceSize metaspace_size: Size = 21 << 20, Product;
    MaxMetaspaceSize max_metaspace_size: Size = u64::MAX, Product;
    CompressedClassSpaceSize compressed_class_space_size: Size = 1 << 30, Product, [1 << 20, 3u64 << 30];
    MinMetaspaceFreeRatio min_metaspace_free_ratio: Uintx = 40, Product, [0, 99];
    MaxMetaspaceFreeRatio max_metaspace_free_ratio: Uintx = 70, Product, [0, 100];
    MinMetaspaceExpansion min_metaspace_expansion: Size = 320 << 10, Product;
    MaxMetaspaceExpansion max_metaspace_expansion: Size = 5312 << 10, Product;
    ClassUnloading class_unloading: Bool = true, Product;
    /// Ours: `jdk6` or `jdk7` for a permanent generation. See `Options::method_area`.
    MethodArea method_area: Text = NO_TEXT, Product;
    /// This and the next act only with `MethodArea`.
    PermSize perm_size: Size = 21248 << 10, Product;
    MaxPermSize max_perm_size: Size = 82 << 20, Product;
    StringTableSize string_table_size: Uintx = 65536, Product, [128, 1 << 24];
    BytecodeVerificationLocal bytecode_verification_local: Bool = false, Diagnostic;
    BytecodeVerificationRemote bytecode_verification_remote: Bool = true, Diagnostic;
    RegisterFinalizersAtInit register_finalizers_at_init: Bool = true, Product;

    // Threads, exceptions and the process.
    /// In kilobytes. 0 stands for the default.
    ThreadStackSize thread_stack_size: Intx = 1024, Product, [0, 1 << 20];
    MaxJavaStackTraceDepth max_java_stack_trace_depth: Intx = 1024, Product, [0, i32::MAX / 2];
    StackTraceInThrowable stack_trace_in_throwable: Bool = true, Product;
    OmitStackTraceInFastThrow omit_stack_trace_in_fast_throw: Bool = true, Product;
    ShowCodeDetailsInExceptionMessages show_code_details_in_exception_messages: Bool = true, Manageable;
    ShowHiddenFrames show_hidden_frames: Bool = false, Diagnostic;
    MaxDirectMemorySize max_direct_memory_size: Uint64 = 0, Product, [0, i64::MAX];
    ActiveProcessorCount active_processor_count: Int = -1, Product;
    UseContainerSupport use_container_support: Bool = true, Product;
    ReduceSignalUsage reduce_signal_usage: Bool = false, Product;
    MaxFDLimit max_fd_limit: Bool = true, Product;
    ExitOnOutOfMemoryError exit_on_out_of_memory_error: Bool = false, Product;
    CrashOnOutOfMemoryError crash_on_out_of_memory_error: Bool = false, Product;
    ErrorFile error_file: Text = NO_TEXT, Product;
    OnOutOfMemoryError on_out_of_memory_error: Lines = NO_TEXT, Product;

    // The compiler.
    TieredCompilation tiered_compilation: Bool = true, Product;
    TieredStopAtLevel tiered_stop_at_level: Intx = 4, Product, [0, 4];
    BackgroundCompilation background_compilation: Bool = true, Product;
    CompileThreshold compile_threshold: Intx = 10000, Product, [0, i32::MAX];
    CompileThresholdScaling compile_threshold_scaling: Double = 1.0, Product;
    CompileCommand compile_command: Lines = NO_TEXT, Product;
    UseOnStackReplacement use_on_stack_replacement: Bool = true, Product;
    Inline inline: Bool = true, Product;
    DoEscapeAnalysis do_escape_analysis: Bool = true, Product;
    ReservedCodeCacheSize reserved_code_cache_size: Uintx = 240 << 20, Product;
    PrintCompilation print_compilation: Bool = false, Product;
    AbortVMOnCompilationFailure abort_vm_on_compilation_failure: Bool = false, Diagnostic;
    /// Ours: check the compiler's graph after each pass, and end the process at the first fault.
    VerifyIR verify_ir: Bool = false, Product;
    /// Ours: print the graph after each pass, for the methods whose `class::name` contains this text.
    PrintIR print_ir: Text = NO_TEXT, Product;

    // Logs and tools. The first seven are already reflected in `Options::logging`.
    PrintGC print_gc: Bool = false, Product;
    PrintGCDetails print_gc_details: Bool = false, Product;
    PrintGCTimeStamps print_gc_time_stamps: Bool = false, Product;
    PrintGCDateStamps print_gc_date_stamps: Bool = false, Product;
    PrintTenuringDistribution print_tenuring_distribution: Bool = false, Product;
    TraceClassLoading trace_class_loading: Bool = false, Product;
    TraceClassUnloading trace_class_unloading: Bool = false, Product;
    PrintStringTableStatistics print_string_table_statistics: Bool = false, Product;
    PrintFlagsFinal print_flags_final: Bool = false, Product;
    PrintCommandLineFlags print_command_line_flags: Bool = false, Product;
    PrintWarnings print_warnings: Bool = true, Product;
    PrintClassHistogram print_class_histogram: Bool = false, Manageable;
    PrintConcurrentLocks print_concurrent_locks: Bool = false, Manageable;
    HeapDumpOnOutOfMemoryError heap_dump_on_out_of_memory_error: Bool = false, Manageable;
    HeapDumpBeforeFullGC heap_dump_before_full_gc: Bool = false, Manageable;
    HeapDumpAfterFullGC heap_dump_after_full_gc: Bool = false, Manageable;
    /// The most dumps that the two flags above bring about. 0 is no limit.
    FullGCHeapDumpLimit full_gc_heap_dump_limit: Uint = 0, Manageable;
    HeapDumpPath heap_dump_path: Text = NO_TEXT, Manageable;
    HeapDumpGzipLevel heap_dump_gzip_level: Intx = 0, Manageable, [0, 9];
    UsePerfData use_perf_data: Bool = true, Product;
    PerfDisableSharedMem perf_disable_shared_mem: Bool = false, Product;
    DisableAttachMechanism disable_attach_mechanism: Bool = false, Product;
    StartAttachListener start_attach_listener: Bool = false, Product;
    /// `-Xshare:off` clears it, and Metaspace then counts the classes of `java.base` too.
    UseSharedSpaces use_shared_spaces: Bool = true, Product;
    IgnoreUnrecognizedVMOptions ignore_unrecognized_vm_options: Bool = false, Product;
    UnlockDiagnosticVMOptions unlock_diagnostic_vm_options: Bool = false, Product;
    UnlockExperimentalVMOptions unlock_experimental_vm_options: Bool = false, Product;
}
