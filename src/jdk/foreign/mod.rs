//! The VM's part in the foreign function API. The JDK has worked out where the C convention puts each value.

pub mod downcall;
pub mod upcall;

use cupping_vm::{CFrame, Class, Object, known_classes, known_fields};

use crate::member_names::{PARAMETER_TYPES, RESULT_TYPE};

known_classes! {
    STORAGE = "jdk/internal/foreign/abi/VMStorage";
}

known_fields! {
    STORAGE_TYPE = STORAGE, "type";
    STORAGE_INDEX = STORAGE, "indexOrOffset";
}

/// A `VMStorage`.
#[derive(Clone, Copy)]
enum Place {
    /// By its number in machine code.
    Integer(u8),
    Vector(u8),
    /// By words from the first that is passed.
    Stack(usize),
    Function,
    ResultBuffer,
    ErrnoBuffer,
    /// The second half of an address in the heap: an offset from the argument before.
    Offset,
}

fn places(array: Object) -> Vec<Place> {
    let place = |storage: Object| match (storage.get::<u8>(&STORAGE_TYPE), storage.get::<u32>(&STORAGE_INDEX)) {
        (0, index) => Place::Integer(index as u8),
        (1, index) => Place::Vector(index as u8),
        (3, offset) => Place::Stack(offset as usize / 8),
        (4, index) => [Place::Function, Place::ResultBuffer, Place::ErrnoBuffer][index as usize],
        (other, _) => cupping_vm::fatal(format_args!("foreign calls with storage of type {other} are not supported")),
    };
    (0..array.length()).map(|index| array.element(index).map_or(Place::Offset, place)).collect()
}

/// The descriptor characters of a `MethodType`'s parameters and result.
fn types_of(method_type: Object) -> (Vec<u8>, u8) {
    let character = |mirror: Option<Object>| mirror.map_or(b'V', |it| Class::of_mirror(it).descriptor_char());
    let parameters = method_type.get_ref(&PARAMETER_TYPES).expect("a method type has parameters");
    let parameters = (0..parameters.length()).map(|index| character(parameters.element(index)));
    (parameters.collect(), character(method_type.get_ref(&RESULT_TYPE)))
}

fn argument(frame: &mut CFrame, place: Place) -> &mut u64 {
    match place {
        Place::Integer(register) => frame.integer_argument(register),
        Place::Vector(register) => &mut frame.floats[usize::from(register)],
        _ => unreachable!("the caller deals with what is not a register"),
    }
}

fn result(frame: &mut CFrame, place: Place) -> &mut u64 {
    match place {
        Place::Vector(register) => &mut frame.float_results[usize::from(register)],
        Place::Integer(register) => &mut frame.integer_results[usize::from(register != 0)],
        _ => unreachable!("a result is in a register"),
    }
}

/// Where each register of a structure lies in the result buffer, in words. A vector register has room for two.
fn buffer_layout(results: &[Place]) -> impl Iterator<Item = (Place, usize)> {
    results.iter().scan(0, |next, &place| {
        let size = if matches!(place, Place::Vector(_)) { 2 } else { 1 };
        Some((place, std::mem::replace(next, *next + size)))
    })
}
