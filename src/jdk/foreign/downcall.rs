//! Calls from Java to C.

use cupping_vm::{CFrame, Handle, Method, Object, Thread, Value, known_classes, known_fields};
use smallvec::SmallVec;

use super::{Place, argument, buffer_layout, places, result, types_of};
use crate::abi::Ref;

known_classes! {
    ENTRY_POINT = "jdk/internal/foreign/abi/NativeEntryPoint";
}

known_fields! {
    STUB = ENTRY_POINT, "downcallStubAddress";
}

/// What the JDK knows as a stub.
struct Downcall {
    arguments: Vec<(Place, u8)>,
    results: Vec<Place>,
    result_type: u8,
    stack_words: usize,
    /// The function is short, and may be given addresses in the heap, so no collection happens while it runs.
    is_critical: bool,
}

natives! { NATIVES;
    fn makeDowncallStub(
        _t, method_type: Handle, _abi: Ref, arguments: Handle, results: Handle, _has_buffer: bool, _captured: i32,
        may_block: bool
    ) -> i64 {
        let ((types, result_type), arguments) = (types_of(method_type.object()), places(arguments.object()));
        let stack_end = |place: &Place| if let Place::Stack(index) = place { index + 1 } else { 0 };
        let downcall = Downcall {
            stack_words: arguments.iter().map(stack_end).max().unwrap_or(0),
            arguments: arguments.into_iter().zip(types).collect(),
            results: places(results.object()),
            result_type,
            is_critical: !may_block,
        };
        Ok(Box::into_raw(Box::new(downcall)) as i64)
    }

    fn freeDowncallStub0(_t, stub: i64) -> bool {
        // SAFETY: the JDK frees each stub once, when its entry point is unreachable.
        drop(unsafe { Box::from_raw(stub as *mut Downcall) });
        Ok(true)
    }
}

/// `MethodHandle.linkToNative`, whose last argument is the entry point.
pub unsafe extern "C" fn link_to_native(t: &Thread, words: *mut u64, method: &'static Method) -> u64 {
    t.poll();
    // SAFETY: the frame has a word for each argument. They are not read again once the thread may have stopped.
    let words = unsafe { std::slice::from_raw_parts(words, method.argument_count.into()) };
    let object = |word: u64| Object::from_bits(word as u32);
    let entry_point = words.last().copied().and_then(object).expect("the JDK passes an entry point");
    // SAFETY: the field holds what `makeDowncallStub` gave, and the frame keeps the entry point reachable.
    let call = unsafe { &*(entry_point.get::<u64>(&STUB) as *const Downcall) };

    let (mut frame, mut stack) = (CFrame::default(), SmallVec::<[u64; 8]>::from_elem(0, call.stack_words));
    let (mut function, mut buffer, mut errno) = (0, 0, 0);
    for (index, &(place, descriptor)) in call.arguments.iter().enumerate() {
        let target = match place {
            Place::Offset => continue,
            Place::Function => &mut function,
            Place::ResultBuffer => &mut buffer,
            Place::ErrnoBuffer => &mut errno,
            Place::Stack(index) => &mut stack[index],
            register => argument(&mut frame, register),
        };
        *target = match descriptor {
            b'L' => (object(words[index]).map_or(0, Object::address) as u64).wrapping_add(words[index + 1]),
            _ => words[index],
        };
    }
    // SAFETY: the program has asked for this call, with these arguments and buffers, through a restricted method.
    let mut run = || unsafe {
        frame.call(function as usize, &stack);
        if errno != 0 {
            (errno as *mut i32).write_unaligned(*libc::__errno_location());
        }
        for (place, index) in buffer_layout(&call.results).filter(|_| buffer != 0) {
            (buffer as *mut u64).add(index).write_unaligned(*result(&mut frame, place));
        }
    };
    if call.is_critical {
        run()
    } else {
        t.blocking(run)
    }
    call.results.first().map_or(0, |&place| Value::from_word(t, call.result_type, *result(&mut frame, place)).to_word())
}
