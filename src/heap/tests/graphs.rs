//! Random programs run on the heap and on a model of it, and must end with the same graph.

mod mock;

use std::collections::HashMap;

use cupping_heap::{Exhausted, HEAP_HEADER_BITS, HeapOptions, Layout, ObjectRef};
use mock::{Class, MIRROR_STATICS, QUEUE, REFERENT, Vm, get, load, put};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ROOTS: usize = 24;

#[derive(Clone, Debug)]
enum Step {
    /// Makes a chain of objects, each referring to the last, starting from what a root held.
    Make {
        root: usize,
        class: Class,
        length: u32,
        count: usize,
    },
    Link {
        from: usize,
        slot: usize,
        to: usize,
    },
    Follow {
        from: usize,
        slot: usize,
        to: usize,
    },
    Drop(usize),
    Young,
    Full(bool),
}

struct Node {
    size: usize,
    is_bytes: bool,
    /// The offset of each slot, with the node in it.
    slots: Vec<(usize, Option<usize>)>,
    /// The slot that the collector may clear, unless its node is otherwise reachable.
    weak_slot: Option<usize>,
}

/// An object's identity hash is the index of its node.
struct Program {
    vm: Vm,
    nodes: Vec<Node>,
    roots: [Option<usize>; ROOTS],
    allocated: u64,
}

fn id(object: ObjectRef) -> usize {
    get::<u32>(object, 4) as usize
}

fn lock_word(id: usize) -> u32 {
    (id as u32).wrapping_mul(0x9e37_79b9) & !HEAP_HEADER_BITS
}

impl Program {
    fn make(&mut self, root: usize, class: Class, length: u32) -> Result<(), Exhausted> {
        let object = self.vm.try_make(class, length)?;
        let (node, size) = (self.nodes.len(), self.vm.size(class, length));
        let run = |start: usize| (0..length as usize).map(move |index| start + 4 * index);
        let offsets: Vec<usize> = match class {
            Class::Objects => run(self.vm.heap.layout().array_base(2) as usize).collect(),
            Class::Mirror => run(MIRROR_STATICS).chain([28]).collect(),
            Class::Bytes => Vec::new(),
            _ => vec![REFERENT, QUEUE],
        };
        put(object, 0, [lock_word(node), node as u32]);
        let is_bytes = class == Class::Bytes && length >= 8;
        if is_bytes {
            put(object, size - 8, !node);
        }
        let weak_slot = matches!(class, Class::Soft | Class::Weak | Class::Phantom).then_some(REFERENT);
        self.nodes.push(Node {
            size,
            is_bytes,
            slots: offsets.into_iter().map(|offset| (offset, None)).collect(),
            weak_slot,
        });
        self.allocated += size as u64;
        self.link(object, node * 7, root);
        (self.roots[root], self.vm.roots.strong[root]) = (Some(node), Some(object));
        if node % 16 == 0 {
            self.vm.roots.weak.push(Some(object));
        }
        Ok(())
    }

    fn link(&mut self, object: ObjectRef, slot: usize, root: usize) {
        let slots = &mut self.nodes[id(object)].slots;
        if let Some(slot) = slot.checked_rem(slots.len()) {
            slots[slot].1 = self.roots[root];
            self.vm.store(object, slots[slot].0, self.vm.roots.strong[root]);
        }
    }

    fn run(&mut self, step: Step) {
        match step {
            Step::Make { root, class, length, count } => {
                if (0..count).try_for_each(|_| self.make(root, class, length)).is_err() {
                    self.run(Step::Drop(root));
                }
            }
            Step::Link { from, slot, to } => {
                self.vm.roots.strong[from].into_iter().for_each(|from| self.link(from, slot, to))
            }
            Step::Follow { from, slot, to } => {
                let Some(object) = self.vm.roots.strong[from] else { return };
                let slots = &self.nodes[id(object)].slots;
                let found = slots.iter().cycle().skip(slot).take(slots.len()).find_map(|slot| load(object, slot.0));
                (self.vm.roots.strong[to], self.roots[to]) = (found, found.map(id));
            }
            Step::Drop(root) => (self.vm.roots.strong[root], self.roots[root]) = (None, None),
            Step::Young => self.vm.young(),
            Step::Full(clear_soft) => self.vm.full(clear_soft),
        }
    }

