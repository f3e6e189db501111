//! Which `final` fields really keep their first value.

use cupping_classfile::{Instruction, decode, flags};
use cupping_verifier::linking::{STRICT_FINALS_VERSION, initializer_name};

use crate::{Class, Field, Method};

impl Class {
    pub fn is_record(&self) -> bool {
        self.is_final()
            && self.superclass().is_some_and(|superclass| superclass.name == b"java/lang/Record")
            && self.attribute("Record").is_some()
    }

    /// Whether a method other than an initializer assigns to one of the class's `final` fields.
    pub fn reassigns_finals(&self) -> bool {
        self.major_version < STRICT_FINALS_VERSION
            && *self.reassigns_finals.get_or_init(|| self.methods.iter().any(reassigns_final))
    }
}

impl Field {
    /// Whether it is `final` and reflection refuses to change it.
    pub fn is_trusted_final(&self) -> bool {
        self.has_flag(flags::FINAL) && (self.is_static() || self.class().is_hidden || self.class().is_record())
    }
}

fn reassigns_final(method: &Method) -> bool {
    let (class, Some(code)) = (method.class(), method.code()) else { return false };
    let mut offset = 0;
    while let Ok((instruction, next)) = decode(code.code, offset) {
        offset = next;
        let index = match instruction {
            Instruction::PutField(index) if method.name != initializer_name(false).as_bytes() => index,
            Instruction::PutStatic(index) if method.name != initializer_name(true).as_bytes() => index,
            _ => continue,
        };
        // The reference may name a subclass, so its class says nothing.
        let field = class.pool().member_ref(index).ok().and_then(|it| class.declared_field(it.name, it.descriptor));
        if field.is_some_and(|field| field.has_flag(flags::FINAL)) {
            return true;
        }
    }
    false
}
