//! A tool that rewrites class files, such as an optimizer. The subject runs what it makes of each case.
//!
//! One start of the tool serves many cases, which `batch` keeps apart. If it fails on a batch, the batch is cut before
//! the case that its error names, or else halved, until the failure is one case's and becomes that case's outcome.
//! Results are remembered, since a finding runs many times.

mod batch;
mod program;
mod tool;

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::editing::name_of;
use crate::javac::scratch_folder;
use crate::{Case, Class, Error, Jvm, Outcome, Result, Support};

/// Results are forgotten when there are more than this. It is enough for a batch of each of 32 jobs.
const MOST_REMEMBERED: usize = 32 << 10;

/// The most results that are handed out at once. A JVM that takes one case at a time asks again for the rest.
const MOST_RECALLED: usize = 64;

/// However often the tool fails, a batch may start with so many cases.
const LEAST_ROOM: usize = 32;

/// The classes that the tool made of a case, or how it failed.
pub(crate) type Product = Result<Vec<Class>, Outcome>;

pub struct Transform {
    /// Its words may hold `{in}`, `{out}` and so on.
    command: Jvm,
    /// By a case's fingerprint, and whether the tool had it alone.
    products: Mutex<HashMap<(u64, bool), Product>>,
    /// The most cases in a batch. It falls while the tool fails often.
    room: AtomicUsize,
}

impl Transform {
    pub fn new(command: Jvm) -> Transform {
        Transform { command, products: Mutex::default(), room: AtomicUsize::new(usize::MAX) }
    }

    pub fn command(&self) -> &Jvm {
        &self.command
    }

    /// Fails unless the tool keeps a program that does nothing, so that a wrong command is not taken for a finding.
    pub fn check(&self, support: &Support) -> Result<()> {
        let text = ".version 49 .class public super generated/Case \
            .method public static main ([Ljava/lang/String;)V { .Code { return } }";
        let bytes = cupping_javap::assemble(text, &mut cupping_verifier::ClassFileHierarchy::new(|_: &[u8]| None));
        let class = Class { name: "generated.Case".to_owned(), bytes: bytes.expect("it is valid") };
        let case = Case { main: class.name.clone(), classes: vec![class], ..Case::default() };
        self.alone(&case, support)?.map(drop).map_err(|outcome| self.broken(&outcome))
    }

    fn broken(&self, outcome: &Outcome) -> Error {
        Error::BrokenTransform { command: self.command.to_string(), output: outcome.transcript() }
    }

    /// What the tool makes of one case as it is.
    pub(crate) fn alone(&self, case: &Case, support: &Support) -> Result<Product> {
        if let Some(product) = self.recall_as(case, true) {
            return Ok(product);
        }
        let product = self.run(&batch::own_classes(case), support)?.and_then(|made| batch::complete(case, made));
        self.remember(case, true, product.clone());
        Ok(product)
    }

    /// What the tool makes of some cases from the front, at least one.
    pub(crate) fn front(&self, cases: &[Case], support: &Support) -> Result<Vec<Product>> {
        let recall = || Vec::from_iter(cases.iter().take(MOST_RECALLED).map_while(|case| self.recall(case)));
        let mut count = cases.iter().take(self.room.load(Relaxed)).take_while(|case| batch::can_share(case)).count();
        loop {
            if let products @ [_, ..] = &recall()[..] {
                return Ok(products.to_vec());
            }
            if count <= 1 {
                return Ok(vec![self.alone(&cases[0], support)?]);
            }
            match self.run(&batch::merge(&cases[..count]), support)? {
                Ok(made) => {
                    let products = batch::split(&cases[..count], &made);
                    cases.iter().zip(products).for_each(|(case, product)| self.remember(case, false, product));
                    self.room.fetch_max(count * 2, Relaxed);
                }
                Err(outcome) => {
                    count = match batch::first_named(&outcome.transcript()).filter(|&place| place < count) {
                        Some(place) if self.alone(&cases[place], support)?.is_err() => place,
                        _ => count / 2,
                    };
                    self.room.store(count.max(LEAST_ROOM), Relaxed);
                }
            }
        }
    }

    /// What the tool has made of a case, alone or among others.
    pub(crate) fn recall(&self, case: &Case) -> Option<Product> {
        self.recall_as(case, true).or_else(|| self.recall_as(case, false))
    }

    pub(crate) fn recall_as(&self, case: &Case, alone: bool) -> Option<Product> {
        self.products.lock().expect("no job panicked").get(&(case.fingerprint(), alone)).cloned()
    }

    fn remember(&self, case: &Case, alone: bool, product: Product) {
        let mut products = self.products.lock().expect("no job panicked");
        if products.len() >= MOST_REMEMBERED {
            products.clear();
        }
        products.insert((case.fingerprint(), alone), product);
    }

    fn run(&self, classes: &[Class], support: &Support) -> Result<Product> {
        let entry = |class: &Class| (class.name.replace('.', "/") + ".class", class.bytes.clone());
        let (scratch, entries) = (scratch_folder()?, classes.iter().map(entry).collect());
        let written = match tool::run(&self.command, &entries, support.class_path().as_os_str(), scratch.path())? {
            Ok(written) => written,
            Err(outcome) => return Ok(Err(outcome)),
        };
        let class = |file: cupping_classpath::ClassFile| Class {
            name: name_of(&file.bytes, file.origin.container()),
            bytes: file.bytes,
        };
        Ok(match cupping_classpath::read_classes(&[written]) {
            Ok(files) => Ok(files.into_iter().map(class).collect()),
            Err(error) => Err(tool::failure(&format!("its output cannot be read: {error}"))),
        })
    }
}
