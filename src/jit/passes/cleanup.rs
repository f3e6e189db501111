//! Removing what has become needless.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use crate::ir::{Graph, Kind, Proof, Terminator, Test, Value};
use crate::knowledge::Knowledge;

/// Replaces each phi that merges one value with itself.
pub fn remove_trivial_phis(graph: &mut Graph) {
    let mut work: Vec<Value> = graph.blocks.iter().flat_map(|block| &block.phis).rev().copied().collect();
    // The phis to look at again once a phi has been replaced.
    let mut users: HashMap<Value, Vec<Value>> = HashMap::new();
    for &phi in &work {
        for &argument in graph[phi].arguments.iter().filter(|&&it| graph[it].kind == Kind::Phi) {
            users.entry(argument).or_default().push(phi);
        }
    }
    while let Some(phi) = work.pop() {
        let mut others = graph[phi].arguments.iter().map(|&it| graph.resolve(it)).filter(|&it| it != phi);
        let only = others.next().filter(|&first| graph.resolve(phi) == phi && others.all(|other| other == first));
        let (Some(only), Some(home)) = (only, graph[phi].block) else { continue };
        // The value has the phi's type where the paths join, or for a loop where it is entered.
        let block = &graph.blocks[home];
        let heads_loop =
            block.dominator == block.predecessors[0] && block.predecessors[1..].iter().all(|&it| it >= home);
        graph.replace(phi, only, &[Proof::Block(if heads_loop { block.dominator } else { home })]);
        let waiting = users.remove(&phi).unwrap_or_default();
        work.extend(&waiting);
        if graph[only].kind == Kind::Phi {
            users.entry(only).or_default().extend(waiting);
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
                    graph.substitute_proof(value, &knowledge.proof_of(graph, block, &test));
                    continue;
                }
                knowledge.learn(graph, block, Proof::Node(value), &test);
            } else if kind.is_pure() {
                if let Some(equivalent) = knowledge.equivalent(graph, block, kind, ty, &arguments) {
                    let proof = graph[equivalent].block.map(|_| Proof::Node(equivalent));
                    graph.replace(value, equivalent, proof.as_slice());
                    continue;
                }
                knowledge.learn_value(graph, block, value);
            }
            graph.blocks[block].nodes.push(value);
        }
        if let Terminator::Branch(test, [yes, no]) = &graph.blocks[block].terminator {
            let test = Test { arguments: test.arguments.iter().map(|&it| graph.resolve(it)).collect(), ..test.clone() };
            knowledge.learn(graph, *yes, Proof::Block(*yes), &test);
            knowledge.learn(graph, *no, Proof::Block(*no), &test.negated());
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
            for proof in &graph[value].proofs {
                if let Proof::Node(other) = proof {
                    work.push(*other);
                }
            }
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
