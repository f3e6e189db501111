//! Fields and methods.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, Ordering};

use cupping_classfile::annotation::{Annotation, Annotations};
use cupping_classfile::attribute::LineNumber;
use cupping_classfile::descriptor::{FieldType, MethodDescriptor};
use cupping_classfile::{Attributes, Code, ConstantPool, Wire, flags, mutf8};

use crate::metadata::translation::Translation;
use crate::{AtomicLow, Class, Low, Offset, Thread};

pub(crate) const NO_VTABLE_INDEX: u32 = u32::MAX;

/// Runs a native method: takes the thread, one word for each argument, and the method.
/// It throws by leaving an exception pending.
pub type NativeFunction = unsafe extern "C" fn(&Thread, *mut u64, &'static Method) -> u64;

/// Does a method's work without a frame, so it neither collects nor throws. It may decline, and then the method runs.
pub type LeafFunction = unsafe extern "C" fn(&Thread, *const u64) -> LeafResult;

#[repr(C)]
pub struct LeafResult {
    pub value: u64,
    pub done: bool,
}

pub struct Field {
    pub name: &'static [u8],
    pub descriptor: &'static [u8],
    pub attributes: Attributes<'static>,
    pub(crate) class: Low<Class>,
    /// From the start of the object, or of the class's mirror if the field is static.
    pub offset: u32,
    pub access_flags: u16,
    /// The position in `Class::fields`.
    pub index: u16,
    /// Added by the VM, and hidden from programs.
    pub(crate) is_injected: bool,
}

/// Generated code reads the first fields.
#[repr(C)]
pub struct Method {
    /// The code that a call goes to.
    pub(crate) entry: AtomicU32,
    /// Where a call goes on when `leaf` declines.
    pub(crate) full_entry: AtomicU32,
    /// The code that a call from compiled code goes to.
    pub(crate) compiled_entry: AtomicU32,
    pub(crate) first_instruction: AtomicU32,
    pub(crate) frame_size: AtomicU32,
    /// The `NativeFunction`.
    pub(crate) function: AtomicUsize,
    /// The `LeafFunction`, or 0.
    pub(crate) leaf: AtomicUsize,
    /// For a native method, the C function that JNI has bound it to, or 0.
    pub jni_function: AtomicUsize,
    pub(crate) translation: AtomicLow<Translation>,
    pub(crate) class: Low<Class>,
    pub(crate) hash: u32,
    pub(crate) vtable_index: u32,
    /// The receiver counts, and a `long` or `double` counts once.
    pub argument_count: u16,
    pub access_flags: u16,
    /// The position in `Class::methods`.
    pub index: u16,
    pub(crate) marks: AtomicU8,
    pub(crate) result_type: u8,
    pub name: &'static [u8],
    pub descriptor: &'static [u8],
    pub attributes: Attributes<'static>,
}

pub(crate) fn signature_hash(name: &[u8], descriptor: &[u8]) -> u32 {
    foldhash::fast::FixedState::with_seed(0).hash_one((name, descriptor)) as u32
}

/// An annotation that the VM acts on, in the JDK's own classes.
#[derive(Clone, Copy)]
pub enum Mark {
    /// Left out of stack traces.
    Hidden = 1,
    CallerSensitive = 2,
    /// Part of a method handle's implementation.
    LambdaForm = 4,
    ReservedStackAccess = 8,
    ForceInline = 16,
    DontInline = 32,
    ChangesCurrentThread = 64,
}

const MARKS: [(Mark, &[u8]); 7] = [
    (Mark::ChangesCurrentThread, b"Ljdk/internal/vm/annotation/ChangesCurrentThread;"),
    (Mark::ForceInline, b"Ljdk/internal/vm/annotation/ForceInline;"),
    (Mark::DontInline, b"Ljdk/internal/vm/annotation/DontInline;"),
    (Mark::Hidden, b"Ljdk/internal/vm/annotation/Hidden;"),
    (Mark::CallerSensitive, b"Ljdk/internal/reflect/CallerSensitive;"),
    (Mark::LambdaForm, b"Ljava/lang/invoke/LambdaForm$Compiled;"),
    (Mark::ReservedStackAccess, b"Ljdk/internal/vm/annotation/ReservedStackAccess;"),
];
const MARKS_KNOWN: u8 = 0x80;

fn annotations(pool: &ConstantPool, attributes: Attributes) -> Option<Annotations> {
    Annotations::decode(attributes.find(pool, "RuntimeVisibleAnnotations")?).ok()
}

pub(crate) fn find_annotation(pool: &ConstantPool, attributes: Attributes, descriptor: &[u8]) -> Option<Annotation> {
    annotations(pool, attributes)?
        .into_iter()
        .find(|annotation| pool.utf8(annotation.type_index).is_ok_and(|name| name == descriptor))
}

macro_rules! member_accessors {
    ($($type:ty),*) => { $(impl $type {
        pub fn class(&self) -> &'static Class {
            self.class.get()
        }

        pub fn has_flag(&self, flag: u16) -> bool {
            self.access_flags & flag != 0
        }

        pub fn is_static(&self) -> bool {
            self.has_flag(flags::STATIC)
        }

        pub fn is_private(&self) -> bool {
            self.has_flag(flags::PRIVATE)
        }

        pub fn attribute(&self, name: &str) -> Option<&'static [u8]> {
            self.class().find_attribute(self.attributes, name)
        }
    }

    impl PartialEq for $type {
        fn eq(&self, other: &Self) -> bool {
            std::ptr::eq(self, other)
        }
    })* };
}
member_accessors!(Field, Method);

