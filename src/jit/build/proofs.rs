//! Tying each node that could trap to what makes it safe.
//!
//! That an object is not null, an index is in range or a divisor is not zero, the builder has just made sure, and
//! `Knowledge` says by which guard or branch. Types are different, since the code does not check what the verifier has
//! proved. A value that was never *narrowed* is used only at the type that it was made with, so its own node is the
//! proof. One that a cast, a dispatch or a method handle has narrowed on any path needs a fact that shows the type.
//! Wherever no such thing is found, the node stays in its block.

use smallvec::smallvec;

use super::Builder;
use crate::ir::{Check, Kind, Proof, Proofs, Requirement, Test, Type, Value, Wanted};
use crate::knowledge::Shape;

impl Builder<'_> {
    pub(super) fn attach_proofs(&mut self, value: Value) {
        for requirement in self.graph.requirements(value) {
            let proofs = self.prove(requirement).unwrap_or_else(|| smallvec![Proof::Block(self.here.block)]);
            for proof in proofs {
                if !self.graph[value].proofs.contains(&proof) {
                    self.graph[value].proofs.push(proof);
                }
            }
        }
    }

    fn prove(&mut self, requirement: Requirement) -> Option<Proofs> {
        let block = self.here.block;
        let test = match requirement {
            Requirement::NotNull(object) => self.is_null(object).negated(),
            Requirement::NotZero(divisor) => self.is_zero(divisor).negated(),
            Requirement::InRange(array, index) => {
                let length =
                    self.knowledge.equivalent(&mut self.graph, block, Kind::ArrayLength, Type::Int, &[array])?;
                Test::new(Check::Below, &[index, length])
            }
            Requirement::Typed(object, wanted) => return self.prove_type(object, wanted),
            Requirement::InPlace => return None,
        };
        Some(self.knowledge.proof_of(&self.graph, block, &test))
    }

    fn prove_type(&self, object: Value, wanted: Wanted) -> Option<Proofs> {
        if self.narrowed.contains(&object) {
            let suffices = |shape: Shape| shape.class.is_some_and(|class| wanted.is_met_by(class));
            return self.knowledge.proof_of_shape(&self.graph, self.here.block, object, suffices);
        }
        // A pass may replace one of these by a value that has been narrowed, and then says what shows its type.
        let may_be_replaced = matches!(self.graph[object].kind, Kind::Phi | Kind::Load(_));
        Some(if may_be_replaced { smallvec![Proof::Node(object)] } else { Proofs::new() })
    }

    /// From here on the code may use these at narrower types than they were made with.
    pub(super) fn note_narrowed(&mut self, values: &[Value]) {
        self.narrowed.extend(values.iter().filter(|&&value| self.graph[value].ty == Type::Reference));
    }

    /// Notes a shape that a node just made has whatever the path.
    pub(super) fn note_own_shape(&mut self, value: Value, shape: Shape) {
        self.knowledge.learn_shape(&self.graph, self.here.block, Proof::Node(value), value, shape);
    }

    /// Notes a shape that a value has on this path.
    pub(super) fn note_shape_here(&mut self, value: Value, shape: Shape) {
        self.knowledge.learn_shape(&self.graph, self.here.block, Proof::Block(self.here.block), value, shape);
    }
}
