//! Shrinks any program on which two JVMs differ, by deleting classes and parts of their assembly text.
//!
//! Generated cases shrink through their generators first. This needs to know nothing of where a class came from.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use cupping_javap::{disassemble, disassemble_minimal};

use crate::editing::{Workbench, lines, read_classes};
use crate::engines::Engine;
use crate::oracle::{Comparison, Difference, Verdict, judge};
use crate::symptom::symptom;
use crate::{Case, Class, Error, Outcome, Pair, Result};

/// The longest run of lines that is tried at every position. It is about one statement.
const WINDOW: usize = 10;

/// The program in a class file, a folder or a jar. A lone class without `main` is only loaded and linked.
pub fn program(path: &Path, main: Option<String>, arguments: Vec<String>) -> Result<Case> {
    let mut classes = read_classes(&[path.to_owned()])?;
    let is_wanted = |name: &String| main.as_ref().is_none_or(|main| main == name);
    let mains: Vec<_> =
        (0..classes.len()).filter(|&at| is_wanted(&classes[at].name) && classes[at].has_main()).collect();
    match (&mains[..], &classes[..]) {
        (&[index], _) => {
            classes.swap(0, index);
            Ok(Case { main: classes[0].name.clone(), arguments, classes, ..Case::default() })
        }
        ([], [only]) if main.is_none() => Ok(Case {
            main: "cupping.driver.Probe".to_owned(),
            arguments: vec![only.name.clone()],
            comparison: Comparison::Verdict,
            support: &["cupping.driver.Probe"],
            classes,
            ..Case::default()
        }),
        _ => {
            let reason = main.map_or_else(
                || format!("{} of its classes have a main method; choose one with --main", mains.len()),
                |main| format!("it has no class {main} with a main method"),
            );
            Err(Error::BadFile { path: path.to_owned(), reason })
        }
    }
}

pub struct Reduction<'a, E> {
    /// The smallest case so far.
    pub case: Case,
    pub outcomes: Pair<Outcome>,
    pub difference: Difference,
    engines: &'a mut Pair<E>,
    bench: Workbench,
    wanted: String,
    tried: HashSet<u64>,
    may_go_on: &'a dyn Fn(&Case) -> bool,
}

impl<'a, E: Engine> Reduction<'a, E> {
    /// Shrinks until nothing more can go, or `may_go_on` says no to the smallest case so far. The
    /// inner error is the verdict on a case that shows no difference. The reference's timeout is left shorter.
    pub fn run(
        case: Case,
        engines: &'a mut Pair<E>,
        may_go_on: &'a dyn Fn(&Case) -> bool,
    ) -> Result<Result<Self, Verdict>> {
        let started = Instant::now();
        let outcomes = engines.run(&case)?;
        let difference = match judge(&outcomes, case.comparison) {
            Verdict::Differ(difference) => difference,
            verdict => return Ok(Err(verdict)),
        };
        // Deleting a line often makes an endless loop.
        let patience = Duration::from_millis(300) + started.elapsed() * 3;
        *engines.reference.timeout() = patience.min(*engines.reference.timeout());
        let (wanted, tried) = (symptom(&outcomes, case.comparison), HashSet::new());
        let mut reduction =
            Reduction { case, outcomes, difference, engines, bench: Workbench::new()?, wanted, tried, may_go_on };
        loop {
            let before = reduction.case.size();
            reduction.drop_classes()?;
            (0..reduction.case.classes.len()).try_for_each(|index| reduction.shrink_class(index))?;
            if reduction.case.size() >= before {
                return Ok(Ok(reduction));
            }
        }
    }

    /// Keeps a case if it shows the same difference, and the reference ends in the same way and misses nothing new.
    fn attempt(&mut self, case: Case) -> Result<bool> {
        if case == self.case {
            return Ok(true);
        }
        if !(self.may_go_on)(&self.case) || !self.tried.insert(case.fingerprint()) {
            return Ok(false);
        }
        let reference = self.engines.reference.run(&case)?;
        if reference.end != self.outcomes.reference.end || misses(&reference) > misses(&self.outcomes.reference) {
            return Ok(false);
        }
        let outcomes = Pair { subject: self.engines.subject.run(&case)?, reference };
        let is_alike = symptom(&outcomes, case.comparison) == self.wanted;
        if is_alike {
            (self.case, self.outcomes) = (case, outcomes);
        }
        Ok(is_alike)
    }

