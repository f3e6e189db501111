//! Litmus tests: a few loads, stores, updates and fences for each thread, on one to three variables.

use super::aim::Aim;
use crate::generators::dice::Dice;
use crate::generators::reduce::{Editor, Reduce};

/// More accesses than this make a forbidden outcome no likelier, and the allowed ones dear to list.
const MOST_ACCESSES: usize = 8;

/// The same goes for the writes of one variable.
const MOST_WRITES: usize = 3;

/// What `getAndAdd` adds. Stores count from 1, so a sum tells what went into it.
pub const INCREMENT: i32 = 10;

#[derive(Clone, Debug)]
pub struct Litmus {
    pub variables: Vec<Storage>,
    pub actors: Vec<Vec<Step>>,
    pub lock: Lock,
    /// Whether the variables are on different cache lines. A load of one may then wait while the other changes.
    pub is_spread: bool,
    pub is_virtual: bool,
}

/// Where a variable lives, which decides how it can be accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Each with its primitive type.
    Field(&'static str),
    Volatile(&'static str),
    FieldHandle(&'static str),
    /// Variables of one type share an array.
    Element(&'static str),
    Atomic,
    Updater,
    /// The final field of an object that is published by a plain store.
    FinalBox,
    /// The plain field of an object that is published by a volatile store.
    VolatileBox,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    Monitor,
    Reentrant,
    Fair,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub action: Action,
    /// Neighbours that hold the test's lock hold it throughout.
    pub locked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Access(Access),
    Fence(Fence),
    /// Arithmetic, which gives another thread time and is no barrier to a compiler.
    Pause,
    /// A virtual thread may go on with another carrier.
    Yield,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub variable: usize,
    pub operation: Operation,
    pub mode: Mode,
    /// What it writes. No two accesses of a variable write the same.
    pub value: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Load,
    /// Loads until the variable is not 0.
    Await,
    Store,
    GetAndAdd,
    GetAndSet,
    /// With the value that it expects.
    CompareAndSet(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Plain,
    Opaque,
    /// Acquire for a load, and release for a store.
    Ordered,
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fence {
    LoadLoad,
    StoreStore,
    Acquire,
    Release,
    Full,
}

impl Operation {
    pub fn is_update(self) -> bool {
        matches!(self, Operation::GetAndAdd | Operation::GetAndSet | Operation::CompareAndSet(_))
    }

    pub fn may_write(self) -> bool {
        self == Operation::Store || self.is_update()
    }
}

impl Storage {
    /// The only mode that it offers, if it has no choice.
    fn mode(self) -> Option<Mode> {
        match self {
            Storage::Field(_) | Storage::FinalBox => Some(Mode::Plain),
            Storage::Volatile(_) | Storage::Updater | Storage::VolatileBox => Some(Mode::Volatile),
            Storage::FieldHandle(_) | Storage::Element(_) | Storage::Atomic => None,
        }
    }

    fn has_updates(self) -> bool {
        self.mode().is_none() || self == Storage::Updater
    }
}

impl Litmus {
    /// Draws until the test could show some mistake. Java 8 has no modes and no fences.
    pub fn draw(dice: &mut Dice, has_modes: bool, is_virtual: bool) -> Litmus {
        let aim = dice.weighted(Aim::WEIGHTED.into_iter());
        loop {
            let litmus = Litmus::draw_any(dice, has_modes, is_virtual);
            let is_small = (0..litmus.variables.len()).all(|variable| litmus.writes_of(variable) <= MOST_WRITES);
            if is_small && aim.shows_in(&litmus.settled()) {
                return litmus;
            }
        }
    }

    fn draw_any(dice: &mut Dice, has_modes: bool, is_virtual: bool) -> Litmus {
        let count = dice.pick(&[1, 2, 2, 2, 2, 3]);
        let variables = (0..count).map(|_| draw_storage(dice, has_modes)).collect();
        // Most tests keep to one discipline, as programs do.
        let modes = dice.pick(&[
            &[Mode::Volatile][..],
            &[Mode::Ordered],
            &[Mode::Plain, Mode::Opaque],
            &[Mode::Plain, Mode::Opaque, Mode::Ordered, Mode::Volatile],
        ]);
        let (has_fences, has_lock) = (has_modes && dice.one_in(2), dice.one_in(5));
        let mut actors = vec![Vec::new(); dice.pick(&[2, 2, 2, 2, 2, 2, 3, 3, 4])];
        let longest = MOST_ACCESSES / actors.len();
        for steps in &mut actors {
            // A thread mostly writes or mostly reads, as often as it does both.
            let (loads, stores) = dice.pick(&[(1, 12), (12, 1), (6, 6), (6, 6)]);
            let length = (1 + dice.below(longest)).max(1 + dice.below(longest));
            let mut locked = false;
            for index in 0..length {
                locked = has_lock && locked != dice.one_in(if locked { 5 } else { 2 });
                if index > 0 && has_fences && !dice.one_in(3) {
                    let fences = [Fence::LoadLoad, Fence::StoreStore, Fence::Acquire, Fence::Release, Fence::Full];
                    let fitting = if loads > stores {
                        Fence::Acquire
                    } else if loads < stores {
                        Fence::Release
                    } else {
                        Fence::Full
                    };
                    let fence = if dice.one_in(3) { dice.pick(&fences) } else { fitting };
                    steps.push(Step { action: Action::Fence(fence), locked });
                }
                if index > 0 && dice.one_in(5) {
                    steps.push(Step { action: if is_virtual { Action::Yield } else { Action::Pause }, locked });
                }
                let operations = [
                    (loads * 3, Operation::Load),
                    (loads, Operation::Await),
                    (stores * 4, Operation::Store),
                    (2, Operation::GetAndAdd),
                    (2, Operation::GetAndSet),
                    (3, Operation::CompareAndSet(dice.pick(&[0, 0, 1]))),
                ];
                let operation = dice.weighted(operations.into_iter());
                let access = Access { variable: dice.below(count), operation, mode: dice.pick(modes), value: 0 };
                steps.push(Step { action: Action::Access(access), locked });
            }
        }
        let lock =
            dice.pick(&[Lock::Monitor, Lock::Monitor, Lock::Monitor, Lock::Reentrant, Lock::Reentrant, Lock::Fair]);
        Litmus { variables, actors, lock, is_spread: !dice.one_in(4), is_virtual }
    }

    /// Each access, with its actor.
    pub fn accesses(&self) -> impl Iterator<Item = (usize, Access)> {
        let steps =
            self.actors.iter().enumerate().flat_map(|(actor, steps)| steps.iter().map(move |step| (actor, step)));
        steps.filter_map(|(actor, step)| match step.action {
            Action::Access(access) => Some((actor, access)),
            _ => None,
        })
    }

    pub fn accesses_of(&self, variable: usize) -> impl Iterator<Item = Access> {
        self.accesses().map(|(_, access)| access).filter(move |access| access.variable == variable)
    }

    fn writes_of(&self, variable: usize) -> usize {
        self.accesses_of(variable).filter(|access| access.operation.may_write()).count()
    }

    /// The variables whose last value is part of an outcome. With one write, there is nothing to learn.
    pub fn observed(&self) -> impl Iterator<Item = usize> {
        (0..self.variables.len()).filter(|&variable| self.writes_of(variable) > 1)
    }

    /// The nearest test that is valid Java and always ends. So any list of steps will do, and any may be dropped.
    pub fn settled(&self) -> Litmus {
        let mut settled = self.clone();
        let mut written = vec![0; self.variables.len()];
        for step in settled.actors.iter_mut().flatten() {
            let Action::Access(access) = &mut step.action else { continue };
            let storage = self.variables[access.variable];
            if access.operation.is_update() && !storage.has_updates() {
                access.operation = Operation::Store;
            }
            // An update is atomic only against accesses that are.
            let is_updated = self.accesses_of(access.variable).any(|other| other.operation.is_update());
            let least = if is_updated { Mode::Opaque } else { Mode::Plain };
            let asked = if access.operation.is_update() { Mode::Volatile } else { access.mode.max(least) };
            access.mode = storage.mode().unwrap_or(asked);
            written[access.variable] += i32::from(access.operation.may_write());
            access.value = written[access.variable];
        }

        // Only the last actor waits, and only for a store that it is bound to see. A virtual thread that spins could
        // keep the only carrier.
        let last = self.actors.len() - 1;
        let before = settled.clone();
        for (actor, steps) in settled.actors.iter_mut().enumerate() {
            for step in steps {
                let Action::Access(access) = &mut step.action else { continue };
                let is_stored = |(by, other): (usize, Access)| {
                    by != last && other.variable == access.variable && other.operation == Operation::Store
                };
                let comes = before.accesses().any(is_stored) && before.is_coherent(access.variable);
                let may_wait = comes && actor == last && !step.locked && !self.is_virtual;
                if access.operation == Operation::Await && !may_wait {
                    access.operation = Operation::Load;
                }
            }
        }
        settled
    }

    /// Whether all threads see a variable's writes in one order. Plain accesses promise less.
    pub fn is_coherent(&self, variable: usize) -> bool {
        self.accesses_of(variable).all(|access| access.mode >= Mode::Opaque)
    }
}

fn draw_storage(dice: &mut Dice, has_modes: bool) -> Storage {
    let of = dice.pick(&["int", "int", "int", "long", "long", "short", "byte"]);
    let modern = usize::from(has_modes);
    let storages = [
        (4, Storage::Field(of)),
        (6, Storage::Volatile(of)),
        (4 * modern, Storage::FieldHandle(of)),
        (4 * modern, Storage::Element(of)),
        (3 * modern, Storage::Atomic),
        (1, Storage::Updater),
        (1, Storage::FinalBox),
        (1, Storage::VolatileBox),
    ];
    dice.weighted(storages.into_iter())
}

impl Reduce for Litmus {
    fn offer_edits(&mut self, editor: &mut Editor) {
        if self.actors.len() > 2 {
            editor.thin_to_one(&mut self.actors);
        }
        editor.reset(&mut self.is_virtual, false);
        for steps in &mut self.actors {
            // A pause goes last, since the fault is rarer without it.
            for index in (0..steps.len()).rev() {
                if steps[index].action != Action::Pause && editor.accepts() {
                    steps.remove(index);
                }
            }
        }
        for storage in &mut self.variables {
            if *storage != Storage::Field("int") {
                editor.reset(storage, Storage::Volatile("int"));
            }
            editor.reset(storage, Storage::Field("int"));
        }
        editor.reset(&mut self.lock, Lock::Monitor);
        for step in self.actors.iter_mut().flatten() {
            editor.reset(&mut step.locked, false);
        }
        for steps in &mut self.actors {
            if steps.iter().any(|step| step.action == Action::Pause) && editor.accepts() {
                steps.retain(|step| step.action != Action::Pause);
            }
        }
    }
}
