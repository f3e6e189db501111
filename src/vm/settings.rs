//! What the layer above chooses for the VM.

use cupping_release::Release;

use crate::compiler::Compilation;

/// The flags that the core acts on.
pub struct Settings {
    pub release: &'static Release,
    pub stack_size: usize,
    pub verify: bool,
    pub enable_preview: bool,
    pub unload_classes: bool,
    pub finalizes: bool,
    /// Whether `@Contended` pads the fields of the JDK's classes, and those of all others.
    pub pads_privileged: bool,
    pub pads_others: bool,
    /// The most frames that a stack trace holds.
    pub max_trace_depth: usize,
    pub shows_hidden_frames: bool,
    /// Collect at every so many allocations once start-up is over; 0 is never.
    pub stress_interval: u64,
    /// `ulimit -v`.
    pub address_space_limit: Option<usize>,
    pub string_table_size: usize,
    pub metaspace: MetaspaceLimits,
    /// `None` only interprets.
    pub compilation: Option<Compilation>,
}

/// Whose method area the VM has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MethodArea {
    Metaspace,
    /// A permanent generation for metadata, and a StringTable of fixed size.
    Jdk7,
    /// The permanent generation also holds static fields, and copies of the strings that are interned.
    Jdk6,
}

pub struct MetaspaceLimits {
    pub method_area: MethodArea,
    /// The classes of `java.base` are outside the limits, as those of HotSpot's class archive are.
    pub share_base_classes: bool,
    /// The first high-water mark.
    pub threshold: usize,
    pub max: Option<usize>,
    /// `None` without compressed class pointers.
    pub class_space: Option<usize>,
    /// The two steps by which the mark is raised.
    pub expansions: [usize; 2],
    pub min_free_percent: usize,
    pub max_free_percent: usize,
}
