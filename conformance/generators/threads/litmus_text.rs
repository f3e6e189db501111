//! Writes a litmus test as Java.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::litmus::{Access, Action, Fence, INCREMENT, Litmus, Lock, Mode, Operation, Step, Storage};
use super::race::{Actor, Race};

const NAMES: [&str; 3] = ["x", "y", "z"];

/// Rounds of a pause. It then lasts about as long as a cache line takes to reach another core.
const PAUSE_ROUNDS: u32 = 60;

const CACHE_LINE: usize = 64;

const FIELD_HANDLE: &str = "static VarHandle handle(String name, Class<?> type) { \
    try { return MethodHandles.lookup().findVarHandle(Race.class, name, type); } \
    catch (ReflectiveOperationException e) { throw new AssertionError(e); } }";

/// The test must be [settled](Litmus::settled).
pub fn write(test: &Litmus) -> Race {
    let mut race = Race { is_virtual: test.is_virtual, ..Race::default() };
    for variable in (0..test.variables.len()).filter(|&variable| test.accesses_of(variable).next().is_some()) {
        if test.is_spread && !race.fields.is_empty() {
            race.fields.extend(padding(test.variables[variable], NAMES[variable]));
        }
        declare(&mut race, test, variable);
    }
    for steps in &test.actors {
        let mut actor = Actor::default();
        for stretch in steps.chunk_by(|step, next| step.locked == next.locked) {
            let statements: Vec<_> = stretch.iter().map(|step| statement(test, step, &mut race, &mut actor)).collect();
            let statements = statements.join(" ");
            actor.statements.push(if stretch[0].locked {
                locked(test.lock, &statements, &mut race)
            } else {
                statements
            });
        }
        race.actors.push(actor);
    }
    for variable in test.observed() {
        let last = Access { variable, operation: Operation::Load, mode: Mode::Volatile, value: 0 };
        race.afterwards.push(expression(test, last));
    }
    race.allowed = test.allowed().iter().map(|values| format!("{values:?}")).collect::<BTreeSet<_>>();
    race
}

/// What fills a cache line before a variable. JVMs keep fields of one size in their order, and new objects too.
fn padding(storage: Storage, name: &str) -> Option<String> {
    let (of, count) = match storage {
        Storage::Element(_) => return None,
        Storage::Atomic => {
            return Some(format!("final byte[] before{} = new byte[{CACHE_LINE}];", name.to_uppercase()));
        }
        Storage::Field("long") | Storage::Volatile("long") | Storage::FieldHandle("long") => ("long", CACHE_LINE / 8),
        _ => ("int", CACHE_LINE / 4),
    };
    Some(format!("{of} {};", (1..count).map(|number| format!("{name}{number}")).join(", ")))
}

/// How far apart variables are in an array.
fn stride(test: &Litmus, of: &str) -> usize {
    match of {
        _ if !test.is_spread => 1,
        "long" => CACHE_LINE / 8,
        "int" => CACHE_LINE / 4,
        "short" => CACHE_LINE / 2,
        _ => CACHE_LINE,
    }
}

fn declare(race: &mut Race, test: &Litmus, variable: usize) {
    let (storage, name) = (test.variables[variable], NAMES[variable]);
    let upper = name.to_uppercase();
    let (feature, field, member) = match storage {
        Storage::Field(of) => ("plain field", format!("{of} {name};"), None),
        Storage::Volatile(of) => ("volatile field", format!("volatile {of} {name};"), None),
        Storage::FieldHandle(of) => {
            let field = format!("{of} {name}; static final VarHandle {upper} = handle(\"{name}\", {of}.class);");
            ("VarHandle of a field", field, Some(FIELD_HANDLE.to_owned()))
        }
        Storage::Element(of) => {
            let upper = of.to_uppercase();
            let handle =
                format!("static final VarHandle {upper}S = MethodHandles.arrayElementVarHandle({of}[].class);");
            (
                "VarHandle of an array",
                format!("final {of}[] {of}s = new {of}[{}];", (test.variables.len() - 1) * stride(test, of) + 1),
                Some(handle),
            )
        }
        Storage::Atomic => ("AtomicInteger", format!("final AtomicInteger {name} = new AtomicInteger();"), None),
        Storage::Updater => {
            let class = "AtomicIntegerFieldUpdater";
            let updater = format!("static final {class}<Race> {upper} = {class}.newUpdater(Race.class, \"{name}\");");
            ("field updater", format!("volatile int {name};"), Some(updater))
        }
        Storage::FinalBox => ("final field", format!("Sealed {name};"), Some(box_class("Sealed", "final int"))),
        Storage::VolatileBox => ("published object", format!("volatile Open {name};"), Some(box_class("Open", "int"))),
    };
    race.features.insert(feature);
    race.add_field(field);
    member.into_iter().for_each(|member| race.add_member(member));
}

/// No object counts as 0, and one whose field has not arrived as -1.
fn box_class(name: &str, field: &str) -> String {
    format!(
        "static class {name} {{ {field} value; {name}(int value) {{ this.value = value + 1; }} \
        static int open({name} box) {{ return box == null ? 0 : box.value - 1; }} }}"
    )
}

