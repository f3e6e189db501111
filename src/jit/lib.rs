//! The just-in-time compiler.
//!
//! `build` reads the interpreter's register form and its profile, and makes a graph in SSA form (`ir`), inlining and
//! simplifying as it goes. What has never run is left out, behind an exit to the interpreter. `passes` then remove
//! allocations and move work out of loops, and `lower` hands the rest to Cranelift.

#![forbid(unsafe_code)]

mod build;
mod flow;
mod fold;
mod ir;
mod lower;
mod passes;
mod simplify;

use std::sync::OnceLock;

use cranelift_codegen::isa::OwnedTargetIsa;
use cupping_vm::Thread;
use cupping_vm::compiler::{Artifact, Compiler, Task};

pub struct Jit {
    inlines: bool,
    removes_allocations: bool,
    /// Made at the first compilation, which short programs never reach.
    isa: OnceLock<Result<OwnedTargetIsa, String>>,
}

impl Jit {
    pub fn new(inlines: bool, removes_allocations: bool) -> Jit {
        Jit { inlines, removes_allocations, isa: OnceLock::new() }
    }
}

impl Compiler for Jit {
    fn compile(&self, t: &Thread, task: &Task) -> Result<Artifact, String> {
        let isa = self.isa.get_or_init(lower::host_isa).as_ref()?;
        let mut graph = build::build(t, task, self.inlines)?;
        // Neither of the later stages looks at the heap, so a collection need not wait for them.
        t.blocking(|| passes::run(&mut graph, self.removes_allocations, task.may_hoist));
        let mut artifact = Artifact::default();
        let constants = graph.export_constants(&mut artifact);
        t.blocking(|| lower::lower(&**isa, task, &graph, &constants, &mut artifact))?;
        Ok(artifact)
    }
}
