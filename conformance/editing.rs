//! A user's own classes, read from disk and edited as assembly text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cupping_classfile::{ClassFile, mutf8};
use cupping_classpath::{Image, Jdk};
use cupping_verifier::{ClassFileHierarchy, verify_class};

use crate::{Class, Error, Result};

/// The classes in some class files, folders and jars. Of two with one name, the first is taken.
pub(crate) fn read_classes(paths: &[PathBuf]) -> Result<Vec<Class>> {
    let (mut files, mut classes) = (cupping_classpath::read_classes(paths)?, BTreeMap::new());
    if let Some(path) = paths.iter().find(|path| !files.iter().any(|file| file.origin.container() == *path)) {
        return Err(Error::BadFile { path: path.clone(), reason: "it holds no class files".to_owned() });
    }
    // Of a multi-release jar, the classes for the oldest release run on the most JVMs.
    files.sort_by_key(cupping_classpath::ClassFile::release);
    for file in files {
        classes.entry(name_of(&file.bytes, file.origin.container())).or_insert(file.bytes);
    }
    classes.remove("module-info");
    Ok(classes.into_iter().map(|(name, bytes)| Class { name, bytes }).collect())
}

/// A class that is too damaged to say, or whose name could not be a file's, is named after its file.
pub(crate) fn name_of(bytes: &[u8], path: &Path) -> String {
    let own = ClassFile::parse_prefix(bytes).and_then(|(class, _)| class.name()).map(mutf8::lossy);
    let own = own.ok().filter(|name| !name.split('/').any(|part| part.is_empty() || part.contains(['.', '\\', '\0'])));
    own.map_or_else(
        || path.file_stem().unwrap_or_default().to_string_lossy().replace('.', "_"),
        |name| name.replace('/', "."),
    )
}

impl Class {
    pub(crate) fn has_main(&self) -> bool {
        ClassFile::parse(&self.bytes).is_ok_and(|class| {
            let is =
                |text: cupping_classfile::Result<&[u8]>, wanted: &str| text.is_ok_and(|text| text == wanted.as_bytes());
            class.methods.iter().filter(|method| method.is_static()).any(|method| {
                is(method.name(&class.pool), "main") && is(method.descriptor(&class.pool), "([Ljava/lang/String;)V")
            })
        })
    }
}

/// Assembles and verifies classes among the JDK's and their own program's.
pub(crate) struct Workbench(Image);

impl Workbench {
    pub fn new() -> Result<Workbench> {
        let path = Jdk::find()?.image_path();
        Image::open(&path).map(Workbench).map_err(|error| Error::BadFile { path, reason: error.to_string() })
    }

    fn hierarchy(&self, program: &[Class]) -> ClassFileHierarchy<impl FnMut(&[u8]) -> Option<Vec<u8>>> {
        ClassFileHierarchy::new(|name: &[u8]| {
            let dotted = mutf8::lossy(name).replace('/', ".");
            let own = || Some(program.iter().find(|class| class.name == dotted)?.bytes.clone());
            self.0.find_class(name).map(|(_, bytes)| bytes.into_owned()).or_else(own)
        })
    }

    pub fn assemble(&self, lines: &[String], program: &[Class]) -> Option<Vec<u8>> {
        cupping_javap::assemble(&lines.join("\n"), &mut self.hierarchy(program)).ok()
    }

    pub fn verifies(&self, bytes: &[u8], program: &[Class]) -> bool {
        ClassFile::parse(bytes).is_ok_and(|class| verify_class(&class, &mut self.hierarchy(program)).is_ok())
    }
}

pub(crate) fn lines(text: &str) -> Vec<String> {
    text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
}
