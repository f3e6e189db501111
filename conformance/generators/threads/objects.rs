//! Tests of linearizability: threads call one or two objects of `java.util.concurrent`.
//!
//! The allowed outcomes are those of every interleaving of the calls, on a sequential model of each object. With two
//! objects, that also tests the order in time of calls on each, since only linearizable objects compose.

use std::collections::{BTreeMap, VecDeque};

use super::race::{Actor, Race};
use super::schedules;
use crate::generators::dice::Dice;
use crate::generators::reduce::{Editor, Reduce};

const NAMES: [&str; 2] = ["a", "b"];

/// More calls than this have too many interleavings.
const MOST_CALLS: usize = 7;

/// Keys that fall into one bin of a small hash table, and one that does not.
const KEYS: [i32; 4] = [1, 1, 17, 2];

#[derive(Debug, PartialEq)]
struct Library {
    class: &'static str,
    /// What follows the class's name in the field's type, and in the call of its constructor.
    parameters: &'static str,
    arguments: &'static str,
    model: Model,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Model {
    Map,
    Set,
    /// With its capacity.
    Queue(usize),
    Heap,
    Deque,
    Counter,
    /// With one permit.
    Semaphore,
    Future,
    /// Two plain fields that are written and read together, under a lock.
    Stamped,
    ReadWrite,
}

const fn library(class: &'static str, parameters: &'static str, arguments: &'static str, model: Model) -> Library {
    Library { class, parameters, arguments, model }
}

/// `ConcurrentLinkedDeque` is left out: calls at its two ends are known not to be linearizable.
const LIBRARIES: &[Library] = &[
    library("AtomicLong", "", "()", Model::Counter),
    library("ConcurrentHashMap", "<Integer, Integer>", "<>()", Model::Map),
    library("ConcurrentHashMap", "<Integer, Integer>", "<>(1)", Model::Map),
    library("ConcurrentSkipListMap", "<Integer, Integer>", "<>()", Model::Map),
    library("ConcurrentSkipListSet", "<Integer>", "<>()", Model::Set),
    library("CopyOnWriteArraySet", "<Integer>", "<>()", Model::Set),
    library("ConcurrentLinkedQueue", "<Integer>", "<>()", Model::Queue(usize::MAX)),
    library("LinkedBlockingQueue", "<Integer>", "<>()", Model::Queue(usize::MAX)),
    library("ArrayBlockingQueue", "<Integer>", "<>(2)", Model::Queue(2)),
    library("PriorityBlockingQueue", "<Integer>", "<>(1)", Model::Heap),
    library("LinkedBlockingDeque", "<Integer>", "<>()", Model::Deque),
    library("Semaphore", "", "(1)", Model::Semaphore),
    library("CompletableFuture", "<Integer>", "<>()", Model::Future),
    library("StampedLock", "", "()", Model::Stamped),
    library("StampedLock", "", "()", Model::Stamped),
    library("ReentrantReadWriteLock", "", "()", Model::ReadWrite),
];

impl Model {
    /// Its calls as Java, where `@` is the object, `K` a key and `V` a value. The first only looks.
    fn calls(self) -> &'static [&'static str] {
        match self {
            Model::Map => &[
                "@.get(K)",
                "@.put(K, V)",
                "@.putIfAbsent(K, V)",
                "@.remove(K)",
                "@.replace(K, V)",
                "@.merge(K, V, Integer::sum)",
                "@.computeIfAbsent(K, key -> V)",
            ],
            Model::Set => &["@.contains(K)", "@.add(K)", "@.add(K)", "@.remove(K)"],
            Model::Queue(_) | Model::Heap => &["@.peek()", "@.offer(V)", "@.offer(V)", "@.poll()", "@.poll()"],
            Model::Deque => &["@.peek()", "@.offer(V)", "@.offerFirst(V)", "@.poll()", "@.pollLast()"],
            Model::Counter => &["@.get()", "@.addAndGet(V)", "@.getAndSet(V)", "@.getAndUpdate(old -> old * 2 + 1)"],
            Model::Semaphore => &["@.availablePermits()", "@.tryAcquire()", "@.drainPermits()", "release(@)"],
            Model::Future => &["@.getNow(0)", "@.complete(V)"],
            Model::Stamped | Model::ReadWrite => &["read_@()", "write_@(V)"],
        }
    }

