//! The shape of the workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rstest::rstest;
use walkdir::{DirEntry, WalkDir};

type Imports = BTreeMap<String, BTreeSet<String>>;

/// The first word of each path that starts at `crate::`.
fn imported_by(source: &str) -> impl Iterator<Item = String> {
    let first_word = |path: &str| path.trim().chars().take_while(|&it| it.is_alphanumeric() || it == '_').collect();
    source.split("crate::").skip(1).flat_map(move |rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').map(first_word).collect(),
        None => vec![first_word(rest)],
    })
}

fn imports_in(root: &Path) -> Imports {
    let mut imports = Imports::new();
    for entry in WalkDir::new(root).into_iter().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|extension| extension == "rs") {
            let top = Path::new(entry.path().strip_prefix(root).unwrap().iter().next().unwrap());
            let module = top.file_stem().unwrap().to_str().unwrap().to_owned();
            let source = fs::read_to_string(entry.path()).unwrap();
            imports.entry(module.clone()).or_default().extend(imported_by(&source).filter(|name| *name != module));
        }
    }
    imports
}

/// No two modules at the top of a crate import each other, directly or through others.
#[rstest]
fn modules_form_layers(
    #[files("src/*/lib.rs")]
    #[files("conformance/lib.rs")]
    root: PathBuf,
) {
    let mut left = imports_in(root.parent().unwrap());
    while let Some(lowest) = left.iter().find(|(_, imported)| !imported.iter().any(|name| left.contains_key(name))) {
        left.remove(&lowest.0.clone());
    }
    assert!(left.is_empty(), "these are in a cycle, or above one: {:?}", left.keys());
}

#[test]
fn every_form_of_import_is_seen() {
    let source = "use crate::one::Item; use crate::{two, three::Other}; crate::four::call();";
    assert_eq!(Vec::from_iter(imported_by(source)), ["one", "two", "three", "four"]);
}

/// `cargo install --git` looks at every manifest outside hidden folders, and refuses to choose between packages.
#[test]
fn only_the_root_package_has_an_executable() {
    let is_searched =
        |entry: &DirEntry| entry.file_name() != "target" && !entry.file_name().as_bytes().starts_with(b".");
    let entries = WalkDir::new(env!("CARGO_MANIFEST_DIR")).min_depth(1).into_iter().filter_entry(is_searched);
    for manifest in entries.map(Result::unwrap).filter(|entry| entry.depth() > 1 && entry.file_name() == "Cargo.toml") {
        let has_main = manifest.path().with_file_name("src/main.rs").exists();
        assert!(!has_main && !fs::read_to_string(manifest.path()).unwrap().contains("[[bin]]"), "{manifest:?}");
    }
}
