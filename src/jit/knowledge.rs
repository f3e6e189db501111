//! What is known at each point of the graph, from the nodes and the checks that dominate it, and what proves it.

use cupping_vm::compiler::layout;
use cupping_vm::{Class, known};
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use crate::fold;
use crate::ir::{Arguments, BlockId, Check, Graph, Kind, Proof, Proofs, Test, Type, Value};

/// How many of the oldest facts about one thing are looked at, and how many of the newest. Those between were mostly
/// learnt on paths that have ended, and reading them all would take quadratic time.
const OLDEST_FACTS: usize = 4;
const NEWEST_FACTS: usize = 12;

/// Something that holds in a block and in all that it dominates.
#[derive(Clone, Copy)]
struct Fact<T> {
    block: BlockId,
    proof: Proof,
    content: T,
}

type Facts<T> = SmallVec<[Fact<T>; 1]>;

#[derive(Default)]
pub struct Knowledge {
    values: HashMap<(Kind, Type, Arguments), Facts<Value>>,
    outcomes: HashMap<(Check, Arguments), Facts<bool>>,
    shapes: HashMap<Value, Facts<Shape>>,
}

/// What is known about a reference.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Shape {
    pub is_not_null: bool,
    /// If it is not null, it is an instance of this.
    pub class: Option<&'static Class>,
    pub is_exact: bool,
}

/// Oldest first, since those let a node move farthest.
fn in_force<'a, T>(graph: &'a Graph, block: BlockId, facts: Option<&'a Facts<T>>) -> impl Iterator<Item = &'a Fact<T>> {
    let facts = facts.map_or(&[][..], |facts| facts);
    let (oldest, rest) = facts.split_at(facts.len().min(OLDEST_FACTS));
    let newest = &rest[rest.len().saturating_sub(NEWEST_FACTS)..];
    oldest.iter().chain(newest).filter(move |fact| graph.dominates(fact.block, block))
}

/// What a value's own node says about it.
fn own_shape(graph: &Graph, value: Value) -> Shape {
    match graph[value].kind {
        Kind::New(class) | Kind::NewArray(class) | Kind::Box(class, _) => Shape::exactly(class.get()),
        Kind::Object(index) => Shape::exactly(graph.objects[index].class),
        Kind::Mirror => Shape::exactly(known::CLASS.loaded()),
        kind => Shape { is_not_null: kind.is_never_null(), ..Shape::default() },
    }
}

impl Shape {
    pub const NOT_NULL: Shape = Shape { is_not_null: true, class: None, is_exact: false };

    pub fn exactly(class: &'static Class) -> Shape {
        Shape { is_not_null: true, class: Some(class), is_exact: true }
    }

    pub fn below(class: &'static Class) -> Shape {
        Shape { is_not_null: false, class: Some(class), is_exact: class.base().is_final() }
    }

    fn and(self, other: Shape) -> Shape {
        let is_sharper = match (self.class, other.class) {
            (Some(ours), Some(theirs)) => !self.is_exact && (other.is_exact || theirs.is_subtype_of(ours)),
            (ours, _) => ours.is_none(),
        };
        Shape { is_not_null: self.is_not_null || other.is_not_null, ..if is_sharper { other } else { self } }
    }

    /// What holds whichever of the two a value is.
    pub fn or(self, other: Shape) -> Shape {
        let class = self.class.filter(|_| self.class == other.class);
        Shape {
            is_not_null: self.is_not_null && other.is_not_null,
            class,
            is_exact: class.is_some() && self.is_exact && other.is_exact,
        }
    }

    pub fn exact_class(self) -> Option<&'static Class> {
        self.class.filter(|_| self.is_exact)
    }
}

impl Knowledge {
    pub fn shape(&self, graph: &Graph, block: BlockId, value: Value) -> Shape {
        let own = own_shape(graph, value);
        if own.is_exact {
            return own;
        }
        in_force(graph, block, self.shapes.get(&value)).map(|fact| fact.content).fold(own, Shape::and)
    }

