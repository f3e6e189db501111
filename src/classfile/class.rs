//! A class file, borrowed from its bytes.

use crate::error::refuse;
use crate::wire::{Reader, Wire, wire_structs};
use crate::{Attributes, Code, ConstantPool, Result, flags};

pub const MAGIC: u32 = 0xcafe_babe;

#[derive(Clone, Debug)]
pub struct ClassFile<'a> {
    pub minor_version: u16,
    pub major_version: u16,
    pub pool: ConstantPool<'a>,
    pub access_flags: u16,
    pub this_class: u16,
    /// Zero if there is no superclass.
    pub super_class: u16,
    pub interfaces: Vec<u16>,
    pub fields: Vec<Member<'a>>,
    pub methods: Vec<Member<'a>>,
    pub attributes: Attributes<'a>,
}

wire_structs! {
    /// A field or a method.
    #[derive(Copy)]
    pub struct Member<'a> {
        pub access_flags: u16,
        pub name_index: u16,
        pub descriptor_index: u16,
        pub attributes: Attributes<'a>,
    }
}

impl<'a> ClassFile<'a> {
    /// Finds the parts of a class file. Indices, names and attribute bodies are not checked.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let (class, rest) = Self::parse_prefix(bytes)?;
        Reader::new(rest).finish().map_err(|error| error.within("class file"))?;
        Ok(class)
    }

    /// Like [`parse`](Self::parse), but returns any bytes that follow the class.
    pub fn parse_prefix(bytes: &'a [u8]) -> Result<(Self, &'a [u8])> {
        let (header, mut reader) = Self::parse_header(bytes)?;
        let class = Self {
            interfaces: part(&mut reader, "interfaces")?,
            fields: part(&mut reader, "fields")?,
            methods: part(&mut reader, "methods")?,
            attributes: part(&mut reader, "class attributes")?,
            ..header
        };
        Ok((class, reader.rest()))
    }

    /// Reads as far as the superclass, and leaves the other parts empty.
    pub(crate) fn parse_header(bytes: &'a [u8]) -> Result<(Self, Reader<'a>)> {
        let (major_version, minor_version) = Self::version_of(bytes)?;
        let mut reader = Reader::new(&bytes[8..]);
        let header = Self {
            minor_version,
            major_version,
            pool: ConstantPool::read(bytes, &mut reader).map_err(|error| error.within("constant pool"))?,
            access_flags: part(&mut reader, "access flags")?,
            this_class: part(&mut reader, "this class")?,
            super_class: part(&mut reader, "superclass")?,
            interfaces: Vec::new(),
            fields: Vec::new(),
            methods: Vec::new(),
            attributes: Attributes::default(),
        };
        Ok((header, reader))
    }

    /// Checks the magic number, and returns the major and minor version.
    pub fn version_of(bytes: &[u8]) -> Result<(u16, u16)> {
        let header = Reader::new(bytes).read::<u64>().map_err(|e| e.within("class file"))?;
        let magic = (header >> 32) as u32;
        if magic != MAGIC {
            refuse!("not a class file: its magic number is {magic:#010x}");
        }
        if u32::try_from(bytes.len()).is_err() {
            refuse!("the class file is larger than 4 GiB");
        }
        Ok((header as u16, (header >> 16) as u16))
    }

    /// The class's name, in internal form.
    pub fn name(&self) -> Result<&'a [u8]> {
        self.pool.class_name(self.this_class)
    }

    pub fn super_name(&self) -> Result<Option<&'a [u8]>> {
        self.pool.optional_class_name(self.super_class)
    }

    pub fn is_interface(&self) -> bool {
        self.access_flags & flags::INTERFACE != 0
    }

    /// The body of the class's first attribute of that name.
    pub fn attribute(&self, name: &str) -> Option<&'a [u8]> {
        self.attributes.find(&self.pool, name)
    }
}

fn part<'a, T: Wire<'a>>(reader: &mut Reader<'a>, name: &str) -> Result<T> {
    reader.read().map_err(|error| error.within(name))
}

impl<'a> Member<'a> {
    pub fn name(&self, pool: &ConstantPool<'a>) -> Result<&'a [u8]> {
        pool.utf8(self.name_index)
    }

    pub fn descriptor(&self, pool: &ConstantPool<'a>) -> Result<&'a [u8]> {
        pool.utf8(self.descriptor_index)
    }

    pub fn is_static(&self) -> bool {
        self.access_flags & flags::STATIC != 0
    }

    /// Whether a method is static, or is a class initialiser, which in old classes need not say so.
    pub fn runs_without_receiver(&self, pool: &ConstantPool<'_>) -> bool {
        self.is_static() || pool.utf8(self.name_index) == Ok(b"<clinit>")
    }

    /// The method's code, unless it has none.
    pub fn code(&self, pool: &ConstantPool<'_>) -> Result<Option<Code<'a>>> {
        self.attributes.decode(pool, "Code")
    }
}
