//! What `java` has no counterpart for, or does not print.

use cupping_options::{
    Action, Decorator, LaunchError, LaunchMode, Level, LogTarget, MethodArea, Options, Origin, Stream, parse,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

fn parsed(line: &str) -> Result<Options, LaunchError> {
    parse(line.split_whitespace().map(Into::into).collect(), Default::default(), |_| None)
}

#[rstest]
#[case("", Action::Usage)]
#[case("-version -foo", Action::Version(Stream::Stderr))]
#[case("--help", Action::Help(Stream::Stdout))]
#[case("--list-modules", Action::ListModules)]
#[case("-d java.sql", Action::DescribeModule("java.sql".into()))]
#[case("--dry-run A", Action::DryRun)]
#[case("A -version", Action::Run)]
fn finds_the_action(#[case] line: &str, #[case] action: Action) {
    assert_eq!(parsed(line).unwrap().action, action);
}

#[rstest]
fn a_module_ends_the_options(#[values("-m a/b.C", "--module=a/b.C")] module: &str) {
    let options = parsed(&format!("{module} -version @x")).unwrap();
    assert_eq!(options.property("jdk.module.main"), Some("a"));
    assert_eq!(options.program.unwrap().mode, LaunchMode::Module);
    assert_eq!(options.arguments, ["-version", "@x"]);
}

#[test]
fn an_argument_file_may_have_a_byte_order_mark() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("参数 file");
    std::fs::write(&file, "\u{feff}-Da=值\r\nMain\r\n").unwrap();
    let options = parse(vec![format!("@{}", file.display()).into()], Default::default(), |_| None).unwrap();
    assert_eq!(options.property("a"), Some("值"));
    assert_eq!(options.program.unwrap().name, "Main");
}

#[rstest]
fn missing_features_are_refused_by_name(
    #[values("-javaagent:a.jar", "-agentlib:jdwp=x", "-Xrunjdwp:x", "-XX:StartFlightRecording")] option: &str,
) {
    assert!(
        parsed(&format!("{option} A")).unwrap_err().to_string().starts_with(&format!("Unsupported option: {option}"))
    );
}

#[test]
fn the_permanent_generation_must_be_asked_for() {
    let ignored = parsed("-XX:MaxPermSize=8m A").unwrap();
    assert!(ignored.notices[0].text.ends_with("ignoring option MaxPermSize=8m; support was removed in 8.0"));
    let asked = parsed("-XX:MaxPermSize=8m -XX:MethodArea=jdk6 A").unwrap();
    assert_eq!((asked.method_area(), asked.flags.max_perm_size, asked.notices.len()), (MethodArea::Jdk6, 8 << 20, 0));
    assert!(parsed("-XX:MethodArea=jdk5 A").is_err());
}

#[test]
fn heap_switches_reach_the_heap() {
    let options = parsed("-XX:+GCStress -XX:+UseParallelGC A").unwrap();
    assert_eq!(options.flags.gc_stress_interval, 1);
    assert!(options.heap_options().stress && options.heap_options().use_gc_overhead_limit);
    assert!(!parsed("A").unwrap().heap_options().use_gc_overhead_limit);
}

#[test]
fn later_log_selections_win() {
    let logging = parsed("-Xlog:gc*,gc+age=trace,gc+heap=off -Xlog:class+load:file=\"a:b\":tg,pid A").unwrap().logging;
    assert!(logging.enabled(&["gc", "start"], Level::Info) && !logging.enabled(&["gc"], Level::Debug));
    assert!(logging.enabled(&["gc", "age"], Level::Trace) && !logging.enabled(&["gc", "heap"], Level::Error));
    assert_eq!(logging.outputs[1].target, LogTarget::File("a:b".into()));
    assert_eq!(logging.outputs[1].decorators, [Decorator::Pid, Decorator::Tags]);
}

#[test]
fn older_log_flags_become_selections() {
    let options = parsed("-Xloggc:gc.log -XX:+PrintGCDetails -XX:+PrintGCDateStamps -XX:+TraceClassLoading A").unwrap();
    let [stdout, file] = &options.logging.outputs[..] else { panic!("{:?}", options.logging) };
    assert!(file.enabled(&["gc", "heap"], Level::Info) && file.decorators[0] == Decorator::Time);
    assert!(stdout.enabled(&["class", "load"], Level::Info) && !stdout.enabled(&["gc"], Level::Info));
}

#[test]
fn the_closest_assertion_rule_wins() {
    let assertions = parsed("-ea:a... -da:a.b... -ea:a.b.C -esa A").unwrap().assertions;
    assert_eq!(
        ["a/X", "a/b/c/X", "a/b/C", "ab/X"].map(|name| assertions.enabled(name, false)),
        [true, false, true, false]
    );
    assert!(assertions.enabled("java/lang/String", true));
}

#[test]
fn flags_can_be_set_by_name() {
    let mut flags = parsed("A").unwrap().flags;
    flags.set("MinHeapFreeRatio", "10", Origin::Management).unwrap();
    assert_eq!((flags.min_heap_free_ratio, flags.origin("MinHeapFreeRatio")), (10, Origin::Management));
    assert!(flags.set("MinHeapFreeRatio", "101", Origin::Management).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default() })]

    #[test]
    fn any_sizes_give_a_heap_that_fits_or_an_error(
        flags in prop::collection::vec("-(Xmx|Xms|Xmn|XX:(NewSize|MaxNewSize|NewRatio|SurvivorRatio|MaxRAM)=)([0-9]{1,3}[kmg值]?|18446744073709551613)", 0..5),
    ) {
        if let Ok(options) = parsed(&flags.join(" ")) {
            let sizes = options.heap_options().sizes().unwrap();
            prop_assert_eq!([sizes.initial_young as u64, sizes.max_young as u64], [options.flags.new_size, options.flags.max_new_size]);
            prop_assert!(sizes.initial_young <= sizes.max_young && sizes.initial_old + sizes.max_young <= sizes.max_heap);
        }
    }
}
