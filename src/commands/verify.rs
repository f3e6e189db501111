//! `cupping verify`: checks classes as a JVM would before running them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use cupping_classfile::{FormatOptions, Rules};
use cupping_classpath::Jdk;
use serde::Serialize;

use super::classes::{self, Surroundings};
use super::verdict::{Fault, Verdict, judge, printable};

/// Check the format and the bytecode of classes, without running them
#[derive(clap::Args)]
#[command(after_help = "Example:
  cupping verify app.jar -cp 'lib/*'")]
pub struct Verify {
    /// Class files, jars and folders
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Other classes that these need (also -cp)
    #[arg(long, value_name = "PATH")]
    class_path: Option<OsString>,
    /// The Java release whose class file versions are allowed [default: that of the JDK]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    release: Option<u16>,
    /// Allow classes that use the release's preview features
    #[arg(long)]
    enable_preview: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    version: u32,
    verified: usize,
    rejected: usize,
    /// Classes whose verdict depends on a class that was not found.
    undecided: usize,
    /// Module descriptors, and classes for a later release in multi-release jars.
    skipped: usize,
    faults: Vec<Fault>,
    /// For each class that was not found, the classes that need it.
    missing: BTreeMap<String, Vec<String>>,
}

impl Verify {
    pub fn run(self) -> Result<bool> {
        let inputs = classes::read_all(&self.paths)?;
        let jdk = Jdk::find()?;
        let release = self.release.unwrap_or(jdk.feature() as u16);
        let surroundings = Surroundings::new(&jdk, &inputs, self.class_path.as_ref(), release.into())?;
        let rules = Rules::of(release.into());
        let options = FormatOptions {
            expected_name: None,
            max_major_version: 44 + release,
            enable_preview: self.enable_preview,
            rules,
        };
        let surroundings = &surroundings;
        let new_worker = || {
            let mut home = inputs[0].origin.container();
            let mut hierarchy = surroundings.hierarchy(home).with_rules(rules);
            move |input| {
                if cupping_classpath::ClassFile::release(input) > Some(release.into()) {
                    return Verdict::Skipped;
                } else if input.origin.container() != home {
                    home = input.origin.container();
                    hierarchy = surroundings.hierarchy(home).with_rules(rules);
                }
                judge(&input.bytes, &input.origin, options, &mut hierarchy)
            }
        };
        let mut report = Report { version: 1, ..Report::default() };
        classes::in_parallel(&inputs, new_worker, |verdicts| verdicts.for_each(|verdict| report.add(verdict)));
        if self.json {
            classes::print_json(&report)?
        } else {
            classes::print(&report.text()?)?
        }
        ensure!(
            report.rejected > 0 || report.undecided == 0,
            "some classes that are needed were not found; add them with -cp"
        );
        Ok(report.rejected == 0)
    }
}

impl Report {
    fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Verified => self.verified += 1,
            Verdict::Skipped => self.skipped += 1,
            Verdict::Rejected(faults) => {
                self.rejected += 1;
                self.faults.extend(faults);
            }
            Verdict::Undecided { class, needs } => {
                self.undecided += 1;
                self.missing.entry(needs).or_default().push(class);
            }
        }
    }

    fn text(&self) -> Result<String> {
        let mut text = String::new();
        for fault in &self.faults {
            writeln!(text, "{}: {}", fault.file, fault.error)?;
            for line in [&fault.place(), &fault.rule].into_iter().filter(|line| !line.is_empty()) {
                writeln!(text, "  {}", printable(line))?;
            }
        }
        for (missing, users) in &self.missing {
            let others = if users.len() > 1 { format!(" and {} more", users.len() - 1) } else { String::new() };
            let line = format!("not found: {missing}, needed by {}{others}", users[0]);
            writeln!(text, "{}", printable(&line))?;
        }
        let Self { verified, rejected, undecided, skipped, .. } = self;
        writeln!(text, "{verified} verified, {rejected} rejected, {undecided} undecided, {skipped} skipped")?;
        Ok(text)
    }
}
