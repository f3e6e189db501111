//! Thresholds and collector notifications. The thread that delivers them starts with the first listener or sensor.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use cupping_heap::CollectionKind;
use cupping_vm::{Extent, Handle, JResult, Thread, Value, known_classes, known_methods, vm};
use parking_lot::{Condvar, Mutex};

use super::{collectors, memory};
use crate::pools::{Collection, Manager, Pool, Snapshot};

/// Between collections, usage thresholds are checked this often, so that allocation need not know of them.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

known_classes! {
    SENSOR = "sun/management/Sensor";
}

known_methods! {
    TRIGGER = SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V";
    CLEAR = SENSOR, "clear", "(I)V";
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    /// Triggers when usage crosses the threshold.
    Usage,
    /// Triggers at each collection that leaves usage above it.
    AfterCollection,
}

struct Sensor {
    pool: Pool,
    watch: Watch,
    object: Handle,
    /// 0 turns it off.
    threshold: usize,
    is_on: bool,
}

enum Event {
    Collected(Box<Collection>),
    Triggered(Handle, Pool, Extent),
    Cleared(Handle),
}

struct State {
    sensors: Vec<Sensor>,
    /// By kind of collection.
    has_listeners: [bool; 2],
    events: VecDeque<Event>,
}

/// A pause takes this lock, so no thread may wait for one while holding it.
static STATE: Mutex<State> =
    Mutex::new(State { sensors: Vec::new(), has_listeners: [false; 2], events: VecDeque::new() });
static CHANGED: Condvar = Condvar::new();

impl State {
    fn check(&mut self, snapshot: &Snapshot, applies: impl Fn(&Sensor) -> bool) {
        for sensor in self.sensors.iter_mut().filter(|sensor| applies(sensor)) {
            let extent = snapshot.of(sensor.pool);
            let is_over = sensor.threshold != 0 && extent.used >= sensor.threshold;
            match (std::mem::replace(&mut sensor.is_on, is_over), is_over) {
                (true, true) if sensor.watch == Watch::Usage => {}
                (_, true) => self.events.push_back(Event::Triggered(sensor.object, sensor.pool, extent)),
                (true, false) => self.events.push_back(Event::Cleared(sensor.object)),
                (false, false) => {}
            }
        }
    }

    fn check_usage(&mut self, snapshot: &Snapshot) {
        self.check(snapshot, |sensor| sensor.watch == Watch::Usage);
    }
}

pub fn after_collection(collection: &Collection) {
    let mut state = STATE.lock();
    state.check_usage(&collection.before);
    state.check(&collection.after, |it| {
        it.watch == Watch::Usage || Manager::Collector(collection.kind).manages(it.pool)
    });
    if state.has_listeners[collection.kind as usize] {
        state.events.push_back(Event::Collected(Box::new(*collection)));
    }
    if !state.events.is_empty() {
        CHANGED.notify_one();
    }
}

pub fn add_sensor(t: &Thread, pool: Pool, watch: Watch, sensor: Handle) -> JResult<()> {
    let object = vm().global_handles.add(sensor.object());
    STATE.lock().sensors.push(Sensor { pool, watch, object, threshold: 0, is_on: false });
    start_thread(t)
}

pub fn set_threshold(pool: Pool, watch: Watch, threshold: usize) {
    let now = Snapshot::now();
    let mut state = STATE.lock();
    state.sensors.iter_mut().filter(|it| (it.pool, it.watch) == (pool, watch)).for_each(|it| it.threshold = threshold);
    state.check_usage(&now);
    CHANGED.notify_one();
}

pub fn listen_to(t: &Thread, kind: CollectionKind, enabled: bool) -> JResult<()> {
    STATE.lock().has_listeners[kind as usize] = enabled;
    start_thread(t)
}

fn start_thread(t: &Thread) -> JResult<()> {
    static STARTED: AtomicBool = AtomicBool::new(false);
    if STARTED.swap(true, Relaxed) {
        return Ok(());
    }
    crate::thread_objects::start_service_thread(t, "Notification Thread", run)
        .inspect_err(|_| STARTED.store(false, Relaxed))
}

fn run(t: &Thread, _: Handle) -> JResult<()> {
    loop {
        match t.blocking(next_event) {
            // A listener that throws, or a full heap, costs only this notification.
            Some(event) => t.scope(|| {
                if deliver(t, &event).is_err() {
                    t.take_exception();
                }
            }),
            None => STATE.lock().check_usage(&Snapshot::now()),
        }
    }
}

/// `None` means that it is time to look at the usage thresholds.
fn next_event() -> Option<Event> {
    let mut state = STATE.lock();
    if state.events.is_empty() {
        if state.sensors.iter().any(|sensor| sensor.watch == Watch::Usage && sensor.threshold != 0) {
            CHANGED.wait_for(&mut state, POLL_INTERVAL);
        } else {
            CHANGED.wait(&mut state);
        }
    }
    state.events.pop_front()
}

fn deliver(t: &Thread, event: &Event) -> JResult<Value> {
    match *event {
        Event::Collected(ref collection) => collectors::notify(t, collection),
        Event::Triggered(sensor, pool, extent) => {
            TRIGGER.call(t, &[sensor.into(), 1.into(), memory::pool_usage(t, pool, extent)?.into()])
        }
        Event::Cleared(sensor) => CLEAR.call(t, &[sensor.into(), 0.into()]),
    }
}
