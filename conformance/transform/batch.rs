//! Puts the classes of many cases into one jar, and takes them apart again.
//!
//! Generated classes are all in the package `generated`. In a batch, each case has a package of its own in its place,
//! `generated` with the last letters changed to digits. The length stays, so the bytes of a class change in place. A
//! class that the tool has put in no such package goes to each case that names it.

use std::collections::{BTreeMap, HashMap};

use cupping_classfile::{ClassFile, Constant};

use super::Product;
use super::tool::failure;
use crate::{Case, Class};

const PACKAGE: &str = "generated";

fn package_of(place: usize) -> String {
    format!("gene{place:05}")
}

/// The place in its batch of the first case whose package a text names.
pub fn first_named(text: &str) -> Option<usize> {
    text.split("gene").skip(1).find_map(|rest| rest.get(..5)?.parse().ok())
}

pub fn can_share(case: &Case) -> bool {
    own_classes(case).iter().all(|class| class.name.strip_prefix(PACKAGE).is_some_and(|rest| rest.starts_with('.')))
}

/// A loaded finding has the harness's classes among its own.
pub fn own_classes(case: &Case) -> Vec<Class> {
    case.classes.iter().filter(|class| !class.is_support()).cloned().collect()
}

/// All that the subject needs to run the case, given what the tool made.
pub fn complete(case: &Case, mut made: Vec<Class>) -> Product {
    let has_main = |classes: &[Class]| classes.iter().any(|class| class.name == case.main);
    made.extend(case.classes.iter().filter(|class| class.is_support()).cloned());
    if has_main(&case.classes) && !has_main(&made) {
        return Err(failure(&format!("its output has no class {}", case.main)));
    }
    made.sort_by_key(|class| class.name != case.main);
    Ok(made)
}

pub fn merge(cases: &[Case]) -> Vec<Class> {
    let moved =
        |(place, case)| own_classes(case).into_iter().map(move |class| rename(class, PACKAGE, &package_of(place)));
    cases.iter().enumerate().flat_map(moved).collect()
}

pub fn split(cases: &[Case], made: &[Class]) -> Vec<Product> {
    let by_name: HashMap<_, _> = made.iter().map(|class| (class.name.replace('.', "/"), class)).collect();
    let mut by_package: HashMap<_, Vec<_>> = HashMap::new();
    made.iter().for_each(|class| by_package.entry(class.name.split('.').next()).or_default().push(class));
    let product = |(place, case)| {
        let package = package_of(place);
        let (mut pending, mut needed) =
            (by_package.get(&Some(&*package)).cloned().unwrap_or_default(), BTreeMap::new());
        while let Some(class) = pending.pop() {
            if needed.insert(&class.name, class).is_none() {
                pending.extend(possible_names(class).iter().filter_map(|name| by_name.get(name)));
            }
        }
        complete(case, needed.into_values().map(|class| rename(class.clone(), &package, PACKAGE)).collect())
    };
    cases.iter().enumerate().map(product).collect()
}

/// Each text in a class's pool, and each class in those that are descriptors.
fn possible_names(class: &Class) -> Vec<String> {
    let Ok(class) = ClassFile::parse(&class.bytes) else { return Vec::new() };
    let mut names = Vec::new();
    for (_, constant) in class.pool.iter() {
        if let Constant::Utf8(text) = constant {
            let text = String::from_utf8_lossy(text);
            names.extend(text.split(';').filter_map(|part| Some(part.split_once('L')?.1.to_owned())));
            names.push(text.replace('.', "/"));
        }
    }
    names
}

fn rename(mut class: Class, old: &str, new: &str) -> Class {
    for start in 0..class.bytes.len() {
        if class.bytes[start..].starts_with(old.as_bytes()) {
            class.bytes[start..start + old.len()].copy_from_slice(new.as_bytes());
        }
    }
    Class { name: class.name.replace(old, new), ..class }
}
