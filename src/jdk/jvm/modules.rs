//! The module system's messages to the VM.

use std::sync::OnceLock;

use cupping_classfile::mutf8;
use cupping_vm::{Handle, JResult, Loader, Module, ModuleDetails, Object, Target, Thread, known, vm};
use parking_lot::Mutex;

use super::loading::internal_name;
use crate::abi::{Ref, object_of};
use crate::reflect::{array_from, illegal_argument};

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

fn define(t: &Thread, module: Handle, is_open: bool, [version, location, packages]: [Ref; 3]) -> JResult<()> {
    let text = |string: Ref| object_of(string).map(Object::to_text);
    let name = text(module.get_ref(t, &known::MODULE_NAME))
        .ok_or_else(|| illegal_argument(t, "Module name cannot be null"))?;
    let elements =
        packages.into_iter().flat_map(|array| (0..array.length()).filter_map(move |it| array.element(t, it)));
    let packages: Vec<_> = elements.map(internal_name).collect();
    let loader = Loader::of(module.object().get_ref(&known::MODULE_LOADER));
    let is_reserved = |name: &&Vec<u8>| !loader.is_privileged() && (name.starts_with(b"java/") || **name == b"java");
    if let Some(package) = packages.iter().find(is_reserved).map(|name| mutf8::lossy(name).replace('/', ".")) {
        let loader = loader.describe();
        return Err(illegal_argument(
            t,
            &format!("Class loader {loader} tried to define prohibited package name: {package}"),
        ));
    }
    loader.define_module(
        t,
        module,
        &name,
        ModuleDetails { version: text(version), location: text(location), is_open },
        &packages,
    )
}

/// A call that changes the VM's modules. Each takes a module, and up to three more objects.
#[derive(Clone, Copy, PartialEq)]
enum Call {
    Define,
    DefineOpen,
    Read,
    Export,
    ExportToAll,
    ExportToUnnamed,
}

const CALLS: [Call; 6] =
    [Call::Define, Call::DefineOpen, Call::Read, Call::Export, Call::ExportToAll, Call::ExportToUnnamed];

type Recorded = (Call, [Ref; 4]);

/// The calls so far, with global handles, in a VM that is to save its boot layer.
static RECORD: OnceLock<Mutex<Vec<Recorded>>> = OnceLock::new();

impl Call {
    fn make(self, t: &Thread, module: Handle, rest: [Ref; 3]) -> JResult<()> {
        if let Some(record) = RECORD.get() {
            let keep = |object: Ref| object_of(object).map(|object| vm().global_handles.add(object));
            record.lock().push((self, [Some(module), rest[0], rest[1], rest[2]].map(keep)));
        }
        let required = |index: usize| rest[index].ok_or_else(|| t.throw_null_pointer());
        match self {
            Call::Define | Call::DefineOpen => define(t, module, self == Call::DefineOpen, rest),
            Call::Read => {
                let target =
                    rest[0].map(|other| module_of(t, other)).transpose()?.map_or(Target::AllUnnamed, Target::One);
                module_of(t, module).map(|module| module.add_reads(target))
            }
            Call::Export => export(t, module, required(0)?, Target::One(module_of(t, required(1)?)?)),
            Call::ExportToAll => export(t, module, required(0)?, Target::Everyone),
            Call::ExportToUnnamed => export(t, module, required(0)?, Target::AllUnnamed),
        }
    }
}

pub fn start_recording() {
    RECORD.get_or_init(Mutex::default);
}

pub fn is_recording() -> bool {
    RECORD.get().is_some()
}

/// For each kind of call, an array with the arguments of all that were made.
pub fn recorded_calls(t: &Thread) -> JResult<Handle> {
    let (record, object) =
        (RECORD.get().map(|record| record.lock().clone()).unwrap_or_default(), known::OBJECT.loaded());
    array_from(t, object, CALLS, |kind| {
        array_from(t, object, record.iter().filter(|it| it.0 == kind).flat_map(|it| it.1), Ok)
    })
}

pub fn replay(t: &Thread, calls: Handle) -> JResult<()> {
    for (call, arguments) in
        CALLS.into_iter().enumerate().filter_map(|(index, call)| Some((call, calls.element(t, index)?)))
    {
        for first in (0..arguments.length()).step_by(4) {
            t.scope(|| {
                let [module, rest @ ..] = [0, 1, 2, 3].map(|index| arguments.element(t, first + index));
                call.make(t, module.ok_or_else(|| t.throw_null_pointer())?, rest)
            })?;
        }
    }
    Ok(())
}

jvm_functions! {
    fn JVM_DefineModule(t, module: Handle, is_open: bool, version: Ref, location: Ref, packages: Ref) -> () {
        if is_open { Call::DefineOpen } else { Call::Define }.make(t, module, [version, location, packages])
    }

    fn JVM_SetBootLoaderUnnamedModule(_t, module: Handle) -> () {
        vm().boot_loader().unnamed_module().bind(module.object());
        Ok(())
    }

    fn JVM_AddReadsModule(t, from: Handle, other: Ref) -> () {
        Call::Read.make(t, from, [other, None, None])
    }

    fn JVM_AddModuleExports(t, from: Handle, package: Ref, to: Ref) -> () {
        Call::Export.make(t, from, [package, to, None])
    }

    fn JVM_AddModuleExportsToAll(t, from: Handle, package: Ref) -> () {
        Call::ExportToAll.make(t, from, [package, None, None])
    }

    fn JVM_AddModuleExportsToAllUnnamed(t, from: Handle, package: Ref) -> () {
        Call::ExportToUnnamed.make(t, from, [package, None, None])
    }
}