impl Offset for &Field {
    fn offset(self) -> usize {
        self.offset as usize
    }
}

impl Field {
    /// Whether the JDK promises that the field, and the elements of an array in it, change only from their default.
    pub fn is_stable(&self) -> bool {
        let (class, name) = (self.class(), b"Ljdk/internal/vm/annotation/Stable;");
        class.loader.is_privileged() && find_annotation(&class.pool(), self.attributes, name).is_some()
    }

    pub fn is_reference(&self) -> bool {
        matches!(self.descriptor[0], b'L' | b'[')
    }
}

impl Method {
    pub(crate) fn new(class: Low<Class>, access_flags: u16, name: &'static [u8], descriptor: &'static [u8]) -> Method {
        let signature = MethodDescriptor::parse(descriptor).ok();
        let parameters = signature.as_ref().map_or(0, |parsed| parsed.parameters().count());
        Method {
            entry: AtomicU32::new(crate::vm().handlers.prepare),
            full_entry: AtomicU32::new(0),
            compiled_entry: AtomicU32::new(crate::vm().handlers.find_adapter),
            first_instruction: AtomicU32::new(0),
            frame_size: AtomicU32::new(0),
            function: AtomicUsize::new(0),
            leaf: AtomicUsize::new(0),
            jni_function: AtomicUsize::new(0),
            translation: AtomicLow::empty(),
            class,
            hash: signature_hash(name, descriptor),
            vtable_index: NO_VTABLE_INDEX,
            argument_count: (parameters + usize::from(access_flags & flags::STATIC == 0)) as u16,
            access_flags,
            index: 0,
            marks: AtomicU8::new(0),
            result_type: signature.and_then(|parsed| parsed.result()).map_or(b'V', |result| result.as_bytes()[0]),
            name,
            descriptor,
            attributes: Attributes::default(),
        }
    }

    /// Whether its bytecode has been needed. In an archive it always has.
    pub fn has_run(&self) -> bool {
        self.translation.get().is_some()
    }

    pub fn is_native(&self) -> bool {
        self.has_flag(flags::NATIVE)
    }

    pub fn is_abstract(&self) -> bool {
        self.has_flag(flags::ABSTRACT)
    }

    pub fn is_constructor(&self) -> bool {
        self.name == b"<init>"
    }

    /// Whether the method takes part in overriding.
    pub(crate) fn is_virtual(&self) -> bool {
        !self.has_flag(flags::STATIC | flags::PRIVATE) && self.name.first() != Some(&b'<')
    }

