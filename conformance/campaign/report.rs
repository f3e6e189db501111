//! What a campaign covered and found.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::generators::Kind;
use crate::oracle::{Difference, Excuse, Verdict};
use crate::{Case, Outcome};

/// The most cases that are described among those not compared. All are counted.
const EXCUSED_KEPT: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub generator: Kind,
    pub seed: u64,
    pub seconds: f64,
    pub cases: u64,
    pub agreed: u64,
    pub differed: u64,
    pub not_compared: BTreeMap<Excuse, u64>,
    /// A checksum of the cases, in any order. Shards' checksums add up to the whole campaign's.
    #[serde(serialize_with = "as_hex")]
    pub checksum: u64,
    /// The lines that the reference printed: for `code`, the values compared.
    pub output_lines: u64,
    /// In how many cases each instruction or mutation was used.
    pub features: BTreeMap<&'static str, u64>,
    /// In how many cases the reference gave each exception or verdict.
    pub results: BTreeMap<String, u64>,
    pub findings: Vec<Saved>,
    /// The first few of the cases that were not compared.
    pub excused: Vec<Excused>,
    /// What the subject did instead of running the driver. It then got a process for each case.
    pub driver_failure: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Saved {
    pub case: u64,
    pub difference: Difference,
    #[serde(serialize_with = "as_text")]
    pub folder: PathBuf,
    pub explanation: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Excused {
    pub case: u64,
    pub excuse: Excuse,
    pub explanation: String,
}

impl Report {
    pub(super) fn new(generator: Kind, seed: u64) -> Report {
        Report {
            generator,
            seed,
            seconds: 0.0,
            cases: 0,
            agreed: 0,
            differed: 0,
            not_compared: BTreeMap::new(),
            checksum: 0,
            output_lines: 0,
            features: BTreeMap::new(),
            results: BTreeMap::new(),
            findings: Vec::new(),
            excused: Vec::new(),
            driver_failure: None,
        }
    }

    pub(super) fn record(&mut self, case: &Case, reference: &Outcome, verdict: Verdict, results: Vec<String>) {
        self.cases += 1;
        *match verdict {
            Verdict::Agree => &mut self.agreed,
            Verdict::Differ(_) => &mut self.differed,
            Verdict::NotCompared(excuse) => self.not_compared.entry(excuse).or_default(),
        } += 1;
        self.checksum = self.checksum.wrapping_add(case.fingerprint());
        self.output_lines += reference.stdout.iter().filter(|&&byte| byte == b'\n').count() as u64;
        case.features.iter().for_each(|feature| *self.features.entry(feature).or_default() += 1);
        results.into_iter().for_each(|result| *self.results.entry(result).or_default() += 1);
    }

    pub(super) fn note_excused(&mut self, excused: Excused) {
        if self.excused.len() < EXCUSED_KEPT {
            self.excused.push(excused);
        }
    }

    pub(super) fn finish(&mut self, elapsed: Duration) {
        self.seconds = elapsed.as_secs_f64();
        self.findings.sort_by_key(|saved| saved.case);
    }
}

/// Many readers of JSON cannot hold 64 bits in a number.
fn as_hex<S: Serializer>(number: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{number:016x}"))
}

fn as_text<S: Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
