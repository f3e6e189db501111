//! An owned class that can be built, edited and written.
//!
//! Every part is a public field and nothing is validated, so invalid classes can be made too.
//!
//! ```
//! use cupping_classfile::builder::{ClassBuilder, CodeBuilder};
//! use cupping_classfile::{ClassFile, Opcode, flags};
//!
//! let mut class = ClassBuilder::new(61, flags::PUBLIC | flags::SUPER, "A", "java/lang/Object");
//! let mut code = CodeBuilder::new();
//! code.int(&mut class.pool, 42).op(Opcode::Ireturn);
//! let mut body = code.finish(&mut class.pool)?;
//! body.max_stack = 1; // Or let `cupping_verifier::compute_frames` work it out.
//! class.add_method(flags::STATIC, "answer", "()I", Some(body));
//! assert_eq!(ClassFile::parse(&class.to_bytes()?)?.name()?, b"A");
//! # Ok::<(), cupping_classfile::FormatError>(())
//! ```

mod code;
mod pool;

pub use code::{CodeBuilder, Label, Layout};
pub use pool::PoolBuilder;

use crate::error::refuse;
use crate::wire::{Reader, Wire, wire_structs};
use crate::{Attribute, Attributes, ClassFile, ExceptionHandler, MAGIC, Member, Result};

#[derive(Clone, Debug, Default)]
pub struct ClassBuilder {
    pub minor_version: u16,
    pub major_version: u16,
    pub pool: PoolBuilder,
    pub access_flags: u16,
    pub this_class: u16,
    pub super_class: u16,
    pub interfaces: Vec<u16>,
    pub fields: Vec<OwnedMember>,
    pub methods: Vec<OwnedMember>,
    pub attributes: Vec<OwnedAttribute>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnedAttribute {
    pub name_index: u16,
    pub data: Vec<u8>,
}

/// The body of a `Code` attribute.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OwnedCode {
    pub max_stack: u16,
    pub max_locals: u16,
    pub code: Vec<u8>,
    pub exception_table: Vec<ExceptionHandler>,
    pub attributes: Vec<OwnedAttribute>,
}

wire_structs! {
    pub struct OwnedMember {
        pub access_flags: u16,
        pub name_index: u16,
        pub descriptor_index: u16,
        pub attributes: Vec<OwnedAttribute>,
    }
}

impl ClassBuilder {
    /// An empty class. Names are in internal form.
    pub fn new(major_version: u16, access_flags: u16, name: &str, super_name: &str) -> Self {
        let mut pool = PoolBuilder::new();
        let (this_class, super_class) = (pool.class(name), pool.class(super_name));
        Self { major_version, pool, access_flags, this_class, super_class, ..Self::default() }
    }

    pub fn add_field(&mut self, flags: u16, name: &str, descriptor: &str) -> &mut OwnedMember {
        let field = self.member(flags, name, descriptor);
        self.fields.push_mut(field)
    }

    pub fn add_method(
        &mut self,
        flags: u16,
        name: &str,
        descriptor: &str,
        code: Option<OwnedCode>,
    ) -> &mut OwnedMember {
        let mut method = self.member(flags, name, descriptor);
        method.attributes.extend(code.map(|code| self.pool.attribute("Code", &code)));
        self.methods.push_mut(method)
    }

    /// Adds an attribute to the class itself.
    pub fn add_attribute<'a>(&mut self, name: &str, body: &impl Wire<'a>) {
        self.attributes.push(self.pool.attribute(name, body));
    }

    fn member(&mut self, access_flags: u16, name: &str, descriptor: &str) -> OwnedMember {
        let (name_index, descriptor_index) = (self.pool.utf8(name), self.pool.utf8(descriptor));
        OwnedMember { access_flags, name_index, descriptor_index, attributes: Vec::new() }
    }

    /// The class file. Fails only if a part is too large for the format.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let members = self.fields.iter().chain(&self.methods);
        let attributes = members.map(|member| member.attributes.len()).max().unwrap_or(0);
        for (what, count) in [
            ("interfaces", self.interfaces.len()),
            ("fields", self.fields.len()),
            ("methods", self.methods.len()),
            ("attributes", attributes.max(self.attributes.len())),
        ] {
            if count > usize::from(u16::MAX) {
                refuse!("{count} {what} are more than the 65535 that a class file can hold");
            }
        }
        let mut out = (MAGIC, (self.minor_version, self.major_version)).encode();
        self.pool.write(&mut out)?;
        (self.access_flags, (self.this_class, self.super_class)).write(&mut out);
        self.interfaces.write(&mut out);
        self.fields.write(&mut out);
        self.methods.write(&mut out);
        self.attributes.write(&mut out);
        Ok(out)
    }
}

/// An editable copy that keeps every index, and so writes the bytes that were read.
impl From<&ClassFile<'_>> for ClassBuilder {
    fn from(class: &ClassFile<'_>) -> Self {
        let attributes = |list: Attributes<'_>| list.iter().map(OwnedAttribute::from).collect();
        let member = |member: &Member<'_>| OwnedMember {
            access_flags: member.access_flags,
            name_index: member.name_index,
            descriptor_index: member.descriptor_index,
            attributes: attributes(member.attributes),
        };
        Self {
            minor_version: class.minor_version,
            major_version: class.major_version,
            pool: PoolBuilder::from(&class.pool),
            access_flags: class.access_flags,
            this_class: class.this_class,
            super_class: class.super_class,
            interfaces: class.interfaces.clone(),
            fields: class.fields.iter().map(member).collect(),
            methods: class.methods.iter().map(member).collect(),
            attributes: attributes(class.attributes),
        }
    }
}

impl From<Attribute<'_>> for OwnedAttribute {
    fn from(attribute: Attribute<'_>) -> Self {
        Self { name_index: attribute.name_index, data: attribute.data.to_vec() }
    }
}

impl Wire<'_> for OwnedAttribute {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        reader.read::<Attribute<'_>>().map(Self::from)
    }

    fn write(&self, out: &mut Vec<u8>) {
        Attribute { name_index: self.name_index, data: &self.data }.write(out);
    }
}

impl Wire<'_> for OwnedCode {
    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self {
            max_stack: reader.u16()?,
            max_locals: reader.u16()?,
            code: reader.read::<&[u8]>()?.to_vec(),
            exception_table: reader.read()?,
            attributes: reader.read()?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        ((self.max_stack, self.max_locals), self.code.as_slice()).write(out);
        self.exception_table.write(out);
        self.attributes.write(out);
    }
}
