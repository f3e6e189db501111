//! The launcher's stage: argument files, its own options, and the program to run.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use cupping_classpath::{Jar, expand_wildcards};
use cupping_release::Standing;

use crate::Stream::{Stderr, Stdout};
use crate::{Action, Env, LaunchError, LaunchMode, Options, Program, words};

const VARIABLE: &str = "JDK_JAVA_OPTIONS";
const MODULES: &str = "modules to be specified";

/// The options that take a value: their spellings, the long one first, and what is said to be missing without it.
const WITH_VALUE: &[(&[&str], &str)] = &[
    (&["--class-path", "-classpath", "-cp"], "class path specification"),
    (&["--module", "-m"], "module name"),
    (&["--describe-module", "-d"], "module name"),
    (&["--source"], "source version"),
    (&["--module-path", "-p"], "module path specification"),
    (&["--upgrade-module-path"], "module path specification"),
    (&["--add-modules"], MODULES),
    (&["--limit-modules"], MODULES),
    (&["--add-exports"], MODULES),
    (&["--add-opens"], MODULES),
    (&["--add-reads"], MODULES),
    (&["--patch-module"], MODULES),
    (&["--enable-native-access"], MODULES),
];

/// Returns the options for the VM.
pub fn parse(options: &mut Options, args: Vec<OsString>, env: Env) -> Result<Vec<String>, LaunchError> {
    let mut expander = Expander::default();
    if let Some(value) = env(VARIABLE) {
        let value = value.to_string_lossy();
        options.notify(Stderr, format!("NOTE: Picked up {VARIABLE}: {value}"));
        expander.push_variable(&value)?;
    }
    args.into_iter().try_for_each(|arg| expander.push(arg))?;

    let mut launcher = Launcher { options, for_vm: Vec::new(), mode: None, has_class_path: false };
    if let Some(class_path) = env("CLASSPATH") {
        launcher.set_class_path(&class_path.to_string_lossy());
    }
    let mut args = expander.args.into_iter();
    let name = launcher.take_options(&mut args)?;
    launcher.take_program(name, args.collect())?;
    launcher.for_vm.push("-Dsun.java.launcher=SUN_STANDARD".into());
    Ok(launcher.for_vm)
}

/// Replaces each `@file` before the program's name with the words in it.
#[derive(Default)]
struct Expander {
    args: Vec<OsString>,
    expects_value: bool,
    found_program: bool,
    disabled: bool,
}

impl Expander {
    fn push_variable(&mut self, value: &str) -> Result<(), LaunchError> {
        let refuse = |what: &str| LaunchError::from_launcher(format!("{what} in environment variable {VARIABLE}"));
        for word in words::split_quoted(value).ok_or_else(|| refuse("Unmatched quote"))? {
            let known = self.args.len();
            self.push(word.into())?;
            let mut added = self.args[known..].iter().map(|arg| arg.to_string_lossy());
            let ends_options = |arg: &str| {
                matches!(arg, "-jar" | "-m" | "--module" | "--dry-run")
                    || arg.starts_with("--module=")
                    || final_action(arg).is_some()
            };
            if let Some(option) = added.find(|arg| ends_options(arg)) {
                return Err(refuse(&format!("Option {option} is not allowed")));
            }
            if self.found_program {
                return Err(refuse("Cannot specify main class"));
            }
        }
        Ok(())
    }

    fn push(&mut self, arg: OsString) -> Result<(), LaunchError> {
        let file = arg.to_str().and_then(|arg| arg.strip_prefix('@'));
        match file.filter(|file| !file.is_empty() && !self.found_program && !self.disabled) {
            None => self.push_word(arg),
            Some(escaped) if escaped.starts_with('@') => self.push_word(escaped.into()),
            Some(file) => {
                let text = words::read_file(Path::new(file)).map_err(|error| match error.kind() {
                    io::ErrorKind::FileTooLarge => {
                        LaunchError::from_launcher(format!("argument file `{file}' is larger than 64 MB"))
                    }
                    io::ErrorKind::IsADirectory => LaunchError::from_launcher(format!("Failed to read {file}")),
                    _ => LaunchError::from_launcher(format!("could not open `{file}'")),
                })?;
                words::split_argfile(&text).into_iter().for_each(|word| self.push_word(word.into()));
            }
        }
        Ok(())
    }

    fn push_word(&mut self, word: OsString) {
        let text = word.to_string_lossy();
        self.found_program |= if text.starts_with('-') { text.starts_with("--module=") } else { !self.expects_value };
        self.disabled |= text == "--disable-@files";
        self.expects_value = option_with_value(&text).is_some_and(|(long, _)| long != "--module");
        self.args.push(word);
    }
}

