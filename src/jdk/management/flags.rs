//! `HotSpotDiagnosticMXBean`.

use cupping_options::{Category, FlagInfo, FlagValue, Flags, Origin};
use cupping_vm::{Handle, JResult, Thread, Value, known_classes, known_methods};

use crate::abi::Ref;
use crate::diagnostics::heap_dump::{self, Request};
use crate::flags::{self, is_unlocked};
use crate::reflect::{illegal_argument, string_array};

known_classes! {
    IO_EXCEPTION = "java/io/IOException";
    FLAG = "com/sun/management/internal/Flag";
    ORIGIN = "com/sun/management/VMOption$Origin";
}

known_methods! {
    NEW_FLAG = FLAG, "<init>", "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
    ORIGIN_NAMED = ORIGIN, "valueOf", "(Ljava/lang/String;)Lcom/sun/management/VMOption$Origin;";
}

fn visible() -> impl Iterator<Item = &'static FlagInfo> {
    Flags::ALL.iter().filter(|info| is_unlocked(info))
}

fn new_flag(t: &Thread, info: &FlagInfo) -> JResult<Handle> {
    let (value, origin) = flags::read(|flags| (flags.get(info.name), flags.origin(info.name)));
    let value = match value.expect("every listed flag has a value") {
        FlagValue::Bool(value) => t.boxed(b'Z', value.into())?,
        FlagValue::Signed(value) => t.boxed(b'J', value.into())?,
        FlagValue::Unsigned(value) => t.boxed(b'J', Value::Long(value as i64))?,
        FlagValue::Double(value) => t.boxed(b'D', value.into())?,
        FlagValue::Text(value) => Some(t.new_string(&value)?),
    };
    let origin = t.new_string(match origin {
        Origin::Default => "DEFAULT",
        Origin::CommandLine => "VM_CREATION",
        Origin::Environment => "ENVIRON_VAR",
        Origin::ConfigFile => "CONFIG_FILE",
        Origin::Management => "MANAGEMENT",
        Origin::Ergonomic => "ERGONOMIC",
        Origin::AttachOnDemand => "ATTACH_ON_DEMAND",
    })?;
    let is_manageable = Value::from(info.category == Category::Manageable);
    let origin = ORIGIN_NAMED.call(t, &[origin.into()])?;
    NEW_FLAG.construct(t, &[t.new_string(info.name)?.into(), value.into(), is_manageable, is_manageable, origin])
}

fn set(t: &Thread, name: Handle, value: impl ToString) -> JResult<()> {
    flags::set(&name.object().to_text(), &value.to_string(), Origin::Management)
        .map_err(|problem| illegal_argument(t, &problem))
}

natives! { NATIVES;
    fn getAllFlagNames(t) -> Handle {
        string_array(t, visible().map(|info| info.name))
    }

    fn getInternalFlagCount(_t) -> i32 {
        Ok(visible().count() as i32)
    }

    fn getFlags(t, names: Ref, results: Handle) -> i32 {
        let is_wanted = |info: &&FlagInfo| {
            let names_it = |all: Handle, at| all.object().element(at).is_some_and(|it| it.to_text() == info.name);
            names.is_none_or(|names| (0..names.length()).any(|index| names_it(names, index)))
        };
        let wanted: Vec<_> = visible().filter(is_wanted).take(results.length()).collect();
        for (index, info) in wanted.iter().enumerate() {
            results.set_element(index, new_flag(t, info)?);
        }
        Ok(wanted.len() as i32)
    }

    fn setLongValue(t, name: Handle, value: i64) -> () {
        set(t, name, value)
    }

    fn setDoubleValue(t, name: Handle, value: f64) -> () {
        set(t, name, value)
    }

    fn setBooleanValue(t, name: Handle, value: bool) -> () {
        set(t, name, value)
    }

    fn setStringValue(t, name: Handle, value: Handle) -> () {
        set(t, name, value.object().to_text())
    }

    fn dumpHeap0(t, _bean: Ref, file: Handle, only_live: bool) -> () {
        let file = file.object().to_text();
        let written = Request { path: file.as_ref(), overwrite: false, compression: None }.write(t, !only_live);
        written.map(drop).map_err(|error| t.throw(&IO_EXCEPTION, heap_dump::describe(&error)))
    }
}
