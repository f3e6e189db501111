//! Array classes (JVMS 5.3.3).

use cupping_classfile::flags;
use cupping_heap::ShapeKind;
use parking_lot::Mutex;

use super::build::{Outline, finish};
use super::define::Supertypes;
use crate::metadata::storage::Storage;
use crate::{Class, ClassKind, JResult, Low, Thread, known};

const MAX_DIMENSIONS: usize = 255;

impl Class {
    /// The class of arrays of this type.
    pub fn array_class(&'static self, t: &Thread) -> JResult<&'static Class> {
        static PUBLISHING: Mutex<()> = Mutex::new(());
        if let Some(array) = self.array_class.get() {
            return array.loaded(t);
        }
        if self.name.iter().take_while(|&&byte| byte == b'[').count() >= MAX_DIMENSIONS {
            return Err(t.throw_bare(&known::ILLEGAL_ARGUMENT_EXCEPTION));
        }
        let object = known::OBJECT.loaded();
        let interfaces = vec![known::CLONEABLE.load(t)?, known::SERIALIZABLE.load(t)?];
        let outline = Outline {
            kind: ClassKind::Array,
            name: self.holder.arena.copy(&[b"[", &self.descriptor()[..]].concat()),
            access_flags: self.access_flags & flags::PUBLIC | flags::FINAL | flags::ABSTRACT,
            loader: self.loader,
            holder: self.holder,
            package: self.package,
            supertypes: &Supertypes { superclass: Some(object), interfaces },
        };
        let place = self.holder.class_space.reserve(size_of_val(object.vtable()));
        let mut array = outline.class(place.link());
        array.component = Some(Low::new(self));
        array.shape.kind = if self.is_primitive() { ShapeKind::PrimitiveArray } else { ShapeKind::ObjectArray };
        array.shape.element_shift = Storage::of(self.descriptor_char()).shift();
        let array = finish(place, array, object.vtable());
        t.scope(|| array.create_mirror(t, None))?;

        let _publishing = PUBLISHING.lock();
        Ok(self.array_class.get().unwrap_or_else(|| {
            array.announce("");
            self.array_class.set(array);
            array
        }))
    }

    /// The array class, if it has been needed yet.
    pub fn existing_array_class(&self) -> Option<&'static Class> {
        self.array_class.get().filter(|array| !array.is_archived())
    }
}
