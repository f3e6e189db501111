//! Searching and listing folders and jars.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fmt, iter};

use walkdir::{DirEntry, WalkDir};

use crate::{Jar, MAX_TOTAL_SIZE, ReadError, read_bounded};

/// Folders and jars, searched in order. A jar is opened when a search first reaches it.
pub struct ClassPath {
    elements: Vec<(PathBuf, OnceLock<Result<Element, ReadError>>)>,
    release: u32,
}

enum Element {
    Missing,
    Folder,
    Jar(Box<Jar>),
}

#[derive(Debug, Clone)]
pub struct ClassFile {
    pub bytes: Vec<u8>,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// A class file that was named itself.
    File(PathBuf),
    Folder {
        folder: PathBuf,
        relative: PathBuf,
    },
    Jar {
        jar: PathBuf,
        entry: String,
    },
}

impl ClassFile {
    /// The Java release that it is meant for, if it is under `META-INF/versions`.
    pub fn release(&self) -> Option<u32> {
        let relative = match &self.origin {
            Origin::File(_) => return None,
            Origin::Folder { relative, .. } => relative.clone(),
            Origin::Jar { entry, .. } => entry.into(),
        };
        relative.strip_prefix("META-INF/versions").ok()?.iter().next()?.to_str()?.parse().ok()
    }
}

impl Origin {
    /// The class path element: the file, folder or jar that was given.
    pub fn container(&self) -> &Path {
        match self {
            Origin::File(path) | Origin::Folder { folder: path, .. } | Origin::Jar { jar: path, .. } => path,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Origin::File(path) => path.display().fmt(f),
            Origin::Folder { folder, relative } => folder.join(relative).display().fmt(f),
            Origin::Jar { jar, entry } => write!(f, "{}!/{entry}", jar.display()),
        }
    }
}

impl ClassPath {
    /// `release` is the Java release whose view of multi-release jars is wanted.
    pub fn new(elements: impl IntoIterator<Item = PathBuf>, release: u32) -> ClassPath {
        ClassPath { elements: elements.into_iter().map(|path| (path, OnceLock::new())).collect(), release }
    }

    /// Takes the value of `-cp`, with its wildcards. An empty element is the current folder.
    pub fn parse(class_path: impl AsRef<OsStr>, release: u32) -> ClassPath {
        let expanded = expand_wildcards(class_path);
        let or_current = |path: PathBuf| if path.as_os_str().is_empty() { ".".into() } else { path };
        ClassPath::new(env::split_paths(&expanded).map(or_current), release)
    }

    /// The same with what the jars' manifests add, each after its jar, as a class loader has it. It opens every jar.
    pub fn following_manifests(self) -> ClassPath {
        let mut pending: Vec<_> = self.elements.into_iter().rev().map(|(path, _)| path).collect();
        let (mut elements, mut seen) = (Vec::new(), HashSet::new());
        while let Some(path) = pending.pop() {
            if seen.insert(dunce::canonicalize(&path).unwrap_or_else(|_| path.clone())) {
                let element = Element::open(&path);
                if let Ok(Element::Jar(jar)) = &element {
                    pending.extend(jar.class_path().into_iter().rev());
                }
                elements.push((path, OnceLock::from(element)));
            }
        }
        ClassPath { elements, release: self.release }
    }

    /// The elements that do not exist or cannot be read. A wildcard needs only its folder.
    pub fn problems(&self) -> Vec<ReadError> {
        let problem = |path: &Path| match Element::open(path) {
            Ok(Element::Missing) if path.ends_with("*") && path.with_file_name(".").is_dir() => None,
            Ok(Element::Missing) => Some(ReadError::new(path, "it does not exist")),
            other => other.err(),
        };
        self.elements().filter_map(problem).collect()
    }

    pub fn elements(&self) -> impl Iterator<Item = &Path> {
        self.elements.iter().map(|(path, _)| path.as_path())
    }

    /// The class with this internal name, such as `a/b/C`. Like `java`, it passes over what it cannot read.
    pub fn find(&self, class_name: &str) -> Option<ClassFile> {
        self.search(class_name).find_map(Result::ok)
    }

    /// As [`ClassPath::find`], but if the class is not found, the first damaged element is an error.
    pub fn try_find(&self, class_name: &str) -> Result<Option<ClassFile>, ReadError> {
        self.find(class_name).map(Ok).or_else(|| self.search(class_name).next()).transpose()
    }

    fn search(&self, class_name: &str) -> impl Iterator<Item = Result<ClassFile, ReadError>> {
        // Names come from class files, and must not lead out of a folder.
        let is_plain = is_plain_path(class_name);
        let file_name = format!("{class_name}.class");
        self.elements.iter().filter(move |_| is_plain).filter_map(move |(path, element)| {
            match element.get_or_init(|| Element::open(path)) {
                Err(error) => Some(Err(ReadError::new(path, &error.reason))),
                Ok(Element::Missing) => None,
                Ok(Element::Folder) => {
                    path.join(&file_name).is_file().then(|| read_in_folder(path, Path::new(&file_name)))
                }
                Ok(Element::Jar(jar)) => {
                    let found = jar.read_versioned(&file_name, self.release).transpose()?;
                    Some(
                        found.map(|(entry, bytes)| ClassFile {
                            bytes,
                            origin: Origin::Jar { jar: path.clone(), entry },
                        }),
                    )
                }
            }
        })
    }
}

