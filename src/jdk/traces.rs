//! The frames of a stack trace, as `StackTraceElement`s and as text.

use cupping_classfile::mutf8;
use cupping_vm::{Handle, JResult, Method, Module, Thread, TraceEntry, known, known_classes, known_fields};

use crate::reflect::{array_from, name_of};

known_classes! {
    STACK_TRACE_ELEMENT = "java/lang/StackTraceElement";
}

known_fields! {
    ELEMENT_CLASS = STACK_TRACE_ELEMENT, "declaringClassObject";
    ELEMENT_CLASS_NAME = STACK_TRACE_ELEMENT, "declaringClass";
    ELEMENT_LOADER_NAME = STACK_TRACE_ELEMENT, "classLoaderName";
    ELEMENT_MODULE_NAME = STACK_TRACE_ELEMENT, "moduleName";
    ELEMENT_MODULE_VERSION = STACK_TRACE_ELEMENT, "moduleVersion";
    ELEMENT_METHOD_NAME = STACK_TRACE_ELEMENT, "methodName";
    ELEMENT_FILE_NAME = STACK_TRACE_ELEMENT, "fileName";
    ELEMENT_LINE = STACK_TRACE_ELEMENT, "lineNumber";
    LOADER_NAME = known::CLASS_LOADER, "name";
}

/// A `StackTraceElement[]`.
pub fn new_trace(t: &Thread, entries: &[TraceEntry]) -> JResult<Handle> {
    let class = STACK_TRACE_ELEMENT.initialized(t)?;
    array_from(t, class, entries, |entry| {
        let element = t.new_object(class)?;
        fill_element(t, element, entry.method, entry.bci).map(|()| element)
    })
}

pub fn fill_element(t: &Thread, element: Handle, method: &'static Method, bci: Option<u16>) -> JResult<()> {
    let (class, module) = (method.class(), method.class().module());
    let intern = |text: Option<&[u8]>| text.map(|text| t.intern_mutf8(text)).transpose();
    let version = module.details.get().and_then(|details| details.version.as_deref());
    if class.mirror().object().get_ref(&known::CLASS_SOURCE_FILE).is_none() {
        class.mirror().set_ref(&known::CLASS_SOURCE_FILE, intern(class.source_file())?);
    }
    element.set_ref(&ELEMENT_CLASS, class.mirror());
    element.set_ref(&ELEMENT_CLASS_NAME, name_of(t, class)?);
    element.set_ref(&ELEMENT_METHOD_NAME, t.intern_mutf8(method.name)?);
    element.set_ref(&ELEMENT_LOADER_NAME, class.loader.object().and_then(|loader| loader.get_ref(t, &LOADER_NAME)));
    element.set_ref(&ELEMENT_MODULE_NAME, intern(module.name.as_deref().map(str::as_bytes))?);
    element.set_ref(&ELEMENT_MODULE_VERSION, intern(version.map(str::as_bytes))?);
    element.set_ref(&ELEMENT_FILE_NAME, class.mirror().get_ref(t, &known::CLASS_SOURCE_FILE));
    let line = bci.and_then(|bci| method.line_number(bci)).map_or(-1, i32::from);
    element.set(&ELEMENT_LINE, if method.is_native() { -2 } else { line });
    Ok(())
}

pub fn frame_line(method: &Method, bci: Option<u16>) -> String {
    let class = method.class();
    let place = match (class.source_file().map(mutf8::lossy), bci.and_then(|bci| method.line_number(bci))) {
        _ if method.is_native() => "Native Method".to_owned(),
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.to_string(),
        (None, _) => "Unknown Source".to_owned(),
    };
    let module = module_label(class.module()).map(|label| label + "/").unwrap_or_default();
    format!("\tat {class}.{}({module}{place})\n", mutf8::lossy(method.name))
}

/// `java.base@17.0.15`, or `None` for an unnamed module.
pub fn module_label(module: &Module) -> Option<String> {
    let version = module.details.get().and_then(|details| details.version.as_ref());
    module.name.as_ref().map(|name| version.map_or_else(|| name.clone(), |version| format!("{name}@{version}")))
}
