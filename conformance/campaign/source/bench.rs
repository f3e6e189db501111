//! Runs the methods of a compiled program, any of them and in any order.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;
use tempfile::TempDir;

use crate::case::CLASSES;
use crate::engines::FreshEngine;
use crate::generators::Setting;
use crate::generators::source::{CompileLog, Logging, Program, compiled};
use crate::javac::Javac;
use crate::oracle::Difference;
use crate::{Case, End, Invocation, Outcome, Result, Support};

pub struct Bench {
    pub case: Case,
    folder: TempDir,
}

/// What one process made of some methods.
pub struct Run {
    /// Those of the methods that it finished.
    pub digests: Vec<String>,
    pub outcome: Outcome,
}

/// How a method failed. Two that fail alike may well have one cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub difference: Difference,
    /// For a crash, where in the JVM.
    pub site: String,
}

impl Bench {
    pub fn new(program: &Program, setting: &Setting, javac: &mut Javac, support: &Support) -> Result<Bench> {
        let (case, folder) = (case_of(program.to_java(), setting, javac)?, support.new_folder()?);
        support.write(&case, folder.path())?;
        Ok(Bench { case, folder })
    }

    /// The case that runs some of the methods.
    pub fn case_for(&self, methods: &[usize]) -> Case {
        Case { arguments: methods.iter().map(usize::to_string).collect(), ..self.case.clone() }
    }

    pub fn run(&self, engine: FreshEngine, methods: &[usize]) -> Result<Run> {
        self.run_logged(engine, methods, Logging::None, &mut CompileLog::default())
    }

    pub fn run_logged(
        &self,
        engine: FreshEngine,
        methods: &[usize],
        logging: Logging,
        log: &mut CompileLog,
    ) -> Result<Run> {
        let scratch = tempfile::tempdir_in(self.folder.path())?;
        let mut arguments = [engine.flags(&self.case), logging.flags()].concat();
        let class_path = match engine.transformed(&self.case)? {
            Ok(Cow::Borrowed(_)) => format!("../{CLASSES}"),
            Ok(Cow::Owned(case)) => engine.support.write(&case, scratch.path()).map(|()| CLASSES.to_owned())?,
            Err(outcome) => return Ok(Run { digests: Vec::new(), outcome }),
        };
        arguments.extend(["-cp".to_owned(), class_path, self.case.main.clone()]);
        arguments.extend(methods.iter().map(usize::to_string));
        let folder = Some(scratch.path().to_owned());
        let invocation = Invocation { folder, timeout: engine.timeout, ..Invocation::new(arguments) };
        let outcome = engine.jvm.run(&invocation)?.with_crash_files(scratch.path());
        log.read(logging, scratch.path(), &outcome);
        let mut digests = digests(&outcome, methods);
        // What goes wrong after the last method is put down to that one.
        if !outcome.succeeded() {
            digests.truncate(methods.len() - 1);
        }
        Ok(Run { digests, outcome })
    }

    /// The digest of each method, or `None` where the JVM gave none.
    pub fn answers(&self, engine: FreshEngine, count: usize) -> Result<Vec<Option<String>>> {
        let mut answers = Vec::new();
        while answers.len() < count {
            let run = self.run(engine, &(answers.len()..count).collect::<Vec<_>>())?;
            let has_failed = run.failure().is_some() && answers.len() + run.digests.len() < count;
            answers.extend(run.digests.iter().cloned().map(Some));
            // A JVM that cannot even start would cost a process for each method.
            if run.digests.is_empty() && answers.last().is_some_and(Option::is_none) {
                answers.resize(count, None);
            } else if has_failed {
                answers.push(None);
            }
        }
        Ok(answers)
    }
}

/// The lines that a JVM printed for some methods. One may start in the middle of a line of the JVM's own.
pub fn digests(outcome: &Outcome, methods: &[usize]) -> Vec<String> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"method (\d+): \w+\n").expect("it is valid"));
    let text = outcome.stdout_text();
    let lines = LINE.captures_iter(&text).filter(|line| line[1].parse().is_ok_and(|method| methods.contains(&method)));
    lines.take(methods.len()).map(|line| line[0].to_owned()).collect()
}

/// A generated file as a case.
pub fn case_of(text: String, setting: &Setting, javac: &mut Javac) -> Result<Case> {
    Ok(Case { flags: setting.flags.clone(), modes: setting.modes.clone(), ..compiled(text, javac)? })
}

impl Run {
    /// How the method after the finished ones failed, if there was one. The time limit is for each method, so a
    /// process that meets it after finishing some has not failed, and another takes over.
    pub fn failure(&self) -> Option<Failure> {
        if self.outcome.end == End::Timeout && !self.digests.is_empty() {
            return None;
        }
        Some(Failure::of(&self.outcome))
    }
}

impl Failure {
    /// The failure of a JVM that has not given the right answer.
    pub fn of(outcome: &Outcome) -> Failure {
        let difference = match outcome.end {
            _ if outcome.crashed() => Difference::Crash,
            End::Timeout | End::Flood => Difference::Hang,
            End::Exit(0) => Difference::Stdout,
            _ => Difference::Status,
        };
        let mut site = if difference == Difference::Crash { outcome.crash_site() } else { String::new() };
        // The name and size of a compiled method change as it shrinks.
        if site.starts_with(['J', 'j']) {
            site = "in Java code".to_owned();
        }
        Failure { difference, site }
    }

    /// Whether the JVM has named a place in its own code, which says more about the cause than any form does.
    pub fn has_site(&self) -> bool {
        self.site.contains(['/', '+', ':'])
    }

    /// How often it is tried again before it is taken not to recur. Some need two threads to meet, and a hang is dear.
    pub fn tries(&self) -> usize {
        if self.difference == Difference::Hang { 1 } else { 3 }
    }

    pub fn wrong_value() -> Failure {
        Failure { difference: Difference::Stdout, site: String::new() }
    }
}
