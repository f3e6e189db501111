//! Attributes (JVMS 4.7), raw and decoded.
//!
//! A body is decoded from its bytes alone, by [`Wire::decode`] on the type named after the
//! attribute: `LineNumberTable::decode(body)`. A body that is one pool index (`ConstantValue`,
//! `Signature`, `SourceFile`, `NestHost`, `ModuleMainClass`) is a `u16`.

use crate::wire::{Reader, ShortList, Wire, wire_structs};
use crate::{ConstantPool, Result};

/// A list of attributes whose lengths have been checked. Walking it allocates nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes<'a> {
    count: u16,
    bytes: &'a [u8],
}

impl<'a> Attributes<'a> {
    pub fn len(&self) -> usize {
        self.count.into()
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn iter(&self) -> impl Iterator<Item = Attribute<'a>> + use<'a> {
        let mut reader = Reader::new(self.bytes);
        (0..self.count).map_while(move |_| reader.read().ok())
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The same list, in a copy of its bytes.
    pub fn copied(&self, copy: impl FnOnce(&[u8]) -> &'a [u8]) -> Self {
        Attributes { count: self.count, bytes: copy(self.bytes) }
    }

    /// The bodies of the attributes of that name.
    pub fn named(&self, pool: &ConstantPool<'_>, name: &str) -> impl Iterator<Item = &'a [u8]> {
        self.iter()
            .filter(|found| pool.utf8(found.name_index).is_ok_and(|text| text == name.as_bytes()))
            .map(|found| found.data)
    }

    /// The body of the first attribute of that name.
    pub fn find(&self, pool: &ConstantPool<'_>, name: &str) -> Option<&'a [u8]> {
        self.named(pool, name).next()
    }

    /// Decodes the first attribute of that name, if there is one.
    pub fn decode<T: Wire<'a>>(&self, pool: &ConstantPool<'_>, name: &str) -> Result<Option<T>> {
        let decoded = self.find(pool, name).map(T::decode).transpose();
        decoded.map_err(|error| error.within(format_args!("{name} attribute")))
    }
}

impl<'a> Wire<'a> for Attributes<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let count = reader.u16()?;
        let start = reader.rest();
        for _ in 0..count {
            reader.read::<Attribute<'_>>()?;
        }
        Ok(Self { count, bytes: &start[..start.len() - reader.rest().len()] })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.count.write(out);
        out.extend_from_slice(self.bytes);
    }
}

pub type BootstrapMethods = Vec<BootstrapMethod>;
pub type Exceptions = Vec<u16>;
pub type InnerClasses = Vec<InnerClass>;
pub type LineNumberTable = Vec<LineNumber>;
pub type LocalVariableTable = Vec<LocalVariable>;
pub type LocalVariableTypeTable = Vec<LocalVariable>;
pub type MethodParameters = ShortList<MethodParameter>;
pub type ModulePackages = Vec<u16>;
pub type NestMembers = Vec<u16>;
pub type PermittedSubclasses = Vec<u16>;
pub type Record<'a> = Vec<RecordComponent<'a>>;

wire_structs! {
    #[derive(Copy)]
    pub struct Attribute<'a> {
        pub name_index: u16,
        pub data: &'a [u8],
    }

    pub struct Code<'a> {
        pub max_stack: u16,
        pub max_locals: u16,
        pub code: &'a [u8],
        pub exception_table: Vec<ExceptionHandler>,
        pub attributes: Attributes<'a>,
    }

    #[derive(Copy)]
    pub struct ExceptionHandler {
        pub start_pc: u16,
        pub end_pc: u16,
        pub handler_pc: u16,
        /// Zero catches everything.
        pub catch_type: u16,
    }

    #[derive(Copy)]
    pub struct LineNumber {
        pub start_pc: u16,
        pub line: u16,
    }

    #[derive(Copy)]
    pub struct LocalVariable {
        pub start_pc: u16,
        pub length: u16,
        pub name_index: u16,
        /// A signature, in a `LocalVariableTypeTable`.
        pub descriptor_index: u16,
        pub slot: u16,
    }

    #[derive(Copy)]
    pub struct InnerClass {
        pub inner_class: u16,
        pub outer_class: u16,
        pub name_index: u16,
        pub access_flags: u16,
    }

    #[derive(Copy)]
    pub struct EnclosingMethod {
        pub class: u16,
        /// A `NameAndType`, or zero.
        pub method: u16,
    }

    pub struct BootstrapMethod {
        pub method_handle: u16,
        pub arguments: Vec<u16>,
    }

    #[derive(Copy)]
    pub struct MethodParameter {
        pub name_index: u16,
        pub access_flags: u16,
    }

    #[derive(Copy)]
    pub struct RecordComponent<'a> {
        pub name_index: u16,
        pub descriptor_index: u16,
        pub attributes: Attributes<'a>,
    }

    pub struct Module {
        pub name: u16,
        pub flags: u16,
        pub version: u16,
        pub requires: Vec<Requires>,
        pub exports: Vec<Exports>,
        pub opens: Vec<Exports>,
        pub uses: Vec<u16>,
        pub provides: Vec<Provides>,
    }

    pub struct Requires {
        pub module: u16,
        pub flags: u16,
        pub version: u16,
    }

    /// An exported or opened package.
    pub struct Exports {
        pub package: u16,
        pub flags: u16,
        pub to: Vec<u16>,
    }

    pub struct Provides {
        pub service: u16,
        pub with: Vec<u16>,
    }

    /// The JDK's record of the modules that were linked with this one.
    pub struct ModuleHashes {
        pub algorithm: u16,
        pub hashes: Vec<ModuleHash>,
    }

    pub struct ModuleHash {
        pub module: u16,
        pub hash: Vec<u8>,
    }

    /// An entry of the `CharacterRangeTable` that `javac -Xjcov` writes.
    pub struct CharacterRange {
        pub start_pc: u16,
        pub end_pc: u16,
        pub source_start: u32,
        pub source_end: u32,
        pub flags: u16,
    }
}
