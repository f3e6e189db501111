//! The just-in-time compiler.
//!
//! `build` reads the interpreter's register form and its profile, and makes a graph in SSA form (`ir`), inlining and
//! simplifying as it goes. What has never run is left out, behind an exit to the interpreter. `passes` then remove
//! allocations and move work out of loops, and `lower` hands the rest to Cranelift.

#![forbid(unsafe_code)]

mod build;
#[cfg(test)]
mod file_tests;
mod flow;
mod fold;
mod ir;
mod knowledge;
mod lower;
mod passes;

use std::fmt::Display;

use cupping_classfile::mutf8;
use cupping_options::CompileCommands;
use cupping_vm::compiler::{Artifact, Compiler, Refusal, Task};
use cupping_vm::{Method, Thread};

use crate::ir::Graph;
use crate::lower::{Backend, Effort};

/// A graph whose [`Graph::size`] is beyond this skips the optimizing passes, ours and Cranelift's, some of which take
/// more than linear time. Inlining stops well below it, so only very long methods get there.
const OPTIMIZING_BUDGET: usize = 40_000;

/// The compiler's flags.
pub struct Options {
    pub inlines: bool,
    pub commands: CompileCommands,
    pub removes_allocations: bool,
    /// Check the graph after each pass, and Cranelift's IR too.
    pub verifies: bool,
    /// Print the graph after each pass, for the methods whose `class::name` contains this.
    pub printed: Option<String>,
}

pub struct Jit {
    options: Options,
    backend: Backend,
}

impl Jit {
    pub fn new(options: Options) -> Jit {
        Jit { backend: Backend::new(options.verifies), options }
    }

    fn attempt(&self, t: &Thread, task: &Task, inlines: bool) -> Result<Artifact, Refusal> {
        let mut artifact = Artifact::default();
        let mut graph = build::build(t, task, inlines.then_some(&self.options.commands), &mut artifact.assumptions)?;
        let effort = if graph.size() > OPTIMIZING_BUDGET { Effort::Simple } else { Effort::Full };
        let plan = passes::Plan {
            optimizes: effort == Effort::Full,
            removes_allocations: self.options.removes_allocations,
            hoists_guards: task.may_hoist,
        };
        let is_printed = self.options.printed.as_ref().is_some_and(|part| name_of(task).contains(part));
        let inspect = |stage: &dyn Display, graph: &Graph| {
            if is_printed {
                println!("# {} after {stage}\n{graph}", name_of(task));
            }
            if self.options.verifies {
                ir::check(graph).map_err(|fault| format!("after {stage}: {fault}"))
            } else {
                Ok(())
            }
        };
        // Neither of the later stages looks at the heap, so a collection need not wait for them.
        let optimize = || {
            inspect(&"Build", &graph)?;
            passes::run(&mut graph, &plan, &mut |pass, graph| inspect(&format_args!("{pass:?}"), graph))
        };
        t.blocking(optimize).map_err(Refusal::Failed)?;
        let constants = graph.export_constants(&mut artifact);
        t.blocking(|| self.backend.lower(effort, task, &graph, &constants, &mut artifact))?;
        Ok(artifact)
    }
}

impl Compiler for Jit {
    fn accepts(&self, method: &Method) -> bool {
        self.options.commands.may_compile([method.class().name, method.name, method.descriptor])
    }

    fn compile(&self, t: &Thread, task: &Task) -> Result<Artifact, Refusal> {
        match self.attempt(t, task, self.options.inlines) {
            // What is beyond the limits may be an inlined method.
            Err(Refusal::Declined(_)) if self.options.inlines => self.attempt(t, task, false),
            result => result,
        }
    }
}

fn name_of(task: &Task) -> String {
    format!("{}::{}", task.method.class(), mutf8::lossy(task.method.name))
}
