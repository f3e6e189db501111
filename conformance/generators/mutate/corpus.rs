//! Finds a corpus's programs, and which of their instructions run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cupping_classfile::{ClassFile, Constant, Opcode, mutf8};
use cupping_javap::disassemble_minimal;

use super::changes::is_jump;
use crate::editing::{Workbench, lines, read_classes};
use crate::engines::{DriverEngine, Engine, FreshEngine};
use crate::javac::{Source, compile};
use crate::oracle::Comparison;
use crate::{Case, Class, End, Error, Outcome, Result};

const MARKS: Source = ("Marks.java", include_str!("../../java/generated/Marks.java"));
const FUEL: &str = "generated.Fuel";

pub struct Corpus {
    bench: Workbench,
    classes: Vec<Class>,
    /// The text of each class that can be changed: one that a program uses, and that assembles and verifies.
    pub texts: BTreeMap<String, Vec<String>>,
    /// Never empty.
    pub programs: Vec<Program>,
    /// Why each other program is not used.
    pub left_out: Vec<String>,
}

pub struct Program {
    /// Without changes, but with its loops bounded.
    pub case: Case,
    pub outcome: Outcome,
    /// The class in the case, and the line in its text, of each instruction that ran. Never empty.
    pub ran: Vec<(usize, usize)>,
}

impl Corpus {
    pub fn study(paths: &[PathBuf], reference: FreshEngine) -> Result<Corpus> {
        let (bench, classes, marks) =
            (Workbench::new()?, read_classes(paths)?, compile(&[MARKS], &["--release", "8"])?);
        let mut corpus = Corpus { bench, classes, texts: BTreeMap::new(), programs: Vec::new(), left_out: Vec::new() };
        let mut driver = DriverEngine::start(reference)?;
        for main in corpus.classes.clone().into_iter().filter(Class::has_main) {
            let mut case = Case { main: main.name.clone(), comparison: Comparison::Bounded, ..Case::default() };
            case.classes = corpus.needed_by(main).into_iter().map(|class| corpus.bounded(class)).collect();
            case.classes.extend(marks.iter().filter(|class| class.name != FUEL).cloned());
            match corpus.try_out(&case, reference, &mut driver)? {
                Ok(program) => corpus.programs.push(program),
                Err(reason) => corpus.left_out.push(format!("{} was left out: {reason}", case.main)),
            }
        }
        if corpus.programs.is_empty() {
            return Err(Error::NoPrograms(corpus.left_out.iter().map(|reason| format!("\n  {reason}")).collect()));
        }
        Ok(corpus)
    }

    /// The class, and all in the corpus that its constants name, directly or not.
    fn needed_by(&self, main: Class) -> Vec<Class> {
        let (mut seen, mut needed) = (BTreeSet::from([main.name.clone()]), vec![main]);
        let mut next = 0;
        while let Some(bytes) = needed.get(next).map(|class| class.bytes.clone()) {
            next += 1;
            let Ok(class) = ClassFile::parse(&bytes) else { continue };
            for (_, constant) in class.pool.iter() {
                let Constant::Utf8(text) = constant else { continue };
                let text = mutf8::lossy(text).replace('/', ".");
                let in_descriptors = text.split(';').filter_map(|part| Some(part.split_once('L')?.1));
                for name in in_descriptors.chain([text.as_str()]) {
                    let found = self.classes.binary_search_by(|class| class.name.as_str().cmp(name)).ok();
                    needed.extend(found.filter(|_| seen.insert(name.to_owned())).map(|at| self.classes[at].clone()));
                }
            }
        }
        needed
    }

    fn bounded(&mut self, class: Class) -> Class {
        let text = lines(&disassemble_minimal(&class.bytes));
        let Some(bytes) = self.build(&text) else { return class };
        self.texts.insert(class.name.clone(), text);
        Class { bytes, ..class }
    }

    /// Assembles a class that cannot loop for ever or end the JVM, if it verifies.
    pub fn build(&self, text: &[String]) -> Option<Vec<u8>> {
        let mut passed = BTreeSet::new();
        let bound = |line| {
            let line = String::as_str(line).trim();
            if line.starts_with(".method") {
                passed.clear();
            }
            passed.extend(line.strip_suffix(':'));
            let mut words = line.rsplit(' ');
            if words.next().is_some_and(|target| passed.contains(target)) && words.next().is_some_and(is_jump) {
                return format!("invokestatic generated/Marks burn ()V {line}");
            }
            line.replace("invokestatic java/lang/System exit ", "invokestatic generated/Marks exit ")
        };
        let bytes = self.bench.assemble(&text.iter().map(bound).collect::<Vec<_>>(), &self.classes)?;
        self.bench.verifies(&bytes, &self.classes).then_some(bytes)
    }

    /// The inner error says why the program is of no use.
    fn try_out(
        &self,
        case: &Case,
        mut fresh: FreshEngine,
        driver: &mut DriverEngine,
    ) -> Result<Result<Program, &'static str>> {
        let (mut marked, places) = self.marked(case);
        marked.classes.push(fuel(u32::MAX.into()));
        let marks = fresh.run(&marked)?;
        if !matches!(marks.end, End::Exit(_)) {
            return Ok(Err("it does not end within the limits"));
        }
        let marks = marks.stderr_text();
        let numbers = |prefix| marks.lines().filter_map(move |line| line.strip_prefix(prefix)?.parse::<usize>().ok());
        let ran: BTreeSet<_> = numbers("cupping ran ").filter_map(|number| places.get(number).copied()).collect();
        if ran.is_empty() {
            return Ok(Err("none of its code ran"));
        }
        let mut case = case.clone();
        // The last number printed is over half of the jumps taken.
        case.classes.push(fuel(1000 + 8 * numbers("cupping jumped ").max().unwrap_or(0) as u64));
        let (alone, outcome, again) = (fresh.run(&case)?, driver.run(&case)?, driver.run(&case)?);
        if outcome != again {
            return Ok(Err("it does not print the same on every run"));
        } else if outcome.stdout != alone.stdout || outcome.end != alone.end {
            return Ok(Err("it prints something else in a JVM and a class loader of its own"));
        }
        Ok(Ok(Program { case, outcome, ran: ran.into_iter().collect() }))
    }

    /// The case with a mark before each instruction, and the place of each mark.
    fn marked(&self, case: &Case) -> (Case, Vec<(usize, usize)>) {
        let (mut marked, mut places) = (case.clone(), Vec::new());
        for (index, class) in marked.classes.iter_mut().enumerate() {
            let Some(mut text) = self.texts.get(&class.name).cloned() else { continue };
            for (at, line) in text.iter_mut().enumerate() {
                let first = line.split_whitespace().next().unwrap_or_default();
                if Opcode::ALL.iter().any(|opcode| opcode.name() == first) {
                    *line = format!("ldc {} invokestatic generated/Marks hit (I)V {}", places.len(), line.trim());
                    places.push((index, at));
                }
            }
            // The marks may make a method too long, and then its class is never changed.
            class.bytes = self.build(&text).unwrap_or_else(|| class.bytes.clone());
        }
        (marked, places)
    }
}

/// The class that says how many backward jumps a case may take.
fn fuel(limit: u64) -> Class {
    let text = format!(".version 52 .class super generated/Fuel .field static limit J {{ .ConstantValue {limit}L }}");
    Class::assembled(FUEL, &text)
}
