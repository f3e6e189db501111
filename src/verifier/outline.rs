//! What other classes can depend on in a class, and the tree of such outlines.
//!
//! No question about superclasses walks all of a deep hierarchy. Each class has a *jump* to a distant ancestor, chosen
//! as in a skew-binary list, so that any ancestor is a logarithmic number of steps away. And the members of deep
//! classes are in an index, so that the few that declare one can be found without asking the rest.

use std::hash::BuildHasher;
use std::ops::{Index, Range};

use cupping_classfile::attribute::NestMembers;
use cupping_classfile::{ClassFile, first_version_with, flags};
use hashbrown::{DefaultHashBuilder, HashMap, HashSet, HashTable};

/// A class with more superclasses than this is deep. Real ones seldom have a dozen, and so never pay for the index.
const SHALLOW: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Id(pub u32);

/// A member's name and descriptor. The descriptor tells a method from a field.
#[derive(Clone, Copy)]
pub(crate) struct Key<'k> {
    hash: u64,
    pub name: &'k [u8],
    pub descriptor: &'k [u8],
}

pub(crate) struct Outline {
    pub name: Vec<u8>,
    pub access_flags: u16,
    /// The direct superinterfaces, and then the superclass: the order in which a JVM loads them.
    pub supertype_names: Vec<Vec<u8>>,
    pub nest_host: Option<Vec<u8>>,
    nest_members: Vec<Range<u32>>,
    permitted: Option<Vec<Range<u32>>>,
    members: HashTable<Member>,
    /// The names and descriptors that the ranges lie in.
    text: Vec<u8>,
    has_superclass: bool,
}

struct Member {
    hash: u64,
    name: Range<u32>,
    descriptor: Range<u32>,
    access_flags: u16,
}

impl Outline {
    fn text(&self, range: &Range<u32>) -> &[u8] {
        &self.text[range.start as usize..range.end as usize]
    }

    /// The flags of a member that the class declares.
    pub fn member(&self, key: Key<'_>) -> Option<u16> {
        let is_it = |it: &Member| self.text(&it.name) == key.name && self.text(&it.descriptor) == key.descriptor;
        self.members.find(key.hash, is_it).map(|member| member.access_flags)
    }

    /// The flags of each member with this name.
    pub fn members_named(&self, name: &[u8]) -> impl Iterator<Item = u16> {
        self.members.iter().filter(move |member| self.text(&member.name) == name).map(|member| member.access_flags)
    }

    pub fn has_in_nest(&self, class: &[u8]) -> bool {
        self.nest_members.iter().any(|member| self.text(member) == class)
    }

    /// `None` if the class is not sealed.
    pub fn permits(&self, class: &[u8]) -> Option<bool> {
        Some(self.permitted.as_ref()?.iter().any(|permitted| self.text(permitted) == class))
    }

    pub fn package(&self) -> &[u8] {
        package_of(&self.name)
    }
}

