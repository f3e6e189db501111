//! The outcomes that Java's memory model allows a litmus test.
//!
//! A *candidate* execution says which compare-and-sets succeed, in what order each variable's writes and the lock's
//! sections come, and which write each load sees. All candidates are listed, and one is allowed unless it breaks a rule:
//!
//! 1. *Happens-before* is program order, the order of the lock's sections, and an edge from a release to an acquire
//!    that sees it. A fence makes a release of the stores after it, or an acquire of the loads before it. It has no cycle.
//! 2. A load sees no write that it happens before, nor one that is overwritten by a write that happens before it.
//!    Unless a variable has plain accesses, nothing that happens later sees or makes an earlier value.
//! 3. An update sees the write just before its own.
//! 4. The accesses of wholly volatile variables have one order that agrees with each thread's, and so have full fences.
//!
//! For volatile, atomic and locked accesses, that leaves exactly the interleavings. Where the documents of `VarHandle`
//! are silent, as on a variable that has volatile and weaker accesses, the rules allow more. So a JVM that breaks one
//! is wrong, on any processor.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::litmus::{Access, Action, Fence, INCREMENT, Litmus, Mode, Operation};
use super::relation::Relation;

/// What each access gave, actor by actor, and then the last values of the observed variables.
pub type Values = Vec<i32>;

impl Litmus {
    /// The test must be [settled](Litmus::settled).
    pub fn allowed(&self) -> BTreeSet<Values> {
        let events = Events::of(self);
        let paths = Paths::of(&events);
        let mut allowed = BTreeSet::new();
        let tries = events.all(|access| matches!(access.operation, Operation::CompareAndSet(_)));
        for failing in tries.into_iter().powerset() {
            let writes = |variable| {
                let mut writes = events.all(|access| access.variable == variable && access.operation.may_write());
                writes.retain(|write| !failing.contains(write));
                writes
            };
            let orders = (0..self.variables.len()).map(|variable| match writes(variable) {
                writes if self.is_coherent(variable) => {
                    let orders = writes.iter().copied().permutations(writes.len());
                    orders.filter(|order| events.keeps_program_order(order)).collect()
                }
                writes => vec![writes],
            });
            for orders in orders.collect::<Vec<Vec<_>>>().into_iter().multi_cartesian_product() {
                if let Some(candidate) = Candidate::new(&events, &failing, orders) {
                    candidate.add_outcomes(&paths, &mut allowed);
                }
            }
        }
        allowed
    }
}

/// A test's steps, numbered. The first events set the variables to 0, and the last ones load those that are observed.
struct Events<'a> {
    test: &'a Litmus,
    actions: Vec<Action>,
    program_order: Relation,
    /// The first and last event of each stretch that holds the lock.
    sections: Vec<(usize, usize)>,
}

