//! What each kind of node does besides giving a value, and what it needs so as not to trap.

use cupping_vm::compiler::{IntegerOp, Storage, layout};
use cupping_vm::{Class, Low};
use smallvec::{SmallVec, smallvec};

use super::{Check, Graph, Kind, Location, Place, Value};

/// Something that must be so where a node runs.
#[derive(Clone, Copy, Debug)]
pub enum Requirement {
    NotNull(Value),
    Typed(Value, Wanted),
    /// The array and the index.
    InRange(Value, Value),
    NotZero(Value),
    /// Nothing is known about what makes it safe, so it stays in its block.
    InPlace,
}

/// The type that a node takes an object to have.
#[derive(Clone, Copy, Debug)]
pub enum Wanted {
    Instance(Low<Class>),
    /// With the form of its elements, if that matters.
    Array(Option<Storage>),
}

impl Wanted {
    pub fn is_met_by(self, class: &Class) -> bool {
        match (self, class.component()) {
            (Wanted::Instance(wanted), _) => class.is_subtype_of(wanted.get()),
            (Wanted::Array(_), None) => false,
            (Wanted::Array(None), Some(_)) => true,
            (Wanted::Array(Some(Storage::Byte)), Some(component)) => matches!(component.descriptor_char(), b'B' | b'Z'),
            (Wanted::Array(Some(storage)), Some(component)) => Storage::of(component.descriptor_char()) == storage,
        }
    }
}

impl Graph {
    /// What a node's proofs must show. A node with an effect is never moved, so only guards among those need any.
    pub fn requirements(&self, value: Value) -> SmallVec<[Requirement; 3]> {
        use Requirement::*;
        match (self[value].kind, &self[value].arguments[..]) {
            (Kind::Integer(IntegerOp::Divide | IntegerOp::Remainder), &[_, divisor]) => smallvec![NotZero(divisor)],
            (Kind::ClassOf, &[object]) => smallvec![NotNull(object)],
            (Kind::ArrayLength, &[array]) => smallvec![NotNull(array), Typed(array, Wanted::Array(None))],
            // The class must have so long a vtable.
            (Kind::ClassWord(offset), _) if offset >= layout::CLASS_VTABLE => smallvec![InPlace],
            (Kind::Load(Place { location, storage, .. }), arguments) => match (location, arguments) {
                (Location::Field { is_static: true, .. }, _) => smallvec![],
                (Location::Field { class, .. }, &[object]) => {
                    smallvec![NotNull(object), Typed(object, Wanted::Instance(class))]
                }
                (Location::Element, &[array, index]) => {
                    smallvec![NotNull(array), Typed(array, Wanted::Array(Some(storage))), InRange(array, index)]
                }
                _ => smallvec![InPlace],
            },
            (Kind::Guard(check, _) | Kind::Holds(check, _), arguments) => match (check, arguments) {
                (Check::Type { null: None, .. } | Check::Exactly { null: None, .. }, &[object]) => {
                    smallvec![NotNull(object)]
                }
                (Check::Storable, &[_, class]) if self[class].kind == Kind::ClassOf => {
                    smallvec![Typed(self[class].arguments[0], Wanted::Array(Some(Storage::Reference)))]
                }
                _ => smallvec![],
            },
            _ => smallvec![],
        }
    }
}

impl Kind {
    /// Whether the result depends only on the arguments, and there is no other effect.
    pub fn is_pure(self) -> bool {
        use Kind::*;
        matches!(self, Integer(_) | Float(_) | Math(_) | Convert | Narrow(_) | Compare { .. } | Holds(..))
            || matches!(self, ClassOf | ArrayLength | ClassWord(_) | Mirror | ByteMask | CurrentThread)
    }

    /// Whether it must stay even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        match self {
            Kind::Load(_) => self.is_barrier(),
            Kind::Phi | Kind::Parameter(_) | Kind::New(_) | Kind::Box(..) => false,
            other => !other.is_pure(),
        }
    }

    /// Whether the result is never null, whatever the path.
    pub fn is_never_null(self) -> bool {
        use Kind::*;
        matches!(self, New(_) | NewArray(_) | Box(..) | Object(_) | Mirror | CurrentThread | TakeException)
    }

    /// Whether other threads' writes, or any of its own, may be seen after it.
    pub fn is_barrier(self) -> bool {
        match self {
            Kind::Load(place) => place.order.duties().is_compiler_barrier,
            Kind::Store(place) => place.order.duties().is_compiler_barrier || place.location == Location::Raw,
            Kind::Fence(order) => order.duties().is_compiler_barrier,
            Kind::CompareAndSet | Kind::Lock | Kind::Call | Kind::Runtime(_) => true,
            _ => false,
        }
    }

    /// Whether a load from `place` may give something else after it.
    pub fn may_change(self, place: Place) -> bool {
        match self {
            Kind::Store(other) if other.alias_class() == place.alias_class() => true,
            Kind::CallLeaf(_) => place.location == Location::Element,
            _ => self.is_barrier() && !matches!(place.location, Location::Field { is_final: true, .. }),
        }
    }

    /// Whether the thread may stop at it for a safepoint.
    pub fn is_safepoint(self) -> bool {
        matches!(self, Kind::New(_) | Kind::NewArray(_) | Kind::Box(..) | Kind::Poll) || self.may_miss_invalidation()
    }

    /// Whether the code may have been invalidated when it is done. The other safepoints take their exit in that case.
    pub fn may_miss_invalidation(self) -> bool {
        use Kind::*;
        matches!(self, Enter | Lock | Call | CallLeaf(_) | Select(_) | Runtime(_))
    }
}

impl Place {
    /// Places of different classes never overlap, unless one is raw.
    pub fn alias_class(self) -> (Option<(Low<Class>, u32, bool)>, Storage) {
        match self.location {
            Location::Field { class, offset, is_static, .. } => (Some((class, offset, is_static)), self.storage),
            Location::Element | Location::Raw => (None, self.storage),
        }
    }
}

impl Check {
    /// Whether the answer depends only on the arguments.
    pub fn is_pure(self) -> bool {
        !matches!(self, Check::Thrown | Check::NewestLock | Check::Invalidated)
    }
}