struct Launcher<'a> {
    options: &'a mut Options,
    for_vm: Vec<String>,
    mode: Option<LaunchMode>,
    has_class_path: bool,
}

impl Launcher<'_> {
    /// Returns the name of the program, if there is one.
    fn take_options(&mut self, args: &mut std::vec::IntoIter<OsString>) -> Result<Option<String>, LaunchError> {
        while let Some(arg) = args.next().map(|arg| arg.to_string_lossy().into_owned()) {
            if !arg.starts_with('-') {
                return Ok(Some(arg));
            }
            if let Some(action) = final_action(&arg) {
                self.options.action = action;
                return Ok(None);
            }
            let (name, attached) = match arg.split_once('=') {
                Some((name, value)) if name.starts_with("--") => (name, Some(value)),
                _ => (arg.as_str(), None),
            };
            let Some((long, needed)) = option_with_value(name) else {
                self.take_plain_option(&arg, args.len() > 0)?;
                continue;
            };
            let is_class_path = long == "--class-path";
            let value = match attached {
                Some(value) => Some(value.to_owned()),
                None => args
                    .next()
                    .map(|value| value.to_string_lossy().into_owned())
                    .filter(|value| is_class_path || !value.starts_with('-')),
            };
            let may_be_empty = is_class_path || attached.is_some() && needed == MODULES;
            let Some(value) = value.filter(|value| may_be_empty || !value.is_empty()) else {
                let needed = if attached.is_some() && long.ends_with("module-path") { MODULES } else { needed };
                return Err(LaunchError::from_launcher(format!("{arg} requires {needed}")));
            };
            match long {
                "--class-path" => self.set_class_path(&value),
                "--describe-module" => self.options.action = Action::DescribeModule(value),
                "--source" => {
                    self.mode = Some(LaunchMode::Source);
                    self.for_vm.push(format!("-Djdk.internal.javac.source={value}"));
                }
                "--module" => {
                    self.set_mode(LaunchMode::Module, &arg)?;
                    self.for_vm.push(format!("-Djdk.module.main={}", value.split('/').next().unwrap_or_default()));
                    return Ok(Some(value));
                }
                _ => self.for_vm.push(format!("{long}={value}")),
            }
        }
        Ok(None)
    }

    fn take_plain_option(&mut self, arg: &str, more_follow: bool) -> Result<(), LaunchError> {
        let old_size_option = ["-ss", "-oss", "-ms", "-mx"].into_iter().find(|old| arg.starts_with(old));
        let name = old_size_option.unwrap_or(arg);
        let standing = self.options.release.standing(name);
        // The VM's stage has its own words for `-Xdebug`.
        if matches!(standing, Standing::Deprecated(_)) && name != "-Xdebug" {
            let warning = format!("Warning: {name} option is deprecated and may be removed in a future release.");
            self.options.notify(Stderr, warning);
        }
        let mut pass_on = |option: &str| self.for_vm.push(option.to_owned());
        match arg {
            _ if standing == Standing::Unknown => pass_on(arg),
            "-jar" if !more_follow => return Err(LaunchError::from_launcher("-jar requires jar file specification")),
            "-jar" => self.set_mode(LaunchMode::Jar, arg)?,
            "--dry-run" => self.options.action = Action::DryRun,
            "--list-modules" => self.options.action = Action::ListModules,
            "--validate-modules" => {
                pass_on("-Djdk.module.validation=true");
                self.options.action = Action::ValidateModules;
            }
            "--show-module-resolution" => {
                pass_on("-Djdk.module.showModuleResolution=true");
                self.options.show_module_resolution = true;
            }
            "-showversion" => self.options.show_version = Some(Stderr),
            "--show-version" => self.options.show_version = Some(Stdout),
            "-Xdiag" => pass_on("-Dsun.java.launcher.diag=true"),
            "-verbosegc" => pass_on("-verbose:gc"),
            "-noclassgc" => pass_on("-Xnoclassgc"),
            "-debug" if standing != Standing::Current => {}
            "-debug" => pass_on("-Xdebug"),
            "-verify" | "-Xfuture" => pass_on("-Xverify:all"),
            "-verifyremote" => pass_on("-Xverify:remote"),
            "-noverify" => pass_on("-Xverify:none"),
            "-server" | "-client" | "--disable-@files" => {}
            // A splash screen is only ever a courtesy, and a headless JDK shows none either.
            _ if arg.starts_with("-splash:") => {}
            _ if arg == "-XshowSettings" || arg.starts_with("-XshowSettings:") => {
                self.options.show_settings = Some(arg.into())
            }
            _ if old_size_option.is_some() => pass_on(&format!("-X{}", &arg[1..])),
            _ => {
                pass_on(arg);
                self.has_class_path |= arg.starts_with("-Djava.class.path=");
            }
        }
        Ok(())
    }

    fn take_program(&mut self, name: Option<String>, arguments: Vec<OsString>) -> Result<(), LaunchError> {
        let Some(name) = name else {
            let runs = matches!(self.options.action, Action::Run | Action::DryRun);
            if runs && self.mode == Some(LaunchMode::Source) {
                // The source launcher says what is missing.
                self.start(LaunchMode::Source, self.options.release.source_launcher.into(), Vec::new());
            } else if runs {
                self.options.action = Action::Usage;
            }
            return Ok(());
        };
        if self.mode.is_none() && !self.has_class_path {
            self.set_class_path(".");
        }
        let is_source = name.ends_with(".java") && Path::new(&name).exists();
        match self.mode.unwrap_or(if is_source { LaunchMode::Source } else { LaunchMode::Class }) {
            LaunchMode::Source => self.start(
                LaunchMode::Source,
                self.options.release.source_launcher.into(),
                [vec![name.into()], arguments].concat(),
            ),
            LaunchMode::Jar => {
                check_jar(&name)?;
                self.for_vm.push(format!("-Djava.class.path={name}"));
                self.start(LaunchMode::Jar, name, arguments);
            }
            mode => self.start(mode, name, arguments),
        }
        Ok(())
    }

    fn start(&mut self, mode: LaunchMode, name: String, arguments: Vec<OsString>) {
        if mode == LaunchMode::Source {
            self.for_vm.push("--add-modules=ALL-DEFAULT".into());
            let is_told = self.options.release.standing("sun.java.launcher.mode") == Standing::Current;
            self.for_vm.extend(is_told.then(|| "-Dsun.java.launcher.mode=source".into()));
        }
        let command = arguments.iter().fold(name.clone(), |command, arg| command + " " + &arg.to_string_lossy());
        self.for_vm.push(format!("-Dsun.java.command={command}"));
        self.options.program = Some(Program { mode, name });
        self.options.arguments = arguments;
    }

    fn set_mode(&mut self, mode: LaunchMode, option: &str) -> Result<(), LaunchError> {
        match self.mode.replace(mode) {
            Some(LaunchMode::Source) => {
                Err(LaunchError::from_launcher(format!("Option {option} is not allowed with --source")))
            }
            _ => Ok(()),
        }
    }

    fn set_class_path(&mut self, class_path: &str) {
        self.for_vm.push(format!("-Djava.class.path={}", expand_wildcards(class_path).to_string_lossy()));
        self.has_class_path = true;
    }
}

