//! Access control (JVMS 5.4.4) by the verifier crate's rules, and how its messages say where a class is.

use cupping_classfile::attribute::NestMembers;
use cupping_classfile::mutf8;
use cupping_verifier::linking::{self, Refusal};

use crate::{Class, JResult, LoaderKind, Module, Thread, known};

/// A class, as the rules of resolution and access see it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Linked(pub &'static Class);

impl linking::Class for Linked {
    fn id(self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }

    fn access_flags(self) -> u16 {
        self.0.access_flags
    }

    fn is_array(self) -> bool {
        self.0.is_array()
    }

    fn superclass(self) -> Option<Self> {
        self.0.superclass().map(Linked)
    }

    fn interfaces(self) -> impl DoubleEndedIterator<Item = Self> {
        self.0.interfaces().map(Linked)
    }

    fn all_interfaces(self) -> impl Iterator<Item = Self> {
        self.0.all_interfaces().map(Linked)
    }

    fn is_subtype_of(self, other: Self) -> bool {
        self.0.is_subtype_of(other.0)
    }

    fn is_same_package(self, other: Self) -> bool {
        self.0.is_same_package(other.0)
    }

    fn reads(self, other: Self) -> bool {
        self.0.module().reads(other.0.module())
    }

    fn is_exported_to(self, user: Self) -> bool {
        self.0.package.is_exported_to(user.0.module())
    }

    fn has_full_access(self) -> bool {
        self.0.is_reflection_accessor()
    }
}

impl Class {
    /// Throws `IllegalAccessError` unless this class may name `other`.
    pub fn check_class_access(&'static self, t: &Thread, other: &'static Class) -> JResult<()> {
        let other = other.base();
        let message = match linking::class_refusal(Linked(self), Linked(other)) {
            None => return Ok(()),
            Some(Refusal::PackagePrivate) => {
                format!("failed to access class {other} from class {self} ({})", other.whereabouts_with(self))
            }
            Some(refusal) => self.module_refusal(t, other, refusal),
        };
        Err(t.throw(&known::ILLEGAL_ACCESS_ERROR, message))
    }

    pub(super) fn check_supertype_access(&'static self, t: &Thread, parent: &'static Class) -> JResult<()> {
        let relation = if parent.is_interface() { "superinterface" } else { "superclass" };
        let is_magic = self.loader.object().is_some_and(|loader| loader.class().name == REFLECTION_LOADER);
        let message = match linking::class_refusal(Linked(self), Linked(parent)) {
            None if is_magic || self.loader.is_boot() || !parent.is_reflection_accessor() => return Ok(()),
            None => format!(
                "class {self} loaded by {} cannot access jdk/internal/reflect superclass {parent}",
                self.loader.describe()
            ),
            Some(Refusal::PackagePrivate) => {
                let kind = if parent.is_abstract() && !parent.is_interface() { "abstract " } else { "" };
                format!("class {self} cannot access its {kind}{relation} {parent} ({})", self.whereabouts_with(parent))
            }
            Some(refusal) => format!("{relation} access check failed: {}", self.module_refusal(t, parent, refusal)),
        };
        Err(t.throw(&known::ILLEGAL_ACCESS_ERROR, message))
    }

    fn module_refusal(&'static self, t: &Thread, other: &'static Class, refusal: Refusal) -> String {
        let name = |module: &Module| match (&module.name, module.object()) {
            (Some(name), _) => format!("module {name}"),
            (None, object) => format!("unnamed module @{:#x}", object.map_or(0, |it| it.object().identity_hash(t))),
        };
        let (ours, theirs) = (name(self.module()), name(other.module()));
        let reason = match refusal {
            Refusal::Unread => format!("{ours} does not read {theirs}"),
            _ => format!("{theirs} does not export {} to {ours}", mutf8::lossy(other.package.name).replace('/', ".")),
        };
        format!("class {self} (in {ours}) cannot access class {other} (in {theirs}) because {reason}")
    }

