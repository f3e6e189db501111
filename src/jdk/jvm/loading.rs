//! Finding and defining classes.

use std::sync::atomic::Ordering::Relaxed;

use cupping_classfile::descriptor::FieldType;
use cupping_classfile::mutf8;
use cupping_vm::{Class, Definition, Handle, Hidden, Loader, Package, known, vm};

use crate::abi::{Ref, buffer, object_of};
use crate::reflect::array_from;

/// The flags of `ClassLoader.defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

/// A Java string that names a class or a package, in its internal form.
pub fn internal_name(name: Handle) -> Vec<u8> {
    name.object().to_mutf8().into_iter().map(|byte| if byte == b'.' { b'/' } else { byte }).collect()
}

fn find_loaded(loader: &Loader, name: &[u8]) -> Option<&'static Class> {
    let Some(component) = FieldType::parse(name).ok().and_then(FieldType::component) else {
        return loader.find_loaded(name);
    };
    let primitive = || Some(vm().primitive(component.as_bytes()[0]));
    component.class_name().map_or_else(primitive, |name| find_loaded(loader, name))?.existing_array_class()
}

/// Where a package of the boot loader has had classes from. One that holds only generated classes is not listed.
fn location(package: &'static Package) -> Option<&'static String> {
    let of_module = package.module.details.get().and_then(|details| details.location.as_ref());
    of_module.or(package.origin.get()).filter(|_| package.has_classes.load(Relaxed))
}

jvm_functions! {
    fn JVM_FindClassFromBootLoader(t, name: &[u8]) -> Ref {
        Ok(vm().boot_loader().try_load(t, name)?.map(Class::mirror))
    }

    fn JVM_FindClassFromCaller(t, name: &[u8], initialize: bool, loader: Ref) -> Handle {
        let class = Loader::of(object_of(loader)).try_load(t, name)?;
        let class = class.ok_or_else(|| t.throw(&known::CLASS_NOT_FOUND_EXCEPTION, mutf8::lossy(name)))?;
        if initialize {
            class.initialize(t)?;
        }
        Ok(class.mirror())
    }

    fn JVM_FindLoadedClass(_t, loader: Ref, name: Ref) -> Ref {
        Ok(name.and_then(|name| find_loaded(Loader::of(object_of(loader)), &internal_name(name))).map(Class::mirror))
    }

    fn JVM_DefineClassWithSource(
        t, name: Option<&[u8]>, loader: Ref, bytes: *mut u8, length: i32, protection_domain: Ref, source: Option<&[u8]>
    ) -> Handle {
        let (plain, source) = (Definition::new(Loader::of(object_of(loader))), source.map(mutf8::lossy));
        let definition = Definition { name, protection_domain, source: source.as_deref().unwrap_or(plain.source), ..plain };
        // SAFETY: the caller passes this many bytes.
        Ok(definition.define(t, unsafe { buffer(bytes, length as usize) })?.mirror())
    }

    fn JVM_LookupDefineClass(
        t, lookup: &'static Class, name: Option<&[u8]>, bytes: *mut u8, length: i32, protection_domain: Ref,
        initialize: bool, flags: i32, class_data: Ref
    ) -> Handle {
        let nest_host = (flags & NESTMATE != 0).then(|| lookup.nest_host(t)).transpose()?;
        let hidden = (flags & HIDDEN != 0).then_some(Hidden { nest_host, is_strong: flags & STRONG != 0, class_data });
        let source = if hidden.is_some() { lookup.to_string() } else { "__JVM_LookupDefineClass__".to_owned() };
        let definition = Definition { loader: lookup.loader, name, protection_domain, hidden, source: &source };
        // SAFETY: the caller passes this many bytes.
        let class = definition.define(t, unsafe { buffer(bytes, length as usize) })?;
        if initialize { class.initialize(t) } else { class.link(t) }?;
        Ok(class.mirror())
    }

    fn JVM_GetSystemPackage(t, name: Handle) -> Ref {
        let location = vm().boot_loader().find_package(&internal_name(name)).and_then(location);
        location.map(|location| t.new_string(location)).transpose()
    }

    fn JVM_GetSystemPackages(t) -> Handle {
        let packages = vm().boot_loader().all_packages().into_iter().filter(|it| location(it).is_some() && !it.name.is_empty());
        array_from(t, known::STRING.loaded(), packages, |package| t.new_string_mutf8(package.name))
    }
}
