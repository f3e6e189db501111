//! Resolves what a class refers to, as a JVM would if every instruction ran. The rules are those of [`linking`].

use cupping_classfile::attribute::BootstrapMethods;
use cupping_classfile::descriptor::{FieldType, MethodDescriptor};
use cupping_classfile::{
    ClassFile, Constant, Instruction, InvokeKind, Member, MemberRef, ReferenceKind, Tag, decode, flags, mutf8,
};
use hashbrown::HashSet;

use crate::class_files::ClassFileHierarchy;
use crate::classes::{OBJECT, is_array};
use crate::error::{Result, VerifyError, VerifyErrorKind};
use crate::hierarchy::unloadable;
use crate::linking::{self, Class, Refusal, SpecialSearch};
use crate::outline::{Id, Key, Outline, Tree};

/// The platform's modules. All other classes are in the unnamed module.
pub trait Modules {
    /// The module that has this package and does not export it to the unnamed module.
    fn concealing_module(&self, package: &[u8]) -> Option<String>;
}

impl<F: FnMut(&[u8]) -> Option<Vec<u8>>> ClassFileHierarchy<F> {
    /// The errors in resolving the supertypes and the references of a class that has passed the format checks, and
    /// that this hierarchy finds under its name. Each reference is reported where it is first used.
    pub fn check_links(&mut self, class: &ClassFile<'_>, modules: &dyn Modules) -> Vec<VerifyError> {
        let name = class.name().unwrap_or_default();
        let Ok(user) = self.load(name) else { return vec![unloadable(self.missing())(crate::Unloadable)] };
        let bootstrap_methods = class.attributes.decode(&class.pool, "BootstrapMethods").unwrap_or_default();
        let mut linker = Linker {
            hierarchy: self,
            modules,
            class,
            user,
            bootstrap_methods: bootstrap_methods.unwrap_or_default(),
            seen: HashSet::new(),
            pending: Vec::new(),
        };
        let mut errors = Vec::from_iter(linker.supertypes().err());
        for method in &class.methods {
            linker.code(method, &mut errors);
        }
        // Several references can fail for one class.
        let mut rules = HashSet::new();
        errors.retain(|error| rules.insert(error.rule().to_owned()));
        errors
    }
}

/// What is done with a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    /// Loading it, or naming it as a type or a call site.
    Value,
    New,
    Read {
        is_static: bool,
    },
    Write {
        is_static: bool,
        in_initializer: bool,
    },
    Call {
        kind: InvokeKind,
        site: Site,
    },
}

/// What refers to a member.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Site {
    Instruction,
    /// An instruction of a bridge method.
    Bridge,
    Handle,
}

struct Linker<'l, F> {
    hierarchy: &'l mut ClassFileHierarchy<F>,
    modules: &'l dyn Modules,
    class: &'l ClassFile<'l>,
    user: Id,
    bootstrap_methods: BootstrapMethods,
    seen: HashSet<(u16, Use)>,
    /// The constants that the current instruction has yet to resolve. Dynamic ones can nest to any depth.
    pending: Vec<(u16, Use)>,
}

const ILLEGAL_ACCESS: &str = "java/lang/IllegalAccessError";
const INCOMPATIBLE: &str = "java/lang/IncompatibleClassChangeError";
const NO_SUCH_METHOD: &str = "java/lang/NoSuchMethodError";

fn fail<T>(java_class: &'static str, rule: String) -> Result<T> {
    Err(VerifyError::new(VerifyErrorKind::Resolution, rule).thrown_as(java_class))
}