impl Element {
    fn open(path: &Path) -> Result<Element, ReadError> {
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => Ok(Element::Folder),
            Ok(metadata) if metadata.is_file() => Ok(Element::Jar(Box::new(Jar::open(path)?))),
            _ => Ok(Element::Missing),
        }
    }
}

/// Every class in a folder (by name, at any depth) or a jar (in its order), or the one that a `.class` file is.
/// A damaged entry gives an error, and the listing goes on.
pub fn classes_in(path: impl AsRef<Path>) -> Box<dyn Iterator<Item = Result<ClassFile, ReadError>> + Send> {
    let path = path.as_ref().to_owned();
    if path.is_dir() {
        let walk = WalkDir::new(&path).follow_links(true).sort_by_file_name().into_iter();
        return Box::new(walk.filter_map(move |entry| match entry {
            Ok(entry) if entry.file_type().is_file() && is_class_file(entry.path()) => {
                Some(read_in_folder(&path, entry.path().strip_prefix(&path).ok()?))
            }
            Ok(_) => None,
            // A link that leads nowhere matters only if it would be a class.
            Err(error)
                if error.path().is_some_and(|link| !is_class_file(link) && link.is_symlink() && !link.exists()) =>
            {
                None
            }
            Err(error) => Some(Err(ReadError::new(&path, error))),
        }));
    }
    if is_class_file(&path) {
        return Box::new(iter::once(read_file(&path).map(|bytes| ClassFile { bytes, origin: Origin::File(path) })));
    }
    match Jar::open(&path) {
        Err(error) => Box::new(iter::once(Err(error))),
        Ok(jar) => {
            let names: Vec<_> = jar.files().filter(|name| name.ends_with(".class")).map(str::to_owned).collect();
            Box::new(names.into_iter().filter_map(move |entry| {
                let bytes = jar.read(&entry).transpose()?;
                Some(bytes.map(|bytes| ClassFile { bytes, origin: Origin::Jar { jar: path.clone(), entry } }))
            }))
        }
    }
}

/// The jars in a folder, by name and at any depth. Of several links to one jar, the first counts.
pub fn jars_in(folder: &Path) -> Vec<PathBuf> {
    let files = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter().flatten();
    let is_jar = |path: &PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("jar")) && path.is_file();
    let mut seen = HashSet::new();
    files.map(DirEntry::into_path).filter(is_jar).filter(|jar| seen.insert(dunce::canonicalize(jar).ok())).collect()
}

/// Whether a path with slashes, from a class file or an archive, stays within the folder that it is added to.
pub fn is_plain_path(path: &str) -> bool {
    let has_drive = cfg!(windows) && path.contains(':');
    !has_drive && !path.contains(['\\', '\0']) && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

/// Every class in some class files, folders and jars, or the first error.
pub fn read_classes(paths: &[PathBuf]) -> Result<Vec<ClassFile>, ReadError> {
    let mut total = 0;
    let within_limit = |class: Result<ClassFile, ReadError>| {
        let class = class?;
        total += class.bytes.len();
        if total > MAX_TOTAL_SIZE {
            let reason = format!("the classes are larger than the limit of {} GB in all", MAX_TOTAL_SIZE >> 30);
            return Err(ReadError::new(class.origin.container(), reason));
        }
        Ok(class)
    };
    paths.iter().flat_map(classes_in).map(within_limit).collect()
}

/// Replaces each `folder/*` with that folder's jars, in the order that the system lists them, as `java` does.
/// A wildcard that matches nothing stays.
pub fn expand_wildcards(class_path: impl AsRef<OsStr>) -> OsString {
    let class_path = class_path.as_ref();
    let elements = env::split_paths(class_path).flat_map(|path| jars_matching(&path).unwrap_or_else(|| vec![path]));
    env::join_paths(elements).unwrap_or_else(|_| class_path.to_owned())
}

fn jars_matching(wildcard: &Path) -> Option<Vec<PathBuf>> {
    if wildcard.file_name()? != "*" || !wildcard.as_os_str().as_encoded_bytes().ends_with(b"*") || wildcard.exists() {
        return None;
    }
    let is_jar = |name: &OsString| {
        let name = name.as_encoded_bytes();
        (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':')
    };
    let names = fs::read_dir(wildcard.with_file_name(".")).ok()?.flatten().map(|entry| entry.file_name());
    let jars: Vec<PathBuf> = names.filter(is_jar).map(|name| wildcard.with_file_name(name)).collect();
    (!jars.is_empty()).then_some(jars)
}

fn is_class_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "class")
}

fn read_in_folder(folder: &Path, relative: &Path) -> Result<ClassFile, ReadError> {
    let bytes = read_file(&folder.join(relative))?;
    Ok(ClassFile { bytes, origin: Origin::Folder { folder: folder.to_owned(), relative: relative.to_owned() } })
}

/// A whole file, unless it is larger than [`MAX_ENTRY_SIZE`](crate::MAX_ENTRY_SIZE).
pub fn read_file(path: &Path) -> Result<Vec<u8>, ReadError> {
    let bytes = File::open(path).and_then(|file| read_bounded(&file, file.metadata()?.len()));
    bytes.map_err(|error| ReadError::new(path, error))
}
