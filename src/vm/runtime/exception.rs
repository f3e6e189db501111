//! Throwing. The exception waits in the thread, so that `?` can leave any scope.

use std::fmt::Display;

use cupping_classfile::mutf8;

use crate::{Class, Handle, KnownClass, Object, Thread, backtrace, known, vm};

/// Made only by code that leaves an exception pending.
#[derive(Debug)]
pub struct Thrown(());

pub type JResult<T> = Result<T, Thrown>;

/// What the VM's own recursion must leave for the code that it calls.
const NATIVE_HEADROOM: usize = 128 * 1024;

impl Object {
    /// An exception's class and message, without running its code.
    pub fn exception_text(self) -> String {
        let message = self.get_ref(&known::THROWABLE_MESSAGE).map(|message| format!(": {}", message.to_text()));
        format!("{}{}", self.class(), message.unwrap_or_default())
    }
}

impl Thread {
    pub fn throw(&self, class: &KnownClass, message: impl Display) -> Thrown {
        self.throw_caused(class, message, None)
    }

    pub fn throw_caused(&self, class: &KnownClass, message: impl Display, cause: Option<Handle>) -> Thrown {
        self.throw_new(class.name, class.if_loaded(), Some(&message.to_string()), cause)
    }

    /// Throws an exception without a message.
    pub fn throw_bare(&self, class: &KnownClass) -> Thrown {
        self.throw_new(class.name, class.if_loaded(), None, None)
    }

    /// Throws the boot loader's class of that internal name.
    pub fn throw_named(&self, class: &str, message: &str) -> Thrown {
        self.throw_new(class, None, Some(message), None)
    }

    pub fn throw_null_pointer(&self) -> Thrown {
        self.throw_bare(&known::NULL_POINTER_EXCEPTION)
    }

    #[cold]
    fn throw_new(
        &self,
        class: &str,
        loaded: Option<&'static Class>,
        message: Option<&str>,
        cause: Option<Handle>,
    ) -> Thrown {
        if self.java_thread().is_none() && vm().threads.total_started() == 1 {
            crate::fatal(format_args!("{class} during start-up: {}", message.unwrap_or_default()));
        }
        self.pending_exception.set(None);
        self.scope(|| {
            self.throw_result((|| {
                let class = loaded.map_or_else(|| vm().boot_loader().load(self, class.as_bytes()), Ok)?;
                self.new_exception(class, message.map(|message| self.new_string(message)).transpose()?, cause)
            })())
        })
    }

    pub fn throw_object(&self, exception: Object) -> Thrown {
        self.pending_exception.set(Some(exception));
        Thrown(())
    }

    /// Throws an exception that was just made, or what making it threw.
    pub fn throw_result(&self, exception: JResult<Handle>) -> Thrown {
        exception.map_or_else(|thrown| thrown, |exception| self.throw_object(exception.object()))
    }

    /// Runs the constructor that takes a message, or with no message the one that takes nothing.
    pub fn new_exception(
        &self,
        class: &'static Class,
        message: Option<Handle>,
        cause: Option<Handle>,
    ) -> JResult<Handle> {
        class.initialize(self)?;
        let descriptor: &[u8] = if message.is_some() { b"(Ljava/lang/String;)V" } else { b"()V" };
        let Some(constructor) = class.declared_method(b"<init>", descriptor) else {
            let message = format!("{class}: method <init>{} not found", mutf8::lossy(descriptor));
            return Err(self.throw(&known::NO_SUCH_METHOD_ERROR, message));
        };
        let exception = self.construct(constructor, message.map(Into::into).as_slice())?;
        if cause.is_some() {
            exception.set_ref(&known::THROWABLE_CAUSE, cause);
        }
        Ok(exception)
    }

    /// Runs no Java code, since there is no stack for it.
    pub(crate) fn throw_stack_overflow(&self) -> Thrown {
        self.forget_scoped_values();
        self.scope(|| {
            self.throw_result(known::STACK_OVERFLOW_ERROR.load(self).and_then(|class| {
                let error = self.new_object(class)?;
                backtrace::fill(self, error).map(|()| error)
            }))
        })
    }

    /// For the VM's own recursion, whose depth a class file can choose.
    pub fn check_native_stack(&self) -> JResult<()> {
        self.check_native_stack_for(0)
    }

    pub(crate) fn check_native_stack_for(&self, bytes: usize) -> JResult<()> {
        let marker = 0u8;
        let exhausted = (&raw const marker as usize) + NATIVE_HEADROOM < self.stack_limit.get() + bytes;
        if exhausted { Err(self.throw_stack_overflow()) } else { Ok(()) }
    }

    pub fn pending_exception(&self) -> Option<Object> {
        self.pending_exception.get()
    }

    pub fn pending_is(&self, class: &KnownClass) -> bool {
        self.pending_exception().is_some_and(|exception| class.is_instance(exception))
    }

    /// `Err` if an exception is pending.
    #[inline]
    pub fn check(&self) -> JResult<()> {
        if self.pending_exception().is_some() { Err(Thrown(())) } else { Ok(()) }
    }

    /// Clears the pending exception, and returns it.
    pub fn take_exception(&self) -> Option<Handle> {
        let exception = self.pending_exception()?;
        self.pending_exception.set(None);
        Some(self.local(exception))
    }
}
