//! A user's JNI library. Most of it is one native method, through which `Jni.java` calls any function of the table.
//!
//! The test supplies `table.rs`, with each function's position as the JDK's `jni.h` gives it.

#![allow(non_snake_case, non_upper_case_globals, dead_code, unsafe_op_in_unsafe_fn)]

include!(env!("JNI_TABLE"));

/// Any integer or pointer.
type Word = usize;

#[repr(C)]
#[derive(Clone, Copy)]
struct Results(Word, f64);

/// A `JNIEnv*` or a `JavaVM*`.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Table(Word);

impl Table {
    /// Integers and floats travel apart in the C convention, and a function ignores those that it does not take.
    unsafe fn call_with(self, position: usize, integers: &[Word], floats: &[f64]) -> Results {
        let function = (*(self.0 as *const *const extern "C" fn(Word, ...) -> Results)).add(position).read();
        let [a, b, c, d, e, f, g, h, i, j, k] = std::array::from_fn(|at| integers.get(at).copied().unwrap_or(0));
        let [x, y] = std::array::from_fn(|at| floats.get(at).copied().unwrap_or(0.0));
        function(self.0, a, b, c, d, e, f, g, h, i, j, k, x, y)
    }
}

macro_rules! call {
    ($table:expr, $function:expr $(, $argument:expr)*) => { $table.call_with($function, &[$($argument as Word),*], &[]).0 };
}

const ATTACH: usize = 4;
const DETACH: usize = 5;
const GET_ENV: usize = 6;
const ATTACH_AS_DAEMON: usize = 7;
const VERSION: Word = 0x10008;

/// See `Jni.call`.
#[unsafe(no_mangle)]
unsafe extern "C" fn Java_Jni_call(env: Table, _: Word, position: i32, kinds: Word, words: Word, objects: Word, result: Word) -> Word {
    let count = call!(env, GetArrayLength, kinds) as i32 as usize;
    let (mut kind, mut value) = ([0u8; 16], [0 as Word; 16]);
    call!(env, GetByteArrayRegion, kinds, 0, count, kind.as_mut_ptr());
    call!(env, GetLongArrayRegion, words, 0, count, value.as_mut_ptr());
    for index in (0..count).filter(|&index| kind[index] == b'L') {
        value[index] = call!(env, GetObjectArrayElement, objects, index);
    }
    let (mut integers, mut floats) = (Vec::new(), Vec::new());
    // A `va_list` whose registers are used up, so that all comes from the area that it points to.
    let mut list = [176 << 32 | 48, 0, 0];
    for index in 1..count {
        let rest = value[index + 1..].as_ptr() as Word;
        list[1] = rest;
        match kind[index] {
            b'F' => floats.push(f64::from_bits(value[index] as u64)),
            b'A' => integers.push(rest),
            b'V' => integers.push(list.as_mut_ptr() as Word),
            _ => integers.push(value[index]),
        }
        if matches!(kind[index], b'A' | b'V') {
            break;
        }
    }
    let results = env.call_with(position as usize, &integers, &floats);
    if call!(env, ExceptionCheck) as u8 != 0 {
        return 0;
    }
    call!(env, SetLongArrayRegion, result, 0, 2, &raw const results);
    if kind[0] == b'L' { results.0 } else { 0 }
}

/// What takes several calls within one native method.
#[unsafe(no_mangle)]
unsafe extern "C" fn Java_Jni_inSequence(env: Table, class: Word, numbers: Word, text: Word, exception: Word) -> Word {
    let mut seen = vec![call!(env, EnsureLocalCapacity, 100) as i32, call!(env, PushLocalFrame, 10) as i32];
    let inner = call!(env, NewLocalRef, text);
    let kept = call!(env, PopLocalFrame, inner);
    for _ in 0..5_000_000 {
        call!(env, DeleteLocalRef, call!(env, NewLocalRef, text));
    }
    call!(env, CallStaticVoidMethod, class, call!(env, GetStaticMethodID, class, c"collect".as_ptr(), c"()V".as_ptr()));
    seen.extend([call!(env, IsSameObject, kept, text) as u8 as i32, call!(env, GetObjectRefType, kept) as i32]);

    let (elements, characters) = (call!(env, GetPrimitiveArrayCritical, numbers, 0), call!(env, GetStringCritical, text, 0));
    *(elements as *mut i32) = (*(characters as *const u16)).into();
    call!(env, ReleaseStringCritical, text, characters);
    call!(env, ReleasePrimitiveArrayCritical, numbers, elements, 0);

    call!(env, Throw, exception);
    let thrown = call!(env, ExceptionOccurred);
    call!(env, ExceptionClear);
    seen.extend([call!(env, IsSameObject, thrown, exception), call!(env, ExceptionCheck)].map(|it| it as u8 as i32));
    call!(env, Throw, exception);
    call!(env, ExceptionDescribe);

    let array = call!(env, NewIntArray, seen.len());
    call!(env, SetIntArrayRegion, array, 0, seen.len(), seen.as_ptr());
    array
}

