//! The `java.lang.Thread` of each thread that Java code did not start.

use std::sync::OnceLock;

use cupping_vm::{Handle, JResult, Thread, known, known_classes, known_fields, known_methods, vm};

use crate::abi::Ref;

const NORMAL_PRIORITY: i32 = 5;
const SERVICE_PRIORITY: i32 = 9;

known_classes! {
    THREAD_GROUP = "java/lang/ThreadGroup";
}

known_fields! {
    GROUP_PARENT = THREAD_GROUP, "parent";
}

known_methods! {
    NEW_SYSTEM_GROUP = THREAD_GROUP, "<init>", "()V";
    NEW_GROUP = THREAD_GROUP, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
    ADD_TO_GROUP = THREAD_GROUP, "add", "(Ljava/lang/Thread;)V";
    NEW_NAMED_THREAD = known::THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
    NEW_UNNAMED_THREAD = known::THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V";
}

static MAIN_GROUP: OnceLock<Handle> = OnceLock::new();

/// Makes the first thread groups, and the main thread in them.
pub fn create_main(t: &Thread) -> JResult<()> {
    let system_group = NEW_SYSTEM_GROUP.construct(t, &[])?;
    let main_group = NEW_GROUP.construct(t, &[system_group.into(), t.new_string("main")?.into()])?;
    MAIN_GROUP.get_or_init(|| vm().global_handles.add(main_group.object()));
    create_thread_object(t, Some(b"main"), main_group).map(drop)
}

fn main_group() -> Handle {
    *MAIN_GROUP.get().expect("the main thread comes first")
}

/// The constructor asks for the current thread, so the object is bound before it runs.
fn create_thread_object(t: &Thread, name: Option<&[u8]>, group: Handle) -> JResult<Handle> {
    let thread = t.new_object(known::THREAD.initialized(t)?)?;
    known::THREAD_PRIORITY.set(thread.object(), NORMAL_PRIORITY);
    t.bind(thread.object());
    known::THREAD_STATUS.set(thread.object(), 0);
    let constructor = if name.is_some() { &NEW_NAMED_THREAD } else { &NEW_UNNAMED_THREAD };
    constructor
        .call(t, &[thread.into(), group.into(), name.map(|name| t.new_string_mutf8(name)).transpose()?.into()])?;
    known::THREAD_DAEMON.set(thread.object(), t.is_daemon().into());
    t.bind(thread.object());
    Ok(thread)
}

/// Gives a thread that has just attached its `java.lang.Thread`.
pub fn adopt_thread(t: &Thread, name: Option<&[u8]>, group: Ref) -> JResult<()> {
    let group = group.unwrap_or_else(main_group);
    ADD_TO_GROUP.call(t, &[group.into(), create_thread_object(t, name, group)?.into()]).map(drop)
}

/// Starts a daemon thread of the system group that runs Rust code.
pub fn start_service_thread(t: &Thread, name: &str, body: fn(&Thread, Handle) -> JResult<()>) -> JResult<()> {
    let group = main_group().get_ref(t, &GROUP_PARENT);
    let thread = NEW_NAMED_THREAD.construct(t, &[group.into(), t.new_string(name)?.into()])?;
    known::THREAD_DAEMON.set(thread.object(), 1);
    known::THREAD_PRIORITY.set(thread.object(), SERVICE_PRIORITY);
    ADD_TO_GROUP.call(t, &[group.into(), thread.into()])?;
    t.start(thread, body)
}
