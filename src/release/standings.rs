//! The options, flags, properties and commands that releases add and remove.

use crate::Release;

/// What a release makes of an option, a `-XX` flag, a system property or a diagnostic command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Current,
    /// It works, with a warning that may name this version.
    Deprecated(&'static str),
    /// It has been ignored since this version, with a warning.
    Obsolete(&'static str),
    Unknown,
}

/// Each entry has names with spaces between.
pub(crate) type Standings = &'static [(Standing, &'static str)];

const NEW_IN_21: &str = "--finalization Thread.dump_to_file AlwaysPreTouchStacks AutoCreateSharedArchive \
    GCCardSizeInBytes LockingMode UseSystemMemoryBarrier ZCollectionIntervalMajor ZCollectionIntervalMinor \
    ZCollectionIntervalOnly ZGenerational ZYoungCompactionLimit";
const NEW_IN_25: &str = "--illegal-native-access --sun-misc-unsafe-memory-access sun.java.launcher.mode \
    Thread.vthread_pollers \
    Thread.vthread_scheduler AOTCache AOTClassLinking FullGCHeapDumpLimit ProfileExceptionHandlers \
    UseCompactObjectHeaders UserThreadWaitAttemptsAtExit";
const G1_FLAGS_GONE_IN_20: &str = "G1ConcRefinementGreenZone G1ConcRefinementRedZone G1ConcRefinementYellowZone \
    G1ConcRefinementServiceIntervalMillis G1ConcRefinementThresholdStep G1UseAdaptiveConcRefinement";
const G1_FLAGS_GONE_IN_21: &str = "G1ConcRSHotCardLimit G1UsePreventiveGC";

pub(crate) const STANDINGS_17: Standings = &[
    (Standing::Unknown, NEW_IN_21),
    (Standing::Unknown, NEW_IN_25),
    (Standing::Deprecated("13.0"), "-Xfuture"),
    (Standing::Deprecated("15.0"), "UseBiasedLocking BiasedLockingStartupDelay"),
];

pub(crate) const STANDINGS_21: Standings = &[
    (Standing::Current, NEW_IN_21),
    (Standing::Obsolete("19.0"), "RequireSharedSpaces UseSharedSpaces"),
    (Standing::Obsolete("20.0"), G1_FLAGS_GONE_IN_20),
    (Standing::Obsolete("21.0"), G1_FLAGS_GONE_IN_21),
    (Standing::Obsolete("21.0"), "java.compiler"),
    (
        Standing::Unknown,
        "AliasLevel BiasedLockingBulkRebiasThreshold BiasedLockingBulkRevokeThreshold BiasedLockingStartupDelay \
         G1EagerReclaimHumongousObjects G1EagerReclaimHumongousObjectsWithStaleRefs G1RSetRegionEntries \
         G1RSetSparseRegionEntries MinInliningThreshold PrefetchFieldsAhead UseBiasedLocking UseOptoBiasInlining",
    ),
];

pub(crate) const STANDINGS_25: Standings = &[
    (Standing::Current, NEW_IN_25),
    (Standing::Deprecated("22"), "-Xdebug"),
    (Standing::Deprecated("24.0"), "-debug -ms -mx -noclassgc -ss -verbosegc -verify -verifyremote LockingMode"),
    (Standing::Deprecated("25.0"), "UseCompressedClassPointers"),
    (Standing::Obsolete("24.0"), "ZGenerational"),
    (Standing::Obsolete("25.0"), "ZMarkStackSpaceLimit"),
    (Standing::Unknown, G1_FLAGS_GONE_IN_20),
    (Standing::Unknown, G1_FLAGS_GONE_IN_21),
    (
        Standing::Unknown,
        "-Xfuture -Xnoagent -oss AdaptiveSizePolicyCollectionCostMargin DoReserveCopyInSuperWord \
         GCLockerEdenExpansionPercent NUMAPageScanRate OldSize ParallelOldDeadWoodLimiterMean \
         ParallelOldDeadWoodLimiterStdDev RTMRetryCount RegisterFinalizersAtInit ScavengeBeforeFullGC TLABStats \
         TimeLinearScan UseCounterDecay UseHugeTLBFS UseRTMDeopt UseRTMLocking",
    ),
];

impl Release {
    pub fn standing(&self, name: &str) -> Standing {
        let mut entries = self.standings.iter().copied().flatten();
        let has_it = |names: &str| names.contains(name) && names.split(' ').any(|listed| listed == name);
        entries.find(|(_, names)| has_it(names)).map_or(Standing::Current, |&(standing, _)| standing)
    }
}
