//! Each command line is given to the real `java` too, which is the judge.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use cupping_classpath::Jdk;
use cupping_heap::Heap;
use cupping_options::{LaunchError, Message, Options, Stream, parse};
use cupping_release::Release;
use rstest::rstest;

const VARIABLES: [&str; 4] = ["CLASSPATH", "JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"];
const COMMON: &str = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 --add-exports java.base/jdk.internal.misc=ALL-UNNAMED";

/// A folder with `Report.class`, jars and argument files. A `~` in a case stands for it.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("options-{}", release().feature));
    fs::create_dir_all(folder.join("lib")).unwrap();
    for (name, text) in [
        ("Report.java", include_str!("Report.java")),
        ("broken.jar", "no zip"),
        ("settings", "+UseTLAB # a comment\nNewRatio=3\n"),
        ("vm-options", "-Dtest.a='b c'\n-Xmx40m"),
        (
            "arguments",
            "# a comment\r\n-Dtest.a=\"x y\\tz\" '-Dtest.b=one \\\r\n   two' -Dtest.c=a\\b\r\nReport \"\" @kept 'open\nlast",
        ),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
    for line in [
        "javac -Xlint:all -Werror Report.java",
        "jar cfe lib/report.jar Report Report.class",
        "jar cfM bare.jar Report.class",
    ] {
        let (tool, args) = line.split_once(' ').unwrap();
        let mut command = Command::new(Jdk::find().unwrap().tool(tool));
        assert!(command.args(args.split(' ')).current_dir(&folder).status().unwrap().success());
    }
    folder
});

fn release() -> &'static Release {
    Release::of(Jdk::find().unwrap().feature()).unwrap()
}

fn both(line: &str, variables: &[(&str, &str)]) -> (Result<Options, LaunchError>, Output) {
    let expand = |text: &str| OsString::from(text.replace('~', FOLDER.to_str().unwrap()));
    let args: Vec<OsString> = line.split_whitespace().map(expand).collect();
    let value_of = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| expand(value));
    let mut java = Command::new(Jdk::find().unwrap().tool("java"));
    for name in VARIABLES {
        java.env_remove(name).envs(value_of(name).map(|value| (name, value)));
    }
    let output = java.args(&args).current_dir(&*FOLDER).output().unwrap();
    (parse(args, release(), value_of), output)
}

/// The uptime in front of a log line is left out.
fn without_uptime(text: &str) -> String {
    let rest = |line: &str| line.split_once("s][").map_or(line, |(_, rest)| rest).to_owned() + "\n";
    text.lines().map(rest).collect()
}

fn assert_printed(messages: &[Message], stream: Stream, expected: &[u8]) {
    let printed: String = messages.iter().filter(|m| m.stream == stream).map(|m| m.text.clone() + "\n").collect();
    assert_eq!(without_uptime(&printed), without_uptime(&String::from_utf8_lossy(expected)));
}

fn assert_refused_alike(line: &str, variables: &[(&str, &str)]) {
    let (ours, theirs) = both(line, variables);
    let error = ours.unwrap_err();
    assert_printed(&error.messages, Stream::Stderr, &theirs.stderr);
    assert_printed(&error.messages, Stream::Stdout, &theirs.stdout);
    assert_eq!(Some(error.status.into()), theirs.status.code());
}

fn assert_launched_alike(line: &str, variables: &[(&str, &str)]) {
    let (ours, theirs) = both(&format!("{COMMON} {line}"), variables);
    let options = ours.unwrap();
    assert_printed(&options.notices, Stream::Stderr, &theirs.stderr);
    let skipped = usize::from(line.contains(".java "));
    let arguments: Vec<_> = options.arguments[skipped..].iter().map(|arg| arg.to_string_lossy()).collect();
    let mut report = format!("[{}]\n[{}]\n", options.vm_arguments.join(", "), arguments.join(", "));
    let mut properties = options.properties.clone();
    properties.sort();
    report.extend(properties.iter().map(|(key, value)| format!("{key}={value}\n")));
    report += &format!("{}\n", options.assertions.enabled("Report", false));
    let usage = Heap::new(&options.heap_options()).unwrap().usage();
    let mut pools: Vec<_> = [usage.eden, usage.survivor, usage.old].map(|p| format!("{} {}", p.init, p.max)).into();
    let printed = String::from_utf8(theirs.stdout).unwrap();
    let mut lines: Vec<&str> = printed.lines().filter(|line| !line.contains("][gc")).collect();
    let mut their_pools = lines.split_off(lines.len() - 3);
    pools.sort();
    their_pools.sort_unstable();
    assert_eq!(report, lines.join("\n") + "\n");
    assert_eq!(pools, their_pools, "{line}");
}

