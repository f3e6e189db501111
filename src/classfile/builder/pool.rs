//! A constant pool that grows, and shares equal entries.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::OwnedAttribute;
use crate::error::refuse;
use crate::{Constant, ConstantPool, ReferenceKind, Result, Wire, mutf8};

/// Adding never fails. A pool that outgrows the format is reported when the class is written.
#[derive(Clone, Debug)]
pub struct PoolBuilder {
    /// The encodings of the entries, and of those that were replaced.
    bytes: Vec<u8>,
    /// Where each entry's encoding is. Index 0, and the slot after a long or a double, are empty.
    entries: Vec<Range<usize>>,
    /// The first index of each encoding.
    indices: HashTable<usize>,
    hasher: DefaultHashBuilder,
    longest_text: usize,
}

impl Default for PoolBuilder {
    fn default() -> Self {
        let (bytes, indices, hasher) = Default::default();
        Self { bytes, entries: vec![Range::default()], indices, hasher, longest_text: 0 }
    }
}

impl PoolBuilder {
    pub fn new() -> Self {
        Self::default()
    }

    /// `constant_pool_count`: the index that the next new entry gets.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, index: u16) -> Option<Constant<'_>> {
        let entry = self.entries.get(usize::from(index)).filter(|entry| !entry.is_empty())?;
        Constant::decode(&self.bytes[entry.clone()]).ok()
    }

    /// The index of the first entry equal to `constant`, if there is one.
    pub fn find(&self, constant: Constant<'_>) -> Option<u16> {
        self.index_of(&constant.encode())
    }

    fn index_of(&self, encoding: &[u8]) -> Option<u16> {
        let is_equal = |&index: &usize| self.bytes[self.entries[index].clone()] == *encoding;
        self.indices.find(self.hasher.hash_one(encoding), is_equal).map(|&index| index as u16)
    }

    /// The index of an entry equal to `constant`, which is added if there is none.
    pub fn add(&mut self, constant: Constant<'_>) -> u16 {
        // The end of the buffer is room for the key, which saves an allocation.
        let end = self.bytes.len();
        constant.write(&mut self.bytes);
        let found = self.index_of(&self.bytes[end..]);
        self.bytes.truncate(end);
        found.unwrap_or_else(|| self.push(constant))
    }

    /// Adds an entry even if an equal one exists.
    pub fn push(&mut self, constant: Constant<'_>) -> u16 {
        let index = self.entries.len();
        self.entries.resize(index + constant.tag().slots(), 0..0);
        self.store(index, constant);
        index as u16
    }

    /// Replaces an entry and leaves the others where they are, whatever slots the new one needs.
    ///
    /// # Panics
    /// If `index` is not below [`count`](Self::count).
    pub fn set(&mut self, index: u16, constant: Constant<'_>) {
        let index = usize::from(index);
        let old = self.hasher.hash_one(&self.bytes[self.entries[index].clone()]);
        if let Ok(entry) = self.indices.find_entry(old, |&other| other == index) {
            entry.remove();
        }
        self.store(index, constant);
    }

    fn store(&mut self, index: usize, constant: Constant<'_>) {
        if let Constant::Utf8(text) = constant {
            self.longest_text = self.longest_text.max(text.len());
        }
        let start = self.bytes.len();
        constant.write(&mut self.bytes);
        self.entries[index] = start..self.bytes.len();
        let encoding = |&index: &usize| &self.bytes[self.entries[index].clone()];
        let hash = |index: &usize| self.hasher.hash_one(encoding(index));
        self.indices.entry(hash(&index), |other| encoding(other) == encoding(&index), hash).or_insert(index);
    }

    pub fn utf8(&mut self, text: &str) -> u16 {
        self.add(Constant::Utf8(&mutf8::from_str(text)))
    }

    pub fn integer(&mut self, value: i32) -> u16 {
        self.add(Constant::Integer(value))
    }

    pub fn float(&mut self, value: f32) -> u16 {
        self.add(Constant::Float(value.to_bits()))
    }

    pub fn long(&mut self, value: i64) -> u16 {
        self.add(Constant::Long(value))
    }

    pub fn double(&mut self, value: f64) -> u16 {
        self.add(Constant::Double(value.to_bits()))
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.add(Constant::Class(name))
    }

    pub fn string(&mut self, text: &str) -> u16 {
        let text = self.utf8(text);
        self.add(Constant::String(text))
    }

    pub fn method_type(&mut self, descriptor: &str) -> u16 {
        let descriptor = self.utf8(descriptor);
        self.add(Constant::MethodType(descriptor))
    }

    pub fn name_and_type(&mut self, name: &str, descriptor: &str) -> u16 {
        let (name, descriptor) = (self.utf8(name), self.utf8(descriptor));
        self.add(Constant::NameAndType { name, descriptor })
    }

    pub fn field_ref(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        let (class, name_and_type) = (self.class(class), self.name_and_type(name, descriptor));
        self.add(Constant::FieldRef { class, name_and_type })
    }

    pub fn method_ref(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        let (class, name_and_type) = (self.class(class), self.name_and_type(name, descriptor));
        self.add(Constant::MethodRef { class, name_and_type })
    }

    pub fn interface_method_ref(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        let (class, name_and_type) = (self.class(class), self.name_and_type(name, descriptor));
        self.add(Constant::InterfaceMethodRef { class, name_and_type })
    }

    pub fn method_handle(&mut self, kind: ReferenceKind, reference: u16) -> u16 {
        self.add(Constant::MethodHandle { kind: kind as u8, reference })
    }

    /// `bootstrap` is an index into the class's `BootstrapMethods` attribute.
    pub fn dynamic(&mut self, bootstrap: u16, name: &str, descriptor: &str) -> u16 {
        let name_and_type = self.name_and_type(name, descriptor);
        self.add(Constant::Dynamic { bootstrap, name_and_type })
    }

    pub fn invoke_dynamic(&mut self, bootstrap: u16, name: &str, descriptor: &str) -> u16 {
        let name_and_type = self.name_and_type(name, descriptor);
        self.add(Constant::InvokeDynamic { bootstrap, name_and_type })
    }

    /// An attribute whose name is in this pool.
    pub fn attribute<'a>(&mut self, name: &str, body: &impl Wire<'a>) -> OwnedAttribute {
        OwnedAttribute { name_index: self.utf8(name), data: body.encode() }
    }

    /// Whether `attribute` has that name.
    pub fn is_named(&self, attribute: &OwnedAttribute, name: &str) -> bool {
        self.get(attribute.name_index) == Some(Constant::Utf8(name.as_bytes()))
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let Ok(count) = u16::try_from(self.count()) else {
            refuse!("the constant pool needs {} slots, and the limit is 65535", self.count());
        };
        if self.longest_text > usize::from(u16::MAX) {
            refuse!("a string takes {} bytes, and the limit is 65535", self.longest_text);
        }
        count.write(out);
        self.entries.iter().for_each(|entry| out.extend_from_slice(&self.bytes[entry.clone()]));
        Ok(())
    }
}

impl From<&ConstantPool<'_>> for PoolBuilder {
    fn from(pool: &ConstantPool<'_>) -> Self {
        let mut builder = Self::new();
        for (_, constant) in pool.iter() {
            builder.push(constant);
        }
        builder
    }
}
