//! Calls: finding their targets, and inlining them.

use std::rc::Rc;

use cupping_vm::compiler::{Body, Callee, ClassProfile, Storage, layout};
use cupping_vm::{Class, Dispatch, Low, Mark, Method};

use super::edges::Edge;
use super::objects::declared_shape;
use super::{Builder, Built, Decoded};
use crate::flow::Flow;
use crate::ir::{Check, Kind, Test, Type, Value};
use crate::knowledge::Shape;

/// Sizes of bytecode: what is inlined wherever it is called, on any path that is not rare, and on a hot one.
const TRIVIAL_SIZE: usize = 12;
const SMALL_SIZE: usize = 40;
const HOT_SIZE: usize = 330;
/// Calls for each entry into the compiled method.
const HOT_FREQUENCY: f32 = 0.15;
/// A method whose own code is larger than this is called, since the call costs little beside it.
const MAX_COMPILED_SIZE: usize = 3000;
/// Nodes in the graph after which only small methods are inlined, and after which none are.
const HOT_BUDGET: usize = 1200;
const BUDGET: usize = 4000;
const MAX_DEPTH: usize = 14;
/// Method handles go through many small forms.
const MAX_FORCED_DEPTH: usize = 60;
/// The share of calls that a class needs to be singled out among many.
const DOMINANT_SHARE: f32 = 0.7;

type Called = Built<Option<Value>>;

fn result_type(method: &Method) -> Type {
    Some(method.result_type()).filter(|&it| it != b'V').map_or(Type::Void, |it| Type::of(Storage::of(it)))
}

