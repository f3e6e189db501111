//! What a constant pool entry or a dynamic call site has resolved to. The first outcome is final (JVMS 5.4.3).

use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;

use super::holder::Holder;
use crate::{Handle, JResult, Low, Slot, Thread, Thrown, known};

const UNRESOLVED: u32 = 0;
const OBJECT_ONLY: u32 = 1;
const FAILED: u32 = 2;

#[derive(Default)]
pub(crate) struct Entry {
    /// One of the constants above, or the address of a class, field or method.
    state: AtomicU32,
    /// The constant, the call's appendix, or the error.
    pub object: Slot,
}

/// Whether a `LinkageError` is kept for later attempts. HotSpot tries members again.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Failure {
    Remembered,
    /// As HotSpot does for a call site.
    RememberedWithoutCause,
    Retried,
}

impl Entry {
    /// The metadata that the entry has resolved to.
    ///
    /// # Safety
    /// The entry only ever resolves to a `T`.
    #[inline]
    pub(crate) unsafe fn metadata<T>(&self) -> Option<&'static T> {
        let state = self.state.load(Ordering::Acquire);
        // SAFETY: the caller vouches for the type.
        unsafe { Low::from_address(if state > FAILED { state } else { 0 }) }.map(Low::get)
    }

    pub(crate) fn preset<T>(&self, metadata: Low<T>) {
        self.state.store(metadata.address(), Ordering::Release);
    }

    /// Resolves the entry by `resolve`, unless it has an outcome already.
    pub(crate) fn settle<T: 'static>(
        &'static self,
        t: &Thread,
        holder: &Holder,
        failure: Failure,
        resolve: impl FnOnce() -> JResult<(Option<&'static T>, Option<Handle>)>,
    ) -> JResult<()> {
        if self.state.load(Ordering::Acquire) == UNRESOLVED {
            t.scope(|| match resolve() {
                Ok((metadata, object)) => {
                    self.publish(holder, metadata.map_or(OBJECT_ONLY, |it| Low::new(it).address()), object);
                    Ok(())
                }
                Err(thrown) if failure == Failure::Retried || !t.pending_is(&known::LINKAGE_ERROR) => Err(thrown),
                Err(thrown) if self.publish(holder, FAILED, t.pending_exception.handle()) => Err(thrown),
                Err(_) => {
                    t.take_exception();
                    Ok(())
                }
            })?;
        }
        if self.state.load(Ordering::Acquire) == FAILED { Err(t.scope(|| self.fail_again(t, failure))) } else { Ok(()) }
    }

    fn publish(&'static self, holder: &Holder, state: u32, object: Option<Handle>) -> bool {
        static PUBLISHING: Mutex<()> = Mutex::new(());
        let _publishing = PUBLISHING.lock();
        let first = self.state.load(Ordering::Relaxed) == UNRESOLVED;
        if first {
            if let Some(object) = object {
                self.object.set(Some(object.object()));
                holder.add_root(&self.object);
            }
            self.state.store(state, Ordering::Release);
        }
        first
    }

    fn fail_again(&self, t: &Thread, failure: Failure) -> Thrown {
        let error = self.object.handle().expect("a failed entry keeps its error");
        let cause = error
            .get_ref(t, &known::THROWABLE_CAUSE)
            .filter(|cause| !cause.is(error) && failure == Failure::Remembered);
        t.throw_result(t.new_exception(error.class(), error.get_ref(t, &known::THROWABLE_MESSAGE), cause))
    }
}
