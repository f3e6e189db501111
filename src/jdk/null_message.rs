//! The message of a `NullPointerException` that the VM raised (JEP 358): what failed, and where the null came from.

use cupping_classfile::attribute::LocalVariableTable;
use cupping_classfile::descriptor::MethodDescriptor;
use cupping_classfile::{Code, ConstantPool, ElementType, Instruction, InvokeKind, Opcode, ValueType, decode, mutf8};
use cupping_verifier::{Block, BlockId, FlowGraph, Kind};
use cupping_vm::Method;

/// How many steps of an expression are spelled out.
const MAX_DETAIL: usize = 5;

/// What is known before an instruction.
#[derive(Clone, Default)]
struct Origins {
    /// For each stack slot, the offset of the instruction that pushed it, unless paths disagree.
    stack: Vec<Option<usize>>,
    /// The locals that have been stored to, among the first 64.
    written: u64,
}

struct Analysis<'a> {
    method: &'a Method,
    pool: &'a ConstantPool<'a>,
    code: &'a Code<'a>,
    before: Vec<Option<Origins>>,
}

pub fn describe(method: &Method, offset: usize) -> Option<String> {
    let (pool, code) = (method.class().pool(), method.code()?);
    let mut analysis = Analysis { method, pool: &pool, code: &code, before: vec![None; code.code.len()] };
    let (action, depth) = analysis.action(offset)?;
    analysis.trace_to(offset);
    let Some((_, source)) = analysis.origin(offset, depth) else { return Some(action) };
    let lead = if matches!(source, Instruction::Invoke(..)) { "because the return value of" } else { "because" };
    // HotSpot breaks off after the quote when the source is not one that it can spell.
    let rest = analysis.expression(offset, depth, MAX_DETAIL).map(|source| source + "\" is null");
    Some(format!("{action} {lead} \"{}", rest.unwrap_or_default()))
}

fn short_name(name: String) -> String {
    let is_short = ["java.lang.Object", "java.lang.String"].iter().any(|prefix| name.starts_with(prefix));
    if is_short { name["java.lang.".len()..].to_owned() } else { name }
}

fn class_name(name: &[u8]) -> String {
    let name = mutf8::lossy(name).replace('/', ".");
    if matches!(name.as_str(), "java.lang.Object" | "java.lang.String") { short_name(name) } else { name }
}

