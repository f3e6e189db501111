//! Escape analysis and scalar replacement.
//!
//! An object that is only read, written and locked is never allocated: its fields become SSA values. Exits describe it
//! instead, and the runtime makes it if one is taken. That is legal because no other thread can see such an object, so
//! its locks and volatile fields order nothing (JLS 17.4.4), and nothing can observe its address.

use cupping_vm::compiler::Storage;
use cupping_vm::vm;
use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use crate::ir::{BlockId, ExitId, Graph, Kind, Location, Node, Proof, Type, Value, Virtual};

const MAX_ARRAY_LENGTH: i64 = 16;

/// A field or an element of an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    object: Value,
    offset: u32,
    storage: Storage,
}

/// The cell that a load or a store names.
fn cell_of(graph: &Graph, node: &Node) -> Option<Cell> {
    let (Kind::Load(place) | Kind::Store(place)) = node.kind else { return None };
    let offset = match place.location {
        Location::Field { offset, .. } => offset,
        Location::Element => {
            let length = graph[node.arguments[0]].arguments.first().and_then(|&length| graph.integer(length))?;
            let index =
                graph.integer(node.arguments[1]).filter(|index| (0..length.min(MAX_ARRAY_LENGTH)).contains(index))?;
            vm().layout.array_base(place.storage.shift()) + ((index as u32) << place.storage.shift())
        }
        Location::Raw => return None,
    };
    Some(Cell { object: node.arguments[0], offset, storage: place.storage })
}

fn cell_of_box(graph: &Graph, object: Value) -> Option<Cell> {
    let Kind::Box(_, offset) = graph[object].kind else { return None };
    let storage = if graph[graph[object].arguments[0]].ty == Type::Long { Storage::Long } else { Storage::Int };
    Some(Cell { object, offset, storage })
}

/// The allocations that do not escape, each with the cells that are written.
fn find_candidates(graph: &Graph) -> HashMap<Value, Vec<Cell>> {
    let is_replaceable = |&value: &Value| match graph[value].kind {
        Kind::NewArray(_) => {
            graph.integer(graph[value].arguments[0]).is_some_and(|length| (0..=MAX_ARRAY_LENGTH).contains(&length))
        }
        // A reference's referent would be held strongly, and the reference never be enqueued.
        Kind::New(class) => !class.get().shape.kind.is_reference(),
        kind => matches!(kind, Kind::Box(..)),
    };
    let mut candidates: HashMap<Value, Vec<Cell>> =
        graph.listed().filter(is_replaceable).map(|value| (value, Vec::from_iter(cell_of_box(graph, value)))).collect();
    if candidates.is_empty() {
        return candidates;
    }
    for node in graph.listed().map(|value| &graph[value]) {
        let cell = cell_of(graph, node);
        if let Some((cell, cells)) = cell.and_then(|cell| Some((cell, candidates.get_mut(&cell.object)?)))
            && !cells.contains(&cell)
        {
            cells.push(cell);
        }
        // A box may be one that other threads share.
        let is_private_lock = matches!(node.kind, Kind::Lock | Kind::Unlock)
            && node.arguments.iter().all(|&it| cell_of_box(graph, it).is_none());
        let harmless = usize::from(cell.is_some() || is_private_lock || node.kind == Kind::KeepAlive);
        node.arguments.iter().skip(harmless).for_each(|argument| drop(candidates.remove(argument)));
    }
    graph
        .blocks
        .iter()
        .flat_map(|block| block.terminator.arguments())
        .for_each(|argument| drop(candidates.remove(argument)));
    candidates
}

/// Says whether any allocation was removed.
pub fn replace_scalars(graph: &mut Graph) -> bool {
    let candidates = find_candidates(graph);
    if candidates.is_empty() {
        return false;
    }
    let (mut at_end, mut only_writer) = (HashMap::new(), HashMap::new());
    for (index, block) in graph.blocks.iter().enumerate() {
        for node in block.nodes.iter().map(|&value| &graph[value]).filter(|node| matches!(node.kind, Kind::Store(_))) {
            if let Some(cell) = cell_of(graph, node).filter(|cell| candidates.contains_key(&cell.object)) {
                at_end.insert((index, cell), node.arguments[node.arguments.len() - 1]);
                only_writer.entry(cell).and_modify(|writer| *writer = None).or_insert(Some(index));
            }
        }
    }
    let (at_start, current) = Default::default();
    let described = FixedBitSet::with_capacity(graph.exits.len());
    let mut replacer = Replacer { graph, candidates, at_end, only_writer, at_start, current, described };
    (0..replacer.graph.blocks.len()).for_each(|block| replacer.block(block));
    // Until then an exit may name a phi that stands for an older value, and that dominates only its first use.
    super::cleanup::remove_trivial_phis(graph);
    true
}