    /// Whether this class may use a member with these flags, declared in `owner` and named through `through`.
    pub(super) fn may_access(
        &'static self,
        t: &Thread,
        through: &'static Class,
        owner: &'static Class,
        access: u16,
    ) -> JResult<bool> {
        let are_nestmates = || Ok(self.nest_host(t)? == owner.nest_host(t)?);
        linking::may_access(Linked(self), Linked(through), Linked(owner), access, are_nestmates)
    }

    pub fn is_reflection_accessor(&'static self) -> bool {
        self.display[1].is_some_and(|it| it.get().loader.is_boot() && it.get().name == MAGIC_ACCESSOR)
    }

    /// The host of the class's nest. A class whose claim to a nest cannot be validated is its own host.
    pub fn nest_host(&'static self, t: &Thread) -> JResult<&'static Class> {
        if let Some(host) = self.nest_host.get() {
            return Ok(host);
        }
        let host = match self.decoded_attribute("NestHost") {
            Some(index) => self.claimed_host(t, index)?.unwrap_or_else(|problem| {
                let arena = &self.holder.arena;
                self.nest_problem.set(arena.place(arena.copy(problem.as_bytes())));
                self
            }),
            None => self,
        };
        self.nest_host.set(host);
        Ok(host)
    }

    /// The class at this pool index, or why it is not the host.
    fn claimed_host(&'static self, t: &Thread, index: u16) -> JResult<Result<&'static Class, String>> {
        let host = match self.resolve_class(t, index) {
            Ok(host) => host,
            Err(thrown) if t.pending_is(&known::VIRTUAL_MACHINE_ERROR) => return Err(thrown),
            Err(_) => {
                let name = mutf8::lossy(self.pool().class_name(index).unwrap_or_default());
                let error = t.take_exception().map(|error| error.object().exception_text()).unwrap_or_default();
                return Ok(Err(format!("Nest host resolution of {self} with host {name} failed: {error}")));
            }
        };
        let members = host.decoded_attribute::<NestMembers>("NestMembers").unwrap_or_default();
        let is_listed = || members.iter().any(|&it| host.pool().class_name(it) == Ok(self.name));
        let Some(problem) = linking::nest_problem(Linked(self), Linked(host), is_listed) else { return Ok(Ok(host)) };
        let (ours, theirs) = (self.loader.describe(), host.loader.describe());
        Ok(Err(format!(
            "Type {self} (loader: {ours}) is not a nest member of type {host} (loader: {theirs}): {problem}"
        )))
    }

    /// `a.B is in unnamed module of loader 'app'`, with the loader's parent if asked and not built in.
    pub fn whereabouts(&'static self, with_parent: bool) -> String {
        let parent = (with_parent && self.loader.kind == LoaderKind::Custom).then(|| self.loader.parent().describe());
        format!("{self} is in {}{}", self.place(), parent.map(|it| format!(", parent loader {it}")).unwrap_or_default())
    }

    /// Where two classes are, in one sentence if that is the same place.
    pub fn whereabouts_with(&'static self, other: &'static Class) -> String {
        if self.module() == other.module() {
            format!("{self} and {other} are in {}", self.place())
        } else {
            format!("{}; {}", self.whereabouts(false), other.whereabouts(false))
        }
    }

    fn place(&self) -> String {
        let module = match (&self.module().name, self.module().version_to_show()) {
            (Some(name), Some(version)) => format!("module {name}@{version}"),
            (Some(name), None) => format!("module {name}"),
            (None, _) => "unnamed module".to_owned(),
        };
        format!("{module} of loader {}", self.loader.describe())
    }
}

const MAGIC_ACCESSOR: &[u8] = b"jdk/internal/reflect/MagicAccessorImpl";
const REFLECTION_LOADER: &[u8] = b"jdk/internal/reflect/DelegatingClassLoader";
