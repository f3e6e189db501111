//! What a JVM would say of one class before it ran it.

use std::collections::BTreeSet;
use std::fmt::Display;

use cupping_classfile::{ClassFile, FormatOptions, flags, mutf8, parse_checked};
use cupping_verifier::{ClassFileHierarchy, Modules, VerifyError, VerifyErrorKind, verify_class};
use serde::Serialize;

#[derive(Default)]
pub struct Verdict {
    pub class: String,
    pub faults: Vec<Fault>,
    /// The classes that were needed and not found.
    pub missing: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct Fault {
    pub file: String,
    pub class: Option<String>,
    pub method: Option<String>,
    pub offset: Option<usize>,
    pub error: String,
    pub rule: String,
}

/// With `links`, the class's references are resolved too. A module descriptor gets no verdict.
pub fn judge(
    bytes: &[u8],
    file: &dyn Display,
    options: FormatOptions<'_>,
    hierarchy: &mut ClassFileHierarchy<impl FnMut(&[u8]) -> Option<Vec<u8>>>,
    links: Option<&dyn Modules>,
) -> Option<Verdict> {
    let parsed = ClassFile::parse(bytes).ok();
    let name = parsed.as_ref().and_then(|class| class.name().ok()).map(|name| mutf8::lossy(name).into_owned());
    if name.as_deref() == Some("module-info") && parsed.is_some_and(|class| class.access_flags & flags::MODULE != 0) {
        return None;
    }
    let fault = |error: &str, rule: &str| {
        let (file, class) = (file.to_string(), name.clone());
        Fault { file, class, method: None, offset: None, error: error.replace('/', "."), rule: rule.to_owned() }
    };
    let mut verdict = Verdict { class: name.clone().unwrap_or_default(), ..Verdict::default() };
    let class = match parse_checked(bytes, options) {
        Ok(class) => class,
        Err(error) => {
            return Some(Verdict { faults: vec![fault(error.kind().java_class(), error.message())], ..verdict });
        }
    };

    let mut note = |result: Result<(), VerifyError>, missing: &[u8]| match result {
        Ok(()) => {}
        Err(error) if matches!(error.kind(), VerifyErrorKind::Unloadable(_)) => {
            verdict.missing.insert(mutf8::lossy(missing).into_owned());
        }
        Err(error) => {
            let (method, offset) = (error.method().map(str::to_owned), error.offset());
            verdict.faults.push(Fault { method, offset, ..fault(error.java_class(), error.rule()) });
        }
    };
    let supertypes = hierarchy.check_supertypes(&class);
    let is_defined = supertypes.is_ok();
    note(supertypes, hierarchy.missing());
    let whole = verify_class(&class, hierarchy);
    if whole.is_err() && class.major_version != 50 {
        // A JVM stops at the first fault. Show every method's, except where the class falls back as a whole.
        let mut alone = class.clone();
        for &method in &class.methods {
            alone.methods = vec![method];
            note(verify_class(&alone, hierarchy), hierarchy.missing());
        }
    } else {
        note(whole, hierarchy.missing());
    }
    if let Some(modules) = links.filter(|_| is_defined) {
        for error in hierarchy.check_links(&class, modules) {
            let missing =
                if let VerifyErrorKind::Unloadable(class) = error.kind() { class.clone() } else { Vec::new() };
            note(Err(error), &missing);
        }
    }
    Some(verdict)
}

impl Fault {
    /// The class, method and offset, as far as they are known.
    pub fn place(&self) -> String {
        let parts = [
            self.class.as_ref().map(|class| format!("class {class}")),
            self.method.as_ref().map(|method| format!("method {method}")),
            self.offset.map(|offset| format!("offset {offset}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// Keeps a name from a class file on its line, and from driving the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