impl<'a> Events<'a> {
    fn of(test: &'a Litmus) -> Events<'a> {
        // Event `n` sets variable `n`. It comes before all else, which `overwrites` says.
        let (mut actions, mut program_order) = (vec![Action::Pause; test.variables.len()], Relation::default());
        let mut sections = Vec::new();
        for steps in &test.actors {
            let first = actions.len();
            for stretch in steps.chunk_by(|step, next| step.locked == next.locked) {
                if stretch[0].locked {
                    sections.push((actions.len(), actions.len() + stretch.len() - 1));
                }
                for step in stretch {
                    (first..actions.len()).for_each(|earlier| program_order.add(earlier, actions.len()));
                    actions.push(step.action);
                }
            }
        }
        let joined = actions.len();
        for variable in test.observed() {
            (0..joined).for_each(|event| program_order.add(event, actions.len()));
            actions.push(Action::Access(Access { variable, operation: Operation::Load, mode: Mode::Plain, value: 0 }));
        }
        Events { test, actions, program_order, sections }
    }

    fn accesses(&self) -> impl Iterator<Item = (usize, Access)> {
        self.actions.iter().enumerate().filter_map(|(event, action)| match action {
            Action::Access(access) => Some((event, *access)),
            _ => None,
        })
    }

    fn all(&self, wanted: impl Fn(Access) -> bool) -> Vec<usize> {
        self.accesses().filter(|&(_, access)| wanted(access)).map(|(event, _)| event).collect()
    }

    fn access(&self, event: usize) -> Access {
        match self.actions[event] {
            Action::Access(access) => access,
            other => unreachable!("{other:?} neither reads nor writes"),
        }
    }

    fn keeps_program_order(&self, order: &[usize]) -> bool {
        order.iter().tuple_combinations().all(|(&earlier, &later)| !self.program_order.has(later, earlier))
    }

    fn fences(&self, kinds: &[Fence]) -> Relation {
        let is_wanted = |&event: &usize| matches!(self.actions[event], Action::Fence(kind) if kinds.contains(&kind));
        Relation::identity((0..self.actions.len()).filter(is_wanted))
    }

    fn only(&self, wanted: impl Fn(Access) -> bool) -> Relation {
        Relation::identity(self.all(wanted))
    }
}

/// The relations that all executions of a test share.
struct Paths {
    /// To a write from what it releases, and from a load to what it acquires for.
    release: Relation,
    acquire: Relation,
    /// The same with the two weakest fences, which order only a store before the one with a load after the other.
    weak_release: Relation,
    weak_acquire: Relation,
    /// The accesses of coherent variables and of wholly volatile ones, and the full fences.
    coherent: Relation,
    volatile: Relation,
    full: Relation,
}

impl Paths {
    fn of(events: &Events) -> Paths {
        let (test, order) = (events.test, events.program_order);
        let ordered = events.only(|access| access.mode >= Mode::Ordered);
        let release = ordered | events.fences(&[Fence::Release, Fence::Full]).then(order);
        let acquire = ordered | order.then(events.fences(&[Fence::Acquire, Fence::Full]));
        let stores = events.only(|access| access.operation == Operation::Store);
        let loads = events.only(|access| !access.operation.may_write());
        Paths {
            release,
            acquire,
            weak_release: stores.then(order).then(events.fences(&[Fence::StoreStore]).then(order) | release),
            weak_acquire: (order.then(events.fences(&[Fence::LoadLoad])) | acquire).then(order).then(loads),
            coherent: events.only(|access| test.is_coherent(access.variable)),
            volatile: events.only(|access| test.accesses_of(access.variable).all(|it| it.mode == Mode::Volatile)),
            full: events.fences(&[Fence::Full]),
        }
    }
}

/// An execution whose writes are settled, and whose loads are not yet.
struct Candidate<'a> {
    events: &'a Events<'a>,
    /// The compare-and-sets that only load.
    failing: &'a [usize],
    /// Each variable's writes. Their order means nothing unless it is coherent.
    orders: Vec<Vec<usize>>,
    /// What each event writes.
    written: Vec<i32>,
}

