//! A finding is a folder that can go into a bug report, and that runs with plain `java -cp`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use cupping_javap::{disassemble, disassemble_minimal};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::case::CLASSES;
use crate::engines::{Engine, FreshEngine, protocol};
use crate::error::At;
use crate::generators::Kind;
use crate::oracle::{Comparison, Difference, FirstDifference, Verdict, explain, judge};
use crate::support::DRIVER;
use crate::symptom::symptom;
use crate::{Case, Class, Error, JavaSource, Outcome, Pair, Result, Support, quoted};

/// The version of the folder's layout and of its manifest.
const FORMAT: u32 = 1;
const MANIFEST: &str = "finding.json";

/// The driver's input, in a finding that needs the driver.
const SEQUENCE: &str = "cases.bin";

/// The folder for what a transform made of the case.
const TRANSFORMED: &str = "transformed";

/// Nobody reads the listings of more earlier cases than this.
const MOST_EARLIER_LISTED: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    format: u32,
    /// `None` for a program that a user brought.
    #[serde(flatten)]
    pub origin: Option<Origin>,
    pub difference: Difference,
    #[serde(default)]
    pub first_difference: Option<FirstDifference>,
    #[serde(default)]
    pub crash_site: Option<String>,
    #[serde(default)]
    pub recurrence: Recurrence,
    /// `None` if it was not tried, since the difference does not recur or the subject never ran.
    #[serde(default)]
    pub interpreted: Option<Interpreted>,
    /// For the record only: replaying never runs a command that it read from a file.
    pub jvms: Pair<Description>,
    /// Also for the record only.
    #[serde(default)]
    pub transform: Option<String>,
    #[serde(rename = "program")]
    pub case: Case,
}

/// What it takes to see a difference again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recurrence {
    #[default]
    Alone,
    /// The driver, and the case's [earlier](Case::earlier) ones.
    InDriver,
    /// What the transform made of it among other cases.
    InBatch,
    Never,
}

/// What the subject does with the case under `-Xint`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interpreted {
    Agrees,
    FailsAlike,
    FailsOtherwise,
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
    #[serde(skip)]
    flags: Vec<String>,
    pub version: String,
}

