//! The module system's messages to the VM.

use cupping_classfile::mutf8;
use cupping_vm::{Handle, JResult, Loader, Module, ModuleDetails, Object, Target, Thread, known, vm};

use super::loading::internal_name;
use crate::abi::{Ref, object_of};
use crate::reflect::illegal_argument;

fn module_of(t: &Thread, object: Handle) -> JResult<&'static Module> {
    Module::of(object.object()).ok_or_else(|| illegal_argument(t, "the module has not been defined"))
}

fn export(t: &Thread, from: Handle, package: Handle, target: Target) -> JResult<()> {
    let module = module_of(t, from)?;
    let Some(module_name) = &module.name else { return Ok(()) };
    let name = internal_name(package);
    let package = Loader::of(from.object().get_ref(&known::MODULE_LOADER)).find_package(&name);
    let Some(package) = package.filter(|package| package.module == module) else {
        return Err(illegal_argument(
            t,
            &format!("Package {} not found in from_module {module_name}", mutf8::lossy(&name)),
        ));
    };
    package.add_exports(target);
    Ok(())
}

jvm_functions! {
    fn JVM_DefineModule(t, module: Handle, is_open: bool, version: Ref, location: Ref, packages: Ref) -> () {
        let text = |string: Ref| object_of(string).map(Object::to_text);
        let name = text(module.get_ref(t, &known::MODULE_NAME)).ok_or_else(|| illegal_argument(t, "Module name cannot be null"))?;
        let elements = packages.into_iter().flat_map(|array| (0..array.length()).filter_map(move |it| array.element(t, it)));
        let packages: Vec<_> = elements.map(internal_name).collect();
        let loader = Loader::of(module.object().get_ref(&known::MODULE_LOADER));
        let is_reserved = |name: &&Vec<u8>| !loader.is_privileged() && (name.starts_with(b"java/") || **name == b"java");
        if let Some(package) = packages.iter().find(is_reserved).map(|name| mutf8::lossy(name).replace('/', ".")) {
            let loader = loader.describe();
            return Err(illegal_argument(t, &format!("Class loader {loader} tried to define prohibited package name: {package}")));
        }
        loader.define_module(t, module, &name, ModuleDetails { version: text(version), location: text(location), is_open }, &packages)
    }

    fn JVM_SetBootLoaderUnnamedModule(_t, module: Handle) -> () {
        vm().boot_loader().unnamed_module().bind(module.object());
        Ok(())
    }

    fn JVM_AddReadsModule(t, from: Handle, other: Ref) -> () {
        let target = other.map(|other| module_of(t, other)).transpose()?.map_or(Target::AllUnnamed, Target::One);
        module_of(t, from).map(|module| module.add_reads(target))
    }

    fn JVM_AddModuleExports(t, from: Handle, package: Handle, to: Handle) -> () {
        export(t, from, package, Target::One(module_of(t, to)?))
    }

    fn JVM_AddModuleExportsToAll(t, from: Handle, package: Handle) -> () {
        export(t, from, package, Target::Everyone)
    }

    fn JVM_AddModuleExportsToAllUnnamed(t, from: Handle, package: Handle) -> () {
        export(t, from, package, Target::AllUnnamed)
    }
}
