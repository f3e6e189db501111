//! The optimizations that need the whole graph. Each pass's file says why it is legal, and `file_tests` shows what it does.

mod cleanup;
mod escape;
mod hoist;
pub mod loops;
mod range_checks;
mod strip_mining;

use crate::ir::Graph;

/// Each round can free the objects that only those of the round before held.
const MAX_ESCAPE_ROUNDS: usize = 4;

/// What the passes may do to one method.
pub struct Plan {
    /// Without this, only what lowering needs is done.
    pub optimizes: bool,
    pub removes_allocations: bool,
    /// A guard may be checked before its loop, where it might fail needlessly.
    pub hoists_guards: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Pass {
    TrivialPhis,
    DeadNodes,
    Simplify,
    ScalarReplacement,
    Hoist,
    RangeChecks,
    StripMining,
    Scaffolding,
}

impl Pass {
    /// Says whether it may have left work for other passes.
    pub fn run(self, graph: &mut Graph, plan: &Plan) -> bool {
        match self {
            Pass::ScalarReplacement => return escape::replace_scalars(graph),
            Pass::Hoist => return hoist::hoist(graph, plan.hoists_guards),
            Pass::RangeChecks => return range_checks::hoist_range_checks(graph),
            Pass::TrivialPhis => cleanup::remove_trivial_phis(graph),
            Pass::DeadNodes => cleanup::remove_dead_nodes(graph),
            Pass::Simplify => cleanup::simplify(graph),
            Pass::StripMining => strip_mining::strip_mine(graph),
            Pass::Scaffolding => cleanup::remove_scaffolding(graph),
        }
        false
    }
}

/// `inspect` sees the graph after each pass, and its error ends the run.
pub fn run(
    graph: &mut Graph,
    plan: &Plan,
    inspect: &mut dyn FnMut(Pass, &Graph) -> Result<(), String>,
) -> Result<(), String> {
    let mut run = |pass: Pass| {
        let has_changed = pass.run(graph, plan);
        inspect(pass, graph).map(|()| has_changed)
    };
    if plan.optimizes {
        run(Pass::TrivialPhis)?;
        run(Pass::DeadNodes)?;
        for _ in 0..MAX_ESCAPE_ROUNDS {
            if !plan.removes_allocations || !run(Pass::ScalarReplacement)? {
                break;
            }
            run(Pass::Simplify)?;
            run(Pass::DeadNodes)?;
        }
        let has_loops = run(Pass::Hoist)?;
        if has_loops {
            if plan.hoists_guards && run(Pass::RangeChecks)? {
                run(Pass::Hoist)?;
            }
            run(Pass::StripMining)?;
            run(Pass::Simplify)?;
        }
    }
    run(Pass::Scaffolding)?;
    run(Pass::DeadNodes).map(drop)
}
