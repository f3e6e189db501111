//! Building the graph: the instructions are run abstractly, in reverse postorder, with a value in each register.

mod calls;
mod edges;
mod exceptions;
mod instructions;
mod intrinsics;
mod objects;
mod proofs;

use std::rc::Rc;

use cupping_options::CompileCommands;
use cupping_vm::compiler::{Assumptions, Body, ExitKind, Instruction, Refusal, Register, Scope, Storage, Task};
use cupping_vm::{Handle, Low, Method, Thread};
use hashbrown::{HashMap, HashSet};

use self::edges::{Edge, Header};
use crate::flow::Flow;
use crate::ir::{Check, Exit, ExitId, FrameState, Graph, Kind, KnownObject, Proof, Terminator, Test, Type, Value};
use crate::knowledge::{Knowledge, Shape};

/// Past this many nodes the method is left to the interpreter.
const MAX_NODES: usize = 60_000;
/// The same, for the values that all exits together save, each of which takes an instruction.
const MAX_SAVED_VALUES: usize = 200_000;

/// The path being built has ended: it has returned, thrown, jumped or exited.
pub struct Ended;

type Built<T = ()> = Result<T, Ended>;

struct Decoded {
    body: Body,
    flow: Flow,
}

/// A method being compiled or inlined.
struct Activation {
    code: Rc<Decoded>,
    step: usize,
    /// The edges that wait at each step.
    pending: Vec<Vec<Edge>>,
    headers: HashMap<usize, Header>,
    entry_block: usize,
    /// How many locks its callers hold.
    lock_base: usize,
    caller_scope: Option<usize>,
    /// The frequency that one count of its profile stands for.
    scale: f32,
    /// While it is calling or throwing: its registers, and its state once that has been needed.
    registers: Vec<Option<Value>>,
    suspended: Option<Rc<FrameState>>,
    returns: Vec<Edge>,
    /// The exceptions that its current instruction must deal with.
    thrown: Vec<Edge>,
}

/// A point to which an exit can go back, because nothing that others can see has happened since.
#[derive(Clone, Copy, PartialEq)]
struct Checkpoint {
    exit: ExitId,
    /// Nodes from this one on come after it.
    first_node: Value,
}

struct Builder<'a> {
    t: &'a Thread,
    task: &'a Task,
    /// `None` if nothing is to be inlined.
    inlining: Option<&'a CompileCommands>,
    graph: Graph,
    knowledge: Knowledge,
    assumptions: &'a mut Assumptions,
    /// See `proofs`.
    narrowed: HashSet<Value>,
    saved_values: usize,
    has_irreducible_loops: bool,
    decoded: HashMap<Low<Method>, Option<Rc<Decoded>>>,
    /// Outermost first.
    activations: Vec<Activation>,
    /// Where the next node goes.
    here: Edge,
    /// Copies of exits with another kind.
    variants: HashMap<(ExitId, u8), ExitId>,
    failure: Option<&'static str>,
}

pub fn build(
    t: &Thread,
    task: &Task,
    inlining: Option<&CompileCommands>,
    assumptions: &mut Assumptions,
) -> Result<Graph, Refusal> {
    let body = Body::of(t, task.method).ok_or(Refusal::Declined("the method cannot be compiled"))?;
    let entry = task.loop_entry.map_or(0, |entry| body.instructions.partition_point(|it| it.position < entry.position));
    let flow = t.blocking(|| Flow::new(&body, entry, task.trusts_profile));
    let mut builder = Builder {
        t,
        task,
        inlining,
        graph: Graph::default(),
        knowledge: Knowledge::default(),
        assumptions,
        narrowed: HashSet::new(),
        saved_values: 0,
        has_irreducible_loops: false,
        decoded: HashMap::new(),
        activations: Vec::new(),
        here: Edge { frequency: 1.0, is_known_valid: true, ..Edge::default() },
        variants: HashMap::new(),
        failure: None,
    };
    builder.graph.add_block(Vec::new(), 0, false);
    // The first exit only passes an exception on to the caller.
    builder.graph.exits.push(Exit { kind: ExitKind::Throw, frames: Vec::new(), objects: Vec::new() });
    let types: Vec<Option<Storage>> = match task.loop_entry {
        Some(entry) => entry.types.to_vec(),
        None => task.method.compiled_signature().0.into_iter().map(Some).collect(),
    };
    let live = |register| flow.live_before(entry).contains(register) || (entry == 0 && register == 0);
    let parameter = |(register, storage): (usize, Option<Storage>)| {
        let ty = Type::of(storage.filter(|_| live(register))?);
        Some(builder.graph.append(0, Kind::Parameter(register as Register), ty, &[]))
    };
    let registers: Vec<_> = types.into_iter().enumerate().map(parameter).collect();
    if let Some(receiver) = registers.first().copied().flatten().filter(|_| entry == 0 && !task.method.is_static()) {
        // The verifier does not vouch for interface types.
        let class = Some(task.method.class()).filter(|class| !class.is_interface());
        builder.note_own_shape(receiver, Shape { is_not_null: true, ..class.map_or(Shape::NOT_NULL, Shape::below) });
    }
    builder.here.locks = vec![None; task.loop_entry.map_or(0, |entry| entry.locks)];
    builder.method(Rc::new(Decoded { body, flow }), registers, 0);
    if let Some(failure) = builder.failure {
        return Err(Refusal::Declined(failure));
    }
    if builder.has_irreducible_loops {
        builder.graph.recompute_dominators();
    }
    Ok(builder.graph)
}

