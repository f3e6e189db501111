//! A graph of objects as bytes, to be made again in a later run on the same JDK with the same object layout.
//!
//! An object that a constant static field holds, such as an enum's value or a shared empty list, is not copied: the
//! graph names the field, and gets that run's object. The bytes are 32-bit words, then a line for each name:
//!
//! ```text
//! the counts of words, of names and of roots
//! each root's object
//! for each object: its kind, its name's line, its identity hash, its size in words, and those after its header
//! ```
//!
//! A reference is an object's position plus one.

use cupping_classfile::flags;
use cupping_heap::ShapeKind;
use hashbrown::HashMap;

use crate::runtime::object::HASH_OFFSET;
use crate::{Class, Field, Handle, JResult, Object, Thread, known, vm};

const COPY: u32 = 0;
const INTERNED: u32 = 1;
const MIRROR: u32 = 2;
const CONSTANT: u32 = 3;
/// The words of an object that are not copied: its lock, hash and class.
const HEADER_WORDS: usize = 3;
const RECORD_WORDS: usize = 4;

impl Object {
    /// The offsets of the references in an ordinary object or an array.
    fn reference_offsets(self) -> impl Iterator<Item = usize> {
        let (shape, base) = (&self.class().shape, vm().layout.array_base(2) as usize);
        let elements = if shape.kind == ShapeKind::ObjectArray { 0..self.length() } else { 0..0 };
        shape.reference_offsets.iter().map(|&offset| offset as usize).chain(elements.map(move |index| base + 4 * index))
    }

    /// What it refers to. A mirror is not looked into.
    pub fn referents(self) -> impl Iterator<Item = Object> {
        let is_mirror = self.class().shape.kind == ShapeKind::Mirror;
        self.reference_offsets().filter(move |_| !is_mirror).filter_map(move |offset| self.get_ref(offset))
    }
}

#[derive(Default)]
struct Saver {
    objects: Vec<Object>,
    positions: HashMap<Object, u32>,
    names: Vec<Vec<u8>>,
}

impl Saver {
    fn reference(&mut self, object: Option<Object>) -> u32 {
        object.map_or(0, |object| {
            *self.positions.entry(object).or_insert_with(|| {
                self.objects.push(object);
                self.objects.len() as u32
            })
        })
    }

    fn name(&mut self, class: &Class, field: &[u8]) -> Option<u32> {
        let is_findable = !class.is_hidden && !class.is_primitive() && class.module() == vm().java_base();
        let name = is_findable.then(|| [class.name, b" ", field].concat())?;
        Some(self.names.iter().position(|it| *it == name).unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        }) as u32)
    }

    fn copy(&mut self, object: Object, words: &mut Vec<u32>) -> Option<()> {
        let class = object.class();
        let is_plain =
            matches!(class.shape.kind, ShapeKind::Instance | ShapeKind::ObjectArray | ShapeKind::PrimitiveArray);
        let is_interned = class == known::STRING.loaded() && vm().strings.contains(object);
        let mut body: Vec<u32> = (0..object.size() / 4).map(|index| object.get(4 * index)).collect();
        object.reference_offsets().for_each(|offset| body[offset / 4] = self.reference(object.get_ref(offset)));
        // These hold the VM's addresses.
        let injected = class.ancestry().flat_map(|it| it.fields).filter(|it| it.is_injected && it.descriptor == b"J");
        injected.for_each(|field| body[field.offset as usize / 4..][..2].fill(0));
        let name = self.name(class, b"").filter(|_| is_plain && !class.has_finalizer)?;
        words.extend([if is_interned { INTERNED } else { COPY }, name, object.get(HASH_OFFSET), body.len() as u32]);
        words.extend(&body[HEADER_WORDS..]);
        Some(())
    }
}

/// `None` if the graph holds what cannot be saved. An object for which `is_own` holds is copied even if it is a
/// constant. Nothing may collect meanwhile.
pub fn save_objects(roots: &[Object], is_own: impl Fn(Object) -> bool) -> Option<Vec<u8>> {
    let is_constant =
        |it: &&Field| it.is_static() && it.is_reference() && (it.has_flag(flags::FINAL) || it.is_stable());
    // The class that was loaded first is the likeliest to have made the object.
    let fields = vm().classes().into_iter().rev().flat_map(Class::fields).filter(is_constant);
    let constants: HashMap<Object, &Field> =
        fields.filter_map(|field| Some((field.class().mirror().object().get_ref(field)?, field))).collect();

    let (mut saver, mut words, mut done) = (Saver::default(), vec![0, 0, roots.len() as u32], 0);
    words.extend(roots.iter().map(|&root| saver.reference(Some(root))));
    while let Some(&object) = saver.objects.get(done) {
        done += 1;
        // Any class may happen to have the same string or number.
        let is_value = known::STRING.is_instance(object) || known::INTEGER.is_instance(object);
        let constant = constants.get(&object).filter(|_| !is_value && !is_own(object));
        let (kind, name) = match constant {
            _ if known::CLASS.is_instance(object) => (MIRROR, saver.name(Class::of_mirror(object), b"")?),
            Some(field) => (CONSTANT, saver.name(field.class(), field.name)?),
            None => {
                saver.copy(object, &mut words)?;
                continue;
            }
        };
        words.extend([kind, name, object.get(HASH_OFFSET), HEADER_WORDS as u32]);
    }
    (words[0], words[1]) = (words.len() as u32, saver.names.len() as u32);
    Some(words.into_iter().flat_map(u32::to_ne_bytes).chain(saver.names.join(&b'\n')).collect())
}

