//! Finds a class as `javap` does, and says where it was.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::SystemTime;
use std::{env, iter};

use anyhow::{Context, Result, anyhow};
use chrono::{DateTime, Local, NaiveDate};
use cupping_classfile::Tag;
use cupping_classfile::attribute::Module;
use cupping_classpath::{ClassFile, ClassPath, Image, Jar, Jdk, Modified, Origin, classes_in, local_path};
use cupping_javap::Provenance;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::arguments::Arguments;

/// What a path in a URL cannot hold as it is.
const NOT_IN_URLS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

pub struct Found<'a> {
    pub bytes: Cow<'a, [u8]>,
    place: Place,
}

enum Place {
    Stored(Origin),
    Image(String),
    /// The URL as it was given, and the file that has its date.
    Url(String, Option<PathBuf>),
}

type Lazy<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

pub struct Finder {
    /// The JDK's classes, or why there are none. Files can be listed without them.
    image: Result<Option<Image>>,
    image_date: Lazy<Option<NaiveDate>>,
    /// The one module of the JDK to look in.
    module: Option<String>,
    before_image: ClassPath,
    /// Making it opens every jar.
    after_image: Lazy<ClassPath>,
    jars: Mutex<HashMap<PathBuf, Arc<Jar>>>,
}

impl Finder {
    pub fn new(arguments: &Arguments) -> Result<Self> {
        let release = arguments.multi_release.as_ref().and_then(|release| release.to_str()?.parse().ok()).unwrap_or(8);
        let open = |jdk: Jdk| Ok(Some(Image::open(jdk.image_path())?));
        let image = match &arguments.system {
            Some(home) if home == "none" => Ok(None),
            Some(home) => Ok(open(Jdk::at(home)?)?),
            None => Jdk::find().map_err(anyhow::Error::from).and_then(open),
        };
        let image_path = image.iter().flatten().next().map(|image| image.path().to_owned());
        let class_path = arguments.class_path.clone().or_else(|| env::var_os("CLASSPATH")).unwrap_or_default();
        let mut finder = Self {
            image,
            image_date: LazyLock::new(Box::new(|| date_of(&image_path?))),
            module: None,
            before_image: ClassPath::new(arguments.boot_class_path.iter().flat_map(env::split_paths), release),
            after_image: LazyLock::new(Box::new(move || ClassPath::parse(class_path, release).following_manifests())),
            jars: Mutex::default(),
        };
        if let Some(module) = arguments.module.as_ref().map(|module| module.to_string_lossy()) {
            finder.before_image = ClassPath::new([], release);
            finder.after_image = LazyLock::new(Box::new(move || ClassPath::new([], release)));
            if finder.image().is_some_and(|image| image.entry(module.as_bytes(), b"module-info.class").is_some()) {
                finder.module = Some(module.into_owned());
            } else {
                let found = arguments.module_path.as_ref().and_then(|path| find_module(path, &module));
                finder.before_image =
                    ClassPath::new([found.with_context(|| format!("Cannot find module {module}"))?], release);
                finder.image = Ok(None);
            }
        }
        Ok(finder)
    }

    fn image(&self) -> Option<&Image> {
        self.image.as_ref().ok()?.as_ref()
    }

