//! How much is allocated between young collections. Pages of Eden that are never reached take no memory, so a program
//! gets only as much of it as keeps its collections cheap.

use std::time::Instant;

const FIRST_ALLOWANCE: usize = 20 << 20;
/// The share of the time that young collections may take.
const BUDGET: f64 = 0.04;

pub struct Pacing {
    allowance: usize,
    last_pause_ended: Instant,
}

impl Pacing {
    pub fn new(collects_early: bool) -> Pacing {
        Pacing {
            allowance: if collects_early { FIRST_ALLOWANCE } else { usize::MAX },
            last_pause_ended: Instant::now(),
        }
    }

    pub fn allowance(&self) -> usize {
        self.allowance
    }

    /// It never shrinks, since pages that have been used stay resident.
    pub fn note_pause(&mut self, started: Instant, ended: Instant) {
        let share = (ended - started).div_duration_f64(ended - std::mem::replace(&mut self.last_pause_ended, ended));
        self.allowance = (self.allowance as f64 * (share / BUDGET).clamp(1.0, 1.5)) as usize;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_dear_pauses_raise_the_allowance() {
        let mut pacing = Pacing::new(true);
        let start = pacing.last_pause_ended;
        let at = |millis| start + Duration::from_millis(millis);
        pacing.note_pause(at(99), at(100));
        assert_eq!(pacing.allowance(), FIRST_ALLOWANCE);
        pacing.note_pause(at(150), at(200));
        assert_eq!(pacing.allowance(), FIRST_ALLOWANCE * 3 / 2);
    }
}