impl Builder<'_> {
    pub(super) fn invoke(&mut self, callee: &Callee, sources: &[Value]) -> Called {
        if callee.has_receiver {
            self.not_null(sources[0])?;
        }
        let mut arguments = sources.to_vec();
        arguments.extend(callee.appendix.map(|appendix| self.object(Some(appendix))));
        self.dispatch(callee.method, callee.dispatch, &callee.receivers, &arguments)
    }

    /// The receiver, if there is one, is not null.
    pub(super) fn dispatch(
        &mut self,
        method: &'static Method,
        dispatch: Dispatch,
        profile: &ClassProfile,
        arguments: &[Value],
    ) -> Called {
        if let Dispatch::Direct = dispatch {
            return self.call(method, arguments);
        }
        let receiver = arguments[0];
        if let Some(target) = self.shape(receiver).exact_class().and_then(|class| dispatch.selected(method, class)) {
            self.note_narrowed(&[receiver]);
            return self.call(target, arguments);
        }
        if self.assumptions.has_one_target(dispatch, method) {
            self.graph.depend_on(method.class());
            return self.rely_on_assumptions().and_then(|()| self.call(method, arguments));
        }
        self.note_narrowed(&[receiver]);
        let count = |&(_, count): &(&Class, u32)| count as f32;
        let total = profile.classes.iter().map(count).sum::<f32>() + profile.others as f32;
        let is_complete = profile.others == 0 && self.task.trusts_profile;
        let likely = profile.classes.iter().filter(|seen| is_complete || count(seen) > DOMINANT_SHARE * total);
        let mut likely: Vec<_> = likely.map(|seen| (seen.0, count(seen), dispatch.selected(method, seen.0))).collect();
        let is_complete = is_complete && !likely.is_empty() && likely.iter().all(|seen| seen.2.is_some());
        likely.retain(|seen| seen.2.is_some());

        let (registers, mut results, mut remaining) = (self.here.registers.clone(), Vec::new(), total);
        let mut collect = |builder: &mut Self, called: Called| {
            if let Ok(payload) = called {
                results.push(Edge { payload, registers: Vec::new(), ..std::mem::take(&mut builder.here) });
            }
        };
        let mut rest = Ok(());
        for (index, &(class, count, target)) in likely.iter().enumerate() {
            let (class, target) = (self.graph.depend_on(class), target.unwrap_or(method));
            let test = Test::new(Check::Exactly { class, null: None }, &[receiver]);
            let [matched, other] = if is_complete && index + 1 == likely.len() {
                [self.guard(test).ok().map(|()| std::mem::take(&mut self.here)), None]
            } else {
                self.fork(test, count / remaining.max(1.0), None)
            };
            remaining -= count;
            let called = self.resume(matched).and_then(|()| self.call(target, arguments));
            collect(self, called);
            rest = self.resume(other);
            if rest.is_err() {
                break;
            }
        }
        let called = rest
            .and_then(|()| self.target(dispatch, receiver))
            .and_then(|target| self.call_through(Kind::Call, target, method, arguments));
        collect(self, called);
        self.rejoin(results, registers)
    }

    /// The method that a virtual or interface call runs.
    fn target(&mut self, dispatch: Dispatch, receiver: Value) -> Built<Value> {
        let class = self.class_of(receiver);
        match dispatch {
            Dispatch::Virtual(offset) => {
                Ok(self.pure(Kind::ClassWord(layout::CLASS_VTABLE + offset as i32), Type::Int, &[class]))
            }
            Dispatch::Interface(selector) => {
                self.graph.depend_on(selector.interface());
                self.throwing(Kind::Select(Low::new(selector)), Type::Int, &[class])
            }
            Dispatch::Direct => unreachable!("a direct call has its target"),
        }
    }

    /// Calls `target`, which has the signature of `method`.
    pub(super) fn call_through(&mut self, kind: Kind, target: Value, method: &Method, arguments: &[Value]) -> Called {
        let ty = result_type(method);
        let result = self.throwing(kind, ty, &[&[target], arguments].concat())?;
        if let Some(shape) = method.signature().result().and_then(|it| declared_shape(method.class(), it.as_bytes())) {
            self.note_own_shape(result, shape);
        }
        Ok((ty != Type::Void).then_some(result))
    }

    pub(super) fn call(&mut self, method: &'static Method, arguments: &[Value]) -> Called {
        if let Some(called) = self.intrinsic(method, arguments) {
            return called;
        }
        let is_leaf = method.leaf().is_some();
        if let Some(code) = (!is_leaf && self.should_inline(method)).then(|| self.decode(method)).flatten() {
            return self.inline(code, arguments);
        }
        let target = self.graph.method_constant(method);
        self.call_through(
            if is_leaf { Kind::CallLeaf(Low::new(method)) } else { Kind::Call },
            target,
            method,
            arguments,
        )
    }

    fn should_inline(&self, method: &'static Method) -> bool {
        let (Some(size), Some(commands)) = (method.bytecode_size(), self.inlining) else { return false };
        let commanded = commands.inlining([method.class().name, method.name, method.descriptor]);
        if commanded == Some(false) || method.has_mark(Mark::DontInline) {
            return false;
        }
        let (depth, nodes) = (self.activations.len(), self.graph.nodes.len());
        if commanded == Some(true) || method.has_mark(Mark::ForceInline) || method.has_mark(Mark::LambdaForm) {
            return depth < MAX_FORCED_DEPTH && nodes < 2 * BUDGET;
        }
        let is_visible = |activation: &&super::Activation| !activation.code.body.method.has_mark(Mark::Hidden);
        let recursions = self.activations.iter().filter(|activation| activation.code.body.method == method).count();
        let limit = match () {
            _ if nodes > BUDGET || recursions > 1 || self.activations.iter().filter(is_visible).count() > MAX_DEPTH => {
                return false;
            }
            _ if self.graph.blocks[self.here.block].is_rare => TRIVIAL_SIZE,
            _ if nodes < HOT_BUDGET && self.here.frequency >= HOT_FREQUENCY => HOT_SIZE,
            _ => SMALL_SIZE,
        };
        let is_exception = || {
            method.is_constructor()
                && cupping_vm::known::THROWABLE.if_loaded().is_some_and(|it| method.class().is_subtype_of(it))
        };
        size <= limit
            && (size <= TRIVIAL_SIZE
                // On its own it would have to walk the stack.
                || method.has_mark(Mark::CallerSensitive)
                || (method.compiled_size().is_none_or(|size| size <= MAX_COMPILED_SIZE) && !is_exception()))
    }

    fn decode(&mut self, method: &'static Method) -> Option<Rc<Decoded>> {
        let (t, trusts_profile) = (self.t, self.task.trusts_profile);
        let decode = || {
            let body = Body::of(t, method)?;
            Some(Rc::new(Decoded { flow: Flow::new(&body, 0, trusts_profile), body }))
        };
        self.decoded.entry(Low::new(method)).or_insert_with(decode).clone()
    }

    fn inline(&mut self, code: Rc<Decoded>, arguments: &[Value]) -> Called {
        let method = code.body.method;
        if !method.is_static() && !method.class().is_interface() {
            self.note_shape_here(arguments[0], Shape { is_not_null: true, ..Shape::below(method.class()) });
        }
        self.suspend();
        let (registers, frequency) = (std::mem::take(&mut self.here.registers), self.here.frequency);
        let returns = self.method(code, arguments.iter().copied().map(Some).collect(), self.here.locks.len());
        let result = self.rejoin(returns, registers)?;
        self.here.frequency = frequency;
        // A method handle's code has erased types, and its caller takes the result at the handle's own.
        if method.has_mark(Mark::LambdaForm) {
            self.note_narrowed(result.as_slice());
        }
        Ok(result)
    }

    /// Goes on after a call, with the caller's registers.
    pub(super) fn rejoin(&mut self, results: Vec<Edge>, registers: Vec<Option<Value>>) -> Called {
        self.join(results)?;
        self.here.registers = registers;
        Ok(self.here.payload.take())
    }
}
