//! Why a class file was refused.

use std::fmt;

pub type Result<T, E = FormatError> = std::result::Result<T, E>;

/// A fault in a class file. Boxed, so that a `Result` of a lookup stays small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError(Box<(ErrorKind, String)>);

/// The Java error that a JVM throws for a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    ClassFormat,
    UnsupportedClassVersion,
    NoClassDefFound,
    IncompatibleClassChange,
}

impl ErrorKind {
    /// The error's class, in internal form.
    pub fn java_class(self) -> &'static str {
        match self {
            Self::ClassFormat => "java/lang/ClassFormatError",
            Self::UnsupportedClassVersion => "java/lang/UnsupportedClassVersionError",
            Self::NoClassDefFound => "java/lang/NoClassDefFoundError",
            Self::IncompatibleClassChange => "java/lang/IncompatibleClassChangeError",
        }
    }
}

impl FormatError {
    /// A `ClassFormatError`.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::ClassFormat, message)
    }

    #[cold]
    pub fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new((kind, message.into())))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    pub fn message(&self) -> &str {
        &self.0.1
    }

    /// Prefixes the message with the part of the class that holds the fault.
    #[cold]
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.1 = format!("{place}: {}", self.0.1);
        self
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for FormatError {}

/// Returns a `ClassFormatError` with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::FormatError::new(format!($($message)*)))
    };
}
pub(crate) use refuse;
