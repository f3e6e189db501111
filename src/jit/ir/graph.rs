//! The graph as a whole: its blocks and constants, and how it is asked and changed.

use cupping_vm::compiler::{Artifact, Scope};
use cupping_vm::{Class, Handle, Low, Method, vm};
use hashbrown::HashMap;
use std::ops::{Index, IndexMut};

use super::{Block, BlockId, Exit, ExitId, Kind, KnownObject, Node, Proof, Proofs, Type, Value};

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub exits: Vec<Exit>,
    pub scopes: Vec<Scope>,
    pub objects: Vec<KnownObject>,
    /// The classes that the code depends on, by address.
    pub classes: HashMap<u32, &'static Class>,
    constants: HashMap<(Kind, Type), Value>,
    /// What each node has been replaced by, or the node itself.
    replacements: Vec<Value>,
    /// For each proof that a pass has removed, those that stand for it.
    substitutes: HashMap<Value, Proofs>,
}

impl Index<Value> for Graph {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.0 as usize]
    }
}

impl IndexMut<Value> for Graph {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.0 as usize]
    }
}

impl Graph {
    /// A node that is not yet listed in its block.
    pub fn node(&mut self, block: Option<BlockId>, kind: Kind, ty: Type, arguments: &[Value]) -> Value {
        let value = Value(self.nodes.len() as u32);
        self.nodes.push(Node {
            kind,
            ty,
            arguments: arguments.into(),
            proofs: Proofs::new(),
            block,
            exit: None,
            scope: None,
        });
        self.replacements.push(value);
        value
    }

    pub fn append(&mut self, block: BlockId, kind: Kind, ty: Type, arguments: &[Value]) -> Value {
        let value = self.node(Some(block), kind, ty, arguments);
        let Block { phis, nodes, .. } = &mut self.blocks[block];
        if kind == Kind::Phi { phis } else { nodes }.push(value);
        value
    }

    pub fn floating(&mut self, kind: Kind, ty: Type) -> Value {
        self.constants.get(&(kind, ty)).copied().unwrap_or_else(|| {
            let value = self.node(None, kind, ty, &[]);
            self.constants.insert((kind, ty), value);
            value
        })
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(
            Kind::Constant(if matches!(ty, Type::Long | Type::Double) { bits } else { bits & 0xffff_ffff }),
            ty,
        )
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.constant(Type::Int, value as u64)
    }

    pub fn null(&mut self) -> Value {
        self.constant(Type::Reference, 0)
    }

    pub fn depend_on(&mut self, class: &'static Class) -> Low<Class> {
        self.classes.insert(Low::new(class).address(), class);
        Low::new(class)
    }

    pub fn class_constant(&mut self, class: &'static Class) -> Value {
        let address = self.depend_on(class).address();
        self.constant(Type::Int, address.into())
    }

    pub fn method_constant(&mut self, method: &'static Method) -> Value {
        self.depend_on(method.class());
        self.constant(Type::Int, Low::new(method).address().into())
    }

    /// The value of an integer constant.
    pub fn integer(&self, value: Value) -> Option<i64> {
        match (self[value].kind, self[value].ty) {
            (Kind::Constant(bits), Type::Int) => Some((bits as i32).into()),
            (Kind::Constant(bits), Type::Long) => Some(bits as i64),
            _ => None,
        }
    }

