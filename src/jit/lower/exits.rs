//! Exits: the code that saves values for the interpreter, and the tables that say where they are.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cupping_vm::compiler::{Artifact, Entry, Exit, ExitFrame, Source, Storage, VirtualObject};
use hashbrown::HashMap;

use super::{FLAGS, Lowering, Site};
use crate::ir::{ExitId, Kind, Type, Value};

impl Lowering<'_> {
    pub(super) fn exit_block(&mut self, exit: ExitId) -> clif::Block {
        self.exits.get(&exit).copied().unwrap_or_else(|| {
            let block = self.cold_block();
            self.exits.insert(exit, block);
            block
        })
    }

    pub(super) fn lower_exits(&mut self, artifact: &mut Artifact) {
        let mut exits = Vec::from_iter(self.exits.drain());
        exits.sort_unstable();
        // All exits share one call.
        let (leave, number) = (self.cold_block(), self.b.declare_var(types::I64));
        for (exit, block) in exits {
            self.b.switch_to_block(block);
            if self.graph.exits[exit].frames.is_empty() {
                let nothing = self.long(0);
                self.return_word(nothing);
                continue;
            }
            let index = self.long(artifact.exits.len() as i64);
            artifact.exits.push(self.save(exit));
            self.b.def_var(number, index);
            self.b.ins().jump(leave, &[]);
        }
        if !artifact.exits.is_empty() {
            self.b.switch_to_block(leave);
            let (arguments, site) = ([self.b.use_var(number)], Site::Call(None, Vec::new()));
            let word = self.at_site(site, |it| it.call_c(Entry::Exit.address(), &arguments, &[types::I64]))[0];
            self.return_word(word);
        }
    }

    fn return_word(&mut self, word: clif::Value) {
        let ty = match self.task.loop_entry {
            Some(_) => Some(Type::Long),
            None => Some(self.task.method.result_type()).filter(|&it| it != b'V').map(|it| Type::of(Storage::of(it))),
        };
        let result = ty.map(|ty| self.value_of_word(word, ty));
        self.b.ins().return_(result.as_slice());
    }

    fn save(&mut self, id: ExitId) -> Exit {
        let (graph, mut saved) = (self.graph, HashMap::new());
        let exit = &graph.exits[id];
        let virtual_index = |value| exit.objects.iter().position(|object| object.object == graph.resolve(value));
        let mut source =
            |value| virtual_index(value).map_or_else(|| self.source(graph.resolve(value), &mut saved), Source::Virtual);
        let frames = exit.frames.iter().map(|frame| ExitFrame {
            method: frame.method,
            position: frame.position,
            registers: frame.registers.iter().map(|&(register, value)| (register, source(value))).collect(),
            locks: frame.locks.iter().map(|lock| lock.and_then(virtual_index)).collect(),
        });
        let frames = frames.collect();
        let objects = exit.objects.iter().map(|object| {
            let node = &graph[object.object];
            let (Kind::New(class) | Kind::NewArray(class) | Kind::Box(class, _)) = node.kind else {
                unreachable!("only allocations are virtual")
            };
            VirtualObject {
                class: class.get(),
                is_box: matches!(node.kind, Kind::Box(..)),
                length: node
                    .arguments
                    .first()
                    .filter(|_| class.get().is_array())
                    .and_then(|&length| graph.integer(length))
                    .map(|length| length as usize),
                fields: object
                    .fields
                    .iter()
                    .map(|&(offset, storage, value)| (offset, storage, source(value)))
                    .collect(),
            }
        });
        Exit { kind: exit.kind, frames, objects: objects.collect() }
    }

    fn source(&mut self, value: Value, saved: &mut HashMap<Value, usize>) -> Source {
        let ty = match self.graph[value].kind {
            Kind::Constant(bits) => return Source::Bits(bits),
            Kind::Object(index) => {
                return Source::Constant(self.constants[index].expect("an exit's objects have handles"));
            }
            _ => self.graph[value].ty,
        };
        let index = saved.get(&value).copied().unwrap_or_else(|| {
            let word = match self.references.index(value).and_then(|index| self.references.slots.get(&index)) {
                Some(&slot) => {
                    let address = self.stack_address(self.roots, slot, 4);
                    self.b.ins().uload32(FLAGS, address, 0)
                }
                None => {
                    let lowered = self.value(value);
                    self.word_of(lowered, ty)
                }
            };
            self.save_word(word, saved.len());
            saved.insert(value, saved.len());
            saved.len() - 1
        });
        if ty == Type::Reference { Source::Reference(index) } else { Source::Word(index) }
    }
}
