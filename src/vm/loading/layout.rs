//! Where a class's fields lie, and what the collector is told about its instances.

use cupping_classfile::annotation::ElementValue;
use cupping_classfile::{Attributes, ClassFile, flags};
use cupping_heap::{FieldSpec, ShapeKind, pack_instance_fields, pack_static_fields};

use crate::metadata::member::find_annotation;
use crate::metadata::storage::Storage;
use crate::{Class, Field, Low, known, vm};

const FIELD_FLAGS: u16 = 0x50df;
const CONTENDED: &[u8] = b"Ljdk/internal/vm/annotation/Contended;";

pub(super) fn lay_out_fields(class: &mut Class, this: Low<Class>, file: &ClassFile<'static>) {
    let field = |name, descriptor, access_flags, attributes, is_injected| Field {
        name,
        descriptor,
        attributes,
        class: this,
        offset: 0,
        access_flags,
        index: 0,
        is_injected,
    };
    let text = |index| file.pool.utf8(index).unwrap_or_default();
    let declared = file.fields.iter().map(|it| {
        field(text(it.name_index), text(it.descriptor_index), it.access_flags & FIELD_FLAGS, it.attributes, false)
    });
    let injected = crate::release().fields_injected_in(class.name).filter(|_| class.loader.is_boot());
    let copy = |text: &str| class.holder.arena.copy(text.as_bytes());
    let injected = injected.map(|it| field(copy(it.0), copy(it.1), 0, Attributes::default(), true));
    let fields = class.holder.arena.collect(Vec::from_iter(declared.chain(injected)).into_iter());
    fields.iter_mut().enumerate().for_each(|(index, field)| field.index = index as u16);

    let pads = if class.loader.is_privileged() { vm().settings.pads_privileged } else { vm().settings.pads_others };
    let contention = |attributes| {
        let annotation = find_annotation(&file.pool, attributes, CONTENDED)?;
        Some(match annotation.elements.first() {
            Some(&(_, ElementValue::Constant { index, .. })) if !text(index).is_empty() => index,
            _ => 0,
        })
    };
    let spec = |field: &Field| FieldSpec {
        size: field.size(),
        is_reference: field.is_reference(),
        contended_group: if pads && !field.is_static() { contention(field.attributes) } else { None },
    };
    let (mut statics, mut own): (Vec<_>, Vec<_>) = fields.iter_mut().partition(|field| field.is_static());
    let specs: Vec<_> = own.iter().map(|field| spec(field)).collect();
    let superclass = class.superclass();
    let inherited = superclass.into_iter().flat_map(Class::ancestry).flat_map(|ancestor| ancestor.fields);
    let inherited = inherited.filter(|it| !it.is_static());
    let joins_references = crate::release().joins_references
        && inherited.clone().max_by_key(|field| field.offset).is_some_and(Field::is_reference);
    let inherited: Vec<_> = inherited.map(|it| (it.offset, it.size())).collect();
    let super_is_contended = superclass.is_some_and(|superclass| superclass.is_contended);
    let is_contended = pads && contention(file.attributes).is_some();
    let packed =
        pack_instance_fields(vm().layout, &inherited, super_is_contended, is_contended, joins_references, &specs);
    own.iter_mut().zip(packed.offsets).for_each(|(field, offset)| field.offset = offset);
    class.is_contended = super_is_contended || is_contended || specs.iter().any(|it| it.contended_group.is_some());

    let own_name = if class.loader.is_boot() { class.name } else { &[] };
    let shape = &mut class.shape;
    shape.instance_size = packed.size;
    if let Some(superclass) = superclass {
        (shape.kind, shape.group_field) = (superclass.shape.kind, superclass.shape.group_field);
    }
    let offset_of = |name: &str| own.iter().find(|field| field.name == name.as_bytes()).map_or(0, |field| field.offset);
    // The collector treats these two fields of a reference object itself.
    let mut special = [0; 2];
    match own_name {
        b"java/lang/Class" => (shape.kind, shape.group_field) = (ShapeKind::Mirror, offset_of("metadata") as u16 + 4),
        b"java/lang/ClassLoader" => shape.group_field = offset_of("data") as u16,
        b"java/lang/ref/Reference" => special = [offset_of("referent"), offset_of("discovered")],
        b"java/lang/ref/SoftReference" => shape.kind = ShapeKind::SoftReference,
        b"java/lang/ref/WeakReference" => shape.kind = ShapeKind::WeakReference,
        b"java/lang/ref/FinalReference" => shape.kind = ShapeKind::FinalReference,
        b"java/lang/ref/PhantomReference" => shape.kind = ShapeKind::PhantomReference,
        _ => {}
    }
    let mut references = superclass.map_or(&[][..], |superclass| superclass.shape.reference_offsets).to_vec();
    references.extend(own.iter().filter(|it| it.is_reference() && !special.contains(&it.offset)).map(|it| it.offset));
    references.sort_unstable();
    shape.reference_offsets = class.holder.arena.copy(&references);

    // Static fields follow the fields of the mirror, whose size the first few classes do not know yet.
    let start = match own_name {
        b"java/lang/Class" => packed.size,
        _ if statics.is_empty() => 0,
        _ => known::CLASS.loaded().shape.instance_size,
    };
    let packed = pack_static_fields(start, &Vec::from_iter(statics.iter().map(|field| spec(field))));
    statics.iter_mut().zip(packed.offsets).for_each(|(field, offset)| field.offset = offset);
    debug_assert!(statics.iter().all(|field| field.has_flag(flags::STATIC)));
    class.fields = fields;
}

impl Field {
    pub(super) fn size(&self) -> u8 {
        1 << Storage::of(self.descriptor[0]).shift()
    }
}