    /// What its calls need besides the object.
    fn members(self) -> &'static [&'static str] {
        match self {
            Model::Semaphore => &["static Object release(Semaphore permits) { permits.release(); return null; }"],
            Model::Stamped => &[
                "int @1, @2; Object write_@(int value) { long stamp = @.writeLock(); @1 = value; @2 = value; @.unlockWrite(stamp); return null; }",
                "int read_@() { for (;; Thread.yield()) { long stamp = @.tryOptimisticRead(); int both = @1 * 10 + @2; if (@.validate(stamp)) return both; } }",
            ],
            Model::ReadWrite => &[
                "int @1, @2; Object write_@(int value) { @.writeLock().lock(); @1 = value; @2 = value; @.writeLock().unlock(); return null; }",
                "int read_@() { @.readLock().lock(); int both = @1 * 10 + @2; @.readLock().unlock(); return both; }",
            ],
            _ => &[],
        }
    }
}

/// An object of any model.
#[derive(Clone, Default)]
struct State {
    entries: BTreeMap<i32, i32>,
    items: VecDeque<i32>,
    number: i32,
}

impl State {
    fn new(model: Model) -> State {
        State { number: i32::from(model == Model::Semaphore), ..State::default() }
    }

    /// What a call returns, as Java prints it.
    fn apply(&mut self, model: Model, &Call { text, key, value, .. }: &Call) -> String {
        let or_null = |result: Option<i32>| result.map_or("null".to_owned(), |result| result.to_string());
        let (old, number) = (self.entries.get(&key).copied(), self.number);
        let method = text.trim_start_matches("@.").split(['(', '_']).next().unwrap_or(text);
        match (model, method) {
            (Model::Map, "get") => or_null(old),
            (Model::Map, "put") => or_null(self.entries.insert(key, value)),
            (Model::Map, "remove") => or_null(self.entries.remove(&key)),
            (Model::Map, "putIfAbsent" | "replace") => {
                if old.is_some() == (method == "replace") {
                    self.entries.insert(key, value);
                }
                or_null(old)
            }
            (Model::Map, "merge") => {
                self.entries.entry(key).and_modify(|sum| *sum += value).or_insert(value).to_string()
            }
            (Model::Map, "computeIfAbsent") => self.entries.entry(key).or_insert(value).to_string(),
            (Model::Set, "contains") => old.is_some().to_string(),
            (Model::Set, "add") => self.entries.insert(key, 0).is_none().to_string(),
            (Model::Set, "remove") => self.entries.remove(&key).is_some().to_string(),
            (Model::Queue(capacity), "offer") if self.items.len() == capacity => false.to_string(),
            (_, "offer" | "offerFirst") => {
                let place = match model {
                    Model::Heap => self.items.partition_point(|&item| item < value),
                    _ if method == "offer" => self.items.len(),
                    _ => 0,
                };
                self.items.insert(place, value);
                true.to_string()
            }
            (_, "peek") => or_null(self.items.front().copied()),
            (_, "poll") => or_null(self.items.pop_front()),
            (_, "pollLast") => or_null(self.items.pop_back()),
            (_, "get" | "availablePermits" | "getNow") => number.to_string(),
            (_, "addAndGet") => self.set(number + value, number + value),
            (_, "getAndSet") => self.set(value, number),
            (_, "getAndUpdate") => self.set(number * 2 + 1, number),
            (_, "tryAcquire") => self.set((number - 1).max(0), number > 0),
            (_, "drainPermits") => self.set(0, number),
            (_, "release") => self.set(number + 1, "null"),
            (_, "complete") => self.set(if number == 0 { value } else { number }, number == 0),
            (_, "read") => (number * 10 + number).to_string(),
            (_, "write") => self.set(value, "null"),
            _ => unreachable!("{text} has no model"),
        }
    }

