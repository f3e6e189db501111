//! Writes register code for an operand stack that exists only at translation time.
//!
//! Pushing a local or a constant emits nothing: the stack entry just says where the value is. Results go to
//! temporaries, or straight to the local that they are stored in. Between blocks, entry `i` is in temporary `i`.

use cupping_verifier::{BlockId, Kind, KindFrame};
use smallvec::SmallVec;

use crate::metadata::op::{Bank, Form, MAX_REGISTERS, Op, Storage, Width};
use crate::metadata::translation::{ReferenceMap, Site};
use crate::runtime::frames::register_offset;

pub(super) type Register = usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operand {
    Register {
        register: Register,
        storage: Storage,
    },
    /// The bits as a register holds them.
    Constant(u64, Storage),
    /// The second slot of a `long` or `double`.
    Filler,
}

/// The value that the last instruction left in an accumulator.
#[derive(Clone, Copy)]
struct Accumulator {
    register: Register,
    bank: Bank,
    /// The instruction that is about to store it in `register`.
    producer: Option<usize>,
}

pub(super) struct Writer {
    /// Handler words are filled in at the end, from `forms`.
    pub words: Vec<u32>,
    pub forms: Vec<(usize, Form)>,
    pub sites: Vec<Site>,
    pub long_maps: Vec<u32>,
    /// The position of each backward jump, and what the registers hold there.
    pub loops: Vec<(u32, Vec<Option<Storage>>)>,
    /// The words that name a block, to be replaced by its address.
    pub jumps: Vec<(usize, BlockId)>,
    /// What sites are given.
    pub bci: u16,
    pub handlers: u32,
    pub stack: Vec<Operand>,
    argument_count: usize,
    locals: Vec<Register>,
    first_temporary: Register,
    /// How many stack entries refer to each register.
    uses: Vec<u32>,
    /// What each local's register holds.
    types: Vec<Option<Storage>>,
    /// A bit for each local's register that holds a reference.
    references: Vec<u32>,
    accumulator: Option<Accumulator>,
}

impl Writer {
    /// `argument_slots` gives the JVM slots that each argument takes. An argument has one register whatever its size.
    pub(super) fn new(argument_slots: &[usize], max_locals: usize, max_stack: usize) -> Writer {
        let mut next = argument_slots.len()..;
        let mut locals = Vec::with_capacity(max_locals);
        for (register, &slots) in argument_slots.iter().enumerate() {
            locals.push(register);
            locals.extend(next.by_ref().take(slots - 1));
        }
        locals.extend(next.by_ref().take(max_locals.saturating_sub(locals.len())));
        // The last temporary is a spare, for breaking cycles of moves.
        let registers = next.start + max_stack + 1;
        Writer {
            words: Vec::with_capacity(64),
            forms: Vec::with_capacity(16),
            sites: Vec::with_capacity(8),
            long_maps: Vec::new(),
            jumps: Vec::new(),
            bci: 0,
            handlers: 0,
            stack: Vec::with_capacity(max_stack),
            argument_count: argument_slots.len(),
            locals,
            first_temporary: next.start,
            uses: vec![0; registers],
            types: vec![None; registers],
            loops: Vec::new(),
            references: vec![0; registers.div_ceil(32)],
            accumulator: None,
        }
    }

    /// The registers that lie in the method's own frame.
    pub(super) fn frame_registers(&self) -> usize {
        self.uses.len() - self.argument_count
    }

    pub(super) fn words_per_map(&self) -> usize {
        self.references.len()
    }

    /// Starts code that other code jumps to.
    pub(super) fn begin_block(&mut self, frame: &KindFrame) {
        while !self.stack.is_empty() {
            self.pop_slot();
        }
        self.accumulator = None;
        self.references.fill(0);
        for (local, &kind) in frame.locals.iter().enumerate() {
            self.set_type(self.locals[local], storage_of(kind));
        }
        for (index, &kind) in frame.stack.iter().enumerate() {
            let register = self.first_temporary + index;
            self.push_slot(storage_of(kind).map_or(Operand::Filler, |storage| Operand::Register { register, storage }));
        }
    }

    fn set_type(&mut self, register: Register, storage: Option<Storage>) {
        self.types[register] = storage;
        let word = &mut self.references[register / 32];
        *word = *word & !(1 << (register % 32)) | u32::from(storage == Some(Storage::Reference)) << (register % 32);
    }

    pub(super) fn push_slot(&mut self, operand: Operand) {
        if let Operand::Register { register, .. } = operand {
            self.uses[register] += 1;
        }
        self.stack.push(operand);
    }

    pub(super) fn pop_slot(&mut self) -> Operand {
        let operand = self.stack.pop().expect("the analysis has checked the stack's depth");
        if let Operand::Register { register, .. } = operand {
            self.uses[register] -= 1;
        }
        operand
    }

    pub(super) fn push(&mut self, operand: Operand, storage: Storage) {
        self.push_slot(operand);
        if storage.width() == Width::Double {
            self.push_slot(Operand::Filler);
        }
    }

    pub(super) fn pop(&mut self) -> Operand {
        match self.pop_slot() {
            Operand::Filler => self.pop_slot(),
            operand => operand,
        }
    }