impl<F: FnMut(&[u8]) -> Option<Vec<u8>>> Linker<'_, F> {
    fn loaded(&self, id: Id) -> Loaded<'_> {
        Loaded { tree: &self.hierarchy.tree, modules: self.modules, id, is_array: false }
    }

    fn load(&mut self, name: &[u8]) -> Result<Id> {
        self.hierarchy.load(name).map_err(|failure| unloadable(self.hierarchy.missing())(failure))
    }

    fn supertypes(&self) -> Result<()> {
        let user = self.loaded(self.user);
        for parent in user.superclass().into_iter().chain(user.interfaces().rev()) {
            if let Some(is_listed) = parent.outline().permits(&user.outline().name)
                && linking::sealing_refusal(user, parent, is_listed).is_some()
            {
                return fail(INCOMPATIBLE, format!("its supertype {parent} is sealed, and does not permit it"));
            }
            self.refuse("its supertype", parent, linking::class_refusal(user, parent))?;
        }
        Ok(())
    }

    fn refuse(&self, role: &str, class: Loaded<'_>, refusal: Option<Refusal>) -> Result<()> {
        match refusal {
            None => Ok(()),
            Some(Refusal::PackagePrivate) => fail(ILLEGAL_ACCESS, format!("{role} {class} is not public")),
            Some(Refusal::Unread | Refusal::Unexported) => {
                let module = self.modules.concealing_module(class.outline().package()).unwrap_or_default();
                fail(ILLEGAL_ACCESS, format!("{role} {class} is in a package that the module {module} does not export"))
            }
        }
    }

    fn code(&mut self, method: &Member<'_>, errors: &mut Vec<VerifyError>) {
        let (class, pool) = (self.class, &self.class.pool);
        let Ok(Some(code)) = method.code(pool) else { return };
        let mut resolve = |index: u16, how: Use, offset: usize| {
            self.pending.push((index, how));
            while let Some((index, how)) = self.pending.pop() {
                if self.seen.insert((index, how))
                    && let Err(error) = self.constant(index, how)
                {
                    errors.push(error.at(offset).in_method(pool, method));
                }
            }
        };
        let may_write = |is_static| {
            linking::may_write_finals(class.major_version, method.name(pool).unwrap_or_default(), is_static)
        };
        let site = if method.access_flags & flags::BRIDGE != 0 { Site::Bridge } else { Site::Instruction };
        let mut offset = 0;
        while let Ok((instruction, next)) = decode(code.code, offset) {
            use Instruction as I;
            match instruction {
                I::GetField(index) => resolve(index, Use::Read { is_static: false }, offset),
                I::GetStatic(index) => resolve(index, Use::Read { is_static: true }, offset),
                I::PutField(index) => {
                    resolve(index, Use::Write { is_static: false, in_initializer: may_write(false) }, offset);
                }
                I::PutStatic(index) => {
                    resolve(index, Use::Write { is_static: true, in_initializer: may_write(true) }, offset);
                }
                I::Invoke(kind, index) => resolve(index, Use::Call { kind, site }, offset),
                I::New(index) => resolve(index, Use::New, offset),
                I::Ldc(index)
                | I::Ldc2(index)
                | I::InvokeDynamic(index)
                | I::NewReferenceArray(index)
                | I::NewMultiArray { class: index, .. }
                | I::CheckCast(index)
                | I::InstanceOf(index) => resolve(index, Use::Value, offset),
                _ => {}
            }
            offset = next;
        }
        for handler in code.exception_table.iter().filter(|handler| handler.catch_type != 0) {
            resolve(handler.catch_type, Use::Value, handler.handler_pc.into());
        }
    }

    fn constant(&mut self, index: u16, how: Use) -> Result<()> {
        let pool = &self.class.pool;
        match (how, pool.get(index)?) {
            (Use::Read { .. } | Use::Write { .. }, _) => self.field(&pool.member_ref(index)?, how, Site::Instruction),
            (Use::Call { kind, site }, _) => self.call(&pool.member_ref(index)?, kind, site),
            (Use::New, _) => {
                let class = self.named_class(pool.class_name(index)?)?;
                let class = self.loaded(class);
                if class.access_flags() & (flags::ABSTRACT | flags::INTERFACE) != 0 {
                    return fail("java/lang/InstantiationError", format!("{class} is abstract, or an interface"));
                }
                Ok(())
            }
            (_, Constant::Class(_)) => self.named_class(pool.class_name(index)?).map(drop),
            (_, Constant::MethodType(descriptor)) => self.types_in(pool.utf8(descriptor)?),
            (_, Constant::MethodHandle { .. }) => self.method_handle(index),
            (_, Constant::Dynamic { .. } | Constant::InvokeDynamic { .. }) => {
                let (bootstrap, _, descriptor) = pool.dynamic(index)?;
                if let Some(method) = self.bootstrap_methods.get_mut(usize::from(bootstrap)) {
                    // Taking them keeps a list that many call sites share from being walked again.
                    let constants =
                        std::mem::take(&mut method.arguments).into_iter().rev().chain([method.method_handle]);
                    self.pending.extend(constants.map(|index| (index, Use::Value)));
                }
                self.types_in(descriptor)
            }
            _ => Ok(()),
        }
    }

    /// Loads a class and checks that it may be named. An array has the members of `Object`, and so gives that.
    fn named_class(&mut self, name: &[u8]) -> Result<Id> {
        if is_array(name) {
            if let Some(element) = FieldType::parse(name)?.base().class_name() {
                self.named_class(element)?;
            }
            return self.load(OBJECT);
        }
        let id = self.load(name)?;
        let class = self.loaded(id);
        self.refuse("the class", class, linking::class_refusal(self.loaded(self.user), class)).map(|()| id)
    }

    fn types_in(&mut self, descriptor: &[u8]) -> Result<()> {
        let types = match MethodDescriptor::parse(descriptor) {
            Ok(method) => Vec::from_iter(method.parameters().chain(method.result())),
            Err(_) => vec![FieldType::parse(descriptor)?],
        };
        types.into_iter().filter_map(FieldType::class_name).try_for_each(|name| self.named_class(name).map(drop))
    }

    fn method_handle(&mut self, index: u16) -> Result<()> {
        use ReferenceKind as R;
        let (kind, reference) = self.class.pool.method_handle(index)?;
        let member = self.class.pool.member_ref(reference)?;
        let resolved = match kind {
            R::GetField | R::GetStatic => {
                self.field(&member, Use::Read { is_static: kind == R::GetStatic }, Site::Handle)
            }
            R::PutField | R::PutStatic => {
                self.field(&member, Use::Write { is_static: kind == R::PutStatic, in_initializer: false }, Site::Handle)
            }
            R::InvokeVirtual => self.call(&member, InvokeKind::Virtual, Site::Handle),
            R::InvokeStatic => self.call(&member, InvokeKind::Static, Site::Handle),
            R::InvokeInterface => self.call(&member, InvokeKind::Interface, Site::Handle),
            R::InvokeSpecial => self.call(&member, InvokeKind::Special, Site::Handle),
            R::NewInvokeSpecial => {
                self.pending.push((member.class_index, Use::New));
                self.call(&member, InvokeKind::Special, Site::Handle)
            }
        };
        match resolved {
            // The JDK makes the handle of a field, and has another name for a field of the wrong sort.
            Err(error) if member.tag == Tag::FieldRef && error.java_class() == INCOMPATIBLE => {
                Err(error.thrown_as(ILLEGAL_ACCESS))
            }
            other => other,
        }?;
        self.types_in(member.descriptor)
    }

    fn field(&mut self, member: &MemberRef<'_>, how: Use, site: Site) -> Result<()> {
        let named = self.named_class(member.class)?;
        let key = self.hierarchy.tree.key(member.name, member.descriptor);
        let class = self.loaded(named);
        let Some((owner, access)) = linking::find_field(class, class.ancestry_for(key), |it| it.declared(key)) else {
            return fail("java/lang/NoSuchFieldError", format!("the field {} does not exist", describe(member)));
        };
        self.check_access(member, site, named, owner, access)?;
        let is_static = access & flags::STATIC != 0;
        match how {
            Use::Read { is_static: wanted } | Use::Write { is_static: wanted, .. } if is_static != wanted => {
                fail(INCOMPATIBLE, format!("the field {} is {}", describe(member), staticness(access)))
            }
            Use::Write { in_initializer, .. }
                if access & flags::FINAL != 0 && !(in_initializer && owner == self.user) =>
            {
                fail(ILLEGAL_ACCESS, format!("the field {} is final, and cannot be written here", describe(member)))
            }
            _ => Ok(()),
        }
    }

    fn call(&mut self, member: &MemberRef<'_>, kind: InvokeKind, site: Site) -> Result<()> {
        let named = self.named_class(member.class)?;
        let key = self.hierarchy.tree.key(member.name, member.descriptor);
        let class = Loaded { is_array: is_array(member.class), ..self.loaded(named) };
        if !linking::suits_instruction(class, kind) || !linking::suits_constant(class, member.tag) {
            let (is, was) =
                if class.is_interface() { ("an interface", "a class") } else { ("a class", "an interface") };
            return fail(INCOMPATIBLE, format!("{class} is {is}, and is called as {was}"));
        }
        let found = class.find_method(key, 0).or_else(|| class.polymorphic_method(member.name));
        // A constructor is not inherited, but a JVM finds that out last.
        let no_such_method = || fail(NO_SUCH_METHOD, format!("the method {} does not exist", describe(member)));
        let Some((owner, access)) = found else { return no_such_method() };
        self.check_access(member, site, named, owner, linking::method_flags(class, member.name, access))?;
        if !linking::suits_method(access, kind) {
            return fail(INCOMPATIBLE, format!("the method {} is {}", describe(member), staticness(access)));
        }
        if kind != InvokeKind::Special {
            return Ok(());
        } else if member.name == b"<init>" {
            return if owner == named { Ok(()) } else { no_such_method() };
        }
        let target = match linking::special_search(self.loaded(self.user), self.loaded(named)) {
            SpecialSearch::Resolved => access,
            SpecialSearch::From(parent) => parent.find_method(key, flags::STATIC).map_or(access, |(_, access)| access),
            SpecialSearch::IndirectInterface => {
                return fail(INCOMPATIBLE, format!("{} is not a direct superinterface", self.loaded(named)));
            }
        };
        // javac gives some abstract classes a bridge to an abstract method, and overrides it wherever that is implemented.
        if target & flags::ABSTRACT != 0 && site != Site::Bridge {
            return fail("java/lang/AbstractMethodError", format!("the method {} is abstract", describe(member)));
        }
        Ok(())
    }

    fn check_access(&mut self, member: &MemberRef<'_>, site: Site, named: Id, owner: Id, access: u16) -> Result<()> {
        // For a handle, the JDK wants even a static protected member to be named through a related class.
        let access = if site == Site::Handle { access & !flags::STATIC } else { access };
        let noun = if member.tag == Tag::FieldRef { "field" } else { "method" };
        let is_private = access & flags::PRIVATE != 0;
        let are_nestmates = match is_private && owner != self.user {
            true => self.nest_host(self.user).and_then(|host| Ok(host == self.nest_host(owner)?)),
            false => Ok(false),
        };
        if linking::may_access(self.loaded(self.user), self.loaded(named), self.loaded(owner), access, || {
            are_nestmates
        })? {
            return Ok(());
        }
        let limit = match access & flags::PROTECTED != 0 {
            _ if is_private => "private",
            true => "protected",
            false => "package-private",
        };
        fail(ILLEGAL_ACCESS, format!("the {noun} {} is {limit} in {}", describe(member), self.loaded(owner)))
    }

    fn nest_host(&mut self, member: Id) -> Result<Id> {
        let Some(name) = self.hierarchy.tree[member].outline.nest_host.clone() else { return Ok(member) };
        let host = self.load(&name)?;
        let is_listed = || self.loaded(host).outline().has_in_nest(&self.loaded(member).outline().name);
        Ok(if linking::nest_problem(self.loaded(member), self.loaded(host), is_listed).is_none() {
            host
        } else {
            member
        })
    }
}

