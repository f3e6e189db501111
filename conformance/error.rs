//! Failures of the harness itself. Whatever a JVM does is an [`Outcome`](crate::Outcome), not an error.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Jdk(#[from] cupping_classpath::JdkError),
    #[error(transparent)]
    Read(#[from] cupping_classpath::ReadError),
    #[error("`{0}` is not a command: it is empty, or a quote is left open")]
    BadCommand(String),
    #[error("cannot start `{command}`")]
    Start { command: String, source: io::Error },
    #[error("the reference `{command}` does not run Java programs:\n{output}")]
    BrokenReference { command: String, output: String },
    #[error("the transform `{command}` does not work:\n{output}")]
    BrokenTransform { command: String, output: String },
    #[error("--transform needs a program that is given by -cp or -jar")]
    NoClassPath,
    #[error("--without leaves the {generator} generator no case: they need {needed}")]
    NothingLeft { generator: &'static str, needed: String },
    #[error("the JDK's `{0}` is cupping itself; point JAVA_HOME at another JDK, or give --reference")]
    ReferenceIsOurs(String),
    #[error("`{javac}` failed:\n{output}")]
    Compile { javac: String, output: String },
    #[error("{}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("{} is not a finding: {reason}", path.display())]
    BadFinding { path: PathBuf, reason: String },
    #[error("{}: {reason}", path.display())]
    BadFile { path: PathBuf, reason: String },
    #[error("the corpus has no usable class with a main method{0}")]
    NoPrograms(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { path: path.to_owned(), source: source.into() })
    }
}
