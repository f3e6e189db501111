//! From the graph to Cranelift's IR, and from its machine code to an artifact.

mod arithmetic;
mod backend;
mod calls;
mod checks;
mod exits;
mod memory;
mod references;
mod switches;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{
    self as clif, AbiParam, BlockArg, InstBuilder, MemFlagsData, Signature, StackSlot, StackSlotData, StackSlotKind,
    types,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_codegen::{CompiledCode, Context};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cupping_vm::Handle;
use cupping_vm::compiler::{Artifact, CallSite, Refusal, Task, layout};
use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

pub use self::backend::{Backend, Effort};
use self::references::References;
use crate::ir::{BlockId, ExitId, Graph, Kind, Terminator, Type, Value};
use crate::passes::loops;

/// A frame is built before the stack is checked, so it must be small beside the room below the limit.
const MAX_FRAME_SIZE: u32 = 16 * 1024;
const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

struct Lowering<'a> {
    graph: &'a Graph,
    task: &'a Task,
    /// The weak handle of each known object.
    constants: &'a [Option<Handle>],
    references: References,
    /// How many loops each block is in.
    loop_depths: Vec<usize>,
    b: FunctionBuilder<'a>,
    blocks: Vec<clif::Block>,
    /// What each node that is not a reference has become.
    values: Vec<Option<clif::Value>>,
    variables: Vec<Variable>,
    /// The residents whose variables are up to date.
    loaded: FixedBitSet,
    /// `loaded` at the start of each block that a lowered one leads to.
    loaded_at: Vec<Option<FixedBitSet>>,
    /// The known objects that have been read since the block began or a collection could have run.
    objects: HashMap<usize, clif::Value>,
    /// An instance that is still young, since nothing could have collected after it was made.
    newest: Option<Value>,
    /// Compressed references: the residents, then room for the others.
    roots: StackSlot,
    /// The words that an exit saves.
    words: StackSlot,
    /// Holds what `Artifact::frame_id` says, in code that takes locks.
    frame_id: Option<StackSlot>,
    /// The address of the word that says whether the code has been invalidated.
    validity_mark: usize,
    exits: HashMap<ExitId, clif::Block>,
    /// An instruction's source location is an index into this.
    sites: Vec<Site>,
    signatures: HashMap<Signature, clif::SigRef>,
}

/// An instruction that the VM may find a frame at.
enum Site {
    /// A call that may reach a safepoint, with its scope and its slots in `roots`.
    Call(Option<usize>, Vec<usize>),
    /// With its scope.
    RawAccess(usize),
}

/// What must be kept of the lowering to make sense of the machine code.
struct Frame {
    roots: StackSlot,
    words: StackSlot,
    frame_id: Option<StackSlot>,
    sites: Vec<Site>,
}

fn clif_type(ty: Type) -> clif::Type {
    match ty {
        Type::Int => types::I32,
        Type::Float => types::F32,
        Type::Double => types::F64,
        _ => types::I64,
    }
}

fn signature(
    convention: CallConv,
    parameters: impl IntoIterator<Item = clif::Type>,
    results: &[clif::Type],
) -> Signature {
    let (params, returns) =
        (parameters.into_iter().map(AbiParam::new).collect(), results.iter().copied().map(AbiParam::new).collect());
    Signature { params, returns, call_conv: convention }
}

impl Backend {
    pub fn lower(
        &self,
        effort: Effort,
        task: &Task,
        graph: &Graph,
        constants: &[Option<Handle>],
        artifact: &mut Artifact,
    ) -> Result<(), Refusal> {
        let (isa, mut context) = (self.isa(effort).map_err(Refusal::Failed)?, Context::new());
        let frame = translate(&*isa, task, graph, constants, &mut context, artifact);
        let compiled = context.compile(&*isa, &mut ControlPlane::default());
        collect(compiled.map_err(|error| Refusal::Failed(format!("{:?}", error.inner)))?, &frame, artifact)?;
        if self.verifies { backend::check_relocatable(&context.func).map_err(Refusal::Failed) } else { Ok(()) }
    }
}

