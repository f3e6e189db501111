//! The classes around the ones that a command was given: the JDK's, then the inputs, then the class path's.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use cupping_classfile::attribute::Module;
use cupping_classfile::{Tag, mutf8};
use cupping_classpath::{ClassFile, ClassPath, Image, Jar, Jdk, Origin};
use cupping_verifier::{ClassFileHierarchy, Modules};

/// The elements of a `-cp` option, and what is wrong with any of them, which is also printed.
pub fn class_path(option: Option<&OsStr>, release: u32) -> (Vec<PathBuf>, Vec<String>) {
    let Some(class_path) = option.map(|option| ClassPath::parse(option, release)) else { return Default::default() };
    let warnings: Vec<_> =
        class_path.problems().iter().map(|problem| format!("on the class path, {problem}")).collect();
    for warning in &warnings {
        eprintln!("warning: {warning}");
    }
    (class_path.elements().map(Path::to_owned).collect(), warnings)
}

pub struct Surroundings<'a> {
    image: Image,
    inputs: HashMap<&'a [u8], Vec<&'a ClassFile>>,
    /// The jars and folders with a class that another input has in a different form.
    rivals: HashSet<&'a Path>,
    class_path: ClassPath,
    /// Further packages of the JDK that may be used, as `module/a.b`.
    pub exports: HashSet<String>,
    /// The packages that each module exports to all, once one of them is asked about.
    module_exports: Mutex<HashMap<String, HashSet<Vec<u8>>>>,
}

impl<'a> Surroundings<'a> {
    pub fn new(jdk: &Jdk, inputs: &'a [ClassFile], class_path: &[PathBuf], release: u32) -> Result<Self> {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for class in inputs.iter().filter(|class| class.release() <= Some(release)) {
            if let Some(name) = name_of(class).filter(|&name| name != b"module-info") {
                by_name.entry(name).or_default().push(class);
            }
        }
        let contested = by_name.values().filter(|classes| classes.iter().any(|class| class.bytes != classes[0].bytes));
        let rivals = contested.flatten().map(|class| class.origin.container()).collect();

        let (mut elements, mut exports) = (Vec::new(), HashSet::new());
        for class in inputs.chunk_by(|one, next| one.origin.container() == next.origin.container()).map(|run| &run[0]) {
            if let Origin::Jar { jar, .. } = &class.origin {
                let jar = Jar::open(jar)?;
                elements.extend(jar.class_path());
                let lists = ["Add-Exports", "Add-Opens"].into_iter().filter_map(|name| jar.main_attribute(name));
                exports.extend(lists.flat_map(str::split_whitespace).map(str::to_owned));
            }
        }
        let class_path = ClassPath::new(class_path.iter().cloned().chain(elements), release).following_manifests();
        let image = Image::open(jdk.image_path())?;
        Ok(Self { image, inputs: by_name, rivals, class_path, exports, module_exports: Mutex::default() })
    }

    /// The classes as `input` sees them: of several inputs with one name, that in its own jar or folder.
    pub fn view_from(&self, input: &ClassFile) -> View<'_> {
        View { all: self, home: self.rivals.get(input.origin.container()).copied() }
    }

    pub fn view(&self) -> View<'_> {
        View { all: self, home: None }
    }

    fn exported_by(&self, module: &str) -> Option<HashSet<Vec<u8>>> {
        let bytes = self.image.find(module.as_bytes(), b"module-info.class")?;
        let class = cupping_classfile::ClassFile::parse(&bytes).ok()?;
        let descriptor: Module = class.attributes.decode(&class.pool, "Module").ok()??;
        let to_all = descriptor.exports.iter().chain(&descriptor.opens).filter(|export| export.to.is_empty());
        to_all.map(|export| Some(class.pool.text_of(export.package, Tag::Package).ok()?.to_vec())).collect()
    }
}

fn name_of(class: &ClassFile) -> Option<&[u8]> {
    cupping_classfile::ClassFile::parse(&class.bytes).and_then(|parsed| parsed.name()).ok()
}

#[derive(Clone, Copy)]
pub struct View<'s> {
    all: &'s Surroundings<'s>,
    home: Option<&'s Path>,
}

impl PartialEq for View<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.home == other.home
    }
}

impl<'s> View<'s> {
    pub fn find(self, name: &[u8]) -> Option<Vec<u8>> {
        let in_jdk = self.all.image.find_class(name).map(|(_, bytes)| bytes.into_owned());
        in_jdk
            .or_else(|| self.input(name).map(|class| class.bytes.clone()))
            .or_else(|| self.all.class_path.find(&mutf8::lossy(name)).map(|class| class.bytes))
    }

    fn input(self, name: &[u8]) -> Option<&'s ClassFile> {
        let rank = |class: &&ClassFile| (Some(class.origin.container()) != self.home, Reverse(class.release()));
        self.all.inputs.get(name)?.iter().copied().min_by_key(rank)
    }

    pub fn hierarchy(self) -> ClassFileHierarchy<impl FnMut(&[u8]) -> Option<Vec<u8>>> {
        ClassFileHierarchy::new(move |name: &[u8]| self.find(name))
    }

    /// Whether a JVM would take this input for its name. It never takes one for a package of the JDK.
    pub fn would_load(self, input: &ClassFile) -> bool {
        let Some(name) = name_of(input) else { return false };
        let package = &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
        self.all.image.module_of_package(package).is_none()
            && self.input(name).is_some_and(|taken| taken.bytes == input.bytes)
    }
}

impl Modules for View<'_> {
    fn concealing_module(&self, package: &[u8]) -> Option<String> {
        let module = self.all.image.module_of_package(package)?;
        let mut known = self.all.module_exports.lock().unwrap_or_else(PoisonError::into_inner);
        let exported =
            known.entry(module.to_owned()).or_insert_with(|| self.all.exported_by(module).unwrap_or_default());
        let is_added = || self.all.exports.contains(&format!("{module}/{}", mutf8::lossy(package).replace('/', ".")));
        if exported.contains(package) || is_added() { None } else { Some(module.to_owned()) }
    }
}
