//! The one way in which the verifier learns about other classes.

use std::rc::Rc;

use cupping_classfile::{ClassFile, MemberRef, Rules, flags, mutf8};
use hashbrown::HashMap;

use crate::error::{Result, VerifyError, VerifyErrorKind};

/// A class could not be loaded. The hierarchy keeps the reason: in a VM, as the pending exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unloadable;

/// The classes that the class under analysis can see, by internal name.
///
/// Each question loads the classes that it names, and is asked only where HotSpot loads them too.
/// No question names an array class, or the class under analysis as `class`.
pub trait Hierarchy {
    /// Whose verifier to follow.
    fn rules(&self) -> Rules {
        Rules::default()
    }

    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Unloadable>;

    /// The names of all superclasses, nearest first.
    fn superclasses(&mut self, class: &[u8]) -> Result<Vec<Vec<u8>>, Unloadable>;

    /// Whether `member`, looked up in its class and that class's superclasses, is protected and
    /// declared outside the run-time package of `accessor`, the class under analysis.
    fn is_protected_elsewhere(&mut self, member: &MemberRef<'_>, accessor: &[u8]) -> Result<bool, Unloadable>;

    /// Whether `ancestor` is a superclass of `class`. A VM can compare classes instead of names.
    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, Unloadable> {
        Ok(self.superclasses(class)?.iter().any(|name| name == ancestor))
    }
}

/// A hierarchy that reads class files on demand, as if one loader defined them all.
pub struct ClassFileHierarchy<F> {
    find: F,
    /// `None` marks a class whose supertypes are being loaded.
    loaded: HashMap<Vec<u8>, Option<Rc<Outline>>>,
    depth: usize,
    missing: Vec<u8>,
    /// Whether the latest failure was a class that is its own supertype.
    is_circular: bool,
    rules: Rules,
}

/// What other classes can depend on.
struct Outline {
    name: Vec<u8>,
    access_flags: u16,
    superclass: Option<Rc<Outline>>,
    /// Access flags, by name and descriptor. A descriptor tells a method from a field.
    members: HashMap<(Vec<u8>, Vec<u8>), u16>,
}

impl<F: FnMut(&[u8]) -> Option<Vec<u8>>> ClassFileHierarchy<F> {
    /// How many levels of supertypes a class may have.
    pub const MAX_DEPTH: usize = 512;

    /// `find` gives the class file for an internal name.
    pub fn new(find: F) -> Self {
        Self {
            find,
            loaded: HashMap::new(),
            depth: 0,
            missing: Vec::new(),
            is_circular: false,
            rules: Rules::default(),
        }
    }

    pub fn with_rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// The class behind the latest failure: the one that was asked for, or a supertype of it.
    pub fn missing(&self) -> &[u8] {
        &self.missing
    }

    /// Checks what a JVM checks about supertypes when it defines `class` (JVMS 5.3.5): they exist and
    /// are of the right sort, and nothing final is extended or overridden.
    pub fn check_supertypes(&mut self, class: &ClassFile<'_>) -> Result<()> {
        let incompatible = |rule| Err(VerifyError::new(VerifyErrorKind::IncompatibleClassChange, rule));
        for &index in &class.interfaces {
            let name = class.pool.class_name(index)?;
            if self.load_supertype(class, name)?.access_flags & flags::INTERFACE == 0 {
                return incompatible(format!("it implements {}, which is not an interface", mutf8::lossy(name)));
            }
        }
        let Some(name) = class.super_name()? else { return Ok(()) };
        let superclass = self.load_supertype(class, name)?;
        if superclass.access_flags & (flags::INTERFACE | flags::FINAL) != 0 {
            return incompatible(format!("it extends {}, which is final or an interface", mutf8::lossy(name)));
        }
        let package = package_of(class.name()?);
        for method in class.methods.iter().filter(|method| method.access_flags & (flags::PRIVATE | flags::STATIC) == 0)
        {
            let key = (method.name(&class.pool)?.to_vec(), method.descriptor(&class.pool)?.to_vec());
            let forbids = |ancestor: &&Outline| {
                ancestor.members.get(&key).is_some_and(|&access| {
                    access & (flags::FINAL | flags::PRIVATE | flags::STATIC) == flags::FINAL
                        && (access & (flags::PUBLIC | flags::PROTECTED) != 0 || package_of(&ancestor.name) == package)
                })
            };
            if let Some(ancestor) = superclass.lineage().find(forbids) {
                let rule = format!("it overrides a final method of {}", mutf8::lossy(&ancestor.name));
                return incompatible(rule).map_err(|error| error.in_method(&class.pool, method));
            }
        }
        Ok(())
    }

