//! Finding a native method's code, and calling it through JNI.

use std::fmt::Write;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use cupping_classfile::{flags, mutf8};
use cupping_vm::{CCall, JResult, Method, NativeFunction, Object, Thread, Value, known, known_methods};
use libloading::os::unix::Library;

use crate::abi::{Argument, Ref, object_of};

known_methods! {
    FIND_NATIVE = known::CLASS_LOADER, "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
}

/// The JDK's `libjava`, which holds natives that are needed before Java code can load a library.
pub static LIBJAVA: OnceLock<Library> = OnceLock::new();

pub fn bind(t: &Thread, method: &'static Method) -> JResult<NativeFunction> {
    Ok(crate::natives::find(t, method)?.unwrap_or(call_through_jni))
}

fn find_jni_function(t: &Thread, method: &'static Method) -> JResult<usize> {
    let class = method.class();
    let short = format!("Java_{}_{}", mangle(class.name), mangle(method.name));
    let parameters: Vec<u8> = method.signature().parameters().flat_map(|it| it.as_bytes()).copied().collect();
    let names = [format!("{short}__{}", mangle(&parameters)), short];
    let in_libjava = |name: &String| {
        // SAFETY: the symbol's address is taken, not its value.
        unsafe { LIBJAVA.get()?.get::<*const ()>(name.as_bytes()) }.ok().map(|symbol| *symbol as usize)
    };
    if let Some(function) = names.iter().rev().filter(|_| class.loader.is_boot()).find_map(in_libjava) {
        return Ok(function);
    }
    for name in names.iter().rev() {
        let (symbol, java_name) = (t.new_string(name)?.into(), t.new_string_mutf8(method.name)?.into());
        let found = FIND_NATIVE.call(t, &[class.loader.object().into(), class.mirror().into(), symbol, java_name])?;
        let found = found.to_word();
        if found != 0 {
            return Ok(found as usize);
        }
    }
    Err(t.throw(&known::UNSATISFIED_LINK_ERROR, format_args!("'{method}'")))
}

/// The JNI specification's escapes for names in symbols.
fn mangle(name: &[u8]) -> String {
    let mut mangled = String::new();
    for unit in mutf8::units(name) {
        let _ = match u8::try_from(unit).unwrap_or(0) {
            b'/' => write!(mangled, "_"),
            b'_' => write!(mangled, "_1"),
            b';' => write!(mangled, "_2"),
            b'[' => write!(mangled, "_3"),
            byte if byte.is_ascii_alphanumeric() => write!(mangled, "{}", char::from(byte)),
            _ => write!(mangled, "_0{unit:04x}"),
        };
    }
    mangled
}

unsafe extern "C" fn call_through_jni(t: &Thread, words: *mut u64, method: &'static Method) -> u64 {
    crate::abi::run_native(t, || {
        let mut function = method.jni_function.load(Ordering::Acquire);
        if function == 0 {
            function = find_jni_function(t, method)?;
            method.jni_function.store(function, Ordering::Release);
        }
        let address = |reference: Ref| reference.map_or(0, |handle| std::ptr::from_ref(handle.slot()) as u64);
        let class = method.is_static().then(|| t.local(method.class().mirror().object()));
        let mut arguments = CCall::default();
        arguments.push(std::ptr::from_ref(t) as u64, false);
        class.inspect(|_| arguments.push(address(class), false));
        for (index, descriptor) in method.argument_types().enumerate() {
            // SAFETY: the frame has a word of this type for each argument.
            let word = unsafe {
                if matches!(descriptor, b'L' | b'[') { address(Ref::read(words.add(index))) } else { *words.add(index) }
            };
            arguments.push(word, matches!(descriptor, b'F' | b'D'));
        }
        let mut call = || {
            let floor = t.handle_floor.replace(t.handles.mark());
            t.become_safe();
            // SAFETY: JNI binds a method to a function that takes these arguments.
            let (integer, float) = unsafe { arguments.call(function) };
            t.become_running();
            t.critical_regions.set(0);
            t.handle_floor.set(floor);
            t.check().map(|()| if matches!(method.result_type(), b'F' | b'D') { float } else { integer })
        };
        let result = if method.has_flag(flags::SYNCHRONIZED) {
            // SAFETY: an instance method's first word is its receiver.
            t.synchronized(class.or_else(|| unsafe { Ref::read(words) }).expect("a receiver is not null"), call)
        } else {
            call()
        }?;
        // A plain word stays in a register, where a `Value` in a `Result` would go through memory.
        Ok(match method.result_type() {
            // SAFETY: the function returns a `jobject`, and its local references last until the scope ends.
            b'L' | b'[' => Object::to_bits(object_of(unsafe { std::mem::transmute::<u64, Ref>(result) })).into(),
            descriptor => Value::from_word(t, descriptor, result).to_word() as i64,
        })
    })
}