struct Record<'a> {
    kind: u32,
    class: &'static Class,
    field: &'a [u8],
    hash: u32,
    body: &'a [[u8; 4]],
}

/// Objects whose classes have not all been initialized yet.
pub struct Restored {
    pub roots: Vec<Handle>,
    pub classes: Vec<&'static Class>,
}

impl Thread {
    /// Initializes the classes whose constants are needed. `None` if one of those does not fit the graph.
    pub fn restore_objects(&self, bytes: &[u8]) -> JResult<Option<Restored>> {
        let all = bytes.as_chunks::<4>().0;
        let word = |index: usize| u32::from_ne_bytes(all[index]) as usize;
        let mut names = Vec::with_capacity(word(1));
        for line in bytes[4 * word(0)..].split(|&byte| byte == b'\n') {
            let space = line.iter().position(|&byte| byte == b' ').unwrap_or_default();
            names.push((vm().boot_loader().load(self, &line[..space])?, &line[space + 1..]));
        }
        let records = || {
            let mut next = 3 + word(2);
            let names = &names;
            std::iter::from_fn(move || {
                let at = Some(next).filter(|&at| at < word(0))?;
                next += RECORD_WORDS + word(at + 3) - HEADER_WORDS;
                let ((class, field), body) = (names[word(at + 1)], &all[at + RECORD_WORDS..next]);
                Some(Record { kind: word(at) as u32, class, field, hash: word(at + 2) as u32, body })
            })
        };
        let mut objects = Vec::new();
        for record in records() {
            let Some(object) = record.find_or_allocate(self)? else { return Ok(None) };
            objects.push(object);
        }
        // A string is interned once its bytes are there, and before anything refers to it.
        let stage = |record: &Record| match (record.kind, record.class.shape.kind) {
            (COPY, ShapeKind::PrimitiveArray) => 0,
            (INTERNED, _) => 1,
            (COPY, _) => 2,
            _ => 3,
        };
        for now in 0..3 {
            for (position, record) in records().enumerate().filter(|(_, record)| stage(record) == now) {
                record.fill(objects[position].object(), &objects);
                if record.kind == INTERNED {
                    objects[position] = self.intern(objects[position])?;
                }
            }
        }
        let roots = (0..word(2)).map(|root| objects[word(3 + root) - 1]).collect();
        Ok(Some(Restored { roots, classes: names.iter().filter(|it| it.1.is_empty()).map(|it| it.0).collect() }))
    }
}

impl Record<'_> {
    fn find_or_allocate(&self, t: &Thread) -> JResult<Option<Handle>> {
        let object = match self.kind {
            MIRROR => Some(self.class.mirror().object()),
            CONSTANT => {
                self.class.initialize(t)?;
                let field = self.class.fields().iter().find(|field| field.name == self.field);
                field.and_then(|field| self.class.mirror().object().get_ref(field))
            }
            _ if self.class.is_array() => {
                let length = self.body[vm().layout.length_offset as usize / 4 - HEADER_WORDS];
                Some(t.allocate_array(self.class, u32::from_ne_bytes(length) as usize)?)
            }
            _ => Some(t.allocate(self.class, self.class.shape.instance_size as usize)?),
        };
        // Hash tables in the graph have placed the object by its old hash.
        let has_hash = |object: &Object| self.hash == 0 || [0, self.hash].contains(&object.get(HASH_OFFSET));
        Ok(object.filter(has_hash).map(|object| {
            (self.hash != 0).then(|| object.set(HASH_OFFSET, self.hash));
            t.local(object)
        }))
    }

    fn fill(&self, object: Object, objects: &[Handle]) {
        for (index, &word) in self.body.iter().enumerate() {
            object.set(4 * (HEADER_WORDS + index), u32::from_ne_bytes(word));
        }
        for offset in object.reference_offsets() {
            if let Some(position) = (object.get::<u32>(offset) as usize).checked_sub(1) {
                object.set_ref(offset, Some(objects[position].object()));
            }
        }
    }
}
