//! What the class file commands share: their inputs, the classes around those, and their threads.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, ensure};
use cupping_classfile::mutf8;
use cupping_classpath::{ClassFile, ClassPath, Image, Jdk, read_classes};
use cupping_verifier::ClassFileHierarchy;

/// Every class in the files, folders and jars at `paths`.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<ClassFile>> {
    let classes = read_classes(paths)?;
    let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    ensure!(!classes.is_empty(), "there are no class files in {}", names.join(", "));
    Ok(classes)
}

/// The classes that a class can see: the JDK's, then the inputs, then the class path's.
pub struct Surroundings<'a> {
    image: Image,
    inputs: HashMap<&'a [u8], Vec<&'a ClassFile>>,
    class_path: ClassPath,
}

impl<'a> Surroundings<'a> {
    pub fn new(jdk: &Jdk, inputs: &'a [ClassFile], class_path: Option<&OsString>, release: u32) -> Result<Self> {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for class in inputs.iter().filter(|class| class.release() <= Some(release)) {
            if let Ok(name) = cupping_classfile::ClassFile::parse(&class.bytes).and_then(|parsed| parsed.name()) {
                by_name.entry(name).or_default().push(class);
            }
        }
        let class_path = class_path.map_or_else(|| ClassPath::new([], release), |path| ClassPath::parse(path, release));
        Ok(Self { image: Image::open(jdk.image_path())?, inputs: by_name, class_path })
    }

    /// If several inputs have the name, the one in the jar or folder `home` wins.
    pub fn find(&self, name: &[u8], home: &Path) -> Option<Vec<u8>> {
        let rank = |class: &&&ClassFile| (class.origin.container() != home, Reverse(class.release()));
        let in_jdk = self.image.find_class(name).map(|(_, bytes)| bytes.into_owned());
        in_jdk
            .or_else(|| self.inputs.get(name)?.iter().min_by_key(rank).map(|class| class.bytes.clone()))
            .or_else(|| self.class_path.find(&mutf8::lossy(name)).map(|class| class.bytes))
    }

    pub fn hierarchy(&self, home: &Path) -> ClassFileHierarchy<impl FnMut(&[u8]) -> Option<Vec<u8>>> {
        ClassFileHierarchy::new(move |name: &[u8]| self.find(name, home))
    }
}

/// Runs a worker on each core, and gives `consume` their results in the order of `items`.
/// Workers stay only a little ahead, and stop if `consume` does.
pub fn in_parallel<'i, T: Sync, U: Send, W: FnMut(&'i T) -> U, R>(
    items: &'i [T],
    new_worker: impl Fn() -> W + Sync,
    consume: impl FnOnce(&mut dyn Iterator<Item = U>) -> R,
) -> R {
    const BATCH: usize = 16;
    if items.len() <= BATCH {
        return consume(&mut items.iter().map(new_worker()));
    }
    let threads = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let start = |first: usize| {
            let (sender, receiver) = mpsc::sync_channel::<Vec<U>>(4);
            let new_worker = &new_worker;
            scope.spawn(move || {
                let mut work = new_worker();
                let mut batches = items.chunks(BATCH).skip(first).step_by(threads);
                batches.try_for_each(|batch| sender.send(batch.iter().map(&mut work).collect())).is_ok()
            });
            receiver
        };
        let receivers: Vec<_> = (0..threads).map(start).collect();
        consume(&mut receivers.iter().cycle().map_while(|receiver| receiver.recv().ok()).flatten())
    })
}

/// Writes to standard output. A reader that has stopped listening, such as `head`, is no error.
pub fn print(text: &str) -> io::Result<()> {
    io::stdout()
        .write_all(text.as_bytes())
        .or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    Ok(print(&(serde_json::to_string_pretty(value)? + "\n"))?)
}
