//! Creating the VM, and taking the class library through its start-up phases.

use cupping_classpath::{ClassPath, Image};
use cupping_heap::Heap;
use cupping_options::LaunchError;
use cupping_vm::{BootPath, JResult, Sharing, Thread, Vm, known, known_classes, known_fields, known_methods, vm};
use libloading::os::unix::Library;

use crate::{JdkHooks, Launch, binding, boot_layer, launch, settings, signals, thread_objects};

known_classes! {
    UNSAFE_CONSTANTS = "jdk/internal/misc/UnsafeConstants";
}

known_fields! {
    COMPACT_STRINGS = known::STRING, "COMPACT_STRINGS";
    ADDRESS_SIZE = UNSAFE_CONSTANTS, "ADDRESS_SIZE0";
    PAGE_SIZE = UNSAFE_CONSTANTS, "PAGE_SIZE";
    UNALIGNED_ACCESS = UNSAFE_CONSTANTS, "UNALIGNED_ACCESS";
}

known_methods! {
    INIT_PHASE_1 = known::SYSTEM, "initPhase1", "()V";
    INIT_PHASE_2 = known::SYSTEM, "initPhase2", "(ZZ)I";
    INIT_PHASE_3 = known::SYSTEM, "initPhase3", "()V";
}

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
    // SAFETY: it is the JDK's library, whose initializers do nothing unusual. The error names any function we lack.
    let libjava =
        unsafe { Library::new(jdk.home().join("lib/libjava.so")) }.map_err(LaunchError::during_initialization)?;
    binding::LIBJAVA.get_or_init(|| libjava);
    if flags.max_fd_limit {
        raise_open_file_limit();
    }
    Vm::create(heap, boot_path, settings::of(options), sharing, Box::new(JdkHooks)).map_err(|error| {
        LaunchError::during_initialization(format!("Could not map memory for classes and code: {error}"))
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
    known::SYSTEM.initialized(t)?;
    known::CLASS.initialized(t)?;
    thread_objects::create_main(t)?;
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
