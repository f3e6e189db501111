//! Creating the VM, and taking the class library through its start-up phases.

use std::sync::OnceLock;

use cupping_classpath::{ClassPath, Image};
use cupping_heap::Heap;
use cupping_jit::Jit;
use cupping_options::{Execution, LaunchError, MethodArea, Options};
use cupping_vm::compiler::Compilation;
use cupping_vm::{
    BootPath, Handle, JResult, MetaspaceLimits, Settings, Sharing, Thread, Vm, known, known_classes, known_fields,
    known_methods, vm,
};
use libloading::os::unix::Library;

use crate::abi::Ref;
use crate::archive::boot_layer;
use crate::{JdkHooks, Launch, binding, launch, signals};

pub const VM_NAME: &str = "cupping 64-Bit VM";
const NORMAL_PRIORITY: i32 = 5;
const SERVICE_PRIORITY: i32 = 9;

known_classes! {
    SYSTEM = "java/lang/System";
    THREAD_GROUP = "java/lang/ThreadGroup";
    UNSAFE_CONSTANTS = "jdk/internal/misc/UnsafeConstants";
    PROPERTIES = "java/util/Properties";
}

known_fields! {
    COMPACT_STRINGS = known::STRING, "COMPACT_STRINGS";
    ADDRESS_SIZE = UNSAFE_CONSTANTS, "ADDRESS_SIZE0";
    PAGE_SIZE = UNSAFE_CONSTANTS, "PAGE_SIZE";
    UNALIGNED_ACCESS = UNSAFE_CONSTANTS, "UNALIGNED_ACCESS";
    GROUP_PARENT = THREAD_GROUP, "parent";
}

known_methods! {
    NEW_SYSTEM_GROUP = THREAD_GROUP, "<init>", "()V";
    NEW_GROUP = THREAD_GROUP, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
    ADD_TO_GROUP = THREAD_GROUP, "add", "(Ljava/lang/Thread;)V";
    NEW_NAMED_THREAD = known::THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
    NEW_UNNAMED_THREAD = known::THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V";
    INIT_PHASE_1 = SYSTEM, "initPhase1", "()V";
    INIT_PHASE_2 = SYSTEM, "initPhase2", "(ZZ)I";
    INIT_PHASE_3 = SYSTEM, "initPhase3", "()V";
    SET_PROPERTY = PROPERTIES, "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;";
}

static MAIN_GROUP: OnceLock<Handle> = OnceLock::new();

/// Creates the VM on the calling thread. No Java code has run yet.
pub fn create_vm(sharing: Sharing) -> Result<&'static Thread, LaunchError> {
    let Launch { jdk, options, .. } = launch();
    let flags = &options.flags;
    crate::logging::open()?;
    crate::diagnostics::at_start();
    let heap = Heap::new(&options.heap_options()).map_err(LaunchError::during_initialization)?;
    let appended = &options.boot_class_path_append;
    let boot_path = BootPath {
        image: Image::open(jdk.image_path()).map_err(LaunchError::during_initialization)?,
        patches: options
            .patched_modules
            .iter()
            .map(|(name, path)| (name.clone(), ClassPath::parse(path, jdk.feature())))
            .collect(),
        appended: (!appended.is_empty()).then(|| ClassPath::new(appended.iter().map(Into::into), jdk.feature())),
    };
    let settings = Settings {
        release: options.release,
        finalizes: !options.disable_finalization,
        stack_size: options.stack_size(),
        verify: flags.bytecode_verification_remote,
        enable_preview: options.enable_preview,
        unload_classes: flags.class_unloading,
        max_trace_depth: Some(flags.max_java_stack_trace_depth as usize)
            .filter(|&depth| depth != 0)
            .unwrap_or(usize::MAX),
        shows_hidden_frames: flags.show_hidden_frames,
        stress_interval: flags.gc_stress_interval,
        string_table_size: options.string_buckets,
        metaspace: metaspace_limits(options),
        compilation: compilation(options),
    };
    // SAFETY: it is the JDK's library, whose initializers do nothing unusual. The error names any function we lack.
    let libjava =
        unsafe { Library::new(jdk.home().join("lib/libjava.so")) }.map_err(LaunchError::during_initialization)?;
    binding::LIBJAVA.get_or_init(|| libjava);
    if flags.max_fd_limit {
        raise_open_file_limit();
    }
    Vm::create(heap, boot_path, settings, sharing, Box::new(JdkHooks)).map_err(LaunchError::during_initialization)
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
        compiler: Box::new(Jit::new(flags.inline, flags.do_escape_analysis)),
        threshold: (flags.compile_threshold as f64 * flags.compile_threshold_scaling) as u32,
        eagerly,
        in_background: flags.background_compilation && !eagerly,
        enters_loops: flags.use_on_stack_replacement,
        cache_size: flags.reserved_code_cache_size as usize,
        prints: flags.print_compilation,
    })
}

