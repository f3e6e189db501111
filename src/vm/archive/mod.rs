//! The class archive: classes of `java.base`, parsed, linked and translated in advance, as an image of low memory.
//!
//! It refers to no object, and no Java code has run on it. An archived class is not *loaded* until something asks for it:
//! only then does it get a mirror and a name in the boot loader. Instructions that work without either are resolved
//! already, so metadata can refer to a class that is still archived.

mod dump;
pub(crate) mod objects;

pub(crate) use dump::lay_out;

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::interpreter::handlers::SavedHandlers;
use crate::metadata::class::State;
use crate::metadata::holder::Holder;
use crate::metadata::low::{self, LowMemory, PAGE};
use crate::metadata::member::signature_hash;
use crate::{Class, JResult, Loader, Low, Module, Thread, package_of, vm};

/// What a VM does about an archive.
pub enum Sharing {
    None,
    /// The file is whole, and this executable wrote it for this JDK, object layout and mode of execution.
    Map(File),
    /// The VM will only load classes, and call [`crate::Vm::dump_archive`].
    Dump,
}

/// The file has a page that starts with this structure's address, and then the image.
pub(crate) struct Archive {
    /// Sorted by the hash of the name.
    classes: &'static [(u32, Low<Class>)],
    pub primitives: [&'static Class; 9],
    pub empty_selector_table: u32,
    pub handlers: SavedHandlers,
    /// What the layer above has put there, from `save_objects`.
    pub objects: &'static [u8],
}

fn name_hash(name: &[u8]) -> u32 {
    signature_hash(name, b"")
}

impl Archive {
    pub(crate) fn map(file: &File, low_memory: &LowMemory) -> io::Result<&'static Archive> {
        let mut address = [0; 4];
        file.read_exact_at(&mut address, 0)?;
        low_memory.map_image(file, PAGE, file.metadata()?.len() as usize - PAGE)?;
        // SAFETY: `Sharing::Map` vouches for the file, whose image now lies where it did when it was written.
        unsafe { Low::from_address(u32::from_ne_bytes(address)) }.map(Low::get).ok_or(io::ErrorKind::InvalidData.into())
    }

    /// Points the classes to their owners, which are not plain data and so not in the image.
    pub(crate) fn adopt(&self, loader: &'static Loader, holder: &'static Holder, java_base: &'static Module) {
        let addresses = self.classes.iter().map(|entry| entry.1.address() as usize);
        low::prepare_to_write(addresses.clone().min().unwrap_or(0)..addresses.max().unwrap_or(0));
        let mut packages = hashbrown::HashMap::new();
        for class in self.classes.iter().map(|&(_, class)| class).chain(self.primitives.map(Low::new)) {
            let class = class.address() as usize as *mut Class;
            // SAFETY: the mapping is private, and no other thread exists yet. The old package is not followed.
            unsafe {
                let old = (&raw const (*class).package).cast::<usize>().read();
                let package = *packages.entry(old).or_insert_with(|| {
                    let base = (*class).base();
                    loader.package(if base.is_primitive() { b"java/lang" } else { package_of(base.name) }, java_base)
                });
                ((*class).loader, (*class).holder, (*class).package) = (loader, holder, package);
            }
        }
    }

    pub(crate) fn find(&self, name: &[u8]) -> Option<&'static Class> {
        let hash = name_hash(name);
        let candidates = self.classes[self.classes.partition_point(|entry| entry.0 < hash)..].iter();
        candidates.take_while(|entry| entry.0 == hash).map(|entry| entry.1.get()).find(|class| class.name == name)
    }
}

impl Class {
    pub fn is_archived(&self) -> bool {
        self.state() == State::Archived
    }

    /// Loads the class if it is still archived.
    #[inline]
    pub(crate) fn loaded(&'static self, t: &Thread) -> JResult<&'static Class> {
        if self.is_archived() { t.scope(|| self.leave_archive(t)).map(|()| self) } else { Ok(self) }
    }

    /// Threads may race here. One mirror wins, and one thread announces the class.
    #[cold]
    fn leave_archive(&'static self, t: &Thread) -> JResult<()> {
        for needed in self.interfaces().chain(self.superclass()).chain(self.component()) {
            needed.loaded(t)?;
        }
        self.create_mirror(t, None)?;
        vm().hierarchy.note_overrides(t, self);
        if vm().settings.compilation.as_ref().is_some_and(|compilation| compilation.eagerly) {
            self.methods.iter().for_each(|method| method.prepare_again());
        }
        if self.advance(State::Archived, if self.is_array() { State::Initialized } else { State::Loaded }) {
            self.announce("jrt:/java.base");
        }
        if self.is_array() { Ok(()) } else { self.loader.record(t, self).map(drop) }
    }
}
