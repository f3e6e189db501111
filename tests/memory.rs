//! The experiments in `jdk-fixtures/memory`, and the logs.
//!
//! An experiment says in its comments how it is run. `// compare: FLAGS` runs it on both JVMs, which must print the
//! same, but for figures that end in `(within N)` or `(factor N)`. `// run: FLAGS` runs it on ours alone, which must
//! print the `// expect:` lines that follow. Words after `--` are the program's arguments. A line
//! `// differs on RELEASE: LABEL | ...` names the figures of the run before it that the manual lists as different.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use cupping_classpath::Jdk;
use rstest::rstest;

const JACKSON: [&str; 3] = ["core", "databind", "annotations"];
const SMALL_HEAP: &str = "-Xms20m -Xmx20m -Xmn10m";

static CLASS_PATH: LazyLock<String> = LazyLock::new(|| {
    let jars = JACKSON.map(|name| format!("/usr/share/java/jackson-{name}.jar"));
    assert!(jars.iter().all(|jar| Path::new(jar).exists()), "install libjackson2-databind-java, as scripts/test does");
    let classes = format!("{}/memory-fixtures-{}", env!("CARGO_TARGET_TMPDIR"), Jdk::find().unwrap().feature());
    let class_path = format!("{classes}:{}", jars.join(":"));
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("jdk-fixtures/memory");
    let files = [folder.join("support"), folder].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let compiled = run(jdk_tool("javac")
        .args([
            "-Xlint:all,-path,-removal,-deprecation",
            "-Werror",
            "-encoding",
            "UTF-8",
            "-d",
            &classes,
            "-cp",
            &jars.join(":"),
        ])
        .args(["--add-exports", "java.base/jdk.internal.misc=ALL-UNNAMED"])
        .args(files.map(|file| file.unwrap().path()).filter(|file| file.is_file())));
    assert_eq!(compiled.status, Some(0), "{}", compiled.stderr);
    class_path
});

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Run { status: output.status.code(), stdout, stderr }
}

fn jdk_tool(name: &str) -> Command {
    Command::new(Jdk::find().unwrap().home().join("bin").join(name))
}

fn with_program(mut java: Command, class: &str, line: &str) -> Command {
    let (flags, arguments) = line.split_once(" -- ").unwrap_or((line, ""));
    java.args(["-Xint", "-cp", &CLASS_PATH])
        .args(flags.split_whitespace())
        .arg(class)
        .args(arguments.split_whitespace());
    java
}

fn ours(class: &str, line: &str) -> Command {
    let mut java = Command::new(env!("CARGO_BIN_EXE_cupping"));
    java.arg("java");
    with_program(java, class, line)
}

fn hotspot(class: &str, line: &str) -> Command {
    with_program(jdk_tool("java"), class, &format!("-XX:+UseSerialGC {line}"))
}

/// The label, the figure, the kind of tolerance and its amount.
fn tolerant_figure(line: &str) -> Option<(&str, f64, &str, f64)> {
    let (measure, tolerance) = line.strip_suffix(')')?.rsplit_once(" (")?;
    let ((label, figure), (kind, amount)) = (measure.rsplit_once(": ")?, tolerance.split_once(' ')?);
    Some((label, figure.parse().ok()?, kind, amount.parse().ok()?))
}

fn lines_agree(ours: &str, theirs: &str) -> bool {
    match tolerant_figure(ours).zip(tolerant_figure(theirs)) {
        Some(((label, a, "within", slack), (same, b, ..))) => label == same && (a - b).abs() <= slack,
        Some(((label, a, "factor", factor), (same, b, ..))) => label == same && a.max(b) <= a.min(b) * factor,
        _ => ours == theirs,
    }
}

