//! The JDK's `lib/modules` file, in the jimage format.
//!
//! A header is followed by a perfect hash table (seeds, then offsets of locations), the locations,
//! their strings and the contents. Opening reads the header alone, and a lookup touches a few pages.

use std::borrow::Cow;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use crate::{ReadError, read_bounded};

const MAGIC: u32 = 0xcafe_dada;
const COMPRESSED_MAGIC: u32 = 0xcafe_fafa;
const HEADER_SIZE: usize = 28;
const COMPRESSED_HEADER_SIZE: usize = 29;
const HASH_PRIME: u32 = 0x0100_0193;

pub struct Image {
    path: PathBuf,
    bytes: Mmap,
    table_length: usize,
    locations: Range<usize>,
    strings: Range<usize>,
}

/// One class or resource of an image.
#[derive(Clone, Copy)]
pub struct ImageEntry<'a> {
    image: &'a Image,
    module: &'a str,
    parent: &'a str,
    base: &'a str,
    extension: &'a str,
    offset: u64,
    compressed_size: u64,
    size: u64,
}

impl Image {
    pub fn open(path: impl AsRef<Path>) -> Result<Image, ReadError> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|error| ReadError::new(path, error))?;
        #[allow(unsafe_code)]
        // SAFETY: the mapping is read-only, and an installed JDK's image is replaced, never rewritten in place.
        let bytes = unsafe { Mmap::map(&file) }.map_err(|error| ReadError::new(path, error))?;
        if bytes.len() < HEADER_SIZE || word(&bytes, 0) != Some(MAGIC) {
            return Err(ReadError::new(path, "not a jimage file"));
        }
        let field = |index: usize| word(&bytes, index * 4).map_or(0, u64::from);
        if field(1) >> 16 != 1 {
            return Err(ReadError::new(path, format!("jimage version {} is not supported", field(1) >> 16)));
        }
        let locations = HEADER_SIZE as u64 + field(4) * 8;
        let strings = locations + field(5);
        let end = strings + field(6);
        if end > bytes.len() as u64 {
            return Err(ReadError::new(path, "the jimage index is cut short"));
        }
        let image = Image {
            path: path.to_owned(),
            table_length: field(4) as usize,
            locations: locations as usize..strings as usize,
            strings: strings as usize..end as usize,
            bytes,
        };
        // An image that `find` could read nothing from is refused here, where there is room to say why.
        image.entry(b"java.base", b"java/lang/Object.class").map(|entry| entry.read()).transpose()?;
        Ok(image)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The contents of, say, `java/lang/Object.class` in `java.base`. A damaged entry counts as absent;
    /// [`Image::entry`] tells the two apart.
    pub fn find(&self, module: &[u8], path: &[u8]) -> Option<Cow<'_, [u8]>> {
        self.entry(module, path)?.read().ok()
    }

    /// The module and bytes of the class with this internal name.
    pub fn find_class(&self, name: &[u8]) -> Option<(&str, Cow<'_, [u8]>)> {
        let module = self.module_of_package(&name[..name.iter().rposition(|&byte| byte == b'/')?])?;
        Some((module, self.find(module.as_bytes(), &[name, b".class"].concat())?))
    }

    pub fn entry(&self, module: &[u8], path: &[u8]) -> Option<ImageEntry<'_>> {
        let slot_for = |seed: u32| {
            let name = [b"/", module, b"/", path].into_iter().flatten();
            let hash = name.fold(seed, |hash, &byte| hash.wrapping_mul(HASH_PRIME) ^ u32::from(byte));
            (hash as usize & 0x7fff_ffff).checked_rem(self.table_length)
        };
        let slot = match word(&self.bytes, HEADER_SIZE + slot_for(HASH_PRIME)? * 4)? as i32 {
            0 => return None,
            direct @ ..0 => !direct as usize,
            seed => slot_for(seed as u32)?,
        };
        let entry = self.entry_in_slot(slot)?;
        let rest = entry.path_parts().iter().try_fold(path, |rest, part| rest.strip_prefix(part.as_bytes()))?;
        (rest.is_empty() && entry.module.as_bytes() == module).then_some(entry)
    }

    /// The module that has classes in a package, which is written as in `java/lang`.
    pub fn module_of_package(&self, package: &[u8]) -> Option<&str> {
        if package.contains(&b'.') {
            return None;
        }
        let dotted: Vec<u8> = package.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        // Each record says whether the package is empty in a module, then names that module.
        let records = self.find(b"packages", &dotted)?;
        let record = records.chunks_exact(8).find(|record| word(record, 0) == Some(0))?;
        self.string(word(record, 4)?.into())
    }

    /// Every class and resource, in no particular order.
    pub fn entries(&self) -> impl Iterator<Item = ImageEntry<'_>> {
        let all = (0..self.table_length).filter_map(|slot| self.entry_in_slot(slot));
        all.filter(|entry| !matches!(entry.module, "" | "modules" | "packages"))
    }

    fn entry_in_slot(&self, slot: usize) -> Option<ImageEntry<'_>> {
        if slot >= self.table_length {
            return None;
        }
        let offset = word(&self.bytes, HEADER_SIZE + (self.table_length + slot) * 4)?;
        let mut rest = self.bytes[self.locations.clone()].get(offset as usize..)?;
        let mut values = [0u64; 8];
        // A tag byte holds an attribute's kind and length. Kind 0 ends the list, and none comes twice.
        for _ in 0..values.len() {
            let (&tag, tail) = rest.split_first()?;
            if tag >> 3 == 0 {
                break;
            }
            let (value, tail) = tail.split_at_checked(usize::from(tag & 7) + 1)?;
            *values.get_mut(usize::from(tag >> 3))? = value.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
            rest = tail;
        }
        let [_, module, parent, base, extension, offset, compressed_size, size] = values;
        Some(ImageEntry {
            image: self,
            module: self.string(module)?,
            parent: self.string(parent)?,
            base: self.string(base)?,
            extension: self.string(extension)?,
            offset,
            compressed_size,
            size,
        })
    }

    fn string(&self, offset: u64) -> Option<&str> {
        let tail = self.bytes[self.strings.clone()].get(usize::try_from(offset).ok()?..)?;
        std::ffi::CStr::from_bytes_until_nul(tail).ok()?.to_str().ok()
    }
}

