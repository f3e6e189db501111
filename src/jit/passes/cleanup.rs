//! Removing what has become needless.

use fixedbitset::FixedBitSet;

use crate::ir::{Graph, Kind, Terminator, Test, Value};
use crate::simplify::Knowledge;

/// Replaces each phi that merges one value with itself.
pub fn remove_trivial_phis(graph: &mut Graph) {
    let phis: Vec<Value> = graph.blocks.iter().flat_map(|block| &block.phis).copied().collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &phi in &phis {
            let mut others = graph[phi].arguments.iter().map(|&it| graph.resolve(it)).filter(|&it| it != phi);
            let only = others.next().filter(|&first| graph.resolve(phi) == phi && others.all(|other| other == first));
            if let Some(only) = only {
                graph.replace(phi, only);
                changed = true;
            }
        }
    }
    graph.apply_replacements();
}

/// Folds nodes and removes guards again, with what other passes have brought to light.
pub fn simplify(graph: &mut Graph) {
    let mut knowledge = Knowledge::default();
    for block in 0..graph.blocks.len() {
        for value in std::mem::take(&mut graph.blocks[block].nodes) {
            let arguments: crate::ir::Arguments = graph[value].arguments.iter().map(|&it| graph.resolve(it)).collect();
            graph[value].arguments.clone_from(&arguments);
            let (kind, ty) = (graph[value].kind, graph[value].ty);
            if let Kind::Guard(check, holds) = kind {
                let test = Test { check, arguments, holds };
                if knowledge.decide(graph, block, &test) == Some(true) {
                    continue;
                }
                knowledge.learn(graph, block, &test);
            } else if kind.is_pure() {
                if let Some(equivalent) = knowledge.equivalent(graph, block, kind, ty, &arguments) {
                    graph.replace(value, equivalent);
                    continue;
                }
                knowledge.learn_value(graph, block, value);
            }
            graph.blocks[block].nodes.push(value);
        }
        if let Terminator::Branch(test, [yes, no]) = &graph.blocks[block].terminator {
            let test = Test { arguments: test.arguments.iter().map(|&it| graph.resolve(it)).collect(), ..test.clone() };
            knowledge.learn(graph, *yes, &test);
            knowledge.learn(graph, *no, &test.negated());
        }
    }
    graph.apply_replacements();
}

/// Removes what was there only for the passes' sake, and the entry's checks if nothing is called.
pub fn remove_scaffolding(graph: &mut Graph) {
    let Graph { nodes, blocks, .. } = graph;
    let calls = blocks.iter().flat_map(|block| &block.nodes).any(|value| nodes[value.0 as usize].kind == Kind::Call);
    for block in blocks {
        block.nodes.retain(|value| {
            let node = &mut nodes[value.0 as usize];
            if node.kind == Kind::Unlock {
                node.arguments.clear();
            }
            node.kind != Kind::Anchor && (calls || node.kind != Kind::Enter)
        });
    }
}

pub fn remove_dead_nodes(graph: &mut Graph) {
    let (mut live, mut live_exits) =
        (FixedBitSet::with_capacity(graph.nodes.len()), FixedBitSet::with_capacity(graph.exits.len()));
    let mut work: Vec<Value> = Vec::new();
    let mut reach_exit = |exit: Option<usize>, work: &mut Vec<Value>| {
        work.extend(exit.filter(|&exit| !live_exits.put(exit)).into_iter().flat_map(|exit| graph.exit_uses(exit)));
    };
    for block in &graph.blocks {
        work.extend(
            block.nodes.iter().filter(|&&value| graph[value].kind.has_effect()).chain(block.terminator.arguments()),
        );
        reach_exit(block.terminator.exit(), &mut work);
    }
    while let Some(value) = work.pop() {
        if !live.put(value.0 as usize) {
            work.extend(&graph[value].arguments);
            reach_exit(graph[value].exit, &mut work);
        }
    }
    for block in &mut graph.blocks {
        block.phis.retain(|value| live.contains(value.0 as usize));
        block.nodes.retain(|value| live.contains(value.0 as usize));
    }
    for exit in live_exits.zeroes() {
        graph.exits[exit].frames.clear();
        graph.exits[exit].objects.clear();
    }
}