    /// `argument` is a file, a URL or a class's name.
    pub fn find(&self, argument: &OsStr) -> Result<Option<Found<'_>>> {
        let text = argument.to_string_lossy();
        if text.ends_with(".class") {
            return if Path::new(argument).is_file() { read_file(argument.as_ref()) } else { self.find_url(&text) };
        }
        // A dot may also stand before the name of a nested class.
        let nested = |name: &String| name.rsplit_once('.').map(|(outer, inner)| format!("{outer}${inner}"));
        for name in iter::successors(Some(text.into_owned()), nested) {
            if let Some(found) = self.find_name(&name.replace('.', "/"))? {
                return Ok(Some(found));
            }
        }
        self.image.as_ref().map(|_| None).map_err(|error| anyhow!("class not found: {} ({error})", argument.display()))
    }

    pub fn find_name(&self, name: &str) -> Result<Option<Found<'_>>> {
        if let Some(class) = self.before_image.try_find(name)? {
            return Ok(Some(class.into()));
        }
        let package = name.rsplit_once('/').map_or("", |(package, _)| package);
        let module = self.module.as_deref().or_else(|| self.image()?.module_of_package(package.as_bytes()));
        let path = format!("{name}.class");
        match module.and_then(|module| Some((module, self.image()?.find(module.as_bytes(), path.as_bytes())?))) {
            Some((module, bytes)) => Ok(Some(Found { bytes, place: Place::Image(format!("jrt:/{module}/{path}")) })),
            None => Ok(self.after_image.try_find(name)?.map(Found::from)),
        }
    }

    fn find_url(&self, url: &str) -> Result<Option<Found<'_>>> {
        let decoded = |part| percent_decode_str(part).decode_utf8_lossy();
        if let Some(path) = local_path(url) {
            return if path.is_file() { read_file(&path) } else { Ok(None) };
        }
        if let Some((module, path)) = url.strip_prefix("jrt:/").and_then(|rest| rest.split_once('/')) {
            let bytes = self.image().and_then(|image| image.find(module.as_bytes(), decoded(path).as_bytes()));
            return Ok(bytes.map(|bytes| Found { bytes, place: Place::Url(url.to_owned(), None) }));
        }
        let Some((jar, entry)) = url.strip_prefix("jar:").and_then(|rest| rest.split_once("!/")) else {
            return Ok(None);
        };
        let Some(path) = local_path(jar).filter(|path| path.is_file()) else { return Ok(None) };
        let bytes = self.jar(&path)?.read(&decoded(entry))?;
        Ok(bytes.map(|bytes| Found { bytes: bytes.into(), place: Place::Url(url.to_owned(), Some(path)) }))
    }

    fn jar(&self, path: &Path) -> Result<Arc<Jar>> {
        let mut jars = self.jars.lock().unwrap_or_else(PoisonError::into_inner);
        if !jars.contains_key(path) {
            jars.insert(path.to_owned(), Arc::new(Jar::open(path)?));
        }
        Ok(jars[path].clone())
    }

    pub fn provenance(&self, found: &Found<'_>) -> Provenance {
        let (location, date) = match &found.place {
            Place::Image(url) => (url.clone(), *self.image_date),
            Place::Url(url, file) => {
                (url.clone(), file.as_deref().map_or(Some(local_date(SystemTime::UNIX_EPOCH)), date_of))
            }
            Place::Stored(Origin::Jar { jar, entry }) => {
                let date = match self.jar(jar).ok().and_then(|jar| jar.modified(entry)) {
                    Some(Modified::At(time)) => DateTime::from_timestamp(time, 0).map(|time| local_date(time.into())),
                    Some(Modified::On { year, month, day }) => NaiveDate::from_ymd_opt(year, month, day),
                    None => None,
                };
                let jar = url_path(jar);
                // Only the jar's own path has what is not ASCII escaped.
                let escape =
                    |character: char| utf8_percent_encode(character.encode_utf8(&mut [0; 4]), NOT_IN_URLS).to_string();
                let entry: String =
                    entry.chars().map(|c| if c.is_ascii() { escape(c) } else { c.to_string() }).collect();
                (format!("jar:file://{}!/{entry}", utf8_percent_encode(&jar, NOT_IN_URLS)), date)
            }
            Place::Stored(file) => {
                let path = PathBuf::from(file.to_string());
                (url_path(&path), date_of(&path))
            }
        };
        Provenance { location, modified: date.map(|date| date.format("%b %-d, %Y").to_string()) }
    }
}

impl Found<'_> {
    /// The name under which a warning mentions the file.
    pub fn name(&self) -> String {
        match &self.place {
            Place::Stored(Origin::Jar { jar, entry }) => format!("{}(/{entry})", jar.display()),
            Place::Stored(origin) => origin.to_string(),
            Place::Image(url) | Place::Url(url, _) => url.clone(),
        }
    }
}

impl From<ClassFile> for Found<'_> {
    fn from(class: ClassFile) -> Self {
        Self { bytes: class.bytes.into(), place: Place::Stored(class.origin) }
    }
}

fn read_file(path: &Path) -> Result<Option<Found<'static>>> {
    Ok(classes_in(path).next().transpose()?.map(Found::from))
}

/// The jar or folder on `module_path` that holds the module.
fn find_module(module_path: &OsStr, name: &str) -> Option<PathBuf> {
    let declared_name = |path: &Path| {
        let descriptor = ClassPath::new([path.to_owned()], u32::MAX).find("module-info")?;
        let class = cupping_classfile::ClassFile::parse(&descriptor.bytes).ok()?;
        let module: Module = class.attributes.decode(&class.pool, "Module").ok()??;
        class.pool.text_of(module.name, Tag::Module).ok().map(|name| String::from_utf8_lossy(name).into_owned())
    };
    let children = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut candidates = env::split_paths(module_path).flat_map(|path| iter::once(path.clone()).chain(children(&path)));
    candidates.find(|path| declared_name(path).or_else(|| automatic_name(path)).is_some_and(|found| found == name))
}

/// The name of a jar that has no module descriptor: from its manifest, or its file's name before the version.
fn automatic_name(path: &Path) -> Option<String> {
    let stem = path.file_name()?.to_str()?.strip_suffix(".jar")?;
    let is_version = |part: &str| part.split('.').next().is_some_and(|major| major.parse::<u64>().is_ok());
    let parts = stem.split('-').enumerate().take_while(|&(index, part)| index == 0 || !is_version(part));
    let words =
        parts.flat_map(|(_, part)| part.split(|c: char| !c.is_ascii_alphanumeric())).filter(|word| !word.is_empty());
    Some(
        Jar::open(path)
            .ok()?
            .main_attribute("Automatic-Module-Name")
            .map_or_else(|| words.collect::<Vec<_>>().join("."), str::to_owned),
    )
}

/// An absolute path without `.` and `..`. Links stay as they are.
fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if part == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(part);
        }
    }
    normal
}

/// The path as a `file:` URL has it, before escapes.
fn url_path(path: &Path) -> String {
    let path = normalized(path).display().to_string();
    if cfg!(windows) { format!("/{}", path.replace('\\', "/")) } else { path }
}

fn local_date(time: SystemTime) -> NaiveDate {
    DateTime::<Local>::from(time).date_naive()
}

fn date_of(path: &Path) -> Option<NaiveDate> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok().map(local_date)
}
