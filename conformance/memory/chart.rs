//! The geometry of the pools' drawings, on a plot of 1000 by 1000 that the page scales.

use serde::Serialize;

use super::Series;
use crate::Pair;

#[derive(Serialize)]
pub struct Chart {
    name: String,
    /// The label of the top of the plot.
    top: String,
    lines: Vec<Lines>,
}

#[derive(Serialize)]
struct Lines {
    role: &'static str,
    used: String,
    committed: String,
    duration: String,
}

/// One for each pool of either JVM. Each run fills the width, so that the shapes can be compared.
pub fn charts(pools: &Pair<Vec<Series>>) -> Vec<Chart> {
    let mut names: Vec<&str> = Vec::new();
    for pool in pools.reference.iter().chain(&pools.subject) {
        if !names.contains(&pool.name.as_str()) && !pool.used.is_empty() {
            names.push(&pool.name);
        }
    }
    names.into_iter().map(|name| chart(name, pools)).collect()
}

fn chart(name: &str, pools: &Pair<Vec<Series>>) -> Chart {
    let roles = pools.named().into_iter().rev();
    let series: Vec<_> =
        roles.filter_map(|(role, pools)| Some((role, pools.iter().find(|pool| pool.name == name)?))).collect();
    let sizes = series.iter().flat_map(|(_, series)| series.committed.iter().chain(&series.used));
    let top = sizes.copied().max().unwrap_or(0).max(1) as f64;
    let lines = series.into_iter().map(|(role, series)| {
        let end = series.microseconds.last().copied().unwrap_or(0).max(1) as f64;
        let point = |(&time, &bytes): (&i64, &i64)| {
            format!("{:.0},{:.0} ", 1000.0 * time as f64 / end, 1000.0 - 1000.0 * bytes as f64 / top)
        };
        let points = |bytes: &[i64]| series.microseconds.iter().zip(bytes).map(point).collect();
        let duration = format!("{:.2} s", end / 1e6);
        Lines { role, used: points(&series.used), committed: points(&series.committed), duration }
    });
    Chart { name: name.to_owned(), top: format!("{:.1} MiB", top / f64::from(1 << 20)), lines: lines.collect() }
}
