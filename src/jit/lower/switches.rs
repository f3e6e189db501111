//! Switches, as comparisons or as jump tables.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use cranelift_frontend::Switch;

use super::Lowering;
use crate::ir::{BlockId, Value};

/// Up to this many ranges are searched: the processor predicts a few branches better than one jump through a table.
const MAX_SEARCHED_RANGES: usize = 16;

impl Lowering<'_> {
    /// The keys ascend, and the default comes first among the targets.
    pub(super) fn switch(&mut self, value: Value, keys: &[i32], targets: &[BlockId]) {
        let (value, default) = (self.value(value), targets[0]);
        let cases = || keys.iter().copied().zip(targets[1..].iter().copied()).filter(|&(_, target)| target != default);
        // The lowest key of each range, and its target.
        let mut ranges = vec![(i32::MIN, default)];
        for (key, target) in cases() {
            ranges.pop_if(|last| last.0 == key);
            ranges.push((key, target));
            ranges.extend(key.checked_add(1).map(|next| (next, default)));
        }
        ranges.dedup_by_key(|range| range.1);
        if ranges.len() <= MAX_SEARCHED_RANGES {
            return self.search(value, &ranges);
        }
        // Cranelift's keys have no sign, so a run of them is kept together by counting from the lowest.
        let mut switch = Switch::new();
        cases()
            .for_each(|(key, target)| switch.set_entry((key.wrapping_sub(keys[0]) as u32).into(), self.blocks[target]));
        let lowest = self.int(keys[0]);
        let index = self.b.ins().isub(value, lowest);
        switch.emit(&mut self.b, index, self.blocks[default]);
    }

    fn search(&mut self, value: clif::Value, ranges: &[(i32, BlockId)]) {
        let (lower, upper) = ranges.split_at(ranges.len() / 2);
        if lower.is_empty() {
            self.b.ins().jump(self.blocks[upper[0].1], &[]);
            return;
        }
        let (is_lower, below) =
            (self.b.ins().icmp_imm_s(IntCC::SignedLessThan, value, i64::from(upper[0].0)), self.next_block());
        self.leave_if(is_lower, below);
        self.search(value, upper);
        self.b.switch_to_block(below);
        self.search(value, lower);
    }
}
