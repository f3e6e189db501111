//! The VM's stage: system properties, module options, and the `-X` options.

use std::collections::HashMap;
use std::path::Path;

use cupping_release::Standing;

use crate::flags::parse_size;
use crate::{
    Action, Env, Execution, FlagValue, LaunchError, Level, LogTarget, Options, Origin, Stream, flag_syntax, settle,
    words,
};

/// Options that reach the module system as properties. A name that ends in a dot is numbered.
const MODULE_PROPERTIES: &[(&str, &str)] = &[
    ("--add-modules", "jdk.module.addmods."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
    ("--add-reads", "jdk.module.addreads."),
    ("--patch-module", "jdk.module.patch."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
    ("--illegal-native-access", "jdk.module.illegal.native.access"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--module-path", "jdk.module.path"),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
];

/// Options that set sizes: the prefix, what an error calls it, and the flags.
const SIZE_OPTIONS: &[(&str, &str, &[&str])] = &[
    ("-Xmx", "maximum heap size", &["MaxHeapSize"]),
    ("-XX:MaxHeapSize=", "maximum heap size", &["MaxHeapSize"]),
    ("-Xms", "initial heap size", &["InitialHeapSize"]),
    ("-Xmn", "initial young generation size", &["NewSize", "MaxNewSize"]),
    ("-Xmaxjitcodesize", "maximum code cache size", &["ReservedCodeCacheSize"]),
];

/// The launcher's own properties, which are not reported as arguments of the VM.
const UNREPORTED: [&str; 3] = ["-Djava.class.path", "-Dsun.java.command", "-Dsun.java.launcher"];

struct Parser<'a> {
    options: &'a mut Options,
    origin: Origin,
    module_option_counts: HashMap<&'static str, usize>,
    gc_log: LogTarget,
    ignored_module_property: bool,
}

pub fn parse(options: &mut Options, from_launcher: Vec<String>, env: Env) -> Result<(), LaunchError> {
    let first = from_variable(options, "JAVA_TOOL_OPTIONS", env)?;
    let last = from_variable(options, "_JAVA_OPTIONS", env)?;
    let mut all = Vec::new();
    for (list, origin) in
        [(first, Origin::Environment), (from_launcher, Origin::CommandLine), (last, Origin::Environment)]
    {
        for option in list {
            match option.strip_prefix("-XX:VMOptionsFile=") {
                Some(file) => all.extend(from_options_file(file)?.into_iter().map(|option| (option, origin))),
                None => all.push((option, origin)),
            }
        }
    }
    // These two act wherever they stand.
    let mut ignoring = all.iter().filter_map(|(option, _)| option.strip_suffix("IgnoreUnrecognizedVMOptions"));
    options.flags.ignore_unrecognized_vm_options = ignoring.next_back() == Some("-XX:+");
    if let Some(file) = all.iter().rev().find_map(|(option, _)| option.strip_prefix("-XX:Flags=")) {
        apply_settings_file(options, file)?;
    }

    options.set_property("java.class.path", "");
    let mut parser = Parser {
        options,
        origin: Origin::CommandLine,
        module_option_counts: HashMap::new(),
        gc_log: LogTarget::Stdout,
        ignored_module_property: false,
    };
    for (option, origin) in all {
        parser.origin = origin;
        parser.apply(&option)?;
        if !UNREPORTED.iter().any(|prefix| option.starts_with(prefix)) {
            parser.options.vm_arguments.push(option);
        }
    }
    if parser.ignored_module_property {
        parser.options.warn(
            "Ignoring system property options whose names match the '-Djdk.module.*'. names that are reserved for internal use.",
        );
    }
    settle::translate_log_flags(parser.options, parser.gc_log);
    Ok(())
}

fn from_variable(options: &mut Options, name: &'static str, env: Env) -> Result<Vec<String>, LaunchError> {
    let Some(value) = env(name) else { return Ok(Vec::new()) };
    let value = value.to_string_lossy();
    options.notify(Stream::Stderr, format!("Picked up {name}: {value}"));
    words::split_quoted(&value).ok_or_else(|| LaunchError::from_vm(format!("Unmatched quote in {name}")))
}

fn from_options_file(file: &str) -> Result<Vec<String>, LaunchError> {
    let text = words::read_file(Path::new(file));
    let text = text.map_err(|_| LaunchError::from_vm(format!("Could not open options file '{file}'")))?;
    words::split_quoted(&text).ok_or_else(|| LaunchError::from_vm(format!("Unmatched quote in {file}")))
}

fn apply_settings_file(options: &mut Options, file: &str) -> Result<(), LaunchError> {
    let text = words::read_file(Path::new(file));
    let text = text.map_err(|_| LaunchError::from_vm(format!("Could not open settings file {file}")))?;
    for setting in words::split_argfile(&text) {
        flag_syntax::apply(options, &setting, Origin::ConfigFile)?;
        options.vm_arguments.push(setting);
    }
    Ok(())
}

impl Parser<'_> {
    fn apply(&mut self, option: &str) -> Result<(), LaunchError> {
        if let Some(definition) = option.strip_prefix("-D") {
            return self.define(definition);
        }
        let standing = self.options.release.standing(option.split('=').next().unwrap_or(option));
        if standing == Standing::Unknown {
            return self.unrecognized(option);
        }
        if let Some(&(prefix, what, flags)) = SIZE_OPTIONS.iter().find(|(prefix, ..)| option.starts_with(prefix)) {
            let size = parse_size(&option[prefix.len()..]).filter(|&size| size != 0 || prefix == "-Xms");
            let size = size.ok_or_else(|| LaunchError::from_vm(format!("Invalid {what}: {option}")))?;
            flags.iter().for_each(|flag| self.options.flags.store(flag, FlagValue::Unsigned(size), self.origin));
            return Ok(());
        }
        if let Some(size) = option.strip_prefix("-Xss") {
            return self.set_stack_size(size);
        }
        if option.starts_with("--")
            && let Some((name, value)) = option.split_once('=')
        {
            return self.apply_long(option, name, value);
        }
        if self.options.assertions.apply(option) {
            return Ok(());
        }
        let (name, value) = option.split_once(':').map_or((option, None), |(name, value)| (name, Some(value)));
        match (name, value) {
            ("-XX", Some(setting)) if setting.starts_with("Flags=") => {}
            ("-XX", Some(setting)) => flag_syntax::apply(self.options, setting, self.origin)?,
            ("--enable-preview", None) => self.options.enable_preview = true,
            ("-verbose", subject) => self.be_verbose(subject.unwrap_or("class")),
            ("-Xlog", Some("help")) => self.options.action = Action::LogHelp,
            ("-Xlog", Some("async")) => {}
            ("-Xlog", specification) => {
                self.options.logging.configure(specification.unwrap_or_default()).map_err(|reason| {
                    let error = LaunchError::new(Stream::Stdout, format!("[0.000s][error][logging] {reason}"));
                    error.and(format!("Invalid -Xlog option '{option}', see error log for details.")).fatal()
                })?
            }
            ("-Xloggc", Some(file)) => {
                settle::warn_in_log(self.options, &format!("-Xloggc is deprecated. Will use -Xlog:gc:{file} instead."));
                self.gc_log = LogTarget::File(file.into());
            }
            ("-Xverify", scope) => self.set_verification(option, scope.unwrap_or("all"))?,
            ("-Xbootclasspath/a", Some(path)) => {
                self.options
                    .boot_class_path_append
                    .extend(path.split(':').filter(|path| !path.is_empty()).map(String::from));
                let appended =
                    format!("{}:{path}", self.options.property("jdk.boot.class.path.append").unwrap_or_default());
                self.options.set_property("jdk.boot.class.path.append", &appended);
            }
            ("-Xbootclasspath" | "-Xbootclasspath/p", Some(_)) => {
                return Err(
                    LaunchError::new(Stream::Stdout, format!("{name} is no longer a supported option.")).fatal()
                );
            }
            ("-Xint", None) => self.options.execution = Execution::Interpreted,
            ("-Xmixed", None) => self.options.execution = Execution::Mixed,
            ("-Xcomp", None) => self.options.execution = Execution::Compiled,
            ("-Xbatch", None) => self.switch("BackgroundCompilation", false),
            ("-Xrs", None) => self.switch("ReduceSignalUsage", true),
            ("-Xnoclassgc", None) => self.switch("ClassUnloading", false),
            ("-Xshare", Some(mode @ ("auto" | "on" | "off"))) => self.switch("UseSharedSpaces", mode != "off"),
            ("-Xinternalversion", None) => self.options.action = Action::InternalVersion,
            ("-Xdebug", None) if let Standing::Deprecated(version) = standing => self.options.warn(format!(
                "Option -Xdebug was deprecated in JDK {version} and will likely be removed in a future release."
            )),
            ("-Xdebug" | "-Xnoagent", None) | ("-Xcheck", Some("jni")) => {}
            ("-Xshare", Some("dump")) => return Err(LaunchError::unsupported(option, "HotSpot's class data archive")),
            ("-javaagent", Some(_)) => return Err(LaunchError::unsupported(option, "Java agents")),
            _ if ["-agentlib:jdwp", "-Xrunjdwp"].iter().any(|prefix| option.starts_with(prefix)) => {
                return Err(LaunchError::unsupported(option, "the debugger"));
            }
            ("-agentlib" | "-agentpath", Some(_)) => return Err(LaunchError::unsupported(option, "JVMTI agents")),
            _ if name.starts_with("-Xrun") => return Err(LaunchError::unsupported(option, "JVMTI agents")),
            _ => return self.unrecognized(option),
        }
        Ok(())
    }

    fn unrecognized(&self, option: &str) -> Result<(), LaunchError> {
        if self.options.flags.ignore_unrecognized_vm_options {
            return Ok(());
        }
        Err(LaunchError::from_vm(format!("Unrecognized option: {option}")))
    }

    fn switch(&mut self, flag: &'static str, on: bool) {
        self.options.flags.store(flag, FlagValue::Bool(on), self.origin);
    }

    fn define(&mut self, definition: &str) -> Result<(), LaunchError> {
        let (key, value) = definition.split_once('=').unwrap_or((definition, ""));
        let refuse = |why: &str| {
            Err(LaunchError::new(Stream::Stdout, format!("-D{definition} is not supported. {why}")).fatal())
        };
        let is_reserved = |(_, property): &(&str, &str)| {
            key.strip_prefix(property.trim_end_matches('.'))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        match key {
            "java.ext.dirs" if !value.is_empty() => return refuse(" Use -classpath instead."),
            "java.endorsed.dirs" if !value.is_empty() => {
                return refuse(
                    "Endorsed standards and standalone APIs\n\
                     in modular form will be supported via the concept of upgradeable modules.",
                );
            }
            "java.compiler" => {
                let is_none = value.is_empty() || value.eq_ignore_ascii_case("NONE");
                if self.options.release.standing(key) != Standing::Current {
                    let advice = if is_none { ", use -Xint" } else { "." };
                    self.options.warn(format!("The {key} system property is obsolete and no longer supported{advice}"));
                } else if is_none {
                    self.options.execution = Execution::Interpreted;
                }
            }
            _ if MODULE_PROPERTIES.iter().any(is_reserved) => self.ignored_module_property = true,
            _ => self.options.set_property(key, value),
        }
        Ok(())
    }

    fn apply_long(&mut self, option: &str, name: &str, value: &str) -> Result<(), LaunchError> {
        match (name, value) {
            ("--illegal-access", _) => {
                self.options.warn(format!("Ignoring option {option}; support was removed in 17.0"))
            }
            ("--finalization", "enabled" | "disabled") => self.options.disable_finalization = value == "disabled",
            ("--finalization", _) => {
                let problem = format!("Invalid finalization value '{value}', must be 'disabled' or 'enabled'.");
                return Err(LaunchError::from_vm(problem));
            }
            ("--sun-misc-unsafe-memory-access", "allow" | "warn" | "debug" | "deny") => {
                self.options.set_property("sun.misc.unsafe.memory.access", value);
            }
            ("--sun-misc-unsafe-memory-access", _) => {
                return Err(LaunchError::from_vm(format!("Value specified to {name} not recognized: '{value}'")));
            }
            _ => return self.apply_module_option(option, name, value),
        }
        Ok(())
    }

    fn apply_module_option(&mut self, option: &str, name: &str, value: &str) -> Result<(), LaunchError> {
        let Some(&(name, property)) = MODULE_PROPERTIES.iter().find(|(known, _)| *known == name) else {
            return self.unrecognized(option);
        };
        if name == "--patch-module" {
            let missing = || LaunchError::new(Stream::Stdout, "Missing '=' in --patch-module specification").fatal();
            let (module, path) = value.split_once('=').ok_or_else(missing)?;
            if module == "java.base" && self.options.patched_modules.iter().any(|(patched, _)| patched == module) {
                return Err(LaunchError::during_initialization(
                    "Cannot specify java.base more than once to --patch-module",
                ));
            }
            self.options.patched_modules.push((module.into(), path.into()));
        }
        let count = self.module_option_counts.entry(name).or_default();
        let key = if property.ends_with('.') { format!("{property}{count}") } else { property.into() };
        *count += 1;
        self.options.set_property(&key, value);
        Ok(())
    }

    fn set_stack_size(&mut self, size: &str) -> Result<(), LaunchError> {
        let invalid = format!("Invalid thread stack size: -Xss{size}");
        match parse_size(size) {
            Some(bytes @ ..=0x4000_0000) => {
                self.options.flags.store(
                    "ThreadStackSize",
                    FlagValue::Signed(bytes.div_ceil(1024) as i64),
                    self.origin,
                );
                Ok(())
            }
            Some(_) => {
                Err(LaunchError::from_vm(invalid + "\nThe specified size exceeds the maximum representable size."))
            }
            None => Err(LaunchError::from_vm(invalid)),
        }
    }

    fn set_verification(&mut self, option: &str, scope: &str) -> Result<(), LaunchError> {
        match scope {
            "all" | "remote" => {}
            "none" => self.options.warn(
                "Options -Xverify:none and -noverify were deprecated in JDK 13 and will likely be removed in a future release.",
            ),
            _ => return Err(LaunchError::from_vm(format!("Unrecognized verification option: {option}"))),
        }
        self.switch("BytecodeVerificationLocal", scope == "all");
        self.switch("BytecodeVerificationRemote", scope != "none");
        Ok(())
    }

    fn be_verbose(&mut self, subject: &str) {
        let (tag_sets, level): (&[&[&str]], _) = match subject {
            "class" => (&[&["class", "load"], &["class", "unload"]], Level::Info),
            "module" => (&[&["module", "load"], &["module", "unload"]], Level::Info),
            "gc" => (&[&["gc"]], Level::Info),
            "jni" => (&[&["jni", "resolve"]], Level::Debug),
            _ => return,
        };
        tag_sets.iter().for_each(|tags| self.options.logging.select(LogTarget::Stdout, tags, false, level));
    }
}