fn locked(lock: Lock, statements: &str, race: &mut Race) -> String {
    if lock == Lock::Monitor {
        race.features.insert("synchronized");
        return format!("synchronized (this) {{ {statements} }}");
    }
    race.features.insert("ReentrantLock");
    race.add_field(format!("final Lock lock = new ReentrantLock({});", lock == Lock::Fair));
    format!("lock.lock(); {statements} lock.unlock();")
}

fn statement(test: &Litmus, step: &Step, race: &mut Race, actor: &mut Actor) -> String {
    let (feature, text) = match step.action {
        Action::Access(access) => {
            let text = expression(test, access);
            let text = match access.operation {
                Operation::Store => format!("{text};"),
                Operation::Await => {
                    let result = race.new_result("int", actor);
                    format!("do {{ {result} = {text}; }} while ({result} == 0);")
                }
                _ => format!("{} = {text};", race.new_result("int", actor)),
            };
            (feature_of(access), text)
        }
        Action::Fence(fence) => {
            let name = match fence {
                Fence::LoadLoad => "loadLoadFence",
                Fence::StoreStore => "storeStoreFence",
                Fence::Acquire => "acquireFence",
                Fence::Release => "releaseFence",
                Fence::Full => "fullFence",
            };
            (name, format!("VarHandle.{name}();"))
        }
        Action::Pause => {
            actor.pauses = true;
            ("pause", format!("for (int i = 0; i < {PAUSE_ROUNDS}; i++) work = work * 31 + i;"))
        }
        Action::Yield => ("yield", "Thread.yield();".to_owned()),
    };
    race.features.insert(feature);
    text
}

fn feature_of(access: Access) -> &'static str {
    match (access.operation, access.mode) {
        (Operation::Await, _) => "spin loop",
        (Operation::GetAndAdd, _) => "getAndAdd",
        (Operation::GetAndSet, _) => "getAndSet",
        (Operation::CompareAndSet(_), _) => "compareAndSet",
        (Operation::Load, Mode::Plain) => "plain load",
        (Operation::Load, Mode::Opaque) => "opaque load",
        (Operation::Load, Mode::Ordered) => "acquiring load",
        (Operation::Load, Mode::Volatile) => "volatile load",
        (Operation::Store, Mode::Plain) => "plain store",
        (Operation::Store, Mode::Opaque) => "opaque store",
        (Operation::Store, Mode::Ordered) => "releasing store",
        (Operation::Store, Mode::Volatile) => "volatile store",
    }
}

/// It has type `int`, unless it is a store.
fn expression(test: &Litmus, access: Access) -> String {
    let (name, value) = (NAMES[access.variable], access.value);
    let stores = access.operation == Operation::Store;
    match test.variables[access.variable] {
        Storage::Field(_) | Storage::Volatile(_) if stores => format!("{name} = {value}"),
        Storage::Field("long") | Storage::Volatile("long") => format!("(int) {name}"),
        Storage::Field(_) | Storage::Volatile(_) => name.to_owned(),
        Storage::FinalBox if stores => format!("{name} = new Sealed({value})"),
        Storage::FinalBox => format!("Sealed.open({name})"),
        Storage::VolatileBox if stores => format!("{name} = new Open({value})"),
        Storage::VolatileBox => format!("Open.open({name})"),
        Storage::Atomic => call(access, name, &[], None),
        Storage::Updater => call(access, &name.to_uppercase(), &["this"], None),
        Storage::FieldHandle(of) => call(access, &name.to_uppercase(), &["this"], Some(of)),
        Storage::Element(of) => {
            let place = [&format!("{of}s")[..], &(access.variable * stride(test, of)).to_string()];
            call(access, &format!("{}S", of.to_uppercase()), &place, Some(of))
        }
    }
}

/// A call of an atomic class, or of a `VarHandle` for the type `handled`. The two name their modes differently.
fn call(access: Access, receiver: &str, place: &[&str], handled: Option<&str>) -> String {
    let suffix = match (access.mode, handled) {
        (Mode::Plain, Some(_)) | (Mode::Volatile, None) => "",
        (Mode::Plain, None) => "Plain",
        (Mode::Opaque, _) => "Opaque",
        (Mode::Ordered, _) if access.operation == Operation::Store => "Release",
        (Mode::Ordered, _) => "Acquire",
        (Mode::Volatile, Some(_)) => "Volatile",
    };
    let (method, values) = match access.operation {
        Operation::Load | Operation::Await => (format!("get{suffix}"), vec![]),
        Operation::Store => (format!("set{suffix}"), vec![access.value]),
        Operation::GetAndAdd => ("getAndAdd".to_owned(), vec![INCREMENT]),
        Operation::GetAndSet => ("getAndSet".to_owned(), vec![access.value]),
        Operation::CompareAndSet(expected) => ("compareAndSet".to_owned(), vec![expected, access.value]),
    };
    let cast = handled.filter(|&of| of != "int").map_or(String::new(), |of| format!("({of}) "));
    let values = values.iter().map(|value| format!("{cast}{value}"));
    let arguments: Vec<_> = place.iter().map(ToString::to_string).chain(values).collect();
    let call = format!("{receiver}.{method}({})", arguments.join(", "));
    match (access.operation, handled) {
        (Operation::CompareAndSet(_), _) => format!("{call} ? 1 : 0"),
        (Operation::Store, _) | (_, None) => call,
        (_, Some("long")) => format!("(int) (long) {call}"),
        (_, Some(of)) => format!("({of}) {call}"),
    }
}