const UNWIND: ExitId = 0;

impl Builder<'_> {
    /// Builds a method from `here`, and returns the edges on which it returns to its caller in the graph.
    fn method(&mut self, code: Rc<Decoded>, mut registers: Vec<Option<Value>>, lock_base: usize) -> Vec<Edge> {
        self.graph.depend_on(code.body.method.class());
        self.has_irreducible_loops |= code.flow.is_irreducible;
        let caller_scope = (!self.activations.is_empty()).then(|| self.scope());
        registers.resize(code.body.registers, None);
        let entry = Edge { registers, ..std::mem::take(&mut self.here) };
        self.activations.push(Activation {
            step: 0,
            pending: code.flow.steps.iter().map(|_| Vec::new()).collect(),
            headers: HashMap::new(),
            entry_block: entry.block,
            lock_base,
            caller_scope,
            scale: entry.frequency / code.body.calls.max(1) as f32,
            registers: Vec::new(),
            suspended: None,
            returns: Vec::new(),
            thrown: Vec::new(),
            code: code.clone(),
        });
        self.top_mut().pending[0].push(entry);
        for step in 0..code.flow.steps.len() {
            self.t.poll();
            if self.graph.nodes.len() > MAX_NODES || self.saved_values > MAX_SAVED_VALUES {
                self.failure = Some("the method is too large");
            }
            self.top_mut().step = step;
            if self.failure.is_some() || self.begin_step().is_err() {
                continue;
            }
            let index = code.flow.steps[step].instruction;
            if self.instruction(&code.body.instructions[index]).is_ok() {
                self.go_to(index + 1);
            }
            self.dispatch_exceptions();
        }
        self.activations.pop().expect("it was pushed above").returns
    }

    fn top(&self) -> &Activation {
        self.activations.last().expect("a method is being built")
    }

    fn top_mut(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("a method is being built")
    }

    fn get(&self, register: Register) -> Value {
        self.here.registers[usize::from(register)].expect("a live register has a value")
    }

    /// A pure node, or a value that is equal to it.
    fn pure(&mut self, kind: Kind, ty: Type, arguments: &[Value]) -> Value {
        let block = self.here.block;
        self.knowledge.equivalent(&mut self.graph, block, kind, ty, arguments).unwrap_or_else(|| {
            let value = self.graph.append(block, kind, ty, arguments);
            self.attach_proofs(value);
            self.knowledge.learn_value(&self.graph, block, value);
            value
        })
    }

    /// A node that must not be done twice, so that no exit may go back to before it.
    fn effect(&mut self, kind: Kind, ty: Type, arguments: &[Value]) -> Value {
        self.here.checkpoint = None;
        self.append(kind, ty, arguments)
    }

    fn append(&mut self, kind: Kind, ty: Type, arguments: &[Value]) -> Value {
        self.here.memory.retain(|known| !kind.may_change(known.place));
        self.here.is_known_valid &= !kind.may_miss_invalidation();
        let value = self.graph.append(self.here.block, kind, ty, arguments);
        self.attach_proofs(value);
        value
    }

    fn add_exit(&mut self, exit: Exit) -> ExitId {
        self.saved_values += exit.frames.iter().map(|frame| frame.registers.len()).sum::<usize>();
        self.graph.exits.push(exit);
        self.graph.exits.len() - 1
    }

    /// Must come before code that is right only while a recorded assumption holds. If one was broken while the thread
    /// was in a call, the frame deoptimizes here.
    fn rely_on_assumptions(&mut self) -> Built {
        if !self.here.is_known_valid {
            self.guard(Test::new(Check::Invalidated, &[]).negated())?;
            self.here.is_known_valid = true;
        }
        Ok(())
    }

    /// Lets stack traces see the node at the current instruction.
    fn locate(&mut self, value: Value) -> Value {
        self.graph[value].scope = Some(self.scope());
        value
    }

    fn scope(&mut self) -> usize {
        let top = self.top();
        self.graph.scopes.push(Scope {
            method: top.code.body.method,
            bci: top.instruction().bci,
            caller: top.caller_scope,
        });
        self.graph.scopes.len() - 1
    }

    fn object(&mut self, handle: Option<Handle>) -> Value {
        let Some(object) = handle.map(Handle::object) else { return self.graph.null() };
        let objects = &mut self.graph.objects;
        let index = objects.iter().position(|known| known.handle.object() == object).unwrap_or_else(|| {
            let (class, handle) = (object.class(), self.t.local(object));
            objects.push(KnownObject {
                handle,
                class,
                length: class.is_array().then(|| object.length()),
                stable_dimensions: 0,
            });
            objects.len() - 1
        });
        self.graph.floating(Kind::Object(index), Type::Reference)
    }

    fn shape(&self, value: Value) -> Shape {
        self.knowledge.shape(&self.graph, self.here.block, value)
    }

    fn decide(&self, test: &Test) -> Option<bool> {
        self.knowledge.decide(&self.graph, self.here.block, test)
    }

    fn is_null(&mut self, value: Value) -> Test {
        Test::new(Check::Equal, &[value, self.graph.null()])
    }

    fn is_zero(&mut self, value: Value) -> Test {
        Test::new(Check::Equal, &[value, self.graph.constant(self.graph[value].ty, 0)])
    }

    /// The exit that runs the current instruction again, or starts from some point before it.
    fn checkpoint(&mut self, kind: ExitKind) -> ExitId {
        let checkpoint = self.here.checkpoint.unwrap_or_else(|| {
            let top = self.top();
            let state = top.state(
                &self.here.registers,
                top.code.flow.live_before(top.index()),
                &self.here.locks[top.lock_base..],
            );
            let mut frames = self.suspended_frames(self.activations.len() - 1);
            frames.push(state);
            let exit = self.add_exit(Exit { kind: ExitKind::Retry, frames, objects: Vec::new() });
            Checkpoint { exit, first_node: Value(self.graph.nodes.len() as u32) }
        });
        self.here.checkpoint = Some(checkpoint);
        if kind == ExitKind::Retry {
            return checkpoint.exit;
        }
        if let Some(&variant) = self.variants.get(&(checkpoint.exit, kind as u8)) {
            return variant;
        }
        let variant = self.add_exit(Exit { kind, ..self.graph.exits[checkpoint.exit].clone() });
        self.variants.insert((checkpoint.exit, kind as u8), variant);
        variant
    }

    /// The states of the outermost `count` activations, in the middle of their instructions.
    fn suspended_frames(&mut self, count: usize) -> Vec<Rc<FrameState>> {
        let state = |level: usize| {
            let end = self.activations.get(level + 1).map_or(self.here.locks.len(), |callee| callee.lock_base);
            let activation = &mut self.activations[level];
            let state = activation.suspended.take().unwrap_or_else(|| {
                let live = activation.code.flow.live_during(&activation.code.body, activation.index());
                activation.state(&activation.registers, &live, &self.here.locks[activation.lock_base..end])
            });
            activation.suspended.insert(state).clone()
        };
        (0..count).map(state).collect()
    }

    /// Keeps the current registers for as long as the instruction is calling or throwing.
    fn suspend(&mut self) {
        let registers = self.here.registers.clone();
        let top = self.top_mut();
        (top.registers, top.suspended) = (registers, None);
    }

    /// Goes on only if the test comes out as it should, and otherwise exits.
    fn guard(&mut self, test: Test) -> Built {
        match self.decide(&test) {
            Some(true) => Ok(()),
            Some(false) => Err(self.retry()),
            None => {
                let exit = self.checkpoint(ExitKind::Retry);
                self.guard_with(test, exit);
                Ok(())
            }
        }
    }

    fn guard_with(&mut self, test: Test, exit: ExitId) {
        let guard = self.append(Kind::Guard(test.check, test.holds), Type::Void, &test.arguments);
        self.graph[guard].exit = Some(exit);
        self.knowledge.learn(&self.graph, self.here.block, Proof::Node(guard), &test);
    }

    /// Leaves the current instruction to the interpreter.
    fn retry(&mut self) -> Ended {
        let exit = self.checkpoint(ExitKind::Retry);
        self.end(Terminator::Exit(exit))
    }

    fn end(&mut self, terminator: Terminator) -> Ended {
        let block = &mut self.graph.blocks[self.here.block];
        block.is_rare |= self.here.block != 0 && block.nodes.is_empty() && matches!(terminator, Terminator::Exit(_));
        block.terminator = terminator;
        Ended
    }

    fn fail(&mut self, reason: &'static str) -> Ended {
        self.failure = Some(reason);
        Ended
    }
}

impl Activation {
    fn index(&self) -> usize {
        self.code.flow.steps[self.step].instruction
    }

    fn instruction(&self) -> &Instruction {
        &self.code.body.instructions[self.index()]
    }

    fn state(
        &self,
        registers: &[Option<Value>],
        live: &fixedbitset::FixedBitSet,
        locks: &[Option<Value>],
    ) -> Rc<FrameState> {
        let registers = live.ones().filter_map(|register| Some((register as Register, registers[register]?))).collect();
        Rc::new(FrameState {
            method: self.code.body.method,
            position: self.instruction().position,
            registers,
            locks: locks.to_vec(),
        })
    }
}
