//! Rust versions of the class library's hottest small methods, which run without a frame.
//!
//! A leaf gives exactly what the method would. It returns `None` wherever the method might throw, and then the
//! method itself runs.

mod bulk;
mod digests;
mod montgomery;

use cupping_vm::{BULK_BYTES, Class, LeafFunction, LeafResult, Method, Object, Thread, known};

use crate::host;
use crate::jvm::arrays;

/// Past this, glibc's reduction of an angle can be over a hundred ulps out, where `Math` allows one.
const LARGEST_ANGLE: f64 = 1e8;

/// An argument or a result, as a register holds it.
trait Word: Sized {
    fn from_word(word: u64) -> Option<Self>;
    fn to_word(self) -> u64;
}

macro_rules! words {
    ($($type:ty, |$word:ident| $from:expr, |$value:ident| $to:expr;)*) => { $(impl Word for $type {
        #[inline]
        fn from_word($word: u64) -> Option<Self> {
            $from
        }

        #[inline]
        fn to_word(self) -> u64 {
            let $value = self;
            $to
        }
    })* };
}
words! {
    (), |_word| Some(()), |_value| 0;
    bool, |word| Some(word != 0), |value| value.into();
    i32, |word| Some(word as i32), |value| u64::from(value as u32);
    i64, |word| Some(word as i64), |value| value as u64;
    f64, |word| Some(f64::from_bits(word)), |value| value.to_bits();
    Object, |word| Object::from_bits(word as u32), |value| Some(value).to_word();
    Option<Object>, |word| Some(Object::from_bits(word as u32)), |value| Object::to_bits(value).into();
    &'static Class, |word| Object::from_word(word).map(Class::of_mirror), |value| value.mirror().object().to_word();
}

macro_rules! leaves {
    ($($class:literal { $($name:literal $descriptor:literal |$t:pat_param $(, $parameter:ident: $type:ty)*| $body:expr;)* })*) => {
        pub fn find(method: &Method) -> Option<LeafFunction> {
            $(if method.class().name == $class.as_bytes() {
                $(if method.name == $name.as_bytes() && method.descriptor == $descriptor.as_bytes() {
                    unsafe extern "C" fn leaf($t: &Thread, _words: *const u64) -> LeafResult {
                        let run = || {
                            let mut _index = 0..;
                            // SAFETY: the parameters match the descriptor, so each has its word.
                            $(let $parameter = <$type>::from_word(unsafe { *_words.add(_index.next()?) })?;)*
                            $body.map(Word::to_word)
                        };
                        let result: Option<u64> = run();
                        LeafResult { value: result.unwrap_or(0), done: result.is_some() }
                    }
                    return Some(leaf);
                })*
            })*
            None
        }
    };
}

fn range<'a, T: cupping_vm::Primitive>(array: Object, start: i32, length: i32) -> Option<&'a mut [T]> {
    array.elements().get_mut(usize::try_from(start).ok()?..)?.get_mut(..usize::try_from(length).ok()?)
}

/// A range of the characters that a `byte[]` holds in UTF-16.
fn wide_range<'a>(array: Object, start: i32, length: i32) -> Option<&'a mut [[u8; 2]]> {
    Some(range(array, start.checked_mul(2)?, length.checked_mul(2)?)?.as_chunks_mut().0)
}

fn bytes<'a>(array: Object) -> &'a [u8] {
    array.elements()
}

fn position(found: Option<usize>, start: usize) -> i32 {
    found.map_or(-1, |index| (start + index) as i32)
}

fn fill<T: cupping_vm::Primitive>(array: Object, value: T) -> Option<()> {
    bulk::fill(array.elements(), value)
}

fn copy(source: Object, from: i32, target: Object, to: i32, count: i32) -> Option<()> {
    // Long copies take the way that polls.
    let is_short = count as usize <= BULK_BYTES >> source.class().shape.element_shift;
    if !(is_short && arrays::is_plain_copy(source, from, target, to, count)) {
        return None;
    }
    source.copy_elements(from as usize, target, to as usize, count as usize);
    Some(())
}

