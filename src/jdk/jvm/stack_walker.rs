//! `StackWalker`, which takes frames in batches while its first call is still on the stack.

use cupping_vm::{Frame, Handle, JResult, Mark, Method, Thread, known, known_classes, known_fields, known_methods};

use super::stack::fill_element;
use crate::abi::Ref;
use crate::natives::method_handles::fill_for_method;

const CLASSES_ONLY: i64 = 0x2;
const CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN: i64 = 0x20;
const LIVE_FRAMES: i64 = 0x100;

known_classes! {
    STACK_WALKER = "java/lang/StackWalker";
    ABSTRACT_WALKER = "java/lang/StackStreamFactory$AbstractStackWalker";
    FRAME_INFO = "java/lang/StackFrameInfo";
}

known_fields! {
    FRAME_MEMBER = FRAME_INFO, "memberName";
    FRAME_BCI = FRAME_INFO, "bci";
}

known_methods! {
    DO_STACK_WALK = ABSTRACT_WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;";
}

/// Fills `buffer` from `start` with up to `count` frames, and returns where they end.
fn fill(
    t: &Thread,
    frames: &mut dyn Iterator<Item = Frame>,
    mode: i64,
    count: i32,
    start: i32,
    buffer: Handle,
) -> JResult<i32> {
    let shows_hidden = mode & SHOW_HIDDEN != 0 && mode & CALLER_CLASS == 0;
    let mut end = start;
    for frame in frames.filter(|frame| shows_hidden || !frame.method.has_mark(Mark::Hidden)).take(count as usize) {
        let method = frame.method;
        if mode & CLASSES_ONLY == 0 {
            t.scope(|| {
                let info = buffer.element(t, end as usize).ok_or_else(|| t.throw_null_pointer())?;
                info.set(&FRAME_BCI, frame.bci().map_or(0, i32::from));
                fill_for_method(t, info.get_ref(t, &FRAME_MEMBER).ok_or_else(|| t.throw_null_pointer())?, method)
            })?;
        } else if mode & CALLER_CLASS != 0 && end == start && method.has_mark(Mark::CallerSensitive) {
            let message = format_args!("StackWalker::getCallerClass called from @CallerSensitive '{method}' method");
            return Err(t.throw(&known::UNSUPPORTED_OPERATION_EXCEPTION, message));
        } else {
            buffer.set_element(end as usize, method.class().mirror());
        }
        end += 1;
    }
    Ok(end)
}

jvm_functions! {
    fn JVM_CallStackWalk(t, walker: Handle, mode: i64, skip: i32, count: i32, start: i32, buffer: Handle) -> Ref {
        if mode & LIVE_FRAMES != 0 {
            return Err(t.throw(&known::UNSUPPORTED_OPERATION_EXCEPTION, "cupping has no LiveStackFrame"));
        }
        let is_walker = |frame: &Frame| {
            let class = frame.method.class();
            Some(class) == STACK_WALKER.if_loaded() || class.is_subtype_of(ABSTRACT_WALKER.loaded())
        };
        let mut frames: &mut dyn Iterator<Item = Frame> = &mut t.frames().skip_while(is_walker).skip(skip as usize);
        let end = fill(t, frames, mode, count, start, buffer)?;
        let anchor = &raw mut frames as i64;
        Ok(DO_STACK_WALK.call(t, &[walker.into(), anchor.into(), skip.into(), count.into(), start.into(), end.into()])?.reference())
    }

    fn JVM_MoreStackWalk(t, _walker: Ref, mode: i64, anchor: i64, count: i32, start: i32, buffer: Handle) -> i32 {
        // SAFETY: the JDK passes back the anchor only on the same thread, and only during `doStackWalk`.
        fill(t, unsafe { *(anchor as *mut &mut dyn Iterator<Item = Frame>) }, mode, count, start, buffer)
    }

    fn JVM_InitStackTraceElement(t, element: Handle, info: Handle) -> () {
        let method = info.object().get_ref(&FRAME_MEMBER).and_then(Method::of_member_name);
        fill_element(t, element, method.ok_or_else(|| t.throw_null_pointer())?, Some(info.get::<i32>(&FRAME_BCI) as u16))
    }
}
