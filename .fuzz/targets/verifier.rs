//! The analysis never panics, and whatever verifies has a flow graph.

#![no_main]

use cupping_classfile::builder::ClassBuilder;
use cupping_classfile::{ClassFile, FormatOptions, MemberRef, check_format};
use cupping_verifier::{FlowGraph, Hierarchy, Unloadable, compute_frames, verify_class};

/// Makes its answers up from the names, so that every class exists.
struct Invented;

impl Hierarchy for Invented {
    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Unloadable> {
        Ok(class.len().is_multiple_of(3))
    }

    fn superclasses(&mut self, _: &[u8]) -> Result<Vec<Vec<u8>>, Unloadable> {
        Ok(vec![b"java/lang/Throwable".to_vec(), b"java/lang/Object".to_vec()])
    }

    fn is_protected_elsewhere(&mut self, member: &MemberRef<'_>, _: &[u8]) -> Result<bool, Unloadable> {
        Ok(member.name == b"clone")
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse(bytes) else { return };
    let is_valid =
        verify_class(&class, &mut Invented).is_ok() && check_format(&class, FormatOptions::default()).is_ok();
    for method in &class.methods {
        if let (Ok(Some(code)), Ok(descriptor)) = (method.code(&class.pool), method.descriptor(&class.pool)) {
            let graph = FlowGraph::build(&class.pool, descriptor, method.runs_without_receiver(&class.pool), &code);
            assert!(!is_valid || graph.is_ok(), "{:?}", graph.err());
        }
    }
    let _ = compute_frames(&mut ClassBuilder::from(&class), &mut Invented);
});