fn describe(member: &MemberRef<'_>) -> String {
    let [class, name, descriptor] = [member.class, member.name, member.descriptor].map(mutf8::lossy);
    format!("{class}.{name}{}{descriptor}", if descriptor.starts_with('(') { "" } else { ":" })
}

fn staticness(access: u16) -> &'static str {
    if access & flags::STATIC != 0 { "static" } else { "not static" }
}

/// An outline, as the rules see it.
#[derive(Clone, Copy)]
struct Loaded<'l> {
    tree: &'l Tree,
    modules: &'l dyn Modules,
    id: Id,
    /// It is `Object`, and stands for an array.
    is_array: bool,
}

impl<'l> Loaded<'l> {
    fn outline(self) -> &'l Outline {
        &self.tree[self.id].outline
    }

    fn other(self, id: Id) -> Self {
        Self { id, is_array: false, ..self }
    }

    fn ancestry_for(self, key: Key<'_>) -> impl Iterator<Item = Self> {
        self.tree.ancestry_for(self.id, key, false).map(move |id| self.other(id))
    }

    /// A member is its class and its flags.
    fn declared(self, key: Key<'_>) -> Option<(Id, u16)> {
        Some((self.id, self.outline().member(key)?))
    }

    /// It passes over the classes' methods that have one of the flags in `unless`.
    fn find_method(self, key: Key<'_>, unless: u16) -> Option<(Id, u16)> {
        let declared =
            |class: Self| class.declared(key).filter(|method| method.1 & unless == 0).map(|method| (method, method.1));
        linking::find_method(self, self.ancestry_for(key), declared, || self.interface_method(key))
    }

    /// A maximally specific method of a superinterface, with a body if any has one.
    fn interface_method(self, key: Key<'_>) -> Option<(Id, u16)> {
        let mut methods: Vec<_> = self.all_interfaces().filter_map(|interface| interface.declared(key)).collect();
        methods.retain(|(_, access)| access & (flags::PRIVATE | flags::STATIC) == 0);
        let mut overridden = HashSet::new();
        for (interface, _) in &methods {
            if methods.len() > 1 && !overridden.contains(interface) {
                overridden.extend(self.tree.superinterfaces(*interface));
            }
        }
        methods.retain(|(interface, _)| !overridden.contains(interface));
        methods.into_iter().min_by_key(|(_, access)| access & flags::ABSTRACT)
    }

    /// A method that takes any descriptor (JVMS 2.9.3).
    fn polymorphic_method(self, name: &[u8]) -> Option<(Id, u16)> {
        const MARKS: u16 = flags::NATIVE | flags::VARARGS;
        if !matches!(&self.outline().name[..], b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle") {
            return None;
        }
        self.outline().members_named(name).find(|access| access & MARKS == MARKS).map(|access| (self.id, access))
    }
}

