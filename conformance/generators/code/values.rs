//! Constants, which lean on the places where overflow, rounding, sign and NaN decide.

use crate::generators::choice::nth;
use crate::generators::dice::Dice;

/// A constant that can be read as any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Small(i8),
    /// A place in the type's list of boundary values.
    Boundary(u8),
    /// A power of two, give or take a unit in the last place.
    NearPower {
        exponent: u8,
        negative: bool,
        offset: i8,
    },
    Bits(u64),
}

#[rustfmt::skip]
const INTS: &[i32] = &[
    0, 1, -1, i32::MIN, i32::MAX, i32::MIN + 1, 2, -2, 5, 6, 31, 32, 33, 63, 64, -32, 127, 128, -128, -129, 255, 256,
    32767, 32768, -32768, -32769, 65535, 65536, 46341, 16_777_217, 16_777_219, 0x7fff_ffc0, 0x7fff_ffbf,
];

#[rustfmt::skip]
const LONGS: &[i64] = &[
    0, 1, -1, i64::MIN, i64::MAX, i64::MIN + 1, 2, 63, 64, 0x7fff_ffff, 0x8000_0000, -0x8000_0000, -0x8000_0001,
    0xffff_ffff, 0x1_0000_0000, 3_037_000_500, (1 << 53) + 1, (1 << 53) + 3,
    // Converting these to float by way of double rounds twice, and wrongly.
    (1 << 60) + (1 << 36) + 1, -(1 << 60) - (1 << 36) - 1,
];

#[rustfmt::skip]
const DOUBLES: &[f64] = &[
    0.0, -0.0, 1.0, -1.0, 2.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, f64::MIN, f64::MIN_POSITIVE,
    5e-324, -5e-324, f64::EPSILON, 0.1, 0.5, -0.5, 1.5, 2.5, -0.999_999_999_999, 2_147_483_647.5, -2_147_483_648.5,
    2_147_483_648.0, -2_147_483_649.0, 9_223_372_036_854_775_808.0, -9_223_372_036_854_775_808.0, 1e300, 1e-300,
    // The edges of float's range, and ties between two floats.
    f32::MAX as f64, 3.402_823_567_797_336_6e38, 7.006_492_321_624_085e-46, 16_777_217.0, 16_777_219.0,
];

#[rustfmt::skip]
const FLOATS: &[f32] = &[
    0.0, -0.0, 1.0, -1.0, 2.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN, f32::MIN_POSITIVE,
    1e-45, -1e-45, f32::EPSILON, 0.1, 0.5, -0.5, 1.5, 2.5, 16_777_216.0, 2_147_483_648.0, -2_147_483_648.0,
    2_147_483_520.0, 9.223_372e18, -9.223_372e18, 1e30, 1e-30,
];

/// One for each form of modified UTF-8, and for both of `String`'s codings.
const STRINGS: &[&str] = &["a", "", "cupping", "caf\u{e9}", "\0", "\u{676f}\u{6d4b}", "\u{1f375}", "Aa", "BB"];

impl Number {
    pub const ZERO: Number = Number::Small(0);

    /// An arbitrary number to choose something by. It is 0 for [`Number::ZERO`].
    pub fn pick(self) -> usize {
        match self {
            Number::Small(value) => value.cast_unsigned().into(),
            Number::Boundary(place) => place.into(),
            Number::NearPower { exponent, .. } => exponent.into(),
            Number::Bits(bits) => (bits >> 48) as usize,
        }
    }

    /// Another number for each `variant`, and this one for 0.
    pub fn varied(self, variant: u64) -> Number {
        let bits = Dice::new(variant << 32 | self.pick() as u64).roll();
        match bits % 3 {
            _ if variant == 0 => self,
            0 => Number::Small((bits >> 8) as i8 % 10),
            1 => Number::Boundary((bits >> 8) as u8),
            _ => Number::Bits(bits),
        }
    }

    pub fn int(self) -> i32 {
        match self {
            Number::Boundary(place) => nth(INTS, place.into()),
            Number::NearPower { exponent, negative, offset } => {
                Number::NearPower { exponent: exponent % 32, negative, offset }.long() as i32
            }
            _ => self.long() as i32,
        }
    }

    pub fn long(self) -> i64 {
        match self {
            Number::Small(value) => value.into(),
            Number::Boundary(place) => nth(LONGS, place.into()),
            Number::NearPower { exponent, negative, offset } => {
                (if negative { -1i64 } else { 1 }).wrapping_shl(exponent.into()).wrapping_add(offset.into())
            }
            Number::Bits(bits) => bits.cast_signed(),
        }
    }

    pub fn float(self) -> f32 {
        match self {
            Number::Small(value) => value.into(),
            Number::Boundary(place) => nth(FLOATS, place.into()),
            Number::NearPower { exponent, negative, offset } => {
                let power = Number::NearPower { exponent, negative, offset: 0 }.double() as f32;
                f32::from_bits(power.to_bits().wrapping_add_signed(offset.into()))
            }
            Number::Bits(bits) if bits & 1 == 0 => f32::from_bits((bits >> 32) as u32),
            Number::Bits(_) => self.double() as f32,
        }
    }

    pub fn double(self) -> f64 {
        match self {
            Number::Small(value) => value.into(),
            Number::Boundary(place) => nth(DOUBLES, place.into()),
            Number::NearPower { exponent, negative, offset } => {
                let power = (1u128 << (exponent % 66)) as f64 * if negative { -1.0 } else { 1.0 };
                f64::from_bits(power.to_bits().wrapping_add_signed(offset.into()))
            }
            Number::Bits(bits) if bits & 1 == 0 => f64::from_bits(bits),
            // Random bits are nearly always huge or tiny, and then sums round to one operand.
            Number::Bits(bits) => bits.cast_signed() as f64 / (1u64 << 50) as f64,
        }
    }

    pub fn string(self) -> &'static str {
        nth(STRINGS, self.pick())
    }
}
