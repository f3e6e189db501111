//! Varies how the subject compiles. It gets only flags that its own `-XX:+PrintFlagsFinal` lists.

use std::collections::HashSet;

use super::Logging;
use crate::engines::FreshEngine;
use crate::generators::Setting;
use crate::generators::dice::Dice;
use crate::{Invocation, Pair, Result};

/// When to compile: a weight, the calls until the top tier has a method, and the flags.
const SCHEDULES: [(usize, usize, &str); 9] = [
    (8, 40, "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=30"),
    (4, 60, "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=50"),
    (2, 20, "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=10"),
    (3, 80, "-Xbatch -XX:CompileThresholdScaling=0.01"),
    (1, 40, "-Xbatch -XX:CompileThresholdScaling=0.005 -XX:TieredStopAtLevel=1"),
    (1, 200, "-XX:-TieredCompilation -XX:CompileThreshold=50"),
    (1, DEFAULT_WARM_UP, "-Xbatch"),
    (2, 16, "-Xcomp -XX:-TieredCompilation"),
    (1, 16, "-Xcomp"),
];

/// Three times this is past HotSpot's own thresholds, and ours.
const DEFAULT_WARM_UP: usize = 4000;

/// How to compile: the chance in a hundred that a case has the entry, and its alternatives.
const VARIATIONS: [(usize, &str); 33] = [
    // The library's methods are still inlined, and the time goes into the generated ones.
    (85, "-XX:CompileCommand=compileonly,Test*::*"),
    (55, "-XX:-UseOnStackReplacement"),
    (5, "-XX:-Inline"),
    (10, "-XX:MaxInlineLevel=1|-XX:MaxInlineSize=200|-XX:FreqInlineSize=30"),
    (5, "-XX:-DoEscapeAnalysis|-XX:-EliminateLocks|-XX:-EliminateAllocations"),
    (40, "-XX:+StressGCM"),
    (30, "-XX:+StressLCM"),
    (35, "-XX:+StressIGVN"),
    (20, "-XX:+StressCCP"),
    (15, "-XX:+StressIncrementalInlining"),
    (15, "-XX:+StressMacroExpansion"),
    (10, "-XX:+StressUnstableIfTraps"),
    (10, "-XX:+StressLoopPeeling"),
    (10, "-XX:+AlwaysIncrementalInline"),
    (25, "-XX:LoopUnrollLimit=250|-XX:LoopUnrollLimit=1000|-XX:LoopUnrollLimit=0"),
    (15, "-XX:LoopMaxUnroll=2|-XX:LoopMaxUnroll=4|-XX:LoopMaxUnroll=8"),
    (25, "-XX:MaxVectorSize=8|-XX:MaxVectorSize=16|-XX:MaxVectorSize=32"),
    (30, "-XX:UseAVX=2|-XX:UseAVX=2|-XX:UseAVX=1|-XX:UseAVX=0"),
    (8, "-XX:+AlignVector"),
    (10, "-XX:+UseCMoveUnconditionally -XX:+UseVectorCmov|-XX:+UseCMoveUnconditionally"),
    (10, "-XX:+OptimizeFill"),
    (15, "-XX:PerMethodTrapLimit=0|-XX:PerBytecodeTrapLimit=0"),
    (8, "-XX:-UseLoopPredicate|-XX:-UseProfiledLoopPredicate"),
    (5, "-XX:-PartialPeelLoop|-XX:-LoopUnswitching|-XX:-SplitIfBlocks|-XX:-RangeCheckElimination"),
    (
        10,
        "-XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=10|-XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=1000",
    ),
    (5, "-XX:TypeProfileLevel=222"),
    (5, "-XX:-ReduceInitialCardMarks|-XX:-ReduceBulkZeroing|-XX:-ReduceFieldZeroing"),
    (5, "-XX:ArrayCopyLoadStoreMaxElem=0|-XX:ArrayCopyLoadStoreMaxElem=32"),
    (20, "-XX:-OmitStackTraceInFastThrow"),
    (5, "-XX:-UseCompressedOops"),
    (5, "-XX:+UseCompactObjectHeaders"),
    (3, "-XX:-UseTLAB"),
    (10, "-XX:NewSize=2m -XX:MaxNewSize=2m"),
];

/// Small, so that a program can fill it.
pub const HEAP_LIMIT: &str = "-Xmx24m";

/// Parts of flags that size the heap, or choose a collector that needs a larger one.
const HEAP_SETTINGS: [&str; 8] = ["-Xmx", "-Xms", "-Xmn", "HeapSize", "NewSize", "ZGC", "Shenandoah", "Epsilon"];

/// How one case is run.
#[derive(Clone, Debug)]
pub struct Mode {
    pub setting: Setting,
    pub warm_up: usize,
}

#[derive(Clone, Debug)]
pub struct Modes {
    /// The names of the subject's flags.
    listed: HashSet<String>,
    /// The flags in its command.
    own: Vec<String>,
    /// Whether those say when to compile.
    has_schedule: bool,
    /// Whether both JVMs get the [`HEAP_LIMIT`].
    pub limits_heap: bool,
}

