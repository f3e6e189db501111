//! A hierarchy that reads class files on demand.

use std::rc::Rc;

use cupping_classfile::{ClassFile, MemberRef, Rules, flags, mutf8};
use hashbrown::HashMap;

use crate::error::{Result, VerifyError, VerifyErrorKind};
use crate::hierarchy::{Hierarchy, Unloadable, unloadable};
use crate::outline::{Id, Outline, Tree, is_final_virtual, package_of};

/// The classes that a function can find, as if one loader defined them all.
pub struct ClassFileHierarchy<F> {
    find: F,
    pub(crate) tree: Tree,
    states: HashMap<Vec<u8>, State>,
    latest_failure: Failure,
    rules: Rules,
}

enum State {
    /// Its supertypes are being loaded.
    Loading,
    Loaded(Id),
    Failed(Failure),
}

#[derive(Clone, Default)]
struct Failure {
    /// The class that was not found, or that is its own supertype.
    class: Rc<[u8]>,
    is_circular: bool,
}

impl<F: FnMut(&[u8]) -> Option<Vec<u8>>> ClassFileHierarchy<F> {
    /// `find` gives the class file for an internal name.
    pub fn new(find: F) -> Self {
        let (tree, states, latest_failure, rules) = Default::default();
        Self { find, tree, states, latest_failure, rules }
    }

    pub fn with_rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// The class behind the latest failure: the one that was asked for, or a supertype of it.
    pub fn missing(&self) -> &[u8] {
        &self.latest_failure.class
    }

    /// Checks what a JVM checks about supertypes when it defines `class` (JVMS 5.3.5): they exist and
    /// are of the right sort, and nothing final is extended or overridden.
    pub fn check_supertypes(&mut self, class: &ClassFile<'_>) -> Result<()> {
        let incompatible = |rule| Err(VerifyError::new(VerifyErrorKind::IncompatibleClassChange, rule));
        for &index in &class.interfaces {
            let name = class.pool.class_name(index)?;
            let interface = self.load_supertype(class, name)?;
            if self.tree[interface].outline.access_flags & flags::INTERFACE == 0 {
                return incompatible(format!("it implements {}, which is not an interface", mutf8::lossy(name)));
            }
        }
        let Some(name) = class.super_name()? else { return Ok(()) };
        let superclass = self.load_supertype(class, name)?;
        if self.tree[superclass].outline.access_flags & (flags::INTERFACE | flags::FINAL) != 0 {
            return incompatible(format!("it extends {}, which is final or an interface", mutf8::lossy(name)));
        }
        let package = package_of(class.name()?);
        for method in class.methods.iter().filter(|method| method.access_flags & (flags::PRIVATE | flags::STATIC) == 0)
        {
            let key = self.tree.key(method.name(&class.pool)?, method.descriptor(&class.pool)?);
            let forbids = |ancestor: &&Outline| {
                ancestor.member(key).is_some_and(|access| {
                    is_final_virtual(access)
                        && (access & (flags::PUBLIC | flags::PROTECTED) != 0 || ancestor.package() == package)
                })
            };
            let mut ancestors = self.tree.ancestry_for(superclass, key, true).map(|id| &self.tree[id].outline);
            if let Some(ancestor) = ancestors.find(forbids) {
                let rule = format!("it overrides a final method of {}", mutf8::lossy(&ancestor.name));
                return incompatible(rule).map_err(|error| error.in_method(&class.pool, method));
            }
        }
        Ok(())
    }

    fn load_supertype(&mut self, class: &ClassFile<'_>, name: &[u8]) -> Result<Id> {
        let (loaded, own_name) = (self.load(name), class.name()?);
        let is_circular = match loaded {
            Ok(supertype) => self.descends_from(supertype, own_name),
            Err(Unloadable) => self.latest_failure.is_circular,
        };
        if name == own_name || is_circular {
            let rule = format!("its supertypes form a cycle through {}", mutf8::lossy(name));
            return Err(VerifyError::new(VerifyErrorKind::IncompatibleClassChange, rule)
                .thrown_as("java/lang/ClassCircularityError"));
        }
        loaded.map_err(unloadable(name))
    }

