//! Which attributes a JVM recognises where, and checks of those of the class itself (JVMS 4.7).

use std::collections::HashSet;

use super::Checker;
use crate::attribute::{BootstrapMethods, EnclosingMethod, InnerClass, InnerClasses, NestMembers, Record};
use crate::error::refuse;
use crate::wire::Reader;
use crate::{Attributes, Constant, Result, Tag, Wire, flags};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Class,
    StaticField,
    InstanceField,
    Method,
    Code,
    RecordComponent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Count {
    AtMostOne,
    Any,
}

/// Each attribute's name, first version, places and count. Anywhere else it is ignored.
const RECOGNISED: &[(&str, u16, &[Place], Count)] = {
    use {Count::*, Place::*};
    const DECLARATIONS: &[Place] = &[Class, StaticField, InstanceField, Method];
    const ANNOTATED: &[Place] = &[Class, StaticField, InstanceField, Method, RecordComponent];
    &[
        ("Code", 45, &[Method], AtMostOne),
        ("LineNumberTable", 45, &[Code], Any),
        ("LocalVariableTable", 45, &[Code], Any),
        ("LocalVariableTypeTable", 49, &[Code], Any),
        ("StackMapTable", 50, &[Code], AtMostOne),
        ("ConstantValue", 45, &[StaticField], AtMostOne),
        ("Exceptions", 45, &[Method], AtMostOne),
        ("MethodParameters", 45, &[Method], AtMostOne),
        ("Synthetic", 45, DECLARATIONS, Any),
        ("Deprecated", 45, DECLARATIONS, Any),
        ("Signature", 49, ANNOTATED, AtMostOne),
        ("RuntimeVisibleAnnotations", 49, ANNOTATED, AtMostOne),
        ("RuntimeInvisibleAnnotations", 49, ANNOTATED, AtMostOne),
        ("RuntimeVisibleTypeAnnotations", 49, ANNOTATED, AtMostOne),
        ("RuntimeInvisibleTypeAnnotations", 49, ANNOTATED, AtMostOne),
        ("RuntimeVisibleParameterAnnotations", 49, &[Method], AtMostOne),
        ("RuntimeInvisibleParameterAnnotations", 49, &[Method], AtMostOne),
        ("AnnotationDefault", 49, &[Method], AtMostOne),
        ("SourceFile", 45, &[Class], AtMostOne),
        ("SourceDebugExtension", 45, &[Class], AtMostOne),
        ("InnerClasses", 45, &[Class], AtMostOne),
        ("EnclosingMethod", 49, &[Class], AtMostOne),
        ("BootstrapMethods", 51, &[Class], AtMostOne),
        ("NestHost", 55, &[Class], AtMostOne),
        ("NestMembers", 55, &[Class], AtMostOne),
        ("Record", 60, &[Class], AtMostOne),
        ("PermittedSubclasses", 61, &[Class], AtMostOne),
    ]
};

/// The first class file version in which an attribute of this name means something, if any does.
pub fn first_version_with(attribute: &str) -> Option<u16> {
    if matches!(attribute, "Module" | "ModulePackages" | "ModuleMainClass") {
        return Some(53);
    }
    RECOGNISED.iter().find(|row| row.0 == attribute).map(|row| row.1)
}

