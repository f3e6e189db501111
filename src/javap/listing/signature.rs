//! Descriptors and generic signatures (JVMS 4.7.9.1), spelled as Java types.

use cupping_classfile::{ElementType, FormatError, Result};

/// How deep type arguments may nest.
const MAX_NESTING: usize = 256;

const OBJECT: &str = "java/lang/Object";

/// A signature's parts. Class names keep their slashes.
#[derive(Default)]
pub(super) struct Signature {
    /// Such as `<K, V extends K>`, or nothing.
    pub type_parameters: String,
    pub parameters: Vec<String>,
    /// A field's type, a method's result, or a class's superclass and interfaces.
    pub types: Vec<String>,
    pub throws: Vec<String>,
}

impl Signature {
    /// Bounds of `Object` are spelled out only if `verbose`.
    pub fn parse(text: &str, verbose: bool) -> Result<Self> {
        Parser { rest: text, depth: 0, class_name_ends: b"<;" }.whole(verbose)
    }

    /// A descriptor has no type arguments, so a name in it may hold a `<`.
    pub fn of_descriptor(text: &str) -> Result<Self> {
        Parser { rest: text, depth: 0, class_name_ends: b";" }.whole(false)
    }

    /// What stands in for a signature that cannot be read.
    pub fn unknown() -> Self {
        Self { types: vec!["???".to_owned()], ..Self::default() }
    }
}

struct Parser<'t> {
    rest: &'t str,
    depth: usize,
    class_name_ends: &'static [u8],
}

impl<'t> Parser<'t> {
    fn whole(mut self, verbose: bool) -> Result<Signature> {
        let text = self.rest;
        self.signature(verbose)
            .ok_or_else(|| FormatError::new(format!("\"{text}\" is not a signature or a descriptor")))
    }

    fn accept(&mut self, character: char) -> bool {
        self.rest.strip_prefix(character).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, ends: &[u8]) -> Option<&'t str> {
        let (taken, rest) = self.rest.split_at(self.rest.bytes().position(|byte| ends.contains(&byte))?);
        self.rest = rest;
        Some(taken)
    }

    fn signature(&mut self, verbose: bool) -> Option<Signature> {
        let mut signature = Signature::default();
        if self.accept('<') {
            let mut parameters = Vec::new();
            while !self.accept('>') {
                parameters.push(self.type_parameter(verbose)?);
            }
            signature.type_parameters = format!("<{}>", parameters.join(", "));
        }
        if self.accept('(') {
            while !self.accept(')') {
                signature.parameters.push(self.new_type()?);
            }
        }
        signature.types.push(self.new_type()?);
        while !self.rest.is_empty() {
            let list = if self.accept('^') { &mut signature.throws } else { &mut signature.types };
            list.push(self.new_type()?);
        }
        Some(signature)
    }

    fn type_parameter(&mut self, verbose: bool) -> Option<String> {
        let mut text = self.until(b":")?.to_owned();
        self.accept(':');
        let mut bounds = Vec::new();
        if !self.rest.starts_with(':') {
            bounds.extend(Some(self.new_type()?).filter(|bound| verbose || bound != OBJECT));
        }
        while self.accept(':') {
            bounds.push(self.new_type()?);
        }
        if !bounds.is_empty() {
            text.extend([" extends ", &bounds.join(" & ")]);
        }
        Some(text)
    }

    fn new_type(&mut self) -> Option<String> {
        let mut text = String::with_capacity(32);
        self.push_type(&mut text).map(|()| text)
    }

    fn push_type(&mut self, out: &mut String) -> Option<()> {
        let mut dimensions = 0;
        while self.accept('[') {
            dimensions += 1;
        }
        let first = *self.rest.as_bytes().first()?;
        self.rest = self.rest.get(1..)?;
        match first {
            b'L' => self.push_class(out)?,
            b'T' => {
                *out += self.until(b";")?;
                self.accept(';');
            }
            b'V' => *out += "void",
            b'*' => *out += "?",
            _ => *out += ElementType::from_descriptor(first)?.name(),
        }
        out.extend(std::iter::repeat_n("[]", dimensions));
        Some(())
    }

    fn push_class(&mut self, out: &mut String) -> Option<()> {
        loop {
            *out += self.until(self.class_name_ends)?;
            if self.accept(';') {
                return Some(());
            }
            self.accept('<');
            self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_NESTING)?;
            let mut separator = "<";
            while !self.accept('>') {
                *out += std::mem::replace(&mut separator, ", ");
                if self.accept('+') {
                    *out += "? extends ";
                } else if self.accept('-') {
                    *out += "? super ";
                }
                self.push_type(out)?;
            }
            self.depth -= 1;
            out.push('>');
        }
    }
}