leaves! {
    "java/lang/Object" {
        "hashCode" "()I" |t, this: Object| Some(this.identity_hash(t));
    }
    "java/lang/System" {
        "arraycopy" "(Ljava/lang/Object;ILjava/lang/Object;II)V" |_, source: Object, from: i32, target: Object, to: i32, count: i32|
            copy(source, from, target, to, count);
        "identityHashCode" "(Ljava/lang/Object;)I" |t, object: Object| Some(object.identity_hash(t));
        "nanoTime" "()J" |_| Some(host::JVM_NanoTime());
        "currentTimeMillis" "()J" |_| Some(host::JVM_CurrentTimeMillis());
    }
    "java/lang/Class" {
        "isInstance" "(Ljava/lang/Object;)Z" |_, class: &Class, object: Option<Object>|
            Some(object.is_some_and(|object| object.class().is_subtype_of(class)));
        "isAssignableFrom" "(Ljava/lang/Class;)Z" |_, class: &Class, other: &Class| Some(other.is_subtype_of(class));
        "isArray" "()Z" |_, class: &Class| Some(class.is_array());
        "isInterface" "()Z" |_, class: &Class| class.is_plainly_interface();
        "isPrimitive" "()Z" |_, class: &Class| Some(class.is_primitive());
        "getModifiers" "()I" |_, class: &Class| Some(i32::from(class.modifiers()));
        "isHidden" "()Z" |_, class: &Class| Some(class.is_hidden);
        "getSuperclass" "()Ljava/lang/Class;" |_, class: &Class| class.superclass().filter(|_| !class.is_interface());
    }
    "java/lang/Thread" {
        "holdsLock" "(Ljava/lang/Object;)Z" |t, object: Object| Some(t.holds_lock(object));
        "currentCarrierThread" "()Ljava/lang/Thread;" |t| t.java_thread();
        "setCurrentThread" "(Ljava/lang/Thread;)V" |t, _carrier: Object, thread: Object| { t.set_current_thread(thread); Some(()) };
        "scopedValueCache" "()[Ljava/lang/Object;" |t| Some(t.scoped_value_cache.get());
        "setScopedValueCache" "([Ljava/lang/Object;)V" |t, cache: Option<Object>| { t.scoped_value_cache.set(cache); Some(()) };
        "ensureMaterializedForStackWalk" "(Ljava/lang/Object;)V" |_| Some(());
    }
    "java/lang/VirtualThread" {
        "notifyJvmtiStart" "()V" |_| Some(());
        "notifyJvmtiEnd" "()V" |_| Some(());
        "notifyJvmtiMount" "(Z)V" |_| Some(());
        "notifyJvmtiUnmount" "(Z)V" |_| Some(());
        "notifyJvmtiHideFrames" "(Z)V" |_| Some(());
        "notifyJvmtiDisableSuspend" "(Z)V" |_| Some(());
    }
    "java/lang/reflect/Array" {
        "getLength" "(Ljava/lang/Object;)I" |_, array: Object| array.class().is_array().then(|| array.length() as i32);
    }
    "java/lang/ref/Reference" {
        "refersTo0" "(Ljava/lang/Object;)Z" |_, this: Object, object: Option<Object>|
            Some(this.get_ref(&known::REFERENCE_REFERENT) == object);
    }
    "java/lang/StringLatin1" {
        "equals" "([B[B)Z" |_, left: Object, right: Object| bulk::equals(bytes(left), bytes(right));
        "compareTo" "([B[B)I" |_, left: Object, right: Object| bulk::compare(bytes(left), bytes(right));
        "hashCode" "([B)I" |_, text: Object| bulk::hash(bytes(text));
        "indexOf" "([BII)I" |_, text: Object, character: i32, start: i32| {
            let start = usize::try_from(start).ok()?;
            Some(position(bulk::find_byte(bytes(text).get(start..)?, character.try_into().ok()?)?, start))
        };
        "indexOfChar" "([BIII)I" |_, text: Object, character: i32, start: i32, end: i32| {
            let text = range(text, start, end.checked_sub(start)?)?;
            Some(position(bulk::find_byte(text, character.try_into().ok()?)?, start as usize))
        };
        "indexOf" "([BI[BII)I" |_, text: Object, length: i32, part: Object, part_length: i32, start: i32| {
            let (text, part) = (range(text, start, length.checked_sub(start)?)?, range(part, 0, part_length)?);
            Some(position(bulk::find_part(text, part)?, start as usize))
        };
        "inflate" "([BI[CII)V" |_, source: Object, from: i32, target: Object, to: i32, count: i32|
            bulk::convert(range::<u8>(source, from, count)?, range(target, to, count)?, u16::from);
        "inflate" "([BI[BII)V" |_, source: Object, from: i32, target: Object, to: i32, count: i32| {
            let (target, source) = (wide_range((target != source).then_some(target)?, to, count)?, range::<u8>(source, from, count)?);
            bulk::convert(source, target, |byte| u16::from(byte).to_ne_bytes())
        };
    }
    "java/lang/StringUTF16" {
        "getChars" "([BII[CI)V" |_, source: Object, start: i32, end: i32, target: Object, to: i32| {
            let count = end.checked_sub(start)?;
            bulk::convert(wide_range(source, start, count)?, range(target, to, count)?, u16::from_ne_bytes)
        };
        "compress" "([CI[BII)I" |_, source: Object, from: i32, target: Object, to: i32, count: i32| {
            let (source, target) = (range::<u16>(source, from, count)?, range::<u8>(target, to, count)?);
            bulk::all(source, |piece| piece.iter().all(|&unit| unit < 256))?.then_some(())?;
            bulk::convert(source, target, |unit| unit as u8).map(|()| count)
        };
    }
    "java/util/Arrays" {
        "fill" "([BB)V" |_, array: Object, value: i32| fill(array, value as u8);
        "fill" "([ZZ)V" |_, array: Object, value: i32| fill(array, value as u8 & 1);
        "fill" "([CC)V" |_, array: Object, value: i32| fill(array, value as u16);
        "fill" "([II)V" |_, array: Object, value: i32| fill(array, value);
        "fill" "([JJ)V" |_, array: Object, value: i64| fill(array, value);
        "fill" "([DD)V" |_, array: Object, value: f64| fill(array, value);
    }
    "jdk/internal/util/ArraysSupport" {
        "mismatch" "([B[BI)I" |_, left: Object, right: Object, length: i32|
            Some(position(bulk::mismatch(range(left, 0, length)?, range(right, 0, length)?)?, 0));
        "mismatch" "([BI[BII)I" |_, left: Object, from: i32, right: Object, to: i32, length: i32|
            Some(position(bulk::mismatch(range(left, from, length)?, range(right, to, length)?)?, 0));
    }
    "java/lang/StringCoding" {
        "hasNegatives" "([BII)Z" |_, text: Object, start: i32, length: i32|
            Some(!bulk::all(range(text, start, length)?, <[u8]>::is_ascii)?);
        "countPositives" "([BII)I" |_, text: Object, start: i32, length: i32|
            Some(bulk::ascii_prefix(range(text, start, length)?)? as i32);
    }
    "java/lang/Math" {
        "multiplyHigh" "(JJ)J" |_, left: i64, right: i64| Some(((i128::from(left) * i128::from(right)) >> 64) as i64);
        // The C library's results are nearer to HotSpot's than `StrictMath`'s are, and within what `Math` allows.
        "sin" "(D)D" |_, value: f64| (value.abs() < LARGEST_ANGLE).then(|| value.sin());
        "cos" "(D)D" |_, value: f64| (value.abs() < LARGEST_ANGLE).then(|| value.cos());
        "tan" "(D)D" |_, value: f64| (value.abs() < LARGEST_ANGLE).then(|| value.tan());
        "log" "(D)D" |_, value: f64| Some(value.ln());
        "exp" "(D)D" |_, value: f64| Some(value.exp());
        "pow" "(DD)D" |_, base: f64, power: f64| match power {
            // HotSpot has these two exactly, and programs compare them with a product or a root.
            2.0 => Some(base * base),
            0.5 if base > 0.0 => Some(base.sqrt()),
            _ => power.is_finite().then(|| base.powf(power)),
        };
        "floor" "(D)D" |_, value: f64| Some(value.floor());
        "ceil" "(D)D" |_, value: f64| Some(value.ceil());
        "fma" "(DDD)D" |_, left: f64, right: f64, addend: f64| Some(left.mul_add(right, addend));
    }
    "java/math/BigInteger" {
        "implMontgomeryMultiply" "([I[I[IIJ[I)[I"
            |_, left: Object, right: Object, modulus: Object, length: i32, inverse: i64, product: Object|
            montgomery::multiply([left, right, modulus], length, inverse, product);
        "implMontgomerySquare" "([I[IIJ[I)[I" |_, value: Object, modulus: Object, length: i32, inverse: i64, product: Object|
            montgomery::multiply([value, value, modulus], length, inverse, product);
    }
    "java/util/zip/CRC32C" {
        // The class keeps its checksum inverted.
        "updateBytes" "(I[BII)I" |_, crc: i32, bytes: Object, start: i32, end: i32|
            Some(!bulk::crc32c(!crc as u32, range(bytes, start, end.checked_sub(start)?)?)? as i32);
    }
    "sun/security/provider/SHA" {
        "implCompress0" "([BI)V" |_, digest: Object, bytes: Object, start: i32| digests::sha_1(digest, bytes, start);
    }
    "sun/security/provider/SHA2" {
        "implCompress0" "([BI)V" |_, digest: Object, bytes: Object, start: i32| digests::sha_256(digest, bytes, start);
    }
    "sun/security/provider/SHA5" {
        "implCompress0" "([BI)V" |_, digest: Object, bytes: Object, start: i32| digests::sha_512(digest, bytes, start);
    }
    "java/lang/Integer" {
        "bitCount" "(I)I" |_, value: i32| Some(value.count_ones() as i32);
    }
    "java/lang/Long" {
        "bitCount" "(J)I" |_, value: i64| Some(value.count_ones() as i32);
    }
}
