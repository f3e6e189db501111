//! Opcodes and features that a JVM lacks, and that cases must therefore leave out.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::LazyLock;

use cupping_classfile::{ClassFile, Constant, Opcode};
use regex_lite::Regex;

use super::code::mnemonics;
use crate::{Class, Support};

/// Each feature, with a pattern for its opcodes.
const FEATURES: [(&str, &str); 8] = [
    ("long", "^l(const|load|aload|store|astore|add|sub|mul|div|rem|neg|sh|ushr|and|or|xor|2|cmp|return)|2l$"),
    ("float", "^f|2f$"),
    ("double", "^d[^u]|2d$"),
    ("arrays", "array|^.a(load|store)$"),
    ("switches", "switch$"),
    ("subroutines", "^(jsr|jsr_w|ret)$"),
    ("monitors", "^monitor"),
    ("handles", "^invokedynamic$"),
];

#[derive(Clone, Debug, Default)]
pub struct Without {
    /// Features, and opcodes with those of the features.
    names: BTreeSet<&'static str>,
}

impl Without {
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn extend(&mut self, other: &Without) {
        self.names.extend(&other.names);
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Those of the opcodes and features that a `code` case cannot print without.
    pub fn needed_to_print(&self, support: &Support) -> Vec<&'static str> {
        self.used_by(support.printer()).into_iter().collect()
    }

    /// Those of the opcodes and features that some classes use.
    pub(crate) fn used_by<'a>(&self, classes: impl IntoIterator<Item = &'a Class>) -> BTreeSet<&'static str> {
        if self.is_empty() {
            return BTreeSet::new();
        }
        let mut used = BTreeSet::new();
        for class in classes {
            // A class that is damaged on purpose may not say.
            used.extend(mnemonics(&class.bytes).unwrap_or_default());
            used.extend(ClassFile::parse(&class.bytes).map(|class| features_of(&class)).unwrap_or_default());
        }
        used.intersection(&self.names).copied().collect()
    }
}

/// What a class needs, beyond its opcodes.
fn features_of(class: &ClassFile) -> Vec<&'static str> {
    static CLASS_NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new("L[^;]*;").expect("it is valid"));
    let mut features = Vec::new();
    for (_, constant) in class.pool.iter() {
        match constant {
            Constant::Long(_) => features.push("long"),
            Constant::Float(_) => features.push("float"),
            Constant::Double(_) => features.push("double"),
            Constant::MethodHandle { .. } | Constant::MethodType(_) => features.push("handles"),
            Constant::NameAndType { descriptor, .. } => {
                let descriptor = String::from_utf8_lossy(class.pool.utf8(descriptor).unwrap_or_default());
                let primitives = CLASS_NAME.replace_all(&descriptor, "");
                let types = [('J', "long"), ('F', "float"), ('D', "double")];
                features
                    .extend(types.into_iter().filter(|&(letter, _)| primitives.contains(letter)).map(|(_, name)| name));
            }
            _ => {}
        }
    }
    if class.methods.iter().any(|method| method.access_flags & cupping_classfile::flags::SYNCHRONIZED != 0) {
        features.push("monitors");
    }
    features
}

/// One opcode or feature.
impl FromStr for Without {
    type Err = String;

    fn from_str(name: &str) -> Result<Without, String> {
        if let Some(opcode) = Opcode::from_name(name) {
            return Ok(Without { names: BTreeSet::from([opcode.name()]) });
        }
        let Some((feature, pattern)) = FEATURES.into_iter().find(|&(feature, _)| feature == name) else {
            return Err(format!("it is no opcode, and none of: {}", FEATURES.map(|(feature, _)| feature).join(", ")));
        };
        let pattern = Regex::new(pattern).expect("it is valid");
        let opcodes = Opcode::ALL.iter().map(|opcode| opcode.name()).filter(|name| pattern.is_match(name));
        Ok(Without { names: opcodes.chain([feature]).collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_stands_for_its_own_opcodes_only() {
        let [long, double] = ["long", "double"].map(|name| name.parse::<Without>().unwrap());
        assert!(["lconst_0", "lushr", "f2l", "lreturn", "laload"].iter().all(|name| long.contains(name)));
        assert!(!["ldc", "lookupswitch", "iload"].iter().any(|name| long.contains(name)));
        assert!(double.contains("dcmpg") && !double.contains("dup2"));
    }
}