impl Analysis<'_> {
    /// What the instruction could not do, and how deep in the stack the null lay.
    fn action(&self, offset: usize) -> Option<(String, usize)> {
        let array = |element| match element {
            ElementType::Byte => "byte/boolean",
            ElementType::Reference => "object",
            other => other.name(),
        };
        let member = |index| self.pool.member_ref(index).ok();
        Some(match decode(self.code.code, offset).ok()?.0 {
            Instruction::ArrayLoad(element) => (format!("Cannot load from {} array", array(element)), 1),
            Instruction::ArrayStore(element) => {
                (format!("Cannot store to {} array", array(element)), 1 + element.value_type().slots())
            }
            Instruction::ArrayLength => ("Cannot read the array length".to_owned(), 0),
            Instruction::Throw => ("Cannot throw exception".to_owned(), 0),
            Instruction::MonitorEnter => ("Cannot enter synchronized block".to_owned(), 0),
            Instruction::MonitorExit => ("Cannot exit synchronized block".to_owned(), 0),
            Instruction::GetField(index) => (format!("Cannot read field \"{}\"", mutf8::lossy(member(index)?.name)), 0),
            Instruction::PutField(index) => {
                let field = member(index)?;
                let slots = 1 + usize::from(matches!(field.descriptor, b"J" | b"D"));
                (format!("Cannot assign field \"{}\"", mutf8::lossy(field.name)), slots)
            }
            // A constructor call here is the program making the exception itself.
            Instruction::Invoke(kind, index) if kind != InvokeKind::Static && member(index)?.name != b"<init>" => {
                let slots = MethodDescriptor::parse(member(index)?.descriptor).ok()?.parameter_slots();
                (format!("Cannot invoke \"{}\"", self.method_name(index)?), slots)
            }
            _ => return None,
        })
    }

    /// Follows the blocks in bytecode order until `goal` is reached. As on HotSpot, it seeks no
    /// fixed point, and does not return from subroutines.
    fn trace_to(&mut self, goal: usize) -> Option<()> {
        let graph = FlowGraph::build(self.pool, self.method.descriptor, self.method.is_static(), self.code).ok()?;
        self.before[0] = Some(Origins::default());
        for handler in &self.code.exception_table {
            self.before[usize::from(handler.handler_pc)] =
                Some(Origins { stack: vec![Some(handler.handler_pc.into())], written: 0 });
        }
        let mut reached = 0;
        loop {
            // A subroutine's clones are all the same here.
            let is_first =
                |&(index, block): &(usize, &Block)| index == 0 || graph.blocks()[index - 1].start != block.start;
            for (index, block) in graph.blocks().iter().enumerate().filter(is_first) {
                let Some(mut origins) = self.before[block.start].clone() else { continue };
                let (mut kinds, mut offset) = (graph.entry_frame(BlockId(index as u32)), block.start);
                let mut returns = false;
                while offset < block.end {
                    self.before[offset] = Some(origins.clone());
                    if offset == goal {
                        return Some(());
                    }
                    let (instruction, next) = decode(self.code.code, offset).ok()?;
                    graph.step(&mut kinds, &instruction);
                    self.step(&mut origins, &instruction, offset, &kinds.stack);
                    returns = matches!(instruction, Instruction::Ret(_));
                    offset = next;
                }
                for &successor in block.successors.iter().filter(|_| !returns) {
                    let known = self.before[graph.block(successor).start].get_or_insert_with(|| origins.clone());
                    known.written |= origins.written;
                    known
                        .stack
                        .iter_mut()
                        .zip(&origins.stack)
                        .for_each(|(known, other)| *known = known.filter(|_| known == other));
                }
            }
            let before = std::mem::replace(&mut reached, self.before.iter().flatten().count());
            if reached == before {
                return Some(());
            }
        }
    }

    /// `kinds` is the stack after the instruction.
    fn step(&self, origins: &mut Origins, instruction: &Instruction, offset: usize, kinds: &[Kind]) {
        if let Some((count, order)) = instruction.shuffle() {
            let popped = origins.stack.split_off(origins.stack.len() - count);
            return origins.stack.extend(order.iter().map(|&index| popped[index]));
        }
        let returns = |descriptor: &[u8]| !descriptor.ends_with(b")V");
        let pushes = match *instruction {
            Instruction::Store(value, local) => {
                origins.written |= ((1u64 << value.slots()) - 1).checked_shl(local.into()).unwrap_or(0);
                false
            }
            Instruction::Invoke(_, index) => self.pool.member_ref(index).is_ok_and(|member| returns(member.descriptor)),
            Instruction::InvokeDynamic(index) => {
                self.pool.dynamic(index).is_ok_and(|(.., descriptor)| returns(descriptor))
            }
            Instruction::Nop | Instruction::Iinc { .. } | Instruction::CheckCast(_) | Instruction::If { .. } => false,
            Instruction::ArrayStore(_) | Instruction::PutField(_) | Instruction::PutStatic(_) => false,
            Instruction::MonitorEnter | Instruction::MonitorExit => false,
            Instruction::Jsr(_) => true,
            _ => instruction.falls_through(),
        };
        let pushed = if pushes { 1 + usize::from(kinds.last() == Some(&Kind::Top)) } else { 0 };
        origins.stack.truncate(kinds.len() - pushed);
        origins.stack.resize(kinds.len(), Some(offset));
    }

    fn origin(&self, offset: usize, depth: usize) -> Option<(usize, Instruction<'_>)> {
        let source = (*self.before[offset].as_ref()?.stack.iter().nth_back(depth)?)?;
        Some((source, decode(self.code.code, source).ok()?.0))
    }

    /// The source text of the value at `depth` before the instruction at `offset`.
    fn expression(&self, offset: usize, depth: usize, detail: usize) -> Option<String> {
        let (source, instruction) = self.origin(offset, depth).filter(|_| detail > 0)?;
        let member = |index| self.pool.member_ref(index).ok();
        Some(match instruction {
            Instruction::ConstNull => "null".to_owned(),
            // HotSpot reads this operand without its sign.
            Instruction::ConstInt(value) if self.code.code[source] == Opcode::Sipush as u8 => {
                (value as u16).to_string()
            }
            Instruction::ConstInt(value) => value.to_string(),
            Instruction::Load(ValueType::Int | ValueType::Reference, local) => {
                let is_untouched = local < 64 && self.before[offset].as_ref()?.written >> local & 1 == 0;
                self.local_name(local, source, is_untouched)
            }
            Instruction::ArrayLoad(ElementType::Int | ElementType::Reference) => {
                let (array, index) = (self.expression(source, 1, detail - 1), self.expression(source, 0, detail));
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            Instruction::GetStatic(index) => {
                format!("{}.{}", class_name(member(index)?.class), mutf8::lossy(member(index)?.name))
            }
            Instruction::GetField(index) => {
                let owner = self.expression(source, 0, detail - 1).map(|owner| owner + ".");
                format!("{}{}", owner.unwrap_or_default(), mutf8::lossy(member(index)?.name))
            }
            Instruction::Invoke(_, index) => self.method_name(index)?,
            _ => return None,
        })
    }

    fn method_name(&self, index: u16) -> Option<String> {
        let member = self.pool.member_ref(index).ok()?;
        let parameters = MethodDescriptor::parse(member.descriptor).ok()?.parameters();
        let parameters: Vec<_> = parameters.map(|parameter| short_name(parameter.to_string())).collect();
        Some(format!("{}.{}({})", class_name(member.class), mutf8::lossy(member.name), parameters.join(", ")))
    }

    fn local_name(&self, local: u16, offset: usize, is_untouched: bool) -> String {
        let table: Option<LocalVariableTable> =
            self.code.attributes.decode(self.pool, "LocalVariableTable").ok().flatten();
        let declared = table.into_iter().flatten().find(|variable| {
            variable.slot == local
                && (variable.start_pc.into()..=usize::from(variable.start_pc) + usize::from(variable.length))
                    .contains(&offset)
        });
        if let Some(name) = declared.and_then(|variable| self.pool.utf8(variable.name_index).ok()) {
            return mutf8::lossy(name).into_owned();
        }
        // The number of the parameter in each slot, 0 for the receiver.
        let receiver = (!self.method.is_static()).then_some(0);
        let parameters = (1..)
            .zip(self.method.signature().parameters())
            .flat_map(|(number, it)| std::iter::repeat_n(number, it.slots()));
        match receiver.into_iter().chain(parameters).nth(local.into()).filter(|_| is_untouched) {
            Some(0) => "this".to_owned(),
            Some(number) => format!("<parameter{number}>"),
            None => format!("<local{local}>"),
        }
    }
}
