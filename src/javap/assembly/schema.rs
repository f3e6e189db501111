//! How each attribute is spelled. The printer and the parser both follow these descriptions.

use cupping_classfile::Tag;

use crate::flag_names::{self, FlagNames};

/// One piece of an attribute's body.
#[derive(Clone, Copy)]
pub(super) enum Item {
    /// A word that is in the text alone, to make it readable.
    Keyword(&'static str),
    U8,
    U16,
    U32,
    /// A pool index, of an entry that is usually of this kind.
    Index(Tag),
    /// A pool index of an entry that says its own kind.
    Loadable,
    Flags(FlagNames),
    /// A bytecode offset.
    Offset,
    /// A bytecode offset and a length, spelled as two offsets.
    Range,
    /// Entries with a two-byte count.
    List(&'static [Item]),
    /// Entries with a one-byte count.
    ShortList(&'static [Item]),
    /// A byte that chooses what follows.
    Choice(&'static [(u8, &'static str, &'static [Item])]),
    Group(&'static [Item]),
    Attributes,
    /// Bytes with a two-byte count.
    Hash,
    /// The rest of the body, as a string.
    Text,
}

use Item::*;

const UTF8: Item = Index(Tag::Utf8);
const CLASS: Item = Index(Tag::Class);
const MODULE: Item = Index(Tag::Module);
const PACKAGE: Item = Index(Tag::Package);
const INTEGER: Item = Index(Tag::Integer);

static ANNOTATION: [Item; 2] = [UTF8, List(&[UTF8, Choice(&ELEMENT_VALUE)])];

static ELEMENT_VALUE: [(u8, &str, &[Item]); 13] = [
    (b'B', "byte", &[INTEGER]),
    (b'C', "char", &[INTEGER]),
    (b'D', "double", &[Index(Tag::Double)]),
    (b'F', "float", &[Index(Tag::Float)]),
    (b'I', "int", &[INTEGER]),
    (b'J', "long", &[Index(Tag::Long)]),
    (b'S', "short", &[INTEGER]),
    (b'Z', "boolean", &[INTEGER]),
    (b's', "string", &[UTF8]),
    (b'e', "enum", &[UTF8, UTF8]),
    (b'c', "class", &[UTF8]),
    (b'@', "annotation", &ANNOTATION),
    (b'[', "array", &[List(&[Choice(&ELEMENT_VALUE)])]),
];

/// The targets of type annotations. The listing shows these names in capitals.
static TARGETS: [(u8, &str, &[Item]); 22] = [
    (0x00, "class_type_parameter", &[U8]),
    (0x01, "method_type_parameter", &[U8]),
    (0x10, "class_extends", &[U16]),
    (0x11, "class_type_parameter_bound", &[U8, U8]),
    (0x12, "method_type_parameter_bound", &[U8, U8]),
    (0x13, "field", &[]),
    (0x14, "method_return", &[]),
    (0x15, "method_receiver", &[]),
    (0x16, "method_formal_parameter", &[U8]),
    (0x17, "throws", &[U16]),
    (0x40, "local_variable", &[List(&[Range, U16])]),
    (0x41, "resource_variable", &[List(&[Range, U16])]),
    (0x42, "exception_parameter", &[U16]),
    (0x43, "instanceof", &[Offset]),
    (0x44, "new", &[Offset]),
    (0x45, "constructor_reference", &[Offset]),
    (0x46, "method_reference", &[Offset]),
    (0x47, "cast", &[Offset, U8]),
    (0x48, "constructor_invocation_type_argument", &[Offset, U8]),
    (0x49, "method_invocation_type_argument", &[Offset, U8]),
    (0x4a, "constructor_reference_type_argument", &[Offset, U8]),
    (0x4b, "method_reference_type_argument", &[Offset, U8]),
];

static TYPE_ANNOTATIONS: [Item; 1] =
    [List(&[Choice(&TARGETS), Keyword("path"), ShortList(&[U8, U8]), Group(&ANNOTATION)])];
static ANNOTATIONS: [Item; 1] = [List(&ANNOTATION)];
static PARAMETER_ANNOTATIONS: [Item; 1] = [ShortList(&ANNOTATIONS)];
static ANNOTATION_DEFAULT: [Item; 1] = [Choice(&ELEMENT_VALUE)];

/// A type in a stack map frame.
pub(super) const VERIFICATION_TYPE: Item = Choice(&[
    (0, "top", &[]),
    (1, "int", &[]),
    (2, "float", &[]),
    (3, "double", &[]),
    (4, "long", &[]),
    (5, "null", &[]),
    (6, "uninitialized_this", &[]),
    (7, "class", &[CLASS]),
    (8, "uninitialized", &[Offset]),
]);

const EXPORTS: Item = List(&[PACKAGE, Flags(flag_names::EXPORTS), Keyword("to"), List(&[MODULE])]);

/// The layout of the attribute with this name. `Code` and `StackMapTable` have code of their own.
pub(super) fn attribute(name: &str) -> Option<&'static [Item]> {
    Some(match name {
        "Synthetic" | "Deprecated" => &[],
        "ConstantValue" => &[Loadable],
        "Signature" | "SourceFile" | "ModuleTarget" | "SourceID" | "CompilationID" => &[UTF8],
        "SourceDebugExtension" => &[Text],
        "NestHost" | "ModuleMainClass" => &[CLASS],
        "Exceptions" | "NestMembers" | "PermittedSubclasses" => &[List(&[CLASS])],
        "InnerClasses" => &[List(&[CLASS, CLASS, UTF8, Flags(flag_names::INNER_CLASS)])],
        "EnclosingMethod" => &[CLASS, Index(Tag::NameAndType)],
        "BootstrapMethods" => &[List(&[Index(Tag::MethodHandle), List(&[Loadable])])],
        "MethodParameters" => &[ShortList(&[UTF8, Flags(flag_names::PARAMETER)])],
        "Record" => &[List(&[UTF8, UTF8, Attributes])],
        "LineNumberTable" => &[List(&[Offset, U16])],
        "LocalVariableTable" | "LocalVariableTypeTable" => &[List(&[Range, UTF8, UTF8, U16])],
        "StackMap" => &[List(&[Offset, List(&[VERIFICATION_TYPE]), List(&[VERIFICATION_TYPE])])],
        "CharacterRangeTable" => &[List(&[Offset, Offset, U32, U32, U16])],
        "RuntimeVisibleAnnotations" | "RuntimeInvisibleAnnotations" => &ANNOTATIONS,
        "RuntimeVisibleParameterAnnotations" | "RuntimeInvisibleParameterAnnotations" => &PARAMETER_ANNOTATIONS,
        "RuntimeVisibleTypeAnnotations" | "RuntimeInvisibleTypeAnnotations" => &TYPE_ANNOTATIONS,
        "AnnotationDefault" => &ANNOTATION_DEFAULT,
        "ModulePackages" => &[List(&[PACKAGE])],
        "ModuleResolution" => &[U16],
        "ModuleHashes" => &[UTF8, List(&[MODULE, Hash])],
        "Module" => &[
            MODULE,
            Flags(flag_names::MODULE),
            UTF8,
            Keyword("requires"),
            List(&[MODULE, Flags(flag_names::REQUIRES), UTF8]),
            Keyword("exports"),
            EXPORTS,
            Keyword("opens"),
            EXPORTS,
            Keyword("uses"),
            List(&[CLASS]),
            Keyword("provides"),
            List(&[CLASS, Keyword("with"), List(&[CLASS])]),
        ],
        _ => return None,
    })
}

pub(crate) fn target_name(kind: u8) -> &'static str {
    TARGETS.iter().find(|target| target.0 == kind).map_or("unknown", |target| target.1)
}