fn option_with_value(name: &str) -> Option<(&'static str, &'static str)> {
    WITH_VALUE
        .iter()
        .find(|(spellings, _)| spellings.contains(&name))
        .map(|(spellings, needed)| (spellings[0], *needed))
}

/// The action of an option after which the rest of the command line is ignored.
fn final_action(arg: &str) -> Option<Action> {
    Some(match arg {
        "-version" => Action::Version(Stderr),
        "--version" => Action::Version(Stdout),
        "-fullversion" => Action::FullVersion(Stderr),
        "--full-version" => Action::FullVersion(Stdout),
        "-help" | "-h" | "-?" => Action::Help(Stderr),
        "--help" => Action::Help(Stdout),
        "-X" => Action::ExtraHelp(Stderr),
        "--help-extra" => Action::ExtraHelp(Stdout),
        _ => return None,
    })
}

/// Refuses what is plainly no jar. The class library is the judge of the rest, and opens the file anyway.
fn check_jar(name: &str) -> Result<(), LaunchError> {
    /// The record that ends a zip file may be followed by a comment of 64 KB.
    const TAIL_SIZE: u64 = (64 << 10) + 22;
    let mut file =
        File::open(name).map_err(|_| LaunchError::from_launcher(format!("Unable to access jarfile {name}")))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    let mut tail = Vec::new();
    let read = file
        .seek(SeekFrom::Start(size.saturating_sub(TAIL_SIZE)))
        .and_then(|_| file.take(TAIL_SIZE).read_to_end(&mut tail));
    let is_zip = read.is_ok() && tail.windows(4).rev().any(|window| window == b"PK\x05\x06");
    let lacks_manifest = |jar: Jar| !jar.names().iter().any(|name| name.eq_ignore_ascii_case("META-INF/MANIFEST.MF"));
    if !is_zip || size <= TAIL_SIZE && Jar::open(name).is_ok_and(lacks_manifest) {
        return Err(LaunchError::from_launcher(format!("Invalid or corrupt jarfile {name}")));
    }
    Ok(())
}