    /// The class whose address a constant is.
    pub fn as_class(&self, value: Value) -> Option<&'static Class> {
        self.classes.get(&(self.integer(value)? as u32)).copied()
    }

    pub fn as_object(&self, value: Value) -> Option<&KnownObject> {
        if let Kind::Object(index) = self[value].kind { Some(&self.objects[index]) } else { None }
    }

    pub fn is_null(&self, value: Value) -> bool {
        self[value].ty == Type::Reference && self[value].kind == Kind::Constant(0)
    }

    /// The phis and the other nodes of all blocks.
    pub fn listed(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.nodes)).copied()
    }

    /// A measure of the work that compiling it takes: its nodes, and the values that its exits save.
    pub fn size(&self) -> usize {
        let frames = self.exits.iter().flat_map(|exit| &exit.frames);
        self.nodes.len() + frames.map(|frame| frame.registers.len()).sum::<usize>()
    }

    /// `proofs` show that `by` is as safe to use as `value` was.
    pub fn replace(&mut self, value: Value, by: Value, proofs: &[Proof]) {
        self.replacements[value.0 as usize] = by;
        self.substitute_proof(value, proofs);
    }

    /// For a guard that is being removed: what relied on it relies on `proofs` instead.
    pub fn substitute_proof(&mut self, guard: Value, proofs: &[Proof]) {
        self.substitutes.insert(guard, proofs.into());
    }

    fn update_proofs(&mut self) {
        let substitutes = std::mem::take(&mut self.substitutes);
        if substitutes.is_empty() {
            return;
        }
        for node in self.nodes.iter_mut().filter(|node| !node.proofs.is_empty()) {
            let mut work = std::mem::take(&mut node.proofs);
            work.reverse();
            while let Some(proof) = work.pop() {
                match proof {
                    Proof::Node(removed) if let Some(others) = substitutes.get(&removed) => {
                        work.extend(others.iter().copied());
                    }
                    _ if node.proofs.contains(&proof) => {}
                    _ => node.proofs.push(proof),
                }
            }
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while self.replacements[value.0 as usize] != value {
            value = self.replacements[value.0 as usize];
        }
        value
    }

    /// Makes nodes and terminators name the replacements, and unlists what was replaced. Exits resolve when read.
    pub fn apply_replacements(&mut self) {
        self.update_proofs();
        for index in 0..self.replacements.len() {
            self.replacements[index] = self.resolve(Value(index as u32));
        }
        let Graph { nodes, blocks, replacements, .. } = self;
        let update = |value: &mut Value| *value = replacements[value.0 as usize];
        nodes.iter_mut().flat_map(|node| &mut node.arguments).for_each(update);
        for block in blocks {
            block.terminator.arguments_mut().iter_mut().for_each(update);
            block.phis.retain(|value| replacements[value.0 as usize] == *value);
            block.nodes.retain(|value| replacements[value.0 as usize] == *value);
        }
    }

    /// The values that an exit's registers and virtual objects hold, virtual objects among them.
    pub fn exit_contents(&self, exit: ExitId) -> impl Iterator<Item = Value> {
        let exit = &self.exits[exit];
        let registers = exit.frames.iter().flat_map(|frame| &frame.registers).map(|register| register.1);
        let fields = exit.objects.iter().flat_map(|object| &object.fields).map(|field| field.2);
        registers.chain(fields).map(|value| self.resolve(value))
    }

    /// The values that must exist for an exit to be taken.
    pub fn exit_uses(&self, exit: ExitId) -> impl Iterator<Item = Value> {
        let objects = &self.exits[exit].objects;
        self.exit_contents(exit).filter(|&value| objects.iter().all(|object| object.object != value))
    }

    /// Gives the artifact its classes, and a weak handle for each object that is still used. Returns those by object.
    pub fn export_constants(&self, artifact: &mut Artifact) -> Vec<Option<Handle>> {
        let mut handles = vec![None; self.objects.len()];
        let nodes = self.listed().map(|value| &self[value]);
        let arguments = nodes
            .flat_map(|node| &node.arguments[..])
            .chain(self.blocks.iter().flat_map(|it| it.terminator.arguments()));
        for value in arguments.copied().chain((0..self.exits.len()).flat_map(|exit| self.exit_contents(exit))) {
            if let Kind::Object(index) = self[value].kind {
                handles[index].get_or_insert_with(|| vm().weak_handles.add(self.objects[index].handle.object()));
            }
        }
        artifact.constants.extend(handles.iter().flatten());
        artifact.classes.extend(self.classes.values());
        artifact.scopes.clone_from(&self.scopes);
        handles
    }
}
