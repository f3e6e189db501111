//! HotSpot's class data sharing, which the JDK asks about at every start. Our archive needs little of it.

use cupping_vm::{JResult, Thread, known};

fn unsupported(t: &Thread) -> JResult<()> {
    Err(t.throw(&known::UNSUPPORTED_OPERATION_EXCEPTION, "cupping has no class data sharing"))
}

/// Each answers false or zero, which tells the JDK that there is no archive.
macro_rules! absent {
    ($($name:ident),*) => { $(#[unsafe(no_mangle)] extern "C" fn $name() -> i64 { 0 })* };
}
absent!(
    JVM_NeedsClassInitBarrierForCDS,
    JVM_IsCDSDumpingEnabled,
    JVM_IsDumpingClassList,
    JVM_IsSharingEnabled,
    JVM_GetRandomSeedForDumping,
    JVM_InitializeFromArchive
);

/// Newer JDKs set their boot layer aside only if they are told that an archive is being made.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetCDSConfigStatus() -> i32 {
    const IS_DUMPING_STATIC_ARCHIVE: i32 = 4;
    if super::modules::is_recording() { IS_DUMPING_STATIC_ARCHIVE } else { 0 }
}

/// The JDK calls these only when told that there is an archive.
macro_rules! refused {
    ($($name:ident),*) => { jvm_functions! { $(fn $name(t) -> usize { unsupported(t).map(|()| 0) })* } };
}
refused!(
    JVM_DumpClassListToFile,
    JVM_DumpDynamicArchive,
    JVM_LogLambdaFormInvoker,
    JVM_LookupLambdaProxyClassFromArchive,
    JVM_RegisterLambdaProxyClassForArchiving
);
