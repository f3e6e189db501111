//! The wrapper objects of primitive values.

use crate::{Class, Field, Handle, JResult, KnownClass, Object, Thread, Value, known};

static BOXES: [(u8, &KnownClass); 8] = [
    (b'I', &known::INTEGER),
    (b'J', &known::LONG),
    (b'Z', &known::BOOLEAN),
    (b'D', &known::DOUBLE),
    (b'F', &known::FLOAT),
    (b'C', &known::CHARACTER),
    (b'B', &known::BYTE),
    (b'S', &known::SHORT),
];

fn value_field(object: Object) -> &'static Field {
    object.class().fields().iter().find(|field| !field.is_static()).expect("a box has one field")
}

impl Thread {
    /// A new box for a value of the type with this descriptor character. References pass, and `void` is null.
    pub fn boxed(&self, descriptor: u8, value: Value) -> JResult<Option<Handle>> {
        let Some((_, class)) = BOXES.iter().find(|(boxed, _)| *boxed == descriptor) else {
            return Ok(value.reference());
        };
        let object = self.new_object(class.initialized(self)?)?;
        object.object().write(descriptor, value_field(object.object()).offset, value);
        Ok(Some(object))
    }

    /// The descriptor character and value in a box, or `None` for any other object.
    pub fn unboxed(&self, object: Object) -> Option<(u8, Value)> {
        let &(descriptor, _) = BOXES.iter().find(|(_, class)| class.if_loaded() == Some(object.class()))?;
        Some((descriptor, object.read_field(self, value_field(object))))
    }
}

impl Class {
    /// For `Integer` or `Long`, the array of boxes that `valueOf` shares, once it exists. The first holds -128.
    pub fn box_cache(&self) -> Option<Object> {
        let simple_name = self.name.rsplit(|&byte| byte == b'/').next()?;
        let holder = self.loader.find_loaded(&[self.name, b"$", simple_name, b"Cache"].concat())?;
        let cache = holder.fields().iter().find(|field| field.name == b"cache").filter(|_| holder.is_initialized())?;
        holder.mirror().object().get_ref(cache)
    }
}
