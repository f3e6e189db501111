//! How often programs wish for what.

use cupping_classfile::instruction::RawInstruction;
use cupping_classfile::{Instruction, Opcode};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::control::CAUGHT;
use super::emitter::SCRATCH_SLOTS;
use super::program::*;
use super::types::*;
use super::values::Number;
use crate::generators::choice::{choice, percent};

/// The oldest, the last without frames, the one that may do without, those that add constants, and the newest.
const CLASS_VERSIONS: &[u16] = &[45, 49, 50, 51, 52, 55, 61, u16::MAX];

/// Enough to put a label out of the reach of a two-byte offset.
const FAR: u16 = 33_000;

pub fn program(newest_version: u16, steps: usize) -> impl Strategy<Value = Program> {
    let versions = select(CLASS_VERSIONS).prop_map(move |version| version.min(newest_version));
    let methods = (method(steps, 12), vec(method(steps / 8, 2), 0..=2));
    (versions, methods, 2..=3u8).prop_map(|(class_version, (first, mut methods), calls)| {
        methods.insert(0, first);
        Program { class_version, methods, calls, hot: false, ignore_messages: false }
    })
}

fn method(steps: usize, fuel: u8) -> impl Strategy<Value = Method> {
    let step = step().boxed();
    let subroutine = (vec(stack_type(), 0..=2), vec(step.clone(), 0..=1 + steps / 12));
    (
        select(&[Dispatch::Static, Dispatch::Static, Dispatch::Virtual, Dispatch::Special][..]),
        percent(10),
        vec((stack_type(), number()), 0..=2 + steps / 8),
        field_type(),
        choice![90 => Just(0), 9 => 230..260u16, 1 => 260..2000u16],
        1..=fuel,
        vec(step, steps / 2..=steps * 3 / 2),
        vec(subroutine.prop_map(|(stack, steps)| Subroutine { stack, steps }), 0..=2),
    )
        .prop_map(|(dispatch, synchronized, variables, result, gap, fuel, steps, subroutines)| Method {
            dispatch,
            synchronized,
            variables,
            result,
            gap,
            fuel,
            steps,
            subroutines,
        })
}

fn step() -> impl Strategy<Value = Step> {
    let guard = choice![2 => Just(Guard::Never), 68 => Just(Guard::OutsideTry), 30 => Just(Guard::Always)];
    (action(), prop::array::uniform3(operand()), percent(50), percent(60), guard, percent(5)).prop_map(
        |(action, operands, chain, observe, guard, long_forms)| Step {
            action,
            operands,
            chain,
            observe,
            guard,
            long_forms,
        },
    )
}

fn action() -> impl Strategy<Value = Action> {
    use Instruction as I;
    let computations = opcodes(|meaning| {
        matches!(meaning, I::Binary(..) | I::Negate(_) | I::Convert { .. } | I::Narrow(_) | I::Compare { .. })
    });
    let shuffles = select(&Opcode::ALL[Opcode::Pop as usize..=Opcode::Swap as usize]);
    let field = (field_type(), percent(50), percent(20));
    let field = field.prop_map(|(of, is_static, is_volatile)| Field { of, is_static, is_volatile });
    let route = choice![92 => Just(Route::Direct), 4 => Just(Route::InvokeDynamic), 4 => Just(Route::MethodHandle)];
    choice![
        40 => stack_type().prop_map(Action::Push),
        330 => computations.prop_map(Action::Compute),
        60 => (shuffles, vec(stack_type(), 0..=3)).prop_map(|(opcode, pushed)| Action::Shuffle(opcode, pushed)),
        60 => any::<u8>().prop_map(Action::SetVariable),
        50 => scratch().prop_map(|(slot, of)| Action::SetScratch(slot, of)),
        25 => any::<u8>().prop_map(Action::Increment),
        45 => (field, percent(70)).prop_map(|(field, store)| Action::Field { field, store }),
        15 => (array_type(), 0..=3u8).prop_map(|(array, dimensions)| Action::NewArray { array, dimensions }),
        35 => array_type().prop_map(Action::LoadElement),
        35 => array_type().prop_map(Action::StoreElement),
        6 => array_type().prop_map(Action::Length),
        10 => reference_type().prop_map(Action::Cast),
        10 => reference_type().prop_map(Action::InstanceOf),
        8 => percent(85).prop_map(|balanced| Action::Monitor { balanced }),
        35 => (any::<u8>(), route).prop_map(|(function, route)| Action::Library { function, route }),
        25 => any::<u8>().prop_map(Action::Call),
        8 => choice![200 => 1..4u16, 1 => Just(FAR)].prop_map(Action::Nops),
        200 => control(),
    ]
}

