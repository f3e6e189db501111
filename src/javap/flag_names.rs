//! The names of access flags, for each thing that has them.

use cupping_classfile::flags;

pub(crate) type FlagNames = &'static [(u16, &'static str)];

macro_rules! flag_names {
    ($($set:ident: $($flag:ident)*;)*) => {
        $(pub(crate) const $set: FlagNames = &[$((flags::$flag, stringify!($flag)),)*];)*
    };
}

flag_names! {
    CLASS: PUBLIC FINAL SUPER INTERFACE ABSTRACT SYNTHETIC ANNOTATION ENUM MODULE;
    INNER_CLASS: PUBLIC PRIVATE PROTECTED STATIC FINAL SUPER INTERFACE ABSTRACT SYNTHETIC ANNOTATION ENUM;
    FIELD: PUBLIC PRIVATE PROTECTED STATIC FINAL VOLATILE TRANSIENT SYNTHETIC ENUM;
    METHOD: PUBLIC PRIVATE PROTECTED STATIC FINAL SYNCHRONIZED BRIDGE VARARGS NATIVE ABSTRACT STRICT SYNTHETIC;
    PARAMETER: FINAL MANDATED SYNTHETIC;
    MODULE: OPEN MANDATED SYNTHETIC;
    REQUIRES: TRANSITIVE STATIC_PHASE SYNTHETIC MANDATED;
    EXPORTS: MANDATED SYNTHETIC;
}

/// The names of the flags that are set.
pub(crate) fn named(set: FlagNames, access: u16) -> impl Iterator<Item = &'static str> {
    set.iter().filter(move |(bit, _)| access & bit != 0).map(|&(_, name)| name)
}

/// The bits that have no name in `set`.
pub(crate) fn unnamed(set: FlagNames, access: u16) -> u16 {
    set.iter().fold(access, |rest, (bit, _)| rest & !bit)
}