    pub fn learn_shape(&mut self, graph: &Graph, block: BlockId, proof: Proof, value: Value, shape: Shape) {
        let known = self.shape(graph, block, value);
        if known.and(shape) != known {
            self.shapes.entry(value).or_default().push(Fact { block, proof, content: shape });
        }
    }

    /// What shows that a reference has a shape for which `suffices` holds, if any one fact does.
    pub fn proof_of_shape(
        &self,
        graph: &Graph,
        block: BlockId,
        value: Value,
        suffices: impl Fn(Shape) -> bool,
    ) -> Option<Proofs> {
        if suffices(own_shape(graph, value)) {
            return Some(Proofs::new());
        }
        in_force(graph, block, self.shapes.get(&value))
            .find(|fact| suffices(fact.content))
            .map(|fact| smallvec![fact.proof])
    }

    /// What shows that a test comes out as it should, which the caller knows it to do in `block`. Having got there is
    /// always a proof, and is the answer unless a better one is at hand.
    pub fn proof_of(&self, graph: &Graph, block: BlockId, test: &Test) -> Proofs {
        let recorded = |check| {
            let mut facts = in_force(graph, block, self.outcomes.get(&(check, test.arguments.clone())));
            facts.find(|fact| fact.content == test.holds).map(|fact| smallvec![fact.proof])
        };
        let found = match (test.check, &test.arguments[..], test.holds) {
            (Check::Equal, &[object, null], false) if graph.is_null(null) => {
                self.proof_of_shape(graph, block, object, |shape| shape.is_not_null)
            }
            (Check::Equal | Check::Less | Check::Below, &[left, right], _)
                if graph[left].ty != Type::Reference
                    && fold::comparison(graph, test.check, left, right) == Some(test.holds) =>
            {
                let is_constant = |value| graph.integer(value).is_some();
                // Otherwise it rests on the nodes' ranges, which hold wherever they are.
                let nodes = [left, right].into_iter().filter(|&value| !is_constant(value));
                Some(nodes.map(Proof::Node).collect())
            }
            _ => recorded(test.check),
        };
        found.unwrap_or_else(|| smallvec![Proof::Block(block)])
    }

    /// A value that a pure node would be equal to.
    pub fn equivalent(
        &self,
        graph: &mut Graph,
        block: BlockId,
        kind: Kind,
        ty: Type,
        arguments: &[Value],
    ) -> Option<Value> {
        let class = arguments.first().and_then(|&first| graph.as_class(first));
        let folded = match kind {
            Kind::ClassOf => {
                self.shape(graph, block, arguments[0]).exact_class().map(|class| graph.class_constant(class))
            }
            Kind::ArrayLength => match graph[arguments[0]].kind {
                Kind::NewArray(_) => Some(graph.resolve(graph[arguments[0]].arguments[0])),
                _ => {
                    graph.as_object(arguments[0]).and_then(|array| array.length).map(|length| graph.int(length as i32))
                }
            },
            Kind::ByteMask => class.map(|class| graph.int(if class.name == b"[Z" { 1 } else { -1 })),
            Kind::ClassWord(layout::CLASS_HAS_FINALIZER) => class.map(|class| graph.int(class.has_finalizer.into())),
            Kind::Holds(check, wanted) => {
                self.decide(graph, block, &Test::new(check, arguments)).map(|holds| graph.int((holds == wanted).into()))
            }
            _ => fold::arithmetic(graph, kind, ty, arguments),
        };
        folded.or_else(|| {
            in_force(graph, block, self.values.get(&(kind, ty, arguments.into()))).next().map(|fact| fact.content)
        })
    }

    pub fn learn_value(&mut self, graph: &Graph, block: BlockId, value: Value) {
        let node = &graph[value];
        self.values.entry((node.kind, node.ty, node.arguments.clone())).or_default().push(Fact {
            block,
            proof: Proof::Node(value),
            content: value,
        });
    }