    fn drop_classes(&mut self) -> Result<()> {
        for range in halves(self.case.classes.len()) {
            let mut case = self.case.clone();
            let named: Vec<_> = self.case.arguments.iter().flat_map(|argument| argument.split([',', ':'])).collect();
            let is_needed =
                |class: &Class| class.name == self.case.main || class.is_support() || named.contains(&&*class.name);
            let kept =
                case.classes.into_iter().enumerate().filter(|(at, class)| !range.contains(at) || is_needed(class));
            case.classes = kept.map(|(_, class)| class).collect();
            self.attempt(case)?;
        }
        Ok(())
    }

    fn shrink_class(&mut self, index: usize) -> Result<()> {
        let class = self.case.classes[index].clone();
        if class.is_support() || !(self.may_go_on)(&self.case) {
            return Ok(());
        }
        // A valid class stays valid, which also saves running most of the attempts.
        let valid = self.bench.verifies(&class.bytes, &self.case.classes);
        let mut text = Text { index, valid, lines: lines(&disassemble_minimal(&class.bytes)) };
        // The difference may be in the pool, the frames or the limits, which only the full text keeps.
        if !self.keep_only(&mut text, |_, _| true)? {
            text.lines = lines(&disassemble(&class.bytes));
        }
        self.keep_only(&mut text, |_, line| !line.trim_start().starts_with(".line "))?;
        for range in halves(blocks(&text.lines).len()) {
            let blocks = blocks(&text.lines);
            let doomed = blocks.get(range.start..range.end.min(blocks.len())).unwrap_or_default();
            self.keep_only(&mut text, |at, _| !doomed.iter().any(|block| block.contains(&at)))?;
        }
        let windows =
            |length: usize| (0..length).rev().flat_map(|end| (0..WINDOW.min(end)).map(move |size| end - size..end + 1));
        for range in halves(text.lines.len()).chain(windows(text.lines.len())) {
            self.keep_only(&mut text, |at, line| !range.contains(&at) || is_structure(line))?;
        }
        Ok(())
    }

    fn keep_only(&mut self, text: &mut Text, keeps: impl Fn(usize, &str) -> bool) -> Result<bool> {
        if !(self.may_go_on)(&self.case) {
            return Ok(false);
        }
        let kept = text.lines.iter().enumerate().filter(|(at, line)| keeps(*at, line));
        let kept: Vec<String> = kept.map(|(_, line)| line.clone()).collect();
        let bytes = self.bench.assemble(&kept, &self.case.classes);
        let Some(bytes) = bytes.filter(|bytes| !text.valid || self.bench.verifies(bytes, &self.case.classes)) else {
            return Ok(false);
        };
        let mut case = self.case.clone();
        case.classes[text.index].bytes = bytes;
        let is_kept = self.attempt(case)?;
        if is_kept {
            text.lines = kept;
        }
        Ok(is_kept)
    }
}

/// How often a program says that a class is not there, or a method that it looks for by name.
fn misses(outcome: &Outcome) -> usize {
    let text = outcome.transcript();
    let errors = ["NoClassDefFoundError", "ClassNotFoundException", "NoSuchMethodException"];
    errors.iter().map(|error| text.matches(error).count()).sum()
}

/// The class that is being shrunk.
struct Text {
    index: usize,
    valid: bool,
    lines: Vec<String>,
}

/// The whole, each half, and so on down to each item. Later ranges come first, so that a deletion moves none of its size.
pub(crate) fn halves(length: usize) -> impl Iterator<Item = Range<usize>> {
    let sizes = std::iter::successors(Some(length.max(1)), |&size| (size > 1).then(|| size.div_ceil(2)));
    sizes.flat_map(move |size| (0..length).step_by(size).rev().map(move |start| start..length.min(start + size)))
}

/// The lines of each field, method and attribute, and of each switch or attribute in them.
fn blocks(lines: &[String]) -> Vec<Range<usize>> {
    let (mut open, mut blocks) = (Vec::new(), Vec::new());
    for (at, line) in lines.iter().enumerate() {
        if line.ends_with('{') {
            open.push(at);
        } else if line.trim_start().starts_with('}') {
            blocks.extend(open.pop().filter(|&start| !lines[start].contains(".Code")).map(|start| start..at + 1));
        }
    }
    blocks
}

/// Braces, labels and the class's head stay when the lines around them go.
fn is_structure(line: &str) -> bool {
    line.ends_with(['{', ':'])
        || line.trim_start().starts_with('}')
        || line.starts_with(".version")
        || line.starts_with(".class")
}
