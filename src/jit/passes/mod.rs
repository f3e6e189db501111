//! The optimizations that need the whole graph.

mod cleanup;
mod escape;
pub mod loops;

use crate::ir::Graph;

/// Each round can free the objects that only those of the round before held.
const MAX_ESCAPE_ROUNDS: usize = 4;

pub fn run(graph: &mut Graph, removes_allocations: bool, may_hoist: bool) {
    cleanup::remove_trivial_phis(graph);
    cleanup::remove_dead_nodes(graph);
    for _ in 0..MAX_ESCAPE_ROUNDS {
        if !removes_allocations || !escape::replace_scalars(graph) {
            break;
        }
        cleanup::remove_trivial_phis(graph);
        cleanup::simplify(graph);
        cleanup::remove_dead_nodes(graph);
    }
    if loops::optimize(graph, may_hoist) {
        cleanup::simplify(graph);
    }
    cleanup::remove_scaffolding(graph);
    cleanup::remove_dead_nodes(graph);
}
