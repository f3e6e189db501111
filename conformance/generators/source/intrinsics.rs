//! Finds the library's methods that a JVM may replace with code of its own, and adds a form for each.
//!
//! The JDK marks HotSpot's with an annotation, and `library.txt` names the classes where our VM has more. A public
//! method that takes and gives numbers is called as it is. The reference interprets, so it runs the method's Java code.
//! Any other needs a form that says that it `reaches` the method.

use std::collections::BTreeSet;
use std::fmt;

use cupping_classfile::annotation::Annotations;
use cupping_classfile::descriptor::{FieldType, MethodDescriptor};
use cupping_classfile::{ClassFile, ConstantPool, Member, flags};
use cupping_classpath::{Image, Jdk};

use super::grammar::Grammar;
use crate::javac::Javac;
use crate::{Error, JavaSource, Result};

/// How the annotation's name ends. Before JDK 16 it begins with `HotSpot`.
const MARK: &[u8] = b"IntrinsicCandidate;";

/// `Math` may differ from `StrictMath` in the last places of these.
const INEXACT: [&str; 18] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "expm1", "log", "log10",
    "log1p", "pow", "cbrt", "hypot",
];

/// These show the bits of a NaN, which the specification leaves open.
const SHOW_BITS: [&str; 4] = ["floatToRawIntBits", "doubleToRawLongBits", "floatToFloat16", "copySign"];

/// How the forms get at the methods. Overloads count as one.
#[derive(Debug, Default)]
pub struct Census {
    pub called: BTreeSet<String>,
    pub reached: BTreeSet<String>,
    /// Those that `library.txt` gives a reason for.
    pub unreachable: BTreeSet<String>,
    pub missed: BTreeSet<String>,
}

/// A static method from numbers to a number.
struct Call {
    class: String,
    name: String,
    parameters: Vec<&'static str>,
    result: &'static str,
    is_marked: bool,
}

impl Grammar {
    /// Adds those of a JDK that `javac` knows in a release.
    pub fn add_intrinsics(&mut self, jdk: &Jdk, release: u32, javac: &mut Javac) -> Result<Census> {
        let (mut census, mut calls) = (Census::default(), Vec::new());
        let (image, marked) = (Image::open(jdk.image_path())?, memchr::memmem::Finder::new(MARK));
        for entry in image.entries().filter(|entry| entry.is_class() && entry.module() == "java.base") {
            let bytes = entry.read()?;
            if marked.find(&bytes).is_some()
                && let Ok(class) = ClassFile::parse(&bytes)
            {
                self.survey(&class, &mut census, &mut calls);
            }
        }
        // The image has its classes in the order of their hashes.
        calls.sort_by_cached_key(|call| call.text(&call.parameters));
        if release < jdk.feature() {
            calls = known_to(javac, calls)?;
        }
        for call in calls {
            census.called.insert(format!("{}.{}", call.class, call.name));
            for entry in call.entries() {
                self.add(&entry, release).expect("a call is a valid form");
            }
        }
        census.reached.retain(|name| !census.called.contains(name));
        Ok(census)
    }

    /// Whether forms lead to a method of the library, named as `Class.method`, or a reason is given why none can.
    pub fn accounts_for(&self, method: &str) -> bool {
        let is_called = method.split_once('.').is_some_and(|(class, _)| self.replaced.iter().any(|it| it == class));
        is_called || matches(&self.reached, method) || matches(&self.unreachable, method)
    }

    fn survey(&self, class: &ClassFile, census: &mut Census, calls: &mut Vec<Call>) {
        let path = String::from_utf8_lossy(class.name().unwrap_or_default());
        let (package, owner) = path.rsplit_once('/').unwrap_or_default();
        let is_open = package == "java/lang" && class.access_flags & flags::PUBLIC != 0;
        for method in &class.methods {
            let name = String::from_utf8_lossy(method.name(&class.pool).unwrap_or_default());
            let (title, is_marked) = (format!("{owner}.{name}"), is_marked(method, &class.pool));
            let is_wanted = is_marked || self.replaced.iter().any(|replaced| replaced == owner);
            if is_open
                && is_wanted
                && let Some((parameters, result)) = numeric_signature(method, &class.pool)
            {
                calls.push(Call { class: owner.to_owned(), name: name.into_owned(), parameters, result, is_marked });
            } else if is_marked && matches(&self.reached, &title) {
                census.reached.insert(title);
            } else if is_marked && matches(&self.unreachable, &title) {
                census.unreachable.insert(title);
            } else if is_marked {
                census.missed.insert(title);
            }
        }
    }
}

