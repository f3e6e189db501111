//! Reads the files in `forms/`, whose `README.md` gives their syntax.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;

use super::template::{Holes, Parser, Piece};

const FILES: [(&str, &str); 9] = [
    ("declarations", include_str!("forms/declarations.txt")),
    ("values", include_str!("forms/values.txt")),
    ("control", include_str!("forms/control.txt")),
    ("loops", include_str!("forms/loops.txt")),
    ("vectors", include_str!("forms/vectors.txt")),
    ("objects", include_str!("forms/objects.txt")),
    ("handles", include_str!("forms/handles.txt")),
    ("limits", include_str!("forms/limits.txt")),
    ("library", include_str!("forms/library.txt")),
];

/// Weights in the files are multiplied by this, so that they can be shared out among types.
const WEIGHT_UNIT: usize = 840;

/// All that programs for one release of Java are made of.
#[derive(Debug, Default)]
pub struct Grammar {
    /// The forms of each sort, the simplest first.
    sorts: HashMap<String, Vec<Arc<Form>>>,
    /// The names of forms. Those that differ only in their types are one family.
    pub(super) families: Vec<String>,
    pub(super) variables: Vec<Variable>,
    pub(super) shared: Vec<Shared>,
    /// The library's methods that forms lead to, as `Class.method`. A `*` ends a prefix.
    pub(super) reached: Vec<String>,
    /// Those that none can lead to.
    pub(super) unreachable: Vec<String>,
    /// Classes whose methods are called even if the JDK does not mark them as intrinsics.
    pub(super) replaced: Vec<String>,
}

#[derive(Debug)]
pub struct Form {
    pub sort: String,
    pub family: usize,
    pub weight: usize,
    /// About how many plain statements it costs, without its parts.
    pub cost: usize,
    /// What `T` stands for.
    pub ty: Option<String>,
    pub code: Vec<Piece>,
    /// What it adds to its class.
    pub members: Vec<Piece>,
    pub holes: Holes,
}

/// A variable that is declared wherever a method uses it.
#[derive(Debug)]
pub struct Variable {
    pub role: Role,
    pub ty: String,
    pub name: String,
    pub initial: String,
    /// The type and the expression that show it after each round, if a method can change it.
    pub observed: Option<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Parameter,
    Local,
    Field,
    FinalField,
}

/// An import, or a member without state, that is written once in a file that uses one of its names.
#[derive(Debug)]
pub struct Shared {
    pub names: Vec<String>,
    pub text: String,
}

impl Grammar {
    /// The forms that this release of Java can compile. [`add_intrinsics`](Self::add_intrinsics) adds more.
    pub fn new(release: u32) -> Grammar {
        let mut grammar = Grammar::default();
        for (name, text) in FILES {
            for entry in entries(text) {
                grammar.add(&entry, release).unwrap_or_else(|error| panic!("{name}.txt: {error}, in:\n{entry}"));
            }
        }
        grammar
    }

    pub(super) fn forms(&self, sort: &str) -> &[Arc<Form>] {
        self.sorts.get(sort).unwrap_or_else(|| panic!("no form has the sort {sort}"))
    }

    pub(super) fn remove(&mut self, family: &str) {
        for forms in self.sorts.values_mut() {
            forms.retain(|form| self.families[form.family] != family);
        }
    }

    /// Whether a family's forms hold statements, or are conditions or indices.
    pub(super) fn is_setting(&self, family: usize) -> bool {
        let mut forms = self.sorts.values().flatten().filter(|form| form.family == family);
        forms.any(|form| {
            matches!(&*form.sort, "boolean" | "rare" | "index")
                || form.holes.parts.iter().any(|part| is_statement(part))
        })
    }

    /// The largest share that a family has in the weight of a sort.
    pub(super) fn share(&self, family: usize) -> f32 {
        let share_in = |forms: &Vec<Arc<Form>>| {
            let own: usize = forms.iter().filter(|form| form.family == family).map(|form| form.weight).sum();
            own as f32 / forms.iter().map(|form| form.weight).sum::<usize>() as f32
        };
        self.sorts.values().map(share_in).fold(0.0, f32::max)
    }

