//! Writing the archive.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::{Archive, name_hash};
use crate::interpreter::quicken::quicken_for_archive;
use crate::interpreter::translate::translation_of;
use crate::metadata::class::State;
use crate::metadata::holder::Holder;
use crate::metadata::low::PAGE;
use crate::{Low, Mark, Method, Thread, Vm};

const PIECE: usize = 16 * PAGE;

/// Gives each sort of metadata a part of the image to itself, in the order of loading. A run maps the pages around any
/// that it reads, so what it does not need must lie apart. Whole class files go to the boot loader's own holder.
pub(crate) fn lay_out(shared: &Holder, boot: &Holder) {
    shared.class_space.keep_together(2 << 20);
    [&shared.arena, &shared.code_space, &boot.arena].into_iter().for_each(|arena| arena.keep_together(16 << 20));
}

impl Vm {
    /// What `dump_archive` was given, or nothing.
    pub fn archived_objects(&self) -> &'static [u8] {
        self.archive.map_or(&[], |archive| archive.objects)
    }

    /// Writes every class that has been loaded. The code of the methods in `first` is kept together, so that a run which
    /// needs no others touches few pages. The VM is of no use afterwards.
    pub fn dump_archive(&self, t: &Thread, first: &[&'static Method], objects: &[u8], out: &File) -> io::Result<()> {
        let methods = first.iter().copied().chain(self.classes().into_iter().flat_map(|class| class.methods));
        for method in methods.filter(|it| !it.is_native() && !it.is_abstract() && it.translation.get().is_none()) {
            let translation =
                translation_of(t, method).map_err(|_| io::Error::other(format!("{method} is invalid")))?;
            quicken_for_archive(t, method, translation);
            if self.hooks.leaf(method).is_none() {
                method.enter_at(translation.word(0));
            }
        }
        let classes = self.classes();
        for class in classes.iter().copied().chain(self.primitives()) {
            class.mirror.set(None);
            class.nest_host.clear();
            // These are found in the class file at their first use.
            class.modifiers();
            class.methods.iter().for_each(|method| _ = method.has_mark(Mark::Hidden));
        }
        classes.iter().for_each(|class| class.set_state(State::Archived));

        let arena = &self.boot().shared.arena;
        let index = arena.collect(classes.iter().map(|&class| (name_hash(class.name), Low::new(class))));
        index.sort_unstable_by_key(|entry| entry.0);
        let archive = arena.place(Archive {
            classes: index,
            primitives: *self.primitives.get().expect("the primitive types are made with the VM"),
            empty_selector_table: self.empty_selector_table(),
            handlers: self.handlers.save(arena),
            objects: arena.copy(objects),
        });
        out.write_all_at(&Low::new(archive).address().to_ne_bytes(), 0)?;
        // SAFETY: this VM has one thread.
        let image = unsafe { self.low_memory.image() };
        // What the arenas have not used stays a hole in the file.
        for (index, piece) in image.chunks(PIECE).enumerate().filter(|(_, piece)| piece.iter().any(|&byte| byte != 0)) {
            out.write_all_at(piece, (PAGE + index * PIECE) as u64)?;
        }
        out.set_len((PAGE + image.len()) as u64)
    }
}
