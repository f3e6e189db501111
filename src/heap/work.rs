//! The work list of a trace.
//!
//! A stack keeps a trace depth-first, which keeps related objects together. A short queue behind it delays
//! each item, so that its object can be prefetched and several cache misses overlap.

use std::ops::Range;

use crate::memory::{SLOT_SIZE, prefetch};

const DELAY: usize = 16;
/// How much of an array is put on the stack at a time.
const SLICE: usize = 128 * SLOT_SIZE;
/// A run of slots up to this size is scanned at once, with its object.
pub const SHORT_RUN: usize = 16 * SLOT_SIZE;

#[derive(Default)]
pub struct WorkList {
    stack: Vec<usize>,
    queue: [usize; DELAY],
    head: usize,
    tail: usize,
    /// Runs of slots that are still to be scanned, each with the object that it is in.
    runs: Vec<(usize, Range<usize>)>,
}

impl WorkList {
    /// `object` is what will be read when the item's turn comes.
    #[inline(always)]
    pub fn push(&mut self, item: usize, object: usize) {
        prefetch(object);
        self.stack.push(item);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<usize> {
        while self.tail - self.head < DELAY {
            let Some(item) = self.stack.pop() else { break };
            self.queue[self.tail % DELAY] = item;
            self.tail += 1;
        }
        if self.head == self.tail {
            return None;
        }
        self.head += 1;
        Some(self.queue[(self.head - 1) % DELAY])
    }

    pub fn push_run(&mut self, object: usize, slots: Range<usize>) {
        self.runs.push((object, slots));
    }

    /// The next slice of a run, with its object.
    pub fn pop_slice(&mut self) -> Option<(usize, Range<usize>)> {
        let (object, run) = self.runs.last_mut()?;
        if run.len() <= SLICE {
            return self.runs.pop();
        }
        run.start += SLICE;
        Some((*object, run.start - SLICE..run.start))
    }
}
