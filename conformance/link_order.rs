//! A JVM may verify a class's methods in any order, and reports the first that fails. HotSpot's order depends on the
//! addresses of their names. So where two JVMs name different errors, the reference is asked about each method alone.

use std::collections::BTreeSet;

use cupping_classfile::ClassFile;
use cupping_classfile::builder::ClassBuilder;

use crate::engines::Engine;
use crate::oracle::Comparison;
use crate::support::PROBE;
use crate::{Case, Class, Outcome, Pair, Result};

/// Whether the outcomes differ only in which of two faulty methods of one class is blamed.
pub(crate) fn explains(case: &Case, outcomes: &Pair<Outcome>, reference: &mut impl Engine) -> Result<bool> {
    let Some(errors) = swapped_errors(outcomes, case.comparison) else { return Ok(false) };
    for index in 0..case.classes.len() {
        let mut verdicts = Vec::new();
        for probe in probes_of_single_methods(case, index) {
            verdicts.push(reference.run(&probe)?.stdout);
        }
        if errors.iter().all(|error| verdicts.contains(&format!("link: {error}\n").into_bytes())) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The names of two errors, if the outputs are alike but that one has the first wherever the other has the second.
fn swapped_errors(Pair { subject, reference }: &Pair<Outcome>, comparison: Comparison) -> Option<[String; 2]> {
    let [ours, theirs] = [subject, reference].map(|outcome| {
        let text = outcome.stdout_text();
        Vec::from_iter(text.split_whitespace().map(str::to_owned))
    });
    let is_comparable = subject.end == reference.end && ours.len() == theirs.len() && !comparison.covers_stderr();
    let mut swaps: BTreeSet<_> = ours.into_iter().zip(theirs).filter(|(one, other)| one != other).collect();
    let swap = swaps.pop_first().filter(|_| is_comparable && swaps.is_empty());
    swap.map(<[String; 2]>::from).filter(|names| names.iter().all(|name| name.ends_with("Error")))
}

/// For each method of one of the case's classes, a case that links the class with no other.
fn probes_of_single_methods(case: &Case, index: usize) -> Vec<Case> {
    let Class { name, bytes } = &case.classes[index];
    let Ok(class) = ClassFile::parse(bytes) else { return Vec::new() };
    let probe = |&method| {
        let mut classes = case.classes.clone();
        classes[index].bytes =
            ClassBuilder::from(&ClassFile { methods: vec![method], ..class.clone() }).to_bytes().ok()?;
        Some(Case { main: PROBE.to_owned(), arguments: vec![name.clone()], classes, support: &[PROBE], ..case.clone() })
    };
    class.methods.iter().filter_map(probe).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rstest::rstest;

    use super::*;
    use crate::editing::{Workbench, lines};
    use crate::engines::FreshEngine;
    use crate::{End, Jvm, Support};

    const TWO_FAULTS: &str = ".class TwoFaults
        .method static wrong ()I { .Code stack 1 locals 0 { fconst_0 ireturn } }
        .method static needy (LAbsent;)Ljava/lang/Number; { .Code stack 1 locals 1 { aload_0 areturn } }";

    #[rstest]
    #[case("link: java.lang.NoClassDefFoundError", true)]
    #[case("link: java.lang.ClassFormatError", false)]
    #[case("define: java.lang.NoClassDefFoundError", false)]
    #[case("link: accepted", false)]
    fn only_the_error_of_another_method_is_excused(#[case] subject: &str, #[case] is_excused: bool) {
        let bytes = Workbench::new().unwrap().assemble(&lines(TWO_FAULTS), &[]).unwrap();
        let classes = vec![Class { name: "TwoFaults".to_owned(), bytes }];
        let case = Case { classes, comparison: Comparison::Verdict, ..Case::default() };
        let outcomes = Pair { subject, reference: "link: java.lang.VerifyError" };
        let outcomes = outcomes.map(|text| Outcome { stdout: (*text).into(), stderr: Vec::new(), end: End::Exit(0) });
        let (jvm, support) = (Jvm::default_reference().unwrap(), Support::new().unwrap());
        let jvms = Pair { subject: jvm.clone(), reference: jvm };
        let mut reference = FreshEngine::pair(&jvms, &support, Duration::from_secs(60)).reference;
        assert_eq!(explains(&case, &outcomes, &mut reference).unwrap(), is_excused);
    }
}
