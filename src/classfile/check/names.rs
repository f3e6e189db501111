//! Legal names and descriptors (JVMS 4.2 and 4.3). Before version 49, names are Java identifiers.

use unicode_general_category::{GeneralCategory, get_general_category};

use super::Checker;
use crate::descriptor::{FieldType, MethodDescriptor};
use crate::error::refuse;
use crate::{Result, mutf8};

pub(super) const CONSTRUCTOR: &[u8] = b"<init>";
pub(super) const CLASS_INITIALIZER: &[u8] = b"<clinit>";

impl Checker<'_, '_> {
    pub(super) fn check_class_name(&self, name: &[u8]) -> Result<()> {
        if name.starts_with(b"[") {
            return self.check_field_descriptor(name).map(drop);
        }
        let ends_badly = self.rules.refuses_final_slash && name.ends_with(b"/");
        legal_if(self.is_binary_name(name) && !ends_badly, "class name", name)
    }

    pub(super) fn check_field_name(&self, name: &[u8]) -> Result<()> {
        legal_if(!name.contains(&b'/') && self.is_binary_name(name), "field name", name)
    }

    pub(super) fn check_method_name(&self, name: &[u8]) -> Result<()> {
        let is_ordinary = !name.iter().any(|byte| b"/<>".contains(byte)) && self.is_binary_name(name);
        legal_if(is_ordinary || name == CONSTRUCTOR || name == CLASS_INITIALIZER, "method name", name)
    }

    pub(super) fn check_field_descriptor<'d>(&self, descriptor: &'d [u8]) -> Result<FieldType<'d>> {
        let field_type = FieldType::parse(descriptor)?;
        legal_if(self.is_legal_type(field_type), "field descriptor", descriptor)?;
        Ok(field_type)
    }

    pub(super) fn check_method_descriptor<'d>(
        &self,
        name: &[u8],
        descriptor: &'d [u8],
    ) -> Result<MethodDescriptor<'d>> {
        let parsed = MethodDescriptor::parse(descriptor)?;
        let mut types = parsed.parameters().chain(parsed.result());
        legal_if(types.all(|field_type| self.is_legal_type(field_type)), "method descriptor", descriptor)?;
        let takes_arguments = name == CLASS_INITIALIZER && self.version >= 51 && parsed.parameter_slots() > 0;
        if takes_arguments || (name.starts_with(b"<") && parsed.result().is_some()) {
            refuse!("{} cannot have the descriptor {}", mutf8::lossy(name), mutf8::lossy(descriptor));
        }
        Ok(parsed)
    }

    fn is_legal_type(&self, field_type: FieldType<'_>) -> bool {
        field_type.dimensions() <= 255 && field_type.base().class_name().is_none_or(|name| self.is_binary_name(name))
    }

    /// Whether `name` is made of legal parts with slashes between them.
    fn is_binary_name(&self, name: &[u8]) -> bool {
        if self.version < 49 {
            return is_old_name(name);
        }
        let is_legal = |part: &[u8]| !part.is_empty() && !part.iter().any(|byte| matches!(byte, b'.' | b';' | b'['));
        name.split(|&byte| byte == b'/').all(is_legal)
    }
}

fn legal_if(is_legal: bool, what: &str, text: &[u8]) -> Result<()> {
    if !is_legal {
        refuse!("illegal {what} \"{}\"", mutf8::lossy(text));
    }
    Ok(())
}

/// HotSpot treats the whole name as one identifier, in which single slashes may stand anywhere.
fn is_old_name(name: &[u8]) -> bool {
    let is_plain = |byte: &u8| !byte.is_ascii() || byte.is_ascii_alphanumeric() || b"_$/".contains(byte);
    let mut characters = char::decode_utf16(mutf8::units(name)).enumerate();
    // These versions allow overlong encodings, but such a slash is no separator.
    !name.is_empty()
        && mutf8::units(name).filter(|&unit| unit == 0x2f).count() == name.iter().filter(|&&byte| byte == b'/').count()
        && name.iter().all(is_plain)
        && !name.windows(2).any(|pair| pair == b"//")
        && characters.all(|(index, decoded)| decoded.is_ok_and(|c| c == '/' || is_java_identifier(c, index == 0)))
}

/// `Character.isJavaIdentifierStart` and `isJavaIdentifierPart`.
pub fn is_java_identifier(character: char, is_first: bool) -> bool {
    use GeneralCategory::*;
    match get_general_category(character) {
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter => true,
        LetterNumber | CurrencySymbol | ConnectorPunctuation => true,
        DecimalNumber | SpacingMark | NonspacingMark | Format => !is_first,
        Control => !is_first && !matches!(character, '\t'..='\r' | '\x1c'..='\x1f'),
        _ => false,
    }
}
