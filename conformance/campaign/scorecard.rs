//! What a subject has passed, by opcode and by section of the JVM specification.
//!
//! An item has *failed* if a finding is blamed on it, *passed* if it was in a case that agreed, and was otherwise
//! *not reached*. A rung of the ladder tests one item, so its blame is exact. Another finding is blamed on an item of
//! its shrunk case: one that failed on the ladder, or else the one whose cases failed most often.

use std::path::PathBuf;

use cupping_classfile::Opcode::{self, *};
use serde::Serialize;

use super::{Report, Saved};
use crate::generators::Kind;

#[derive(Clone, Debug, Serialize)]
pub struct Scorecard {
    pub opcodes: Vec<Item>,
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Section {
    pub title: &'static str,
    pub status: Status,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    pub name: &'static str,
    pub status: Status,
    /// The cases with it that agreed.
    pub agreed: u64,
    /// The smallest finding that is blamed on it. A known difference fails a rung without one.
    #[serde(serialize_with = "as_text")]
    pub smallest: Option<PathBuf>,
}

/// A section has the last of its items' statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    NotReached,
    Passed,
    Failed,
}

/// Where a section's items come from.
enum Source {
    /// The first and the last, which `ladder` and `code` test.
    Opcodes(Opcode, Opcode),
    /// Features of a generator's cases.
    Features(Kind, &'static [&'static str]),
    /// All of a generator's cases, as one item.
    Whole(Kind),
}

use Source::{Features, Opcodes, Whole};

#[rustfmt::skip]
const SECTIONS: &[(&str, &[Source])] = &[
    ("2.5.3 Heap", &[Whole(Kind::Memory)]),
    ("2.10 Exceptions", &[Features(Kind::Ladder, &["unwinding", "division by zero", "null pointer", "index out of bounds", "failed cast"])]),
    ("2.11.2 Loads and stores", &[Opcodes(Nop, Aload3), Opcodes(Istore, Astore3), Opcodes(Wide, Wide)]),
    ("2.11.3 Arithmetic", &[Opcodes(Iadd, Iinc), Opcodes(Lcmp, Dcmpg)]),
    ("2.11.4 Type conversion", &[Opcodes(I2l, I2s)]),
    ("2.11.5 Objects and arrays", &[
        Opcodes(Iaload, Saload), Opcodes(Iastore, Sastore), Opcodes(Getstatic, Putfield), Opcodes(New, Arraylength),
        Opcodes(Checkcast, Instanceof), Opcodes(Multianewarray, Multianewarray),
    ]),
    ("2.11.6 The operand stack", &[Opcodes(Pop, Swap)]),
    ("2.11.7 Control transfer", &[Opcodes(Ifeq, Lookupswitch), Opcodes(Ifnull, JsrW)]),
    ("2.11.8 Invocation and return", &[Opcodes(Ireturn, Return), Opcodes(Invokevirtual, Invokedynamic)]),
    ("2.11.9 Throwing", &[Opcodes(Athrow, Athrow)]),
    ("2.11.10 Synchronization", &[Opcodes(Monitorenter, Monitorexit)]),
    ("4.1 The class file", &[Features(Kind::Loader, &["version", "class flags", "supertypes"])]),
    ("4.2, 4.3 Names and descriptors", &[Features(Kind::Loader, &["member name", "member descriptor"])]),
    ("4.4 The constant pool", &[Features(Kind::Loader, &["pool text", "pool index", "pool tag", "pool reference"])]),
    ("4.5, 4.6 Fields and methods", &[Features(Kind::Loader, &["member flags", "member list"])]),
    ("4.7 Attributes", &[
        Features(Kind::Ladder, &["constant field"]),
        Features(Kind::Loader, &["attribute list", "attribute name", "attribute body", "attribute length", "attribute added"]),
    ]),
    ("4.8 Format checking", &[Features(Kind::Loader, &["byte changed", "bytes moved", "file length"])]),
    ("4.9 Constraints on code", &[
        Features(Kind::Loader, &["code limits", "opcode", "operand", "branch target", "instruction erased", "code length", "handlers"]),
    ]),
    ("4.10 Verification", &[Features(Kind::Loader, &["frames", "frame types", "old version with opcode", "puzzle for the verifier"])]),
    ("5.3 Creation and loading", &[
        Features(Kind::Ladder, &["second class"]), Features(Kind::Classes, &["second loader", "unloading", "sealed"]),
    ]),
    ("5.4.3 Resolution", &[Features(Kind::Classes, &[
        "new", "checkcast", "instanceof", "getfield", "putfield", "getstatic", "putstatic", "invokestatic", "method handle",
        "invokedynamic", "dynamic constant",
    ])]),
    ("5.4.4 Access control", &[Features(Kind::Classes, &["nest"])]),
    ("5.4.5, 5.4.6 Overriding and selection", &[
        Features(Kind::Ladder, &["overriding"]), Features(Kind::Classes, &["invokevirtual", "invokeinterface", "invokespecial"]),
    ]),
    ("5.5 Initialization", &[
        Features(Kind::Ladder, &["initialiser"]),
        Features(Kind::Classes, &["initialiser", "failing initialiser", "initialiser that needs a class"]),
    ]),
    ("6.5 Instructions, when hot", &[Whole(Kind::Jit), Whole(Kind::Source)]),
    ("JLS 17.4 The memory model", &[Whole(Kind::Threads)]),
];