impl Modes {
    pub fn of(Pair { subject, reference }: &Pair<FreshEngine>) -> Result<Modes> {
        let question = Invocation::new(["-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintFlagsFinal", "-version"]);
        let folder = Some(subject.support.folder().to_owned());
        let answer = subject.jvm.run(&Invocation { folder, timeout: subject.timeout, ..question })?;
        let (mut listed, mut own) = (HashSet::new(), subject.jvm.flags());
        for line in answer.stdout_text().lines() {
            let Some(name) = line.split_whitespace().nth(1) else { continue };
            // A script or the environment may have set it.
            if line.contains("{command line") || line.contains("{environment") {
                own.push(format!("-XX:{name}"));
            }
            listed.insert(name.to_owned());
        }
        let sets_heap = |flag: &String| HEAP_SETTINGS.iter().any(|setting| flag.contains(setting));
        let limits_heap = !own.iter().chain(&reference.jvm.flags()).any(sets_heap);
        Ok(Modes { listed, own, has_schedule: subject.jvm.chooses_mode(), limits_heap })
    }

    pub fn logging(&self) -> Logging {
        if self.listed.contains("LogCompilation") {
            Logging::Xml
        } else if self.listed.contains("PrintCompilation") {
            Logging::Lines
        } else {
            Logging::None
        }
    }

    pub(super) fn draw(&self, dice: &mut Dice) -> Mode {
        // A JVM that lists no flags is taken to compile by its own rules, and soon enough.
        let schedules = SCHEDULES.iter().filter(|(.., flags)| self.takes(flags));
        let &(_, mut warm_up, schedule) = dice.weighted(schedules.map(|schedule| (schedule.0, schedule)));
        let mut flags = vec![if self.listed.is_empty() { "" } else { schedule }];
        if self.has_schedule || self.listed.is_empty() {
            warm_up = self.own_warm_up();
        }
        let seed = format!("-XX:StressSeed={}", dice.roll() as u16);
        // A finding is first tried without all that comes from here on.
        let mut extras = vec!["-XX:+UnlockDiagnosticVMOptions", "-XX:CompileCommand=quiet", &seed];
        // The frame of `main` must outlast one that is left for want of memory.
        extras.push("-XX:CompileCommand=exclude,Test*::main");
        for (chance, alternatives) in VARIATIONS {
            let alternative = dice.among(alternatives.split('|')).unwrap_or_default();
            if dice.below(100) < chance && !self.listed.is_empty() {
                extras.push(alternative);
            }
        }
        // Most cases take the collector that starts soonest.
        if !self.own.iter().any(|flag| flag.ends_with("GC")) {
            extras.push(dice.pick(&["-XX:+UseSerialGC", "-XX:+UseSerialGC", "-XX:+UseG1GC", "-XX:+UseParallelGC"]));
        }
        flags.extend(extras.into_iter().filter(|extra| self.takes(extra) && !self.contradicts(extra)));
        let subject = flags.iter().flat_map(|flags| flags.split_whitespace()).map(str::to_owned).collect();
        let modes = Pair { subject, reference: vec!["-Xint".to_owned()] };
        let flags = if self.limits_heap { vec![HEAP_LIMIT.to_owned()] } else { Vec::new() };
        Mode { setting: Setting { flags, modes }, warm_up }
    }

    fn takes(&self, flags: &str) -> bool {
        flags.split(' ').filter_map(name).all(|name| self.listed.contains(name))
    }

    /// Whether the subject's command has set one of these flags.
    fn contradicts(&self, flags: &str) -> bool {
        let mut names = flags.split(' ').filter_map(name).filter(|&name| name != "CompileCommand");
        names.any(|drawn| !drawn.starts_with("Unlock") && self.own.iter().any(|flag| name(flag) == Some(drawn)))
    }

    /// The warm-up that suits the subject's own command.
    fn own_warm_up(&self) -> usize {
        let value =
            |prefix: &str| self.own.iter().rev().find_map(|flag| flag.strip_prefix(prefix)?.parse::<f64>().ok());
        let threshold = value("-XX:CompileThreshold=").unwrap_or(DEFAULT_WARM_UP as f64);
        let calls = threshold * value("-XX:CompileThresholdScaling=").unwrap_or(1.0);
        let needs_none = self.own.iter().any(|flag| flag == "-Xcomp" || flag == "-Xint");
        (if needs_none { 0 } else { calls as usize }).clamp(16, DEFAULT_WARM_UP)
    }
}

/// The name in a `-XX:` flag.
fn name(flag: &str) -> Option<&str> {
    flag.strip_prefix("-XX:")?.trim_start_matches(['+', '-']).split('=').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn modes(listed: &str, own: &str) -> Modes {
        let listed = listed.split_whitespace().map(str::to_owned).collect();
        Modes {
            listed,
            own: own.split_whitespace().map(str::to_owned).collect(),
            limits_heap: true,
            has_schedule: own.contains("Compile"),
        }
    }

    fn drawn(modes: &Modes) -> HashSet<String> {
        (0..500).flat_map(|seed| modes.draw(&mut Dice::new(seed)).setting.modes.subject).collect()
    }

    #[test]
    fn a_subject_gets_only_flags_that_it_lists_and_has_not_set() {
        let flags = drawn(&modes("StressGCM UseAVX UseG1GC", "-XX:UseAVX=1 -XX:+UseZGC"));
        assert_eq!(flags, ["-Xbatch", "-Xcomp", "-XX:+StressGCM"].map(str::to_owned).into());
        assert_eq!(drawn(&modes("", "")), HashSet::new());
    }

    #[test]
    fn the_warm_up_follows_the_subjects_own_threshold() {
        assert_eq!(modes("CompileThreshold", "-XX:CompileThreshold=300").draw(&mut Dice::new(0)).warm_up, 300);
    }
}