    /// The stack indices of the top `count` values, deepest first.
    fn top_values(&self, count: usize) -> SmallVec<[usize; 8]> {
        let values = (0..self.stack.len()).rev().filter(|&index| self.stack[index] != Operand::Filler);
        let mut indices: SmallVec<[usize; 8]> = values.take(count).collect();
        indices.reverse();
        indices
    }

    /// The value `depth` values below the top.
    pub(super) fn peek(&self, depth: usize) -> Operand {
        self.stack[self.top_values(depth + 1)[0]]
    }

    /// Exchanges the top two values, which have the same size.
    pub(super) fn exchange(&mut self) {
        let indices = self.top_values(2);
        self.stack.swap(indices[0], indices[1]);
    }

    fn replace(&mut self, index: usize, register: Register) {
        let (Operand::Register { storage, .. } | Operand::Constant(_, storage)) = self.stack[index] else { return };
        if let Operand::Register { register: old, .. } = self.stack[index] {
            self.uses[old] -= 1;
        }
        self.uses[register] += 1;
        self.stack[index] = Operand::Register { register, storage };
    }

    /// Makes every entry that refers to `from` refer to `to`.
    fn redirect(&mut self, from: Register, to: Register) {
        for index in (0..self.stack.len()).rev() {
            match self.stack[index] {
                _ if self.uses[from] == 0 => break,
                Operand::Register { register, .. } if register == from => self.replace(index, to),
                _ => {}
            }
        }
    }

    /// An unused temporary, if possible the one where stack entry `index` belongs.
    fn free_temporary(&self, index: usize) -> Register {
        let mut candidates = [self.first_temporary + index].into_iter().chain(self.first_temporary..self.uses.len());
        candidates.find(|&register| self.uses[register] == 0).expect("there is a temporary for each stack entry")
    }

    pub(super) fn load(&mut self, local: u16, storage: Storage) {
        let register = self.locals[usize::from(local)];
        self.push(Operand::Register { register, storage }, storage);
    }

    /// Pops the top value into a local.
    pub(super) fn store(&mut self, local: u16, storage: Storage) {
        let target = self.locals[usize::from(local)];
        let value = self.peek(0);
        if matches!(value, Operand::Register { register, .. } if register == target) {
            self.pop();
            return;
        }
        self.detach(local);
        self.pop();
        let pending = self
            .accumulator
            .filter(|it| it.register >= self.first_temporary && it.producer == Some(self.forms.len() - 1));
        match (value, pending) {
            (Operand::Register { register, .. }, Some(accumulator)) if accumulator.register == register => {
                let (position, form) = self.forms[self.forms.len() - 1];
                self.words[position + 1 + form.op.operands().sources] = self.offset(target);
                self.accumulator = Some(Accumulator { register: target, producer: None, ..accumulator });
                self.redirect(register, target);
            }
            _ => self.copy(value, target),
        }
        self.set_type(target, Some(storage));
        if storage.width() == Width::Double {
            self.set_type(self.locals[usize::from(local) + 1], None);
        }
    }

    /// Saves a local's value for the stack entries that refer to it, before it changes.
    fn detach(&mut self, local: u16) {
        let register = self.locals[usize::from(local)];
        if self.uses[register] > 0 {
            let refers =
                |operand: &Operand| matches!(operand, Operand::Register { register: it, .. } if *it == register);
            let saved = self.free_temporary(self.stack.iter().position(refers).unwrap_or(0));
            self.append(Op::Move, &[register], Some(saved), &[], false);
            self.redirect(register, saved);
        }
    }

    pub(super) fn update_local(&mut self, local: u16, op: Op, immediate: u32) {
        self.detach(local);
        let register = self.locals[usize::from(local)];
        self.append(op, &[register], Some(register), &[immediate], false);
    }

    fn copy(&mut self, value: Operand, target: Register) {
        match value {
            Operand::Register { register, .. } => self.append(Op::Move, &[register], Some(target), &[], false),
            Operand::Constant(bits, storage) => {
                let (op, words) = (Op::Constant(storage), [bits as u32, (bits >> 32) as u32]);
                self.append(op, &[], Some(target), &words[..op.operands().immediates], false);
            }
            Operand::Filler => {}
        }
    }

    fn is_home(&self, index: usize) -> bool {
        match self.stack[index] {
            Operand::Register { register, .. } => register == self.first_temporary + index,
            operand => operand == Operand::Filler,
        }
    }

    /// Puts every entry where the next block expects it, unless only the top `operands` values are out of place.
    pub(super) fn settle(&mut self, operands: usize) {
        let below = self.top_values(operands).first().copied().unwrap_or(self.stack.len());
        if (0..below).all(|index| self.is_home(index)) {
            return;
        }
        let mut waiting: Vec<usize> = (0..self.stack.len()).filter(|&index| !self.is_home(index)).collect();
        while let Some(&first) = waiting.first() {
            let before = waiting.len();
            waiting.retain(|&index| {
                let (value, home) = (self.stack[index], self.first_temporary + index);
                let blocked = self.uses[home] > 0;
                if !blocked {
                    // The entry still counts as a use, so that the value's own store is not dropped.
                    self.copy(value, home);
                    self.replace(index, home);
                }
                blocked
            });
            if waiting.len() == before {
                let (blocked, spare) = (self.first_temporary + first, self.uses.len() - 1);
                self.append(Op::Move, &[blocked], Some(spare), &[], false);
                self.redirect(blocked, spare);
            }
        }
    }

