//! Arithmetic at compile time: constants and identities. Cranelift does the finer rewriting later.

use cupping_vm::compiler::{IntegerOp, Storage};

use crate::ir::{Check, Graph, Kind, Location, Math, Place, Type, Value};

/// An existing value or a constant that the node would be equal to.
pub fn arithmetic(graph: &mut Graph, kind: Kind, ty: Type, arguments: &[Value]) -> Option<Value> {
    let first = *arguments.first()?;
    let (left, right) = (graph.integer(first), arguments.get(1).and_then(|&second| graph.integer(second)));
    let result = match (kind, left, right) {
        (Kind::Integer(op), Some(left), Some(right)) => integer(op, ty, left, right)?,
        (Kind::Integer(op), _, Some(right)) => return is_identity(graph, op, first, right).then_some(first),
        (Kind::Math(Math::Negate), Some(value), _) => value.wrapping_neg(),
        (Kind::Math(Math::Minimum), Some(left), Some(right)) => left.min(right),
        (Kind::Math(Math::Maximum), Some(left), Some(right)) => left.max(right),
        (Kind::Compare { .. }, Some(left), Some(right)) => left.cmp(&right) as i64,
        (Kind::Convert, Some(value), _) if matches!(ty, Type::Int | Type::Long) => value,
        (Kind::Narrow(storage), Some(value), _) => match storage {
            Storage::Boolean => value & 1,
            Storage::Byte => (value as i8).into(),
            Storage::Char => (value as u16).into(),
            _ => (value as i16).into(),
        },
        (Kind::Narrow(storage), ..) => {
            let ((least, greatest), (low, high)) = (range_of(storage), range(graph, first));
            return (least <= low && high <= greatest).then_some(first);
        }
        _ => return None,
    };
    Some(graph.constant(ty, result as u64))
}

/// The outcome of `Equal`, `Less` or `Below` on integers, if their ranges decide it.
pub fn comparison(graph: &Graph, check: Check, left: Value, right: Value) -> Option<bool> {
    let ((left_low, left_high), (right_low, right_high)) = (range(graph, left), range(graph, right));
    match check {
        _ if left == right => Some(check == Check::Equal),
        Check::Equal => (left_high < right_low || right_high < left_low).then_some(false),
        Check::Below if left_low < 0 || right_low < 0 => None,
        _ if left_high < right_low => Some(true),
        _ if left_low >= right_high => Some(false),
        _ => None,
    }
}

fn integer(op: IntegerOp, ty: Type, left: i64, right: i64) -> Option<i64> {
    let distance = right & if ty == Type::Int { 31 } else { 63 };
    Some(match op {
        IntegerOp::Add => left.wrapping_add(right),
        IntegerOp::Subtract => left.wrapping_sub(right),
        IntegerOp::Multiply => left.wrapping_mul(right),
        IntegerOp::Divide | IntegerOp::Remainder if right == 0 => return None,
        IntegerOp::Divide => left.wrapping_div(right),
        IntegerOp::Remainder => left.wrapping_rem(right),
        IntegerOp::And => left & right,
        IntegerOp::Or => left | right,
        IntegerOp::Xor => left ^ right,
        IntegerOp::ShiftLeft => left << distance,
        IntegerOp::ShiftRight => left >> distance,
        IntegerOp::ShiftRightUnsigned if ty == Type::Int => (left as u32 >> distance).into(),
        IntegerOp::ShiftRightUnsigned => (left as u64 >> distance) as i64,
    })
}

fn is_identity(graph: &Graph, op: IntegerOp, left: Value, right: i64) -> bool {
    match op {
        IntegerOp::Multiply | IntegerOp::Divide => right == 1,
        IntegerOp::And => right == -1 || (right == 1 && matches!(range(graph, left), (0.., ..=1))),
        IntegerOp::Remainder => false,
        _ => right == 0,
    }
}

fn range_of(storage: Storage) -> (i64, i64) {
    match storage {
        Storage::Boolean => (0, 1),
        Storage::Byte => (i8::MIN.into(), i8::MAX.into()),
        Storage::Char => (0, u16::MAX.into()),
        Storage::Short => (i16::MIN.into(), i16::MAX.into()),
        Storage::Int => (i32::MIN.into(), i32::MAX.into()),
        _ => (i64::MIN, i64::MAX),
    }
}

/// The least and the greatest that an integer can be, as its own node shows.
pub fn range(graph: &Graph, value: Value) -> (i64, i64) {
    let node = &graph[value];
    let right = node.arguments.get(1).and_then(|&second| graph.integer(second));
    match (node.kind, right) {
        (Kind::Constant(_), _) => graph.integer(value).map_or((i64::MIN, i64::MAX), |value| (value, value)),
        (Kind::Holds(..), _) => (0, 1),
        (Kind::ArrayLength, _) => (0, i32::MAX.into()),
        // `Unsafe` can put any byte in a boolean.
        (Kind::Load(Place { storage: Storage::Boolean, location: Location::Raw, .. }), _) => (0, 255),
        (Kind::Narrow(storage) | Kind::Load(Place { storage, .. }), _) => range_of(storage),
        (Kind::Integer(IntegerOp::And), Some(mask @ 0..)) => (0, mask),
        (Kind::Integer(IntegerOp::ShiftRightUnsigned), Some(distance @ 1..32)) if node.ty == Type::Int => {
            (0, (u32::MAX >> distance).into())
        }
        _ => range_of(if node.ty == Type::Int { Storage::Int } else { Storage::Long }),
    }
}
