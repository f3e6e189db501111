//! The `classes` generator: hierarchies over two packages and two loaders, and probes that link to them.
//!
//! A probe is one instruction, in a method of its own, that names a class and a member. Most
//! choices are made among those that fit, and a few among all, so that every linkage error occurs
//! and most probes still get as far as selecting a method. `Scene.java` runs them.

mod plan;
mod writer;

use proptest::prelude::*;

use self::plan::Plan;
use super::Generator;
use super::reduce::Reducing;
use crate::{Case, Outcome};

/// Cases for JVMs that take classes up to `class_version`, which is at least 52.
pub fn cases(class_version: u16) -> impl Strategy<Value = Case> {
    Reducing(any::<u64>().prop_map(Plan::draw)).prop_map(move |plan| plan.to_case(class_version))
}

#[derive(Clone)]
pub(super) struct ClassesGenerator {
    pub class_version: u16,
}

impl Generator for ClassesGenerator {
    fn strategy(&self) -> BoxedStrategy<Case> {
        cases(self.class_version).boxed()
    }

    fn results(&self, reference: &Outcome) -> Vec<String> {
        let mut results = super::code::caught(reference);
        let has_result = reference.stdout_text().lines().any(|line| line.starts_with("result "));
        results.extend(has_result.then(|| "a probe linked and ran".to_owned()));
        results
    }

    fn block_size(&self) -> u64 {
        64
    }

    fn fork(&self) -> Box<dyn Generator> {
        Box::new(self.clone())
    }
}
