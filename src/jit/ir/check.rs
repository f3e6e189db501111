//! The checker: what must be true of the graph between any two passes.

use cupping_vm::compiler::{ExitKind, IntegerOp};

use super::{BlockId, ExitId, Graph, Kind, Location, Proof, Requirement, Terminator, Type, Value};

type Checked = Result<(), String>;

/// A block, and how many of its phis and nodes come before the point.
type Point = (BlockId, usize);

/// The error describes the first fault.
pub fn check(graph: &Graph) -> Checked {
    let mut checker = Checker { graph, points: vec![None; graph.nodes.len()] };
    for (id, block) in graph.blocks.iter().enumerate() {
        for (index, &value) in block.phis.iter().chain(&block.nodes).enumerate() {
            let was_listed = checker.points[value.0 as usize].replace((id, index)).is_some();
            require(!was_listed && graph[value].block == Some(id), || format!("v{} is not only in b{id}", value.0))?;
        }
        checker.edges(id).map_err(|fault| format!("b{id} {fault}"))?;
    }
    for (id, block) in graph.blocks.iter().enumerate() {
        for (index, &value) in block.phis.iter().chain(&block.nodes).enumerate() {
            let checked =
                if index < block.phis.len() { checker.phi(id, value) } else { checker.node(value, (id, index)) };
            checked.map_err(|fault| format!("`{}` {fault}", graph.node_text(value)))?;
        }
        checker.terminator(id).map_err(|fault| format!("the end of b{id} {fault}"))?;
    }
    Ok(())
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(fault()) }
}

struct Checker<'a> {
    graph: &'a Graph,
    /// Where each node is listed.
    points: Vec<Option<Point>>,
}

impl Checker<'_> {
    fn edges(&self, id: BlockId) -> Checked {
        let (graph, block) = (self.graph, &self.graph.blocks[id]);
        require(!matches!(block.terminator, Terminator::Open), || "has no end".into())?;
        for &successor in block.terminator.successors() {
            let others = &graph.blocks[successor].predecessors;
            let is_jump = matches!(block.terminator, Terminator::Jump(_));
            require(if is_jump { others.contains(&id) } else { *others == [id] }, || {
                format!("has a bad edge to b{successor}")
            })?;
        }
        require(id == 0 || (block.dominator < id && !block.predecessors.is_empty()), || "is out of order".into())?;
        for &from in &block.predecessors {
            require(graph.blocks[from].terminator.successors().contains(&id), || format!("has no edge from b{from}"))?;
            require(graph.dominates(block.dominator, from), || format!("is reached around its dominator by b{from}"))?;
            let polls = |block: BlockId| graph.blocks[block].nodes.iter().any(|&it| graph[it].kind == Kind::Poll);
            require(from < id || block.heads_short_loop || polls(id) || polls(from), || "loops without a poll".into())?;
        }
        Ok(())
    }

    fn is_available(&self, value: Value, (block, index): Point) -> Checked {
        let is_before = match self.points[value.0 as usize] {
            Some((home, position)) if home == block => position < index,
            Some((home, _)) => self.graph.dominates(home, block),
            None => matches!(self.graph[value].kind, Kind::Constant(_) | Kind::Object(_)),
        };
        require(is_before, || format!("is not dominated by v{}", value.0))
    }

    fn phi(&self, block: BlockId, value: Value) -> Checked {
        let (phi, predecessors) = (&self.graph[value], &self.graph.blocks[block].predecessors);
        require(phi.kind == Kind::Phi && phi.arguments.len() == predecessors.len(), || {
            "does not fit its block".into()
        })?;
        for (&argument, &from) in phi.arguments.iter().zip(predecessors) {
            self.is_available(argument, (from, usize::MAX))?;
            require(self.graph[argument].ty == phi.ty, || "merges different types".into())?;
        }
        Ok(())
    }

    fn node(&self, value: Value, point: Point) -> Checked {
        let node = &self.graph[value];
        node.arguments.iter().try_for_each(|&argument| self.is_available(argument, point))?;
        require(self.is_well_typed(value), || "has arguments of the wrong types".into())?;
        for &proof in &node.proofs {
            match proof {
                Proof::Node(other) => self.is_available(other, point)?,
                Proof::Block(block) => {
                    require(self.graph.dominates(block, point.0), || format!("is not under b{block}"))?
                }
            }
        }
        for requirement in self.graph.requirements(value) {
            require(!node.proofs.is_empty() || self.needs_no_proof(requirement), || {
                format!("has no proof of {requirement:?}")
            })?;
        }
        let takes_exit = matches!(node.kind, Kind::Guard(..) | Kind::Anchor | Kind::Enter | Kind::Poll)
            || matches!(node.kind, Kind::New(_) | Kind::NewArray(_) | Kind::Box(..));
        require(node.exit.is_some() == takes_exit, || "has or lacks an exit wrongly".into())?;
        node.exit.map_or(Ok(()), |exit| self.exit(exit, point))
    }

    fn needs_no_proof(&self, requirement: Requirement) -> bool {
        let graph = self.graph;
        match requirement {
            Requirement::NotNull(object) => graph[object].kind.is_never_null(),
            // The verifier's word for the type of a parameter or a result needs nothing more.
            Requirement::Typed(..) => true,
            Requirement::InRange(array, index) => {
                matches!(graph[array].kind, Kind::NewArray(_) | Kind::Object(_)) && graph[index].kind != Kind::Phi
            }
            Requirement::NotZero(divisor) => graph.integer(divisor).is_some_and(|divisor| divisor != 0),
            Requirement::InPlace => false,
        }
    }

    fn is_well_typed(&self, value: Value) -> bool {
        let node = &self.graph[value];
        let types: Vec<Type> = node.arguments.iter().map(|&argument| self.graph[argument].ty).collect();
        match (node.kind, &types[..]) {
            (Kind::Phi, _) => false,
            (Kind::Integer(IntegerOp::ShiftLeft | IntegerOp::ShiftRight | IntegerOp::ShiftRightUnsigned), _) => {
                types == [node.ty, Type::Int]
            }
            (Kind::Integer(_) | Kind::Float(_), _) => types == [node.ty; 2],
            (Kind::ClassOf | Kind::ArrayLength | Kind::Lock | Kind::KeepAlive, _) => types == [Type::Reference],
            (Kind::Load(place) | Kind::Store(place), _) => {
                let address: &[Type] = match place.location {
                    Location::Field { .. } => &[Type::Reference],
                    Location::Element => &[Type::Reference, Type::Int],
                    Location::Raw => &[Type::Reference, Type::Long],
                };
                let stored = if matches!(node.kind, Kind::Store(_)) { &[Type::of(place.storage)][..] } else { &[] };
                types == [address, stored].concat()
            }
            _ => !types.contains(&Type::Void),
        }
    }

    fn terminator(&self, block: BlockId) -> Checked {
        let (terminator, point) = (&self.graph.blocks[block].terminator, (block, usize::MAX));
        terminator.arguments().iter().try_for_each(|&argument| self.is_available(argument, point))?;
        terminator.exit().map_or(Ok(()), |exit| self.exit(exit, point))
    }

    fn exit(&self, id: ExitId, point: Point) -> Checked {
        let exit = &self.graph.exits[id];
        require(!exit.frames.is_empty() || exit.kind == ExitKind::Throw, || format!("has no frames in exit{id}"))?;
        self.graph.exit_uses(id).try_for_each(|value| self.is_available(value, point))
    }
}
