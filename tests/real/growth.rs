//! Judges the memory of a long run, which prints `live N KB, resident N KB` ten times.

/// The first half is the warm-up. What follows may wander a little, as the collector and the compiler go on working.
#[track_caller]
pub fn assert_steady(output: &str) {
    for (column, slack_kb) in [(1, 512), (4, 4096)] {
        let figures = output.lines().take(10).map(|line| line.split(' ').nth(column).unwrap().parse::<u64>().unwrap());
        let figures: Vec<_> = figures.collect();
        assert!(figures[9] <= figures[..5].iter().max().unwrap() + slack_kb, "{output}");
    }
}
