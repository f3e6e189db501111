//! Class initialization (JVMS 5.5).

use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Condvar, Mutex};

use crate::metadata::class::State;
use crate::{Class, Handle, JResult, Object, Thread, Thrown, known};

/// Guards every class's state. It is held only briefly, and waited on while safe.
static STATES: Mutex<()> = Mutex::new(());
static FINISHED: Condvar = Condvar::new();

impl Class {
    /// Returns when the class is initialized, or is being initialized by this thread.
    #[inline]
    pub fn initialize(&'static self, t: &Thread) -> JResult<()> {
        if self.is_initialized() || self.initializer.load(Relaxed) == t.lock_id() {
            return Ok(());
        }
        t.scope(|| self.initialize_slowly(t))
    }

    fn initialize_slowly(&'static self, t: &Thread) -> JResult<()> {
        self.link(t)?;
        let found = t.blocking(|| {
            let mut states = STATES.lock();
            t.waits.initialization.set(self);
            FINISHED.wait_while(&mut states, |()| self.state() == State::Initializing);
            t.waits.initialization.clear();
            let found = self.state();
            if found == State::Linked {
                self.set_state(State::Initializing);
                self.initializer.store(t.lock_id(), Relaxed);
            }
            found
        });
        match found {
            State::Initialized => return Ok(()),
            State::Failed => {
                let message = format_args!("Could not initialize class {self}");
                return Err(t.throw_caused(&known::NO_CLASS_DEF_FOUND_ERROR, message, self.failure.handle()));
            }
            _ => {}
        }
        let result = self.initialize_supertypes(t).and_then(|()| match self.declared_method(b"<clinit>", b"()V") {
            Some(initializer) => t.call(initializer, &[]).map(drop),
            None => Ok(()),
        });
        let exception = t.take_exception();
        if let Some(exception) = exception {
            // Without room for the record, the error that says so stands for it.
            let record = record_of(t, exception).ok().or_else(|| t.take_exception());
            self.failure.set(record.map(Handle::object));
            self.holder.add_root(&self.failure);
        }
        t.provisional_handlers.borrow_mut().clear();
        let states = STATES.lock();
        self.initializer.store(0, Relaxed);
        self.set_state(if result.is_ok() { State::Initialized } else { State::Failed });
        drop(states);
        FINISHED.notify_all();
        exception.map_or(Ok(()), |exception| Err(throw_as_error(t, exception)))
    }

    fn initialize_supertypes(&'static self, t: &Thread) -> JResult<()> {
        if self.is_interface() {
            return Ok(());
        }
        t.check_native_stack()?;
        self.superclass().map_or(Ok(()), |superclass| superclass.initialize(t))?;
        self.initialize_default_interfaces(t, &mut Vec::new())
    }

    /// Depth first, the superinterfaces that declare a method with a body.
    fn initialize_default_interfaces(&self, t: &Thread, visited: &mut Vec<&'static Class>) -> JResult<()> {
        for interface in self.interfaces() {
            if !visited.contains(&interface) {
                visited.push(interface);
                interface.initialize_default_interfaces(t, visited)?;
                if interface.methods.iter().any(|method| !method.is_abstract() && !method.is_static()) {
                    interface.initialize(t)?;
                }
            }
        }
        Ok(())
    }
}

/// A description of the exception, since the exception itself could keep other classes loaded.
fn record_of(t: &Thread, exception: Handle) -> JResult<Handle> {
    let thread = t.java_thread().and_then(|thread| thread.get_ref(&known::THREAD_NAME)).map(Object::to_text);
    let (text, thread) = (exception.object().exception_text(), thread.unwrap_or_default());
    let message = format!("Exception {text} [in thread \"{thread}\"]");
    let record =
        t.new_exception(known::EXCEPTION_IN_INITIALIZER_ERROR.load(t)?, Some(t.new_string(&message)?), None)?;
    let trace = known::THROWABLE_GET_STACK_TRACE.call(t, &[exception.into()])?;
    record.set_ref(&known::THROWABLE_STACK_TRACE, trace.reference());
    record.set_ref(&known::THROWABLE_BACKTRACE, None);
    Ok(record)
}

fn throw_as_error(t: &Thread, exception: Handle) -> Thrown {
    if known::ERROR.is_instance(exception.object()) {
        return t.throw_object(exception.object());
    }
    t.throw_result(known::NEW_EXCEPTION_IN_INITIALIZER_ERROR.construct(t, &[exception.into()]))
}
