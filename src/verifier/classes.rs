//! Subtyping between class and array types, by name.
//!
//! As in HotSpot, any class passes for any interface, and a class is loaded only when names alone
//! cannot give the answer. The order of the tests decides which missing classes a program survives.

use std::rc::Rc;

use cupping_classfile::descriptor::FieldType;
use cupping_classfile::{ClassFile, MemberRef, Rules};
use hashbrown::{HashMap, HashSet};

use crate::error::Result;
use crate::hierarchy::{Hierarchy, unloadable};

pub(crate) const OBJECT: &[u8] = b"java/lang/Object";

/// An interned class name, as a `Class` constant spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name(u32);

/// The class under analysis, and the classes around it.
pub(crate) struct Classes<'a> {
    pub class: &'a ClassFile<'a>,
    pub this_name: &'a [u8],
    pub super_name: Option<&'a [u8]>,
    hierarchy: &'a mut dyn Hierarchy,
    own_superclasses: Option<Vec<Vec<u8>>>,
    names: Vec<Rc<[u8]>>,
    ids: HashMap<Rc<[u8]>, Name>,
}

pub(crate) fn is_array(class: &[u8]) -> bool {
    class.starts_with(b"[")
}

/// The class of the components of an array of references.
pub(crate) fn component_class(array: &[u8]) -> Option<&[u8]> {
    FieldType::split_first(array.strip_prefix(b"[")?)?.0.class_name()
}

pub(crate) fn array_class(component: &[u8]) -> Vec<u8> {
    if is_array(component) { [b"[", component].concat() } else { [b"[L", component, b";"].concat() }
}

fn is_array_interface(class: &[u8]) -> bool {
    matches!(class, b"java/lang/Cloneable" | b"java/io/Serializable")
}

impl<'a> Classes<'a> {
    pub fn new(class: &'a ClassFile<'a>, hierarchy: &'a mut dyn Hierarchy) -> Result<Self> {
        let (this_name, super_name) = (class.name()?, class.super_name()?);
        let (names, ids) = Default::default();
        Ok(Self { class, this_name, super_name, hierarchy, own_superclasses: None, names, ids })
    }

    pub fn intern(&mut self, class: &[u8]) -> Name {
        if let Some(&name) = self.ids.get(class) {
            return name;
        }
        let name = Name(self.names.len() as u32);
        self.ids.insert(self.names.push_mut(class.into()).clone(), name);
        name
    }

    pub fn text(&self, name: Name) -> Rc<[u8]> {
        self.names[name.0 as usize].clone()
    }

    pub fn rules(&self) -> Rules {
        self.hierarchy.rules()
    }

    pub fn is_interface(&mut self, class: &[u8]) -> Result<bool> {
        if class == self.this_name {
            return Ok(self.class.is_interface());
        }
        self.hierarchy.is_interface(class).map_err(unloadable(class))
    }

    fn own_superclasses(&mut self) -> Result<&[Vec<u8>]> {
        if self.own_superclasses.is_none() {
            let mut all: Vec<_> = self.super_name.iter().map(|name| name.to_vec()).collect();
            if let Some(name) = self.super_name.filter(|&name| name != OBJECT) {
                all.extend(self.hierarchy.superclasses(name).map_err(unloadable(name))?);
            }
            self.own_superclasses = Some(all);
        }
        Ok(self.own_superclasses.as_deref().unwrap_or_default())
    }

    pub fn is_own_superclass(&mut self, class: &[u8]) -> Result<bool> {
        if let Some(answer) = self.super_name.and_then(|parent| self.hierarchy.quick_descends_from(parent, class)) {
            return Ok(answer);
        }
        Ok(self.own_superclasses()?.iter().any(|name| name == class))
    }

    /// The class and its superclasses, nearest first.
    fn lineage(&mut self, class: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut lineage = if class == self.this_name {
            self.own_superclasses()?.to_vec()
        } else {
            self.hierarchy.superclasses(class).map_err(unloadable(class))?
        };
        lineage.insert(0, class.to_vec());
        Ok(lineage)
    }

    fn common_ancestor(&mut self, one: &[u8], other: &[u8]) -> Result<Option<Vec<u8>>> {
        if let Some(ancestor) = self.quick_common_ancestor(one, other) {
            return Ok(Some(ancestor));
        }
        let others: HashSet<_> = self.lineage(other)?.into_iter().collect();
        Ok(self.lineage(one)?.into_iter().find(|class| others.contains(class)))
    }

    fn quick_common_ancestor(&mut self, one: &[u8], other: &[u8]) -> Option<Vec<u8>> {
        // The hierarchy need not know the class under analysis.
        let foreign = match (one == self.this_name, other == self.this_name) {
            (true, _) => other,
            (_, true) => one,
            _ => return self.hierarchy.quick_common_ancestor(one, other),
        };
        if self.hierarchy.quick_descends_from(foreign, self.this_name)? {
            return Some(self.this_name.to_vec());
        }
        self.hierarchy.quick_common_ancestor(self.super_name?, foreign)
    }

    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool> {
        if class == self.this_name {
            return self.is_own_superclass(ancestor);
        }
        self.hierarchy.is_subclass(class, ancestor).map_err(unloadable(class))
    }

    /// Whether only instances of the class under analysis may be used to reach `member` (JVMS 4.10.1.8).
    pub fn needs_protected_check(&mut self, member: &MemberRef<'_>) -> Result<bool> {
        Ok(self.is_own_superclass(member.class)?
            && self.hierarchy.is_protected_elsewhere(member, self.this_name).map_err(unloadable(member.class))?)
    }

    /// Whether an instance of `from` may be used as a `to`. When it infers types, HotSpot takes an
    /// array of primitives for a plain object, which is what `loose_arrays` asks for.
    pub fn is_assignable(&mut self, mut from: &[u8], mut to: &[u8], loose_arrays: bool) -> Result<bool> {
        if from == to {
            return Ok(true);
        }
        while let (Some(from_component), Some(to_component)) = (component_class(from), component_class(to)) {
            (from, to) = (from_component, to_component);
        }
        if to == OBJECT || is_array(to) {
            return Ok(to == OBJECT);
        }
        if !is_array(from) {
            return Ok(self.is_interface(to)? || (from != OBJECT && self.is_subclass(from, to)?));
        }
        if loose_arrays {
            return Ok(is_array_interface(to) || (component_class(from).is_none() && self.is_interface(to)?));
        }
        Ok(self.is_interface(to)? && is_array_interface(to))
    }

    /// The nearest type that two different types can both be used as.
    pub fn join(&mut self, mut one: &[u8], mut other: &[u8]) -> Result<Name> {
        let mut dimensions = 0;
        while let (Some(first), Some(second)) = (component_class(one), component_class(other)) {
            (one, other, dimensions) = (first, second, dimensions + 1);
        }
        let base = if one == OBJECT || other == OBJECT {
            None
        } else if is_array(one) || is_array(other) {
            [other, one].into_iter().find(|class| is_array_interface(class)).map(<[u8]>::to_vec)
        } else if self.is_interface(other)? || self.is_interface(one)? {
            None
        } else {
            self.common_ancestor(one, other)?
        };
        let joined = (0..dimensions).fold(base.unwrap_or(OBJECT.to_vec()), |class, _| array_class(&class));
        Ok(self.intern(&joined))
    }
}