fn control() -> impl Strategy<Value = Action> {
    let shape = (vec(stack_type(), 0..=2), vec(scratch(), 0..=2)).prop_map(|(stack, scratch)| Shape { stack, scratch });
    let tests = choice![12 => opcodes(|meaning| matches!(meaning, Instruction::If { .. })), 1 => Just(Opcode::Goto)];
    let compare = opcodes(|meaning| matches!(meaning, Instruction::Compare { .. })).prop_map(Some);
    let compare = choice![1 => Just(None), 1 => compare];
    let target = || select(&[0, 0, 0, 0, 1, 1, -1, -1, -1, -2, -3][..]);
    let catches = choice![1 => Just(None), 3 => select(CAUGHT).prop_map(Some)];
    choice![
        80 => shape.prop_map(Action::Label),
        55 => (tests, compare, target()).prop_map(|(opcode, compare, target)| Action::Jump { opcode, compare, target }),
        15 => (percent(50), vec((number(), target()), 0..=5)).prop_map(|(table, cases)| Action::Switch { table, cases }),
        25 => (1..12u8, catches).prop_map(|(steps, catches)| Action::Try { steps, catches }),
        20 => any::<u8>().prop_map(Action::CallSubroutine),
        6 => Just(Action::Throw),
        1 => Just(Action::Return),
    ]
}

fn opcodes(wanted: impl Fn(Instruction) -> bool) -> impl Strategy<Value = Opcode> {
    let means_it = |&opcode: &Opcode| RawInstruction::new(opcode).meaning().is_some_and(&wanted);
    select(Opcode::ALL.iter().copied().filter(means_it).collect::<Vec<_>>())
}

fn operand() -> impl Strategy<Value = Operand> {
    let source = (0..500u16).prop_map(|roll| match roll {
        0..220 => Source::Constant,
        220..235 => Source::Null,
        235..410 => Source::Variable,
        410..480 => Source::Scratch,
        480..499 => Source::Static,
        _ => Source::DynamicConstant,
    });
    (source, number()).prop_map(|(source, number)| Operand { source, number })
}

fn number() -> impl Strategy<Value = Number> {
    let near_power = (any::<u8>(), percent(40), -1..=1i8);
    choice![
        3 => (-3..=9i8).prop_map(Number::Small),
        4 => any::<u8>().prop_map(Number::Boundary),
        1 => near_power.prop_map(|(exponent, negative, offset)| Number::NearPower { exponent, negative, offset }),
        2 => any::<u64>().prop_map(Number::Bits),
    ]
}

fn scratch() -> impl Strategy<Value = (u8, Type)> {
    (0..SCRATCH_SLOTS - 1, stack_type())
}

fn array_type() -> impl Strategy<Value = Type> {
    select([PRIMITIVE_ARRAYS, REFERENCE_ARRAYS].concat())
}

fn reference_type() -> impl Strategy<Value = Type> {
    choice![1 => select(CLASSES), 1 => array_type()]
}

fn stack_type() -> impl Strategy<Value = Type> {
    choice![1 => Just(INT), 4 => select(NUMBERS), 2 => reference_type()]
}

fn field_type() -> impl Strategy<Value = Type> {
    choice![2 => stack_type(), 1 => select(NARROW)]
}