    /// Emits an instruction that takes its sources from the stack, and pushes its result if it has one.
    pub(super) fn emit(&mut self, op: Op, result: Option<Storage>, immediates: &[u32], unresolved: bool) {
        let indices = self.top_values(op.operands().sources);
        let mut sources = SmallVec::<[Register; 8]>::new();
        for &index in &indices {
            sources.push(match self.stack[index] {
                Operand::Register { register, .. } => register,
                constant => {
                    let register = self.free_temporary(index);
                    self.copy(constant, register);
                    self.replace(index, register);
                    register
                }
            });
        }
        if matches!(op, Op::Branch { polls: true, .. } | Op::Goto { polls: true }) && self.uses.len() <= MAX_REGISTERS {
            let mut types = self.types.clone();
            for &operand in &self.stack {
                if let Operand::Register { register, storage } = operand {
                    types[register] = Some(storage);
                }
            }
            self.loops.push((self.words.len() as u32, types));
        }
        let map_with_operands = op.needs_site().then(|| self.map());
        if !matches!(op, Op::CheckCast(_)) {
            while self.stack.len() > indices.first().copied().unwrap_or(usize::MAX) {
                self.pop_slot();
            }
        }
        if let Some(map_with_operands) = map_with_operands {
            let (position, map) = (self.words.len() as u32, self.map());
            let (handlers, bci, events) = (self.handlers, self.bci, Default::default());
            self.sites.push(Site { position, handlers, map, map_with_operands, bci, events });
        }
        let target = result.map(|_| self.free_temporary(self.stack.len()));
        self.append(op, &sources, target, immediates, unresolved);
        if let Some((register, storage)) = target.zip(result) {
            self.push(Operand::Register { register, storage }, storage);
        }
    }

    /// Adds a word that will hold a block's address to the last instruction.
    pub(super) fn jump_to(&mut self, block: BlockId) {
        self.jumps.push((self.words.len(), block));
        self.words.push(0);
    }

    fn offset(&self, register: Register) -> u32 {
        register_offset(register, self.argument_count) as u32
    }

    fn append(&mut self, op: Op, sources: &[Register], target: Option<Register>, immediates: &[u32], unresolved: bool) {
        let mut from_accumulator = None;
        if let Some(Accumulator { register, bank, producer }) = self.accumulator {
            let is_it = |&index: &usize| sources[index] == register;
            from_accumulator = (0..sources.len()).filter(is_it).find(|&index| op.source_bank(index) == bank);
            let is_last_use = register >= self.first_temporary
                && self.uses[register] == 0
                && (0..sources.len()).filter(is_it).count() == 1;
            if let Some(producer) = producer.filter(|_| from_accumulator.is_some() && is_last_use) {
                self.forms[producer].1.stores_result = false;
            }
        }
        self.accumulator = match op {
            Op::Constant(_) => self.accumulator.filter(|accumulator| Some(accumulator.register) != target),
            Op::CheckCast(_) => Some(Accumulator { register: sources[0], bank: Bank::General, producer: None }),
            _ => target.map(|register| Accumulator {
                register,
                bank: op.result_bank(),
                producer: Some(self.forms.len()),
            }),
        };
        let from_accumulator = from_accumulator.map(|index| index as u8);
        self.forms.push((self.words.len(), Form { op, from_accumulator, stores_result: true, unresolved }));
        self.words.push(0);
        for &register in sources.iter().chain(&target) {
            self.words.push(self.offset(register));
        }
        self.words.extend_from_slice(immediates);
        if immediates.len() == op.operands().immediates {
            self.words.extend(std::iter::repeat_n(0, op.operands().profile));
        }
    }

    /// The registers that hold references now.
    fn map(&mut self) -> ReferenceMap {
        let mut bits = SmallVec::<[u32; 4]>::from_slice(&self.references);
        for &operand in &self.stack {
            if let Operand::Register { register, storage: Storage::Reference } = operand {
                bits[register / 32] |= 1 << (register % 32);
            }
        }
        if let [word] = bits[..] {
            return ReferenceMap(word);
        }
        if !self.long_maps.ends_with(&bits) {
            self.long_maps.extend_from_slice(&bits);
        }
        ReferenceMap((self.long_maps.len() - bits.len()) as u32)
    }
}

/// A return address is null here, since nothing reads it.
fn storage_of(kind: Kind) -> Option<Storage> {
    match kind {
        Kind::Top => None,
        Kind::Int => Some(Storage::Int),
        Kind::Long => Some(Storage::Long),
        Kind::Float => Some(Storage::Float),
        Kind::Double => Some(Storage::Double),
        Kind::Reference | Kind::ReturnAddress => Some(Storage::Reference),
    }
}
