//! One job of a `source` campaign.
//!
//! A case is a program of many methods. The reference gives a digest for each. The subject then runs them all in one
//! process, and after a crash goes on in another. Each method that fails is run alone, shrunk (`shrink.rs`) and written
//! up as a bug report (`write_up.rs`), unless it has all the forms of an earlier finding and fails alike.

mod bench;
mod shrink;
mod write_up;

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use self::bench::{Bench, Failure};
use super::investigation::Sighting;
use super::shrink::shorten;
use super::worker::{Shared, Worker};
use super::{Budget, Campaign, Excused};
use crate::finding::Recurrence;
use crate::generators::Setting;
use crate::generators::source::{CompileLog, Logging, Method, Program, SourceGenerator, Steering};
use crate::javac::Javac;
use crate::oracle::{Difference, Excuse, Verdict, explain};
use crate::{End, Error, Outcome, Pair, Result};

/// How long a sequence of methods may be shortened for.
const SHORTEN_TIME: Duration = Duration::from_secs(20);

/// One part in so many of a campaign may go into failures that look like earlier ones.
const INVESTIGATION_SHARE: u32 = 4;

/// A method hangs only if it outlasts so many times the time limit. One compilation can take seconds on a busy machine.
const PATIENCE: u32 = 5;

/// A new process must compile the library again, so one that was stopped while it made progress is followed by one with
/// twice the time, up to so many times the limit.
const MOST_STRETCH: u32 = 8;

pub(super) struct Job<'a, 'w> {
    worker: &'w Worker<'a>,
    shared: &'a Shared<'a>,
    generator: &'a SourceGenerator,
    javac: Javac,
    steering: Steering,
    faults: Vec<Fault>,
    /// The time that has gone into them.
    investigating: Duration,
    /// How many times the time limit a process of the subject gets for a case.
    stretch: u32,
}

/// A failure that has been shrunk.
struct Fault {
    failure: Failure,
    method: Method,
    /// Its key among the report's findings.
    cause: String,
    known: Option<String>,
}

/// The case in hand.
struct Trial {
    number: u64,
    program: Program,
    setting: Setting,
    bench: Bench,
    expected: Vec<Option<String>>,
}

/// What became of a method that failed.
enum Finding {
    New(Difference),
    Known(Difference, String),
    /// It was only slow, or the reference did not repeat its answer.
    None,
}

impl<'a, 'w> Job<'a, 'w> {
    pub fn run(worker: &'w Worker<'a>, generator: &'a SourceGenerator) -> Result<()> {
        let (shared, javac, steering) = (worker.shared, generator.javac()?, generator.steering());
        let mut job = Job {
            worker,
            shared,
            generator,
            javac,
            steering,
            faults: Vec::new(),
            investigating: Duration::ZERO,
            stretch: 1,
        };
        let Campaign { budget, shard, .. } = *shared.campaign;
        let limit = if let Budget::Cases(cases) = budget { shard.share_of(cases) } else { u64::MAX };
        let block_size = shared.generator.block_size();
        loop {
            let start = shared.next_block.fetch_add(1, Relaxed) * block_size;
            job.steering.restart();
            for position in start..start + block_size {
                // However short the time, one case is run.
                if position >= limit || position > 0 && shared.should_stop() {
                    return Ok(());
                }
                job.run_case(shard.case_number(position))?;
                (shared.progress)(&shared.report());
            }
        }
    }

    fn run_case(&mut self, number: u64) -> Result<()> {
        let (shared, Pair { mut subject, reference }) = (self.shared, self.shared.fresh.clone());
        let (mut program, mode) = self.generator.draw(shared.campaign.seed, number, &self.steering);
        let bench = self.compile(&mut program, &mode.setting, number)?;
        let expected = bench.answers(reference, program.methods.len())?;
        let trial = Trial { number, program, setting: mode.setting, bench, expected };

        let mut pending: Vec<usize> = (0..trial.expected.len()).filter(|&at| trial.expected[at].is_some()).collect();
        let (logging, mut log) = (self.generator.modes.logging(), CompileLog::default());
        let (mut findings, mut compared) = (Vec::new(), Vec::new());
        while !pending.is_empty() {
            subject.timeout = self.process_limit();
            let run = trial.bench.run_logged(subject, &pending, logging, &mut log)?;
            if run.failure().is_none() {
                self.stretch = MOST_STRETCH.min(self.stretch * 2);
            }
            let mut failures = Vec::new();
            for (position, digest) in run.digests.iter().enumerate() {
                if Some(digest) != trial.expected[pending[position]].as_ref() {
                    failures.push((position, Failure::wrong_value()));
                }
            }
            let mut done = run.digests.len();
            if let Some(failure) = run.failure().filter(|_| done < pending.len()) {
                failures.push((done, failure));
                done += 1;
            }
            for (position, failure) in failures {
                let has_differed = findings.iter().any(|finding| matches!(finding, Finding::New(_)));
                if !(shared.should_stop() && (has_differed || shared.report().differed > 0)) {
                    findings.push(self.investigate(&trial, &pending[..=position], failure, &run.outcome)?);
                } else if !has_differed {
                    findings.push(Finding::New(failure.difference));
                }
            }
            compared.extend(pending.drain(..done));
            if shared.should_stop() {
                break;
            }
        }
        log.compiled.retain(|(method, _)| compared.contains(method));
        self.record(&trial, &compared, &findings, (logging != Logging::None).then_some(log))
    }

