//! `-Xlog`: which messages go where, with which decorations.

use std::path::PathBuf;

use crate::flags::parse_size;

/// HotSpot's tags. All may be selected, though the VM has messages for only some.
const TAGS: &str = "\
    add age alloc annotation arguments attach barrier biasedlocking blocks bot breakpoint bytecode cds census class \
    classhisto cleanup codecache compaction compilation condy constantpool constraints container coops cpu cset data \
    datacreation dcmd decoder defaultmethods director dump dynamic ergo event exceptions exit fingerprint free \
    freelist gc handshake hashtables heap humongous ihop iklass indy init inlining install interpreter itables jfr \
    jit jni jvmci jvmti lambda library liveness load loader logging malloc map mark marking membername memops \
    metadata metaspace methodcomparator methodhandles mirror mmu module monitorinflation monitormismatch nestmates \
    nmethod nmt normalize numa objecttagging obsolete oldobject oom oopmap oops oopstorage os owner pagesize parser \
    patch path perf periodic phases plab placeholders preorder preview promotion protectiondomain ptrqueue purge \
    record redefine ref refine region reloc remset resolve safepoint sampling scavenge sealed setting smr \
    stackbarrier stackmap stacktrace stackwalk start startup startuptime state stats streaming stringdedup \
    stringtable subclass survivor suspend sweep symboltable system table task thread throttle time timer tlab \
    tracking trimnative unload unshareable update valuebasedclasses verification verify vmmutex vmoperation vmthread \
    vtables vtablestubs workgang";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Logging {
    /// Each target comes once.
    pub outputs: Vec<LogOutput>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogOutput {
    pub target: LogTarget,
    /// The last that matches a message counts.
    pub selections: Vec<Selection>,
    /// In the order in which they are printed.
    pub decorators: Vec<Decorator>,
    /// How many rotated files are kept, and the size at which one is rotated. 0 turns rotation off.
    pub file_count: u64,
    pub file_size: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LogTarget {
    Stdout,
    Stderr,
    /// `%p` and `%t` in the name stand for the process id and the start time.
    File(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selection {
    pub tags: Vec<&'static str>,
    /// Messages with further tags match too.
    pub wildcard: bool,
    pub level: Level,
}

#[derive(Debug, Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    Off,
}

#[derive(Debug, Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decorator {
    Time,
    UtcTime,
    Uptime,
    TimeMillis,
    UptimeMillis,
    TimeNanos,
    UptimeNanos,
    Hostname,
    Pid,
    Tid,
    Level,
    Tags,
}

const LEVELS: [Level; 6] = [Level::Trace, Level::Debug, Level::Info, Level::Warning, Level::Error, Level::Off];
const DEFAULT_DECORATORS: [Decorator; 3] = [Decorator::Uptime, Decorator::Level, Decorator::Tags];
const DECORATORS: [(Decorator, &str, &str); 12] = [
    (Decorator::Time, "time", "t"),
    (Decorator::UtcTime, "utctime", "utc"),
    (Decorator::Uptime, "uptime", "u"),
    (Decorator::TimeMillis, "timemillis", "tm"),
    (Decorator::UptimeMillis, "uptimemillis", "um"),
    (Decorator::TimeNanos, "timenanos", "tn"),
    (Decorator::UptimeNanos, "uptimenanos", "un"),
    (Decorator::Hostname, "hostname", "hn"),
    (Decorator::Pid, "pid", "p"),
    (Decorator::Tid, "tid", "ti"),
    (Decorator::Level, "level", "l"),
    (Decorator::Tags, "tags", "tg"),
];

impl Default for Logging {
    fn default() -> Logging {
        let mut logging = Logging { outputs: Vec::new() };
        logging.select(LogTarget::Stdout, &[], true, Level::Warning);
        logging
    }
}

impl Logging {
    /// Whether any output takes a message with exactly these tags.
    pub fn enabled(&self, tags: &[&str], level: Level) -> bool {
        self.outputs.iter().any(|output| output.enabled(tags, level))
    }

    /// The text for `-Xlog:help`.
    pub fn help() -> String {
        let levels = LEVELS.map(Level::name).join(", ");
        let decorators = DECORATORS.map(|(_, long, short)| format!("{long} ({short})")).join(", ");
        let tags = TAGS.replace(' ', ", ");
        format!(
            "-Xlog Usage: -Xlog[:[selections][:[output][:[decorators][:output-options]]]]\n\n\
             A selection is tag[+tag...][*][=level], or all[=level]; separate several with commas.\n\
             The output is stdout, stderr or file=NAME. Its options are filecount=N and filesize=SIZE.\n\
             -Xlog:disable turns everything off.\n\n\
             Available log levels:\n {levels}\n\nAvailable log decorators:\n {decorators}, none\n\n\
             Available log tags:\n {tags}"
        )
    }

    /// Applies what follows `-Xlog:`. The error is the line that HotSpot logs.
    pub fn configure(&mut self, specification: &str) -> Result<(), String> {
        if specification == "disable" {
            self.outputs.clear();
            return Ok(());
        }
        let mut in_quotes = false;
        let mut parts = specification.splitn(4, |c| {
            in_quotes ^= c == '"';
            c == ':' && !in_quotes
        });
        let [selections, target, decorators, file_options] = [(); 4].map(|()| parts.next().unwrap_or_default());
        let selections = if selections.is_empty() { "all" } else { selections };
        let selections = selections.split(',').map(parse_selection).collect::<Result<Vec<_>, _>>()?;
        let decorators = parse_decorators(decorators)?;
        let output = self.output(parse_target(target)?);
        output.selections.extend(selections);
        output.decorators = decorators;
        for option in file_options.split(',').filter(|option| !option.is_empty()) {
            match option.split_once('=').and_then(|(key, value)| Some((key, parse_size(value)?))) {
                Some(("filecount", count)) => output.file_count = count,
                Some(("filesize", size)) => output.file_size = size,
                _ => return Err(format!("Invalid option '{option}' for log output ({target}).")),
            }
        }
        Ok(())
    }

    pub fn select(&mut self, target: LogTarget, tags: &[&'static str], wildcard: bool, level: Level) {
        let selections = &mut self.output(target).selections;
        selections.retain(|earlier| earlier.tags != tags || earlier.wildcard != wildcard);
        selections.push(Selection { tags: tags.to_vec(), wildcard, level });
    }

    pub(crate) fn output(&mut self, target: LogTarget) -> &mut LogOutput {
        let index = self.outputs.iter().position(|output| output.target == target).unwrap_or_else(|| {
            let decorators = DEFAULT_DECORATORS.to_vec();
            self.outputs.push(LogOutput {
                target,
                selections: Vec::new(),
                decorators,
                file_count: 5,
                file_size: 20 << 20,
            });
            self.outputs.len() - 1
        });
        &mut self.outputs[index]
    }
}

impl LogOutput {
    pub fn enabled(&self, tags: &[&str], level: Level) -> bool {
        self.selections.iter().rfind(|it| it.matches(tags)).is_some_and(|selection| level >= selection.level)
    }
}

impl Selection {
    pub fn matches(&self, tags: &[&str]) -> bool {
        (self.wildcard || self.tags.len() == tags.len()) && self.tags.iter().all(|tag| tags.contains(tag))
    }
}

impl Level {
    pub fn name(self) -> &'static str {
        ["trace", "debug", "info", "warning", "error", "off"][self as usize]
    }
}

fn parse_selection(text: &str) -> Result<Selection, String> {
    let (tags, level) = text.split_once('=').unwrap_or((text, "info"));
    let known_level = LEVELS.into_iter().find(|known| known.name().eq_ignore_ascii_case(level));
    let level = known_level.ok_or_else(|| format!("Invalid level '{level}' in log selection."))?;
    if tags.eq_ignore_ascii_case("all") {
        return Ok(Selection { tags: Vec::new(), wildcard: true, level });
    }
    let known_tag = |tag: &str| {
        let known = TAGS.split(' ').find(|known| known.eq_ignore_ascii_case(tag));
        known.ok_or_else(|| format!("Invalid tag '{tag}' in log selection."))
    };
    let names = tags.strip_suffix('*').unwrap_or(tags);
    Ok(Selection { tags: names.split('+').map(known_tag).collect::<Result<_, _>>()?, wildcard: names != tags, level })
}

fn parse_target(text: &str) -> Result<LogTarget, String> {
    match text {
        "" | "stdout" | "#0" => Ok(LogTarget::Stdout),
        "stderr" | "#1" => Ok(LogTarget::Stderr),
        _ => match text.strip_prefix("file=") {
            None if text.contains('=') && !text.starts_with('"') => Err(format!("Unsupported log output type: {text}")),
            name => Ok(LogTarget::File(name.unwrap_or(text).trim_matches('"').into())),
        },
    }
}

fn parse_decorators(text: &str) -> Result<Vec<Decorator>, String> {
    if text.is_empty() || text.eq_ignore_ascii_case("none") {
        return Ok(if text.is_empty() { DEFAULT_DECORATORS.to_vec() } else { Vec::new() });
    }
    let known = |name: &str| {
        let row = DECORATORS
            .iter()
            .find(|(_, long, short)| name.eq_ignore_ascii_case(long) || name.eq_ignore_ascii_case(short));
        row.map(|row| row.0).ok_or_else(|| format!("Invalid decorator '{name}'."))
    };
    let mut decorators = text.split(',').map(known).collect::<Result<Vec<_>, _>>()?;
    decorators.sort_unstable();
    decorators.dedup();
    Ok(decorators)
}
