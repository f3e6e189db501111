//! The format checks that a JVM makes when it defines a class (JVMS 4.8).
//!
//! They refuse what HotSpot 17 refuses, with the same class of error. That is less than the
//! specification asks for: annotations and the names of parameters, say, are not looked into.

mod attributes;
mod members;
mod names;
mod pool;

use std::collections::HashSet;

use crate::error::refuse;
use crate::{ClassFile, ConstantPool, ErrorKind, FormatError, Result, Rules, flags, mutf8};

pub use attributes::first_version_with;
pub use names::is_java_identifier;

const OBJECT: &[u8] = b"java/lang/Object";

#[derive(Clone, Copy, Debug)]
pub struct FormatOptions<'a> {
    /// The internal name under which the class is being defined, if one was given.
    pub expected_name: Option<&'a [u8]>,
    /// The major version of the JVM's own Java release.
    pub max_major_version: u16,
    pub enable_preview: bool,
    pub rules: Rules,
}

/// Java 17, without preview features.
impl Default for FormatOptions<'_> {
    fn default() -> Self {
        Self { expected_name: None, max_major_version: 61, enable_preview: false, rules: Rules::default() }
    }
}

/// Parses and checks a class. Unlike those two steps apart, it blames a bad version or name first,
/// as a JVM does, even if the rest of the file cannot be read.
pub fn parse_checked<'a>(bytes: &'a [u8], options: FormatOptions<'_>) -> Result<ClassFile<'a>> {
    let (major, minor) = ClassFile::version_of(bytes)?;
    let check_start = || match parse_start(bytes) {
        Some(start) => check_header(&start, options).map(drop),
        None => check_version(major, minor, options),
    };
    let class = ClassFile::parse(bytes).or_else(|error| check_start().and(Err(error)))?;
    check_format(&class, options)?;
    Ok(class)
}

/// For a class that [`parse_checked`] refuses: its name, and the superinterfaces that HotSpot loads before it finds
/// the fault. An error from one of them takes the fault's place.
pub fn interfaces_before_fault<'a>(bytes: &'a [u8], options: FormatOptions<'_>) -> Option<(&'a [u8], Vec<&'a [u8]>)> {
    let start = parse_start(bytes)?;
    let checker = check_header(&start, options).ok()?;
    let interfaces = start.interfaces.iter().map_while(|&index| checker.plain_class(index, "interfaces").ok());
    Some((start.name().ok()?, interfaces.collect()))
}

/// The header, and as many of the interfaces as the file holds.
fn parse_start(bytes: &[u8]) -> Option<ClassFile<'_>> {
    let (header, mut reader) = ClassFile::parse_header(bytes).ok()?;
    let interfaces = (0..reader.u16().ok()?).map_while(|_| reader.u16().ok()).collect();
    Some(ClassFile { interfaces, ..header })
}

pub fn check_format(class: &ClassFile<'_>, options: FormatOptions<'_>) -> Result<()> {
    let checker = check_header(class, options)?;
    checker.check_supertypes()?;
    checker.check_members()?;
    checker.check_class_attributes()
}

fn check_header<'c, 'a>(class: &'c ClassFile<'a>, options: FormatOptions<'_>) -> Result<Checker<'c, 'a>> {
    let name = options.expected_name.or(class.name().ok());
    check_version(class.major_version, class.minor_version, FormatOptions { expected_name: name, ..options })?;
    let checker = Checker { class, pool: &class.pool, version: class.major_version, rules: options.rules };
    let describes_module = checker.check_pool_entries()?;
    if !describes_module {
        checker.check_pool_references()?;
    }
    checker.check_class_flags(class.access_flags)?;
    if describes_module {
        refuse!("only a module descriptor may have Module and Package constants");
    }
    checker.check_names(options.expected_name)?;
    Ok(checker)
}

