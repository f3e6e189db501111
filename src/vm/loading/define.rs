//! Deriving a class from its bytes (JVMS 5.3.5).

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;

use cupping_classfile::attribute::PermittedSubclasses;
use cupping_classfile::{
    ClassFile, ConstantPool, FormatError, FormatOptions, interfaces_before_fault, mutf8, parse_checked,
};
use cupping_verifier::linking::{self, SealingRefusal};

use super::access::Linked;
use super::boot_path::Found;
use super::build::{Blueprint, build};
use crate::{Class, Handle, JResult, Loader, LoaderKind, Module, Thread, Thrown, known, package_of, vm};

/// A request to define a class.
pub struct Definition<'a> {
    pub loader: &'static Loader,
    /// The internal name that the class must have, or that a hidden class is given.
    pub name: Option<&'a [u8]>,
    pub protection_domain: Option<Handle>,
    pub hidden: Option<Hidden>,
    /// Where the bytes came from, for the log.
    pub source: &'a str,
}

/// The options of `Lookup.defineHiddenClass`.
pub struct Hidden {
    pub nest_host: Option<&'static Class>,
    /// The class lives as long as its loader.
    pub is_strong: bool,
    pub class_data: Option<Handle>,
}

pub(super) struct Supertypes {
    pub superclass: Option<&'static Class>,
    pub interfaces: Vec<&'static Class>,
}

pub(super) fn throw_format_error(t: &Thread, error: &FormatError) -> Thrown {
    t.throw_named(error.kind().java_class(), error.message())
}

impl<'a> Definition<'a> {
    pub fn new(loader: &'static Loader) -> Self {
        Definition { loader, name: None, protection_domain: None, hidden: None, source: "__JVM_DefineClass__" }
    }

