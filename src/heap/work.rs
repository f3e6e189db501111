//! The work list of a trace.
//!
//! A stack keeps a trace depth-first, which keeps related objects together. An item whose object is far away
//! first waits in a short queue, so that the object can be prefetched and several cache misses overlap.

use std::ops::Range;

use crate::memory::{SLOT_SIZE, prefetch};

const DELAY: usize = 16;
/// The processor's own prefetching covers an object this close to the last one.
const NEAR: usize = 1024;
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
    /// `target` is what will be read when the item's turn comes, and `source` was read just now.
    #[inline(always)]
    pub fn push(&mut self, mut item: usize, source: usize, target: usize) {
        if target.wrapping_sub(source).wrapping_add(NEAR) >= 2 * NEAR {
            prefetch(target);
            item = std::mem::replace(&mut self.queue[self.tail % DELAY], item);
            self.tail += 1;
            if self.tail - self.head <= DELAY {
                return;
            }
            self.head += 1;
        }
        self.stack.push(item);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<usize> {
        self.stack.pop().or_else(|| {
            (self.head != self.tail).then(|| {
                self.head += 1;
                self.queue[(self.head - 1) % DELAY]
            })
        })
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