#[test]
fn refuses_bad_options() {
    let options = "-foo -Xfoo --foo=1 -XX:Foo -XX:+Foo -XX:Foo=1 -XX:UseTLA -XX:MaxHeapSiz=1 -XX:+NewRatio -XX:UseTLAB -XX:UseTLAB=1 \
        -XX:+UseTLAB=1 -XX:NewRatio -XX:NewRatio=x -XX:NewRatio=-1 -XX:MaxTenuringThreshold=17 -XX:SurvivorRatio=0 \
        -XX:StringTableSize=1 -XX:MaxRAMPercentage=101 -XX:MinHeapFreeRatio=80 -XX:MaxGCPauseMillis=x \
        -XX:+UseEpsilonGC -XX:+ShowHiddenFrames -XX:+UseConcMarkSweepGC -XX:Flags=none -XX:VMOptionsFile=none \
        -Xmx1x -Xmx0 -Xmx1m -Xms1x -Xms1k -Xmn0 -Xss1x -Xss100k -Xss2g -Xlog:foo -Xlog:gc=foo -Xlog:gc::foo \
        -Xlog:gc:foo=bar -Xverify:foo -Xshare:foo @none --module-path= --patch-module=foo -Xbootclasspath:x \
        -Xbootclasspath/p:x -Djava.ext.dirs=x -Djava.endorsed.dirs=x --enable-preview=1 --add-opens -p";
    options.split(' ').for_each(|option| assert_refused_alike(&format!("{option} -version"), &[]));
}

/// Whatever has come or gone between releases is taken, warned of or refused as by this one.
#[test]
fn knows_its_releases_options() {
    let options = "--finalization=disabled --finalization=x --illegal-native-access=deny --sun-misc-unsafe-memory-access=deny \
        --sun-misc-unsafe-memory-access=x -Xdebug -debug -Xnoagent -Xfuture -verify -verifyremote -noclassgc -mx100m -ss1m \
        -Djava.compiler=NONE -Djava.compiler=x -XX:-UseBiasedLocking -XX:+UseSharedSpaces -XX:G1ConcRefinementRedZone=0 \
        -XX:-ZGenerational -XX:GCCardSizeInBytes=512 -XX:-UseCounterDecay -XX:-UseCompactObjectHeaders -XX:FullGCHeapDumpLimit=1";
    for line in options.split(' ').map(|option| format!("{option} Report")) {
        match both(&line, &[]).0 {
            Ok(_) => assert_launched_alike(&line, &[]),
            Err(_) => assert_refused_alike(&line, &[]),
        }
    }
}

#[rstest]
fn refuses_bad_command_lines(
    #[values(
        "-cp",
        "-m",
        "-d",
        "--source",
        "--source 17 -m x",
        "-jar none",
        "-jar ~/broken.jar",
        "-jar ~/bare.jar",
        "-jar ~",
        "-Xms20m -Xmx10m A",
        "-XX:+UseSerialGC -XX:+UseG1GC A"
    )]
    line: &str,
) {
    assert_refused_alike(line, &[]);
}

#[rstest]
fn refuses_bad_variables(
    #[values("JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS")] name: &str,
    #[values("-version", "Main", "'open", "-foo")] value: &str,
) {
    assert_refused_alike("A", &[(name, value)]);
}

