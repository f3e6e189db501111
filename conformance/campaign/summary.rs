//! Reports on disk, and their sum over the shards of each campaign.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use walkdir::WalkDir;

use super::{Campaign, Report, Scorecard};
use crate::error::At;
use crate::{Error, Pair, Result, pages};

const FORMAT: u32 = 1;
const SUFFIX: &str = ".report.json";

/// One campaign, or as many of its shards as have been seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    format: u32,
    pub commands: Pair<String>,
    #[serde(default)]
    pub transform: Option<String>,
    /// The shards that it covers, from 1.
    pub shards: BTreeSet<u64>,
    pub shard_count: u64,
    pub interrupted: bool,
    pub report: Report,
}

impl Summary {
    pub fn new(campaign: &Campaign, report: Report, interrupted: bool) -> Summary {
        let (shards, shard_count) = (BTreeSet::from([campaign.shard.index + 1]), campaign.shard.count);
        Summary {
            format: FORMAT,
            commands: campaign.jvms.map(ToString::to_string),
            transform: campaign.transform.as_ref().map(|transform| transform.command().to_string()),
            shards,
            shard_count,
            interrupted,
            report,
        }
    }

    /// Writes it beside its findings, whole or not at all. It replaces an earlier run of the same shard.
    pub fn save(&self, out: &Path) -> Result<()> {
        let mut moved = self.clone();
        // The folder may be carried to another machine.
        for finding in &mut moved.report.findings {
            finding.folder = finding.folder.file_name().unwrap_or_default().into();
        }
        let (Report { generator, seed, .. }, shard) = (&self.report, self.shards.first().unwrap_or(&1));
        let path = out.join(format!("{generator}-{seed}-{shard}of{}{SUFFIX}", self.shard_count));
        fs::create_dir_all(out).at(out)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut draft = builder.prefix(".unfinished-").tempfile_in(out).at(out)?;
        draft.write_all(serde_json::to_string_pretty(&moved).at(&path)?.as_bytes()).at(&path)?;
        draft.persist(&path).at(&path).map(drop)
    }

    /// Reads the reports at or under some paths. Shards with the same JVMs, generator and seed become one.
    pub fn gather(paths: &[PathBuf]) -> Result<Vec<Summary>> {
        let (mut campaigns, mut files) = (Vec::<Summary>::new(), BTreeSet::new());
        for path in paths {
            let mut found = false;
            for entry in WalkDir::new(path).sort_by_file_name() {
                let file = entry.at(path)?.into_path();
                if file.to_string_lossy().ends_with(SUFFIX) {
                    found = true;
                    if files.insert(file.canonicalize().at(&file)?) {
                        Summary::load(&file)?.join(&mut campaigns, &file)?;
                    }
                }
            }
            if !found {
                return Err(Error::BadFile { path: path.clone(), reason: format!("it holds no *{SUFFIX}") });
            }
        }
        Ok(campaigns)
    }

    fn load(file: &Path) -> Result<Summary> {
        let parsed = crate::stored::parse(&cupping_classpath::read_file(file)?, FORMAT);
        let mut summary: Summary = parsed.map_err(|reason| Error::BadFile { path: file.to_owned(), reason })?;
        for finding in &mut summary.report.findings {
            finding.folder = file.with_file_name(&finding.folder);
        }
        Ok(summary)
    }

    fn join(self, campaigns: &mut Vec<Summary>, file: &Path) -> Result<()> {
        let key = |of: &Summary| {
            (of.commands.clone(), of.transform.clone(), of.report.generator, of.report.seed, of.shard_count)
        };
        let Some(whole) = campaigns.iter_mut().find(|other| key(other) == key(&self)) else {
            campaigns.push(self);
            return Ok(());
        };
        if !whole.shards.is_disjoint(&self.shards) {
            return Err(Error::BadFile {
                path: file.to_owned(),
                reason: "another report covers the same shard".into(),
            });
        }
        whole.shards.extend(self.shards);
        whole.interrupted |= self.interrupted;
        whole.report.add(self.report);
        Ok(())
    }

    /// Why its agreement, if it has no differences, would not mean much.
    pub fn gap(&self) -> Option<String> {
        let (seen, count) = (self.shards.len() as u64, self.shard_count);
        if seen < count {
            let missing = (1..=count).find(|shard| !self.shards.contains(shard)).unwrap_or(count);
            Some(format!("only {seen} of {count} shards have a report; the first without is {missing}"))
        } else if self.interrupted {
            Some("interrupted".to_owned())
        } else {
            self.report.compared_nothing().then(|| "no case could be compared".to_owned())
        }
    }
}

/// A scorecard for each subject, with its command. A tool in front of a JVM is another subject.
pub fn scorecards(campaigns: &[Summary]) -> Vec<(String, Scorecard)> {
    let mut reports: BTreeMap<String, Vec<&Report>> = BTreeMap::new();
    for Summary { commands, transform, report, .. } in campaigns {
        let tool = transform.as_ref().map_or(String::new(), |tool| format!(", after {tool}"));
        reports.entry(format!("{}{tool}", commands.subject)).or_default().push(report);
    }
    reports.into_iter().map(|(subject, reports)| (subject, Scorecard::of(&reports))).collect()
}

/// One self-contained page, with each campaign's findings and coverage.
pub fn to_html(campaigns: &[Summary]) -> String {
    render("report.html", campaigns)
}

/// JUnit XML: a suite for each campaign, with a test for the whole and a failed one for each finding.
pub fn to_junit(campaigns: &[Summary]) -> String {
    render("junit.xml", campaigns)
}

fn render(template: &str, campaigns: &[Summary]) -> String {
    let describe = |summary: &Summary| {
        let report = &summary.report;
        let findings = report.findings.iter().map(|saved| (saved, saved.difference.to_string()));
        let excused = report.excused.iter().map(|excused| (excused, excused.excuse.to_string()));
        let excuses = report.not_compared.iter().map(|(excuse, count)| (excuse.to_string(), count));
        json!({
            "commands": summary.commands.named(),
            "transform": summary.transform,
            "report": report,
            "gap": summary.gap(),
            "findings": findings.collect::<Vec<_>>(),
            "excused": excused.collect::<Vec<_>>(),
            "excuses": excuses.collect::<Vec<_>>(),
            "features": report.generator.feature_name(),
        })
    };
    pages::render(
        template,
        &json!({"campaigns": campaigns.iter().map(describe).collect::<Vec<_>>(), "scorecards": scorecards(campaigns)}),
    )
}
