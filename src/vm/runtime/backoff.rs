//! Spinning for a lock. Each look at it takes the cache line from the owner, so a few looks with long waits between let
//! one thread work at full speed where many would slow both.

const FIRST_WAIT: u32 = 64;
const LAST_WAIT: u32 = 256;

pub(super) struct Backoff {
    pauses: u32,
}

impl Default for Backoff {
    fn default() -> Backoff {
        Backoff { pauses: FIRST_WAIT }
    }
}

impl Backoff {
    /// Waits twice as long as the last time. `false` means that blocking has become cheaper.
    pub(super) fn wait(&mut self) -> bool {
        let is_worth_it = self.pauses <= LAST_WAIT;
        if is_worth_it {
            (0..self.pauses).for_each(|_| std::hint::spin_loop());
            self.pauses *= 2;
        }
        is_worth_it
    }
}
