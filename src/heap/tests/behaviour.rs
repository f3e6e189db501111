//! Experiments whose results on HotSpot's Serial collector are known, and the rules for references and groups.

mod mock;

use std::iter::successors;

use cupping_heap::{CollectionKind, Exhausted, HeapOptions, Tlab};
use mock::{Class, DISCOVERED, MIRROR_GROUP, NEXT, REFERENT, Vm, get, load, put, sized};
use rstest::rstest;

const MB: u32 = 1 << 20;

fn collect(vm: &mut Vm, full: bool) {
    if full { vm.full(false) } else { vm.young() }
}

/// Makes a rooted reference to a new node, and returns the roots of both.
fn reference(vm: &mut Vm, class: Class) -> (usize, usize) {
    let roots = (vm.keep(class, 0), vm.keep(Class::Node, 0));
    vm.store(vm.root(roots.0), REFERENT, Some(vm.root(roots.1)));
    roots
}

fn is_pending(vm: &Vm, root: usize) -> bool {
    successors(vm.roots.pending, |&reference| load(reference, DISCOVERED)).any(|reference| reference == vm.root(root))
}

#[test]
fn garbage_causes_one_young_collection_for_each_eden() {
    let mut vm = Vm::new(sized(40 << 10, 10 << 10));
    for _ in 0..84 * MB / 1024 {
        vm.make(Class::Bytes, 1008);
    }
    let usage = vm.heap.usage();
    assert_eq!((usage.young_collections.count, usage.full_collections.count), (10, 0));
}

#[rstest]
#[case(1, 5, 6)]
#[case(1, 15, 16)]
#[case(1, 0, 1)]
#[case(3, 15, 2)]
#[case(5, 15, 1)]
fn promotion_age(#[case] megabytes: u32, #[case] max_tenuring_threshold: usize, #[case] promoted_by: u64) {
    let mut vm = Vm::new(HeapOptions { max_tenuring_threshold, ..sized(80 << 10, 40 << 10) });
    let array = vm.keep(Class::Bytes, megabytes * MB);
    while vm.heap.is_young(vm.root(array)) {
        vm.young();
    }
    assert_eq!(vm.heap.collections(), promoted_by);
}

#[test]
fn pretenuring_starts_at_the_threshold() {
    let mut vm = Vm::new(HeapOptions { pretenure_size_threshold: 1 << 20, ..sized(40 << 10, 10 << 10) });
    let [below, at] = [MB - 24, MB - 16].map(|length| vm.make(Class::Bytes, length));
    assert!(vm.heap.is_young(below) && !vm.heap.is_young(at));
}

#[test]
fn blocks_exhaust_the_heap_after_six() {
    let mut vm = Vm::new(sized(32 << 10, 8 << 10));
    while let Ok(block) = vm.try_make(Class::Bytes, 4 * MB) {
        vm.roots.strong.push(Some(block));
    }
    assert_eq!(vm.roots.strong.len(), 6);
    assert_eq!(vm.try_make(Class::Objects, i32::MAX as u32), Err(Exhausted::HeapSpace));
    vm.roots.strong.clear();
    vm.make(Class::Bytes, 20 * MB);
}

#[rstest]
#[case(false, Exhausted::HeapSpace)]
#[case(true, Exhausted::OverheadLimit)]
fn small_objects_fill_every_space(#[case] use_gc_overhead_limit: bool, #[case] expected: Exhausted) {
    let mut vm = Vm::new(HeapOptions { use_gc_overhead_limit, ..sized(16 << 10, 10 << 10) });
    let head = vm.keep(Class::Node, 0);
    let error = loop {
        match vm.try_make(Class::Node, 0) {
            Ok(node) => {
                let rest = vm.roots.strong[head].replace(node);
                vm.store(node, 16, rest);
            }
            Err(error) => break error,
        }
    };
    assert_eq!(error, expected);
    assert!(vm.roots.reports.iter().any(|report| report.promotion_failed));
    vm.verify();
    let length = successors(Some(vm.root(head)), |&node| load(node, 16)).count();
    assert!(vm.heap.max_memory() - length * 24 < 100);
}

#[test]
fn the_heap_grows_and_shrinks_back() {
    let (initial_heap_size, max_heap_size) = (Some(8 << 20), Some(256 << 20));
    let mut vm = Vm::new(HeapOptions { initial_heap_size, max_heap_size, ..HeapOptions::default() });
    let initial = vm.heap.total_memory();
    for _ in 0..60 {
        vm.keep(Class::Bytes, MB);
    }
    vm.full(false);
    assert!(vm.heap.usage().old.committed >= 100 << 20 && vm.heap.usage().eden.committed >= 40 << 20);
    vm.roots.strong.clear();
    let totals = [(); 4].map(|()| {
        vm.full(false);
        vm.heap.total_memory()
    });
    assert!(totals.is_sorted_by(|a, b| a > b) && totals[3] < initial + (256 << 10), "{totals:?}");
}

#[test]
fn a_little_garbage_does_not_move_a_large_heap() {
    let mut vm = Vm::new(sized(40 << 10, 10 << 10));
    let [first, large, last] = [(Class::Node, 0), (Class::Objects, 2 * MB - 100), (Class::Node, 0)]
        .map(|(class, length)| vm.keep(class, length));
    vm.full(false);
    let place = vm.root(large);
    vm.roots.weak.push(vm.roots.strong[first].take());
    let young = vm.make(Class::Node, 0);
    vm.store(place, 4000, Some(young));
    vm.store(young, 16, Some(vm.root(last)));
    vm.full(false);
    vm.verify();
    assert_eq!((vm.root(large), vm.roots.weak[0]), (place, None));
    vm.full(true);
    assert_ne!(vm.root(large), place);
    assert_eq!(load(load(vm.root(large), 4000).unwrap(), 16), Some(vm.root(last)));
}

