//! The collector's messages, in the formats of HotSpot's Serial collector.

use std::time::Duration;

use cupping_heap::{CollectionKind, Report, Spaces, Tenuring};
use cupping_options::Level;
use cupping_vm::Extent;

use super::{log, log_at};
use crate::launch;
use crate::pools::{Collection, Pool, Snapshot, has_permanent_generation};

pub fn log_set_up() {
    // Tools that read these logs choose their parser by this line.
    log(&["gc"], Level::Info, || "Using Serial".to_owned());
    log(&["gc", "init"], Level::Info, || {
        let flags = &launch().options.flags;
        format!(
            "Version: {} (release)\nCPUs: {} available\nCompressed Oops: Enabled (Zero based)\n\
             Heap Initial Capacity: {}M\nHeap Max Capacity: {}M",
            launch().jdk.runtime_version(),
            crate::host::JVM_ActiveProcessorCount(),
            flags.initial_heap_size >> 20,
            flags.max_heap_size >> 20
        )
    });
}

pub fn log_collection(report: &Report, collection: &Collection) {
    let line = |at: Duration, tags: &[&str], level, message: &dyn Fn() -> String| {
        let numbered = || message().lines().map(|line| format!("GC({}) {line}\n", report.id)).collect();
        log_at(|| report.started + at, tags, level, numbered);
    };
    let end = report.duration;
    let title = || format!("Pause {:?} ({})", report.kind, report.cause);
    line(Duration::ZERO, &["gc", "start"], Level::Info, &title);
    if report.kind == CollectionKind::Full {
        // One pass does the work of HotSpot's last three phases.
        let phases = [("1: Mark live objects", Duration::ZERO, report.marking), ("2: Compact", report.marking, end)];
        for (name, from, to) in phases {
            line(from, &["gc", "phases", "start"], Level::Info, &|| format!("Phase {name}"));
            line(to, &["gc", "phases"], Level::Info, &|| format!("Phase {name} {}", millis(to - from)));
        }
    }
    if report.promotion_failed {
        line(end, &["gc", "promotion"], Level::Info, &|| "Promotion failed".to_owned());
    }
    if let Some(tenuring @ Tenuring { desired_survivor_size: desired, threshold, max_threshold, .. }) = &report.tenuring
    {
        let thresholds = || format!("threshold {threshold} (max threshold {max_threshold})");
        line(end, &["gc", "age"], Level::Debug, &|| {
            format!("Desired survivor size {desired} bytes, new {}", thresholds())
        });
        let after_title =
            || if cupping_vm::release().terse_heap_text { ":".to_owned() } else { format!(" with {}", thresholds()) };
        line(end, &["gc", "age"], Level::Trace, &|| format!("Age table{}\n{}", after_title(), ages(tenuring)));
    }
    let change = |name: &str, of: &dyn Fn(&Snapshot) -> Extent| {
        let [before, after] = [of(&collection.before), of(&collection.after)];
        let [before, after] = [before, after].map(|it| format!("{}K({}K)", it.used >> 10, it.committed >> 10));
        format!("{name}: {before}->{after}")
    };
    let pool = |name: &str, pool: Pool| change(name, &|it| it.of(pool));
    line(end, &["gc", "heap"], Level::Info, &|| {
        let young = change("DefNew", &|it| it.of(Pool::Eden) + it.of(Pool::Survivor));
        format!("{young} {} {}\n{}", pool("Eden", Pool::Eden), pool("From", Pool::Survivor), pool("Tenured", Pool::Old))
    });
    line(end, &["gc", "metaspace"], Level::Info, &|| {
        if has_permanent_generation() {
            return pool("Perm", Pool::Permanent);
        } else if !Pool::all().any(|pool| pool == Pool::ClassSpace) {
            return pool("Metaspace", Pool::Metaspace);
        }
        let non_class = change("NonClass", &|it| it.of(Pool::Metaspace) - it.of(Pool::ClassSpace));
        format!("{} {non_class} {}", pool("Metaspace", Pool::Metaspace), pool("Class", Pool::ClassSpace))
    });
    line(end, &["gc"], Level::Info, &|| {
        let [before, after] = [&report.before, &report.after].map(|spaces| Spaces::used(spaces) >> 20);
        format!("{} {before}M->{after}M({}M) {}", title(), report.after.committed() >> 20, millis(end))
    });
    if let Some(times) = report.cpu {
        let [user, system, real] = [times.user, times.system, end].map(|time| time.as_secs_f64());
        line(end, &["gc", "cpu"], Level::Info, &|| format!("User={user:.2}s Sys={system:.2}s Real={real:.2}s"));
    }
}

fn millis(time: Duration) -> String {
    format!("{:.3}ms", time.as_secs_f64() * 1000.0)
}

fn ages(tenuring: &Tenuring) -> String {
    let mut total = 0;
    let row = |(age, &bytes): (usize, &usize)| {
        total += bytes;
        format!("- age {age:>3}: {bytes:>10} bytes, {total:>10} total\n")
    };
    tenuring.bytes_by_age.iter().enumerate().filter(|(_, bytes)| **bytes != 0).map(row).collect()
}
