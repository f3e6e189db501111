//! `StackWalker`, which takes frames in batches while its first call is still on the stack.

use cupping_vm::{
    Handle, JResult, Mark, Method, Object, Thread, TraceEntry, known, known_classes, known_fields, known_methods,
    release,
};

use crate::abi::Ref;
use crate::member_names::{CALLER_SENSITIVE, fill_for_method, resolved_methods};
use crate::traces::fill_element;

const CLASSES_ONLY: i32 = 0x2;
const CALLER_CLASS: i32 = 0x4;
const SHOW_HIDDEN: i32 = 0x20;
const LIVE_FRAMES: i32 = 0x100;
const HIDDEN_MEMBER: i32 = 0x40_0000;
/// The part of a frame's flags that describes its method.
const MEMBER_FLAGS: i32 = 0xff_ffff;

known_classes! {
    STACK_WALKER = "java/lang/StackWalker";
    ABSTRACT_WALKER = "java/lang/StackStreamFactory$AbstractStackWalker";
    FRAME_INFO = "java/lang/StackFrameInfo";
    CLASS_FRAME_INFO = "java/lang/ClassFrameInfo";
}

known_fields! {
    FRAME_MEMBER = FRAME_INFO, "memberName";
    FRAME_BCI = FRAME_INFO, "bci";
    FRAME_NAME = FRAME_INFO, "name";
    FRAME_TYPE = FRAME_INFO, "type";
    FRAME_TARGET = CLASS_FRAME_INFO, "classOrMemberName";
    FRAME_FLAGS = CLASS_FRAME_INFO, "flags";
}

known_methods! {
    DO_STACK_WALK = ABSTRACT_WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;";
}

type Frames<'a> = &'a mut dyn Iterator<Item = TraceEntry>;

/// Where the next frames go.
struct Batch {
    mode: i32,
    size: i32,
    start: i32,
    buffer: Handle,
}

impl Batch {
    /// Returns how many frames there were.
    fn fill(&self, t: &Thread, frames: Frames) -> JResult<i32> {
        let shows_hidden = self.mode & SHOW_HIDDEN != 0 && self.mode & CALLER_CLASS == 0;
        let room = (self.size as usize).min(self.buffer.length().saturating_sub(self.start as usize));
        let mut index = self.start as usize;
        for frame in frames.filter(|frame| shows_hidden || frame.is_shown()).take(room) {
            t.scope(|| self.describe(t, index, frame))?;
            index += 1;
        }
        Ok(index as i32 - self.start)
    }

    fn describe(&self, t: &Thread, index: usize, TraceEntry { method, bci, .. }: TraceEntry) -> JResult<()> {
        let (mirror, is_sensitive) = (method.class().mirror(), method.has_mark(Mark::CallerSensitive));
        if self.mode & CLASSES_ONLY != 0 && !release().compact_stack_walk {
            if self.mode & CALLER_CLASS != 0 && index == self.start as usize && is_sensitive {
                let message =
                    format_args!("StackWalker::getCallerClass called from @CallerSensitive '{method}' method");
                return Err(t.throw(&known::UNSUPPORTED_OPERATION_EXCEPTION, message));
            }
            self.buffer.set_element(index, mirror);
            return Ok(());
        }
        let info = self.buffer.element(t, index).ok_or_else(|| t.throw_null_pointer())?;
        if self.mode & CLASSES_ONLY == 0 {
            info.set(&FRAME_BCI, bci.map_or(0, i32::from));
        }
        if !release().compact_stack_walk {
            return fill_for_method(t, info.get_ref(t, &FRAME_MEMBER).ok_or_else(|| t.throw_null_pointer())?, method);
        }
        let marks = if is_sensitive { CALLER_SENSITIVE } else { 0 }
            | if method.has_mark(Mark::Hidden) { HIDDEN_MEMBER } else { 0 };
        info.set(&FRAME_FLAGS, info.get::<i32>(&FRAME_FLAGS) & !MEMBER_FLAGS | i32::from(method.access_flags) | marks);
        info.set_ref(
            &FRAME_TARGET,
            if self.mode & CLASSES_ONLY == 0 { resolved_methods::name_of(t, method)? } else { mirror },
        );
        Ok(())
    }