#[rstest]
fn experiment(#[files("jdk-fixtures/memory/*.java")] source: PathBuf) {
    let (class, text) = (source.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&source).unwrap());
    let mut comments = text.lines().map_while(|line| line.strip_prefix("// ")).peekable();
    let mut runs = 0;
    while let Some(comment) = comments.next() {
        let (line, status, expected) = if let Some(line) = comment.strip_prefix("compare:") {
            let theirs = run(&mut hotspot(class, &format!("-Xlog:cds=off,metaspace=off {line}")));
            assert!(!theirs.stdout.is_empty() && !theirs.stderr.contains("Exception in"), "{}", theirs.stderr);
            (line, theirs.status, theirs.stdout)
        } else if let Some(line) = comment.strip_prefix("run:") {
            let expected = std::iter::from_fn(|| comments.next_if(|next| next.starts_with("expect: ")));
            (line, Some(0), expected.map(|it| format!("{}\n", &it["expect: ".len()..])).collect())
        } else {
            continue;
        };
        let prefix = format!("differs on {}: ", Jdk::find().unwrap().feature());
        let exceptions = std::iter::from_fn(|| comments.next_if(|next| next.starts_with("differs on ")));
        let labels: Vec<_> =
            exceptions.filter_map(|it| it.strip_prefix(&prefix)).flat_map(|it| it.split(" | ")).collect();
        let is_listed = |line: &str| line.rsplit_once(": ").is_some_and(|(label, _)| labels.contains(&label));
        let actual = run(&mut ours(class, line));
        let pairs = actual.stdout.lines().zip(expected.lines());
        let differences: String = pairs
            .filter(|(a, b)| !lines_agree(a, b) && !is_listed(a))
            .take(30)
            .map(|(a, b)| format!("ours:     {a}\nexpected: {b}\n"))
            .collect();
        assert!(differences.is_empty(), "{class}{line}\n{differences}{}", actual.stderr);
        let ending = (actual.status, actual.stdout.lines().count());
        assert_eq!(ending, (status, expected.lines().count()), "status and lines of {class}{line}\n{}", actual.stderr);
        runs += 1;
    }
    assert!(runs > 0, "{class} does not say how it is run");
}

#[test]
fn wide_values_take_two_slots_of_a_frame() {
    let listing =
        run(Command::new(env!("CARGO_BIN_EXE_cupping")).args(["javap", "-v", "-cp", &CLASS_PATH, "FrameState"]));
    assert!(listing.stdout.contains("stack=4, locals=8, args_size=4"), "{}", listing.stdout);
}

#[test]
fn tolerances_have_limits() {
    assert!(
        lines_agree("n: 10 (within 2)", "n: 12 (within 2)") && !lines_agree("n: 10 (within 2)", "n: 13 (within 2)")
    );
    assert!(lines_agree("n: 30 (factor 3)", "n: 10 (factor 3)") && !lines_agree("n: 3 (factor 3)", "n: 10 (factor 3)"));
    assert!(!lines_agree("n: 10 (within 2)", "m: 10 (within 2)") && !lines_agree("n: 10", "n: 11"));
}

/// The lines that contain `wanted`, with each number as `#` and no spaces.
fn shapes(text: &str, wanted: &str) -> Vec<String> {
    let shape = |line: &str| {
        let mut shape = String::new();
        for character in line.chars().filter(|&character| character != ' ') {
            let continues_number = shape.ends_with('#') && (character.is_ascii_hexdigit() || ".x".contains(character));
            if !continues_number {
                shape.push(if character.is_ascii_digit() { '#' } else { character });
            }
        }
        shape
    };
    text.lines().filter(|line| line.contains(wanted)).map(shape).collect()
}

#[rstest]
#[case::verbose_gc("-verbose:gc", "[gc]")]
#[case::start("-Xlog:gc*", "gc,start")]
#[case::generations("-Xlog:gc+heap", "gc,heap")]
#[case::metaspace("-Xlog:gc+metaspace", "GC(")]
#[case::no_class_space("-Xlog:gc+metaspace -XX:-UseCompressedClassPointers", "GC(")]
#[case::ages("-Xlog:gc+age=trace", "gc,age")]
#[case::processor("-Xlog:gc+cpu", "gc,cpu")]
#[case::details("-XX:+PrintGCDetails", " total ")]
#[case::decorators("-Xlog:gc::time,utc,u,tm,um,tn,un,hostname,pid,tid,l,tags", "Pause")]
#[case::bare("-Xlog:gc:stdout:none", "Pause")]
#[case::classes("-verbose:class", " C0 ")]
#[case::own_class("-Xlog:class+load", " Logged ")]
#[case::flags("-XX:+PrintFlagsFinal", " MaxHeapSize ")]
fn logs_have_hotspots_form(#[case] flags: &str, #[case] wanted: &str) {
    let [ours, theirs] = [ours, hotspot].map(|java| run(&mut java("Logged", &format!("{SMALL_HEAP} {flags}"))).stdout);
    assert!(theirs.contains(wanted), "{theirs}");
    assert_eq!(shapes(&ours, wanted), shapes(&theirs, wanted));
}

