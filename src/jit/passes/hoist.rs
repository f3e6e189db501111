//! Moving out of a loop what does not change in it.
//!
//! A node moves to the preheader when its arguments and its proofs are all outside the loop, so it cannot trap there. A
//! load also needs that nothing in the loop may write its place or make another thread's write visible. A guard that is
//! moved may fail where the loop would have ended before reaching it. That only deoptimizes, before the loop has done
//! anything, and the method is then compiled again without moving guards.

use hashbrown::HashSet;

use super::loops::{self, Loop};
use crate::ir::{Check, Graph, Kind, Location, Proof, Type, Value};

const VALIDITY_GUARD: Kind = Kind::Guard(Check::Invalidated, false);

/// Says whether there was any loop.
pub fn hoist(graph: &mut Graph, hoists_guards: bool) -> bool {
    let loops = loops::natural(graph);
    for current in &loops {
        hoist_validity_guards(graph, current);
        hoist_invariants(graph, current, hoists_guards);
    }
    !loops.is_empty()
}

fn hoist_invariants(graph: &mut Graph, current: &Loop, hoists_guards: bool) {
    let (preheader, exit) = (current.preheader(graph), current.entry_exit(graph).filter(|_| hoists_guards));
    let (mut written, mut other_effects) = (HashSet::new(), HashSet::new());
    for kind in current.nodes(graph).map(|value| graph[value].kind) {
        if let Kind::Store(place) = kind {
            written.insert(place.alias_class());
        }
        // Each barrier does as much to memory as a call, and one leaf as much as another.
        match kind {
            _ if kind.is_barrier() => drop(other_effects.insert(Kind::Call)),
            Kind::CallLeaf(_) if !other_effects.iter().any(|it| matches!(it, Kind::CallLeaf(_))) => {
                other_effects.insert(kind);
            }
            _ => {}
        }
    }
    for block in current.spine(graph) {
        for value in std::mem::take(&mut graph.blocks[block].nodes) {
            let may_move = match graph[value].kind {
                Kind::Guard(check, _) => check.is_pure() && exit.is_some(),
                kind @ Kind::Load(place) => {
                    !kind.has_effect()
                        && place.location != Location::Raw
                        && !written.contains(&place.alias_class())
                        && !other_effects.iter().any(|effect| effect.may_change(place))
                }
                kind => kind.is_pure(),
            };
            let moves = may_move && has_inputs_outside(graph, current, value);
            let home = if moves { preheader } else { block };
            if moves && graph[value].exit.is_some() {
                graph[value].exit = exit;
            }
            graph[value].block = Some(home);
            graph.blocks[home].nodes.push(value);
        }
    }
}

fn has_inputs_outside(graph: &Graph, current: &Loop, value: Value) -> bool {
    let is_outside = |proof: &Proof| match *proof {
        Proof::Node(other) => current.is_invariant(graph, other),
        Proof::Block(block) => !current.blocks.contains(block),
    };
    let node = &graph[value];
    node.arguments.iter().all(|&argument| current.is_invariant(graph, argument)) && node.proofs.iter().all(is_outside)
}

/// In a loop whose every safepoint exits if the code has been invalidated, one look before the loop is enough.
fn hoist_validity_guards(graph: &mut Graph, current: &Loop) {
    let kinds = || current.nodes(graph).map(|value| graph[value].kind);
    let is_worthwhile = kinds().any(|kind| kind == VALIDITY_GUARD) && !kinds().any(Kind::may_miss_invalidation);
    let Some(exit) = current.entry_exit(graph).filter(|_| is_worthwhile) else { return };
    for block in current.blocks.ones() {
        let mut nodes = std::mem::take(&mut graph.blocks[block].nodes);
        nodes.retain(|&value| graph[value].kind != VALIDITY_GUARD);
        graph.blocks[block].nodes = nodes;
    }
    let guard = graph.append(current.preheader(graph), VALIDITY_GUARD, Type::Void, &[]);
    graph[guard].exit = Some(exit);
}