#[rstest]
fn references_are_cleared_once_the_referent_dies(
    #[values(Class::Weak, Class::Phantom)] class: Class,
    #[values(false, true)] full: bool,
) {
    let mut vm = Vm::new(sized(8 << 10, 4 << 10));
    let (reference, referent) = reference(&mut vm, class);
    collect(&mut vm, full);
    assert!(load(vm.root(reference), REFERENT) == Some(vm.root(referent)) && !is_pending(&vm, reference));
    vm.roots.strong[referent] = None;
    collect(&mut vm, full);
    assert!(load(vm.root(reference), REFERENT).is_none() && is_pending(&vm, reference));
}

#[rstest]
fn a_finalizer_comes_between_weak_and_phantom(#[values(false, true)] full: bool) {
    let mut vm = Vm::new(sized(8 << 10, 4 << 10));
    let (finalizer, referent) = reference(&mut vm, Class::Final);
    let [weak, phantom] = [Class::Weak, Class::Phantom].map(|class| vm.keep(class, 0));
    let object = vm.roots.strong[referent].take();
    [weak, phantom].into_iter().for_each(|root| vm.store(vm.root(root), REFERENT, object));
    vm.roots.weak.push(object);
    collect(&mut vm, full);
    let object = load(vm.root(finalizer), REFERENT);
    assert!(object.is_some() && vm.roots.weak == [object] && load(vm.root(phantom), REFERENT) == object);
    assert_eq!(load(vm.root(finalizer), NEXT), Some(vm.root(finalizer)));
    assert_eq!([weak, finalizer, phantom].map(|root| is_pending(&vm, root)), [true, true, false]);

    vm.store(vm.root(finalizer), REFERENT, None);
    collect(&mut vm, full);
    assert!(is_pending(&vm, phantom) && vm.roots.weak == [None]);
}

#[rstest]
#[case(7000, false, true)]
#[case(9000, false, false)]
#[case(0, true, false)]
fn soft_referents_get_a_second_for_each_free_megabyte(#[case] idle: i64, #[case] clear: bool, #[case] kept: bool) {
    let mut vm = Vm::new(sized(8 << 10, 4 << 10));
    let (reference, referent) = reference(&mut vm, Class::Soft);
    (vm.roots.strong[referent], vm.roots.clock) = (None, idle);
    vm.full(clear);
    assert_eq!(load(vm.root(reference), REFERENT).is_some(), kept);
}

#[test]
fn groups_live_by_instances_and_mirrors() {
    let mut vm = Vm::new(sized(8 << 10, 4 << 10));
    let instance = vm.keep(Class::NodeInGroup1, 0);
    let mirror = vm.make(Class::Mirror, 0);
    put(mirror, MIRROR_GROUP, 2u32);
    vm.roots.groups = [None, Some(mirror), Some(vm.make(Class::NodeInGroup1, 0))];
    vm.full(false);
    assert!(vm.roots.groups[2].is_some());
    assert_eq!(get::<u32>(vm.roots.groups[1].unwrap(), MIRROR_GROUP), 2);
    vm.roots.strong[instance] = None;
    vm.full(false);
    assert_eq!((vm.roots.groups, vm.heap.usage().old.used), ([None; 3], 0));
    assert_eq!(vm.roots.reports[1].kind, CollectionKind::Full);
}

#[test]
fn threads_allocate_apart() {
    let vm = Vm::new(sized(40 << 10, 20 << 10));
    let allocate_all = |thread: u32| {
        let mut tlab = Tlab::default();
        for length in (0..20_000).map(|step| step * thread % 300) {
            vm.initialize(vm.heap.allocate(&mut tlab, vm.size(Class::Bytes, length)).unwrap(), Class::Bytes, length);
        }
        vm.heap.retire(&mut tlab);
        tlab.allocated_bytes()
    };
    let allocated: u64 = std::thread::scope(|scope| {
        [1, 7, 11, 13].map(|thread| scope.spawn(move || allocate_all(thread))).map(|t| t.join().unwrap()).iter().sum()
    });
    let (mut count, mut bytes) = (0, 0);
    // SAFETY: the threads have ended, and retired their buffers.
    unsafe { vm.heap.for_each_object(|object| (count, bytes) = (count + 1, bytes + vm.heap.size_of(object) as u64)) };
    assert_eq!((count, bytes), (80_000, allocated));
}

#[test]
#[should_panic = "its card is clean"]
fn stress_finds_a_missing_barrier() {
    let mut vm = Vm::new(HeapOptions { stress: true, ..sized(8 << 10, 4 << 10) });
    let old = vm.keep(Class::Node, 0);
    vm.full(false);
    let young = vm.make(Class::Node, 0);
    put(vm.root(old), 16, young);
    vm.young();
}

#[test]
#[should_panic = "which is no object"]
fn stress_finds_a_missing_root() {
    let mut vm = Vm::new(HeapOptions { stress: true, ..sized(8 << 10, 4 << 10) });
    let unrooted = vm.make(Class::Node, 0);
    vm.young();
    vm.roots.strong.push(Some(unrooted));
    vm.young();
}
