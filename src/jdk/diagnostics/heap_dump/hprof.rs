//! The classes, threads, roots and objects of a heap, as HPROF records.

use std::collections::HashMap;
use std::io::{self, Write};

use cupping_vm::{Class, Field, Frame, Object, RootKind, Stopped, Thread, known, vm};

use super::records::{Bytes, Record, Writer};

const ROOT_UNKNOWN: u8 = 0xff;
const ROOT_JNI_GLOBAL: u8 = 0x01;
const ROOT_JNI_LOCAL: u8 = 0x02;
const ROOT_JAVA_FRAME: u8 = 0x03;
const ROOT_STICKY_CLASS: u8 = 0x05;
const ROOT_MONITOR: u8 = 0x07;
const ROOT_THREAD: u8 = 0x08;
const CLASS: u8 = 0x20;
const INSTANCE: u8 = 0x21;
const OBJECT_ARRAY: u8 = 0x22;
const PRIMITIVE_ARRAY: u8 = 0x23;

/// Where objects were allocated is not known, so all name this empty trace. Those of threads follow it.
const NO_TRACE: usize = 1;
const NO_FRAME: usize = u32::MAX as usize;
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -3;

/// The number of each loaded class, by its mirror. Primitive types and classes that failed to load have none.
type Serials = HashMap<Object, usize>;

pub fn write(out: &mut dyn Write, stopped: &Stopped) -> io::Result<()> {
    let mut writer = Writer::new(out);
    let classes = vm().classes();
    let serials: Serials = classes.iter().map(|&class| mirror(class)).zip(1..).collect();
    let mut descriptions = Vec::new();
    for (&class, serial) in classes.iter().zip(1..) {
        let name = writer.name(class.name);
        writer.record(Record::Class, Bytes::default().u32(serial).object(mirror(class)).u32(NO_TRACE).id(name));
        descriptions.push(describe_class(&mut writer, class));
    }
    writer.record(Record::Trace, Bytes::default().u32(NO_TRACE).u32(0).u32(0));
    let threads: Vec<_> = stopped.threads.iter().filter(|thread| thread.java_thread().is_some()).zip(1..).collect();
    threads.iter().for_each(|&(thread, serial)| write_trace(&mut writer, thread, serial, &serials));

    descriptions.iter().for_each(|description| _ = writer.item(CLASS).put(&description.0));
    stopped.for_each_object(|object| {
        if object.class() != known::CLASS.loaded() || !serials.contains_key(&object) {
            write_object(&mut writer, object);
        }
    });
    for (thread, serial) in threads {
        writer.item(ROOT_THREAD).object(thread.java_thread()).u32(serial).u32(NO_TRACE + serial);
        stopped.for_each_root_of(thread, |kind, object| write_root(&mut writer, kind, object, serial));
    }
    stopped.for_each_global_root(|kind, object| match kind {
        RootKind::Metadata if serials.contains_key(&object) => _ = writer.item(ROOT_STICKY_CLASS).object(object),
        _ => write_root(&mut writer, kind, object, 0),
    });
    writer.finish()
}

fn mirror(class: &Class) -> Object {
    class.mirror().object()
}

/// The format's code for a type, and the size of its values.
fn type_of(descriptor: u8) -> (u8, usize) {
    match descriptor {
        b'Z' => (4, 1),
        b'C' => (5, 2),
        b'F' => (6, 4),
        b'D' => (7, 8),
        b'B' => (8, 1),
        b'S' => (9, 2),
        b'I' => (10, 4),
        b'J' => (11, 8),
        _ => (2, size_of::<usize>()),
    }
}

fn put_value(bytes: &mut Bytes, object: Object, offset: usize, descriptor: u8) {
    match descriptor {
        b'Z' | b'B' => bytes.put(&[object.get(offset)]),
        b'C' | b'S' => bytes.put(&object.get::<u16>(offset).to_be_bytes()),
        b'I' | b'F' => bytes.put(&object.get::<u32>(offset).to_be_bytes()),
        b'J' | b'D' => bytes.put(&object.get::<u64>(offset).to_be_bytes()),
        _ => bytes.object(object.get_ref(offset)),
    };
}