    fn set(&mut self, number: i32, result: impl ToString) -> String {
        self.number = number;
        result.to_string()
    }
}

#[derive(Clone, Debug)]
pub struct Calls {
    objects: Vec<&'static Library>,
    actors: Vec<Vec<Call>>,
    is_virtual: bool,
}

#[derive(Clone, Debug)]
struct Call {
    object: usize,
    text: &'static str,
    key: i32,
    value: i32,
}

impl Call {
    fn to_java(&self) -> String {
        let Call { object, text, key, value } = self;
        text.replace("(K", &format!("({key}")).replace('V', &value.to_string()).replace('@', NAMES[*object])
    }
}

impl Calls {
    /// Draws until the threads can affect each other.
    pub fn draw(dice: &mut Dice, is_virtual: bool) -> Calls {
        loop {
            let objects: Vec<_> = (0..dice.pick(&[1, 1, 2])).map(|_| &LIBRARIES[dice.below(LIBRARIES.len())]).collect();
            let mut actors = vec![Vec::new(); dice.pick(&[2, 2, 2, 3])];
            for index in 0..MOST_CALLS - dice.below(4) {
                let object = dice.below(objects.len());
                let (text, key) = (dice.pick(objects[object].model.calls()), dice.pick(&KEYS));
                let actor = index % actors.len();
                actors[actor].push(Call { object, text, key, value: index as i32 + 1 });
            }
            let calls = Calls { objects, actors, is_virtual };
            if calls.to_race().allowed.len() > 1 {
                return calls;
            }
        }
    }

    /// One look at each object that is used, once all actors have run.
    fn last_calls(&self) -> Vec<Call> {
        let first_of = |object| self.actors.iter().flatten().find(|call| call.object == object);
        let look = |call: &Call| Call { text: self.objects[call.object].model.calls()[0], ..call.clone() };
        (0..self.objects.len()).filter_map(first_of).map(look).collect()
    }

    pub fn to_race(&self) -> Race {
        let mut race = Race { is_virtual: self.is_virtual, ..Race::default() };
        let last_calls = self.last_calls();
        for call in &last_calls {
            let (Library { class, parameters, arguments, model }, name) =
                (self.objects[call.object], NAMES[call.object]);
            race.add_field(format!("final {class}{parameters} {name} = new {class}{arguments};"));
            model.members().iter().for_each(|member| race.add_member(member.replace('@', name)));
            race.features.insert(class);
            race.afterwards.push(call.to_java());
        }
        for calls in &self.actors {
            let mut actor = Actor::default();
            for call in calls {
                let statement = format!("{} = {};", race.new_result("Object", &mut actor), call.to_java());
                actor.statements.push(statement);
            }
            race.actors.push(actor);
        }

        let lengths: Vec<_> = self.actors.iter().map(Vec::len).collect();
        for schedule in schedules(&lengths) {
            let mut states: Vec<_> = self.objects.iter().map(|library| State::new(library.model)).collect();
            let mut apply = |call: &Call| states[call.object].apply(self.objects[call.object].model, call);
            let mut results = vec![Vec::new(); self.actors.len()];
            for actor in schedule {
                let result = apply(&self.actors[actor][results[actor].len()]);
                results[actor].push(result);
            }
            results.push(last_calls.iter().map(apply).collect());
            race.allowed.insert(format!("[{}]", results.concat().join(", ")));
        }
        race
    }
}

impl Reduce for Calls {
    fn offer_edits(&mut self, editor: &mut Editor) {
        if self.actors.len() > 2 {
            editor.thin_to_one(&mut self.actors);
        }
        editor.reset(&mut self.is_virtual, false);
        self.actors.iter_mut().for_each(|calls| editor.thin_to_one(calls));
    }
}