impl Scorecard {
    /// The reports must be of one subject.
    pub fn of(reports: &[&Report]) -> Scorecard {
        let opcode = |opcode: &Opcode| item(reports, &[Kind::Ladder, Kind::Code], Some(opcode.name()));
        let opcodes: Vec<_> = Opcode::ALL.iter().map(opcode).collect();
        let section = |&(title, sources): &(_, &[Source])| {
            let mut items = Vec::new();
            for source in sources {
                match *source {
                    Opcodes(first, last) => items.extend_from_slice(&opcodes[first as usize..=last as usize]),
                    Features(kind, names) => items.extend(names.iter().map(|name| item(reports, &[kind], Some(name)))),
                    Whole(kind) => items.push(item(reports, &[kind], None)),
                }
            }
            Section { title, status: items.iter().map(|item| item.status).max().unwrap_or(Status::NotReached), items }
        };
        Scorecard { sections: SECTIONS.iter().map(section).collect(), opcodes }
    }
}

/// One feature of some generators' cases, or all of them.
fn item(reports: &[&Report], kinds: &[Kind], feature: Option<&'static str>) -> Item {
    let (mut agreed, mut is_lacking, mut findings) = (0, false, Vec::new());
    for report in reports.iter().filter(|report| kinds.contains(&report.generator)) {
        agreed += feature.map_or(report.agreed, |feature| report.agreed_with(feature));
        is_lacking |= feature.is_some_and(|feature| report.lacking.contains(feature));
        findings.extend(
            report.findings.iter().filter(|saved| feature.is_none() || culprit(saved, report, reports) == feature),
        );
    }
    let smallest = findings.iter().min_by_key(|saved| saved.size).map(|saved| saved.folder.clone());
    let status = if is_lacking || smallest.is_some() {
        Status::Failed
    } else if agreed > 0 {
        Status::Passed
    } else {
        Status::NotReached
    };
    Item { name: feature.unwrap_or(kinds[0].name()), status, agreed, smallest }
}

fn culprit<'a>(saved: &'a Saved, report: &Report, all: &[&Report]) -> Option<&'a str> {
    let suspicion = |feature: &str| {
        let is_lacking = all.iter().any(|report| report.lacking.contains(feature));
        let cases = report.features.get(feature).copied().unwrap_or(0);
        (is_lacking, (cases - report.agreed_with(feature)) as f64 / cases.max(1) as f64)
    };
    let compare =
        |one: &&str, other: &&str| suspicion(one).partial_cmp(&suspicion(other)).expect("a share is a number");
    saved.features.iter().map(String::as_str).max_by(compare)
}

fn as_text<S: serde::Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(serializer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_opcode_is_in_one_section() {
        let sections = Scorecard::of(&[]).sections.into_iter().filter(|section| section.title.starts_with("2.11"));
        let mut names: Vec<_> = sections.flat_map(|section| section.items).map(|item| item.name).collect();
        names.sort_by_key(|name| Opcode::from_name(name).map(|opcode| opcode as u8));
        assert_eq!(names, Vec::from_iter(Opcode::ALL.iter().map(|opcode| opcode.name())));
    }
}