    /// Defines the class. A local handle keeps it loaded until the caller's scope ends.
    pub fn define(&self, t: &Thread, bytes: &[u8]) -> JResult<&'static Class> {
        let define = || self.define_checked(t, bytes, self.loader.unnamed_module(), false);
        match self.loader.object().map(|loader| t.local(loader.object())) {
            Some(loader) if loader.object().get_ref(&known::CLASS_LOADER_LOCK_MAP).is_none() => {
                t.synchronized(loader, define)
            }
            _ => define(),
        }
    }

    /// Threads may race to do this; all get the winner's class.
    pub(super) fn define_from_boot_path(&self, t: &Thread, found: &Found) -> JResult<&'static Class> {
        let module = if found.in_module { vm().java_base() } else { self.loader.unnamed_module() };
        let bytes = match found.bytes {
            _ if vm().is_dumping => self.loader.holder.arena.copy(&found.bytes),
            Cow::Borrowed(bytes) => bytes,
            Cow::Owned(_) => return self.define_checked(t, &found.bytes, module, true),
        };
        let file = ClassFile::parse(bytes).map_err(|error| throw_format_error(t, &error))?;
        let file = if vm().is_dumping { with_pool_apart(file) } else { file };
        let name = file.name().map_err(|error| throw_format_error(t, &error))?;
        let supertypes = self.load_supertypes(t, &file, name)?;
        let is_shared = found.in_java_base && vm().settings.metaspace.share_base_classes;
        if !is_shared {
            vm().make_room_for_class(t, self.loader, 0)?;
        }
        let holder = if is_shared { vm().boot().shared } else { self.loader.holder };
        self.publish(t, Blueprint { file, name, supertypes, holder, module, definition: self }, true)
    }

    fn define_checked(
        &self,
        t: &Thread,
        bytes: &[u8],
        module: &'static Module,
        may_race: bool,
    ) -> JResult<&'static Class> {
        let expected_name = self.name.filter(|_| self.hidden.is_none());
        let (max_major_version, enable_preview) = (crate::release().class_version(), vm().settings.enable_preview);
        let rules = cupping_classfile::Rules::of(crate::release().feature);
        let options = FormatOptions { expected_name, max_major_version, enable_preview, rules };
        let checked = parse_checked(bytes, options).and_then(|file| Ok((file.name()?, file)));
        let (own_name, file) = checked.or_else(|error| {
            if let Some((own_name, interfaces)) = interfaces_before_fault(bytes, options) {
                let name = self.name.unwrap_or(own_name);
                interfaces.iter().try_for_each(|interface| self.load_interface(t, name, interface).map(drop))?;
            }
            Err(throw_format_error(t, &error))
        })?;
        let name = self.name.unwrap_or(own_name);
        self.check_package(t, name)?;
        let supertypes = self.load_supertypes(t, &file, name)?;
        if self.hidden.is_none() && !may_race && self.loader.find_loaded(name).is_some() {
            return Err(self.duplicate(t, name));
        }
        vm().make_room_for_class(t, self.loader, bytes.len())?;
        let own_holder = self.hidden.as_ref().is_some_and(|hidden| !hidden.is_strong) && vm().settings.unload_classes;
        let holder = if own_holder { vm().holders.add(false) } else { self.loader.holder };
        let file = ClassFile::parse(holder.arena.copy(bytes)).expect("these bytes were parsed above");
        let name = holder.arena.copy(name);
        let class = self.publish(t, Blueprint { file, name, supertypes, holder, module, definition: self }, may_race);
        if own_holder {
            holder.unpin();
        }
        class
    }

    fn check_package(&self, t: &Thread, name: &[u8]) -> JResult<()> {
        if name.starts_with(b"java/") && !self.loader.is_privileged() {
            let package = mutf8::lossy(package_of(name)).replace('/', ".");
            return Err(t.throw(&known::SECURITY_EXCEPTION, format_args!("Prohibited package name: {package}")));
        }
        Ok(())
    }

    fn load_supertypes(&self, t: &Thread, file: &ClassFile, name: &[u8]) -> JResult<Supertypes> {
        let name_at = |index| file.pool.class_name(index).map_err(|error| throw_format_error(t, &error));
        let interfaces = file.interfaces.iter().map(|&index| self.load_interface(t, name, name_at(index)?));
        let interfaces = interfaces.collect::<JResult<_>>()?;
        let load_superclass = || self.load_supertype(t, name, name_at(file.super_class)?);
        let superclass = (file.super_class != 0).then(load_superclass).transpose()?;
        let problem = match superclass {
            Some(parent) if parent.is_interface() => format!("has interface {parent} as super class"),
            Some(parent) if parent.is_final() => format!("cannot inherit from final class {parent}"),
            _ => return Ok(Supertypes { superclass, interfaces }),
        };
        Err(wrong_supertype(t, name, &problem))
    }

    fn load_interface(&self, t: &Thread, name: &[u8], interface: &[u8]) -> JResult<&'static Class> {
        let interface = self.load_supertype(t, name, interface)?;
        if !interface.is_interface() {
            let place = interface.whereabouts(false);
            let problem = format!("can not implement {interface}, because it is not an interface ({place})");
            return Err(wrong_supertype(t, name, &problem));
        }
        Ok(interface)
    }

    fn load_supertype(&self, t: &Thread, name: &[u8], supertype: &[u8]) -> JResult<&'static Class> {
        // No other class can name a hidden one, so it cannot be part of a cycle.
        t.defining.borrow_mut().push((self.loader.holder.id, if self.hidden.is_none() { name } else { &[] }.into()));
        let loaded = t.check_native_stack().and_then(|()| self.loader.load(t, supertype));
        t.defining.borrow_mut().pop();
        loaded
    }

    fn publish(&self, t: &Thread, blueprint: Blueprint, may_race: bool) -> JResult<&'static Class> {
        let class = build(blueprint);
        check_supertypes(t, class)?;
        if !self.loader.is_boot() || class.is_hidden {
            // HotSpot makes a lock for the class's initialization, and threads allocate the same bytes here.
            t.allocate_array(vm().primitive_array(b'I'), 0)?;
        }
        let mirror = class.create_mirror(t, self.protection_domain)?;
        vm().hierarchy.note_overrides(t, class);
        if let Some(hidden) = &self.hidden {
            mirror.inspect(|mirror| mirror.set_ref(&known::CLASS_DATA, hidden.class_data));
            if let Some(host) = hidden.nest_host {
                class.holder.depend_on(host);
                class.nest_host.set(host);
            }
        } else {
            if let Some(loader) = self.loader.object() {
                known::ADD_CLASS.call(t, &[loader.into(), mirror.into()])?;
            }
            let recorded = self.loader.record(t, class)?;
            if recorded != class {
                return if may_race { Ok(recorded) } else { Err(self.duplicate(t, class.name)) };
            }
        }
        class.announce(self.source);
        Ok(class)
    }

    fn duplicate(&self, t: &Thread, name: &[u8]) -> Thrown {
        let existing = self.loader.find_loaded(name).expect("the name is taken");
        let (loader, noun, place) = (self.loader.describe(), existing.noun(), existing.whereabouts(true));
        let message = format!("loader {loader} attempted duplicate {noun} definition for {existing}. ({place})");
        t.throw(&known::LINKAGE_ERROR, message)
    }
}

