//! `jdk.internal.reflect.ConstantPool`, through which annotations are parsed.

use cupping_classfile::{Constant, MemberRef, Tag};
use cupping_vm::{Class, Handle, JResult, Thread, known, known_classes, known_fields};

use crate::abi::Ref;
use crate::reflect::{array_from, illegal_argument, new_executable, new_field};

known_classes! {
    CONSTANT_POOL = "jdk/internal/reflect/ConstantPool";
}

known_fields! {
    POOL_CLASS = CONSTANT_POOL, "constantPoolOop";
}

/// What `select` makes of an entry, or `IllegalArgumentException`.
fn entry<R>(
    t: &Thread,
    class: &Class,
    index: i32,
    select: impl FnOnce(u16, Constant<'static>) -> Option<R>,
) -> JResult<R> {
    let pool = class.pool();
    let Some(index) = u16::try_from(index).ok().filter(|index| (1..pool.count()).contains(index)) else {
        return Err(illegal_argument(t, "Constant pool index out of bounds"));
    };
    pool.get(index)
        .ok()
        .and_then(|it| select(index, it))
        .ok_or_else(|| illegal_argument(t, "Wrong type at constant pool index"))
}

fn member(t: &Thread, class: &Class, index: i32) -> JResult<MemberRef<'static>> {
    entry(t, class, index, |index, _| class.pool().member_ref(index).ok())
}

fn class_at(t: &Thread, class: &'static Class, index: i32, load: bool) -> JResult<Option<&'static Class>> {
    let name = entry(t, class, index, |index, _| class.pool().class_name(index).ok())?;
    if load { class.resolve_class(t, index as u16).map(Some) } else { Ok(class.loader.find_loaded(name)) }
}

fn member_at(t: &Thread, class: &'static Class, index: i32, is_field: bool, load: bool) -> JResult<Ref> {
    let member = entry(t, class, index, |index, _| {
        class.pool().member_ref(index).ok().filter(|it| (it.tag == Tag::FieldRef) == is_field)
    })?;
    let Some(owner) = class_at(t, class, member.class_index.into(), load)? else { return Ok(None) };
    let reflected = match is_field {
        true => owner.find_field(member.name, member.descriptor).map(|field| new_field(t, field)),
        false => owner.find_method(member.name, member.descriptor).map(|method| new_executable(t, method)),
    };
    let message = format!("Unable to look up {} in target class", if is_field { "field" } else { "method" });
    reflected.unwrap_or_else(|| Err(t.throw_named("java/lang/RuntimeException", &message))).map(Some)
}

fn strings(t: &Thread, texts: &[&[u8]]) -> JResult<Handle> {
    array_from(t, known::STRING.loaded(), texts, |text| t.new_string_mutf8(text))
}

macro_rules! numbers {
    ($($name:ident -> $type:ty, $variant:ident, $convert:expr;)*) => { jvm_functions! { $(
        fn $name(t, _pool: Ref, class: &'static Class, index: i32) -> $type {
            entry(t, class, index, |_, it| if let Constant::$variant(value) = it { Some($convert(value)) } else { None })
        }
    )* } };
}
numbers! {
    JVM_ConstantPoolGetIntAt -> i32, Integer, i32::from;
    JVM_ConstantPoolGetLongAt -> i64, Long, i64::from;
    JVM_ConstantPoolGetFloatAt -> f32, Float, f32::from_bits;
    JVM_ConstantPoolGetDoubleAt -> f64, Double, f64::from_bits;
}

jvm_functions! {
    fn JVM_GetClassConstantPool(t, class: &'static Class) -> Ref {
        if class.bytes.is_empty() {
            return Ok(None);
        }
        let pool = t.new_object(CONSTANT_POOL.initialized(t)?)?;
        pool.set_ref(&POOL_CLASS, class.mirror());
        Ok(Some(pool))
    }

    fn JVM_ConstantPoolGetSize(_t, _pool: Ref, class: &'static Class) -> i32 {
        Ok(class.pool().count().into())
    }

    fn JVM_ConstantPoolGetTagAt(t, _pool: Ref, class: &'static Class, index: i32) -> u8 {
        // The slot after a `long` or `double` has tag 0.
        let is_filler = u16::try_from(index).is_ok_and(|it| (1..class.pool().count()).contains(&it) && class.pool().tag(it).is_none());
        if is_filler { Ok(0) } else { entry(t, class, index, |_, constant| Some(constant.tag() as u8)) }
    }

    fn JVM_ConstantPoolGetClassAt(t, _pool: Ref, class: &'static Class, index: i32) -> Ref {
        Ok(class_at(t, class, index, true)?.map(Class::mirror))
    }

    fn JVM_ConstantPoolGetClassAtIfLoaded(t, _pool: Ref, class: &'static Class, index: i32) -> Ref {
        Ok(class_at(t, class, index, false)?.map(Class::mirror))
    }

    fn JVM_ConstantPoolGetMethodAt(t, _pool: Ref, class: &'static Class, index: i32) -> Ref {
        member_at(t, class, index, false, true)
    }

    fn JVM_ConstantPoolGetMethodAtIfLoaded(t, _pool: Ref, class: &'static Class, index: i32) -> Ref {
        member_at(t, class, index, false, false)
    }

    fn JVM_ConstantPoolGetFieldAt(t, _pool: Ref, class: &'static Class, index: i32) -> Ref {
        member_at(t, class, index, true, true)
    }

    fn JVM_ConstantPoolGetFieldAtIfLoaded(t, _pool: Ref, class: &'static Class, index: i32) -> Ref {
        member_at(t, class, index, true, false)
    }

    fn JVM_ConstantPoolGetClassRefIndexAt(t, _pool: Ref, class: &'static Class, index: i32) -> i32 {
        Ok(member(t, class, index)?.class_index.into())
    }

    fn JVM_ConstantPoolGetMemberRefInfoAt(t, _pool: Ref, class: &'static Class, index: i32) -> Handle {
        let member = member(t, class, index)?;
        strings(t, &[member.class, member.name, member.descriptor])
    }

    fn JVM_ConstantPoolGetNameAndTypeRefIndexAt(t, _pool: Ref, class: &'static Class, index: i32) -> i32 {
        entry(t, class, index, |_, constant| match constant {
            Constant::FieldRef { name_and_type, .. }
            | Constant::MethodRef { name_and_type, .. }
            | Constant::InterfaceMethodRef { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => Some(name_and_type.into()),
            _ => None,
        })
    }

    fn JVM_ConstantPoolGetNameAndTypeRefInfoAt(t, _pool: Ref, class: &'static Class, index: i32) -> Handle {
        let (name, descriptor) = entry(t, class, index, |index, _| class.pool().name_and_type(index).ok())?;
        strings(t, &[name, descriptor])
    }

    fn JVM_ConstantPoolGetStringAt(t, _pool: Ref, class: &'static Class, index: i32) -> Handle {
        t.intern_mutf8(entry(t, class, index, |index, _| class.pool().string(index).ok())?)
    }

    fn JVM_ConstantPoolGetUTF8At(t, _pool: Ref, class: &'static Class, index: i32) -> Handle {
        t.new_string_mutf8(entry(t, class, index, |index, _| class.pool().utf8(index).ok())?)
    }
}