/// The messages are HotSpot's, because people search for them.
fn check_version(major: u16, minor: u16, options: FormatOptions<'_>) -> Result<()> {
    const PREVIEW: u16 = u16::MAX;
    let newest = options.max_major_version;
    let is_preview = minor == PREVIEW && major == newest;
    if (45..=newest).contains(&major) && (major < 56 || minor == 0 || (is_preview && options.enable_preview)) {
        return Ok(());
    }
    let name = mutf8::lossy(options.expected_name.unwrap_or(b"<Unknown>"));
    let version = format!("(class file version {major}.{minor})");
    let message = if major < 45 {
        format!("{name} {version} was compiled with an invalid major version")
    } else if major > newest {
        format!(
            "{name} has been compiled by a more recent version of the Java Runtime {version}, \
             this version of the Java Runtime only recognizes class file versions up to {newest}.0"
        )
    } else if is_preview {
        format!("Preview features are not enabled for {name} {version}. Try running with '--enable-preview'")
    } else if minor == PREVIEW {
        format!(
            "{name} {version} was compiled with preview features that are unsupported. This version of the Java \
             Runtime only recognizes preview features for class file version {newest}.{PREVIEW}"
        )
    } else {
        format!("{name} {version} was compiled with an invalid non-zero minor version")
    };
    Err(FormatError::of_kind(ErrorKind::UnsupportedClassVersion, message))
}

struct Checker<'c, 'a> {
    class: &'c ClassFile<'a>,
    pool: &'c ConstantPool<'a>,
    version: u16,
    rules: Rules,
}

impl<'a> Checker<'_, 'a> {
    fn check_class_flags(&self, access: u16) -> Result<()> {
        let has = |mask: u16| access & mask != 0;
        if self.version >= 53 && has(flags::MODULE) {
            let name = mutf8::lossy(self.class.name().unwrap_or_default());
            let message = format!("{name} is not a class because access_flag ACC_MODULE is set");
            return Err(FormatError::of_kind(ErrorKind::NoClassDefFound, message));
        }
        let is_interface = has(flags::INTERFACE);
        let is_abstract = has(flags::ABSTRACT) || (is_interface && self.version < 50);
        let fault = if is_abstract && has(flags::FINAL) {
            "it is both abstract and final"
        } else if is_interface && !is_abstract {
            "an interface must be abstract"
        } else if is_interface && self.version >= 49 && has(flags::SUPER | flags::ENUM) {
            "an interface cannot have ACC_SUPER or ACC_ENUM"
        } else if !is_interface && self.version >= 49 && has(flags::ANNOTATION) {
            "an annotation must be an interface"
        } else {
            return Ok(());
        };
        refuse!("illegal class flags {access:#06x}: {fault}")
    }

    /// The name of the class at `index`, which must not be an array class.
    fn plain_class(&self, index: u16, role: &str) -> Result<&'a [u8]> {
        let name = self.pool.class_name(index).map_err(|error| error.within(role))?;
        if name.starts_with(b"[") {
            refuse!("{role}: {} is an array class", mutf8::lossy(name));
        }
        Ok(name)
    }

    fn check_names(&self, expected_name: Option<&[u8]>) -> Result<()> {
        let name = self.plain_class(self.class.this_class, "this class")?;
        if let Some(expected) = expected_name.filter(|&expected| expected != name) {
            let message = format!("{} (wrong name: {})", mutf8::lossy(expected), mutf8::lossy(name));
            return Err(FormatError::of_kind(ErrorKind::NoClassDefFound, message));
        }
        if name != OBJECT || self.class.super_class != 0 {
            self.plain_class(self.class.super_class, "superclass")?;
        }
        Ok(())
    }

    fn check_supertypes(&self) -> Result<()> {
        if self.class.is_interface() && self.class.super_name()?.is_some_and(|superclass| superclass != OBJECT) {
            refuse!("the superclass of an interface must be java/lang/Object");
        }
        let mut seen = HashSet::new();
        for &index in &self.class.interfaces {
            let interface = self.plain_class(index, "interfaces")?;
            if !seen.insert(interface) {
                refuse!("the interface {} is listed twice", mutf8::lossy(interface));
            }
        }
        if self.class.name()? == OBJECT && !seen.is_empty() {
            refuse!("java/lang/Object cannot implement an interface");
        }
        Ok(())
    }
}
