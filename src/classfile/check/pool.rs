//! Checks of the constant pool (JVMS 4.4).

use super::Checker;
use super::names::CONSTRUCTOR;
use crate::error::refuse;
use crate::{Constant, ReferenceKind, Result, Tag, mutf8};

impl Checker<'_, '_> {
    fn for_each_constant(&self, mut check: impl FnMut(u16, Constant<'_>) -> Result<()>) -> Result<()> {
        self.pool.iter().try_for_each(|(index, constant)| {
            check(index, constant).map_err(|error| error.within(format_args!("{} #{index}", constant.tag().name())))
        })
    }

    /// Checks each entry by itself, and says whether any belongs in a module descriptor.
    pub(super) fn check_pool_entries(&self) -> Result<bool> {
        let mut describes_module = false;
        self.for_each_constant(|_, constant| {
            let since = match constant {
                Constant::Utf8(text) if !mutf8::is_valid(text, self.version < 48) => {
                    refuse!("malformed modified UTF-8")
                }
                Constant::MethodHandle { .. } | Constant::MethodType(_) | Constant::InvokeDynamic { .. } => 51,
                Constant::Module(_) | Constant::Package(_) => {
                    describes_module = true;
                    53
                }
                Constant::Dynamic { .. } => 55,
                _ => 0,
            };
            if self.version < since {
                refuse!("this kind of constant needs class file version {since}");
            }
            Ok(())
        })?;
        Ok(describes_module)
    }

    pub(super) fn check_pool_references(&self) -> Result<()> {
        let pool = self.pool;
        self.for_each_constant(|index, constant| match constant {
            Constant::Class(name) => self.check_class_name(pool.utf8(name)?),
            Constant::String(text) => pool.utf8(text).map(drop),
            Constant::MethodType(descriptor) => self.check_method_descriptor(b"", pool.utf8(descriptor)?).map(drop),
            Constant::NameAndType { .. } => match pool.name_and_type(index)? {
                (name, descriptor @ [b'(', ..]) => {
                    self.check_method_name(name)?;
                    let name = if self.rules.takes_any_name_and_type { b"" } else { name };
                    self.check_method_descriptor(name, descriptor).map(drop)
                }
                (name, descriptor) => {
                    self.check_field_name(name)?;
                    self.check_field_descriptor(descriptor).map(drop)
                }
            },
            Constant::FieldRef { .. } | Constant::MethodRef { .. } | Constant::InterfaceMethodRef { .. } => {
                let member = pool.member_ref(index)?;
                if member.tag == Tag::MethodRef && member.name.starts_with(b"<") && member.name != CONSTRUCTOR {
                    refuse!("{} cannot be referred to", mutf8::lossy(member.name));
                }
                if member.tag == Tag::MethodRef && member.name == CONSTRUCTOR {
                    self.check_method_descriptor(member.name, member.descriptor)?;
                }
                check_sort(member.descriptor, member.tag != Tag::FieldRef)
            }
            Constant::Dynamic { .. } => check_sort(pool.dynamic(index)?.2, false),
            Constant::InvokeDynamic { .. } => check_sort(pool.dynamic(index)?.2, true),
            Constant::MethodHandle { .. } => self.check_method_handle(index),
            _ => Ok(()),
        })
    }

    fn check_method_handle(&self, index: u16) -> Result<()> {
        use ReferenceKind::*;
        let (kind, reference) = self.pool.method_handle(index)?;
        let member = self.pool.member_ref(reference)?;
        let is_constructor = member.name == CONSTRUCTOR;
        let suits = match (kind, member.tag) {
            (GetField | GetStatic | PutField | PutStatic, Tag::FieldRef) => true,
            (InvokeInterface, Tag::InterfaceMethodRef) => true,
            (InvokeVirtual | InvokeStatic | InvokeSpecial, Tag::MethodRef) => !is_constructor,
            (InvokeStatic | InvokeSpecial, Tag::InterfaceMethodRef) => !is_constructor && self.version >= 52,
            (NewInvokeSpecial, Tag::MethodRef) => is_constructor,
            _ => false,
        };
        if !suits {
            refuse!("{} cannot refer to the {} {}", kind.name(), member.tag.name(), mutf8::lossy(member.name));
        }
        Ok(())
    }
}

/// Checks that a descriptor is a method's or a field's. Its `NameAndType` checks the rest.
fn check_sort(descriptor: &[u8], is_method: bool) -> Result<()> {
    if descriptor.starts_with(b"(") != is_method {
        refuse!("\"{}\" is not a {} descriptor", mutf8::lossy(descriptor), if is_method { "method" } else { "field" });
    }
    Ok(())
}
