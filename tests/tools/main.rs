//! The JDK's own tools, pointed at a program on our VM. Where they can be, the answers are held to HotSpot's.

mod own_jdk;
mod privacy;
mod watched;

use std::fs;

use watched::{Watched, eventually, read_dump};

/// What `look` finds on our VM, which must be what it finds on HotSpot.
#[track_caller]
fn agreed(flags: &str, look: impl Fn(&Watched) -> String) -> String {
    let [ours, theirs] = [Watched::ours, Watched::hotspot].map(|start| look(&start(flags)));
    assert_eq!(ours, theirs);
    ours
}

fn lines_with(text: &str, parts: &[&str]) -> String {
    text.split_inclusive('\n').filter(|line| parts.iter().any(|part| line.contains(part))).collect()
}

/// Drops the words that hold an address, and the rank of a histogram's row.
fn without_addresses(text: &str) -> String {
    let is_rank = |word: &str| word.strip_suffix(':').is_some_and(|digits| digits.parse::<u32>().is_ok());
    let is_kept = |word: &&str| !word.contains("0x") && !is_rank(word);
    text.lines().map(|line| line.split_whitespace().filter(is_kept).collect::<Vec<_>>().join(" ") + "\n").collect()
}

fn jstat(watched: &Watched, option: &str, columns: &str) -> String {
    let table = watched.ask(&format!("jstat {option} PID"));
    let (names, figures) = table.split_once('\n').unwrap();
    let cells = names.split_whitespace().zip(figures.split_whitespace());
    let cell = |(name, figure)| {
        if columns.split(' ').any(|it| it == name) { format!("{name}={figure} ") } else { format!("{name} ") }
    };
    cells.map(cell).collect::<String>() + "\n"
}

#[test]
fn jps_and_jstat_read_the_counters() {
    let seen = agreed("", |watched| {
        eventually(|| watched.counter_file().exists() && jstat(watched, "-gcutil", "FGC").contains("FGC=1"));
        let listed = watched
            .ask("jps -lmv")
            .lines()
            .find_map(|line| Some(line.strip_prefix(&format!("{} ", watched.id))?.to_owned()));
        let options = [
            ("-gc", "S0C S1C S0U S1U EC OC YGC FGC CGC"),
            ("-gccapacity", "NGCMN NGCMX NGC OGCMN OGCMX OGC CCSMX"),
            ("-gccause", "LGCC"),
            ("-gcnew", "TT MTT"),
            ("-class", "Unloaded"),
            ("-compiler", "Failed"),
        ];
        listed.unwrap() + &options.map(|(option, columns)| jstat(watched, option, columns)).concat()
    });
    assert!(seen.starts_with("Watched an argument -XX:+UseSerialGC") && seen.contains("EC=17472.0"), "{seen}");
}

#[test]
fn jstack_shows_locks_and_the_deadlock() {
    let report = agreed("", |watched| {
        eventually(|| watched.ask("jstack PID").contains("Class initialization monitor for Watched$Stuck\n"));
        let dump = watched.ask("jstack -l PID");
        let heading = dump.lines().find(|line| line.starts_with("\"wants the lock\" #")).unwrap();
        let nid = heading.split_once("nid=").unwrap().1.split(' ').next().unwrap();
        let thread =
            nid.strip_prefix("0x").map_or_else(|| nid.parse(), |digits| u32::from_str_radix(digits, 16)).unwrap();
        assert_eq!(fs::read_to_string(format!("/proc/{}/task/{thread}/comm", watched.id)).unwrap(), "wants the lock\n");
        let owned = lines_with(&dump, &["\t- <"]);
        // The names of hidden classes are each VM's own.
        let report = dump.split_once("Found one").unwrap().1.lines().filter(|line| !line.contains("$$Lambda"));
        without_addresses(&(owned + &report.collect::<Vec<_>>().join("\n")))
    });
    assert!(report.contains("which is held by \"wants monitor\"") && report.contains("Found 1 deadlock."), "{report}");
}