    /// Walks the frames of a continuation that is not mounted, or else the caller's.
    fn walk(&self, t: &Thread, walker: Handle, skip: i32, continuation: Ref) -> JResult<Ref> {
        if self.mode & LIVE_FRAMES != 0 {
            return Err(t.throw(&known::UNSUPPORTED_OPERATION_EXCEPTION, "cupping has no LiveStackFrame"));
        }
        let is_walker = |frame: &TraceEntry| {
            let class = frame.method.class();
            Some(class) == STACK_WALKER.if_loaded() || class.is_subtype_of(ABSTRACT_WALKER.loaded())
        };
        let mut frames: Frames = match continuation {
            Some(continuation) => {
                &mut t.frozen_trace(continuation).into_iter().skip_while(|top| top.method.name == b"doYield")
            }
            None => &mut t.frames().map(TraceEntry::of).skip_while(is_walker).skip(skip as usize),
        };
        let count = self.fill(t, frames)?;
        let third = if release().compact_stack_walk { count } else { self.size };
        let [skip, third, start, end] = [skip, third, self.start, self.start + count].map(Into::into);
        Ok(DO_STACK_WALK
            .call(t, &[walker.into(), (&raw mut frames as i64).into(), skip, third, start, end])?
            .reference())
    }

    fn go_on(&self, t: &Thread, anchor: i64) -> JResult<i32> {
        // SAFETY: the JDK passes back the anchor only on the same thread, and only during `doStackWalk`.
        self.fill(t, unsafe { *(anchor as *mut Frames) })
    }
}

fn method_of(t: &Thread, info: Object) -> JResult<&'static Method> {
    let method = match FRAME_MEMBER.if_present() {
        Some(member) => info.get_ref(member).and_then(Method::of_member_name),
        None => info.get_ref(&FRAME_TARGET).and_then(Method::of_resolved_name),
    };
    method.ok_or_else(|| t.throw_null_pointer())
}

natives! { NATIVES;
    fn callStackWalkInScope(
        t, walker: Handle, mode: i32, skip: i32, _scope: Ref, continuation: Ref, size: i32, start: i32, buffer: Handle
    ) -> Ref {
        Batch { mode, size, start, buffer }.walk(t, walker, skip, continuation)
    }

    fn fetchCountedFrames(t, _walker: Ref, mode: i32, anchor: i64, _last: i32, size: i32, start: i32, buffer: Handle) -> i32 {
        Batch { mode, size, start, buffer }.go_on(t, anchor)
    }
}

jvm_functions! {
    fn JVM_CallStackWalk(t, walker: Handle, mode: i64, skip: i32, size: i32, start: i32, buffer: Handle) -> Ref {
        Batch { mode: mode as i32, size, start, buffer }.walk(t, walker, skip, None)
    }

    fn JVM_MoreStackWalk(t, _walker: Ref, mode: i64, anchor: i64, size: i32, start: i32, buffer: Handle) -> i32 {
        Batch { mode: mode as i32, size, start, buffer }.go_on(t, anchor).map(|count| start + count)
    }

    fn JVM_SetStackWalkContinuation(t) -> () {
        Err(t.throw(&known::UNSUPPORTED_OPERATION_EXCEPTION, "cupping cannot walk nested continuations that have yielded"))
    }

    fn JVM_InitStackTraceElement(t, element: Handle, info: Handle) -> () {
        fill_element(t, element, method_of(t, info.object())?, Some(info.get::<i32>(&FRAME_BCI) as u16))
    }

    fn JVM_ExpandStackFrameInfo(t, info: Handle) -> () {
        let method = method_of(t, info.object())?;
        for (field, text) in [(&FRAME_NAME, method.name), (&FRAME_TYPE, method.descriptor)] {
            if info.object().get_ref(field).is_none() {
                info.set_ref(field, t.intern_mutf8(text)?);
            }
        }
        Ok(())
    }
}