    /// `javac` has faults too, and one method that meets one need not end the campaign.
    fn compile(&mut self, program: &mut Program, setting: &Setting, number: u64) -> Result<Bench> {
        loop {
            let result = Bench::new(program, setting, &mut self.javac, self.shared.fresh.subject.support);
            let Err(Error::Compile { output, .. }) = &result else { return result };
            let refused = program.drop_refused(output);
            if refused == 0 || program.methods.is_empty() {
                return result;
            }
            let message = output.lines().next().unwrap_or_default();
            self.shared.report().remarks.push(format!("javac refused {refused} of case {number}'s methods: {message}"));
        }
    }

    fn process_limit(&self) -> Duration {
        let Campaign { budget, timeout, .. } = *self.shared.campaign;
        match budget {
            Budget::Time(time) => {
                time.saturating_sub(self.shared.started.elapsed()).clamp(timeout, timeout * self.stretch)
            }
            Budget::Cases(_) => timeout * self.stretch,
        }
    }

    fn record(
        &mut self,
        trial: &Trial,
        compared: &[usize],
        findings: &[Finding],
        log: Option<CompileLog>,
    ) -> Result<()> {
        let (mut verdict, mut known) = (Verdict::Agree, None);
        for finding in findings {
            match finding {
                Finding::New(difference) => (verdict, known) = (Verdict::Differ(*difference), None),
                Finding::Known(difference, reason) if verdict == Verdict::Agree => {
                    (verdict, known) = (Verdict::Differ(*difference), Some(&**reason));
                }
                _ => {}
            }
        }
        let mut results = vec!["ran to the end".to_owned()];
        if let Some(unanswered) = trial.expected.iter().position(Option::is_none) {
            results[0] = "some methods were not compared, since the reference gave no answer".to_owned();
            let reference = trial.bench.run(self.shared.fresh.reference, &[unanswered])?.outcome;
            let excuse =
                if reference.end == End::Timeout { Excuse::ReferenceStopped } else { Excuse::ReferenceCrashed };
            let explanation = format!("method {unanswered}: {}", reference.transcript());
            self.shared.report().note_excused(Excused { case: trial.number, excuse, explanation });
            if compared.is_empty() {
                verdict = Verdict::NotCompared(excuse);
            }
        }

        // What a compiler does in the background differs from run to run, and the cases must not.
        let flags = &self.shared.fresh.subject.flags(&trial.bench.case);
        let mut novel = 0;
        if let Some(log) = log.as_ref().filter(|_| flags.iter().any(|flag| flag == "-Xbatch" || flag == "-Xcomp")) {
            for (&method, events) in &log.events {
                novel += u64::from(self.steering.learn(&trial.program.methods[method], events));
            }
        }
        let forms: BTreeSet<&str> = trial.program.methods.iter().flat_map(Method::forms).collect();
        let mut report = self.shared.report();
        report.record(&trial.bench.case, &Outcome::new("", "", End::Exit(0)), verdict, known, results);
        forms.into_iter().for_each(|form| *report.features.entry(form.to_owned()).or_default() += 1);
        report.methods.compared += compared.len() as u64;
        report.methods.novel += novel;
        if let Some(log) = log {
            *report.methods.compiled.get_or_insert(0) += log.compiled.len() as u64;
        }
        Ok(())
    }

