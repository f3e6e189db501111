//! When to compile. The interpreter polls after a fixed number of calls and loop iterations, and each poll is a sample
//! of where the time goes, so no method needs a counter of its own.

use std::sync::atomic::Ordering::Relaxed;

use super::{ExitKind, LoopEntry, Task};
use crate::interpreter::Tiering;
use crate::interpreter::quicken::quicken_ahead;
use crate::interpreter::x64::{Adapter, Stub};
use crate::metadata::translation::{History, Translation};
use crate::{Frame, Method, Thread, vm};

/// After this many exits, a method is compiled with all its paths, seen or not.
const TRUSTING_EXITS: u32 = 8;
/// After this many it stays in the interpreter.
const MAX_EXITS: u32 = 40;
/// After call sites have invalidated a method this often, it reads their targets at each call.
const MAX_RETARGETS: u32 = 16;

impl History {
    pub(crate) fn note_exit(&self, kind: ExitKind) {
        self.samples.store(0, Relaxed);
        self.exits.fetch_add(1, Relaxed);
        self.hoisting_failed.fetch_or(kind == ExitKind::Hoisted, Relaxed);
    }

    pub(crate) fn give_up(&self) {
        self.exits.store(MAX_EXITS, Relaxed);
    }

    fn task(&self, method: &'static Method, loop_entry: Option<LoopEntry>) -> Option<Task> {
        let exits = self.exits.load(Relaxed);
        let trusts_profile = exits < TRUSTING_EXITS && vm().settings.compilation.as_ref().is_some_and(|it| !it.eagerly);
        let may_hoist = exits < TRUSTING_EXITS && !self.hoisting_failed.load(Relaxed);
        // A leaf is as fast as compiled code.
        let is_wanted = exits < MAX_EXITS
            && method.is_compilable()
            && (loop_entry.is_some() || method.leaf().is_none())
            && vm().settings.compilation.as_ref().is_some_and(|it| it.compiler.accepts(method));
        let trusts_call_sites = self.retargets.load(Relaxed) < MAX_RETARGETS;
        is_wanted.then_some(Task { method, loop_entry, trusts_profile, may_hoist, trusts_call_sites })
    }
}

pub(crate) struct Policy;

impl Tiering for Policy {
    /// Under `-Xcomp`, compiles a method that is about to be called.
    fn prepared(&self, t: &Thread, method: &'static Method) {
        let is_eager = vm().settings.compilation.as_ref().is_some_and(|it| it.eagerly) && vm().started.load(Relaxed);
        let translation = method.translation.get().filter(|_| is_eager);
        if let Some((translation, task)) = translation.and_then(|it| Some((it, it.history.task(method, None)?))) {
            quicken_ahead(t, method, translation);
            vm().compile_queue.submit(t, task);
        }
    }

    fn sample(&self, t: &Thread, frame: Frame, translation: &'static Translation, position: usize) -> Option<u32> {
        let (vm, history) = (vm(), &translation.history);
        let compilation = vm.settings.compilation.as_ref().filter(|_| vm.started.load(Relaxed))?;
        let samples = history.samples.load(Relaxed).saturating_add(1);
        history.samples.store(samples, Relaxed);
        let needed = (compilation.threshold / t.ticks_per_poll).max(1);
        if samples < needed {
            return None;
        }
        let in_loop = translation.loops.binary_search_by_key(&(position as u32), |entry| entry.0).ok();
        let in_loop = in_loop.filter(|_| compilation.enters_loops);
        // A method that is still in its first call may never be called again.
        let is_first_call = translation.calls() <= 1;
        if in_loop.is_none() || !is_first_call {
            vm.compile_queue.submit(t, history.task(frame.method, None)?);
        }
        let (position, types) = translation.loops[in_loop?];
        let locks = t.locks.held().iter().rev().take_while(|held| held.frame.get() == frame.id()).count();
        let task = history.task(frame.method, Some(LoopEntry { position, types, locks }))?;
        let key = task.key();
        if samples >= 2 * needed || is_first_call {
            vm.compile_queue.submit(t, task);
        }
        t.result.set(vm.code_cache.find(key)?.start as u64);
        Some(vm.handlers.stub(Stub::Adapter(Adapter::EnterLoop)))
    }
}
