//! A finding is a folder that can go into a bug report, and that runs with plain `java -cp`.

use std::fs;
use std::path::{Path, PathBuf};

use cupping_javap::{disassemble, disassemble_minimal};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::case::CLASSES;
use crate::engines::FreshEngine;
use crate::error::At;
use crate::generators::Kind;
use crate::oracle::{Comparison, Difference, explain};
use crate::{Case, Class, Error, Outcome, Pair, Result, Support, quoted};

/// The version of the folder's layout and of its manifest.
const FORMAT: u32 = 1;
const MANIFEST: &str = "finding.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    format: u32,
    /// `None` for a program that a user brought.
    #[serde(flatten)]
    pub origin: Option<Origin>,
    pub difference: Difference,
    /// For the record only: replaying never runs a command that it read from a file.
    pub jvms: Pair<Description>,
    #[serde(rename = "program")]
    pub case: Case,
}

/// The case that a finding was shrunk from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub generator: Kind,
    pub seed: u64,
    pub case: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub command: String,
    pub version: String,
}

impl Finding {
    pub fn new(
        origin: Option<Origin>,
        case: Case,
        difference: Difference,
        engines: &Pair<FreshEngine>,
    ) -> Result<Finding> {
        let jvms = engines.try_map(|engine| {
            let command = engine.jvm.clone().with(engine.flags(&case)).to_string();
            Ok(Description { command, version: engine.jvm.version(engine.timeout)? })
        })?;
        Ok(Finding { format: FORMAT, origin, difference, jvms, case })
    }

    /// Writes a new folder in `out`, and returns it. It appears whole or not at all, and replaces nothing.
    pub fn save(&self, outcomes: &Pair<Outcome>, support: &Support, out: &Path) -> Result<PathBuf> {
        fs::create_dir_all(out).at(out)?;
        let staging = tempfile::Builder::new().prefix(".unfinished-").tempdir_in(out).at(out)?;
        let draft = staging.path().join("finding");
        support.write(&self.case, &draft)?;
        let write = |name: &str, contents: &[u8]| fs::write(draft.join(name), contents).at(&draft);
        for (role, outcome) in outcomes.named() {
            write(&format!("{role}.stdout"), &outcome.stdout)?;
            write(&format!("{role}.stderr"), &outcome.stderr)?;
        }
        for (index, class) in self.case.classes.iter().filter(|class| !class.is_support()).enumerate() {
            // A valid class reads better without its pool and frames; in a damaged one they may be the point.
            let damaged = self.case.comparison == Comparison::Verdict;
            let list = if damaged { disassemble } else { disassemble_minimal };
            let name = if index == 0 { "listing.txt".to_owned() } else { format!("listing.{}.txt", class.name) };
            write(&name, list(&class.bytes).as_bytes())?;
        }
        write("README.txt", self.readme(outcomes).as_bytes())?;
        write(MANIFEST, (serde_json::to_string_pretty(self).at(&draft)? + "\n").as_bytes())?;

        let name = self.origin.map(|Origin { generator, seed, case }| format!("{generator}-{seed}-{case}"));
        let mut folder = out.join(name.as_deref().unwrap_or("reduced"));
        for copy in 2.. {
            if !folder.exists() {
                break;
            }
            folder.set_extension(copy.to_string());
        }
        fs::rename(&draft, &folder).at(&folder)?;
        Ok(folder)
    }

    fn readme(&self, outcomes: &Pair<Outcome>) -> String {
        let origin = self.origin.map_or("A reduced program".to_owned(), |Origin { generator, seed, case }| {
            format!("Case {case} of seed {seed} of cupping's {generator} generator")
        });
        let arguments = self.case.java_arguments().into_iter().map(quoted).collect::<Vec<_>>().join(" ");
        let jvms = self.jvms.named().map(|(role, Description { command, version })| {
            format!("To run it on the {role}, in this folder:\n\n    {command} {arguments}\n\n{version}\n\n")
        });
        let (difference, jvms, explanation) = (self.difference, jvms.concat(), explain(outcomes));
        format!("{origin}: {difference}.\n\n{jvms}{explanation}")
    }

    pub fn is_at(folder: &Path) -> bool {
        folder.join(MANIFEST).is_file()
    }

    pub fn load(folder: &Path) -> Result<Finding> {
        let path = folder.join(MANIFEST);
        let bad = |reason: String| Error::BadFinding { path: folder.to_owned(), reason };
        let text = cupping_classpath::read_file(&path)?;
        let parsed = crate::stored::parse(&text, FORMAT);
        let mut finding: Finding = parsed.map_err(|reason| bad(format!("{MANIFEST}: {reason}")))?;
        finding.case.classes = Class::read_under(&folder.join(CLASSES))?;
        finding.case.classes.sort_by_key(|class| class.name != finding.case.main);
        // Two JVMs would agree that the main class is missing, and so pass.
        if !finding.case.classes.iter().any(|class| class.name == finding.case.main) {
            return Err(bad(format!("its main class {} is missing", finding.case.main)));
        }
        Ok(finding)
    }

    /// The folders of all findings at or under a path. Finding none is an error.
    pub fn search(path: &Path) -> Result<Vec<PathBuf>> {
        let mut folders = Vec::new();
        for entry in WalkDir::new(path).sort_by_file_name() {
            let entry = entry.at(path)?;
            if entry.file_name() == MANIFEST {
                folders.extend(entry.path().parent().map(Path::to_owned));
            }
        }
        if folders.is_empty() {
            return Err(Error::BadFinding { path: path.to_owned(), reason: format!("it holds no {MANIFEST}") });
        }
        Ok(folders)
    }
}
