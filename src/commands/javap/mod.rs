//! `cupping javap`: the JDK's class file disassembler, with its options, output and exit statuses.

mod arguments;
mod lookup;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use cupping_classfile::{ClassFile, FormatOptions, Rules, mutf8};
use cupping_classpath::{Jdk, locale};
use cupping_javap::Dialect;
use cupping_verifier::ClassFileHierarchy;

use super::classes;
use super::verdict::{Verdict, judge, printable};
use arguments::{Arguments, HELP, USAGE};
use lookup::Finder;

/// What javap prints for one class.
struct Printed {
    output: Vec<u8>,
    warning: Option<String>,
    errors: Vec<String>,
    /// Whether the output itself reports an error.
    complains: bool,
}

pub fn run(arguments: Vec<OsString>) -> ExitCode {
    if arguments.is_empty() {
        let _ = classes::print(&[USAGE, HELP].concat());
        return ExitCode::from(2);
    }
    match Arguments::parse(arguments).map(print_all) {
        Ok(Ok(all_is_well)) => ExitCode::from(u8::from(!all_is_well)),
        Ok(Err(error)) => {
            if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
                eprintln!("Error: {error:#}");
            }
            ExitCode::FAILURE
        }
        Err(bad) => {
            eprintln!("Error: {}", bad.message);
            if bad.shows_usage {
                let _ = classes::print(&format!("{USAGE}use --help for a list of possible options\n"));
            }
            ExitCode::from(2)
        }
    }
}

fn print_all(mut arguments: Arguments) -> Result<bool> {
    let release = Jdk::find().ok().map(|jdk| jdk.feature());
    arguments.listing.dialect = release.map(Dialect::of).unwrap_or_default();
    let (arguments, listing) = (&arguments, arguments.listing);
    if listing.dialect.nests_code && listing.lines && !listing.code && !listing.verbose {
        let consequence = "line number and local variable tables will not be printed";
        eprintln!("Warning: bad combination of options: -l without -c, {consequence}");
    }
    if arguments.help {
        classes::print(&[USAGE, HELP].concat())?;
    }
    if arguments.version || arguments.full_version {
        let jdk = Jdk::find()?;
        classes::print(&format!("{}\n", if arguments.full_version { jdk.runtime_version() } else { jdk.version() }))?;
    }
    let finder = Finder::new(arguments)?;
    let highest = highest_character(&arguments.encoding.clone().unwrap_or_else(locale::encoding));
    let rules = release.map(Rules::of).unwrap_or_default();
    let print = |class: &OsString| print_one(class, arguments, &finder, highest, rules);
    classes::in_parallel(
        &arguments.classes,
        || print,
        |results| {
            // As with javap, the last class decides the status.
            let mut last_is_well = true;
            for result in results {
                let printed = result.unwrap_or_else(|error| Printed {
                    output: Vec::new(),
                    warning: None,
                    errors: vec![format!("{error:#}")],
                    complains: false,
                });
                printed.warning.iter().for_each(|warning| eprintln!("Warning: {warning}"));
                io::stdout().write_all(&printed.output)?;
                printed.errors.iter().for_each(|error| eprintln!("Error: {error}"));
                last_is_well = printed.errors.is_empty() && !printed.complains;
            }
            Ok(last_is_well)
        },
    )
}

fn print_one(argument: &OsStr, arguments: &Arguments, finder: &Finder, highest: char, rules: Rules) -> Result<Printed> {
    let asked = argument.to_string_lossy();
    let found = finder.find(argument)?.with_context(|| format!("class not found: {asked}"))?;
    let provenance = (arguments.sysinfo || arguments.listing.verbose).then(|| finder.provenance(&found));
    let mut listing = cupping_javap::list(&found.bytes, arguments.listing, provenance.as_ref()).map_err(|error| {
        match error.message().ends_with("truncated") {
            true => anyhow!("unexpected end of file while reading {asked}"),
            false => anyhow!("error while reading {asked}: {error}"),
        }
    })?;
    if let Some(faults) = arguments.verify.then(|| faults_of(&found.bytes, finder, rules)).flatten() {
        listing.text += &format!("\n{faults}");
        listing.complains = true;
    }
    let dotted = |name: &str| name.replace(['/', '$'], ".");
    let is_expected =
        asked.ends_with(".class") || listing.class_name.is_none_or(|name| dotted(&name) == dotted(&asked));
    let output = if highest == char::MAX || listing.text.is_ascii() {
        listing.text.into_bytes()
    } else {
        listing.text.chars().map(|character| if character <= highest { character as u8 } else { b'?' }).collect()
    };
    Ok(Printed {
        output,
        complains: listing.complains,
        warning: (!is_expected).then(|| format!("File {} does not contain class {asked}", found.name())),
        errors: listing.faults.iter().map(|fault| format!("{asked}: {fault}")).collect(),
    })
}

/// A line for each fault. As with javap, a class that cannot be found is given the benefit of the doubt.
fn faults_of(bytes: &[u8], finder: &Finder, rules: Rules) -> Option<String> {
    let find = |name: &[u8]| Some(finder.find_name(&mutf8::lossy(name)).ok()??.bytes.into_owned());
    let (major, minor) = ClassFile::version_of(bytes).ok()?;
    let options = FormatOptions { expected_name: None, max_major_version: major, enable_preview: minor != 0, rules };
    let Verdict { faults, .. } =
        judge(bytes, &"", options, &mut ClassFileHierarchy::new(find).with_rules(rules), None)?;
    if faults.is_empty() {
        return None;
    }
    Some(faults.iter().map(|fault| printable(&format!("{}: {}", fault.place(), fault.rule)) + "\n").collect())
}

/// The highest character that an encoding can hold. Any but ASCII and Latin-1 is taken for UTF-8.
fn highest_character(encoding: &str) -> char {
    match &*encoding.to_uppercase() {
        locale::ASCII | "US-ASCII" | "ASCII" => '\x7f',
        "ISO-8859-1" | "ISO8859_1" | "LATIN1" => '\u{ff}',
        _ => char::MAX,
    }
}
