//! Stack traces, and the walks that find callers for security's sake.

use cupping_vm::{
    Class, Handle, JResult, Loader, Mark, Thread, TraceEntry, backtrace, known, known_classes, known_fields,
};

use crate::abi::Ref;
use crate::launch;
use crate::reflect::{array_from, class_array};
use crate::traces::fill_element;

known_classes! {
    ACCESS_CONTROLLER = "java/security/AccessController";
    ACCESS_CONTROL_CONTEXT = "java/security/AccessControlContext";
    PROTECTION_DOMAIN = "java/security/ProtectionDomain";
}

known_fields! {
    INHERITED_CONTEXT = known::THREAD, "inheritedAccessControlContext";
    CONTEXT_DOMAINS = ACCESS_CONTROL_CONTEXT, "context";
    CONTEXT_PRIVILEGED_CONTEXT = ACCESS_CONTROL_CONTEXT, "privilegedContext";
    CONTEXT_IS_PRIVILEGED = ACCESS_CONTROL_CONTEXT, "isPrivileged";
    CONTEXT_IS_AUTHORIZED = ACCESS_CONTROL_CONTEXT, "isAuthorized";
}

pub fn fill_in_stack_trace(t: &Thread, throwable: Handle) -> JResult<()> {
    // An exception without a trace is better than an `OutOfMemoryError` in its place.
    if launch().options.flags.stack_trace_in_throwable && backtrace::fill(t, throwable).is_err() {
        t.take_exception();
    }
    Ok(())
}

pub fn caller_class(t: &Thread) -> JResult<Ref> {
    let mut frames = t.frames().skip(1);
    if frames.next().is_some_and(|frame| !frame.method.has_mark(Mark::CallerSensitive)) {
        return Err(t.throw(&known::INTERNAL_ERROR, "CallerSensitive annotation expected at frame 1"));
    }
    Ok(frames.find(|frame| !frame.method.is_relay()).map(|frame| frame.method.class().mirror()))
}

fn fill_elements(t: &Thread, elements: Handle, entries: Vec<TraceEntry>) -> JResult<()> {
    for (index, entry) in entries.into_iter().enumerate().take(elements.length()) {
        t.scope(|| {
            fill_element(t, elements.element(t, index).ok_or_else(|| t.throw_null_pointer())?, entry.method, entry.bci)
        })?;
    }
    Ok(())
}

natives! { NATIVES;
    fn initElementsFromBacktrace(t, elements: Handle, backtrace: Handle) -> () {
        fill_elements(t, elements, backtrace::entries_in(Some(backtrace.object())))
    }
}

jvm_functions! {
    fn JVM_FillInStackTrace(t, throwable: Handle) -> () {
        fill_in_stack_trace(t, throwable)
    }

    fn JVM_InitStackTraceElementArray(t, elements: Handle, throwable: Handle) -> () {
        fill_elements(t, elements, backtrace::entries(throwable.object()))
    }

    fn JVM_GetExtendedNPEMessage(t, exception: Handle) -> Ref {
        let wanted = crate::flags::read(|flags| flags.show_code_details_in_exception_messages);
        let top = backtrace::entries(exception.object()).into_iter().next().filter(|top| wanted && !top.under_hidden_frame);
        top.and_then(|top| crate::null_message::describe(top.method, top.bci?.into())).map(|text| t.new_string(&text)).transpose()
    }

    fn JVM_GetCallerClass(t) -> Ref {
        caller_class(t)
    }

    fn JVM_GetClassContext(t) -> Handle {
        class_array(t, t.frames().filter(|frame| !frame.method.is_relay() && !frame.method.is_native()).map(|it| it.method.class()))
    }

    fn JVM_LatestUserDefinedLoader(t) -> Ref {
        let classes = t.frames().map(|frame| frame.method.class()).filter(|class| !class.is_reflection_accessor());
        Ok(classes.map(|class| class.loader).find(|loader| !loader.is_privileged()).and_then(Loader::object))
    }

    fn JVM_GetInheritedAccessControlContext(t) -> Ref {
        Ok(t.current_thread().and_then(|thread| t.local(thread).get_ref(t, &INHERITED_CONTEXT)))
    }

    /// The protection domains on the stack, down to the caller of the newest privileged action.
    fn JVM_GetStackAccessControlContext(t) -> Ref {
        let mut domains: Vec<Handle> = Vec::new();
        let mut privileged = None;
        for frame in t.frames() {
            let mut class = frame.method.class();
            if Some(class) == ACCESS_CONTROLLER.if_loaded() && frame.method.name == b"executePrivileged" {
                privileged = Some(frame.reference_argument(1).map(|context| t.local(context)));
                class = frame.reference_argument(2).map_or(class, Class::of_mirror);
            }
            let domain = class.mirror().get_ref(t, &known::CLASS_PROTECTION_DOMAIN);
            domains.extend(domain.filter(|&domain| domains.last().is_none_or(|last| !last.is(domain))));
            if privileged.is_some() {
                break;
            }
        }
        if domains.is_empty() && matches!(privileged, Some(None)) {
            return Ok(None);
        }
        let context = t.new_object(ACCESS_CONTROL_CONTEXT.initialized(t)?)?;
        if !domains.is_empty() {
            context.set_ref(&CONTEXT_DOMAINS, array_from(t, PROTECTION_DOMAIN.load(t)?, domains, Ok)?);
        }
        context.set_ref(&CONTEXT_PRIVILEGED_CONTEXT, privileged.flatten());
        context.set(&CONTEXT_IS_PRIVILEGED, u8::from(privileged.is_some()));
        context.set(&CONTEXT_IS_AUTHORIZED, 1u8);
        Ok(Some(context))
    }
}
