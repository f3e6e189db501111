//! What the class file commands share: their inputs, their threads and their output.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, ensure};
use cupping_classpath::{ClassFile, jars_in, read_classes};

/// Every class in the files, folders and jars at `paths`. If they have none, those of the jars in the folders.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<ClassFile>> {
    let classes = read_classes(paths)?;
    if classes.is_empty() { read_with_jars(paths) } else { Ok(classes) }
}

/// The same, and always with the classes of the jars in the folders.
pub fn read_with_jars(paths: &[PathBuf]) -> Result<Vec<ClassFile>> {
    let with_jars: Vec<_> = paths.iter().flat_map(|path| [vec![path.clone()], jars_in(path)].concat()).collect();
    let classes = read_classes(&with_jars)?;
    let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    ensure!(!classes.is_empty(), "there are no class files in {}", names.join(", "));
    Ok(classes)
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