fn translate(
    isa: &dyn TargetIsa,
    task: &Task,
    graph: &Graph,
    constants: &[Option<Handle>],
    context: &mut Context,
    artifact: &mut Artifact,
) -> Frame {
    let (arguments, result) = task.method.compiled_signature();
    let passed = |storage| clif_type(Type::of(storage));
    context.func.signature = match task.loop_entry {
        Some(_) => signature(CallConv::SystemV, [types::I64], &[types::I64]),
        None => signature(
            CallConv::SystemV,
            [types::I64].into_iter().chain(arguments.into_iter().map(passed)),
            result.map(passed).as_slice(),
        ),
    };
    let mut builder_context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(&mut context.func, &mut builder_context);
    let (loops, mut loop_depths) = (loops::find(graph), vec![0; graph.blocks.len()]);
    for block in loops.iter().flat_map(|it| it.blocks.ones()) {
        loop_depths[block] += 1;
    }
    let references = References::of(graph, &loops);
    let [roots, words] = [2, 3]
        .map(|alignment| b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, alignment)));
    let takes_locks = graph.listed().any(|value| graph[value].kind == Kind::Lock);
    let frame_id =
        takes_locks.then(|| b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3)));
    let mut lowering = Lowering {
        graph,
        task,
        constants,
        blocks: graph.blocks.iter().map(|_| b.create_block()).collect(),
        values: vec![None; graph.nodes.len()],
        variables: references.values.iter().map(|_| b.declare_var(types::I64)).collect(),
        loaded: references.empty(),
        loaded_at: vec![None; graph.blocks.len()],
        objects: HashMap::new(),
        newest: None,
        references,
        loop_depths,
        b,
        roots,
        words,
        frame_id,
        validity_mark: artifact.assumptions.mark_address(),
        exits: HashMap::new(),
        sites: Vec::new(),
        signatures: HashMap::new(),
    };
    lowering.b.append_block_params_for_function_params(lowering.blocks[0]);
    for (id, block) in graph.blocks.iter().enumerate() {
        for &phi in &block.phis {
            lowering.b.append_block_param(lowering.blocks[id], clif_type(graph[phi].ty));
        }
    }
    (0..graph.blocks.len()).for_each(|block| lowering.block(block));
    lowering.lower_exits(artifact);
    let Lowering { mut b, sites, .. } = lowering;
    b.seal_all_blocks();
    b.finalize(isa.frontend_config());
    Frame { roots, words, frame_id, sites }
}

fn collect(compiled: &CompiledCode, frame: &Frame, artifact: &mut Artifact) -> Result<(), Refusal> {
    let buffer = &compiled.buffer;
    let layout = buffer.frame_layout().filter(|layout| layout.frame_to_fp_offset <= MAX_FRAME_SIZE);
    let layout = layout.ok_or(Refusal::Declined("its frame is too large"))?;
    if !buffer.relocs().is_empty() {
        return Err(Refusal::Declined("this processor lacks an instruction that it needs"));
    }
    let offset_of = |slot: StackSlot| layout.stackslots[slot].offset as i32 - layout.frame_to_fp_offset as i32;
    let locations = buffer.get_srclocs_sorted();
    let site_of = |location: clif::SourceLoc| frame.sites.get(location.bits() as usize);
    for return_offset in buffer.call_sites().map(|site| site.ret_addr) {
        let location =
            locations.get(locations.partition_point(|it| it.end < return_offset)).filter(|it| it.start < return_offset);
        if let Some(Site::Call(scope, slots)) = location.and_then(|location| site_of(location.loc)) {
            let references = slots.iter().map(|&slot| offset_of(frame.roots) + 4 * slot as i32).collect();
            artifact.call_sites.push(CallSite { return_offset, scope: *scope, references });
        }
    }
    for location in locations {
        if let Some(&Site::RawAccess(scope)) = site_of(location.loc) {
            artifact.raw_accesses.push((location.start, scope));
        }
    }
    (artifact.saved_words, artifact.frame_id) = (offset_of(frame.words), frame.frame_id.map(offset_of));
    artifact.code = buffer.data().to_vec();
    Ok(())
}