fn raise_open_file_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls take a pointer to a local.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit });
        }
    }
}

/// Runs the three phases. `false` means that the module system failed, and has said why.
/// `boot_layer` is a saved one, or empty.
pub fn start_class_library(t: &Thread, boot_layer: &[u8]) -> JResult<bool> {
    known::STRING.initialized(t)?.mirror().set(&COMPACT_STRINGS, 1u8);
    SYSTEM.initialized(t)?;
    known::CLASS.initialized(t)?;
    let system_group = NEW_SYSTEM_GROUP.construct(t, &[])?;
    let main_group = NEW_GROUP.construct(t, &[system_group.into(), t.new_string("main")?.into()])?;
    MAIN_GROUP.get_or_init(|| vm().global_handles.add(main_group.object()));
    create_thread_object(t, Some(b"main"), main_group)?;
    known::MODULE.initialized(t)?;

    let constants = UNSAFE_CONSTANTS.initialized(t)?.mirror();
    constants.set(&ADDRESS_SIZE, size_of::<usize>() as i32);
    // SAFETY: `sysconf` has no preconditions.
    constants.set(&PAGE_SIZE, unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as i32);
    constants.set(&UNALIGNED_ACCESS, 1u8);

    crate::reflect::METHOD.initialized(t)?;
    known::FINALIZER.initialized(t)?;
    INIT_PHASE_1.call(t, &[])?;
    t.reserve_errors()?;
    signals::start(t)?;
    vm().initialize_method_handles(t)?;
    if !boot_layer.is_empty() && boot_layer::suits(&launch().options) {
        t.scope(|| boot_layer::restore(t, boot_layer))?;
    }
    if INIT_PHASE_2.call(t, &[false.into(), false.into()])?.to_word() != 0 {
        return Ok(false);
    }
    INIT_PHASE_3.call(t, &[])?;
    vm().finish_start_up();
    crate::diagnostics::open_to_tools(t)?;
    Ok(true)
}

fn main_group() -> Handle {
    *MAIN_GROUP.get().expect("the main thread comes first")
}

/// The constructor asks for the current thread, so the object is bound before it runs.
fn create_thread_object(t: &Thread, name: Option<&[u8]>, group: Handle) -> JResult<Handle> {
    let thread = t.new_object(known::THREAD.initialized(t)?)?;
    known::THREAD_PRIORITY.set(thread.object(), NORMAL_PRIORITY);
    t.bind(thread.object());
    known::THREAD_STATUS.set(thread.object(), 0);
    let constructor = if name.is_some() { &NEW_NAMED_THREAD } else { &NEW_UNNAMED_THREAD };
    constructor
        .call(t, &[thread.into(), group.into(), name.map(|name| t.new_string_mutf8(name)).transpose()?.into()])?;
    known::THREAD_DAEMON.set(thread.object(), t.is_daemon().into());
    t.bind(thread.object());
    Ok(thread)
}

