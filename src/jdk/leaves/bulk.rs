//! The loops of the leaves that go through whole arrays.
//!
//! A leaf has no frame, so it cannot poll. A long loop therefore goes piece by piece, and gives up with `None` if a
//! safepoint is wanted. The method's own code then does all the work again, so nothing here may change its own input.

use std::ops::Range;

use cupping_vm::{BULK_BYTES, bulk_pieces, is_safepoint_requested};

/// The first thing that `look` finds in a piece of `0..length`, for items of type `T`.
#[inline]
fn search<T, R>(length: usize, mut look: impl FnMut(Range<usize>) -> Option<R>) -> Option<Option<R>> {
    if length * size_of::<T>() <= BULK_BYTES {
        return Some(look(0..length));
    }
    for piece in bulk_pieces(length, size_of::<T>()) {
        if is_safepoint_requested() {
            return None;
        }
        if let Some(found) = look(piece) {
            return Some(Some(found));
        }
    }
    Some(None)
}

#[inline]
fn for_pieces<T>(length: usize, mut work: impl FnMut(Range<usize>)) -> Option<()> {
    let never_finds = |piece| {
        work(piece);
        None::<()>
    };
    search::<T, _>(length, never_finds).map(drop)
}

/// The first index at which `find` finds something, given each piece.
#[inline]
fn position<T>(items: &[T], find: impl Fn(&[T]) -> Option<usize>) -> Option<Option<usize>> {
    search::<T, _>(items.len(), |piece| Some(piece.start + find(&items[piece])?))
}

pub fn equals(left: &[u8], right: &[u8]) -> Option<bool> {
    if left.len() != right.len() {
        return Some(false);
    }
    search::<u8, _>(left.len(), |piece| (left[piece.clone()] != right[piece]).then_some(())).map(|it| it.is_none())
}

/// The first index at which they differ, within the shorter.
pub fn mismatch(left: &[u8], right: &[u8]) -> Option<Option<usize>> {
    search::<u8, _>(left.len().min(right.len()), |piece| {
        let (start, left, right) = (piece.start, &left[piece.clone()], &right[piece]);
        let blocks = left.as_chunks::<16>().0.iter().zip(right.as_chunks::<16>().0);
        let same = 16 * blocks.take_while(|(left, right)| left == right).count();
        Some(start + same + left[same..].iter().zip(&right[same..]).position(|(left, right)| left != right)?)
    })
}

pub fn compare(left: &[u8], right: &[u8]) -> Option<i32> {
    Some(match mismatch(left, right)? {
        Some(at) => i32::from(left[at]) - i32::from(right[at]),
        None => left.len() as i32 - right.len() as i32,
    })
}

pub fn find_byte(text: &[u8], byte: u8) -> Option<Option<usize>> {
    position(text, |piece| memchr::memchr(byte, piece))
}

pub fn find_part(text: &[u8], part: &[u8]) -> Option<Option<usize>> {
    if part.is_empty() || part.len() > BULK_BYTES {
        return None;
    }
    // A match may begin in a piece and end beyond it.
    search::<u8, _>(text.len(), |Range { start, end }| {
        Some(start + memchr::memmem::find(&text[start..text.len().min(end + part.len() - 1)], part)?)
    })
}

/// How many bytes come before the first that is not ASCII.
pub fn ascii_prefix(text: &[u8]) -> Option<usize> {
    let first_other = position(text, |piece| {
        let ascii = 16 * piece.as_chunks::<16>().0.iter().take_while(|chunk| chunk.is_ascii()).count();
        Some(ascii + piece[ascii..].iter().position(|byte| !byte.is_ascii())?)
    });
    Some(first_other?.unwrap_or(text.len()))
}

/// Whether `test` holds for each piece.
#[inline]
pub fn all<T>(items: &[T], test: impl Fn(&[T]) -> bool) -> Option<bool> {
    search::<T, _>(items.len(), |piece| (!test(&items[piece])).then_some(())).map(|failed| failed.is_none())
}

/// `String.hashCode`'s polynomial, eight terms at a time so that the products do not wait for each other.
pub fn hash(text: &[u8]) -> Option<i32> {
    let step = |hash: i32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    let block_step =
        |hash: i32, block: &[u8; 8]| hash.wrapping_mul(31i32.wrapping_pow(8)).wrapping_add(block.iter().fold(0, step));
    let mut hash = 0;
    for_pieces::<u8>(text.len(), |piece| {
        let (blocks, rest) = text[piece].as_chunks::<8>();
        hash = rest.iter().fold(blocks.iter().fold(hash, block_step), step);
    })?;
    Some(hash)
}

pub fn crc32c(mut checksum: u32, bytes: &[u8]) -> Option<u32> {
    for_pieces::<u8>(bytes.len(), |piece| checksum = crc32c::crc32c_append(checksum, &bytes[piece]))?;
    Some(checksum)
}

pub fn fill<T: Copy>(items: &mut [T], value: T) -> Option<()> {
    for_pieces::<T>(items.len(), |piece| items[piece].fill(value))
}

/// The two have the same length.
#[inline]
pub fn convert<S: Copy, T>(source: &[S], target: &mut [T], convert: impl Fn(S) -> T) -> Option<()> {
    for_pieces::<T>(source.len(), |piece| {
        for (converted, &item) in target[piece.clone()].iter_mut().zip(&source[piece]) {
            *converted = convert(item);
        }
    })
}