pub(crate) fn package_of(class: &[u8]) -> &[u8] {
    &class[..class.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

/// Whether a method with these flags can make an override illegal.
pub(crate) fn is_final_virtual(access: u16) -> bool {
    access & (flags::FINAL | flags::PRIVATE | flags::STATIC) == flags::FINAL
}

/// An outline in its place among the others.
pub(crate) struct Node {
    pub outline: Outline,
    pub superclass: Option<Id>,
    pub interfaces: Vec<Id>,
    depth: u32,
    jump: Id,
    /// The nearest superclass that has interfaces of its own.
    implementer: Option<Id>,
}

#[derive(Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    hasher: DefaultHashBuilder,
    /// The deep classes that declare a member, by its hash and by whether only final ones are wanted.
    deep_declarers: HashMap<(u64, bool), Vec<Id>>,
}

impl Index<Id> for Tree {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Tree {
    pub fn key<'k>(&self, name: &'k [u8], descriptor: &'k [u8]) -> Key<'k> {
        Key { hash: self.hasher.hash_one((name, descriptor)), name, descriptor }
    }

    /// `None` if the class is too damaged to have one.
    pub fn outline(&self, class: &ClassFile<'_>) -> Option<Outline> {
        let pool = &class.pool;
        // Each constant is copied once, however many members share it.
        let (mut text, mut copies) = (Vec::new(), vec![0..0; pool.count().into()]);
        let mut copy = |index: u16, bytes: &[u8]| {
            let range = &mut copies[usize::from(index)];
            if range.end == 0 {
                *range = text.len() as u32..(text.len() + bytes.len()) as u32;
                text.extend_from_slice(bytes);
            }
            range.clone()
        };
        let mut members = HashTable::with_capacity(class.fields.len() + class.methods.len());
        for member in class.fields.iter().chain(&class.methods) {
            let Key { hash, name, descriptor } = self.key(member.name(pool).ok()?, member.descriptor(pool).ok()?);
            let (name, descriptor) = (copy(member.name_index, name), copy(member.descriptor_index, descriptor));
            let member = Member { hash, name, descriptor, access_flags: member.access_flags };
            members.insert_unique(hash, member, |member| member.hash);
        }
        let counts = |attribute: &str| Some(class.major_version) >= first_version_with(attribute);
        let mut classes_in = |attribute: &str| {
            let indices: NestMembers = class.attributes.decode(pool, attribute).ok()?.filter(|_| counts(attribute))?;
            indices.iter().map(|&index| Some(copy(index, pool.class_name(index).ok()?))).collect::<Option<Vec<_>>>()
        };
        let (nest_members, permitted) =
            (classes_in("NestMembers").unwrap_or_default(), classes_in("PermittedSubclasses"));
        let host = class.attributes.decode(pool, "NestHost").unwrap_or_default().filter(|_| counts("NestHost"));
        let superclass = Some(&class.super_class).filter(|&&index| index != 0);
        let mut seen = HashSet::new();
        let supertypes = class.interfaces.iter().filter(|&&index| seen.insert(index)).chain(superclass);
        Some(Outline {
            name: class.name().ok()?.to_vec(),
            access_flags: class.access_flags,
            supertype_names: supertypes
                .map(|&index| Some(pool.class_name(index).ok()?.to_vec()))
                .collect::<Option<_>>()?,
            nest_host: host.and_then(|index| pool.class_name(index).ok()).map(<[u8]>::to_vec),
            nest_members,
            permitted,
            members,
            text,
            has_superclass: superclass.is_some(),
        })
    }

    /// `supertypes` are the classes with the outline's `supertype_names`.
    pub fn add(&mut self, outline: Outline, mut supertypes: Vec<Id>) -> Id {
        let id = Id(self.nodes.len() as u32);
        let superclass = if outline.has_superclass { supertypes.pop() } else { None };
        let mut node = Node { outline, superclass, interfaces: supertypes, depth: 0, jump: id, implementer: None };
        if let Some(parent) = superclass {
            let (near, far) = (&self[parent], &self[self[parent].jump]);
            node.depth = near.depth + 1;
            node.jump = if near.depth - far.depth == far.depth - self[far.jump].depth { far.jump } else { parent };
            node.implementer = if near.interfaces.is_empty() { near.implementer } else { Some(parent) };
        }
        for member in node.outline.members.iter().filter(|_| node.depth > SHALLOW) {
            self.deep_declarers.entry((member.hash, false)).or_default().push(id);
            if is_final_virtual(member.access_flags) {
                self.deep_declarers.entry((member.hash, true)).or_default().push(id);
            }
        }
        self.nodes.push(node);
        id
    }

    /// The class and its superclasses.
    pub fn ancestry(&self, class: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(class), |&class| self[class].superclass)
    }

    /// The class itself, if it is no deeper than `depth`.
    fn ancestor_at(&self, mut class: Id, depth: u32) -> Id {
        while let Node { superclass: Some(parent), jump, depth: own, .. } = self[class]
            && own > depth
        {
            class = if self[jump].depth >= depth { jump } else { parent };
        }
        class
    }

    /// Whether `ancestor` is the class or a superclass of it.
    pub fn descends_from(&self, class: Id, ancestor: Id) -> bool {
        self.ancestor_at(class, self[ancestor].depth) == ancestor
    }

    pub fn common_ancestor(&self, one: Id, other: Id) -> Option<Id> {
        let depth = self[one].depth.min(self[other].depth);
        let (mut one, mut other) = (self.ancestor_at(one, depth), self.ancestor_at(other, depth));
        while one != other {
            let parents = (self[one].superclass?, self[other].superclass?);
            (one, other) =
                if self[one].jump == self[other].jump { parents } else { (self[one].jump, self[other].jump) };
        }
        Some(one)
    }

    /// The ancestry, less some of the classes that do not declare the member, or not as a final method.
    pub fn ancestry_for(&self, class: Id, key: Key<'_>, only_final: bool) -> impl Iterator<Item = Id> {
        let (mut deep, mut start) = (Vec::new(), class);
        if self[class].depth > SHALLOW {
            let declarers = self.deep_declarers.get(&(key.hash, only_final)).map_or(&[][..], Vec::as_slice);
            // Where many declare it, one of them is likely to be near.
            if declarers.len().pow(2) < self[class].depth as usize {
                // A class is added after its superclasses, so this puts the nearest first.
                deep.extend(declarers.iter().rev().filter(|&&declarer| self.descends_from(class, declarer)));
                start = self.ancestor_at(class, SHALLOW);
            }
        }
        deep.into_iter().chain(self.ancestry(start))
    }

    /// Every interface above the class, each once.
    pub fn superinterfaces(&self, class: Id) -> Vec<Id> {
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for class in std::iter::successors(Some(class), |&class| self[class].implementer) {
            all.extend(self[class].interfaces.iter().filter(|&&interface| seen.insert(interface)));
        }
        let mut done = 0;
        while let Some(&interface) = all.get(done) {
            all.extend(self[interface].interfaces.iter().filter(|&&interface| seen.insert(interface)));
            done += 1;
        }
        all
    }
}
