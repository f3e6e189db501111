//! Class data sharing, which this VM does not have. The JDK asks about it at every start.

use cupping_vm::{JResult, Thread, known};

fn unsupported(t: &Thread) -> JResult<()> {
    Err(t.throw(&known::UNSUPPORTED_OPERATION_EXCEPTION, "cupping has no class data sharing"))
}

/// Each answers false or zero, which tells the JDK that there is no archive.
macro_rules! absent {
    ($($name:ident),*) => { $(#[unsafe(no_mangle)] extern "C" fn $name() -> i64 { 0 })* };
}
absent!(
    JVM_GetCDSConfigStatus,
    JVM_NeedsClassInitBarrierForCDS,
    JVM_IsCDSDumpingEnabled,
    JVM_IsDumpingClassList,
    JVM_IsSharingEnabled,
    JVM_GetRandomSeedForDumping,
    JVM_InitializeFromArchive
);

/// The JDK calls these only when told that there is an archive.
macro_rules! refused {
    ($($name:ident),*) => { jvm_functions! { $(fn $name(t) -> usize { unsupported(t).map(|()| 0) })* } };
}
refused!(
    JVM_DefineArchivedModules,
    JVM_DumpClassListToFile,
    JVM_DumpDynamicArchive,
    JVM_LogLambdaFormInvoker,
    JVM_LookupLambdaProxyClassFromArchive,
    JVM_RegisterLambdaProxyClassForArchiving
);
