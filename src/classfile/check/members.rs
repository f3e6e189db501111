//! Checks of fields, methods and their code (JVMS 4.5, 4.6 and 4.7.3).

use std::collections::{HashMap, HashSet};

use super::Checker;
use super::attributes::Place;
use super::names::{CLASS_INITIALIZER, CONSTRUCTOR};
use crate::attribute::{Exceptions, LineNumberTable, LocalVariable, LocalVariableTable, MethodParameters};
use crate::descriptor::FieldType;
use crate::error::refuse;
use crate::flags::*;
use crate::{Code, Member, Result, Tag, ValueType, Wire, mutf8};

const VISIBILITY: u16 = PUBLIC | PRIVATE | PROTECTED;

impl Checker<'_, '_> {
    pub(super) fn check_members(&self) -> Result<()> {
        self.check_each("field", &self.class.fields, Self::check_field)?;
        self.check_each("method", &self.class.methods, Self::check_method)
    }

    fn check_each(
        &self,
        sort: &str,
        members: &[Member<'_>],
        check: fn(&Self, &Member<'_>, &[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut seen = HashSet::with_capacity(members.len());
        for (position, member) in members.iter().enumerate() {
            let text = |index| self.pool.utf8(index).map_err(|error| error.within(format_args!("{sort} {position}")));
            let (name, descriptor) = (text(member.name_index)?, text(member.descriptor_index)?);
            let title = || format!("{sort} {} {}", mutf8::lossy(name), mutf8::lossy(descriptor));
            check(self, member, name, descriptor).map_err(|error| error.within(title()))?;
            if !seen.insert((name, descriptor)) {
                refuse!("{} is declared twice", title());
            }
        }
        Ok(())
    }

    /// `flags` if the class's version is at least `version`, and otherwise none.
    fn since(&self, version: u16, flags: u16) -> u16 {
        if self.version >= version { flags } else { 0 }
    }

    fn check_field(&self, field: &Member<'_>, name: &[u8], descriptor: &[u8]) -> Result<()> {
        let access = field.access_flags;
        check_one_visibility(access)?;
        if self.class.is_interface() {
            let forbidden = VOLATILE | TRANSIENT | self.since(49, ENUM);
            check_flags(access, PUBLIC | STATIC | FINAL, forbidden, "a field of an interface")?;
        } else if access & FINAL != 0 {
            check_flags(access, 0, VOLATILE, "a final field")?;
        }
        self.check_field_name(name)?;
        let field_type = self.check_field_descriptor(descriptor)?;
        let place = if field.is_static() { Place::StaticField } else { Place::InstanceField };
        self.check_attributes(field.attributes, place, |name, body| match name {
            "ConstantValue" => self.check_constant_value(u16::decode(body)?, field_type),
            _ => Ok(()),
        })
    }

    fn check_constant_value(&self, index: u16, field_type: FieldType<'_>) -> Result<()> {
        let tag = match field_type.value_type() {
            ValueType::Int => Tag::Integer,
            ValueType::Long => Tag::Long,
            ValueType::Float => Tag::Float,
            ValueType::Double => Tag::Double,
            ValueType::Reference if field_type.as_bytes() == b"Ljava/lang/String;" => Tag::String,
            ValueType::Reference => refuse!("a field of type {field_type} cannot have a constant value"),
        };
        self.pool.expect(index, tag)
    }

    fn check_method(&self, method: &Member<'_>, name: &[u8], descriptor: &[u8]) -> Result<()> {
        self.check_method_name(name)?;
        let mut access = method.access_flags;
        if name == CLASS_INITIALIZER {
            check_flags(access, self.since(51, STATIC), 0, "a class initialiser")?;
            access = STATIC;
        } else {
            self.check_method_flags(access, name)?;
        }
        let slots =
            self.check_method_descriptor(name, descriptor)?.parameter_slots() + usize::from(access & STATIC == 0);
        if slots > 255 {
            refuse!("its arguments take {slots} slots, and the limit is 255");
        }
        let mut has_code = false;
        self.check_attributes(method.attributes, Place::Method, |name, body| match name {
            "Code" => {
                has_code = true;
                self.check_code(&Code::decode(body)?, slots)
            }
            "Exceptions" => self.check_classes(&Exceptions::decode(body)?),
            "MethodParameters" => MethodParameters::decode(body).map(drop),
            _ => Ok(()),
        })?;
        match (has_code, access & (NATIVE | ABSTRACT) != 0) {
            (true, true) => refuse!("a native or abstract method cannot have code"),
            (false, false) => refuse!("it has no code, but is neither native nor abstract"),
            _ => Ok(()),
        }
    }

    fn check_method_flags(&self, access: u16, name: &[u8]) -> Result<()> {
        let in_interface = self.class.is_interface();
        if in_interface && name == CONSTRUCTOR {
            refuse!("an interface cannot have a constructor");
        }
        if !in_interface || self.version >= 49 {
            check_one_visibility(access)?;
        }
        if name == CONSTRUCTOR {
            let forbidden = STATIC | FINAL | SYNCHRONIZED | NATIVE | ABSTRACT | self.since(49, BRIDGE);
            return check_flags(access, 0, forbidden, "a constructor");
        }
        if in_interface {
            let required = match self.version {
                ..52 => PUBLIC | ABSTRACT,
                _ if access & PRIVATE != 0 => 0,
                _ => PUBLIC,
            };
            check_flags(access, required, FINAL | NATIVE | self.since(49, SYNCHRONIZED), "a method of an interface")?;
        }
        if access & ABSTRACT == 0 {
            return Ok(());
        }
        let private = if in_interface { self.since(49, PRIVATE) } else { PRIVATE };
        let strict = self.since(49, STRICT) & !self.since(61, STRICT);
        check_flags(
            access,
            0,
            FINAL | NATIVE | STATIC | private | strict | self.since(49, SYNCHRONIZED),
            "an abstract method",
        )
    }

    fn check_code(&self, code: &Code<'_>, argument_slots: usize) -> Result<()> {
        let length = code.code.len();
        if !(1..=65535).contains(&length) {
            refuse!("the code takes {length} bytes, and must take 1 to 65535");
        }
        if argument_slots > code.max_locals.into() {
            refuse!("the arguments take {argument_slots} locals, but max_locals is {}", code.max_locals);
        }
        for (number, handler) in code.exception_table.iter().enumerate() {
            let [start, end, target] = [handler.start_pc, handler.end_pc, handler.handler_pc].map(usize::from);
            if start >= end || end > length || target >= length {
                refuse!(
                    "exception table entry {number} ({start} to {end}, handled at {target}) is empty or outside the code"
                );
            }
            self.pool.optional_class_name(handler.catch_type)?;
        }
        let (mut variables, mut generic_variables) = (Vec::new(), Vec::new());
        self.check_attributes(code.attributes, Place::Code, |name, body| {
            match name {
                "LineNumberTable" => {
                    if let Some(entry) =
                        LineNumberTable::decode(body)?.iter().find(|entry| usize::from(entry.start_pc) >= length)
                    {
                        refuse!("offset {} is outside the code", entry.start_pc);
                    }
                }
                "LocalVariableTable" => variables.extend(self.checked_variables(body, code, true)?),
                "LocalVariableTypeTable" => generic_variables.extend(self.checked_variables(body, code, false)?),
                _ => {}
            }
            Ok(())
        })?;
        if self.version >= 49 && !variables.is_empty() {
            match_variables(&variables, &generic_variables)
        } else {
            Ok(())
        }
    }

    fn checked_variables(&self, body: &[u8], code: &Code<'_>, has_descriptors: bool) -> Result<LocalVariableTable> {
        let variables = LocalVariableTable::decode(body)?;
        for variable in &variables {
            let [start, length, slot] = [variable.start_pc, variable.length, variable.slot].map(usize::from);
            if start >= code.code.len() || start + length > code.code.len() {
                refuse!("the range of local {slot} is outside the code");
            }
            self.check_field_name(self.pool.utf8(variable.name_index)?)?;
            let descriptor = self.pool.utf8(variable.descriptor_index)?;
            let slots = if has_descriptors { self.check_field_descriptor(descriptor)?.slots() } else { 1 };
            if slot + slots > code.max_locals.into() {
                refuse!("local {slot} is beyond max_locals, which is {}", code.max_locals);
            }
        }
        Ok(variables)
    }
}

/// Checks that no variable is listed twice, and that each generic one is also listed plainly.
fn match_variables(variables: &[LocalVariable], generic_variables: &[LocalVariable]) -> Result<()> {
    let key = |variable: &LocalVariable| (variable.start_pc, variable.length, variable.name_index, variable.slot);
    let mut is_generic = HashMap::with_capacity(variables.len());
    for variable in variables {
        if is_generic.insert(key(variable), false).is_some() {
            refuse!("LocalVariableTable: local {} is listed twice", variable.slot);
        }
    }
    for variable in generic_variables {
        if is_generic.insert(key(variable), true) != Some(false) {
            refuse!(
                "LocalVariableTypeTable: local {} is listed twice, or is not in the LocalVariableTable",
                variable.slot
            );
        }
    }
    Ok(())
}

fn check_one_visibility(access: u16) -> Result<()> {
    if (access & VISIBILITY).count_ones() > 1 {
        refuse!("illegal flags {access:#06x}: at most one of public, private and protected may be set");
    }
    Ok(())
}

fn check_flags(access: u16, required: u16, forbidden: u16, member: &str) -> Result<()> {
    match (required & !access, forbidden & access) {
        (0, 0) => Ok(()),
        (0, extra) => refuse!("illegal flags {access:#06x}: {member} cannot have {extra:#06x}"),
        (missing, _) => refuse!("illegal flags {access:#06x}: {member} must have {missing:#06x}"),
    }
}
