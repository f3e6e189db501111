//! What differs between the releases of the JDK. Other code reads these facts, and never tests a version.
//!
//! A [`Release`] is one that the VM runs on. The class file tools serve any, through [`Rules`] and [`Dialect`].

#![forbid(unsafe_code)]

mod dialect;
mod rules;
mod standings;

pub use dialect::Dialect;
pub use rules::Rules;
pub use standings::Standing;

use standings::{STANDINGS_17, STANDINGS_21, STANDINGS_25, Standings};

/// A class and the name of one of its members.
pub type Member = (&'static str, &'static str);

#[derive(Debug)]
pub struct Release {
    pub feature: u32,
    pub jni_version: i32,
    /// The fields that the VM adds to classes of the boot loader, by class, with their descriptors. They have the sizes
    /// of HotSpot's, so that objects do too; those called `spare` serve only that end.
    pub injected_fields: &'static [(&'static str, &'static [Member])],
    /// Fields that the VM knows by one name, and this release has under another.
    pub moved_fields: &'static [(Member, Member)],
    pub changed_methods: &'static [ChangedMethod],
    /// Native methods that keep their name and change their parameters, each with the name of the VM's version for them.
    pub changed_natives: &'static [(Member, &'static str)],
    /// The main class, with its module, that runs a source file.
    pub source_launcher: &'static str,
    /// A virtual thread that holds, enters or waits on a monitor keeps its carrier.
    pub monitors_pin: bool,
    /// `StackWalker` is told how many frames a batch has and not where it ends, and has no `MemberName` in a frame.
    pub compact_stack_walk: bool,
    /// `NoSuchFieldError` gives the class and the type, besides the name.
    pub describes_missing_fields: bool,
    /// The error for a subclass that a sealed class does not permit says which test failed.
    pub describes_sealing: bool,
    /// Where defaults conflict or one is made abstract again, `invokeinterface` throws what `invokevirtual` does.
    pub interface_calls_see_conflicts: bool,
    /// A class's references come before its primitives if the inherited fields end in a reference.
    pub joins_references: bool,
    /// A thread dump gives the kernel's id for a thread in decimal, and once more after Java's.
    pub decimal_thread_ids: bool,
    /// The flags whose type is `int` or `uint` in place of `intx` or `uintx`.
    pub narrowed_flags: &'static [&'static str],
    /// The guess at a misspelt flag has a line to itself, and a locked flag is also called improper.
    pub longer_flag_errors: bool,
    /// The old generation has a default size, for which a large `NewSize` has to leave room.
    pub has_default_old_size: bool,
    /// A young collection that looks unsafe is not counted, and what full collections promote is part of the forecast.
    pub looks_before_young_collections: bool,
    /// The heap's summary names the generations as the log does, and has other tags and no Metaspace in a command.
    pub terse_heap_text: bool,
    /// An array's elements are aligned to their own size, and not to 8 bytes.
    pub packs_arrays: bool,
    /// The elements that a chunk of a stack trace has only to be as large as HotSpot's.
    pub spare_trace_slots: usize,
    /// What the release makes of names that users type. The first list that has a name decides.
    pub standings: &'static [Standings],
}

