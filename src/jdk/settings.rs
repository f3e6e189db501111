//! The command line's flags, as the VM's settings.

use cupping_jit::Jit;
use cupping_options::{CompileCommands, Execution, MethodArea, Options};
use cupping_vm::compiler::Compilation;
use cupping_vm::{MetaspaceLimits, Settings};

pub fn of(options: &Options) -> Settings {
    let flags = &options.flags;
    Settings {
        release: options.release,
        finalizes: !options.disable_finalization,
        stack_size: options.stack_size(),
        verify: flags.bytecode_verification_remote,
        enable_preview: options.enable_preview,
        unload_classes: flags.class_unloading,
        max_trace_depth: Some(flags.max_java_stack_trace_depth as usize)
            .filter(|&depth| depth != 0)
            .unwrap_or(usize::MAX),
        pads_privileged: flags.enable_contended,
        pads_others: flags.enable_contended && !flags.restrict_contended,
        shows_hidden_frames: flags.show_hidden_frames,
        stress_interval: flags.gc_stress_interval,
        address_space_limit: options.heap_options().address_space_limit,
        string_table_size: options.string_buckets,
        metaspace: metaspace_limits(options),
        compilation: compilation(options),
    }
}

fn metaspace_limits(options: &Options) -> MetaspaceLimits {
    let flags = &options.flags;
    let metaspace = MetaspaceLimits {
        method_area: cupping_vm::MethodArea::Metaspace,
        share_base_classes: flags.use_shared_spaces,
        threshold: flags.metaspace_size as usize,
        max: flags.is_set("MaxMetaspaceSize").then_some(flags.max_metaspace_size as usize),
        class_space: flags.use_compressed_class_pointers.then_some(flags.compressed_class_space_size as usize),
        expansions: [flags.min_metaspace_expansion, flags.max_metaspace_expansion].map(|bytes| bytes as usize),
        min_free_percent: flags.min_metaspace_free_ratio as usize,
        max_free_percent: flags.max_metaspace_free_ratio as usize,
    };
    let method_area = match options.method_area() {
        MethodArea::Metaspace => return metaspace,
        MethodArea::Jdk6 => cupping_vm::MethodArea::Jdk6,
        MethodArea::Jdk7 => cupping_vm::MethodArea::Jdk7,
    };
    let (threshold, max) = (flags.perm_size as usize, Some(flags.max_perm_size as usize));
    MetaspaceLimits { method_area, threshold, max, class_space: None, ..metaspace }
}

pub fn compiles(options: &Options) -> bool {
    options.execution != Execution::Interpreted && options.flags.tiered_stop_at_level != 0
}

fn compilation(options: &Options) -> Option<Compilation> {
    let flags = &options.flags;
    let eagerly = options.execution == Execution::Compiled;
    compiles(options).then(|| Compilation {
        compiler: Box::new(Jit::new(cupping_jit::Options {
            inlines: flags.inline,
            commands: CompileCommands::parse(&flags.compile_command),
            removes_allocations: flags.do_escape_analysis,
            verifies: flags.verify_ir,
            printed: Some(flags.print_ir.clone()).filter(|text| !text.is_empty()),
        })),
        threshold: (flags.compile_threshold as f64 * flags.compile_threshold_scaling) as u32,
        eagerly,
        in_background: flags.background_compilation && !eagerly,
        enters_loops: flags.use_on_stack_replacement,
        cache_size: flags.reserved_code_cache_size as usize,
        prints: flags.print_compilation,
        aborts_on_failure: flags.abort_vm_on_compilation_failure || flags.verify_ir,
    })
}
