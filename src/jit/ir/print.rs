//! The graph as text, for `-XX:PrintIR` and for the tests of passes.
//!
//! ```text
//! b1 from b0 b2 under b0:
//!     v4 = phi 0 v7 : int
//!     v5 = guard.not.equal v0 null exit1
//!     v6 = array-length v0 : int needs v5
//!     branch.less v4 v6 to b2 b3
//! exit1: retry java/lang/Object.hashCode@2 r0=v0 r1=v4
//! ```

use std::collections::BTreeSet;
use std::fmt::{self, Debug, Display, Formatter};

use cupping_classfile::mutf8::lossy;
use cupping_vm::compiler::Order;
use cupping_vm::{Class, Low, Method};

use super::{BlockId, Check, ExitId, Graph, Kind, Location, Place, Proof, Terminator, Type, Value};

/// The name of an enum's variant, in lower case with hyphens.
pub fn word(variant: impl Debug) -> String {
    let mut word = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphabetic) {
        if letter.is_ascii_uppercase() && !word.is_empty() {
            word.push('-');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}

fn class_name(class: Low<Class>) -> String {
    lossy(class.get().name).to_string()
}

fn method_name(method: &Method) -> String {
    format!("{}.{}", lossy(method.class().name), lossy(method.name))
}

/// A check and how it should come out.
pub fn outcome(check: Check, holds: bool) -> String {
    let details = match check {
        Check::Float { condition, nan_is_greater } => format!(".{}.nan={}", word(condition), nan_order(nan_is_greater)),
        Check::Type { class, null: None } | Check::Exactly { class, null: None } => format!(".{}", class_name(class)),
        Check::Type { class, null: Some(null) } | Check::Exactly { class, null: Some(null) } => {
            format!(".{}.null={null}", class_name(class))
        }
        _ => String::new(),
    };
    format!("{}{}{details}", if holds { "" } else { "not." }, word(check))
}

fn nan_order(nan_is_greater: bool) -> &'static str {
    if nan_is_greater { "greater" } else { "less" }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.location {
            Location::Field { class, offset, is_static, is_final } => {
                let (sort, finality) =
                    (if is_static { "static" } else { "field" }, if is_final { ".final" } else { "" });
                write!(f, "{sort}.{}.{offset}{finality}", class_name(class))?;
            }
            other => f.write_str(&word(other))?,
        }
        write!(f, ".{}", word(self.storage))?;
        if self.order == Order::Plain { Ok(()) } else { write!(f, ".{}", word(self.order)) }
    }
}

impl Display for Kind {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let details = match *self {
            Kind::Integer(op) => return f.write_str(&word(op)),
            Kind::Math(math) => return f.write_str(&word(math)),
            Kind::Parameter(register) => register.to_string(),
            Kind::Float(op) => word(op),
            Kind::Narrow(storage) => word(storage),
            Kind::Compare { nan_is_greater } => format!("nan={}", nan_order(nan_is_greater)),
            Kind::Holds(check, holds) | Kind::Guard(check, holds) => outcome(check, holds),
            Kind::ClassWord(offset) => offset.to_string(),
            Kind::Load(place) | Kind::Store(place) => place.to_string(),
            Kind::Fence(order) => word(order),
            Kind::New(class) | Kind::NewArray(class) => class_name(class),
            Kind::Box(class, offset) => format!("{}.{offset}", class_name(class)),
            Kind::CallLeaf(method) => method_name(method.get()),
            Kind::Select(selector) => lossy(selector.get().interface().name).to_string(),
            Kind::Runtime(entry) => word(entry),
            other => return f.write_str(&word(other)),
        };
        write!(f, "{}.{details}", word(self))
    }
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut exits = BTreeSet::new();
        for (id, block) in self.blocks.iter().enumerate() {
            write!(f, "b{id}")?;
            if id != 0 {
                write!(f, " from{} under b{}", block_list(&block.predecessors), block.dominator)?;
            }
            let marks = [(block.is_rare, " rare"), (block.heads_short_loop, " short")];
            writeln!(f, "{}:", String::from_iter(marks.iter().filter(|mark| mark.0).map(|mark| mark.1)))?;
            for &value in block.phis.iter().chain(&block.nodes) {
                writeln!(f, "    {}", self.node_text(value))?;
                exits.extend(self[value].exit);
            }
            writeln!(f, "    {}", self.terminator_text(&block.terminator))?;
            exits.extend(block.terminator.exit());
        }
        exits.into_iter().try_for_each(|exit| writeln!(f, "{}", self.exit_text(exit)))
    }
}

fn block_list(blocks: &[BlockId]) -> String {
    blocks.iter().map(|block| format!(" b{block}")).collect()
}

impl Graph {
    fn value_text(&self, value: Value) -> String {
        let value = self.resolve(value);
        match (self[value].kind, self[value].ty) {
            (Kind::Object(index), _) => format!("object{index}({})", lossy(self.objects[index].class.name)),
            (Kind::Constant(_), Type::Reference) => "null".to_owned(),
            (Kind::Constant(bits), Type::Float) => format!("{:?}F", f32::from_bits(bits as u32)),
            (Kind::Constant(bits), Type::Double) => format!("{:?}D", f64::from_bits(bits)),
            (Kind::Constant(bits), Type::Long) => format!("{}L", bits as i64),
            (Kind::Constant(bits), _) => (bits as i32).to_string(),
            _ => format!("v{}", value.0),
        }
    }

    fn value_list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| format!(" {}", self.value_text(value))).collect()
    }

    pub(super) fn node_text(&self, value: Value) -> String {
        let node = &self[value];
        let mut text = format!("v{} = {}{}", value.0, node.kind, self.value_list(&node.arguments));
        if node.ty != Type::Void {
            text += &format!(" : {}", word(node.ty));
        }
        if let Some(exit) = node.exit {
            text += &format!(" exit{exit}");
        }
        if !node.proofs.is_empty() {
            text += " needs";
        }
        for proof in &node.proofs {
            text += &match proof {
                Proof::Node(value) => format!(" v{}", value.0),
                Proof::Block(block) => format!(" b{block}"),
            };
        }
        text
    }

    fn terminator_text(&self, terminator: &Terminator) -> String {
        let name = match terminator {
            Terminator::Branch(test, _) => format!("branch.{}", outcome(test.check, test.holds)),
            Terminator::Switch(_, keys, _) => keys.iter().fold(word(terminator), |text, key| format!("{text}.{key}")),
            Terminator::Exit(exit) => format!("exit{exit}"),
            other => word(other),
        };
        let to = if terminator.successors().is_empty() { "" } else { " to" };
        format!("{name}{}{to}{}", self.value_list(terminator.arguments()), block_list(terminator.successors()))
    }

    fn exit_text(&self, id: ExitId) -> String {
        let exit = &self.exits[id];
        let mut text = format!("exit{id}: {}", word(exit.kind));
        for frame in &exit.frames {
            text += &format!(" {}@{}", method_name(frame.method), frame.position);
            for &(register, value) in &frame.registers {
                text += &format!(" r{register}={}", self.value_text(value));
            }
            for lock in &frame.locks {
                text += &format!(" lock={}", lock.map_or("taken".to_owned(), |object| self.value_text(object)));
            }
        }
        for object in &exit.objects {
            text += &format!(" virtual v{}", object.object.0);
            for &(offset, _, value) in &object.fields {
                text += &format!(" +{offset}={}", self.value_text(value));
            }
        }
        text
    }
}
