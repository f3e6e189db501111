//! What `java.lang.Class` asks about a class as a whole.

use cupping_classfile::attribute::{EnclosingMethod, InnerClass, NestMembers, PermittedSubclasses};
use cupping_classfile::mutf8;
use cupping_vm::{Class, ClassKind, Handle, JResult, Thread, known, known_classes, known_fields, vm};

use crate::abi::Ref;
use crate::launch;
use crate::reflect::{array_from, attribute_bytes, class_array, generic_signature, name_of, string_array};

known_classes! {
    DIRECTIVES = "java/lang/AssertionStatusDirectives";
}

known_fields! {
    CLASSES = DIRECTIVES, "classes";
    CLASS_ENABLED = DIRECTIVES, "classEnabled";
    PACKAGES = DIRECTIVES, "packages";
    PACKAGE_ENABLED = DIRECTIVES, "packageEnabled";
    DEFAULT = DIRECTIVES, "deflt";
}

fn check_nesting(t: &Thread, outer: &'static Class, inner: &'static Class) -> JResult<()> {
    let agrees = |entry: &InnerClass| outer.names(entry.inner_class, inner) && outer.names(entry.outer_class, outer);
    if outer.inner_classes().iter().any(agrees) {
        return Ok(());
    }
    Err(t.throw(
        &known::INCOMPATIBLE_CLASS_CHANGE_ERROR,
        format_args!("{outer} and {inner} disagree on InnerClasses attribute"),
    ))
}