    /// Whether the class or a superclass has this name.
    fn descends_from(&self, class: Id, ancestor: &[u8]) -> bool {
        matches!(self.states.get(ancestor), Some(&State::Loaded(ancestor)) if self.tree.descends_from(class, ancestor))
    }

    /// Loads the class after its supertypes. It keeps a stack of its own, since a hierarchy can have any depth.
    pub(crate) fn load(&mut self, name: &[u8]) -> Result<Id, Unloadable> {
        if let Some(&State::Loaded(id)) = self.states.get(name) {
            return Ok(id);
        }
        let mut waiting: Vec<(Outline, Vec<Id>)> = Vec::new();
        let mut wanted = name.to_vec();
        self.latest_failure = loop {
            match self.states.get(&wanted) {
                Some(State::Failed(failure)) => break failure.clone(),
                Some(State::Loading) => break Failure { class: wanted.into(), is_circular: true },
                Some(&State::Loaded(id)) => match waiting.last_mut() {
                    Some((_, supertypes)) => supertypes.push(id),
                    None => return Ok(id),
                },
                None => match self.read(&wanted) {
                    Some(outline) => {
                        self.states.insert(wanted, State::Loading);
                        waiting.push((outline, Vec::new()));
                    }
                    None => {
                        let failure = Failure { class: wanted[..].into(), is_circular: false };
                        self.states.insert(wanted, State::Failed(failure.clone()));
                        break failure;
                    }
                },
            }
            let (outline, supertypes) = waiting.pop().expect("a class was just added, or is waiting");
            if let Some(next) = outline.supertype_names.get(supertypes.len()) {
                wanted = next.clone();
                waiting.push((outline, supertypes));
            } else {
                wanted = outline.name.clone();
                self.states.insert(wanted.clone(), State::Loaded(self.tree.add(outline, supertypes)));
            }
        };
        for (outline, _) in waiting {
            self.states.insert(outline.name, State::Failed(self.latest_failure.clone()));
        }
        Err(Unloadable)
    }

    fn read(&mut self, name: &[u8]) -> Option<Outline> {
        let bytes = (self.find)(name)?;
        self.tree.outline(&ClassFile::parse(&bytes).ok().filter(|class| class.name() == Ok(name))?)
    }
}

impl<F: FnMut(&[u8]) -> Option<Vec<u8>>> Hierarchy for ClassFileHierarchy<F> {
    fn rules(&self) -> Rules {
        self.rules
    }

    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Unloadable> {
        let class = self.load(class)?;
        Ok(self.tree[class].outline.access_flags & flags::INTERFACE != 0)
    }

    fn superclasses(&mut self, class: &[u8]) -> Result<Vec<Vec<u8>>, Unloadable> {
        let class = self.load(class)?;
        Ok(self.tree.ancestry(class).skip(1).map(|ancestor| self.tree[ancestor].outline.name.clone()).collect())
    }

    fn is_protected_elsewhere(&mut self, member: &MemberRef<'_>, accessor: &[u8]) -> Result<bool, Unloadable> {
        let (class, key) = (self.load(member.class)?, self.tree.key(member.name, member.descriptor));
        for ancestor in self.tree.ancestry_for(class, key, false).map(|id| &self.tree[id].outline) {
            if let Some(access) = ancestor.member(key) {
                return Ok(access & flags::PROTECTED != 0 && ancestor.package() != package_of(accessor));
            }
        }
        Ok(false)
    }

    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, Unloadable> {
        let id = self.load(class)?;
        Ok(class != ancestor && self.descends_from(id, ancestor))
    }

    fn quick_descends_from(&mut self, class: &[u8], ancestor: &[u8]) -> Option<bool> {
        let class = self.load(class).ok()?;
        Some(self.descends_from(class, ancestor))
    }

    fn quick_common_ancestor(&mut self, one: &[u8], other: &[u8]) -> Option<Vec<u8>> {
        let (one, other) = (self.load(one).ok()?, self.load(other).ok()?);
        Some(self.tree[self.tree.common_ancestor(one, other)?].outline.name.clone())
    }
}