    fn load_supertype(&mut self, class: &ClassFile<'_>, name: &[u8]) -> Result<Rc<Outline>> {
        let loaded = self.load(name);
        let is_own = |ancestor: &Outline| Ok(&ancestor.name[..]) == class.name();
        if Ok(name) == class.name() || loaded.as_ref().map_or(self.is_circular, |found| found.lineage().any(is_own)) {
            let rule = format!("its supertypes form a cycle through {}", mutf8::lossy(name));
            return Err(VerifyError::new(VerifyErrorKind::IncompatibleClassChange, rule)
                .thrown_as("java/lang/ClassCircularityError"));
        }
        loaded.map_err(unloadable(name))
    }

    fn load(&mut self, name: &[u8]) -> Result<Rc<Outline>, Unloadable> {
        if let Some(Some(outline)) = self.loaded.get(name) {
            return Ok(outline.clone());
        }
        self.missing = name.to_vec();
        self.is_circular = self.loaded.contains_key(name);
        if self.is_circular || self.depth == Self::MAX_DEPTH {
            return Err(Unloadable);
        }
        self.loaded.insert(name.to_vec(), None);
        self.depth += 1;
        let outline = self.read(name).map(Rc::new);
        self.depth -= 1;
        match &outline {
            Some(_) => self.loaded.insert(name.to_vec(), outline.clone()),
            None => self.loaded.remove(name),
        };
        outline.ok_or(Unloadable)
    }

    fn read(&mut self, name: &[u8]) -> Option<Outline> {
        let bytes = (self.find)(name)?;
        let class = ClassFile::parse(&bytes).ok().filter(|class| class.name() == Ok(name))?;
        let pool = &class.pool;
        let mut members = HashMap::new();
        for member in class.fields.iter().chain(&class.methods) {
            let key = (member.name(pool).ok()?.to_vec(), member.descriptor(pool).ok()?.to_vec());
            members.insert(key, member.access_flags);
        }
        for &interface in &class.interfaces {
            self.load(pool.class_name(interface).ok()?).ok()?;
        }
        let superclass = class.super_name().ok()?.map(|name| self.load(name)).transpose().ok()?;
        Some(Outline { name: name.to_vec(), access_flags: class.access_flags, superclass, members })
    }
}

impl Outline {
    /// The class and its superclasses.
    fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |class| class.superclass.as_deref())
    }
}

impl<F: FnMut(&[u8]) -> Option<Vec<u8>>> Hierarchy for ClassFileHierarchy<F> {
    fn rules(&self) -> Rules {
        self.rules
    }

    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Unloadable> {
        Ok(self.load(class)?.access_flags & flags::INTERFACE != 0)
    }

    fn superclasses(&mut self, class: &[u8]) -> Result<Vec<Vec<u8>>, Unloadable> {
        Ok(self.load(class)?.lineage().skip(1).map(|ancestor| ancestor.name.clone()).collect())
    }

    fn is_protected_elsewhere(&mut self, member: &MemberRef<'_>, accessor: &[u8]) -> Result<bool, Unloadable> {
        let key = (member.name.to_vec(), member.descriptor.to_vec());
        let class = self.load(member.class)?;
        let declared = class.lineage().find_map(|class| Some((class, *class.members.get(&key)?)));
        Ok(declared.is_some_and(|(class, access)| {
            access & flags::PROTECTED != 0 && package_of(&class.name) != package_of(accessor)
        }))
    }
}

fn package_of(class: &[u8]) -> &[u8] {
    &class[..class.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

/// Turns a hierarchy's failure to load `class` into the verifier's.
pub(crate) fn unloadable(class: &[u8]) -> impl FnOnce(Unloadable) -> VerifyError {
    move |_| {
        let rule = format!("the class {} is needed, and could not be loaded", mutf8::lossy(class));
        VerifyError::new(VerifyErrorKind::Unloadable(class.to_vec()), rule)
    }
}
