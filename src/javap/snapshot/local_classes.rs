//! Takes the numbers out of the names of anonymous and local classes, as `numbers` describes.
//!
//! Without its number such a class has no name for a file, so it follows its *owner*, the nearest class around it that
//! has none. Its name gains that of the method that declares it, which keeps each series short. The obvious class for
//! a mention is the one being printed, or one that led to it. Otherwise an instruction that makes an object means the
//! next of the series, and any other mention means the latest.

use std::collections::HashMap;
use std::ops::Range;

use cupping_classfile::attribute::{EnclosingMethod, InnerClasses};
use cupping_classfile::{ClassFile, flags, mutf8};

use super::Dump;
use super::numbers::{Finder, is_spelled_plainly, mention, starred};
use super::outline::NEXT_CLASS;

/// A class that lies deeper keeps its number. The limit also ends a cycle.
const MAX_DEPTH: usize = 32;

/// How many characters of a method's name go into the name of a class.
const METHOD_NAME_LENGTH: usize = 60;

/// Where a nested class is declared.
pub(super) struct Nesting {
    enclosing: String,
    /// A word for the method, or `None` for a member class.
    method: Option<String>,
}

impl Nesting {
    pub fn of(class: &ClassFile<'_>) -> Option<Self> {
        let (pool, name) = (&class.pool, class.name().ok()?);
        let without_method = if class.access_flags & flags::SYNTHETIC != 0 { "synthetic" } else { "new" };
        let nesting = |enclosing: &[u8], method| Some(Nesting { enclosing: mutf8::lossy(enclosing).into(), method });
        if let Some(EnclosingMethod { class, method }) = class.attributes.decode(pool, "EnclosingMethod").ok()? {
            let method = match pool.name_and_type(method).map(|(name, _)| name) {
                Ok(b"<init>") => "new".to_owned(),
                Ok(b"<clinit>") => "static".to_owned(),
                Ok(name) => starred(&mutf8::lossy(name)).chars().take(METHOD_NAME_LENGTH).collect(),
                Err(_) => without_method.to_owned(),
            };
            return nesting(pool.class_name(class).ok()?, Some(method).filter(|method| is_spelled_plainly(method)));
        }
        let entries: InnerClasses = class.attributes.decode(pool, "InnerClasses").ok()??;
        let own = entries.iter().find(|entry| pool.class_name(entry.inner_class) == Ok(name))?;
        match pool.class_name(own.outer_class) {
            Ok(outer) => nesting(outer, None),
            // Before Java 5 only the name tells.
            Err(_) => nesting(&name[..name.iter().rposition(|&byte| byte == b'$')?], Some(without_method.to_owned())),
        }
    }
}

/// A class whose name has a number.
struct Local {
    owner: usize,
    /// What follows the owner's name, with stars. With the owner, it says which series the class is in.
    suffix: String,
    /// Its place in the series, from 1. Zero until it is known.
    place: usize,
    first_mentioned_by: Option<usize>,
}

/// The owners, each with its local classes' dumps after its own.
pub(super) fn drop_numbers(dumps: Vec<Dump>) -> Vec<Dump> {
    let mut by_name: HashMap<&str, Option<usize>> = HashMap::new();
    for (index, dump) in dumps.iter().enumerate() {
        by_name.entry(&dump.name).and_modify(|ambiguous| *ambiguous = None).or_insert(Some(index));
    }
    let locals: HashMap<usize, Local> =
        (0..dumps.len()).filter_map(|index| Some((index, local(&dumps, &by_name, index)?))).collect();
    let mut spellings = HashMap::new();
    for &index in locals.keys() {
        spellings.insert(dumps[index].name.clone(), index);
        spellings.insert(dumps[index].name.replace('/', "."), index);
    }
    let finder = Finder::new(spellings.keys().map(String::as_str));
    let mut classes = Classes { dumps, locals, spellings, finder };
    if classes.finder.is_none() {
        classes.locals.clear();
    }

    let mut owned: HashMap<usize, Vec<usize>> = HashMap::new();
    for (&index, local) in &classes.locals {
        owned.entry(local.owner).or_default().push(index);
    }
    let owners: Vec<_> = (0..classes.dumps.len()).filter(|index| !classes.locals.contains_key(index)).collect();
    let mut files = Vec::new();
    for owner in owners {
        files.push(classes.arrange(owner, owned.remove(&owner).unwrap_or_default()));
    }
    for file in files {
        if !classes.dumps[file[0]].keep.offsets {
            classes.dumps[file[0]].text = classes.print(&file);
        }
    }
    let Classes { dumps, locals, .. } = classes;
    dumps.into_iter().enumerate().filter(|(index, _)| !locals.contains_key(index)).map(|(_, dump)| dump).collect()
}