impl Class {
    /// Lists and counts a class that has just been loaded.
    pub(crate) fn announce(&'static self, source: &str) {
        self.holder.contents.lock().classes.push(self);
        vm().hierarchy.add(self);
        if !self.is_array() {
            self.package.has_classes.store(true, Relaxed);
            vm().classes_loaded.fetch_add(1, Relaxed);
            vm().hooks.class_loaded(self, source);
        }
    }
}

/// For the archive, moves what comes before a class's methods to where the rest of its metadata is.
/// Their code is seldom read again.
fn with_pool_apart(mut file: ClassFile<'static>) -> ClassFile<'static> {
    let (arena, bytes) = (&vm().boot().shared.arena, file.pool.bytes());
    let first_method = file.methods.first().map(|method| method.attributes.bytes().as_ptr() as usize);
    let front = &bytes[..first_method.map_or(bytes.len(), |address| address - bytes.as_ptr() as usize)];
    file.pool = ConstantPool::from_parts(arena.copy(front), file.pool.offsets().to_vec().leak());
    file.fields.iter_mut().for_each(|field| field.attributes = field.attributes.copied(|bytes| arena.copy(bytes)));
    file
}

fn wrong_supertype(t: &Thread, name: &[u8], problem: &str) -> Thrown {
    let name = mutf8::lossy(name).replace('/', ".");
    t.throw(&known::INCOMPATIBLE_CLASS_CHANGE_ERROR, format_args!("class {name} {problem}"))
}

/// Sealing, access and final methods: the checks that need the new class itself.
fn check_supertypes(t: &Thread, class: &'static Class) -> JResult<()> {
    let incompatible = |message| Err(t.throw(&known::INCOMPATIBLE_CLASS_CHANGE_ERROR, message));
    if class.loader.kind == LoaderKind::Boot && class.module().name.is_some() && !class.is_hidden {
        return Ok(());
    }
    for parent in class.superclass().into_iter().chain(class.interfaces().rev()) {
        if let Some(message) = sealing_problem(parent, class) {
            return incompatible(message);
        }
        class.check_supertype_access(t, parent)?;
    }
    let Some(superclass) = class.superclass() else { return Ok(()) };
    for method in class.methods.iter().filter(|method| method.is_virtual()) {
        let mut inherited =
            superclass.ancestry().filter_map(|it| it.method_by_hash(method.hash, method.name, method.descriptor));
        if let Some(fixed) =
            inherited.find(|it| it.has_flag(cupping_classfile::flags::FINAL) && it.is_overridable_in(class))
        {
            let (name, descriptor) = (mutf8::lossy(fixed.name), mutf8::lossy(fixed.descriptor));
            return incompatible(format!("class {class} overrides final method {}.{name}{descriptor}", fixed.class()));
        }
    }
    Ok(())
}

fn sealing_problem(parent: &'static Class, class: &'static Class) -> Option<String> {
    let permitted = parent.decoded_attribute::<PermittedSubclasses>("PermittedSubclasses")?;
    let module = |class: &Class| {
        let name = class.module().name.as_deref().unwrap_or("unnamed module");
        format!("module '{name}' with loader {}", class.loader.describe())
    };
    let package = |class: &Class| {
        let name = mutf8::lossy(class.package.name).replace('/', ".");
        format!(
            "package '{}' with classloader {}",
            if name.is_empty() { "unnamed" } else { &name },
            class.loader.describe()
        )
    };
    let places = |place: &dyn Fn(&Class) -> String| {
        format!("subclass {class} is in {}, and sealed class {parent} is in {}", place(class), place(parent))
    };
    let is_listed = permitted.iter().any(|&index| parent.names(index, class));
    let failed_test = match linking::sealing_refusal(Linked(class), Linked(parent), is_listed) {
        _ if parent.module() != class.module() => format!("same module check: {}", places(&module)),
        Some(SealingRefusal::OtherPackage) => format!("same package check: non-public {}", places(&package)),
        Some(SealingRefusal::NotListed) => {
            format!("listed permitted subclass check: class {class} is not a permitted subclass of {parent}")
        }
        None => return None,
    };
    let relation = match (parent.is_interface(), class.is_interface()) {
        _ if crate::release().describes_sealing => return Some(format!("Failed {failed_test}")),
        (false, _) => "inherit from sealed class",
        (true, true) => "extend sealed interface",
        (true, false) => "implement sealed interface",
    };
    Some(format!("class {class} cannot {relation} {parent}"))
}