/// In the order of an instance's values.
fn instance_fields(class: &'static Class) -> impl Iterator<Item = &'static Field> {
    class.ancestry().flat_map(Class::dumped_fields)
}

fn instance_bytes(class: &'static Class) -> usize {
    instance_fields(class).map(|field| type_of(field.descriptor[0]).1).sum()
}

fn describe_class(writer: &mut Writer, class: &'static Class) -> Bytes {
    let (mut bytes, this) = (Bytes::default(), mirror(class));
    bytes.object(this).u32(NO_TRACE).object(class.superclass().map(mirror));
    bytes.object(class.loader.object().map(|loader| loader.object()));
    bytes.object(this.get_ref(&known::CLASS_SIGNERS)).object(this.get_ref(&known::CLASS_PROTECTION_DOMAIN));
    // Two reserved ids, the size, and no constant pool.
    bytes.id(0).id(0).u32(instance_bytes(class)).u16(0);

    // The format has no place for what else a class keeps alive, so that is shown as further static fields.
    let statics: Vec<_> = class.fields().iter().filter(|field| field.is_static()).collect();
    let of_mirror = this.class().dumped_fields().filter(|it| it.is_reference() && it.name != b"classLoader");
    let of_mirror = of_mirror.filter_map(|field| Some((field.name, this.get_ref(field)?)));
    let constants = class.kept_constants().into_iter().map(|constant| (&b"constant"[..], constant));
    let others: Vec<_> = of_mirror.chain(constants).take(usize::from(u16::MAX) - statics.len()).collect();
    bytes.u16(statics.len() + others.len());
    for field in statics {
        bytes.id(writer.name(field.name)).put(&[type_of(field.descriptor[0]).0]);
        put_value(&mut bytes, this, field.offset as usize, field.descriptor[0]);
    }
    for (name, object) in others {
        bytes.id(writer.name(&[b"<", name, b">"].concat())).put(&[type_of(b'L').0]).object(object);
    }

    bytes.u16(class.dumped_fields().count());
    for field in class.dumped_fields() {
        bytes.id(writer.name(field.name)).put(&[type_of(field.descriptor[0]).0]);
    }
    bytes
}

fn write_trace(writer: &mut Writer, thread: &Thread, serial: usize, classes: &Serials) {
    let frames: Vec<Frame> = thread.all_frames().collect();
    let mut trace = Bytes::default();
    trace.u32(NO_TRACE + serial).u32(serial).u32(frames.len());
    for (depth, frame) in frames.into_iter().enumerate() {
        let (id, method, class) = (serial << 32 | depth, frame.method, frame.method.class());
        let line = frame.bci().map_or(NATIVE_LINE, |bci| method.line_number(bci).map_or(UNKNOWN_LINE, i32::from));
        let mut record = Bytes::default();
        record.id(id);
        for name in [method.name, method.descriptor, class.source_file().unwrap_or(b"Unknown Source")] {
            record.id(writer.name(name));
        }
        let class = classes.get(&mirror(class)).copied().unwrap_or(1);
        writer.record(Record::Frame, record.u32(class).put(&line.to_be_bytes()));
        trace.id(id);
    }
    writer.record(Record::Trace, &trace);
}

fn write_object(writer: &mut Writer, object: Object) {
    let class = object.class();
    if let Some(component) = class.component() {
        return write_array(writer, object, component.descriptor_char());
    }
    let bytes = writer.item(INSTANCE).object(object).u32(NO_TRACE).object(mirror(class)).u32(instance_bytes(class));
    instance_fields(class).for_each(|field| put_value(bytes, object, field.offset as usize, field.descriptor[0]));
}

fn write_array(writer: &mut Writer, array: Object, descriptor: u8) {
    let (class, (code, size)) = (array.class(), type_of(descriptor));
    let length = array.length().min(Writer::most_elements(size));
    if length < array.length() {
        eprintln!("cupping: warning: the heap dump has only {length} of the {} elements of a {class}", array.length());
    }
    match descriptor {
        b'L' | b'[' => writer.item(OBJECT_ARRAY).object(array).u32(NO_TRACE).u32(length).object(mirror(class)),
        _ => writer.item(PRIMITIVE_ARRAY).object(array).u32(NO_TRACE).u32(length).put(&[code]),
    };
    let shift = class.shape.element_shift;
    let base = vm().layout.array_base(shift) as usize;
    writer.elements(length, size, |bytes, index| put_value(bytes, array, base + (index << shift), descriptor));
}

fn write_root(writer: &mut Writer, kind: RootKind, object: Object, thread: usize) {
    match kind {
        RootKind::Frame { depth } => writer.item(ROOT_JAVA_FRAME).object(object).u32(thread).u32(depth),
        RootKind::LocalHandle => writer.item(ROOT_JNI_LOCAL).object(object).u32(thread).u32(NO_FRAME),
        RootKind::GlobalHandle => writer.item(ROOT_JNI_GLOBAL).object(object).id(0),
        RootKind::Lock => writer.item(ROOT_MONITOR).object(object),
        RootKind::Metadata => writer.item(ROOT_UNKNOWN).object(object),
    };
}
