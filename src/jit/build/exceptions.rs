//! Checks that throw, and the way from a throw to its handler.
//!
//! Only what has happened is compiled. Elsewhere the code exits, and the interpreter throws or catches.

use cupping_classfile::flags;
use cupping_vm::compiler::{Entry, ExitKind, Fault};

use super::edges::Edge;
use super::{Builder, Built, Ended, UNWIND};
use crate::ir::{Check, Exit, ExitId, Kind, Terminator, Test, Type, Value};

enum Destination {
    Exit(ExitId),
    /// The activation that has compiled code for it.
    Level(usize),
}

impl Builder<'_> {
    /// Throws the fault, with its object and detail, unless the test comes out as it should.
    pub(super) fn require(&mut self, test: Test, fault: Fault, details: [Option<Value>; 2]) -> Built {
        if self.task.trusts_profile && !self.top().instruction().has_faulted {
            return self.guard(test);
        }
        let [passed, failed] = self.fork(test, 0.99, Some(false));
        if self.resume(failed).is_ok() {
            let (null, zero) = (self.graph.null(), self.graph.int(0));
            let arguments = [self.graph.int(fault as i32), details[0].unwrap_or(null), details[1].unwrap_or(zero)];
            let call = self.effect(Kind::Runtime(Entry::Fault), Type::Void, &arguments);
            self.locate(call);
            self.suspend();
            self.pass_on(self.activations.len(), None);
        }
        self.resume(passed)
    }

    pub(super) fn not_null(&mut self, object: Value) -> Built {
        let is_null = self.is_null(object);
        self.require(is_null.negated(), Fault::NullPointer, [None; 2])
    }

    pub(super) fn throw(&mut self, exception: Value) -> Ended {
        self.suspend();
        self.pass_on(self.activations.len(), Some(exception))
    }

    /// A node that may leave an exception pending.
    pub(super) fn throwing(&mut self, kind: Kind, ty: Type, arguments: &[Value]) -> Built<Value> {
        let value = self.effect(kind, ty, arguments);
        self.locate(value);
        self.suspend();
        let returned = Test::new(Check::Thrown, &[]).negated();
        if let Destination::Exit(exit) = self.destination(self.activations.len()) {
            self.guard_with(returned, exit);
            return Ok(value);
        }
        let [returned, thrown] = self.fork(returned, 0.9, Some(false));
        self.resume(thrown)?;
        self.pass_on(self.activations.len(), None);
        self.resume(returned).map(|()| value)
    }

    /// Where an exception goes among the outermost `levels` activations.
    fn destination(&mut self, levels: usize) -> Destination {
        let locks = self.here.locks.len();
        let is_concerned = |&level: &usize| {
            let activation = &self.activations[level];
            !activation.instruction().handlers.is_empty() || locks > activation.lock_base
        };
        match (0..levels).rev().find(is_concerned) {
            None => Destination::Exit(UNWIND),
            Some(level) if self.activations[level].instruction().has_thrown || !self.task.trusts_profile => {
                Destination::Level(level)
            }
            Some(level) => Destination::Exit(self.throwing_exit(level + 1)),
        }
    }

    fn throwing_exit(&mut self, levels: usize) -> ExitId {
        let frames = self.suspended_frames(levels);
        self.add_exit(Exit { kind: ExitKind::Throw, frames, objects: Vec::new() })
    }

    /// Ends the path by throwing `exception`, or else the one that is pending.
    fn pass_on(&mut self, levels: usize, exception: Option<Value>) -> Ended {
        match self.destination(levels) {
            Destination::Exit(exit) => self.exit_throwing(exit, exception),
            Destination::Level(level) => {
                let payload = Some(exception.unwrap_or_else(|| self.effect(Kind::TakeException, Type::Reference, &[])));
                let edge = Edge { registers: Vec::new(), payload, checkpoint: None, ..std::mem::take(&mut self.here) };
                self.activations[level].thrown.push(edge);
                Ended
            }
        }
    }

    fn exit_throwing(&mut self, exit: ExitId, exception: Option<Value>) -> Ended {
        if let Some(exception) = exception {
            self.effect(Kind::SetException, Type::Void, &[exception]);
        }
        self.end(Terminator::Exit(exit))
    }

    /// Takes what the current instruction has thrown to its handlers, or out of the method.
    pub(super) fn dispatch_exceptions(&mut self) {
        let thrown = std::mem::take(&mut self.top_mut().thrown);
        if self.join(thrown).is_ok() {
            let _ = self.find_handler();
        }
    }

    fn catch(&mut self, handler: usize, exception: Value) -> Ended {
        let register =
            self.top().code.body.instructions[handler].result.expect("a handler begins by taking the exception");
        self.here.registers[usize::from(register)] = Some(exception);
        self.note_narrowed(&[exception]);
        self.go_to(handler + 1)
    }

    fn find_handler(&mut self) -> Built {
        let (levels, exception) =
            (self.activations.len(), self.here.payload.take().expect("the edge carries an exception"));
        let (code, index) = (self.top().code.clone(), self.top().index());
        self.here.registers = self.top().registers.clone();
        let is_synchronized = code.body.method.has_flag(flags::SYNCHRONIZED);
        let mut is_unusual = false;
        for handler in &code.body.instructions[index].handlers {
            let [caught, passed] = match handler.class {
                Ok(None) => return Err(self.catch(handler.target, exception)),
                Ok(Some(class)) => {
                    let class = self.graph.depend_on(class);
                    self.fork(Test::new(Check::Type { class, null: None }, &[exception]), 0.5, None)
                }
                Err(()) => {
                    is_unusual = true;
                    break;
                }
            };
            if self.resume(caught).is_ok() {
                self.catch(handler.target, exception);
            }
            self.resume(passed)?;
        }
        if is_unusual || self.own_locks() > usize::from(is_synchronized) {
            let exit = self.throwing_exit(levels);
            return Err(self.exit_throwing(exit, Some(exception)));
        }
        self.release_locks();
        Err(self.pass_on(levels - 1, Some(exception)))
    }
}
