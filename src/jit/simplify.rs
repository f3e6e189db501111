//! What is known at each point of the graph, from the nodes and the checks that dominate it.

use cupping_vm::compiler::layout;
use cupping_vm::{Class, known};
use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::fold;
use crate::ir::{Arguments, BlockId, Check, Graph, Kind, Test, Type, Value};

/// Things that hold in a block and in all that it dominates.
type Dominating<T> = SmallVec<[(BlockId, T); 1]>;

#[derive(Default)]
pub struct Knowledge {
    values: HashMap<(Kind, Type, Arguments), Dominating<Value>>,
    outcomes: HashMap<(Check, Arguments), Dominating<bool>>,
    shapes: HashMap<Value, Dominating<Shape>>,
}

/// What is known about a reference.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub is_not_null: bool,
    /// If it is not null, it is an instance of this.
    pub class: Option<&'static Class>,
    pub is_exact: bool,
}

fn in_force<'a, T: Copy>(
    graph: &'a Graph,
    block: BlockId,
    facts: Option<&'a Dominating<T>>,
) -> impl Iterator<Item = T> {
    facts.into_iter().flatten().rev().filter(move |fact| graph.dominates(fact.0, block)).map(|fact| fact.1)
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
        let own = match graph[value].kind {
            Kind::New(class) | Kind::NewArray(class) | Kind::Box(class, _) => return Shape::exactly(class.get()),
            Kind::Object(index) => return Shape::exactly(graph.objects[index].class),
            Kind::Mirror => return Shape::exactly(known::CLASS.loaded()),
            Kind::CurrentThread | Kind::TakeException => Shape::NOT_NULL,
            _ => Shape::default(),
        };
        in_force(graph, block, self.shapes.get(&value)).fold(own, Shape::and)
    }

    pub fn learn_shape(&mut self, block: BlockId, value: Value, shape: Shape) {
        self.shapes.entry(value).or_default().push((block, shape));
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
        folded.or_else(|| in_force(graph, block, self.values.get(&(kind, ty, arguments.into()))).next())
    }

    pub fn learn_value(&mut self, graph: &Graph, block: BlockId, value: Value) {
        let node = &graph[value];
        self.values.entry((node.kind, node.ty, node.arguments.clone())).or_default().push((block, value));
    }

    /// Whether the test comes out as it should, if that is known.
    pub fn decide(&self, graph: &Graph, block: BlockId, test: &Test) -> Option<bool> {
        let recorded = || in_force(graph, block, self.outcomes.get(&(test.check, test.arguments.clone()))).next();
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
                let ((left_low, left_high), (right_low, right_high)) =
                    (fold::range(graph, left), fold::range(graph, right));
                match check {
                    Check::Equal => (left_high < right_low || right_high < left_low).then_some(false),
                    Check::Below if left_low < 0 || right_low < 0 => None,
                    _ if left_high < right_low => Some(true),
                    _ if left_low >= right_high || left == right => Some(false),
                    Check::Below => self.decide(graph, block, &Test::new(Check::Less, arguments)),
                    _ => None,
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
    pub fn learn(&mut self, graph: &Graph, block: BlockId, test: &Test) {
        if test.check.is_pure() {
            self.outcomes.entry((test.check, test.arguments.clone())).or_default().push((block, test.holds));
        }
        match (test.check, &test.arguments[..], test.holds) {
            (Check::Equal, &[object, null], false) if graph.is_null(null) => {
                self.learn_shape(block, object, Shape::NOT_NULL)
            }
            (Check::Exactly { class, null }, &[object], true) => {
                self.learn_shape(
                    block,
                    object,
                    Shape { is_not_null: null != Some(true), ..Shape::exactly(class.get()) },
                );
            }
            (Check::Type { class, null }, &[object], true) => {
                self.learn_shape(block, object, Shape { is_not_null: null != Some(true), ..Shape::below(class.get()) });
            }
            _ => {}
        }
    }
}
