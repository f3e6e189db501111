//! What a campaign covered and found.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::generators::Kind;
use crate::oracle::{Difference, Excuse, Verdict};
use crate::{Case, Outcome};

/// The most cases that are described among those not compared. All are counted.
const EXCUSED_KEPT: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub generator: Kind,
    pub seed: u64,
    /// For several shards, the longest.
    pub seconds: f64,
    pub cases: u64,
    pub agreed: u64,
    pub differed: u64,
    pub not_compared: BTreeMap<Excuse, u64>,
    /// The cases that differed in a known way, by its reason.
    pub known: BTreeMap<String, u64>,
    /// A checksum of the cases, in any order. Shards' checksums add up to the whole campaign's.
    #[serde(serialize_with = "as_hex", deserialize_with = "from_hex")]
    pub checksum: u64,
    /// The lines that the reference printed: for `code`, the values compared.
    pub output_lines: u64,
    /// In how many cases each instruction or mutation was used.
    pub features: BTreeMap<String, u64>,
    /// How many of those did not agree.
    #[serde(default)]
    pub features_not_agreed: BTreeMap<String, u64>,
    /// The opcodes and features that failed on the ladder.
    #[serde(default)]
    pub lacking: BTreeSet<String>,
    /// How many cases had their instructions counted as they ran.
    #[serde(default)]
    pub counted: u64,
    /// How often each instruction ran in those.
    #[serde(default)]
    pub executed: BTreeMap<String, u64>,
    /// In how many cases the reference gave each exception or verdict.
    pub results: BTreeMap<String, u64>,
    #[serde(default)]
    pub methods: Methods,
    pub findings: Vec<Saved>,
    /// The first few of the cases that were not compared.
    pub excused: Vec<Excused>,
    /// What the subject did instead of running the driver. It then got a process for each case.
    pub driver_failure: Option<String>,
    pub remarks: Vec<String>,
}

/// The generated methods of `source` cases.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Methods {
    pub compared: u64,
    /// Those, and the generated methods that they call, that the subject's top tier compiled. `None` if it cannot say.
    pub compiled: Option<u64>,
    /// Those that made the subject's compiler do something new.
    pub novel: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saved {
    pub case: u64,
    /// The seconds from the start until it was confirmed.
    #[serde(default)]
    pub found_after: f64,
    pub difference: Difference,
    #[serde(serialize_with = "as_text")]
    pub folder: PathBuf,
    /// What the shrunk case uses, and how it differs. Cases that share this are saved once.
    pub cause: String,
    /// The shrunk case's features, and the bytes in its classes.
    #[serde(default)]
    pub features: Vec<String>,
    #[serde(default)]
    pub size: usize,
    /// The other cases with that cause.
    pub alike: Vec<u64>,
    pub explanation: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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
            known: BTreeMap::new(),
            checksum: 0,
            output_lines: 0,
            features: BTreeMap::new(),
            features_not_agreed: BTreeMap::new(),
            lacking: BTreeSet::new(),
            counted: 0,
            executed: BTreeMap::new(),
            results: BTreeMap::new(),
            methods: Methods::default(),
            findings: Vec::new(),
            excused: Vec::new(),
            driver_failure: None,
            remarks: Vec::new(),
        }
    }

    pub(super) fn record(
        &mut self,
        case: &Case,
        reference: &Outcome,
        verdict: Verdict,
        known: Option<&str>,
        results: Vec<String>,
    ) {
        self.cases += 1;
        *match verdict {
            _ if let Some(reason) = known => self.known.entry(reason.to_owned()).or_default(),
            Verdict::Agree => &mut self.agreed,
            Verdict::Differ(_) => &mut self.differed,
            Verdict::NotCompared(excuse) => self.not_compared.entry(excuse).or_default(),
        } += 1;
        self.checksum = self.checksum.wrapping_add(case.fingerprint());
        self.output_lines += reference.stdout.iter().filter(|&&byte| byte == b'\n').count() as u64;
        case.features.iter().for_each(|feature| *self.features.entry((*feature).to_owned()).or_default() += 1);
        for feature in case.features.iter().filter(|_| verdict != Verdict::Agree) {
            *self.features_not_agreed.entry((*feature).to_owned()).or_default() += 1;
        }
        results.into_iter().for_each(|result| *self.results.entry(result).or_default() += 1);
    }

    pub(super) fn record_census(&mut self, counts: &Outcome) {
        self.counted += u64::from(counts.succeeded());
        for line in counts.stderr_text().lines().filter(|_| counts.succeeded()) {
            if let Some((mnemonic, Ok(count))) = line.split_once(' ').map(|(name, count)| (name, count.parse::<u64>()))
            {
                *self.executed.entry(mnemonic.to_owned()).or_default() += count;
            }
        }
    }

    /// Adds another shard's report.
    pub(super) fn add(&mut self, other: Report) {
        fn add_counts<K: Ord>(counts: &mut BTreeMap<K, u64>, more: BTreeMap<K, u64>) {
            more.into_iter().for_each(|(key, count)| *counts.entry(key).or_default() += count);
        }
        self.seconds = self.seconds.max(other.seconds);
        self.cases += other.cases;
        self.agreed += other.agreed;
        self.differed += other.differed;
        self.checksum = self.checksum.wrapping_add(other.checksum);
        self.output_lines += other.output_lines;
        add_counts(&mut self.not_compared, other.not_compared);
        add_counts(&mut self.known, other.known);
        add_counts(&mut self.features, other.features);
        add_counts(&mut self.features_not_agreed, other.features_not_agreed);
        self.lacking.extend(other.lacking);
        self.counted += other.counted;
        self.methods.compared += other.methods.compared;
        self.methods.novel += other.methods.novel;
        if let Some(compiled) = other.methods.compiled {
            *self.methods.compiled.get_or_insert(0) += compiled;
        }
        add_counts(&mut self.executed, other.executed);
        add_counts(&mut self.results, other.results);
        for saved in other.findings {
            match self.alike(&saved.cause) {
                Some(cases) => cases.extend([saved.case].into_iter().chain(saved.alike)),
                None => self.findings.push(saved),
            }
        }
        other.excused.into_iter().for_each(|excused| self.note_excused(excused));
        self.driver_failure = self.driver_failure.take().or(other.driver_failure);
    }

    /// The further cases of the finding with this cause, if there is one.
    pub(super) fn alike(&mut self, cause: &str) -> Option<&mut Vec<u64>> {
        self.findings.iter_mut().find(|saved| saved.cause == cause).map(|saved| &mut saved.alike)
    }

    /// How many of the cases with a feature agreed.
    pub(super) fn agreed_with(&self, feature: &str) -> u64 {
        let [all, others] =
            [&self.features, &self.features_not_agreed].map(|counts| counts.get(feature).copied().unwrap_or(0));
        all.saturating_sub(others).min(self.agreed)
    }

    pub fn compared_nothing(&self) -> bool {
        self.cases == self.not_compared.values().sum::<u64>()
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

fn from_hex<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    u64::from_str_radix(&String::deserialize(deserializer)?, 16).map_err(serde::de::Error::custom)
}

fn as_text<S: Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
