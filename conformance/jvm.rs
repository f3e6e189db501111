//! A JVM is a command line, to which `java`'s arguments are added.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::FromStr;
use std::time::Duration;

use cupping_classpath::{Jdk, locale};
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::words::{self, quoted};
use crate::{Error, Outcome, Result, process};

/// Without the second flag, warm code drops the messages of exceptions.
const REFERENCE_FLAGS: [&str; 2] = ["-XX:+UseSerialGC", "-XX:-OmitStackTraceInFastThrow"];

const MODE_FLAGS: [&str; 6] =
    ["-Xint", "-Xcomp", "-Xmixed", "-Xbatch", "-XX:CompileThreshold", "-XX:TieredStopAtLevel"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jvm {
    program: OsString,
    arguments: Vec<OsString>,
}

impl Jvm {
    pub fn new(program: impl Into<OsString>) -> Jvm {
        Jvm { program: program.into(), arguments: Vec::new() }
    }

    /// Our VM, given the path of the `cupping` executable.
    pub fn cupping(executable: impl Into<OsString>) -> Jvm {
        Jvm::new(executable).with(["java"])
    }

    /// The installed JDK's `java`, with the flags that make it repeatable.
    pub fn default_reference() -> Result<Jvm> {
        let jvm = Jvm::new(Jdk::find()?.tool("java")).with(REFERENCE_FLAGS);
        if jvm.version(Invocation::DEFAULT_TIMEOUT)?.to_lowercase().contains("cupping") {
            return Err(Error::ReferenceIsOurs(jvm.program.display().to_string()));
        }
        Ok(jvm)
    }

    /// The same JVM with more flags.
    pub fn with(mut self, flags: impl IntoIterator<Item = impl Into<OsString>>) -> Jvm {
        self.arguments.extend(flags.into_iter().map(Into::into));
        self
    }

    pub fn run(&self, invocation: &Invocation) -> Result<Outcome> {
        let mut command = self.command(invocation);
        let stdin = match &invocation.stdin {
            Some(path) => File::open(path).at(path)?.into(),
            None => Stdio::null(),
        };
        process::run(&mut command, stdin, invocation.timeout).map_err(|source| self.cannot_start(source))
    }

    /// What `-version` says about the release and the VM.
    pub fn version(&self, timeout: Duration) -> Result<String> {
        let outcome = self.run(&Invocation { timeout, ..Invocation::new(["-version"]) })?;
        let text = outcome.stderr_text();
        // These notices echo the environment, which says nothing about the JVM.
        Ok(text.lines().filter(|line| !line.contains("Picked up ")).collect::<Vec<_>>().join("\n"))
    }

    /// Whether its command says if and when to compile.
    pub(crate) fn chooses_mode(&self) -> bool {
        let mut words = self.arguments.iter().map(|word| word.to_string_lossy());
        words.any(|word| MODE_FLAGS.iter().any(|flag| word.starts_with(flag)))
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &OsString> {
        [&self.program].into_iter().chain(&self.arguments)
    }

    pub(crate) fn map_words(&self, change: impl Fn(&OsStr) -> OsString) -> Jvm {
        Jvm::new(change(&self.program)).with(self.arguments.iter().map(|word| change(word)))
    }

    /// The words of its command that are options of a JVM.
    pub(crate) fn flags(&self) -> Vec<String> {
        let words = self.arguments.iter().map(|word| word.to_string_lossy().into_owned());
        words.filter(|word| word.starts_with("-X") || word.starts_with("-D")).collect()
    }

    pub(crate) fn interprets(&self) -> bool {
        self.arguments.iter().any(|word| word == "-Xint")
    }

    pub(crate) fn command(&self, Invocation { arguments, folder, environment, .. }: &Invocation) -> Command {
        let mut command = Command::new(&self.program);
        // The JVM's own words are left out, so that both JVMs get the same locale.
        let words = arguments.iter().map(OsString::as_os_str).chain(folder.as_deref().map(Path::as_os_str));
        command.args(&self.arguments).args(arguments).envs(locale::variable_for(words));
        command.envs(environment.iter().map(|(name, value)| (name, value)));
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        command
    }

    pub(crate) fn cannot_start(&self, source: std::io::Error) -> Error {
        Error::Start { command: self.to_string(), source }
    }
}

/// Splits words as a shell does. Cases run in a scratch folder, so a word that names a file here
/// becomes an absolute path.
impl FromStr for Jvm {
    type Err = Error;

    fn from_str(line: &str) -> Result<Jvm> {
        let words = words::split(line).unwrap_or_default();
        let (program, arguments) = words.split_first().ok_or_else(|| Error::BadCommand(line.to_owned()))?;
        let program = if program.contains(std::path::is_separator) { anchored(program) } else { program.into() };
        Ok(Jvm::new(program).with(arguments.iter().map(|word| anchored(word))))
    }
}

fn anchored(word: &str) -> OsString {
    let path = Path::new(word);
    std::path::absolute(path).ok().filter(|_| path.is_file()).map_or_else(|| word.into(), PathBuf::into_os_string)
}

/// The command, quoted for a shell.
impl fmt::Display for Jvm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.words().map(quoted).collect();
        f.write_str(&words.join(" "))
    }
}

/// One run of a JVM.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub arguments: Vec<OsString>,
    /// Variables added to the harness's own.
    pub environment: Vec<(OsString, OsString)>,
    /// The working folder, if not the harness's own.
    pub folder: Option<PathBuf>,
    /// A file for standard input, which is otherwise empty.
    pub stdin: Option<PathBuf>,
    pub timeout: Duration,
}

impl Invocation {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

    pub fn new(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Invocation {
        Invocation {
            arguments: arguments.into_iter().map(Into::into).collect(),
            environment: Vec::new(),
            folder: None,
            stdin: None,
            timeout: Invocation::DEFAULT_TIMEOUT,
        }
    }
}

/// One thing for the JVM under test, and one for the JVM that it is held to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pair<T> {
    pub subject: T,
    pub reference: T,
}

impl<T> Pair<T> {
    pub fn map<'a, U>(&'a self, mut f: impl FnMut(&'a T) -> U) -> Pair<U> {
        Pair { reference: f(&self.reference), subject: f(&self.subject) }
    }

    pub fn zip<'a, U>(&'a self, other: &'a Pair<U>) -> Pair<(&'a T, &'a U)> {
        Pair { subject: (&self.subject, &other.subject), reference: (&self.reference, &other.reference) }
    }

    /// Does the reference first.
    pub fn try_map<U>(&self, mut f: impl FnMut(&T) -> Result<U>) -> Result<Pair<U>> {
        Ok(Pair { reference: f(&self.reference)?, subject: f(&self.subject)? })
    }

    pub fn named(&self) -> [(&'static str, &T); 2] {
        [("subject", &self.subject), ("reference", &self.reference)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_split_like_a_shell_but_not_expanded() {
        let jvm: Jvm = r#"java '-Da=b c' "$HOME;x""#.parse().unwrap();
        assert_eq!(jvm, Jvm::new("java").with(["-Da=b c", "$HOME;x"]));
        assert_eq!(jvm.to_string().parse::<Jvm>().unwrap(), jvm);
    }

    #[test]
    fn empty_and_unbalanced_commands_are_refused() {
        assert!(matches!("  ".parse::<Jvm>(), Err(Error::BadCommand(_))));
        assert!(matches!("java 'x".parse::<Jvm>(), Err(Error::BadCommand(_))));
    }
}
