//! Runs the files in `file_tests/`, each of which shows what some passes do to one graph.
//!
//! A file has comments that start with `#`, a graph, a line `=> PASS...`, and the graph that must result. The checker
//! runs before and after each pass, and its complaint stands in place of the result. `CUPPING_BLESS=1` rewrites the
//! results.

use std::ffi::c_void;
use std::fs;
use std::path::Path;

use cupping_classpath::{Image, Jdk};
use cupping_heap::{FullCollection, Heap, HeapOptions, Report};
use cupping_release::Release;
use cupping_vm::{
    BootPath, Class, Hooks, JResult, LeafFunction, MetaspaceLimits, Method, MethodArea, NativeFunction, Settings,
    Sharing, Stopped, Thread, Vm,
};

use crate::ir::check;
use crate::ir::parse::parse;
use crate::passes::{Pass, Plan};

#[test]
fn passes_do_what_the_files_show() {
    let (t, mut failures, mut count) = (vm_that_only_loads_classes(), String::new(), 0);
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("file_tests")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let (before, rest) = text.split_once("\n=>").unwrap();
        let (passes, expected) = rest.split_once('\n').unwrap();
        let graph: String = before.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect();
        let actual = format!("\n{}", result_of(t, &graph, passes).unwrap_or_else(|fault| format!("error: {fault}\n")));
        if std::env::var_os("CUPPING_BLESS").is_some() {
            fs::write(&path, format!("{before}\n=>{passes}\n{actual}")).unwrap();
        } else if actual != expected {
            failures +=
                &format!("{}\n{}", path.display(), similar::TextDiff::from_lines(expected, &actual).unified_diff());
        }
        count += 1;
    }
    assert!(count > 0 && failures.is_empty(), "{failures}");
}

fn result_of(t: &Thread, text: &str, passes: &str) -> Result<String, String> {
    use Pass::*;
    let mut graph = parse(t, text);
    assert_eq!(graph.to_string().trim(), text.trim(), "the graph is not as the printer writes it");
    check(&graph)?;
    let plan = Plan { optimizes: true, removes_allocations: true, hoists_guards: !passes.contains("--keep-guards") };
    for name in passes.split_whitespace().filter(|word| !word.starts_with("--")) {
        let all = [TrivialPhis, DeadNodes, Simplify, ScalarReplacement, Hoist, RangeChecks, StripMining, Scaffolding];
        all.into_iter().find(|pass| format!("{pass:?}") == name).expect("the pass exists").run(&mut graph, &plan);
        check(&graph)?;
    }
    Ok(graph.to_string())
}

/// A graph names real classes, but no Java code needs to run.
fn vm_that_only_loads_classes() -> &'static Thread {
    let jdk = Jdk::find().unwrap();
    let boot_path = BootPath { image: Image::open(jdk.image_path()).unwrap(), patches: Vec::new(), appended: None };
    let metaspace = MetaspaceLimits {
        method_area: MethodArea::Metaspace,
        share_base_classes: true,
        threshold: usize::MAX,
        max: None,
        class_space: None,
        expansions: [0; 2],
        min_free_percent: 0,
        max_free_percent: 100,
    };
    let settings = Settings {
        release: Release::of(jdk.feature()).unwrap(),
        stack_size: 1 << 20,
        verify: false,
        enable_preview: false,
        unload_classes: false,
        finalizes: false,
        pads_privileged: false,
        pads_others: false,
        max_trace_depth: 0,
        shows_hidden_frames: false,
        stress_interval: 0,
        address_space_limit: None,
        string_table_size: 1024,
        metaspace,
        compilation: None,
    };
    let heap = Heap::new(&HeapOptions { max_heap_size: Some(64 << 20), ..HeapOptions::default() }).unwrap();
    Vm::create(heap, boot_path, settings, Sharing::None, Box::new(NoLibrary)).unwrap()
}

struct NoLibrary;

impl Hooks for NoLibrary {
    fn jni_functions(&self) -> *const c_void {
        std::ptr::null()
    }

    fn bind_native(&self, _: &Thread, method: &'static Method) -> JResult<NativeFunction> {
        unreachable!("{method} has been called")
    }

    fn leaf(&self, _: &'static Method) -> Option<LeafFunction> {
        None
    }

    fn class_loaded(&self, _: &'static Class, _: &str) {}
    fn class_unloaded(&self, _: &'static Class) {}
    fn collected(&self, _: &Report) {}
    fn around_full_collection(&self, _: &Stopped, _: FullCollection) {}
    fn out_of_memory(&self, _: &Thread, _: &str) {}
}