    pub(crate) fn has_signature_of(&self, other: &Method) -> bool {
        self.hash == other.hash && self.name == other.name && self.descriptor == other.descriptor
    }

    pub fn signature(&self) -> MethodDescriptor<'static> {
        MethodDescriptor::parse(self.descriptor).expect("descriptors are checked when a class is defined")
    }

    /// The first descriptor character of each argument, the receiver included.
    #[inline]
    pub fn argument_types(&self) -> impl Iterator<Item = u8> + use<> {
        let (mut has_receiver, mut rest) = (!self.is_static(), &self.descriptor[1..]);
        std::iter::from_fn(move || {
            if std::mem::take(&mut has_receiver) {
                return Some(b'L');
            }
            let parameter;
            (parameter, rest) = FieldType::split_first(rest)?;
            Some(parameter.as_bytes()[0])
        })
    }

    /// The first descriptor character of the result, `V` for none.
    pub fn result_type(&self) -> u8 {
        self.result_type
    }

    pub fn code(&self) -> Option<Code<'static>> {
        Code::decode(self.attribute("Code")?).ok()
    }

    pub fn line_number(&self, bci: u16) -> Option<u16> {
        let (code, pool) = (self.code()?, self.class().pool());
        let entries = code
            .attributes
            .named(&pool, "LineNumberTable")
            .flat_map(|table| table.get(2..).unwrap_or_default().chunks(4));
        let mut nearest: Option<LineNumber> = None;
        for line in entries.filter_map(|entry| LineNumber::decode(entry).ok()).filter(|line| line.start_pc <= bci) {
            if line.start_pc == bci {
                return Some(line.line);
            }
            nearest = nearest.filter(|nearest| nearest.start_pc > line.start_pc).or(Some(line));
        }
        nearest.map(|line| line.line)
    }

    /// Whether it only passes on a call by reflection or through a method handle, and so is nobody's caller.
    pub fn is_relay(&self) -> bool {
        let class = self.class();
        self.has_mark(Mark::LambdaForm)
            || (self.name == b"invoke" && class.name == b"java/lang/reflect/Method")
            || class.ancestry().any(|it| it.name == b"jdk/internal/reflect/MethodAccessorImpl" && it.loader.is_boot())
    }

    #[inline]
    pub fn has_mark(&self, mark: Mark) -> bool {
        let marks = self.marks.load(Ordering::Relaxed);
        (if marks == 0 { self.find_marks() } else { marks }) & mark as u8 != 0
    }

    #[cold]
    fn find_marks(&self) -> u8 {
        let class = self.class();
        let annotations = annotations(&class.pool(), self.attributes).filter(|_| class.loader.is_privileged());
        let names: Vec<_> =
            annotations.into_iter().flatten().filter_map(|it| class.pool().utf8(it.type_index).ok()).collect();
        let found = MARKS.iter().filter(|(_, name)| names.contains(name)).map(|&(mark, _)| mark);
        let marks =
            found.chain(class.is_hidden.then_some(Mark::Hidden)).fold(MARKS_KNOWN, |marks, mark| marks | mark as u8);
        self.marks.store(marks, Ordering::Relaxed);
        marks
    }
}

/// A method as HotSpot's messages spell it: `void a.B.c(int, long)`, or without the class.
pub struct MethodName<'a> {
    pub class: Option<&'static Class>,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

impl fmt::Display for MethodName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = mutf8::lossy(self.name);
        let class = self.class.map(|class| format!("{class}.")).unwrap_or_default();
        let Ok(signature) = MethodDescriptor::parse(self.descriptor) else {
            return write!(f, "{class}{name}{}", mutf8::lossy(self.descriptor));
        };
        let result = signature.result().map_or("void".to_owned(), |result| result.to_string());
        let parameters: Vec<_> = signature.parameters().map(|parameter| parameter.to_string()).collect();
        write!(f, "{result} {class}{name}({})", parameters.join(", "))
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        MethodName { class: Some(self.class()), name: self.name, descriptor: self.descriptor }.fmt(f)
    }
}
