//! Generated class hierarchies are packed by us and by the real JDK.

use std::fmt::Write;
use std::process::Command;

use cupping_classpath::Jdk;
use cupping_heap::{FieldSpec, Layout, pack_instance_fields, pack_static_fields};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

const TYPES: [(&str, u8); 6] = [("byte", 1), ("char", 2), ("int", 4), ("long", 8), ("double", 8), ("Object", 4)];
const CONTENDED: &str = "@jdk.internal.vm.annotation.Contended";

#[derive(Debug)]
struct Class {
    is_contended: bool,
    /// An index into `TYPES`, and the contended group.
    fields: Vec<(usize, Option<u16>)>,
    statics: Vec<usize>,
}

fn hierarchies() -> Vec<Vec<Class>> {
    let field = (0..TYPES.len(), prop::option::weighted(0.06, 0..3u16));
    let parts =
        (prop::bool::weighted(0.06), prop::collection::vec(field, 0..7), prop::collection::vec(0..TYPES.len(), 0..5));
    let class = parts.prop_map(|(is_contended, fields, statics)| Class { is_contended, fields, statics });
    let all = prop::collection::vec(prop::collection::vec(class, 1..6), 400);
    all.new_tree(&mut TestRunner::deterministic()).unwrap().current()
}

fn source(hierarchies: &[Vec<Class>]) -> String {
    let mut text = String::new();
    for (family, depth, class) in
        hierarchies.iter().enumerate().flat_map(|(f, h)| h.iter().enumerate().map(move |(d, c)| (f, d, c)))
    {
        let parent = if depth == 0 { "Object".into() } else { format!("C{family}_{}", depth - 1) };
        write!(text, "{} class C{family}_{depth} extends {parent} {{", if class.is_contended { CONTENDED } else { "" })
            .unwrap();
        for (index, &(kind, group)) in class.fields.iter().enumerate() {
            let annotation = group.map(|group| format!("{CONTENDED}(\"{}\")", ["", "a", "b"][usize::from(group)]));
            write!(text, "{} {} f{index};", annotation.unwrap_or_default(), TYPES[kind].0).unwrap();
        }
        text.extend(
            class.statics.iter().enumerate().map(|(index, &kind)| format!("static {} s{index};", TYPES[kind].0)),
        );
        text += "}\n";
    }
    text
}

/// One line for each class: its size, and the offsets of its fields and statics.
fn our_listing(hierarchies: &[Vec<Class>], layout: Layout, statics_start: u32) -> Vec<String> {
    let spec =
        |kind: usize, contended_group| FieldSpec { size: TYPES[kind].1, is_reference: kind == 5, contended_group };
    let mut lines = Vec::new();
    for hierarchy in hierarchies {
        let (mut inherited, mut super_is_contended) = (Vec::new(), false);
        for class in hierarchy {
            let fields: Vec<_> = class.fields.iter().map(|&(kind, group)| spec(kind, group)).collect();
            let statics: Vec<_> = class.statics.iter().map(|&kind| spec(kind, None)).collect();
            let packed =
                pack_instance_fields(layout, &inherited, super_is_contended, class.is_contended, false, &fields);
            inherited.extend(packed.offsets.iter().zip(&fields).map(|(&offset, field)| (offset, field.size)));
            super_is_contended |= class.is_contended || fields.iter().any(|field| field.contended_group.is_some());
            let offsets = [packed.offsets, pack_static_fields(statics_start, &statics).offsets].concat();
            lines.push(format!("{} {offsets:?}", packed.size));
        }
    }
    lines
}

#[test]
fn offsets_and_sizes_are_hotspots() {
    let (hierarchies, folder, jdk) = (hierarchies(), tempfile::tempdir().unwrap(), Jdk::find().unwrap());
    std::fs::write(folder.path().join("Classes.java"), source(&hierarchies)).unwrap();
    std::fs::write(folder.path().join("Offsets.java"), include_str!("Offsets.java")).unwrap();
    let run = |tool: &str, args: &[&str]| {
        let mut command = Command::new(jdk.tool(tool));
        command.args(
            ["misc", "vm.annotation"].map(|name| format!("--add-exports=java.base/jdk.internal.{name}=ALL-UNNAMED")),
        );
        let output = command.args(args).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    run("javac", &["-J-XX:TieredStopAtLevel=1", "Classes.java", "Offsets.java"]);
    for (compressed, flag) in [(true, "-XX:+UseCompressedClassPointers"), (false, "-XX:-UseCompressedClassPointers")] {
        let printed =
            run("java", &["-Xint", "-Xmx64m", "-Xshare:off", "-XX:-RestrictContended", flag, "-cp", ".", "Offsets"]);
        let mut lines = printed.lines();
        let statics_start = lines.next().unwrap().parse().unwrap();
        let ours = our_listing(&hierarchies, Layout::new(compressed), statics_start);
        assert_eq!(lines.clone().count(), ours.len());
        for ((theirs, ours), class) in lines.zip(ours).zip(hierarchies.iter().flatten()) {
            assert_eq!(ours, theirs, "{class:?}");
        }
    }
}
