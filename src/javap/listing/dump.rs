//! Dumps: the listing without what changes without meaning, and with what javap leaves out that has some.

use cupping_classfile::annotation::Annotation;
use cupping_classfile::{Constant, FormatError, Result};
use sha2::{Digest, Sha256};

use super::{Access, Lister, Listing, ListingOptions, list_with};

/// What a dump keeps, of the things that change though the code does the same. The default is none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Keep {
    /// Offsets in place of labels, and the numbers of bootstrap methods, lambdas and anonymous classes.
    pub offsets: bool,
    pub frames: bool,
    /// Line numbers, the names of locals and of the source file, and the metadata of Kotlin and Scala.
    pub debug: bool,
    /// The constant pool and its numbers. It implies the others.
    pub pool: bool,
}

impl Keep {
    /// What [`dump`] keeps, and a snapshot of format 1.
    pub const ALL_BUT_POOL: Keep = Keep { offsets: true, frames: true, debug: true, pool: false };
    pub const ALL: Keep = Keep { pool: true, ..Keep::ALL_BUT_POOL };

    /// With all that it implies.
    pub fn completed(self) -> Keep {
        if self.pool { Keep::ALL } else { self }
    }

    /// Whether the dump has javap's layout throughout.
    pub(crate) fn follows_javap(self) -> bool {
        self.offsets && self.frames && self.debug
    }

    pub(super) fn drops(self, attribute: &str) -> bool {
        match attribute {
            "StackMapTable" | "StackMap" => !self.frames,
            "LineNumberTable"
            | "LocalVariableTable"
            | "LocalVariableTypeTable"
            | "CharacterRangeTable"
            | "SourceFile"
            | "SourceDebugExtension"
            | "SourceID"
            | "CompilationID" => !self.debug,
            // The first holds pool indices, and the second a hash of the source's positions.
            "ScalaInlineInfo" | "TASTY" => !self.debug,
            "BootstrapMethods" => !self.offsets,
            _ => false,
        }
    }
}

/// `javap -v -p` without the constant pool, as in a snapshot that keeps offsets, frames and debug tables.
///
/// ```no_run
/// let bytes = std::fs::read("build/classes/Greeter.class")?;
/// let dump = cupping_javap::dump(&bytes)?; // For example, for `insta::assert_snapshot!`.
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn dump(bytes: &[u8]) -> Result<String> {
    dump_with(bytes, false)
}

/// Like [`dump`], and with the constant pool and its numbers if `keep_pool` is set.
pub fn dump_with(bytes: &[u8], keep_pool: bool) -> Result<String> {
    dump_keeping(bytes, Keep { pool: keep_pool, ..Keep::ALL_BUT_POOL })
}

/// One class's dump. Lambdas and anonymous classes still have their numbers.
pub(crate) fn dump_keeping(bytes: &[u8], keep: Keep) -> Result<String> {
    let options =
        ListingOptions { access: Access::Private, verbose: true, without_pool: !keep.pool, ..Default::default() };
    let Listing { text, faults, .. } = list_with(bytes, options, None, Some(keep.completed()))?;
    match faults.into_iter().next() {
        Some(fault) => Err(fault),
        // A carriage return in a name would not survive a change of line endings.
        None => Ok(text.replace('\r', "\\r")),
    }
}

/// Annotations that hold line numbers.
const DEBUG_ANNOTATIONS: [&[u8]; 2] =
    [b"Lkotlin/jvm/internal/SourceDebugExtension;", b"Lkotlin/coroutines/jvm/internal/DebugMetadata;"];

/// Annotations in which a compiler encodes the class's declarations once more.
const METADATA_ANNOTATIONS: [&[u8]; 3] =
    [b"Lkotlin/Metadata;", b"Lscala/reflect/ScalaSignature;", b"Lscala/reflect/ScalaLongSignature;"];

/// How deep dynamic constants may be each other's arguments.
const MAX_DYNAMIC_NESTING: usize = 256;

impl Lister<'_> {
    /// Prints a short form of a compiler's metadata. Returns false for any other annotation.
    pub(super) fn put_metadata(&mut self, annotation: &Annotation) -> bool {
        let descriptor = self.pool.utf8(annotation.type_index).unwrap_or_default();
        if self.keep.debug || !(DEBUG_ANNOTATIONS.contains(&descriptor) || METADATA_ANNOTATIONS.contains(&descriptor)) {
            return false;
        }
        let start = self.page.mark();
        self.put_annotation(annotation);
        let whole = self.page.take_since(start);
        self.put_type(annotation.type_index).put("(...)");
        // The metadata of a local class has the class's number in it, and no other code can depend on it.
        if METADATA_ANNOTATIONS.contains(&descriptor) && self.class.attribute("EnclosingMethod").is_none() {
            self.page.put(" with digest ").put(&hex::encode(&Sha256::digest(whole)[..8]));
        }
        true
    }

    /// Below a line that names a dynamic constant or a call site, prints its bootstrap method and arguments.
    pub(super) fn bootstrap_of(&mut self, index: u16, enclosing: &mut Vec<u16>) {
        let Ok(Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. }) = self.pool.get(index)
        else {
            return;
        };
        let methods = self.bootstrap_methods.clone();
        let method = match methods.get(usize::from(bootstrap)) {
            Some(_) if enclosing.len() == MAX_DYNAMIC_NESTING => {
                Err(FormatError::new(format!("dynamic constants nest more than {MAX_DYNAMIC_NESTING} deep")))
            }
            Some(method) => Ok(method),
            None => Err(FormatError::new(format!("bootstrap method {bootstrap} does not exist"))),
        };
        let Some(method) = self.noted(method) else { return };
        self.page.indent += 1;
        if let Some(level) = enclosing.iter().position(|&outer| outer == index) {
            self.page.end().put("the same as at level ").number(level);
        } else {
            enclosing.push(index);
            self.page.end().put("bootstrap ");
            self.put_value(method.method_handle);
            for &argument in &method.arguments {
                if self.page.is_full() || !self.faults.is_empty() {
                    break;
                }
                self.page.end();
                self.put_constant(argument);
                self.bootstrap_of(argument, enclosing);
            }
            enclosing.pop();
        }
        self.page.indent -= 1;
    }
}