#[rstest]
fn launches(
    #[values(
        "Report a -b @c",
        "-cp ~/lib/* -Dtest.a -Dtest.b=1=2 -Dtest.a=2 -ea -da:Report Report",
        "-cp none -jar ~/lib/report.jar a",
        "-ea:... -mx100m -ss1m -noverify -server -Xdiag -noclassgc --enable-preview -Xint -Xshare:off Report",
        "--add-modules java.sql --add-modules=java.xml --add-opens java.base/java.io=ALL-UNNAMED -p ~/none Report",
        "--patch-module java.sql=x --limit-modules java.se --enable-native-access ALL-UNNAMED Report",
        "-XX:MaxDirectMemorySize=1m --illegal-access=permit -Djdk.module.path=x -XX:+AlwaysPreTouch -Xmx16m Report",
        "-XX:+UnlockExperimentalVMOptions -XX:G1NewSizePercent=5 -XX:CICompilerCount=2 Report",
        "-XX:+Foo -Xfoo -XX:+IgnoreUnrecognizedVMOptions Report",
        "-XX:Flags=~/settings -XX:VMOptionsFile=~/vm-options Report",
        "@~/arguments more",
        "~/Report.java a"
    )]
    line: &str,
) {
    assert_launched_alike(line, &[]);
}

#[test]
fn takes_the_environment_in_order() {
    let values = ["~:~/lib/*", "-Dtest.a=1 '-Dtest.b=x y'", "-Dtest.a=2 -Dtest.c=2 -Xmx32m", "-Dtest.d=3"];
    assert_launched_alike("-Dtest.c=0 -Dtest.d=0 Report", &VARIABLES.into_iter().zip(values).collect::<Vec<_>>());
}

#[rstest]
fn sizes_the_heap(
    #[values(
        "-Xmx9m",
        "-Xms100m -Xmx100m -XX:NewRatio=3 -XX:SurvivorRatio=4",
        "-Xms20m -Xmx300m",
        "-Xms10m -Xmx64m -Xmn20m",
        "-Xms64m -Xmx64m -XX:NewSize=8m",
        "-Xms64m -Xmx64m -XX:NewSize=40m",
        "-Xms64m -Xmx64m -XX:NewSize=8m -XX:MaxNewSize=30m",
        "-Xms64m -Xmx64m -XX:MaxNewSize=30m",
        "-Xms60m -Xmx64m -XX:MaxNewSize=50m",
        "-Xms60m -Xmx64m -XX:NewSize=4m",
        "-Xms32m -Xmx128m -XX:MaxNewSize=4m",
        "-XX:MaxRAM=200m",
        "-XX:MaxRAM=1g -Xmn100m",
        "-XX:MaxRAM=400m -Xms200m",
        "-XX:MaxRAM=2g -XX:MaxRAMPercentage=75",
        "-Xms2m -Xmx64m",
        "-Xms16m -Xmx16m -Xmn12m",
        "-Xms16m -Xmx16m -Xmn32m",
        "-Xms8m -Xmx16m -Xmn15m",
        "-Xms4m -Xmx6m"
    )]
    sizes: &str,
) {
    assert_launched_alike(&format!("{sizes} Report"), &[]);
}

#[test]
fn flags_have_hotspots_types_and_defaults() {
    let (ours, theirs) = both("-XX:+UseSerialGC -XX:+PrintFlagsFinal -version", &[]);
    let (ours, theirs) = (ours.unwrap().flags.listing(release()), String::from_utf8(theirs.stdout).unwrap());
    let columns =
        |line: &str| Some((line.split_whitespace().nth(1)?.to_owned(), line.split('{').next()?.trim_end().to_owned()));
    let theirs: std::collections::HashMap<_, _> = theirs.lines().filter_map(columns).collect();
    let shared: Vec<_> = ours.lines().filter_map(columns).filter(|(name, _)| theirs.contains_key(name)).collect();
    assert!(shared.len() > 70);
    shared.iter().for_each(|(name, line)| assert_eq!(line, &theirs[name]));
}
