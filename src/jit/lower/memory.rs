//! Loads, stores and allocation.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, types};
use cupping_heap::{CARD_SHIFT, DIRTY_CARD};
use cupping_vm::compiler::{Entry, Order, Storage, layout};
use cupping_vm::{Class, Low, vm};

use super::{FLAGS, Lowering, Site, clif_type};
use crate::ir::{Kind, Location, Place, Type, Value};

impl Lowering<'_> {
    pub(super) fn memory_node(&mut self, value: Value, arguments: &[clif::Value]) -> Option<clif::Value> {
        let node = &self.graph[value];
        Some(match node.kind {
            Kind::ClassOf => self.b.ins().load(types::I32, FLAGS, arguments[0], layout::OBJECT_CLASS),
            Kind::ArrayLength => self.b.ins().load(types::I32, FLAGS, arguments[0], vm().layout.length_offset as i32),
            Kind::ClassWord(offset @ layout::CLASS_HAS_FINALIZER) => {
                let class = self.b.ins().uextend(types::I64, arguments[0]);
                self.b.ins().uload8(types::I32, FLAGS, class, offset)
            }
            Kind::ClassWord(offset) => self.class_word(arguments[0], offset),
            Kind::Mirror => {
                let class = self.b.ins().uextend(types::I64, arguments[0]);
                self.load_reference(class, layout::CLASS_MIRROR)
            }
            Kind::ByteMask => {
                let [booleans, one, all] =
                    [Low::new(vm().primitive_array(b'Z')).address() as i32, 1, -1].map(|it| self.int(it));
                let is_boolean = self.b.ins().icmp(IntCC::Equal, arguments[0], booleans);
                self.b.ins().select(is_boolean, one, all)
            }
            Kind::CurrentThread => {
                let thread = self.thread();
                self.load_reference(thread, layout::THREAD_OBJECT)
            }
            Kind::TakeException => {
                let (thread, zero) = (self.thread(), self.int(0));
                let exception = self.load_reference(thread, layout::THREAD_EXCEPTION);
                self.b.ins().store(FLAGS, zero, thread, layout::THREAD_EXCEPTION);
                exception
            }
            Kind::Load(place) => self.access(value, place.order, |it| it.load(place, arguments)),
            Kind::Box(class, offset) => self.boxed(value, class.get(), offset, arguments),
            // Cranelift takes an atomic instruction for a barrier by itself.
            Kind::CompareAndSet => {
                self.access(value, Order::Plain, |it| it.compare_and_set(it.graph[node.arguments[2]].ty, arguments))
            }
            Kind::New(class) | Kind::NewArray(class) => self.allocate(value, class.get(), arguments.first().copied()),
            _ => return self.memory_effect(value, arguments),
        })
    }

    fn memory_effect(&mut self, value: Value, arguments: &[clif::Value]) -> Option<clif::Value> {
        let node = &self.graph[value];
        match node.kind {
            Kind::SetException => {
                let thread = self.thread();
                self.store_reference(arguments[0], thread, layout::THREAD_EXCEPTION);
            }
            Kind::Store(place) => {
                let is_null = self.graph.is_null(node.arguments[arguments.len() - 1]);
                let may_need_card = !is_null && self.newest != Some(node.arguments[0]);
                self.access(value, place.order, |it| it.store(place, arguments, may_need_card));
                self.drain_stores_for(place.order);
            }
            Kind::Fence(order) => {
                self.compiler_barrier_for(order);
                self.drain_stores_for(order);
            }
            other => unreachable!("{other:?} does not use memory"),
        }
        None
    }

    /// Emits a load or a store that keeps its order, and that a crash report can place if it is raw.
    fn access<R>(&mut self, value: Value, order: Order, emit: impl FnOnce(&mut Self) -> R) -> R {
        self.compiler_barrier_for(order);
        let result = match self.graph[value].scope {
            Some(scope) => {
                let result = self.at_site(Site::RawAccess(scope), emit);
                // Otherwise a load could become an operand of its user, and lose its site.
                self.b.ins().sequence_point();
                result
            }
            None => emit(self),
        };
        self.compiler_barrier_for(order);
        result
    }

    fn compiler_barrier_for(&mut self, order: Order) {
        if order.duties().is_compiler_barrier {
            self.b.ins().sequence_point();
        }
    }

    /// A locked instruction is cheaper than `mfence`. It works on a word that no other thread reads.
    fn drain_stores_for(&mut self, order: Order) {
        if order.duties().drains_stores {
            let (thread, zero) = (self.thread(), self.int(0));
            let address = self.b.ins().iadd_imm_u(thread, i64::from(layout::THREAD_ARGUMENT_WORDS));
            self.b.ins().atomic_rmw(types::I32, FLAGS, AtomicRmwOp::Add, address, zero);
        }
    }

    pub(super) fn load_reference(&mut self, base: clif::Value, offset: i32) -> clif::Value {
        let word = self.b.ins().uload32(FLAGS, base, offset);
        self.value_of_word(word, Type::Reference)
    }

    pub(super) fn store_reference(&mut self, reference: clif::Value, base: clif::Value, offset: i32) {
        let word = self.word_of(reference, Type::Reference);
        self.b.ins().istore32(FLAGS, word, base, offset);
    }

    fn address(&mut self, place: Place, arguments: &[clif::Value]) -> (clif::Value, i32) {
        match place.location {
            Location::Field { offset, .. } => (arguments[0], offset as i32),
            Location::Raw => (self.b.ins().iadd(arguments[0], arguments[1]), 0),
            Location::Element => {
                let index = self.b.ins().uextend(types::I64, arguments[1]);
                let distance = self.b.ins().ishl_imm_u(index, i64::from(place.storage.shift()));
                (self.b.ins().iadd(arguments[0], distance), vm().layout.array_base(place.storage.shift()) as i32)
            }
        }
    }

    fn load(&mut self, place: Place, arguments: &[clif::Value]) -> clif::Value {
        let (base, offset) = self.address(place, arguments);
        match place.storage {
            Storage::Boolean => self.b.ins().uload8(types::I32, FLAGS, base, offset),
            Storage::Byte => self.b.ins().sload8(types::I32, FLAGS, base, offset),
            Storage::Char => self.b.ins().uload16(types::I32, FLAGS, base, offset),
            Storage::Short => self.b.ins().sload16(types::I32, FLAGS, base, offset),
            Storage::Reference => self.load_reference(base, offset),
            other => self.b.ins().load(clif_type(Type::of(other)), FLAGS, base, offset),
        }
    }

    fn store(&mut self, place: Place, arguments: &[clif::Value], may_need_card: bool) {
        let ((base, offset), value) = (self.address(place, arguments), arguments[arguments.len() - 1]);
        match place.storage {
            Storage::Boolean | Storage::Byte => drop(self.b.ins().istore8(FLAGS, value, base, offset)),
            Storage::Char | Storage::Short => drop(self.b.ins().istore16(FLAGS, value, base, offset)),
            Storage::Reference => self.store_reference(value, base, offset),
            _ => drop(self.b.ins().store(FLAGS, value, base, offset)),
        }
        if place.storage == Storage::Reference && may_need_card {
            let address = self.b.ins().iadd_imm_u(base, i64::from(offset));
            self.mark_card(address);
        }
    }

    fn mark_card(&mut self, address: clif::Value) {
        let (card, table) =
            (self.b.ins().ushr_imm_u(address, CARD_SHIFT as i64), self.long(vm().heap.card_table_base() as i64));
        let (card, dirty) = (self.b.ins().iadd(table, card), self.b.ins().iconst(types::I8, i64::from(DIRTY_CARD)));
        self.b.ins().store(FLAGS, dirty, card, 0);
    }

    fn compare_and_set(&mut self, ty: Type, arguments: &[clif::Value]) -> clif::Value {
        let address = self.b.ins().iadd(arguments[0], arguments[1]);
        let [expected, new] = [arguments[2], arguments[3]].map(|value| match ty {
            Type::Reference => {
                let word = self.word_of(value, ty);
                self.value_of_word(word, Type::Int)
            }
            _ => value,
        });
        let found = self.b.ins().atomic_cas(FLAGS, address, expected, new);
        if ty == Type::Reference {
            self.mark_card(address);
        }
        let succeeded = self.b.ins().icmp(IntCC::Equal, found, expected);
        self.b.ins().uextend(types::I32, succeeded)
    }

    fn boxed(&mut self, value: Value, class: &'static Class, offset: u32, arguments: &[clif::Value]) -> clif::Value {
        let cached = self.graph.as_object(self.graph[value].arguments[1]).and_then(|cache| cache.length).unwrap_or(0);
        let (index, small, done) =
            (self.b.ins().iadd_imm_s(arguments[0], -layout::LOWEST_CACHED_BOX), self.next_block(), self.next_block());
        let is_small = self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, index, cached as i64);
        let object = self.b.append_block_param(done, types::I64);
        self.leave_if(is_small, small);
        let new = self.allocate(value, class, None);
        self.b.ins().store(FLAGS, arguments[0], new, offset as i32);
        self.b.ins().jump(done, &[new.into()]);
        self.b.switch_to_block(small);
        let is_long = self.b.func.dfg.value_type(index) == types::I64;
        let index = if is_long { self.b.ins().ireduce(types::I32, index) } else { index };
        let shared = self.load(
            Place { location: Location::Element, storage: Storage::Reference, order: Order::Plain },
            &[arguments[1], index],
        );
        self.b.ins().jump(done, &[shared.into()]);
        self.b.switch_to_block(done);
        object
    }

    /// The thread's buffer is already zero.
    fn allocate(&mut self, value: Value, class: &'static Class, length: Option<clif::Value>) -> clif::Value {
        let (thread, heap_layout) = (self.thread(), vm().layout);
        let wide_length = length.map(|length| self.b.ins().uextend(types::I64, length));
        let size = match wide_length {
            None => self.long(class.shape.instance_size.into()),
            Some(length) => {
                let bytes = self.b.ins().ishl_imm_u(length, i64::from(class.shape.element_shift));
                let padded = self.b.ins().iadd_imm_u(bytes, i64::from(heap_layout.array_header_size + 7));
                self.b.ins().band_imm_s(padded, -8)
            }
        };
        let [top, end] = [layout::THREAD_TLAB_TOP, layout::THREAD_TLAB_END]
            .map(|it| self.b.ins().load(types::I64, FLAGS, thread, it));
        let (new_top, slow, done) = (self.b.ins().iadd(top, size), self.cold_block(), self.next_block());
        let (is_full, object) =
            (self.b.ins().icmp(IntCC::UnsignedGreaterThan, new_top, end), self.b.append_block_param(done, types::I64));
        self.leave_if(is_full, slow);
        let class_word = self.int(Low::new(class).address() as i32);
        self.b.ins().store(FLAGS, new_top, thread, layout::THREAD_TLAB_TOP);
        self.b.ins().store(FLAGS, class_word, top, layout::OBJECT_CLASS);
        if let Some(length) = length {
            self.b.ins().store(FLAGS, length, top, heap_layout.length_offset as i32);
        }
        self.b.ins().jump(done, &[top.into()]);

        self.b.switch_to_block(slow);
        let arguments = [self.long(Low::new(class).address().into()), wide_length.unwrap_or(size)];
        let word = self.safepoint(value, |lowering| lowering.call_runtime(Entry::Allocate, &arguments));
        let (allocated, exit) =
            (self.value_of_word(word, Type::Reference), self.graph[value].exit.expect("an allocation has an exit"));
        let exhausted = self.exit_block(exit);
        self.b.ins().brif(word, done, &[allocated.into()], exhausted, &[]);
        self.b.switch_to_block(done);
        self.newest = length.is_none().then_some(value);
        object
    }
}
