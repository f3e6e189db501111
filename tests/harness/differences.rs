//! The findings of `jdk-fixtures/differences`, on which HotSpot differs from itself.

use std::fs;
use std::path::Path;
use std::time::Duration;

use cupping_conformance::engines::{Engine, FreshEngine};
use cupping_conformance::finding::Finding;
use cupping_conformance::{Jvm, Pair, Support};

/// Our VM follows JDK 17's interpreter, except where that is wrong.
const INTERPRETER_IS_WRONG: [&str; 2] = ["vtable_crash", "joined_caload"];

#[test]
fn our_vm_and_the_jdk_give_the_saved_answers() {
    let reference = Jvm::default_reference().unwrap().with(["-Xint"]);
    let jvms = Pair { subject: Jvm::cupping(env!("CARGO_BIN_EXE_cupping")), reference };
    let support = Support::new().unwrap();
    let mut engines = FreshEngine::pair(&jvms, &support, Duration::from_secs(300));
    for folder in Finding::search(&Path::new(env!("CARGO_MANIFEST_DIR")).join("jdk-fixtures/differences")).unwrap() {
        let case = Finding::load(&folder).unwrap().case;
        let saved = fs::read_to_string(folder.join("reference.stdout")).unwrap();
        assert_eq!(engines.subject.run(&case).unwrap().stdout_text(), saved, "{}", folder.display());
        if !INTERPRETER_IS_WRONG.iter().any(|name| folder.ends_with(name)) {
            assert_eq!(engines.reference.run(&case).unwrap().stdout_text(), saved, "{}", folder.display());
        }
    }
}