/// The classes at these pool indices, without those that cannot be loaded.
fn loadable(t: &Thread, class: &'static Class, indices: &[u16]) -> JResult<Vec<&'static Class>> {
    let resolve = |&index| match class.resolve_class(t, index) {
        Err(_) if !t.pending_is(&known::VIRTUAL_MACHINE_ERROR) => t.take_exception().and(None),
        result => Some(result),
    };
    indices.iter().filter_map(resolve).collect()
}

jvm_functions! {
    fn JVM_InitClassName(t, class: &'static Class) -> Handle {
        name_of(t, class)
    }

    fn JVM_FindPrimitiveClass(t, name: &[u8]) -> Handle {
        let class = vm().primitives().find(|class| class.name == name);
        class.map(Class::mirror).ok_or_else(|| t.throw(&known::CLASS_NOT_FOUND_EXCEPTION, mutf8::lossy(name)))
    }

    fn JVM_IsInterface(_t, class: &'static Class) -> bool {
        Ok(class.is_interface())
    }

    fn JVM_IsArrayClass(_t, class: &'static Class) -> bool {
        Ok(class.is_array())
    }

    fn JVM_IsPrimitiveClass(_t, class: &'static Class) -> bool {
        Ok(class.is_primitive())
    }

    fn JVM_IsHiddenClass(_t, class: &'static Class) -> bool {
        Ok(class.is_hidden)
    }

    fn JVM_IsRecord(_t, class: &'static Class) -> bool {
        Ok(class.is_record())
    }

    fn JVM_GetClassModifiers(_t, class: &'static Class) -> i32 {
        Ok(class.modifiers().into())
    }

    fn JVM_GetClassFileVersion(_t, class: &'static Class) -> i32 {
        let class = class.base();
        Ok(match class.is_primitive() {
            true => cupping_vm::release().class_version().into(),
            false => i32::from(class.minor_version) << 16 | i32::from(class.major_version),
        })
    }

    fn JVM_GetClassAccessFlags(_t, class: &'static Class) -> i32 {
        Ok(if class.is_array() { 0 } else { class.access_flags.into() })
    }

    fn JVM_GetClassInterfaces(t, class: &'static Class) -> Handle {
        class_array(t, class.interfaces())
    }

    fn JVM_GetClassSigners(t, class: Handle) -> Ref {
        class.get_ref(t, &known::CLASS_SIGNERS).map(|signers| t.shallow_copy(signers)).transpose()
    }

    fn JVM_SetClassSigners(_t, class: &'static Class, signers: Ref) -> () {
        if class.kind == ClassKind::Instance {
            class.mirror().set_ref(&known::CLASS_SIGNERS, signers);
        }
        Ok(())
    }

    fn JVM_GetProtectionDomain(t, class: &'static Class) -> Ref {
        Ok(class.base().mirror().get_ref(t, &known::CLASS_PROTECTION_DOMAIN))
    }

    fn JVM_GetClassSignature(t, class: &'static Class) -> Ref {
        generic_signature(t, class, class.attributes)
    }

    fn JVM_GetClassAnnotations(t, class: &'static Class) -> Ref {
        attribute_bytes(t, class, class.attributes, "RuntimeVisibleAnnotations")
    }

    fn JVM_GetClassTypeAnnotations(t, class: &'static Class) -> Ref {
        attribute_bytes(t, class, class.attributes, "RuntimeVisibleTypeAnnotations")
    }

    fn JVM_GetDeclaredClasses(t, class: &'static Class) -> Handle {
        let mut members = class.inner_classes();
        let listed = members.len();
        members.retain(|entry| class.names(entry.outer_class, class));
        if members.len() != listed {
            // HotSpot fills an array of this length first, and threads allocate the same bytes here.
            t.new_array_of(known::CLASS.loaded(), listed)?;
        }
        array_from(t, known::CLASS.loaded(), members, |entry| {
            let member = class.resolve_class(t, entry.inner_class)?;
            check_nesting(t, class, member).map(|()| member.mirror())
        })
    }

    fn JVM_GetDeclaringClass(t, class: &'static Class) -> Ref {
        let Some(entry) = class.own_inner_entry().filter(|entry| entry.outer_class != 0) else { return Ok(None) };
        let outer = class.resolve_class(t, entry.outer_class)?;
        check_nesting(t, outer, class).map(|()| Some(outer.mirror()))
    }

    fn JVM_GetSimpleBinaryName(t, class: &'static Class) -> Ref {
        let name = class.own_inner_entry().and_then(|entry| class.pool().utf8(entry.name_index).ok());
        name.map(|name| t.intern_mutf8(name)).transpose()
    }

    fn JVM_GetEnclosingMethodInfo(t, class: &'static Class) -> Ref {
        let Some(enclosing) = class.decoded_attribute::<EnclosingMethod>("EnclosingMethod") else { return Ok(None) };
        let info = t.new_array_of(known::OBJECT.loaded(), 3)?;
        info.set_element(0, class.resolve_class(t, enclosing.class)?.mirror());
        if let Ok((name, descriptor)) = class.pool().name_and_type(enclosing.method) {
            info.set_element(1, t.new_string_mutf8(name)?);
            info.set_element(2, t.new_string_mutf8(descriptor)?);
        }
        Ok(Some(info))
    }

    fn JVM_GetNestHost(t, class: &'static Class) -> Handle {
        Ok(class.nest_host(t)?.mirror())
    }

    fn JVM_AreNestMates(t, class: &'static Class, other: &'static Class) -> bool {
        Ok(class.nest_host(t)? == other.nest_host(t)?)
    }

    fn JVM_GetNestMembers(t, class: &'static Class) -> Handle {
        let host = class.nest_host(t)?;
        let mut nest = vec![host];
        for member in loadable(t, host, &host.decoded_attribute::<NestMembers>("NestMembers").unwrap_or_default())? {
            nest.extend((member.nest_host(t)? == host).then_some(member));
        }
        class_array(t, nest)
    }

    fn JVM_GetPermittedSubclasses(t, class: &'static Class) -> Ref {
        let permitted = class.decoded_attribute::<PermittedSubclasses>("PermittedSubclasses");
        permitted.map(|indices| class_array(t, loadable(t, class, &indices)?)).transpose()
    }

    fn JVM_DesiredAssertionStatus(_t, _caller: Ref, class: &'static Class) -> bool {
        Ok(launch().options.assertions.enabled(&mutf8::lossy(class.name), class.loader.is_boot()))
    }

    fn JVM_AssertionStatusDirectives(t) -> Handle {
        let assertions = &launch().options.assertions;
        let directives = t.new_object(DIRECTIVES.initialized(t)?)?;
        for (rules, names, states) in [(&assertions.classes, &CLASSES, &CLASS_ENABLED), (&assertions.packages, &PACKAGES, &PACKAGE_ENABLED)] {
            directives.set_ref(names, string_array(t, rules.iter().map(|(name, _)| name.replace('/', ".")))?);
            directives.set_ref(states, t.new_primitive_array(b'Z', &Vec::from_iter(rules.iter().map(|rule| u8::from(rule.1))))?);
        }
        directives.set(&DEFAULT, u8::from(assertions.user_default));
        Ok(directives)
    }
}