impl<'a> ImageEntry<'a> {
    pub fn module(&self) -> &'a str {
        self.module
    }

    /// The path within the module, such as `java/lang/Object.class`.
    pub fn path(&self) -> String {
        self.path_parts().concat()
    }

    pub fn is_class(&self) -> bool {
        self.extension == "class"
    }

    pub fn read(&self) -> Result<Cow<'a, [u8]>, ReadError> {
        self.contents()
            .map_err(|reason| ReadError::new(&self.image.path, format!("/{}/{}: {reason}", self.module, self.path())))
    }

    fn contents(&self) -> Result<Cow<'a, [u8]>, String> {
        let stored_size = if self.compressed_size == 0 { self.size } else { self.compressed_size };
        let contents = &self.image.bytes[self.image.strings.end..];
        let stored = contents.get(self.offset as usize..).and_then(|tail| tail.get(..stored_size as usize));
        let stored = stored.ok_or("the entry lies outside the file")?;
        if self.compressed_size == 0 {
            return Ok(Cow::Borrowed(stored));
        }
        if stored.len() < COMPRESSED_HEADER_SIZE || word(stored, 0) != Some(COMPRESSED_MAGIC) {
            return Err("damaged compression header".into());
        }
        let method = word(stored, 20).and_then(|offset| self.image.string(offset.into())).unwrap_or_default();
        if method != "zip" {
            return Err(format!("compression `{method}` is not supported; run jlink with --compress=2, or without"));
        }
        let inflated = read_bounded(flate2::bufread::ZlibDecoder::new(&stored[COMPRESSED_HEADER_SIZE..]), self.size);
        let inflated = inflated.map_err(|error| error.to_string())?;
        if inflated.len() as u64 == self.size { Ok(Cow::Owned(inflated)) } else { Err("wrong inflated size".into()) }
    }

    fn path_parts(&self) -> [&'a str; 5] {
        let slash = if self.parent.is_empty() { "" } else { "/" };
        let dot = if self.extension.is_empty() { "" } else { "." };
        [self.parent, slash, self.base, dot, self.extension]
    }
}

/// An image is written in the byte order of the machine that it is for.
fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_ne_bytes(*bytes.get(offset..)?.first_chunk()?))
}
