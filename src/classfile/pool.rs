//! The constant pool: the class's bytes, and where each entry starts in them.

use std::borrow::Cow;

use crate::error::refuse;
use crate::wire::{Reader, Wire};
use crate::{FormatError, Result};

/// A view of a constant pool. Indices are untrusted, so every lookup checks range and tag.
#[derive(Clone, Debug)]
pub struct ConstantPool<'a> {
    bytes: &'a [u8],
    /// Zero for index 0, and for the slot after a long or a double.
    offsets: Cow<'a, [u32]>,
}

/// An entry. Floating-point values are bits, so that NaNs survive and entries can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant<'a> {
    Utf8(&'a [u8]),
    Integer(i32),
    Float(u32),
    Long(i64),
    Double(u64),
    Class(u16),
    String(u16),
    FieldRef { class: u16, name_and_type: u16 },
    MethodRef { class: u16, name_and_type: u16 },
    InterfaceMethodRef { class: u16, name_and_type: u16 },
    NameAndType { name: u16, descriptor: u16 },
    MethodHandle { kind: u8, reference: u16 },
    MethodType(u16),
    Dynamic { bootstrap: u16, name_and_type: u16 },
    InvokeDynamic { bootstrap: u16, name_and_type: u16 },
    Module(u16),
    Package(u16),
}

/// A field or method reference, with its names looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    /// `FieldRef`, `MethodRef` or `InterfaceMethodRef`.
    pub tag: Tag,
    pub class_index: u16,
    pub class: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// Declares an enum whose variants stand for bytes of the format, and have its names.