    pub(super) fn add(&mut self, entry: &str, release: u32) -> Result<(), String> {
        let (head, text) = entry.split_once(" :=").ok_or("there is no `:=`")?;
        let mut fields = head.split("; ");
        let title = fields.next().unwrap_or_default();
        let mut instances = vec![(title.to_owned(), text.trim().to_owned(), None)];
        let (mut cost, mut reached) = (1, Vec::new());
        for field in fields {
            let (key, value) = field.split_once('=').ok_or("an attribute has no value")?;
            let number = || value.parse::<u32>().map_err(|error| format!("{key}: {error}"));
            match key {
                "since" if release < number()? => return Ok(()),
                "since" => {}
                "cost" => cost = number()? as usize,
                "reaches" => reached.push(value),
                "T" | "U" => {
                    let mut typed = Vec::new();
                    for (title, text, first) in &instances {
                        for ty in types(value) {
                            typed.push((substitute(title, key, ty), substitute(text, key, ty), first.or(Some(ty))));
                        }
                    }
                    instances = typed;
                }
                _ => return Err(format!("{key} is not an attribute")),
            }
        }
        // Instances of one sort share the entry's weight.
        let sorts: Vec<_> = instances.iter().map(|(title, ..)| title.split(' ').next()).collect();
        let sharers = sorts.iter().filter(|&sort| *sort == sorts[0]).count();
        for (title, text, ty) in &instances {
            let (kind, rest) = title.split_once(' ').ok_or("the title is one word")?;
            let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
            for methods in &reached {
                self.reached.extend(words(&substitute(methods, "T", ty.unwrap_or("int"))));
            }
            match kind {
                "shared" => self.shared.push(Shared { names: words(rest), text: text.clone() }),
                "unreachable" => self.unreachable.extend(words(text)),
                "replaced" => self.replaced.extend(words(text)),
                "parameter" => self.add_variable(Role::Parameter, rest, text)?,
                "local" => self.add_variable(Role::Local, rest, text)?,
                "field" => self.add_variable(Role::Field, rest, text)?,
                "final" => self.add_variable(Role::FinalField, rest, text)?,
                sort => {
                    let (weight, name) = rest.split_once(' ').ok_or("the form has no name")?;
                    let weight = weight.parse::<usize>().map_err(|error| error.to_string())? * WEIGHT_UNIT / sharers;
                    let (code, members) = text.split_once("\n--\n").unwrap_or((text, ""));
                    let mut parser = Parser::default();
                    let (code, members) = (parser.parse(code)?, parser.parse(members)?);
                    let (family, ty, holes) = (self.family(name), ty.map(str::to_owned), parser.holes);
                    let form = Form { sort: sort.to_owned(), family, weight, cost, ty, code, members, holes };
                    self.sorts.entry(sort.to_owned()).or_default().push(Arc::new(form));
                }
            }
        }
        Ok(())
    }

    fn add_variable(&mut self, role: Role, declaration: &str, text: &str) -> Result<(), String> {
        let pair = |text: &str| match text.split_once(' ') {
            Some((ty, rest)) => Ok((ty.to_owned(), rest.to_owned())),
            None => Err(format!("`{text}` has no type")),
        };
        let (ty, name) = pair(declaration)?;
        let (initial, observed) = match text.split_once(" => ") {
            Some((initial, observed)) => (initial, Some(pair(observed)?)),
            None => (text, None),
        };
        self.variables.push(Variable { role, ty, name, initial: initial.to_owned(), observed });
        Ok(())
    }

    fn family(&mut self, name: &str) -> usize {
        self.families.iter().position(|known| known == name).unwrap_or_else(|| {
            self.families.push(name.to_owned());
            self.families.len() - 1
        })
    }
}

/// An entry starts at the margin, and goes on over indented lines.
fn entries(file: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
        match entries.last_mut() {
            Some(entry) if line.starts_with(' ') => *entry += &format!("\n{}", line.trim()),
            _ => entries.push(line.to_owned()),
        }
    }
    entries
}

/// The sort of the statements in a part, if it is a list of them.
pub fn listed_sort(part: &str) -> Option<&'static str> {
    match part {
        "block" | "body" => Some("do"),
        "lanes" => Some("lane"),
        "facts" => Some("fact"),
        _ => None,
    }
}

/// Whether a part is a statement, or a list of them.
pub fn is_statement(sort: &str) -> bool {
    matches!(sort, "method" | "do" | "loop" | "vector" | "lane" | "fact" | "probe" | "handled" | "limit")
        || listed_sort(sort).is_some()
}

/// The primitive types that have arithmetic.
pub const NUMBERS: [&str; 7] = ["int", "long", "float", "double", "byte", "short", "char"];

fn types(list: &str) -> Vec<&str> {
    match list {
        "numbers" => NUMBERS.to_vec(),
        "wide" => vec!["int", "long", "float", "double"],
        "integers" => vec!["int", "long", "byte", "short", "char"],
        _ => list.split(',').collect(),
    }
}

/// Puts a type in the place of a letter: for `T`, `T_Box`, `T_Name`, `T_UPPER` and `T_x` come
/// `int`, `Integer`, `Int`, `INT` and `intx`.
fn substitute(text: &str, letter: &str, ty: &str) -> String {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([TU])_(Box|Name|UPPER)|\b([TU])(?:_|\b)").expect("the pattern is valid"));
    let name = ty[..1].to_uppercase() + &ty[1..];
    let replace = |found: &regex_lite::Captures| {
        if found.get(1).or(found.get(3)).is_none_or(|found| found.as_str() != letter) {
            return found[0].to_owned();
        }
        match (found.get(2).map(|it| it.as_str()), ty) {
            (None, _) => ty.to_owned(),
            (Some("Box"), "int") => "Integer".to_owned(),
            (Some("Box"), "char") => "Character".to_owned(),
            (Some("UPPER"), _) => ty.to_uppercase(),
            _ => name.clone(),
        }
    };
    PLACE.replace_all(text, replace).into_owned()
}
