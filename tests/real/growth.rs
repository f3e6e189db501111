//! Judges the memory of a long run, which prints `live N KB, resident N KB` ten times.

/// The first half is the warm-up. The figures go on wandering, as caches fill and empty, but a leak lifts even
/// the least of the last three above all of that half.
#[track_caller]
pub fn assert_steady(output: &str) {
    for (column, slack_kb) in [(1, 512), (4, 4096)] {
        let figures = output.lines().take(10).map(|line| line.split(' ').nth(column).unwrap().parse::<u64>().unwrap());
        let figures: Vec<_> = figures.collect();
        assert!(*figures[7..].iter().min().unwrap() <= figures[..5].iter().max().unwrap() + slack_kb, "{output}");
    }
}
