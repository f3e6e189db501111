//! Linking (JVMS 5.4): verification, and the loading constraints that overriding imposes.

use cupping_classfile::builder::ClassBuilder;
use cupping_classfile::{ClassFile, Constant, MemberRef, Rules, Tag, flags};
use cupping_verifier::{Hierarchy, Unloadable, VerifyErrorKind, verify_class};

use super::constraints::shared_names;
use super::defaults::{Signature, Target};
use super::define::throw_format_error;
use crate::metadata::class::State;
use crate::{Class, JResult, Method, Thread, known, vm};

impl Class {
    /// Threads may verify a class at the same time, and a failure is found again at the next attempt.
    pub fn link(&'static self, t: &Thread) -> JResult<()> {
        if self.state() >= State::Linked {
            return Ok(());
        }
        t.check_native_stack()?;
        self.loaded(t)?;
        self.superclass().into_iter().chain(self.interfaces()).try_for_each(|parent| parent.link(t))?;
        if !self.loader.is_boot() {
            // Reflection's generated accessors break the rules on purpose.
            if vm().settings.verify && !self.is_reflection_accessor() {
                t.scope(|| self.verify(t))?;
            }
            self.constrain_overrides(t)?;
        }
        self.advance(State::Loaded, State::Linked);
        Ok(())
    }

    fn verify(&'static self, t: &Thread) -> JResult<()> {
        let file = ClassFile::parse(self.bytes).expect("a defined class can be parsed");
        let renamed = self.is_hidden.then(|| renamed(&file)).transpose().map_err(|it| throw_format_error(t, &it))?;
        let file = renamed.as_ref().map_or(file, |bytes| ClassFile::parse(bytes).expect("it was just written"));
        let own_name = file.name().unwrap_or_default();
        verify_class(&file, &mut Loaded { t, class: self, own_name }).map_err(|error| match error.kind() {
            VerifyErrorKind::Unloadable(_) => t.check().expect_err("the loader's exception is pending"),
            _ => t.throw_named(error.java_class(), &format!("{self}: {error}")),
        })
    }

    fn constrain_overrides(&'static self, t: &Thread) -> JResult<()> {
        let inherited = self.superclass().filter(|_| !self.is_interface()).map_or(&[][..], Class::vtable);
        for (overridden, method) in inherited.iter().zip(self.vtable()) {
            self.constrain(t, method.get(), overridden.get(), overridden.get().class())?;
        }
        let interfaces = self.all_interfaces().filter(|_| !self.is_interface());
        let declared = interfaces.flat_map(|interface| interface.methods);
        declared
            .filter(|method| method.is_virtual() && shared_names(method.descriptor).next().is_some())
            .try_for_each(|method| self.constrain_implementation(t, method))
    }

    fn constrain_implementation(&'static self, t: &Thread, declared: &Method) -> JResult<()> {
        let (signature, interface) = (Signature::of(declared), declared.class());
        let selected = self.interface_target(signature).and_then(Target::method);
        if let Some(method) = selected.filter(|method| method.has_flag(flags::PUBLIC) && !method.is_abstract()) {
            self.constrain(t, method, declared, interface)?;
            // A subinterface that throws for the method counts as declaring it.
            let foreign = self.all_interfaces().filter(|it| it.loader != method.class().loader);
            for throwing in foreign.filter(|it| it.is_subtype_of(interface) && it.throws_for(signature)) {
                self.constrain(t, method, declared, throwing)?;
            }
        }
        // What the superclass has from an interface is overridden as one of its own methods would be.
        let parent = self.superclass().filter(|it| it.is_subtype_of(interface));
        if let Some(overridden) = parent.and_then(|it| it.heritage(signature).virtual_target)
            && let Some(Target::Method(method)) = self.heritage(signature).virtual_target
        {
            self.constrain(t, method, overridden.method().unwrap_or(declared), overridden.class())?;
        }
        Ok(())
    }

    fn constrain(
        &'static self,
        t: &Thread,
        method: &Method,
        overridden: &Method,
        theirs: &'static Class,
    ) -> JResult<()> {
        let ours = method.class();
        vm().constraints.impose(method.descriptor, ours.loader, theirs.loader).map_err(|name| {
            let (our_loader, their_loader) = (ours.loader.describe(), theirs.loader.describe());
            let (our_place, their_place) = (ours.whereabouts(true), theirs.whereabouts(true));
            let (parties, places) = if theirs.is_interface() {
                let parties = format!(
                    "in interface itable initialization for class {self}: when selecting method '{overridden}' the \
                     class loader {their_loader} for super interface {theirs}, and the class loader {our_loader} of \
                     the selected method's {}, {ours}",
                    ours.noun()
                );
                (parties, format!("{their_place}; {our_place}"))
            } else {
                let parties = format!(
                    "for class {self}: when selecting overriding method '{method}' the class loader {our_loader} of \
                     the selected method's type {ours}, and the class loader {their_loader} for its super type {theirs}"
                );
                (parties, format!("{our_place}; {their_place}"))
            };
            let message = format!(
                "loader constraint violation {parties} have different Class objects for the type {name} used in the \
                 signature ({places})"
            );
            t.throw(&known::LINKAGE_ERROR, message)
        })
    }
}

/// Only its own entry in the pool stands for a hidden class. The same name anywhere else is another class's, so for the
/// verifier that entry gets one that cannot be spelt.
fn renamed(file: &ClassFile) -> cupping_classfile::Result<Vec<u8>> {
    let mut class = ClassBuilder::from(file);
    let name = class.pool.push(Constant::Utf8(&[file.name()?, b".hidden"].concat()));
    class.pool.set(file.this_class, Constant::Class(name));
    class.to_bytes()
}

/// Answers the verifier's questions by loading classes.
struct Loaded<'a> {
    t: &'a Thread,
    class: &'static Class,
    /// What the class file calls itself, which for a hidden class is not its name.
    own_name: &'a [u8],
}

impl Loaded<'_> {
    fn load(&self, name: &[u8]) -> Result<&'static Class, Unloadable> {
        if name == self.own_name { Ok(self.class) } else { self.class.loader.load(self.t, name).or(Err(Unloadable)) }
    }
}

impl Hierarchy for Loaded<'_> {
    fn rules(&self) -> Rules {
        Rules::of(crate::release().feature)
    }

    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Unloadable> {
        Ok(self.load(class)?.is_interface())
    }

    fn superclasses(&mut self, class: &[u8]) -> Result<Vec<Vec<u8>>, Unloadable> {
        Ok(self.load(class)?.ancestry().skip(1).map(|ancestor| ancestor.name.to_vec()).collect())
    }

    fn is_protected_elsewhere(&mut self, member: &MemberRef<'_>, _accessor: &[u8]) -> Result<bool, Unloadable> {
        let class = self.load(member.class)?;
        let found = match member.tag {
            Tag::FieldRef => class.find_field(member.name, member.descriptor).map(|it| (it.access_flags, it.class())),
            _ => class.find_method(member.name, member.descriptor).map(|it| (it.access_flags, it.class())),
        };
        Ok(found.is_some_and(|(access, owner)| access & flags::PROTECTED != 0 && !owner.is_same_package(self.class)))
    }

    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, Unloadable> {
        let ancestor = self.load(ancestor)?;
        Ok(self.load(class)?.ancestry().skip(1).any(|it| it == ancestor))
    }
}
