//! How another project tests its JVM, or its bytecode tool, inside its own `proptest!`.
//!
//! Here the tool under test is a stand-in, which writes each class out as text and assembles it again.
//! Run it with `cargo test -p cupping-conformance --example in_proptest`.

fn main() {}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::time::Duration;

    use cupping_conformance::engines::{DriverEngine, Engine, FreshEngine};
    use cupping_conformance::generators::code;
    use cupping_conformance::oracle::{Verdict, explain, judge};
    use cupping_conformance::{Jvm, Pair, Support};
    use cupping_verifier::ClassFileHierarchy;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn rewrite(class: &[u8]) -> Vec<u8> {
        cupping_javap::assemble(&cupping_javap::disassemble(class), &mut ClassFileHierarchy::new(|_: &[u8]| None))
            .unwrap()
    }

    #[test]
    fn rewriting_changes_no_behaviour() -> cupping_conformance::Result<()> {
        // To test a JVM instead, make it the subject, and give both the same case: `engines.run(&case)`.
        let jvms = Pair { subject: Jvm::default_reference()?, reference: Jvm::default_reference()? };
        let support = Support::new()?;
        let fresh = FreshEngine::pair(&jvms, &support, Duration::from_secs(60));
        let engines = RefCell::new(fresh.try_map(|&fresh| DriverEngine::start(fresh))?);
        let config = ProptestConfig {
            cases: 64,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        };

        proptest!(config, |(case in code::cases(52))| {
            let mut rewritten = case.clone();
            rewritten.classes.iter_mut().for_each(|class| class.bytes = rewrite(&class.bytes));
            let engines = &mut *engines.borrow_mut();
            let outcomes = Pair { subject: engines.subject.run(&rewritten)?, reference: engines.reference.run(&case)? };
            prop_assert_eq!(judge(&outcomes, case.comparison), Verdict::Agree, "{}", explain(&outcomes));
        });
        Ok(())
    }
}