impl Finding {
    pub fn new(
        origin: Option<Origin>,
        mut case: Case,
        difference: Difference,
        recurrence: Recurrence,
        outcomes: &Pair<Outcome>,
        engines: &Pair<FreshEngine>,
    ) -> Result<Finding> {
        let jvms = engines.try_map(|engine| {
            let jvm = engine.jvm.clone().with(engine.flags(&case));
            Ok(Description {
                command: jvm.to_string(),
                flags: jvm.flags(),
                version: engine.jvm.version(engine.timeout)?,
            })
        })?;
        let (transform, mut has_run) = (engines.subject.transform, true);
        if let Some(transform) = transform.filter(|_| case.transformed.is_none()) {
            case.transformed = transform.alone(&case, engines.subject.support)?.ok();
            has_run = case.transformed.is_some();
        }
        let transform = transform.map(|transform| transform.command().to_string());
        let interpreted = match recurrence {
            _ if !has_run => None,
            Recurrence::Never => None,
            _ => Some(Interpreted::of(&case, outcomes, engines.subject)?),
        };
        let first_difference = FirstDifference::of(outcomes, difference);
        let crash_site = Some(outcomes.subject.crash_site()).filter(|_| difference == Difference::Crash);
        Ok(Finding {
            format: FORMAT,
            origin,
            difference,
            first_difference,
            crash_site,
            recurrence,
            interpreted,
            jvms,
            transform,
            case,
        })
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
        for file in &outcomes.subject.crash_files {
            write(&file.name, &file.bytes)?;
        }
        write_listings(&self.case, &draft)?;
        if let Some(classes) = &self.case.transformed {
            let made = self.case.with_classes(classes.clone());
            support.write(&made, &draft.join(TRANSFORMED))?;
            write_listings(&made, &draft.join(TRANSFORMED))?;
        }
        if let Some(earlier) = &self.case.earlier {
            write(SEQUENCE, &protocol::requests(&self.case.sequence()))?;
            for (index, case) in earlier.iter().enumerate().filter(|_| earlier.len() <= MOST_EARLIER_LISTED) {
                write_listings(case, &draft.join("earlier").join((index + 1).to_string()))?;
            }
        }
        if let Some(source) = &self.case.source {
            write(&format!("{}.java", source.name), (self.jtreg_header(source) + &source.text).as_bytes())?;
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
        let arguments = match self.case.earlier {
            Some(_) => format!("-cp {CLASSES} {DRIVER} < {SEQUENCE}"),
            None => self.case.java_arguments().into_iter().map(quoted).collect::<Vec<_>>().join(" "),
        };
        let needed = if self.case.comparison == Comparison::Allowed { 1 } else { 2 };
        let jvms = self.jvms.named().map(|(role, Description { command, version, .. })| {
            let place =
                if role == "subject" && self.case.transformed.is_some() { "`transformed`" } else { "this folder" };
            format!("To run it on the {role}, in {place}:\n\n    {command} {arguments}\n\n{version}\n\n")
        });
        let mut notes = self.notes();
        if let Some(transform) = &self.transform {
            notes += &format!("The classes first went through: {transform}\n");
        }
        for file in &outcomes.subject.crash_files {
            notes += &format!("The subject wrote {}.\n", file.name);
        }
        if let Some(source) = &self.case.source {
            notes += &format!("{}.java is the whole program, and a test for jtreg.\n", source.name);
        }
        let (difference, jvms, explanation) = (self.difference, jvms[..needed].concat(), explain(outcomes));
        format!("{origin}: {difference}.\n{notes}\n{jvms}{explanation}")
    }

    /// What is known of the difference beyond its diff, a sentence on each line.
    pub fn notes(&self) -> String {
        let mut notes = String::new();
        if let Some(FirstDifference { line, values }) = &self.first_difference {
            let Pair { subject, reference } =
                values.map(|value| value.as_ref().map_or("nothing".to_owned(), |value| format!("`{value}`")));
            notes +=
                &format!("The first difference is on line {line}: {subject}, where the reference has {reference}.\n");
        }
        if let Some(site) = &self.crash_site {
            notes += &format!("The crash: {}.\n", site.escape_debug());
        }
        match (self.recurrence, &self.case.earlier) {
            (Recurrence::Alone, _) => {}
            (recurrence, Some(earlier)) => notes += &format!("{recurrence}. Cases before it: {}.\n", earlier.len()),
            (recurrence, None) => notes += &format!("{recurrence}.\n"),
        }
        notes += match self.interpreted {
            Some(Interpreted::Agrees) => "It does not fail under -Xint.\n",
            Some(Interpreted::FailsAlike) => "It also fails under -Xint.\n",
            Some(Interpreted::FailsOtherwise) => {
                "Under -Xint it fails in another way, or the subject refuses that flag.\n"
            }
            None => "",
        };
        notes
    }

    fn jtreg_header(&self, source: &JavaSource) -> String {
        let words =
            self.jvms.subject.flags.iter().chain([&source.name]).chain(&self.case.arguments).chain(&self.case.expected);
        let run = words.map(String::as_str).collect::<Vec<_>>().join(" ");
        // Neither may be taken for Java: the end of the comment, or a Unicode escape in a Windows path.
        let run = run.replace("*/", "* /").replace("\\u", "/u");
        format!("/* @test\n * @summary Found by cupping: {}\n * @run main/othervm {run}\n */\n", self.difference)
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
        if folder.join(TRANSFORMED).exists() {
            finding.case.transformed = Some(Class::read_under(&folder.join(TRANSFORMED).join(CLASSES))?);
        }
        if folder.join(SEQUENCE).exists() {
            let cases = protocol::read_requests(&cupping_classpath::read_file(&folder.join(SEQUENCE))?);
            let mut cases = cases.map_err(|error| bad(format!("{SEQUENCE}: {error}")))?;
            finding.case.classes = cases.pop().ok_or_else(|| bad(format!("{SEQUENCE} is empty")))?.classes;
            finding.case.earlier = Some(cases.into_iter().map(Arc::new).collect());
            return Ok(finding);
        }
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

fn write_listings(case: &Case, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).at(folder)?;
    for (index, class) in case.classes.iter().filter(|class| !class.is_support()).enumerate() {
        // A valid class reads better without its pool and frames; in a damaged one they may be the point.
        let list = if case.comparison == Comparison::Verdict { disassemble } else { disassemble_minimal };
        let name = if index == 0 { "listing.txt".to_owned() } else { format!("listing.{}.txt", class.name) };
        fs::write(folder.join(name), list(&class.bytes)).at(folder)?;
    }
    Ok(())
}

impl Interpreted {
    fn of(case: &Case, outcomes: &Pair<Outcome>, mut subject: FreshEngine) -> Result<Interpreted> {
        let mut case = case.clone();
        case.modes.subject.clear();
        case.flags.push("-Xint".to_owned());
        let again = Pair { subject: subject.run(&case)?, reference: outcomes.reference.clone() };
        Ok(if judge(&again, case.comparison) == Verdict::Agree {
            Interpreted::Agrees
        } else if symptom(&again, case.comparison) == symptom(outcomes, case.comparison) {
            Interpreted::FailsAlike
        } else {
            Interpreted::FailsOtherwise
        })
    }
}

impl fmt::Display for Recurrence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Recurrence::Alone => "It recurs in a fresh process",
            Recurrence::InDriver => "It recurs only in the long-running driver",
            Recurrence::InBatch => "It recurs only with what the transform made of it among other cases",
            Recurrence::Never => "It was seen once, and did not recur",
        })
    }
}
