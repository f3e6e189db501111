//! Damages classes: as bytes, as a pool, and as assembly text, which keeps labels and lengths right.

use cupping_classfile::builder::ClassBuilder;
use cupping_classfile::{ClassFile, Constant, Opcode, OperandLayout, Wire};
use cupping_javap::disassemble;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const WORDS: &str = r#"public private protected static final abstract native synchronized strict bridge volatile
    interface super enum annotation module synthetic 0x0100 none any #1 #2 <init> <clinit> ()V (I)V ()I I J V [I [[J
    Ljava/lang/Object; [Ljava/lang/Object; Ljava/lang/Cloneable; Ljava/lang/Runnable; L; La//b; java/lang/Object
    java/lang/String java/lang/Throwable java/lang/Cloneable java/util/List clone finalize "" a.b a/ /a 1a a-b é \u00b7 <a>
    0 1 2 3 255 256 65535 top int long null uninitialized_this InterfaceMethodref Methodref Fieldref REF_invokeInterface
    REF_newInvokeSpecial REF_invokeSpecial"#;

const ATTRIBUTES: &str = "Code ConstantValue Exceptions Synthetic Deprecated Signature SourceFile InnerClasses NestHost
    NestMembers Record PermittedSubclasses BootstrapMethods EnclosingMethod MethodParameters StackMapTable AnnotationDefault
    LineNumberTable LocalVariableTable LocalVariableTypeTable RuntimeVisibleAnnotations SourceDebugExtension Module";

pub struct Damager(TestRng);

impl Damager {
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit.max(1)
    }

    pub fn pick<'i, T>(&mut self, items: &'i [T]) -> &'i T {
        &items[self.below(items.len())]
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick::<&str>(&words.split_whitespace().collect::<Vec<_>>())
    }

    /// A class that differs from `class` in one way.
    pub fn damage(&mut self, class: &[u8]) -> Vec<u8> {
        loop {
            let damaged = match self.below(12) {
                0 => Some(self.change_version(class)),
                1..=3 => Some(self.change_bytes(class)),
                4 | 5 => self.change_pool(class),
                _ => crate::assemble(&self.change_text(&disassemble(class))).ok(),
            };
            if let Some(damaged) = damaged.filter(|damaged| damaged != class) {
                return damaged;
            }
        }
    }

    pub fn change_version(&mut self, class: &[u8]) -> Vec<u8> {
        let minor = *self.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 3, u16::MAX]);
        let major = *self.pick(&[44u16, 45, 47, 48, 49, 49, 49, 49, 50, 50, 51, 52, 53, 54, 55, 59, 60, 61, 62]);
        [&class[..4], &(minor, major).encode(), &class[8..]].concat()
    }

    fn change_bytes(&mut self, class: &[u8]) -> Vec<u8> {
        let mut bytes = class.to_vec();
        // Most of a file is text, where one change is much like another.
        let after_pool = ClassFile::parse(class).ok().and_then(|class| class.pool.offsets().iter().max().copied());
        let start = if self.below(4) == 0 { 0 } else { after_pool.unwrap_or(0) as usize };
        let at = start + self.below(bytes.len() - start);
        match self.below(16) {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, 0),
            2..=6 => bytes[at] ^= 1 << self.below(8),
            7..=10 => bytes[at] = bytes[at].wrapping_add(*self.pick(&[1, 255, 2, 254])),
            11 | 12 => bytes[at] = 0,
            _ => bytes[at] = self.below(256) as u8,
        }
        bytes
    }

    fn change_pool(&mut self, class: &[u8]) -> Option<Vec<u8>> {
        let class = ClassFile::parse(class).ok()?;
        let entries: Vec<_> = class.pool.iter().collect();
        let (index, constant) = *entries.get(self.below(entries.len()))?;
        let mut encoded = constant.encode();
        match (constant, self.below(4)) {
            (_, 0) => encoded = self.pick(&entries).1.encode(),
            (Constant::Utf8(_), 1) => {
                let words = *self.pick(&[WORDS, ATTRIBUTES]);
                encoded = Constant::Utf8(self.word(words).as_bytes()).encode();
            }
            (Constant::Utf8(text), _) => {
                let (before, after) = text.split_at(self.below(text.len() + 1));
                let piece = self.word("/ ; [ . < ( ) L I J V $ 1 - é \u{b7} \u{300} \0 \x01 \u{1f375}").as_bytes();
                encoded = Constant::Utf8(&[before, piece, &after[self.below(2).min(after.len())..]].concat()).encode();
            }
            (_, 1) => encoded[0] = 3 + self.below(18) as u8,
            _ => *encoded.last_mut()? = self.pick(&entries).0 as u8,
        }
        let mut builder = ClassBuilder::from(&class);
        builder.pool.set(index, Constant::decode(&encoded).ok()?);
        builder.to_bytes().ok()
    }

    pub fn change_text(&mut self, text: &str) -> String {
        let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
        let body = lines.iter().position(|line| line.starts_with(".pool")).unwrap_or(lines.len());
        let is_code = |line: &str| line.starts_with("        ") && !line.trim_start().starts_with(['.', '}']);
        let in_code = self.below(3) > 0 && lines.iter().any(|line| is_code(line));
        let places: Vec<_> = (0..body).filter(|&at| !in_code || is_code(&lines[at])).collect();
        let (at, other) = (*self.pick(&places), lines[*self.pick(&places)].clone());
        match self.below(14) {
            0 | 1 => lines[at].clear(),
            2 => lines.insert(at, lines[at].clone()),
            3 => lines.insert(at, other),
            4 => lines[at] = other,
            5 => lines.swap(at, at.saturating_sub(1 + self.below(3))),
            6 => lines[at] = self.instruction(text),
            7 | 8 => lines.insert(at, self.instruction(text)),
            9 => {
                let body = self.word("0000 0001 00 00000000 00010001 0002");
                lines.insert(
                    at,
                    format!(
                        ".attribute {} {{ {} }}",
                        self.word(ATTRIBUTES),
                        if self.below(4) == 0 { "" } else { body }
                    ),
                );
            }
            _ => {
                let mut words: Vec<_> = lines[at].split(' ').filter(|word| !word.is_empty()).collect();
                let donors: Vec<_> = other.split(' ').collect();
                let word = if self.below(2) == 0 { self.word(WORDS) } else { self.pick(&donors) };
                let position = self.below(words.len());
                words.splice(position..(position + self.below(3).min(1)).min(words.len()), [word]);
                lines[at] = words.join(" ");
            }
        }
        lines.join("\n")
    }

    fn instruction(&mut self, text: &str) -> String {
        let labels: Vec<_> = text.lines().filter_map(|line| line.trim().strip_suffix(':')).chain(["none"]).collect();
        let (label, local) = (*self.pick(&labels), self.below(6));
        let opcode = self.pick(Opcode::ALL);
        match (self.below(12), opcode.layout()) {
            (0, _) => format!("jsr {label}"),
            (1, _) => format!("{} {local}", self.word("ret astore aload")),
            (2, _) => format!("iconst_0 ifeq {label}"),
            (3, _) => format!("{} {local}", self.word_pair()),
            (4, _) => format!("new java/lang/Object {}", self.word("astore_0 astore_1 astore_2 astore_3 dup nop")),
            (5, _) => format!(".catch any from {label} to {} using {}", self.pick(&labels), self.pick(&labels)),
            (_, OperandLayout::Local) => format!("{} {local}", opcode.name()),
            (_, OperandLayout::Branch | OperandLayout::WideBranch) => format!("{} {label}", opcode.name()),
            (_, OperandLayout::Pool | OperandLayout::PoolByte) => format!("{} #{}", opcode.name(), self.below(30)),
            _ => opcode.name().to_owned(),
        }
    }

    /// A push and a store, which leave the stack as it was.
    fn word_pair(&mut self) -> &'static str {
        self.pick::<&str>(&[
            "iconst_0 istore",
            "lconst_0 lstore",
            "aconst_null astore",
            "ldc \"\" astore",
            "dup astore",
        ])
    }
}
