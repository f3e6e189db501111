//! The mistakes that a compiler makes with memory order. Each litmus test is drawn so that it can show one.

use super::litmus::{Access, Action, Litmus, Mode, Operation, Storage};

#[derive(Clone, Copy, Debug)]
pub enum Aim {
    /// Modes, fences and locks are ignored.
    Reordering,
    /// A load is given the value that its thread last loaded or stored there.
    ReusedValue,
    /// A store is dropped, since its thread soon overwrites it.
    DroppedStore,
    /// An object is published before its final field is set.
    EarlyPublication,
}

impl Aim {
    pub const WEIGHTED: [(usize, Aim); 4] =
        [(8, Aim::Reordering), (7, Aim::ReusedValue), (4, Aim::DroppedStore), (1, Aim::EarlyPublication)];

    /// Whether this mistake could give the settled test a forbidden outcome.
    pub fn shows_in(self, test: &Litmus) -> bool {
        match self {
            Aim::Reordering => test.allowed() != careless(test).allowed(),
            Aim::ReusedValue => repeats(test, Operation::Load).any(|(first, second)| reuse_shows(test, first, second)),
            Aim::DroppedStore => repeats(test, Operation::Store).any(|(first, _)| drop_shows(test, first)),
            Aim::EarlyPublication => test.accesses().any(|(reader, load)| {
                let publishes = |(writer, store): (usize, Access)| {
                    writer != reader && store.variable == load.variable && store.operation == Operation::Store
                };
                let is_final = test.variables[load.variable] == Storage::FinalBox;
                is_final && load.operation == Operation::Load && test.accesses().any(publishes)
            }),
        }
    }
}

fn careless(test: &Litmus) -> Litmus {
    let mut careless = test.clone();
    for step in careless.actors.iter_mut().flatten() {
        step.locked = false;
        match &mut step.action {
            Action::Access(access) if test.accesses_of(access.variable).any(|it| it.operation.is_update()) => {
                access.mode = Mode::Opaque;
            }
            Action::Access(access) => access.mode = Mode::Plain,
            other => *other = Action::Pause,
        }
    }
    careless
}

/// The places, among all accesses, of each such operation and of its thread's last load or store of the same variable.
fn repeats(test: &Litmus, operation: Operation) -> impl Iterator<Item = (usize, usize)> {
    let accesses: Vec<_> = test.accesses().collect();
    (0..accesses.len()).filter_map(move |second| {
        let (actor, access) = accesses[second];
        let first =
            accesses[..second].iter().rposition(|&(by, other)| by == actor && other.variable == access.variable)?;
        let is_simple = matches!(accesses[first].1.operation, Operation::Load | Operation::Store);
        Some((first, second)).filter(|_| is_simple && access.operation == operation)
    })
}

fn reuse_shows(test: &Litmus, first: usize, second: usize) -> bool {
    let accesses: Vec<_> = test.accesses().map(|(_, access)| access).collect();
    let result_of =
        |place: usize| accesses[..place].iter().filter(|access| access.operation != Operation::Store).count();
    let allowed = test.allowed();
    allowed.iter().any(|outcome| {
        let mut wrong = outcome.clone();
        let is_store = accesses[first].operation == Operation::Store;
        wrong[result_of(second)] = if is_store { accesses[first].value } else { outcome[result_of(first)] };
        !allowed.contains(&wrong)
    })
}

fn drop_shows(test: &Litmus, place: usize) -> bool {
    let mut wrong = test.clone();
    let mut steps = wrong.actors.iter_mut().flatten().filter(|step| matches!(step.action, Action::Access(_)));
    match steps.nth(place) {
        Some(step) if matches!(step.action, Action::Access(Access { operation: Operation::Store, .. })) => {
            step.action = Action::Pause;
        }
        _ => return false,
    }
    // With a write less, a variable's last value may no longer be part of an outcome.
    let results = test.accesses().filter(|(_, access)| access.operation != Operation::Store).count();
    let allowed = test.allowed();
    wrong.allowed().iter().any(|outcome| allowed.iter().all(|other| other[..results] != outcome[..results]))
}
