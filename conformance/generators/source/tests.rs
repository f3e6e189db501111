use std::collections::BTreeSet;

use super::*;

fn complete_grammar(release: u32, javac: &mut Javac) -> (Arc<Grammar>, intrinsics::Census) {
    let mut grammar = Grammar::new(release);
    let census = grammar.add_intrinsics(&Jdk::find().unwrap(), release, javac).unwrap();
    (Arc::new(grammar), census)
}

#[rstest::rstest]
#[case(8)]
#[case(Jdk::find().unwrap().feature())]
fn every_form_is_drawn_and_compiles(#[case] release: u32) {
    let javac = &mut Javac::start(release).unwrap();
    let (grammar, _) = complete_grammar(release, javac);
    let favour = vec![1.0; grammar.families.len()];
    let (mut missing, dice) = (BTreeSet::from_iter(0..favour.len()), &mut Dice::new(1));
    let mut methods = Vec::new();
    for _ in 0..60_000 {
        let method = Method::draw(&grammar, &favour, 16, dice);
        let families = method.families();
        if methods.len() < 300 || !families.is_disjoint(&missing) {
            missing.retain(|family| !families.contains(family));
            methods.push(method);
        }
        if missing.is_empty() {
            break;
        }
    }
    assert_eq!(missing.iter().map(|&family| &grammar.families[family]).collect::<Vec<_>>(), [""; 0]);
    compiled(Program { methods }.to_java(), javac).unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn every_edit_compiles_and_shrinking_ends() {
    let release = Jdk::find().unwrap().feature();
    let grammar = Arc::new(Grammar::new(release));
    let (favour, dice) = (vec![1.0; grammar.families.len()], &mut Dice::new(2));
    let mut methods = Vec::new();
    for _ in 0..12 {
        let mut method = Method::draw(&grammar, &favour, 16, dice);
        methods.extend((0..).step_by(7).map_while(|edit| method.edited(edit)).take(30));
        let mut steps = 0;
        while let Some(simpler) = method.edited(3) {
            (method, steps) = (simpler, steps + 1);
            assert!(steps < 1000, "{method:?}");
        }
    }
    let javac = &mut Javac::start(release).unwrap();
    compiled(Program { methods }.to_java(), javac).unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn each_of_the_jdks_intrinsics_has_a_form_or_a_reason() {
    let release = Jdk::find().unwrap().feature();
    let (_, census) = complete_grammar(release, &mut Javac::start(release).unwrap());
    assert_eq!(census.missed, BTreeSet::new());
    assert!(census.called.contains("Long.reverseBytes") && census.reached.contains("StringLatin1.inflate"));
}

#[test]
fn the_method_that_javac_blames_is_dropped() {
    let grammar = Arc::new(Grammar::new(8));
    let mut program = Program::draw(&grammar, &vec![1.0; grammar.families.len()], 3, 16, &mut Dice::new(3));
    let kept = format!("{:?}", [&program.methods[0], &program.methods[2]]);
    let line = program.to_java().lines().position(|line| line.contains("class M1 ")).unwrap() + 2;
    assert_eq!(program.drop_refused(&format!("/Test.java:{line}: error: bad\n")), 1);
    assert_eq!(format!("{:?}", program.methods), kept);
}
