//! Makes a bug report of a method that fails: a file of its own, one value, and only the flags that matter.

use super::Job;
use super::bench::{Failure, case_of};
use crate::campaign::investigation::Sighting;
use crate::engines::Engine;
use crate::generators::Setting;
use crate::generators::source::{Ending, Method, Program};
use crate::oracle::{Difference, Verdict, judge};
use crate::{Case, Outcome, Pair, Result};

/// How many times more rounds a method gets, if it does not fail with its own.
const PROLONGATION: usize = 8;

impl Job<'_, '_> {
    /// The simplest form of the method that still fails alone, and its report.
    pub(super) fn narrow(
        &mut self,
        method: &Method,
        setting: &Setting,
        failure: &Failure,
    ) -> Result<Option<(Sighting, Method)>> {
        let mut steps = self.shrink(method, setting, failure)?;
        while let Some(step) = steps.pop() {
            if let Some(sighting) = self.alone(&step, setting, failure)? {
                return Ok(Some((self.without_idle_flags(sighting, failure)?, step)));
            }
            steps.truncate(steps.len().div_ceil(2));
        }
        Ok(None)
    }

    /// The same for a method that needs more rounds, when it runs alone, to be compiled in time.
    pub(super) fn narrow_prolonged(
        &mut self,
        method: &Method,
        setting: &Setting,
        failure: &Failure,
    ) -> Result<Option<(Sighting, Method)>> {
        let program = Program { methods: vec![method.prolonged(PROLONGATION)] };
        match self.confirm(program.to_java(), setting, failure)? {
            Some(_) => self.narrow(&program.methods[0], setting, failure),
            None => Ok(None),
        }
    }

    fn alone(&mut self, method: &Method, setting: &Setting, failure: &Failure) -> Result<Option<Sighting>> {
        let ending = if failure.difference == Difference::Stdout { Ending::Print } else { Ending::Ignore };
        // A `main` that prints can draw a JVM's attention away from the method, until that has run for longer.
        for times in [1, PROLONGATION] {
            let method = method.prolonged(times);
            let Some(sighting) = self.confirm(method.to_java(&ending), setting, failure)? else { continue };
            if let Some((round, expression, expected)) = first_wrong_value(&sighting.outcomes)
                && let Some(mut check) =
                    self.confirm(method.to_java(&Ending::Check { round, expression }), setting, failure)?
            {
                check.case.expected = Some(expected);
                return Ok(Some(check));
            }
            return Ok(Some(sighting));
        }
        self.confirm(Program { methods: vec![method.clone()] }.to_java(), setting, failure)
    }

    /// Runs a file in fresh processes, until it fails in that way.
    pub(super) fn confirm(&mut self, text: String, setting: &Setting, failure: &Failure) -> Result<Option<Sighting>> {
        self.attempt(text, setting, failure, failure.tries())
    }

    pub(super) fn attempt(
        &mut self,
        text: String,
        setting: &Setting,
        failure: &Failure,
        tries: usize,
    ) -> Result<Option<Sighting>> {
        let case = case_of(text, setting, &mut self.javac)?;
        let reference = self.shared.fresh.reference.clone().run(&case)?;
        for _ in 0..tries {
            if let Some(sighting) = self.sight(case.clone(), &reference, failure)? {
                return Ok(Some(sighting));
            }
        }
        Ok(None)
    }

    fn sight(&self, case: Case, reference: &Outcome, failure: &Failure) -> Result<Option<Sighting>> {
        let outcomes = Pair { subject: self.shared.fresh.subject.clone().run(&case)?, reference: reference.clone() };
        let (difference, verdict) = (failure.difference, judge(&outcomes, case.comparison));
        let is_alike = verdict == Verdict::Differ(difference) && Failure::of(&outcomes.subject) == *failure;
        Ok(if is_alike { Some(Sighting { case, difference, outcomes }) } else { None })
    }