#[test]
fn jmap_jinfo_and_jcmd_answer_as_for_hotspot() {
    let answers = agreed("-Dcolour=红", |watched| {
        let questions: [(&str, &[&str]); 9] = [
            ("jmap -histo PID", &["Watched$Item", "Watched$Dead", "#instances"]),
            ("jmap -histo:live PID", &["Watched$Local", "Watched$Dead"]),
            ("jinfo PID", &["colour", "java_command", "jvm_args"]),
            ("jinfo -flag +PrintConcurrentLocks PID", &[""]),
            ("jinfo -flag PrintConcurrentLocks PID", &[""]),
            ("jinfo -flag Absent PID", &[""]),
            ("jcmd PID GC.heap_info", &["from space", "to   space"]),
            ("jcmd PID GC.heap_dump", &["mandatory"]),
            ("jcmd PID Absent", &["Unknown"]),
        ];
        questions
            .map(|(line, parts)| without_addresses(&lines_with(&watched.attempt(line).transcript(), parts)))
            .concat()
    });
    assert!(answers.contains("1000 48000 Watched$Item") && answers.contains("-XX:+PrintConcurrentLocks"), "{answers}");
}

#[test]
fn jcmd_runs_its_commands_and_refuses_by_name() {
    let mut watched = Watched::ours("");
    let help = watched.ask("jcmd PID help");
    let commands = [
        ("Thread.print", "Found 1 deadlock."),
        ("GC.heap_info", "eden space"),
        ("GC.class_histogram", "Watched$Item"),
        ("GC.run", ""),
        ("VM.flags", "-XX:MaxHeapSize=67108864"),
        ("VM.stringtable", "Number of entries"),
        ("VM.metaspace", "Current GC threshold"),
        ("Compiler.codecache", "CodeCache: size=245760Kb used="),
        ("ManagementAgent.status", "Agent: disabled"),
    ];
    fs::write(watched.folder.path().join("commands"), commands.map(|(name, _)| name).join("\n")).unwrap();
    let answers = watched.ask("jcmd PID -f commands");
    assert!(commands.iter().all(|(name, answer)| help.contains(name) && answers.contains(answer)), "{help}{answers}");
    eventually(|| watched.ask("jstat -gccause PID").contains("Diagnostic Command"));
    for (command, feature) in [("JFR.start", "Flight Recorder"), ("JVMTI.agent_load agent.so", "JVMTI agents")] {
        let refusal = watched.attempt(&format!("jcmd PID {command}"));
        assert!(!refusal.succeeded() && refusal.transcript().contains(feature), "{}", refusal.transcript());
    }
    assert_eq!(watched.finish(), "finished with class Watched$Local\n");
}

#[test]
fn an_independent_reader_finds_the_same_in_a_heap_dump() {
    let found = agreed("-Xint", |watched| {
        watched.ask("jmap -dump:file=all.hprof PID");
        watched.ask(r#"jcmd PID GC.heap_dump -gz=1 '"live ones.gz"'"#);
        let unzip = std::process::Command::new("gunzip").arg("live ones.gz").current_dir(&watched.folder).status();
        assert!(unzip.unwrap().success());
        ["all.hprof", "live ones"].map(|name| read_dump(watched.folder.path(), name)).concat()
    });
    let expected =
        ["Item: 1000", "Dead: 1", "Dead: 0", "to a root: 1000", "1048576 7", "local of Watched.main(Watched.java:"];
    assert!(expected.iter().all(|part| found.contains(part)), "{found}");
}

#[test]
fn flags_ask_for_heap_dumps() {
    let watched = Watched::ours("-XX:+HeapDumpBeforeFullGC -XX:+HeapDumpAfterFullGC -XX:HeapDumpPath=full");
    assert_eq!(watched.prelude.matches("Heap dump file created").count(), 2, "{}", watched.prelude);
    assert!(["full", "full.1"].iter().all(|name| read_dump(watched.folder.path(), name).contains("to a root: 1000")));

    let flags = "-XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=. -Dexhaust=true";
    let found = agreed(flags, |watched| {
        let announcement = lines_with(&watched.prelude, &["OutOfMemoryError", "Dumping"]).replace(&watched.id, "PID");
        announcement + &read_dump(watched.folder.path(), &format!("java_pid{}.hprof", watched.id))
    });
    assert!(found.contains("Dumping heap to ./java_pidPID.hprof ...") && found.contains("to a root: 1000"), "{found}");
}

#[test]
fn a_console_connects_over_jmx() {
    let seen = agreed("", |watched| watched.ask("java Console PID"));
    assert!(seen.contains("deadlocked: 2") && seen.contains("File exists"), "{seen}");
}

/// HotSpot's `ProcessBuilder` starts its children so.
#[test]
fn tools_attach_to_a_vm_that_inherited_blocked_signals() {
    let mut java = std::process::Command::new("env");
    let watched = Watched::start(java.args(["--block-signal=QUIT", watched::CUPPING, "java"]), "");
    assert!(watched.ask("jcmd PID VM.version").contains("cupping"));
}
