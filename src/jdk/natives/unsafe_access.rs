//! `jdk.internal.misc.Unsafe`. The Java caller answers for every address here.
//!
//! The interpreter does the common accesses inline; these serve method handles, reflection and the rest.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, fence};
use std::time::Duration;

use cupping_vm::{Class, Definition, Handle, JResult, Loader, Method, Object, Thread, bulk_pieces, known, vm};

use crate::abi::{Ref, buffer, object_of};
use crate::reflect;

/// An offset in an object, or with a null base an absolute address.
fn address<T>(base: Ref, offset: i64) -> *mut T {
    object_of(base).map_or(0, Object::address).wrapping_add(offset as usize) as *mut T
}

fn load<T>(base: Ref, offset: i64) -> T {
    // SAFETY: see the module's comment.
    unsafe { address::<T>(base, offset).read_unaligned() }
}

fn store<T>(base: Ref, offset: i64, value: T, volatile: bool) -> JResult<()> {
    // SAFETY: see the module's comment.
    unsafe { address::<T>(base, offset).write_unaligned(value) };
    if volatile {
        fence(SeqCst);
    }
    Ok(())
}

fn load_reference(t: &Thread, base: Ref, offset: i64) -> JResult<Ref> {
    Ok(Object::from_bits(load(base, offset)).map(|object| t.local(object)))
}

fn store_reference(base: Ref, offset: i64, value: Ref, volatile: bool) -> JResult<()> {
    vm().heap.mark_card(address::<u8>(base, offset) as usize);
    store(base, offset, Object::to_bits(object_of(value)), volatile)
}

/// Compares and exchanges; the result holds the value that was found, and is `Ok` if it was the expected one.
macro_rules! exchange {
    ($atomic:ty, $base:expr, $offset:expr, $expected:expr, $new:expr) => {
        // SAFETY: see the module's comment.
        unsafe { <$atomic>::from_ptr(address($base, $offset)) }.compare_exchange($expected, $new, SeqCst, SeqCst)
    };
}

fn exchange_reference(base: Ref, offset: i64, expected: Ref, new: Ref) -> Result<u32, u32> {
    vm().heap.mark_card(address::<u8>(base, offset) as usize);
    exchange!(AtomicU32, base, offset, Object::to_bits(object_of(expected)), Object::to_bits(object_of(new)))
}

macro_rules! accessors {
    ($($type:ty: $get:ident $get_volatile:ident $put:ident $put_volatile:ident;)*) => { natives! { ACCESSORS; $(
        fn $get(_t, _this: Ref, base: Ref, offset: i64) -> $type {
            Ok(load(base, offset))
        }

        fn $get_volatile(_t, _this: Ref, base: Ref, offset: i64) -> $type {
            Ok(load(base, offset))
        }

        fn $put(_t, _this: Ref, base: Ref, offset: i64, value: $type) -> () {
            store(base, offset, value, false)
        }

        fn $put_volatile(_t, _this: Ref, base: Ref, offset: i64, value: $type) -> () {
            store(base, offset, value, true)
        }
    )*
        fn getBoolean(_t, _this: Ref, base: Ref, offset: i64) -> bool {
            Ok(load::<u8>(base, offset) != 0)
        }

        fn getBooleanVolatile(_t, _this: Ref, base: Ref, offset: i64) -> bool {
            Ok(load::<u8>(base, offset) != 0)
        }

        fn putBoolean(_t, _this: Ref, base: Ref, offset: i64, value: bool) -> () {
            store(base, offset, value, false)
        }

        fn putBooleanVolatile(_t, _this: Ref, base: Ref, offset: i64, value: bool) -> () {
            store(base, offset, value, true)
        }
    } };
}
accessors! {
    i8: getByte getByteVolatile putByte putByteVolatile;
    u16: getChar getCharVolatile putChar putCharVolatile;
    i16: getShort getShortVolatile putShort putShortVolatile;
    i32: getInt getIntVolatile putInt putIntVolatile;
    i64: getLong getLongVolatile putLong putLongVolatile;
    f32: getFloat getFloatVolatile putFloat putFloatVolatile;
    f64: getDouble getDoubleVolatile putDouble putDoubleVolatile;
}

fn reflected_offset(t: &Thread, field: Handle, is_static: bool) -> JResult<i64> {
    let field = Some(reflect::field_of(field.object())).filter(|field| field.is_static() == is_static);
    field.map(|field| field.offset.into()).ok_or_else(|| t.throw_bare(&known::ILLEGAL_ARGUMENT_EXCEPTION))
}

