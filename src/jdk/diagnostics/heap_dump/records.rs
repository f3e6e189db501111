//! The framing of an HPROF file: big-endian records, each with its length in front.
//!
//! The heap's items are gathered into segments of modest size, so nothing has to be patched later and the output can
//! be a compressor.

use std::collections::HashMap;
use std::io::{self, Write};

use cupping_vm::Object;

const SIGNATURE: &[u8] = b"JAVA PROFILE 1.0.2\0";
const SEGMENT_SIZE: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Record {
    Name = 0x01,
    Class = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    Segment = 0x1c,
    End = 0x2c,
}

/// A record's body, or an item of a segment.
#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn put(&mut self, bytes: &[u8]) -> &mut Bytes {
        self.0.extend_from_slice(bytes);
        self
    }

    pub fn u16(&mut self, value: usize) -> &mut Bytes {
        self.put(&(value as u16).to_be_bytes())
    }

    pub fn u32(&mut self, value: usize) -> &mut Bytes {
        self.put(&(value as u32).to_be_bytes())
    }

    pub fn id(&mut self, id: usize) -> &mut Bytes {
        self.put(&id.to_be_bytes())
    }

    /// An object's id is its address.
    pub fn object(&mut self, object: impl Into<Option<Object>>) -> &mut Bytes {
        self.id(object.into().map_or(0, Object::address))
    }
}

/// After an error it writes nothing more, and `finish` reports that error.
pub struct Writer<'a> {
    out: &'a mut dyn Write,
    result: io::Result<()>,
    names: HashMap<Vec<u8>, usize>,
    segment: Bytes,
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut dyn Write) -> Writer<'a> {
        let mut writer = Writer { out, result: Ok(()), names: HashMap::new(), segment: Bytes::default() };
        let now = crate::host::JVM_CurrentTimeMillis();
        writer.write(&Bytes::default().put(SIGNATURE).u32(size_of::<usize>()).put(&now.to_be_bytes()).0);
        writer
    }

    pub fn write(&mut self, bytes: &[u8]) {
        if self.result.is_ok() {
            self.result = self.out.write_all(bytes);
        }
    }

    /// Begins a record whose body the caller goes on to write.
    pub fn begin(&mut self, record: Record, length: usize) {
        self.write(&Bytes::default().put(&[record as u8]).u32(0).u32(length).0);
    }

    pub fn record(&mut self, record: Record, body: &Bytes) {
        self.begin(record, body.0.len());
        self.write(&body.0);
    }

    /// The id of a name. Some readers want all names before the first segment.
    pub fn name(&mut self, name: &[u8]) -> usize {
        if let Some(&id) = self.names.get(name) {
            return id;
        }
        let id = self.names.len() + 1;
        self.names.insert(name.to_vec(), id);
        self.record(Record::Name, Bytes::default().id(id).put(name));
        id
    }

    /// Begins an item of the heap.
    pub fn item(&mut self, tag: u8) -> &mut Bytes {
        if self.segment.0.len() >= SEGMENT_SIZE {
            self.end_segment();
        }
        self.segment.put(&[tag])
    }

    /// Adds `count` elements of `size` bytes to the current item, without holding them all in memory.
    pub fn elements(&mut self, count: usize, size: usize, put: impl Fn(&mut Bytes, usize)) {
        if count * size < SEGMENT_SIZE {
            return (0..count).for_each(|index| put(&mut self.segment, index));
        }
        self.begin(Record::Segment, self.segment.0.len() + count * size);
        let mut pending = std::mem::take(&mut self.segment);
        for index in 0..count {
            put(&mut pending, index);
            if pending.0.len() >= SEGMENT_SIZE || index + 1 == count {
                self.write(&pending.0);
                pending.0.clear();
            }
        }
    }

    /// The most elements of this size that a record has room for.
    pub fn most_elements(size: usize) -> usize {
        (u32::MAX as usize - 4 * SEGMENT_SIZE) / size
    }

    fn end_segment(&mut self) {
        let segment = std::mem::take(&mut self.segment);
        if !segment.0.is_empty() {
            self.record(Record::Segment, &segment);
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.end_segment();
        self.begin(Record::End, 0);
        self.result
    }
}
