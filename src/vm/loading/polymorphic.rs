//! Signature-polymorphic methods (JVMS 2.9.3).
//!
//! `invokeBasic` and the `linkTo` methods are the VM's: each erased descriptor gets a method of its own.
//! All others are linked by the JDK, to an adapter and an appendix (see `dynamic`).

use std::sync::atomic::Ordering;

use cupping_classfile::descriptor::MethodDescriptor;
use cupping_classfile::flags;
use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::{Class, JResult, Low, MemberQuery, Method, Thread, known, vm};

#[derive(Default)]
pub(crate) struct Intrinsics(Mutex<HashMap<NameAndErasedDescriptor, &'static Method>>);

type NameAndErasedDescriptor = (&'static [u8], Vec<u8>);

/// The declaration of the signature-polymorphic method of that name.
pub fn polymorphic_declaration(class: &Class, name: &[u8]) -> Option<&'static Method> {
    let is_handle = matches!(class.name, b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle");
    let methods = if is_handle && class.loader.is_boot() { class.methods } else { &[] };
    methods.iter().find(|method| method.name == name && method.is_native() && method.has_flag(flags::VARARGS))
}

pub(crate) fn is_linker(name: &[u8]) -> bool {
    name == b"invokeBasic" || name.starts_with(b"linkTo")
}

pub(super) fn intrinsic(t: &Thread, query: &MemberQuery) -> JResult<Option<&'static Method>> {
    let declared = polymorphic_declaration(query.class, query.name);
    let (Some(declared), Ok(signature)) =
        (declared.filter(|_| is_linker(query.name)), MethodDescriptor::parse(query.descriptor))
    else {
        return Ok(None);
    };
    // The stubs read fields of these.
    for class in [&known::MEMBER_NAME, &known::RESOLVED_METHOD_NAME, &known::LAMBDA_FORM] {
        class.load(t)?;
    }
    let erase = |descriptor: &[u8]| match descriptor[0] {
        b'L' | b'[' => &b"Ljava/lang/Object;"[..],
        b'J' => b"J",
        b'F' => b"F",
        b'D' => b"D",
        _ => b"I",
    };
    let mut descriptor = vec![b'('];
    descriptor.extend(signature.parameters().flat_map(|parameter| erase(parameter.as_bytes())));
    descriptor.push(b')');
    descriptor.extend(signature.result().map_or(&b"V"[..], |result| erase(result.as_bytes())));
    let mut intrinsics = vm().intrinsics.0.lock();
    Ok(Some(*intrinsics.entry((declared.name, descriptor)).or_insert_with_key(|(name, descriptor)| {
        let arena = &query.class.holder.arena;
        let access_flags = declared.access_flags & !flags::VARARGS | flags::SYNTHETIC;
        let method = Method::new(Low::new(query.class), access_flags, name, arena.copy(descriptor));
        method.marks.store(crate::Mark::Hidden as u8 | crate::Mark::LambdaForm as u8, Ordering::Relaxed);
        arena.place(method)
    })))
}
