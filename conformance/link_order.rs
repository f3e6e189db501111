//! A JVM may verify a class's methods in any order, and reports the first that fails. HotSpot's order depends on the
//! addresses of their names. So where two JVMs name different errors, they are asked about each method alone.

use std::collections::BTreeSet;

use cupping_classfile::ClassFile;
use cupping_classfile::builder::ClassBuilder;

use crate::engines::Engine;
use crate::oracle::Comparison;
use crate::{Case, Outcome, Pair, Result};

/// Whether the outcomes differ only in which of two faulty methods of one class is blamed: each JVM gives the other's
/// answer once the class has only the right one of its methods.
pub(crate) fn explains(case: &Case, outcomes: &Pair<Outcome>, engines: &mut Pair<impl Engine>) -> Result<bool> {
    if !swaps_one_error(outcomes, case.comparison) {
        return Ok(false);
    }
    for index in 0..case.classes.len() {
        let (mut reference_can, mut subject_can) = (false, false);
        for variant in with_single_methods(case, index) {
            let Pair { subject, reference } = engines.run(&variant)?;
            reference_can |= reference.stdout == outcomes.subject.stdout;
            subject_can |= subject.stdout == outcomes.reference.stdout;
        }
        if reference_can && subject_can {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the outputs are alike, but that one has a certain error in places where the other has another.
fn swaps_one_error(Pair { subject, reference }: &Pair<Outcome>, comparison: Comparison) -> bool {
    let texts = [subject, reference].map(Outcome::stdout_text);
    let [ours, theirs] = texts.each_ref().map(|text| Vec::from_iter(text.split_whitespace()));
    let is_comparable = subject.end == reference.end && ours.len() == theirs.len() && !comparison.covers_stderr();
    let swaps: BTreeSet<_> = ours.into_iter().zip(theirs).filter(|(one, other)| one != other).collect();
    is_comparable && swaps.len() == 1 && swaps.iter().all(|it| it.0.ends_with("Error") && it.1.ends_with("Error"))
}

fn with_single_methods(case: &Case, index: usize) -> Vec<Case> {
    let Ok(class) = ClassFile::parse(&case.classes[index].bytes) else { return Vec::new() };
    let variant = |&method| {
        let mut variant = case.clone();
        let alone = ClassFile { methods: vec![method], ..class.clone() };
        variant.classes[index].bytes = ClassBuilder::from(&alone).to_bytes().ok()?;
        Some(variant)
    };
    class.methods.iter().filter_map(variant).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rstest::rstest;

    use super::*;
    use crate::editing::{Workbench, lines};
    use crate::engines::FreshEngine;
    use crate::support::PROBE;
    use crate::{Class, End, Jvm, Support};

    const TWO_FAULTS: &str = ".class TwoFaults
        .method static wrong ()I { .Code stack 1 locals 0 { fconst_0 ireturn } }
        .method static needy (LAbsent;)Ljava/lang/Number; { .Code stack 1 locals 1 { aload_0 areturn } }";

    #[rstest]
    #[case("link: java.lang.NoClassDefFoundError\n", "-Xint", true)]
    #[case("link: java.lang.NoClassDefFoundError\n", "-XX:-BytecodeVerificationRemote", false)]
    #[case("link: java.lang.ClassFormatError\n", "-Xint", false)]
    #[case("link: accepted\n", "-Xint", false)]
    fn only_the_error_of_another_method_is_excused(
        #[case] subject: &str,
        #[case] flag: &str,
        #[case] is_excused: bool,
    ) {
        let bytes = Workbench::new().unwrap().assemble(&lines(TWO_FAULTS), &[]).unwrap();
        let case = Case {
            main: PROBE.to_owned(),
            arguments: vec!["TwoFaults".to_owned()],
            classes: vec![Class { name: "TwoFaults".to_owned(), bytes }],
            comparison: Comparison::Verdict,
            support: &[PROBE],
            ..Case::default()
        };
        let outcomes = Pair { subject, reference: "link: java.lang.VerifyError\n" };
        let outcomes = outcomes.map(|text| Outcome::new(*text, "", End::Exit(0)));
        let (jvm, support) = (Jvm::default_reference().unwrap(), Support::new().unwrap());
        let jvms = Pair { subject: jvm.clone().with(["-XX:+UnlockDiagnosticVMOptions", flag]), reference: jvm };
        let mut engines = FreshEngine::pair(&jvms, &support, Duration::from_secs(60));
        assert_eq!(explains(&case, &outcomes, &mut engines).unwrap(), is_excused);
    }
}