    pub(super) fn without_idle_flags(&self, mut best: Sighting, failure: &Failure) -> Result<Sighting> {
        // A program that fills the heap must not be given the whole machine.
        let fills_heap = best.case.source.as_ref().is_some_and(|source| source.text.contains("OutOfMemoryError"));
        // Most faults need none of the flags that follow those that say when to compile.
        let mut plain = best.case.clone();
        plain.modes.subject = plain.modes.subject.into_iter().take_while(|flag| !flag.contains("Unlock")).collect();
        for _ in 0..failure.tries() {
            if let Some(sighting) = self.sight(plain.clone(), &best.outcomes.reference, failure)? {
                best = sighting;
                break;
            }
        }
        let mut flags = best.case.modes.subject.clone();
        flags.extend(best.case.flags.iter().filter(|_| !fills_heap).cloned());
        // The last go first, since those that unlock or silence others come before them. A flag may be needed only
        // until another has gone, so each that stays gets a second turn.
        for flag in flags.iter().rev().cycle().take(2 * flags.len()).take_while(|_| !self.shared.is_interrupted()) {
            let mut case = best.case.clone();
            case.modes.subject.retain(|other| other != flag);
            case.flags.retain(|other| other != flag);
            let silences =
                flag.ends_with("=quiet") && case.modes.subject.iter().any(|it| it.contains("CompileCommand"));
            // Without this a fault that needs the compiler shows only if the compiler wins a race.
            let makes_repeatable = flag == "-Xbatch" && case.modes.subject.iter().any(|it| it.contains("Threshold"));
            if case != best.case
                && !silences
                && !makes_repeatable
                && let Some(sighting) = self.sight(case, &best.outcomes.reference, failure)?
            {
                best = sighting;
            }
        }
        Ok(best)
    }
}

/// The round, the expression and the reference's value, from lines such as `7 ints1 = [1, 2]`. A value that is the same
/// in all rounds needs none, which helps where a race decides the round.
fn first_wrong_value(outcomes: &Pair<Outcome>) -> Option<(Option<usize>, String, String)> {
    let texts = outcomes.map(|outcome| outcome.stdout_text());
    for (found, wanted) in texts.subject.lines().zip(texts.reference.lines()).filter(|(found, wanted)| found != wanted)
    {
        let ((_, found), (title, wanted)) = (found.split_once(" = ")?, wanted.split_once(" = ")?);
        let (round, name) = title.split_once(' ')?;
        let mut pairs =
            found.trim_matches(['[', ']']).split(", ").zip(wanted.trim_matches(['[', ']']).split(", ")).enumerate();
        if let Some((index, (_, value))) = pairs.find(|(_, (found, wanted))| !is_same(name, found, wanted)) {
            // A character is printed as its number.
            let sign = if name.starts_with("char") { "+" } else { "" };
            let element = if wanted.starts_with('[') { format!("[{index}]") } else { String::new() };
            let mut values = texts.reference.lines().filter_map(|line| line.split_once(&format!(" {name} = ")));
            let varies = !element.is_empty() || values.any(|(_, other)| other != value);
            let round = if varies { Some(round.parse().ok()?) } else { None };
            return Some((round, format!("{sign}{name}{element}"), value.to_owned()));
        }
    }
    None
}

/// JDK 19 changed the digits with which some numbers are printed.
fn is_same(variable: &str, one: &str, other: &str) -> bool {
    if variable.starts_with("float") {
        one.parse().map(f32::to_bits) == other.parse().map(f32::to_bits)
    } else if variable.starts_with("double") {
        one.parse().map(f64::to_bits) == other.parse().map(f64::to_bits)
    } else {
        one == other
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::End;

    #[test]
    fn the_first_wrong_value_is_one_element() {
        let outcome = |text| Outcome::new(text, "", End::Exit(0));
        let subject = outcome("0 result = 1\n1 ints1 = [4, 5, 0]\n2 result = 9\n");
        let outcomes = Pair { subject, reference: outcome("0 result = 1\n1 ints1 = [4, 5, 6]\n2 result = 8\n") };
        assert_eq!(first_wrong_value(&outcomes), Some((Some(1), "ints1[2]".to_owned(), "6".to_owned())));
    }
}
