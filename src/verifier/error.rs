//! Why code was refused, and where.

use std::fmt;

use cupping_classfile::{ConstantPool, FormatError, Member, mutf8};

pub(crate) type Result<T, E = VerifyError> = std::result::Result<T, E>;

/// Boxed, so that a `Result` of each pop and push stays small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: VerifyErrorKind,
    java_class: &'static str,
    method: Option<String>,
    offset: Option<usize>,
    rule: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerifyErrorKind {
    /// A JVM throws `VerifyError`.
    Verify,
    /// A JVM throws `ClassFormatError`, though it finds the fault only while linking.
    ClassFormat,
    /// A JVM throws `IncompatibleClassChangeError` when it defines the class. Only
    /// [`check_supertypes`](crate::ClassFileHierarchy::check_supertypes) reports this.
    IncompatibleClassChange,
    /// A JVM throws some `LinkageError` when it resolves a reference. Only
    /// [`check_links`](crate::ClassFileHierarchy::check_links) reports this.
    Resolution,
    /// The verdict depends on this class, and the hierarchy could not load it.
    Unloadable(Vec<u8>),
}

impl VerifyErrorKind {
    fn java_class(&self) -> &'static str {
        match self {
            Self::Verify => "java/lang/VerifyError",
            Self::ClassFormat => "java/lang/ClassFormatError",
            Self::IncompatibleClassChange => "java/lang/IncompatibleClassChangeError",
            Self::Resolution => "java/lang/LinkageError",
            Self::Unloadable(_) => "java/lang/NoClassDefFoundError",
        }
    }
}

impl VerifyError {
    #[cold]
    pub(crate) fn new(kind: VerifyErrorKind, rule: String) -> Self {
        Self(Box::new(Details { java_class: kind.java_class(), kind, method: None, offset: None, rule }))
    }

    pub fn kind(&self) -> &VerifyErrorKind {
        &self.0.kind
    }

    /// The class of the error that HotSpot throws, in internal form. It is nearly always that of the kind.
    pub fn java_class(&self) -> &'static str {
        self.0.java_class
    }

    pub(crate) fn thrown_as(mut self, java_class: &'static str) -> Self {
        self.0.java_class = java_class;
        self
    }

    /// The name and descriptor of the method at fault.
    pub fn method(&self) -> Option<&str> {
        self.0.method.as_deref()
    }

    /// The bytecode offset of the instruction at fault.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }

    /// What is wrong, without the place.
    pub fn rule(&self) -> &str {
        &self.0.rule
    }

    #[cold]
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    #[cold]
    pub(crate) fn in_method(mut self, pool: &ConstantPool<'_>, method: &Member<'_>) -> Self {
        let [name, descriptor] = [method.name(pool), method.descriptor(pool)].map(|text| text.unwrap_or(b"?"));
        self.0.method = Some(format!("{}{}", mutf8::lossy(name), mutf8::lossy(descriptor)));
        self
    }

    /// A fault that HotSpot reports as a `ClassFormatError`.
    #[cold]
    pub(crate) fn malformed(rule: impl fmt::Display) -> Self {
        Self::new(VerifyErrorKind::ClassFormat, rule.to_string())
    }
}

/// A bad operand or pool entry that the code refers to fails verification.
impl From<FormatError> for VerifyError {
    #[cold]
    fn from(error: FormatError) -> Self {
        Self::new(VerifyErrorKind::Verify, error.to_string())
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.method(), self.offset()) {
            (Some(method), Some(offset)) => write!(f, "method {method}, offset {offset}: ")?,
            (Some(method), None) => write!(f, "method {method}: ")?,
            (None, Some(offset)) => write!(f, "offset {offset}: ")?,
            (None, None) => {}
        }
        f.write_str(self.rule())
    }
}

impl std::error::Error for VerifyError {}

/// Returns a `VerifyError` with a formatted rule.
macro_rules! reject {
    ($($rule:tt)*) => {
        return Err($crate::VerifyError::new($crate::VerifyErrorKind::Verify, format!($($rule)*)))
    };
}
pub(crate) use reject;
