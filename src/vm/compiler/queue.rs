//! The compiler's thread and its queue.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use parking_lot::{Condvar, Mutex};

use super::{Compilation, Refusal, Task};
use crate::interpreter::x64::{Adapter, Stub};
use crate::runtime::code_cache::Key;
use crate::runtime::code_log::print;
use crate::{Handle, Low, Thread, Vm, spawn_os_thread, vm};

const STACK_SIZE: usize = 16 << 20;

#[derive(Default)]
pub(crate) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
    /// `false` if the thread could not be started.
    has_thread: OnceLock<bool>,
}

#[derive(Default)]
struct State {
    waiting: HashMap<Key, Request>,
    current: Option<Key>,
    compiled: u64,
    time: Duration,
    totals: Totals,
    /// The cache's use when it was last found full. Nothing is compiled until that falls.
    full_at: Option<usize>,
}

/// How the compilations so far have gone.
#[derive(Clone, Default)]
pub struct Totals {
    pub compiled: u64,
    pub failed: u64,
    pub last: Option<Attempt>,
    pub last_failed: Option<Attempt>,
}

#[derive(Clone)]
pub struct Attempt {
    /// The class's internal name, a space, and the method's.
    pub name: String,
    pub bytecode_size: usize,
    pub is_loop: bool,
}

impl Task {
    pub(crate) fn key(&self) -> Key {
        (Low::new(self.method).address(), self.loop_entry.map(|entry| (entry.position, entry.locks)))
    }
}

impl Totals {
    fn record(&mut self, task: &Task, succeeded: bool) {
        let (count, last) = match succeeded {
            true => (&mut self.compiled, &mut self.last),
            false => (&mut self.failed, &mut self.last_failed),
        };
        *count += 1;
        *last = Some(Attempt {
            name: [task.method.class().name, task.method.name].map(cupping_classfile::mutf8::lossy).join(" "),
            bytecode_size: task.method.translation.get().map_or(0, |translation| translation.bytecode.len()),
            is_loop: task.loop_entry.is_some(),
        });
    }
}

struct Request {
    task: Task,
    /// A weak handle, so that waiting does not keep the class loaded.
    mirror: Handle,
    /// When it was last asked for, and how often.
    asked: Instant,
    urgency: u32,
}

impl Vm {
    /// The time that has gone on compiling.
    pub fn compilation_time(&self) -> Duration {
        self.compile_queue.state.lock().time
    }

    pub fn compiler_totals(&self) -> Totals {
        self.compile_queue.state.lock().totals.clone()
    }

    /// Whether nothing is being compiled because the code cache is full.
    pub fn compiler_is_stalled(&self) -> bool {
        self.compile_queue.state.lock().full_at.is_some_and(|used| self.code_cache.used() >= used)
    }
}

impl Queue {
    pub(crate) fn submit(&'static self, t: &Thread, task: Task) {
        let Some(compilation) = &vm().settings.compilation else { return };
        let key = task.key();
        if vm().code_cache.find(key).is_some() {
            return;
        }
        let has_thread = *self.has_thread.get_or_init(|| spawn_os_thread(STACK_SIZE, || self.run(compilation)).is_ok());
        let mut state = self.state.lock();
        if !has_thread || state.full_at.is_some_and(|used| vm().code_cache.used() >= used) {
            return;
        }
        if state.current != Some(key) {
            let mirror = || vm().weak_handles.add(task.method.class().mirror().object());
            // An earlier request may be for an unloaded method that lay at the same address.
            let earlier = state.waiting.remove(&key).inspect(|earlier| vm().weak_handles.remove(earlier.mirror));
            let urgency = earlier.map_or(1, |earlier| earlier.urgency + 1);
            state.waiting.insert(key, Request { mirror: mirror(), task, asked: Instant::now(), urgency });
            self.changed.notify_all();
        }
        drop(state);
        if !compilation.in_background {
            let is_pending = |state: &mut State| state.current == Some(key) || state.waiting.contains_key(&key);
            t.blocking(|| self.changed.wait_while(&mut self.state.lock(), is_pending));
        }
    }

    fn run(&self, compilation: &Compilation) {
        let Ok(t) = Thread::attach(true) else { crate::fatal("the compiler's thread cannot attach") };
        t.set_os_name("Compiler");
        loop {
            let (request, number) = t.blocking(|| self.next());
            let started = Instant::now();
            let is_full = t.scope(|| {
                let is_loaded = request.mirror.slot().get().map(|mirror| t.local(mirror)).is_some();
                vm().weak_handles.remove(request.mirror);
                is_loaded
                    && vm().code_cache.find(request.task.key()).is_none()
                    && !compile(t, compilation, &request.task, number)
            });
            let mut state = self.state.lock();
            (state.current, state.full_at) = (None, is_full.then(|| vm().code_cache.used()));
            state.time += started.elapsed();
            self.changed.notify_all();
        }
    }

    /// The request that has been repeated most, and most recently.
    fn next(&self) -> (Request, u64) {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.waiting.is_empty());
        let now = Instant::now();
        let weight =
            |request: &Request| u64::from(request.urgency) * 1000 / ((now - request.asked).as_millis() as u64 + 50);
        let key = state.waiting.iter().max_by_key(|(_, request)| weight(request)).map(|(&key, _)| key);
        state.current = key;
        state.compiled += 1;
        (key.and_then(|key| state.waiting.remove(&key)).expect("a request is waiting"), state.compiled)
    }
}

/// `false` means that the cache is full.
fn compile(t: &Thread, compilation: &Compilation, task: &Task, number: u64) -> bool {
    let position = task.loop_entry.map(|entry| entry.position);
    let history = &task.method.translation.get().expect("only a method that has run is compiled").history;
    print(number, task.method, position, "");
    match compilation.compiler.compile(t, task) {
        // No safepoint comes between this look and the installation.
        Ok(artifact) if !artifact.assumptions.hold() => {
            print(number, task.method, position, "   COMPILE SKIPPED: an assumption was broken meanwhile");
            history.note_invalidation(true);
            true
        }
        Ok(artifact) => {
            let adapter = task.loop_entry.is_none().then(|| {
                let (arguments, result) = task.method.compiled_signature();
                vm().handlers.stub(Stub::Adapter(Adapter::ToCompiled(arguments, result)))
            });
            let fits = vm().code_cache.install(task.method, task.key(), number, artifact, adapter);
            vm().compile_queue.state.lock().totals.record(task, fits);
            if !fits {
                print(number, task.method, position, "   COMPILE SKIPPED: the code cache is full");
            }
            fits
        }
        Err(refusal) => {
            let reason = match &refusal {
                Refusal::Declined(reason) => *reason,
                Refusal::Failed(fault) if compilation.aborts_on_failure => {
                    crate::fatal(format_args!("the compilation of {} has failed: {fault}", task.method))
                }
                Refusal::Failed(fault) => {
                    vm().compile_queue.state.lock().totals.record(task, false);
                    fault
                }
            };
            print(number, task.method, position, &format!("   COMPILE SKIPPED: {reason}"));
            history.give_up();
            true
        }
    }
}
