//! `cupping javap`: the JDK's class file disassembler, with its options, output and exit statuses.

mod arguments;
mod lookup;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use cupping_classpath::Jdk;
use cupping_javap::Dialect;

use super::classes;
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
    arguments.listing.dialect = Jdk::find().map(|jdk| Dialect::of(jdk.feature())).unwrap_or_default();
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
    let highest = highest_character(&arguments.encoding.clone().unwrap_or_else(locale_encoding));
    let print = |class: &OsString| print_one(class, arguments, &finder, highest);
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

fn print_one(argument: &OsStr, arguments: &Arguments, finder: &Finder, highest: char) -> Result<Printed> {
    let asked = argument.to_string_lossy();
    let found = finder.find(argument)?.with_context(|| format!("class not found: {asked}"))?;
    let provenance = (arguments.sysinfo || arguments.listing.verbose).then(|| finder.provenance(&found));
    let listing =
        cupping_javap::list(&found.bytes, arguments.listing, provenance.as_ref()).map_err(|error| {
            match error.message().ends_with("truncated") {
                true => anyhow!("unexpected end of file while reading {asked}"),
                false => anyhow!("error while reading {asked}: {error}"),
            }
        })?;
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

/// The highest character that an encoding can hold. Any but ASCII and Latin-1 is taken for UTF-8.
fn highest_character(encoding: &str) -> char {
    match &*encoding.to_uppercase() {
        "ANSI_X3.4-1968" | "US-ASCII" | "ASCII" => '\x7f',
        "ISO-8859-1" | "ISO8859_1" | "LATIN1" => '\u{ff}',
        _ => char::MAX,
    }
}

/// javap prints in the locale's encoding, which is ASCII if the locale is not installed.
#[cfg(unix)]
fn locale_encoding() -> String {
    // SAFETY: No other thread has started. `nl_langinfo` returns a C string, which is copied at once.
    unsafe {
        libc::setlocale(libc::LC_CTYPE, c"".as_ptr());
        std::ffi::CStr::from_ptr(libc::nl_langinfo(libc::CODESET)).to_string_lossy().into_owned()
    }
}

#[cfg(not(unix))]
fn locale_encoding() -> String {
    "UTF-8".to_owned()
}