    /// Compares all that is strongly reachable, and returns it by node.
    fn check(&mut self) -> HashMap<usize, ObjectRef> {
        self.vm.verify();
        assert!(self.vm.roots.strong.iter().map(|root| root.map(id)).eq(self.roots));
        let mut seen = HashMap::new();
        let mut weak_slots = Vec::new();
        let mut stack: Vec<ObjectRef> = self.vm.roots.strong.iter().flatten().copied().collect();
        while let Some(object) = stack.pop() {
            if let Some(twin) = seen.insert(id(object), object) {
                assert_eq!(twin, object, "an object was copied twice");
                continue;
            }
            let node = &self.nodes[id(object)];
            assert_eq!(get::<u32>(object, 0) & !HEAP_HEADER_BITS, lock_word(id(object)));
            assert!(!node.is_bytes || get::<usize>(object, node.size - 8) == !id(object));
            for &(offset, expected) in &node.slots {
                let target = load(object, offset);
                if node.weak_slot == Some(offset) {
                    weak_slots.extend(target.map(|target| (target, expected)));
                } else {
                    assert_eq!(target.map(id), expected);
                    stack.extend(target);
                }
            }
        }
        assert!(weak_slots.iter().all(|&(target, expected)| Some(id(target)) == expected));
        for (index, &root) in self.vm.roots.weak.iter().enumerate() {
            assert!(root.is_none_or(|object| id(object) == index * 16));
            assert!(seen.get(&(index * 16)).is_none_or(|&object| root == Some(object)));
        }
        seen
    }
}

fn step() -> impl Strategy<Value = Step> {
    use Class::*;
    let make = |classes: &'static [Class], length: u32, count: usize| {
        (0..ROOTS, prop::sample::select(classes), 0..length, 1..count)
            .prop_map(|(root, class, length, count)| Step::Make { root, class, length, count })
    };
    let edge = || (0..ROOTS, 0..5000usize, 0..ROOTS);
    prop_oneof![
        8 => make(&[Node, NodeInGroup1, Mirror, Objects], 40, 1500),
        4 => make(&[Soft, Weak, Final, Phantom, Bytes], 100, 4),
        3 => make(&[Objects, Mirror], 5000, 20),
        1 => make(&[Bytes], 1_500_000, 2),
        10 => edge().prop_map(|(from, slot, to)| Step::Link { from, slot, to }),
        3 => edge().prop_map(|(from, slot, to)| Step::Follow { from, slot, to }),
        2 => (0..ROOTS).prop_map(Step::Drop),
        2 => Just(Step::Young),
        1 => any::<bool>().prop_map(Step::Full),
    ]
}

prop_compose! {
    fn options()(
        max in prop::sample::select(&[2usize, 2, 4, 12][..]),
        young in prop::option::of(200..1900usize),
        survivor_ratio in 1..9usize,
        max_tenuring_threshold in 0..=16usize,
        pretenure_size_threshold in prop::sample::select(&[0usize, 0, 64, 10_000][..]),
        (use_tlab, compressed, stress) in any::<(bool, bool, bool)>(),
    ) -> HeapOptions {
        HeapOptions {
            initial_heap_size: Some(2 << 20),
            max_heap_size: Some(max << 20),
            new_size: young.map(|young| young << 10),
            layout: Layout::new(compressed),
            survivor_ratio, max_tenuring_threshold, pretenure_size_threshold, use_tlab, stress,
            ..HeapOptions::default()
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 128, max_shrink_iters: 200, ..Default::default() })]

    #[test]
    fn collections_keep_the_graph(options in options(), steps in prop::collection::vec(step(), 1..200)) {
        let mut program = Program { vm: Vm::new(options), nodes: Vec::new(), roots: [None; ROOTS], allocated: 0 };
        program.vm.roots.strong = vec![None; ROOTS];
        for step in steps {
            let collections = program.vm.heap.collections();
            program.run(step);
            if program.vm.heap.collections() != collections {
                program.check();
                program.vm.roots.pending = None;
            }
        }
        program.vm.full(true);
        let live: usize = program.check().keys().map(|&node| program.nodes[node].size).sum();
        let spaces = program.vm.heap.usage().spaces;
        prop_assert!(spaces.used() + spaces.to.used >= live);
        prop_assert_eq!(program.vm.tlab.allocated_bytes(), program.allocated);

        program.vm.roots = Default::default();
        program.vm.full(true);
        prop_assert_eq!(program.vm.heap.free_memory(), program.vm.heap.total_memory());
    }
}