impl Checker<'_, '_> {
    /// Checks what all places share, and passes each other recognised attribute to `check`.
    pub(super) fn check_attributes(
        &self,
        attributes: Attributes<'_>,
        place: Place,
        mut check: impl FnMut(&str, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut seen = [false; RECOGNISED.len()];
        for attribute in attributes.iter() {
            let name = self.pool.utf8(attribute.name_index).map_err(|error| error.within("an attribute's name"))?;
            let Some(row) = RECOGNISED.iter().position(|row| row.0.as_bytes() == name) else { continue };
            let (name, since, places, count) = RECOGNISED[row];
            if self.version < since || !places.contains(&place) {
                continue;
            }
            if std::mem::replace(&mut seen[row], true) && count == Count::AtMostOne {
                refuse!("there is more than one {name} attribute");
            }
            let checked = match name {
                "Synthetic" | "Deprecated" => Reader::new(attribute.data).finish(),
                "Signature" | "SourceFile" => {
                    u16::decode(attribute.data).and_then(|index| self.pool.expect(index, Tag::Utf8))
                }
                _ => check(name, attribute.data),
            };
            checked.map_err(|error| error.within(name))?;
        }
        Ok(())
    }

    pub(super) fn check_classes(&self, indices: &[u16]) -> Result<()> {
        indices.iter().try_for_each(|&index| self.pool.expect(index, Tag::Class))
    }

    fn check_optional(&self, index: u16, tag: Tag) -> Result<()> {
        if index == 0 { Ok(()) } else { self.pool.expect(index, tag) }
    }

    pub(super) fn check_class_attributes(&self) -> Result<()> {
        let (mut bootstrap_methods, mut is_in_nest) = (0, false);
        self.check_attributes(self.class.attributes, Place::Class, |name, body| match name {
            "EnclosingMethod" => {
                let EnclosingMethod { class, method } = EnclosingMethod::decode(body)?;
                self.check_classes(&[class])?;
                self.check_optional(method, Tag::NameAndType)
            }
            "BootstrapMethods" => self.check_bootstrap_methods(body).map(|count| bootstrap_methods = count),
            "NestHost" | "NestMembers" if std::mem::replace(&mut is_in_nest, true) => {
                refuse!("a class cannot have both a nest host and nest members")
            }
            "NestHost" => self.check_classes(&[u16::decode(body)?]),
            "PermittedSubclasses" if self.class.access_flags & flags::FINAL != 0 => refuse!("the class is final"),
            _ => Ok(()),
        })?;
        // HotSpot reads these lists last. The order shows, since only `InnerClasses` can fail with another error.
        self.check_attributes(self.class.attributes, Place::Class, |name, body| match name {
            "InnerClasses" => self.check_inner_classes(body),
            _ => Ok(()),
        })?;
        self.check_attributes(self.class.attributes, Place::Class, |name, body| match name {
            "NestMembers" | "PermittedSubclasses" => self.check_classes(&NestMembers::decode(body)?),
            "Record" => Record::decode(body)?.iter().try_for_each(|component| {
                self.check_field_name(self.pool.utf8(component.name_index)?)?;
                self.check_field_descriptor(self.pool.utf8(component.descriptor_index)?)?;
                self.check_attributes(component.attributes, Place::RecordComponent, |_, _| Ok(()))
            }),
            _ => Ok(()),
        })?;
        for (index, constant) in self.pool.iter() {
            if let Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. } = constant
                && usize::from(bootstrap) >= bootstrap_methods
            {
                refuse!("constant #{index} needs bootstrap method {bootstrap}, and the class has {bootstrap_methods}");
            }
        }
        Ok(())
    }

    fn check_inner_classes(&self, body: &[u8]) -> Result<()> {
        /// The flags that mean something for an inner class.
        const MEANINGFUL: u16 = 0x763f;
        // Old compilers wrote wrong lengths and repeated entries here.
        let is_old = self.version < 49;
        let entries: InnerClasses = if is_old { Reader::new(body).read()? } else { Wire::decode(body)? };
        let mut seen = HashSet::with_capacity(entries.len());
        for InnerClass { inner_class, outer_class, name_index, access_flags } in entries {
            self.check_classes(&[inner_class])?;
            if outer_class != 0 {
                self.plain_class(outer_class, "outer class")?;
            }
            self.check_optional(name_index, Tag::Utf8)?;
            if inner_class == outer_class {
                refuse!("class #{inner_class} is its own outer class");
            }
            self.check_class_flags(access_flags)?;
            if !is_old && !seen.insert((inner_class, outer_class, name_index, access_flags & MEANINGFUL)) {
                refuse!("class #{inner_class} is listed twice");
            }
        }
        Ok(())
    }

    /// Returns how many there are.
    fn check_bootstrap_methods(&self, body: &[u8]) -> Result<usize> {
        let methods = BootstrapMethods::decode(body)?;
        for method in &methods {
            self.pool.expect(method.method_handle, Tag::MethodHandle)?;
            if let Some(&index) =
                method.arguments.iter().find(|&&index| !self.pool.tag(index).is_some_and(Tag::is_loadable))
            {
                return Err(self.pool.unexpected(index, "a loadable constant"));
            }
        }
        Ok(methods.len())
    }
}