/// What JDK 17 refuses or lacks.
#[rstest]
#[case::time_stamps("-XX:+PrintGC -XX:+PrintGCTimeStamps", "[#s][info][gc]GC(#)PauseFull(System.gc())#M->#M(#M)#ms")]
#[case::date_stamps("-verbose:gc -XX:+PrintGCDateStamps", "[#-#-#T#:#:#+#][#s][info][gc]UsingSerial")]
#[case::tenuring("-XX:+PrintTenuringDistribution", "[#s][trace][gc,age]GC(#)-age#:#ytes,#total")]
#[case::loading("-XX:+TraceClassLoading", "[#s][info][class,load]java.lang.Objectsource:jrt:/java.base")]
#[case::unloading("-XX:+TraceClassUnloading", "[#s][info][class,unload]unloadingclassC#")]
#[case::string_table("-XX:+PrintStringTableStatistics", "Numberofentries:#=#ytes,each#")]
#[case::command_line("-XX:+PrintCommandLineFlags", "-XX:InitialHeapSize=#-XX:MaxHeapSize=#-XX:MaxNewSize=#")]
#[case::permanent("-XX:MethodArea=jdk7 -Xlog:gc*:stdout:none", "GC(#)Perm:#K(#K)->#K(#K)")]
#[case::perm_size(
    "-XX:MaxPermSize=8m",
    "OpenJDK#-BitServerVMwarning:ignoringoptionMaxPermSize=#m;supportwasremovedin#"
)]
#[case::tiny_perm("-XX:MethodArea=jdk6 -XX:MaxPermSize=0", "Toosmallpermanentgeneration")]
#[case::silent_tag("-Xlog:safepoint", "cupping:warning:-Xlog:safepointhasnoeffect")]
fn flags_print(#[case] flags: &str, #[case] start: &str) {
    let Run { stdout, stderr, .. } = run(ours("Logged", &format!("{SMALL_HEAP} {flags}")).env("TZ", "UTC"));
    assert!(shapes(&format!("{stdout}{stderr}"), "").iter().any(|line| line.starts_with(start)), "{stdout}{stderr}");
}

#[test]
fn metaspace_is_collected_twice_before_its_error() {
    let last_causes = |java: fn(&str, &str) -> Command| {
        let log = run(&mut java("MetaspaceExhaustion", "-XX:MaxMetaspaceSize=4m -Xlog:gc:stdout:none")).stdout;
        let pauses = shapes(log.split_once("error: ").unwrap().0, "Pause");
        pauses[pauses.len() - 2..].to_vec()
    };
    assert_eq!(last_causes(ours), last_causes(hotspot));
}

#[test]
fn log_files_are_kept_and_rotated() {
    let folder = tempfile::tempdir().unwrap();
    let log = |flags: &str| run(ours("Logged", &format!("{SMALL_HEAP} {flags}")).current_dir(&folder));
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(!log("-Xloggc:日志.log").stdout.contains("Pause"));
    let first = read("日志.log");
    log("-Xloggc:日志.log");
    assert!(first.contains("Pause Young") && read("日志.log").contains("Pause Full"));
    assert_eq!(read("日志.log.0"), first);

    log("-Xlog:class+load:file=small::filecount=2,filesize=2k");
    assert!(read("small.0").len() < 3000 && read("small.1").len() < 3000 && !folder.path().join("small.2").exists());

    let refused = log("-Xlog:gc:file=absent/gc.log");
    assert!(refused.status == Some(1) && refused.stdout.contains("Error opening log file 'absent/gc.log'"));
}

#[test]
fn out_of_memory_can_abort() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "-Xmx16m -XX:+CrashOnOutOfMemoryError";
    let Run { status, stdout, .. } = run(ours("HeapExhaustion", flags).current_dir(&folder));
    assert_eq!((status, stdout.as_str()), (None, "Aborting due to java.lang.OutOfMemoryError: Java heap space\n"));
}

#[test]
fn sigquit_prints_the_threads_and_the_program_goes_on() {
    let mut child = ours("Waiting", "").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "waiting");
    assert!(Command::new("kill").args(["-QUIT", &child.id().to_string()]).status().unwrap().success());
    let dump: Vec<String> = lines.by_ref().take_while(|line| line != "Heap").collect();
    drop(child.stdin.take());
    assert!(dump.iter().any(|line| line.starts_with("\"main\" #") && line.contains(" prio=5")), "{dump:?}");
    assert!(dump.iter().any(|line| line.starts_with("\tat Waiting.main(Waiting.java:")), "{dump:?}");
    assert_eq!(lines.last().unwrap(), "finished");
    assert!(child.wait().unwrap().success());
}

#[rstest]
#[case("", true)]
#[case("-Xmx2g", true)]
#[case("-XX:+UseSerialGC", false)]
#[case("-Xms512m", false)]
#[case("-XX:-UseAdaptiveSizePolicy", false)]
fn eden_is_collected_early_unless_flags_steer_it(#[case] flags: &str, #[case] is_early: bool) {
    let logged = run(&mut ours("Litter", &format!("-XX:MaxRAM=32g -verbose:gc {flags}")));
    assert!(logged.stdout.ends_with("allocated\n"), "{}", logged.stdout);
    assert_eq!(logged.stdout.contains("Pause Young"), is_early, "{}", logged.stdout);
}