impl Lowering<'_> {
    fn block(&mut self, id: BlockId) {
        let (block, target) = (&self.graph.blocks[id], self.blocks[id]);
        self.b.switch_to_block(target);
        if block.is_rare {
            self.b.set_cold_block(target);
        }
        self.loaded = self.loaded_at[id].take().unwrap_or_else(|| self.references.empty());
        self.forget_addresses();
        if id == 0 {
            self.save_frame_id();
        }
        for (position, &phi) in block.phis.iter().enumerate() {
            self.define(phi, self.b.block_params(target)[position]);
        }
        for &value in &block.nodes {
            if let Some(result) = self.node(value) {
                self.define(value, result);
            }
        }
        self.terminator(id);
    }

    fn node(&mut self, value: Value) -> Option<clif::Value> {
        let node = &self.graph[value];
        if let Kind::Guard(check, holds) | Kind::Holds(check, holds) = node.kind {
            return self.check_node(value, check, holds);
        } else if node.kind == Kind::KeepAlive {
            // As a use, it has kept its object in the frame at each safepoint before.
            return None;
        }
        let arguments: smallvec::SmallVec<[clif::Value; 4]> =
            node.arguments.iter().map(|&argument| self.value(argument)).collect();
        Some(match node.kind {
            Kind::Parameter(register) => {
                let parameters = self.b.block_params(self.blocks[0]);
                if self.task.loop_entry.is_none() {
                    return Some(parameters[1 + usize::from(register)]);
                }
                let (frame, offset) = (parameters[0], layout::register_offset(self.task.method, register));
                let word = self.b.ins().load(types::I64, FLAGS, frame, offset);
                self.value_of_word(word, node.ty)
            }
            Kind::Integer(_)
            | Kind::Float(_)
            | Kind::Math(_)
            | Kind::Convert
            | Kind::Narrow(_)
            | Kind::Compare { .. } => self.arithmetic(value, &arguments),
            Kind::Enter
            | Kind::Poll
            | Kind::Call
            | Kind::CallLeaf(_)
            | Kind::Select(_)
            | Kind::Runtime(_)
            | Kind::Lock
            | Kind::Unlock => {
                return self.call_node(value, &arguments);
            }
            _ => return self.memory_node(value, &arguments),
        })
    }

    fn terminator(&mut self, id: BlockId) {
        let terminator = &self.graph.blocks[id].terminator;
        match terminator {
            Terminator::Open => unreachable!("every path has been ended"),
            &Terminator::Jump(target) => {
                let block = &self.graph.blocks[target];
                let position = self.references.edge_numbers[id];
                let arguments: Vec<BlockArg> =
                    block.phis.iter().map(|&phi| self.value(self.graph[phi].arguments[position]).into()).collect();
                if let Some(kept) = self.references.kept.get(&target).cloned() {
                    kept.ones().for_each(|index| self.ensure_loaded(index));
                    self.loaded = kept;
                }
                self.b.ins().jump(self.blocks[target], &arguments);
            }
            Terminator::Branch(test, targets) => {
                let [yes, no] = if test.holds { *targets } else { [targets[1], targets[0]] };
                let (targets, stays) =
                    ([self.blocks[yes], self.blocks[no]], self.loop_depths[yes] > self.loop_depths[no]);
                self.branch(test.check, &test.arguments, targets, stays);
            }
            Terminator::Switch(value, keys, targets) => self.switch(*value, keys, targets),
            Terminator::Return(result) => {
                let mut result = result.map(|result| (self.value(result), self.graph[result].ty));
                if self.task.loop_entry.is_some() {
                    result = Some((
                        result.map(|(value, ty)| self.word_of(value, ty)).unwrap_or_else(|| self.long(0)),
                        Type::Long,
                    ));
                }
                self.b.ins().return_(result.map(|result| result.0).as_slice());
            }
            &Terminator::Exit(exit) => {
                let exit = self.exit_block(exit);
                self.b.ins().jump(exit, &[]);
            }
        }
        for &successor in terminator.successors() {
            self.loaded_at[successor].get_or_insert_with(|| self.loaded.clone()).intersect_with(&self.loaded);
        }
    }

    fn define(&mut self, value: Value, result: clif::Value) {
        let Some(index) = self.references.index(value) else { return self.values[value.0 as usize] = Some(result) };
        self.b.def_var(self.variables[index], result);
        if let Some(&slot) = self.references.slots.get(&index) {
            self.spill(result, slot);
            self.loaded.insert(index);
        }
    }

    /// It may load, so it is called before the code of a node branches.
    fn value(&mut self, value: Value) -> clif::Value {
        match (self.graph[value].kind, self.graph[value].ty) {
            (Kind::Constant(bits), Type::Float) => {
                self.b.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32))
            }
            (Kind::Constant(bits), Type::Double) => self.b.ins().f64const(clif::immediates::Ieee64::with_bits(bits)),
            (Kind::Constant(bits), ty) => self.b.ins().iconst(clif_type(ty), bits as i64),
            (Kind::Object(index), _) => self.objects.get(&index).copied().unwrap_or_else(|| {
                let handle = self.constants[index].expect("a known object that is used has a handle");
                let slot = self.long(std::ptr::from_ref(handle.slot()) as i64);
                let object = self.load_reference(slot, 0);
                self.objects.insert(index, object);
                object
            }),
            _ => match self.references.index(value) {
                Some(index) => {
                    self.ensure_loaded(index);
                    self.b.use_var(self.variables[index])
                }
                None => self.values[value.0 as usize].expect("a value is defined before it is used"),
            },
        }
    }

    fn ensure_loaded(&mut self, index: usize) {
        if let Some(&slot) = self.references.slots.get(&index)
            && !self.loaded.put(index)
        {
            self.reload(index, slot);
        }
    }

    fn forget_addresses(&mut self) {
        self.objects.clear();
        self.newest = None;
    }

    /// The address of an item in one of the two stack slots, which grows to hold it.
    fn stack_address(&mut self, slot: StackSlot, index: usize, size: usize) -> clif::Value {
        let data = &mut self.b.func.sized_stack_slots[slot];
        data.size = data.size.max(((index + 1) * size) as u32);
        self.b.ins().stack_addr(types::I64, slot, (index * size) as i32)
    }

    fn spill(&mut self, reference: clif::Value, slot: usize) {
        let address = self.stack_address(self.roots, slot, 4);
        self.store_reference(reference, address, 0);
    }

    fn reload(&mut self, index: usize, slot: usize) {
        let address = self.stack_address(self.roots, slot, 4);
        let reference = self.load_reference(address, 0);
        self.b.def_var(self.variables[index], reference);
    }

    /// Marks what `emit` emits as being at the site.
    fn at_site<R>(&mut self, site: Site, emit: impl FnOnce(&mut Self) -> R) -> R {
        self.b.set_srcloc(clif::SourceLoc::new(self.sites.len() as u32));
        self.sites.push(site);
        let result = emit(self);
        self.b.set_srcloc(clif::SourceLoc::default());
        result
    }

    fn save_word(&mut self, word: clif::Value, index: usize) {
        let address = self.stack_address(self.words, index, 8);
        self.b.ins().store(FLAGS, word, address, 0);
    }

    fn int(&mut self, value: i32) -> clif::Value {
        self.b.ins().iconst(types::I32, i64::from(value as u32))
    }

    fn long(&mut self, value: i64) -> clif::Value {
        self.b.ins().iconst(types::I64, value)
    }

    /// It is read anew after each call, in which a virtual thread may have moved to another carrier.
    fn thread(&mut self) -> clif::Value {
        self.b.ins().get_pinned_reg(types::I64)
    }

    fn cold_block(&mut self) -> clif::Block {
        let block = self.b.create_block();
        self.b.set_cold_block(block);
        block
    }

    /// A block that is as rare as the one being filled.
    fn next_block(&mut self) -> clif::Block {
        let is_cold = self.b.current_block().is_some_and(|current| self.b.func.layout.is_cold(current));
        if is_cold { self.cold_block() } else { self.b.create_block() }
    }

    /// Goes to `other` if the condition is not zero, or else on in a new block.
    fn leave_if(&mut self, condition: clif::Value, other: clif::Block) {
        let next = self.next_block();
        self.b.ins().brif(condition, other, &[], next, &[]);
        self.b.switch_to_block(next);
        self.b.seal_block(next);
    }

    /// A value as the interpreter's registers hold it.
    fn word_of(&mut self, value: clif::Value, ty: Type) -> clif::Value {
        match ty {
            Type::Reference => self.b.ins().ushr_imm_u(value, 3),
            Type::Int => self.b.ins().uextend(types::I64, value),
            Type::Float => {
                let bits = self.b.ins().bitcast(types::I32, MemFlagsData::new(), value);
                self.word_of(bits, Type::Int)
            }
            Type::Double => self.b.ins().bitcast(types::I64, MemFlagsData::new(), value),
            Type::Long | Type::Void => value,
        }
    }

    fn value_of_word(&mut self, word: clif::Value, ty: Type) -> clif::Value {
        match ty {
            Type::Reference => self.b.ins().ishl_imm_u(word, 3),
            Type::Int => self.b.ins().ireduce(types::I32, word),
            Type::Float => {
                let bits = self.value_of_word(word, Type::Int);
                self.b.ins().bitcast(types::F32, MemFlagsData::new(), bits)
            }
            Type::Double => self.b.ins().bitcast(types::F64, MemFlagsData::new(), word),
            Type::Long | Type::Void => word,
        }
    }
}
