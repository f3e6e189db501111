//! Pauses on a live set of a given size and form. `Pauses.java` does the same on HotSpot.
//!
//! Usage: `cargo bench -p cupping-heap -- [MEGABYTES]`

#[path = "../tests/mock/mod.rs"]
mod mock;

use cupping_heap::ObjectRef;
use mock::{Class, Vm, load, put, sized};

fn tree(vm: &mut Vm, nodes: u32) -> Option<ObjectRef> {
    let children = nodes.checked_sub(1)?;
    let node = vm.make(Class::Node, 0);
    put(node, 16, [tree(vm, children / 2), tree(vm, children - children / 2)]);
    Some(node)
}

/// An array of nodes, each of which refers to a random earlier one.
fn graph(vm: &mut Vm, nodes: u32) -> Option<ObjectRef> {
    let array = vm.make(Class::Objects, nodes);
    let mut random = 1u64;
    for index in 0..nodes as usize {
        let node = vm.make(Class::Node, 0);
        put(array, 16 + 4 * index, node);
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        put(node, 16, load(array, 16 + 4 * ((random >> 33) as usize % (index + 1))));
    }
    Some(array)
}

fn list(vm: &mut Vm, nodes: u32) -> Option<ObjectRef> {
    (0..nodes).fold(None, |rest, _| {
        let node = vm.make(Class::Node, 0);
        put(node, 16, rest);
        Some(node)
    })
}

fn main() {
    let megabytes: usize = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(10);
    println!("best of 3, in ms: young, full that moves everything, full that moves nothing");
    for (name, build) in [("tree", tree as fn(&mut Vm, u32) -> _), ("graph", graph), ("list", list)] {
        // Eden holds the whole live set, so nothing moves while it is built.
        let mut vm = Vm::new(sized(4 * (megabytes << 10), 2 * (megabytes << 10)));
        let mut best = [f64::MAX; 3];
        for _ in 0..3 {
            for (pause, best) in best.iter_mut().enumerate() {
                if pause < 2 {
                    vm.roots.strong.clear();
                    vm.full(true);
                    vm.roots.strong = vec![build(&mut vm, (megabytes << 20) as u32 / 24)];
                }
                if pause == 0 {
                    vm.young()
                } else {
                    vm.full(false)
                }
                *best = best.min(vm.roots.reports.last().unwrap().duration.as_secs_f64() * 1e3);
            }
        }
        println!("{name:6}{:9.2}{:9.2}{:9.2}", best[0], best[1], best[2]);
    }
}
