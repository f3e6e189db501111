//! Superinstructions. In a hot method, each run of instructions gets one handler that does them all, with no dispatch
//! between them. Only the first instruction of a run is changed, so a jump into its middle still works.

use std::sync::atomic::Ordering;

use crate::metadata::op::Form;
use crate::metadata::translation::Translation;
use crate::{Method, vm};

/// Longer runs save little more, and are less often shared between methods.
const MAX_RUN: usize = 12;
/// How many polls must land in a method before it is fused.
const HOT: u32 = 2;

/// Counts a poll that landed in the method.
pub(super) fn sample(method: &Method, translation: &Translation) {
    let heat = translation.heat.load(Ordering::Relaxed);
    if heat < HOT {
        translation.heat.store(heat + 1, Ordering::Relaxed);
        if heat + 1 == HOT {
            fuse(method, translation);
        }
    }
}

fn fuse(method: &Method, translation: &Translation) {
    let mut table = vm().handlers.lock();
    let (positions, forms): (Vec<usize>, Vec<Form>) = table.instructions(translation).into_iter().unzip();
    let mut starts = vec![false; forms.len() + 1];
    starts[0] = true;
    for (index, &position) in positions.iter().enumerate() {
        if forms[index].unresolved {
            starts[index + 1] = true;
        } else if starts[index] || translation.targets.binary_search(&(position as u32)).is_ok() {
            let mut run = 1;
            while run < MAX_RUN && forms[index + run - 1].op.falls_through() && !forms[index + run].unresolved {
                run += 1;
            }
            starts[index + run] = true;
            translation.set_word(position, table.fused(&forms[index..index + run]));
        }
    }
    // The entry stays as it is if it leads to a leaf or to compiled code.
    let before = method.full_entry.swap(translation.word(0), Ordering::AcqRel);
    let _ = method.entry.compare_exchange(before, translation.word(0), Ordering::AcqRel, Ordering::Relaxed);
}
