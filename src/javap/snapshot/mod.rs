//! Snapshots: the dumps of a set of classes, and how they differ from the ones saved in a folder.
//!
//! ```no_run
//! use cupping_javap::Keep;
//! use cupping_javap::snapshot::{Dump, Snapshot};
//!
//! let dump = Dump::new(&std::fs::read("build/classes/Greeter.class")?, None, Keep::default())?;
//! let (current, saved) = (Snapshot::from_iter([dump]), Snapshot::read("bytecode".as_ref())?);
//! for change in current.changes_from(&saved) {
//!     println!("{}", change.diff);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod change;
mod folder;
mod lambdas;
mod local_classes;
mod numbers;
mod outline;
mod report;
mod text;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

pub use change::{Change, ClassChange, CodeSize, MemberChange, Status};
use cupping_classfile::{ClassFile, FormatError, mutf8};
pub use folder::{SnapshotError, apply};
use lambdas::Lambdas;
use local_classes::Nesting;
pub use report::Report;
use text::SavedText;

use crate::Keep;
use crate::listing::dump_keeping;

/// One class's dump, before it has met the classes around it.
pub struct Dump {
    name: String,
    release: Option<u32>,
    keep: Keep,
    text: String,
    lambdas: Lambdas,
    nesting: Option<Nesting>,
}

impl Dump {
    /// `release` is that of the `META-INF/versions` folder that the class came from, if any.
    pub fn new(bytes: &[u8], release: Option<u32>, keep: Keep) -> Result<Self, FormatError> {
        let (class, keep) = (ClassFile::parse(bytes)?, keep.completed());
        let (name, mut text) = (mutf8::lossy(class.name()?).into_owned(), dump_keeping(bytes, keep)?);
        text.shrink_to_fit();
        let (lambdas, nesting) = match keep.offsets {
            true => (Lambdas::default(), None),
            false => (Lambdas::of(&class), Nesting::of(&class)),
        };
        Ok(Self { name, release, keep, text, lambdas, nesting })
    }
}

/// Dumps, by their path in a folder. Paths use `/` on every system.
#[derive(Default)]
pub struct Snapshot(BTreeMap<String, SavedText>);

/// Different classes whose names are equal, or differ only in case, are numbered in their order.
impl FromIterator<Dump> for Snapshot {
    fn from_iter<I: IntoIterator<Item = Dump>>(dumps: I) -> Self {
        let mut by_release: BTreeMap<Option<u32>, Vec<Dump>> = BTreeMap::new();
        for dump in dumps {
            by_release.entry(dump.release).or_default().push(dump);
        }
        let mut files = BTreeMap::new();
        let mut namesakes: HashMap<String, usize> = HashMap::new();
        for mut dumps in by_release.into_values() {
            drop_copies(&mut dumps);
            lambdas::drop_numbers(&mut dumps);
            for Dump { name, release, keep, text, .. } in local_classes::drop_numbers(dumps) {
                let stem = folder::stem_of(&name, release, keep);
                let count = namesakes.entry(stem.to_lowercase()).or_default();
                *count += 1;
                let number = if *count == 1 { String::new() } else { format!("~{count}") };
                files.insert(format!("{stem}{number}.{}", folder::EXTENSION), SavedText::new(keep, &text));
            }
        }
        Self(files)
    }
}

/// A class that is in several inputs counts once.
fn drop_copies(dumps: &mut Vec<Dump>) {
    let mut seen = HashSet::new();
    let mut is_first = Vec::from_iter(dumps.iter().map(|dump| seen.insert(&dump.text))).into_iter();
    dumps.retain(|_| is_first.next() == Some(true));
}

impl Snapshot {
    /// The dumps saved in `folder`, which need not exist.
    pub fn read(folder: &Path) -> Result<Self, SnapshotError> {
        folder::read(folder).map(Self)
    }

    /// How most of the dumps were made, if there are any.
    pub fn keep(&self) -> Option<Keep> {
        let mut counts: BTreeMap<Keep, usize> = BTreeMap::new();
        for file in self.0.values() {
            *counts.entry(file.keep).or_default() += 1;
        }
        counts.into_iter().max_by_key(|&(_, count)| count).map(|(keep, _)| keep)
    }

    /// Each file's path and text.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(path, file)| (path.as_str(), file.text.as_str()))
    }

    pub fn class_count(&self) -> usize {
        self.files().map(|(_, text)| 1 + text.matches(outline::NEXT_CLASS).count()).sum()
    }

    /// How this snapshot differs from the `saved` one, in the order of the paths.
    pub fn changes_from<'s>(&'s self, saved: &'s Self) -> Vec<Change<'s>> {
        let mut paths: Vec<_> =
            self.0.keys().chain(saved.0.keys().filter(|path| !self.0.contains_key(*path))).collect();
        paths.retain(|&path| saved.0.get(path) != self.0.get(path));
        paths.sort();
        let text = |snapshot: &'s Self, path: &str| snapshot.0.get(path).map(|file| file.text.as_str());
        paths.into_iter().map(|path| Change::new(path, text(saved, path), text(self, path))).collect()
    }
}