fn require_array(t: &Thread, class: &Class) -> JResult<()> {
    if class.is_array() {
        Ok(())
    } else {
        Err(t.throw_named("java/lang/NoClassDefFoundError", "java/lang/InvalidClassException"))
    }
}

/// Copies in pieces, each a multiple of 8 bytes but the last, and hands each to `finish` where it has arrived.
fn copy(t: &Thread, source: (Ref, i64), target: (Ref, i64), size: i64, finish: impl Fn(&mut [u8])) -> JResult<()> {
    let addresses = || [source, target].map(|(base, offset)| address::<u8>(base, offset));
    // A collection does not change which way two ranges overlap, if they do.
    let (mut pieces, [from, to]) = (bulk_pieces(size as usize, 1), addresses());
    while let Some(piece) = if to > from { pieces.next_back() } else { pieces.next() } {
        t.poll();
        let [from, to] = addresses().map(|start| start.wrapping_add(piece.start));
        // SAFETY: see the module's comment.
        finish(unsafe {
            from.copy_to(to, piece.len());
            buffer(to, piece.len())
        });
        t.check_memory_fault()?;
    }
    Ok(())
}

fn full_fence() -> JResult<()> {
    fence(SeqCst);
    Ok(())
}

natives! { NATIVES;
    fn getReference(t, _this: Ref, base: Ref, offset: i64) -> Ref {
        load_reference(t, base, offset)
    }

    fn getReferenceVolatile(t, _this: Ref, base: Ref, offset: i64) -> Ref {
        load_reference(t, base, offset)
    }

    fn putReference(_t, _this: Ref, base: Ref, offset: i64, value: Ref) -> () {
        store_reference(base, offset, value, false)
    }

    fn putReferenceVolatile(_t, _this: Ref, base: Ref, offset: i64, value: Ref) -> () {
        store_reference(base, offset, value, true)
    }

    fn compareAndSetReference(_t, _this: Ref, base: Ref, offset: i64, expected: Ref, new: Ref) -> bool {
        Ok(exchange_reference(base, offset, expected, new).is_ok())
    }

    fn compareAndExchangeReference(t, _this: Ref, base: Ref, offset: i64, expected: Ref, new: Ref) -> Ref {
        let (Ok(found) | Err(found)) = exchange_reference(base, offset, expected, new);
        Ok(Object::from_bits(found).map(|object| t.local(object)))
    }

    fn compareAndSetInt(_t, _this: Ref, base: Ref, offset: i64, expected: i32, new: i32) -> bool {
        Ok(exchange!(AtomicI32, base, offset, expected, new).is_ok())
    }

    fn compareAndExchangeInt(_t, _this: Ref, base: Ref, offset: i64, expected: i32, new: i32) -> i32 {
        Ok(exchange!(AtomicI32, base, offset, expected, new).unwrap_or_else(|found| found))
    }

    fn compareAndSetLong(_t, _this: Ref, base: Ref, offset: i64, expected: i64, new: i64) -> bool {
        Ok(exchange!(AtomicI64, base, offset, expected, new).is_ok())
    }

    fn compareAndExchangeLong(_t, _this: Ref, base: Ref, offset: i64, expected: i64, new: i64) -> i64 {
        Ok(exchange!(AtomicI64, base, offset, expected, new).unwrap_or_else(|found| found))
    }

    fn loadFence(_t) -> () {
        full_fence()
    }

    fn storeFence(_t) -> () {
        full_fence()
    }

    fn fullFence(_t) -> () {
        full_fence()
    }

    fn allocateMemory0(_t, _this: Ref, size: i64) -> i64 {
        // SAFETY: `malloc` has no preconditions.
        Ok(unsafe { libc::malloc(size as usize) } as i64)
    }

    fn reallocateMemory0(_t, _this: Ref, block: i64, size: i64) -> i64 {
        // SAFETY: see the module's comment.
        Ok(unsafe { libc::realloc(block as _, size as usize) } as i64)
    }

    fn freeMemory0(_t, _this: Ref, block: i64) -> () {
        // SAFETY: see the module's comment.
        unsafe { libc::free(block as _) };
        Ok(())
    }

    fn setMemory0(t, _this: Ref, base: Ref, offset: i64, size: i64, value: u8) -> () {
        for piece in bulk_pieces(size as usize, 1) {
            t.poll();
            // SAFETY: see the module's comment.
            unsafe { address::<u8>(base, offset).add(piece.start).write_bytes(value, piece.len()) };
            t.check_memory_fault()?;
        }
        Ok(())
    }

    fn copyMemory0(t, _this: Ref, source: Ref, from: i64, target: Ref, to: i64, size: i64) -> () {
        copy(t, (source, from), (target, to), size, |_| {})
    }

    fn copySwapMemory0(t, _this: Ref, source: Ref, from: i64, target: Ref, to: i64, size: i64, element: i64) -> () {
        let swap = |copied: &mut [u8]| copied.chunks_exact_mut(element as usize).for_each(<[u8]>::reverse);
        copy(t, (source, from), (target, to), size, swap)
    }

    fn objectFieldOffset0(t, _this: Ref, field: Handle) -> i64 {
        reflected_offset(t, field, false)
    }

    fn staticFieldOffset0(t, _this: Ref, field: Handle) -> i64 {
        reflected_offset(t, field, true)
    }

    fn staticFieldBase0(t, _this: Ref, field: Handle) -> Handle {
        reflected_offset(t, field, true).map(|_| reflect::field_of(field.object()).class().mirror())
    }

    fn objectFieldOffset1(t, _this: Ref, class: &'static Class, name: Handle) -> i64 {
        let name = name.object().to_mutf8();
        let field = class.fields().iter().find(|field| field.name == name);
        field.map(|field| field.offset.into()).ok_or_else(|| t.throw_bare(&known::INTERNAL_ERROR))
    }

    fn arrayBaseOffset0(t, _this: Ref, class: &'static Class) -> i32 {
        require_array(t, class).map(|()| vm().layout.array_base(class.shape.element_shift) as i32)
    }

    fn arrayIndexScale0(t, _this: Ref, class: &'static Class) -> i32 {
        require_array(t, class).map(|()| 1 << class.shape.element_shift)
    }

    fn shouldBeInitialized0(_t, _this: Ref, class: &'static Class) -> bool {
        Ok(!class.is_initialized())
    }

    fn ensureClassInitialized0(t, _this: Ref, class: &'static Class) -> () {
        class.initialize(t)
    }

    fn allocateInstance(t, _this: Ref, class: &'static Class) -> Handle {
        reflect::allocate_instance(t, class)
    }

    fn defineClass0(t, _this: Ref, name: Ref, bytes: Handle, start: i32, length: i32, loader: Ref, protection_domain: Ref) -> Handle {
        let range = start as usize..(start as usize).wrapping_add(length as usize);
        let bytes = bytes.object().elements::<u8>().get(range).map(<[u8]>::to_vec);
        let bytes = bytes.ok_or_else(|| t.throw_bare(&known::ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION))?;
        let name = name.map(crate::jvm::loading::internal_name);
        let definition = Definition { name: name.as_deref(), protection_domain, ..Definition::new(Loader::of(object_of(loader))) };
        Ok(definition.define(t, &bytes)?.mirror())
    }

    fn throwException(t, _this: Ref, exception: Handle) -> () {
        Err(t.throw_object(exception.object()))
    }

    fn park(t, _this: Ref, is_deadline: bool, time: i64) -> () {
        let nanos = if is_deadline { i128::from(time) * 1_000_000 - crate::host::nanos_since_epoch() } else { time.into() };
        t.park((is_deadline || time != 0).then(|| Duration::from_nanos(nanos.clamp(0, u64::MAX.into()) as u64)));
        t.check_async_exception()
    }

    fn unpark(_t, _this: Ref, thread: Ref) -> () {
        object_of(thread).and_then(Thread::of).inspect(|thread| thread.unpark());
        Ok(())
    }

    fn getLoadAverage0(_t, _this: Ref, averages: Handle, count: i32) -> i32 {
        let averages = &mut averages.object().elements::<f64>()[..count as usize];
        // SAFETY: the slice has room for `count` numbers.
        Ok(unsafe { libc::getloadavg(averages.as_mut_ptr(), count) })
    }
}

natives! { SCOPED;
    /// The scope is marked as closed already. Its memory may go once each thread has been seen outside any access.
    fn closeScope0(t) -> bool {
        let is_access = |method: &Method| {
            method.class().name == b"jdk/internal/misc/ScopedMemoryAccess" && !method.name.starts_with(b"closeScope")
        };
        let mut unseen = vm().threads.all();
        loop {
            t.stop_the_world(|stopped| {
                unseen.retain(|thread| stopped.threads.contains(thread));
                unseen.iter().for_each(|thread| thread.reread_memory(stopped));
                unseen.retain(|thread| thread.frames().take(10).any(|frame| is_access(frame.method)));
            });
            if unseen.is_empty() {
                break;
            }
            t.blocking(std::thread::yield_now);
        }
        Ok(true)
    }
}
