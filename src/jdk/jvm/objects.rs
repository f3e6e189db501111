//! `Object`, `String` and `Reference`.

use cupping_vm::{Handle, JResult, Thread, known};

use crate::abi::{Ref, object_of};

pub fn clone(t: &Thread, object: Handle) -> JResult<Handle> {
    if !known::CLONEABLE.is_instance(object.object()) || known::REFERENCE.is_instance(object.object()) {
        return Err(t.throw(&known::CLONE_NOT_SUPPORTED_EXCEPTION, object.class()));
    }
    t.shallow_copy(object)
}

jvm_functions! {
    fn JVM_IHashCode(t, object: Ref) -> i32 {
        Ok(object.map_or(0, |object| object.object().identity_hash(t)))
    }

    fn JVM_InternString(t, string: Ref) -> Ref {
        string.map(|string| t.intern(string)).transpose()
    }

    fn JVM_GetAndClearReferencePendingList(t) -> Ref {
        Ok(t.take_pending_references())
    }

    fn JVM_HasReferencePendingList(t) -> bool {
        Ok(t.has_pending_references())
    }

    fn JVM_WaitForReferencePendingList(t) -> () {
        t.wait_for_pending_references();
        Ok(())
    }

    fn JVM_ReferenceRefersTo(_t, reference: Handle, object: Ref) -> bool {
        Ok(reference.object().get_ref(&known::REFERENCE_REFERENT) == object_of(object))
    }

    fn JVM_PhantomReferenceRefersTo(_t, reference: Handle, object: Ref) -> bool {
        Ok(reference.object().get_ref(&known::REFERENCE_REFERENT) == object_of(object))
    }

    fn JVM_ReferenceClear(_t, reference: Handle) -> () {
        reference.set_ref(&known::REFERENCE_REFERENT, None);
        Ok(())
    }
}