/// Runs `task` on native threads, all at once. Each attaches twice over, and detaches with `task` still locked.
#[unsafe(no_mangle)]
unsafe extern "C" fn Java_Jni_onNativeThreads(env: Table, _: Word, task: Word, count: i32, as_daemon: u8) -> i32 {
    let mut vm = Table(0);
    call!(env, GetJavaVM, &raw mut vm);
    let task = call!(env, NewGlobalRef, task);
    let body = move || {
        let (mut env, mut again) = (Table(0), Table(0));
        let detached = call!(vm, GET_ENV, &raw mut env, VERSION) as i32;
        let arguments = [VERSION, c"native".as_ptr() as Word, 0];
        call!(vm, if as_daemon != 0 { ATTACH_AS_DAEMON } else { ATTACH }, &raw mut env, arguments.as_ptr());
        call!(vm, ATTACH, &raw mut again, 0);
        let run = call!(env, GetMethodID, call!(env, FindClass, c"java/lang/Runnable".as_ptr()), c"run".as_ptr(), c"()V".as_ptr());
        call!(env, CallVoidMethod, task, run);
        let finds_own_class = call!(env, FindClass, c"Jni".as_ptr()) != 0;
        call!(env, MonitorEnter, task);
        detached == -2 && env.0 == again.0 && finds_own_class && call!(vm, DETACH) as i32 == 0
    };
    let threads: Vec<_> = (0..count).map(|_| std::thread::spawn(body)).collect();
    let succeeded = threads.into_iter().map(|thread| i32::from(thread.join().unwrap())).sum();
    call!(env, DeleteGlobalRef, task);
    succeeded
}

/// More arguments of each sort than there are registers, under a name that needs every escape.
#[unsafe(no_mangle)]
#[rustfmt::skip]
extern "C" fn Java_Jni_00024Inner_sum_1_04e2d__BCSIJ_3IZFDFDFDFDFD(
    _: Table, _: Word, a: i8, b: u16, c: i16, d: i32, e: i64, _: Word, z: u8,
    f: f32, g: f64, h: f32, i: f64, j: f32, k: f64, l: f32, m: f64, n: f32, o: f64,
) -> f64 {
    let terms = [a.into(), b.into(), c.into(), d.into(), e as f64, z.into(), f.into(), g, h.into(), i, j.into(), k, l.into(), m, n.into(), o];
    terms.into_iter().fold(0.0, |sum, term| 3.0 * sum + term)
}

extern "C" fn twice(_: Table, _: Word, number: i32) -> i32 {
    2 * number
}

#[unsafe(no_mangle)]
extern "C" fn Java_Jni_addressOfTwice() -> Word {
    twice as *const () as Word
}

/// Reads memory that is not there.
#[unsafe(no_mangle)]
unsafe extern "C" fn Java_Jni_crash() -> u8 {
    (8 as *const u8).read_volatile()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_OnLoad(vm: Table, _: Word) -> i32 {
    let mut env = Table(0);
    call!(vm, GET_ENV, &raw mut env, VERSION);
    let class = call!(env, FindClass, c"Jni".as_ptr());
    call!(env, SetStaticBooleanField, class, call!(env, GetStaticFieldID, class, c"isLoaded".as_ptr(), c"Z".as_ptr()), 1);
    VERSION as i32
}

/// Walks as along a list, holding two references at each step, and deleting the older.
#[unsafe(no_mangle)]
unsafe extern "C" fn Java_Edges_leapfrog(env: Table, _: Word, object: Word, steps: i32) -> Word {
    let mut current = call!(env, NewLocalRef, object);
    for _ in 0..steps {
        let next = call!(env, NewLocalRef, current);
        call!(env, DeleteLocalRef, current);
        current = next;
    }
    current
}

#[unsafe(no_mangle)]
unsafe extern "C" fn Java_Edges_buffer(env: Table, _: Word, capacity: i64) -> Word {
    call!(env, NewDirectByteBuffer, 4096, capacity)
}

static IS_TORN_DOWN: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);

#[unsafe(no_mangle)]
extern "C" fn Java_Edges_useLibrary() {
    assert!(!IS_TORN_DOWN.load(std::sync::atomic::Ordering::SeqCst), "called after the exit handler");
}

#[unsafe(no_mangle)]
unsafe extern "C" fn Java_Edges_tearDownAtExit() {
    unsafe extern "C" {
        fn atexit(handler: extern "C" fn()) -> i32;
    }
    extern "C" fn tear_down() {
        IS_TORN_DOWN.store(true, std::sync::atomic::Ordering::SeqCst);
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    atexit(tear_down);
}

/// What `-ffast-math` adds to a library, if the test asks for it.
#[unsafe(link_section = ".init_array")]
#[used]
static FLUSH_TO_ZERO: extern "C" fn() = {
    extern "C" fn turn_on() {
        if std::path::Path::new("flush-to-zero").exists() {
            unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &0x9fc0u32) };
        }
    }
    turn_on
};