fn local(dumps: &[Dump], by_name: &HashMap<&str, Option<usize>>, index: usize) -> Option<Local> {
    let Dump { name, nesting, .. } = &dumps[index];
    let Nesting { enclosing, method } = nesting.as_ref()?;
    let parent = (*by_name.get(enclosing.as_str())?)?;
    if by_name[name.as_str()].is_none() || !is_spelled_plainly(name) || lies_too_deep(dumps, by_name, index) {
        return None;
    }
    let (owner, mut suffix) = match local(dumps, by_name, parent) {
        Some(Local { owner, suffix, .. }) => (owner, suffix),
        None => (parent, String::new()),
    };
    // Scala numbers all from the outermost class.
    let in_owner = name.strip_prefix(&dumps[owner].name)?;
    let own = name.strip_prefix(enclosing).unwrap_or(in_owner);
    let own = match own.strip_prefix('$').map(|rest| (rest, rest.trim_start_matches(|c: char| c.is_ascii_digit()))) {
        // javac puts the number of a local class before its name.
        Some((rest, simple)) if method.is_some() && simple.len() < rest.len() => format!("$*{}", starred(simple)),
        _ => starred(own),
    };
    if !suffix.contains('*') && !own.contains('*') {
        return None;
    }
    if let Some(method) = method.as_ref().filter(|&method| !own.contains(&format!("${method}$"))) {
        suffix.extend(["$", method]);
    }
    Some(Local { owner, suffix: suffix + &own, place: 0, first_mentioned_by: None })
}

fn lies_too_deep(dumps: &[Dump], by_name: &HashMap<&str, Option<usize>>, index: usize) -> bool {
    let parent = |&index: &usize| *by_name.get(dumps[index].nesting.as_ref()?.enclosing.as_str())?;
    std::iter::successors(Some(index), parent).nth(MAX_DEPTH).is_some()
}

struct Classes {
    dumps: Vec<Dump>,
    locals: HashMap<usize, Local>,
    /// The local classes, by their names with slashes and with dots.
    spellings: HashMap<String, usize>,
    finder: Option<Finder>,
}

/// What a reader remembers of a series.
#[derive(Default)]
struct Memory {
    made: usize,
    latest: usize,
}

impl Classes {
    /// The owner and its classes in the order of their first mention, which gives each its place.
    fn arrange(&mut self, owner: usize, mut owned: Vec<usize>) -> Vec<usize> {
        let Some(finder) = self.finder.as_ref().filter(|_| !owned.is_empty()) else { return vec![owner] };
        // Those that nothing here mentions come last, in the order of their numbers.
        owned.sort_by_key(|&index| (self.dumps[index].name.len(), &self.dumps[index].name));
        let mut lengths: HashMap<String, usize> = HashMap::new();
        let mut add = |order: &mut Vec<usize>, index: usize, by: Option<usize>| {
            if let Some(local) = self.locals.get_mut(&index).filter(|local| local.owner == owner && local.place == 0) {
                let length = lengths.entry(local.suffix.clone()).or_default();
                *length += 1;
                (local.place, local.first_mentioned_by) = (*length, by);
                order.push(index);
            }
        };
        let (mut order, mut read) = (vec![owner], 0);
        for unmentioned in owned {
            while let Some(&index) = order.get(read) {
                for (line, _) in lines(&self.dumps[index].text).filter(|(_, is_listed)| !is_listed) {
                    for found in finder.find(line) {
                        add(&mut order, self.spellings[&line[found]], Some(index));
                    }
                }
                read += 1;
            }
            add(&mut order, unmentioned, None);
        }
        order
    }

    fn print(&self, file: &[usize]) -> String {
        let (mut text, mut memories) = (String::new(), HashMap::new());
        for (count, &index) in file.iter().enumerate() {
            if count > 0 {
                text.truncate(text.trim_end_matches('\n').len());
                text.extend(["\n\n", NEXT_CLASS]);
            }
            // The order of these lists means nothing, and follows the numbers.
            let mut list: Vec<String> = Vec::new();
            for (line, is_listed) in lines(&self.dumps[index].text) {
                let spell = |found| Some(self.spell(index, line, found, is_listed, &mut memories));
                let line = self.finder.as_ref().map_or_else(|| line.to_owned(), |finder| finder.rewrite(line, spell));
                if is_listed {
                    list.push(line);
                } else {
                    list.sort();
                    text.extend(list.drain(..).chain([line]));
                }
            }
            list.sort();
            text.extend(list);
        }
        text
    }

    fn spell<'s>(
        &'s self,
        printed: usize,
        line: &str,
        found: Range<usize>,
        is_listed: bool,
        memories: &mut HashMap<(usize, &'s str), Memory>,
    ) -> String {
        let local = &self.locals[&self.spellings[&line[found.clone()]]];
        let name = [&line[found.start..][..self.dumps[local.owner].name.len()], &local.suffix].concat();
        if is_listed {
            return name;
        }
        let mentioner = |class: &&Local| self.locals.get(&class.first_mentioned_by?);
        let mut leading_here = std::iter::successors(self.locals.get(&printed), mentioner).take(MAX_DEPTH);
        if let Some(near) = leading_here.find(|class| (class.owner, &class.suffix) == (local.owner, &local.suffix)) {
            return mention(&name, local.place, near.place);
        }
        let memory = memories.entry((local.owner, &local.suffix)).or_default();
        // Kotlin makes one object of a lambda that captures nothing.
        let is_made = line.trim_start().starts_with("new ") || line[found.end..].starts_with(".INSTANCE:");
        let obvious = if is_made { std::mem::replace(&mut memory.made, local.place) + 1 } else { memory.latest.max(1) };
        memory.latest = local.place;
        mention(&name, local.place, obvious)
    }
}

/// Each line, and whether it is an entry in a list of nested classes.
fn lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut is_in_list = false;
    text.split_inclusive('\n').map(move |line| {
        // An unknown attribute is indented too.
        if line.starts_with("  ") && !line.contains(": length = ") {
            return (line, is_in_list);
        }
        is_in_list = matches!(line, "InnerClasses:\n" | "NestMembers:\n");
        (line, false)
    })
}
