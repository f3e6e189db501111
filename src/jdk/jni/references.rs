//! JNI's references, exceptions and monitors.

use std::cell::RefCell;

use cupping_vm::{Class, Handle, Thread, known, known_methods, vm};

use super::{ERROR, OK};
use crate::abi::{Ref, in_vm, object_of};
use crate::traces::frame_line;

known_methods! {
    PRINT_STACK_TRACE = known::THROWABLE, "printStackTrace", "()V";
}

thread_local! {
    /// For each `PushLocalFrame`, the floor before it and its own.
    static LOCAL_FRAMES: RefCell<Vec<(usize, usize)>> = const { RefCell::new(Vec::new()) };
}

c_functions! {
    fn Throw(t, exception: Handle) -> i32 {
        t.throw_object(exception.object());
        Ok(OK)
    }

    fn ThrowNew(t, class: &'static Class, message: Option<&[u8]>) -> i32 {
        t.take_exception();
        let message = message.map(|message| t.new_string_mutf8(message)).transpose();
        t.throw_result(message.and_then(|message| t.new_exception(class, message, None)));
        Ok(OK)
    }

    fn ExceptionOccurred(t) -> Ref {
        Ok(t.pending_exception().map(|exception| t.local(exception)))
    }

    fn ExceptionDescribe(t) -> () {
        if let Some(exception) = t.take_exception() {
            let name = t.java_thread().and_then(|thread| thread.get_ref(&known::THREAD_NAME));
            eprint!("Exception in thread \"{}\" ", name.map(|name| name.to_text()).unwrap_or_default());
            let _ = PRINT_STACK_TRACE.call(t, &[exception.into()]);
            t.take_exception();
        }
        Ok(())
    }

    fn ExceptionClear(t) -> () {
        t.take_exception();
        Ok(())
    }

    fn FatalError(t, message: &[u8]) -> () {
        println!("FATAL ERROR in native method: {}", String::from_utf8_lossy(message));
        t.frames().for_each(|frame| print!("{}", frame_line(frame.method, frame.bci())));
        crate::faults::die(libc::SIGABRT)
    }

    fn IsSameObject(_t, first: Ref, second: Ref) -> bool {
        Ok(object_of(first) == object_of(second))
    }

    fn IsVirtualThread(_t, object: Ref) -> bool {
        Ok(object_of(object).is_some_and(cupping_vm::Object::is_virtual_thread))
    }

    fn NewLocalRef(_t, object: Ref) -> Ref {
        Ok(object)
    }

    fn MonitorEnter(t, object: Handle) -> i32 {
        t.lock(object);
        Ok(OK)
    }

    fn MonitorExit(t, object: Handle) -> i32 {
        Ok(t.unlock(object).map_or(ERROR, |()| OK))
    }
}

pub extern "C" fn ExceptionCheck(t: &Thread) -> u8 {
    t.check().is_err().into()
}

pub extern "C" fn EnsureLocalCapacity(_: &Thread, capacity: i32) -> i32 {
    if (0..=65536).contains(&capacity) { OK } else { ERROR }
}

pub extern "C" fn PushLocalFrame(t: &Thread, capacity: i32) -> i32 {
    let status = EnsureLocalCapacity(t, capacity);
    if status == OK {
        let floor = t.handles.mark();
        LOCAL_FRAMES.with_borrow_mut(|frames| {
            // Frames above the present one were left behind by native methods that have returned.
            frames.truncate(frames.partition_point(|&(_, own)| own <= floor));
            frames.push((t.handle_floor.replace(floor), floor));
        });
    }
    status
}

pub extern "C" fn PopLocalFrame(t: &Thread, result: Ref) -> Ref {
    in_vm(t, || {
        let (result, floor) = (object_of(result), t.handle_floor.get());
        LOCAL_FRAMES.with_borrow_mut(|frames| {
            frames.truncate(frames.partition_point(|&(_, own)| own <= floor));
            if let Some((previous, _)) = frames.pop_if(|(_, own)| *own == floor) {
                t.handles.release(t.handle_floor.replace(previous));
            }
        });
        result.map(|result| t.handles.push_reusing(result, t.handle_floor.get()))
    })
}

pub extern "C" fn DeleteLocalRef(t: &Thread, reference: Ref) {
    in_vm(t, || reference.into_iter().for_each(|handle| t.handles.delete(handle, t.handle_floor.get())));
}

pub extern "C" fn NewGlobalRef(t: &Thread, reference: Ref) -> Ref {
    in_vm(t, || object_of(reference).map(|object| vm().global_handles.add(object)))
}

pub extern "C" fn DeleteGlobalRef(t: &Thread, reference: Ref) {
    in_vm(t, || reference.into_iter().for_each(|handle| vm().global_handles.remove(handle)));
}

pub extern "C" fn NewWeakGlobalRef(t: &Thread, reference: Ref) -> Ref {
    in_vm(t, || object_of(reference).map(|object| vm().weak_handles.add(object)))
}

pub extern "C" fn DeleteWeakGlobalRef(t: &Thread, reference: Ref) {
    in_vm(t, || reference.into_iter().for_each(|handle| vm().weak_handles.remove(handle)));
}

/// `jobjectRefType`: invalid, local, global or weak.
pub extern "C" fn GetObjectRefType(_: &Thread, reference: Ref) -> i32 {
    match reference {
        None => 0,
        Some(handle) if vm().global_handles.contains(handle) => 2,
        Some(handle) if vm().weak_handles.contains(handle) => 3,
        Some(_) => 1,
    }
}
