//! The core of the cupping JVM: classes, threads and the interpreter.
//!
//! There is one VM in a process. It has no native methods of its own: the crate above it supplies them, and all else
//! that is particular to the JDK's interface, through [`Hooks`].
//!
//! Three rules hold everywhere. An [`Object`] is stale after anything that allocates, blocks or calls Java, and a
//! [`Handle`] is not. A Java exception is an `Err(Thrown)`, with the object pending in the [`Thread`]. A `&'static`
//! to metadata is good for as long as its class is reachable.

mod archive;
pub mod compiler;
mod continuation;
mod interpreter;
pub mod known;
mod loading;
mod metadata;
mod runtime;
mod settings;

use std::ffi::c_void;
use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use cupping_heap::{FullCollection, Heap, Layout, Report};
use cupping_release::Release;

pub use archive::Sharing;
pub use archive::objects::save_objects;
pub use continuation::{Pin, WAIT, YIELD};
pub use interpreter::c_calls::{CCall, CFrame, c_callback};
pub use known::{KnownClass, KnownField, KnownMethod};
pub use loading::boot_path::BootPath;
pub use loading::define::{Definition, Hidden};
pub use loading::polymorphic::polymorphic_declaration;
pub use loading::resolve::{CallTarget, MemberQuery};
pub use metadata::arena::{Area, Extent};
pub use metadata::class::{Class, ClassKind};
pub use metadata::loader::{Loader, LoaderKind};
pub use metadata::low::{AtomicLow, Low};
pub use metadata::member::{Field, LeafFunction, LeafResult, Mark, Method, MethodName, NativeFunction};
pub use metadata::module::{JAVA_BASE, Module, ModuleDetails, Package, Target, package_of};
pub use metadata::selector::{Dispatch, Selector};
pub use runtime::backtrace::{self, TraceEntry};
pub use runtime::calls::Value;
pub use runtime::exception::{JResult, Thrown};
pub use runtime::frames::Frame;
pub use runtime::handles::{Handle, HandleTable, Slot};
pub use runtime::object::{Object, Offset, Primitive};
pub use runtime::root_kinds::RootKind;
pub use runtime::safepoint::{BULK_BYTES, Stopped, bulk_pieces, is_safepoint_requested};
pub use runtime::string_table::StringTable;
pub use runtime::thread::Thread;
pub use runtime::thread_state::{Status, WaitCounter};
pub use runtime::threads::{MIN_STACK_SIZE, Threads, spawn_os_thread};
pub use settings::{MetaspaceLimits, MethodArea, Settings};

use metadata::holder::Holders;
use metadata::low::LowMemory;