    /// `history` is the methods that the process had run, up to the one that failed.
    fn investigate(&mut self, trial: &Trial, history: &[usize], failure: Failure, seen: &Outcome) -> Result<Finding> {
        let (&last, earlier) = history.split_last().expect("a method has failed");
        let method = &trial.program.methods[last];
        if let Some(fault) = self.earlier_fault(method, &failure) {
            return Ok(self.count_alike(fault, trial.number));
        }
        if self.shared.confirmed.load(Relaxed) >= self.shared.campaign.max_findings {
            return Ok(Finding::New(failure.difference));
        }

        let found_after = self.shared.started.elapsed();
        let (sighting, recurrence, shrunk) = if self.recurs(trial, &[last], &failure)?.is_some() {
            match self.narrow(method, &trial.setting, &failure)? {
                Some((sighting, shrunk)) => (sighting, Recurrence::Alone, shrunk),
                None => (self.sighting(trial, &[last], &failure, seen)?, Recurrence::Alone, method.clone()),
            }
        } else if failure.difference == Difference::Hang {
            return Ok(Finding::None);
        } else if let Some((sighting, shrunk)) = self.narrow_prolonged(method, &trial.setting, &failure)? {
            (sighting, Recurrence::Alone, shrunk)
        } else if let Some(mut outcome) = self.recurs(trial, history, &failure)? {
            let mut shortest = history.to_vec();
            shorten(earlier.to_vec(), self.shared.time_for(SHORTEN_TIME), |fewer| {
                let methods = [fewer, &[last]].concat();
                let Some(again) = self.fails(trial, &methods, &failure)? else { return Ok(false) };
                (shortest, outcome) = (methods, again);
                Ok(true)
            })?;
            (self.excerpt(trial, &shortest, &failure, &outcome)?, Recurrence::Alone, method.clone())
        } else {
            (self.sighting(trial, history, &failure, seen)?, Recurrence::Never, method.clone())
        };
        if sighting.difference == Difference::Stdout
            && sighting.outcomes.subject.stdout == sighting.outcomes.reference.stdout
        {
            let explanation = explain(&sighting.outcomes);
            self.shared.report().note_excused(Excused { case: trial.number, excuse: Excuse::Unconfirmed, explanation });
            return Ok(Finding::None);
        }

        self.investigating += self.shared.started.elapsed() - found_after;
        let forms = shrunk.telling_forms().into_iter().collect::<Vec<_>>().join(", ");
        let cause =
            format!("{}\n{} {}", if failure.has_site() { "" } else { &forms }, failure.difference, failure.site);
        let known = self.shared.known(&sighting.outcomes, sighting.case.comparison).map(str::to_owned);
        let is_new = known.is_none() && self.shared.report().alike(&cause).is_none();
        self.faults.push(Fault { failure: failure.clone(), method: shrunk, cause: cause.clone(), known });
        if is_new && self.shared.claim_finding() {
            self.worker.save(trial.number, found_after, sighting, recurrence, cause)?;
            return Ok(Finding::New(failure.difference));
        }
        Ok(self.count_alike(self.faults.len() - 1, trial.number))
    }

    /// A fault that a method is taken to show again. One that it only resembles counts while time is short.
    fn earlier_fault(&self, method: &Method, failure: &Failure) -> Option<usize> {
        let has_time = self.investigating < self.shared.started.elapsed() / INVESTIGATION_SHARE;
        let forms = method.forms();
        self.faults.iter().position(|fault| {
            let is_within = fault.method.forms().is_subset(&forms) || !has_time && method.resembles(&fault.method);
            fault.failure == *failure && (failure.has_site() || is_within)
        })
    }

    fn count_alike(&mut self, fault: usize, number: u64) -> Finding {
        let Fault { failure, method, cause, known } = &self.faults[fault];
        self.steering.shun(method);
        if let Some(reason) = known {
            return Finding::Known(failure.difference, reason.clone());
        }
        if let Some(cases) = self.shared.report().alike(cause).filter(|cases| !cases.contains(&number)) {
            cases.push(number);
        }
        Finding::New(failure.difference)
    }

    fn recurs(&self, trial: &Trial, methods: &[usize], failure: &Failure) -> Result<Option<Outcome>> {
        for _ in 0..failure.tries() {
            if let Some(outcome) = self.fails(trial, methods, failure)? {
                return Ok(Some(outcome));
            }
        }
        Ok(None)
    }

    /// What the subject did, if it fails in that way by the end of these methods.
    fn fails(&self, trial: &Trial, methods: &[usize], failure: &Failure) -> Result<Option<Outcome>> {
        let mut subject = self.shared.fresh.subject;
        if failure.difference == Difference::Hang {
            subject.timeout *= PATIENCE;
        }
        let run = trial.bench.run(subject, methods)?;
        let again = match run.digests.get(methods.len() - 1) {
            Some(digest) if Some(digest) == trial.expected[methods[methods.len() - 1]].as_ref() => None,
            Some(_) => Some(Failure::wrong_value()),
            None => run.failure(),
        };
        Ok(if again.as_ref() == Some(failure) { Some(run.outcome) } else { None })
    }

    /// Some methods of the whole program, and what the subject was seen to do with them.
    fn sighting(&self, trial: &Trial, methods: &[usize], failure: &Failure, seen: &Outcome) -> Result<Sighting> {
        let reference = trial.bench.run(self.shared.fresh.reference, methods)?.outcome;
        let mut subject = seen.clone();
        if failure.difference == Difference::Stdout {
            subject.stdout = bench::digests(seen, methods).concat().into();
        }
        Ok(Sighting {
            case: trial.bench.case_for(methods),
            difference: failure.difference,
            outcomes: Pair { subject, reference },
        })
    }

    /// A program of only these methods, if that still fails, and otherwise the whole.
    fn excerpt(&mut self, trial: &Trial, methods: &[usize], failure: &Failure, seen: &Outcome) -> Result<Sighting> {
        let program =
            Program { methods: methods.iter().map(|&method| trial.program.methods[method].clone()).collect() };
        match self.confirm(program.to_java(), &trial.setting, failure)? {
            Some(sighting) => {
                let smallest = self.shrink_together(program, sighting, &trial.setting, failure)?;
                self.without_idle_flags(smallest, failure)
            }
            None => self.sighting(trial, methods, failure, seen),
        }
    }
}
