//! Calls, polls and locks: the nodes at which a collection may happen.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use cupping_vm::compiler::{Entry, layout};
use cupping_vm::{Low, Method, Selector};
use smallvec::SmallVec;

use super::references::is_common_call;
use super::{FLAGS, Lowering, Site, clif_type, signature};
use crate::ir::{Kind, Type, Value};

type Results = SmallVec<[clif::Value; 2]>;

impl Lowering<'_> {
    pub(super) fn call_node(&mut self, value: Value, arguments: &[clif::Value]) -> Option<clif::Value> {
        match self.graph[value].kind {
            Kind::Call => return self.call_method(value, arguments),
            Kind::CallLeaf(method) => return self.call_leaf(value, method.get(), arguments),
            Kind::Select(selector) => return Some(self.select(value, selector.get(), arguments[0])),
            Kind::Runtime(entry) => return self.runtime_node(value, entry, arguments),
            Kind::Lock => self.lock(value, arguments[0]),
            Kind::Unlock => self.unlock(),
            _ => self.poll(value),
        }
        None
    }

    fn call(
        &mut self,
        convention: CallConv,
        function: clif::Value,
        arguments: &[clif::Value],
        results: &[clif::Type],
    ) -> Results {
        let signature = signature(convention, arguments.iter().map(|&it| self.b.func.dfg.value_type(it)), results);
        let signature = *self.signatures.entry(signature).or_insert_with_key(|it| self.b.import_signature(it.clone()));
        let call = self.b.ins().call_indirect(signature, function, arguments);
        self.b.inst_results(call).into()
    }

    pub(super) fn call_c(&mut self, address: usize, arguments: &[clif::Value], results: &[clif::Type]) -> Results {
        let function = self.long(address as i64);
        self.call(CallConv::SystemV, function, arguments, results)
    }

    /// Each argument is a word.
    pub(super) fn call_runtime(&mut self, entry: Entry, arguments: &[clif::Value]) -> clif::Value {
        let (function, thread) = (self.long(entry.address() as i64), self.thread());
        self.call(CallConv::PreserveAll, function, &[&[thread], arguments].concat(), &[]);
        let thread = self.thread();
        self.b.ins().load(types::I64, FLAGS, thread, layout::THREAD_RESULT)
    }

    /// Emits a call during which the references that live across `value` may move.
    pub(super) fn safepoint<R>(&mut self, value: Value, call: impl FnOnce(&mut Self) -> R) -> R {
        let mut spare = self.references.slots.len()..;
        let slot_of =
            |index| (index, self.references.slots.get(&index).copied().or_else(|| spare.next()).unwrap_or_default());
        let live: Vec<(usize, usize)> = self.references.live[&value].ones().map(slot_of).collect();
        let residents = self.references.slots.len();
        for &(index, slot) in live.iter().filter(|(_, slot)| *slot >= residents) {
            let reference = self.b.use_var(self.variables[index]);
            self.spill(reference, slot);
        }
        let result =
            self.at_site(Site::Call(self.graph[value].scope, live.iter().map(|&(_, slot)| slot).collect()), call);
        if is_common_call(self.graph, value) {
            self.loaded.clear();
        }
        for (index, slot) in live {
            if slot >= residents || self.loaded.contains(index) {
                self.reload(index, slot);
            }
        }
        self.forget_addresses();
        result
    }

    fn call_method(&mut self, value: Value, arguments: &[clif::Value]) -> Option<clif::Value> {
        let result = Some(self.graph[value].ty).filter(|&ty| ty != Type::Void).map(clif_type);
        let method = self.b.ins().uextend(types::I64, arguments[0]);
        let entry = self.b.ins().uload32(FLAGS, method, layout::METHOD_COMPILED_ENTRY);
        let arguments = [&[method], &arguments[1..]].concat();
        self.safepoint(value, |lowering| lowering.call(CallConv::SystemV, entry, &arguments, result.as_slice())).pop()
    }

    /// Ends the main path, emits `slow_path` in the block `slow`, and goes on after both.
    fn with_slow_path(
        &mut self,
        result: Option<clif::Value>,
        slow: clif::Block,
        slow_path: impl FnOnce(&mut Self) -> Option<clif::Value>,
    ) -> Option<clif::Value> {
        let done = self.next_block();
        let merged = result.map(|result| self.b.append_block_param(done, self.b.func.dfg.value_type(result)));
        self.b.ins().jump(done, result.map(BlockArg::from).as_slice());
        self.b.switch_to_block(slow);
        self.b.seal_block(slow);
        let result = slow_path(self).filter(|_| merged.is_some());
        self.b.ins().jump(done, result.map(BlockArg::from).as_slice());
        self.b.switch_to_block(done);
        self.b.seal_block(done);
        merged
    }

    /// Puts values in the thread's argument words, and returns the address of those.
    fn pass_words(&mut self, values: &[Value], lowered: &[clif::Value]) -> clif::Value {
        let thread = self.thread();
        for (index, (&value, &lowered)) in values.iter().zip(lowered).enumerate() {
            let word = self.word_of(lowered, self.graph[value].ty);
            self.b.ins().store(FLAGS, word, thread, layout::THREAD_ARGUMENT_WORDS + 8 * index as i32);
        }
        self.b.ins().iadd_imm_u(thread, i64::from(layout::THREAD_ARGUMENT_WORDS))
    }

    fn call_leaf(&mut self, value: Value, method: &Method, arguments: &[clif::Value]) -> Option<clif::Value> {
        let node = &self.graph[value];
        let passed = [self.thread(), self.pass_words(&node.arguments[1..], &arguments[1..])];
        let results =
            self.call_c(method.leaf().expect("the method has a leaf") as usize, &passed, &[types::I64, types::I8]);
        let (declined, slow) = (self.b.ins().icmp_imm_u(IntCC::Equal, results[1], 0), self.cold_block());
        self.leave_if(declined, slow);
        let result = (node.ty != Type::Void).then(|| self.value_of_word(results[0], node.ty));
        self.with_slow_path(result, slow, |lowering| {
            // Reading them back spares the main path from keeping them across its call.
            let (mut arguments, thread) = (vec![arguments[0]], lowering.thread());
            for (index, &argument) in node.arguments[1..].iter().enumerate() {
                let word =
                    lowering.b.ins().load(types::I64, FLAGS, thread, layout::THREAD_ARGUMENT_WORDS + 8 * index as i32);
                arguments.push(lowering.value_of_word(word, lowering.graph[argument].ty));
            }
            lowering.call_method(value, &arguments)
        })
    }

    /// Probes the class's table of selectors.
    fn select(&mut self, value: Value, selector: &'static Selector, class: clif::Value) -> clif::Value {
        let table = self.class_word(class, layout::CLASS_SELECTOR_TABLE);
        let (table, hash, key) =
            (self.b.ins().uextend(types::I64, table), self.int(selector.hash() as i32), Low::new(selector).address());
        let (mask, probe, hit, next) =
            (self.b.ins().load(types::I32, FLAGS, table, 0), self.next_block(), self.next_block(), self.cold_block());
        let (position, miss) = (self.b.append_block_param(probe, types::I32), self.cold_block());
        self.b.ins().jump(probe, &[hash.into()]);
        self.b.switch_to_block(probe);
        let index = self.b.ins().band(position, mask);
        let distance = self.b.ins().uextend(types::I64, index);
        let distance = self.b.ins().ishl_imm_u(distance, 3);
        let place = self.b.ins().iadd(table, distance);
        let (found, wanted) = (self.b.ins().load(types::I32, FLAGS, place, 8), self.int(key as i32));
        let is_it = self.b.ins().icmp(IntCC::Equal, found, wanted);
        self.b.ins().brif(is_it, hit, &[], next, &[]);
        self.b.switch_to_block(next);
        let following = self.b.ins().iadd_imm_u(index, 1);
        self.b.ins().brif(found, probe, &[following.into()], miss, &[]);
        self.b.switch_to_block(hit);
        let method = self.b.ins().load(types::I32, FLAGS, place, 12);
        let selected = self.with_slow_path(Some(method), miss, |lowering| {
            let arguments = [lowering.word_of(class, Type::Int), lowering.long(key.into())];
            let word = lowering.safepoint(value, |lowering| lowering.call_runtime(Entry::Select, &arguments));
            Some(lowering.value_of_word(word, Type::Int))
        });
        selected.expect("both paths give a method")
    }

    fn runtime_node(&mut self, value: Value, entry: Entry, arguments: &[clif::Value]) -> Option<clif::Value> {
        let node = &self.graph[value];
        let words: Vec<_> = if entry == Entry::NewMultiArray {
            let lengths = self.pass_words(&node.arguments[1..], &arguments[1..]);
            vec![self.word_of(arguments[0], Type::Int), lengths, self.long(arguments.len() as i64 - 1)]
        } else {
            node.arguments
                .iter()
                .zip(arguments)
                .map(|(&it, &lowered)| self.word_of(lowered, self.graph[it].ty))
                .collect()
        };
        let word = self.safepoint(value, |lowering| lowering.call_runtime(entry, &words));
        (node.ty != Type::Void).then(|| self.value_of_word(word, node.ty))
    }

    /// One comparison finds both a stack overflow and a thread that wants attention.
    fn poll(&mut self, value: Value) {
        let (node, thread) = (&self.graph[value], self.thread());
        let (alarm, slow) = (self.b.ins().load(types::I64, FLAGS, thread, layout::THREAD_ALARM), self.cold_block());
        let is_entry = node.kind == Kind::Enter;
        let sounds = if is_entry {
            let stack = self.b.ins().get_stack_pointer(types::I64);
            self.b.ins().icmp(IntCC::UnsignedLessThan, stack, alarm)
        } else {
            self.b.ins().icmp_imm_s(IntCC::Equal, alarm, -1)
        };
        self.leave_if(sounds, slow);
        self.with_slow_path(None, slow, |lowering| {
            let entry = if is_entry { Entry::Enter } else { Entry::Poll };
            let (leaves, exit) =
                (lowering.safepoint(value, |it| it.call_runtime(entry, &[])), lowering.exit_block(node.exit?));
            lowering.leave_if(leaves, exit);
            None
        });
    }

    pub(super) fn newest_lock(&mut self) -> clif::Value {
        let thread = self.thread();
        self.b.ins().load(types::I64, FLAGS, thread, layout::THREAD_LOCKS_TOP)
    }

    fn exchange_lock_word(&mut self, object: clif::Value, old: clif::Value, new: clif::Value, slow: clif::Block) {
        let found = self.b.ins().atomic_cas(FLAGS, object, old, new);
        let failed = self.b.ins().icmp(IntCC::NotEqual, found, old);
        self.leave_if(failed, slow);
    }

    /// Code entered in a loop holds its locks as the interpreted frame that it took over.
    pub(super) fn save_frame_id(&mut self) {
        let Some(slot) = self.frame_id else { return };
        let id = match self.task.loop_entry {
            Some(_) => self.b.block_params(self.blocks[0])[0],
            None => self.b.ins().get_frame_pointer(types::I64),
        };
        let address = self.stack_address(slot, 0, 8);
        self.b.ins().store(FLAGS, id, address, 0);
    }

    fn frame_id(&mut self) -> clif::Value {
        let address = self.stack_address(self.frame_id.expect("code that locks has a slot for it"), 0, 8);
        self.b.ins().load(types::I64, FLAGS, address, 0)
    }

    /// The lock is free, or is this thread's and thin, with room to count.
    fn lock(&mut self, value: Value, object: clif::Value) {
        let (thread, newest, slow) = (self.thread(), self.newest_lock(), self.cold_block());
        let last = self.b.ins().load(types::I64, FLAGS, thread, layout::THREAD_LOCKS_LAST);
        let is_full = self.b.ins().icmp(IntCC::Equal, newest, last);
        self.leave_if(is_full, slow);
        let (word, owner) = (
            self.b.ins().load(types::I32, FLAGS, object, 0),
            self.b.ins().load(types::I32, FLAGS, thread, layout::THREAD_LOCK_ID),
        );
        let (taken, exchange, held) = (self.b.ins().bxor(word, owner), self.next_block(), self.next_block());
        let (is_held, new) = (
            self.b.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, word, i64::from(layout::LOCK_HEAP_BITS)),
            self.b.append_block_param(exchange, types::I32),
        );
        self.b.ins().brif(is_held, held, &[], exchange, &[taken.into()]);
        self.b.switch_to_block(held);
        let is_foreign =
            self.b.ins().band_imm_s(taken, i64::from(!(layout::LOCK_HEAP_BITS | layout::LOCK_RECURSION_MASK)));
        self.leave_if(is_foreign, slow);
        let counted = self.b.ins().iadd_imm_u(word, i64::from(layout::LOCK_RECURSION_ONE));
        let count = self.b.ins().band_imm_u(counted, i64::from(layout::LOCK_RECURSION_MASK));
        self.b.ins().brif(count, exchange, &[counted.into()], slow, &[]);
        self.b.switch_to_block(exchange);
        self.exchange_lock_word(object, word, new, slow);
        let frame = self.frame_id();
        let entry = self.b.ins().iadd_imm_u(newest, i64::from(layout::HELD_LOCK_SIZE));
        self.b.ins().store(FLAGS, frame, entry, layout::HELD_LOCK_FRAME);
        self.store_reference(object, entry, layout::HELD_LOCK_OBJECT);
        self.b.ins().store(FLAGS, entry, thread, layout::THREAD_LOCKS_TOP);
        self.with_slow_path(None, slow, |lowering| {
            let arguments = [lowering.word_of(object, Type::Reference), lowering.frame_id()];
            Some(lowering.safepoint(value, |lowering| lowering.call_runtime(Entry::Lock, &arguments)))
        });
    }

    fn unlock(&mut self) {
        let (thread, newest, slow) = (self.thread(), self.newest_lock(), self.cold_block());
        let object = self.load_reference(newest, layout::HELD_LOCK_OBJECT);
        let word = self.b.ins().load(types::I32, FLAGS, object, 0);
        let [is_inflated, count, free] = [layout::LOCK_INFLATED, layout::LOCK_RECURSION_MASK, layout::LOCK_HEAP_BITS]
            .map(|mask| self.b.ins().band_imm_u(word, i64::from(mask)));
        self.leave_if(is_inflated, slow);
        let counted = self.b.ins().iadd_imm_s(word, i64::from(-layout::LOCK_RECURSION_ONE));
        let new = self.b.ins().select(count, counted, free);
        self.exchange_lock_word(object, word, new, slow);
        let older = self.b.ins().iadd_imm_s(newest, i64::from(-layout::HELD_LOCK_SIZE));
        self.b.ins().store(FLAGS, older, thread, layout::THREAD_LOCKS_TOP);
        self.with_slow_path(None, slow, |lowering| Some(lowering.call_runtime(Entry::Unlock, &[])));
    }
}
