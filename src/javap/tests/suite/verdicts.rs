//! The format checks and the verifier give HotSpot's verdicts: the same error, at the same stage.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use cupping_classfile::builder::ClassBuilder;
use cupping_classfile::{ClassFile, FormatOptions, Wire, decode, mutf8, parse_checked};
use cupping_classpath::classes_in;
use cupping_verifier::{BlockId, ClassFileHierarchy, FlowGraph, Hierarchy, VerifyError, compute_frames, verify_class};
use rstest::rstest;

use crate::damage::Damager;
use crate::{JDK, LISTED, assembled_file, fixtures, jdk_class, jdk_classes, name_of, run};

/// Classes by name.
type Corpus = BTreeMap<String, Vec<u8>>;

/// Such as `ok` or `link VerifyError`, and the error's message.
type Verdict = (String, String);

fn hotspot_verdicts(corpus: &Corpus, cases: &[(String, Vec<u8>)]) -> Vec<Verdict> {
    let mut input = Vec::new();
    for classes in [corpus.iter().collect::<Vec<_>>(), cases.iter().map(|(name, bytes)| (name, bytes)).collect()] {
        (classes.len() as u32).write(&mut input);
        classes.iter().for_each(|(name, bytes)| (mutf8::from_str(name).to_vec(), &bytes[..]).write(&mut input));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let judge = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/Judge.java");
    let options = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:MetaspaceSize=128m"];
    let output = run(Command::new(JDK.tool("java")).args(options).arg(judge).stdin(file.reopen().unwrap()));
    let verdicts: Vec<_> =
        output.lines().filter_map(|line| line.split_once('\t')).map(|(a, b)| (a.into(), b.into())).collect();
    assert_eq!(verdicts.len(), cases.len());
    verdicts
}

fn our_verdict(corpus: &Corpus, name: &str, bytes: &[u8]) -> Verdict {
    let verdict =
        |stage: &str, class: &str, message: String| (format!("{stage} {}", &class["java/lang/".len()..]), message);
    let refusal = |stage, error: VerifyError| verdict(stage, error.java_class(), error.to_string());
    let expected_name = mutf8::from_str(name);
    let class = match parse_checked(bytes, FormatOptions { expected_name: Some(&expected_name), ..Default::default() })
    {
        Ok(class) => class,
        Err(error) => return verdict("define", error.kind().java_class(), error.to_string()),
    };
    let mut hierarchy = ClassFileHierarchy::new(|wanted: &[u8]| match mutf8::lossy(wanted) {
        wanted if wanted == name => Some(bytes.to_vec()),
        other => corpus.get(&*other).cloned().or_else(|| jdk_class(wanted)),
    });
    let checked = hierarchy.check_supertypes(&class).map_err(|error| refusal("define", error));
    let linked = checked.and_then(|()| link(&class, corpus, &mut hierarchy).map_err(|error| refusal("link", error)));
    linked.err().unwrap_or_else(|| {
        walk_flow_graphs(&class);
        ("ok".to_owned(), String::new())
    })
}

/// Verifies the supertypes first, as a JVM does. Their code may depend on the damaged class.
fn link(class: &ClassFile<'_>, corpus: &Corpus, hierarchy: &mut impl Hierarchy) -> Result<(), VerifyError> {
    for &index in [class.super_class].iter().chain(&class.interfaces) {
        if let Some(bytes) = corpus.get(&*mutf8::lossy(class.pool.class_name(index)?)) {
            link(&ClassFile::parse(bytes)?, corpus, hierarchy)?;
        }
    }
    verify_class(class, hierarchy)
}

/// Does what a VM's translator does, which must work for every verified method.
fn walk_flow_graphs(class: &ClassFile<'_>) {
    for method in &class.methods {
        let Some(code) = method.code(&class.pool).unwrap() else { continue };
        let graph = FlowGraph::build(
            &class.pool,
            method.descriptor(&class.pool).unwrap(),
            method.runs_without_receiver(&class.pool),
            &code,
        );
        let graph = graph.unwrap_or_else(|error| panic!("{error}\n{}", cupping_javap::disassemble(class.pool.bytes())));
        for (index, block) in graph.blocks().iter().enumerate() {
            let (mut frame, mut offset) = (graph.entry_frame(BlockId(index as u32)), block.start);
            while offset < block.end {
                let instruction;
                (instruction, offset) = decode(code.code, offset).unwrap();
                graph.step(&mut frame, &instruction);
            }
            assert!(block.successors.iter().all(|&next| graph.entry_frame(next).stack.len() == frame.stack.len()));
        }
    }
}

#[rstest]
fn a_fixture_gets_the_verdict_that_it_expects(#[files("../../jdk-fixtures/verify/*.jasm")] path: PathBuf) {
    static HOTSPOT: LazyLock<HashMap<Vec<u8>, Verdict>> = LazyLock::new(|| {
        let cases: Vec<_> =
            fixtures("verify", "jasm").iter().map(|path| ("Case".to_owned(), assembled_file(path))).collect();
        let verdicts = hotspot_verdicts(&Corpus::new(), &cases);
        cases.into_iter().map(|(_, bytes)| bytes).zip(verdicts).collect()
    });
    let text = fs::read_to_string(&path).unwrap();
    let expected = text.lines().next().unwrap().strip_prefix("// expect: ").unwrap();
    let bytes = assembled_file(&path);
    let (ours, hotspot) = (our_verdict(&Corpus::new(), "Case", &bytes), &HOTSPOT[&bytes]);
    assert_eq!((&*ours.0, &*hotspot.0), (expected, expected), "ours: {}\nHotSpot's: {}", ours.1, hotspot.1);
    if expected.ends_with("UnsupportedClassVersionError") {
        assert_eq!(ours.1, hotspot.1);
    }
}

#[test]
fn the_jdk_verifies_with_its_own_frames_and_with_computed_ones() {
    let hierarchy = &mut ClassFileHierarchy::new(jdk_class);
    for bytes in jdk_classes(7) {
        let class = parse_checked(&bytes, FormatOptions::default()).unwrap();
        walk_flow_graphs(&class);
        let mut builder = ClassBuilder::from(&class);
        assert_eq!(builder.to_bytes().unwrap(), bytes);
        compute_frames(&mut builder, hierarchy).unwrap();
        for bytes in [&bytes, &builder.to_bytes().unwrap()] {
            assert_eq!(verify_class(&ClassFile::parse(bytes).unwrap(), hierarchy), Ok(()), "{}", name_of(bytes));
        }
    }
}

/// `CUPPING_DAMAGED_CASES`, `CUPPING_DAMAGED_SEED` and `CUPPING_DAMAGED_CORPUS` make this a longer campaign.
#[test]
fn damaged_classes_get_hotspots_verdicts() {
    let setting = |name, default| env::var(name).map_or(default, |value| value.parse().unwrap());
    let count = setting("CUPPING_DAMAGED_CASES", 4000) as usize;
    let mut damager = Damager::new(setting("CUPPING_DAMAGED_SEED", 1));
    let extra = env::var_os("CUPPING_DAMAGED_CORPUS").unwrap_or_default();
    let extra = env::split_paths(&extra).filter(|path| !path.as_os_str().is_empty()).flat_map(classes_in);
    let classes = extra.map(|class| class.unwrap().bytes).chain(LISTED.iter().cloned());
    let corpus: Corpus = classes.map(|bytes| (name_of(&bytes), bytes)).collect();

    let is_seed = |(name, bytes): &(String, Vec<u8>)| bytes.len() < 6000 && our_verdict(&corpus, name, bytes).0 == "ok";
    let written = fixtures("verify", "jasm").into_iter().map(|path| ("Case".to_owned(), assembled_file(&path)));
    let mut seeds: [Vec<_>; 2] =
        [written.filter(is_seed).collect(), corpus.clone().into_iter().filter(is_seed).collect()];
    let (mut cases, mut ours) = (Vec::new(), Vec::new());
    for number in 0..count {
        let seeds = &mut seeds[number % 2];
        let (name, original) = damager.pick(seeds).clone();
        let original = Some(damager.change_version(&original))
            .filter(|bytes| our_verdict(&corpus, &name, bytes).0 == "ok")
            .unwrap_or(original);
        let case = (name, damager.damage(&original));
        // Classes that survive are damaged further, and so drift far from what compilers write.
        if ours.push_mut(our_verdict(&corpus, &case.0, &case.1)).0 == "ok" {
            seeds.push(case.clone());
        }
        cases.push(case);
    }

    let mut spread = BTreeMap::<_, usize>::new();
    let mut differences = Vec::new();
    for (number, (hotspot, ours)) in hotspot_verdicts(&corpus, &cases).into_iter().zip(ours).enumerate() {
        if hotspot.0 != ours.0 {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("damaged-{number}.jasm"));
            fs::write(&path, cupping_javap::disassemble(&cases[number].1)).unwrap();
            println!("{}\n  HotSpot: {hotspot:?}\n  ours: {ours:?}", path.display());
            differences.push((hotspot.0.clone(), ours.0));
        }
        *spread.entry(hotspot.0).or_default() += 1;
    }
    println!("{} of {count} differ. HotSpot's verdicts: {spread:#?}", differences.len());
    assert!(spread.len() >= 6, "the damage reaches too few verdicts");
    assert!(
        !differences.contains(&("link VerifyError".to_owned(), "ok".to_owned())),
        "we accept an unverifiable class"
    );
    assert!(differences.len() * 1000 <= count);
}
