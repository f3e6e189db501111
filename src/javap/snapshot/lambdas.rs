//! Takes the numbers out of the names of lambdas' methods, as `numbers` describes.
//!
//! Each such method is moved to just after the method that first mentions it. The obvious one for a mention is the
//! one after that which was mentioned last.

use std::collections::{HashMap, HashSet, VecDeque};

use cupping_classfile::{ClassFile, Constant, flags, mutf8};

use super::Dump;
use super::numbers::{Finder, is_spelled_plainly, mention, starred};
use super::outline::{Class, PartKind};

#[derive(Default)]
pub(super) struct Lambdas {
    /// The position of each numbered method among the class's methods.
    positions: HashMap<String, usize>,
    /// Numbered methods of other classes that this one refers to, each after its class.
    foreign: Vec<(String, String)>,
}

impl Lambdas {
    pub fn of(class: &ClassFile<'_>) -> Self {
        let numbered = |name: &[u8]| {
            let name = mutf8::lossy(name);
            (name.contains('$') && is_spelled_plainly(&name) && starred(&name) != name).then(|| name.into_owned())
        };
        let mut lambdas = Self::default();
        // A name keeps its number if it could stand for something else, or code looks for it as text.
        let mut fixed: HashSet<String> = HashSet::new();
        for (position, method) in class.methods.iter().enumerate() {
            if let Some(name) = method.name(&class.pool).ok().and_then(numbered) {
                let is_the_compilers = method.access_flags & (flags::PRIVATE | flags::SYNTHETIC) != 0;
                if lambdas.positions.insert(name.clone(), position).is_some() || !is_the_compilers {
                    fixed.insert(name);
                }
            }
        }
        fixed.extend(class.fields.iter().filter_map(|field| numbered(field.name(&class.pool).ok()?)));
        for (index, constant) in class.pool.iter() {
            match constant {
                Constant::String(_) => fixed.extend(class.pool.string(index).ok().and_then(numbered)),
                Constant::MethodRef { .. } | Constant::InterfaceMethodRef { .. } | Constant::FieldRef { .. } => {
                    if let Ok(member) = class.pool.member_ref(index)
                        && Ok(member.class) != class.name()
                        && let Some(name) = numbered(member.name)
                    {
                        fixed.insert(name.clone());
                        lambdas.foreign.push((mutf8::lossy(member.class).into_owned(), name));
                    }
                }
                _ => {}
            }
        }
        lambdas.positions.retain(|name, _| !fixed.contains(name));
        lambdas
    }
}

pub(super) fn drop_numbers(dumps: &mut [Dump]) {
    let mut used_from_outside: HashMap<String, Vec<String>> = HashMap::new();
    for (class, name) in dumps.iter_mut().flat_map(|dump| dump.lambdas.foreign.drain(..)) {
        used_from_outside.entry(class).or_default().push(name);
    }
    for dump in dumps.iter_mut() {
        for name in used_from_outside.get(&dump.name).into_iter().flatten() {
            dump.lambdas.positions.remove(name);
        }
    }
    let names: HashSet<_> = dumps.iter().flat_map(|dump| dump.lambdas.positions.keys()).map(String::as_str).collect();
    let Some(finder) = Finder::new(names) else { return };
    for dump in dumps {
        if !dump.lambdas.positions.is_empty() || dump.nesting.is_some() {
            dump.text = rewrite(&dump.text, &dump.lambdas.positions, &finder);
        }
    }
}

fn rewrite(text: &str, positions: &HashMap<String, usize>, finder: &Finder) -> String {
    let parts = Class::new(text).parts;
    let methods: Vec<_> = parts.iter().filter(|part| part.kind == PartKind::Method).map(|part| part.text).collect();
    // A member with the wrong sort of descriptor would put the positions out.
    let is_in_place = |(name, &position): (&String, &usize)| methods.get(position).is_some_and(|it| it.contains(name));
    if !positions.iter().all(is_in_place) {
        return text.to_owned();
    }
    let order = order_of_mention(&methods, positions, finder);
    let names: HashMap<usize, &str> = positions.iter().map(|(name, &position)| (position, name.as_str())).collect();
    let (mut places, mut lengths) = (HashMap::new(), HashMap::new());
    for &name in order.iter().filter_map(|position| names.get(position)) {
        let length = lengths.entry(starred(name)).or_insert(0);
        *length += 1;
        places.insert(name, *length);
    }

    let mut last_mentioned: HashMap<String, usize> = HashMap::new();
    let mut rewrite_part = |text: &str, own_name: Option<&str>| {
        let mut result = String::with_capacity(text.len());
        for (number, line) in text.split_inclusive('\n').enumerate() {
            result += &finder.rewrite(line, |found| {
                let name = &line[found];
                if (number == 0 && Some(name) == own_name) || line.starts_with("EnclosingMethod: ") {
                    return Some(starred(name));
                }
                let place = *places.get(name)?;
                let last = last_mentioned.insert(starred(name), place).unwrap_or(0);
                Some(mention(&starred(name), place, last + 1))
            });
        }
        result
    };
    let mut result = String::with_capacity(text.len());
    for part in parts.iter().filter(|part| matches!(part.kind, PartKind::Heading | PartKind::Field)) {
        result += &rewrite_part(part.text, None);
    }
    for (count, position) in order.iter().enumerate() {
        let method = rewrite_part(methods[*position], names.get(position).copied());
        result.extend([if count > 0 { "\n" } else { "" }, method.trim_end_matches('\n'), "\n"]);
    }
    for part in parts.iter().filter(|part| part.kind == PartKind::Attributes) {
        result += &rewrite_part(part.text, None);
    }
    result
}

/// The methods' positions: each ordinary method, and after it the lambdas that it leads to, breadth first.
fn order_of_mention(methods: &[&str], positions: &HashMap<String, usize>, finder: &Finder) -> Vec<usize> {
    let lambdas: HashSet<usize> = positions.values().copied().collect();
    let mut roots: Vec<usize> = (0..methods.len()).collect();
    roots.sort_by_key(|position| lambdas.contains(position));
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    for root in roots {
        let mut queue = VecDeque::from_iter(seen.insert(root).then_some(root));
        while let Some(position) = queue.pop_front() {
            order.push(position);
            for line in methods[position].lines() {
                let mentioned = finder.find(line).into_iter().filter_map(|found| positions.get(&line[found]));
                queue.extend(mentioned.filter(|&&lambda| seen.insert(lambda)));
            }
        }
    }
    order
}
