//! Small methods that put one or two questions to the verifier: may this value be used in that way?
//!
//! Damage to a valid class mostly breaks the first rule that it meets. These reach the later ones: assignability
//! of arrays and interfaces, merges, protected members, objects under construction, and subroutines.

use cupping_classfile::ClassFile;
use cupping_classfile::builder::ClassBuilder;

use crate::generators::code::KnownClasses;
use crate::generators::dice::Dice;

const OWN: &str = "generated/Case";
const OBJECT: &str = "java/lang/Object";
/// It has a protected field, method and constructor.
const LIST: &str = "java/util/AbstractList";
const FAMILY: &[&str] = &[OWN, OWN, OBJECT, LIST, "java/util/ArrayList"];
const INTERFACES: &[&str] = &["java/util/List", "java/util/Collection", "java/io/Serializable", "java/lang/Cloneable"];
const STRANGERS: &[&str] = &["java/lang/String", "java/lang/Integer", "java/lang/Number", "java/lang/Exception"];

pub fn draw(seed: u64, class_version: u16) -> ClassBuilder {
    let mut dice = Dice::new(seed);
    let version = dice.pick(&[49, 49, 50, 51, 61, u16::MAX]).min(class_version);
    let parent = dice.pick(&[OBJECT, LIST, LIST, "java/util/ArrayList"]);
    let mut puzzle = Puzzle { dice, version, parent, dimensions: 0, labels: 0, appendix: String::new() };
    puzzle.dimensions = puzzle.dice.pick(&[0, 0, 0, 1, 1, 2]);
    let text = puzzle.class();
    // Code that has no frames to compute goes to the verifier that needs none.
    let assemble = |version| cupping_javap::assemble(&format!(".version {version} {text}"), &mut KnownClasses);
    let bytes = assemble(version).or_else(|_| assemble(49)).unwrap_or_else(|error| panic!("{error}, in:\n{text}"));
    ClassBuilder::from(&ClassFile::parse(&bytes).expect("the class was just written"))
}

struct Puzzle {
    dice: Dice,
    version: u16,
    parent: &'static str,
    /// Most of its types have as many, so that they have a chance to fit.
    dimensions: usize,
    labels: usize,
    /// Handlers and subroutines, which follow the method's body.
    appendix: String,
}

impl Puzzle {
    fn class(&mut self) -> String {
        let interfaces =
            if self.dice.one_in(2) { format!(".implements {}", self.dice.pick(INTERFACES)) } else { String::new() };
        let mut statements: Vec<_> = (0..=self.dice.below(2)).map(|_| self.statement(2)).collect();
        let name = self.dice.pick(&["test", "test", "<init>"]);
        if name == "<init>" && !self.dice.one_in(10) {
            let call = format!("aload_0 invokespecial {} <init> ()V", self.parent);
            let call = if self.dice.one_in(3) { self.surround(call, 1) } else { call };
            statements.insert(self.dice.below(statements.len() + 1), call);
        }
        let (result, leave) = match self.dice.below(6) {
            0 if name == "test" => (descriptor(&self.some_type()), format!("{} areturn", self.value(2))),
            1 if name == "test" => {
                let leave = self.dice.pick(&["iconst_0 ireturn", "lconst_0 lreturn", "aconst_null areturn", "return"]);
                (self.dice.pick(&["I", "Z", "J", "V", "[I"]).to_owned(), leave.to_owned())
            }
            _ => ("V".to_owned(), "return".to_owned()),
        };
        let parameters: String = (0..2).map(|_| descriptor(&self.some_type())).collect();
        let (parent, body, appendix) = (self.parent, statements.join("\n"), &self.appendix);
        // The table of handlers must come last.
        let (catches, appendix): (Vec<_>, Vec<_>) = appendix.lines().partition(|line| line.starts_with(".catch"));
        format!(
            ".class public super {OWN} .super {parent} {interfaces} .field own I
            .method {name} ({parameters}){result} {{ .Code stack 8 locals 8 {{ {body} {leave} {} {} }} }}",
            appendix.join("\n"),
            catches.join("\n")
        )
    }