macro_rules! byte_enum {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $byte:literal $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum $name { $($variant = $byte,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            #[inline]
            pub fn from_byte(byte: u8) -> Option<Self> {
                match byte {
                    $($byte => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The name that listings use.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use byte_enum;

byte_enum! {
    /// The kind of an entry.
    Tag {
        Utf8 = 1 "Utf8",
        Integer = 3 "Integer",
        Float = 4 "Float",
        Long = 5 "Long",
        Double = 6 "Double",
        Class = 7 "Class",
        String = 8 "String",
        FieldRef = 9 "Fieldref",
        MethodRef = 10 "Methodref",
        InterfaceMethodRef = 11 "InterfaceMethodref",
        NameAndType = 12 "NameAndType",
        MethodHandle = 15 "MethodHandle",
        MethodType = 16 "MethodType",
        Dynamic = 17 "Dynamic",
        InvokeDynamic = 18 "InvokeDynamic",
        Module = 19 "Module",
        Package = 20 "Package",
    }
}

byte_enum! {
    /// What a method handle does (JVMS 5.4.3.5).
    ReferenceKind {
        GetField = 1 "REF_getField",
        GetStatic = 2 "REF_getStatic",
        PutField = 3 "REF_putField",
        PutStatic = 4 "REF_putStatic",
        InvokeVirtual = 5 "REF_invokeVirtual",
        InvokeStatic = 6 "REF_invokeStatic",
        InvokeSpecial = 7 "REF_invokeSpecial",
        NewInvokeSpecial = 8 "REF_newInvokeSpecial",
        InvokeInterface = 9 "REF_invokeInterface",
    }
}

impl Tag {
    /// Whether `ldc` or a bootstrap method can take such an entry.
    pub fn is_loadable(self) -> bool {
        use Tag::*;
        matches!(self, Integer | Float | Long | Double | Class | String | MethodHandle | MethodType | Dynamic)
    }

    /// How many pool indices an entry takes.
    pub fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

impl<'a> ConstantPool<'a> {
    /// Rebuilds a pool from the whole class file and the [`offsets`](Self::offsets) of its pool.
    #[inline]
    pub fn from_parts(bytes: &'a [u8], offsets: &'a [u32]) -> Self {
        Self { bytes, offsets: Cow::Borrowed(offsets) }
    }

    /// Reads the pool at `reader`, which is a cursor into `bytes`.
    pub(crate) fn read(bytes: &'a [u8], reader: &mut Reader<'a>) -> Result<Self> {
        let count = usize::from(reader.u16()?);
        if count == 0 {
            refuse!("its count is zero");
        }
        let mut offsets = Vec::with_capacity(count.min(reader.rest().len()));
        offsets.push(0);
        while offsets.len() < count {
            let offset = bytes.len() - reader.rest().len();
            let entry =
                Constant::read(reader).map_err(|error| error.within(format_args!("entry #{}", offsets.len())))?;
            offsets.push(offset as u32);
            if entry.tag().slots() == 2 {
                offsets.push(0);
            }
        }
        if offsets.len() > count {
            refuse!("the last entry takes two slots, and only one is left");
        }
        Ok(Self { bytes, offsets: Cow::Owned(offsets) })
    }

    /// The whole class file.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// For each index, where its tag is in the class file, or zero if it names no entry.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// `constant_pool_count`: one more than the highest index.
    pub fn count(&self) -> u16 {
        self.offsets.len() as u16
    }

    /// Every entry, with its index.
    pub fn iter(&self) -> impl Iterator<Item = (u16, Constant<'a>)> {
        (1..self.count()).filter_map(|index| Some((index, Constant::read(&mut self.at(index)?).ok()?)))
    }

    #[inline]
    fn at(&self, index: u16) -> Option<Reader<'a>> {
        let offset = *self.offsets.get(usize::from(index)).filter(|&&offset| offset != 0)?;
        self.bytes.get(offset as usize..).map(Reader::new)
    }

    /// The kind of the entry at `index`, if there is one.
    #[inline]
    pub fn tag(&self, index: u16) -> Option<Tag> {
        Tag::from_byte(*self.at(index)?.rest().first()?)
    }

    #[inline]
    pub fn get(&self, index: u16) -> Result<Constant<'a>> {
        self.at(index).ok_or_else(|| self.unexpected(index, "an entry"))?.read()
    }

    /// The body of the entry at `index`, which must be a `tag`.
    #[inline]
    fn body(&self, index: u16, tag: Tag) -> Result<Reader<'a>> {
        match self.at(index).and_then(|entry| entry.rest().split_first()) {
            Some((&found, body)) if found == tag as u8 => Ok(Reader::new(body)),
            _ => Err(self.unexpected(index, tag.name())),
        }
    }

    /// Checks that the entry at `index` is a `tag`.
    pub fn expect(&self, index: u16, tag: Tag) -> Result<()> {
        self.body(index, tag).map(drop)
    }

    /// The error for an entry that is not what its user `expected`.
    #[cold]
    pub fn unexpected(&self, index: u16, expected: &str) -> FormatError {
        FormatError::new(match self.tag(index) {
            Some(tag) => format!("constant #{index} is {}, expected {expected}", tag.name()),
            None => format!("constant #{index} does not exist, expected {expected}"),
        })
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Result<&'a [u8]> {
        let mut body = self.body(index, Tag::Utf8)?;
        let length = body.u16()?;
        body.bytes(length.into())
    }

    /// The text of a `Class`, `String`, `MethodType`, `Module` or `Package` entry.
    #[inline]
    pub fn text_of(&self, index: u16, tag: Tag) -> Result<&'a [u8]> {
        self.utf8(self.body(index, tag)?.u16()?)
    }

    #[inline]
    pub fn class_name(&self, index: u16) -> Result<&'a [u8]> {
        self.text_of(index, Tag::Class)
    }

    /// Like [`class_name`](Self::class_name), where index 0 stands for no class.
    pub fn optional_class_name(&self, index: u16) -> Result<Option<&'a [u8]>> {
        (index != 0).then(|| self.class_name(index)).transpose()
    }

    pub fn string(&self, index: u16) -> Result<&'a [u8]> {
        self.text_of(index, Tag::String)
    }

    /// The name and the descriptor.
    #[inline]
    pub fn name_and_type(&self, index: u16) -> Result<(&'a [u8], &'a [u8])> {
        let mut body = self.body(index, Tag::NameAndType)?;
        Ok((self.utf8(body.u16()?)?, self.utf8(body.u16()?)?))
    }

    pub fn member_ref(&self, index: u16) -> Result<MemberRef<'a>> {
        let Some(tag @ (Tag::FieldRef | Tag::MethodRef | Tag::InterfaceMethodRef)) = self.tag(index) else {
            return Err(self.unexpected(index, "a field or method reference"));
        };
        let mut body = self.body(index, tag)?;
        let class_index = body.u16()?;
        let (name, descriptor) = self.name_and_type(body.u16()?)?;
        Ok(MemberRef { tag, class_index, class: self.class_name(class_index)?, name, descriptor })
    }

    /// The bootstrap method's index, the name and the descriptor of a `Dynamic` or `InvokeDynamic`.
    pub fn dynamic(&self, index: u16) -> Result<(u16, &'a [u8], &'a [u8])> {
        match self.get(index)? {
            Constant::Dynamic { bootstrap, name_and_type } | Constant::InvokeDynamic { bootstrap, name_and_type } => {
                let (name, descriptor) = self.name_and_type(name_and_type)?;
                Ok((bootstrap, name, descriptor))
            }
            _ => Err(self.unexpected(index, "Dynamic or InvokeDynamic")),
        }
    }

    /// A method handle's kind, and the index of the member that it refers to.
    pub fn method_handle(&self, index: u16) -> Result<(ReferenceKind, u16)> {
        let mut body = self.body(index, Tag::MethodHandle)?;
        let byte = body.u8()?;
        match ReferenceKind::from_byte(byte) {
            Some(kind) => Ok((kind, body.u16()?)),
            None => refuse!("method handle #{index} has the unknown kind {byte}"),
        }
    }
}

