//! Cranelift as we set it up, and what we rely on in it.
//!
//! Checked against the source of 0.135:
//!
//! - It reads each setting that is made here. It never reads `enable_alias_analysis`: whenever it optimizes, it merges
//!   loads from one address and removes stores that are overwritten or that write what is there.
//! - That pass forgets what it knows at a call, an atomic instruction, a store without an alias region, and a
//!   `sequence_point`, which is no machine instruction. Ordered accesses and fences are set off by those.
//! - It never moves a load that lacks `can_move`, nor a division, so they stay below their guards.
//! - It moves and merges all pure instructions, `stack_addr` and `get_frame_pointer` among them, but not
//!   `get_pinned_reg`. A `stack_addr` that is only the address of loads and stores never reaches a register.

use std::sync::OnceLock;

use cranelift_codegen::ir::{Function, Opcode, ValueDef};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Full,
    Simple,
}

pub struct Backend {
    pub(super) verifies: bool,
    /// For each effort, made at its first compilation, which short programs never reach.
    isas: [OnceLock<Result<OwnedTargetIsa, String>>; 2],
}

impl Backend {
    pub fn new(verifies: bool) -> Backend {
        Backend { verifies, isas: Default::default() }
    }

    pub(super) fn isa(&self, effort: Effort) -> Result<OwnedTargetIsa, String> {
        let make = || {
            let mut flags = settings::builder();
            let choices = [
                ("opt_level", if effort == Effort::Full { "speed" } else { "none" }),
                ("enable_pinned_reg", "true"),
                ("preserve_frame_pointers", "true"),
                ("enable_verifier", if self.verifies { "true" } else { "false" }),
                ("unwind_info", "false"),
            ];
            choices.into_iter().try_for_each(|(name, value)| flags.set(name, value)).map_err(|it| it.to_string())?;
            cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
        };
        self.isas[effort as usize].get_or_init(make).clone()
    }
}

/// Checks in the optimized function that no call can find the thread or a stack address in a register or a spill slot,
/// where a continuation that moves the frame would miss it.
pub(super) fn check_relocatable(function: &Function) -> Result<(), String> {
    let (dfg, layout) = (&function.dfg, &function.layout);
    for block in layout.blocks() {
        let mut last_call = None;
        for user in layout.block_insts(block) {
            let opcode = dfg.insts[user].opcode();
            for (index, value) in dfg.inst_values(user).enumerate() {
                let ValueDef::Result(maker, _) = dfg.value_def(dfg.resolve_aliases(value)) else { continue };
                let is_sound = match dfg.insts[maker].opcode() {
                    Opcode::StackAddr => {
                        (opcode.can_load() != opcode.can_store()) && index == usize::from(opcode.can_store())
                    }
                    Opcode::GetPinnedReg | Opcode::GetFramePointer | Opcode::GetStackPointer => {
                        last_call.is_none_or(|call| {
                            layout.inst_block(maker) == Some(block) && layout.pp_cmp(maker, call).is_gt()
                        })
                    }
                    _ => true,
                };
                if !is_sound {
                    return Err(format!("`{}` may use an address across a call", dfg.display_inst(user)));
                }
            }
            if opcode.is_call() {
                last_call = Some(user);
            }
        }
    }
    Ok(())
}