fn matches(patterns: &[String], method: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(prefix) => method.starts_with(prefix),
        None => method == pattern,
    })
}

fn is_marked(method: &Member, pool: &ConstantPool) -> bool {
    let annotations = method.attributes.decode::<Annotations>(pool, "RuntimeVisibleAnnotations");
    let mut names = annotations.into_iter().flatten().flatten().flat_map(|annotation| pool.utf8(annotation.type_index));
    names.any(|name| name.ends_with(MARK))
}

fn numeric_signature(method: &Member, pool: &ConstantPool) -> Option<(Vec<&'static str>, &'static str)> {
    let primitive = |ty: FieldType| {
        let names = ["boolean", "byte", "char", "short", "int", "long", "float", "double"];
        Some(names[b"ZBCSIJFD".iter().position(|&letter| [letter] == ty.as_bytes())?])
    };
    let descriptor = MethodDescriptor::parse(method.descriptor(pool).ok()?).ok()?;
    let parameters: Vec<_> = descriptor.parameters().map(primitive).collect::<Option<_>>()?;
    let is_function = method.is_static() && method.access_flags & flags::PUBLIC != 0 && !parameters.is_empty();
    if is_function { Some((parameters, primitive(descriptor.result()?)?)) } else { None }
}

/// The calls that compile, each tried on a line of its own.
fn known_to(javac: &mut Javac, calls: Vec<Call>) -> Result<Vec<Call>> {
    let mut text = String::new();
    for (number, call) in calls.iter().enumerate() {
        let zeros: Vec<_> = call.parameters.iter().map(|ty| format!("({ty}) 0")).collect();
        text += &format!("class C{number} {{ {} result = {}; }}\n", call.result, call.text(&zeros));
    }
    let errors = match javac.compile(&JavaSource { name: "Calls".to_owned(), text }) {
        Ok(_) => String::new(),
        Err(Error::Compile { output, .. }) => output,
        Err(error) => return Err(error),
    };
    let compiles = |(number, _): &(usize, Call)| !errors.contains(&format!("Calls.java:{}:", number + 1));
    Ok(calls.into_iter().enumerate().filter(compiles).map(|(_, call)| call).collect())
}

impl Call {
    fn text(&self, arguments: &[impl std::borrow::Borrow<str>]) -> String {
        format!("{}.{}({})", self.class, self.name, arguments.join(", "))
    }

    /// A form that only looks at its result, and forms that call it within an expression.
    fn entries(&self) -> Vec<String> {
        let mut arguments = Vec::new();
        for (ty, label) in self.parameters.iter().zip('a'..) {
            let is_real = matches!(*ty, "float" | "double");
            let argument = format!("#{ty}:{label}");
            arguments.push(if is_real && SHOW_BITS.contains(&&*self.name) {
                format!("number({argument})")
            } else {
                argument
            });
        }
        let (title, call) = (format!("{}.{}", self.class, self.name), self.text(&arguments));
        if self.class == "Math" && INEXACT.contains(&&*self.name) {
            let locals: Vec<_> = ["$x", "$y"].into_iter().take(arguments.len()).collect();
            let declare = |(local, argument)| format!("double {local} = {argument}; ");
            let (declarations, call) =
                (locals.iter().zip(&arguments).map(declare).collect::<String>(), self.text(&locals));
            return vec![format!("probe 1 {title} := {declarations}sum += near({call}, Strict{call});")];
        }
        let digest = match self.result {
            "boolean" => format!("({call} ? 1 : 0)"),
            "float" | "double" => format!("Double.hashCode({call})"),
            _ => call.clone(),
        };
        let mut entries = vec![format!("probe 1 {title} := sum = sum * 31 + {digest};")];
        // One that throws for most arguments would keep the rest of a method from running.
        if self.is_marked && !self.name.ends_with("Exact") {
            entries.push(format!("{} 1 {title} := {call}", self.result));
            match self.result {
                "int" => entries.push(format!("calledInt 1 {title} := {call}")),
                "long" => entries.push(format!("calledLong 1 {title} := {call}")),
                _ => {}
            }
        }
        entries
    }
}

impl fmt::Display for Census {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (called, reached, unreachable) = (self.called.len(), self.reached.len(), self.unreachable.len());
        write!(f, "intrinsics: {called} called, {reached} reached through the library, {unreachable} out of reach")?;
        if !self.missed.is_empty() {
            write!(f, "; no form for {}", self.missed.iter().cloned().collect::<Vec<_>>().join(", "))?;
        }
        Ok(())
    }
}