impl PartialEq for Loaded<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl std::fmt::Display for Loaded<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&mutf8::lossy(&self.outline().name))
    }
}

impl Class for Loaded<'_> {
    fn id(self) -> usize {
        self.id.0 as usize
    }

    fn access_flags(self) -> u16 {
        self.outline().access_flags
    }

    fn is_array(self) -> bool {
        self.is_array
    }

    fn superclass(self) -> Option<Self> {
        self.tree[self.id].superclass.map(|id| self.other(id))
    }

    fn interfaces(self) -> impl DoubleEndedIterator<Item = Self> {
        self.tree[self.id].interfaces.iter().map(move |&id| self.other(id))
    }

    fn all_interfaces(self) -> impl Iterator<Item = Self> {
        let above = self.tree.superinterfaces(self.id).into_iter().map(move |id| self.other(id));
        Some(self).filter(|it| it.is_interface()).into_iter().chain(above)
    }

    fn is_subtype_of(self, other: Self) -> bool {
        match other.is_interface() {
            true => self.all_interfaces().any(|interface| interface == other),
            false => self.tree.descends_from(self.id, other.id),
        }
    }

    fn is_same_package(self, other: Self) -> bool {
        self.outline().package() == other.outline().package()
    }

    fn reads(self, _: Self) -> bool {
        true
    }

    fn is_exported_to(self, _: Self) -> bool {
        self.modules.concealing_module(self.outline().package()).is_none()
    }

    fn has_full_access(self) -> bool {
        false
    }
}
