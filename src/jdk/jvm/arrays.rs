//! `System.arraycopy` and `java.lang.reflect.Array`.

use cupping_classfile::ElementType;
use cupping_vm::{Class, Handle, JResult, Object, Thread, Value, known, vm};

use crate::abi::Ref;
use crate::reflect::{convert, illegal_argument, widen};

/// Whether the bounds hold, and the types let elements be copied without looking at them.
#[inline]
pub fn is_plain_copy(source: Object, from: i32, target: Object, to: i32, count: i32) -> bool {
    let (class, target_class) = (source.class(), target.class());
    let fits = |array: Object, start: i32| start as usize + count as usize <= array.length();
    let compatible =
        class.is_array() && (class == target_class || (target_class.is_array() && class.is_subtype_of(target_class)));
    compatible && from | to | count >= 0 && fits(source, from) && fits(target, to)
}

fn copy(t: &Thread, source: Handle, from: i32, target: Handle, to: i32, count: i32) -> JResult<()> {
    if is_plain_copy(source.object(), from, target.object(), to, count) {
        t.copy_elements(source, from as usize, target, to as usize, count as usize);
        return Ok(());
    }
    let mismatch = |problem: String| t.throw(&known::ARRAY_STORE_EXCEPTION, format_args!("arraycopy: {problem}"));
    let component = |array: Handle, role| {
        array.class().component().ok_or_else(|| mismatch(format!("{role} type {} is not an array", array.class())))
    };
    let (ours, theirs) = (component(source, "source")?, component(target, "destination")?);
    let kind = |component: &'static Class| {
        if component.is_primitive() { component.to_string() } else { "object array".to_owned() }
    };
    if (ours.is_primitive() || theirs.is_primitive()) && ours != theirs {
        return Err(mismatch(format!("type mismatch: can not copy {}[] into {}[]", kind(ours), kind(theirs))));
    }
    let outside = |what, index: i64, array: Handle| {
        Some(format!("{what} index {index} out of bounds for {}[{}]", kind(ours), array.length()))
    };
    let [last_from, last_to] = [from, to].map(|start| i64::from(start) + i64::from(count));
    let problem = match () {
        _ if from < 0 => outside("source", from.into(), source),
        _ if to < 0 => outside("destination", to.into(), target),
        _ if count < 0 => Some(format!("length {count} is negative")),
        _ if last_from > source.length() as i64 => outside("last source", last_from, source),
        _ if last_to > target.length() as i64 => outside("last destination", last_to, target),
        _ => None,
    };
    if let Some(problem) = problem {
        return Err(t.throw(&known::ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, format_args!("arraycopy: {problem}")));
    }
    for index in 0..count as usize {
        t.poll();
        let element = source.object().element(from as usize + index);
        if element.is_some_and(|element| !element.class().is_subtype_of(theirs)) {
            return Err(mismatch(if theirs.is_subtype_of(ours) {
                format!(
                    "element type mismatch: can not cast one of the elements of {ours}[] to the type of the destination array, {theirs}"
                )
            } else {
                format!("type mismatch: can not copy {ours}[] into {theirs}[]")
            }));
        }
        target.object().set_element(to as usize + index, element);
    }
    Ok(())
}

fn component_of(t: &Thread, array: Handle) -> JResult<&'static Class> {
    array.class().component().ok_or_else(|| illegal_argument(t, "Argument is not an array"))
}

fn primitive_component_of(t: &Thread, array: Handle) -> JResult<u8> {
    let component = Some(component_of(t, array)?).filter(|component| component.is_primitive());
    Ok(component.ok_or_else(|| illegal_argument(t, "Argument is not an array of primitive type"))?.descriptor_char())
}

fn element_offset(t: &Thread, array: Handle, index: i32) -> JResult<usize> {
    let index = usize::try_from(index).ok().filter(|&index| index < array.length());
    let index = index.ok_or_else(|| t.throw_bare(&known::ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION))?;
    let shift = array.class().shape.element_shift;
    Ok(vm().layout.array_base(shift) as usize + (index << shift))
}

/// The descriptor character for one of `newarray`'s type codes.
fn descriptor_of(code: u8) -> u8 {
    ElementType::from_array_type(code).map_or(b'V', ElementType::descriptor)
}

/// The class of arrays with `dimensions` more than `component` has.
pub fn array_class(t: &Thread, component: &'static Class, dimensions: usize) -> JResult<&'static Class> {
    if component.descriptor_char() == b'V' {
        return Err(t.throw_bare(&known::ILLEGAL_ARGUMENT_EXCEPTION));
    }
    (0..dimensions).try_fold(component, |class, _| class.array_class(t))
}

pub fn new_array(t: &Thread, component: &'static Class, length: i32) -> JResult<Handle> {
    let length = t.array_length(length)?;
    t.new_array(array_class(t, component, 1)?, length)
}

jvm_functions! {
    fn JVM_ArrayCopy(t, _system: Ref, source: Handle, from: i32, target: Handle, to: i32, count: i32) -> () {
        copy(t, source, from, target, to, count)
    }

    fn JVM_GetArrayLength(t, array: Handle) -> i32 {
        component_of(t, array).map(|_| array.length() as i32)
    }

    fn JVM_GetArrayElement(t, array: Handle, index: i32) -> Ref {
        let descriptor = component_of(t, array)?.descriptor_char();
        t.boxed(descriptor, array.object().read(t, descriptor, element_offset(t, array, index)?))
    }

    fn JVM_GetPrimitiveArrayElement(t, array: Handle, index: i32, wanted: u8) -> u64 {
        let descriptor = primitive_component_of(t, array)?;
        let value = array.object().read(t, descriptor, element_offset(t, array, index)?);
        widen(t, descriptor, value, descriptor_of(wanted)).map(Value::to_word)
    }

    fn JVM_SetArrayElement(t, array: Handle, index: i32, value: Ref) -> () {
        let component = component_of(t, array)?;
        let converted = || if component.is_primitive() { convert(t, value, component) } else { Ok(value.into()) };
        if value.is_none() {
            // HotSpot refuses a null before it looks at the index, and any other value after.
            converted()?;
        }
        let (offset, converted) = (element_offset(t, array, index)?, converted()?);
        if converted.reference().is_some_and(|value| !value.class().is_subtype_of(component)) {
            return Err(illegal_argument(t, "array element type mismatch"));
        }
        array.object().write(component.descriptor_char(), offset, converted);
        Ok(())
    }

    fn JVM_SetPrimitiveArrayElement(t, array: Handle, index: i32, word: u64, given: u8) -> () {
        let (descriptor, given) = (primitive_component_of(t, array)?, descriptor_of(given));
        let offset = element_offset(t, array, index)?;
        array.object().write(descriptor, offset, widen(t, given, Value::from_word(t, given, word), descriptor)?);
        Ok(())
    }

    fn JVM_NewArray(t, component: &'static Class, length: i32) -> Handle {
        new_array(t, component, length)
    }

    fn JVM_NewMultiArray(t, component: &'static Class, lengths: Handle) -> Handle {
        let lengths = lengths.object().elements::<i32>().to_vec();
        if !(1..=255).contains(&lengths.len()) {
            return Err(t.throw_bare(&known::ILLEGAL_ARGUMENT_EXCEPTION));
        }
        lengths.iter().try_for_each(|&length| t.array_length(length).map(drop))?;
        t.new_multi_array(array_class(t, component, lengths.len())?, &lengths)
    }
}
