//! Methods so small that a call does their work itself.

use cupping_classfile::{Instruction, InvokeKind, Tag, ValueType, decode, flags};

use crate::Method;
use crate::metadata::op::{Intrinsic, Order, Storage, Width};

/// What a direct call of `method` can be replaced by, with its immediate.
pub(crate) fn find(method: &'static Method) -> Option<(Intrinsic, u32)> {
    if method.class().loader.is_boot()
        && let Some(intrinsic) = by_name(method)
    {
        return Some((intrinsic, 0));
    }
    if method.is_static() || method.has_flag(flags::SYNCHRONIZED) || method.argument_count != 1 {
        return None;
    }
    let (class, code) = (method.class(), method.code().filter(|code| code.code.len() <= 5)?.code);
    let next = |offset| decode(code, offset).ok();
    let instructions: Vec<_> = std::iter::successors(next(0), |&(_, offset)| next(offset)).map(|it| it.0).collect();
    match instructions[..] {
        [Instruction::Return(None)] => Some((Intrinsic::Empty, 0)),
        [Instruction::Load(ValueType::Reference, 0), Instruction::GetField(index), Instruction::Return(_)] => {
            let member = class.pool().member_ref(index).ok().filter(|member| member.class == class.name)?;
            let field = class.declared_field(member.name, member.descriptor)?;
            let plain = !field.is_static() && field.descriptor[0] == method.result_type();
            plain.then(|| (Intrinsic::Getter(Storage::of(field.descriptor[0])), field.offset))
        }
        [Instruction::Load(_, 0), Instruction::Invoke(InvokeKind::Special, index), Instruction::Return(None)] => {
            let superclass = class.superclass().filter(|superclass| superclass.loader.is_boot())?;
            let member = class
                .pool()
                .member_ref(index)
                .ok()
                .filter(|member| member.class == superclass.name && member.tag == Tag::MethodRef)?;
            let inner = superclass.declared_method(member.name, member.descriptor)?;
            let is_open = inner.has_flag(flags::PUBLIC | flags::PROTECTED);
            find(inner).filter(|(intrinsic, _)| is_open && *intrinsic == Intrinsic::ObjectConstructor)
        }
        _ => None,
    }
}

fn by_name(method: &Method) -> Option<Intrinsic> {
    Some(match (method.class().name, method.name) {
        (b"java/lang/Object", b"<init>") => Intrinsic::ObjectConstructor,
        (b"java/lang/Object", b"getClass") => Intrinsic::GetClass,
        (b"java/lang/Thread", b"currentThread") => Intrinsic::CurrentThread,
        (b"java/lang/Math" | b"java/lang/StrictMath", b"sqrt") => Intrinsic::SquareRoot,
        (b"java/lang/Float", b"floatToRawIntBits" | b"intBitsToFloat") => Intrinsic::SameBits(Width::Single),
        (b"java/lang/Double", b"doubleToRawLongBits" | b"longBitsToDouble") => Intrinsic::SameBits(Width::Double),
        (b"java/lang/Integer", b"numberOfLeadingZeros") => Intrinsic::LeadingZeros(Width::Single),
        (b"java/lang/Long", b"numberOfLeadingZeros") => Intrinsic::LeadingZeros(Width::Double),
        (b"java/lang/Integer", b"numberOfTrailingZeros") => Intrinsic::TrailingZeros(Width::Single),
        (b"java/lang/Long", b"numberOfTrailingZeros") => Intrinsic::TrailingZeros(Width::Double),
        (b"jdk/internal/misc/Unsafe", name) => {
            return Order::of_fence(name).map(Intrinsic::Fence).or_else(|| unsafe_access(method));
        }
        _ => return None,
    })
}

fn unsafe_access(method: &Method) -> Option<Intrinsic> {
    const TYPES: [(&str, u8); 8] = [
        ("Reference", b'L'),
        ("Int", b'I'),
        ("Long", b'J'),
        ("Byte", b'B'),
        ("Char", b'C'),
        ("Short", b'S'),
        ("Float", b'F'),
        ("Double", b'D'),
    ];
    let name = str::from_utf8(method.name).ok().filter(|_| method.descriptor.starts_with(b"(Ljava/lang/Object;J"))?;
    let (verb, storage, order) = TYPES.iter().find_map(|&(type_name, descriptor)| {
        name.split_once(type_name).map(|(verb, order)| (verb, Storage::of(descriptor), order))
    })?;
    let is_word = matches!(storage, Storage::Int | Storage::Long | Storage::Reference);
    match (verb, method.argument_count) {
        ("get", 3) => Some(Intrinsic::UnsafeGet(storage, Order::of_suffix(order)?)),
        ("put", 4) => Some(Intrinsic::UnsafePut(storage, Order::of_suffix(order)?)),
        ("compareAndSet" | "weakCompareAndSet", 5) if is_word => Some(Intrinsic::UnsafeCompareAndSet(storage)),
        _ => None,
    }
}