struct Replacer<'a> {
    graph: &'a mut Graph,
    candidates: HashMap<Value, Vec<Cell>>,
    /// The last value that each block stores in a cell.
    at_end: HashMap<(BlockId, Cell), Value>,
    /// The block of the store to each cell that has just one.
    only_writer: HashMap<Cell, Option<BlockId>>,
    at_start: HashMap<(BlockId, Cell), Value>,
    /// What the block being walked has stored so far.
    current: HashMap<Cell, Value>,
    described: FixedBitSet,
}

impl Replacer<'_> {
    fn block(&mut self, block: BlockId) {
        self.current.clear();
        for value in std::mem::take(&mut self.graph.blocks[block].nodes) {
            let node = self.graph[value].clone();
            let is_ours = node.arguments.first().is_some_and(|object| self.candidates.contains_key(object));
            match (node.kind, cell_of(self.graph, &node).filter(|_| is_ours)) {
                (Kind::Load(place), Some(cell)) => {
                    let stored = self.read(block, cell);
                    // What is stored in a field has its type there. An element's type depends on who reads it.
                    let writer = self.only_writer.get(&cell).copied().flatten();
                    let writer =
                        writer.filter(|&it| place.location != Location::Element && self.graph.dominates(it, block));
                    self.graph.replace(value, stored, &[Proof::Block(writer.unwrap_or(block))]);
                }
                (Kind::Store(_), Some(cell)) => {
                    self.current.insert(cell, node.arguments[node.arguments.len() - 1]);
                }
                (Kind::KeepAlive, _) if is_ours => self.keep_contents_alive(block, node.arguments[0]),
                _ if is_ours || self.candidates.contains_key(&value) => {}
                _ => {
                    self.graph.blocks[block].nodes.push(value);
                    node.exit.inspect(|&exit| self.describe(block, exit));
                }
            }
        }
        self.graph.blocks[block].terminator.exit().inspect(|&exit| self.describe(block, exit));
    }

    /// Whatever an object refers to is reachable for as long as it is.
    fn keep_contents_alive(&mut self, block: BlockId, object: Value) {
        for cell in self.candidates[&object].clone().into_iter().filter(|cell| cell.storage == Storage::Reference) {
            let held = self.read(block, cell);
            self.graph.append(block, Kind::KeepAlive, Type::Void, &[held]);
        }
    }

    /// Nothing is stored between the uses of one exit, so the first use speaks for all.
    fn describe(&mut self, block: BlockId, exit: ExitId) {
        if self.described.put(exit) {
            return;
        }
        let locks = self.graph.exits[exit]
            .frames
            .iter()
            .flat_map(|frame| &frame.locks)
            .flatten()
            .map(|&it| self.graph.resolve(it));
        let mut objects: Vec<Value> =
            self.graph.exit_contents(exit).chain(locks).filter(|it| self.candidates.contains_key(it)).collect();
        objects.sort_unstable();
        objects.dedup();
        for object in objects {
            let cells = self.candidates[&object].clone();
            let fields = cells.into_iter().map(|cell| (cell.offset, cell.storage, self.read(block, cell))).collect();
            self.graph.exits[exit].objects.push(Virtual { object, fields });
        }
    }

    fn read(&mut self, block: BlockId, cell: Cell) -> Value {
        self.current.get(&cell).copied().unwrap_or_else(|| self.before_stores(block, cell))
    }

    fn after(&mut self, block: BlockId, cell: Cell) -> Value {
        self.at_end.get(&(block, cell)).copied().unwrap_or_else(|| self.before_stores(block, cell))
    }

    fn before_stores(&mut self, block: BlockId, cell: Cell) -> Value {
        let ty = Type::of(cell.storage);
        let predecessors = self.graph.blocks[block].predecessors.clone();
        if cell_of_box(self.graph, cell.object) == Some(cell) {
            return self.graph[cell.object].arguments[0];
        } else if self.graph[cell.object].block == Some(block) {
            return self.graph.constant(ty, 0);
        } else if let Some(&known) = self.at_start.get(&(block, cell)) {
            return known;
        } else if let [only] = predecessors[..] {
            let value = self.after(only, cell);
            self.at_start.insert((block, cell), value);
            return value;
        }
        let phi = self.graph.append(block, Kind::Phi, ty, &[]);
        self.at_start.insert((block, cell), phi);
        self.graph[phi].arguments = predecessors.into_iter().map(|predecessor| self.after(predecessor, cell)).collect();
        phi
    }
}