    /// Whether the test comes out as it should, if that is known.
    pub fn decide(&self, graph: &Graph, block: BlockId, test: &Test) -> Option<bool> {
        let recorded = || {
            in_force(graph, block, self.outcomes.get(&(test.check, test.arguments.clone())))
                .next()
                .map(|fact| fact.content)
        };
        self.evaluate(graph, block, test.check, &test.arguments).or_else(recorded).map(|holds| holds == test.holds)
    }

    fn evaluate(&self, graph: &Graph, block: BlockId, check: Check, arguments: &[Value]) -> Option<bool> {
        let shape = |value| self.shape(graph, block, value);
        match (check, arguments) {
            (Check::Equal, &[left, right]) if left == right => Some(true),
            (Check::Equal, &[left, right]) if graph[left].ty == Type::Reference => {
                let is_fresh = |value: Value| matches!(graph[value].kind, Kind::New(_) | Kind::NewArray(_));
                let is_distinct = |value: Value| is_fresh(value) || graph[value].block.is_none();
                let is_apart = |one, other| graph.is_null(one) && shape(other).is_not_null;
                ((is_distinct(left) && is_distinct(right)) || is_apart(left, right) || is_apart(right, left))
                    .then_some(false)
            }
            (Check::Equal | Check::Less | Check::Below, &[left, right]) => {
                let is_signless = |value| fold::range(graph, value).0 >= 0;
                match fold::comparison(graph, check, left, right) {
                    None if check == Check::Below && is_signless(left) && is_signless(right) => {
                        self.decide(graph, block, &Test::new(Check::Less, arguments))
                    }
                    answer => answer,
                }
            }
            (Check::Type { null, .. } | Check::Exactly { null, .. }, &[object]) if graph.is_null(object) => null,
            (Check::Exactly { class, null }, &[object]) => {
                let shape = shape(object);
                let is_same = shape.exact_class()? == class.get();
                (shape.is_not_null || null.is_none_or(|null| null == is_same)).then_some(is_same)
            }
            (Check::Type { class, null }, &[object]) => {
                let shape = shape(object);
                let is_instance = shape.class?.is_subtype_of(class.get());
                let null_agrees = shape.is_not_null || null.is_none_or(|null| null == is_instance);
                (null_agrees && (is_instance || shape.is_exact)).then_some(is_instance)
            }
            (Check::Storable, &[value, _]) if graph.is_null(value) => Some(true),
            (Check::Storable, &[value, array_class]) => {
                // An element may go back into an array of the same class.
                let is_element = matches!(graph[value].kind, Kind::Load(place) if place.location == crate::ir::Location::Element)
                    && graph[array_class].kind == Kind::ClassOf
                    && graph[array_class].arguments[0] == graph[value].arguments[0];
                let fits =
                    |component: &Class| shape(value).class.unwrap_or(known::OBJECT.loaded()).is_subtype_of(component);
                (is_element || graph.as_class(array_class).and_then(Class::component).is_some_and(fits)).then_some(true)
            }
            _ => None,
        }
    }

    /// Notes that the test has come out as it should.
    pub fn learn(&mut self, graph: &Graph, block: BlockId, proof: Proof, test: &Test) {
        if test.check.is_pure() {
            let fact = Fact { block, proof, content: test.holds };
            self.outcomes.entry((test.check, test.arguments.clone())).or_default().push(fact);
        }
        let (object, shape) = match (test.check, &test.arguments[..], test.holds) {
            (Check::Equal, &[object, null], false) if graph.is_null(null) => (object, Shape::NOT_NULL),
            (Check::Exactly { class, null }, &[object], true) => {
                (object, Shape { is_not_null: null != Some(true), ..Shape::exactly(class.get()) })
            }
            (Check::Type { class, null }, &[object], true) => {
                (object, Shape { is_not_null: null != Some(true), ..Shape::below(class.get()) })
            }
            _ => return,
        };
        self.learn_shape(graph, block, proof, object, shape);
    }
}
