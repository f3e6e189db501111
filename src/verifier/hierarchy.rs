//! The one way in which the verifier learns about other classes.

use cupping_classfile::{MemberRef, Rules, mutf8};

use crate::error::{Result, VerifyError, VerifyErrorKind};

/// A class could not be loaded. The hierarchy keeps the reason: in a VM, as the pending exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unloadable;

/// The classes that the class under analysis can see, by internal name.
///
/// Each question loads the classes that it names, and is asked only where HotSpot loads them too.
/// No question names an array class, or the class under analysis as `class`.
pub trait Hierarchy {
    /// Whose verifier to follow.
    fn rules(&self) -> Rules {
        Rules::default()
    }

    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Unloadable>;

    /// The names of all superclasses, nearest first.
    fn superclasses(&mut self, class: &[u8]) -> Result<Vec<Vec<u8>>, Unloadable>;

    /// Whether `member`, looked up in its class and that class's superclasses, is protected and
    /// declared outside the run-time package of `accessor`, the class under analysis.
    fn is_protected_elsewhere(&mut self, member: &MemberRef<'_>, accessor: &[u8]) -> Result<bool, Unloadable>;

    /// Whether `ancestor` is a superclass of `class`. A VM can compare classes instead of names.
    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, Unloadable> {
        Ok(self.superclasses(class)?.iter().any(|name| name == ancestor))
    }

    /// Whether `class` or a superclass of it has the name `ancestor`, if that is quicker to say than all their names.
    fn quick_descends_from(&mut self, _class: &[u8], _ancestor: &[u8]) -> Option<bool> {
        None
    }

    /// The nearest class that both are or extend, if that is quicker to say than all their superclasses.
    fn quick_common_ancestor(&mut self, _one: &[u8], _other: &[u8]) -> Option<Vec<u8>> {
        None
    }
}

/// Turns a hierarchy's failure to load `class` into the verifier's.
pub(crate) fn unloadable(class: &[u8]) -> impl FnOnce(Unloadable) -> VerifyError {
    move |_| {
        let rule = format!("the class {} is needed, and could not be loaded", mutf8::lossy(class));
        VerifyError::new(VerifyErrorKind::Unloadable(class.to_vec()), rule)
    }
}
