//! Mirrors: the `java.lang.Class` objects, which also hold their classes' static fields.

use cupping_classfile::{Constant, Wire};
use cupping_heap::FieldOffsets;

use crate::{Class, Handle, JResult, Low, Thread, known, vm};

impl Class {
    /// Makes the mirror and prepares the static fields (JVMS 5.4.2). `None` until `Class` itself has been loaded.
    pub(crate) fn create_mirror(
        &'static self,
        t: &Thread,
        protection_domain: Option<Handle>,
    ) -> JResult<Option<Handle>> {
        let Some(class_class) = vm().boot_loader().find_loaded(known::CLASS.name.as_bytes()) else { return Ok(None) };
        let statics = || self.fields().iter().filter(|field| field.is_static());
        let end = statics().map(|field| field.offset + u32::from(field.size())).max();
        let size = end.unwrap_or(class_class.shape.instance_size).next_multiple_of(8);
        let allocate = if vm().has_permanent_objects() { Thread::allocate_permanent } else { Thread::allocate };
        let mirror = allocate(t, class_class, size as usize)?;
        mirror.set(&known::CLASS_SIZE, size / 8);
        mirror.set(&known::CLASS_STATIC_REFERENCES, statics().filter(|field| field.is_reference()).count() as u32);
        mirror.set(&known::CLASS_METADATA, u64::from(self.holder.group()) << 32 | u64::from(Low::new(self).address()));

        let mirror = t.local(mirror);
        mirror.set_ref(&known::CLASS_CLASS_LOADER, self.loader.object());
        mirror.set_ref(&known::CLASS_MODULE, self.module().object());
        mirror.set_ref(&known::CLASS_PROTECTION_DOMAIN, protection_domain);
        mirror.set_ref(&known::CLASS_COMPONENT_TYPE, self.component().map(Class::mirror));
        known::CLASS_MODIFIERS.if_present().inspect(|&field| mirror.set(field, self.modifiers()));
        known::CLASS_IS_PRIMITIVE.if_present().inspect(|&field| mirror.set(field, u8::from(self.is_primitive())));
        for field in statics() {
            let index = field.attribute("ConstantValue").and_then(|body| u16::decode(body).ok());
            match (index.and_then(|index| self.pool().get(index).ok()), field.size()) {
                (Some(Constant::Integer(value)), 1) if field.descriptor == b"Z" => mirror.set(field, value as u8 & 1),
                (Some(Constant::Integer(value)), 1) => mirror.set(field, value as i8),
                (Some(Constant::Integer(value)), 2) => mirror.set(field, value as i16),
                (Some(Constant::Integer(value)), _) => mirror.set(field, value),
                (Some(Constant::Float(bits)), _) => mirror.set(field, bits),
                (Some(Constant::Long(value)), _) => mirror.set(field, value),
                (Some(Constant::Double(bits)), _) => mirror.set(field, bits),
                (Some(Constant::String(text)), _) => {
                    let text = self.pool().utf8(text).unwrap_or_default();
                    t.scope(|| t.intern_mutf8(text).map(|string| mirror.set_ref(field, string)))?;
                }
                _ => {}
            }
        }
        if self.mirror.set_if_empty(mirror.object()) {
            self.holder.add_root(&self.mirror);
        }
        Ok(Some(mirror))
    }
}

/// Loads the classes that all others need, and gives mirrors to those that came before `java.lang.Class`.
pub(crate) fn create_first_mirrors(t: &Thread) -> JResult<()> {
    known::CLASS.load(t)?;
    for class in vm().classes().into_iter().chain(vm().primitives()).filter(|class| class.mirror.get().is_none()) {
        class.create_mirror(t, None)?;
    }
    for primitive in vm().primitives().filter(|primitive| primitive.descriptor_char() != b'V') {
        primitive.array_class(t)?;
    }
    for class in [&known::STRING, &known::CLASS_LOADER, &known::MODULE, &known::THREAD, &known::SOFT_REFERENCE] {
        class.load(t)?;
    }
    vm().heap.set_field_offsets(FieldOffsets {
        mirror_size: known::CLASS_SIZE.get().offset,
        mirror_static_references: known::CLASS_STATIC_REFERENCES.get().offset,
        referent: known::REFERENCE_REFERENT.get().offset,
        next: known::REFERENCE_NEXT.get().offset,
        discovered: known::REFERENCE_DISCOVERED.get().offset,
        soft_timestamp: known::SOFT_REFERENCE_TIMESTAMP.get().offset,
    });
    Ok(())
}