/// A method that the VM calls, where the release's differs from the one that the VM declares.
#[derive(Debug)]
pub struct ChangedMethod {
    pub declared: Member,
    /// Its class, name and descriptor. Without it, a call does nothing.
    pub actual: Option<(&'static str, &'static str, &'static str)>,
    /// Which of the declared arguments it takes, the receiver included.
    pub arguments: &'static [usize],
}

const OBJECT: &str = "Ljava/lang/Object;";
const CLASS: &str = "java/lang/Class";
const THREAD: &str = "java/lang/Thread";
const THREAD_FIELDS: &str = "java/lang/Thread$FieldHolder";
const THREAD_GROUP: &str = "java/lang/ThreadGroup";
const CLASS_LOADER: &str = "java/lang/ClassLoader";
const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";
const RESOLVED_METHOD: &str = "java/lang/invoke/ResolvedMethodName";
const STACK_WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
const DIRECT_BUFFER: &str = "java/nio/DirectByteBuffer";
const METHOD_FINDER: Member = ("jdk/internal/misc/MethodFinder", "findMainMethod");

type Injected = (&'static str, &'static [Member]);

/// What is added in every release.
const ALWAYS_INJECTED: &[Injected] = &[
    (CLASS, &[("metadata", "J"), ("spare", "J"), ("size", "I"), ("staticReferences", "I"), ("sourceFile", OBJECT)]),
    (CLASS_LOADER, &[("data", "J")]),
    ("java/lang/String", &[("spare", "B")]),
    ("java/lang/Module", &[("entry", "J")]),
    ("java/lang/StackFrameInfo", &[("spare", "S")]),
    ("java/lang/InternalError", &[("spare", "Z")]),
    ("java/lang/invoke/MemberName", &[("vmindex", "J")]),
    ("java/lang/invoke/MethodHandleNatives$CallSiteContext", &[("spare", "J"), ("spare", "J")]),
    ("jdk/internal/vm/StackChunk", &[("words", OBJECT), ("references", OBJECT)]),
];
const OLD_CLASS_FIELDS: Injected = (CLASS, &[("protectionDomain", OBJECT), ("signers", OBJECT)]);
const SPARE_IN_CLASS: Injected = (CLASS, &[("spare", OBJECT)]);
const OLD_RESOLVED_METHOD_FIELDS: Injected = (RESOLVED_METHOD, &[("vmholder", OBJECT), ("target", "J")]);
const CALL_SITE_FIELDS: Injected = ("java/lang/invoke/CallSite", &[("spare", "J"), ("spare", "J")]);
const NEW_THREAD_FIELDS: Injected = (THREAD, &[("spare", "J"), ("spare", "I"), ("spare", "Z"), ("spare", "S")]);

const fn changed(declared: Member, descriptor: &'static str, arguments: &'static [usize]) -> ChangedMethod {
    ChangedMethod { declared, actual: Some((declared.0, declared.1, descriptor)), arguments }
}

const fn absent(declared: Member) -> ChangedMethod {
    ChangedMethod { declared, actual: None, arguments: &[] }
}

const OLD_FIND_NATIVE: ChangedMethod =
    changed((CLASS_LOADER, "findNative"), "(Ljava/lang/ClassLoader;Ljava/lang/String;)J", &[0, 2]);

const LAUNCHER: &str = "sun/launcher/LauncherHelper";
const LONG_USAGE: ChangedMethod = ChangedMethod {
    declared: (LAUNCHER, "printConciseUsageMessage"),
    actual: Some((LAUNCHER, "printHelpMessage", "(Z)V")),
    arguments: &[0],
};

const JDK_17: Release = Release {
    feature: 17,
    jni_version: 0xa_0000,
    injected_fields: &[OLD_CLASS_FIELDS, OLD_RESOLVED_METHOD_FIELDS],
    moved_fields: &[
        ((THREAD_FIELDS, "daemon"), (THREAD, "daemon")),
        ((THREAD_FIELDS, "priority"), (THREAD, "priority")),
        ((THREAD_FIELDS, "stackSize"), (THREAD, "stackSize")),
        ((THREAD_FIELDS, "threadStatus"), (THREAD, "threadStatus")),
        ((THREAD_FIELDS, "group"), (THREAD, "group")),
    ],
    changed_methods: &[
        OLD_FIND_NATIVE,
        LONG_USAGE,
        absent(METHOD_FINDER),
        changed(
            (NATIVES, "linkDynamicConstant"),
            "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
            &[0, 5, 1, 2, 3, 4],
        ),
        changed(
            (NATIVES, "linkCallSite"),
            "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;\
             [Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
            &[0, 6, 1, 2, 3, 4, 5],
        ),
    ],
    changed_natives: &[],
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.Main",
    monitors_pin: true,
    compact_stack_walk: false,
    describes_missing_fields: false,
    describes_sealing: false,
    interface_calls_see_conflicts: false,
    joins_references: false,
    decimal_thread_ids: false,
    narrowed_flags: &[],
    longer_flag_errors: false,
    has_default_old_size: true,
    looks_before_young_collections: false,
    terse_heap_text: false,
    packs_arrays: false,
    spare_trace_slots: 0,
    standings: &[STANDINGS_17],
};

const JDK_21: Release = Release {
    feature: 21,
    jni_version: 0x15_0000,
    injected_fields: &[
        OLD_CLASS_FIELDS,
        SPARE_IN_CLASS,
        OLD_RESOLVED_METHOD_FIELDS,
        NEW_THREAD_FIELDS,
        CALL_SITE_FIELDS,
    ],
    moved_fields: &[],
    changed_methods: &[
        OLD_FIND_NATIVE,
        LONG_USAGE,
        absent((THREAD_GROUP, "add")),
        ChangedMethod {
            declared: METHOD_FINDER,
            actual: Some((
                "jdk/internal/misc/MainMethodFinder",
                "findMainMethod",
                "(Ljava/lang/Class;)Ljava/lang/reflect/Method;",
            )),
            arguments: &[0],
        },
        changed((DIRECT_BUFFER, "<init>"), "(JJ)V", &[0, 1, 2]),
    ],
    changed_natives: &[
        ((STACK_WALKER, "callStackWalk"), "callStackWalkInScope"),
        (("java/lang/StackTraceElement", "initStackTraceElements"), "initElementsFromBacktrace"),
    ],
    describes_missing_fields: true,
    decimal_thread_ids: true,
    spare_trace_slots: 1,
    narrowed_flags: &["ObjectAlignmentInBytes"],
    standings: &[STANDINGS_21, STANDINGS_17],
    ..JDK_17
};

const JDK_25: Release = Release {
    feature: 25,
    jni_version: 0x18_0000,
    injected_fields: &[
        SPARE_IN_CLASS,
        (RESOLVED_METHOD, &[("target", "J")]),
        NEW_THREAD_FIELDS,
        ("java/lang/VirtualThread", &[("spare", "J")]),
        CALL_SITE_FIELDS,
    ],
    changed_methods: &[
        absent((THREAD_GROUP, "add")),
        changed((DIRECT_BUFFER, "<init>"), "(JJ)V", &[0, 1, 2]),
        changed(
            ("com/sun/management/internal/DiagnosticCommandInfo", "<init>"),
            "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V",
            &[0, 1, 2, 3, 7, 8],
        ),
    ],
    changed_natives: &[
        ((STACK_WALKER, "callStackWalk"), "callStackWalkInScope"),
        ((STACK_WALKER, "fetchStackFrames"), "fetchCountedFrames"),
        (("java/lang/StackTraceElement", "initStackTraceElements"), "initElementsFromBacktrace"),
    ],
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher",
    monitors_pin: false,
    compact_stack_walk: true,
    describes_sealing: true,
    interface_calls_see_conflicts: true,
    joins_references: true,
    narrowed_flags: &[
        "GCHeapFreeLimit",
        "GCTimeLimit",
        "HeapDumpGzipLevel",
        "MaxJavaStackTraceDepth",
        "MaxMetaspaceFreeRatio",
        "MaxTenuringThreshold",
        "MinMetaspaceFreeRatio",
        "ObjectAlignmentInBytes",
        "TargetSurvivorRatio",
    ],
    longer_flag_errors: true,
    has_default_old_size: false,
    looks_before_young_collections: true,
    terse_heap_text: true,
    packs_arrays: true,
    standings: &[STANDINGS_25, STANDINGS_21, STANDINGS_17],
    ..JDK_21
};

impl Default for &'static Release {
    fn default() -> &'static Release {
        Release::ALL[0]
    }
}

impl Release {
    /// Oldest first.
    pub const ALL: [&'static Release; 3] = [&JDK_17, &JDK_21, &JDK_25];

    pub fn of(feature: u32) -> Option<&'static Release> {
        Release::ALL.into_iter().find(|release| release.feature == feature)
    }

    /// The newest class file version.
    pub fn class_version(&self) -> u16 {
        self.feature as u16 + 44
    }

    pub fn fields_injected_in(&self, class: &[u8]) -> impl Iterator<Item = Member> {
        let all = ALWAYS_INJECTED.iter().chain(self.injected_fields);
        all.filter(move |(name, _)| name.as_bytes() == class).flat_map(|(_, fields)| fields.iter().copied())
    }
}