impl Constant<'_> {
    #[inline]
    pub fn tag(&self) -> Tag {
        match self {
            Self::Utf8(_) => Tag::Utf8,
            Self::Integer(_) => Tag::Integer,
            Self::Float(_) => Tag::Float,
            Self::Long(_) => Tag::Long,
            Self::Double(_) => Tag::Double,
            Self::Class(_) => Tag::Class,
            Self::String(_) => Tag::String,
            Self::FieldRef { .. } => Tag::FieldRef,
            Self::MethodRef { .. } => Tag::MethodRef,
            Self::InterfaceMethodRef { .. } => Tag::InterfaceMethodRef,
            Self::NameAndType { .. } => Tag::NameAndType,
            Self::MethodHandle { .. } => Tag::MethodHandle,
            Self::MethodType(_) => Tag::MethodType,
            Self::Dynamic { .. } => Tag::Dynamic,
            Self::InvokeDynamic { .. } => Tag::InvokeDynamic,
            Self::Module(_) => Tag::Module,
            Self::Package(_) => Tag::Package,
        }
    }
}

impl<'a> Wire<'a> for Constant<'a> {
    #[inline]
    fn read(r: &mut Reader<'a>) -> Result<Self> {
        let byte = r.u8()?;
        let Some(tag) = Tag::from_byte(byte) else { refuse!("unknown constant tag {byte}") };
        Ok(match tag {
            Tag::Utf8 => {
                let length = r.u16()?;
                Self::Utf8(r.bytes(length.into())?)
            }
            Tag::Integer => Self::Integer(r.read()?),
            Tag::Float => Self::Float(r.read()?),
            Tag::Long => Self::Long(r.read()?),
            Tag::Double => Self::Double(r.read()?),
            Tag::Class => Self::Class(r.u16()?),
            Tag::String => Self::String(r.u16()?),
            Tag::FieldRef => Self::FieldRef { class: r.u16()?, name_and_type: r.u16()? },
            Tag::MethodRef => Self::MethodRef { class: r.u16()?, name_and_type: r.u16()? },
            Tag::InterfaceMethodRef => Self::InterfaceMethodRef { class: r.u16()?, name_and_type: r.u16()? },
            Tag::NameAndType => Self::NameAndType { name: r.u16()?, descriptor: r.u16()? },
            Tag::MethodHandle => Self::MethodHandle { kind: r.u8()?, reference: r.u16()? },
            Tag::MethodType => Self::MethodType(r.u16()?),
            Tag::Dynamic => Self::Dynamic { bootstrap: r.u16()?, name_and_type: r.u16()? },
            Tag::InvokeDynamic => Self::InvokeDynamic { bootstrap: r.u16()?, name_and_type: r.u16()? },
            Tag::Module => Self::Module(r.u16()?),
            Tag::Package => Self::Package(r.u16()?),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.tag() as u8);
        match *self {
            Self::Utf8(bytes) => {
                (bytes.len() as u16).write(out);
                out.extend_from_slice(bytes);
            }
            Self::Integer(value) => value.write(out),
            Self::Float(bits) => bits.write(out),
            Self::Long(value) => value.write(out),
            Self::Double(bits) => bits.write(out),
            Self::Class(index)
            | Self::String(index)
            | Self::MethodType(index)
            | Self::Module(index)
            | Self::Package(index) => index.write(out),
            Self::FieldRef { class: first, name_and_type: second }
            | Self::MethodRef { class: first, name_and_type: second }
            | Self::InterfaceMethodRef { class: first, name_and_type: second }
            | Self::NameAndType { name: first, descriptor: second }
            | Self::Dynamic { bootstrap: first, name_and_type: second }
            | Self::InvokeDynamic { bootstrap: first, name_and_type: second } => {
                first.write(out);
                second.write(out);
            }
            Self::MethodHandle { kind, reference } => {
                out.push(kind);
                reference.write(out);
            }
        }
    }
}