/// Gives a thread that has just attached its `java.lang.Thread`.
pub fn adopt_thread(t: &Thread, name: Option<&[u8]>, group: Ref) -> JResult<()> {
    let group = group.unwrap_or_else(main_group);
    ADD_TO_GROUP.call(t, &[group.into(), create_thread_object(t, name, group)?.into()]).map(drop)
}

/// Starts a daemon thread of the system group that runs Rust code.
pub fn start_service_thread(t: &Thread, name: &str, body: fn(&Thread, Handle) -> JResult<()>) -> JResult<()> {
    let group = main_group().get_ref(t, &GROUP_PARENT);
    let thread = NEW_NAMED_THREAD.construct(t, &[group.into(), t.new_string(name)?.into()])?;
    known::THREAD_DAEMON.set(thread.object(), 1);
    known::THREAD_PRIORITY.set(thread.object(), SERVICE_PRIORITY);
    ADD_TO_GROUP.call(t, &[group.into(), thread.into()])?;
    t.start(thread, body)
}

pub fn vm_info() -> &'static str {
    match compilation(&launch().options) {
        None => "interpreted mode",
        Some(compilation) if compilation.eagerly => "compiled mode",
        Some(_) => "mixed mode",
    }
}

/// The properties that the VM sets, then the command line's, which override them.
pub fn system_properties() -> Vec<(String, String)> {
    let Launch { jdk, options, .. } = launch();
    let home = jdk.home().display();
    let from_environment = std::env::var("LD_LIBRARY_PATH").map(|path| path + ":").unwrap_or_default();
    // Debian and its descendants build their JDKs with folders of their own.
    let system_libraries = match jdk.implementor() {
        "Debian" | "Ubuntu" | "Private Build" => {
            "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:\
             /usr/lib/jni:/lib:/usr/lib"
        }
        _ => "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib",
    };
    let mut properties = vec![
        ("java.home", home.to_string()),
        ("java.class.path", String::new()),
        ("java.library.path", from_environment + system_libraries),
        ("java.vm.specification.name", "Java Virtual Machine Specification".to_owned()),
        ("java.vm.specification.vendor", "Oracle Corporation".to_owned()),
        ("java.vm.specification.version", jdk.feature().to_string()),
        ("java.vm.name", VM_NAME.to_owned()),
        ("java.vm.vendor", "cupping".to_owned()),
        ("java.vm.version", jdk.runtime_version().to_owned()),
        ("java.vm.info", vm_info().to_owned()),
        ("java.vm.compressedOopsMode", "Zero based".to_owned()),
        ("jdk.debug", "release".to_owned()),
        ("sun.boot.library.path", format!("{home}/lib")),
    ];
    if vm().settings.compilation.is_some() {
        properties.push(("sun.management.compiler", "cupping 64-Bit Compiler".to_owned()));
    }
    if options.flags.is_set("MaxDirectMemorySize") {
        properties.push(("sun.nio.MaxDirectMemorySize", options.flags.max_direct_memory_size.to_string()));
    }
    if !options.boot_class_path_append.is_empty() {
        properties.push(("jdk.boot.class.path.append", options.boot_class_path_append.join(":")));
    }
    properties.into_iter().map(|(key, value)| (key.to_owned(), value)).chain(options.properties.clone()).collect()
}

/// What the attach mechanism tells tools about the launch.
pub fn add_agent_properties(t: &Thread, properties: Handle) -> JResult<()> {
    let options = &launch().options;
    let command = options.property("sun.java.command").unwrap_or_default();
    for (key, value) in
        [("sun.java.command", command), ("sun.jvm.flags", ""), ("sun.jvm.args", &options.vm_arguments.join(" "))]
    {
        SET_PROPERTY.call(t, &[properties.into(), t.new_string(key)?.into(), t.new_string(value)?.into()])?;
    }
    Ok(())
}
