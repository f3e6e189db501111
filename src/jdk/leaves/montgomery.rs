//! The step of `BigInteger.modPow`, in digits twice as wide as Java can multiply.

use cupping_vm::Object;
use smallvec::{SmallVec, smallvec};

use super::range;

/// Least significant first.
type Digits = SmallVec<[u64; 64]>;

/// The first `length` elements of an `int[]`, which has the most significant first.
fn digits(array: Object, length: i32) -> Option<Digits> {
    let (pairs, []) = range::<u32>(array, 0, length)?.as_chunks() else { return None };
    Some(pairs.iter().rev().map(|&[high, low]| u64::from(high) << 32 | u64::from(low)).collect())
}

/// Puts `left * right / 2^(32 * length)`, modulo `modulus`, at the start of `product`. `inverse` times the modulus is -1
/// in the lowest digit.
pub fn multiply([left, right, modulus]: [Object; 3], length: i32, inverse: i64, product: Object) -> Option<Object> {
    let (left, right, modulus) = (digits(left, length)?, digits(right, length)?, digits(modulus, length)?);
    let mut sum: Digits = smallvec![0; modulus.len()];
    let mut top = 0u128;
    for &digit in &right {
        // Adding this multiple of the modulus clears the lowest digit, which is then shifted out.
        let multiple = left.first()?.wrapping_mul(digit).wrapping_add(sum[0]).wrapping_mul(inverse as u64);
        let (sum, mut carries) = (&mut sum[..], (0, 0));
        for (index, (&from_left, &from_modulus)) in left.iter().zip(&modulus).enumerate() {
            let low;
            (low, carries.0) = from_left.carrying_mul_add(digit, carries.0, sum[index]);
            (sum[index.saturating_sub(1)], carries.1) = from_modulus.carrying_mul_add(multiple, carries.1, low);
        }
        top += u128::from(carries.0) + u128::from(carries.1);
        (*sum.last_mut()?, top) = (top as u64, top >> 64);
    }
    if top != 0 || sum.iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = false;
        sum.iter_mut().zip(&modulus).for_each(|(digit, &other)| (*digit, borrow) = digit.borrowing_sub(other, borrow));
    }
    // Factors that were not reduced may leave more, and the method itself then runs.
    sum.iter().rev().lt(modulus.iter().rev()).then_some(())?;
    let pairs = range::<u32>(product, 0, length)?.as_chunks_mut().0.iter_mut().rev();
    pairs.zip(sum).for_each(|(pair, digit)| *pair = [(digit >> 32) as u32, digit as u32]);
    Some(product)
}
