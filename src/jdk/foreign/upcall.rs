//! Calls from C to Java.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cupping_vm::{
    CFrame, Handle, JResult, Method, Thread, Value, c_callback, fatal, known, known_classes, known_fields, vm,
};
use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;

use super::{Place, argument, buffer_layout, places, result, types_of};
use crate::abi::{Ref, in_vm};

known_classes! {
    REGISTERS = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
}

known_fields! {
    ARGUMENTS = REGISTERS, "argRegs";
    RESULTS = REGISTERS, "retRegs";
    HANDLE_TYPE = known::METHOD_HANDLE, "type";
}

struct Upcall {
    /// A global handle to the `MethodHandle`.
    target: Handle,
    arguments: Vec<(Place, u8)>,
    results: Vec<Place>,
}

/// What one piece of code calls. Code is never freed, only given to another upcall.
type Stub = RwLock<Option<Arc<Upcall>>>;

#[derive(Default)]
struct Stubs {
    in_use: HashMap<usize, &'static Stub>,
    free: Vec<&'static Stub>,
}

static STUBS: LazyLock<Mutex<Stubs>> = LazyLock::new(Mutex::default);

/// Detaches a thread that an upcall attached, when it ends.
struct Attachment(&'static Thread);

impl Drop for Attachment {
    fn drop(&mut self) {
        if Thread::current() == Some(self.0) {
            self.0.become_running();
            self.0.detach();
        }
    }
}

thread_local! {
    static ATTACHMENT: std::cell::Cell<Option<Attachment>> = const { std::cell::Cell::new(None) };
}

natives! { NATIVES;
    fn makeUpcallStub(_t, target: Handle, _abi: Ref, registers: Handle) -> i64 {
        let field = |object: Handle, field| object.object().get_ref(field).expect("the JDK has set the field");
        let upcall = Upcall {
            target: vm().global_handles.add(target.object()),
            arguments: places(field(registers, &ARGUMENTS)).into_iter().zip(types_of(field(target, &HANDLE_TYPE)).0).collect(),
            results: places(field(registers, &RESULTS)),
        };
        let mut stubs = STUBS.lock();
        let stub = stubs.free.pop().unwrap_or_else(|| Box::leak(Box::default()));
        *stub.write() = Some(Arc::new(upcall));
        let address = c_callback(called, stub);
        stubs.in_use.insert(address, stub);
        Ok(address as i64)
    }

    fn freeUpcallStub0(_t, address: i64) -> bool {
        let mut stubs = STUBS.lock();
        let Some(stub) = stubs.in_use.remove(&(address as usize)) else { return Ok(false) };
        stub.write().take().inspect(|upcall| vm().global_handles.remove(upcall.target));
        stubs.free.push(stub);
        Ok(true)
    }
}

unsafe extern "C" fn called(stub: &Stub, frame: &mut CFrame, stack: *const u64) {
    let upcall = stub.read().clone().unwrap_or_else(|| fatal("C code has called an upcall stub whose arena is closed"));
    let t = Thread::current().unwrap_or_else(|| {
        let t = crate::jni::attach(true, None, None)
            .unwrap_or_else(|| fatal("a native thread cannot attach for an upcall"));
        ATTACHMENT.set(Some(Attachment(t)));
        t
    });
    in_vm(t, || {
        // SAFETY: the C caller passes the arguments that the upcall was made for.
        if t.scope(|| unsafe { upcall.run(t, frame, stack) }).is_err() {
            let exception = t.pending_exception().map(|exception| exception.exception_text());
            fatal(format_args!("an upcall has thrown {}", exception.unwrap_or_default()));
        }
    });
}

impl Upcall {
    /// # Safety
    /// `stack` holds the arguments that are not in registers.
    unsafe fn run(&self, t: &Thread, frame: &mut CFrame, stack: *const u64) -> JResult<()> {
        // Two vector registers are the most that a structure is returned in.
        let mut buffer = [0u64; 4];
        let mut arguments = SmallVec::<[Value; 8]>::from_slice(&[self.target.into()]);
        arguments.extend(self.arguments.iter().map(|&(place, descriptor)| {
            let word = match place {
                Place::ResultBuffer => buffer.as_mut_ptr() as u64,
                // SAFETY: the caller's promise.
                Place::Stack(index) => unsafe { *stack.add(index) },
                register => *argument(frame, register),
            };
            Value::from_word(t, descriptor, word)
        }));
        let form = self.target.object().get_ref(&known::METHOD_HANDLE_FORM);
        let entry = form.and_then(|form| form.get_ref(&known::LAMBDA_FORM_ENTRY)).and_then(Method::of_member_name);
        let value = t.call(entry.expect("a method handle has an entry"), &arguments)?;
        match self.results[..] {
            [place] => *result(frame, place) = value.to_word(),
            _ => buffer_layout(&self.results).for_each(|(place, index)| *result(frame, place) = buffer[index]),
        }
        Ok(())
    }
}