impl<'a> Candidate<'a> {
    /// `None` if a compare-and-set could not succeed in its place.
    fn new(events: &'a Events<'a>, failing: &'a [usize], orders: Vec<Vec<usize>>) -> Option<Candidate<'a>> {
        let mut written = vec![0; events.actions.len()];
        for order in &orders {
            let mut value = 0;
            for &write in order {
                let access = events.access(write);
                value = match access.operation {
                    Operation::GetAndAdd => value + INCREMENT,
                    Operation::CompareAndSet(expected) if expected != value => return None,
                    _ => access.value,
                };
                written[write] = value;
            }
        }
        Some(Candidate { events, failing, orders, written })
    }

    /// The writes that an access may see, as far as their values and its own thread say.
    fn sources(&self, read: usize) -> Vec<usize> {
        let Access { variable, operation, .. } = self.events.access(read);
        let mut writes = [&[variable], &self.orders[variable][..]].concat();
        match operation {
            Operation::Await => writes.retain(|&write| self.written[write] != 0),
            Operation::CompareAndSet(expected) if self.failing.contains(&read) => {
                writes.retain(|&write| self.written[write] != expected);
            }
            _ if let Some(place) = writes.iter().position(|&write| write == read) => writes = vec![writes[place - 1]],
            _ => {}
        }
        let order = self.events.program_order;
        let is_hidden_by = |write, own| (write == variable || order.has(write, own)) && order.has(own, read);
        writes.retain(|&write| {
            !order.has(read, write) && !self.orders[variable].iter().any(|&own| is_hidden_by(write, own))
        });
        writes
    }

    fn add_outcomes(&self, paths: &Paths, allowed: &mut BTreeSet<Values>) {
        let reads = self.events.all(|access| access.operation != Operation::Store);
        for sources in reads.iter().map(|&read| self.sources(read)).multi_cartesian_product() {
            let (mut values, mut reads_from) = (Values::new(), Relation::default());
            for (&read, &source) in reads.iter().zip(&sources) {
                reads_from.add(source, read);
                values.push(match self.events.access(read).operation {
                    Operation::CompareAndSet(_) => i32::from(!self.failing.contains(&read)),
                    _ => self.written[source],
                });
            }
            let mut lock_orders = self.events.sections.iter().permutations(self.events.sections.len());
            if !allowed.contains(&values) && lock_orders.any(|sections| self.is_allowed(paths, reads_from, &sections)) {
                allowed.insert(values);
            }
        }
    }

    fn is_allowed(&self, paths: &Paths, reads_from: Relation, sections: &[&(usize, usize)]) -> bool {
        let (&Paths { coherent, volatile, full, .. }, order) = (paths, self.events.program_order);
        let mut happens_before = order | paths.release.then(reads_from).then(paths.acquire);
        for (&&(_, unlock), &&(lock, _)) in sections.iter().tuple_windows() {
            happens_before.add(unlock, lock);
        }
        let happens_before = happens_before.closure();
        if happens_before.has_loop() {
            return false;
        }

        let overwrites = self.overwrites(happens_before, coherent);
        let misses = reads_from.inverse().then(overwrites).without_loops();
        let communicates = reads_from | overwrites | misses;
        let extended = communicates | communicates.then(reads_from);
        let before = happens_before | paths.weak_release.then(reads_from).then(paths.weak_acquire);
        if before.then(reads_from | misses | coherent.then(extended)).has_loop() {
            return false;
        }

        let volatile_order = volatile.then(order | communicates).then(volatile);
        let fence_order = full.then(order | order.then(extended).then(order)).then(full);
        !volatile_order.closure().has_loop() && !fence_order.closure().has_loop()
    }

    /// From each write to those that are known to come after it.
    fn overwrites(&self, happens_before: Relation, coherent: Relation) -> Relation {
        let mut overwrites = Relation::default();
        for (variable, order) in self.orders.iter().enumerate() {
            for (place, &later) in order.iter().enumerate() {
                overwrites.add(variable, later);
                for (other_place, &earlier) in order.iter().enumerate() {
                    if happens_before.has(earlier, later) || coherent.has(later, later) && other_place < place {
                        overwrites.add(earlier, later);
                    }
                }
            }
        }
        overwrites
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::super::litmus::{Lock, Step, Storage};
    use super::*;
    use crate::generators::dice::Dice;

    /// Actors are between bars. `Wx` and `Rx` store and load, with the mode after a dot; `+x` adds; `[` marks a locked step.
    fn parse(text: &str) -> Litmus {
        let step = |word: &str| {
            let (name, mode) =
                word.trim_start_matches('[').split_once('.').unwrap_or((word.trim_start_matches('['), "plain"));
            let modes =
                [("plain", Mode::Plain), ("opaque", Mode::Opaque), ("ra", Mode::Ordered), ("v", Mode::Volatile)];
            let mode = modes.iter().find(|(word, _)| *word == mode).unwrap().1;
            let access = |operation| {
                Action::Access(Access { variable: usize::from(name.ends_with('y')), operation, mode, value: 0 })
            };
            let action = match name {
                "Wx" | "Wy" => access(Operation::Store),
                "Rx" | "Ry" => access(Operation::Load),
                "+x" => access(Operation::GetAndAdd),
                "acquire" => Action::Fence(Fence::Acquire),
                "release" => Action::Fence(Fence::Release),
                "loads" => Action::Fence(Fence::LoadLoad),
                "stores" => Action::Fence(Fence::StoreStore),
                "full" => Action::Fence(Fence::Full),
                _ => panic!("{name} is no step"),
            };
            Step { action, locked: word.starts_with('[') }
        };
        let actors = text.split('|').map(|steps| steps.split_whitespace().map(step).collect()).collect();
        Litmus { variables: vec![Storage::Atomic; 2], actors, lock: Lock::Monitor, is_spread: false, is_virtual: false }
            .settled()
    }

    #[rstest]
    #[case::message_by_plain_flag("Wx Wy | Ry Rx", &[1, 0], true)]
    #[case::message_by_opaque_flag("Wx Wy.opaque | Ry.opaque Rx", &[1, 0], true)]
    #[case::message_by_release("Wx Wy.ra | Ry.ra Rx", &[1, 0], false)]
    #[case::message_without_acquire("Wx Wy.ra | Ry.opaque Rx", &[1, 0], true)]
    #[case::message_by_fences("Wx release Wy | Ry acquire Rx", &[1, 0], false)]
    #[case::message_by_weak_fences("Wx stores Wy | Ry loads Rx", &[1, 0], false)]
    #[case::message_by_swapped_fences("Wx loads Wy | Ry stores Rx", &[1, 0], true)]
    #[case::store_buffers_by_release("Wx.ra Ry.ra | Wy.ra Rx.ra", &[0, 0], true)]
    #[case::store_buffers_by_volatile("Wx.v Ry.v | Wy.v Rx.v", &[0, 0], false)]
    #[case::store_buffers_by_fences("Wx full Ry | Wy full Rx", &[0, 0], false)]
    #[case::store_buffers_by_one_fence("Wx full Ry | Wy release Rx", &[0, 0], true)]
    #[case::load_buffers("Rx Wy | Ry Wx", &[1, 1], true)]
    #[case::load_buffers_by_weak_fences("Rx stores Wy | Ry loads Wx", &[1, 1], true)]
    #[case::load_buffers_by_release("Rx.ra Wy.ra | Ry.ra Wx.ra", &[1, 1], false)]
    #[case::plain_loads_go_back("Wx | Rx Rx", &[1, 0], true)]
    #[case::opaque_loads_go_back("Wx.opaque | Rx.opaque Rx.opaque", &[1, 0], false)]
    #[case::two_orders_by_acquire("Wx.ra | Wy.ra | Rx.ra Ry.ra | Ry.ra Rx.ra", &[1, 0, 1, 0], true)]
    #[case::two_orders_by_volatile("Wx.v | Wy.v | Rx.v Ry.v | Ry.v Rx.v", &[1, 0, 1, 0], false)]
    #[case::lost_update("+x | +x", &[0, 0, 10], false)]
    #[case::half_a_section("[Wx [Wy | [Rx [Ry", &[1, 0], false)]
    #[case::half_a_section_without_the_lock("[Wx [Wy | Ry Rx", &[1, 0], true)]
    fn classic_tests_have_their_known_answers(#[case] text: &str, #[case] outcome: &[i32], #[case] is_allowed: bool) {
        assert_eq!(parse(text).allowed().contains(outcome), is_allowed);
    }

    /// Runs the steps in every order on one memory, and knows nothing of the rules above.
    fn interleavings(test: &Litmus) -> BTreeSet<Values> {
        let lengths: Vec<_> = test.actors.iter().map(Vec::len).collect();
        let run = |schedule: Vec<usize>| {
            let (mut memory, mut seen) = (vec![0; test.variables.len()], vec![Vec::new(); lengths.len()]);
            let (mut places, mut holder) = (vec![0; lengths.len()], None);
            for actor in schedule {
                let step = test.actors[actor][places[actor]];
                places[actor] += 1;
                if step.locked {
                    if holder.is_some_and(|holder| holder != actor) {
                        return None;
                    }
                    holder = test.actors[actor].get(places[actor]).filter(|next| next.locked).map(|_| actor);
                }
                let Action::Access(Access { variable, operation, value, .. }) = step.action else { continue };
                let old = memory[variable];
                let (result, new) = match operation {
                    Operation::Await if old == 0 => return None,
                    Operation::Load | Operation::Await => (Some(old), old),
                    Operation::Store => (None, value),
                    Operation::GetAndAdd => (Some(old), old + INCREMENT),
                    Operation::GetAndSet => (Some(old), value),
                    Operation::CompareAndSet(expected) if expected == old => (Some(1), value),
                    Operation::CompareAndSet(_) => (Some(0), old),
                };
                memory[variable] = new;
                seen[actor].extend(result);
            }
            Some(seen.concat().into_iter().chain(test.observed().map(|variable| memory[variable])).collect())
        };
        super::super::schedules(&lengths).into_iter().filter_map(run).collect()
    }

    #[test]
    fn every_interleaving_is_allowed_and_for_volatiles_nothing_else() {
        for seed in 0..60 {
            let mut test = Litmus::draw(&mut Dice::new(seed), true, false);
            for steps in &mut test.actors {
                steps.retain(|step| matches!(step.action, Action::Access(_)));
            }
            assert!(interleavings(&test.settled()).is_subset(&test.settled().allowed()), "{test:?}");
            test.variables.fill(Storage::Updater);
            test.actors.iter_mut().flatten().for_each(|step| step.locked = false);
            assert_eq!(interleavings(&test.settled()), test.settled().allowed(), "{test:?}");
        }
    }
}