    fn some_class(&mut self) -> &'static str {
        let group = self.dice.pick(&[FAMILY, FAMILY, INTERFACES, STRANGERS]);
        self.dice.pick(group)
    }

    fn some_type(&mut self) -> String {
        let dimensions = if self.dice.one_in(4) { self.dice.below(3) } else { self.dimensions };
        match dimensions {
            0 => self.some_class().to_owned(),
            _ if self.dice.one_in(4) => "[".repeat(dimensions) + self.dice.pick(&["I", "I", "B", "Z", "J"]),
            _ => "[".repeat(dimensions) + &descriptor(self.some_class()),
        }
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("L{}", self.labels)
    }

    /// Code that leaves one slot on the stack. Slots 1 and 2 are parameters, and 3 is written only by statements.
    fn value(&mut self, depth: usize) -> String {
        let (class, other, end) = (self.some_class(), self.label(), self.label());
        match self.dice.below(if depth == 0 { 12 } else { 18 }) {
            0..3 => "aload_0".to_owned(),
            3..6 => format!("aload {}", self.dice.pick(&[1, 1, 2, 2, 3])),
            6 => self.dice.pick(&["aconst_null", "aconst_null", "iconst_0"]).to_owned(),
            7..10 => format!("aconst_null checkcast {}", self.some_type()),
            10 => format!("new {class}"),
            11 => {
                let constructor = if self.dice.one_in(3) { self.some_class() } else { class };
                format!("new {class} dup invokespecial {constructor} <init> ()V")
            }
            12 | 13 => format!("{} iconst_0 aaload", self.value(depth - 1)),
            _ => {
                let (first, second) = (self.value(depth - 1), self.value(depth - 1));
                let (store, load) = self.dice.pick(&[("", ""), ("astore_3", "aload_3")]);
                format!("iconst_0 ifeq {other} {first} {store} goto {end} {other}: {second} {store} {end}: {load}")
            }
        }
    }

    /// Code that takes one slot off the stack.
    fn usage(&mut self) -> String {
        let (class, relative) = (self.some_class(), self.dice.pick(FAMILY));
        match self.dice.below(16) {
            0..4 => format!("putstatic {OWN} sink {}", descriptor(&self.some_type())),
            4 | 5 => format!("astore {}", self.dice.pick(&[0, 1, 3, 3])),
            6 => self.dice.pick(&["arraylength pop", "monitorenter", "instanceof [I pop", "athrow", "pop"]).to_owned(),
            7 => {
                format!("iconst_0 {}", self.dice.pick(&["iaload pop", "baload pop", "laload pop2", "aload_1 aastore"]))
            }
            8 => format!("invokevirtual {relative} clone ()Ljava/lang/Object; pop"),
            9 => format!("iconst_0 iconst_0 invokevirtual {relative} removeRange (II)V"),
            10 => format!("getfield {relative} modCount I pop"),
            11 => format!("iconst_0 putfield {relative} {} I", self.dice.pick(&["own", "modCount"])),
            12 => format!("invokeinterface {} hashCode ()I pop", self.dice.pick(INTERFACES)),
            13 => format!("invokespecial {relative} <init> ()V"),
            _ => {
                let is_interface = INTERFACES.contains(&class) != self.dice.one_in(8);
                format!(
                    "invokespecial {} {class} hashCode ()I pop",
                    if is_interface { "InterfaceMethodref" } else { "" }
                )
            }
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        if depth > 0 && self.dice.one_in(2) {
            // What is around it is the question, so the inner statement should seldom fail by itself.
            let harmless = ["nop", "aload_1 astore_3", "iconst_0 istore_3", "aload_2 astore_1", "lconst_0 lstore_2"];
            let inner =
                if self.dice.one_in(2) { self.statement(depth - 1) } else { self.dice.pick(&harmless).to_owned() };
            return self.surround(inner, depth - 1);
        }
        format!("{} {}", self.value(depth), self.usage())
    }

    fn surround(&mut self, inner: String, depth: usize) -> String {
        let (start, end, aside) = (self.label(), self.label(), self.label());
        let read = self.dice.pick(&["", "", "aload_0 pop", "aload_1 pop", "aload_2 pop", "aload_3 pop", "iload_3 pop"]);
        match self.dice.below(if self.version <= 50 { 7 } else { 3 }) {
            0 => format!("iconst_0 ifeq {end} {inner} {end}: {read}"),
            1 => format!("{start}: {read} {inner} iconst_0 ifne {start}"),
            2 => {
                let leave = if self.dice.one_in(2) { "athrow".to_owned() } else { format!("pop goto {end}") };
                let caught = self.dice.pick(&["any", "any", "java/lang/Exception", "java/lang/String"]);
                self.appendix +=
                    &format!("{aside}: {read} {leave}\n.catch {caught} from {start} to {end} using {aside}\n");
                format!("{start}: {inner} {end}:")
            }
            _ => {
                let slot = 4 + depth;
                let leave = match self.dice.below(12) {
                    0 => format!("goto {end}"),
                    1 => format!("ret {}", self.dice.pick(&[4, 5])),
                    2 => format!("iconst_0 ifeq {end} ret {slot}"),
                    3 => format!("iconst_0 ifeq {start} ret {slot} {start}: ret {slot}"),
                    _ => format!("ret {slot}"),
                };
                self.appendix += &format!("{aside}: astore {slot} {inner} {leave}\n");
                let before = self.dice.pick(&["", "aload_1 astore_3", "iconst_0 istore_3"]);
                let again = self.dice.pick(&["", "", "aload_0 astore_3", "iconst_0 istore_3"]);
                let again = if again.is_empty() { String::new() } else { format!("{again} jsr {aside}") };
                format!("{before} jsr {aside} {again} {end}: {read}")
            }
        }
    }
}

fn descriptor(class: &str) -> String {
    if class.starts_with('[') { class.to_owned() } else { format!("L{class};") }
}