/// What the VM asks of the layer above it, and tells it.
pub trait Hooks: Send + Sync {
    /// The JNI function table.
    fn jni_functions(&self) -> *const c_void;
    /// Called at a native method's first call.
    fn bind_native(&self, t: &Thread, method: &'static Method) -> JResult<NativeFunction>;
    /// A faster way to run a method of the boot loader, if there is one.
    fn leaf(&self, method: &'static Method) -> Option<LeafFunction>;
    fn class_loaded(&self, class: &'static Class, source: &str);
    /// Called during a collection, so it must not look at objects.
    fn class_unloaded(&self, class: &'static Class);
    /// Called while the world is still stopped.
    fn collected(&self, report: &Report);
    fn around_full_collection(&self, stopped: &Stopped, moment: FullCollection);
    /// Called before an `OutOfMemoryError` with this message is thrown for the heap or for Metaspace.
    fn out_of_memory(&self, t: &Thread, message: &str);
}

pub struct Vm {
    pub heap: Heap,
    pub layout: Layout,
    pub settings: Settings,
    pub boot_path: BootPath,
    pub threads: Threads,
    pub global_handles: HandleTable,
    pub weak_handles: HandleTable,
    pub strings: StringTable,
    pub classes_loaded: AtomicU64,
    pub classes_unloaded: AtomicU64,
    pub code_cache: compiler::CodeCache,
    compile_queue: compiler::queue::Queue,
    tiering: &'static dyn interpreter::Tiering,
    hierarchy: compiler::hierarchy::Hierarchy,
    dependents: runtime::assumptions::Dependents,
    hooks: Box<dyn Hooks>,
    archive: Option<&'static archive::Archive>,
    is_dumping: bool,
    low_memory: LowMemory,
    holders: Holders,
    handlers: interpreter::Handlers,
    constraints: loading::constraints::Constraints,
    intrinsics: loading::polymorphic::Intrinsics,
    monitors: runtime::monitor::Monitors,
    collector: runtime::collection::Collector,
    out_of_memory: runtime::allocation::Reserve,
    metaspace: runtime::metaspace::HighWaterMark,
    boot: OnceLock<Boot>,
    primitives: OnceLock<[&'static Class; 9]>,
    created: std::time::Instant,
    started: AtomicBool,
}

/// The first metadata, which can be made only once the VM exists.
struct Boot {
    loader: &'static Loader,
    java_base: &'static Module,
    empty_selector_table: u32,
    shared: &'static metadata::holder::Holder,
}

static VM: OnceLock<Vm> = OnceLock::new();

#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been created")
}

/// The release of the JDK that the VM runs on.
pub fn release() -> &'static Release {
    vm().settings.release
}

/// Ends the process over something that Java code cannot be told about.
pub fn fatal(problem: impl Display) -> ! {
    eprintln!("cupping: fatal error: {problem}");
    std::process::abort()
}

impl Vm {
    /// Creates the process's VM, attaches the calling thread, and loads the first classes. No Java code runs yet.
    pub fn create(
        heap: Heap,
        boot_path: BootPath,
        settings: Settings,
        sharing: Sharing,
        hooks: Box<dyn Hooks>,
    ) -> std::io::Result<&'static Thread> {
        let low_memory = LowMemory::reserve(heap.base(), settings.address_space_limit)?;
        let handlers = interpreter::Handlers::new(&low_memory, heap.card_table_base())?;
        let archive =
            if let Sharing::Map(file) = &sharing { archive::Archive::map(file, &low_memory).ok() } else { None };
        archive.inspect(|archive| handlers.restore(&archive.handlers));
        let vm = Vm {
            handlers,
            archive,
            is_dumping: matches!(sharing, Sharing::Dump),
            code_cache: compiler::CodeCache::new(&low_memory, settings.compilation.as_ref().map(|it| it.cache_size))?,
            compile_queue: Default::default(),
            tiering: &compiler::policy::Policy,
            hierarchy: Default::default(),
            dependents: Default::default(),
            layout: heap.layout(),
            strings: StringTable::new(
                settings.string_table_size,
                settings.metaspace.method_area == MethodArea::Metaspace,
            ),
            metaspace: runtime::metaspace::HighWaterMark::new(&settings.metaspace),
            heap,
            settings,
            boot_path,
            hooks,
            low_memory,
            threads: Threads::default(),
            global_handles: HandleTable::default(),
            weak_handles: HandleTable::default(),
            classes_loaded: AtomicU64::new(0),
            classes_unloaded: AtomicU64::new(0),
            holders: Holders::default(),
            constraints: Default::default(),
            intrinsics: Default::default(),
            monitors: Default::default(),
            collector: Default::default(),
            out_of_memory: Default::default(),
            boot: OnceLock::new(),
            primitives: OnceLock::new(),
            created: std::time::Instant::now(),
            started: AtomicBool::new(false),
        };
        let vm = VM.get_or_init(|| vm);
        let loader = Loader::create(vm.holders.add(true), LoaderKind::Boot);
        let (java_base, shared) = (loader.add_module(JAVA_BASE), vm.holders.add_shared());
        if vm.is_dumping {
            archive::lay_out(shared, loader.holder);
        }
        archive.inspect(|archive| archive.adopt(loader, shared, java_base));
        let new_table = || metadata::selector::Table::new(&shared.arena, 1).address();
        let empty_selector_table = archive.map_or_else(new_table, |archive| archive.empty_selector_table);
        vm.boot.get_or_init(|| Boot { loader, java_base, empty_selector_table, shared });
        vm.primitives.get_or_init(|| archive.map_or_else(loading::primitive_classes, |archive| archive.primitives));
        let t = Thread::attach(false)?;
        if t.scope(|| loading::create_first_mirrors(t)).is_err() {
            fatal("the JDK's first classes cannot be loaded");
        }
        Ok(t)
    }

    /// Says that the class library is up, which begins collector stress.
    pub fn finish_start_up(&self) {
        self.started.store(true, Relaxed);
    }

    fn boot(&self) -> &Boot {
        self.boot.get().expect("the boot loader is made with the VM")
    }

    pub fn boot_loader(&self) -> &'static Loader {
        self.boot().loader
    }

    pub fn java_base(&self) -> &'static Module {
        self.boot().java_base
    }

    fn empty_selector_table(&self) -> u32 {
        self.boot().empty_selector_table
    }

    /// The primitive types and `void`.
    pub fn primitives(&self) -> impl Iterator<Item = &'static Class> {
        self.primitives.get().into_iter().flatten().copied()
    }

    /// The primitive type with this descriptor character.
    pub fn primitive(&self, descriptor: u8) -> &'static Class {
        self.primitives().find(|class| class.descriptor_char() == descriptor).expect("the character names a primitive")
    }

    /// The class of arrays whose elements have this descriptor character.
    pub fn primitive_array(&self, descriptor: u8) -> &'static Class {
        self.primitive(descriptor).existing_array_class().expect("primitive array classes are made with the VM")
    }

    /// Every loaded class, array classes included. The list is good until the next safepoint.
    pub fn classes(&self) -> Vec<&'static Class> {
        self.holders.all().into_iter().flat_map(|holder| holder.contents.lock().classes.clone()).collect()
    }

    /// The bytes of generated handlers and stubs.
    pub fn handler_bytes(&self) -> usize {
        self.handlers.bytes_used()
    }

    /// The JDK's method handle classes deadlock or recurse unless they are initialized in this order.
    pub fn initialize_method_handles(&self, t: &Thread) -> JResult<()> {
        let classes =
            [&known::METHOD_HANDLE, &known::RESOLVED_METHOD_NAME, &known::MEMBER_NAME, &known::METHOD_HANDLE_NATIVES];
        classes.into_iter().try_for_each(|class| class.initialized(t).map(drop))
    }
}
