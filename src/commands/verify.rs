//! `cupping verify`: checks classes as a JVM would before running them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use cupping_classfile::{FormatOptions, Rules};
use cupping_classpath::{ClassFile, Jdk};
use cupping_verifier::Modules;
use serde::Serialize;

use super::classes;
use super::surroundings::{Surroundings, class_path};
use super::verdict::{Fault, Verdict, judge, printable};

/// Check the format and the bytecode of classes, without running them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cupping verify app.jar -cp 'lib/*'
  cupping verify --link app.jar lib")]
pub struct Verify {
    /// Class files, jars, and folders of either
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Other classes that these need (also -cp)
    #[arg(long, value_name = "PATH")]
    class_path: Option<OsString>,
    /// Also resolve every class, field and method that the code refers to, and check access to it
    #[arg(long)]
    link: bool,
    /// Let the classes use this package of the JDK, as java's option does
    #[arg(long, value_name = "MODULE/PACKAGE", alias = "add-opens", requires = "link", value_parser = exported_package)]
    add_exports: Vec<String>,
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
    /// The entries of the class path that do not exist or cannot be read.
    warnings: Vec<String>,
}

/// `MODULE/PACKAGE`, without the target that `java` needs.
fn exported_package(text: &str) -> Result<String> {
    let package = text.strip_suffix("=ALL-UNNAMED").unwrap_or(text);
    ensure!(package.contains('/') && !package.contains('='), "it must be MODULE/PACKAGE, or that and =ALL-UNNAMED");
    Ok(package.to_owned())
}

impl Verify {
    pub fn run(self) -> Result<bool> {
        let inputs = classes::read_with_jars(&self.paths)?;
        let jdk = Jdk::find()?;
        let release = self.release.unwrap_or(jdk.feature() as u16);
        let (class_path, warnings) = class_path(self.class_path.as_deref(), release.into());
        let mut surroundings = Surroundings::new(&jdk, &inputs, &class_path, release.into())?;
        surroundings.exports.extend(self.add_exports);
        let rules = Rules::of(release.into());
        let options = FormatOptions {
            expected_name: None,
            max_major_version: 44 + release,
            enable_preview: self.enable_preview,
            rules,
        };
        let surroundings = &surroundings;
        let new_worker = || {
            let mut view = surroundings.view_from(&inputs[0]);
            let mut hierarchy = view.hierarchy().with_rules(rules);
            move |input: &ClassFile| {
                if input.release() > Some(release.into()) {
                    return None;
                } else if view != surroundings.view_from(input) {
                    view = surroundings.view_from(input);
                    hierarchy = view.hierarchy().with_rules(rules);
                }
                let links = (self.link && view.would_load(input)).then_some(&view as &dyn Modules);
                judge(&input.bytes, &input.origin, options, &mut hierarchy, links)
            }
        };
        let mut report = Report { version: 1, warnings, ..Report::default() };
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
    fn add(&mut self, verdict: Option<Verdict>) {
        let Some(Verdict { class, faults, missing }) = verdict else {
            self.skipped += 1;
            return;
        };
        if !faults.is_empty() {
            self.rejected += 1;
        } else if !missing.is_empty() {
            self.undecided += 1;
        } else {
            self.verified += 1;
        }
        self.faults.extend(faults);
        for needed in missing {
            self.missing.entry(needed).or_default().push(class.clone());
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
